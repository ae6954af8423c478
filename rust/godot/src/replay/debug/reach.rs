//! What a run has reached: scenes, scripts, places, and values of the scripts' variables.
//!
//! GDScript has no measure of the lines that ran, so these stand for it. The scenes and scripts are
//! what the user is told, against [`list_game`]. Places and values only steer the search: they are
//! coarse, so that a state which is really new stands out from a counter that ticks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use godot::classes::{ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::log;
use crate::engine::files::resolve_uid;
use crate::engine::optional_parts;
use crate::replay::scene;

/// All that this run and earlier ones have reached, each as a line of text.
pub(super) struct Reach {
    /// A scene or a script is its path. Other lines begin with `value`, `place` or `control`.
    reached: HashSet<String>,
    /// Those that no run had before, and that have yet to be taken.
    new: Vec<String>,
    /// The scenes of which this run has had an instance.
    scenes: HashSet<String>,
    /// The nodes that have each of the game's scripts, by the script's path.
    scripts: BTreeMap<String, ScriptedNodes>,
}

/// A script's variables, and the nodes that have it, oldest first.
struct ScriptedNodes {
    /// Each with the classes of value that it has had, as [`class_of`] gives them. A class that is
    /// known already then costs no formatting of a line.
    variables: Vec<(StringName, BTreeSet<i64>)>,
    nodes: BTreeSet<InstanceId>,
}

impl Reach {
    /// For a run to which the things in `known` are not new.
    pub fn new(known: impl IntoIterator<Item = String>) -> Self {
        Self {
            reached: HashSet::from_iter(known),
            new: Vec::new(),
            scenes: HashSet::new(),
            scripts: BTreeMap::new(),
        }
    }

    /// Notes something as reached. It is new unless this run or an earlier one has been there.
    pub fn add(&mut self, what: String) {
        if self.reached.insert(what.clone()) {
            self.new.push(what);
        }
    }

    /// What has been added since the last call, that no run had before.
    pub fn take_new(&mut self) -> Vec<String> {
        std::mem::take(&mut self.new)
    }

    /// Adds a node's scene and script, with those that they inherit from. Call it for each node
    /// that enters the tree.
    pub fn follow(&mut self, node: &Gd<Node>) {
        let scene = node.get_scene_file_path().to_string();
        if is_games(&scene) && self.scenes.insert(scene.clone()) {
            // The root of a scene that inherits another is an instance of that one.
            let base_of = |it: &Gd<PackedScene>| it.get_state()?.get_node_instance(0);
            let (packed, _) = log::unheard(|| try_load::<PackedScene>(&scene).ok());
            std::iter::successors(packed, base_of)
                .for_each(|it| self.add(it.get_path().to_string()));
        }
        let Some(script) = node.get_script() else {
            return;
        };
        let path = script.get_path().to_string();
        if !is_games(&path) {
            return;
        }
        if !self.scripts.contains_key(&path) {
            let bases = std::iter::successors(Some(script.clone()), |it| it.get_base_script());
            bases.for_each(|base| self.add(base.get_path().to_string()));
        }
        let scripted = self.scripts.entry(path).or_insert_with(|| ScriptedNodes {
            variables: variables_of(script),
            nodes: BTreeSet::new(),
        });
        scripted.nodes.insert(node.instance_id());
    }

    /// Looks at the camera and at some nodes of each script. A getter can run a script.
    ///
    /// Returns the variables that have changed to a value which is new in this run.
    pub fn sample(&mut self, tree: &Gd<SceneTree>) -> Vec<String> {
        const MOST_NODES: usize = 4;
        let mut found = Vec::from_iter(camera_place(tree));
        let mut changed = Vec::new();
        for (path, scripted) in &mut self.scripts {
            scripted.nodes.retain(|id| id.lookup_validity());
            // The newest nodes are the likeliest to be in a new state, and a crowd must not cost
            // more.
            let nodes = scripted.nodes.iter().rev().take(MOST_NODES);
            for node in nodes.filter_map(|id| Gd::<Node>::try_from_instance_id(*id).ok()) {
                for (name, classes) in &mut scripted.variables {
                    let (value, _) = log::unheard(|| node.get(&*name));
                    if let Some(class) = class_of(&value)
                        && classes.insert(class)
                    {
                        found.push(format!("value {path} {name} {class}"));
                        // The first class is what the variable starts with, and no change.
                        if classes.len() > 1 {
                            changed.push(format!("{path} {name}"));
                        }
                    }
                }
            }
        }
        found.into_iter().for_each(|what| self.add(what));
        changed
    }
}

