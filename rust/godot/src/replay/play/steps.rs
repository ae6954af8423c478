//! What playback does at each point of the main loop.

use ghost_core::replay::{BodyDifference, Draw, InputReading, InputSource, MomentKind, ViewKind};
use godot::classes::EngineDebugger;
use godot::prelude::*;

use super::{PlaySession, Purpose, injector};
use crate::replay::node::Phase;
use crate::replay::{Deck, hooks};

/// How far to go towards the next tick.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reach {
    BeforeFrame,
    ThroughFrame,
    Tick,
}

impl PlaySession {
    /// Sets the engine up for the next frame's ticks.
    pub(super) fn set_clock(&mut self) {
        if self.is_finished {
            return;
        }
        let delta = self.next_delta();
        if self.upcoming(&InputSource::Delta).bits != 0 {
            self.trust("Engine.time_scale");
        }
        let speed = self.seek_speed().unwrap_or(self.speed());
        self.clock.run(delta, speed);
    }

    /// Mouse picking follows, and its handlers match the last events against the bindings.
    pub fn physics_frame(&mut self) {
        if let Some(injector) = self.injector.as_mut().filter(|it| it.has_pressed) {
            injector.bind();
        }
    }

    /// Whether the game must not run before the next time that this is asked.
    fn must_hold(&mut self, tick_is_next: bool) -> bool {
        self.is_stopped() || (tick_is_next && (self.stage.awaits_frame || self.has_wrong_delta()))
    }

    /// Whether a tick that can run has come before its events were delivered. They are then late
    /// only for its area and contact handlers.
    fn is_overtaking(&mut self) -> bool {
        !self.is_unchanged_game()
            && !self.pause.is_held
            && self.gap().has_events
            && !self.must_hold(true)
    }

    /// Whether there is anything to do between here and the next tick.
    fn needs_wake_up(&mut self) -> bool {
        if self.stage.scene_to_load.is_some() {
            return false;
        }
        let hold = self.must_hold(!self.clock.pace.frame_is_next());
        // What follows a frame that is sure to come waits for the end of that frame.
        let is_before_frame = self.clock.pace.after_tick()
            && self.clock.pace.frame_is_next()
            && self.playback.next_kind() == Some(MomentKind::Frame);
        let is_ending = self.tick >= self.ticks && !self.is_finished;
        let has_work = |session: &mut Self| {
            !session.is_finished
                && (session.is_unchanged_game()
                    || session.gap().has_events
                    || session.pause_will_change())
        };
        hold != self.pause.is_held
            || is_ending
            || self.seeking.is_requested()
            || (!hold && !is_before_frame && has_work(self))
    }

    /// The next moment, if it is within reach and comes before the next tick.
    fn pass(&mut self, reach: Reach) -> Option<ghost_core::replay::Moment> {
        let goes_on = self.phase == Phase::Between
            && self.is_in_place()
            && match self.playback.next_kind()? {
                MomentKind::Event => true,
                MomentKind::Frame => reach != Reach::BeforeFrame && !self.stage.awaits_frame,
                MomentKind::Tick | MomentKind::Skip => false,
            };
        goes_on.then(|| self.playback.advance())?
    }

    /// Compares what the tick left with what was recorded.
    fn close_tick(&mut self) {
        let is_last = self.tick + 1 >= self.ticks;
        let missed = self
            .playback
            .missed_check(ViewKind::Tick)
            .map(str::to_owned);
        if let Some(key) = missed.filter(|_| self.tick > 0) {
            self.desync(key);
        }
        let recorded = std::mem::take(&mut self.moment.bodies);
        if self.is_unchanged_game() && !(is_last && recorded.is_empty()) {
            self.findings.checks += u64::from(!recorded.is_empty());
            match self.stage.body_prints().difference(&recorded) {
                Some(BodyDifference::Body(index)) => self.desync(self.stage.body_path(index)),
                Some(BodyDifference::Unnamed) => self.desync("physics bodies".into()),
                None => {}
            }
        }
        self.stage.start_gap();
        (self.phase, self.listening) = (Phase::Between, false);
        self.tick += 1;
    }
}

impl Deck {
    pub fn play_tick_begins(&mut self, delta: f64) {
        self.playing(|session| {
            session.begun_frame = session.calls.physics_frames();
            (session.view, session.listening) = (ViewKind::Tick, false);
            session.frame_delta.0 = delta;
            session.clock.pace.tick();
            session.stage.end_rest();
        });
        self.notice_unpause();
        self.set_out();
        if self.playing(|session| session.stage.scene_to_load.is_none()) != Some(true) {
            return;
        }
        self.restore();
        self.land();
        self.break_if_due();
        if self.playing(PlaySession::is_overtaking) == Some(true) {
            self.walk(Reach::Tick);
        }
        let runs = self.playing(|session| {
            if session.pause.is_held || session.must_hold(true) {
                return false;
            }
            session.tick >= session.ticks || session.enter_tick()
        });
        if self.playing(|session| session.tick >= session.ticks) == Some(true) {
            self.walk(Reach::Tick);
        } else if runs == Some(true) {
            self.run_tick();
        }
        let is_idle = self.playing(|session| {
            let is_waiting = session.phase == Phase::Between && !session.is_stopped();
            while is_waiting && session.playback.next_kind() == Some(MomentKind::Skip) {
                session.playback.advance();
            }
            session.phase != Phase::Running && (runs != Some(true) || !session.is_finished)
        });
        if is_idle == Some(true) {
            self.hold(true);
        }
        self.unbind();
    }

