//! Lap rules and the gap to a ghost.
