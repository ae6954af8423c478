//! Working a [`Layout`] out from the first object that has it, and watching its class's methods.
//!
//! [`Layouts`] is the cache, and holds the watch. A [`Survey`] fills one new layout, adding fields
//! in the order in which they are restored: playback, properties, variables, switches and ties.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::exceptions::{self, extends};
use super::{Access, Layout, Pace};
use crate::engine::gdext::bound_method::BoundMethod;
use crate::engine::gdext::call_watch::{CallWatch, Calls};
use crate::engine::gdext::getter_list::{GetterList, Signature};
use crate::engine::gdext::incoming_connections::IncomingConnections;
use crate::engine::gdext::method_list::declared_by;
use crate::rewind::motion::MotionLayout;
use crate::rewind::names::Names;
use crate::rewind::overlaps::SensorLayout;
use crate::rewind::script_methods::{SAVE_METHOD, SavedState, ignored_names, saves_state};
use crate::rewind::values::live_object;
use crate::scene::{ClassInfo, PropertyInfo, ScriptVariable};

/// The switches of a node's own code, as getter and setter. They are off while time runs backwards.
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

/// The same for a node that keeps time, which switches these itself.
const INTERNAL_PROCESSING: [(&str, &str); 2] = [
    ("is_processing_internal", "set_process_internal"),
    (
        "is_physics_processing_internal",
        "set_physics_process_internal",
    ),
];

/// What tells two layouts apart. Objects that agree in all of it share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Likeness {
    class: String,
    /// The layout holds the script, so this id stays its own.
    script: Option<InstanceId>,
    /// The properties that the object lists, if its class lists its own.
    own_properties: Vec<String>,
    scope: Scope,
}

/// How much of an object goes back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Whole,
    /// Its stored properties stay in the present, because they are the player's choices: the size
    /// of the game's window, or whom a race is against. A race takes its lap back itself.
    WithoutProperties,
}

/// Every layout that has come up.
pub(in crate::rewind) struct Layouts {
    /// None is ever dropped: a game has few, however many objects it makes.
    known: HashMap<Likeness, Rc<Layout>>,
    /// It watches the methods of each class that has come up, until the session is dropped.
    watch: CallWatch,
    /// By class, the methods that it declares and that are watched. `None` if the engine refused any.
    watched: HashMap<String, Option<HashSet<String>>>,
    pub names: Rc<Names>,
}

impl Layouts {
    /// Watches nothing until the first layout is asked for.
    pub fn new() -> Self {
        Self {
            known: HashMap::new(),
            watch: CallWatch::new(),
            watched: HashMap::new(),
            names: Rc::default(),
        }
    }

    /// The objects that have been called since this was last asked.
    pub fn collect_calls(&mut self) -> Calls {
        self.watch.collect()
    }

    /// Has [`Calls::include_singled_out`] tell whether a script has called `SceneTree.create_timer()`.
    pub fn watch_tree_timers(&self) {
        let methods = declared_by("SceneTree").unwrap_or_default();
        if let Some(method) = methods.iter().find(|it| it.name == "create_timer") {
            self.watch.single_out("SceneTree", method);
        }
    }

    /// The layout of `object`, which is of `class`. It may run the object's script.
    pub fn of(&mut self, object: &Gd<Object>, class: &Rc<ClassInfo>) -> Rc<Layout> {
        // A script's own variables are its static ones.
        let script = if class.is("Script") {
            Some(object.clone().cast::<Script>())
        } else {
            live_object(&object.get("script")).and_then(|script| script.try_cast().ok())
        };
        let is_main_window =
            class.is("Window") && object.clone().cast::<Node>().get_parent().is_none();
        let likeness = Likeness {
            class: class.name().to_owned(),
            script: script.as_ref().map(Gd::instance_id),
            own_properties: own_properties(object, class),
            scope: if is_main_window || class.is("GhostRace") {
                Scope::WithoutProperties
            } else {
                Scope::Whole
            },
        };
        if let Some(known) = self.known.get(&likeness) {
            return known.clone();
        }
        let layout = Rc::new(self.survey(object, class, script, &likeness));
        self.known.insert(likeness, layout.clone());
        layout
    }