    fn run_tick(&mut self) {
        let overtaken = self.playing(|session| std::mem::take(&mut session.overtaken));
        for event in overtaken.unwrap_or_default() {
            self.playing(|session| session.stage.seed_event(session.tick));
            self.deliver(event);
        }
        let Some([paused, size]) = self.latest([InputSource::Paused, InputSource::WindowSize])
        else {
            return;
        };
        self.match_window(size);
        if !self.match_pause(paused, InputReading::PAUSED_AT_START) {
            return;
        }
        self.playing(|session| {
            if session.phase == Phase::Entered {
                (session.phase, session.listening) = (Phase::Running, true);
                session.frame_delta.1 *= u32::from(session.frame_delta.0 != session.next_delta());
            }
        });
        self.deliver_tick_events(true);
        self.playing(|session| {
            session.stage.seed(session.tick, Draw::Tick);
            session.match_actions(false);
            if let Some(injector) = &mut session.injector {
                injector.has_pressed = false;
                // The game may have added bindings.
                if session
                    .tick
                    .is_multiple_of(session.stage.environment.tick_rate)
                {
                    injector.unbind();
                }
            }
        });
    }

    /// Delivers the events that a script flushed during the tick, before or after the game's nodes.
    pub fn deliver_tick_events(&mut self, early: bool) {
        let events = self.playing(|session| {
            let is_due = |event: &mut ghost_core::replay::Event| {
                session.phase == Phase::Running && event.early == early
            };
            session
                .moment
                .events
                .extract_if(.., is_due)
                .collect::<Vec<_>>()
        });
        for event in events.unwrap_or_default() {
            self.deliver(event);
        }
        self.unbind();
    }

    pub fn play_tick_ends(&mut self) {
        let ran = self.playing(|session| {
            (session.phase == Phase::Running).then(|| session.tick + 1 < session.ticks)
        });
        if let Some(Some(has_more)) = ran {
            // This tick's step was recorded, so an outside pause starts after it.
            if let Some([paused]) = self.latest([InputSource::Paused]).filter(|_| has_more)
                && !self.match_pause(paused, InputReading::PAUSED_AT_END)
            {
                crate::replay::stage::wake_physics(true);
                self.playing(|session| session.pause.is_held = true);
            }
            self.playing(PlaySession::close_tick);
            self.report_desync();
        }
        self.set_out();
        if self.playing(|session| session.stage.scene_to_load.is_some()) == Some(true) {
            self.playing(|session| session.pause.reset());
            self.load_scene();
            self.unbind_new();
            self.playing(|session| session.stage.awaits_frame = false);
        }
        self.playing(|session| session.stage.look_for_wait(false));
        self.land();
        self.wait_for_gap();
    }

    pub fn play_frame_begins(&mut self) {
        self.playing(|session| {
            session.frame_delta.1 += u32::from(
                session.pause.is_held
                    && session.clock.pace.after_tick()
                    && session.has_wrong_delta()
                    && !session.is_stopped(),
            );
            session.clock.note_frame();
            session.pause.note_frame();
            session.stage.look_for_wait(false);
        });
        if self.settle(false) && self.playing(|it| it.playback.has_new_frame()) == Some(false) {
            self.walk(Reach::ThroughFrame);
        }
        self.playing(|session| {
            session.playback.show_frame();
            session.stage.seed_frame(session.tick);
            (session.view, session.listening) = (ViewKind::Frame, true);
        });
    }

    pub fn play_frame_ends(&mut self) {
        self.playing(|session| {
            session.listening = false;
            session.stage.look_for_wait(false);
            session.set_clock();
        });
        self.wait_for_gap();
    }

    /// After a tick or a frame, outside the physics step: where live events come.
    pub fn play_between_ticks(&mut self) {
        // Delivering an event flushes the queue, where another wake-up may be waiting.
        if self.playing(|session| session.view == ViewKind::Event) != Some(false) {
            return;
        }
        let Some((after_tick, reach)) = self.playing(|session| {
            session.stage.look_for_wait(false);
            let pace = session.clock.pace;
            // Real frames are too uneven to stake more than a motion's timing on.
            let is_sure = pace.after_tick() || session.clock.is_fixed || !session.gap().has_presses;
            let frame_is_next = pace.frame_is_next() && is_sure;
            (
                pace.after_tick(),
                if frame_is_next {
                    Reach::BeforeFrame
                } else {
                    Reach::Tick
                },
            )
        }) else {
            return;
        };
        if self.settle(after_tick && reach == Reach::Tick) {
            self.walk(reach);
        }
        self.playing(|session| {
            session.stage.seed(session.tick, Draw::Contacts);
            if !after_tick {
                session.set_clock();
            }
        });
    }

