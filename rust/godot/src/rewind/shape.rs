//! What there is to keep of an object, worked out once for each class and script.
//!
//! It is every stored property and every script variable. The tables here list the exceptions.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::motion::MotionShape;
use super::values::{items_of, live_object};
use crate::engine::gdext::getter_list::{GetterList, Signature};
use crate::scene::{ClassInfo, PropertyInfo, ScriptVariable};

/// A script's methods for keeping variables in the present, and for what no variable shows.
pub(super) const IGNORE_METHOD: &str = "_rewind_ignore";
pub(super) const SAVE_METHOD: &str = "_rewind_save";
pub(super) const LOAD_METHOD: &str = "_rewind_load";

/// A slot's undoing has room for this many words.
pub(super) const MOST_SLOT_WORDS: usize = 4;

/// Stored properties that are not slots, by class and by the start of their names.
const KEPT_ELSEWHERE: [(&str, &[&str]); 5] = [
    ("Object", &["script", "metadata/"]),
    ("Node", &["editor_description"]),
    ("Resource", &["resource_"]),
    ("AnimationTree", &["parameters/"]),
    // These two only stand for anchors and offsets, and setting them overwrites those.
    ("Control", &["anchors_preset", "layout_mode"]),
];

/// Objects of these classes list properties that a new one lacks. Asking takes some 100 µs.
const LISTS_OWN_PROPERTIES: [&str; 14] = [
    "AnimationMixer",
    "ShaderMaterial",
    "MeshInstance3D",
    "Skeleton3D",
    "SkeletonModifier3D",
    "PhysicalBone3D",
    "SoftBody3D",
    "GridMap",
    "TileMap",
    "ItemList",
    "OptionButton",
    "PopupMenu",
    "MenuButton",
    "TabBar",
];

/// The switches of a node's own code, each with its getter. They are off while time runs backwards.
const PROCESSING: [(&str, &str); 6] = [
    ("is_processing", "set_process"),
    ("is_physics_processing", "set_physics_process"),
    ("is_processing_input", "set_process_input"),
    ("is_processing_shortcut_input", "set_process_shortcut_input"),
    (
        "is_processing_unhandled_input",
        "set_process_unhandled_input",
    ),
    (
        "is_processing_unhandled_key_input",
        "set_process_unhandled_key_input",
    ),
];

/// The same for the classes in [`KEEPS_TIME`].
const INTERNAL_PROCESSING: [(&str, &str); 2] = [
    ("is_processing_internal", "set_process_internal"),
    (
        "is_physics_processing_internal",
        "set_physics_process_internal",
    ),
];

/// Classes that move on with time by themselves, and that a script waits for.
pub(super) const KEEPS_TIME: [&str; 4] = [
    "Timer",
    "AnimationMixer",
    "AnimatedSprite2D",
    "AnimatedSprite3D",
];

/// How a slot is read and set.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Access {
    /// A property of the class. A container in it is kept as a copy.
    Property,
    /// A script's variable. A container in it is kept as itself, since others may hold it too.
    Variable,
    /// A switch that has this setter and no property.
    Switch(StringName),
    /// What a `Timer` has left, which only `start()` sets.
    TimeLeft,
    /// How fast an animated sprite plays, which only `play()` sets.
    PlayingSpeed,
    /// What the script's [`SAVE_METHOD`] returns.
    Saved,
    /// This and the next two are the node's ties, each read as one value.
    Groups,
    Metadata,
    Connections,
}

impl Access {
    /// Ties take some microseconds to read.
    pub fn is_tie(&self) -> bool {
        matches!(self, Self::Groups | Self::Metadata | Self::Connections)
    }
}

/// Where an object's mirror has a slot's value.
#[derive(Debug, Clone, Copy)]
pub(super) enum Storage {
    /// With the result of the getter at this place.
    Words(usize),
    /// In its list of values.
    Value(usize),
}

