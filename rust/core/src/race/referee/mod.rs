//! All that a race decides: events in, requests out.
//!
//! A [`Referee`] is told of each [`RaceEvent`], reads the game through a [`RaceView`], and leaves
//! [`RaceRequests`]. It calls nothing and has no clock of its own, so a test can play any game to it.
//!
//! This file says what each event does, and `ticks` what happens in a tick. `run` is the lap that is
//! being driven, with its `interruptions`. `tick_ledger` decides which ticks count on its clock, and
//! `motion` how long the character's steps took. `opponents` are the ghosts beside it, and
//! `standings` their order.

mod event;
mod interruptions;
mod motion;
mod opponent;
mod opponents;
mod request;
mod run;
mod standings;
mod tick_ledger;
mod ticks;
mod view;

pub use event::RaceEvent;
use motion::MotionWatch;
pub use opponent::{Name, OpponentId};
use opponent::{Opponent, Origin};
use opponents::Opponents;
pub use opponents::misfit;
use request::GateWork;
pub use request::{Chore, Driver, EndedRun, GhostOrder, RaceRequest, RaceRequests, RaceSignal};
pub use run::CurrentRun;
pub use standings::{Standing, VOID_REASON_KEY};
use tick_ledger::TickLedger;
pub use view::{
    CharacterReading, ChosenGhost, RaceSettings, RaceView, RecordingStatus, ReplayMode,
    ReplayStatus, RunningRivals,
};

use super::{
    CourseProgress, Gate, GateAction, GateTracker, GhostComparison, GhostSource, LapStart,
    LapTimer, LazyRun, Medals, VoidReason,
};
use crate::verify::FrameDependence;

/// Which way the game's time goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum TimeFlow {
    #[default]
    Forwards,
    /// A rewind is under way. The engine's ticks go on, but the game has none.
    Halted,
}

/// Times one player's laps, and runs the ghosts beside them.
#[derive(Debug, Default)]
pub struct Referee {
    /// What is to be done. The owner adds the signals about the level's files.
    pub requests: RaceRequests,
    run: CurrentRun,
    opponents: Opponents,
    medals: Medals,
    flow: TimeFlow,
    ledger: TickLedger,
    motion: MotionWatch,
    /// `None` until it has a step to cut, and again after the character was put somewhere.
    gate_tracker: Option<GateTracker>,
    /// This tick's gates. They are kept only to spare an allocation.
    gates: Vec<Gate>,
}

impl Referee {
    /// Acts on an event. Do every [chore](RaceRequests::next_chore) before the next.
    pub fn handle(&mut self, event: RaceEvent, view: &mut dyn RaceView) {
        let requests = &mut self.requests;
        match event {
            RaceEvent::Ready => {
                self.opponents.prepare_chosen_node(view, requests);
                self.find_character(view);
            }
            RaceEvent::TickBegins { .. } | RaceEvent::TickEnds { .. } | RaceEvent::FrameEnds
                if self.flow == TimeFlow::Halted => {}
            RaceEvent::BeforeTick => self.motion.begin_tick(view),
            RaceEvent::TickBegins { delta } => self.begin_tick(delta, view),
            RaceEvent::TickEnds { delta } => self.end_tick(delta, view),
            RaceEvent::FrameBegins => {
                self.opponents.begin_frame();
                self.motion.begin_frame(view);
            }
            RaceEvent::FrameEnds => {
                if self.motion.end_frame(view) {
                    self.run.conduct.frame_dependence = Some(FrameDependence::Motion);
                }
            }
            RaceEvent::PauseChanged => {
                self.look_for_paused_motion(view);
                if self.is_in_open_tick(view) {
                    self.ledger.note_pause_change();
                }
            }
            RaceEvent::GameRunsInPause => self.ledger.note_motion(),
            RaceEvent::BeforeCall => {
                if !self.is_in_open_tick(view) {
                    self.settle_last_tick(view);
                }
            }
            RaceEvent::Continue => self.do_gate_work(view),
            RaceEvent::Refresh => self
                .opponents
                .update(&self.run.timer, self.flow, view, requests),

            RaceEvent::Start { early } => self.start_by_script(early, view),
            RaceEvent::PassGate { index, early } => self.pass_gate(index, early, view),
            RaceEvent::Finish { early } => self.finish(early, view),
            RaceEvent::Penalty(seconds) => _ = self.run.timer.add_penalty(seconds),
            RaceEvent::Void(reason) => _ = self.run.timer.report(reason),
            RaceEvent::Abandon => self.abandon(view),
            RaceEvent::Reset => {
                self.abandon(view);
                self.run.timer = LapTimer::default();
            }
            RaceEvent::Interrupted(reason) => {
                let interruptions = &mut self.run.interruptions;
                interruptions.report(reason, &mut self.run.timer, view);
                if view.is_paused() {
                    interruptions.excuse_wait();
                }
            }
            // Loading the next scene takes as long as it takes.
            RaceEvent::Leaving => self.run.interruptions.excuse_wait(),

            RaceEvent::RewindBegins => {
                self.settle_last_tick(view);
                self.flow = TimeFlow::Halted;
                self.opponents.iter_mut().for_each(Opponent::level_again);
            }
            RaceEvent::Rewound { seconds } => self.rewind(seconds, view),
            RaceEvent::RewindEnds => {
                self.flow = TimeFlow::Forwards;
                self.run.interruptions.excuse_wait();
            }

            RaceEvent::RunKept { run, is_best } => self.announce_finish(run.time(), is_best),
            RaceEvent::GhostLost => self.run.timer.void_finished(VoidReason::BadPose),
            RaceEvent::MedalsChanged(medals) => self.set_medals(medals),
            RaceEvent::PlayerChanged => self.opponents.note_player_changed(requests),
            RaceEvent::RivalFreed(id) => self.opponents.forget_rival(id),
            RaceEvent::ClearRivals => self.opponents.remove_rivals(Origin::AddRival, requests),
        }
        self.run.mark_progress();
        self.run.announce_void(&mut self.requests);
    }

