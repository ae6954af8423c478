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

/// Runs frames of `seconds` each up to `tick`, and calls `disturb` with the number of each frame.
fn run_to(
    game: &mut FakeLoop,
    tick: u32,
    seconds: f64,
    mut disturb: impl FnMut(&mut FakeLoop, u32),
) {
    for frame in 0.. {
        if game.tick() >= tick {
            return;
        }
        assert!(frame < 1000 + 20 * tick, "stuck at tick {}", game.tick());
        disturb(game, frame);
        game.run_timed_frame(seconds);
    }
}

fn assert_frames_are_even(seen: &[SeenTick]) {
    for pair in seen.windows(2) {
        assert_eq!(pair[1].frame_seconds, pair[0].frame_seconds + pair[0].delta);
    }
}

/// Records and plays a game whose engine is set up by `prepare`, with `disturb` in both.
fn assert_replays(prepare: fn(&mut FakeLoop), disturb: fn(&mut FakeLoop, u32), rate: u32) {
    let mut live = FakeLoop::new();
    prepare(&mut live);
    live.record(Pace::Lockstep);
    run_to(&mut live, 600, 0.002, disturb);
    let replay = live.stop().unwrap();
    assert_frames_are_even(&live.game.seen);
    let mut game = FakeLoop::new();
    prepare(&mut game);
    game.play(replay.clone());
    game.set_rate(rate);
    run_to(&mut game, replay.ticks(), 0.002, |game, frame| {
        disturb(game, frame + 7)
    });
    assert_eq!(recorded_ticks(&game, &replay), live.game.seen);
    assert!(!game.playback().has_spoiled_frame());
    assert!(!game.playback().has_seen_randomize());
}

#[test]
fn a_stall_that_the_session_cannot_see_gives_no_wrong_delta() {
    let stall = |game: &mut FakeLoop, frame: u32| {
        if frame % 50 == 49 {
            game.unseen_stall = 0.2 + f64::from(frame) * 1e-4;
        }
    };
    for rate in [FULL_RATE, 64 * FULL_RATE] {
        assert_replays(|_| {}, stall, rate);
        assert_replays(|game| game.engine.tween_seconds = Some(0.0), stall, rate);
    }
}

#[test]
fn the_editors_speed_changes_the_pace_and_nothing_else() {
    const SPEEDS: [f64; 9] = [1.0, 2.0, 0.5, 16.0, 0.0625, 1.25, 0.125, 0.75, 8.0];
    assert_replays(
        |game| game.engine.editor_speed = Some(1.0),
        |game, frame| game.engine.editor_speed = Some(SPEEDS[frame as usize / 60 % SPEEDS.len()]),
        FULL_RATE,
    );
    let mut game = FakeLoop::new();
    game.engine.editor_speed = Some(0.25);
    game.record(Pace::Lockstep);
    run_to(&mut game, 150, 0.002, |_, _| {});
    assert!(
        (9.5..10.5).contains(&game.engine.seconds),
        "{}",
        game.engine.seconds
    );
}

#[test]
fn a_seek_in_a_light_game_does_not_wait_for_the_wall_clock() {
    let mut game = FakeLoop::new();
    game.record(Pace::Lockstep);
    run_to(&mut game, 3000, 0.002, |_, _| {});
    let replay = game.stop().unwrap();
    let mut game = FakeLoop::new();
    game.play(replay);
    game.seek(2999);
    run_to(&mut game, 2999, 0.000_05, |_, _| {});
    assert_frames_are_even(&game.game.seen);
    assert!(game.engine.seconds < 0.25, "{}", game.engine.seconds);
}

/// The session and the engine each add up the ticks against the wall clock, and must not come apart.
#[test]
fn hours_of_ticks_keep_to_the_wall_clock() {
    const HOURS: f64 = 6.0;
    let mut game = FakeLoop::new();
    game.engine.clock.tick_rate = 1;
    game.record(Pace::Lockstep);
    run_to(&mut game, (HOURS * 3600.0) as u32, 0.003, |_, _| {});
    assert_frames_are_even(&game.game.seen);
    assert!(
        (game.engine.seconds - HOURS * 3600.0).abs() < 5.0,
        "{}",
        game.engine.seconds
    );
}
