//! Passes calls and the tree's callbacks to a `GhostPlayer`'s state, and performs what that asks for.

use std::sync::Arc;

use ghost_core::ghost::{CallbackMode, Ghost};
use godot::classes::Engine;
use godot::prelude::*;

use super::puppet_view::ViewChange;
use super::request::PlayerRequest;
use super::state::PlayerState;
use super::{GhostPlayer, settings};
use crate::engine::lifecycle::{LifecycleEvent, LifecycleListener};
use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::shared_state::SharedState;
use crate::engine::spatial::Spatial;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;

impl GhostPlayer {
    /// `ghost_visible`.
    pub(crate) fn is_ghost_visible(&self) -> bool {
        self.ghost_visible
    }

    /// Makes a change under a borrow, and then performs the requests that it left.
    pub(super) fn change(mut this: Gd<Self>, change: impl FnOnce(&mut Self)) {
        change(&mut this.bind_mut());
        perform_requests(&mut this);
    }

    /// Makes the puppet if there is none, and then reads the state, unless a script freed the node.
    pub(super) fn with_puppet<T>(
        this: Gd<Self>,
        read: impl FnOnce(&PlayerState) -> T,
    ) -> Option<T> {
        Self::change(this.clone(), |player| player.state.want_puppet());
        this.is_instance_valid().then(|| read(&this.bind().state))
    }

    /// Changes a setting and shows it, if anything is shown.
    pub(super) fn change_setting(
        mut this: Gd<Self>,
        shown: ViewChange,
        change: impl FnOnce(&mut Self),
    ) {
        {
            let mut player = this.bind_mut();
            change(&mut player);
            player.choose_callbacks();
            let has_own_puppet = !player.target_path.is_empty();
            player.state.note_setting(shown, has_own_puppet);
        }
        this.update_configuration_warnings();
        perform_requests(&mut this);
    }

    pub(super) fn ghost(&self) -> Option<Arc<Ghost>> {
        self.data.as_ref()?.state().ghost()
    }

    pub(super) fn take_data(&mut self, data: Option<Gd<GhostData>>) {
        self.data = data;
        self.error_message = GString::new();
        self.state.set_ghost(self.ghost());
    }

    pub(super) fn load_ghost_path(&mut self) {
        let opened = GhostData::open(&self.ghost_path);
        let message = opened
            .as_ref()
            .err()
            .map(|failure| to_gstring(&failure.message));
        self.take_data(opened.ok());
        self.error_message = message.unwrap_or_default();
    }

    /// Returns whether there is a run. The file may have been written, or `data` loaded anew, since
    /// either was set.
    pub(super) fn load_run(&mut self) -> bool {
        if self.data.is_none() && !self.ghost_path.is_empty() {
            self.load_ghost_path();
        }
        let has_run = self.state.renew_ghost(self.ghost());
        if !has_run && self.ghost_path.is_empty() {
            misuse(
                &self.base(),
                "There is no run to play. Set data or ghost_path first.",
            );
        }
        has_run
    }

    fn enter_tree(&mut self) {
        let node = self.base().clone();
        self.state.enter_tree(&node);
        self.lifecycle.follow_on_main_thread(&node);
        self.choose_callbacks();
    }

    fn get_ready(&mut self) {
        let node = self.base().clone();
        self.lifecycle.follow_on_main_thread(&node);
        self.choose_callbacks();
        let autoplays = self.autoplay && self.data.is_some() && self.load_run();
        let original = Spatial::find(&node, &self.source_path);
        let original = original.map(|original| (original.node(), self.library.clone()));
        self.state.ready(&node, original, autoplays);
    }

    /// Listens to ticks or to frames, as `callback_mode` needs, and in the editor to neither.
    pub(super) fn choose_callbacks(&mut self) {
        // A ghost on a moving node has to be posed after that node has moved.
        if !self.relative_to_path.is_empty() {
            self.lifecycle.set_priority(i32::MAX - 3);
        }
        let mode = self.state.playback.mode();
        let is_in_game = !Engine::singleton().is_editor_hint();
        self.lifecycle
            .set_ticks(is_in_game && mode == CallbackMode::Physics);
        // A ghost that the game steps still fades and stops its sounds between those steps.
        self.lifecycle
            .set_frames(is_in_game && mode != CallbackMode::Physics);
    }
}

impl LifecycleListener for GhostPlayer {
    const JOINS_TEAMS: bool = true;

    #[inline]
    fn begin_step(this: &mut Gd<Self>, event: LifecycleEvent) -> bool {
        let id = this.instance_id_unchecked();
        let node = || Gd::from_instance_id(id);
        let state = &mut this.bind_mut().state;
        match event {
            LifecycleEvent::Tick(delta) => state.tick(delta, node),
            LifecycleEvent::Frame(delta) => state.frame(delta, node),
            _ => {}
        }
        state.has_requests()
    }

    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        match event {
            LifecycleEvent::Tick(_) | LifecycleEvent::Frame(_) => {}
            LifecycleEvent::ExitingTree => this.bind_mut().state.exit_tree(),
            // The puppet has yet to enter, so the view waits for the next event.
            LifecycleEvent::EnteredTree => return this.bind_mut().enter_tree(),
            LifecycleEvent::Ready if Engine::singleton().is_editor_hint() => {}
            LifecycleEvent::Ready => this.bind_mut().get_ready(),
        }
        perform_requests(&mut this);
    }
}

impl Requester for GhostPlayer {
    type Request = PlayerRequest;

    fn next_request(&mut self) -> Option<PlayerRequest> {
        let read = self
            .state
            .needs_settings()
            .then(|| settings::view_settings(self));
        self.state.next_request(read)
    }

    fn perform(this: &mut Gd<Self>, request: PlayerRequest) {
        let outcome = request.perform(|| this.clone().upcast());
        if this.is_instance_valid() {
            this.bind_mut().state.end_request(outcome);
        }
    }
}
