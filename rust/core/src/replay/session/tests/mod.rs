//! Sessions in a fake main loop. The tests in Godot stay the authority on how the engine behaves.

mod fake_engine;
mod fake_loop;
mod fake_timer;
mod lockstep;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{EngineView, FULL_RATE, Imposed, SessionSignal};
use crate::replay::block::Block;
use crate::replay::{PcgState, Replay};
use fake_engine::USUAL_CLOCK;
use fake_loop::{FakeLoop, Pace, SeenTick};

/// What a player does before a frame.
#[derive(Debug, Clone, Copy)]
enum PlayerStep {
    Nothing,
    Key(bool),
    Tap,
    /// As a menu would, which the replay does not have.
    TogglePause,
}

/// What someone who watches does before a frame.
#[derive(Debug, Clone, Copy)]
enum WatcherStep {
    Nothing,
    Rate(u32),
    Seek(u32),
    StepForward,
}

fn record(frames: &[(PlayerStep, u32)]) -> (Replay, Vec<SeenTick>) {
    let mut game = FakeLoop::new();
    game.record(Pace::Free);
    // The scene is loaded at the end of a tick.
    game.run_frame(1);
    game.run_frame(1);
    for &(step, ticks) in frames {
        match step {
            PlayerStep::Nothing => {}
            PlayerStep::Key(pressed) => game.queue_key(pressed),
            PlayerStep::Tap => [true, false].into_iter().for_each(|it| game.queue_key(it)),
            PlayerStep::TogglePause => game.engine.set_paused(!game.engine.is_paused),
        }
        game.run_frame(ticks);
    }
    (game.stop().unwrap(), game.game.seen)
}

/// The ticks of the recording that the game has run. After the end it runs on by itself.
fn recorded_ticks(game: &FakeLoop, replay: &Replay) -> Vec<SeenTick> {
    let seen = game.game.seen.iter();
    seen.filter(|it| it.tick < replay.ticks())
        .cloned()
        .collect()
}

fn play_to_end(game: &mut FakeLoop, ticks_per_frame: u32) {
    for _ in 0..5000 {
        if game.signals.contains(&SessionSignal::PlaybackFinished) {
            return;
        }
        game.run_frame(ticks_per_frame);
    }
    panic!("playback is stuck at tick {}", game.tick());
}

fn busy_run() -> (Replay, Vec<SeenTick>) {
    let steps = [
        PlayerStep::Key(true),
        PlayerStep::Nothing,
        PlayerStep::Key(false),
        PlayerStep::Tap,
    ];
    record(&Vec::from_iter(
        steps.into_iter().zip([1, 2, 0, 3]).cycle().take(40),
    ))
}

#[test]
fn a_game_that_seeds_the_generator_keeps_its_numbers_though_a_replay_draws_between_ticks() {
    let mut game = FakeLoop::new();
    game.game.seeding_tick = Some(3);
    game.record(Pace::Free);
    (0..20).for_each(|_| game.run_frame(1));
    let (replay, live) = (game.stop().unwrap(), game.game.seen.clone());
    let plain = (0..10).map(|draws| PcgState::seeded(5).after(draws).number());
    assert!(live[3..13].iter().map(|it| it.number).eq(plain));

    game.play(replay.clone());
    while !game.signals.contains(&SessionSignal::PlaybackFinished) {
        game.run_frame(1);
        game.engine.draw_random();
    }
    assert_eq!(recorded_ticks(&game, &replay), live);
    assert_eq!(game.playback().findings().imposed, [Imposed::Generator]);
}

#[test]
fn a_wrong_check_is_reported_once_with_its_tick() {
    let (replay, _) = busy_run();
    let mut game = FakeLoop::new();
    game.game.wrong_tick = Some(17);
    game.play(replay);
    play_to_end(&mut game, 2);
    let [
        SessionSignal::Desync(desync),
        SessionSignal::PlaybackFinished,
    ] = &game.signals[..]
    else {
        panic!("the signals were {:?}", game.signals);
    };
    assert_eq!((desync.tick, desync.key.as_str()), (17, "events"));
}

