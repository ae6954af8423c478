//! The automatic checks of an unchanged game, from the third edition on.
//!
//! The extension hands over each node that holds some of the game's state, as a [`CheckedNode`]. A
//! [`StateWriter`] gives it a run of slots, stores its *shape*, which is its path and the names of its
//! values, and from then on stores a fingerprint of each value that changes. A [`StateReader`] follows the
//! file's nodes and not the game's: it pairs each with the live node of the same path, and reads only
//! the values that the file names. So a variable that was added since is not looked at, and a node
//! that is missing or extra shifts no other.
//!
//! Reading every value on every tick would cost too much, so the nodes take turns, by a `Rota` that
//! both sides keep alike.

mod reader;
mod rota;
#[cfg(test)]
mod tests;
mod text;
mod writer;

pub use reader::{StateReader, TickFindings};
pub use text::{TypedTexts, is_instance_id, repeatable_text};
pub use writer::StateWriter;

use super::StateFingerprint;

/// Whether the texts in a value count. They do not once it has held something that the player typed,
/// which a replay has as stars and a fingerprint must not give away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    /// They are hashed.
    Checked,
    /// They are left out.
    Hidden,
}

/// One look at a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ValueReading {
    /// Depends on all of the value that is the game's state.
    pub hash: u64,
    /// About how many items were read. It decides when the value is read next, so two values with
    /// the same hash must have the same cost.
    pub cost: u32,
    /// Whether some text in it was typed by the player.
    pub has_typed_text: bool,
}

/// A node of the live game.
pub trait CheckedNode {
    /// What reading a value needs besides the node.
    type Context;

    /// Its path when it arrived.
    fn path(&self) -> &str;
    /// The names of its values. None has a line break.
    fn value_names(&self) -> &[String];
    /// Whether its first value is the transform of a moving body, which is read on every tick so
    /// that its desync has the exact tick.
    fn is_body(&self) -> bool;
    /// Whether it is still in the tree.
    fn is_present(&self) -> bool;
    /// Reads the value with this index in [`value_names`](Self::value_names).
    fn read(&self, value: usize, texts: Texts, context: &mut Self::Context) -> ValueReading;
    /// The same value, for people.
    fn show(&self, value: usize, context: &mut Self::Context) -> String;
}

/// What a tick stores of the checks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TickChecks {
    /// The totals and the values that changed.
    pub fingerprints: Vec<StateFingerprint>,
    /// For each node that arrived: twice the index of its shape, plus its [`TreePart`](super::TreePart).
    pub arrivals: Vec<i64>,
    /// The slots whose texts are [hidden](Texts::Hidden) from this tick on.
    pub hidden: Vec<i64>,
    /// The value behind each fingerprint that is not a total, if the recording has details.
    pub details: Vec<String>,
}

/// The names that a file lists for its checks.
pub trait NameTable {
    /// The index of `name`, which is added if it is new. `None` if the table is full.
    fn index_of(&mut self, name: &str) -> Option<usize>;
}

/// The paths of the scripts whose static variables a tick begins to check.
///
/// When a script is loaded may be up to a thread. So a playback does not look for scripts itself, and
/// one that it lacks is no difference.
pub fn announced_scripts<'a>(
    recorded: &'a TickChecks,
    names: &'a [String],
) -> impl Iterator<Item = &'a str> {
    let shapes = recorded
        .arrivals
        .iter()
        .filter_map(|it| names.get((it >> 1) as usize));
    shapes
        .filter_map(|shape| shape.lines().next())
        .filter(|path| is_script(path))
}

/// A script's static variables are checked as a node with the script's path.
fn is_script(path: &str) -> bool {
    path.starts_with("res://")
}

/// The first line of a shape is its path. A body's starts with this.
const BODY_MARK: char = '!';
