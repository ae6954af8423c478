//! Finding the least input that still shows a bug.
//!
//! Each trial starts the game, so the aim is few trials, and short ones early. Each pass lists the
//! parts of the best plan that might go: controls, stretches of time, gestures or waits. A [`Scan`]
//! chooses which of them to leave out next, and `edits` makes the plan without those. This file
//! has the passes and their order. It runs nothing itself.

mod edits;
mod scan;

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow::{self, Break, Continue};

use super::plan::{Act, Gesture, InputPlan, actions_of};
use crate::replay::Bindings;
use edits::Wait;
use scan::Scan;

/// A run of more ticks than this costs more than the game's start, so time is cut from it first.
const LONG_RUN: u32 = 1800;
/// More gestures than this are rarely all needed, and are worth the costlier passes.
const MANY_GESTURES: usize = 8;

/// How running some plans went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    /// The plan with this index showed the bug, and none before it did.
    Shown {
        /// Into the plans that were tried.
        index: usize,
        /// The length of a run that still shows it.
        ticks: u32,
    },
    /// None did.
    NotShown,
    /// There is no more time.
    Stopped,
}

/// What is known of the run to shrink. It only decides what is tried first.
#[derive(Debug, Clone, Default)]
pub struct Clues {
    /// The ticks at which it came to a new scene.
    pub scene_ticks: Vec<u32>,
    /// The game's actions. A key that has none is the least likely to matter.
    pub bindings: Bindings,
}

/// Returns the smallest plan that it finds. `plan` must show the bug, and `try_plans` is given up to
/// `at_once` plans at a time. The result does not depend on that number.
pub fn shrink(
    plan: InputPlan,
    clues: &Clues,
    at_once: usize,
    try_plans: impl FnMut(&[InputPlan]) -> Trial,
) -> InputPlan {
    let mut shrinker = Shrinker {
        best: plan,
        at_once: at_once.max(1),
        try_plans,
        failed: HashSet::new(),
    };
    // A search that was stopped has its best plan too.
    let _ = shrinker.run(clues);
    shrinker.best
}

/// A search under way. Its methods return `Break` once a trial was [`Trial::Stopped`].
struct Shrinker<F> {
    /// The last plan that showed the bug.
    best: InputPlan,
    at_once: usize,
    try_plans: F,
    /// The hashes of the plans that did not show it. Passes often propose the same one.
    failed: HashSet<u64>,
}

impl<F: FnMut(&[InputPlan]) -> Trial> Shrinker<F> {
    /// Makes all passes, and repeats them while steps still go.
    fn run(&mut self, clues: &Clues) -> ControlFlow<()> {
        // Time goes first, since every later trial costs less for it.
        let whole = self.best.ticks;
        self.keep_only_ending(&clues.scene_ticks)?;
        if self.best.ticks == whole {
            self.hurry_through_scenes(&clues.scene_ticks)?;
        }
        self.halve_long_run()?;
        self.drop_controls(&clues.bindings)?;
        self.halve_long_run()?;
        self.drop_gestures()?;
        loop {
            self.straighten_gestures()?;
            self.shorten_waits()?;
            // With other timing, a gesture that was needed may be needless.
            let before = self.best.steps.len();
            self.drop_gestures()?;
            if self.best.gestures().len() > MANY_GESTURES {
                self.drop_detours()?;
            }
            if self.best.steps.len() == before {
                return self.trim_waits();
            }
        }
    }

    /// Many bugs need only the way into their scene and the last few seconds. Such runs are short, so
    /// trying them first costs little, and a success makes every later trial cheap.
    fn keep_only_ending(&mut self, scene_ticks: &[u32]) -> ControlFlow<()> {
        const SHORTEST_ENDING: u32 = 240;
        let whole = self.best.clone();
        let arrivals = scene_ticks.first().into_iter().chain(scene_ticks.last());
        let starts = BTreeSet::from_iter(arrivals.map(|tick| tick + 1).chain([0]));
        let endings = (0..6).map(|step| SHORTEST_ENDING << (2 * step));
        let cuts = endings.flat_map(|ending| starts.iter().map(move |&from| (from, ending)));
        let mut cuts =
            Vec::from_iter(cuts.filter(|(from, ending)| from + ending < whole.ticks / 2));
        cuts.sort_by_key(|(from, ending)| from + ending);
        for cuts in cuts.chunks(self.at_once) {
            let cut = |&(from, ending): &(u32, u32)| {
                edits::without_time(&whole, &[(from, whole.ticks - ending)])
            };
            let plans = Vec::from_iter(cuts.iter().map(cut));
            if self.attempt(&plans)?.is_some() {
                break;
            }
        }
        Continue(())
    }

