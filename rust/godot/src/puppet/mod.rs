//! Harmless copies of a character.
