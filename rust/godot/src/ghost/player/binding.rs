//! Sets one property of the puppet from one channel.

use ghost_core::Value;
use ghost_core::ghost::{Ghost, Track};
use godot::classes::SpriteFrames;
use godot::prelude::*;

use super::reader::{ChannelReader, ChannelValue};
use crate::engine::variant::to_variant;
use crate::ghost::puppet::{GhostStyle, TileNode, ValueRule, VisualProperty};
use crate::ghost::resources::ResourceFinder;

enum BoundProperty {
    Known(StringName),
    Listed(NodePath),
}

/// Properties that need more than to be set.
#[derive(Clone, Copy, PartialEq)]
enum SpecialProperty {
    None,
    /// Physics interpolation must not smooth a jump.
    Pose,
    /// A sheet logs an error for a frame that it does not have.
    SheetFrame,
    /// The sprite must have it, and setting it resets the frame.
    SpriteAnimation,
    /// An absent node is hidden whatever its channel says.
    Visible,
    /// A camera logs an error for a zoom of 0.
    Zoom,
    /// A 3D ghost's own materials are made from it.
    Material,
    /// Another tile set may make scenes of the cells that were plain tiles.
    TileSet,
}

pub(super) struct PropertyBinding {
    node: Gd<Node>,
    property: BoundProperty,
    special: SpecialProperty,
    /// None keeps the property at `found` whenever no animation sets it.
    reader: Option<ChannelReader>,
    /// The value before playback. A recorded one must be of the same type.
    found: Variant,
    shown: Option<ChannelValue>,
    rule: Option<ValueRule>,
    /// For a resource, what each of the channel's values stands for.
    resources: Vec<Variant>,
    /// Whether an animation may overwrite it.
    pub(super) is_animated: bool,
}

impl PropertyBinding {
    pub(super) fn known(
        visual: VisualProperty,
        reader: Option<ChannelReader>,
        is_animated: bool,
    ) -> Self {
        let special = match visual.name() {
            _ if visual.pose_index().is_some() => SpecialProperty::Pose,
            "frame" if visual.node.is_class("Sprite2D") || visual.node.is_class("Sprite3D") => {
                SpecialProperty::SheetFrame
            }
            "animation" => SpecialProperty::SpriteAnimation,
            "visible" => SpecialProperty::Visible,
            "zoom" => SpecialProperty::Zoom,
            "tile_set" => SpecialProperty::TileSet,
            _ if visual.changes_material() => SpecialProperty::Material,
            _ => SpecialProperty::None,
        };
        let found = visual.get();
        Self {
            node: visual.node,
            property: BoundProperty::Known(visual.property),
            special,
            reader,
            found,
            shown: None,
            rule: visual.rule,
            resources: Vec::new(),
            is_animated,
        }
    }

    pub(super) fn listed(node: Gd<Node>, path: NodePath, reader: ChannelReader) -> Self {
        let found = node.get_indexed(&path);
        Self {
            node,
            property: BoundProperty::Listed(path),
            special: SpecialProperty::None,
            reader: Some(reader),
            found,
            shown: None,
            rule: None,
            resources: Vec::new(),
            is_animated: true,
        }
    }

    /// Changes the value that stands in for a missing channel.
    pub(super) fn resting_at(self, found: Variant) -> Self {
        Self { found, ..self }
    }