    /// Makes a new layout. It takes a millisecond or more, and calls the script's
    /// `_rewind_ignore()`.
    fn survey(
        &mut self,
        object: &Gd<Object>,
        class: &Rc<ClassInfo>,
        script: Option<Gd<Script>>,
        likeness: &Likeness,
    ) -> Layout {
        let ignored = if class.is("Script") {
            HashSet::new()
        } else {
            ignored_names(object)
        };
        let motion = MotionLayout::new(object, class, &self.names);
        // Motion is restored as a whole. If the script keeps any part of it in the present, the
        // other parts become ordinary properties.
        let motion = motion.filter(|motion| !ignored.iter().any(|name| motion.covers(name)));
        let layout = Layout {
            class: class.clone(),
            script,
            fields: Vec::new(),
            getters: GetterList::new(class.name()),
            word_fields: Vec::new(),
            value_fields: Vec::new(),
            polled_places: Vec::new(),
            polled_values: Vec::new(),
            signals: Vec::new(),
            awaited_signals: Vec::new(),
            surface_getters: Layout::method(class, "get_surface_override_material_count")
                .zip(Layout::method(class, "get_surface_override_material"))
                .map(<[_; 2]>::from),
            keeps_time: exceptions::keeps_time(class),
            motion: motion.map(Rc::new),
            sensor: SensorLayout::new(class, &self.names).map(Rc::new),
            saved_state: SavedState::default(),
            names: self.names.clone(),
            usual_words: RefCell::default(),
            usual_values: RefCell::default(),
        };
        let mut survey = Survey {
            watched: self.watch_class(class),
            layout,
            ignored,
        };
        survey.add_playback();
        if likeness.scope == Scope::Whole {
            survey.add_properties(&likeness.own_properties);
        }
        survey.add_variables(object);
        if class.is("Node") {
            survey.add_switches();
            survey.add_ties(object);
        }
        survey.layout
    }

    /// Watches whatever can change an object of `class`, and returns the names of those methods. It
    /// returns none if one of them cannot be watched, and then every field is read on every tick.
    fn watch_class(&mut self, class: &Rc<ClassInfo>) -> HashSet<String> {
        let mut all = HashSet::new();
        // Only the engine's classes are watched. An extension's class changes what it inherits by
        // calling the engine, as a script does.
        for declarer in class.ancestry().filter(|it| it.is_built_in()) {
            let watch = || {
                let methods = declared_by(declarer.name())?;
                let changing = (methods.iter())
                    .filter(|it| !it.is_const && !exceptions::is_unwatched(declarer, &it.name));
                let has_all = self.watch.add(declarer.name(), changing.clone());
                has_all.then(|| changing.map(|it| it.name.clone()).collect())
            };
            match self
                .watched
                .entry(declarer.name().to_owned())
                .or_insert_with(watch)
            {
                Some(methods) => all.extend(methods.iter().cloned()),
                None => return HashSet::new(),
            }
        }
        all
    }
}

impl Layout {
    /// A method of `class` or of an ancestor, ready to be called on objects of that very class.
    /// `None` if there is none, or if the engine does not describe its methods.
    pub fn method(class: &Rc<ClassInfo>, name: &str) -> Option<BoundMethod> {
        class.ancestry().find_map(|declarer| {
            let methods = declared_by(declarer.name())?;
            BoundMethod::new(class.name(), methods.iter().find(|it| it.name == name)?)
        })
    }

    /// The signature of a getter of `class` or of an ancestor. `None` unless it takes no arguments
    /// and returns plain numbers.
    pub fn signature(class: &Rc<ClassInfo>, getter: &str) -> Option<Signature> {
        class.ancestry().find_map(|class| {
            let methods = declared_by(class.name())?;
            Signature::of(methods.iter().find(|it| it.name == getter)?)
        })
    }
}

/// A layout that is being filled.
struct Survey {
    layout: Layout,
    /// The methods of its class whose calls are seen.
    watched: HashSet<String>,
    /// What its script keeps in the present.
    ignored: HashSet<String>,
}

impl Survey {
    /// The pace of a field that only calls can change. `setter` is one such method, and stands for
    /// them all: if it is not watched, the field has to be read on every tick.
    fn pace_if_set_by(&self, setter: &str) -> Pace {
        if self.watched.contains(setter) {
            Pace::WhenCalled
        } else {
            Pace::EveryTick
        }
    }

