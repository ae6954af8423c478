//! The files of `user://` that a recording of an unchanged game may carry.

use crate::bytes::{Reader, put, put_bytes};
use crate::{Budget, Error, Result};

/// One file, as it was when the recording began.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UserFile {
    /// Its path below `user://`, with `/` between names.
    pub path: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl UserFile {
    /// The most files that a recording holds.
    pub const MOST_FILES: usize = 1024;
    /// The most bytes that they hold together.
    pub const MOST_BYTES: usize = 16 << 20;

    /// Whether `path` stays inside the folder, and names an ordinary file on every system.
    pub fn is_safe_path(path: &str) -> bool {
        const LONGEST: usize = 240;
        /// Playback makes every folder before it starts.
        const DEEPEST: usize = 16;
        const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];
        let is_safe = |name: &str| {
            let stem = name
                .split('.')
                .next()
                .unwrap_or_default()
                .trim_end()
                .to_lowercase();
            let is_port = stem.chars().count() == 4
                && (stem.starts_with("com") || stem.starts_with("lpt"))
                && stem.ends_with(char::is_numeric);
            !name.is_empty()
                && !name.ends_with(['.', ' '])
                && !name.contains(|it: char| it.is_control() || "\\:*?\"<>|".contains(it))
                && !DEVICES.contains(&stem.as_str())
                && !is_port
        };
        path.len() <= LONGEST && path.split('/').count() <= DEEPEST && path.split('/').all(is_safe)
    }

    /// Whether it is a log, a cache or another recording, which are never stored.
    pub fn is_never_stored(path: &str) -> bool {
        let path = path.to_lowercase();
        let mut folders = path.split('/').rev().skip(1);
        let extension = path.rsplit_once('.').map_or("", |it| it.1);
        folders.any(|name| matches!(name, "log" | "logs" | "vulkan") || name.ends_with("cache"))
            || matches!(extension, "log" | "cache" | "replay" | "tmp")
    }

    /// Whether Godot could run code from it, if the game loads it as a resource or parses it with
    /// `ConfigFile`, `str_to_var` or `get_var(true)`. What cannot be looked into counts too.
    pub fn may_hold_code(&self) -> bool {
        const CODE_EXTENSIONS: [&str; 14] = [
            "gd",
            "gdc",
            "cs",
            "dll",
            "so",
            "dylib",
            "exe",
            "gdextension",
            "remap",
            "import",
            "tscn",
            "scn",
            "pck",
            "zip",
        ];
        // Binary and compressed resources, compressed and encrypted files, packs, zip, gzip and zstd.
        const OPAQUE_STARTS: [&[u8]; 8] = [
            b"RSRC",
            b"RSCC",
            b"GCPF",
            b"GDEC",
            b"GDPC",
            b"PK\x03",
            b"\x1f\x8b",
            b"\x28\xb5\x2f\xfd",
        ];
        let extension = self
            .path
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let text = String::from_utf8_lossy(&self.bytes);
        // Godot's parser drops a backslash before an ordinary letter, and spaces between tokens.
        let bare: String = text.chars().filter(|&it| it != '\\' && it > ' ').collect();
        let follows_always = |marker: &str, allowed: &[&str]| {
            let mut rests = bare.split(marker).skip(1);
            rests.all(|rest| allowed.iter().any(|start| rest.starts_with(start)))
        };
        let is_plain_resource = || {
            follows_always("type=", &["\"Resource\"", "\"Script\""])
                && follows_always("path=", &["\"res://"])
                && !text.to_lowercase().contains("\\u")
        };
        CODE_EXTENSIONS.contains(&extension.as_str())
            || OPAQUE_STARTS
                .iter()
                .any(|start| self.bytes.starts_with(start))
            || ["GDScript", "CSharpScript", "GDExtension"]
                .iter()
                .any(|class| bare.contains(class))
            || !follows_always("Object(", &["InputEvent"])
            || ((extension == "tres" || bare.contains("[gd_")) && !is_plain_resource())
    }

    pub(super) fn write_all(files: &[Self], out: &mut Vec<u8>) {
        put(out, &files.len());
        for file in files {
            put(out, file.path.as_str());
            put_bytes(out, &file.bytes);
        }
    }

    pub(super) fn read_all(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Vec<Self>> {
        const NAME_BYTES: usize = 256;
        let count = reader.count(2)?;
        if count > Self::MOST_FILES || reader.rest().len() > Self::MOST_BYTES + count * NAME_BYTES {
            return Err(Error::Limit {
                name: "user files",
                allowed: format!(
                    "{} files and {} MiB",
                    Self::MOST_FILES,
                    Self::MOST_BYTES >> 20
                ),
            });
        }
        let read = |_| {
            let (path, bytes) = (reader.string(budget)?, reader.get::<&[u8]>()?);
            if !Self::is_safe_path(&path) {
                return Err(Error::malformed(format!(
                    "it holds a user file named {path:?}"
                )));
            }
            budget.charge_block(bytes.len())?;
            let bytes = bytes.to_vec();
            Ok(Self { path, bytes })
        };
        (0..count).map(read).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::UserFile;

    fn may_hold_code(path: &str, text: &str) -> bool {
        let (path, bytes) = (path.into(), text.into());
        UserFile { path, bytes }.may_hold_code()
    }

    #[test]
    fn a_path_cannot_leave_the_folder_or_name_a_device() {
        let bad = [
            "",
            "/etc/x",
            "a//b",
            "../x",
            "a/../../x",
            "a\\b",
            "C:x",
            "a/.",
            "NUL.txt",
            "com1",
            "a\n",
        ];
        assert_eq!(
            bad.into_iter().find(|path| UserFile::is_safe_path(path)),
            None
        );
        assert!(
            ["save.json", "slots/1/héro.cfg", ".hidden", "comb.sav"]
                .into_iter()
                .all(UserFile::is_safe_path)
        );
    }

    #[test]
    fn logs_and_caches_are_never_stored() {
        let left_out = [
            "logs/godot.log",
            "shader_cache/a/b",
            "vulkan/p",
            "x/Cache/y",
            "run.replay",
        ];
        assert!(left_out.into_iter().all(UserFile::is_never_stored));
        assert!(
            !["logs", "ghosts/hill.ghost", "catalog.json"]
                .into_iter()
                .any(UserFile::is_never_stored)
        );
    }

    #[test]
    fn ordinary_saves_are_plain_and_those_with_scripts_are_not() {
        let resource =
            "[gd_resource type=\"Resource\"]\n[ext_resource type=\"Script\" path=\"res://s.gd\"]";
        assert!(!may_hold_code("save.tres", resource));
        assert!(!may_hold_code(
            "keys.cfg",
            "[keys]\njump=Object(InputEventKey,\"keycode\":32)"
        ));
        assert!(!may_hold_code(
            "save.json",
            r#"{"name": "caf\u00e9", "type": "Object"}"#
        ));
        for (path, text) in [
            ("mod.GD", "extends Node"),
            ("keys.cfg", "a=Object (Node)"),
            ("keys.cfg", "a=Object;\n(GDScript)"),
            ("save.tres", "[sub_resource type=\"GD\\Script\"]"),
            ("save.tres", "[sub_resource type=\"\\u0047DScript\"]"),
            ("save.tres", "[sub_resource type = \"Animation\"]"),
            ("save.tres", &resource.replace("res:", "user:")),
            ("save.dat", "RSCC"),
        ] {
            assert!(may_hold_code(path, text), "{path}: {text}");
        }
    }
}