    /// Of each scene before the last, keeps only the moments that lead out of it. A change of scene
    /// forgets most of what was done before.
    fn hurry_through_scenes(&mut self, scene_ticks: &[u32]) -> ControlFlow<()> {
        const WAY_OUT: u32 = 120;
        let leavings = scene_ticks.iter().filter(|&&tick| tick < self.best.ticks);
        let arrivals = [0].into_iter().chain(leavings.clone().map(|tick| tick + 1));
        let stays = arrivals.zip(leavings.map(|tick| tick.saturating_sub(WAY_OUT)));
        let stays = Vec::from_iter(stays.filter(|(from, to)| from + WAY_OUT < *to));
        self.prune(&stays, 1, edits::without_time)?;
        Continue(())
    }

    /// Drops stretches of a long run, and again for as long as that takes off half of it.
    fn halve_long_run(&mut self) -> ControlFlow<()> {
        while self.best.ticks > LONG_RUN {
            let before = self.best.ticks;
            self.drop_stretches(8)?;
            if self.best.ticks > before / 2 {
                break;
            }
        }
        Continue(())
    }

    /// Leaves out all uses of a key or a button at once. Most have nothing to do with the bug.
    fn drop_controls(&mut self, bindings: &Bindings) -> ControlFlow<()> {
        let gestures = self.best.gestures();
        let controls = BTreeSet::from_iter(gestures.iter().map(|it| &it.control));
        if gestures.len() < 2 * controls.len() {
            return Continue(());
        }
        // The likeliest to be needed go last, so that the others can go in one trial: the game's
        // own actions, and above all the control that was pressed just before the bug.
        let last = gestures.last().map(|it| &it.control);
        let mut controls = Vec::from_iter(controls);
        controls.sort_by_cached_key(|&control| {
            let actions = control.as_ref().map(|it| actions_of(it, bindings));
            let is_games = actions.and_then(|it| it.first().map(|name| !name.starts_with("ui_")));
            (Some(control) == last, is_games)
        });
        self.prune(&controls, 2, |plan, dropped| {
            let gestures = gestures.iter().filter(|it| dropped.contains(&&it.control));
            edits::without_gestures(plan, gestures)
        })?;
        Continue(())
    }

    /// Divides the run into `count` stretches, and leaves those out with what is done in them.
    fn drop_stretches(&mut self, count: u32) -> ControlFlow<()> {
        let span = self.best.ticks / count;
        // The bug is in the last one.
        let starts = (0..count - 1).rev().map(|index| index * span);
        let stretches = Vec::from_iter(starts.map(|from| (from, from + span)));
        self.prune(&stretches, 4, edits::without_time)?;
        Continue(())
    }

    /// Leaves out gestures. The latest go first, since leaving one out changes all that follows it.
    fn drop_gestures(&mut self) -> ControlFlow<()> {
        let all = self.best.gestures();
        let mut gestures = Vec::from_iter(all.iter().rev());
        // The very last one is nearly always needed, and would spoil the first trials.
        gestures.rotate_left(all.len().min(1));
        self.prune(&gestures, 4, |plan, dropped| {
            edits::without_gestures(plan, dropped.iter().copied())
        })?;
        Continue(())
    }

    /// Leaves out what can go only together, such as a step aside and the step back, or the opening
    /// of a menu and its closing.
    fn drop_detours(&mut self) -> ControlFlow<()> {
        for length in [8, 4, 2] {
            let mut end = self.best.gestures().len();
            while end > length {
                // Windows overlap by half, as a detour may begin anywhere.
                let gestures = self.best.gestures();
                let ends = (length..end.min(gestures.len())).rev().step_by(length / 2);
                let ends = Vec::from_iter(ends.take(self.at_once));
                let without = |&end: &usize| {
                    edits::without_gestures(&self.best, gestures[end - length..end].iter())
                };
                let plans = Vec::from_iter(ends.iter().map(without));
                end = match self.attempt(&plans)? {
                    Some(index) => ends[index] - length + 1,
                    None => ends.last().map_or(0, |last| last + 1 - length / 2),
                };
            }
        }
        Continue(())
    }

