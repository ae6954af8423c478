//! The properties of a class that a run may hold: the engine's list, less the core's exceptions.
//!
//! A recorder reads just these, and a player sets just these, so the table is also what keeps a
//! file from setting anything else. A property's *place* is its index in the table, by which others
//! refer to it.
//!
//! Some properties belong to an object and not to its class, such as a mesh's surface materials, a
//! shader's parameters or a list's items. They have no place. [`PropertyTable::listed_by`] finds
//! them on an object, and [`PropertyTable::find`] knows them by their names alone.
//!
//! A file's plain value passes two checks before it is set. [`ShownProperty::decode`] checks its
//! type and range, and [`ShownProperty::fits`] whether the object can take it in its present state.

use foldhash::HashMap;
use ghost_core::Value;
use ghost_core::ghost::Pose;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::{ClassRules, PropertyRule, PropertyUsage};
use ghost_core::scene::value_rule::{ValueRule, Verdict};
use godot::classes::{
    CanvasItem, Control, GeometryInstance3D, Mesh, MeshInstance3D, RenderingServer, SpriteFrames,
};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};

use super::resources::cycles;
use super::{ClassInfo, DefaultSieve, PropertyInfo};
use crate::engine::spatial::split_3d;
use crate::engine::variant::{to_gstring, to_variant};

/// The parts of a pose, as channels name them. Only 2D has the last.
const POSE: [&str; 4] = ["position", "rotation", "scale", "skew"];

/// The classes whose objects list properties of their own, which only the engine can name.
const HAVE_OWN_LISTS: [&str; 8] = [
    "ItemList",
    "OptionButton",
    "TabBar",
    "GraphNode",
    "GPUParticles3D",
    "ShaderMaterial",
    "LabelSettings",
    "Theme",
];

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
            title => match title
                .strip_prefix("draw_pass_")
                .and_then(|it| it.parse().ok())
            {
                Some(pass) => number("draw_passes") >= Some(pass),
                None => true,
            },
        }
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

/// The properties of one class in one scope, in the order in which they have to be set.
#[derive(Debug)]
pub(crate) struct PropertyTable {
    /// The names of the class and of those that it extends, its own first.
    ancestry: Vec<String>,
    /// For the properties that only some objects list.
    rules: ClassRules,
    /// Those that every object of the class has.
    pub(crate) properties: Vec<ShownProperty>,
    /// Their places, by what channels call them.
    by_title: HashMap<String, usize>,
    /// The same by what scenes call them.
    by_name: HashMap<StringName, usize>,
    /// The places of the pose's parts, in the order of [`POSE`]. None of the three lists below has
    /// them.
    pub(crate) pose: Vec<usize>,
    /// The places of the properties that may change for a moment with no signal to tell of it.
    pub(crate) flashing: Vec<usize>,
    /// The places of those that games change most. In a clip's table they include the flashing
    /// ones.
    pub(crate) common: Vec<usize>,
    /// The places of all properties but the pose's.
    pub(crate) all: Vec<usize>,
    /// Whether only the engine can say which further properties an object has.
    pub(crate) has_own_list: bool,
    /// Finds the properties that are at their defaults. All objects of the class share what it
    /// learns.
    pub(crate) sieve: DefaultSieve,
}

impl PropertyTable {
    /// Keeps those of the class's stored properties that have a type which a file may hold, and
    /// that the core's rules do not exclude. If the class's defaults are not known yet, it makes
    /// one object of the class.
    pub(super) fn new(class: &ClassInfo, scope: CopyScope) -> Self {
        let ancestry = class.ancestry_names();
        let rules = ClassRules::new(&ancestry, scope);
        let is_field = class.is("LineEdit") || class.is("TextEdit");
        let is_spatial = class.is("Node2D") || class.is("Node3D");
        let shown = |(info, default): &(PropertyInfo, Variant)| {
            let values = rule_of_hint(info)?;
            let rule = rules.rule(&info.title)?;
            Some(ShownProperty {
                title: info.title.clone(),
                name: info.name.clone(),
                value_type: info.value_type,
                values: rule.limit.clone().unwrap_or(values),
                rule,
                default: default.clone(),
                is_typed: is_field && info.title == "text",
                pose_part: POSE
                    .iter()
                    .position(|part| is_spatial && *part == info.title),
            })
        };
        let mut found: Vec<_> = class.defaults().iter().filter_map(shown).collect();
        // They come last, as `top_level` changes them.
        if class.is("Node3D") {
            found.extend(pose_3d(&rules));
        }
        let places = |is_wanted: &dyn Fn(&ShownProperty) -> bool| {
            let wanted =
                |place: &usize| found[*place].pose_part.is_none() && is_wanted(&found[*place]);
            (0..found.len()).filter(wanted).collect()
        };
        Self {
            pose: (0..found.len())
                .filter(|it| found[*it].pose_part.is_some())
                .collect(),
            flashing: places(&|it| it.rule.may_flash),
            common: places(&|it| {
                it.rule.usage != PropertyUsage::Rare
                    || (it.rule.may_flash && scope == CopyScope::Scene)
            }),
            all: places(&|_| true),
            by_title: found.iter().map(|it| it.title.clone()).zip(0..).collect(),
            by_name: found.iter().map(|it| it.name.clone()).zip(0..).collect(),
            has_own_list: HAVE_OWN_LISTS.iter().any(|listing| class.is(listing)),
            ancestry: ancestry.into_iter().map(String::from).collect(),
            properties: found,
            rules,
            sieve: DefaultSieve::default(),
        }
    }

