use glam::{DAffine3, DVec2};
use proptest::prelude::*;

use super::*;
use crate::race::{
    CourseProgress, Direction, Gate, GateAction, GateCrossing, GateRole, GateTracker, VoidReason,
};

fn gate(x: f64, role: GateRole) -> Gate {
    Gate {
        id: x.to_bits(),
        role,
        to_local: DAffine3::from_translation(DVec3::X * -x),
        size: DVec2::splat(100.0),
    }
}

fn forwards(role: GateRole) -> GateCrossing {
    GateCrossing {
        role,
        direction: Direction::Forwards,
        early: 0.0,
    }
}

/// The role and the time of each crossing, for a player who is at these places tick by tick.
fn crossings(gates: &[Gate], path: &[(f64, f64)]) -> Vec<(GateRole, f64)> {
    let mut tracker = GateTracker::new(Space::TwoD);
    let mut found = Vec::new();
    for (tick, pair) in (1..).zip(path.windows(2)) {
        let [from, to] = [pair[0], pair[1]].map(|(x, y)| DVec3::new(x, y, 0.0));
        let crossings = tracker.advance(gates, Some((from, to)), TICK);
        found.extend(
            crossings
                .iter()
                .filter(|it| it.direction == Direction::Forwards)
                .map(|it| (it.role, f64::from(tick) * TICK - it.early)),
        );
    }
    found
}

fn count_along_x(path: &[f64]) -> usize {
    let path: Vec<_> = path.iter().map(|&x| (x, 0.0)).collect();
    crossings(&[gate(0.0, GateRole::Finish)], &path).len()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn every_gate_is_timed_in_order_at_any_speed(exponent in 1.5..7.0, first in 0.5..9.0) {
        let speed = 10f64.powf(exponent);
        let roles = [GateRole::Start, GateRole::Checkpoint(0), GateRole::Finish];
        let places = [first, 20.0, 31.5];
        let gates = [2, 0, 1].map(|index| gate(places[index], roles[index]));
        let path: Vec<_> = (0..70).map(|tick| (speed * f64::from(tick) * TICK, 0.0)).collect();
        let found = crossings(&gates, &path);
        prop_assert_eq!(found.len(), 3);
        for (index, (role, time)) in found.into_iter().enumerate() {
            prop_assert_eq!(role, roles[index]);
            prop_assert!((time - places[index] / speed).abs() < 1e-9);
        }
    }
}

#[test]
fn only_a_forward_move_through_the_gate_crosses_it() {
    assert_eq!(count_along_x(&[-3.0, -1.0, 1.0, 3.0]), 1);
    assert_eq!(count_along_x(&[3.0, 1.0, -1.0, -3.0]), 0, "backwards");
    assert_eq!(
        count_along_x(&[-34.0, -32.0, 30.0, 32.0, 34.0]),
        0,
        "a teleport"
    );
    assert_eq!(
        count_along_x(&[-30.0, -30.0, 30.0, 30.0, 30.0]),
        0,
        "a teleport at rest"
    );
    let beside = [(-1.0, 51.0), (1.0, 51.0)];
    assert_eq!(crossings(&[gate(0.0, GateRole::Finish)], &beside), []);
}

#[test]
fn a_stop_on_the_very_line_is_one_crossing() {
    assert_eq!(count_along_x(&[-2.0, 0.0, 0.0, 2.0]), 1);
    assert_eq!(
        count_along_x(&[0.0, 0.0, 2.0]),
        1,
        "from a grid on the line"
    );
}

#[test]
fn a_gate_that_sweeps_over_the_player_is_crossed() {
    let mut tracker = GateTracker::new(Space::TwoD);
    let counts = [3.0, 1.0, -1.0].map(|x| {
        let moved = Gate {
            id: 1,
            ..gate(x, GateRole::Finish)
        };
        tracker
            .advance(&[moved], Some((DVec3::ZERO, DVec3::ZERO)), TICK)
            .len()
    });
    assert_eq!(counts, [0, 0, 1]);
}

#[test]
fn the_lap_line_lets_a_car_off_the_grid_and_starts_no_race_after_the_last() {
    let lap = started(LapRules {
        lap_count: 0,
        ..rules(1, 0)
    });
    let mut progress = CourseProgress::LeavingGrid;
    let actions = [(); 2].map(|()| progress.cross(forwards(GateRole::LapLine), &lap));
    assert_eq!(actions, [None, Some(GateAction::FinishAndStart)]);

    let idle = LapTimer::default();
    let actions = [CourseProgress::Waiting, CourseProgress::RaceOver]
        .map(|mut progress| progress.cross(forwards(GateRole::LapLine), &idle));
    assert_eq!(actions, [Some(GateAction::Start), None]);
}

#[test]
fn a_lap_of_a_race_goes_on_until_its_gates_are_passed() {
    let mut lap = started(LapRules {
        lap_count: 2,
        ..rules(1, 0)
    });
    let mut progress = CourseProgress::Driving;
    assert_eq!(progress.cross(forwards(GateRole::LapLine), &lap), None);
    lap.pass_gate(0, 0.0);
    assert_eq!(
        progress.cross(forwards(GateRole::LapLine), &lap),
        Some(GateAction::Finish)
    );
}

#[test]
fn the_start_lets_a_respawned_run_go_on_unless_it_is_void() {
    let mut lap = started(rules(0, 0));
    let mut progress = CourseProgress::Respawned;
    assert_eq!(progress.cross(forwards(GateRole::Start), &lap), None);
    lap.report(VoidReason::BadPose);
    assert_eq!(
        progress.cross(forwards(GateRole::Start), &lap),
        Some(GateAction::Start)
    );
}