#[test]
fn playback_and_a_seek_end_before_a_damaged_moment_and_say_why() {
    let (mut replay, live) = busy_run();
    let whole_ticks = replay.ticks();
    // A block that runs out of bytes, as loading leaves it unchecked at the end of a long replay.
    let damaged = Arc::new(Block {
        moments: 1000,
        ticks: 1000,
        ..Block::default()
    });
    replay.blocks = replay.blocks.iter().cloned().chain([damaged]).collect();
    for seek_tick in [0, whole_ticks + 900] {
        let mut game = FakeLoop::new();
        game.play(replay.clone());
        game.seek(seek_tick);
        play_to_end(&mut game, 2);
        game.run_frame(1);
        let desync = game.playback().findings().desync.clone().unwrap();
        assert!(desync.key.contains("damaged"), "{}", desync.key);
        assert_eq!(desync.tick, whole_ticks);
        assert!(
            game.signals
                .contains(&SessionSignal::Desync(Box::new(desync)))
        );
        assert_eq!(game.game.seen[..live.len()], live);
        assert!(!game.playback().is_seeking() && !game.engine.is_muted && !game.engine.is_paused);
    }
}

#[test]
fn playback_waits_while_the_watcher_has_paused_the_tree() {
    let (replay, live) = busy_run();
    let mut game = FakeLoop::new();
    game.play(replay.clone());
    (0..20).for_each(|_| game.run_frame(1));
    game.engine.set_paused(true);
    let tick = game.tick();
    (0..20).for_each(|_| game.run_frame(1));
    assert_eq!(game.tick(), tick);
    game.engine.set_paused(false);
    play_to_end(&mut game, 1);
    assert_eq!(recorded_ticks(&game, &replay), live);
}

#[test]
fn stopping_in_a_seek_ends_the_seek_and_puts_everything_back() {
    let mut game = FakeLoop::new();
    game.play(busy_run().0);
    game.seek(50);
    game.run_frame(1);
    assert!(game.engine.is_muted && game.engine.clock != USUAL_CLOCK);
    game.stop();
    assert_eq!(game.signals, [SessionSignal::SeekFinished]);
    let engine = &game.engine;
    assert!(!engine.is_muted && !engine.is_paused && engine.is_physics_active);
    assert_eq!(engine.clock, USUAL_CLOCK);
}

fn player_steps() -> impl Strategy<Value = Vec<(PlayerStep, u32)>> {
    let step = prop_oneof![
        6 => Just(PlayerStep::Nothing),
        3 => any::<bool>().prop_map(PlayerStep::Key),
        1 => Just(PlayerStep::Tap),
        1 => Just(PlayerStep::TogglePause),
    ];
    prop::collection::vec((step, 0..5u32), 1..60)
}

fn watcher_steps() -> impl Strategy<Value = Vec<(WatcherStep, u32)>> {
    let step = prop_oneof![
        10 => Just(WatcherStep::Nothing),
        2 => prop::sample::select(vec![0, 1, 2, 4, 7, 32, 256]).prop_map(WatcherStep::Rate),
        1 => (0..130u32).prop_map(WatcherStep::Seek),
        1 => Just(WatcherStep::StepForward),
    ];
    prop::collection::vec((step, 0..5u32), 0..80)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_frames_pauses_speeds_and_seeks_give_the_recorded_ticks(
        player in player_steps(),
        watcher in watcher_steps(),
        ticks_per_frame in 1..4u32,
    ) {
        let (replay, live) = record(&player);
        let mut game = FakeLoop::new();
        game.play(replay.clone());
        game.run_frame(1);
        for (step, ticks) in watcher {
            match step {
                WatcherStep::Nothing => {}
                WatcherStep::Rate(rate) => game.set_rate(rate),
                WatcherStep::Seek(tick) => game.seek(tick),
                WatcherStep::StepForward => {
                    let next = game.playback().destination() + 1;
                    game.seek(next);
                    game.set_rate(0);
                }
            }
            game.run_frame(ticks);
            if !game.playback().is_seeking() {
                let ran = live.iter().filter(|it| it.tick < game.tick());
                prop_assert_eq!(recorded_ticks(&game, &replay), Vec::from_iter(ran.cloned()));
            }
        }
        game.set_rate(FULL_RATE);
        while game.playback().is_seeking() || game.tick() < replay.ticks() {
            game.run_frame(ticks_per_frame);
            prop_assert!(game.engine.seconds < 600.0, "stuck at tick {}", game.tick());
        }
        prop_assert_eq!(recorded_ticks(&game, &replay), live);
        prop_assert_eq!(&game.playback().findings().desync, &None);
    }
}
