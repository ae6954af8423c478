//! Godot's main loop in miniature, with a driver and a small game in it.

use std::collections::VecDeque;
use std::sync::Arc;

use super::fake_engine::{FakeEngine, action};
use super::fake_timer::FakeTimer;
use crate::replay::session::{
    EngineView, FULL_RATE, FramePart, Hook, PlayOptions, PlaySession, Purpose, RecordOptions,
    RecordSession, Request, SceneStart, SeekStop, SessionSignal,
};
use crate::replay::{
    Environment, Event, EventField, EventKind, InputReading, PcgState, Replay, ReplayEdition,
    ReplayRecorder, fingerprint,
};
use crate::{Limits, Value};

/// All that one tick's nodes saw.
#[derive(Debug, Clone, PartialEq)]
pub struct SeenTick {
    /// The session's count, which goes on while the game is paused.
    pub tick: u32,
    pub action: InputReading,
    pub number: u32,
    pub delta: f64,
    /// The sum of what the handlers of all events so far have drawn.
    pub event_seeds: i64,
    /// The results of physics steps that have been handed to the game.
    pub contacts: u32,
    /// In lockstep, the sum of the deltas of the frames so far.
    pub frame_seconds: f64,
}

#[derive(Debug, Default)]
pub struct Game {
    pub seen: Vec<SeenTick>,
    /// The tick on which to check a wrong value, as a changed game would.
    pub wrong_tick: Option<u32>,
    /// The tick on which to call `seed(5)`.
    pub seeding_tick: Option<u32>,
    event_seeds: i64,
    contacts: u32,
    frame_seconds: f64,
    has_step_results: bool,
}

/// How a recording's frames follow its ticks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Free,
    Lockstep,
}

pub enum Activity {
    Off,
    Recording(Box<RecordSession>),
    Playing(Box<PlaySession>),
}

pub struct FakeLoop {
    pub engine: FakeEngine,
    pub game: Game,
    pub activity: Activity,
    pub signals: Vec<SessionSignal>,
    /// Waiting events. `None` is a wake-up.
    queue: VecDeque<Option<Event>>,
    /// When the last frame began.
    frame_began: f64,
    timer: FakeTimer,
    /// Seconds that pass between the session's last look at the clock and the engine's next.
    pub unseen_stall: f64,
}

impl FakeLoop {
    pub fn new() -> Self {
        Self {
            engine: FakeEngine::new(),
            game: Game::default(),
            activity: Activity::Off,
            signals: Vec::new(),
            queue: VecDeque::new(),
            frame_began: 0.0,
            timer: FakeTimer::default(),
            unseen_stall: 0.0,
        }
    }

    pub fn record(&mut self, pace: Pace) {
        let environment = Environment {
            edition: ReplayEdition::LATEST,
            lockstep: pace == Pace::Lockstep,
            scene: "res://level.tscn".into(),
            seed: Some(7),
            ..Environment::default()
        };
        let options = RecordOptions {
            start: SceneStart::Load,
            hides_typed_text: true,
            begun_tick: self.engine.physics_frames,
        };
        let recorder = ReplayRecorder::new(environment, &Limits::FORMAT);
        let session = RecordSession::new(recorder, options, &self.engine);
        self.activity = Activity::Recording(Box::new(session));
        self.perform_requests();
    }

    pub fn play(&mut self, replay: Replay) {
        let options = PlayOptions {
            purpose: Purpose::Script,
            start: SceneStart::Load,
            rate: FULL_RATE,
            can_apply_state: false,
            resyncs_snapshots: false,
            begun_tick: self.engine.physics_frames,
        };
        let session = PlaySession::new(Arc::new(replay), options, &self.engine);
        self.activity = Activity::Playing(Box::new(session));
        self.perform_requests();
    }

    /// Ends the session, and returns what it recorded.
    pub fn stop(&mut self) -> Option<Replay> {
        let (replay, requests) = match std::mem::replace(&mut self.activity, Activity::Off) {
            Activity::Off => return None,
            Activity::Recording(mut it) => {
                (Some(it.so_far(&mut self.engine)), it.finish(&self.engine))
            }
            Activity::Playing(it) => (None, it.finish(&self.engine)),
        };
        requests
            .into_iter()
            .for_each(|request| self.perform(request));
        replay
    }

    pub fn playback(&mut self) -> &mut PlaySession {
        match &mut self.activity {
            Activity::Playing(session) => session,
            _ => panic!("nothing is playing"),
        }
    }

