//! A race's referee, with the nodes and files that it works on.
//!
//! The referee knows nothing of files or recorders, and leaves chores for them. Those run no script, so
//! they are done here at once, under the race's borrow. What can run one stays in the referee's queue
//! for the `driver`.

use ghost_core::Value;
use ghost_core::header::Label;
use ghost_core::race::referee::{
    Chore, Driver, EndedRun, RaceEvent, RaceSignal, Referee, VOID_REASON_KEY,
};
use ghost_core::race::{GhostSource, LazyRun, RunKind, VoidReason};
use godot::global::Error;
use godot::prelude::*;

use super::ghost_nodes::GhostNodes;
use super::handover::{self, CarriedRun};
use super::level_ghosts::LevelGhosts;
use super::medals::MedalsProperty;
use super::node::GhostRace;
use super::proof::ProofWarnings;
use super::recording::{LapRecording, TakenGhost};
use super::scene_view::SceneView;
use super::target::RaceTarget;
use crate::engine::files::{self, Failure};
use crate::engine::variant::to_pairs;
use crate::replay;

/// All that a race holds besides its properties.
///
/// It is made at the race's first use, because a scene that is still being built has its properties
/// in no useful state. Each use by a script is [`begin_call`](Self::begin_call), the work, and
/// [`end_call`](Self::end_call).
pub(super) struct RaceSession {
    /// Decides everything, and holds the clock and the queue of requests.
    pub referee: Referee,
    /// The level's saved runs.
    pub ghosts: LevelGhosts,
    /// The players that show the opponents.
    pub nodes: GhostNodes,
    /// The player's character.
    pub target: RaceTarget,
    /// The recording of the running lap.
    pub recording: LapRecording,
    /// Set from when the race begins to leave the tree until it is back. It keeps the race from
    /// taking back the run that it has just left for the next scene.
    pub is_leaving: bool,
    medals: MedalsProperty,
    proof_warnings: ProofWarnings,
    /// The latest best that this race timed, as opposed to one that it read from a file.
    driven_best: Option<LazyRun>,
}

impl RaceSession {
    /// Reads the headers of the level's files.
    pub fn new(race: &GhostRace) -> Self {
        Self {
            referee: Referee::default(),
            ghosts: LevelGhosts::open(race),
            nodes: GhostNodes::default(),
            target: RaceTarget::default(),
            recording: LapRecording::default(),
            is_leaving: false,
            medals: MedalsProperty::default(),
            proof_warnings: ProofWarnings::default(),
            driven_best: None,
        }
    }

    /// Gives the referee an event, and does the chores that it leaves. A chore may tell it of
    /// another event in turn. Requests stay queued.
    pub fn tell(&mut self, event: RaceEvent, race: &GhostRace) {
        let (referee, mut view) = self.with_view(race);
        referee.handle(event, &mut view);
        while let Some(chore) = self.referee.requests.next_chore() {
            match chore {
                Chore::BeginRun(kind) => self.begin_run(kind, race),
                Chore::DropRecording => self.recording.cancel(),
                Chore::KeepRun(ended) => self.keep(*ended, race),
                Chore::Note(key, value) => replay::note(key, value),
            }
        }
    }