    fn wait_for_gap(&mut self) {
        let wanted = self.playing(|session| {
            session.stage.seed(session.tick, Draw::Contacts);
            session.needs_wake_up()
        });
        if wanted == Some(true) {
            hooks::wake_between_ticks();
        }
    }

    /// Holds the game or lets it go, outside a tick. Returns whether recorded moments may pass.
    fn settle(&mut self, tick_is_next: bool) -> bool {
        self.notice_unpause();
        self.set_out();
        let state = self.playing(|session| {
            let is_loading = session.stage.scene_to_load.is_some();
            (!is_loading).then(|| {
                (
                    session.must_hold(tick_is_next),
                    session.tick >= session.ticks,
                )
            })
        });
        let Some((hold, is_at_end)) = state.flatten() else {
            return false;
        };
        self.hold(hold);
        !hold || is_at_end
    }

    /// Passes frames and delivers events on the way to the next tick.
    fn walk(&mut self, reach: Reach) {
        while let Some(moment) = self.playing(|session| session.pass(reach)).flatten() {
            if moment.kind == MomentKind::Frame && reach == Reach::ThroughFrame {
                return self.unbind();
            }
            for event in moment.events {
                self.deliver_between_ticks(event);
            }
        }
        self.unbind();
        let is_over = self.playing(|session| {
            let is_over = session.tick >= session.ticks && session.is_in_place();
            is_over
                && !session.is_finished
                && (reach == Reach::Tick || session.playback.next_kind().is_none())
        });
        match is_over {
            Some(true) => self.finish(),
            Some(false) if reach != Reach::ThroughFrame => self.arrive(),
            _ => {}
        }
    }

    fn deliver_between_ticks(&mut self, event: ghost_core::replay::Event) {
        let Some([paused, size]) = self.latest([InputSource::Paused, InputSource::WindowSize])
        else {
            return;
        };
        self.match_window(size);
        let is_press = !event.is_motion();
        let is_held = self.playing(|session| session.pause.is_held) == Some(true);
        if !is_held && !self.match_pause(paused, InputReading::PAUSED_AT_START) {
            // The event has been passed, so it goes to the game before the outside pause takes hold.
            self.tree().set_pause(false);
        }
        let view = self.playing(|session| {
            session.stage.seed_event(session.tick);
            session.listening = true;
            std::mem::replace(&mut session.view, ViewKind::Event)
        });
        self.deliver(event);
        let is_outside = self.playing(|session| {
            (session.view, session.listening) = (view.unwrap_or(ViewKind::Frame), false);
            session.stage.look_for_wait(is_press);
            session.pause.is_outside
        });
        if is_outside == Some(true) {
            self.tree().set_pause(true);
        }
        self.report_desync();
    }

    /// If nothing is left before the next tick, sets the engine up for its contacts.
    fn arrive(&mut self) {
        let paused = self.playing(|session| {
            let is_next = session.phase == Phase::Between
                && session.playback.next_kind() == Some(MomentKind::Tick);
            (is_next && !session.pause.is_held && session.is_in_place())
                .then(|| session.upcoming(&InputSource::Paused))
        });
        let Some(paused) = paused.flatten() else {
            return;
        };
        if !self.match_pause(paused, InputReading::PAUSED_IN_CONTACTS) {
            return self.hold(true);
        }
        self.playing(|session| {
            if session.is_unchanged_game() && session.enter_tick() {
                session.match_actions(true);
            }
        });
        self.correct_keys();
    }

    fn finish(&mut self) {
        let outcome = self.playing(|session| {
            session.is_finished = true;
            session.playback.release();
            session.clock.put_back();
            (session.purpose, session.findings.clone(), session.ticks)
        });
        if let Some(releases) = self.injector(injector::Injector::take_releases) {
            injector::release_all(&releases);
        }
        self.emit("playback_finished", &[]);
        if let Some((Purpose::CommandLine, findings, ticks)) = outcome {
            self.end_command_line_play(&findings, ticks);
        }
    }

    /// Stops in the debugger just before the tick's nodes run. Without one, pauses there.
    fn break_if_due(&mut self) {
        let is_due = self.playing(|session| {
            let is_due = !session.is_seeking() && (session.rate == 0 || !session.must_hold(true));
            let tick = session.tick;
            session
                .seeking
                .break_tick
                .take_if(|at| is_due && *at <= tick)
        });
        let Some(tick) = is_due.flatten() else {
            return;
        };
        if EngineDebugger::singleton().is_active() && self.node.has_method("_break") {
            self.node.call("_break", vslice![tick]);
        } else {
            godot_print!("SReplay: paused at tick {tick}, as no debugger is attached.");
            self.set_playback_rate(0);
        }
    }

    fn latest<const N: usize>(&mut self, sources: [InputSource; N]) -> Option<[InputReading; N]> {
        self.playing(|session| sources.map(|source| session.playback.latest(&source)))
    }
}
