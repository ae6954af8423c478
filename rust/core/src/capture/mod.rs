//! Turning live samples into a ghost.
