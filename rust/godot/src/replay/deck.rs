//! The autoload, held without a borrow, and the points of the main loop that it passes on.

use ghost_core::replay::Event;
use godot::classes::{Engine, InputEvent};
use godot::prelude::*;

use super::hooks::{SReplayPost, WAKE_DEVICE};
use super::node::{Mode, SReplayNode, Session};
use super::play::PlaySession;
use super::record::RecordSession;
use super::{events, stage};

/// The method that listeners have, and the group that they are put in.
const LISTENER: &str = "_sreplay_input";

/// Lends out the autoload's state for a moment at a time. A game's script runs only between two
/// loans, so it may call anything, and even end the session.
pub(super) struct Deck {
    pub node: Gd<SReplayNode>,
}

impl Deck {
    pub fn new(node: Gd<SReplayNode>) -> Self {
        Self { node }
    }

    pub fn with<R>(&mut self, borrow: impl FnOnce(&mut SReplayNode) -> R) -> R {
        borrow(&mut self.node.bind_mut())
    }

    pub fn recording<R>(&mut self, borrow: impl FnOnce(&mut RecordSession) -> R) -> Option<R> {
        match &mut self.node.bind_mut().session {
            Session::Recording(session) => Some(borrow(session)),
            _ => None,
        }
    }

    pub fn playing<R>(&mut self, borrow: impl FnOnce(&mut PlaySession) -> R) -> Option<R> {
        match &mut self.node.bind_mut().session {
            Session::Playing(session) => Some(borrow(session)),
            _ => None,
        }
    }

    pub fn mode(&self) -> Mode {
        self.node.bind().mode()
    }

    pub fn tree(&self) -> Gd<SceneTree> {
        self.node.get_tree()
    }

    pub fn emit(&mut self, signal: &str, arguments: &[Variant]) {
        self.node.emit_signal(signal, arguments);
    }

    pub fn set_session(&mut self, session: Session) -> Session {
        let old = self.with(|node| std::mem::replace(&mut node.session, session));
        self.wake_posts();
        old
    }

    pub fn announce_mode(&mut self, old: Mode) {
        let new = self.mode();
        self.emit("mode_changed", vslice![old as i64, new as i64]);
    }

    /// Posts cannot be added while the tree is being built, so the first tick or frame does it.
    pub fn plant_posts(&mut self) {
        if self.with(|node| node.posts.is_empty()) {
            let posts = SReplayPost::plant(&stage::root_of(&self.tree()), &self.node);
            self.with(|node| node.posts = posts.into());
            self.wake_posts();
        }
    }

    fn wake_posts(&mut self) {
        let awake = self.mode() != Mode::Off;
        self.with(|node| {
            node.posts.retain(Gd::is_instance_valid);
            // The middle post, which is the first, has nothing to do in frames.
            for (index, post) in node.posts.iter_mut().enumerate() {
                post.set_process(awake && index > 0);
                post.set_physics_process(awake);
            }
        });
    }

    /// After a tick's area and contact handlers, and before other handlers of `physics_frame`.
    pub fn physics_frame(&mut self) {
        self.plant_posts();
        self.with(|node| {
            node.is_booting = false;
            match &mut node.session {
                Session::Off => {}
                Session::Recording(session) => session.physics_frame(),
                Session::Playing(session) => session.physics_frame(),
            }
        });
    }

    /// Before a tick's first `_physics_process`.
    pub fn tick_begins(&mut self, delta: f64) {
        self.with(|node| node.begun_frame = node.calls.physics_frames());
        match self.mode() {
            Mode::Off => {}
            Mode::Recording => self.record_tick_begins(delta),
            Mode::Replaying => self.play_tick_begins(delta),
        }
    }

    /// After the autoloads' `_physics_process`, and before the scene's.
    pub fn tick_middle(&mut self) {
        self.recording(RecordSession::tick_middle);
    }

    /// After the last `_physics_process` or `_process`.
    pub fn after_nodes(&mut self, is_tick: bool) {
        if is_tick {
            self.deliver_tick_events(false);
        }
        self.with(|node| node.session.stage().map(stage::SessionScene::retime_tweens));
    }

    /// After all of a tick but the physics step.
    pub fn tick_ends(&mut self) {
        match self.mode() {
            Mode::Off => {}
            Mode::Recording => self.record_tick_ends(),
            Mode::Replaying => self.play_tick_ends(),
        }
    }

    /// Before an idle frame's first `_process`.
    pub fn frame_begins(&mut self) {
        self.plant_posts();
        self.end_boot();
        match self.mode() {
            Mode::Off => {}
            Mode::Recording => self.record_frame_begins(),
            Mode::Replaying => self.play_frame_begins(),
        }
    }