    /// Has the pointer go straight to where it ends, and drops the repeats of a key that is held.
    fn straighten_gestures(&mut self) -> ControlFlow<()> {
        let gestures = self.best.gestures();
        let between = gestures.iter().map(Gesture::steps_between);
        let between = Vec::from_iter(between.filter(|steps| !steps.is_empty()));
        self.prune(&between, 1, |plan, dropped| {
            edits::without_steps(plan, dropped.iter().copied().flatten())
        })?;
        Continue(())
    }

    /// Holds all waits to a limit, which is halved again and again. A wait that the bug needs longer
    /// than one limit is left alone from then on.
    fn shorten_waits(&mut self) -> ControlFlow<()> {
        let mut needed = HashSet::new();
        for limit in (2..20).rev().map(|power| 1 << power).chain([1]) {
            let mut waits = edits::waits(&self.best);
            waits.retain(|wait| wait.ticks > limit && !needed.contains(&wait.step));
            let kept = self.prune(&waits, 1, |plan, waits| {
                edits::with_waits(plan, waits, |_| limit)
            })?;
            needed.extend(kept.iter().map(|wait| wait.step));
        }
        Continue(())
    }

    /// Takes a quarter off each long wait. It goes no finer: that would cost many trials, and a test
    /// that is timed to the tick fails at the next harmless edit.
    fn trim_waits(&mut self) -> ControlFlow<()> {
        const SHORTEST: u32 = 20;
        let mut waits = edits::waits(&self.best);
        waits.retain(|wait| wait.ticks >= SHORTEST);
        let trimmed = |wait: &Wait| wait.ticks - wait.ticks / 4;
        self.prune(&waits, waits.len(), |plan, waits| {
            edits::with_waits(plan, waits, trimmed)
        })?;
        Continue(())
    }

    /// Drops all of the `parts` that it can, and returns the others. `without` makes a plan that lacks
    /// some of them from the plan that has them all. The first trial drops one in `groups`.
    fn prune<Part: Clone>(
        &mut self,
        parts: &[Part],
        groups: usize,
        without: impl Fn(&InputPlan, &[Part]) -> InputPlan,
    ) -> ControlFlow<(), Vec<Part>> {
        let whole = self.best.clone();
        let mut scan = Scan::new(parts.len(), groups);
        let chosen =
            |indices: &[usize]| Vec::from_iter(indices.iter().map(|&it| parts[it].clone()));
        while scan.proposal().is_some() {
            // Each further plan is what the scan would ask for if those before it failed.
            let (mut scans, mut plans) = (Vec::new(), Vec::new());
            while plans.len() < self.at_once
                && let Some(dropped) = scan.proposal()
            {
                let plan = without(&whole, &chosen(&dropped));
                // An earlier trial may have shown the bug sooner than the whole plan does.
                plans.push(plan.with_length(plan.ticks.min(self.best.ticks)));
                scans.push(scan.clone());
                scan.fail();
            }
            if let Some(index) = self.attempt(&plans)? {
                scan = scans.swap_remove(index);
                scan.succeed();
            }
        }
        Continue(chosen(scan.kept()))
    }

    /// Returns the index of the first plan that shows the bug, which becomes the best. It runs only
    /// those whose result is not known.
    fn attempt(&mut self, plans: &[InputPlan]) -> ControlFlow<(), Option<usize>> {
        let same = plans.iter().position(|plan| *plan == self.best);
        let unknown = (0..same.unwrap_or(plans.len()))
            .filter(|&index| !self.failed.contains(&hash_of(&plans[index])));
        let unknown = Vec::from_iter(unknown);
        if unknown.is_empty() {
            return Continue(same);
        }
        let tried = Vec::from_iter(unknown.iter().map(|&index| plans[index].clone()));
        let (failures, shown) = match (self.try_plans)(&tried) {
            Trial::Shown { index, ticks } => {
                self.best = tried[index].with_length(ticks);
                (&tried[..index], Some(unknown[index]))
            }
            Trial::NotShown => (&tried[..], same),
            Trial::Stopped => return Break(()),
        };
        self.failed.extend(failures.iter().map(hash_of));
        Continue(shown)
    }
}

/// The length is left out: a plan that failed with more time would fail with less.
fn hash_of(plan: &InputPlan) -> u64 {
    let mut hasher = DefaultHasher::new();
    for step in &plan.steps {
        step.tick.hash(&mut hasher);
        match &step.act {
            Act::Event(event) => (event.kind as u8, event.words, &event.action).hash(&mut hasher),
            Act::Resize(size) => size.hash(&mut hasher),
        }
    }
    hasher.finish()
}
