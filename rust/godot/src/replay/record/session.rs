//! The state of a recording that is being made. Nothing here calls the game.

use ghost_core::Value;
use ghost_core::replay::{
    Draw, Event, EventKind, InputReading, InputSource, MomentKind, Replay, ReplayRecorder,
    fingerprint,
};
use godot::classes::{Engine, InputEvent};
use godot::global::{Error, Key};
use godot::prelude::*;

use super::sampler::InputSampler;
use super::stream::StreamFile;
use crate::engine::files::Failure;
use crate::engine::variant::to_variant;
use crate::replay::node::{Phase, SReplayNode};
use crate::replay::raw::{ActionQuery, InputFfi, NameMap};
use crate::replay::settings::BoolSetting;
use crate::replay::stage::SessionScene;
use crate::replay::{SReplayRecording, events, live};

/// What is left to do at the start of a tick.
pub(super) enum TickStart {
    Nothing,
    /// Keep the game from running it.
    Skip,
    /// Ask the game for its state.
    Snapshot(Callable),
}

#[derive(Debug)]
pub(in crate::replay) struct RecordSession {
    pub stage: SessionScene,
    /// The tick under way, or between ticks the next one.
    pub tick: u32,
    pub(super) recorder: ReplayRecorder,
    pub(super) recording: Gd<SReplayRecording>,
    pub(super) stream: Option<StreamFile>,
    /// Whether the tree is paused for a tick that is not counted.
    pub(super) is_skipping: bool,
    get_state: Option<Callable>,
    is_ring: bool,
    calls: InputFfi,
    sampler: InputSampler,
    deadzones: NameMap<u16>,
    keys: NameMap<u16>,
    phase: Phase,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    begun_frame: u64,
    /// Its count at the last `physics_frame`.
    signalled_frame: u64,
    /// Whether the code that is running belongs to the open moment.
    listening: bool,
    /// Every wait for a frame skips a tick, however fast frames are, so that `Input` forgets its
    /// edges alike at any frame rate.
    owes_skip: bool,
    /// The tick's [`InputSource::Paused`].
    pause_bits: u16,
    /// Whether the scene's own nodes have yet to run in this tick.
    is_early: bool,
    /// Whether the game has polled in this tick, and in the one before.
    polled: [bool; 2],
    /// The event that is passing through the tree, as the window got it; `None` if it is typed text.
    in_window: Option<(InstanceId, Option<Event>)>,
    hides_text: bool,
    /// The typed keys that are still down, and the tick until which their edges may show.
    typed_keys: Vec<[i32; 2]>,
    secret_until: u32,
}

impl RecordSession {
    pub(super) fn new(
        node: &SReplayNode,
        stage: SessionScene,
        recorder: ReplayRecorder,
        recording: Gd<SReplayRecording>,
        get_state: Option<Callable>,
        is_ring: bool,
    ) -> Self {
        stage.seed(0, Draw::Contacts);
        Self {
            sampler: InputSampler::new(node.calls, stage.root.clone()),
            pause_bits: Self::all_pause_bits(&stage),
            stage,
            tick: 0,
            recorder,
            recording,
            stream: None,
            is_skipping: false,
            get_state,
            is_ring,
            calls: node.calls,
            deadzones: NameMap::default(),
            keys: NameMap::default(),
            phase: Phase::Between,
            begun_frame: node.begun_frame,
            signalled_frame: node.calls.physics_frames(),
            listening: false,
            owes_skip: false,
            is_early: true,
            polled: [false; 2],
            in_window: None,
            hides_text: !BoolSetting::RecordTypedText.is_on(),
            typed_keys: Vec::new(),
            secret_until: 0,
        }
    }

    pub fn stream_to(&mut self, path: GString) -> Result<(), Failure> {
        if self.is_ring || self.stream.is_some() {
            let cause = "only a recording with no length, and no stream yet, can be streamed";
            return Err(Failure::new(Error::ERR_UNAVAILABLE, cause));
        }
        self.stream = Some(StreamFile::open(path, &self.recorder, &self.recording)?);
        Ok(())
    }

    pub fn note(&mut self, key: &str, value: Value) {
        self.recorder.note(key, value);
    }

