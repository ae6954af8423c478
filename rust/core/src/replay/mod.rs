//! Input replays: the timeline of what the player did.
