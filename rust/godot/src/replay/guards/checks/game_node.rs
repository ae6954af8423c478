//! Which values of a node are the game's state, as opposed to its looks.
//!
//! A node is described once, as it arrives: its place if rules may depend on that, the few engine
//! properties that hold state, and all variables of its script. From then on each value is read by
//! its index.

use std::rc::{Rc, Weak};

use ghost_core::replay::state_checks::{CheckedNode, Texts, ValueReading};
use godot::classes::{CanvasItem, Script};
use godot::prelude::*;

use super::hashing::{Fractions, Hashing, hash_floats};
use super::paths::NodePaths;
use super::scripts::ScriptVariables;
use crate::engine::gdext::raw_object::RawObject;
use crate::replay::guards::edition_1::is_moving_body;
use crate::scene::{ClassInfo, ScriptVariable};

/// The engine's properties that hold state, by class. The rest of a node is how it looks or sounds,
/// or is set up once, or shows in a transform or a variable as soon as it matters.
const STATE_PROPERTIES: [(&str, &str); 11] = [
    ("Label", "text"),
    ("RichTextLabel", "text"),
    ("Label3D", "text"),
    ("Button", "text"),
    ("BaseButton", "button_pressed"),
    ("BaseButton", "disabled"),
    ("Range", "value"),
    ("ItemList", "item_count"),
    ("TileMapLayer", "tile_map_data"),
    ("TileMap", "layer_0/tile_data"),
    ("GridMap", "data"),
];

/// Where one value of a node comes from.
#[derive(Debug, Clone)]
enum NodeValue {
    /// The global transform of something that collides.
    Transform2d(RawObject<CanvasItem>),
    /// The same in 3D.
    Transform3d(RawObject<Node3D>),
    /// The position and rotation of a node with a script. Its scale is taken for looks.
    Place2d(RawObject<Node2D>),
    /// The same in 3D.
    Place3d(RawObject<Node3D>),
    /// One of the engine's properties, or a script's static variable.
    Property(StringName),
    /// The length of a field's text, which is all that a replay has of it.
    TextLength,
    /// The script's variable with this index.
    Variable(usize),
}

/// A node of the game that has some state.
pub(super) struct GameNode {
    /// The node, or for static variables the script.
    object: RawObject<Object>,
    /// Alive while `Hashing::present` has the node. A node that is moved in the tree loses it, and
    /// arrives again as another `GameNode`.
    presence: Weak<()>,
    /// Its path when it arrived, by which a playback pairs it with the file's node.
    path: String,
    /// The name of each of `values`. Those that are no property are in brackets.
    names: Vec<String>,
    values: Vec<NodeValue>,
    /// What `NodeValue::Variable` indexes.
    script: Option<Rc<ScriptVariables>>,
    /// Whether physics moves it. Its first value, the transform, is then read on every tick.
    is_body: bool,
    /// Ignored for a camera, whose script's floats and vectors are taken for its shake and lag.
    fractions: Fractions,
}

impl GameNode {
    /// Describes a node that has arrived, and marks it as present. `None` for one that only draws
    /// or sounds.
    pub fn of(
        node: &Gd<Node>,
        class: &ClassInfo,
        paths: &mut NodePaths,
        hashing: &mut Hashing,
    ) -> Option<Self> {
        let object = RawObject::new(node).upcast::<Object>();
        let script = hashing.scripts.of_object(object);
        // A camera shakes and lags, and no rule should depend on that.
        let is_camera = class.is("Camera2D") || class.is("Camera3D");
        let has_place = script.is_some() && !is_camera;
        let mut values = Vec::new();
        let mut add = |name: &str, value| values.push((name.to_owned(), value));
        // The place comes first, as the core takes a body's first value for its transform.
        if class.is("CollisionObject2D") {
            add(
                "(transform)",
                NodeValue::Transform2d(RawObject::new(&node.clone().cast())),
            );
        } else if class.is("CollisionObject3D") {
            add(
                "(transform)",
                NodeValue::Transform3d(RawObject::new(&node.clone().cast())),
            );
        } else if has_place && class.is("Node2D") {
            add(
                "(position or rotation)",
                NodeValue::Place2d(RawObject::new(&node.clone().cast())),
            );
        } else if has_place && class.is("Node3D") {
            add(
                "(position or rotation)",
                NodeValue::Place3d(RawObject::new(&node.clone().cast())),
            );
        }
        for (_, property) in STATE_PROPERTIES.iter().filter(|(owner, _)| class.is(owner)) {
            add(property, NodeValue::Property((*property).into()));
        }
        // `STATE_PROPERTIES` has the first layer, and each further one is a property of its own.
        if class.is("TileMap") {
            let layers = node
                .clone()
                .call("get_layers_count", &[])
                .try_to()
                .unwrap_or(0);
            for name in (1..layers).map(|layer: i64| format!("layer_{layer}/tile_data")) {
                add(&name, NodeValue::Property((&name).into()));
            }
        }
        if class.is("LineEdit") || class.is("TextEdit") {
            add("text", NodeValue::TextLength);
        }
        for (index, variable) in script.iter().flat_map(|it| &it.variables).enumerate() {
            add(&variable.title, NodeValue::Variable(index));
        }
        if values.is_empty() {
            return None;
        }
        let presence = Rc::downgrade(hashing.present.entry(node.instance_id()).or_default());
        let (names, values) = values.into_iter().unzip();
        Some(Self {
            object,
            presence,
            path: paths.of(RawObject::new(node))?.to_owned(),
            names,
            values,
            script,
            is_body: is_moving_body(class),
            fractions: if is_camera {
                Fractions::Ignored
            } else {
                Fractions::Checked
            },
        })
    }

