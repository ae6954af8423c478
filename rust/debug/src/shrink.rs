//! Shrinking a run by trying smaller plans in the game.
//!
//! A [`Search`] begins with a run that shows its [`Goal`]. The core proposes plans; here each is
//! fed to a fresh run, and the last that showed the goal is kept with its recording.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Instant;

use ghost_core::Limits;
use ghost_core::debug::{
    self, Asking, Clues, EntryKind, Feed, InputPlan, Job, Problem, Question, Trial,
};
use ghost_core::replay::Replay;

use crate::{Error, Result, Run, Runner, Start};

/// A smaller plan may get there a little later than the one that it was made from.
const EXTRA_SECONDS: f64 = 1.0;

/// What the user wants a search to keep, of all that a replay shows.
#[derive(Debug, Clone, Copy)]
pub enum Aim<'a> {
    /// Its first problem.
    FirstProblem,
    /// The first problem whose place or text has this in it.
    Problem(&'a str),
    /// That this expression comes to hold.
    Holds(&'a str),
}

/// What a shorter run must still show.
#[derive(Debug, Clone)]
pub enum Goal {
    /// The problem with this id, and before it none but the `tolerated` ones.
    Problem {
        /// What to show.
        id: String,
        /// The ids of those that the first run had before it.
        tolerated: BTreeSet<String>,
    },
    /// That this expression holds.
    Holds(String),
}

/// A run that shows the goal.
#[derive(Debug, Clone)]
pub struct Shown {
    /// Its input.
    pub plan: InputPlan,
    /// The file of its recording.
    pub recording: Vec<u8>,
    /// The tick of the goal.
    pub tick: u32,
    /// The problem, if the goal is one.
    pub problem: Option<Problem>,
}

/// What a search has to show after each batch of runs.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// How many runs it has made.
    pub runs: usize,
    /// The best so far.
    pub best: &'a Shown,
    /// Whether that is new.
    pub has_improved: bool,
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (runs, plan) = (self.runs, &self.best.plan);
        let (steps, ticks) = (plan.gestures().len(), plan.ticks);
        write!(out, "{runs} runs; down to {steps} steps in {ticks} ticks")
    }
}

/// What a search has taken.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// How often it started the game.
    pub runs: usize,
    /// Whether it had nothing left to try. Otherwise more time may find a shorter run.
    pub has_finished: bool,
}

/// What came of playing a search's result as a replay.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Playback {
    /// It showed the goal again.
    Shows,
    /// It did not, so the game depends on something that a replay lacks.
    DoesNotShow,
    /// The user stopped the search before that was known.
    NotTried,
}

impl Goal {
    /// The goal of showing one of a run's problems.
    pub fn for_problem(problem: &Problem, run: &Run) -> Self {
        let earlier = run.problems().take_while(|it| it.id != problem.id);
        Self::Problem {
            id: problem.id.clone(),
            tolerated: earlier.map(|it| it.id.clone()).collect(),
        }
    }

    /// The job of a trial, which ends as soon as its result is known.
    fn job(&self) -> Job {
        let mut job = search_job();
        match self {
            Self::Problem { tolerated, .. } => {
                job.ends_at_problem = true;
                job.tolerated = tolerated.clone();
            }
            Self::Holds(expression) => job.questions.push(Question {
                expression: expression.clone(),
                asking: Asking::Until,
            }),
        }
        job
    }

    /// What a run of `plan` shows of it, if anything. The plan is cut off just after that.
    pub fn shown_by(&self, plan: &InputPlan, run: &Run) -> Option<Shown> {
        let (tick, problem) = match self {
            Self::Problem { id, tolerated } => {
                let first = run.problems().find(|it| !tolerated.contains(&it.id))?;
                (first.id == *id).then(|| (first.tick, Some(first.clone())))?
            }
            Self::Holds(_) => (run.held_at(0)?, None),
        };
        (!run.was_stopped && !run.recording.is_empty()).then(|| Shown {
            // The handlers of an event count to the tick before it.
            plan: plan.with_length(tick + 2),
            recording: run.recording.clone(),
            tick,
            problem,
        })
    }
}

