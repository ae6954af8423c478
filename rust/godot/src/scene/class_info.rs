//! What the engine says of a class, asked once.
//!
//! Everything is kept for the rest of the game, on the main thread. Asking the engine for a class's
//! properties takes a few tenths of a millisecond, so each part waits until it is needed.
//!
//! A thread has one [`ClassInfo`] for each class, so two classes are compared with `Rc::ptr_eq`.
//! The first `impl` block holds the engine's facts, and the second what the core's tables make of
//! them.

use std::any::TypeId;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use ghost_core::scene::classes::{self, CopyScope, NodeCopy, ResourceCopy};
use ghost_core::scene::cost::class_cost;
use godot::classes::ClassDb;
use godot::classes::class_db::ApiType;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};

use super::PropertyTable;
use crate::engine::gdext::getter_list::Signature;
use crate::engine::gdext::method_list::{DeclaredMethod, declared_by};

thread_local! {
    /// Every class that has come up. [`forget_classes`] empties it before the engine goes.
    static CLASSES: RefCell<HashMap<GString, Rc<ClassInfo>>> = RefCell::default();
}

/// The emitters of particles, which share no base class. Making one draws from the game's random
/// numbers.
const EMITTERS: [&str; 4] = [
    "CPUParticles2D",
    "GPUParticles2D",
    "CPUParticles3D",
    "GPUParticles3D",
];

/// The engine logs an error when these are read of an object that does not list them.
const LOG_WHEN_READ: [&str; 3] = ["draw_pass_2", "draw_pass_3", "draw_pass_4"];

/// One entry of a property list.
#[derive(Debug, Clone)]
pub(crate) struct PropertyInfo {
    /// For `get` and `set`.
    pub(crate) name: StringName,
    /// The same name as Rust text, which can be compared and searched without calling the engine.
    pub(crate) title: String,
    /// Nil for one that takes any type.
    pub(crate) value_type: VariantType,
    /// How the inspector edits it. A property table derives from this which values a file may set.
    pub(crate) hint: PropertyHint,
    /// What `hint` speaks of: a range, the names of an enum, or the classes of a resource.
    pub(crate) hint_text: String,
    /// The engine's flags, which [`Self::has_usage`] asks.
    usage: u64,
}

impl PropertyInfo {
    /// The properties that `object` lists now, with its script's and those that only it has, such as
    /// a mesh's surfaces. It takes some 100 µs, and may run a script's `_get_property_list`.
    pub(crate) fn all_of<T: Inherits<Object>>(object: &Gd<T>) -> Vec<Self> {
        Self::read(&object.clone().upcast::<Object>().get_property_list())
    }

    /// Reads a list in the engine's form, without the headings that the inspector shows.
    pub(crate) fn read(list: &Array<VarDictionary>) -> Vec<Self> {
        Self::read_some(list, |_| true)
    }

    /// Like [`Self::read`], but keeps only the entries whose names pass `is_wanted`. An entry that
    /// is passed over takes a quarter of the time of one that is read.
    fn read_some(list: &Array<VarDictionary>, is_wanted: impl Fn(&GString) -> bool) -> Vec<Self> {
        let [name, value_type, hint, hint_text, usage] =
            ["name", "type", "hint", "hint_string", "usage"].map(|key| key.to_variant());
        let headings = PropertyUsageFlags::CATEGORY.ord()
            | PropertyUsageFlags::GROUP.ord()
            | PropertyUsageFlags::SUBGROUP.ord();
        let read = |entry: VarDictionary| {
            let number = |key: &Variant| entry.get_or_nil(key).try_to::<i64>().unwrap_or(0);
            let title = entry.get_or_nil(&name).stringify();
            let usage = is_wanted(&title).then(|| number(&usage) as u64)?;
            if usage & headings != 0 {
                return None;
            }
            Some(Self {
                name: StringName::from(&title),
                title: title.to_string(),
                value_type: VariantType::from_ord(number(&value_type) as i32),
                hint: PropertyHint::try_from_ord(number(&hint) as i32)
                    .unwrap_or(PropertyHint::NONE),
                hint_text: entry.get_or_nil(&hint_text).to_string(),
                usage,
            })
        };
        list.iter_shared().filter_map(read).collect()
    }

