//! What every fuzz target asks of a file that was accepted.

use std::sync::Arc;

use ghost_core::ghost::markup::HarmlessMarkup;
use ghost_core::ghost::{Channel, Track, tiles};
use ghost_core::replay::{Replay, ReplayView};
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
        ghost.channels().iter().for_each(read_as_clip_content);
    }
    if let Some(replay) = &document.replay {
        play(replay);
    }
    if let Ok(file) = document.write(&Limits::FORMAT) {
        assert_eq!(
            Document::read(&file, &Limits::FORMAT).as_ref(),
            Ok(document)
        );
    }
}

/// Gives each exact value to the readers of tiles and of rich text.
fn read_as_clip_content(channel: &Channel) {
    let Track::Steps(steps) = &channel.track else {
        return;
    };
    let chunk = channel.name.rsplit(tiles::CHUNK_PREFIX).next().unwrap();
    for value in steps.values() {
        assert!(tiles::cells_of(chunk, value).count() <= 256);
        let shown = HarmlessMarkup::of(value.as_str().unwrap_or_default()).text;
        assert!(!shown.contains("[img") && !shown.contains("[font="));
    }
}

/// A replay plays to its end or to a stated failure, and can be jumped in.
fn play(replay: &Arc<Replay>) {
    let mut moments = replay.moments();
    moments.by_ref().for_each(drop);
    assert!(moments.failure().is_some() || moments.ticks() == replay.ticks());
    let tick = replay.snapshot_before(replay.ticks()).unwrap_or(0);
    assert!(ReplayView::new(Arc::clone(replay)).jump(tick) <= tick);
    for file in replay
        .environment
        .user_files
        .iter()
        .flat_map(|it| it.iter())
    {
        assert!(!file.path.split('/').any(|name| name == ".."));
    }
}