    /// After all of an idle frame but the drawing.
    pub fn frame_ends(&mut self) {
        let tick = self.node.bind().tick();
        let is_undrawn = self.with(|node| node.session.stage().map(|stage| stage.end_frame(tick)));
        self.record_frame_ends();
        if is_undrawn == Some(true) {
            stage::pretend_drawn();
        }
        self.play_frame_ends();
    }

    /// Loads the scene that the session is waiting for. Returns whether there was one.
    pub fn load_scene(&mut self) -> bool {
        let wanted = self.with(|node| {
            let stage = node.session.stage()?;
            let scene = stage.scene_to_load.take()?;
            stage.physics_rests = true;
            stage.start_gap();
            let seed = (stage.environment).seed_for(0, ghost_core::replay::Draw::Scene);
            Some((scene, seed))
        });
        let Some((scene, seed)) = wanted else {
            return false;
        };
        stage::load_afresh(&mut self.tree(), &scene, seed);
        // The scene may have ended the session, which would have woken physics.
        if self.with(|node| {
            node.session
                .stage()
                .is_none_or(|stage| !stage.physics_rests)
        }) {
            stage::wake_physics(!self.tree().is_paused());
        }
        true
    }

    /// An event has changed `Input`, and no node has seen it yet.
    pub fn window_input(&mut self, event: Gd<InputEvent>) {
        let is_wake_up = event.get_device() == WAKE_DEVICE;
        let mut swallow = is_wake_up || self.with(|node| event.has_meta(&node.quiet));
        if is_wake_up && !Engine::singleton().is_in_physics_frame() {
            self.recording(RecordSession::between_ticks);
            self.play_between_ticks();
        } else if !swallow {
            self.record_window_input(&event);
            swallow = self.keep_out(&event);
        }
        self.with(|node| node.swallow_event = swallow);
    }

    /// No node has taken an event.
    pub fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        if self.playing(|session| session.is_unchanged_game()) == Some(false) {
            return;
        }
        let between_ticks = self.recording(|session| session.unhandled_input(&event));
        self.tell_listeners(&event);
        if between_ticks == Some(true) {
            self.recording(RecordSession::between_ticks);
        }
    }

    pub fn joy_connection_changed(&mut self, device: i32, connected: bool) {
        if self.mode() != Mode::Replaying {
            self.recording(|session| session.joy_connection_changed(device, connected));
            self.emit("joy_connection_changed", vslice![device, connected]);
            self.recording(RecordSession::between_ticks);
        }
    }

    pub fn node_added(&mut self, node: &Gd<Node>) {
        self.enlist(node);
        self.with(|this| {
            let tick = this.tick();
            if let Some(stage) = this.session.stage() {
                stage.node_added(node, tick);
            }
        });
    }

    /// Finds the listeners that entered before the autoload, or got their script later.
    pub fn enlist_all(&mut self) {
        stage::walk(stage::root_of(&self.tree()).upcast(), &mut |node| {
            self.enlist(node)
        });
    }

    fn enlist(&mut self, node: &Gd<Node>) {
        let listener = self.with(|this| this.listener.clone());
        if node.has_method(&listener) {
            node.clone().add_to_group(&listener);
        }
    }

    pub fn listener_name() -> StringName {
        LISTENER.into()
    }

    /// Calls `_sreplay_input` in tree order, on the nodes that are not paused.
    pub fn tell_listeners(&mut self, event: &Gd<InputEvent>) {
        let listener = self.with(|this| this.listener.clone());
        let tree = self.tree();
        // Making a list of nodes costs more than the call.
        let nodes: Vec<_> = match tree.get_node_count_in_group(&listener) {
            0 => return,
            1 => tree
                .get_first_node_in_group(&listener)
                .into_iter()
                .collect(),
            _ => tree.get_nodes_in_group(&listener).iter_shared().collect(),
        };
        let arguments = [event.to_variant()];
        for mut node in nodes {
            let is_there = node.is_instance_valid() && node.is_inside_tree();
            if is_there && node.can_process() {
                // A copy of a listener is in the group without its script.
                let _ = node.try_call(&listener, &arguments);
            }
        }
    }

    /// Hands a recorded event to the game.
    pub fn deliver(&mut self, event: Event) {
        let Some((unchanged, event)) = self.playing(|session| session.prepare(event)) else {
            return;
        };
        match events::make(&event) {
            Some(made) if unchanged => self.inject(&event, made),
            Some(made) => self.tell_listeners(&made),
            None => {
                let arguments = vslice![event.int("device"), event.int("connected") != 0].to_vec();
                if unchanged {
                    let mut input = godot::classes::Input::singleton();
                    input.emit_signal("joy_connection_changed", &arguments);
                }
                self.emit("joy_connection_changed", &arguments);
            }
        }
    }
}
