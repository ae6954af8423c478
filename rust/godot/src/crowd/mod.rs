//! The `GhostCrowd` node.
