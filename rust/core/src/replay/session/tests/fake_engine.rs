//! The state of an engine that has one action, one key and no window.

use std::cell::Cell;

use crate::replay::session::{
    ChangedSince, EngineClock, EngineView, FramePart, IncomingEvent, LetterKeys, NodeSignal,
};
use crate::replay::{
    Bindings, Event, InputReading, InputSource, MomentKind, PcgState, ReplayRecorder, Stretch,
};

pub const USUAL_CLOCK: EngineClock = EngineClock {
    tick_rate: 60,
    time_scale: 1.0,
    max_ticks_per_frame: 8,
    jitter_fix: 0.5,
    max_fps: 0,
};

pub fn action() -> InputSource {
    InputSource::Action("go".into())
}

#[derive(Debug)]
pub struct FakeEngine {
    pub physics_frames: u64,
    pub is_in_tick: bool,
    pub is_paused: bool,
    pub is_physics_active: bool,
    pub is_muted: bool,
    pub clock: EngineClock,
    pub seconds: f64,
    /// In lockstep, the time that no tick has used, in ticks.
    pub tick_fraction: f64,
    /// What the frame under way gives its nodes.
    pub deltas: [f64; 2],
    /// Set while the editor is attached.
    pub editor_speed: Option<f64>,
    pub stopwatch_seconds: f64,
    /// Set while the game has a tween.
    pub tween_seconds: Option<f64>,

    pub is_pressed: bool,
    /// As in Godot, a press is stamped with the number of the next tick.
    pub pressed_on_tick: u64,
    pub random: Cell<PcgState>,
}

impl FakeEngine {
    pub fn new() -> Self {
        Self {
            physics_frames: 0,
            is_in_tick: false,
            is_paused: false,
            is_physics_active: true,
            is_muted: false,
            clock: USUAL_CLOCK,
            seconds: 0.0,
            tick_fraction: 0.5,
            deltas: [0.0; 2],
            editor_speed: None,
            stopwatch_seconds: 0.0,
            tween_seconds: None,

            is_pressed: false,
            pressed_on_tick: 0,
            random: Cell::new(PcgState(0)),
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        if std::mem::replace(&mut self.is_paused, paused) != paused {
            self.is_physics_active = !paused;
        }
    }

    pub fn action(&self) -> InputReading {
        let is_edge = self.is_in_tick && self.pressed_on_tick == self.physics_frames;
        let strength = f32::from(self.is_pressed);
        InputReading::action(self.is_pressed, is_edge.into(), strength, strength)
    }
}

impl EngineView for FakeEngine {
    fn physics_frames(&self) -> u64 {
        self.physics_frames
    }
    fn is_in_tick(&self) -> bool {
        self.is_in_tick
    }
    fn is_paused(&self) -> bool {
        self.is_paused
    }
    fn has_scene(&self) -> bool {
        true
    }
    fn awaits_draw(&self) -> bool {
        false
    }
    fn has_unheard_pointer(&self) -> bool {
        false
    }
    fn is_headless(&self) -> bool {
        true
    }
    fn clock(&self) -> EngineClock {
        self.clock
    }
    fn tick_fraction(&self) -> f64 {
        self.tick_fraction
    }
    fn idle_delta(&self) -> f64 {
        self.deltas[FramePart::Idle as usize]
    }
    fn can_set_deltas(&self) -> bool {
        true
    }
    fn tween_seconds(&self) -> Option<f64> {
        self.tween_seconds
    }
    fn has_debugger(&self) -> bool {
        self.editor_speed.is_some()
    }
    fn stopwatch_seconds(&self) -> f64 {
        self.stopwatch_seconds
    }
    fn changed_bindings(&mut self, _: ChangedSince) -> Option<Bindings> {
        None
    }
    fn has_playing_sound(&self) -> bool {
        false
    }
    fn next_node_signal(&mut self) -> Option<NodeSignal> {
        None
    }
    fn fixed_fps(&self) -> Option<u32> {
        None
    }
    fn now(&self) -> f64 {
        self.seconds
    }
    fn stretch(&self) -> Stretch {
        Stretch::NONE
    }
    fn unstretch(&self) -> Stretch {
        Stretch::NONE
    }
    fn is_typing(&self) -> bool {
        false
    }
    fn read(&self, _: &InputSource) -> InputReading {
        InputReading::default()
    }
    fn mark_touched(&mut self, _: &Event) {}
    fn mark_typed(&mut self, _: &Event) {}

    fn pasted_text(&self, _: &Event) -> Option<String> {
        None
    }

    fn watch_letter(&mut self, _: i64) {}

    fn settle_letter(&mut self, _: &Event) -> bool {
        false
    }

    fn has_listeners(&self) -> bool {
        true
    }

    fn is_touched(&self) -> bool {
        true
    }
    fn sample_input(&mut self, recorder: &mut ReplayRecorder, _: LetterKeys) {
        if recorder.kind() == MomentKind::Tick {
            recorder.set_source(&action(), self.action());
        }
    }
    fn list_actions(&mut self) {}
    fn draw_random(&self) -> u32 {
        let state = self.random.replace(self.random.get().next());
        state.number()
    }
    fn take_restored_random(&self) -> Option<PcgState> {
        None
    }
    fn take_replaced_randomize(&self) -> Option<i64> {
        None
    }

    fn field_text(&self) -> Option<String> {
        None
    }
}

impl IncomingEvent for Event {
    fn id(&self) -> i64 {
        0
    }
    fn copy(&self) -> Option<Event> {
        Some(self.clone())
    }
    fn is_same_motion(&self, _: &Event) -> bool {
        false
    }
}