/// What all trials have in common. They look for the same problems as fuzzing does, and their input
/// is as little a person's choice, so they may start no program either.
fn search_job() -> Job {
    Job {
        feed: Some(Feed {
            extra_seconds: EXTRA_SECONDS,
            ..Feed::default()
        }),
        watches_bodies: true,
        blocks_programs: true,
        ..Job::default()
    }
}

/// A search for a shorter run.
#[derive(Debug)]
pub struct Search {
    /// How each run begins.
    pub start: Start,
    /// What each must show.
    pub goal: Goal,
    /// The shortest so far.
    pub best: Shown,
}

impl Search {
    /// Runs the replay's whole input once, to find what the `aim` is in it. It fails with the
    /// likely cause if that run does not show it.
    pub fn begin(runner: &Runner, replay: &Replay, aim: Aim<'_>) -> Result<Self> {
        let (start, plan) = Start::with_input_of(replay)?;
        let goal = match aim {
            Aim::Holds(expression) => Some(Goal::Holds(expression.to_owned())),
            Aim::FirstProblem | Aim::Problem(_) => None,
        };
        let job = goal.as_ref().map_or_else(search_job, Goal::job);
        let run = runner.feed((&start, &plan), &job, None)?;
        run.check_answers(&job)?;
        let problem = match aim {
            Aim::FirstProblem => first_problem(runner, (&start, &plan), &run)?,
            Aim::Problem(part) => run
                .problems()
                .find(|it| it.id.contains(part) || it.text.contains(part)),
            Aim::Holds(_) => None,
        };
        let goal = goal.or(problem.map(|it| Goal::for_problem(it, &run)));
        if let Some(goal) = goal
            && let Some(best) = goal.shown_by(&plan, &run)
        {
            return Ok(Self { start, goal, best });
        }
        let mut causes = vec![match (aim, replay.journal.errors().next()) {
            _ if run.was_stopped => "it was stopped before its first run had ended".into(),
            (Aim::Problem(part), _) => format!("the replay's input gives no error with {part}"),
            (Aim::Holds(expression), _) => {
                format!("{expression} never holds with the replay's input")
            }
            (Aim::FirstProblem, None) => "the replay's input gives no error".into(),
            (Aim::FirstProblem, Some(error)) => format!(
                "the recorded error at {} does not come when the input is fed to a fresh run: it is \
                 fixed, or it depends on more than input and the seed",
                error.place()
            ),
        }];
        causes.extend(run.caveats());
        Err(Error::Unfit(causes.join("; ")))
    }

