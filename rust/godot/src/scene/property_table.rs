//! The properties of a class that a run may hold: the engine's list, less the core's exceptions.
//!
//! A recorder reads just these, and a player sets just these, so the table is also what keeps a
//! file from setting anything else. A property's *place* is its index in the table, by which others
//! refer to it.
//!
//! Some properties belong to an object and not to its class, such as a mesh's surface materials, a
//! shader's parameters or a list's items. They have no place. [`PropertyTable::listed_by`] finds
//! them on an object, and [`PropertyTable::find`] knows them by their names alone.

use foldhash::HashMap;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::properties::{ClassRules, PropertyUsage};
use ghost_core::scene::value_rule::ValueRule;
use godot::classes::{CanvasItem, GeometryInstance3D, Mesh, MeshInstance3D, RenderingServer};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};

use super::{ClassInfo, DefaultSieve, PropertyInfo, ResourceMemo, ShownProperty, pose_parts};
use crate::engine::variant::to_gstring;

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
    /// What the engine has said of those, for each resource.
    own_lists: ResourceMemo<Vec<(ShownProperty, bool)>>,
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
            own_lists: ResourceMemo::default(),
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
        // Whether a node's property is stored depends on its value, which no signal tells of.
        if !self.has_own_list || !object.instance_id().is_ref_counted() {
            return self.ask_for_list(object);
        }
        let find = || {
            let resource = object.clone().try_cast().ok();
            // Outside the editor, a material does not tell when its shader's uniforms change.
            let shader = object.get("shader").try_to().ok();
            let signals = [
                resource.zip(Some("property_list_changed")),
                shader.zip(Some("changed")),
            ];
            (
                self.ask_for_list(object),
                signals.into_iter().flatten().collect(),
            )
        };
        self.own_lists.answer(object.instance_id(), find).to_vec()
    }

    /// [`Self::listed_by`], as the engine has it now.
    fn ask_for_list(&self, object: &Gd<Object>) -> Vec<(ShownProperty, bool)> {
        let is = |class: &str| self.ancestry.iter().any(|known| known == class);
        let mut titles = Vec::new();
        // Nearly no canvas item has a material, and casting each to find that out is slow.
        let material = self
            .place_of("material")
            .map(|place| &self.properties[place].name);
        let is_bare_item =
            is("CanvasItem") && material.is_some_and(|name| !object.get(name).booleanize());
        let has_parameters = !is_bare_item && has_instance_parameters(object, is);
        if is("GPUParticles3D") && !has_parameters {
            // The first pass is in the table.
            let passes = 2..=object.get("draw_passes").try_to().unwrap_or(1);
            titles.extend(passes.map(|it| (true, format!("draw_pass_{it}"))));
        } else if self.has_own_list || has_parameters {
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
