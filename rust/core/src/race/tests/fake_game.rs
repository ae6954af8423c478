//! A game for a referee: a car on a ring, an engine's loop, and nodes that obey requests.

use std::collections::BTreeSet;
use std::f64::consts::TAU;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::TICK;
use crate::ghost::capture::CaptureSettings;
use crate::ghost::{Pose, Space};
use crate::header::Label;
use crate::race::referee::*;
use crate::race::{
    Gate, GateRole, GhostSource, LapMemory, LapRules, LazyGhost, LazyRun, Level, TargetPose,
    VoidReason,
};
use crate::{Limits, Value};

const RADIUS: f64 = 1000.0;

/// A little behind the lap line, in laps.
pub const GRID: f64 = -0.013;

/// Where in the engine's loop the car is moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MovedIn {
    Ticks,
    Frames,
}

/// What the referee can see.
#[derive(Debug)]
pub struct World {
    pub rules: LapRules,
    pub settings: RaceSettings,
    pub level: Level,
    pub best: Option<LazyRun>,
    /// The checkpoints' places round the ring, in laps.
    pub checkpoints: Vec<f64>,
    /// How far round the ring the car has come, in laps.
    pub laps: f64,
    /// Laps a second.
    pub speed: f64,
    pub is_paused: bool,
    pub real_seconds: f64,
    pub replay_mode: ReplayMode,
    pub notes: Vec<(&'static str, Value)>,
    /// Counts the cars, of which each respawn makes another.
    pub car: u64,
    observed_car: u64,
    step_start: Option<DVec3>,
    engine_ticks: u64,
    is_in_tick: bool,
    /// The ticks that have ended.
    replay_tick: u32,
}

impl World {
    fn pose(&self) -> Pose {
        Pose {
            position: on_ring(self.laps),
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
        }
    }
}

fn on_ring(laps: f64) -> DVec3 {
    DQuat::from_rotation_z(TAU * laps) * DVec3::NEG_Y * RADIUS
}

impl RaceView for World {
    fn settings(&self) -> RaceSettings {
        self.settings
    }

    fn rules(&self, _: Space) -> LapRules {
        LapRules {
            gate_count: self.checkpoints.len(),
            ..self.rules
        }
    }

    fn level(&self) -> &Level {
        &self.level
    }

    fn chosen_ghost(&self) -> ChosenGhost {
        let best = self.best.clone();
        best.map_or(ChosenGhost::None, |run| {
            ChosenGhost::Ready(GhostSource::PersonalBest, run)
        })
    }

    fn real_seconds(&self) -> f64 {
        self.real_seconds
    }

    fn tick_rate(&self) -> u32 {
        60
    }

    fn engine_ticks(&self) -> u64 {
        self.engine_ticks
    }

    fn is_in_tick(&self) -> bool {
        self.is_in_tick
    }

    fn is_paused(&self) -> bool {
        self.is_paused
    }

    fn replay(&self) -> ReplayStatus {
        ReplayStatus {
            mode: self.replay_mode,
            tick: (self.replay_mode != ReplayMode::Off).then_some(self.replay_tick),
        }
    }

    fn notes(&self, key: &str) -> Vec<Value> {
        let notes = self.notes.iter().filter(|(own_key, _)| *own_key == key);
        notes.map(|(_, value)| value.clone()).collect()
    }

    fn observe_character(&mut self) -> CharacterReading {
        let pose = TargetPose::new(self.car, self.pose());
        if std::mem::replace(&mut self.observed_car, self.car) == self.car {
            return CharacterReading::Present(pose);
        }
        self.step_start = None;
        CharacterReading::Replaced(pose)
    }

    fn space(&self) -> Option<Space> {
        Some(Space::TwoD)
    }

    fn position(&self, _: Option<&str>) -> Option<DVec3> {
        Some(on_ring(self.laps))
    }

    fn part_parent(&self, _: &str) -> Option<DAffine3> {
        None
    }

    fn is_moved_by_physics(&self) -> bool {
        false
    }

    fn take_step(&mut self) -> Option<(DVec3, DVec3)> {
        let end = on_ring(self.laps);
        Some((self.step_start.replace(end)?, end))
    }

