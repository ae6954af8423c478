//! The column names that import knows, and a user's word on which columns they stand for.
//!
//! Our own names count in any letter case and with spaces around them. Any other name becomes a
//! channel's, and is kept as it is.

use super::rows::Row;
use crate::terminal::quoted;

/// The columns of the position. A 2D ghost has the first two.
pub const POSITION: [&str; 3] = ["x", "y", "z"];
/// The column of a 2D ghost's rotation.
pub const ANGLE: [&str; 1] = ["rotation"];
/// The columns of a 3D ghost's rotation.
pub const QUATERNION: [&str; 4] = ["qx", "qy", "qz", "qw"];
/// The columns of a rotation as angles, in the order in which Godot applies them.
pub const EULER: [&str; 3] = ["yaw", "pitch", "roll"];
/// The columns of the scale. A 2D ghost has the first two.
pub const SCALE: [&str; 3] = ["scale_x", "scale_y", "scale_z"];

/// Starts the name of a column that is called as something else is.
pub const PREFIX: &str = "column/";

/// For tables with other names than ours.
#[derive(Clone, Debug, Default)]
pub struct ColumnMap {
    /// A name of ours, and the name that the file has for it.
    pub renames: Vec<(String, String)>,
}

impl ColumnMap {
    /// Our name for a column of the file.
    pub(super) fn rename(&self, name: &str) -> String {
        let renames = || self.renames.iter();
        match renames().find(|(_, theirs)| is_named(name, theirs)) {
            Some((ours, _)) => ours.clone(),
            // The file's own `time` makes way for the column that was chosen as the time.
            None if renames().any(|(ours, _)| identity(ours) == identity(name)) => {
                format!("{PREFIX}{name}")
            }
            None => name.to_owned(),
        }
    }

    /// The needed names that a row lacks, and whether it has any at all.
    pub(super) fn missing_names(&self, row: &Row) -> (Vec<String>, bool) {
        let has = |name: &str| row.cells.iter().any(|cell| is_named(cell, name));
        let is_renamed = |name: &&str| self.renames.iter().any(|(ours, _)| is_named(ours, name));
        let (mut missing, mut has_any) = (Vec::new(), false);
        for (_, theirs) in &self.renames {
            match has(theirs) {
                true => has_any = true,
                false => missing.push(quoted(theirs)),
            }
        }
        let needed: [&[&str]; 3] = [&["tick", "time"], &["x"], &["y"]];
        for choices in needed.into_iter().filter(|it| !it.iter().any(is_renamed)) {
            match choices.iter().any(|name| has(name)) {
                true => has_any = true,
                false => missing.push(choices.join(" or ")),
            }
        }
        (missing, has_any)
    }
}

/// The name of a clock or pose column as we spell it, if `name` is one in any letter case.
pub fn known_name(name: &str) -> Option<&'static str> {
    let known: [&[&str]; 6] = [
        &["tick", "time"],
        &POSITION,
        &ANGLE,
        &QUATERNION,
        &EULER,
        &SCALE,
    ];
    known
        .concat()
        .into_iter()
        .find(|known| is_named(name, known))
}

/// What two columns must not share: the names that import knows count in any letter case.
pub fn identity(name: &str) -> String {
    known_name(name).unwrap_or(name).to_owned()
}

/// Whether a cell holds this name, in any letter case.
pub fn is_named(cell: &str, name: &str) -> bool {
    cell.trim().eq_ignore_ascii_case(name)
}