    /// A script's static variables, as the values of a node. `None` if it has none that can be read
    /// without running it.
    pub fn of_statics(script: &Gd<Script>, hashing: &mut Hashing) -> Option<Self> {
        let mut statics = ScriptVariable::statics_of(script);
        statics.retain(|it| !it.has_getter);
        if statics.is_empty() {
            return None;
        }
        let values = statics
            .into_iter()
            .map(|it| (it.property.title, NodeValue::Property(it.property.name)));
        let (names, values) = values.unzip();
        Some(Self {
            object: RawObject::new(script).upcast(),
            presence: Rc::downgrade(hashing.present.entry(script.instance_id()).or_default()),
            path: script.get_path().to_string(),
            names,
            values,
            script: None,
            is_body: false,
            fractions: Fractions::Checked,
        })
    }

    /// The value as Godot has it. `None` if a getter has freed the node.
    fn variant(&self, value: usize, hashing: &mut Hashing) -> Option<Variant> {
        Some(match &self.values[value] {
            NodeValue::Transform2d(node) => node.get_global_transform()?.to_variant(),
            NodeValue::Transform3d(node) => node.get_global_transform()?.to_variant(),
            NodeValue::Place2d(node) => {
                varray![node.get_position()?, node.get_rotation()?].to_variant()
            }
            NodeValue::Place3d(node) => {
                varray![node.get_position()?, node.to_gd()?.get_rotation()].to_variant()
            }
            NodeValue::Property(name) => self.object.get(name)?,
            NodeValue::TextLength => {
                (self.object.get(&"text".into())?.stringify().len() as i64).to_variant()
            }
            NodeValue::Variable(index) => {
                hashing
                    .scripts
                    .read(self.object, self.script.as_ref()?, *index)?
            }
        })
    }

    /// Hashes a transform or a place by typed calls, with no `Variant`, since most values are
    /// those. `None` for any other value, and for a freed node.
    fn hash_of_place(&self, value: usize) -> Option<u64> {
        Some(match self.values[value] {
            NodeValue::Transform2d(node) => {
                let Transform2D { a, b, origin } = node.get_global_transform()?;
                hash_floats([a, b, origin].map(|it| it.to_array()).as_flattened())
            }
            NodeValue::Transform3d(node) => {
                let Transform3D { basis, origin } = node.get_global_transform()?;
                let [a, b, c] = basis.rows;
                hash_floats([a, b, c, origin].map(|it| it.to_array()).as_flattened())
            }
            NodeValue::Place2d(node) => {
                let Vector2 { x, y } = node.get_position()?;
                hash_floats(&[x, y, node.get_rotation()? as f32])
            }
            NodeValue::Place3d(node) => {
                let parts = [node.get_position()?, node.to_gd()?.get_rotation()];
                hash_floats(parts.map(|it| it.to_array()).as_flattened())
            }
            _ => return None,
        })
    }
}

impl CheckedNode for GameNode {
    type Context = Hashing;

    fn path(&self) -> &str {
        &self.path
    }

    fn value_names(&self) -> &[String] {
        &self.names
    }

    fn is_body(&self) -> bool {
        self.is_body
    }

    fn is_present(&self) -> bool {
        self.presence.strong_count() > 0
    }

    fn read(&self, value: usize, texts: Texts, hashing: &mut Hashing) -> ValueReading {
        if let Some(hash) = self.hash_of_place(value) {
            return ValueReading {
                hash,
                ..ValueReading::default()
            };
        }
        let variant = self.variant(value, hashing).unwrap_or_default();
        hashing.read(&variant, texts, self.fractions)
    }

    fn show(&self, value: usize, hashing: &mut Hashing) -> String {
        const LONGEST: usize = 120;
        let variant = self.variant(value, hashing).unwrap_or_default();
        variant.to_string().chars().take(LONGEST).collect()
    }
}
