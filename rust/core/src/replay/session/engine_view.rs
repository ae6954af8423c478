//! What a session may read of the engine.
//!
//! The extension answers from Godot, and the tests from a small fake of it.

use super::node_signal::NodeSignal;
use crate::replay::{
    Bindings, Event, InputReading, InputSource, PcgState, ReplayRecorder, Stretch,
};

/// The settings from which the engine works out a frame's ticks and their `delta`. It reads them
/// once, at the start of the frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct EngineClock {
    /// `Engine.physics_ticks_per_second`.
    pub tick_rate: u32,
    /// `Engine.time_scale`.
    pub time_scale: f64,
    /// `Engine.max_physics_steps_per_frame`.
    pub max_ticks_per_frame: u32,
    /// `Engine.physics_jitter_fix`.
    pub jitter_fix: f64,
    /// `Engine.max_fps`. This one it reads after drawing.
    pub max_fps: u32,
}

/// How far back a change of the input map counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangedSince {
    /// Since the last time that this was asked.
    LastAsked,
    /// Since the recording began.
    Start,
}

/// What a recording does with the keys that type letters, and with their actions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LetterKeys {
    /// It notes them as it does any key.
    Noted,
    /// It notes none as down, since text is being typed.
    Hidden,
}

/// Reads of the engine. None of them runs a game's script.
pub trait EngineView {
    /// `Engine.get_physics_frames()`. It goes up before a tick's area and contact handlers.
    fn physics_frames(&self) -> u64;
    /// `Engine.is_in_physics_frame()`.
    fn is_in_tick(&self) -> bool;
    /// `SceneTree.paused`.
    fn is_paused(&self) -> bool;
    /// Whether there is a current scene. There is none while the scene is being changed.
    fn has_scene(&self) -> bool;
    /// Whether a script awaits `frame_post_draw`.
    fn awaits_draw(&self) -> bool;
    /// Whether the engine runs without a window, and so draws nothing.
    fn is_headless(&self) -> bool;
    /// Whether the game can ask the system for the pointer without a stand-in hearing of it.
    fn has_unheard_pointer(&self) -> bool;
    /// The clock as it is set now.
    fn clock(&self) -> EngineClock;
    /// `Engine.get_physics_interpolation_fraction()`: the time that no tick has used, in ticks.
    fn tick_fraction(&self) -> f64;
    /// The `delta` of the idle frame under way.
    fn idle_delta(&self) -> f64;
    /// Whether [`Request::SetDelta`](super::Request::SetDelta) and the steering of timers work here.
    fn can_set_deltas(&self) -> bool;
    /// The seconds that the tweens which cannot be steered have run, added up. `None` if there are none.
    fn tween_seconds(&self) -> Option<f64>;
    /// Whether the editor is attached, which can suspend the game and change its speed.
    fn has_debugger(&self) -> bool;
    /// The lengths of the frames since [`Request::StartStopwatch`](super::Request::StartStopwatch), as
    /// the engine has them before any time scale.
    fn stopwatch_seconds(&self) -> f64;
    /// The argument of `--fixed-fps`, with which every frame counts as equally long.
    fn fixed_fps(&self) -> Option<u32>;
    /// Seconds on the engine's own wall clock, which can drift against the system's others.
    fn now(&self) -> f64;
    /// The way from window pixels to the root viewport's coordinates.
    fn stretch(&self) -> Stretch;
    /// The way back.
    fn unstretch(&self) -> Stretch;
    /// Whether a text field has the keyboard.
    fn is_typing(&self) -> bool;

    /// The text of that field.
    fn field_text(&self) -> Option<String>;
    /// What a key, the pointer or the window's size reads now.
    fn read(&self, source: &InputSource) -> InputReading;
    /// Notes what an event has touched, so that the next sample looks there.
    fn mark_touched(&mut self, event: &Event);
    /// Notes that a key has gone into a text field, so that its actions are kept out too.
    fn mark_typed(&mut self, event: &Event);

    /// Starts watching what scripts make of the key event with this id.
    fn watch_letter(&mut self, id: i64);

    /// Returns whether they have taken that `letter` for text, and if so keeps its actions out too.
    fn settle_letter(&mut self, letter: &Event) -> bool;

    /// What the event pastes into a text field, if it does.
    fn pasted_text(&self, event: &Event) -> Option<String>;

    /// Whether any node has `_sreplay_input`.
    fn has_listeners(&self) -> bool;

    /// Whether an event may have changed an action since the last sample.
    fn is_touched(&self) -> bool;
    /// Brings the recorder's open moment up to date with `Input`.
    fn sample_input(&mut self, recorder: &mut ReplayRecorder, letter_keys: LetterKeys);
    /// Learns of the actions that the game has added.
    fn list_actions(&mut self);
    /// The input map, if the game has changed it `since` then.
    fn changed_bindings(&mut self, since: ChangedSince) -> Option<Bindings>;
    /// Whether a sound is playing whose end is followed.
    fn has_playing_sound(&self) -> bool;
    /// The next sound that has ended, or notifier that has entered or left the screen.
    fn next_node_signal(&mut self) -> Option<NodeSignal>;
    /// `randi()`. The session seeds the generator afterwards.
    fn draw_random(&self) -> u32;

    /// The seed that a replaced `randomize()` has given the generator since this was last asked.
    fn take_replaced_randomize(&self) -> Option<i64>;

    /// The state that a rewind has set the generator back to since this was last asked.
    fn take_restored_random(&self) -> Option<PcgState>;
}
