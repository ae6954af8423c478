//! What a game keeps in memory from one scene to the next, and will save some day: the variables of
//! its autoloads and the static ones of its classes, with all that they hold.
//!
//! A replayed level adds its coins to those as a played one does. So each [`Holder`] has the player's
//! value beside the one that the game sees. The player's code works on the former, and when the
//! playback ends that is the only one left.
//!
//! `Memory::remember` finds the holders as the playback begins, `change_to` exchanges the values at
//! each change of turn, and `give_back` ends it. A variable with a setter is not exchanged for a
//! turn, and is only given back at the end. A value that holds nodes stays the replay's, since the
//! player's nodes went with their scene.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use godot::classes::file_access::ModeFlags;
use godot::classes::{ConfigFile, DirAccess, FileAccess, ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;

use super::holder::{Address, Holder, Writing, holds_nodes, is_same, items_of, with_changes};
use crate::replay::guards::LIVE_GROUP;
use crate::replay::node::autoload;
use crate::replay::scene;
use crate::scene::ScriptVariable;

/// How many holders are followed. All are read twice for each real event, so a game's whole
/// database must not be among them. They are found level by level, and progress lies near the top.
const MOST_HOLDERS: usize = 1 << 14;

/// Whose values the running code sees, and whose it changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// It sees and changes the replay's.
    Replay,
    /// It sees the replay's, as a viewer must, and what it changes is the player's too.
    Onlooker,
    /// It sees the player's, so that it saves none of the replay's. What it changes is changed for both.
    Player,
}

/// One holder, with the values that it does not hold at the moment.
struct Remembered {
    holder: Holder,
    /// The player's value, which the holder is given back at the end.
    players: Variant,
    /// What it held as the player's code began to run.
    before_turn: Variant,
    /// The replay's value, while the player's is in its place.
    replays: Option<Variant>,
    /// For an autoload's own variable, whether it had the player's value when this tick or frame began.
    was_players: bool,
}

/// The player's side of the game's memory, for the length of one playback.
pub(super) struct Memory {
    /// In the order in which they were found, which is the autoloads' own first.
    holders: Vec<Remembered>,
    /// How many of the first holders are variables of the autoloads themselves.
    autoload_holders: usize,
    /// The containers and objects that have been looked into, so that a cycle ends.
    met: HashSet<Address>,
    /// The variables of each script that has been met, by the script's id. A game may have
    /// thousands of items of one class.
    variables: HashMap<InstanceId, Rc<[(StringName, Writing)]>>,
    /// The access of the code that is running.
    access: Access,
    /// The folder of the addon's scripts, whose variables are not the game's.
    own_folder: GString,
}

impl Memory {
    /// Takes all that the game holds now for the player's. Reading it can run a getter.
    pub fn remember(tree: &Gd<SceneTree>) -> Self {
        let own_script = autoload().and_then(|it| it.get_script());
        let mut memory = Self {
            holders: Vec::new(),
            autoload_holders: 0,
            met: HashSet::new(),
            variables: HashMap::new(),
            access: Access::Replay,
            own_folder: own_script.map_or("res://addons".into(), |it| it.get_path().get_base_dir()),
        };
        let mut nodes = Vec::from_iter(scene::root_of(tree).get_children().iter_shared());
        nodes.retain(scene::is_autoload);
        while let Some(node) = nodes.pop() {
            // The watcher's own controls, and all below them, follow the playback and are left
            // alone.
            if !node.is_in_group(LIVE_GROUP) {
                nodes.extend(node.get_children().iter_shared());
                memory.add_node(node);
            }
        }
        memory.autoload_holders = memory.holders.len();
        for script in loaded_classes() {
            memory.add_statics(script);
        }
        memory.follow_from(0);
        memory
    }

    /// Gives the replay its own way to each file that the game has a path or a handle for, since
    /// those lead past `user://` to the `real` folder.
    ///
    /// The player's values keep the old ones, so those come back in the player's turns and at the
    /// end.
    pub fn redirect_paths(&mut self, real: &str, sandbox: &str) {
        for remembered in &self.holders {
            if remembered.holder.writing() == Writing::Silent
                && let Some(moved) = redirected(&remembered.players, real, sandbox)
            {
                remembered.holder.write(&moved);
            }
        }
    }

    /// Makes the game's memory what code with this `access` is to see. Unless the access stays the
    /// same, this reads every holder, and can run getters.
    pub fn change_to(&mut self, access: Access) {
        let old = std::mem::replace(&mut self.access, access);
        if old == access {
            return;
        }
        if old != Access::Replay {
            self.end_turn();
        }
        if access != Access::Replay {
            for remembered in &mut self.holders {
                remembered.begin_turn(access);
            }
        }
    }

