//! The engine as one session sees it, and what that session has borrowed of it.
//!
//! Nothing that the session reads here may run a script, since the autoload is borrowed meanwhile.
//!
//! One type serves recordings and playbacks, so several of its fields are set for only one of them.
//! The core's `EngineView` says what each of the answers below means.

use std::rc::Rc;

use ghost_core::replay::session::{
    ChangedSince, EngineClock, EngineView, GuardPoint, LetterKeys, NodeSignal,
};
use ghost_core::replay::{
    Bindings, Environment, Event, EventKind, InputReading, InputSource, PcgState, ReplayRecorder,
    Stretch,
};
use godot::classes::{EngineDebugger, Input, Window};
use godot::prelude::*;

use super::engine_clock::LockstepSettings;
use super::guards::{Guards, clipboard, drawn_fields, stand_ins, timer_steps, tween_steps};
use super::input::bindings::{BindingWatch, LentBindings};
use super::input::injector::{self, Injector};
use super::input::listeners::Listeners;
use super::input::pointer::{self, BorrowedPointer};
use super::input::sampler::InputSampler;
use super::input::text_fields::TextFields;
use super::input::{events, live};
use super::launch::saves::Sandbox;
use super::{engine_clock, scene};
use crate::engine::gdext::input_calls::InputFfi;
use crate::engine::gdext::interception::Interception;
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::gdext::raw_object::session_calls::{ENGINE, TIME};
use crate::engine::global_random;
use crate::scene::Loans;

/// The engine as a session reads it, with what the session has changed there and must give back.
#[derive(Debug)]
pub(super) struct SessionEngine {
    pub tree: Gd<SceneTree>,
    pub root: Gd<Window>,
    /// Shared, so that the guards can be run after the autoload's state is let go.
    pub guards: Rc<Guards>,
    /// The game's text fields. They are followed only while recording, to keep typed text out.
    pub text_fields: TextFields,
    /// The recording's scene, if the session may have to load it.
    pub scene: Option<Gd<PackedScene>>,
    /// Reads `Input` into the recorder. It is set only while recording.
    pub sampler: Option<InputSampler>,
    /// Drives `Input` from the replay. It is set only while an unchanged game is played.
    pub injector: Option<Injector>,
    /// The loan of the window's size, once the session has changed that. Dropping it leaves the
    /// window as it is.
    pub window_size: Option<Loans>,
    /// Notices changes of the input map. It is set only while recording.
    pub binding_watch: Option<BindingWatch>,
    /// The watcher's own input map, where the recorded one has taken its place.
    pub bindings: LentBindings,
    /// The real pointer, which a playback may move.
    pub pointer: BorrowedPointer,

    /// Set while the engine is in lockstep.
    pub lockstep: Option<LockstepSettings>,
    /// The sandbox for `user://`, while a script plays a replay. The command line's is not here, as
    /// it lasts for the whole process.
    pub user_folder: Option<Sandbox>,
    /// The recording's ticks a second.
    pub tick_rate: u32,

    calls: InputFfi,

    /// This, the next two and `fixed_fps` are read once, as the session begins.
    is_headless: bool,
    has_unheard_pointer: bool,
    has_debugger: bool,
    pub drawings: scene::Drawings,
    fixed_fps: Option<u32>,
}

impl SessionEngine {
    /// Changes nothing in the engine. The caller sets the fields that its kind of session needs.
    pub fn new(
        tree: Gd<SceneTree>,
        calls: InputFfi,
        environment: &Environment,
        guards: Rc<Guards>,
    ) -> Self {
        let root = scene::root_of(&tree);
        Self {
            tree,
            root,
            guards,
            text_fields: TextFields::default(),
            scene: None,
            sampler: None,
            injector: None,
            window_size: None,
            binding_watch: None,
            bindings: LentBindings::default(),
            pointer: BorrowedPointer::default(),

            lockstep: None,
            user_folder: None,
            tick_rate: environment.tick_rate,
            calls,

            is_headless: scene::is_headless(),
            has_unheard_pointer: !scene::is_headless()
                && (pointer::may_be_asked_by_csharp() || !Interception::is_possible()),
            drawings: scene::Drawings::new(),
            has_debugger: EngineDebugger::singleton().is_active(),
            fixed_fps: engine_clock::fixed_fps(),
        }
    }

    /// Puts the `recorded` bindings into the input map.
    ///
    /// The injector switches a binding off by changing its device. The bindings are on during the
    /// exchange, so that neither the watcher's nor the recorded ones are put aside with that
    /// device.
    pub fn apply_bindings(&mut self, recorded: &Bindings) {
        if let Some(injector) = &mut self.injector {
            injector.enable_bindings();
        }
        self.bindings.apply(recorded);
        if let Some(injector) = &mut self.injector {
            injector.disable_new_bindings();
        }
    }

    /// Puts the watcher's bindings for an action into the input map, or the recorded ones back. Call
    /// it in pairs.
    pub fn swap_bindings(&mut self, action: &StringName) {
        self.bindings.swap(action);
        if let Some(injector) = &mut self.injector {
            injector.toggle_for_watcher();
        }
    }

    /// Remembers the window's size, unless the session has changed it before.
    pub fn borrow_window_size(&mut self) {
        if self.window_size.is_none() {
            self.window_size
                .insert(Loans::default())
                .note(&self.root, "size");
        }
    }

