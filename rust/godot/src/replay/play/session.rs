//! The state of a playback, and its answers to the game. Nothing here calls the game.

use std::collections::BTreeSet;
use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::{
    Desync, Event, InputReading, InputSource, Moment, MomentKind, Replay, ReplayView, ViewKind,
    fingerprint,
};
use godot::prelude::*;

use super::clock::TimeScale;
use super::injector::Injector;
use super::pause::Pause;
use super::seek::Seeking;
use crate::replay::node::{FULL_RATE, Phase, SReplayNode};
use crate::replay::raw::{InputFfi, NameMap};
use crate::replay::stage::SessionScene;
use crate::replay::{events, live};

/// Who a playback is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::replay) enum Purpose {
    /// The game's own script.
    Script,
    /// `--sreplay-play`.
    CommandLine,
    /// `--sreplay-verify`: nothing but input is taken from the file.
    Verify,
}

/// What a playback has found.
#[derive(Debug, Clone, Default)]
pub(crate) struct Findings {
    /// How many checks and ticks of bodies were compared.
    pub checks: u64,
    /// What the game was given from the file that is not input: captured keys, a time scale
    /// other than 1, and a pause that the game did not make itself.
    pub trusted: Vec<String>,
    /// The first difference.
    pub desync: Option<Desync>,
}

/// What lies between here and the next tick.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct BeforeNextTick {
    pub has_events: bool,
    /// Whether it has an event that is not a motion.
    pub has_presses: bool,
    pub has_skip: bool,
}

#[derive(Debug)]
pub(in crate::replay) struct PlaySession {
    pub stage: SessionScene,
    /// The tick under way, or between ticks the next one.
    pub tick: u32,
    pub findings: Findings,
    /// In quarters of normal speed.
    pub rate: u32,
    pub purpose: Purpose,
    pub(super) playback: ReplayView,
    pub(super) ticks: u32,
    pub(super) apply_state: Option<Callable>,
    pub(super) calls: InputFfi,
    pub(super) clock: TimeScale,
    pub(super) pause: Pause,
    pub(super) seeking: Seeking,
    pub(super) injector: Option<Injector>,
    pub(super) phase: Phase,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    pub(super) begun_frame: u64,
    /// The `delta` of that tick, and for how many frames it has not been the recorded one.
    pub(super) frame_delta: (f64, u32),
    /// What the running code is shown, and whether it is code that was recorded.
    pub(super) view: ViewKind,
    pub(super) listening: bool,
    /// The tick that was entered.
    pub(super) moment: Moment,
    /// Events that a tick overtook, to be delivered before its nodes run.
    pub(super) overtaken: Vec<Event>,
    pub(super) is_finished: bool,
    /// Whether `desync_detected` is still to be emitted.
    pub(super) owes_desync: bool,
    actions: NameMap<Option<u16>>,
    deadzones: NameMap<Option<u16>>,
    keys: NameMap<Option<u16>>,
    trusted_keys: BTreeSet<u16>,
    /// Where the last event put the pointer.
    pointer: Vector2,
}

impl PlaySession {
    pub(super) fn new(
        node: &SReplayNode,
        stage: SessionScene,
        replay: Arc<Replay>,
        purpose: Purpose,
    ) -> Self {
        let environment = &replay.environment;
        Self {
            tick: 0,
            findings: Findings::default(),
            rate: node.playback_rate,
            purpose,
            ticks: replay.ticks(),
            apply_state: None,
            calls: node.calls,
            clock: TimeScale::take_over(environment.tick_rate),
            pause: Pause::new(stage.tree.is_paused()),
            seeking: Seeking::default(),
            injector: (environment.unchanged_game).then(|| Injector::new(replay.sources())),
            phase: Phase::Between,
            begun_frame: node.begun_frame,
            frame_delta: (1.0 / f64::from(environment.tick_rate), 0),
            view: ViewKind::Frame,
            listening: false,
            moment: Moment::default(),
            overtaken: Vec::new(),
            is_finished: false,
            owes_desync: false,
            actions: NameMap::default(),
            deadzones: NameMap::default(),
            keys: NameMap::default(),
            trusted_keys: BTreeSet::new(),
            pointer: Vector2::ZERO,
            playback: ReplayView::new(replay),
            stage,
        }
    }