    /// The class that it is of.
    pub(crate) fn class_name(&self) -> &str {
        &self.ancestry[0]
    }

    /// The place of the class's own property with this title.
    pub(crate) fn place_of(&self, title: &str) -> Option<usize> {
        self.by_title.get(title).copied()
    }

    /// The place of the class's own property that the engine calls `name`.
    pub(super) fn place_of_name(&self, name: &StringName) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The property with this title, be it the class's or one that only some objects list. `None`
    /// means that a run may not set it, so `title` may come from a file.
    pub(crate) fn find(&self, title: &str) -> Option<ShownProperty> {
        match self.place_of(title) {
            Some(place) => Some(self.properties[place].clone()),
            None => self.listed(title),
        }
    }

    /// The properties that `object` has besides its class's, each with whether a scene would store it.
    ///
    /// The engine's own list is slow to get. It is asked for only where nothing else can tell, and
    /// may then run a script's `_get_property_list`.
    pub(crate) fn listed_by(&self, object: &Gd<Object>) -> Vec<(ShownProperty, bool)> {
        let is = |class: &str| self.ancestry.iter().any(|known| known == class);
        let mut titles = Vec::new();
        // Nearly no canvas item has a material, and casting each to find that out is slow.
        let material = self
            .place_of("material")
            .map(|place| &self.properties[place].name);
        let is_bare_item =
            is("CanvasItem") && material.is_some_and(|name| !object.get(name).booleanize());
        if self.has_own_list || (!is_bare_item && has_instance_parameters(object, is)) {
            let all = PropertyInfo::all_of(object).into_iter();
            // It lists those that it has no use for too, with no usage.
            let all = all.filter(|it| it.is_stored() || it.has_usage(PropertyUsageFlags::EDITOR));
            titles.extend(all.map(|info| (info.is_stored(), info.title)));
        } else if is("MeshInstance3D") {
            // Asking the engine for its list would take a hundred times as long.
            let node = object.clone().cast::<MeshInstance3D>();
            let surfaces = 0..node.get_surface_override_material_count();
            titles.extend(surfaces.map(|it| (true, format!("surface_material_override/{it}"))));
            if let Some(mut mesh) = node.get_mesh().filter(|it| it.is_class("ArrayMesh")) {
                for shape in 0..node.get_blend_shape_count() {
                    let name = mesh.call("get_blend_shape_name", vslice![shape]);
                    titles.push((true, format!("blend_shapes/{name}")));
                }
            }
        } else if is("ArrayMesh") {
            let surfaces = 0..object.clone().cast::<Mesh>().get_surface_count();
            titles.extend(surfaces.map(|it| (true, format!("surface_{it}/material"))));
        }
        let shown = |(is_stored, title): (bool, String)| Some((self.listed(&title)?, is_stored));
        titles.into_iter().filter_map(shown).collect()
    }

