//! One property of a [`PropertyTable`](super::PropertyTable), and what a file may set it to.
//!
//! A file's plain value passes two checks before it is set. [`ShownProperty::decode`] checks its
//! type and range, and [`ShownProperty::fits`] whether the object can take it in its present state.

use ghost_core::Value;
use ghost_core::ghost::Pose;
use ghost_core::scene::properties::{PropertyRule, PropertyUsage};
use ghost_core::scene::value_rule::{ValueRule, Verdict};
use godot::classes::{Control, SpriteFrames};
use godot::prelude::*;

use super::resources::cycles;
use crate::engine::spatial::split_3d;
use crate::engine::variant::to_variant;

/// One property that a recorder reads and a player may set.
#[derive(Debug, Clone)]
pub(crate) struct ShownProperty {
    /// Its channel's name after the colon.
    pub(crate) title: String,
    /// What the engine calls it, which differs only for a 3D rotation.
    pub(crate) name: StringName,
    /// Nil where only an object can tell, as for a shader's parameter.
    pub(crate) value_type: VariantType,
    /// What the core's exceptions say of it.
    pub(crate) rule: PropertyRule,
    /// What a file may set it to: the rule's limit, or else what the engine's type and hint allow.
    pub(crate) values: ValueRule,
    /// What a new object has.
    pub(crate) default: Variant,
    /// Which part of a 2D or 3D node's pose it is: 0 for the position, 1 for the rotation, 2 for
    /// the scale and 3 for the skew. `None` for any other property, and for all of a control's.
    pub(crate) pose_part: Option<usize>,
    /// Whether it is what the player has typed into a field, which may be private.
    pub(crate) is_typed: bool,
}

impl ShownProperty {
    /// Whether it is set even on a ghost that the game built.
    pub(crate) fn is_basic(&self) -> bool {
        self.rule.usage == PropertyUsage::Basic
    }

    /// The classes that it takes, if it may hold a resource.
    pub(crate) fn resource_classes(&self) -> Option<&[String]> {
        match &self.values {
            ValueRule::Resource(classes) => Some(classes),
            _ => None,
        }
    }

    /// Whether a 3D ghost's own materials and tint have to be made again after it is set.
    pub(crate) fn changes_material(&self) -> bool {
        let is_look = |class: &String| class.contains("Material") || class == "Mesh";
        self.resource_classes()
            .is_some_and(|it| it.iter().any(is_look))
            || (!self.is_basic() && self.title == "modulate")
    }

    /// Whether an animation that sets it on the character is sure to do so on the ghost.
    ///
    /// A recorder leaves such a property unread while the animation plays. The others are recorded
    /// all the same, as a ghost's animations may lose their tracks for them.
    pub(crate) fn follows_animations(&self) -> bool {
        !self.changes_material() && self.title != "top_level"
    }

    /// Its value on `node`.
    pub(crate) fn get(&self, node: &Gd<Node>) -> Variant {
        // A mirrored 3D node's own rotation and scale need not make up its transform.
        if let Some(part @ 1..) = self.pose_part
            && self.value_type != VariantType::FLOAT
            && let Ok(node) = node.clone().try_cast::<Node3D>()
        {
            return pose_parts(node.get_transform())[part].clone();
        }
        if !self.is_among_passes(&node.clone().upcast()) {
            return self.default.clone();
        }
        node.get(&self.name)
    }

    /// The rule that `value` is judged by. A property with neither a fixed type nor a limit, such
    /// as a shader's parameter, gets the general rule for the type of `value`.
    pub(crate) fn rule_for(&self, value: &Value) -> &ValueRule {
        match (self.value_type, &self.rule.limit, value) {
            (VariantType::NIL, None, Value::Int(_) | Value::Ints(..)) => {
                &ValueRule::Range(-2e9, 2e9)
            }
            (VariantType::NIL, None, Value::String(_)) => &ValueRule::LISTS,
            (VariantType::NIL, None, _) => &ValueRule::FLOATS,
            _ => &self.values,
        }
    }

    /// What the engine spends on `value`, in sprites. It is 0 unless the core's table of limits
    /// gives the property a price.
    pub(crate) fn cost_of(&self, value: &Value) -> usize {
        let size = self.rule_for(value).size_of(value);
        size.checked_div(self.rule.units_per_cost as usize)
            .unwrap_or(0)
    }

    /// A file's plain value as the engine takes it, unless it is of another type or breaks the rule.
    ///
    /// A number that the rule clamps is given clamped. Resources are not looked up here.
    pub(crate) fn decode(&self, value: &Value) -> Option<Variant> {
        if *value == Value::Nil {
            // That takes back a theme override or a shader's parameter.
            return self.default.is_nil().then(Variant::nil);
        }
        match self.rule_for(value).judge(value) {
            Verdict::Accepted => typed_variant(value, self.value_type),
            Verdict::Clamped(number) => typed_variant(&Value::Float(number), self.value_type),
            Verdict::Refused => None,
        }
    }

    /// Whether [`Self::fits`] may refuse a value. That check takes longer than setting the value,
    /// so a driver skips it where this is false.
    pub(crate) fn depends_on_object(&self) -> bool {
        !matches!(
            self.value_type,
            VariantType::FLOAT | VariantType::COLOR | VariantType::QUATERNION
        ) && self.pose_part.is_none()
    }

