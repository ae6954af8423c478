//! The `GhostRecorder` node.