/// One thing that is kept of an object.
#[derive(Debug)]
pub(super) struct Slot {
    /// That of the property or the variable, or else of the getter or the tie.
    pub name: StringName,
    pub access: Access,
    pub storage: Storage,
    /// The value that it is given while time runs backwards.
    pub held: Option<bool>,
    /// Whether it is read on every tick, and not only when its object's turn comes.
    pub is_busy: Cell<bool>,
}

/// The slots that are read on every tick, by their [`Storage`].
#[derive(Debug, Default)]
pub(super) struct BusySlots {
    /// Places in the shape's getters.
    pub places: Vec<usize>,
    /// Indices in an object's list of values.
    pub values: Vec<usize>,
}

/// What objects of one class and one script have in common.
pub(super) struct Shape {
    pub class: Rc<ClassInfo>,
    /// For an object that is itself a script, that script.
    pub script: Option<Gd<Script>>,
    /// In the order in which they are set.
    pub slots: Vec<Slot>,
    /// Those of the slots that are stored as words.
    pub getters: GetterList,
    /// The slot for each place of `getters`, and for each value.
    pub word_slots: Vec<usize>,
    pub value_slots: Vec<usize>,
    /// It is replaced whole, so that a reader can keep its list while a slot becomes busy.
    pub busy: RefCell<Rc<BusySlots>>,
    /// The signals whose connections are read. Only a node has any.
    pub signals: Vec<StringName>,
    /// `None` for an object that has no transform.
    pub motion: Option<Rc<MotionShape>>,
    /// The words of the last object that was met. The next shares them if its own are the same.
    pub usual_words: RefCell<Rc<[u32]>>,
}

impl Shape {
    /// Has a slot read on every tick, for all objects of this shape.
    pub fn make_busy(&self, slot: &Slot) {
        slot.is_busy.set(true);
        let mut busy = BusySlots::default();
        for slot in self.slots.iter().filter(|slot| slot.is_busy.get()) {
            match slot.storage {
                Storage::Words(place) => busy.places.push(place),
                Storage::Value(index) => busy.values.push(index),
            }
        }
        self.busy.replace(Rc::new(busy));
    }

    /// Adds a slot, which is read through `getter` if there is one and its result is small.
    fn add(&mut self, name: &str, access: Access, getter: Option<(&str, Signature)>) -> &mut Slot {
        let storage = match getter {
            Some((method, signature)) if signature.words() <= MOST_SLOT_WORDS => {
                self.word_slots.push(self.slots.len());
                Storage::Words(self.getters.push(method, signature))
            }
            _ => {
                self.value_slots.push(self.slots.len());
                Storage::Value(self.value_slots.len() - 1)
            }
        };
        self.slots.push_mut(Slot {
            name: name.into(),
            is_busy: Cell::new(matches!(access, Access::Variable | Access::Saved)),
            access,
            storage,
            held: None,
        })
    }
}

/// An object's class, its script, and the names of the properties that only it lists.
type ShapeKey = (String, Option<InstanceId>, Vec<String>);

/// Every shape that has come up.
#[derive(Default)]
pub(super) struct Shapes {
    known: HashMap<ShapeKey, Rc<Shape>>,
    /// The getters that each class declares.
    signatures: HashMap<String, HashMap<String, Signature>>,
}

impl Shapes {
    /// It may run the object's script.
    pub fn of(&mut self, object: &Gd<Object>, class: &Rc<ClassInfo>) -> Rc<Shape> {
        // A script's own variables are its static ones.
        let script = if class.is("Script") {
            Some(object.clone().cast::<Script>())
        } else {
            live_object(&object.get("script")).and_then(|script| script.try_cast().ok())
        };
        let mut own = Vec::new();
        if LISTS_OWN_PROPERTIES.iter().any(|name| class.is(name)) {
            let listed = PropertyInfo::all_of(object).into_iter();
            // Such names have a slash. One that is not stored yet may come to be, as a shader's parameter.
            let may_be_stored = PropertyUsageFlags::STORAGE | PropertyUsageFlags::EDITOR;
            let is_own = |it: &PropertyInfo| it.title.contains('/') || it.is_stored();
            let is_native = |it: &PropertyInfo| !it.has_usage(PropertyUsageFlags::SCRIPT_VARIABLE);
            let listed = listed.filter(|it| it.has_usage(may_be_stored) && is_own(it));
            own.extend(listed.filter(is_native).map(|it| it.title));
        }
        let key = (
            class.name().to_owned(),
            script.as_ref().map(Gd::instance_id),
            own,
        );
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let shape = Rc::new(self.describe(object, class, script, &key.2));
        self.known.insert(key, shape.clone());
        shape
    }

