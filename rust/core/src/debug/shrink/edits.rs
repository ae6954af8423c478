//! The ways in which a plan is made smaller. Each keeps a press and its release together.

use std::collections::{HashMap, HashSet};

use crate::debug::plan::{Gesture, InputPlan};

/// The time between one step and the next, which for a press and its release is a hold.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wait {
    /// The index of the step that ends it.
    pub step: usize,
    /// How long it lasts.
    pub ticks: u32,
}

/// The wait before each step. The first one counts from the run's start.
pub(super) fn waits(plan: &InputPlan) -> Vec<Wait> {
    let mut last = 0;
    let waits = plan.steps.iter().enumerate().map(|(index, step)| Wait {
        step: index,
        ticks: step.tick - std::mem::replace(&mut last, step.tick),
    });
    waits.collect()
}

/// Gives each of `waits` the length that `shorter` has for it. All that follows comes so much sooner.
pub(super) fn with_waits(
    plan: &InputPlan,
    waits: &[Wait],
    shorter: impl Fn(&Wait) -> u32,
) -> InputPlan {
    let cuts: HashMap<_, _> = (waits.iter().map(|it| (it.step, it.ticks - shorter(it)))).collect();
    let (mut plan, mut cut) = (plan.clone(), 0);
    for (index, step) in plan.steps.iter_mut().enumerate() {
        cut += cuts.get(&index).unwrap_or(&0);
        step.tick -= cut;
    }
    plan.ticks = plan.ticks.saturating_sub(cut);
    plan
}

/// The plan without the steps that have these indices. The others keep their ticks.
pub(super) fn without_steps<'a>(
    plan: &InputPlan,
    dropped: impl Iterator<Item = &'a usize>,
) -> InputPlan {
    let dropped = HashSet::<&usize>::from_iter(dropped);
    let kept = (plan.steps.iter().enumerate()).filter(|(index, _)| !dropped.contains(index));
    InputPlan {
        steps: kept.map(|(_, step)| step.clone()).collect(),
        ticks: plan.ticks,
    }
}

/// The plan without some of its own gestures.
pub(super) fn without_gestures<'a>(
    plan: &InputPlan,
    gestures: impl Iterator<Item = &'a Gesture>,
) -> InputPlan {
    without_steps(plan, gestures.flat_map(|it| &it.steps))
}

/// Takes out stretches of time, each from one tick up to another, with the gestures that lie wholly
/// within them. Other steps in them close up. The stretches must not overlap.
pub(super) fn without_time(plan: &InputPlan, stretches: &[(u32, u32)]) -> InputPlan {
    let cut_before = |tick: u32| -> u32 {
        let cuts = stretches
            .iter()
            .map(|&(from, to)| tick.clamp(from, to) - from);
        cuts.sum()
    };
    // Counting ticks also finds a gesture that spans two stretches which touch.
    let is_within = |it: &&Gesture| cut_before(it.to + 1) - cut_before(it.from) > it.to - it.from;
    let mut shorter = without_gestures(plan, plan.gestures().iter().filter(is_within));
    for step in &mut shorter.steps {
        step.tick -= cut_before(step.tick);
    }
    shorter.ticks -= cut_before(plan.ticks);
    shorter
}
