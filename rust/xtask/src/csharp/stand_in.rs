//! A `GodotSharp.dll` to compile against, made with no engine.
//!
//! `Variant`, `Callable`, the collections and the maths are Godot's own source, so conversions are
//! truly checked. The classes and enums come from the API file of the oldest Godot that we support,
//! and the few members that are used from `tools/StandIn.cs`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::dotnet::Compilation;
use super::names;
use crate::folders;
use crate::godot::Godot;
use crate::godot::api_file::{self, list, name};

/// Their declarations need a source generator, and only method bodies use them.
const LEFT_OUT: [&str; 3] = ["NativeFuncs.cs", "NativeFuncs.extended.cs", "Compat.cs"];

/// Builds the library, which has declarations and no code, and returns its path.
pub fn library(godot: &Godot) -> Result<PathBuf> {
    let folder = folders::target().join("csharp/stand-in");
    folders::write(
        &folder.join("Api.cs"),
        declarations(&api_file::read(api_file::OLDEST)?),
    )?;
    let library = folder.join("GodotSharp.dll");
    let members = folders::root().join("rust/xtask/tools/StandIn.cs");
    Compilation::default()
        .sources_except(
            &super::godot_source(godot)?.join("glue/GodotSharp/GodotSharp"),
            &LEFT_OUT,
        )?
        .sources_in(&folder)?
        .path("", &members)
        .options(&["-refonly", "-unsafe", "-warn:0"])
        .write(&library)?;
    Ok(library)
}

fn declarations(api: &Value) -> String {
    let mut text = String::from("namespace Godot;\n");
    for it in list(api, "global_enums") {
        text += &match name(it).strip_prefix("Variant.") {
            Some(inner) => format!(
                "public partial struct Variant {{ {} }}\n",
                enumeration(inner, it)
            ),
            None => enumeration(&names::engine_type(name(it)), it),
        };
    }
    for class in list(api, "classes") {
        let class_name = names::engine_type(name(class));
        let is_singleton = list(api, "singletons")
            .iter()
            .any(|it| name(it) == name(class));
        let is_extended = list(api, "classes")
            .iter()
            .any(|it| it["inherits"] == name(class));
        text += &match class["inherits"].as_str() {
            _ if is_singleton && !is_extended => {
                format!("public static partial class {class_name}")
            }
            Some(parent) => format!(
                "public partial class {class_name} : {}",
                names::engine_type(parent)
            ),
            None => format!("public partial class {class_name}"),
        };
        let enums = list(class, "enums").iter();
        let enums = enums.map(|it| enumeration(&names::engine_enum(class, name(it)), it));
        text += &format!(" {{\n{}}}\n", enums.collect::<String>());
    }
    text
}

fn enumeration(enum_name: &str, it: &Value) -> String {
    let constants = list(it, "values");
    // `OK` and `FAILED` lack the prefix of the other errors, which goes all the same.
    let constant_names = constants
        .iter()
        .map(|it| name(it).trim_start_matches("ERR_"));
    let names = names::enum_values(&constant_names.collect::<Vec<_>>());
    let values = names
        .iter()
        .zip(constants)
        .map(|(name, it)| format!("{name} = {}, ", it["value"]));
    format!(
        "public enum {enum_name} : long {{ {} }}\n",
        values.collect::<String>()
    )
}
