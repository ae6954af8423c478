//! Sets one property of the puppet, or of a resource that it shows, from one channel.
//!
//! Each value is a stranger's, so it is set only if it has the property's type, keeps its rule and
//! suits the object as that is now. Anything else leaves the property as it was. A value is set
//! when it changes, and again whenever something earlier in the pose may have overwritten it.
//!
//! Resources are looked up and costs are charged once, in [`ValueDriver::add_to`], so a pose never
//! loads anything. Other kinds use this driver too, for bones, blend amounts and the properties of
//! resources.

use ghost_core::Value;
use ghost_core::ghost::{Ghost, Track};
use ghost_core::scene::reader::{ChannelReader, ChannelValue};
use ghost_core::scene::value_rule::Verdict;
use ghost_core::value::FloatShape;
use godot::prelude::*;

use crate::engine::gdext::raw_object::RawObject;
use crate::engine::spatial::Spatial;
use crate::engine::variant::to_variant;
use crate::kinds::pose::PosedNode;
use crate::kinds::tiles::keep_plain_tiles;
use crate::kinds::{ApplyPhase, Driver, Posing, RunBinding};
use crate::scene::{PuppetNode, ShownProperty, typed_variant};

/// What a driver sets, which decides how its values are checked.
enum DrivenProperty {
    /// One of a table's, whose rules its values must keep.
    Shown(ShownProperty),
    /// One that a kind has found by itself, such as a bone's position.
    Plain(StringName),
    /// One that the game listed.
    Path(NodePath),
}

/// What else happens when a property is set, which later drivers of the pose have to be told of.
#[derive(Clone, Copy, PartialEq)]
enum SideEffect {
    None,
    /// It is a part of the pose, and physics interpolation must not smooth a jump of it.
    Moves,
    /// It may show a node that is away.
    Shows,
    /// It may undo the node's later properties, as choosing a sprite's animation resets its frame.
    Resets,
    /// It may undo later properties as `Resets` does, and a 3D ghost's look is made from it.
    ChangesLook,
    /// Another tile set may make scenes of the cells that were plain tiles.
    ChangesTiles,
}

/// Keeps one property at its channel's value.
pub(crate) struct ValueDriver {
    /// The game may free it.
    object: RawObject<Object>,
    /// Keeps a resource alive while no node has it.
    _resource: Option<Gd<Resource>>,
    property: DrivenProperty,
    /// The one phase in which it is applied, as [`Driver::phases`] gives that.
    phase: &'static [ApplyPhase],
    side_effect: SideEffect,
    /// The node, if the property is its position. Most of what a run changes is a position, and
    /// this sets it with a direct call and no variant.
    moved: Option<PosedNode>,
    /// The channel. With `None`, the property is kept at `found` whenever no animation sets it.
    reader: Option<ChannelReader>,
    /// The value before playback, unless [`Self::rest_at`] gave another. It is what `undo` sets.
    /// Where the property has no type of its own, a curve's numbers take this value's.
    found: Variant,
    /// The channel's value at the last pose. `None` before the first, and always without a channel.
    shown: Option<ChannelValue>,
    /// For each of the channel's values, the resource that it stands for, or `None` for a plain
    /// value. Empty for a property that takes no resource.
    resources: Vec<Option<Variant>>,
    /// Whether an animation may overwrite it.
    is_animated: bool,
    /// How many levels below the copy's root its node is, which is how far up a path may lead.
    depth: usize,
}

impl ValueDriver {
    /// For one of the properties of a node's table. With no `reader` it only keeps the property at
    /// its rest, against animations and what the live character had.
    ///
    /// Add it with [`Self::add_to`], which finds its resources and charges for it.
    pub(crate) fn of_node(
        node: &PuppetNode,
        property: ShownProperty,
        reader: Option<ChannelReader>,
    ) -> Self {
        let phase: &[_] = match property.title.as_str() {
            "hframes" | "vframes" => &[ApplyPhase::Sheets],
            // A container scrolls no further than its contents reach, and they are laid out only
            // after the pose. So this is set in each frame, until it holds.
            "scroll_horizontal" | "scroll_vertical" => &[ApplyPhase::Effects],
            _ => &[ApplyPhase::Properties],
        };
        let side_effect = match property.title.as_str() {
            _ if phase == [ApplyPhase::Effects] => SideEffect::None,
            _ if property.pose_part.is_some() => SideEffect::Moves,
            "visible" => SideEffect::Shows,
            "tile_set" => SideEffect::ChangesTiles,
            _ if property.changes_material() => SideEffect::ChangesLook,
            title if title == "animation" || !property.is_basic() => SideEffect::Resets,
            _ => SideEffect::None,
        };
        Self {
            side_effect,
            moved: (property.pose_part == Some(0))
                .then(|| Spatial::new(node.node.clone()))
                .flatten()
                .as_ref()
                .map(PosedNode::of),
            phase,
            depth: node.key.split_terminator('/').count(),
            ..Self::new(
                &node.node,
                property.get(&node.node),
                DrivenProperty::Shown(property),
                reader,
            )
        }
    }