    /// Puts back what the session changed. This can run scripts.
    ///
    /// The sandbox is dropped only as this returns, so whatever those scripts save still goes into
    /// it.
    pub fn give_back(mut self) {
        self.guards.run(GuardPoint::Ended);
        self.pointer.give_back();
        drop(self.lockstep);
        if let Some(mut injector) = self.injector {
            injector.enable_bindings();
            injector::release_all(&injector.take_releases());
        }
        self.bindings.give_back();
        self.window_size.unwrap_or_default().give_back();
    }
}

impl EngineView for SessionEngine {
    #[inline]
    fn physics_frames(&self) -> u64 {
        self.calls.physics_frames()
    }

    fn is_in_tick(&self) -> bool {
        ENGINE.is_in_physics_frame() == Some(true)
    }

    fn is_paused(&self) -> bool {
        RawObject::new(&self.tree).is_paused() == Some(true)
    }

    fn has_scene(&self) -> bool {
        RawObject::new(&self.tree).get_current_scene().is_some()
    }

    fn awaits_draw(&self) -> bool {
        self.drawings.is_awaited()
    }

    fn is_headless(&self) -> bool {
        self.is_headless
    }

    fn has_unheard_pointer(&self) -> bool {
        self.has_unheard_pointer
    }

    fn clock(&self) -> EngineClock {
        engine_clock::read()
    }

    fn tick_fraction(&self) -> f64 {
        ENGINE.get_physics_interpolation_fraction().unwrap_or(0.0)
    }

    fn idle_delta(&self) -> f64 {
        RawObject::new(&self.root)
            .upcast::<Node>()
            .get_process_delta_time()
            .unwrap_or(0.0)
    }

    fn can_set_deltas(&self) -> bool {
        timer_steps::are_all_known() && self.lockstep.as_ref().is_some_and(|it| it.can_set_deltas)
    }

    fn tween_seconds(&self) -> Option<f64> {
        let tweens = self.tree.clone().get_processed_tweens();
        tweens
            .iter_shared()
            .filter(|it| !tween_steps::is_steered(it))
            .map(|it| it.get_total_elapsed_time())
            .reduce(|sum, it| sum + it)
    }

    fn has_debugger(&self) -> bool {
        self.has_debugger
    }

    fn stopwatch_seconds(&self) -> f64 {
        self.lockstep
            .as_ref()
            .map_or(0.0, LockstepSettings::stopwatch_seconds)
    }

    fn changed_bindings(&mut self, since: ChangedSince) -> Option<Bindings> {
        self.binding_watch.as_mut()?.changed(since)
    }

    fn has_playing_sound(&self) -> bool {
        self.guards.expects_signal()
    }

    fn next_node_signal(&mut self) -> Option<NodeSignal> {
        self.guards.next_signal()
    }

    fn fixed_fps(&self) -> Option<u32> {
        self.fixed_fps
    }

    fn now(&self) -> f64 {
        TIME.get_ticks_usec().unwrap_or(0) as f64 / 1e6
    }

    fn stretch(&self) -> Stretch {
        live::stretch(&self.root)
    }

    fn unstretch(&self) -> Stretch {
        live::unstretch(&self.root)
    }

    fn is_typing(&self) -> bool {
        self.text_fields.focused().is_some()
    }

    fn field_text(&self) -> Option<String> {
        Some(self.text_fields.focused()?.get("text").to_string())
    }

    fn read(&self, source: &InputSource) -> InputReading {
        live::read(&self.calls, &Input::singleton(), source)
    }

    fn mark_touched(&mut self, event: &Event) {
        if let Some(sampler) = &mut self.sampler {
            sampler.mark_touched(event);
        }
    }

    fn mark_typed(&mut self, event: &Event) {
        if let Some((sampler, key)) = self.sampler.as_mut().zip(events::make(event)) {
            sampler.mark_typed(&key);
        }
    }

    fn watch_letter(&mut self, id: i64) {
        drawn_fields::watch(id);
    }

    fn settle_letter(&mut self, letter: &Event) -> bool {
        (self.sampler.as_mut()).is_some_and(|it| drawn_fields::settle(letter, &self.root, it))
    }

    fn pasted_text(&self, event: &Event) -> Option<String> {
        if event.kind != EventKind::Key || !self.is_typing() {
            return None;
        }
        clipboard::pasted_by(&events::make(event)?)
    }

    fn has_listeners(&self) -> bool {
        self.tree.has_group(Listeners::METHOD)
    }

    fn is_touched(&self) -> bool {
        self.sampler.as_ref().is_some_and(|it| it.is_touched)
    }

    fn sample_input(&mut self, recorder: &mut ReplayRecorder, letter_keys: LetterKeys) {
        if let Some(sampler) = &mut self.sampler {
            sampler.sample(recorder, letter_keys);
        }
    }

    fn list_actions(&mut self) {
        if let Some(sampler) = &mut self.sampler {
            sampler.list_actions();
        }
    }

    fn draw_random(&self) -> u32 {
        godot::global::randi() as u32
    }

    fn take_restored_random(&self) -> Option<PcgState> {
        global_random::take_restored()
    }

    fn take_replaced_randomize(&self) -> Option<i64> {
        stand_ins::take_replaced_randomize()
    }
}