    /// Adds a timer's time left, or an animated sprite's speed. These come first, because restoring
    /// them starts the node, which overwrites properties.
    fn add_playback(&mut self) {
        let class = &self.layout.class;
        if class.is("Timer") {
            self.add_getter("get_time_left", (Access::TimeLeft, Pace::EveryTick));
        } else if extends(class, "AnimatedSprite*") {
            self.add_getter("get_playing_speed", (Access::PlayingSpeed, Pace::EveryTick));
        }
    }

    /// Adds the switches of a node's processing, which are held off while time runs backwards.
    fn add_switches(&mut self) {
        let own = PROCESSING.map(|(getter, setter)| (getter, setter, self.pace_if_set_by(setter)));
        let mut switches = own.to_vec();
        if self.layout.keeps_time {
            switches.extend(
                INTERNAL_PROCESSING.map(|(getter, setter)| (getter, setter, Pace::EveryTick)),
            );
        }
        for (getter, setter, pace) in switches {
            if let Some(field) = self.add_getter(getter, (Access::Switch(setter.into()), pace)) {
                field.held = Some(false);
            }
        }
    }

    /// Adds what a node has beside its stored properties.
    fn add_ties(&mut self, node: &Gd<Object>) {
        // Where the engine's lists of connections cannot be read, nothing tells of a change.
        let rewired = match IncomingConnections::reader() {
            Some(_) => Pace::WhenRewired,
            None => Pace::EveryTick,
        };
        for (name, access, pace) in [
            (
                "scene_file_path",
                Access::Property,
                self.pace_if_set_by("set_scene_file_path"),
            ),
            (
                "groups",
                Access::Groups,
                self.pace_if_set_by("add_to_group"),
            ),
            (
                "metadata",
                Access::Metadata,
                self.pace_if_set_by("set_meta"),
            ),
            ("connections", Access::Connections, rewired),
        ] {
            self.layout.add(name, (access, pace), None);
        }
        let name_of =
            |signal: VarDictionary| StringName::from(&signal.get_or_nil("name").stringify());
        let layout = &mut self.layout;
        layout.signals = node.get_signal_list().iter_shared().map(name_of).collect();
        // Every rewind looks through the connections of these signals on every node, so the list is
        // kept short. `child_order_changed` is left out because our own connection to it would
        // always have to be listed. What every canvas item or 3D node emits is left out for a node
        // without a script, of which it is seldom awaited.
        let is_awaited = |signal: &&StringName| {
            let classes = ClassDb::singleton();
            let is_of =
                |class| classes.class_exists(class) && classes.class_has_signal(class, *signal);
            **signal != "child_order_changed"
                && (layout.script.is_some() || !(is_of("CanvasItem") || is_of("Node3D")))
        };
        layout.awaited_signals = layout.signals.iter().filter(is_awaited).cloned().collect();
    }

    /// Adds a field that is no property, if the class has its `getter`.
    fn add_getter(&mut self, getter: &str, reading: (Access, Pace)) -> Option<&mut super::Field> {
        let signature = Layout::signature(&self.layout.class, getter)?;
        Some(self.layout.add(getter, reading, Some((getter, signature))))
    }

    /// Adds the class's stored properties and the object's `own`, less those that stay in the present
    /// or are kept elsewhere.
    fn add_properties(&mut self, own: &[String]) {
        let class = self.layout.class.clone();
        // Each ancestor lists what it inherits too, so the last to list a property has registered it.
        let mut declarers = HashMap::new();
        for ancestor in class.ancestry() {
            declarers.extend(
                ancestor
                    .properties()
                    .iter()
                    .map(|it| (it.title.as_str(), ancestor)),
            );
        }
        let mut seen = HashSet::new();
        let names = self.stored_names(&class).into_iter();
        for name in names.chain(own.iter().map(String::as_str)) {
            let is_in_motion = (self.layout.motion.as_ref()).is_some_and(|it| it.covers(name));
            if !is_in_motion
                && !exceptions::is_kept_elsewhere(&class, name)
                && !self.ignored.contains(name)
                && seen.insert(name)
            {
                self.add_property(name, declarers.get(name).map(|it| &***it));
            }
        }
    }