    /// For a property of a resource that is the clip's own.
    pub(crate) fn of_resource(
        resource: &Gd<Resource>,
        property: ShownProperty,
        reader: ChannelReader,
    ) -> Self {
        Self {
            side_effect: SideEffect::Resets,
            _resource: Some(resource.clone()),
            ..Self::new(
                resource,
                resource.get(&property.name),
                DrivenProperty::Shown(property),
                Some(reader),
            )
        }
    }

    /// For a property that any finite value of its type suits, such as a bone's pose or a blend
    /// amount. The caller vouches for `name`, which no table is asked about.
    pub(crate) fn of_plain(
        node: &Gd<Node>,
        name: StringName,
        reader: Option<ChannelReader>,
        phase: &'static [ApplyPhase],
    ) -> Self {
        Self {
            phase,
            ..Self::new(node, node.get(&name), DrivenProperty::Plain(name), reader)
        }
    }

    /// For an entry of the player's `properties`, which may be a part of a property or a script's.
    pub(super) fn of_path(node: Gd<Node>, path: NodePath, reader: ChannelReader) -> Self {
        Self {
            // The tracks that animations have for such a path are not known, so any may overwrite
            // it.
            is_animated: true,
            ..Self::new(
                &node,
                node.get_indexed(&path),
                DrivenProperty::Path(path),
                Some(reader),
            )
        }
    }

    /// Says that an animation may overwrite it.
    ///
    /// It is then set again whenever an animation changes. Drivers in the phase of sheets are never
    /// forced, so an animated sheet moves to that of properties.
    pub(crate) fn mark_animated(&mut self) {
        self.is_animated = true;
        if self.phase == [ApplyPhase::Sheets] {
            self.phase = &[ApplyPhase::Properties];
        }
    }

    /// Changes the value that holds where the run has no channel.
    pub(crate) fn rest_at(&mut self, rest: Variant) {
        self.found = rest;
    }

    /// The recorded names of animations that the sprite does not have.
    pub(super) fn missing_animations(&self, ghost: &Ghost) -> Vec<String> {
        let values = self.reader.iter().flat_map(|reader| reader.values(ghost));
        let missing = values.filter(|value| !self.fits(&to_variant(value)));
        missing
            .filter_map(Value::as_str)
            .map(String::from)
            .collect()
    }

    /// Looks up what the channel's values name and cost, reports what cannot be had, and adds it to
    /// `binding`. `key` is its node's, and `owner` is what a message calls that.
    ///
    /// A driver that costs too much is not added at all.
    pub(crate) fn add_to(mut self, binding: &mut RunBinding, key: &str, owner: &str) {
        let (DrivenProperty::Shown(property), Some(reader)) = (&self.property, &self.reader) else {
            return binding.add(self);
        };
        let (values, name) = (reader.values(binding.ghost), &property.title);
        // A curve may reach any value, so it is charged for the dearest that the rule lets through.
        let cost = match reader.track(binding.ghost) {
            Track::Steps(_) => values.iter().map(|value| property.cost_of(value)).max(),
            Track::Curve(_) => Some(property.cost_of(&Value::Float(f64::MAX))),
        };
        if !binding.resources.afford(cost.unwrap_or(0)) {
            return binding
                .channels
                .report(format!("the {name} of {owner}, which costs too much"));
        }
        if property.resource_classes().is_some() {
            self.resources = self.find_resources(property, values, binding, (key, owner));
        } else if binding.target.is_clip() {
            let is_refused = |value: &Value| {
                *value != Value::Nil && property.rule_for(value).judge(value) == Verdict::Refused
            };
            if values.iter().any(is_refused) {
                binding
                    .channels
                    .report(format!("the {name} of {owner}, which is out of range"));
            }
        }
        binding.add(self);
    }