    /// Whether `object`, as it is now, takes `value` without logging an error.
    ///
    /// It covers the setters whose range depends on other properties, the one value by which a
    /// viewport could be made too large, and a resource that would hold itself. Any other property passes.
    pub(crate) fn fits(&self, object: &Gd<Object>, value: &Variant) -> bool {
        if value.get_type() == VariantType::OBJECT
            && object.instance_id().is_ref_counted()
            && let Ok(inner) = value.try_to::<Gd<Resource>>()
            && !cycles::may_hold(object.instance_id(), &inner)
        {
            return false;
        }
        let number = |name: &str| object.get(name).try_to::<i64>().ok();
        let is_below = |count: i64| {
            value
                .try_to::<i64>()
                .is_ok_and(|it| (-1..count).contains(&it))
        };
        let count = |method: &str| object.clone().call(method, &[]).try_to().unwrap_or(0);
        match self.title.as_str() {
            // An animated sprite has no sheet, and any frame passes.
            "frame" => number("hframes")
                .zip(number("vframes"))
                .is_none_or(|(columns, rows)| {
                    value
                        .try_to::<i64>()
                        .is_ok_and(|frame| (0..columns * rows).contains(&frame))
                }),
            "animation" => (object.get("sprite_frames").try_to::<Gd<SpriteFrames>>())
                .is_ok_and(|frames| frames.has_animation(&StringName::from(&value.stringify()))),
            // A 2D camera refuses a zoom of about zero on either axis.
            "zoom" => value
                .try_to::<Vector2>()
                .ok()
                .is_none_or(|it| it.x.abs().min(it.y.abs()) > 1e-4),
            // Tabs refuse -1 unless they may be deselected.
            "current_tab" => is_below(count("get_tab_count")) && *value != (-1).to_variant(),
            "selected" if object.is_class("OptionButton") => is_below(count("get_item_count")),
            "visible_instance_count" => is_below(number("instance_count").unwrap_or(0) + 1),
            // A `MultiMesh` takes these only while it has no instances.
            "transform_format" | "use_colors" | "use_custom_data" => {
                number("instance_count") == Some(0)
            }
            "buffer" => {
                let flag = |name: &str| 4 * i64::from(object.get(name).booleanize());
                // Floats for each instance: 8 for a 2D transform or 12 for a 3D one, and 4 each for
                // a colour and for custom data.
                let stride =
                    8 + flag("transform_format") + flag("use_colors") + flag("use_custom_data");
                let wanted = stride * number("instance_count").unwrap_or(0);
                (value.try_to::<PackedFloat32Array>()).is_ok_and(|it| it.len() as i64 == wanted)
            }
            "stretch" | "stretch_shrink" if object.is_class("SubViewportContainer") => {
                let shrink = value
                    .try_to::<i32>()
                    .ok()
                    .or(object.get("stretch_shrink").try_to().ok());
                shrink >= Some(least_shrink(&object.clone().cast()))
            }
            // A container that stretches its viewport decides that one's size.
            "size" if object.is_class("SubViewport") => {
                let parent = object.clone().cast::<Node>().get_parent();
                !parent.is_some_and(|parent| parent.get("stretch").booleanize())
            }
            _ => self.is_among_passes(object),
        }
    }

    /// False for a draw pass that an emitter does not have, which it logs an error about.
    fn is_among_passes(&self, object: &Gd<Object>) -> bool {
        let pass = self
            .title
            .strip_prefix("draw_pass_")
            .and_then(|it| it.parse::<i64>().ok());
        pass.is_none_or(|pass| {
            object
                .get("draw_passes")
                .try_to()
                .is_ok_and(|count: i64| pass <= count)
        })
    }
}

/// `value` as a variant of the type `wanted`, of which nil takes any. None for another type, and for
/// numbers that are not finite.
pub(crate) fn typed_variant(value: &Value, wanted: VariantType) -> Option<Variant> {
    let is_finite = match value {
        Value::Float(number) => (*number as f32).is_finite(),
        Value::Floats(_, numbers) => numbers.iter().all(|number| number.is_finite()),
        _ => true,
    };
    let variant = is_finite.then(|| to_variant(value))?;
    match (variant.get_type(), wanted) {
        (VariantType::QUATERNION, VariantType::QUATERNION) => {
            let Quaternion { x, y, z, w } = variant.try_to().ok()?;
            let [x, y, z, w] = glam::Vec4::new(x, y, z, w).try_normalize()?.to_array();
            Some(Quaternion::new(x, y, z, w).to_variant())
        }
        (VariantType::INT, VariantType::FLOAT)
        | (VariantType::STRING, VariantType::STRING_NAME)
        | (VariantType::STRING_NAME, VariantType::STRING)
        | (_, VariantType::NIL) => Some(variant),
        (found, wanted) => (found == wanted).then_some(variant),
    }
}

/// The least `stretch_shrink` at which a container's viewport is no larger than a large screen. Its
/// size follows from much that a file may set, and the viewport takes memory for each pixel.
pub(crate) fn least_shrink(container: &Gd<Control>) -> i32 {
    const MOST_PIXELS: f32 = 4096.0;
    let size = container.get_size();
    (size.x.max(size.y) / MOST_PIXELS).ceil() as i32
}

/// The position, the rotation as a quaternion, and the scale of a 3D transform. One that cannot be
/// split gives those of the identity.
pub(crate) fn pose_parts(transform: Transform3D) -> [Variant; 3] {
    let pose = split_3d(transform).unwrap_or(Pose::IDENTITY);
    let vector =
        |vector: glam::DVec3| Vector3::from_array(vector.as_vec3().to_array()).to_variant();
    let [x, y, z, w] = pose.rotation.as_quat().to_array();
    [
        vector(pose.position),
        Quaternion::new(x, y, z, w).to_variant(),
        vector(pose.scale),
    ]
}
