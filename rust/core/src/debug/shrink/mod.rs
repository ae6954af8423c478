//! Finding the least input that still shows a bug.
//!
//! Each pass proposes smaller plans, the boldest first. Passes are repeated until none of them helps.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

use super::plan::{Act, Gesture, InputPlan};

/// How running some plans went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    /// The plan with this index showed the bug, and needs this many ticks for it.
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

/// Returns the smallest plan that it finds. `plan` must show the bug, and `try_plans` is given up to
/// `at_once` plans at a time. `scene_ticks` are those at which its run came to a new scene.
pub fn shrink(
    plan: InputPlan,
    scene_ticks: &[u32],
    at_once: usize,
    try_plans: impl FnMut(&[InputPlan]) -> Trial,
) -> InputPlan {
    let mut shrinker = Shrinker {
        best: plan,
        at_once: at_once.max(1),
        try_plans,
        tried: HashSet::new(),
    };
    let _ = shrinker.run(scene_ticks);
    shrinker.best
}

struct Shrinker<F> {
    best: InputPlan,
    at_once: usize,
    try_plans: F,
    /// The hashes of the plans that were run. Passes often propose the same one.
    tried: HashSet<u64>,
}

impl<F: FnMut(&[InputPlan]) -> Trial> Shrinker<F> {
    fn run(&mut self, scene_ticks: &[u32]) -> ControlFlow<()> {
        self.sweep(|plan, index| (index == 0).then(|| without(plan, &plan.gestures())))?;
        self.keep_only_ending(scene_ticks)?;
        loop {
            let before = self.best.clone();
            self.sweep(without_control)?;
            // Gestures and time go by turns, since a shorter run makes every later trial cheaper.
            let mut parts = 2;
            while parts < 2 * self.best.gestures().len() {
                let size = self.best.gestures().len().div_ceil(parts);
                self.sweep(|plan, index| without_gestures(plan, index * size, size))?;
                self.sweep_time((self.best.ticks / parts as u32).max(LEAST_COARSE_CUT))?;
                parts *= 2;
            }
            self.sweep(|plan, index| without_gestures(plan, index, 1))?;
            self.sweep(with_direct_movement)?;
            for parts in [1, 2, 4, 8] {
                self.sweep(|plan, index| with_shorter_wait(plan, index, parts))?;
            }
            if self.best == before {
                return ControlFlow::Continue(());
            }
        }
    }

    /// Most bugs need only the way into their scene and the last few seconds. Such runs are short, so
    /// trying them first costs little, and a success makes every later trial cheap.
    fn keep_only_ending(&mut self, scene_ticks: &[u32]) -> ControlFlow<()> {
        const MOST_SCENES: usize = 3;
        let whole = self.best.clone();
        let arrivals = scene_ticks
            .iter()
            .take(MOST_SCENES)
            .chain(scene_ticks.last());
        let starts = BTreeSet::from_iter(arrivals.map(|tick| tick + 1).chain([0]));
        let endings = (0..12).map(|doublings| (4 * LEAST_COARSE_CUT) << doublings);
        let cuts = endings.flat_map(|ending| starts.iter().map(move |&from| (from, ending)));
        let mut cuts =
            Vec::from_iter(cuts.filter(|(from, ending)| (from + ending) < whole.ticks / 4 * 3));
        cuts.sort_by_key(|(from, ending)| from + ending);
        self.sweep(|plan, index| {
            let &(from, ending) = cuts.get(index)?;
            (plan.ticks == whole.ticks)
                .then(|| without_time(plan, from, plan.ticks - ending - from))
        })
    }

    fn sweep_time(&mut self, span: u32) -> ControlFlow<()> {
        self.sweep(|plan, index| {
            let from = u32::try_from(index).ok()?.checked_mul(span)?;
            (from.checked_add(span)? < plan.ticks).then(|| without_time(plan, from, span))
        })
    }