    /// Looks up the resource that each of `values` names, and reports those that are missing.
    ///
    /// The live node's own resource takes the place of a missing one, or else the copy's own does.
    /// That is right unless the resource was swapped during the run.
    fn find_resources(
        &self,
        property: &ShownProperty,
        values: &[Value],
        binding: &mut RunBinding,
        (key, owner): (&str, &str),
    ) -> Vec<Option<Variant>> {
        let classes = property.resource_classes().unwrap_or_default();
        // With only one resource in the channel, it was never swapped for another.
        let is_only_one = values
            .iter()
            .filter(|it| **it != Value::Nil)
            .nth(1)
            .is_none();
        // A shader's parameter may be a number as well as a resource's.
        let takes_numbers =
            property.value_type == VariantType::NIL && self.found.get_type() != VariantType::OBJECT;
        let find = |value: &Value| {
            match value {
                Value::Nil => return Some(Variant::nil()),
                Value::String(_) | Value::NodePath(_) | Value::Array(_) => {}
                Value::Int(_) if !takes_numbers => {}
                _ => return None,
            }
            if let Some(found) = binding.resources.find(value, classes) {
                return Some(found.to_variant());
            }
            let live = binding
                .live_nodes
                .find(key)
                .map(|live| live.get(&property.name));
            let is_usable = |it: &Variant| {
                let resource = it.try_to::<Gd<Resource>>();
                resource.is_ok_and(|it| {
                    classes.iter().any(|class| it.is_class(class))
                        && !it.is_class("ViewportTexture")
                })
            };
            let substitute = live.filter(is_usable);
            let refused = binding.resources.refused_paths.pop();
            match (value, refused) {
                (Value::String(path), _) => binding.channels.report(path.clone()),
                (_, Some(path)) => binding.channels.report(path),
                // A ghost's own scene is as good as the live character, and a level's is not.
                _ if is_only_one
                    && (substitute.is_some()
                        || (self.found.booleanize() && !binding.target.is_clip())) => {}
                _ => binding.channels.report(format!(
                    "a {} of {owner} that was made in code",
                    property.title
                )),
            }
            Some(substitute.unwrap_or_else(|| self.found.clone()))
        };
        values.iter().map(find).collect()
    }

    /// With no side effect, in the phase of properties.
    fn new<T: Inherits<Object>>(
        object: &Gd<T>,
        found: Variant,
        property: DrivenProperty,
        reader: Option<ChannelReader>,
    ) -> Self {
        Self {
            object: RawObject::new(object).upcast(),
            _resource: None,
            property,
            phase: &[ApplyPhase::Properties],
            side_effect: SideEffect::None,
            moved: None,
            reader,
            found,
            shown: None,
            resources: Vec::new(),
            is_animated: false,
            depth: 0,
        }
    }

    /// Whether it has to be set although its channel has not changed, as something else may have set
    /// it.
    fn is_forced(&self, phase: ApplyPhase, pose: &Posing) -> bool {
        match phase {
            ApplyPhase::Sheets => false,
            ApplyPhase::Effects => true,
            ApplyPhase::Bones => pose.are_animations_stale(),
            _ => {
                pose.has_jumped
                    || (pose.has_animation_changed && self.is_animated)
                    // A node's drivers are in a row and in the table's order, so only the last
                    // entry can be of this node.
                    || pose.reset_nodes.last() == Some(&self.object.id())
                    || (pose.has_presence_changed && self.side_effect == SideEffect::Shows)
            }
        }
    }

    /// The checked value for the last pose, or `found` if there is no channel. `None` if the file's
    /// value is refused.
    fn value(&self, ghost: &Ghost) -> Option<Variant> {
        let (Some(shown), Some(reader)) = (self.shown, &self.reader) else {
            return Some(self.found.clone());
        };
        let wanted = match &self.property {
            DrivenProperty::Shown(property) if property.value_type != VariantType::NIL => {
                property.value_type
            }
            _ => self.found.get_type(),
        };
        let (sampled, index) = match shown {
            ChannelValue::Numbers(numbers) => {
                (Some(curve_value(numbers, wanted, reader.track(ghost))?), 0)
            }
            ChannelValue::Step(index) => (None, index),
        };
        if sampled.is_none()
            && let Some(Some(resource)) = self.resources.get(index)
        {
            return Some(resource.clone());
        }
        let value = sampled
            .as_ref()
            .unwrap_or_else(|| &reader.values(ghost)[index]);
        match (&self.property, value) {
            (DrivenProperty::Shown(_), Value::NodePath(path))
                if !stays_inside(path, self.depth) =>
            {
                None
            }
            (DrivenProperty::Shown(property), _) => property.decode(value),
            _ => typed_variant(value, wanted),
        }
    }

    /// Sets what the run has at the last sample, if the object can take it.
    fn set_value(&self, ghost: &Ghost) {
        if let (Some(node), Some(ChannelValue::Numbers([x, y, z, _]))) = (self.moved, self.shown) {
            // A curve's numbers are finite.
            return node.set_position(Vector3::new(x as f32, y as f32, z as f32));
        }
        let Some(value) = self.value(ghost).filter(|value| self.fits(value)) else {
            return;
        };
        // Many of these have the engine build something anew, even for the value that they have.
        if let DrivenProperty::Shown(property) = &self.property
            && !property.is_basic()
            && self.object.get(&property.name).as_ref() == Some(&value)
        {
            return;
        }
        self.set(&value);
    }

