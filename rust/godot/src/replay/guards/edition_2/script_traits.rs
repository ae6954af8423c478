//! What can be told of a script: its variables, and what its source asks of the machine.

use std::collections::HashMap;
use std::rc::Rc;

use godot::classes::{FileAccess, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

/// The words by which a script was taken to read the wall clock, so that its floats went unchecked.
const CLOCK_WORDS: [&str; 5] = [
    "Time.get_",
    "get_playback_position",
    "get_frames_per_second",
    "Performance.",
    "_interpolat",
];

/// Those of the words that `source` has. An export packs them in its place.
pub(in crate::replay) fn extract_of(source: &str) -> String {
    let used = CLOCK_WORDS.iter().filter(|word| source.contains(*word));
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
pub(super) struct ScriptTraits {
    /// The variables that can be read without running a getter.
    pub variables: Vec<StringName>,
    /// Those of them whose type allows a `RandomNumberGenerator`.
    pub generator_variables: Vec<StringName>,
    pub reads_clock: bool,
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
            reads_clock: CLOCK_WORDS.iter().any(|word| source.contains(word)),
        }
    }
}

/// The traits of each script that has been met.
#[derive(Debug, Default)]
pub(super) struct KnownScripts(HashMap<InstanceId, Rc<ScriptTraits>>);

impl KnownScripts {
    pub fn of(&mut self, object: &Object) -> Option<Rc<ScriptTraits>> {
        let script = object.get_script()?;
        let traits = self.0.entry(script.instance_id());
        Some(Rc::clone(
            traits.or_insert_with(|| Rc::new(ScriptTraits::of(&script))),
        ))
    }
}
