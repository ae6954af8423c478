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
    /// The character's own parts, parents first.
    own: Vec<PartSignature>,
    /// Those that the run adds, with all under them.
    added: Vec<PartSignature>,
}

/// What tells one node of a copy from another that could be in its place.
#[derive(PartialEq)]
struct PartSignature {
    key: String,
    /// Its class and its [`SceneBlueprint::origin_id`]. The address is only compared.
    origin: (*const ClassInfo, usize),
}

impl CopySignature {
    pub(super) fn of(plan: &PuppetPlan) -> Self {
        let mut signature = Self {
            scope: Some(plan.scope),
            ..Self::default()
        };
        signature.add(&plan.part, plan.scope);
        signature
    }

    /// Whether both are of copies that differ at most in what their runs add.
    pub(super) fn has_own_parts_of(&self, other: &Self) -> bool {
        self.scope.is_some() && (self.scope, &self.own) == (other.scope, &other.own)
    }

    /// Notes `part` and all under it.
    fn add(&mut self, part: &SceneBlueprint, scope: CopyScope) {
        if part.is_added {
            return self.added.extend(part.all().map(PartSignature::of));
        }
        // A copy can be made as its level loads, before the game has given the character all its parts.
        if part.node().is_none() || part.shows(scope) {
            self.own.push(PartSignature::of(part));
        }
        for child in &part.children {
            self.add(child, scope);
        }
    }
}

impl PartSignature {
    fn of(part: &SceneBlueprint) -> Self {
        Self {
            key: part.key.clone(),
            origin: (Rc::as_ptr(&part.class), part.origin_id()),
        }
    }
}
