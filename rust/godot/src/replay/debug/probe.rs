//! Carrying out the job of a game that `ghost` or the editor has started.
//!
//! The job is read at boot and begun just before the session. From then on the probe runs after
//! every tick and frame: it notes what has happened, decides whether the run is over, and queues
//! the input for the next tick. It works beside an ordinary recording or playback, which knows
//! nothing of it.
//!
//! The game tells its starter everything through `notes`. A run ends when its ticks are used up,
//! when its questions are settled, soon after a problem, or when the game quits by itself.

use std::cell::{Cell, RefCell};
use std::io::Read;

use ghost_core::debug::{Act, Feeder, InputPlan, Job, Note, Problem, text as plan_text};
use ghost_core::replay::Event;
use godot::classes::{Engine, Input};
use godot::global::Error;
use godot::prelude::*;

use super::answers::Answers;
use super::bodies::BodyWatch;
use super::explorer::Explorer;
use super::notes::Notes;
use super::{Ended, game_time, log, logger, outside, reach};
use crate::engine::files::Failure;
use crate::replay::input::events;
use crate::replay::launch::boot::kill_self;
use crate::replay::launch::saves;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::{scene, settings, window};

/// How many ticks a run goes on after the problem that ends it, so that its replay has all of that.
const TICKS_AFTER_PROBLEM: u32 = 2;
/// Bodies and variables are looked at on every so many ticks.
const TICKS_BETWEEN_LOOKS: u32 = 10;
/// An explorer plays for at least this long after it has reached something new, since to come back
/// would take another start of the game and the whole way there.
const SECONDS_AFTER_NEWS: u32 = 15;
/// But for no longer than this in all, so that other footholds get their turn.
const LONGEST_EXPLORATION_SECONDS: u32 = 120;

thread_local! {
    /// Set once a run that records a plan has written its last note. Such a process is killed as
    /// soon as its recording is closed.
    static HAS_REPORTED: Cell<bool> = const { Cell::new(false) };
    /// It is taken out while it works, since it runs scripts.
    static PROBE: RefCell<Option<Probe>> = const { RefCell::new(None) };
    /// The nodes that have entered the tree since the probe last looked.
    static ENTERED: RefCell<Vec<InstanceId>> = const { RefCell::new(Vec::new()) };
}

/// A job that is under way.
struct Probe {
    job: Job,
    notes: Notes,
    answers: Answers,
    /// Hands out the plan's steps as they fall due. It is empty if the job plays a replay.
    feeder: Feeder,
    /// The length of the plan, if there is one.
    plan_ticks: Option<u32>,
    /// The length that the run has if nothing ends it. An explorer that finds something new adds to it.
    planned_ticks: u32,
    /// The length that a problem has cut it to, or `u32::MAX`.
    last_ticks: u32,
    /// Ticks a second, as the engine had them when the job began.
    tick_rate: u32,
    /// Set if the job fuzzes.
    explorer: Option<Explorer>,
    /// Set if the job looks for lost and falling bodies.
    bodies: Option<BodyWatch>,
    /// How many ticks have run.
    ticks: u32,
    /// How many of the log's errors have been noted.
    noted_errors: usize,
    /// The tick that the feeder and the monkey were last asked for. Several frames can pass without
    /// a tick, and each tick is fed only once.
    fed_tick: Option<u32>,
    /// Only the first desync is told.
    has_noted_desync: bool,
    /// Whether the job or its session has ended the run, and not the game by quitting.
    is_over: bool,
}