    /// Races `run` in every run from now on. An empty `name` stands for that in its metadata.
    pub fn add_rival(&mut self, name: String, run: LazyRun) -> OpponentId {
        let name = (!name.is_empty()).then_some(Name::Given(name));
        (self.opponents).add_rival(Origin::AddRival, name, run, &mut self.requests)
    }

    /// Gives up the run, for the referee of the next scene.
    pub fn take_run(&mut self) -> CurrentRun {
        std::mem::take(&mut self.run)
    }

    /// Goes on with another referee's run.
    pub fn continue_run(&mut self, run: CurrentRun) {
        self.run = run;
    }

    /// The clock of the present or the last run.
    pub fn timer(&self) -> &LapTimer {
        &self.run.timer
    }

    /// The race's medals.
    pub fn medals(&self) -> &Medals {
        &self.medals
    }

    /// The source of the chosen ghost that is in the running lap, if one is.
    pub fn running_source(&self) -> Option<GhostSource> {
        match self.opponents.chosen.as_ref()?.origin {
            Origin::Chosen(source) => Some(source),
            Origin::Medal | Origin::AddRival => None,
        }
    }

    /// How many seconds the player is behind the chosen ghost, or NaN.
    pub fn gap(&self) -> f64 {
        (self.opponents.chosen.as_ref()).map_or(f64::NAN, |it| it.gap(&self.run.timer))
    }

    /// The distance to the chosen ghost, whether or not that is shown.
    pub fn distance(&self, view: &dyn RaceView) -> Option<f64> {
        let limit = match view.settings().max_distance {
            limit if limit > 0.0 => limit,
            _ => GhostComparison::default_max_distance(view.space()?),
        };
        (self.opponents.chosen.as_ref()?).distance(&self.run.timer, view, limit)
    }

