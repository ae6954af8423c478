//! Keeping a seek silent.
//!
//! The master bus is muted while it runs, and what it has started is ended before the sound comes
//! back.

use godot::classes::{
    AudioServer, AudioStream, AudioStreamPlaybackPolyphonic, AudioStreamPolyphonic, AudioStreamWav,
};
use godot::prelude::*;

use crate::scene::Loans;

const MASTER_BUS: i32 = 0;

/// Mutes everything, until the loan is given back.
pub(super) fn mute() -> Loans {
    let (mut audio, mut loans) = (AudioServer::singleton(), Loans::default());
    let was_muted = audio.is_bus_mute(MASTER_BUS);
    loans.undo_later(&audio, move |mut audio| {
        audio.set_bus_mute(MASTER_BUS, was_muted)
    });
    audio.set_bus_mute(MASTER_BUS, true);
    loans
}

/// Ends the sound of `node` if that is an audio player with a short one. Call it for each node as a
/// seek ends.
///
/// Sounds do not run faster with the game, so all that a seek started would be heard at its end.
/// Short ones are wound to their ends, and music plays on.
pub(super) fn end_if_short(node: &Gd<Node>) {
    const LONGEST_SECONDS: f64 = 5.0;
    let classes = [
        "AudioStreamPlayer",
        "AudioStreamPlayer2D",
        "AudioStreamPlayer3D",
    ];
    if !classes.iter().any(|class| node.is_class(*class)) || !node.get("playing").booleanize() {
        return;
    }
    let (mut player, Ok(stream)) = (node.clone(), node.get("stream").try_to::<Gd<AudioStream>>())
    else {
        return;
    };
    if stream.get_length() > 0.0 && stream.get_length() <= LONGEST_SECONDS {
        player.call("seek", vslice![stream.get_length()]);
    } else if let Ok(stream) = stream.try_cast::<AudioStreamPolyphonic>()
        && let Ok(playback) = player.call("get_stream_playback", &[]).try_to()
    {
        stop_voices(&stream, playback);
    }
}

/// Stops what a polyphonic player is playing. The game may hold on to the playback, so that stays,
/// and its voices are stopped one by one.
fn stop_voices(
    stream: &Gd<AudioStreamPolyphonic>,
    mut playback: Gd<AudioStreamPlaybackPolyphonic>,
) {
    /// How many of the latest sounds are searched. A voice that is older than these has long been
    /// playing, and is taken for music.
    const MOST_RECENT: i64 = 4096;
    /// How many sounds a playback is taken to have started at most.
    const MOST_PLAYED: i64 = 1 << 20;
    // A voice's id has its index in the upper 32 bits, and a running number in the lower. Nothing
    // lists the ids, but playing a silent sound gives the newest number away.
    let voices = i64::from(stream.get_polyphony());
    let probe = playback.play_stream(&AudioStreamWav::new_gd());
    let numbers = if probe >= 0 {
        let newest = probe & 0xffff_ffff;
        newest - MOST_RECENT..=newest
    } else {
        // No voice is free. The last is used only when all others are, so its sound is a recent one.
        let is_last_voices = |number: &i64| playback.is_stream_playing((voices - 1) << 32 | number);
        let recent = (0..MOST_PLAYED).find(is_last_voices).unwrap_or(0);
        recent - MOST_RECENT..=recent + MOST_RECENT
    };
    for index in 0..voices {
        let numbers = numbers.clone().rev().take_while(|&number| number >= 0);
        let mut ids = numbers.map(|number| index << 32 | number);
        if let Some(id) = ids.find(|&id| playback.is_stream_playing(id)) {
            playback.stop_stream(id);
        }
    }
}