    pub fn tick(&self) -> u32 {
        match &self.activity {
            Activity::Off => 0,
            Activity::Recording(session) => session.tick(),
            Activity::Playing(session) => session.tick(),
        }
    }

    pub fn seek(&mut self, tick: u32) {
        self.playback().seek(tick.into(), SeekStop::AtTick);
        self.perform_requests();
    }

    pub fn set_rate(&mut self, rate: u32) {
        self.playback().set_rate(rate);
        self.playback().update_clock();
        self.perform_requests();
    }

    pub fn queue_key(&mut self, pressed: bool) {
        let key = Event::new(EventKind::Key).with_int(EventField::Pressed, pressed);
        self.queue.push_back(Some(key));
    }

    /// One iteration, in which the wall clock asks for `ticks` ticks at normal speed.
    pub fn run_frame(&mut self, ticks: u32) {
        self.flush_events();
        let clock = self.engine.clock;
        let delta = 1.0 / f64::from(clock.tick_rate) * clock.time_scale;
        self.engine.seconds += f64::from(ticks.max(1)) / 60.0;
        for _ in 0..(ticks * clock.tick_rate)
            .div_ceil(60)
            .min(clock.max_ticks_per_frame)
        {
            self.flush_events();
            self.run_tick(delta);
        }
        self.flush_events();
        for hook in [Hook::FrameBegins, Hook::AfterFrameNodes, Hook::FrameEnds] {
            self.run_hook(hook);
        }
    }

    /// One iteration whose ticks follow from the session's clock, after `seconds` on the wall clock.
    pub fn run_timed_frame(&mut self, seconds: f64) {
        self.engine.seconds += seconds;
        self.flush_events();
        self.engine.seconds += std::mem::take(&mut self.unseen_stall);
        let (clock, now) = (self.engine.clock, self.engine.seconds);
        let speed = self.engine.editor_speed.unwrap_or(1.0);
        let rate = (f64::from(clock.tick_rate) * speed).floor().max(1.0);
        let most_ticks = clock
            .max_ticks_per_frame
            .max((f64::from(clock.max_ticks_per_frame) * speed) as u32);
        let elapsed = now - std::mem::replace(&mut self.frame_began, now);
        let (fitting, step) = self.timer.advance(elapsed, rate, clock.jitter_fix);
        let (ticks, scale) = (fitting.min(most_ticks), speed * clock.time_scale);
        let delta = 1.0 / rate * scale;
        let idle_delta = (step - f64::from(fitting - ticks) / rate) * scale;
        self.engine.tick_fraction = self.timer.unused * rate;
        self.engine.stopwatch_seconds += step;
        for _ in 0..ticks {
            self.flush_events();
            self.run_tick(delta);
        }
        self.flush_events();
        self.engine.deltas[FramePart::Idle as usize] = idle_delta;
        self.run_hook(Hook::FrameBegins);
        self.run_hook(Hook::BeforeFrameNodes);
        if !self.engine.is_paused {
            self.game.frame_seconds += self.engine.idle_delta();
        }
        self.run_hook(Hook::AfterFrameNodes);
        if let Some(seconds) = &mut self.engine.tween_seconds
            && !self.engine.is_paused
        {
            *seconds += idle_delta;
        }
        self.run_hook(Hook::FrameEnds);
    }

    fn run_tick(&mut self, delta: f64) {
        self.engine.is_in_tick = true;
        self.engine.physics_frames += 1;
        self.engine.deltas[FramePart::Tick as usize] = delta;
        if self.engine.is_physics_active && std::mem::take(&mut self.game.has_step_results) {
            self.game.contacts += 1;
            self.poll();
        }
        for hook in [
            Hook::PhysicsFrame,
            Hook::TickBegins { delta },
            Hook::BeforeSceneNodes,
        ] {
            self.run_hook(hook);
        }
        if !self.engine.is_paused {
            self.run_nodes(self.engine.deltas[FramePart::Tick as usize]);
        }
        self.run_hook(Hook::AfterTickNodes);
        self.run_hook(Hook::TickEnds);
        self.game.has_step_results |= self.engine.is_physics_active;
        self.engine.is_in_tick = false;
    }