    fn run_to_world(&self) -> DAffine3 {
        DAffine3::IDENTITY
    }

    fn has_gates(&self) -> bool {
        true
    }

    fn read_gates(&self, gates: &mut Vec<Gate>) {
        let checkpoints = (self.checkpoints.iter().enumerate())
            .map(|(index, &place)| (place, GateRole::Checkpoint(index)));
        let places = checkpoints.chain([(0.0, GateRole::LapLine)]);
        *gates = Vec::from_iter((0..).zip(places).map(|(id, (place, role))| {
            let turn = DQuat::from_rotation_z(TAU * place);
            Gate {
                id,
                role,
                to_local: DAffine3::from_rotation_translation(turn, on_ring(place)).inverse(),
                size: DVec2::splat(400.0),
            }
        }));
    }

    fn capture_settings(&mut self) -> Option<CaptureSettings> {
        Some(CaptureSettings {
            space: Space::TwoD,
            tick_rate: 60,
            sample_rate: 0.0,
            position_tolerance: 0.25,
            rotation_tolerance: 0.01,
            max_duration: 0.0,
            keep_seconds: 0.0,
            is_clip: false,
            limits: Limits::FORMAT,
        })
    }

    fn is_recorder_processing(&mut self) -> bool {
        !self.is_paused
    }

    fn recording(&mut self) -> RecordingStatus {
        RecordingStatus::None
    }
}

/// Where in a tick a script changes the pause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PausePoint {
    BeforeCar,
    AfterCar,
    /// After the race's own turn.
    Deferred,
}

#[derive(Debug)]
pub struct FakeGame {
    pub referee: Referee,
    pub world: World,
    pub moved_in: MovedIn,
    pub signals: Vec<RaceSignal>,
    /// The ghosts whose nodes are playing.
    pub playing: BTreeSet<OpponentId>,
    /// The last lap that counted.
    pub last_run: Option<LazyRun>,
}

impl FakeGame {
    /// A game whose car stands on the grid, with `checkpoints` spread evenly round the ring.
    pub fn new(rules: LapRules, checkpoints: usize, moved_in: MovedIn) -> Self {
        let place = |index: usize| index as f64 / (checkpoints + 1) as f64;
        let world = World {
            rules,
            settings: RaceSettings {
                ghost_visible: true,
                race_outdated_ghosts: true,
                memory: LapMemory::Fixed,
                ..RaceSettings::default()
            },
            level: Level::new("ring", 0),
            best: None,
            checkpoints: (1..=checkpoints).map(place).collect(),
            laps: GRID,
            speed: 0.0,
            is_paused: false,
            real_seconds: 0.0,
            replay_mode: ReplayMode::Off,
            notes: Vec::new(),
            car: 0,
            observed_car: 0,
            step_start: None,
            engine_ticks: 0,
            is_in_tick: false,
            replay_tick: 0,
        };
        let mut game = Self {
            referee: Referee::default(),
            world,
            moved_in,
            signals: Vec::new(),
            playing: BTreeSet::new(),
            last_run: None,
        };
        game.tell(RaceEvent::Ready);
        game
    }

    /// Gives the referee an event, and does all that it asks for.
    pub fn tell(&mut self, event: RaceEvent) {
        self.handle(event);
        self.handle(RaceEvent::Refresh);
        while let Some(request) = self.referee.requests.next_request() {
            match request {
                RaceRequest::Emit(signal) => self.signals.push(signal),
                RaceRequest::Continue => self.tell(RaceEvent::Continue),
                RaceRequest::Ghost(id, GhostOrder::Play { .. }) => _ = self.playing.insert(id),
                RaceRequest::Ghost(id, GhostOrder::Stop | GhostOrder::Hold { .. }) => {
                    _ = self.playing.remove(&id)
                }
                _ => {}
            }
        }
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        if std::mem::replace(&mut self.world.is_paused, is_paused) != is_paused {
            self.handle(RaceEvent::PauseChanged);
            if is_paused {
                self.tell(RaceEvent::Interrupted(VoidReason::Pause));
            }
        }
    }

