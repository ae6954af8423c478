//! Time as a game sees it that is fed a plan, or is being verified.
//!
//! Such a run goes many times as fast as a person played. A cooldown by the wall clock, the end of a
//! sound or a background load would then take as many times the ticks, and another number on every
//! run. So while a plan is fed, these follow the ticks. The recording stores them as it does real ones.
//!
//! The clock is kept for the thread that began it, which is the main one. In any other process or
//! thread, the functions here do nothing or answer that they do not apply.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use godot::classes::AudioStream;
use godot::prelude::*;

thread_local! {
    /// Set only in a process that is fed a plan, or verifies.
    static CLOCK: RefCell<Option<Clock>> = const { RefCell::new(None) };
}

/// What stands in for the machine's clocks.
struct Clock {
    /// The answer to `Time.get_ticks_usec`. It never goes back.
    micros: u64,
    /// The date and time at which `micros` was 0, in seconds.
    unix_start: f64,
    /// For each audio player, its playback and the `micros` at which that was first seen.
    sounds: HashMap<InstanceId, (InstanceId, u64)>,
}

/// What the clock shows when the process has started.
const START_MICROS: u64 = 1_000_000;

/// Starts the clock. Call it before any script is loaded.
pub(in crate::replay) fn begin() {
    CLOCK.set(Some(Clock {
        micros: START_MICROS,
        unix_start: SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs() as f64,
        sounds: HashMap::new(),
    }));
}

/// Moves the clock to so many seconds of ticks. It stays where it is if readings have already taken
/// it further.
pub(in crate::replay) fn advance_to(seconds: f64) {
    CLOCK.with_borrow_mut(|clock| {
        if let Some(clock) = clock {
            clock.micros = clock.micros.max(START_MICROS + (seconds * 1e6) as u64);
        }
    });
}

/// The answer to the engine method `name`, such as `Time.get_ticks_msec`, in game time. `None` if
/// the engine's own answer is to be used.
///
/// `ask` gives that own answer. For the status of a background load, this calls it until the load
/// is over, and leaves the last question to the caller.
pub(in crate::replay) fn answer(name: &str, ask: impl Fn() -> Variant) -> Option<Variant> {
    /// `ResourceLoader.THREAD_LOAD_IN_PROGRESS`.
    const LOAD_IN_PROGRESS: i64 = 1;
    /// Past this a tick goes by, so that a long load is not taken for a hang.
    const LONGEST_WAIT: Duration = Duration::from_secs(1);
    let (micros, unix_start) = CLOCK.with_borrow_mut(|clock| {
        let clock = clock.as_mut()?;
        // Each reading takes a microsecond, so that a loop which waits for the clock comes to an
        // end.
        clock.micros += u64::from(name.starts_with("Time."));
        Some((clock.micros as i64, clock.unix_start))
    })?;
    match name {
        "Time.get_ticks_usec" => Some(micros.to_variant()),
        "Time.get_ticks_msec" => Some((micros / 1000).to_variant()),
        "Time.get_unix_time_from_system" => Some((unix_start + micros as f64 / 1e6).to_variant()),
        // The load takes no ticks, so it ends on the same tick in every run.
        "ResourceLoader.load_threaded_get_status" => {
            let began = Instant::now();
            while ask() == LOAD_IN_PROGRESS.to_variant() && began.elapsed() < LONGEST_WAIT {
                std::thread::sleep(Duration::from_millis(1));
            }
            None
        }
        _ => None,
    }
}

/// Whether the sound of `player`, an audio player that is playing, has lasted its length in game
/// time. It is `false` without game time, and for a sound that loops or has no length.
///
/// A sound is timed from the first call that sees it, so this has to be asked regularly.
pub(in crate::replay) fn has_played_out(player: &Gd<Node>) -> bool {
    if CLOCK.with_borrow(Option::is_none) {
        return false;
    }
    let Ok(stream) = player.get("stream").try_to::<Gd<AudioStream>>() else {
        return false;
    };
    let seconds = stream.get_length() / player.get("pitch_scale").try_to().unwrap_or(1.0);
    if seconds <= 0.0 || stream.get("loop").booleanize() || stream.get("loop_mode").booleanize() {
        return false;
    }
    let mut player = player.clone();
    let has_playback = player.call("has_stream_playback", &[]).booleanize();
    let playback = has_playback.then(|| player.call("get_stream_playback", &[]));
    let Some(playback) = playback.and_then(|it| it.object_id()) else {
        return false;
    };
    CLOCK.with_borrow_mut(|clock| {
        let Some(Clock { micros, sounds, .. }) = clock else {
            return false;
        };
        let seen = sounds
            .entry(player.instance_id())
            .or_insert((playback, *micros));
        // Each call of `play()` makes a new playback.
        if seen.0 != playback {
            *seen = (playback, *micros);
        }
        (*micros - seen.1) as f64 / 1e6 >= seconds
    })
}