    /// Whether its usage has any of `flags`.
    pub(crate) fn has_usage(&self, flags: PropertyUsageFlags) -> bool {
        self.usage & flags.ord() != 0
    }

    /// Whether a scene would store it.
    pub(crate) fn is_stored(&self) -> bool {
        self.has_usage(PropertyUsageFlags::STORAGE)
    }
}

/// An engine or extension class. Each part is worked out when it is first asked for.
#[derive(Debug)]
pub(crate) struct ClassInfo {
    name: String,
    /// `None` for `Object`, and for a class that the engine does not know.
    parent: Option<Rc<ClassInfo>>,
    /// The properties that this class registers, without its ancestors'.
    declared: OnceCell<Vec<PropertyInfo>>,
    /// See [`Self::defaults`].
    defaults: OnceCell<Vec<(PropertyInfo, Variant)>>,
    /// What [`Self::node_copy`] gives, indexed by `CopyScope`.
    copies: [OnceCell<NodeCopy>; 3],
    /// The table for characters, which their two scopes share, and the one for clips.
    tables: [OnceCell<Rc<PropertyTable>>; 2],
    /// What [`Self::is_a`] has been asked, and has answered.
    bases: RefCell<Vec<(TypeId, bool)>>,
    /// By the method's name. Only a sieve asks for them.
    getters: OnceCell<HashMap<String, Signature>>,
    cost: OnceCell<usize>,
    resource_copy: OnceCell<ResourceCopy>,
}

impl ClassInfo {
    /// The class of `object`, whatever its script. It costs one engine call and one look-up.
    pub(crate) fn of<T: Inherits<Object>>(object: &Gd<T>) -> Rc<Self> {
        Self::cached(object.upcast_ref::<Object>().get_class())
    }

    /// The class of this name, if the engine has one.
    pub(crate) fn named(name: &str) -> Option<Rc<Self>> {
        // The name may come from a file, and Godot's strings cannot hold NUL.
        let exists = !name.contains('\0') && ClassDb::singleton().class_exists(name);
        exists.then(|| Self::cached(name.into()))
    }

