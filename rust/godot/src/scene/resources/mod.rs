//! Names textures, meshes, materials and scenes in a run, and finds them again.
//!
//! A resource is stored in the first of three ways that fits: by its path; as a description, if code
//! made it and its class is harmless; or by its number in a list that only the recording's own
//! `GhostData` has. A file is a stranger's, so a path is followed only if the game has that resource
//! loaded already or allows it.
//!
//! A ghost has descriptions in the channels of its nodes. A clip gives each resource that may change a
//! key of its own, which its nodes refer to. Its description is then stored once, and its changes are
//! channels like a node's. [`namer`] is the recorder's side, [`finder`] the player's, and [`contents`]
//! both for what is no property: surfaces, pixels, points and frames. [`shared`] is both too, for the state
//! in which a recording finds a resource of the game's files.

pub(crate) mod contents;
pub(crate) mod cycles;
mod finder;
mod namer;
pub(crate) mod shared;

pub(crate) use finder::ResourceFinder;
pub(crate) use namer::{FollowedResource, OriginNeed, ResourceNamer};

/// The metadata entry of a `GhostData` that holds the resources of its recording.
pub(crate) const KEPT_ENTRY: &str = "_ghost_resources";

/// The metadata entry of a `GhostData` that holds the keys of the spawned nodes, by the paths that
/// they had in the game.
pub(crate) const SPAWNED_ENTRY: &str = "_ghost_spawned";

/// The name under which a resource's [`contents`] are stored: as an entry of its description, and
/// as a channel after its key.
pub(crate) const CONTENTS: &str = "@contents";

/// Alone in an array, it names the engine's own font, which has no path.
const DEFAULT_FONT: &str = "@default_font";

/// The class in the description of a viewport's picture, whose one entry is that viewport's key.
const VIEWPORT_TEXTURE: &str = "ViewportTexture";
