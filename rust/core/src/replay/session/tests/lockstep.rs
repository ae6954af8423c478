//! Lockstep in the fake main loop: every tick has one frame of its own length, whatever the wall clock
//! and the watcher do.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fake_loop::{FakeLoop, Pace, SeenTick};
use super::{FULL_RATE, Replay, WatcherStep, recorded_ticks, watcher_steps};

/// From a fast machine's frame to a stall.
const FRAME_SECONDS: [f64; 5] = [0.001, 0.007, 0.016, 0.05, 0.7];

/// Each frame has a key's change or none, and an index into [`FRAME_SECONDS`].
fn record(frames: &[(Option<bool>, usize)]) -> (Replay, Vec<SeenTick>) {
    let mut game = FakeLoop::new();
    game.record(Pace::Lockstep);
    while game.tick() == 0 {
        game.run_timed_frame(0.004);
        assert!(game.engine.seconds < 10.0, "the timer never locked");
    }
    for &(key, length) in frames {
        if let Some(pressed) = key {
            game.queue_key(pressed);
        }
        game.run_timed_frame(FRAME_SECONDS[length]);
    }
    (game.stop().unwrap(), game.game.seen)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(25),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_frame_times_speeds_and_seeks_give_the_recorded_ticks_and_frames(
        frames in prop::collection::vec((prop::option::weighted(0.3, any::<bool>()), 0..5usize), 1..50),
        watcher in watcher_steps(),
    ) {
        let (replay, live) = record(&frames);
        for pair in live.windows(2) {
            prop_assert_eq!(pair[1].frame_seconds, pair[0].frame_seconds + pair[0].delta);
        }
        let mut game = FakeLoop::new();
        game.play(replay.clone());
        for (step, length) in watcher {
            match step {
                WatcherStep::Nothing => {}
                WatcherStep::Rate(rate) => game.set_rate(rate),
                WatcherStep::Seek(tick) => game.seek(tick / 3),
                WatcherStep::StepForward => {
                    let next = game.playback().destination() + 1;
                    game.seek(next);
                    game.set_rate(0);
                }
            }
            game.run_timed_frame(FRAME_SECONDS[length as usize]);
        }
        game.set_rate(FULL_RATE);
        while game.playback().is_seeking() || game.playback().is_loading_scene() || game.tick() < replay.ticks() {
            game.run_timed_frame(0.004);
            prop_assert!(game.engine.seconds < 600.0, "stuck at tick {}", game.tick());
        }
        prop_assert_eq!(recorded_ticks(&game, &replay), live);
        prop_assert_eq!(&game.playback().findings().desync, &None);
    }
}