    /// The player and each ghost in the run, leader first.
    pub fn standings(&self) -> Vec<Standing<'_>> {
        standings::standings(&self.opponents, &self.run.timer)
    }

    /// Acts on one crossing. The next waits for the handlers of this one's signals.
    fn do_gate_work(&mut self, view: &mut dyn RaceView) {
        let crossing = match self.requests.gate_work.pop_front() {
            None => return,
            Some(GateWork::FlyingStart { early }) => {
                return self.start(LapStart::flying(early), view);
            }
            Some(GateWork::Cross(crossing)) => crossing,
        };
        let early = crossing.early;
        match self.run.progress.cross(crossing, &self.run.timer) {
            None => {}
            Some(GateAction::Start) => self.start(LapStart::standing(early), view),
            Some(GateAction::Pass(index)) => self.pass_gate(index, early, view),
            Some(GateAction::Finish) => self.finish(early, view),
            Some(GateAction::FinishAndStart) => {
                self.finish(early, view);
                (self.requests.gate_work).push_front(GateWork::FlyingStart { early });
            }
        }
    }

    /// `start_lap()`, which is a flying start if it comes in the tick of a finish.
    fn start_by_script(&mut self, early: f64, view: &mut dyn RaceView) {
        let flying = view.settings().separate_flying_laps && self.run.has_just_finished(view);
        self.forget_crossings();
        self.start(LapStart { early, flying }, view);
        self.run.progress = CourseProgress::LeavingGrid;
        // The game may just have put the character on the grid, which crosses no gate.
        view.take_step();
        self.motion.restart(view);
    }

    /// Drops any run that is under way, and starts one.
    fn start(&mut self, start: LapStart, view: &mut dyn RaceView) {
        self.drop_run(view);
        self.run.start(start, view, &mut self.requests);
        self.ledger.note_lap_start();
        self.requests.emit(RaceSignal::LapStarted);
    }

    /// Takes a split against every ghost, if `index` is the next gate. The signal has the chosen one's.
    fn pass_gate(&mut self, index: usize, early: f64, view: &dyn RaceView) {
        let Some(time) = self.run.timer.pass_gate(index, early) else {
            return;
        };
        self.opponents.follow(&self.run.timer, view);
        let mut gap = f64::NAN;
        for opponent in self.opponents.iter_mut() {
            let own_gap = opponent.pass_gate(&self.run.timer, time);
            if opponent.id == OpponentId::CHOSEN {
                gap = own_gap;
            }
        }
        (self.requests).emit(RaceSignal::GatePassed { index, time, gap });
    }

    /// Ends the lap, and with the last lap the run. Its signals wait for [`RaceEvent::RunKept`].
    fn finish(&mut self, early: f64, view: &mut dyn RaceView) {
        if !self.run.timer.is_running() {
            return;
        }
        let spare_seconds = self.motion.spare_seconds(view);
        self.run.check(spare_seconds, view, &mut self.requests);
        let Some(time) = self.run.timer.begin_next_lap(early) else {
            return self.run.finish(early, view, &mut self.requests);
        };
        self.run.progress = CourseProgress::Driving;
        self.run.announce_void(&mut self.requests);
        if self.run.timer.void().is_none() {
            // Only a whole race can be the best.
            let is_best = false;
            (self.requests).emit(RaceSignal::LapFinished { time, is_best });
        }
        self.requests.emit(RaceSignal::LapStarted);
    }

    /// Emits the last lap's time, and then the `total` if that lap has ended a race.
    fn announce_finish(&mut self, total: f64, is_best: bool) {
        let time = total - self.run.timer.lap_ends().last().unwrap_or(&0.0);
        (self.requests).emit(RaceSignal::LapFinished { time, is_best });
        if self.run.progress == CourseProgress::RaceOver {
            let time = total;
            (self.requests).emit(RaceSignal::RaceFinished { time, is_best });
        }
    }

    /// Takes the run back by `seconds`. One that began within those is abandoned.
    fn rewind(&mut self, seconds: f64, view: &mut dyn RaceView) {
        if !self.run.rewind(seconds, view) && self.run.timer.is_running() {
            self.abandon(view);
        }
        // The way back crosses no gate, and each ghost joins again where the lap now is.
        self.forget_crossings();
        view.take_step();
        self.motion.restart(view);
        self.opponents.restart(&mut self.requests);
    }

    /// Ends the run with no result, and waits for a new start.
    fn abandon(&mut self, view: &dyn RaceView) {
        self.forget_crossings();
        self.drop_run(view);
        self.run.progress = CourseProgress::Waiting;
    }

    fn drop_run(&mut self, view: &dyn RaceView) {
        self.run.abandon(view, &mut self.requests);
        self.opponents.restart(&mut self.requests);
    }

    /// Forgets the gates that have yet to be acted on, and a crossing that was still in doubt.
    fn forget_crossings(&mut self) {
        self.requests.gate_work.clear();
        self.gate_tracker = None;
    }

    /// Replaces the medals, and the rivals that their ghosts are.
    fn set_medals(&mut self, medals: Medals) {
        (self.opponents).remove_rivals(Origin::Medal, &mut self.requests);
        for medal in medals.all() {
            if let Some(run) = medal.run.clone() {
                let name = Some(Name::Stock(medal.name.clone()));
                (self.opponents).add_rival(Origin::Medal, name, run, &mut self.requests);
            }
        }
        self.medals = medals;
    }
}