    /// The recorded names of animations that the sprite does not have.
    pub(super) fn missing_animations<'a>(
        &'a self,
        ghost: &'a Ghost,
    ) -> impl Iterator<Item = &'a str> {
        let reader = self
            .reader
            .as_ref()
            .filter(|_| self.special == SpecialProperty::SpriteAnimation);
        let values = reader.map_or(&[][..], |reader| reader.values(ghost));
        values
            .iter()
            .filter(|value| !self.fits(&to_variant(value)))
            .filter_map(Value::as_str)
    }

    /// Looks up the resources that the channel names, and returns the names of those that it may not
    /// have. `stand_in` takes their place: the live node's own, which is right unless it was swapped.
    pub(super) fn find_resources(
        &mut self,
        ghost: &Ghost,
        finder: &mut ResourceFinder,
        stand_in: Option<Variant>,
    ) -> Vec<Option<String>> {
        let (Some(ValueRule::Resource(class)), Some(reader)) = (self.rule, &self.reader) else {
            return Vec::new();
        };
        let stand_in = stand_in
            .filter(Variant::booleanize)
            .unwrap_or_else(|| self.found.clone());
        let (values, mut missing) = (reader.values(ghost), Vec::new());
        for value in values {
            let found = finder
                .find(value, class)
                .map(|resource| resource.to_variant());
            let found = found.or_else(|| (*value == Value::Nil).then(Variant::nil));
            let is_only_one = values
                .iter()
                .filter(|value| **value != Value::Nil)
                .nth(1)
                .is_none();
            match value.as_str() {
                _ if found.is_some() => {}
                None if is_only_one && stand_in.booleanize() => {}
                path => missing.push(path.map(String::from)),
            }
            self.resources
                .push(found.unwrap_or_else(|| stand_in.clone()));
        }
        missing
    }

    /// Its node, if setting it may undo that node's later bindings: a sprite's frame depends on its
    /// animation and its sheet, and a surface's material on the mesh.
    pub(super) fn resets(&self) -> Option<InstanceId> {
        let resets = self.special == SpecialProperty::SpriteAnimation || self.rule.is_some();
        resets.then(|| self.node_id())
    }

    #[inline]
    pub(super) fn node_id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    pub(super) fn is_visibility(&self) -> bool {
        self.special == SpecialProperty::Visible
    }

    /// Sets the property if it changed since `last_tick` or is `forced`. Returns whether it did.
    #[inline]
    pub(super) fn apply(
        &mut self,
        ghost: &Ghost,
        (last_tick, tick): (f64, f64),
        forced: bool,
        style: Option<&mut GhostStyle>,
    ) -> bool {
        let sample = self
            .reader
            .as_mut()
            .map(|reader| reader.sample(ghost, tick));
        let changed = std::mem::replace(&mut self.shown, sample) != sample;
        if (changed || forced) && self.node.is_instance_valid() {
            let style = style.filter(|_| self.special == SpecialProperty::Material);
            let node = self.node.clone();
            without_style(style, &node, || {
                self.set_sample(ghost, changed.then_some((last_tick, tick)))
            });
        }
        changed || forced
    }

    /// Puts back the value from before playback.
    pub(super) fn undo(mut self) {
        if self.node.is_instance_valid() && self.fits(&self.found) {
            self.set(&self.found.clone());
        }
    }

    fn set_sample(&mut self, ghost: &Ghost, passed: Option<(f64, f64)>) {
        let track = self.reader.as_ref().map(|reader| reader.track(ghost));
        let value = match (self.shown, track) {
            (Some(shown), _) if matches!(self.rule, Some(ValueRule::Resource(_))) => match shown {
                ChannelValue::Step(index) => self.resources.get(index).cloned(),
                ChannelValue::Numbers(_) => None,
            },
            (Some(ChannelValue::Step(index)), Some(Track::Steps(steps)))
                if self.is_too_long(&steps.values()[index]) =>
            {
                None
            }
            (Some(ChannelValue::Numbers(numbers)), _) => {
                from_numbers(numbers, self.found.get_type(), track)
            }
            (Some(ChannelValue::Step(index)), Some(Track::Steps(steps))) => {
                from_value(&steps.values()[index], self.found.get_type())
            }
            _ => Some(self.found.clone()),
        };
        let Some(value) = value.filter(|value| self.fits(value)) else {
            return;
        };
        // Many of these have the engine build something anew, even for the value that they have.
        if let (Some(_), BoundProperty::Known(name)) = (self.rule, &self.property)
            && self.node.get(name) == value
        {
            return;
        }
        self.set(&value);
        let curve = track.and_then(Track::as_curve);
        if self.special == SpecialProperty::Pose
            && passed
                .is_some_and(|(from, to)| curve.is_none_or(|curve| curve.has_cut_between(from, to)))
            && self.node.is_instance_valid()
        {
            self.node.reset_physics_interpolation();
        }
    }

    fn set(&mut self, value: &Variant) {
        match &self.property {
            BoundProperty::Known(name) => self.node.set(name, value),
            BoundProperty::Listed(path) => self.node.set_indexed(path, value),
        }
        if self.special == SpecialProperty::TileSet
            && let Some(mut tiles) = TileNode::new(&self.node)
        {
            tiles.keep_plain_tiles();
        }
    }

    fn fits(&self, value: &Variant) -> bool {
        match self.special {
            SpecialProperty::SheetFrame => {
                let count = |name: &str| self.node.get(name).try_to::<i64>().unwrap_or(1);
                value
                    .try_to::<i64>()
                    .is_ok_and(|frame| (0..count("hframes") * count("vframes")).contains(&frame))
            }
            SpecialProperty::SpriteAnimation => {
                let frames = self.node.get("sprite_frames").try_to::<Gd<SpriteFrames>>();
                frames
                    .is_ok_and(|frames| frames.has_animation(&StringName::from(&value.stringify())))
            }
            SpecialProperty::Zoom => value
                .try_to::<Vector2>()
                .is_ok_and(|zoom| zoom.x.abs().min(zoom.y.abs()) > 1e-4),
            _ => match self.rule {
                Some(ValueRule::Range(least, most)) => value
                    .try_to_relaxed::<f64>()
                    .is_ok_and(|number| (least..=most).contains(&number)),
                _ => true,
            },
        }
    }

    fn is_too_long(&self, value: &Value) -> bool {
        let length = match value {
            Value::Floats(_, numbers) => numbers.len() / 2,
            other => other.as_str().map_or(0, str::len),
        };
        matches!(self.rule, Some(ValueRule::Length(most)) if length > most)
    }
}