    /// Notes which of the autoloads' variables still have the player's value. Call it as a tick or
    /// a frame begins, for [`keep_latest_changes`](Self::keep_latest_changes).
    pub fn note_step(&mut self) {
        for remembered in &mut self.holders[..self.autoload_holders] {
            remembered.was_players = remembered.changed_value().is_none();
        }
    }

    /// Takes an autoload's variable for the player's if it has first changed in this tick or frame.
    ///
    /// The function that stops a playback commonly sets a flag such as `is_watching = false` just
    /// before it does. That is the player's change, though it is made in the replay's turn.
    pub fn keep_latest_changes(&mut self) {
        for remembered in &mut self.holders[..self.autoload_holders] {
            if self.access == Access::Replay
                && remembered.was_players
                && let Some(value) = remembered.changed_value()
            {
                remembered.players = value;
            }
        }
    }

    /// Leaves the player's values in the game. This runs setters.
    pub fn give_back(mut self) {
        if self.access != Access::Replay {
            self.end_turn();
        }
        for remembered in &self.holders {
            if remembered.replays_value().is_some() {
                remembered.holder.write(&remembered.players);
            }
        }
    }

    /// Ends a stretch of the player's code, and follows whatever new values that has stored.
    fn end_turn(&mut self) {
        let known = self.holders.len();
        let changes = Vec::from_iter(self.holders.iter_mut().filter_map(Remembered::end_turn));
        for (holder, value) in changes {
            self.follow(holder, &value);
        }
        self.follow_from(known);
    }

    /// Adds all that the holders from `first` on lead to, level by level.
    fn follow_from(&mut self, first: usize) {
        let mut next = first;
        while let Some(remembered) = self.holders.get(next)
            && self.holders.len() < MOST_HOLDERS
        {
            self.follow(remembered.holder.clone(), &remembered.players.clone());
            next += 1;
        }
    }

    /// Adds the holders that are directly in a `value` of `holder`.
    fn follow(&mut self, holder: Holder, value: &Variant) {
        match holder {
            Holder::Property { .. } => self.add_value(value),
            Holder::Items(_) | Holder::Config(_) => {
                items_of(value).iter().for_each(|it| self.add_value(it))
            }
        }
    }

    /// Adds what is inside a container or an object, once. Another node is not followed: if it outlives
    /// the scene, it is under an autoload, and has been found there.
    fn add_value(&mut self, value: &Variant) {
        if !Address::of(value).is_some_and(|address| self.met.insert(address)) {
            return;
        }
        if value.get_type() != VariantType::OBJECT {
            return self.add(Holder::Items(value.clone()));
        }
        if let Ok(config) = value.try_to::<Gd<ConfigFile>>() {
            self.add(Holder::Config(config));
        } else if let Ok(script) = value.try_to::<Gd<Script>>() {
            self.add_variables(
                &script.clone().upcast(),
                &storing(ScriptVariable::statics_of(&script)),
            );
        } else if let Ok(object) = value.try_to::<Gd<Object>>()
            && !object.is_class("Node")
        {
            self.add_object(&object);
        }
    }

    /// Adds the variables of a node in an autoload, and for an audio player what it plays.
    fn add_node(&mut self, node: Gd<Node>) {
        let object = node.upcast();
        self.add_object(&object);
        // The variable that says which music plays is given back, so the music must be too.
        if object.is_class("AudioStreamPlayer") {
            for name in ["stream", "volume_db", "playing"] {
                self.add(Holder::property(&object, name.into(), Writing::ByEngine));
            }
        }
    }

    /// Adds the variables of an object's script, static ones included.
    fn add_object(&mut self, object: &Gd<Object>) {
        let Some(script) = object.get_script() else {
            return;
        };
        if !self.variables.contains_key(&script.instance_id()) {
            let own = self
                .is_games(&script)
                .then(|| ScriptVariable::all_of(&script));
            (self.variables).insert(
                script.instance_id(),
                storing(own.unwrap_or_default()).into(),
            );
            self.add_statics(script.clone());
        }
        self.add_variables(object, &Rc::clone(&self.variables[&script.instance_id()]));
    }

    /// Adds the static variables of one of the game's scripts, once.
    fn add_statics(&mut self, script: Gd<Script>) {
        if self.is_games(&script) {
            self.add_value(&script.to_variant());
        }
    }

    fn add_variables(&mut self, object: &Gd<Object>, variables: &[(StringName, Writing)]) {
        for (name, writing) in variables {
            self.add(Holder::property(object, name.clone(), *writing));
        }
    }

    /// Takes what `holder` has now for the player's value.
    fn add(&mut self, holder: Holder) {
        if self.holders.len() < MOST_HOLDERS
            && let Some(players) = holder.read()
        {
            self.holders.push(Remembered {
                holder,
                players,
                before_turn: Variant::nil(),
                replays: None,
                was_players: false,
            });
        }
    }