/// Whether the path is in the project, and neither in an addon nor in a hidden folder such as the
/// editor's cache.
fn is_games(path: &str) -> bool {
    path.starts_with("res://") && !path.starts_with("res://addons/") && !path.contains("/.")
}

/// The script's own variables and those it inherits, with no value seen yet.
fn variables_of(script: Gd<Script>) -> Vec<(StringName, BTreeSet<i64>)> {
    let properties = script.get_script_property_list();
    let variables = properties.iter_shared().filter(|property| {
        let usage: u32 = property.at("usage").try_to().unwrap_or(0);
        u64::from(usage) & PropertyUsageFlags::SCRIPT_VARIABLE.ord() != 0
    });
    let names = variables.map(|property| StringName::from(&property.at("name").to_string()));
    names.map(|name| (name, BTreeSet::new())).collect()
}

/// A value, so coarsely that a counter or a clock soon has nothing new: small numbers and sizes
/// count one by one, and large ones by doublings. `None` for types that change all the time.
fn class_of(value: &Variant) -> Option<i64> {
    let count = match value.get_type() {
        VariantType::NIL => 0,
        VariantType::BOOL => value.booleanize().into(),
        // An object that was freed is neither none nor a live one.
        VariantType::OBJECT if value.booleanize() => 1,
        VariantType::OBJECT => -1,
        VariantType::INT => value.try_to().ok()?,
        VariantType::ARRAY | VariantType::DICTIONARY => value.call("size", &[]).try_to().ok()?,
        _ => return None,
    };
    Some(match i64::unsigned_abs(count) {
        0..=8 => count,
        // Adding 6 puts the counts from 9 to 15 into class 9, just after those that count singly.
        large => count.signum() * i64::from(6 + large.ilog2()),
    })
}

/// The square of the level that is being looked at, on a coarse grid. `None` without a current
/// scene.
fn camera_place(tree: &Gd<SceneTree>) -> Option<String> {
    /// The side of a square in 2D.
    const PIXELS: f32 = 256.0;
    /// The side of a square in 3D.
    const METRES: f32 = 8.0;
    // A fall or an open plain is new for ever, and would crowd out all else.
    const FARTHEST: f32 = 40.0;
    let (root, scene) = (scene::root_of(tree), tree.get_current_scene()?);
    let camera = optional_parts::has_3d().then(|| root.get_camera_3d());
    let square = match camera.flatten() {
        Some(camera) => camera.get_global_position() / METRES,
        None => {
            let corner = root.get_canvas_transform().origin / PIXELS;
            Vector3::new(corner.x, corner.y, 0.0)
        }
    };
    let square = square
        .to_array()
        .map(|it| it.clamp(-FARTHEST, FARTHEST).floor() as i32);
    Some(format!("place {} {square:?}", scene.get_scene_file_path()))
}

/// All scenes of the game, and the scripts that they and the autoloads use. It loads none of them.
pub(super) fn list_game() -> BTreeSet<String> {
    let mut loader = ResourceLoader::singleton();
    let (mut paths, mut folders) = (BTreeSet::new(), vec!["res://".to_owned()]);
    while let Some(folder) = folders.pop() {
        for name in loader.list_directory(&folder).as_slice() {
            let path = format!("{folder}{name}");
            if path.ends_with('/') && is_games(&path) {
                folders.push(path);
            } else if path.ends_with(".tscn") || path.ends_with(".scn") {
                // Each is a path, or a UID, a type and a path with `::` between them.
                let needed = loader.get_dependencies(&path).to_vec().into_iter();
                let needed = needed.map(|it| it.get_slice("::", 0).unwrap_or_default());
                paths.extend(needed.filter_map(script_path));
                paths.insert(path);
            }
        }
    }
    let project = ProjectSettings::singleton();
    for property in project.get_property_list().iter_shared() {
        let name = property.at("name").to_string();
        if name.starts_with("autoload/") {
            // The star marks an autoload that is also a global name.
            paths.extend(script_path(
                project.get_setting(&name).stringify().trim_prefix("*"),
            ));
        }
    }
    paths.retain(|path| is_games(path));
    paths
}

/// The `res://` path that a path or a UID stands for, if that is a script's.
fn script_path(path_or_uid: GString) -> Option<String> {
    let path = resolve_uid(&path_or_uid.to_string());
    (path.ends_with(".gd") || path.ends_with(".cs")).then_some(path)
}
