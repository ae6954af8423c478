//! Replays as dictionaries.
