//! Shrinking a run by trying smaller plans in the game.

use std::collections::BTreeSet;
use std::time::Instant;

use ghost_core::Limits;
use ghost_core::debug::{self, Asking, EntryKind, Feed, InputPlan, Job, Problem, Question, Trial};
use ghost_core::replay::Replay;

use crate::{Error, Result, Run, Runner, Start};

/// A smaller plan may get there a little later than the one that it was made from.
const EXTRA_SECONDS: f64 = 1.0;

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

impl Goal {
    /// The goal of showing one of a run's problems.
    pub fn for_problem(problem: &Problem, run: &Run) -> Self {
        let earlier = run.problems().take_while(|it| it.id != problem.id);
        Self::Problem {
            id: problem.id.clone(),
            tolerated: earlier.map(|it| it.id.clone()).collect(),
        }
    }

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

    /// What a run of `plan` shows of it, if anything.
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
    /// Finds out what a replay shows: that `expression` holds, or else its first problem.
    pub fn begin(runner: &Runner, replay: &Replay, expression: Option<&str>) -> Result<Self> {
        let (start, plan) = Start::with_input_of(replay)?;
        let goal = expression.map(|it| Goal::Holds(it.to_owned()));
        let job = goal.as_ref().map_or_else(search_job, Goal::job);
        let run = runner.feed((&start, &plan), &job, None)?;
        run.check_answers(&job)?;
        let goal = match goal {
            Some(goal) => Some(goal),
            None => {
                first_problem(runner, (&start, &plan), &run)?.map(|it| Goal::for_problem(it, &run))
            }
        };
        if let Some(goal) = goal
            && let Some(best) = goal.shown_by(&plan, &run)
        {
            return Ok(Self { start, goal, best });
        }
        let mut causes = vec![match (expression, replay.journal.errors().next()) {
            _ if run.was_stopped => "it was stopped before its first run had ended".into(),
            (Some(expression), _) => format!("{expression} never holds with the replay's input"),
            (None, None) => "the replay's input gives no error".into(),
            (None, Some(error)) => format!(
                "the recorded error at {} does not come when the input is fed to a fresh run: it is \
                 fixed, or it depends on more than input and the seed",
                error.place()
            ),
        }];
        causes.extend(run.caveats());
        Err(Error::Unfit(causes.join("; ")))
    }

    /// Searches until nothing more helps, or the `deadline`. Returns whether it came to an end.
    pub fn shrink(
        &mut self,
        runner: &Runner,
        deadline: Instant,
        mut report: impl FnMut(Progress<'_>),
    ) -> Result<bool> {
        let (job, mut runs, mut failure) = (self.goal.job(), 0, None);
        // A run that needs no saves plays on any machine. Its recording also ends at the goal.
        for start in self
            .start
            .without_saves()
            .into_iter()
            .chain([self.start.clone()])
        {
            let run = runner.feed((&start, &self.best.plan), &job, Some(deadline))?;
            runs += 1;
            if let Some(best) = self.goal.shown_by(&self.best.plan, &run) {
                (self.start, self.best) = (start, best);
                break;
            }
        }
        report(Progress {
            runs,
            best: &self.best,
            has_improved: true,
        });
        let mut is_whole = true;
        let entries = self.replay().map(|it| it.entries()).unwrap_or_default();
        let scenes = entries
            .iter()
            .filter(|it| it.kind == EntryKind::Scene && it.tick > 0);
        let scene_ticks = Vec::from_iter(scenes.map(|it| it.tick));
        debug::shrink(self.best.plan.clone(), &scene_ticks, runner.jobs, |plans| {
            let try_plan = |plan: &InputPlan| {
                let run = runner.feed((&self.start, plan), &job, Some(deadline))?;
                Ok(self.goal.shown_by(plan, &run))
            };
            let results: Result<Vec<_>> = runner.for_each(plans, try_plan).into_iter().collect();
            runs += plans.len();
            let results = results
                .map_err(|error| failure = Some(error))
                .unwrap_or_default();
            let shown = results
                .into_iter()
                .enumerate()
                .find_map(|(index, it)| Some((index, it?)));
            let trial = match shown {
                Some((index, best)) => {
                    self.best = best;
                    Trial::Shown {
                        index,
                        ticks: self.best.plan.ticks,
                    }
                }
                None if failure.is_some() || runner.must_stop(Some(deadline)) => Trial::Stopped,
                None => Trial::NotShown,
            };
            is_whole = trial != Trial::Stopped;
            let has_improved = matches!(trial, Trial::Shown { .. });
            report(Progress {
                runs,
                best: &self.best,
                has_improved,
            });
            trial
        });
        failure.map_or(Ok(is_whole), Err)
    }

    /// Whether the best run's recording shows the goal again when it is played as a replay.
    pub fn replays(&self, runner: &Runner) -> Result<bool> {
        let replay = self.replay()?;
        let job = Job {
            feed: None,
            ..self.goal.job()
        };
        let run = runner.play(&replay, &job)?;
        Ok(match &self.goal {
            Goal::Problem { id, .. } => run.problems().any(|it| it.id == *id),
            Goal::Holds(_) => run.held_at(0).is_some(),
        })
    }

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
