//! The referee, over games that are made up at random.

use proptest::prelude::*;

use super::fake_game::{FakeGame, GRID, MovedIn, PausePoint};
use super::*;
use crate::race::referee::{RaceEvent, RaceSignal, ReplayMode, RunningRivals};
use crate::race::{Medal, Medals, VoidReason, check};

/// Laps a second, which is 21 px in a tick: long enough to be taken for a teleport.
const SPEED: f64 = 0.2;

/// A stretch of play.
#[derive(Clone, Copy, Debug)]
enum Play {
    /// Frames of this many ticks each, for about half a second.
    Drive(u32),
    /// A menu pauses for this many ticks.
    Pause(u32),
    /// Scripts pause and unpause at these points of two ticks.
    PauseInTicks(PausePoint, PausePoint),
    /// The machine stalls for a second, and then catches up with a long frame.
    Stall,
    /// A new car takes the old one's place.
    Respawn,
    LoseFocus,
    Penalty,
}

impl Play {
    const PENALTY: f64 = 0.25;

    fn perform(self, game: &mut FakeGame) {
        match self {
            Self::Drive(ticks) => (0..30 / ticks).for_each(|_| game.frame(ticks)),
            Self::Pause(ticks) => {
                game.set_paused(true);
                game.frame(ticks);
                game.set_paused(false);
            }
            Self::PauseInTicks(pause, unpause) => {
                for point in [pause, unpause] {
                    game.tick(Some(point));
                    game.idle(1);
                }
            }
            Self::Stall => {
                if game.world.replay_mode != ReplayMode::Watching {
                    game.world.real_seconds += 1.0;
                }
                game.frame(8);
            }
            Self::Respawn => game.world.car += 1,
            Self::LoseFocus if game.world.replay_mode == ReplayMode::Watching => {}
            Self::LoseFocus => game.tell(RaceEvent::Interrupted(VoidReason::FocusLost)),
            Self::Penalty => game.tell(RaceEvent::Penalty(Self::PENALTY)),
        }
        game.frame(1);
    }

    /// What it does to a lap under strict rules.
    fn void_reason(self) -> Option<VoidReason> {
        match self {
            Self::Drive(_) => None,
            Self::Pause(_) | Self::PauseInTicks(..) => Some(VoidReason::Pause),
            Self::Stall => Some(VoidReason::Hitch),
            Self::Respawn => Some(VoidReason::Respawn),
            Self::LoseFocus => Some(VoidReason::FocusLost),
            Self::Penalty => Some(VoidReason::Penalty),
        }
    }
}

fn play() -> impl Strategy<Value = Play> {
    use PausePoint::*;
    let point = || prop::sample::select(vec![BeforeCar, AfterCar, Deferred]);
    prop_oneof![
        6 => (1..=8u32).prop_map(Play::Drive),
        1 => (1..40u32).prop_map(Play::Pause),
        2 => (point(), point()).prop_map(|(pause, unpause)| Play::PauseInTicks(pause, unpause)),
        1 => Just(Play::Stall),
        1 => Just(Play::Respawn),
        1 => Just(Play::LoseFocus),
        1 => Just(Play::Penalty),
    ]
}

fn moved_in() -> impl Strategy<Value = MovedIn> {
    prop::sample::select(vec![MovedIn::Ticks, MovedIn::Frames])
}

fn ring_rules(lap_count: usize, checks: u32) -> LapRules {
    LapRules {
        lap_count,
        max_speed: 3000.0,
        ..rules(0, checks)
    }
}

/// A game whose car has just crossed the lap line from the grid.
fn under_way(rules: LapRules, checkpoints: usize, moved_in: MovedIn) -> FakeGame {
    let mut game = FakeGame::new(rules, checkpoints, moved_in);
    game.drive_to(0.02, SPEED);
    assert_eq!(game.signals, [RaceSignal::LapStarted]);
    game
}

