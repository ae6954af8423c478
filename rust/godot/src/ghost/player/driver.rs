//! Passes calls and the tree's callbacks to a `GhostPlayer`'s state, and performs what that asks for.
//!
//! Every change is made in two steps: the state takes a note under a borrow, and the requests that
//! follow from it are performed with none. A step that only moves the root ends in the first, which is
//! what lets thousands of players share one callback.

use std::sync::Arc;

use ghost_core::ghost::{CallbackMode, Ghost};
use godot::classes::Engine;
use godot::prelude::*;

use super::puppet_view::ViewChange;
use super::request::PlayerRequest;
use super::state::PlayerState;
use super::{GhostPlayer, settings};
use crate::engine::lifecycle::{LifecycleEvent, LifecycleListener, TreePause};
use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::shared_state::SharedState;
use crate::engine::spatial::Spatial;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;

impl GhostPlayer {
    /// The property `ghost_visible`, for a race.
    pub(crate) fn is_ghost_visible(&self) -> bool {
        self.ghost_visible
    }

    /// Makes a change under a borrow, and then performs the requests that it left. `change` must
    /// run no script. The player may have been freed when this returns.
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

    /// Changes a property, and brings the view up to date as far as `shown` says, if anything is
    /// shown. The player may have been freed when this returns.
    pub(super) fn change_setting(
        mut this: Gd<Self>,
        shown: ViewChange,
        change: impl FnOnce(&mut Self),
    ) {
        {
            let mut player = this.bind_mut();
            change(&mut player);
            player.choose_callbacks();
            let player = &mut *player;
            player.state.note_setting(shown, &player.target_path);
        }
        this.update_configuration_warnings();
        perform_requests(&mut this);
    }

    /// The run that `data` holds at this moment. A script may have loaded another into it.
    pub(super) fn ghost(&self) -> Option<Arc<Ghost>> {
        self.data.as_ref()?.state().ghost()
    }

    /// Sets `data`, which ends an earlier failure to load `ghost_path`.
    pub(super) fn take_data(&mut self, data: Option<Gd<GhostData>>) {
        self.data = data;
        self.error_message = GString::new();
        self.state.set_ghost(self.ghost());
    }

    /// Loads `ghost_path` into `data`, with no borrow held while the file is read. One that is missing
    /// or bad sets `error_message` and is not logged, as a level's first run has no ghost yet.
    pub(super) fn load_ghost_path(this: &mut Gd<Self>) {
        let path = this.bind().ghost_path.clone();
        let opened = GhostData::open(&path);
        let message = opened
            .as_ref()
            .err()
            .map(|failure| to_gstring(&failure.message));
        let mut player = this.bind_mut();
        player.take_data(opened.ok());
        player.error_message = message.unwrap_or_default();
    }

    /// Tries `ghost_path` again if it gave no run. The file may have been written since it was set.
    pub(super) fn retry_ghost_path(this: &mut Gd<Self>) {
        let is_missing = this.bind().data.is_none() && !this.bind().ghost_path.is_empty();
        if is_missing {
            Self::load_ghost_path(this);
        }
    }

    /// Brings the run up to date for `play()` or `seek()`, and returns whether there is one. `data`
    /// may have been loaded anew since it was set.
    pub(super) fn load_run(&mut self) -> bool {
        let has_run = self.state.renew_ghost(self.ghost());
        if !has_run && self.ghost_path.is_empty() {
            misuse(
                &self.base(),
                "There is no run to play. Set data or ghost_path first.",
            );
        }
        has_run
    }

    /// The node's process priorities are read here and when it is ready, as the engine tells of no
    /// change to them.
    fn enter_tree(&mut self) {
        let node = self.base().clone();
        self.state.enter_tree(&node);
        self.lifecycle.follow_on_main_thread(&node);
        self.choose_callbacks();
    }

    /// Starts autoplay, and has the character's look at rest noted. It is called in a game only,
    /// after the node's own script is ready.
    fn get_ready(&mut self) {
        let node = self.base().clone();
        self.lifecycle.follow_on_main_thread(&node);
        self.choose_callbacks();
        // The script's own `_ready` has run, and a `play()` or `seek()` there overrules autoplay.
        if self.autoplay
            && self.data.is_some()
            && self.load_run()
            && !self.state.playback.is_started()
        {
            self.state.play(0.0, &node);
        }
        let original = Spatial::find(&node, &self.source_path);
        let original = original.map(|original| (original.node(), self.library.clone()));
        self.state.ready(original);
    }

    /// Listens to ticks or to frames, as `callback_mode` needs, and in the editor to neither.
    pub(super) fn choose_callbacks(&mut self) {
        if !self.relative_to_path.is_empty() {
            // A ghost on a moving node has to be posed after that node has moved. The three later
            // priorities are the recorder's, the race's and the replay's.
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
    fn begin_step(&mut self, event: LifecycleEvent, pause: TreePause) -> bool {
        // Only a paused tree can hold a ghost, and asking costs a tenth of a step.
        let is_held =
            pause == TreePause::Possible && self.state.is_held_by_pause(|| self.base().clone());
        match event {
            LifecycleEvent::Tick(delta) if !is_held => self.state.tick(delta),
            LifecycleEvent::Frame(delta) if !is_held => self.state.frame(delta),
            LifecycleEvent::Frame(_) => self.state.stand_still(),
            _ => {}
        }
        self.state.has_requests()
    }

    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        match event {
            // `begin_step` has made the step, and only its requests are left.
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

    /// Reading all properties takes microseconds, so it is done only for a request that uses them.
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