/// Runs `change` while a 3D ghost's node has its own materials, and then makes a ghost's of them.
pub(super) fn without_style(
    style: Option<&mut GhostStyle>,
    node: &Gd<Node>,
    change: impl FnOnce(),
) {
    let style = style.and_then(|style| style.remove(node.instance_id()).then_some(style));
    change();
    if let Some(style) = style.filter(|_| node.is_instance_valid()) {
        style.add(node);
    }
}

pub(super) fn from_numbers(
    numbers: [f64; 4],
    wanted: VariantType,
    track: Option<&Track>,
) -> Option<Variant> {
    let [x, y, z, w] = numbers.map(|number| number as f32);
    let width = track?.as_curve()?.kind().width();
    Some(match (wanted, width) {
        (VariantType::FLOAT | VariantType::INT | VariantType::NIL, 1) => numbers[0].to_variant(),
        (VariantType::VECTOR2 | VariantType::NIL, 2) => Vector2::new(x, y).to_variant(),
        (VariantType::VECTOR3 | VariantType::NIL, 3) => Vector3::new(x, y, z).to_variant(),
        (VariantType::VECTOR4 | VariantType::NIL, 4) => Vector4::new(x, y, z, w).to_variant(),
        (VariantType::COLOR, 4) => Color::from_rgba(x, y, z, w).to_variant(),
        (VariantType::QUATERNION, 4) => unit_quaternion([x, y, z, w])?,
        _ => return None,
    })
}

/// None for a value of another type, and for numbers that are not finite.
pub(super) fn from_value(value: &Value, wanted: VariantType) -> Option<Variant> {
    let is_finite = match value {
        Value::Float(number) => (*number as f32).is_finite(),
        Value::Floats(_, numbers) => numbers.iter().all(|number| number.is_finite()),
        _ => true,
    };
    let variant = is_finite.then(|| to_variant(value))?;
    match (variant.get_type(), wanted) {
        (VariantType::QUATERNION, VariantType::QUATERNION) => {
            let Quaternion { x, y, z, w } = variant.try_to().ok()?;
            unit_quaternion([x, y, z, w])
        }
        (VariantType::INT, VariantType::FLOAT) | (_, VariantType::NIL) => Some(variant),
        (found, wanted) => (found == wanted).then_some(variant),
    }
}

fn unit_quaternion(numbers: [f32; 4]) -> Option<Variant> {
    let [x, y, z, w] = glam::Vec4::from_array(numbers).try_normalize()?.to_array();
    Some(Quaternion::new(x, y, z, w).to_variant())
}
