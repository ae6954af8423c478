//! Where the engine reaches the autoload: its callbacks and the signals that it listens to. Each
//! becomes a `Hook` for the driver. `hook_nodes` has the points that need a node of their own.
//!
//! A hook can run the game's scripts, so nearly every callback here takes `Gd<Self>`, and lets go
//! of the autoload's state before it runs one.

use std::rc::Rc;

use ghost_core::replay::Bindings;
use ghost_core::replay::session::{GuardPoint, Hook};
use godot::classes::node::ProcessMode;
use godot::classes::{Engine, Input, InputEvent};
use godot::prelude::*;

use super::driver::{self, run_hook};
use super::guards::edition_2::script_traits;
use super::guards::{focus, stand_ins};
use super::input::events::{self, EngineEvent};
use super::input::wake_up;
use super::node::{SReplayNode, WithState, autoload, set_autoload};
use super::playback_run::PlaybackRun;
use super::state::{AutoloadState, Mode};
use super::{command_line, debug, hook_nodes, outcome, real_events, scene, start, verify};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::gdext::raw_object::session_calls::ENGINE;
use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};
use crate::scene::ClassInfo;

#[godot_api]
impl INode for SReplayNode {
    fn init(base: Base<Node>) -> Self {
        // The autoload's hidden child is the first node to be processed, in ticks and in frames.
        let mut lifecycle = Lifecycle::new::<Self>(&base);
        lifecycle.set_ticks(true);
        lifecycle.set_frames(true);
        lifecycle.node().set_process_priority(i32::MIN);
        lifecycle.node().set_physics_process_priority(i32::MIN);
        crate::scene::keep_root_scenes();
        let mut state = AutoloadState::new();
        state.is_tracing = command_line::is_tracing();
        if state.is_booting {
            command_line::before_main_scene();
        }
        Self::new(state, base)
    }

    #[func(gd_self)]
    fn unhandled_input(mut this: Gd<Self>, event: Gd<InputEvent>) {
        // While a game that uses `SReplay` is played, its listeners get only the recorded events,
        // which the session hands to them itself.
        let is_real_in_replay = |run: &mut PlaybackRun| !run.session.is_unchanged_game();
        if this.state().playback_run().is_some_and(is_real_in_replay) {
            return;
        }
        run_hook(&mut this, Hook::UnhandledEvent(&EngineEvent(&event)));
        let listeners = this.state().listeners.clone();
        listeners.tell(RawObject::new(&this).upcast(), &event);
        run_hook(&mut this, Hook::ListenersDone);
    }
}

impl LifecycleListener for SReplayNode {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        match event {
            _ if ENGINE.is_editor_hint() == Some(true) => {}
            LifecycleEvent::Tick(delta) => {
                {
                    let mut state = this.state();
                    state.begun_tick = state.calls.physics_frames();
                }
                run_hook(&mut this, Hook::TickBegins { delta });
            }
            LifecycleEvent::EnteredTree => enter_tree(&mut this),
            LifecycleEvent::ExitingTree => exit_tree(&mut this),
            LifecycleEvent::Frame(_) => run_hook(&mut this, Hook::BeforeFrameNodes),
            LifecycleEvent::Ready => {}
        }
    }
}

/// Becomes the autoload, unless there is one, and starts what the command line asks for.
fn enter_tree(this: &mut Gd<SReplayNode>) {
    if autoload().is_some() {
        let name = this.get_name();
        godot_error!("{name}: there is an SReplay already; remove this one.");
        return this.set_process_mode(ProcessMode::DISABLED);
    }
    set_autoload(Some(this));
    this.set_process_mode(ProcessMode::ALWAYS);
    for (mut sender, signal) in signals_listened_to(this) {
        sender.connect(signal, &this.callable(&format!("_on_{signal}")));
    }
    start::find_listeners(this);
    if this.state().is_booting {
        command_line::obey(this);
    }
}

/// Ends whatever is running, and stops being the autoload.
///
/// As a rule the game is quitting, and this is the last point at which the engine is still whole.
fn exit_tree(this: &mut Gd<SReplayNode>) {
    if autoload().as_ref() != Some(this) {
        return;
    }
    // These three read the session, so they come before it is stopped.
    verify::conclude_on_exit();
    outcome::report(this);
    debug::before_exit(this);
    // The window keeps the session's size. If it got its own back, nodes that have left the tree
    // would hear of that, and ask a viewport that they no longer have.
    if let Some(engine) = this.state().session_engine() {
        engine.window_size = None;
    }
    driver::stop(this);
    if this.state().has_lost_recording {
        this.get_tree().quit_ex().exit_code(1).done();
    }
    for (mut sender, signal) in signals_listened_to(this) {
        sender.disconnect(signal, &this.callable(&format!("_on_{signal}")));
    }
    set_autoload(None);
}

