//! `GhostRace.list_ghosts()`: a folder's ghosts, from their headers alone, so that a menu can list a
//! thousand.

use ghost_core::header::Header;
use ghost_core::race::{Disk, RunKind};
use godot::prelude::*;

use super::disk::GodotDisk;
use crate::engine::background;
use crate::engine::files::{self, Failure};
use crate::engine::variant::{to_dictionary, to_gstring};

/// One dictionary for each `.ghost` file, fastest first. It waits for a lap that is being saved.
pub(super) fn list_ghosts(folder: &GString) -> Array<VarDictionary> {
    background::wait_for_saves();
    let mut names = GodotDisk.names(&folder.to_string());
    names.retain(|name| name.to_ascii_lowercase().ends_with(".ghost"));
    // The sort by time is stable, so equal times stay in the order of their names.
    names.sort();
    let paths = names.iter().map(|name| folder.path_join(name));
    let mut files: Vec<_> = paths.map(|path| (ghost_header(&path), path)).collect();
    // A file that cannot be read sorts last.
    let time =
        |header: &Result<Header, Failure>| header.as_ref().map_or(f64::INFINITY, Header::lap_time);
    files.sort_by(|a, b| time(&a.0).total_cmp(&time(&b.0)));
    files
        .into_iter()
        .map(|(header, path)| describe(&path, header))
        .collect()
}

/// A file's header. It is an error if the file holds no ghost.
fn ghost_header(path: &GString) -> Result<Header, Failure> {
    let header = files::read_header(path)?;
    if header.ghost.is_none() {
        return Err(Failure::from(ghost_core::Error::Missing("ghost")).in_file(path));
    }
    Ok(header)
}

/// A file that could not be read has the same keys, with defaults and an `error`.
fn describe(path: &GString, header: Result<Header, Failure>) -> VarDictionary {
    let error = header
        .as_ref()
        .err()
        .map_or_else(GString::new, |failure| to_gstring(&failure.message));
    let header = header.unwrap_or(Header {
        duration: f64::NAN,
        ..Header::default()
    });
    let kind = RunKind::of(&header.label);
    vdict! {
        "path" => path,
        "level_id" => &to_gstring(&header.label.level_id),
        "level_revision" => header.label.level_revision,
        "time" => header.lap_time(),
        "duration" => header.duration,
        "lap_count" => kind.lap_count() as i64,
        "is_flying" => kind == RunKind::FlyingLap,
        "metadata" => &to_dictionary(&header.label.metadata),
        "has_replay" => header.replay,
        "error" => &error,
    }
}
