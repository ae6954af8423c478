//! Which moment the game's code belongs to, and what is noted of each moment.
//!
//! A moment stays open until the next begins, so that whatever the game polls or captures meanwhile
//! lands in it. Only what has changed since the last moment is stored.

use super::RecordOptions;
use super::stage::RecordStage;
use super::typed_text::TypedText;
use crate::Value;
use crate::replay::session::agenda::Agenda;
use crate::replay::session::engine_view::{ChangedSince, EngineView, LetterKeys};
use crate::replay::session::request::Request;
use crate::replay::session::seeds::Seeds;
use crate::replay::session::tick_phase::TickPhase;
use crate::replay::{
    Draw, Event, EventKind, InputReading, InputSource, MomentKind, ReplayRecorder, ReservedKey,
};

/// Opens the recorder's moments as the game's code runs, and notes in each what the game could see.
#[derive(Debug)]
pub(super) struct MomentWriter {
    pub recorder: ReplayRecorder,
    pub seeds: Seeds,
    pub typed_text: TypedText,
    /// The tick under way, or between ticks the next one.
    pub tick: u32,
    pub phase: TickPhase,
    /// Whether the code that is running belongs to the open moment.
    pub is_in_moment: bool,
    /// The moment's [`InputSource::Paused`].
    pub pause_bits: u16,
    /// Whether the scene's own nodes have yet to run in this tick.
    pub is_before_scene_nodes: bool,
    /// Whether the game has asked for an action in this tick, and in the last. They tell whether an
    /// event that a script flushes comes before or after the game's own nodes.
    pub has_polled_this_tick: bool,
    has_polled_last_tick: bool,
    /// A seek may start at a snapshot, so changed bindings are stored again after each.
    repeats_bindings: bool,
    /// Where the last event put the pointer, in window pixels.
    event_pointer: Option<[f32; 2]>,
}

impl MomentWriter {
    pub fn new(recorder: ReplayRecorder, options: &RecordOptions, engine: &dyn EngineView) -> Self {
        Self {
            seeds: Seeds::new(recorder.environment()),
            recorder,
            typed_text: TypedText::new(options),
            tick: 0,
            phase: TickPhase::Between,
            is_in_moment: false,
            pause_bits: pause_bits(engine),
            is_before_scene_nodes: true,
            has_polled_this_tick: false,
            has_polled_last_tick: false,
            repeats_bindings: false,
            event_pointer: None,
        }
    }

    /// Opens a tick's moment. Its nodes have not begun.
    pub fn enter_tick(&mut self, engine: &mut dyn EngineView) {
        self.phase = TickPhase::Entered;
        self.is_before_scene_nodes = true;
        self.has_polled_last_tick = std::mem::take(&mut self.has_polled_this_tick);
        self.begin(MomentKind::Tick, engine);
    }

    /// Notes what the tick's nodes are about to see, seeds them, and asks for a snapshot if one is
    /// due.
    pub fn start_tick_nodes(
        &mut self,
        delta: f64,
        engine: &mut dyn EngineView,
        agenda: &mut Agenda<RecordStage>,
    ) {
        match self.phase {
            TickPhase::Between => self.enter_tick(engine),
            // Handlers of `physics_frame` may have pressed something since a contact opened it.
            _ => self.sample(engine),
        }
        self.phase = TickPhase::Running;
        self.typed_text.note_field(engine);
        if self.typed_text.take_news() {
            self.recorder
                .add_reserved(ReservedKey::Typed, Value::Bool(true));
        }
        self.seeds.seed(self.tick, Draw::Tick, agenda);
        let environment = self.recorder.environment();
        if self.tick.checked_rem(environment.snapshot_ticks) == Some(0) {
            self.repeats_bindings = true;
            agenda.request(Request::TakeSnapshot);
        }
        // The usual `delta` is left at rest, which a playback takes for one tick's length.
        let is_usual = delta == 1.0 / f64::from(environment.tick_rate);
        let delta = (!is_usual).then(|| InputReading::from_f64(delta));
        (self.recorder).set_source(&InputSource::Delta, delta.unwrap_or_default());
        self.note_pause(
            InputReading::PAUSED_AT_START | InputReading::PAUSED_AT_END,
            engine,
        );
        self.note_window_size(engine);
    }

    /// Notes the pause that the physics step will have, and counts the tick.
    pub fn close_tick(&mut self, engine: &dyn EngineView) {
        self.note_pause(InputReading::PAUSED_AT_END, engine);
        self.seeds.restart_counts();
        (self.phase, self.tick) = (TickPhase::Between, self.tick + 1);
    }

