//! A script's variables, and reading them without running their getters.
//!
//! `Object.get` runs a variable's getter. GDScript's `inst_to_dict` lists what an object stores
//! without doing so, but only GDScript can call it, so the autoload's script does that for us.

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasherDefault;
use std::rc::Rc;

use ghost_core::replay::mix;
use godot::classes::Script;
use godot::prelude::*;

use crate::engine::gdext::name_map::AddressHasher;
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{PropertyInfo, ScriptVariable};

/// One variable of a script.
pub(super) struct Variable {
    /// The name as the engine takes it.
    pub name: StringName,
    /// The same as text, as a file lists it.
    pub title: String,
    /// A hash of the name. It is mixed with the value's, so that two variables which swap values
    /// show.
    pub name_hash: u64,
    has_getter: bool,
    /// Whether it is hashed when its object is part of another value, once that has been decided.
    pub counts_inside_values: OnceCell<bool>,
}

/// The variables of a script and of those that it extends.
pub(super) struct ScriptVariables {
    /// Those that are checked. A script under `addons/` has none.
    pub variables: Vec<Variable>,
    /// Whether `inst_to_dict` takes an object of it, which it does only for scripts in files of
    /// their own and their inner classes.
    is_listable: bool,
}

/// The variables of each script that has been met.
pub(super) struct KnownScripts {
    /// By the script's instance id.
    known: HashMap<InstanceId, Rc<ScriptVariables>, BuildHasherDefault<AddressHasher>>,
    /// The classes inside scripts that have a file. They have no path of their own.
    inner_classes: HashSet<InstanceId>,
    /// The autoload, whose script has `_get_stored_variables`.
    lister: Gd<Object>,
    /// What `lister` has said of each object in this tick. It lists all variables at once.
    stored: HashMap<InstanceId, VarDictionary, BuildHasherDefault<AddressHasher>>,
    /// The scripts that have been met for the first time, until they are taken.
    pub new_scripts: Vec<Gd<Script>>,
}

impl KnownScripts {
    /// `lister` is the autoload.
    pub fn new(lister: Gd<Object>) -> Self {
        Self {
            known: HashMap::default(),
            inner_classes: HashSet::new(),
            lister,
            stored: HashMap::default(),
            new_scripts: Vec::new(),
        }
    }

    /// A script's variables, which are worked out only the first time.
    pub fn of(&mut self, script: &Gd<Script>) -> Rc<ScriptVariables> {
        if let Some(known) = self.known.get(&script.instance_id()) {
            return Rc::clone(known);
        }
        self.new_scripts.push(script.clone());
        let described = Rc::new(self.describe(script));
        self.known
            .insert(script.instance_id(), Rc::clone(&described));
        described
    }

    /// The variables of an object's script. `None` if it has none, or has been freed.
    pub fn of_object(&mut self, object: RawObject<Object>) -> Option<Rc<ScriptVariables>> {
        let script = object.get_script()?;
        // A script that is known is found by its id alone, with no `Gd` made.
        match self.known.get(&script.object_id_unchecked()?) {
            Some(known) => Some(Rc::clone(known)),
            None => Some(self.of(&script.try_to().ok()?)),
        }
    }

    /// What the variable at `index` of `script` stores in `object`. A getter may change the game or
    /// fail, so it is run only if the script is not listable. `None` if the object has been freed.
    pub fn read(
        &mut self,
        object: RawObject<Object>,
        script: &ScriptVariables,
        index: usize,
    ) -> Option<Variant> {
        let variable = &script.variables[index];
        if !(variable.has_getter && script.is_listable) {
            return object.get(&variable.name);
        }
        let stored = match self.stored.entry(object.id()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let arguments = [object.to_gd()?.to_variant()];
                let stored = self.lister.try_call("_get_stored_variables", &arguments);
                unknown.insert(stored.ok()?.try_to().ok()?)
            }
        };
        stored.get(&variable.name)
    }

    /// Call it before the game runs on, which changes the values and may want to free them.
    pub fn forget_values(&mut self) {
        self.stored.clear();
    }

    /// Lists the variables that are checked.
    fn describe(&mut self, script: &Gd<Script>) -> ScriptVariables {
        let path = script.get_path().to_string();
        let is_in_file = path.ends_with(".gd") && path.starts_with("res://");
        if is_in_file {
            self.note_inner_classes(script);
        }
        let mut variables = ScriptVariable::all_of(script);
        // A plugin's variables are its own business. What it does to the game shows elsewhere.
        if path.starts_with("res://addons/") {
            variables.clear();
        }
        // An export lists every member of a C# class, and the editor only the exported ones.
        if script.is_class("CSharpScript") {
            variables.retain(|it| it.property.is_stored());
        }
        let variables = variables.into_iter().map(|variable| {
            let PropertyInfo { name, title, .. } = variable.property;
            Variable {
                name_hash: title.bytes().fold(0, |hash, byte| mix(hash, byte.into())),
                has_getter: variable.has_getter,
                counts_inside_values: OnceCell::new(),
                name,
                title,
            }
        });
        ScriptVariables {
            variables: variables.collect(),
            is_listable: is_in_file || self.inner_classes.contains(&script.instance_id()),
        }
    }

    /// Notes the classes inside `outer`, at any depth. They are found among its constants, since
    /// nothing leads from an inner class back to its file.
    fn note_inner_classes(&mut self, outer: &Gd<Script>) {
        for (_, constant) in outer.clone().get_script_constant_map().iter_shared() {
            if constant.get_type() == VariantType::OBJECT
                && let Ok(inner) = constant.try_to::<Gd<Script>>()
                && inner.get_path().is_empty()
                && self.inner_classes.insert(inner.instance_id())
            {
                self.note_inner_classes(&inner);
            }
        }
    }
}