    /// Splits the session into the referee and its view of the rest.
    pub fn with_view<'a>(&'a mut self, race: &'a GhostRace) -> (&'a mut Referee, SceneView<'a>) {
        let view = SceneView {
            race,
            ghosts: &self.ghosts,
            target: &mut self.target,
            recording: &self.recording,
        };
        (&mut self.referee, view)
    }

    /// Catches up with whatever has changed since the last call: the level, the files, the medals,
    /// and a run that the last scene has left waiting.
    pub fn begin_call(&mut self, race: &GhostRace) {
        if self.ghosts.update(race, &mut self.referee.requests) {
            self.tell(RaceEvent::Void(VoidReason::LevelChanged), race);
        }
        if let Some(medals) = self.medals.read_if_changed(race, self.ghosts.level()) {
            self.tell(RaceEvent::MedalsChanged(medals), race);
        }
        // A running lap keeps its kind, and leaves no room for another scene's.
        if self.referee.timer().is_running() {
            return;
        }
        let node = race.node();
        let may_take_over =
            race.continue_across_scenes && !self.is_leaving && node.is_inside_tree();
        if may_take_over && let Some(carried) = handover::take(&node, self.ghosts.level()) {
            (self.target, self.recording) = (carried.target, carried.recording);
            self.referee.continue_run(carried.run);
            self.ghosts.library.set_kind(self.referee.timer().kind());
        } else if self.ghosts.library.kind().lap_count() != race.standing_kind().lap_count() {
            self.ghosts.library.set_kind(race.standing_kind());
        }
    }

    /// Brings the ghosts up to date, and queues the signals for what has changed.
    pub fn end_call(&mut self, race: &GhostRace) {
        self.forget_freed_rivals(race);
        if self.nodes.note_own_player(race.player().as_ref()) {
            self.tell(RaceEvent::PlayerChanged, race);
        }
        self.tell(RaceEvent::Refresh, race);
        self.ghosts.announce(&mut self.referee.requests);
    }

    /// Tells the referee of the rivals whose players are gone. Freeing its player is how a game
    /// removes one rival.
    pub fn forget_freed_rivals(&mut self, race: &GhostRace) {
        for id in self.nodes.take_freed() {
            self.tell(RaceEvent::RivalFreed(id), race);
        }
    }

    /// Does in advance what the first lap would have to do as it starts.
    pub fn prepare(&mut self, race: &GhostRace) {
        self.ghosts.announce(&mut self.referee.requests);
        self.referee.requests.emit(RaceSignal::GhostsChanged);
        let chosen = self.ghosts.library.chosen(race.choice());
        if let Some((_, run)) = chosen {
            self.ghosts.decode_ahead(run.clone());
        }
        self.tell(RaceEvent::Ready, race);
    }

    /// The work of `GhostRace.reset()`. It emits `best_changed` only if the best was one that no
    /// file holds.
    pub fn reset(&mut self, race: &GhostRace) {
        self.tell(RaceEvent::Reset, race);
        let had_best = self.run_of(GhostSource::PersonalBest, race).is_some();
        self.ghosts.reset();
        self.ghosts.library.set_kind(race.standing_kind());
        self.ghosts.announce(&mut self.referee.requests);
        if had_best && self.run_of(GhostSource::PersonalBest, race).is_none() {
            self.referee.requests.emit(RaceSignal::BestChanged(None));
        }
    }

    /// The race is about to leave the tree, perhaps because the game quits. This waits for its
    /// save, and leaves a running lap for the next scene if the race is set to. Returns whether a
    /// save has failed.
    pub fn exit_tree(&mut self, race: &GhostRace) -> bool {
        self.is_leaving = true;
        self.ghosts.finish_save(&mut self.referee.requests);
        self.tell(RaceEvent::Leaving, race);
        if race.continue_across_scenes && self.referee.timer().is_running() {
            let carried = CarriedRun {
                run: self.referee.take_run(),
                target: std::mem::take(&mut self.target),
                recording: std::mem::take(&mut self.recording),
            };
            handover::leave(&race.node(), self.ghosts.level(), carried);
        }
        self.referee.requests.has_failed_save()
    }

    /// The run that `source` has, once any other race has saved its latest.
    pub fn run_of(&mut self, source: GhostSource, race: &GhostRace) -> Option<LazyRun> {
        self.ghosts.await_other_races();
        self.ghosts.library.offered(source, race.choice()).cloned()
    }

    /// Saves the best with the changes that a script made to its `GhostData`. A lap that this race
    /// timed also gets the entries of `metadata` that it was finished without.
    pub fn export_best(&mut self, path: &GString, race: &GhostRace) -> Result<(), Failure> {
        let best = self.run_of(GhostSource::PersonalBest, race);
        let best = best
            .ok_or_else(|| Failure::new(Error::ERR_DOES_NOT_EXIST, "this level has no best yet"))?;
        let mut document = self.ghosts.edited_document(&best)?;
        if self.driven_best.as_ref() == Some(&best) {
            let metadata = &mut document.label.metadata;
            for (key, value) in to_pairs(&race.metadata).unwrap_or_default() {
                if metadata.iter().all(|(own_key, _)| *own_key != key) {
                    metadata.push((key, value));
                }
            }
        }
        let bytes = document.write(&files::limits())?;
        // The path may be that of the best itself.
        self.ghosts.finish_save(&mut self.referee.requests);
        files::write(path, &bytes)
    }

    /// Turns the library to the `kind` of a run that starts, and reports what is set up wrongly.
    fn begin_run(&mut self, kind: RunKind, race: &GhostRace) {
        self.ghosts.library.set_kind(kind);
        self.ghosts.refresh_if_idle();
        if !race.player_path.is_empty() && race.player().is_none() {
            race.misuse("player_path does not lead to a GhostPlayer. Set it to one, or clear it.");
        }
        let space = self.target.root(race).map(|root| root.space());
        if self.target.recorder(race).is_none() {
            race.misuse("recorder_path does not lead to a GhostRecorder, so the lap is void. Set it to one.");
        } else if space.is_none() {
            race.misuse("the recorder has no target in the tree, so the lap is void. Start the lap once it has.");
        } else if (race.gates().iter()).any(|gate| Some(gate.spatial().space()) != space) {
            race.misuse("of the player and a gate, one is 2D and the other 3D. Use the other class of gate.");
        }
    }

    /// Makes a run of the recording, and gives it to the level's ghosts. The player's valid lap is
    /// ranked, and any other run of theirs is an attempt. A replay's lap is only shown to a
    /// verifier, and kept in memory as the last run.
    fn keep(&mut self, mut ended: EndedRun, race: &GhostRace) {
        // With fixed memory the referee has made the ghost itself, and no recorder ran.
        let fixed = ended.fixed_ghost.take().map(TakenGhost::from);
        let Some(taken) = fixed.or_else(|| self.recording.take_ghost()) else {
            if ended.outcome.is_ok() {
                self.tell(RaceEvent::GhostLost, race);
            }
            return;
        };
        let is_lap = ended.outcome.is_ok();
        let needs_proof = race.attach_replay && is_lap && ended.driver == Driver::Player;
        let proof = needs_proof.then(|| self.proof_warnings.take_proof(ended.conduct, race));
        let run = LazyRun::new(
            self.label(&ended, race),
            (taken.duration, taken.space),
            taken.ghost,
            proof.flatten(),
            files::limits(),
        );
        match (ended.driver, &ended.outcome) {
            (Driver::Player, Ok(_)) => {
                self.proof_warnings.try_proof(&run, race);
                self.keep_lap(run, race);
            }
            (Driver::Player, Err(_)) => {
                let job = self.ghosts.library.add_attempt(&run, race.kept_runs());
                self.ghosts.save(job, &mut self.referee.requests);
            }
            // A replayed lap is not the player's, so it is never saved and never a best.
            (Driver::Replay, Ok(_)) => {
                if replay::verify::is_running()
                    && let Ok(run) = run.to_run()
                {
                    replay::verify::see_lap(&run, ended.conduct);
                }
                self.ghosts.library.set_last_run(&run);
                let is_best = false;
                self.tell(RaceEvent::RunKept { run, is_best }, race);
            }
            (Driver::Replay, Err(_)) => {}
        }
    }

    /// Ranks and saves a lap that the player has driven, and queues its signals.
    fn keep_lap(&mut self, run: LazyRun, race: &GhostRace) {
        // Another race or another process may have set a best since this lap began.
        self.ghosts.refresh();
        let (is_best, job) = self.ghosts.library.add_finished(&run, race.kept_runs());
        let requests = &mut self.referee.requests;
        self.ghosts.save(job, requests);
        if is_best {
            self.driven_best = Some(run.clone());
            requests.emit(RaceSignal::BestChanged(Some(run.clone())));
        }
        self.ghosts.announce(requests);
        self.tell(RaceEvent::RunKept { run, is_best }, race);
    }

    /// The label of a run's file: the level, the timing and the race's `metadata`, in which our own
    /// keys replace the game's.
    fn label(&self, ended: &EndedRun, race: &GhostRace) -> Label {
        let mut metadata = to_pairs(&race.metadata).unwrap_or_else(|error| {
            race.misuse(&format!(
                "metadata was left out: {error}. Keep to plain values."
            ));
            Vec::new()
        });
        let mut set = |key: &str, value: Value| {
            let key = Value::from(key);
            metadata.retain(|(own_key, _)| *own_key != key);
            metadata.push((key, value));
        };
        if let Err(reason) = &ended.outcome {
            set(VOID_REASON_KEY, reason.as_str().into());
        }
        if ended.conduct.is_rewound {
            set("rewound", Value::Bool(true));
        }
        let level = self.ghosts.level();
        Label {
            level_id: level.id.clone(),
            level_revision: level.revision,
            metadata,
            lap: ended.outcome.clone().ok(),
        }
    }
}
