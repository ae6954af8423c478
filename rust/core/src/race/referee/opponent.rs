//! One ghost in the race: whether it runs, and the gap to it.

use glam::{DAffine3, DVec3};

use super::{GhostOrder, RaceRequests, RaceView, TimeFlow};
use crate::race::{Gate, GhostComparison, GhostPath, GhostSource, LapTimer, LazyRun};

/// Names a ghost to whoever shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpponentId(pub(super) u64);

impl OpponentId {
    /// Whichever ghost the race's source has. Every other is a rival.
    pub const CHOSEN: Self = Self(0);

    /// Counts a race's rivals from 1, in the order that they were added.
    pub fn number(self) -> u64 {
        self.0
    }
}

/// Why a ghost is in the race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Chosen(GhostSource),
    Medal,
    AddRival,
}

/// What a ghost is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Name {
    /// A word of the addon's or the game's, which may be translated.
    Stock(String),
    /// A person's name, which must not be.
    Given(String),
}

impl Name {
    /// The name itself.
    pub fn text(&self) -> &str {
        let (Self::Stock(text) | Self::Given(text)) = self;
        text
    }
}

/// Where a ghost is in the present run, in the order that it goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum OpponentState {
    /// It takes no part.
    Idle,
    /// It is in the run, and waits its turn to be prepared.
    Queued,
    /// It is in the run, and its node has yet to be started.
    Joining,
    /// It is in the run, and stands still: it crossed the line earlier in its tick, or time stands.
    Waiting,
    Running,
    /// The run that it was in has ended.
    Finished,
}

/// One ghost, over all the runs that it takes part in.
#[derive(Debug)]
pub(super) struct Opponent {
    pub id: OpponentId,
    pub origin: Origin,
    pub name: Name,
    pub run: LazyRun,
    state: OpponentState,
    /// Made for its first run, since that takes a pass over the whole ghost.
    comparison: Option<GhostComparison>,
}

impl Opponent {
    pub fn new(id: OpponentId, origin: Origin, name: Name, run: LazyRun) -> Self {
        Self {
            id,
            origin,
            name,
            run,
            state: OpponentState::Idle,
            comparison: None,
        }
    }

    /// Whether it has joined the present run.
    pub fn has_joined(&self) -> bool {
        use OpponentState::{Joining, Running, Waiting};
        matches!(self.state, Joining | Waiting | Running)
    }

    /// Whether it is in the present run, or was in the one that has just ended.
    pub fn has_standing(&self) -> bool {
        self.state != OpponentState::Idle
    }

    /// A ghost whose file cannot be decoded counts as prepared, so that it is not tried on every tick.
    pub fn is_prepared(&self) -> bool {
        self.comparison.is_some() || self.run.fault().is_some()
    }

    /// Lays out the ghost's path for the gap, and has a rival's puppet made.
    pub fn prepare(&mut self, view: &dyn RaceView, requests: &mut RaceRequests) {
        let Ok(run) = self.run.to_run() else { return };
        let path = GhostPath::find(run.ghost(), |part| {
            view.part_parent(part).unwrap_or(DAffine3::IDENTITY)
        });
        self.comparison = Some(GhostComparison::new(run, path, view.settings().memory));
        if self.id != OpponentId::CHOSEN && view.space() == Some(self.run.space()) {
            requests.order(self.id, GhostOrder::Prepare);
        }
    }

    /// Has a place in the run, until it can [`join`](Self::join).
    pub fn queue(&mut self) {
        self.state = OpponentState::Queued;
    }

    /// Joins the running lap, from its start or from wherever it has got to. `gates` are the course's,
    /// in the space of a run.
    pub fn join(&mut self, timer: &LapTimer, gates: &[Gate], view: &dyn RaceView) {
        if let Some(comparison) = &mut self.comparison {
            comparison.restart(view.level(), gates);
        }
        self.state = OpponentState::Joining;
        self.follow(timer, view.position(None), view);
    }

    /// Has its node start again from where the lap has got to.
    pub fn level_again(&mut self) {
        if self.has_joined() {
            self.state = OpponentState::Joining;
        }
    }

    /// Starts its node, level with the lap, once that is due.
    pub fn start_node(&mut self, timer: &LapTimer, flow: TimeFlow, requests: &mut RaceRequests) {
        let Some(from) = self.comparison.as_ref().map(|it| it.ghost_time(timer)) else {
            return;
        };
        let is_due = from >= 0.0 && flow == TimeFlow::Forwards;
        match self.state {
            OpponentState::Joining | OpponentState::Waiting if is_due => {
                self.state = OpponentState::Running;
                let run = self.run.clone();
                requests.order(self.id, GhostOrder::Play { run, from });
            }
            OpponentState::Joining => {
                self.state = OpponentState::Waiting;
                let (run, at) = (self.run.clone(), from.max(0.0));
                requests.order(self.id, GhostOrder::Hold { run, at });
            }
            _ => {}
        }
    }

    /// Stops its node, and keeps its place in the standings.
    pub fn finish(&mut self, requests: &mut RaceRequests) {
        if self.has_standing() {
            self.leave(requests);
            self.state = OpponentState::Finished;
        }
    }

    /// Stops its node, and takes it out of the standings.
    pub fn leave(&mut self, requests: &mut RaceRequests) {
        if self.has_joined() {
            requests.order(self.id, GhostOrder::Stop);
        }
        self.state = OpponentState::Idle;
    }

    /// Measures the gap. `moving_part` is where the player is, unless this ghost follows another part.
    pub fn follow(&mut self, timer: &LapTimer, moving_part: Option<DVec3>, view: &dyn RaceView) {
        if self.has_joined()
            && let Some(comparison) = &mut self.comparison
        {
            let part = comparison.part_name();
            let position = part.map_or(moving_part, |part| view.position(Some(part)));
            comparison.update(timer, position);
        }
    }

    /// Notes a gate that was passed at `time`, and returns the gap there.
    pub fn pass_gate(&mut self, timer: &LapTimer, time: f64) -> f64 {
        match (self.has_joined(), &mut self.comparison) {
            (true, Some(comparison)) => comparison.pass_gate(timer, time),
            _ => f64::NAN,
        }
    }

    /// How many seconds the player is behind it, or NaN while it is not in the run.
    pub fn gap(&self, timer: &LapTimer) -> f64 {
        self.running_comparison()
            .map_or(f64::NAN, |it| it.gap(timer))
    }

    /// From the player to where it is at the same moment of the lap. `None` while it is not in the run,
    /// and NaN past `limit`.
    pub fn distance(&self, timer: &LapTimer, view: &dyn RaceView, limit: f64) -> Option<f64> {
        let comparison = self.running_comparison()?;
        let position = view.position(comparison.part_name())?;
        Some(comparison.distance(timer, position, limit))
    }

    fn running_comparison(&self) -> Option<&GhostComparison> {
        self.has_joined().then_some(self.comparison.as_ref()?)
    }
}