    /// Between ticks an event gets a moment of its own. During a tick it joins that tick's.
    pub fn add_event(
        &mut self,
        mut event: Event,
        engine: &mut dyn EngineView,
        agenda: &mut Agenda<RecordStage>,
    ) {
        if event.in_window {
            self.event_pointer = event.position().or(self.event_pointer);
        }
        if self.phase == TickPhase::Between {
            if event.is_motion() && !engine.is_touched() {
                // Nothing that is sampled follows a motion, and what is polled is noted then.
                self.recorder.begin(MomentKind::Event);
                self.is_in_moment = true;
                self.note_pointer(engine);
            } else {
                self.begin(MomentKind::Event, engine);
                self.note_bindings(engine);
            }
            self.note_pause(InputReading::PAUSED_THROUGHOUT, engine);
            self.seeds.seed_event(self.tick, agenda);
        } else {
            // A script has flushed it during a tick. If the game polls on every tick and has not
            // yet on this one, its nodes are still to come.
            let has_yet_to_poll = self.has_polled_last_tick && !self.has_polled_this_tick;
            event.early = self.is_before_scene_nodes || has_yet_to_poll;
            self.sample(engine);
        }
        if event.in_window && event.position().is_some() {
            let [scale, offset] = engine.stretch().readings();
            self.recorder.set_source(&InputSource::StretchScale, scale);
            self.recorder
                .set_source(&InputSource::StretchOffset, offset);
            self.note_window_size(engine);
        }
        self.recorder.event(event);
    }

    /// Stores a press from before the scene was loaded, unless it may be typed text.
    pub fn add_held_input(&mut self, press: Event, engine: &mut dyn EngineView) {
        self.typed_text.update(self.tick, engine);
        let may_be_typed = matches!(press.kind, EventKind::Key | EventKind::Action);
        if !(may_be_typed && self.typed_text.letter_keys() == LetterKeys::Hidden) {
            engine.mark_touched(&press);
            self.begin(MomentKind::Event, engine);
            (self.recorder).add_reserved(ReservedKey::Held, Value::Bool(true));
            self.recorder.event(press);
            self.is_in_moment = false;
        }
    }

    /// Opens a moment, with the input as it is now.
    pub fn begin(&mut self, kind: MomentKind, engine: &mut dyn EngineView) {
        self.recorder.begin(kind);
        self.is_in_moment = true;
        self.typed_text.update(self.tick, engine);
        self.sample(engine);
    }

    /// Brings the open moment up to date with the input.
    pub fn sample(&mut self, engine: &mut dyn EngineView) {
        engine.sample_input(&mut self.recorder, self.typed_text.letter_keys());
        self.note_pointer(engine);
    }

    /// In a window, nodes ask the system for the pointer, which can be ahead of its events. Where
    /// their questions are not heard, as in C#, it is stored in case they do.
    pub fn note_pointer(&mut self, engine: &dyn EngineView) {
        if self.is_unchanged_game() && engine.has_unheard_pointer() {
            let mut pointer = engine.read(&InputSource::SystemPointer);
            let [x, y, _] = pointer.floats();
            if self.event_pointer == Some([x, y]) {
                pointer = InputReading::default();
            }
            self.recorder
                .set_source(&InputSource::SystemPointer, pointer);
        }
    }

    /// Whether the code that is running is the handler of a stored event.
    pub fn is_in_event(&self) -> bool {
        self.is_in_moment && self.recorder.kind() == MomentKind::Event
    }

    pub fn is_unchanged_game(&self) -> bool {
        self.recorder.environment().unchanged_game
    }

    /// An unchanged game's menus are replayed, and rebind its keys again. Any other's are not.
    fn note_bindings(&mut self, engine: &mut dyn EngineView) {
        if self.is_unchanged_game() {
            return;
        }
        let since = if std::mem::take(&mut self.repeats_bindings) {
            ChangedSince::Start
        } else {
            ChangedSince::LastAsked
        };
        if let Some(bindings) = engine.changed_bindings(since) {
            (self.recorder).add_reserved(ReservedKey::Bindings, Value::Bytes(bindings.to_bytes()));
        }
    }

    /// Sets `bits` of the moment's pause to what the tree says now.
    fn note_pause(&mut self, bits: u16, engine: &dyn EngineView) {
        self.pause_bits = self.pause_bits & !bits | pause_bits(engine) & bits;
        let reading = InputReading::from_bits(self.pause_bits);
        self.recorder.set_source(&InputSource::Paused, reading);
    }

    /// An unchanged game's GUI is laid out by this, so a playback gives its window the same.
    fn note_window_size(&mut self, engine: &dyn EngineView) {
        if self.is_unchanged_game() {
            let size = engine.read(&InputSource::WindowSize);
            self.recorder.set_source(&InputSource::WindowSize, size);
        }
    }
}

/// The reading of a moment whose pause stays throughout as it is now.
fn pause_bits(engine: &dyn EngineView) -> u16 {
    InputReading::PAUSED_THROUGHOUT * u16::from(engine.is_paused())
}