/// Reads a job's file, and sees to it that the game does not outlive whoever started it. It also
/// sets up what the job needs before any script is loaded: game time, and the block on programs.
pub(in crate::replay) fn read_job(path: &GString) -> Result<Job, Failure> {
    let job = std::fs::read(path.to_string()).map_err(|error| error.to_string());
    let job = job.and_then(|bytes| serde_json::from_slice(&bytes).map_err(|it| it.to_string()));
    let job: Job = job.map_err(|cause| {
        let cause = format!("cannot read the job; are ghost and the addon of one version? {cause}");
        Failure::new(Error::ERR_INVALID_DATA, cause)
    })?;
    // The starter holds our standard input open, and the system closes it however that one ends. A
    // thread notices even when the game hangs.
    let _ = std::thread::Builder::new().spawn(|| {
        let _ = std::io::stdin().read_to_end(&mut Vec::new());
        kill_self();
    });
    if job.blocks_programs {
        outside::block();
    }
    if job.feed.is_some() {
        game_time::begin();
    }
    Ok(job)
}

/// Tells the starter why the job cannot be done. This replaces any notes that were written before.
pub(in crate::replay) fn refuse(job: &Job, cause: &str) {
    PROBE.take();
    if let Ok(mut notes) = Notes::create(&job.notes) {
        notes.add(&Note::Refused(cause.to_owned()));
    }
}

/// Begins the job. Call it before the session starts, and before the main scene enters the tree.
///
/// A question that is no expression is not a failure of this function: it is noted, and the game
/// quits with no probe.
pub(in crate::replay) fn begin(this: &Gd<SReplayNode>, job: Job) -> Result<(), Failure> {
    let invalid = |cause: String| Failure::new(Error::ERR_INVALID_PARAMETER, cause);
    let mut notes = Notes::create(&job.notes).map_err(|error| invalid(error.to_string()))?;
    let answers = match Answers::new(&job) {
        Ok(answers) => answers,
        Err(unanswerable) => {
            notes.add(&unanswerable);
            notes.add(&Note::Ended {
                ticks: 0,
                has_quit: false,
            });
            this.get_tree().quit();
            return Ok(());
        }
    };
    let plan = job.feed.as_ref().map(|feed| plan_text::read(&feed.plan));
    let plan = plan.transpose().map_err(|it| invalid(it.to_string()))?;
    let plan = plan.map(|(_, plan)| plan);
    let exploration = job.feed.as_ref().and_then(|it| it.exploration.clone());
    notes.add(&Note::Alive(0));
    if !logger::is_possible() {
        notes.add(&Note::Deaf);
    }
    if saves::lacks_saves() {
        notes.add(&Note::LacksSaves);
    }
    if exploration.as_ref().is_some_and(|it| it.lists_game) {
        notes.add(&Note::Game(log::unheard(reach::list_game).0));
    }
    let tree = this.get_tree();
    if exploration.is_some() || job.watches_bodies {
        watch_entering_nodes(this);
    }
    if let Some(plan) = &plan {
        size_window(&tree, plan);
    }
    let tick_rate = Engine::singleton().get_physics_ticks_per_second() as u32;
    let extra_seconds = job.feed.as_ref().map_or(0.0, |feed| feed.extra_seconds);
    let plan_ticks = plan.as_ref().map(|plan| plan.ticks);
    PROBE.set(Some(Probe {
        notes,
        answers,
        feeder: plan.map(Feeder::new).unwrap_or_default(),
        plan_ticks,
        last_ticks: u32::MAX,
        planned_ticks: (plan_ticks.unwrap_or(u32::MAX))
            .saturating_add((extra_seconds * f64::from(tick_rate)) as u32),
        tick_rate,
        explorer: exploration.map(Explorer::new),
        bodies: job.watches_bodies.then(BodyWatch::default),
        ticks: 0,
        noted_errors: 0,
        fed_tick: None,
        has_noted_desync: false,
        is_over: false,
        job,
    }));
    Ok(())
}

/// Fills [`ENTERED`], beginning with the nodes that are there already.
fn watch_entering_nodes(this: &Gd<SReplayNode>) {
    let mut tree = this.get_tree();
    let note = |node: &Gd<Node>| ENTERED.with_borrow_mut(|it| it.push(node.instance_id()));
    scene::walk(scene::root_of(&tree).upcast(), &mut |node| note(node));
    let on_added = Callable::from_linked_fn("note_node", this, move |arguments| {
        if let Some(Ok(node)) = arguments.first().map(|it| it.try_to()) {
            note(&node);
        }
    });
    tree.connect("node_added", &on_added);
}

