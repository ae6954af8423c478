//! Verdicts on replays.
