//! Verification of a replay by running the game.