/// Gives the window the size that the plan starts with, or else the project's. A headless window is
/// 64 pixels wide, and a scene may read its size as it gets ready.
fn size_window(tree: &Gd<SceneTree>, plan: &InputPlan) {
    let mut first = plan.steps.iter().take_while(|step| step.tick == 0);
    let planned = first.find_map(|step| match step.act {
        Act::Resize(size) => Some(size),
        Act::Event(_) => None,
    });
    let own = ["width", "height"].map(|side| {
        let setting = settings::setting(&format!("display/window/size/viewport_{side}"));
        setting.try_to().unwrap_or(1)
    });
    window::resize(&mut scene::root_of(tree), planned.unwrap_or(own));
}

/// Does what is due after a tick or a frame, when so many `ticks` have run.
pub(super) fn follow(this: &Gd<SReplayNode>, ended: Ended, ticks: u32) {
    let Some(mut probe) = PROBE.take() else {
        return;
    };
    if !probe.is_over {
        probe.follow(this, ended, ticks);
    }
    PROBE.set(Some(probe));
}

/// Ends the process, if the session that has ended was a job's.
pub(super) fn end_with_session(tree: &mut Gd<SceneTree>) {
    // The recording is closed, and the starter removes the run's folder. To take the engine down in
    // order would be a large part of a short run.
    if HAS_REPORTED.get() {
        kill_self();
    }
    if PROBE
        .with_borrow_mut(|it| it.as_mut().map(|probe| probe.is_over = true))
        .is_some()
    {
        tree.quit();
    }
}

/// Writes the last notes. Without them, the starter takes the run for a crash.
pub(super) fn finish() {
    let Some(mut probe) = PROBE.take() else {
        return;
    };
    // What fails while the tree is taken down is the game's own doing only if it chose to quit.
    if !probe.is_over {
        probe.note_errors();
    }
    probe.answers.note_unanswered(&mut probe.notes);
    probe.notes.add(&Note::Ended {
        ticks: probe.ticks,
        has_quit: !probe.is_over,
    });
    HAS_REPORTED.set(probe.job.feed.is_some());
}

impl Probe {
    /// Looks at what has just ended. After a frame it also ends the run or feeds the next tick.
    fn follow(&mut self, this: &Gd<SReplayNode>, ended: Ended, ticks: u32) {
        let mut tree = this.get_tree();
        let is_new_tick = std::mem::replace(&mut self.ticks, ticks) != ticks;
        self.note_errors();
        if is_new_tick {
            game_time::advance_to(f64::from(ticks) / f64::from(self.tick_rate));
            self.notes.pulse(ticks);
            if outside::take_attempt() {
                self.notes.add(&Note::Outside(ticks));
            }
            self.look_around(&tree);
        }
        // Some frames and ticks are kept from the game, and the first come before it has begun.
        if ticks > 0 && (is_new_tick || ended == Ended::Frame) {
            self.note_desync(this);
            self.answers.ask(&tree, ticks - 1, &mut self.notes);
        }
        // Events that are queued after a frame reach the game before its next tick, as real ones
        // do.
        if ended == Ended::Tick {
            return;
        }
        if ticks >= self.last_ticks.min(self.planned_ticks)
            || self.answers.end_the_run()
            || self.has_all_it_expects()
        {
            self.is_over = true;
            tree.quit();
        } else if self.plan_ticks.is_some() && self.fed_tick.replace(ticks) != Some(ticks) {
            self.feed(&tree);
        }
    }

    /// Whether the run may end early: its plan is over, all that it expects has held, and no
    /// explorer is to play on.
    fn has_all_it_expects(&self) -> bool {
        self.explorer.is_none() && self.is_past_plan() && self.answers.are_as_expected()
    }

