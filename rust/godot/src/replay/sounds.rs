//! Keeping a seek silent.

use godot::classes::{AudioServer, AudioStream};
use godot::prelude::*;

const MASTER_BUS: i32 = 0;

/// Mutes or unmutes everything, and returns whether it was muted.
pub(super) fn set_muted(muted: bool) -> bool {
    let mut audio = AudioServer::singleton();
    let was_muted = audio.is_bus_mute(MASTER_BUS);
    audio.set_bus_mute(MASTER_BUS, muted);
    was_muted
}

/// Sounds do not run faster with the game, so all that a seek started would be heard at its end.
/// Short ones are wound to their ends; music plays on.
pub(super) fn end_if_short(node: &Gd<Node>) {
    const LONGEST_SECONDS: f64 = 5.0;
    let classes = [
        "AudioStreamPlayer",
        "AudioStreamPlayer2D",
        "AudioStreamPlayer3D",
    ];
    if classes.iter().any(|class| node.is_class(*class))
        && node.get("playing").booleanize()
        && let Ok(stream) = node.get("stream").try_to::<Gd<AudioStream>>()
        && stream.get_length() > 0.0
        && stream.get_length() <= LONGEST_SECONDS
    {
        node.clone().call("seek", vslice![stream.get_length()]);
    }
}
