//! Reads one property on each tick, and reports it when it changes.

use ghost_core::Value;
use ghost_core::ghost::capture::{ChannelId, ChannelUnit, GhostCapture, split_basis_2d};
use godot::classes::AnimationNodeStateMachinePlayback;
use godot::prelude::*;

use crate::engine::spatial::Spatial;
use crate::engine::variant::to_value;
use crate::ghost::puppet::{VisualProperty, pose_parts};

/// A new value for a channel, and whether it jumps there.
pub(super) type ChannelChange = (ChannelId, Value, bool);

pub(super) enum ReadMethod {
    Property(StringName),
    Path(NodePath),
    /// Whether the node shows. One that was freed does not.
    Visible(StringName),
    /// Position, rotation or scale, by index, of a node that ignores its parent. Its copy does not.
    TopLevel(usize),
    /// The current state of the state machine whose playback is this parameter.
    State(StringName),
    /// Asks `SReplay` or `Input`.
    Action(StringName, Variant),
}

pub(super) struct PropertySource {
    pub(super) object: Gd<Object>,
    pub(super) reading: ReadMethod,
}

impl PropertySource {
    pub(super) fn of(visual: &VisualProperty) -> Self {
        let is_top_level = visual.node.get("top_level").booleanize();
        let reading = match visual.pose_index() {
            Some(index) if is_top_level => ReadMethod::TopLevel(index),
            _ if visual.name() == "visible" => ReadMethod::Visible(visual.property.clone()),
            _ => ReadMethod::Property(visual.property.clone()),
        };
        Self {
            object: visual.node.clone().upcast(),
            reading,
        }
    }

    pub(super) fn read(&mut self) -> Option<Variant> {
        if !self.object.is_instance_valid() {
            return matches!(self.reading, ReadMethod::Visible(_)).then(|| false.to_variant());
        }
        Some(match &self.reading {
            ReadMethod::Property(name) | ReadMethod::Visible(name) => self.object.get(name),
            ReadMethod::Path(path) => self.object.get_indexed(path),
            ReadMethod::TopLevel(index) => {
                pose_in_parent(self.object.clone().try_cast().ok()?)?[*index].clone()
            }
            ReadMethod::State(name) => {
                let playback = self
                    .object
                    .get(name)
                    .try_to::<Gd<AnimationNodeStateMachinePlayback>>();
                playback.ok()?.get_current_node().to_variant()
            }
            ReadMethod::Action(method, action) => {
                self.object.call(method, std::slice::from_ref(action))
            }
        })
    }
}

pub(super) struct PropertySampler {
    id: ChannelId,
    source: PropertySource,
    last: Variant,
    /// Set while an animation sets the property, which it will do again on the ghost.
    pub(super) is_animated: bool,
}

impl PropertySampler {
    /// Adds a channel that starts at `first`. Fails if that cannot be stored.
    pub(super) fn new(
        capture: &mut GhostCapture,
        (channel, measure): (String, ChannelUnit),
        source: PropertySource,
        rest: Option<Variant>,
        first: Variant,
    ) -> ghost_core::Result<Self> {
        let rest = rest.and_then(|rest| to_value(&rest).ok());
        let id = capture.add(channel, measure, rest, to_value(&first)?);
        Ok(Self {
            id,
            source,
            last: first,
            is_animated: false,
        })
    }

    pub(super) fn read(&mut self, changes: &mut Vec<ChannelChange>) {
        if let Some(value) = (!self.is_animated).then(|| self.source.read()).flatten() {
            // Arrays and dictionaries change in place, so the one from last time says nothing.
            let is_shared = value.get_type().ord >= VariantType::DICTIONARY.ord;
            if is_shared || value != self.last {
                changes.extend(to_value(&value).ok().map(|value| (self.id, value, false)));
                self.last = value;
            }
        }
    }
}

/// What the numbers of a channel of `node` are, going by the steps of its name after the colon.
pub(super) fn measure(node: &Gd<Node>, name: &str) -> ChannelUnit {
    let (property, _) = name.split_once(':').unwrap_or((name, ""));
    match property.rsplit('/').next().unwrap_or(property) {
        "position" | "offset" if node.is_class("Skeleton3D") && name.contains('/') => {
            ChannelUnit::Position(unit(Some(node.clone())))
        }
        "position" | "offset" => ChannelUnit::Position(unit(node.get_parent())),
        "global_position" => ChannelUnit::Position(1.0),
        "rotation" | "global_rotation" | "quaternion" => ChannelUnit::Rotation,
        "scale" => ChannelUnit::Scale,
        _ => ChannelUnit::Plain,
    }
}

/// How many pixels or metres a unit inside `node` is.
fn unit(node: Option<Gd<Node>>) -> f64 {
    f64::from(match node.and_then(Spatial::new) {
        Some(Spatial::TwoD(node)) => {
            let transform = node.get_global_transform();
            transform.a.length().max(transform.b.length())
        }
        Some(Spatial::ThreeD(node)) => node
            .get_global_basis()
            .to_cols()
            .map(Vector3::length)
            .into_iter()
            .fold(0.0, f32::max),
        None => 1.0,
    })
    .max(1e-3)
}

fn pose_in_parent(node: Gd<Node>) -> Option<[Variant; 3]> {
    let parent = node
        .get_parent()
        .filter(|parent| parent.is_inside_tree())
        .and_then(Spatial::new);
    match (parent?, Spatial::new(node)?) {
        (Spatial::TwoD(parent), Spatial::TwoD(node)) => {
            let outer =
                Some(parent.get_global_transform()).filter(|outer| outer.determinant() != 0.0)?;
            let Transform2D { a, b, origin } = outer.affine_inverse() * node.get_global_transform();
            let (scale, angle) =
                split_basis_2d(glam::Mat2::from_cols_array(&[a.x, a.y, b.x, b.y]), 0.0);
            Some([
                origin.to_variant(),
                angle.to_variant(),
                Vector2::new(scale.x, scale.y).to_variant(),
            ])
        }
        (Spatial::ThreeD(parent), Spatial::ThreeD(node)) => {
            let outer = Some(parent.get_global_transform())
                .filter(|outer| outer.basis.determinant() != 0.0)?;
            Some(pose_parts(
                outer.affine_inverse() * node.get_global_transform(),
            ))
        }
        _ => None,
    }
}