    /// The engine's name for the class, which is never a script's `class_name`.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// This class, then the one that it extends, and so on.
    pub(crate) fn ancestry(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |class| class.parent.as_ref())
    }

    /// Whether it is `class` or extends it. It makes no engine call.
    pub(crate) fn is(&self, class: &str) -> bool {
        self.name == class || self.parent.as_ref().is_some_and(|parent| parent.is(class))
    }

    /// Like [`Self::is`], for a class that is given as a gdext type. Asking gdext for a type's name
    /// takes a lock, so each answer is kept.
    pub(crate) fn is_a<T: GodotClass>(&self) -> bool {
        let class = TypeId::of::<T>();
        let known = self.bases.borrow().iter().find(|it| it.0 == class).copied();
        known.map_or_else(
            || {
                let is_one = self.is(&T::class_id().to_cow_str());
                self.bases.borrow_mut().push((class, is_one));
                is_one
            },
            |known| known.1,
        )
    }

    /// The methods of this very class that are plain getters. The first call takes about a millisecond.
    pub(super) fn getters(&self) -> &HashMap<String, Signature> {
        self.getters.get_or_init(|| {
            let methods = declared_by(&self.name).unwrap_or_default();
            let getter = |it: &DeclaredMethod| Some((it.name.clone(), Signature::of(it)?));
            methods.iter().filter_map(getter).collect()
        })
    }

    /// Whether [`Self::getters`] would return at once.
    pub(super) fn knows_getters(&self) -> bool {
        self.getters.get().is_some()
    }

    /// Whether its nodes emit particles.
    pub(crate) fn is_emitter(&self) -> bool {
        EMITTERS.iter().any(|emitter| self.is(emitter))
    }

    /// Whether it is the engine's own, and not that of an extension or of the editor.
    pub(crate) fn is_built_in(&self) -> bool {
        ClassDb::singleton().class_get_api_type(&self.name) == ApiType::CORE
    }

    /// Every property that the class and its ancestors register, theirs first, stored or not. It
    /// makes no object of the class.
    pub(crate) fn properties(&self) -> Vec<&PropertyInfo> {
        let declared = self.declared.get_or_init(|| {
            let classes = ClassDb::singleton();
            let list = classes.class_get_property_list_ex(&self.name);
            PropertyInfo::read(&list.no_inheritance(true).done())
        });
        let inherited = self.parent.as_ref().map(|parent| parent.properties());
        inherited.into_iter().flatten().chain(declared).collect()
    }

    /// The stored properties, in the order in which a scene sets them, each with the value that a new
    /// object has. They include those that only an object lists, such as a control's theme overrides.
    ///
    /// The first call makes one object of the class and frees it. A class that cannot be made has none.
    pub(crate) fn defaults(&self) -> &[(PropertyInfo, Variant)] {
        self.defaults.get_or_init(|| {
            let Some(probe) = self.instantiate() else {
                return Vec::new();
            };
            let defaults = self.read_defaults(&probe.to());
            // A resource is freed with its last reference, and a node is not.
            if let Ok(node) = probe.try_to::<Gd<Node>>() {
                node.free();
            }
            defaults
        })
    }

    /// A new object of the class, or `None` if the engine cannot make one. The caller has to free
    /// it unless it is reference-counted.
    pub(crate) fn instantiate(&self) -> Option<Variant> {
        let classes = ClassDb::singleton();
        let made = classes
            .can_instantiate(&self.name)
            .then(|| classes.instantiate(&self.name));
        made.filter(Variant::booleanize)
    }

    /// [`Self::defaults`], read from `probe`, which is a new object of the class.
    fn read_defaults(&self, probe: &Gd<Object>) -> Vec<(PropertyInfo, Variant)> {
        // An object hides what its other settings make useless, so the class's own list comes first.
        let registered = self.properties();
        let mut stored: Vec<_> = registered.into_iter().cloned().collect();
        stored.retain(|it| it.is_stored() && !LOG_WHEN_READ.contains(&it.title.as_str()));
        let known: HashSet<_> = stored.iter().map(|it| GString::from(&it.name)).collect();
        for listed in PropertyInfo::read_some(&probe.get_property_list(), |it| !known.contains(it))
        {
            // A theme override is stored only once it is checked.
            let may_be_stored =
                listed.is_stored() || listed.has_usage(PropertyUsageFlags::CHECKABLE);
            if may_be_stored {
                stored.push(listed);
            }
        }
        let with_value = |property: PropertyInfo| {
            let value = probe.get(&property.name);
            (property, value)
        };
        stored.into_iter().map(with_value).collect()
    }

    /// The shared entry for `name`, which is made if need be. One that the engine does not know has
    /// no ancestors.
    ///
    /// Entries are never dropped while the game runs, so a name from a file goes through
    /// [`Self::named`].
    pub(super) fn cached(name: GString) -> Rc<Self> {
        if let Some(known) = CLASSES.with_borrow(|classes| classes.get(&name).cloned()) {
            return known;
        }
        let (classes, class) = (ClassDb::singleton(), StringName::from(&name));
        let parent = classes
            .class_exists(&class)
            .then(|| GString::from(&classes.get_parent_class(&class)));
        let info = Rc::new(Self {
            name: name.to_string(),
            parent: parent.filter(|parent| !parent.is_empty()).map(Self::cached),
            declared: OnceCell::new(),
            defaults: OnceCell::new(),
            copies: Default::default(),
            tables: Default::default(),
            bases: RefCell::default(),
            getters: OnceCell::new(),
            cost: OnceCell::new(),
            resource_copy: OnceCell::new(),
        });
        CLASSES.with_borrow_mut(|classes| classes.insert(name, info.clone()));
        info
    }
}