    /// Puts a new car on the grid, and clears the clock.
    pub fn reset(&mut self) {
        (self.world.laps, self.world.car) = (GRID, self.world.car + 1);
        self.tell(RaceEvent::Reset);
        self.tell(RaceEvent::Ready);
    }

    /// One of the engine's ticks, in which a script may flip the pause.
    pub fn tick(&mut self, flip: Option<PausePoint>) {
        let flip_at = |game: &mut Self, point| {
            if flip == Some(point) {
                game.set_paused(!game.world.is_paused);
            }
        };
        let delta = TICK;
        self.world.engine_ticks += 1;
        self.world.real_seconds += delta;
        self.world.is_in_tick = true;
        self.handle(RaceEvent::BeforeTick);
        self.tell(RaceEvent::TickBegins { delta });
        flip_at(self, PausePoint::BeforeCar);
        self.move_car(MovedIn::Ticks, delta);
        flip_at(self, PausePoint::AfterCar);
        if !self.world.is_paused {
            self.tell(RaceEvent::TickEnds { delta });
        }
        flip_at(self, PausePoint::Deferred);
        self.world.is_in_tick = false;
        self.world.replay_tick += 1;
    }

    /// A frame of this many ticks.
    pub fn frame(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick(None));
        self.idle(ticks);
    }

    /// The idle part of such a frame.
    pub fn idle(&mut self, ticks: u32) {
        self.handle(RaceEvent::FrameBegins);
        self.move_car(MovedIn::Frames, f64::from(ticks) * TICK);
        if !self.world.is_paused {
            self.handle(RaceEvent::FrameEnds);
        }
    }

    /// Drives at `speed` until the car has come as far as `laps`, or just past it.
    pub fn drive_to(&mut self, laps: f64, speed: f64) {
        self.world.speed = speed.copysign(laps - self.world.laps);
        while (laps - self.world.laps) * self.world.speed > 0.0 {
            self.frame(1);
        }
    }

    /// Takes the game back by this many ticks of driving, holding it for a frame.
    pub fn rewind(&mut self, ticks: u32) {
        let seconds = f64::from(ticks) * TICK;
        self.tell(RaceEvent::RewindBegins);
        let speed = std::mem::take(&mut self.world.speed);
        self.world.laps -= speed * seconds;
        self.tell(RaceEvent::Rewound { seconds });
        self.frame(3);
        assert!(self.playing.is_empty());
        self.world.speed = speed;
        self.tell(RaceEvent::RewindEnds);
    }

    /// The player's place, from 1.
    pub fn place(&self) -> usize {
        let standings = self.referee.standings();
        1 + standings
            .iter()
            .take_while(|row| row.ghost.is_some())
            .count()
    }

    fn move_car(&mut self, now: MovedIn, seconds: f64) {
        if self.moved_in == now && !self.world.is_paused {
            self.world.laps += self.world.speed * seconds;
        }
    }

    fn handle(&mut self, event: RaceEvent) {
        self.referee.handle(event, &mut self.world);
        while let Some(chore) = self.referee.requests.next_chore() {
            match chore {
                Chore::KeepRun(ended) => self.keep(*ended),
                Chore::Note(key, value) => self.world.notes.push((key, value)),
                Chore::BeginRun(_) | Chore::DropRecording => {}
            }
        }
    }

    fn keep(&mut self, ended: EndedRun) {
        let ghost = ended.fixed_ghost.unwrap();
        let label = Label {
            level_id: self.world.level.id.clone(),
            level_revision: self.world.level.revision,
            lap: Some(ended.outcome.unwrap()),
            ..Label::default()
        };
        let size = (ghost.duration(), ghost.space());
        let ghost = LazyGhost::ready(Arc::new(ghost));
        let run = LazyRun::new(label, size, ghost, None, Limits::FORMAT);
        let is_best = self.world.best.as_ref().is_none_or(|best| run.beats(best));
        if is_best {
            self.world.best = Some(run.clone());
        }
        self.last_run = Some(run.clone());
        self.handle(RaceEvent::RunKept { run, is_best });
    }
}