    /// Whether the script lies outside this addon's folder. Those of other addons count as the
    /// game's.
    fn is_games(&self, script: &Gd<Script>) -> bool {
        !script
            .get_path()
            .begins_with(&format!("{}/", self.own_folder))
    }
}

impl Remembered {
    /// What it holds, if that is not the player's value.
    fn changed_value(&self) -> Option<Variant> {
        let value = self.holder.read()?;
        (!self.holder.is_equal(&value, &self.players)).then_some(value)
    }

    /// What it holds, if that is not the player's value and the player's can be put back. That
    /// cannot be done if either holds nodes, so such a value is the replay's for good.
    fn replays_value(&self) -> Option<Variant> {
        let value = self.changed_value()?;
        (!holds_nodes(&value) && !holds_nodes(&self.players)).then_some(value)
    }

    /// Puts the player's value in the replay's place, if `access` asks for that and the game cannot
    /// notice.
    fn begin_turn(&mut self, access: Access) {
        // A setter would tell the replayed game of the exchange.
        if access == Access::Player && self.holder.writing() == Writing::Silent {
            self.replays = self.replays_value();
        }
        if self.replays.is_some() {
            self.holder.write(&self.players);
        }
        self.before_turn = self.holder.read().unwrap_or_default();
    }

    /// Keeps what the player's code has changed, and gives the replay the rest back. Returns the holder
    /// with its new value, if it has one.
    fn end_turn(&mut self) -> Option<(Holder, Variant)> {
        let (before, replays) = (std::mem::take(&mut self.before_turn), self.replays.take());
        let now = self.holder.read()?;
        // The player's code has left it alone, so the replay only gets its own value back, if that
        // was taken out.
        if self.holder.is_equal(&now, &before) {
            self.holder.write(&replays?);
            return None;
        }
        let change = |other: &Variant| match self.holder {
            Holder::Property { .. } => now.clone(),
            Holder::Items(_) | Holder::Config(_) => with_changes(other, &before, &now),
        };
        if let Some(replays) = replays
            .map(|it| change(&it))
            .filter(|it| !is_same(it, &now))
        {
            self.holder.write(&replays);
        }
        self.players = change(&self.players);
        Some((self.holder.clone(), now))
    }
}

/// Those of `variables` that store a value, each with what setting it does.
fn storing(variables: Vec<ScriptVariable>) -> Vec<(StringName, Writing)> {
    let describe = |variable: ScriptVariable| {
        let writing = match (variable.has_getter, variable.has_setter) {
            (_, true) => Writing::BySetter,
            (false, false) => Writing::Silent,
            // It is computed from others.
            (true, false) => return None,
        };
        Some((variable.property.name, writing))
    };
    variables.into_iter().filter_map(describe).collect()
}

/// The scripts with a `class_name` that the game has loaded. Loading another would run its code.
fn loaded_classes() -> Vec<Gd<Script>> {
    let mut loader = ResourceLoader::singleton();
    let classes = ProjectSettings::singleton().get_global_class_list();
    let loaded = classes.iter_shared().filter_map(|class| {
        let path = class.get("path")?.try_to::<GString>().ok()?;
        loader
            .has_cached(&path)
            .then(|| loader.load(&path))??
            .try_cast()
            .ok()
    });
    loaded.collect()
}

/// The counterpart in the `sandbox` of a path, an open folder or an open file that is in the `real`
/// folder. `None` for any other `value`, and if the counterpart cannot be opened.
fn redirected(value: &Variant, real: &str, sandbox: &str) -> Option<Variant> {
    let moved = |path: GString| {
        let path = path.to_string();
        let rest = path.strip_prefix(real)?;
        (rest.is_empty() || rest.starts_with('/'))
            .then(|| GString::from(&format!("{sandbox}{rest}")))
    };
    if value.get_type() == VariantType::STRING {
        return Some(moved(value.to())?.to_variant());
    }
    if let Ok(folder) = value.try_to::<Gd<DirAccess>>() {
        // One that was opened by `user://` gives that back.
        let path = ProjectSettings::singleton().globalize_path(&folder.get_current_dir());
        let path = if path.begins_with(sandbox) {
            path
        } else {
            moved(path)?
        };
        return Some(DirAccess::open(&path)?.to_variant());
    }
    let file = value
        .try_to::<Gd<FileAccess>>()
        .ok()
        .filter(|it| it.is_open())?;
    let mut copy = FileAccess::open(&moved(file.get_path_absolute())?, ModeFlags::READ_WRITE)?;
    copy.seek(file.get_position());
    Some(copy.to_variant())
}
