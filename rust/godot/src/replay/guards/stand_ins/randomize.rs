//! The global `randomize()`, which takes its seed from the wall clock.
//!
//! It is no method, so nothing can stand in for it. Under the command line, the few scripts that call
//! it are loaded from changed copies, in a pack that is laid over `res://` before the first is read.
//! The game's own files stay as they are.

use std::sync::atomic::{AtomicI64, Ordering};

use ghost_core::replay::PcgState;
use ghost_core::replay::script_patch::{patch_source, patch_tokens};
use godot::classes::file_access::CompressionMode;
use godot::classes::{DirAccess, FileAccess, PckPacker, ProjectSettings};
use godot::global::{Error, seed};
use godot::prelude::*;
use parking_lot::Mutex;

use super::while_running;
use crate::engine::global_random;
use crate::replay::launch::saves::places;
use ghost_save::ScratchFolder;

/// The seed that [`randomize`] last gave, or 0.
static REPLACED: AtomicI64 = AtomicI64::new(0);
/// The folder of the pack. The engine opens that anew for each script, so it stays until the end.
static COPIES: Mutex<Option<ScratchFolder>> = Mutex::new(None);

/// What a changed script calls.
pub(in crate::replay) fn randomize() {
    match while_running(|stand_ins| Some(stand_ins.make_seed())) {
        Some(made) => {
            seed(made);
            REPLACED.store(made, Ordering::Relaxed);
        }
        None => godot::global::randomize(),
    }
}

/// The seed that a changed script has given the generator since this was last asked.
pub(in crate::replay) fn take_replaced_randomize() -> Option<i64> {
    Some(REPLACED.swap(0, Ordering::Relaxed)).filter(|&made| made != 0)
}

/// The global generator's state, if the game has called `seed()`. It is left as it was.
pub(in crate::replay) fn games_own_state() -> Option<PcgState> {
    const SEARCHED_DRAWS: usize = 1 << 16;
    let state = global_random::read(None)?;
    state.follows_small_seed(SEARCHED_DRAWS).then_some(state)
}

/// Call it before any script is loaded.
pub(super) fn replace_in_scripts() {
    let mut changed = Vec::new();
    find_calls(&"res://".into(), &mut changed);
    if !changed.is_empty() && lay_over_project(&changed).is_none() {
        godot_warn!(
            "SReplay: the replay may desync: the scripts that call randomize() could not be copied \
             to a temporary folder."
        );
    }
}

pub(super) fn remove_copies() {
    COPIES.lock().take();
}

/// Adds the path and the changed content of each script below `folder` that has a call.
fn find_calls(folder: &GString, changed: &mut Vec<(GString, Vec<u8>)>) {
    let Some(mut listing) = DirAccess::open(folder) else {
        return;
    };
    let files = listing.get_files();
    if listing.file_exists(".gdignore") || files.contains("ghost_replay.gdextension") {
        return;
    }
    for name in files.as_slice() {
        let path = folder.path_join(name);
        let read = || FileAccess::get_file_as_bytes(&path);
        let patched = if name.ends_with(".gd") {
            str::from_utf8(read().as_slice())
                .ok()
                .and_then(patch_source)
                .map(String::into_bytes)
        } else if name.ends_with(".gdc") {
            patch_exported(read().as_slice())
        } else {
            None
        };
        changed.extend(patched.map(|bytes| (path, bytes)));
    }
    for name in listing.get_directories().as_slice() {
        if !name.begins_with(".") && !listing.is_link(name) {
            find_calls(&folder.path_join(name), changed);
        }
    }
}

/// An exported script is a mark, a version, the length of its body if that is packed, and the body.
fn patch_exported(file: &[u8]) -> Option<Vec<u8>> {
    let (version, rest) = file.strip_prefix(b"GDSC")?.split_first_chunk()?;
    let (length, body) = rest.split_first_chunk()?;
    let body = match u32::from_le_bytes(*length) {
        0 => PackedByteArray::from(body),
        length => {
            (PackedByteArray::from(body).decompress(length as usize, CompressionMode::ZSTD)).ok()?
        }
    };
    let patched = patch_tokens(u32::from_le_bytes(*version), body.as_slice())?;
    Some([b"GDSC", &version[..], &[0; 4], &patched].concat())
}

fn lay_over_project(changed: &[(GString, Vec<u8>)]) -> Option<()> {
    let folder = ScratchFolder::new_in(&places::stand_ins()).ok()?;
    let path_of = |name: &str| GString::from(&*folder.path().join(name).to_string_lossy());
    let (mut packer, pack) = (PckPacker::new_gd(), path_of("scripts.pck"));
    let succeeded = |error: Error| (error == Error::OK).then_some(());
    succeeded(packer.pck_start(&pack))?;
    for (index, (path, bytes)) in changed.iter().enumerate() {
        std::fs::write(folder.path().join(index.to_string()), bytes).ok()?;
        succeeded(packer.add_file(path, &path_of(&index.to_string())))?;
    }
    succeeded(packer.flush())?;
    *COPIES.lock() = Some(folder);
    ProjectSettings::singleton()
        .load_resource_pack(&pack)
        .then_some(())
}