    /// Whether the caller's code is part of the recording. Area and contact handlers run before
    /// any callback of ours, so their first call opens their tick.
    #[inline]
    pub fn is_listening(&mut self) -> bool {
        if self.phase == Phase::Between && self.calls.physics_frames() != self.begun_frame {
            self.listening = false;
            if self.stage.scene_to_load.is_none() && !self.must_skip() {
                self.enter_tick();
            }
        }
        self.listening
    }

    #[inline]
    pub fn action_polled(&mut self, name: &StringName, question: (ActionQuery, bool), answer: f32) {
        if self.is_listening() {
            self.polled[0] |= self.phase == Phase::Running;
            (self.sampler).action_polled(&mut self.recorder, name, question, answer);
        }
    }

    pub fn polled(&mut self, source: &InputSource, answer: InputReading) {
        if self.is_listening() {
            self.sampler.polled(&mut self.recorder, source, answer);
        }
    }

    pub fn deadzone_polled(&mut self, action: &StringName, deadzone: f32) {
        let is_listening = self.is_listening();
        let find = || {
            self.recorder
                .slot(&InputSource::Deadzone(action.to_string()))
        };
        if is_listening && let Some(slot) = self.deadzones.get_or(action, find) {
            let reading = InputReading::from_floats(&[deadzone]);
            self.recorder.set(slot, InputReading { bits: 1, ..reading });
        }
    }

    pub fn capture(&mut self, key: &StringName, value: Value) {
        if let Some(key) = self.key(key) {
            self.recorder.capture(key, value);
        }
    }

    /// Idle frames come and go with the frame rate, so their checks are not kept.
    pub fn check(&mut self, key: &StringName, value: &Value) {
        if let Some(key) = self.key(key)
            && self.recorder.kind() != MomentKind::Frame
        {
            self.recorder.check(key, fingerprint(value));
        }
    }

    fn key(&mut self, name: &StringName) -> Option<u16> {
        self.is_listening().then_some(())?;
        (self.keys).get_or(name, || self.recorder.key(&name.to_string()))
    }

    /// The replay up to now. A tick counts if the caller is one of its contact handlers or nodes,
    /// and not if it is a handler of `physics_frame`, for whom the tick has yet to begin.
    pub(super) fn so_far(&mut self) -> Replay {
        let is_past_contacts = self.signalled_frame == self.calls.physics_frames();
        if !is_past_contacts {
            self.is_listening();
        }
        let mut recorder = self.recorder.clone();
        if is_past_contacts && self.phase == Phase::Entered {
            recorder.discard_moment();
        }
        recorder.finish()
    }

    pub fn physics_frame(&mut self) {
        self.signalled_frame = self.calls.physics_frames();
        self.pause_bits = Self::all_pause_bits(&self.stage) * u16::from(!self.is_skipping);
    }

    pub(super) fn tick_begins(&mut self, delta: f64) -> TickStart {
        self.begun_frame = self.calls.physics_frames();
        self.stage.end_rest();
        if self.stage.scene_to_load.is_some() {
            return TickStart::Nothing;
        }
        match self.phase {
            Phase::Between if self.must_skip() => {
                self.recorder.begin(MomentKind::Skip);
                (self.owes_skip, self.listening) = (false, false);
                return TickStart::Skip;
            }
            Phase::Between => self.enter_tick(),
            _ => self.sampler.sample(&mut self.recorder, true),
        }
        self.phase = Phase::Running;
        self.stage.seed(self.tick, Draw::Tick);
        let environment = &self.stage.environment;
        let is_usual = delta == 1.0 / f64::from(environment.tick_rate);
        let delta = (!is_usual).then(|| InputReading::from_f64(delta));
        (self.recorder).set_source(&InputSource::Delta, delta.unwrap_or_default());
        let is_due = self.tick.checked_rem(environment.snapshot_ticks) == Some(0);
        self.note_pause(InputReading::PAUSED_AT_START | InputReading::PAUSED_AT_END);
        self.note_window_size();
        match &self.get_state {
            Some(get_state) if is_due => TickStart::Snapshot(get_state.clone()),
            _ => TickStart::Nothing,
        }
    }

    pub(super) fn snapshot(&mut self, state: Value) {
        let recording = self.recording.bind();
        if self.tick == 0 && recording.get_user_data().is_nil() {
            recording.set_user_data(to_variant(&state));
        }
        self.recorder.snapshot(state);
    }