    /// Describes a property that only some objects list, if the core's rules allow one of this
    /// title.
    ///
    /// A player has to know such a property before the object lists it, so its name alone says what
    /// it takes.
    fn listed(&self, title: &str) -> Option<ShownProperty> {
        /// A part of a title, and the class of resource that it takes, or `""` for plain values.
        /// The first row that matches counts, so a blend shape may have "material" or "icon" in its
        /// name.
        #[rustfmt::skip]
        const RESOURCES: [(&str, &str); 8] = [
            ("instance_shader_parameters/", ""), ("shader_parameter/", "Texture"), ("blend_shapes/", ""),
            ("material", "Material"), ("draw_pass_", "Mesh"), ("/styles/", "StyleBox"), ("/fonts/", "Font"),
            ("icon", "Texture2D"),
        ];
        if !self.rules.is_listed_by_object(title) || self.place_of(title).is_some() {
            return None;
        }
        let rule = self.rules.rule(title)?;
        // A theme's colour or constant may have "icon" in its name too.
        let is_theme_value = ["/colors/", "/constants/", "/font_sizes/"]
            .iter()
            .any(|it| title.contains(it));
        let class = RESOURCES
            .iter()
            .find(|(part, _)| title.contains(part) && !is_theme_value);
        let (value_type, values) = match class.map_or("", |row| row.1) {
            "" => (
                VariantType::NIL,
                rule.limit.clone().unwrap_or(ValueRule::FLOATS),
            ),
            // A uniform may be a number as well.
            "Texture" => (VariantType::NIL, ValueRule::of_resource_hint("Texture")),
            class => (VariantType::OBJECT, ValueRule::of_resource_hint(class)),
        };
        Some(ShownProperty {
            title: title.to_owned(),
            name: StringName::from(&to_gstring(title)),
            value_type,
            rule,
            values,
            default: if title.starts_with("blend_shapes/") {
                0.0.to_variant()
            } else {
                Variant::nil()
            },
            pose_part: None,
            is_typed: false,
        })
    }
}

/// What the engine's type and hint allow, unless no file may hold a value of that kind.
fn rule_of_hint(info: &PropertyInfo) -> Option<ValueRule> {
    use VariantType as T;
    let hint = info.hint_text.as_str();
    Some(match (info.value_type, info.hint) {
        (T::OBJECT, PropertyHint::RESOURCE_TYPE) => ValueRule::of_resource_hint(hint),
        (T::INT, PropertyHint::RANGE) => ValueRule::of_range_hint(hint),
        (T::INT, PropertyHint::ENUM) => ValueRule::of_enum_hint(hint),
        (T::INT, PropertyHint::NONE) | (T::VECTOR2I | T::VECTOR3I | T::VECTOR4I | T::RECT2I, _) => {
            ValueRule::INTS
        }
        (T::INT, _) => ValueRule::MASKS,
        (T::STRING, PropertyHint::FILE | PropertyHint::DIR | PropertyHint::GLOBAL_FILE) => {
            return None;
        }
        (
            T::STRING
            | T::STRING_NAME
            | T::NODE_PATH
            | T::PACKED_INT32_ARRAY
            | T::PACKED_FLOAT32_ARRAY,
            _,
        )
        | (T::PACKED_VECTOR2_ARRAY | T::PACKED_VECTOR3_ARRAY | T::PACKED_COLOR_ARRAY, _) => {
            ValueRule::LISTS
        }
        (plain, _) if (T::BOOL.ord..=T::COLOR.ord).contains(&plain.ord) => ValueRule::FLOATS,
        _ => return None,
    })
}

/// The position, rotation and scale of a `Node3D`. A scene stores the transform whole and a run its
/// parts, so these are not among the class's stored properties.
fn pose_3d(rules: &ClassRules) -> Vec<ShownProperty> {
    let names = ["position", "quaternion", "scale"];
    let part = |(part, default): (usize, Variant)| {
        Some(ShownProperty {
            rule: rules.rule(POSE[part])?,
            title: POSE[part].to_owned(),
            name: names[part].into(),
            value_type: default.get_type(),
            values: ValueRule::FLOATS,
            default,
            pose_part: Some(part),
            is_typed: false,
        })
    };
    let defaults = pose_parts(Transform3D::IDENTITY);
    defaults.into_iter().enumerate().filter_map(part).collect()
}

/// Whether a shader of `object` has an `instance uniform`. The server is asked only if there is a
/// shader at all, as asking makes it catch up with the frame.
///
/// `is` says whether the object's class is or extends the one named.
fn has_instance_parameters(object: &Gd<Object>, is: impl Fn(&str) -> bool) -> bool {
    let is_shader = |material: Option<Gd<godot::classes::Material>>| {
        material.is_some_and(|material| material.is_class("ShaderMaterial"))
    };
    if is("CanvasItem") {
        let item = object.clone().cast::<CanvasItem>();
        return is_shader(item.get_material())
            && !RenderingServer::singleton()
                .canvas_item_get_instance_shader_parameter_list(item.get_canvas_item())
                .is_empty();
    }
    if !is("GeometryInstance3D") {
        return false;
    }
    let geometry = object.clone().cast::<GeometryInstance3D>();
    let has_shader = is_shader(geometry.get_material_override())
        || is_shader(geometry.get_material_overlay())
        || geometry
            .clone()
            .try_cast::<MeshInstance3D>()
            .is_ok_and(|mesh| {
                (0..mesh.get_surface_override_material_count())
                    .any(|it| is_shader(mesh.get_active_material(it)))
            });
    has_shader
        && !RenderingServer::singleton()
            .instance_geometry_get_shader_parameter_list(geometry.get_instance())
            .is_empty()
}
