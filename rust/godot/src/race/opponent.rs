//! One ghost in the race: its player, and the gap to it.

use ghost_core::race::{GhostComparison, GhostPath, LapTimer, LazyRun};
use glam::{DAffine3, DVec3};
use godot::prelude::*;

use super::requests::{PlayerCommand, RaceRequests};
use super::target::RaceTarget;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;

#[derive(Clone, Copy, PartialEq)]
enum OpponentState {
    /// It takes no part.
    Idle,
    /// It is in the run, and its player has yet to be started.
    Joining,
    /// It is in the run, and stands at its start: it crossed the line earlier in its tick.
    Waiting,
    Running,
    /// The run that it was in has ended.
    Finished,
}

pub(super) struct Opponent {
    pub name: GString,
    pub run: LazyRun,
    pub data: Gd<GhostData>,
    player: Option<Gd<GhostPlayer>>,
    state: OpponentState,
    /// Made for its first run, since that takes a pass over the whole ghost.
    comparison: Option<GhostComparison>,
    /// The part that moves, if the ghost's root stays still.
    part_path: Option<NodePath>,
}

impl Opponent {
    pub fn new(name: GString, run: LazyRun, data: Gd<GhostData>) -> Self {
        Self {
            name,
            run,
            data,
            player: None,
            state: OpponentState::Idle,
            comparison: None,
            part_path: None,
        }
    }

    pub fn player(&self) -> Option<&Gd<GhostPlayer>> {
        self.player.as_ref().filter(|it| it.is_instance_valid())
    }

    /// Gives it another player, which takes up a run that is under way.
    pub fn set_player(&mut self, player: Option<Gd<GhostPlayer>>, requests: &mut RaceRequests) {
        if self.player() != player.as_ref() {
            self.leave(requests);
            self.player = player;
        }
    }

    pub fn is_in_run(&self) -> bool {
        !matches!(self.state, OpponentState::Idle | OpponentState::Finished)
    }

    /// Whether it is in the present run, or was in the one that has just ended.
    pub fn has_standing(&self) -> bool {
        self.state != OpponentState::Idle
    }

    pub fn is_prepared(&self) -> bool {
        self.comparison.is_some() || self.run.fault().is_some()
    }

    /// Lays out the ghost's path for the gap, unless that has been done.
    pub fn prepare(&mut self, target: &RaceTarget, fixed_memory: bool) {
        if self.is_prepared() {
            return;
        }
        let Ok(run) = self.run.to_run() else { return };
        let path = GhostPath::find(run.ghost(), |part| {
            let path = NodePath::from(&to_gstring(part));
            let parent = target.parent_of(&path).unwrap_or(DAffine3::IDENTITY);
            self.part_path = Some(path);
            parent
        });
        self.comparison = Some(GhostComparison::new(run, path, fixed_memory));
    }

    /// Joins the running lap, from its start or from wherever it has got to.
    pub fn join(&mut self, timer: &LapTimer, target: &RaceTarget, fixed_memory: bool) {
        self.prepare(target, fixed_memory);
        self.comparison
            .iter_mut()
            .for_each(GhostComparison::restart);
        self.state = OpponentState::Joining;
        self.follow(timer, target);
    }

    /// Has its player start again from where the lap has got to.
    pub fn level_again(&mut self) {
        if self.is_in_run() {
            self.state = OpponentState::Joining;
        }
    }

    /// Starts its player, level with the lap, once that is due.
    pub fn start_player(&mut self, timer: &LapTimer, requests: &mut RaceRequests) {
        let Some(time) = self.comparison.as_ref().map(|it| it.ghost_time(timer)) else {
            return;
        };
        self.state = match self.state {
            OpponentState::Joining if time < 0.0 => OpponentState::Waiting,
            OpponentState::Joining | OpponentState::Waiting if time >= 0.0 => {
                OpponentState::Running
            }
            _ => return,
        };
        if let Some(player) = self.player() {
            requests.command(player, PlayerCommand::Play(self.data.clone(), time));
        }
    }

    /// Stops its player, and keeps its place in the standings.
    pub fn finish(&mut self, requests: &mut RaceRequests) {
        if self.is_in_run() {
            self.leave(requests);
            self.state = OpponentState::Finished;
        }
    }

    /// Stops its player, and takes it out of the standings.
    pub fn leave(&mut self, requests: &mut RaceRequests) {
        if let Some(player) = self.player().filter(|_| self.is_in_run()) {
            requests.command(player, PlayerCommand::Stop);
        }
        self.state = OpponentState::Idle;
    }

    /// Measures the gap from where the player is now.
    pub fn follow(&mut self, timer: &LapTimer, target: &RaceTarget) {
        if self.is_in_run()
            && let Some(comparison) = &mut self.comparison
        {
            comparison.update(timer, target.position(self.part_path.as_ref()));
        }
    }

    /// Notes a gate that was passed at `time`, and returns the gap there.
    pub fn pass_gate(&mut self, timer: &LapTimer, time: f64) -> f64 {
        let is_in_run = self.is_in_run();
        let comparison = self.comparison.as_mut().filter(|_| is_in_run);
        comparison.map_or(f64::NAN, |it| it.pass_gate(timer, time))
    }

    pub fn gap(&self, timer: &LapTimer) -> f64 {
        self.running_comparison()
            .map_or(f64::NAN, |it| it.gap(timer))
    }

    pub fn distance(&self, timer: &LapTimer, target: &RaceTarget, limit: f64) -> Option<f64> {
        let position: DVec3 = target.position(self.part_path.as_ref())?;
        Some(self.running_comparison()?.distance(timer, position, limit))
    }

    fn running_comparison(&self) -> Option<&GhostComparison> {
        self.comparison.as_ref().filter(|_| self.is_in_run())
    }
}
