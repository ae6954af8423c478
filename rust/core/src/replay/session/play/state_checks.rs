//! Comparing the automatic checks of a replayed tick with the recorded ones, in each edition's way.

use super::PlaySession;
use super::state::{PlayState, SeekProgress};
use crate::Value;
use crate::replay::session::scene::SceneStart;
use crate::replay::state_checks::{TickChecks, TickFindings};
use crate::replay::state_fingerprints::{ComparedParts, StateDifference, first_difference};
use crate::replay::{
    BodyDifference, BodyFingerprints, ReservedKey, StateFingerprint, TreePart, ViewKind,
};

impl PlaySession {
    /// The parts of the tree that began as they did in the recording, and so can be compared.
    pub fn comparable_parts(&self) -> &'static [TreePart] {
        let state = &self.state;
        if state.environment().starts_at_boot && state.options.start == SceneStart::Boot {
            &[TreePart::Scene, TreePart::Autoloads]
        } else {
            &[TreePart::Scene]
        }
    }

    /// What the tick that is ending stored of the checks, unless it is not to be compared.
    pub fn take_tick_checks(&mut self) -> Option<TickChecks> {
        let fingerprints = take_fingerprints(&mut self.state)?;
        let reserved = |key| self.view().reserved(ViewKind::Tick, key);
        let numbers = |key| match reserved(key).as_deref() {
            Some(Value::Int64s(numbers)) => numbers.clone(),
            _ => Vec::new(),
        };
        Some(TickChecks {
            fingerprints,
            arrivals: numbers(ReservedKey::Nodes),
            hidden: numbers(ReservedKey::Hidden),
            details: match reserved(ReservedKey::Details).as_deref() {
                Some(Value::Strings(texts)) => texts.clone(),
                _ => Vec::new(),
            },
        })
    }

    /// Takes how those compare. Each value is looked at once in `round_ticks` ticks.
    pub fn note_tick_findings(&mut self, found: TickFindings, round_ticks: u32) {
        let (tick, findings) = (self.state.position.tick, &mut self.state.findings);
        findings.checks += u64::from(found.has_compared);
        for (key, detail) in found.differences {
            findings.note_desync(tick, key, detail);
        }
        if found.has_other_total {
            findings.note_unnamed_difference(tick);
        }
        if let Some(overdue) = tick.checked_sub(round_ticks) {
            findings.give_up_naming(overdue);
        }
    }

    /// Compares the fingerprints of the second edition. `describe` gives the key of a slot that differs,
    /// and says how, given its recorded value if the recording has details.
    pub fn compare_chosen_values(
        &mut self,
        own: &[StateFingerprint],
        round_ticks: u32,
        describe: impl FnOnce(u32, Option<&str>) -> (String, String),
    ) {
        let Some(recorded) = self.take_tick_checks() else {
            return;
        };
        let with_autoloads = self.comparable_parts().contains(&TreePart::Autoloads);
        let mut found = TickFindings {
            has_compared: (recorded.fingerprints.iter()).any(|it| it.slot == 0 || with_autoloads),
            ..TickFindings::default()
        };
        let compared = if with_autoloads {
            ComparedParts::All
        } else {
            ComparedParts::SceneOnly
        };
        match first_difference(own, &recorded.fingerprints, compared) {
            // One node more or less shifts all slots, so only the first difference means anything.
            _ if self.findings().desync.is_some() => {}
            None => {}
            Some(StateDifference::Unnamed) => found.has_other_total = true,
            Some(StateDifference::Slot(slot)) => {
                let mut named = recorded.fingerprints.iter().filter(|it| !it.is_total());
                let detail =
                    (named.position(|it| it.slot == slot)).and_then(|it| recorded.details.get(it));
                let value =
                    (!recorded.details.is_empty()).then(|| detail.map_or("", String::as_str));
                found.differences.push(describe(slot, value));
            }
        }
        self.note_tick_findings(found, round_ticks);
    }

    /// Compares the bodies of the first edition. `path_of` takes an index into `own`.
    pub fn compare_bodies(
        &mut self,
        own: &BodyFingerprints,
        path_of: impl FnOnce(usize) -> String,
    ) {
        let state = &mut self.state;
        let recorded = std::mem::take(&mut state.position.moment.bodies);
        // A recording that was stopped during its last tick has no bodies for it.
        if state.position.is_last_tick() && recorded.is_empty() {
            return;
        }
        state.findings.checks += u64::from(!recorded.is_empty());
        match own.difference(&recorded) {
            Some(BodyDifference::Body(index)) => state.note_desync(path_of(index)),
            Some(BodyDifference::Unnamed) => state.note_desync("physics bodies".into()),
            None => {}
        }
    }
}

/// The fingerprints of the tick that is ending. `None` if it is not to be compared.
fn take_fingerprints(state: &mut PlayState) -> Option<Vec<StateFingerprint>> {
    let recorded = std::mem::take(&mut state.position.moment.fingerprints);
    // A recording that was stopped during its last tick has no fingerprints for it. And whoever has asked
    // to go back may have begun to tidy up.
    let is_cut_short = state.position.is_last_tick() && recorded.is_empty();
    let is_leaving =
        matches!(state.seek, SeekProgress::Requested { tick, .. } if tick < state.position.tick);
    (!is_cut_short && !is_leaving).then_some(recorded)
}
