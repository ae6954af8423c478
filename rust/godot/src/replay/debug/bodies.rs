//! Looking for bodies whose position is not a number, and for characters that fall without end.
//!
//! Neither raises an error in the engine, so a search would not notice them otherwise. A character
//! is a `CharacterBody2D` or `CharacterBody3D`, and the core's `Fall` judges its way down.

use std::collections::{BTreeMap, HashSet};

use ghost_core::debug::{Fall, Problem, ProblemKind};
use godot::prelude::*;

/// The nodes that are looked at every few ticks: those that collide and are not static, and 2D and
/// 3D nodes with a script.
#[derive(Default)]
pub(super) struct BodyWatch {
    /// Each body, the oldest first, and how it is falling if it is a character.
    bodies: BTreeMap<InstanceId, Option<Fall>>,
    /// The ids of the problems that were found. An id names the kind of body, so that a hundred
    /// bullets with one fault are one problem.
    found: HashSet<String>,
}

impl BodyWatch {
    /// Call it for each node that enters the tree.
    pub fn follow(&mut self, node: &Gd<Node>) {
        let is = |class: &str| {
            ["2D", "3D"]
                .iter()
                .any(|it| node.is_class(&format!("{class}{it}")))
        };
        if is("CollisionObject") && !is("StaticBody") || is("Node") && node.get_script().is_some() {
            let fall = is("CharacterBody").then(Fall::default);
            self.bodies.insert(node.instance_id(), fall);
        }
    }

    /// The problems that are new after `tick`, when the run has lasted `seconds`. A body that has
    /// one is not looked at again.
    pub fn check(&mut self, tick: u32, seconds: f64) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.bodies.retain(|id, fall| {
            let node = Gd::<Node>::try_from_instance_id(*id).ok();
            // One that comes back into the tree is followed anew.
            let Some(node) = node.filter(|it| it.is_inside_tree()) else {
                return false;
            };
            let position = node.get("global_position");
            // In 2D, y grows downwards.
            let (is_finite, height, depth) = match position.try_to::<Vector2>() {
                Ok(flat) => (flat.is_finite(), -flat.y, Fall::DEPTH_2D),
                Err(_) => {
                    let solid = position.try_to::<Vector3>().unwrap_or_default();
                    (solid.is_finite(), solid.y, Fall::DEPTH_3D)
                }
            };
            let (kind, what) = if !is_finite {
                (
                    ProblemKind::NotANumber,
                    "has a position that is not a number",
                )
            } else if let Some(fall) = fall
                && has_gravity(&node)
                && fall.is_endless(seconds, height, depth)
            {
                (ProblemKind::Fall, "falls without end")
            } else {
                return true;
            };
            let id = format!("{} {what}", origin_of(&node));
            if self.found.insert(id.clone()) {
                let text = format!("{} {what}", node.get_path());
                problems.push(Problem {
                    tick,
                    kind,
                    id,
                    text,
                });
            }
            // The body is dropped from the list, as it would have the same problem at every look.
            false
        });
        problems
    }
}

/// Whether a character that sinks is falling. One that floats is seen from above, and one on a
/// floor is walking down a slope.
fn has_gravity(character: &Gd<Node>) -> bool {
    const MOTION_MODE_GROUNDED: i64 = 0;
    character.get("motion_mode").try_to::<i64>().ok() == Some(MOTION_MODE_GROUNDED)
        && !character.clone().call("is_on_floor", &[]).booleanize()
}

/// What all instances of a kind of body have in common: the scene, else the script, else the class.
fn origin_of(node: &Gd<Node>) -> GString {
    let script = node.get_script().map(|script| script.get_path());
    let names = [Some(node.get_scene_file_path()), script];
    let name = names.into_iter().flatten().find(|name| !name.is_empty());
    name.unwrap_or_else(|| node.get_class())
}