    pub fn replay(&self) -> &Replay {
        self.playback.replay()
    }

    pub fn is_unchanged_game(&self) -> bool {
        self.injector.is_some()
    }

    pub(super) fn speed(&self) -> f64 {
        match self.rate {
            0 => 1.0,
            rate => f64::from(rate) / f64::from(FULL_RATE),
        }
    }

    /// What the caller's code is shown. Area and contact handlers run before any callback of ours,
    /// so their first call enters their tick.
    #[inline]
    fn view(&mut self) -> ViewKind {
        if self.phase != Phase::Running && self.calls.physics_frames() != self.begun_frame {
            self.view = ViewKind::Tick;
            self.listening = !self.pause.is_held && self.enter_tick();
        }
        self.view
    }

    #[inline]
    fn answer(&mut self, slot: u16) -> InputReading {
        let view = self.view();
        if self.listening {
            return self.playback.poll(view, slot);
        }
        let reading = self.playback.peek(view, slot);
        let is_still = view == ViewKind::Tick && self.pause.is_held;
        InputReading {
            edges: if is_still { 0 } else { reading.edges },
            ..reading
        }
    }

    /// `None` for an action that the recording does not have.
    #[inline]
    pub fn action(&mut self, name: &StringName) -> Option<InputReading> {
        let find = || Some(self.playback.slot(&InputSource::Action(name.to_string())));
        let slot = self.actions.get_or(name, find)??;
        Some(self.answer(slot))
    }

    /// `None` until the recording has one.
    pub fn deadzone(&mut self, action: &StringName) -> Option<f32> {
        let find = || {
            Some(
                self.playback
                    .slot(&InputSource::Deadzone(action.to_string())),
            )
        };
        let slot = self.deadzones.get_or(action, find)??;
        let view = self.view();
        let reading = self.playback.peek(view, slot);
        (reading.bits != 0).then_some(reading.floats()[0])
    }

    pub fn poll(&mut self, source: &InputSource) -> InputReading {
        let point = |point: Vector2| InputReading::from_floats(&point.to_array());
        match (self.playback.slot(source), source) {
            (Some(slot), _) => self.answer(slot),
            (None, InputSource::MousePosition) => point(self.pointer),
            (None, InputSource::GlobalMousePosition) => {
                point(live::on_canvas(&self.stage.root, self.pointer))
            }
            (None, _) => InputReading::default(),
        }
    }

    /// The recorded value, if there is one. A tick that lacks a `required` one has desynced.
    pub fn capture(&mut self, name: &StringName, required: bool) -> Option<Arc<Value>> {
        let view = self.view();
        self.listening.then_some(())?;
        let key = self.key(name);
        let value = key.and_then(|key| self.playback.capture(view, key));
        match (key, &value) {
            (Some(key), Some(_)) if self.trusted_keys.insert(key) => self.trust(&name.to_string()),
            (_, None) if required && view == ViewKind::Tick && !self.is_partial_tick() => {
                self.desync(name.to_string());
            }
            _ => {}
        }
        value
    }

    /// A key that the recording never checked is taken for a check that the game has gained.
    pub fn check(&mut self, name: &StringName, value: &Value) {
        let view = self.view();
        let Some(key) = self
            .key(name)
            .filter(|_| self.listening && view != ViewKind::Frame)
        else {
            return;
        };
        let recorded = self.playback.check(view, key);
        self.findings.checks += u64::from(recorded.is_some());
        let is_missing = || view == ViewKind::Tick && !self.is_partial_tick();
        if recorded.map_or_else(is_missing, |print| print != fingerprint(value)) {
            self.desync(name.to_string());
        }
    }