    /// Tries the plans that `propose` makes of the best one for the indices from 0, until it has none.
    /// After a success the same index is proposed again, as it then stands for the next part.
    fn sweep(
        &mut self,
        propose: impl Fn(&InputPlan, usize) -> Option<InputPlan>,
    ) -> ControlFlow<()> {
        let mut next = 0;
        loop {
            let (mut indices, mut plans) = (Vec::new(), Vec::new());
            while plans.len() < self.at_once
                && let Some(plan) = propose(&self.best, next)
            {
                if plan != self.best && self.tried.insert(hash_of(&plan)) {
                    indices.push(next);
                    plans.push(plan);
                }
                next += 1;
            }
            if plans.is_empty() {
                return ControlFlow::Continue(());
            }
            match (self.try_plans)(&plans) {
                Trial::Shown { index, ticks } => {
                    self.best = plans[index].with_length(ticks);
                    next = indices[index];
                }
                Trial::NotShown => {}
                Trial::Stopped => return ControlFlow::Break(()),
            }
        }
    }
}

/// Finer cuts of time are made only where nothing happens, by [`with_shorter_wait`].
const LEAST_COARSE_CUT: u32 = 30;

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

fn without_steps(plan: &InputPlan, dropped: impl Iterator<Item = usize>) -> InputPlan {
    let dropped = HashSet::<usize>::from_iter(dropped);
    let kept = (plan.steps.iter().enumerate()).filter(|(index, _)| !dropped.contains(index));
    InputPlan {
        steps: kept.map(|(_, step)| step.clone()).collect(),
        ticks: plan.ticks,
    }
}

fn without(plan: &InputPlan, gestures: &[Gesture]) -> InputPlan {
    without_steps(
        plan,
        gestures.iter().flat_map(|it| it.steps.iter().copied()),
    )
}

fn without_control(plan: &InputPlan, index: usize) -> Option<InputPlan> {
    let mut gestures = plan.gestures();
    let controls = BTreeSet::from_iter(gestures.iter().map(|it| it.control.clone()));
    let control = controls.into_iter().nth(index)?;
    gestures.retain(|it| it.control == control);
    Some(without(plan, &gestures))
}

fn without_gestures(plan: &InputPlan, first: usize, count: usize) -> Option<InputPlan> {
    let gestures = plan.gestures();
    let dropped = gestures.get(first..)?.chunks(count.max(1)).next()?;
    Some(without(plan, dropped))
}

/// A movement of the pointer goes straight to where it ends.
fn with_direct_movement(plan: &InputPlan, index: usize) -> Option<InputPlan> {
    let gesture = plan.gestures().into_iter().nth(index)?;
    // Of a key that is held, this drops the repeats.
    let first = usize::from(gesture.control.is_some());
    let between = gesture.steps.get(first..gesture.steps.len() - 1);
    Some(without_steps(
        plan,
        between.unwrap_or_default().iter().copied(),
    ))
}

/// Takes out a stretch of time with the gestures that lie within it. Other steps in it close up.
fn without_time(plan: &InputPlan, from: u32, span: u32) -> InputPlan {
    let mut gestures = plan.gestures();
    gestures.retain(|it| from <= it.from && it.to < from + span);
    let mut shorter = without(plan, &gestures);
    for step in shorter.steps.iter_mut().filter(|step| step.tick > from) {
        step.tick = step.tick.saturating_sub(span).max(from);
    }
    shorter.ticks -= span;
    shorter
}

/// Takes one of `parts` equal parts off the wait before a step, but leaves a tick of it.
fn with_shorter_wait(plan: &InputPlan, index: usize, parts: u32) -> Option<InputPlan> {
    let tick = plan.steps.get(index)?.tick;
    let last = index.checked_sub(1).map_or(0, |it| plan.steps[it].tick);
    let cut = (tick - last).saturating_sub(1) / parts;
    let mut shorter = plan.clone();
    // A cut of a tick or two is not worth a run of the game, unless it makes a tap.
    if cut > 2 || parts == 1 {
        for step in &mut shorter.steps[index..] {
            step.tick -= cut;
        }
        shorter.ticks = shorter.ticks.saturating_sub(cut);
    }
    Some(shorter)
}
