//! Laying changed copies of script files over `res://`, as a pack. The game's own files stay as they are.
//!
//! Each patch is one pack, made at most once in a process. A later patch reads the scripts through
//! the earlier pack, so a script can have both.

use ghost_core::replay::script_patch::{ScriptPatch, patch_exported, patch_source};
use ghost_save::ScratchFolder;
use godot::classes::file_access::CompressionMode;
use godot::classes::{DirAccess, FileAccess, PckPacker, ProjectSettings};
use godot::global::Error;
use godot::prelude::*;
use parking_lot::Mutex;

use super::project_folder;
use crate::replay::launch::saves::places;

/// Each patch that has been made, with the folder of its pack if it changed anything. The engine
/// cannot let go of a pack, and opens it anew for each script, so the folder stays until the end.
static PACKS: Mutex<Vec<(ScriptPatch, Option<ScratchFolder>)>> = Mutex::new(Vec::new());

/// Has every script that is loaded from now on come with `patch`. Returns the paths of those that it
/// changes, and none if it has been done before.
pub(super) fn lay(patch: ScriptPatch) -> Vec<GString> {
    if PACKS.lock().iter().any(|(made, _)| *made == patch) {
        return Vec::new();
    }
    let mut changed = Vec::new();
    find_changes(&"res://".into(), patch, &mut changed);
    let folder = if changed.is_empty() {
        None
    } else {
        lay_over_project(&changed)
    };
    if folder.is_none() && !changed.is_empty() {
        changed.clear();
        godot_warn!(
            "SReplay: the replay may desync: changed copies of the game's scripts could not be written to a temporary folder."
        );
    }
    // A failure is noted too, so that it is not tried and reported again.
    PACKS.lock().push((patch, folder));
    // An export loads `a.gdc` under the path `a.gd`.
    let own_path = |(path, _): (GString, _)| GString::from(&format!("{}.gd", path.get_basename()));
    changed.into_iter().map(own_path).collect()
}

/// Deletes the packs' folders. Call it only as the process ends, since no changed script can be
/// loaded afterwards.
pub(in crate::replay) fn remove_copies() {
    PACKS.lock().clear();
    project_folder::let_go();
}

/// Adds the path and the changed content of each script below `folder` that `patch` changes.
fn find_changes(folder: &GString, patch: ScriptPatch, changed: &mut Vec<(GString, Vec<u8>)>) {
    let Some(mut listing) = DirAccess::open(folder) else {
        return;
    };
    let files = listing.get_files();
    // The engine imports nothing from the first kind of folder, and the second is this addon.
    if listing.file_exists(".gdignore") || files.contains("ghost_replay.gdextension") {
        return;
    }
    for name in files.as_slice() {
        let path = folder.path_join(name);
        let read = || FileAccess::get_file_as_bytes(&path);
        let patched = if name.ends_with(".gd") {
            str::from_utf8(read().as_slice())
                .ok()
                .and_then(|source| patch_source(source, patch))
                .map(String::into_bytes)
        } else if name.ends_with(".gdc") {
            patch_exported_file(read().as_slice(), patch)
        } else {
            None
        };
        changed.extend(patched.map(|bytes| (path, bytes)));
    }
    for name in listing.get_directories().as_slice() {
        if !name.begins_with(".") && !listing.is_link(name) {
            find_changes(&folder.path_join(name), patch, changed);
        }
    }
}

/// Patches a `.gdc` file, which is a mark, a version, the body's unpacked length, and the body. A
/// length of 0 means that the body is not compressed, and the copy is written so. `None` if there
/// is nothing to change, or the file is not understood.
fn patch_exported_file(file: &[u8], patch: ScriptPatch) -> Option<Vec<u8>> {
    let (version, rest) = file.strip_prefix(b"GDSC")?.split_first_chunk()?;
    let (length, body) = rest.split_first_chunk()?;
    let body = match u32::from_le_bytes(*length) {
        0 => PackedByteArray::from(body),
        length => {
            (PackedByteArray::from(body).decompress(length as usize, CompressionMode::ZSTD)).ok()?
        }
    };
    let patched = patch_exported(u32::from_le_bytes(*version), body.as_slice(), patch)?;
    Some([b"GDSC", &version[..], &[0; 4], &patched].concat())
}

/// Writes the `changed` files as a pack and has the engine load it. Returns the pack's folder,
/// which must be kept, or `None` if any step fails.
fn lay_over_project(changed: &[(GString, Vec<u8>)]) -> Option<ScratchFolder> {
    let folder = ScratchFolder::new_in(&places::sandboxes()).ok()?;
    let path_of = |name: &str| GString::from(&*folder.path().join(name).to_string_lossy());
    let (mut packer, pack) = (PckPacker::new_gd(), path_of("scripts.pck"));
    let succeeded = |error: Error| (error == Error::OK).then_some(());
    succeeded(packer.pck_start(&pack))?;
    for (index, (path, bytes)) in changed.iter().enumerate() {
        // `add_file` takes its content from a file.
        std::fs::write(folder.path().join(index.to_string()), bytes).ok()?;
        succeeded(packer.add_file(path, &path_of(&index.to_string())))?;
    }
    succeeded(packer.flush())?;

    project_folder::keep_real();
    ProjectSettings::singleton()
        .load_resource_pack(&pack)
        .then_some(folder)
}
