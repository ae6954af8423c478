use std::f32::consts::TAU;

use glam::{Vec3, vec3};

use crate::race::{GapTracker, Travel};

const RATE: f32 = 60.0;

fn times(seconds: f32) -> impl Iterator<Item = f32> {
    (0..=(seconds * RATE) as u32).map(|tick| tick as f32 / RATE)
}

/// A ghost that follows `path` for `seconds`, rounded to a centimetre as a file would.
fn ghost(seconds: f32, path: impl Fn(f32) -> Vec3) -> GapTracker {
    let points = times(seconds).map(|time| {
        let jumped = time > 0.0 && path(time).distance(path(time - 1.0 / RATE)) > 10.0;
        (time, (path(time) * 100.0).round() / 100.0, jumped)
    });
    GapTracker::new(points, 0.04).unwrap()
}

/// Drives a player who at each time is at `place(time).0`, where the ghost was at `place(time).1`.
/// A `NAN` there leaves that tick unchecked.
#[track_caller]
fn expect(mut tracker: GapTracker, seconds: f32, slack: f32, place: impl Fn(f32) -> (Vec3, f32)) {
    for time in times(seconds) {
        let (position, ghost_time) = place(time);
        let jumped = time > 0.0 && position.distance(place(time - 1.0 / RATE).0) > 10.0;
        let travel = if jumped {
            Travel::Jumped
        } else {
            Travel::Driven
        };
        let gap = tracker.update(f64::from(time), position, travel) as f32;
        let expected = time - ghost_time;
        assert!(
            expected.is_nan() || (gap - expected).abs() <= slack,
            "at {time} s: {gap}, not {expected}"
        );
    }
}

/// One lap in 20 s.
fn circle(radius: f32, time: f32) -> Vec3 {
    let (sin, cos) = (time / 20.0 * TAU).sin_cos();
    vec3(cos, 0.0, sin) * radius
}

fn eight(time: f32) -> Vec3 {
    let angle = time / 20.0 * TAU;
    vec3(80.0 * angle.cos(), 0.0, 40.0 * (2.0 * angle).sin())
}

fn out_and_back(time: f32) -> Vec3 {
    Vec3::X * 10.0 * (10.0 - (time - 10.0).abs())
}

#[test]
fn a_slower_player_is_behind_and_a_faster_one_ahead() {
    for pace in [0.5, 0.9, 1.0, 1.3, 4.0] {
        let path = |time| circle(60.0, time);
        expect(ghost(20.0, path), 19.9 / pace, 0.01, |time| {
            (path(time * pace), time * pace)
        });
    }
}

#[test]
fn crossings_keep_their_branch_beside_the_line() {
    expect(ghost(60.0, eight), 70.0, 0.02, |time| {
        let at = time * 0.8;
        let side = (eight(at + 0.01) - eight(at - 0.01))
            .normalize()
            .cross(Vec3::Y);
        (eight(at) + side * 3.0, at)
    });
}

#[test]
fn laps_are_told_apart_when_another_lap_is_nearer() {
    let widening = |time: f32| circle(60.0 + time / 15.0, time);
    expect(ghost(60.0, widening), 65.0, 0.05, |time| {
        (circle(64.0, time * 0.9), time * 0.9)
    });
}

#[test]
fn stopping_and_reversing_lose_time() {
    let progress = |time: f32| match time {
        ..25.0 => time,
        ..30.0 => 25.0,
        ..45.0 => 55.0 - time,
        _ => time - 35.0,
    };
    for path in [eight, |time| circle(60.0, time)] {
        expect(ghost(60.0, path), 90.0, 0.02, |time| {
            (path(progress(time)), progress(time))
        });
    }
}

#[test]
fn reversing_over_the_start_line_is_not_a_finished_lap() {
    let path = |time| circle(60.0, time);
    expect(ghost(20.0, path), 8.0, 0.02, |time| (path(-time), 0.0));
}

#[test]
fn leaving_the_line_and_coming_back_keeps_the_lap() {
    let path = |time| circle(60.0, time);
    expect(ghost(60.0, path), 59.0, 0.1, |time| {
        let excursion = (1.0 - (time - 30.0).abs() / 5.0).max(0.0);
        (circle(60.0 + 80.0 * excursion, time), time)
    });
}

#[test]
fn a_shortcut_is_followed() {
    let path = |time| circle(60.0, time);
    expect(ghost(40.0, path), 20.0, 0.02, |time| match time {
        ..2.0 => (path(time), time),
        ..5.0 => (path(2.0).lerp(path(11.0), (time - 2.0) / 3.0), f32::NAN),
        _ => (path(time + 6.0), time + 6.0),
    });
}

#[test]
fn a_path_that_doubles_back_on_itself_is_followed_both_ways() {
    expect(ghost(20.0, out_and_back), 24.0, 0.03, |time| {
        (out_and_back(time * 0.8), time * 0.8)
    });
}

#[test]
fn turning_before_the_ghost_did_joins_its_way_back() {
    expect(ghost(20.0, out_and_back), 17.0, 0.03, |time| match time {
        ..9.0 => (out_and_back(time), time),
        ..10.2 => (out_and_back(time + 2.0), f32::NAN),
        _ => (out_and_back(time + 2.0), time + 2.0),
    });
}

#[test]
fn backing_up_on_the_way_out_is_not_the_way_back() {
    let progress = |time: f32| match time {
        ..5.0 => time,
        ..7.0 => 10.0 - time,
        _ => time - 4.0,
    };
    expect(ghost(20.0, out_and_back), 23.0, 0.03, |time| {
        (out_and_back(progress(time)), progress(time))
    });
}

#[test]
fn the_same_run_has_no_gap_through_waits_hops_and_teleports() {
    let path = |time: f32| match time {
        ..1.0 => Vec3::ZERO,
        ..4.0 => Vec3::X * (time - 1.0) * 10.0,
        ..7.0 => vec3(30.0, 2.0 * (time * TAU / 2.0).sin().abs(), 0.0),
        ..9.0 => Vec3::X * 30.0,
        _ => Vec3::X * (time - 9.0) * 10.0,
    };
    expect(ghost(15.0, path), 15.0, 0.1, |time| (path(time), time));
}

#[test]
fn a_respawn_falls_back_within_the_same_lap() {
    let path = |time| circle(60.0, time);
    let progress = |time: f32| if time < 28.0 { time } else { time - 7.0 };
    expect(ghost(60.0, path), 50.0, 0.02, |time| {
        (path(progress(time)), progress(time))
    });
}

#[test]
fn a_gate_says_which_lap_it_is() {
    let path = |time| circle(60.0, time);
    let mut tracker = ghost(60.0, path);
    tracker.align(45.0);
    assert!((tracker.update(47.0, path(5.0), Travel::Driven) - 2.0).abs() < 0.02);
}

#[test]
fn a_bad_position_has_no_gap_and_does_no_harm() {
    let mut tracker = ghost(20.0, eight);
    assert!(tracker.update(0.0, Vec3::NAN, Travel::Driven).is_nan());
    tracker.update(0.0, Vec3::MAX, Travel::Driven);
    assert!(tracker.update(0.1, eight(0.1), Travel::Jumped).abs() < 0.02);
    assert!(GapTracker::new(std::iter::empty(), 0.04).is_none());
}