/// Follows what is down at all times, as a recording may start while the player holds something.
fn note_held_button(this: &Gd<SReplayNode>, event: &Gd<InputEvent>) {
    // Motions and drags come every frame and hold nothing down, so they are not even read.
    if events::kind_of(event).is_some_and(Bindings::can_hold)
        && let Some(event) = events::read(event)
    {
        this.state().held_buttons.note(&event);
    }
}

/// The engine's signals that the autoload is connected to while it is in the tree, each with its
/// sender. A signal's handler is the method named `_on_` and the signal's name.
fn signals_listened_to(this: &Gd<SReplayNode>) -> [(Gd<Object>, &'static str); 5] {
    let tree = this.get_tree();
    [
        (tree.clone().upcast(), "physics_frame"),
        (tree.clone().upcast(), "process_frame"),
        (tree.clone().upcast(), "node_added"),
        (scene::root_of(&tree).upcast(), "window_input"),
        (Input::singleton().upcast(), "joy_connection_changed"),
    ]
}

#[godot_api(secondary)]
impl SReplayNode {
    /// For the export plugin: what the checks of format version 2 need of a script's source.
    #[func]
    fn _extract_of_script(source: GString) -> GString {
        GString::from(&script_traits::extract_of(&source.to_string()))
    }

    /// What a recorded game's scripts call in place of `randomize()`.
    #[func]
    fn _randomize() {
        stand_ins::randomize();
    }

    /// What a replayed game's `_notification` makes of its argument.
    #[func]
    fn _for_game(what: i32) -> i32 {
        focus::for_game(what)
    }

    #[func(gd_self)]
    fn _on_booted(mut this: Gd<Self>) {
        // Real events come before the first frame, and the last hook node must swallow them.
        hook_nodes::add_if_missing(&mut this);
        run_hook(&mut this, Hook::Booted);
    }

    #[func(gd_self)]
    fn _on_physics_frame(mut this: Gd<Self>) {
        hook_nodes::add_if_missing(&mut this);
        this.state().is_booting = false;
        run_hook(&mut this, Hook::PhysicsFrame);
    }

    #[func(gd_self)]
    fn _on_process_frame(mut this: Gd<Self>) {
        hook_nodes::add_if_missing(&mut this);
        this.state().is_booting = false;
        run_hook(&mut this, Hook::FrameBegins);
    }

    #[func(gd_self)]
    fn _on_node_added(mut this: Gd<Self>, added: Gd<Node>) {
        if this.state().mode() != Mode::Off && ClassInfo::of(&added).is("Window") {
            hook_nodes::guard_window(&added);
        }
        let (guards, is_scene) = {
            let mut state = this.state();
            state.listeners.add_if_listener(&added);
            let Some(engine) = state.session_engine() else {
                return;
            };
            if engine.sampler.is_some() {
                engine.text_fields.add_if_field(&added);
            }
            (
                Rc::clone(&engine.guards),
                RawObject::new(&added).get_parent().map(RawObject::id)
                    == Some(engine.root.instance_id_unchecked()),
            )
        };
        guards.node_added(&added);
        if is_scene && !Engine::singleton().is_in_physics_frame() {
            let is_current = this.get_tree().get_current_scene() == Some(added);
            run_hook(&mut this, Hook::SceneAdded { is_current });
        }
    }

    #[func(gd_self)]
    fn _on_generator_owner_ready(this: Gd<Self>) {
        driver::run_guards(&this, GuardPoint::NodeReady);
    }

    /// An event has changed `Input`, and no node has seen it yet.
    #[func(gd_self)]
    fn _on_window_input(mut this: Gd<Self>, event: Gd<InputEvent>) {
        // The event is one of four things: our wake-up, our correction of a real event, a recorded
        // event or a real one. The first two must reach no node.
        let swallows = if wake_up::is_wake_up(&event) {
            // A script that flushes events during a tick lets the wake-up out too early.
            if ENGINE.is_in_physics_frame() == Some(false) {
                run_hook(&mut this, Hook::BetweenTicks);
            }
            true
        } else if RawObject::new(&event)
            .upcast::<Object>()
            .has_meta(&this.state().correction_meta)
            == Some(true)
        {
            true
        } else {
            note_held_button(&this, &event);
            run_hook(&mut this, Hook::WindowEvent(&EngineEvent(&event)));
            real_events::keep_out(&mut this, &event)
        };
        this.state().swallows_event = swallows;
    }

    #[func(gd_self)]
    fn _on_joy_connection_changed(mut this: Gd<Self>, device: i32, connected: bool) {
        // In a playback the game hears of the recorded pads, and not of the watcher's.
        if this.state().mode() != Mode::Replaying {
            run_hook(&mut this, Hook::JoyConnection { device, connected });
            this.emit_signal("joy_connection_changed", vslice![device, connected]);
            run_hook(&mut this, Hook::BetweenTicks);
        }
    }
}
