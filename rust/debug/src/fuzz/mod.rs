//! Playing a game at random until it goes wrong.
//!
//! Several workers share one `campaign`, which chooses where each run starts and learns from what it
//! reached. A worker that finds a new problem shrinks it before it goes on.

mod campaign;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ghost_core::debug::InputPlan;

use crate::shrink::{Playback, Search};
use crate::{Result, Runner, Start};
use campaign::Campaign;

/// What to search, and for how long.
#[derive(Debug, Clone)]
pub struct Options {
    /// How the runs begin. Each fresh one gets a seed of its own.
    pub start: Start,
    /// A person's input, from any point of which runs go on.
    pub plan: Option<InputPlan>,
    /// Of all choices.
    pub seed: u64,
    /// How long to search. Shrinking is not counted.
    pub time: Duration,
    /// No run is begun once so many are over.
    pub most_runs: usize,
    /// How long to shrink each problem.
    pub shrink_time: Duration,
}

/// What a search tells while it goes.
#[derive(Debug)]
pub enum Event<'a> {
    /// A run is over.
    Ran(&'a Coverage),
    /// There is a new problem, or a shorter run for the one with this number, which counts from 1.
    Found(usize, &'a Search),
    /// That problem's shrinking is over.
    Shrunk {
        /// The problem's number.
        number: usize,
        /// Its shortest run.
        search: &'a Search,
        /// Whether that run's recording shows the problem when it is played.
        playback: Playback,
    },
}

/// How much has been played.
#[derive(Debug, Clone, Default)]
pub struct Coverage {
    /// How many runs there were.
    pub runs: usize,
    /// Their ticks together.
    pub ticks: u64,
    /// How many distinct problems they had.
    pub problems: usize,
    /// The paths of the game's scenes and scripts that some run had in its tree.
    pub reached: BTreeSet<String>,
    /// The paths of the others.
    pub unreached: BTreeSet<String>,
    /// How many distinct buttons and other controls were pressed.
    pub controls: usize,
    /// What makes the result mean less.
    pub caveats: BTreeSet<String>,
}

impl Coverage {
    /// How many scenes were reached, and how many there are.
    pub fn scenes(&self) -> (usize, usize) {
        self.count(|path| !is_script(path))
    }

    /// The same for scripts.
    pub fn scripts(&self) -> (usize, usize) {
        self.count(is_script)
    }

    /// How many of the paths of one sort were reached, and how many there are.
    fn count(&self, is_counted: fn(&str) -> bool) -> (usize, usize) {
        let count = |paths: &BTreeSet<String>| paths.iter().filter(|it| is_counted(it)).count();
        (
            count(&self.reached),
            count(&self.reached) + count(&self.unreached),
        )
    }
}

/// Every other path that is counted is a scene's.
fn is_script(path: &str) -> bool {
    path.ends_with(".gd") || path.ends_with(".cs")
}

/// Searches for `options.time`, or until the runner is stopped. `report` is called from the
/// workers' threads. It fails only if the game cannot be run: what goes wrong in it is a result.
pub fn fuzz(
    runner: &Runner,
    options: &Options,
    report: impl Fn(Event<'_>) + Sync,
) -> Result<Coverage> {
    let workers = Workers {
        runner,
        shrink_time: options.shrink_time,
        campaign: Mutex::new(Campaign::new(options)),
        deadline: Mutex::new(Instant::now() + options.time),
        report,
    };
    // The first run has no input, and shows what goes wrong anyway. The others must know that.
    workers.make_run(None)?;
    let work = |_: &()| {
        while !runner.must_stop(Some(workers.deadline()))
            && lock(&workers.campaign).coverage.runs < options.most_runs
        {
            let made = workers.make_run(Some(workers.deadline()));
            // The other workers would go on for hours.
            made.inspect_err(|_| *lock(&workers.deadline) = Instant::now())?;
        }
        Ok(())
    };
    let results = runner.for_each(&vec![(); runner.jobs], work);
    results.into_iter().collect::<Result<()>>()?;
    Ok(lock(&workers.campaign).coverage.clone())
}

/// What the threads of a search share. Each runs one game at a time.
struct Workers<'a, F> {
    runner: &'a Runner,
    shrink_time: Duration,
    campaign: Mutex<Campaign>,
    /// It is put off by the time that shrinking takes, and brought to the present by an error.
    deadline: Mutex<Instant>,
    report: F,
}

impl<F: Fn(Event<'_>)> Workers<'_, F> {
    fn deadline(&self) -> Instant {
        *lock(&self.deadline)
    }

    /// Makes the campaign's next run, and shrinks each new problem in it. The campaign is not
    /// locked while a game runs.
    fn make_run(&self, deadline: Option<Instant>) -> Result<()> {
        let (start, plan, job) = lock(&self.campaign).choose();
        let run = self.runner.feed((&start, &plan), &job, deadline)?;
        let searches = {
            let mut campaign = lock(&self.campaign);
            let searches = campaign.learn(start, &run);
            (self.report)(Event::Ran(&campaign.coverage));
            searches
        };
        searches
            .into_iter()
            .try_for_each(|(number, search)| self.shrink(number, search))
    }

    /// Reports the problem at once, so that it is saved, and again when it is shrunk.
    fn shrink(&self, number: usize, mut search: Search) -> Result<()> {
        (self.report)(Event::Found(number, &search));
        let began = Instant::now();
        // The other processors are busy with the search.
        let alone = Runner {
            jobs: 1,
            ..self.runner.clone()
        };
        search.shrink(&alone, began + self.shrink_time, |_| {})?;
        (self.report)(Event::Found(number, &search));
        let playback = search.play_back(&alone)?;
        (self.report)(Event::Shrunk {
            number,
            search: &search,
            playback,
        });
        *lock(&self.deadline) += began.elapsed() / self.runner.jobs as u32;
        Ok(())
    }
}

/// A worker's panic is passed on when it is joined, so the others need not fail on it too.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
