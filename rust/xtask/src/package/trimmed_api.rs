//! Godot's API file without the classes and methods that the library does not name.
//!
//! gdext makes code for every method in the file, and looks each up when a game starts. With a tenth
//! of them, the library is smaller and builds in half the time. Leaving out too much cannot go
//! unnoticed, since the library then does not compile.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::godot::api_file::{self, list, name};
use crate::{cargo, folders};

/// Writes the file, and returns its path. gdext is built again only if the path differs, so the
/// path depends on the content.
pub fn write() -> Result<PathBuf> {
    let text = trimmed()?.to_string();
    let digest = format!("{:x}", Sha256::digest(&text));
    let path = folders::target().join(format!("trimmed-api/{}.json", &digest[..16]));
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        folders::write(&path, text)?;
    }
    Ok(path)
}

fn trimmed() -> Result<Value> {
    let mut words = Words::default();
    words.add_folder(&folders::root().join("rust/godot/src"))?;
    for binding in ["godot", "godot-core", "godot-macros"] {
        words.add_folder(&cargo::source_of(binding)?.join("src"))?;
    }
    Ok(trim(api_file::read(api_file::OLDEST)?, &words))
}

/// The identifiers of some Rust code. gdext spells `ClassDB` as `ClassDb` and `class_db`, and
/// `_ready` as `ready`, so neither case nor underscores count.
#[derive(Default)]
struct Words(BTreeSet<String>);

impl Words {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        for file in folders::files(folder)? {
            self.add(&folders::read_text(&folder.join(file))?);
        }
        Ok(())
    }

    fn add(&mut self, source: &str) {
        let code = source
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        // A method with default arguments has a second form, whose name ends in `_ex`.
        self.0
            .extend(words.map(|word| plain(word.trim_end_matches("_ex"))));
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains(&plain(name))
    }
}

fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn trim(mut api: Value, words: &Words) -> Value {
    let mut classes: BTreeMap<String, Value> = BTreeMap::new();
    for class in list(&api, "classes") {
        let mut class = class.clone();
        let mut methods = list(&class, "methods").to_vec();
        methods.retain(|method| words.contains(name(method)) || is_kept_by_gdext(&class, method));
        class["methods"] = methods.into();
        class["properties"] = Value::Array(Vec::new());
        classes.insert(name(&class).to_owned(), class);
    }

    let mut kept = BTreeSet::new();
    let mut waiting: Vec<&str> = classes.keys().map(String::as_str).collect();
    waiting.retain(|class| words.contains(class));
    for structure in list(&api, "native_structures") {
        let format = structure["format"].as_str().unwrap_or_default();
        waiting.extend(format.split([' ', ';', ':']));
    }
    while let Some(class) = waiting.pop() {
        if let Some(description) = classes.get(class)
            && kept.insert(class)
        {
            waiting.extend(classes_named_by(description));
        }
    }

    let is_kept = |item: &&Value| kept.contains(name(item));
    let singletons: Vec<_> = list(&api, "singletons").iter().filter(is_kept).collect();
    let in_order = list(&api, "classes").iter().filter(is_kept);
    let in_order: Vec<_> = in_order.map(|class| &classes[name(class)]).collect();
    let (singletons, in_order) = (serde_json::json!(singletons), serde_json::json!(in_order));
    api["singletons"] = singletons;
    api["classes"] = in_order;
    api
}

/// gdext's generated code calls these under other names.
fn is_kept_by_gdext(class: &Value, method: &Value) -> bool {
    matches!(name(class), "Object" | "RefCounted") || name(method) == "instantiate"
}

/// The parent, and every word of the types in the methods and signals: `enum::Node.ProcessMode`
/// names `Node`.
fn classes_named_by(class: &Value) -> impl Iterator<Item = &str> {
    let members = list(class, "methods").iter().chain(list(class, "signals"));
    let values = members.flat_map(|member| {
        list(member, "arguments")
            .iter()
            .chain([&member["return_value"]])
    });
    values
        .map(|value| &value["type"])
        .chain([&class["inherits"]])
        .filter_map(Value::as_str)
        .flat_map(|text| text.split([':', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_named_stays_with_its_parents_and_the_types_of_its_methods() {
        let mut words = Words::default();
        words.add("// GridMap\nlet sprite: Gd<Sprite2D>; sprite.get_texture(); ClassDb::x()");
        let api = trim(api_file::read(api_file::OLDEST).unwrap(), &words);
        let class = |wanted| list(&api, "classes").iter().find(|it| name(it) == wanted);
        for kept in ["Sprite2D", "CanvasItem", "Texture2D", "ClassDB"] {
            assert!(class(kept).is_some(), "{kept}");
        }
        assert!(class("GridMap").is_none());
        let methods = list(class("Sprite2D").unwrap(), "methods");
        assert_eq!(Vec::from_iter(methods.iter().map(name)), ["get_texture"]);
    }

    /// The library finds a method by its class, name and hash, and takes a missing one for part of
    /// a module that the template was built without.
    #[test]
    fn every_later_godot_has_each_method_that_the_library_binds() {
        let ours = trimmed().unwrap();
        for version in ["4.5", "4.6", "4.7"] {
            let later = api_file::read(version).unwrap();
            let classes: BTreeMap<_, _> =
                BTreeMap::from_iter(list(&later, "classes").iter().map(|it| (name(it), it)));
            let mut missing = Vec::new();
            for class in list(&ours, "classes") {
                let parent = |class: &&Value| classes.get(class["inherits"].as_str()?).copied();
                let family = std::iter::successors(classes.get(name(class)).copied(), parent);
                let theirs: Vec<_> = family.flat_map(|it| list(it, "methods")).collect();
                for method in list(class, "methods") {
                    let is_same = |it: &&Value| {
                        name(it) == name(method)
                            && (it["hash"] == method["hash"]
                                || list(it, "hash_compatibility").contains(&method["hash"]))
                    };
                    if method["is_virtual"] != true && !theirs.iter().any(is_same) {
                        missing.push(format!("{}.{}", name(class), name(method)));
                    }
                }
            }
            assert!(missing.is_empty(), "Godot {version} lacks {missing:?}");
        }
    }
}