    /// A script that plays the game runs before the scene. What it pressed belongs to this tick.
    pub fn tick_middle(&mut self) {
        self.is_early = false;
        if self.phase == Phase::Running && self.stage.environment.unchanged_game {
            self.sampler.sample(&mut self.recorder, true);
        }
    }

    pub(super) fn tick_ends(&mut self) -> Result<(), Failure> {
        const FLUSHES_A_SECOND: u32 = 2;
        let was_running = self.phase == Phase::Running;
        if was_running {
            self.note_pause(InputReading::PAUSED_AT_END);
            self.recorder.bodies(self.stage.body_prints().bytes());
            self.stage.start_gap();
            self.phase = Phase::Between;
            self.tick += 1;
        }
        self.between_ticks();
        let tick_rate = self.stage.environment.tick_rate;
        if !was_running || !(self.tick - 1).is_multiple_of(tick_rate.div_ceil(FLUSHES_A_SECOND)) {
            return Ok(());
        }
        self.sampler.list_actions();
        let flushed = self.stream.as_mut().map(|it| it.flush(&mut self.recorder));
        flushed
            .unwrap_or(Ok(()))
            .inspect_err(|_| self.stream = None)
    }

    pub(super) fn frame_begins(&mut self) {
        self.between_ticks();
        if self.stage.scene_to_load.is_none() {
            self.stage.seed_frame(self.tick);
            self.begin(MomentKind::Frame);
        }
    }

    /// After a tick, a frame, or an event's handlers.
    pub fn between_ticks(&mut self) {
        if self.phase == Phase::Between {
            let after_event = self.listening && self.recorder.kind() == MomentKind::Event;
            self.owes_skip |=
                self.stage.look_for_wait(after_event) && self.stage.scene_to_load.is_none();
            self.listening = false;
            self.stage.seed(self.tick, Draw::Contacts);
        }
    }

    /// Returns whether to be woken after the event's handlers.
    pub(super) fn window_input(&mut self, event: &Gd<InputEvent>) -> bool {
        const EMULATED: i32 = -1;
        let Some(mut copy) = events::read(event) else {
            return false;
        };
        let id = event.instance_id();
        // The engine hands out each gesture twice, and will again when it is replayed.
        let is_repeat = matches!(copy.kind, EventKind::MagnifyGesture | EventKind::PanGesture)
            && self.in_window.as_ref().is_some_and(|last| last.0 == id);
        let is_emulated = copy.int("device") == EMULATED && !copy.get("position").is_empty();
        let (is_motion, is_typed) = (copy.is_motion(), self.is_typed(&copy));
        copy.in_window = true;
        if !is_typed {
            self.sampler.stir(&copy);
        }
        let unchanged = self.stage.environment.unchanged_game;
        if unchanged && !is_repeat && !is_emulated {
            self.add_event(if is_typed {
                masked(&copy)
            } else {
                copy.clone()
            });
        }
        self.in_window = Some((id, (!is_typed).then_some(copy)));
        (unchanged || !is_motion) && !Engine::singleton().is_in_physics_frame()
    }

    /// Returns whether the event became a moment of its own.
    pub fn unhandled_input(&mut self, event: &Gd<InputEvent>) -> bool {
        if self.stage.environment.unchanged_game {
            return false;
        }
        let copy = match self.in_window.take() {
            Some((id, copy)) if id == event.instance_id() => copy,
            Some((_, Some(copy)))
                if events::is_same_motion(
                    event,
                    &copy.clone().stretched(live::stretch(&self.stage.root)),
                ) =>
            {
                Some(copy)
            }
            in_window => events::read(event).and_then(|local| {
                let stretch = live::stretch(&self.stage.root);
                let copy = in_window.and_then(|(_, copy)| copy);
                let copy = copy.filter(|copy| copy.clone().stretched(stretch) == local);
                (!self.is_typed(&local)).then(|| copy.unwrap_or(local))
            }),
        };
        copy.is_some_and(|copy| self.add_event(copy))
    }

    pub fn joy_connection_changed(&mut self, device: i32, connected: bool) {
        let event = Event::new(EventKind::JoyConnection).with_int("device", device);
        self.add_event(event.with_int("connected", connected));
    }

