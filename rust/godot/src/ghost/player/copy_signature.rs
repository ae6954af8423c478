//! Tells whether the copy of a character that was made for one run will do for the next.
//!
//! A player keeps its copy from one run to the next. Runs differ in the scene that they wear and in
//! the nodes that they add, so a signature lists those parts of a plan. A copy of a level is
//! changed in place instead, and needs none.

use std::rc::Rc;

use ghost_core::scene::classes::CopyScope;

use crate::ghost::puppet::PuppetPlan;
use crate::scene::{ClassInfo, SceneBlueprint};

/// The parts in which two copies of one target can differ. A copy serves every run for which these
/// are the same. The default stands for a ghost that the game built.
#[derive(Default, PartialEq)]
pub(super) struct CopySignature {
    scope: Option<CopyScope>,
    /// Parents first.
    parts: Vec<PartSignature>,
}

/// What tells one node of a copy from another that could be in its place.
#[derive(PartialEq)]
struct PartSignature {
    key: String,
    /// Its class and its [`SceneBlueprint::origin_id`]. The address is only compared.
    origin: (*const ClassInfo, usize),
    /// Whether it is no part of the character as such, and was added during a run.
    is_added: bool,
}

impl CopySignature {
    pub(super) fn of(plan: &PuppetPlan) -> Self {
        // A character's copy can be made as its level loads, before the game has given it all its parts.
        let is_character = plan.scope != CopyScope::Scene;
        let telling = plan.part.all().filter(|part| {
            part.node().is_none() || part.is_added || (is_character && part.shows(plan.scope))
        });
        let signature = |part: &SceneBlueprint| PartSignature {
            key: part.key.clone(),
            origin: (Rc::as_ptr(&part.class), part.origin_id()),
            is_added: part.is_added,
        };
        Self {
            scope: Some(plan.scope),
            parts: telling.map(signature).collect(),
        }
    }
}
