//! Recordings as dictionaries.