    /// The names of the properties of `class` that may get a field, in the order in which a scene
    /// sets them. For a resource, those are its settings and not its data.
    fn stored_names<'a>(&self, class: &'a ClassInfo) -> Vec<&'a str> {
        if class.is("Script") {
            return Vec::new();
        }
        if !class.is("Node") {
            // A resource's arrays are its assets: pixels, vertices, samples and keys.
            let is_small = |it: &PropertyInfo| it.value_type.ord() < VariantType::DICTIONARY.ord();
            let mut stored = class.properties();
            stored.retain(|it| it.is_stored() && is_small(it));
            return stored.into_iter().map(|it| it.title.as_str()).collect();
        }
        let mut names: Vec<_> = class
            .defaults()
            .iter()
            .map(|(it, _)| it.title.as_str())
            .collect();
        // A scene does not store whether a timer is paused.
        names.extend(class.is("Timer").then_some("paused"));
        // Without a motion, the script may be keeping part of the transform in the present. A
        // `Node3D` stores its transform only whole, so the parts take its place.
        if class.is("Node3D") && self.layout.motion.is_none() {
            names.retain(|name| *name != "transform");
            names.extend(["position", "rotation", "scale"]);
        }
        if self.ignored.contains("transform") {
            names.retain(|name| !["position", "rotation", "scale", "skew"].contains(name));
        }
        names
    }

    /// Adds one property, at the slowest pace that misses no change of it.
    ///
    /// `declarer` is the class that registers it, or `None` for one that the object takes in
    /// `_set`.
    fn add_property(&mut self, name: &str, declarer: Option<&ClassInfo>) {
        let (class, mut classes) = (self.layout.class.clone(), ClassDb::singleton());
        let pace = match declarer {
            _ if name == "visible" && !exceptions::keeps_its_visibility(&class) => Pace::EveryTick,
            Some(declarer) if exceptions::is_passive(declarer, name) => self.pace_if_set_by(
                &classes
                    .class_get_property_setter(class.name(), name)
                    .to_string(),
            ),
            None if exceptions::is_set_by_methods(&class, name) => self.pace_if_set_by("set"),
            _ => Pace::EveryTick,
        };
        let surface = name.strip_prefix("surface_material_override/");
        let access = match surface.and_then(|number| number.parse().ok()) {
            Some(number) if self.layout.surface_getters.is_some() => Access::Surface(number),
            _ => Access::Property,
        };
        let getter = classes
            .class_get_property_getter(class.name(), name)
            .to_string();
        let getter = Layout::signature(&class, &getter).map(|signature| (&*getter, signature));
        let field = self.layout.add(name, (access, pace), getter);
        // A body that is not frozen would be moved on by the physics.
        if name == "freeze" && extends(&class, "RigidBody*") {
            field.held = Some(true);
        }
    }

    /// Adds the script's variables, or for a script itself its static ones, and then what it saves.
    /// GDScript assigns a variable without any call, so each is read on every tick.
    fn add_variables(&mut self, object: &Gd<Object>) {
        let Some(script) = self.layout.script.clone() else {
            return;
        };
        let is_script = self.layout.class.is("Script");
        let variables = if is_script {
            ScriptVariable::statics_of(&script)
        } else {
            ScriptVariable::all_of(&script)
        };
        for variable in variables {
            // A variable with a getter and no setter works its value out from others, and the
            // getter may fail while those are not set.
            let is_computed = variable.has_getter && !variable.has_setter;
            let name = &variable.property.title;
            if !is_computed && !self.ignored.contains(name) {
                self.layout
                    .add(name, (Access::Variable, Pace::EveryTick), None);
            }
        }
        if !is_script && saves_state(object) {
            self.layout
                .add(SAVE_METHOD, (Access::Saved, Pace::EveryTick), None);
        }
    }
}

/// The engine's properties that `object` lists, if its class is one whose objects differ in them.
fn own_properties(object: &Gd<Object>, class: &Rc<ClassInfo>) -> Vec<String> {
    if !exceptions::lists_own_properties(class) {
        return Vec::new();
    }
    // One with a slash that is not stored yet may come to be, as a shader's parameter does.
    let may_be_stored = |it: &PropertyInfo| {
        it.is_stored() || (it.title.contains('/') && it.has_usage(PropertyUsageFlags::EDITOR))
    };
    let mut listed = PropertyInfo::all_of(object);
    listed.retain(|it| may_be_stored(it) && !it.has_usage(PropertyUsageFlags::SCRIPT_VARIABLE));
    listed.into_iter().map(|it| it.title).collect()
}
