//! Tells whether the copy that was made for one run will do for the next, whole or in part.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ghost_core::scene::channel_name::parent_and_step;
use ghost_core::scene::classes::CopyScope;

use crate::ghost::puppet::PuppetPlan;
use crate::scene::{ClassInfo, SceneBlueprint};

/// The parts of a copy that do not come from the live character. A copy serves every run for which
/// these are the same.
#[derive(Default, PartialEq)]
pub(super) struct CopySignature {
    scope: Option<CopyScope>,
    /// Parents first.
    parts: Vec<PartSignature>,
}

#[derive(PartialEq)]
struct PartSignature {
    key: String,
    /// Its class and its [`SceneBlueprint::origin_id`]. The address is only compared.
    origin: (*const ClassInfo, usize),
    is_added: bool,
}

impl CopySignature {
    pub(super) fn of(plan: &PuppetPlan) -> Self {
        let from_elsewhere = plan
            .part
            .all()
            .filter(|part| part.node().is_none() || part.is_added);
        let signature = |part: &SceneBlueprint| PartSignature {
            key: part.key.clone(),
            origin: (Rc::as_ptr(&part.class), part.origin_id()),
            is_added: part.is_added,
        };
        Self {
            scope: Some(plan.scope),
            parts: from_elsewhere.map(signature).collect(),
        }
    }

    /// The keys of the nodes that the copy of a level can keep for a clip with the signature `next`.
    /// `None` unless they differ only in what was added to the level.
    pub(super) fn kept_keys<'a>(&self, next: &'a Self) -> Option<HashSet<&'a str>> {
        let before: HashMap<_, _> = self
            .parts
            .iter()
            .map(|part| (part.key.as_str(), part))
            .collect();
        let mut kept = HashSet::new();
        for part in &next.parts {
            let has_parent = part.key.is_empty() || kept.contains(parent_and_step(&part.key).0);
            if has_parent && before.get(part.key.as_str()) == Some(&part) {
                kept.insert(part.key.as_str());
            } else if has_parent && !part.is_added {
                return None;
            }
        }
        (kept.contains("") && [self.scope, next.scope] == [Some(CopyScope::Scene); 2])
            .then_some(kept)
    }
}
