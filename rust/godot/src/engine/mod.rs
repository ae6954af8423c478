//! What ghosts, races and replays share of Godot.

pub(crate) mod background;
pub(crate) mod browser;
pub(crate) mod clock;
pub(crate) mod file_content;
pub(crate) mod files;
pub(crate) mod gdext;
pub(crate) mod global_random;
pub(crate) mod lifecycle;
pub(crate) mod locked;
pub(crate) mod misuse;
pub(crate) mod optional_parts;
pub(crate) mod page_clock;
pub(crate) mod requests;
pub(crate) mod shared_state;
pub(crate) mod spatial;
pub(crate) mod variant;
