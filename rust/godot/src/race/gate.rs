//! The `GhostGate2D` and `GhostGate3D` classes. They only hold a shape: the race does the timing.
//!
//! Godot gives the two no common parent, so each declares the same constants, and [`GateNode`] lets the
//! race treat them alike.

use ghost_core::race::{Gate, GateRole};
use glam::{DAffine3, DMat3, DVec2, DVec3};
use godot::classes::Engine;
use godot::prelude::*;

use super::affine::to_affine;
use super::warnings::that_apply;
use crate::engine::misuse::misuse;
use crate::engine::spatial::Spatial;

/// The values of the public `ROLE_` constants, which scenes store.
const CHECKPOINT: i32 = 0;
const START: i32 = 1;
const FINISH: i32 = 2;
const LAP_LINE: i32 = 3;

/// A line that starts, splits or finishes the laps of the `GhostRace` that is its parent.
///
/// It lies along its y axis and is crossed towards +x. Checkpoints are passed in tree order. A gate
/// is geometry, not physics: it cuts the path that the player took in each tick, so it needs no
/// collision layer, cannot be tunnelled through, and knows the very moment of the crossing.
#[derive(GodotClass)]
#[class(init, tool, base = Node2D)]
pub struct GhostGate2D {
    /// What crossing it does: one of the `ROLE_` constants.
    #[export(enum = (Checkpoint = 0, Start = 1, Finish = 2, LapLine = 3))]
    #[var(set)]
    role: i32,
    /// The length of the line, with the gate's origin in its middle.
    #[export(range = (1.0, 2000.0, 1.0, or_greater, suffix = "px"))]
    #[var(set)]
    #[init(val = 200.0)]
    width: f32,
    base: Base<Node2D>,
}

#[godot_api]
impl GhostGate2D {
    /// Takes a split. A lap counts only if it passes every checkpoint, in tree order.
    #[constant]
    const ROLE_CHECKPOINT: i32 = CHECKPOINT;
    /// Starts a lap.
    #[constant]
    const ROLE_START: i32 = START;
    /// Finishes the lap.
    #[constant]
    const ROLE_FINISH: i32 = FINISH;
    /// Finishes one lap and starts the next.
    #[constant]
    const ROLE_LAP_LINE: i32 = LAP_LINE;

    /// Sets `role`.
    #[func]
    fn set_role(&mut self, role: i32) {
        if is_role(&self.base().clone().upcast(), role) {
            self.role = role;
            show_new_count(&self.base().clone().upcast());
            self.base_mut().update_configuration_warnings();
        }
    }

    /// Sets `width`.
    #[func]
    fn set_width(&mut self, width: f32) {
        self.width = width;
        self.base_mut().update_configuration_warnings();
    }
}

#[godot_api]
impl INode2D for GhostGate2D {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(&self.base().clone().upcast(), self.width)
    }
}

/// A rectangle that starts, splits or finishes the laps of the `GhostRace` that is its parent.
///
/// It lies in its xy plane and is crossed towards -z. Checkpoints are passed in tree order. A gate
/// is geometry, not physics: it cuts the path that the player took in each tick, so it needs no
/// collision layer, cannot be tunnelled through, and knows the very moment of the crossing.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct GhostGate3D {
    /// What crossing it does: one of the `ROLE_` constants.
    #[export(enum = (Checkpoint = 0, Start = 1, Finish = 2, LapLine = 3))]
    #[var(set)]
    role: i32,
    /// The rectangle's width and height, with the gate's origin in its middle.
    #[export]
    #[var(set)]
    #[init(val = Vector2::new(10.0, 6.0))]
    size: Vector2,
    base: Base<Node3D>,
}

#[godot_api]
impl GhostGate3D {
    /// Takes a split. A lap counts only if it passes every checkpoint, in tree order.
    #[constant]
    const ROLE_CHECKPOINT: i32 = CHECKPOINT;
    /// Starts a lap.
    #[constant]
    const ROLE_START: i32 = START;
    /// Finishes the lap.
    #[constant]
    const ROLE_FINISH: i32 = FINISH;
    /// Finishes one lap and starts the next.
    #[constant]
    const ROLE_LAP_LINE: i32 = LAP_LINE;

    /// Sets `role`.
    #[func]
    fn set_role(&mut self, role: i32) {
        if is_role(&self.base().clone().upcast(), role) {
            self.role = role;
            show_new_count(&self.base().clone().upcast());
            self.base_mut().update_configuration_warnings();
            self.base_mut().update_gizmos();
        }
    }