    /// Whether there is a plan, and all of its ticks have run.
    fn is_past_plan(&self) -> bool {
        self.plan_ticks.is_some_and(|length| self.ticks >= length)
    }

    /// Notes the errors that the log has heard since the last call.
    fn note_errors(&mut self) {
        for entry in log::errors_from(self.noted_errors) {
            self.noted_errors += 1;
            if let Some(problem) = Problem::of(&entry) {
                self.note_problem(problem);
            }
        }
    }

    /// Notes it, and brings the end forward if the job ends at such a problem.
    fn note_problem(&mut self, problem: Problem) {
        if self.job.ends_at_problem && !self.job.tolerates(&problem) {
            self.last_ticks = self.last_ticks.min(problem.tick + TICKS_AFTER_PROBLEM);
        }
        self.notes.add(&Note::Problem(problem));
    }

    /// Notes the playback's first desync. An answer that comes after it is not about the recorded
    /// run, and the user must know.
    fn note_desync(&mut self, this: &Gd<SReplayNode>) {
        let desync_tick = u32::try_from(this.state().desync_tick);
        if let Ok(tick) = desync_tick
            && !std::mem::replace(&mut self.has_noted_desync, true)
        {
            self.notes.add(&Note::Desync(tick));
        }
    }

    /// Follows the nodes that are new, and now and then looks at the bodies and at what has been
    /// reached.
    fn look_around(&mut self, tree: &Gd<SceneTree>) {
        let entered = ENTERED.take().into_iter();
        for node in entered.filter_map(|id| Gd::try_from_instance_id(id).ok()) {
            if let Some(bodies) = &mut self.bodies {
                bodies.follow(&node);
            }
            if let Some(explorer) = &mut self.explorer {
                explorer.reach.follow(&node);
            }
        }
        if !self.ticks.is_multiple_of(TICKS_BETWEEN_LOOKS) {
            return;
        }
        let seconds = f64::from(self.ticks) / f64::from(self.tick_rate);
        let problems = (self.bodies.as_mut()).map(|it| it.check(self.ticks - 1, seconds));
        for problem in problems.unwrap_or_default() {
            self.note_problem(problem);
        }
        let Some(explorer) = &mut self.explorer else {
            return;
        };
        let plan_ticks = self.plan_ticks.unwrap_or(0);
        // The plan is a way that an earlier run has gone, and looking costs more than most ticks.
        if self.ticks >= plan_ticks {
            explorer.look_at_state(tree, self.ticks);
        }
        for what in explorer.reach.take_new() {
            self.notes.add(&Note::Reached(self.ticks, what));
            let longest = plan_ticks.saturating_add(LONGEST_EXPLORATION_SECONDS * self.tick_rate);
            let wanted = self.ticks + SECONDS_AFTER_NEWS * self.tick_rate;
            // A run with no time of its own is the one that shows what the game does with no input.
            if self.planned_ticks > plan_ticks {
                self.planned_ticks = self.planned_ticks.max(wanted.min(longest));
            }
        }
    }

    /// Queues the events that come before the next tick. The engine hands them out as it does real ones.
    fn feed(&mut self, tree: &Gd<SceneTree>) {
        for act in self.feeder.take_due(self.ticks) {
            match act {
                Act::Event(event) => self.send(event),
                Act::Resize(size) => window::resize(&mut scene::root_of(tree), size),
            }
        }
        if self.is_past_plan()
            && let Some(explorer) = &mut self.explorer
        {
            let time = (self.ticks, self.tick_rate);
            for event in explorer.play(tree, time, &self.feeder, &mut self.notes) {
                self.send(event);
            }
        }
    }

    /// Gives one event to the engine, as a device would.
    fn send(&mut self, event: Event) {
        if let Some(made) = events::make(&self.feeder.complete(event)) {
            Input::singleton().parse_input_event(&made);
        }
    }
}