    fn add_event(&mut self, mut event: Event) -> bool {
        if self.stage.scene_to_load.is_some() {
            return false;
        }
        self.is_listening();
        let is_own_moment = self.phase == Phase::Between;
        if is_own_moment {
            match event.is_motion() && !self.sampler.is_stirred {
                // Nothing that is sampled follows a motion, and what is polled is noted then.
                true => {
                    self.recorder.begin(MomentKind::Event);
                    self.listening = true;
                }
                false => self.begin(MomentKind::Event),
            }
            self.pause_bits = Self::all_pause_bits(&self.stage);
            self.note_pause(0);
            self.stage.seed_event(self.tick);
        } else {
            event.early = self.is_early || self.polled == [false, true];
            self.sampler.sample(&mut self.recorder, true);
        }
        if event.in_window && !event.get("position").is_empty() {
            let [scale, offset] = live::stretch(&self.stage.root).readings();
            self.recorder.set_source(&InputSource::StretchScale, scale);
            self.recorder
                .set_source(&InputSource::StretchOffset, offset);
            self.note_window_size();
        }
        self.recorder.event(event);
        is_own_moment
    }

    /// Whether the event is a character going into a text field, or that key coming up again.
    fn is_typed(&mut self, event: &Event) -> bool {
        if event.kind != EventKind::Key || !self.hides_text {
            return false;
        }
        let key = ["keycode", "physical_keycode"].map(|name| event.int(name));
        let was_typed = self.typed_keys.contains(&key);
        let is_pressed = event.int("pressed") != 0;
        let keypad = Key::KP_MULTIPLY.ord()..=Key::KP_9.ord();
        let prints = |code: &i32| (1..Key::SPECIAL.ord()).contains(code) || keypad.contains(code);
        let prints = event.int("unicode") >= i32::from(b' ') || key.iter().any(prints);
        let is_typed = match is_pressed {
            true => prints && self.stage.is_typing(),
            false => was_typed,
        };
        self.typed_keys.retain(|typed| *typed != key);
        if is_typed {
            self.typed_keys.extend(is_pressed.then_some(key));
            self.secret_until = self.tick + 2;
            self.sampler.is_secret = true;
        }
        is_typed
    }

    fn must_skip(&self) -> bool {
        self.owes_skip || self.stage.awaits_frame
    }

    fn enter_tick(&mut self) {
        self.phase = Phase::Entered;
        self.is_early = true;
        self.polled = [false, self.polled[0]];
        self.begin(MomentKind::Tick);
    }

    fn begin(&mut self, kind: MomentKind) {
        self.recorder.begin(kind);
        self.listening = true;
        // A key that is released while the window has no focus sends no event.
        self.typed_keys.retain(|&[code, physical]| {
            let sources = [InputSource::Key(code), InputSource::PhysicalKey(physical)];
            self.stage.is_typing() || sources.iter().any(|key| self.sampler.read(key).pressed())
        });
        self.sampler.is_secret = self.hides_text
            && (self.tick < self.secret_until
                || !self.typed_keys.is_empty()
                || self.stage.is_typing());
        (self.sampler).sample(&mut self.recorder, kind == MomentKind::Tick);
    }

    fn all_pause_bits(stage: &SessionScene) -> u16 {
        InputReading::PAUSED_THROUGHOUT * u16::from(stage.tree.is_paused())
    }

    /// Sets `bits` of the moment's pause to what the tree says now.
    fn note_pause(&mut self, bits: u16) {
        self.pause_bits = self.pause_bits & !bits | Self::all_pause_bits(&self.stage) & bits;
        (self.recorder).set_source(
            &InputSource::Paused,
            InputReading::from_bits(self.pause_bits),
        );
    }

    fn note_window_size(&mut self) {
        if self.stage.environment.unchanged_game {
            let size = self.sampler.read(&InputSource::WindowSize);
            self.recorder.set_source(&InputSource::WindowSize, size);
        }
    }
}

/// A typed key as a star, so that a replayed text field gets text of the right length. A shortcut
/// such as select-all types nothing, and stays.
fn masked(event: &Event) -> Event {
    if event.int("unicode") == 0 && event.int("ctrl_pressed") + event.int("meta_pressed") > 0 {
        return event.clone();
    }
    let mut star = Event::new(EventKind::Key).with_int("unicode", b'*');
    star.in_window = true;
    let kept = ["pressed", "echo", "device"].into_iter();
    kept.fold(star, |star, name| star.with_int(name, event.int(name)))
}