    /// Sets a value that has been checked. It may run the script of a ghost that the game built.
    fn set(&self, value: &Variant) {
        match &self.property {
            DrivenProperty::Shown(ShownProperty { name, .. }) | DrivenProperty::Plain(name) => {
                self.object.set(name, value);
            }
            DrivenProperty::Path(path) => {
                if let Some(mut object) = self.object.to_gd() {
                    object.set_indexed(path, value);
                }
            }
        }
        if self.side_effect == SideEffect::ChangesTiles
            && let Some(node) = self.node()
        {
            keep_plain_tiles(&node);
        }
    }

    /// Whether the object can take `value` as it is now, for a property where that depends on the
    /// object.
    fn fits(&self, value: &Variant) -> bool {
        match &self.property {
            DrivenProperty::Shown(property) if property.depends_on_object() => self
                .object
                .to_gd()
                .is_some_and(|object| property.fits(&object, value)),
            _ => true,
        }
    }

    /// `None` if the object is a resource, or has been freed.
    fn node(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.object.id()).ok()
    }

    /// Whether the value has jumped since the last pose. Every change of a channel that is no curve
    /// does.
    fn has_passed_cut(&self, pose: &Posing) -> bool {
        let curve = self
            .reader
            .as_ref()
            .and_then(|it| it.track(pose.ghost).as_curve());
        curve.is_none_or(|curve| curve.has_cut_between(pose.last_tick, pose.tick))
    }
}

impl Driver for ValueDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        self.phase
    }

    fn apply(&mut self, phase: ApplyPhase, pose: &mut Posing) {
        let ghost = pose.ghost;
        let sample = self.reader.as_mut().map(|it| it.sample(ghost, pose.tick));
        let has_changed = std::mem::replace(&mut self.shown, sample) != sample;
        if !has_changed && !self.is_forced(phase, pose) {
            return;
        }
        match self.side_effect {
            SideEffect::ChangesLook => {
                if let Some(node) = self.node() {
                    pose.with_own_look(&node, || self.set_value(ghost));
                }
            }
            _ => self.set_value(ghost),
        }
        match self.side_effect {
            // A sheet of another size moves its frame, so all is set again.
            _ if phase == ApplyPhase::Sheets => pose.has_jumped = true,
            SideEffect::None => {}
            SideEffect::Moves => {
                if has_changed
                    && self.has_passed_cut(pose)
                    && let Some(mut node) = self.node()
                {
                    node.reset_physics_interpolation();
                }
            }
            SideEffect::Shows => pose.may_have_shown = true,
            SideEffect::Resets | SideEffect::ChangesLook | SideEffect::ChangesTiles => {
                pose.reset_nodes.push(self.object.id());
            }
        }
        pose.has_overwritten |= self.is_animated;
    }

    /// Another property may have been put back first, so even this value has to suit the object.
    fn undo(&mut self, _: &Ghost) {
        if self.fits(&self.found) {
            self.set(&self.found);
        }
    }
}

/// A curve's `numbers` as a value. The curve's width chooses the shape, and `wanted` only decides
/// between an int and a float, or among the types with four numbers.
///
/// The result need not be of the type `wanted`, so it still has to be checked. `None` if `track` is
/// no curve.
pub(crate) fn curve_value(numbers: [f64; 4], wanted: VariantType, track: &Track) -> Option<Value> {
    let width = track.as_curve()?.kind().width();
    let shape = match (wanted, width) {
        (VariantType::INT, 1) => return Some(Value::Int(numbers[0].round() as i64)),
        (_, 1) => return Some(Value::Float(numbers[0])),
        (_, 2) => FloatShape::Vector2,
        (_, 3) => FloatShape::Vector3,
        (VariantType::COLOR, _) => FloatShape::Color,
        (VariantType::QUATERNION, _) => FloatShape::Quaternion,
        _ => FloatShape::Vector4,
    };
    Some(Value::Floats(
        shape,
        numbers[..width].iter().map(|it| *it as f32).collect(),
    ))
}

/// Whether `path`, from a node `depth` levels below a copy's root, never leaves that copy.
fn stays_inside(path: &str, depth: usize) -> bool {
    let follow = |depth: usize, step: &str| match step {
        ".." => depth.checked_sub(1),
        "" | "." => Some(depth),
        // Where a unique name is cannot be told from here, so nothing may lead up from it.
        _ if step.starts_with('%') => Some(0),
        _ => Some(depth + 1),
    };
    // What follows a colon names a property of the last node.
    let nodes = path.split(':').next().unwrap_or_default();
    !nodes.starts_with('/') && nodes.split('/').try_fold(depth, follow).is_some()
}