    /// The signature of a getter of `class` or of an ancestor.
    pub fn signature(&mut self, class: &Rc<ClassInfo>, method: &str) -> Option<Signature> {
        class.ancestry().find_map(|class| {
            let declared = self.signatures.entry(class.name().to_owned());
            let declared = declared.or_insert_with(|| Signature::all_declared_by(class.name()));
            declared.get(method).copied()
        })
    }

    /// Works a new shape out from the first object that has it.
    fn describe(
        &mut self,
        object: &Gd<Object>,
        class: &Rc<ClassInfo>,
        script: Option<Gd<Script>>,
        own_properties: &[String],
    ) -> Shape {
        let mut ignored = HashSet::new();
        if object.has_method(IGNORE_METHOD) && !class.is("Script") {
            let names = VarArray::new().to_variant();
            names.call("assign", &[object.clone().call(IGNORE_METHOD, &[])]);
            ignored.extend(items_of(&names).iter().map(Variant::to_string));
        }
        let motion = MotionShape::new(self, object, class).map(Rc::new);
        let mut shape = Shape {
            class: class.clone(),
            script,
            slots: Vec::new(),
            getters: GetterList::new(class.name()),
            word_slots: Vec::new(),
            value_slots: Vec::new(),
            busy: RefCell::default(),
            signals: Vec::new(),
            motion,
            usual_words: RefCell::default(),
        };
        self.add_playback(&mut shape);
        self.add_properties(&mut shape, own_properties, &ignored);
        add_variables(&mut shape, object, &ignored);
        if class.is("Node") {
            self.add_switches(&mut shape);
            shape.add("scene_file_path", Access::Property, None);
            shape.add("groups", Access::Groups, None);
            shape.add("metadata", Access::Metadata, None);
            shape.add("connections", Access::Connections, None);
            let signals = object.get_signal_list();
            let name_of = |signal: VarDictionary| signal.get_or_nil("name").stringify();
            shape.signals = signals
                .iter_shared()
                .map(|it| (&name_of(it)).into())
                .collect();
        }
        if let Some(busy) = shape.slots.iter().find(|slot| slot.is_busy.get()) {
            // One call lists all the slots that are busy from the start.
            shape.make_busy(busy);
        }
        shape
    }

    /// These come first, since starting to play overwrites properties.
    fn add_playback(&mut self, shape: &mut Shape) {
        let class = shape.class.clone();
        if class.is("Timer") {
            self.add_getter(shape, "get_time_left", Access::TimeLeft);
        } else if is_2d_or_3d(&class, "AnimatedSprite") {
            self.add_getter(shape, "get_playing_speed", Access::PlayingSpeed);
        }
    }

    /// Adds the switches of a node's processing, which are held off while time runs backwards.
    fn add_switches(&mut self, shape: &mut Shape) {
        let keeps_time = KEEPS_TIME.iter().any(|name| shape.class.is(name));
        let internal = if keeps_time {
            &INTERNAL_PROCESSING[..]
        } else {
            &[]
        };
        for (getter, setter) in PROCESSING.iter().chain(internal) {
            if let Some(slot) = self.add_getter(shape, getter, Access::Switch((*setter).into())) {
                slot.held = Some(false);
                slot.is_busy.set(getter.ends_with("internal"));
            }
        }
    }