    fn key(&mut self, name: &StringName) -> Option<u16> {
        (self.keys).get_or(name, || Some(self.playback.key(&name.to_string())))?
    }

    /// Recording may have begun after the first tick's contacts, and ended within the last.
    pub(super) fn is_partial_tick(&self) -> bool {
        self.tick + 1 >= self.ticks || (self.tick == 0 && self.phase == Phase::Entered)
    }

    pub(super) fn trust(&mut self, what: &str) {
        if !self.findings.trusted.iter().any(|known| known == what) {
            self.findings.trusted.push(what.to_owned());
        }
    }

    pub(super) fn desync(&mut self, key: String) {
        if self.findings.desync.is_none() {
            self.findings.desync = Some(Desync {
                tick: self.tick,
                key,
            });
            self.owes_desync = true;
        }
    }

    pub(super) fn gap(&mut self) -> BeforeNextTick {
        let mut gap = BeforeNextTick::default();
        if self.phase == Phase::Between {
            self.playback.look_ahead(|moment| {
                let is_event = moment.kind == MomentKind::Event;
                gap.has_events |= is_event;
                gap.has_presses |= is_event && !moment.events.iter().all(Event::is_motion);
                gap.has_skip |= moment.kind == MomentKind::Skip;
            });
        }
        gap
    }

    /// What a source that only changes on ticks reads on the next one that will run.
    pub(super) fn upcoming(&mut self, source: &InputSource) -> InputReading {
        match self.phase {
            Phase::Between => self.playback.upcoming(source),
            _ => self.playback.latest(source),
        }
    }

    pub(super) fn next_delta(&mut self) -> f64 {
        const LONGEST: f64 = 60.0;
        let delta = self.upcoming(&InputSource::Delta).as_f64();
        let usual = 1.0 / f64::from(self.stage.environment.tick_rate);
        delta
            .filter(|delta| (0.0..=LONGEST).contains(delta))
            .unwrap_or(usual)
    }

    /// Whether the session is at a tick boundary with nothing to load or jump to first.
    pub(super) fn is_in_place(&self) -> bool {
        self.stage.scene_to_load.is_none() && !self.seeking.is_requested()
    }

    /// Passes the next tick's moment, unless that tick cannot run yet. Returns whether it has.
    pub(super) fn enter_tick(&mut self) -> bool {
        if self.phase != Phase::Between {
            return true;
        }
        let gap = self.gap();
        // Events that reach `Input` during a tick would show their edges a tick late.
        let is_blocked = gap.has_skip || (gap.has_events && self.is_unchanged_game());
        if is_blocked || self.tick >= self.ticks || !self.is_in_place() || self.stage.awaits_frame {
            return false;
        }
        while let Some(moment) = self.playback.advance() {
            if moment.kind == MomentKind::Tick {
                self.moment = moment;
                self.phase = Phase::Entered;
                return true;
            }
            let stretch = self.playback.stretch();
            let events = moment.events.into_iter();
            self.overtaken
                .extend(events.map(|event| event.stretched(stretch)));
        }
        false
    }

    /// Puts an event in the coordinates that it is delivered in, and says if that is to `Input`.
    pub fn prepare(&mut self, event: Event) -> (bool, Event) {
        if event.get("position").is_empty() {
            return (self.is_unchanged_game(), self.for_main_window(event));
        }
        let recorded = self.playback.stretch();
        let mut local = event.clone().stretched(recorded);
        self.pointer = events::vector(&local, "position").unwrap_or(self.pointer);
        if !self.is_unchanged_game() {
            return (false, local);
        }
        if event.in_window && recorded == live::stretch(&self.stage.root) {
            return (true, self.for_main_window(event));
        }
        local.in_window = true;
        (
            true,
            self.for_main_window(local.stretched(live::unstretch(&self.stage.root))),
        )
    }

    fn for_main_window(&self, event: Event) -> Event {
        match self.is_unchanged_game() {
            true => event.with_int("window_id", 0),
            false => event,
        }
    }
}
