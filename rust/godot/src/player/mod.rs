//! The `GhostPlayer` node.
