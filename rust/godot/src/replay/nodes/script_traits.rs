//! What can be told of a script: its variables, and what its source asks of the machine.

use std::collections::HashMap;
use std::rc::Rc;

use godot::classes::{FileAccess, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

pub(super) fn script_of(object: &Object) -> Option<Gd<Script>> {
    object.get_script()
}

/// Something that a script's source uses, and that differs from run to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::replay) enum Unrepeatable {
    Randomize,
    WallClock,
    Threads,
    OnScreenQuery,
    MouseMode,
    FrameCount,
}

impl Unrepeatable {
    /// Each with the words in a source that give it away.
    const WORDS: [(Self, &[&str]); 6] = [
        (Self::Randomize, &["randomize()"]),
        (
            Self::WallClock,
            &[
                "Time.get_",
                "get_playback_position",
                "get_frames_per_second",
                "Performance.",
                "_interpolat",
            ],
        ),
        (
            Self::Threads,
            &["Thread.new", "WorkerThreadPool", "load_threaded_"],
        ),
        (Self::OnScreenQuery, &["is_on_screen"]),
        (
            Self::MouseMode,
            &["get_mouse_mode", "mouse_mode ==", "mouse_mode !="],
        ),
        (
            Self::FrameCount,
            &[
                "get_physics_frames",
                "get_process_frames",
                "get_frames_drawn",
            ],
        ),
    ];
}

/// The words of [`Unrepeatable::WORDS`] that `source` has. An export packs them in its place.
pub(in crate::replay) fn extract_of(source: &str) -> String {
    let words = Unrepeatable::WORDS.iter().flat_map(|it| it.1);
    let used = words.filter(|word| source.contains(*word));
    used.map(|word| format!("{word}\n")).collect()
}

/// The source decides which values are checked, and an exported script has none. Without its extract,
/// a replay from an export would report a desync in the editor.
fn source_or_extract(script: &Gd<Script>) -> String {
    // The same as in export_plugin.gd.
    const EXTRACTS: &str = "res://.godot/ghost_replay";
    let source = script.get_source_code();
    let extract = format!("{EXTRACTS}/{}", script.get_path().md5_text());
    match source.is_empty() && FileAccess::file_exists(&extract) {
        true => FileAccess::get_file_as_string(&extract).to_string(),
        false => source.to_string(),
    }
}

#[derive(Debug)]
pub(in crate::replay) struct ScriptTraits {
    pub path: String,
    /// The variables that can be read without running a getter.
    pub variables: Vec<StringName>,
    /// Those of them whose type allows a `RandomNumberGenerator`.
    pub generator_variables: Vec<StringName>,
    pub unrepeatable: Vec<Unrepeatable>,
}

impl ScriptTraits {
    fn of(script: &Gd<Script>) -> Self {
        let name_of = |entry: VarDictionary| entry.get_or_nil("name").to_string();
        let methods: Vec<_> = script
            .get_script_method_list()
            .iter_shared()
            .map(name_of)
            .collect();
        let is_variable = |property: &VarDictionary| {
            let usage = property.get_or_nil("usage").try_to::<i64>().unwrap_or(0) as u64;
            usage & PropertyUsageFlags::SCRIPT_VARIABLE.ord() != 0
        };
        let properties = script.get_script_property_list();
        let may_be_generator = |property: &VarDictionary| {
            let class = property.get_or_nil("class_name").to_string();
            let is_untyped = property.get_or_nil("type") == VariantType::NIL.ord().to_variant();
            is_untyped || class == "RandomNumberGenerator"
        };
        let is_plain = |name: &String| {
            !methods.contains(&format!("@{name}_getter")) && !name.to_lowercase().contains("fps")
        };
        let lineage = std::iter::successors(Some(script.clone()), |it| it.get_base_script());
        let source: String = lineage.map(|it| source_or_extract(&it)).collect();
        let used = Unrepeatable::WORDS
            .iter()
            .filter(|it| it.1.iter().any(|word| source.contains(word)));
        let path = script.get_path().to_string();
        // A plugin's variables are its own business. What it does to the game shows elsewhere.
        let is_plugin = path.starts_with("res://addons/");
        let variables = |is_wanted: &dyn Fn(&VarDictionary) -> bool| {
            let wanted = properties
                .iter_shared()
                .filter(|it| !is_plugin && is_variable(it) && is_wanted(it));
            wanted
                .map(name_of)
                .filter(is_plain)
                .map(|it| StringName::from(&it))
                .collect()
        };
        Self {
            variables: variables(&|_| true),
            generator_variables: variables(&may_be_generator),
            unrepeatable: used.map(|it| it.0).collect(),
            path,
        }
    }
}

/// The traits of each script that has been met.
#[derive(Debug, Default)]
pub(in crate::replay) struct KnownScripts(HashMap<InstanceId, Rc<ScriptTraits>>);

impl KnownScripts {
    pub fn of(&mut self, object: &Object) -> Option<Rc<ScriptTraits>> {
        let script = script_of(object)?;
        let traits = self.0.entry(script.instance_id());
        Some(Rc::clone(
            traits.or_insert_with(|| Rc::new(ScriptTraits::of(&script))),
        ))
    }

    pub fn all(&self) -> impl Iterator<Item = &Rc<ScriptTraits>> {
        self.0.values()
    }
}
