//! The descriptions of each Godot version's API, which gdext depends on.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use crate::{cargo, folders};

/// The version that the library is built for.
pub const OLDEST: &str = "4.4";
/// The latest version that there is a file of.
pub const NEWEST: &str = "4.7";

/// The folder that has a folder for each version.
pub fn folder() -> Result<PathBuf> {
    Ok(cargo::source_of("gdextension-api")?.join("src"))
}

/// The `extension_api.json` of a version such as "4.4".
pub fn read(version: &str) -> Result<Value> {
    let text = folders::read_text(&folder()?.join(version).join("extension_api.json"))?;
    Ok(serde_json::from_str(&text)?)
}

/// The items of a list that may be left out when it is empty.
pub fn list<'a>(owner: &'a Value, key: &str) -> &'a [Value] {
    owner[key].as_array().map_or(&[], Vec::as_slice)
}

pub fn name(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}
