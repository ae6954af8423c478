//! What the runs of a search have shown, and where the next one starts.
//!
//! A run that reaches something new leaves a *foothold*: its input up to that tick. Most runs replay a
//! foothold and play on from there, which is how a search gets through menus and into rare states.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ghost_core::debug::{Exploration, Feed, InputPlan, Job, Note, Problem, Random};

use super::{Coverage, Options, is_script};
use crate::shrink::{Goal, Search};
use crate::{Run, Start};

/// An error within this many seconds after another is taken for its consequence.
const FOLLOWING_SECONDS: u32 = 2;
/// A foothold must be replayed before each use, so none is kept further into a run than this.
const FARTHEST_SECONDS: u32 = 600;
/// Each holds the input of its run, so the least useful go when there are more than this.
const MOST_FOOTHOLDS: usize = 2000;

/// All that a search remembers. With one worker, its seed decides every run.
pub(super) struct Campaign {
    /// What the user is told.
    pub coverage: Coverage,
    random: Random,
    /// How a run with no foothold begins, but for its seed.
    start: Start,
    footholds: Vec<Foothold>,
    /// All that any run has reached, values and places included.
    reached: BTreeSet<String>,
    /// How often each control was pressed. A node is named by its path, and a key by its name.
    presses: BTreeMap<String, u32>,
    /// What has closed the game, or made it try to start a program.
    avoided: BTreeSet<String>,
    /// The ids of the problems that were found, and of those among them that need no input.
    known: BTreeSet<String>,
    noise: BTreeSet<String>,
    /// Whether the first run, which has no input, was handed out.
    has_begun: bool,
}

/// A way to something that was new, from which a later run can play on.
struct Foothold {
    /// With the seed of the run that got there. That run's footholds share this and the plan.
    start: Arc<Start>,
    plan: Arc<InputPlan>,
    /// How much of the plan leads there.
    tick: u32,
    /// How much was new there.
    worth: f64,
    /// How many runs have started from it.
    uses: u32,
}

impl Foothold {
    /// How likely it is to be chosen. Each use makes it less so, and so does a long way there.
    fn weight(&self) -> f64 {
        let seconds = f64::from(self.tick) / f64::from(self.start.0.tick_rate);
        self.worth / f64::from(1 + self.uses) / (1.0 + seconds / 30.0)
    }
}

impl Campaign {
    /// With footholds along a person's replay, if there is one.
    pub fn new(options: &Options) -> Self {
        const PARTS: u32 = 8;
        let mut footholds = Vec::new();
        if let Some(plan) = options.plan.clone().map(Arc::new) {
            // A person has played up to where the search is wanted, so the end counts most.
            footholds.extend((1..=PARTS).map(|part| Foothold {
                start: Arc::new(options.start.clone()),
                plan: plan.clone(),
                tick: (u64::from(plan.ticks) * u64::from(part) / u64::from(PARTS)) as u32,
                worth: if part == PARTS { 500.0 } else { 30.0 },
                uses: 0,
            }));
        }
        Self {
            coverage: Coverage::default(),
            random: Random(options.seed),
            start: options.start.clone(),
            footholds,
            reached: BTreeSet::new(),
            presses: BTreeMap::new(),
            avoided: BTreeSet::new(),
            known: BTreeSet::new(),
            noise: BTreeSet::new(),
            has_begun: false,
        }
    }

    /// The next run: how it begins, the input that leads to its foothold, and the job of playing
    /// on.
    pub fn choose(&mut self) -> (Start, InputPlan, Job) {
        const IDLE_TICKS: u32 = 120;
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let weights = self.footholds.iter().map(Foothold::weight);
        let foothold = self.random.weighted(weights);
        let (start, mut plan) = match foothold {
            // Some runs start afresh with another seed, for what depends on chance or on the first
            // moves.
            Some(index) if !is_first && self.random.chance(0.7) => {
                let foothold = &mut self.footholds[index];
                foothold.uses += 1;
                (
                    (*foothold.start).clone(),
                    foothold.plan.with_length(foothold.tick),
                )
            }
            _ => {
                let mut start = self.start.clone();
                start.0.seed = Some(self.random.word() >> 32);
                (start, InputPlan::default())
            }
        };
        // Playing on for less than the foothold took would spend most of the time on the way there.
        let way_seconds = f64::from(plan.ticks) / f64::from(start.0.tick_rate);
        let mut extra_seconds = self.random.scaled(15.0, 60.0) + way_seconds / 2.0;
        if is_first {
            (plan.ticks, extra_seconds) = (IDLE_TICKS, 0.0);
        }
        let exploration = Exploration {
            seed: self.random.word(),
            presses: self.presses.clone(),
            avoided: self.avoided.clone(),
            reached: self.reached.clone(),
            lists_game: is_first,
        };
        let job = Job {
            feed: Some(Feed {
                extra_seconds,
                exploration: Some(exploration),
                ..Feed::default()
            }),
            watches_bodies: true,
            blocks_programs: true,
            ends_at_problem: !is_first,
            tolerated: self.known.clone(),
            ..Job::default()
        };
        (start, plan, job)
    }

