//! The `GhostRace` node.
