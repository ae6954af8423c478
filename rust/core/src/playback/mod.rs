//! The playback clock.