    /// Sets `size`.
    #[func]
    fn set_size(&mut self, size: Vector2) {
        self.size = size;
        self.base_mut().update_configuration_warnings();
        self.base_mut().update_gizmos();
    }
}

#[godot_api]
impl INode3D for GhostGate3D {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(&self.base().clone().upcast(), self.size.x.min(self.size.y))
    }
}

/// A gate of either class. Its methods borrow the gate, which must not have been freed.
#[derive(Clone)]
pub(super) enum GateNode {
    TwoD(Gd<GhostGate2D>),
    ThreeD(Gd<GhostGate3D>),
}

impl GateNode {
    /// The gates among a node's children, in tree order. They stay alive until those children change.
    pub fn children_of(race: &Gd<Node>) -> Vec<Self> {
        let gate = |node: Gd<Node>| match node.try_cast() {
            Ok(gate) => Some(Self::TwoD(gate)),
            Err(node) => node.try_cast().ok().map(Self::ThreeD),
        };
        race.get_children().iter_shared().filter_map(gate).collect()
    }

    pub fn spatial(&self) -> Spatial {
        match self {
            Self::TwoD(gate) => Spatial::TwoD(gate.clone().upcast()),
            Self::ThreeD(gate) => Spatial::ThreeD(gate.clone().upcast()),
        }
    }

    /// Its role, given how many checkpoints come before it.
    pub fn role(&self, checkpoints_before: usize) -> GateRole {
        let role = match self {
            Self::TwoD(gate) => gate.bind().role,
            Self::ThreeD(gate) => gate.bind().role,
        };
        match role {
            START => GateRole::Start,
            FINISH => GateRole::Finish,
            LAP_LINE => GateRole::LapLine,
            _ => GateRole::Checkpoint(checkpoints_before),
        }
    }

    /// Whether it takes a split, and so counts towards `gate_count`.
    pub fn is_checkpoint(&self) -> bool {
        self.role(0) == GateRole::Checkpoint(0)
    }

    /// The gate as it stands at this moment, in the core's terms. It must be in the tree. A 2D gate
    /// is a rectangle of endless height.
    pub fn read(&self, checkpoints_before: usize) -> Gate {
        // The core's gates are crossed towards +x, and their width lies along y.
        let (axes, size) = match self {
            Self::TwoD(gate) => (
                DMat3::IDENTITY,
                DVec2::new(gate.bind().width.into(), f64::INFINITY),
            ),
            Self::ThreeD(gate) => (
                DMat3::from_cols(DVec3::NEG_Z, DVec3::X, DVec3::Y),
                glam::Vec2::from(gate.bind().size.to_array()).as_dvec2(),
            ),
        };
        let spatial = self.spatial();
        Gate {
            id: spatial.node().instance_id().to_i64() as u64,
            role: self.role(checkpoints_before),
            to_local: (to_affine(&spatial) * DAffine3::from_mat3(axes)).inverse(),
            size,
        }
    }
}

/// Has the inspector read the gate count of a gate's race again, once the gate is no longer borrowed.
fn show_new_count(gate: &Gd<Node>) {
    if Engine::singleton().is_editor_hint()
        && let Some(mut race) = gate.get_parent()
    {
        race.call_deferred("notify_property_list_changed", &[]);
    }
}

/// Whether `role` is one of the constants. If not, that is reported as a misuse.
fn is_role(gate: &Gd<Node>, role: i32) -> bool {
    let is_role = (CHECKPOINT..=LAP_LINE).contains(&role);
    if !is_role {
        misuse(gate, &format!("{role} is no role. Use a ROLE_ constant."));
    }
    is_role
}

/// What the editor says of a gate of either class. `shortest_side` is its width, or in 3D its height if
/// that is less.
fn warnings(gate: &Gd<Node>, shortest_side: f32) -> PackedStringArray {
    let race = gate.get_parent().filter(|it| it.is_class("GhostRace"));
    let gates = race.as_ref().map(GateNode::children_of).unwrap_or_default();
    let own = gates.iter().find(|it| it.spatial().node() == *gate);
    let is_lone_lap_line = own.is_some_and(|own| own.role(0) == GateRole::LapLine)
        && !gates.iter().any(GateNode::is_checkpoint);
    let warnings = [
        (
            race.is_none(),
            "A gate does nothing unless it is a child of a GhostRace. Move it under one.",
        ),
        (
            shortest_side <= 0.0,
            "Nothing can pass this gate. Give it a size above 0.",
        ),
        (
            is_lone_lap_line,
            "Driving round the end of this line and crossing it again would be a lap. Add a checkpoint on the far side of the circuit.",
        ),
    ];
    that_apply(warnings)
}