    fn run_nodes(&mut self, delta: f64) {
        let (action, tick) = (self.poll(), self.tick());
        if self.game.seeding_tick == Some(tick) {
            self.engine.random.set(PcgState::seeded(5));
        }
        // A hit-stop, which the engine applies from its next frame.
        if action.just_pressed() {
            self.engine.clock.time_scale = if self.game.seen.len().is_multiple_of(2) {
                0.25
            } else {
                1.0
            };
        }
        self.game.seen.push(SeenTick {
            tick,
            action,
            number: self.engine.draw_random(),
            frame_seconds: self.game.frame_seconds,
            delta,
            event_seeds: self.game.event_seeds,
            contacts: self.game.contacts,
        });
        let value =
            Value::Int(self.game.event_seeds + i64::from(self.game.wrong_tick == Some(tick)));
        match &mut self.activity {
            Activity::Off => {}
            Activity::Recording(session) => {
                if let Some(recorder) = session.open_moment(&mut self.engine) {
                    let key = recorder.key("events").unwrap();
                    recorder.check(key, fingerprint(&value));
                }
            }
            Activity::Playing(session) => {
                if let Some(key) = session.view().key("events") {
                    session.check(key, &value, &self.engine);
                }
            }
        }
    }

    fn poll(&mut self) -> InputReading {
        match &mut self.activity {
            Activity::Off => self.engine.action(),
            Activity::Recording(session) => {
                session.action_polled(&mut self.engine);
                self.engine.action()
            }
            Activity::Playing(session) => {
                let source_index = session.view().source_index(&action());
                source_index.map_or_else(InputReading::default, |source_index| {
                    session.poll(source_index, &self.engine)
                })
            }
        }
    }

    fn flush_events(&mut self) {
        while let Some(waiting) = self.queue.pop_front() {
            let Some(event) = waiting else {
                self.run_hook(Hook::BetweenTicks);
                continue;
            };
            self.engine.is_pressed = event.flag(EventField::Pressed);
            if self.engine.is_pressed {
                self.engine.pressed_on_tick = self.engine.physics_frames + 1;
            }
            self.run_hook(Hook::WindowEvent(&event));
            self.run_hook(Hook::UnhandledEvent(&event));
            self.tell_listener();
            self.run_hook(Hook::ListenersDone);
        }
    }

    fn tell_listener(&mut self) {
        if !self.engine.is_paused {
            self.game.event_seeds += i64::from(self.engine.draw_random() & 0xffff);
        }
    }

    fn run_hook(&mut self, hook: Hook<'_>) {
        match &mut self.activity {
            Activity::Off => return,
            Activity::Recording(session) => session.enter(hook, &mut self.engine),
            Activity::Playing(session) => session.enter(hook, &self.engine),
        }
        self.perform_requests();
    }

    fn perform_requests(&mut self) {
        while let Some(request) = match &mut self.activity {
            Activity::Off => None,
            Activity::Recording(session) => session.next_request(&mut self.engine),
            Activity::Playing(session) => session.next_request(&mut self.engine),
        } {
            self.perform(request);
        }
    }

    fn perform(&mut self, request: Request) {
        match request {
            Request::SetPaused(paused) => self.engine.set_paused(paused),
            Request::SetPhysicsActive(active) => self.engine.is_physics_active = active,
            Request::SetClock(clock) | Request::RestoreClock(clock) => self.engine.clock = clock,
            Request::Seed(seed) => self.engine.random.set(PcgState::seeded(seed)),
            Request::Sleep(seconds) => self.engine.seconds += seconds,
            Request::SetDelta(part, seconds) => self.engine.deltas[part as usize] = seconds,
            Request::StartStopwatch => self.engine.stopwatch_seconds = 0.0,
            Request::WakeBetweenTicks => self.queue.push_back(None),
            Request::LoadScene { seed } => {
                self.engine.random.set(PcgState::seeded(seed.unwrap()));
                self.engine.set_paused(false);
                self.game = Game {
                    wrong_tick: self.game.wrong_tick,
                    seeding_tick: self.game.seeding_tick,
                    ..Game::default()
                };
            }
            Request::TellListeners(_) => self.tell_listener(),
            Request::Mute => self.engine.is_muted = true,
            Request::Unmute => self.engine.is_muted = false,
            Request::Emit(signal) => self.signals.push(signal),
            Request::ApplyBindings(_)
            | Request::FlushStream
            | Request::RunGuards(_)
            | Request::Randomize
            | Request::BeginLockstep
            | Request::EndLockstep
            | Request::SteerTimerNodes(_)
            | Request::SteerTimers(_)
            | Request::SettleTimers
            | Request::StopDrawing
            | Request::ResumeDrawing
            | Request::HoldWallClock
            | Request::ReleaseWallClock
            | Request::EmitFrameDrawn
            | Request::EndShortSounds
            | Request::GiveBack => {}
            other => panic!("this game gives no reason for {other:?}"),
        }
    }
}