    /// Searches until nothing more helps, or the `deadline`. `report` is called after each batch of
    /// runs. If it fails, `best` is still the best so far.
    pub fn shrink(
        &mut self,
        runner: &Runner,
        deadline: Instant,
        mut report: impl FnMut(Progress<'_>),
    ) -> Result<Effort> {
        let job = self.goal.job();
        let (mut runs, mut failure, mut last_trial) = (0, None, Trial::NotShown);
        let (clues, first_plan) = (self.clues(), self.best.plan.clone());
        // A run that needs no saves plays on any machine.
        if let Some(bare) = self.start.without_saves() {
            runs += 1;
            self.try_start(runner, bare, deadline)?;
        }
        debug::shrink(self.best.plan.clone(), &clues, runner.jobs, |plans| {
            let try_plan = |plan: &InputPlan| {
                let run = runner.feed((&self.start, plan), &job, Some(deadline))?;
                Ok(self.goal.shown_by(plan, &run))
            };
            let results: Result<Vec<_>> = runner.for_each(plans, try_plan).into_iter().collect();
            runs += plans.len();
            let results = results.map_err(|error| failure = Some(error));
            let mut results = results.unwrap_or_default().into_iter().enumerate();
            last_trial = match results.find_map(|(index, it)| Some((index, it?))) {
                Some((index, best)) => {
                    self.best = best;
                    let ticks = self.best.plan.ticks;
                    Trial::Shown { index, ticks }
                }
                None if failure.is_some() || runner.must_stop(Some(deadline)) => Trial::Stopped,
                None => Trial::NotShown,
            };
            report(Progress {
                runs,
                best: &self.best,
                has_improved: matches!(last_trial, Trial::Shown { .. }),
            });
            last_trial
        });
        if let Some(failure) = failure {
            return Err(failure);
        }
        // The first run's recording may go on long after the goal.
        if self.best.plan == first_plan && last_trial != Trial::Stopped {
            runs += 1;
            self.try_start(runner, self.start.clone(), deadline)?;
        }
        Ok(Effort {
            runs,
            has_finished: last_trial != Trial::Stopped,
        })
    }

    /// Feeds the best plan to a run that begins with `start`, and takes that if it shows the goal.
    fn try_start(&mut self, runner: &Runner, start: Start, deadline: Instant) -> Result<()> {
        let run = runner.feed((&start, &self.best.plan), &self.goal.job(), Some(deadline))?;
        if let Some(best) = self.goal.shown_by(&self.best.plan, &run) {
            (self.start, self.best) = (start, best);
        }
        Ok(())
    }

    /// What the best run's recording tells of it. A run that crashed at once has none.
    fn clues(&self) -> Clues {
        let replay = self.replay().unwrap_or_default();
        let entries = replay.entries().into_iter();
        let scenes = entries.filter(|it| it.kind == EntryKind::Scene && it.tick > 0);
        Clues {
            scene_ticks: scenes.map(|it| it.tick).collect(),
            bindings: replay.environment.bindings,
        }
    }

    /// Plays the best run's recording as a replay, as its user will.
    pub fn play_back(&self, runner: &Runner) -> Result<Playback> {
        if runner.must_stop(None) {
            return Ok(Playback::NotTried);
        }
        let job = Job {
            feed: None,
            ..self.goal.job()
        };
        let run = runner.play(&self.replay()?, &job)?;
        let is_shown = match &self.goal {
            Goal::Problem { id, .. } => run.problems().any(|it| it.id == *id),
            Goal::Holds(_) => run.held_at(0).is_some(),
        };
        Ok(match is_shown {
            true => Playback::Shows,
            false if run.was_stopped => Playback::NotTried,
            false => Playback::DoesNotShow,
        })
    }

    /// The best run's recording.
    fn replay(&self) -> Result<Replay> {
        Ok(Replay::from_bytes(&self.best.recording, &Limits::FORMAT)?)
    }

    /// The best run's input as steps for a person, each with its tick.
    pub fn steps(&self) -> Vec<(u32, String)> {
        // A run that began with no replay has its bindings only in its own recording.
        let recorded = self.replay();
        let environment = recorded
            .as_ref()
            .map_or(&self.start.0, |it| &it.environment);
        (self.best.plan).describe(&environment.bindings, environment.tick_rate)
    }
}

/// The run's first problem. If it has several, those that the game has with no input at all come last:
/// many a game logs an error at every start, and that is not what was recorded.
fn first_problem<'a>(
    runner: &Runner,
    (start, plan): (&Start, &InputPlan),
    run: &'a Run,
) -> Result<Option<&'a Problem>> {
    let mut problems = Vec::from_iter(run.problems());
    if problems.len() > 1 {
        let mut idle = plan.clone();
        idle.steps.retain(|step| step.event().is_none());
        let idle = runner.feed((start, &idle), &search_job(), None)?;
        let is_noise = |problem: &Problem| idle.problems().any(|it| it.id == problem.id);
        problems.sort_by_key(|it| (is_noise(it), !it.kind.is_error()));
    }
    Ok(problems.first().copied())
}