    /// Adds a busy slot that is read through `getter`, if the class has that.
    fn add_getter<'a>(
        &mut self,
        shape: &'a mut Shape,
        getter: &str,
        access: Access,
    ) -> Option<&'a mut Slot> {
        let signature = self.signature(&shape.class, getter)?;
        let slot = shape.add(getter, access, Some((getter, signature)));
        slot.is_busy.set(true);
        Some(slot)
    }

    /// Adds the class's stored properties and the object's `own`, less those that its script has
    /// `ignored` or that are kept elsewhere.
    fn add_properties(&mut self, shape: &mut Shape, own: &[String], ignored: &HashSet<String>) {
        let class = shape.class.clone();
        let mut names: Vec<&str> = Vec::new();
        if class.is("GhostRace") {
            // Its properties are choices of the player, and it takes its lap back itself.
            return;
        } else if class.is("Node") {
            names.extend(class.defaults().iter().map(|(it, _)| it.title.as_str()));
            names.extend(class.is("Timer").then_some("paused"));
        } else if !class.is("Script") {
            // A resource's arrays are its assets: pixels, vertices, samples and keys.
            let is_small = |it: &PropertyInfo| it.value_type.ord() < VariantType::DICTIONARY.ord();
            let stored = class
                .properties()
                .into_iter()
                .filter(|it| it.is_stored() && is_small(it));
            names.extend(stored.map(|it| it.title.as_str()));
        }
        names.extend(own.iter().map(String::as_str));
        let mut seen = HashSet::new();
        for name in names {
            let is_in_motion = shape.motion.as_ref().is_some_and(|it| it.covers(name));
            if is_in_motion || is_kept_elsewhere(&class, name) || ignored.contains(name) {
                continue;
            }
            if !seen.insert(name) {
                continue;
            }
            let getter = ClassDb::singleton().class_get_property_getter(class.name(), name);
            let getter = getter.to_string();
            let signature = self.signature(&class, &getter);
            let slot = shape.add(name, Access::Property, signature.map(|it| (&*getter, it)));
            // A body that is not frozen would be moved on by the physics.
            if name == "freeze" && is_2d_or_3d(&class, "RigidBody") {
                slot.held = Some(true);
            }
            slot.is_busy.set(name == "visible");
        }
    }
}

/// Whether a class is or extends the 2D or the 3D class whose name starts with `stem`.
pub(super) fn is_2d_or_3d(class: &Rc<ClassInfo>, stem: &str) -> bool {
    (class.ancestry()).any(|it| matches!(it.name().strip_prefix(stem), Some("2D" | "3D")))
}

/// Whether it is in [`KEPT_ELSEWHERE`] or is a bone's pose, which a skeleton's playback keeps.
fn is_kept_elsewhere(class: &ClassInfo, property: &str) -> bool {
    let is_pose = |end: &str| property.starts_with("bones/") && property.ends_with(end);
    let matches = |start: &&str| {
        property == *start || (start.ends_with(['/', '_']) && property.starts_with(start))
    };
    ["/position", "/rotation", "/scale"]
        .into_iter()
        .any(is_pose)
        || (KEPT_ELSEWHERE.iter())
            .any(|(name, starts)| class.is(name) && starts.iter().any(matches))
}

/// Adds the script's variables, or for a script itself its static ones, and then what it saves.
fn add_variables(shape: &mut Shape, object: &Gd<Object>, ignored: &HashSet<String>) {
    let Some(script) = shape.script.clone() else {
        return;
    };
    let is_script = shape.class.is("Script");
    let variables = if is_script {
        ScriptVariable::statics_of(&script)
    } else {
        ScriptVariable::all_of(&script)
    };
    for variable in variables {
        // Such a getter works its value out from others, and may fail while those are not set.
        let is_computed = variable.has_getter && !variable.has_setter;
        if !is_computed && !ignored.contains(&variable.property.title) {
            shape.add(&variable.property.title, Access::Variable, None);
        }
    }
    if !is_script && object.has_method(SAVE_METHOD) && object.has_method(LOAD_METHOD) {
        shape.add(SAVE_METHOD, Access::Saved, None);
    }
}