    /// Takes in a run, and returns a numbered search for each new problem.
    pub fn learn(&mut self, mut start: Start, run: &Run) -> Vec<(usize, Search)> {
        let is_first = self.coverage.runs == 0;
        self.coverage.runs += 1;
        self.coverage.ticks += u64::from(run.ticks);
        self.coverage.caveats.extend(run.caveats());
        let news = self.read_notes(run);
        // A run that died before its first tick has left no recording to go on from.
        let replay = run.replay().unwrap_or_default();
        let plan = InputPlan::of(&replay).unwrap_or_default();
        start.0.tick_rate = replay.environment.tick_rate;
        self.start.0.tick_rate = start.0.tick_rate;
        if is_first {
            self.noise = run.problems().map(|it| it.id.clone()).collect();
        }
        let mut searches = Vec::new();
        for problem in run.problems() {
            let goal = Goal::for_problem(problem, run);
            if !self.known.contains(&problem.id)
                && (is_first || !self.is_consequence(problem, run))
                && let Some(best) = goal.shown_by(&plan, run)
            {
                self.known.insert(problem.id.clone());
                let start = start.clone();
                searches.push((self.known.len(), Search { start, goal, best }));
            }
        }
        self.coverage.problems = self.known.len();
        self.add_footholds(start, plan, news, run);
        searches
    }

    /// Notes what the run has reached and pressed. Returns how much was new at each tick.
    fn read_notes(&mut self, run: &Run) -> BTreeMap<u32, f64> {
        let (mut news, mut last_press) = (BTreeMap::new(), None);
        for note in &run.notes {
            match note {
                Note::Game(paths) => self.coverage.unreached = paths.clone(),
                Note::Reached(tick, what) if self.reached.insert(what.clone()) => {
                    // A new scene or script opens more of the game than a new value or place does.
                    let is_file = what.starts_with("res://");
                    *news.entry(*tick).or_default() += if is_file { 16.0 } else { 1.0 };
                    // Imported models, and scripts that are built into a scene, are not counted.
                    if self.coverage.unreached.remove(what) || (is_file && is_script(what)) {
                        self.coverage.reached.insert(what.clone());
                    }
                }
                Note::Pressed(tick, name) => {
                    *self.presses.entry(name.clone()).or_default() += 1;
                    // A key that was pressed meanwhile is less likely to be the cause than a button.
                    if name.starts_with('/') || last_press.is_none_or(|(at, _)| at + 10 < *tick) {
                        last_press = Some((*tick, name));
                    }
                }
                &Note::Outside(tick) => self.avoid_cause(last_press, tick),
                _ => {}
            }
        }
        self.coverage.controls = self.presses.keys().filter(|it| it.starts_with('/')).count();
        if run.has_quit() {
            self.avoid_cause(last_press, run.ticks);
        }
        news
    }

    /// Takes the last press for the cause of something at `tick`, if it came within a second of that.
    fn avoid_cause(&mut self, last_press: Option<(u32, &String)>, tick: u32) {
        if let Some((pressed_at, name)) = last_press
            && tick <= pressed_at + self.start.0.tick_rate
        {
            self.avoided.insert(name.clone());
        }
    }

    /// Whether it is an error that came soon after another problem. One bug often gives a dozen.
    fn is_consequence(&self, problem: &Problem, run: &Run) -> bool {
        let mut earlier = run.problems().take_while(|it| it.id != problem.id);
        let span = FOLLOWING_SECONDS * self.start.0.tick_rate;
        problem.kind.is_error()
            && earlier.any(|it| !self.noise.contains(&it.id) && problem.tick <= it.tick + span)
    }

    /// Keeps a foothold for each tick with `news`, up to a problem that no game goes on from.
    fn add_footholds(
        &mut self,
        start: Start,
        plan: InputPlan,
        news: BTreeMap<u32, f64>,
        run: &Run,
    ) {
        // After an error the game may be broken, and then what else goes wrong says little. But the
        // error may also be a harmless one on the only way into the rest of the game.
        const WORTH_AFTER_ERROR: f64 = 0.25;
        let mut problems = run.problems().filter(|it| !self.noise.contains(&it.id));
        let first_tick = problems.clone().next().map_or(u32::MAX, |it| it.tick);
        let discount = |tick| {
            if tick < first_tick {
                1.0
            } else {
                WORTH_AFTER_ERROR
            }
        };
        let lasting = problems.find(|it| !it.kind.is_error());
        let end = lasting.map_or(run.ticks, |it| it.tick);
        let end = end.min(FARTHEST_SECONDS * start.0.tick_rate);
        let (start, plan) = (Arc::new(start), Arc::new(plan));
        self.footholds
            .extend(news.range(..end).map(|(&tick, &worth)| Foothold {
                start: start.clone(),
                plan: plan.clone(),
                tick,
                worth: worth.sqrt() * discount(tick),
                uses: 0,
            }));
        if self.footholds.len() > MOST_FOOTHOLDS {
            (self.footholds).sort_by(|one, other| other.weight().total_cmp(&one.weight()));
            self.footholds.truncate(MOST_FOOTHOLDS);
        }
    }
}