/// A game with a best, driven at [`SPEED`], and a car on the grid.
fn with_ghost(lap_count: usize, checkpoints: usize) -> FakeGame {
    let mut game = under_way(ring_rules(lap_count, 0), checkpoints, MovedIn::Ticks);
    game.drive_to(lap_count as f64 + 0.01, SPEED);
    assert!(game.world.best.is_some());
    game.reset();
    game.signals.clear();
    game
}

fn voids(game: &FakeGame) -> Vec<VoidReason> {
    let reasons = game.signals.iter().filter_map(|signal| match signal {
        RaceSignal::LapInvalidated(reason) => Some(reason.clone()),
        _ => None,
    });
    reasons.collect()
}

/// Checks that the signals tell of each lap in order, and of no finish once a run is void.
fn check_signals(game: &FakeGame) {
    let gate_count = game.world.checkpoints.len();
    let (mut next_gate, mut is_void, mut total, mut last_split) = (0, false, 0.0, 0.0);
    for signal in &game.signals {
        match *signal {
            RaceSignal::LapStarted => {
                next_gate = 0;
                if game.world.rules.is_endless() {
                    (is_void, last_split) = (false, 0.0);
                }
            }
            RaceSignal::GatePassed { index, time, .. } => {
                assert!(index == next_gate && time >= last_split);
                (next_gate, last_split) = (index + 1, time);
            }
            RaceSignal::LapInvalidated(_) => assert!(!std::mem::replace(&mut is_void, true)),
            RaceSignal::LapFinished { time, .. } => {
                assert!(!is_void && next_gate == gate_count && time > 0.0);
                total += time;
            }
            RaceSignal::RaceFinished { time, .. } => assert!((time - total).abs() < 1e-9),
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_casual_race_counts_and_is_never_faster_than_the_car(
        plays in prop::collection::vec(play(), 0..12),
        lap_count in 2..4usize,
        checkpoints in 0..4usize,
        moved_in in moved_in(),
    ) {
        let mut game = under_way(ring_rules(lap_count, 0), checkpoints, moved_in);
        let (mut penalties, mut pauses) = (0.0, 0.0);
        for play in plays {
            // A car that is made anew crosses no gate in that tick, so none is made just before one.
            let to_gate = 1.0 - (game.world.laps * (checkpoints + 1) as f64).fract();
            match play {
                Play::Respawn if !(0.1..0.9).contains(&to_gate) => continue,
                Play::Penalty => penalties += Play::PENALTY,
                Play::Pause(_) | Play::PauseInTicks(..) => pauses += 1.0,
                _ => {}
            }
            play.perform(&mut game);
        }
        game.drive_to(lap_count as f64 + 0.02, SPEED);
        check_signals(&game);
        prop_assert_eq!(voids(&game), []);
        let lost = game.last_run.unwrap().time() - penalties - lap_count as f64 / SPEED;
        // A pause costs at most the two ticks in which it begins and ends.
        prop_assert!((-1e-4..2.0 * TICK * pauses + 1e-4).contains(&lost), "{lost}");
    }

    #[test]
    fn a_strict_lap_is_void_for_the_first_thing_that_its_checks_forbid(
        plays in prop::collection::vec(play(), 0..6),
        checks in 0..=check::ALL,
        moved_in in moved_in(),
    ) {
        let rules = ring_rules(1, checks);
        let mut game = under_way(rules, 0, moved_in);
        plays.iter().for_each(|play| play.perform(&mut game));
        game.drive_to(1.02, SPEED);
        check_signals(&game);
        let mut reasons = plays.iter().filter_map(|play| play.void_reason());
        let expected = reasons.find(|reason| rules.voids(reason));
        prop_assert_eq!(game.last_run.is_some(), expected.is_none());
        prop_assert_eq!(voids(&game), Vec::from_iter(expected));
    }

    #[test]
    fn a_replay_has_the_live_runs_signals_and_a_verifier_needs_no_note_of_a_pause(
        plays in prop::collection::vec(play(), 0..20),
    ) {
        let run = |mode, notes, checks| {
            let mut game = FakeGame::new(ring_rules(0, checks), 2, MovedIn::Ticks);
            (game.world.replay_mode, game.world.notes) = (mode, notes);
            game.drive_to(0.02, SPEED);
            plays.iter().for_each(|play| play.perform(&mut game));
            game.drive_to(game.world.laps.ceil() + 0.02, SPEED);
            check_signals(&game);
            game
        };
        // A gap that is NaN is unequal to itself, so the signals are compared as text.
        let told = |game: &FakeGame| format!("{:?}", game.signals);
        let live = run(ReplayMode::Recording, Vec::new(), check::ALL);
        let watched = run(ReplayMode::Watching, live.world.notes.clone(), check::ALL);
        prop_assert_eq!(told(&live), told(&watched));

        let live = run(ReplayMode::Recording, Vec::new(), check::PAUSE);
        let forged = run(ReplayMode::Verifying, Vec::new(), check::PAUSE);
        prop_assert_eq!(voids(&live), voids(&forged));
    }

    #[test]
    fn ghosts_run_while_a_lap_does_and_a_void_run_is_last(
        plays in prop::collection::vec(play(), 0..8),
        rivals in 0..8usize,
        pace in 0.7..1.5,
    ) {
        let mut game = with_ghost(1, 1);
        game.world.rules.checks = check::ALL;
        for _ in 0..rivals {
            game.referee.add_rival(String::new(), game.world.best.clone().unwrap());
        }
        game.drive_to(0.05, SPEED * pace);
        prop_assert_eq!(game.playing.len(), rivals + 1);
        plays.iter().take(4).for_each(|play| play.perform(&mut game));
        game.drive_to(1.02, SPEED * pace);
        prop_assert!(game.playing.is_empty());
        let wins = voids(&game).is_empty() && pace > 1.0;
        prop_assert_eq!(game.place(), if wins { 1 } else { rivals + 2 });
    }

    #[test]
    fn driving_the_wrong_way_never_leads(
        lap_count in 1..3usize,
        checkpoints in 0..4usize,
        forwards in 0.02..0.15,
        backwards in 0.05..0.7f64,
        pace in 1.0..2.3,
    ) {
        let mut game = with_ghost(lap_count, checkpoints);
        game.drive_to(forwards, SPEED / 2.0);
        for goal in [-backwards, 0.05] {
            while (goal - game.world.laps).abs() > 0.02 {
                let next = game.world.laps + 0.01f64.copysign(goal - game.world.laps);
                game.drive_to(next, SPEED * pace);
                prop_assert_eq!(game.place(), 2, "at {}", game.world.laps);
            }
        }
        let is_finish = |signal: &RaceSignal| matches!(signal, RaceSignal::LapFinished { .. });
        prop_assert!(!game.signals.iter().any(is_finish));
    }

    #[test]
    fn a_split_is_true_wherever_its_checkpoint_is_now(
        place in 0.1..0.9,
        revision in 0..2i64,
        pace in 0.5..1.5,
    ) {
        let mut game = with_ghost(1, 1);
        (game.world.checkpoints, game.world.level.revision) = (vec![place], revision);
        game.drive_to(0.95, SPEED * pace);
        let RaceSignal::GatePassed { time, gap, .. } = game.signals[1] else {
            panic!("{:?}", game.signals);
        };
        prop_assert!((gap - (time - place / SPEED)).abs() < 0.03, "{gap}");
    }

    #[test]
    fn a_rewound_race_goes_on_as_if_the_rest_had_never_been(
        from in 0.1..1.9f64,
        share in 0.1..0.9,
        checkpoints in 0..3usize,
    ) {
        let mut game = with_ghost(2, checkpoints);
        let best = game.world.best.clone().unwrap();
        game.drive_to(from, SPEED);
        game.tell(RaceEvent::Penalty(5.0));
        game.tell(RaceEvent::Void(VoidReason::Game("crashed".into())));
        game.frame(1);
        game.rewind((from * share / SPEED / TICK) as u32 + 2);
        game.frame(2);
        prop_assert_eq!(game.playing.len(), 1);
        prop_assert!(game.referee.gap().abs() < 0.03, "{}", game.referee.gap());
        game.drive_to(2.01, SPEED);
        let [run, best] = [game.last_run.unwrap(), best].map(|run| run.to_run().unwrap());
        let times = |run: &Run| [run.splits(), run.lap_ends(), &[run.time()]].concat();
        prop_assert_eq!(times(&run).len(), times(&best).len());
        prop_assert!(times(&run).iter().zip(times(&best)).all(|(a, b)| (a - b).abs() < 1e-6));
        let [a, b] = [&run, &best].map(|run| run.ghost().pose_at(from / SPEED).position);
        prop_assert!(a.distance(b) < 5.0);
    }

    #[test]
    fn a_time_that_reads_as_the_medals_earns_it(milliseconds in 1..600_000u32, off in -0.49..0.49) {
        let time = f64::from(milliseconds) / 1000.0;
        let medals = Medals::new(vec![Medal { name: "Gold".into(), time, run: None }]);
        prop_assert!(medals.earned_by(time + off / 1000.0).is_some());
        prop_assert!(medals.earned_by(time + (1.0 + off) / 1000.0).is_none());
    }
}

#[test]
fn a_player_who_has_missed_a_checkpoint_falls_behind() {
    let mut game = with_ghost(2, 1);
    game.drive_to(0.49, 2.0 * SPEED);
    assert_eq!(game.place(), 1);
    (game.world.laps, game.world.car) = (0.51, 9);
    game.drive_to(1.3, 2.0 * SPEED);
    assert_eq!(game.place(), 2);
}

#[test]
fn no_ghost_leaves_out_the_medals_and_for_the_player_all() {
    let mut game = with_ghost(1, 0);
    let run = game.world.best.take().unwrap();
    let (name, time) = ("Gold".into(), run.time());
    game.referee.add_rival(String::new(), run.clone());
    let run = Some(run);
    game.tell(RaceEvent::MedalsChanged(Medals::new(vec![Medal {
        name,
        time,
        run,
    }])));
    game.drive_to(-GRID, SPEED);
    let counts = [
        RunningRivals::All,
        RunningRivals::Added,
        RunningRivals::None,
    ]
    .map(|rivals| {
        game.world.settings.rivals = rivals;
        game.frame(2);
        (game.playing.len(), game.referee.standings().len())
    });
    assert_eq!(counts, [(2, 3), (1, 2), (0, 1)]);
}

#[test]
fn a_hitch_is_excused_only_at_a_standing_start() {
    let rules = LapRules {
        hitch_grace: 1.0,
        ..ring_rules(0, check::ALL)
    };
    let mut game = under_way(rules, 1, MovedIn::Ticks);
    Play::Stall.perform(&mut game);
    game.drive_to(1.02, SPEED);
    assert_eq!(voids(&game), []);
    Play::Stall.perform(&mut game);
    assert_eq!(voids(&game), [VoidReason::Hitch]);
}

#[test]
fn a_rewind_voids_a_strict_lap_and_ends_a_run_that_had_not_begun() {
    let mut game = under_way(ring_rules(1, check::FOCUS), 1, MovedIn::Ticks);
    game.rewind(2);
    assert_eq!(voids(&game), [VoidReason::Rewound]);
    game.rewind(10);
    assert!(!game.referee.timer().is_running());
}

#[test]
fn a_lone_lap_line_ends_the_lap_after_a_whole_circuit_from_a_grid_on_either_side() {
    for grid in [GRID, -GRID] {
        let mut game = FakeGame::new(ring_rules(0, 0), 0, MovedIn::Ticks);
        game.world.laps = grid;
        game.tell(RaceEvent::Start { early: 0.0 });
        game.drive_to(0.9, SPEED);
        assert_eq!(game.signals, [RaceSignal::LapStarted]);
        game.drive_to(1.02, SPEED);
        let time = game.last_run.expect("a lap").time();
        assert!((time - (1.0 - grid) / SPEED).abs() < TICK, "{time}");
    }
}