/// What a run makes of the class.
impl ClassInfo {
    /// What a copy has in the place of a node of this class.
    pub(crate) fn node_copy(self: &Rc<Self>, scope: CopyScope) -> NodeCopy {
        *self.copies[scope as usize].get_or_init(|| {
            let is_usable = |class: &Rc<Self>| {
                let classes = ClassDb::singleton();
                classes.class_exists(&class.name)
                    && class.is_built_in()
                    && classes.can_instantiate(&class.name)
            };
            // An extension's class would run its own code, so the nearest engine class is made for
            // it.
            let first_usable = self.ancestry().position(is_usable).unwrap_or(0);
            classes::node_copy(&self.ancestry_names(), first_usable, scope)
        })
    }

    /// The class of that copy, which is this one or an ancestor. `None` if there is no copy.
    pub(crate) fn made_class(self: &Rc<Self>, scope: CopyScope) -> Option<&Rc<Self>> {
        match self.node_copy(scope) {
            NodeCopy::Shown(place) | NodeCopy::Plain(place) => self.ancestry().nth(place),
            NodeCopy::LeftOut => None,
        }
    }

    /// Whether a copy may have nodes of this very class.
    pub(crate) fn is_made_in(self: &Rc<Self>, scope: CopyScope) -> bool {
        self.made_class(scope)
            .is_some_and(|made| Rc::ptr_eq(made, self))
    }

    /// The properties that a run may hold of a node of this class. They are those of the class that
    /// its copy has, which may be an ancestor. `None` if a copy leaves such nodes out.
    pub(crate) fn table(self: &Rc<Self>, scope: CopyScope) -> Option<Rc<PropertyTable>> {
        Some(self.made_class(scope)?.own_table(scope))
    }

    /// The table of this very class, whether a copy has nodes of it or not. Resources use this one.
    pub(crate) fn own_table(&self, scope: CopyScope) -> Rc<PropertyTable> {
        let table = &self.tables[usize::from(scope == CopyScope::Scene)];
        table
            .get_or_init(|| Rc::new(PropertyTable::new(self, scope)))
            .clone()
    }

    /// How a run stores a resource of this class.
    pub(crate) fn resource_copy(&self) -> ResourceCopy {
        *self.resource_copy.get_or_init(|| {
            // The core's table would describe an extension's resource by its engine ancestor, and
            // making one would run the extension's code.
            if self.is_built_in() {
                classes::resource_copy(&self.ancestry_names())
            } else {
                ResourceCopy::Named
            }
        })
    }

    /// What the engine spends on one object of the class, without its contents. The unit is a
    /// sprite's worth of memory and time, as in the core's `scene/cost.rs`.
    pub(crate) fn cost(&self) -> usize {
        *self.cost.get_or_init(|| class_cost(&self.ancestry_names()))
    }

    /// Its own name and then its ancestors', as the core's tables take them.
    pub(super) fn ancestry_names(&self) -> Vec<&str> {
        let line = std::iter::successors(Some(self), |class| class.parent.as_deref());
        line.map(Self::name).collect()
    }
}

/// Reads the defaults of the particle classes, for which one node of each has to be made.
///
/// That draws from the global generator. Done later, it would change the numbers of a game that has
/// chosen its seed.
pub(super) fn probe_classes_that_draw_random_numbers() {
    for class in EMITTERS.into_iter().filter_map(ClassInfo::named) {
        class.defaults();
    }
}

/// Empties this thread's cache. The defaults in it are the engine's values, which must not outlive
/// the engine.
pub(super) fn forget_classes() {
    drop(CLASSES.take());
}
