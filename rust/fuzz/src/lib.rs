//! What every fuzz target asks of a file that was accepted.

use ghost_core::{Document, Limits};

/// Low enough that each run is quick.
pub const LIMITS: Limits = Limits {
    decoded_bytes: 8 << 20,
    ..Limits::FORMAT
};

/// Plays all of a document, and checks that saving and loading it changes nothing.
pub fn exercise(document: &Document) {
    if let Some(ghost) = &document.ghost {
        let _ = ghost_core::ghost::layout::Layout::of(ghost);
        for step in 0..=16 {
            let time = ghost.duration() * f64::from(step) / 15.3;
            let pose = ghost.pose_at(time);
            assert!(pose.position.is_finite() && pose.rotation.is_normalized());
            for channel in ghost.channels() {
                channel.track.value_at(ghost.tick_at(time));
            }
        }
    }
    if let Some(replay) = &document.replay {
        let mut moments = replay.moments();
        moments.by_ref().for_each(drop);
        assert_eq!(moments.ticks(), replay.ticks());
    }
    if let Ok(file) = document.write(&Limits::FORMAT) {
        assert_eq!(
            Document::read(&file, &Limits::FORMAT).as_ref(),
            Ok(document)
        );
    }
}
