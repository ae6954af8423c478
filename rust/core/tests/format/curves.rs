//! Curves stay within their tolerance.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use ghost_core::ghost::{Approach, CurveCursor, CurveKind};
use ghost_core::{Error, Limits};
use glam::{DQuat, DVec3, DVec4};
use proptest::prelude::*;

use crate::runs::*;

const HALF_DEGREE: f64 = PI / 360.0;

/// Stretches of steady pushing, each with its length, push, gap between samples, and a jolt or cut.
fn motion() -> impl Strategy<Value = Vec<(u32, [f64; 4], bool)>> {
    let push = prop_oneof![Just([0.0; 4]), prop::array::uniform4(-1.0..1.0f64)];
    let stretch = (
        1..90usize,
        push,
        prop_oneof![4 => Just(1u32), 1 => 1..30u32],
        0..8u8,
        -4..2i32,
    );
    prop::collection::vec(stretch, 1..24).prop_map(|stretches| {
        let (mut tick, mut at, mut speed) = (0, DVec4::ZERO, DVec4::ZERO);
        let mut samples = Vec::new();
        for (length, push, gap, twist, power) in stretches {
            let push = DVec4::from_array(push) * 10f64.powi(power);
            match twist {
                0 => speed = DVec4::ZERO,
                1 => speed = push * 20.0,
                2 => at += push * 1000.0,
                _ => {}
            }
            for step in 0..length {
                samples.push((tick, at.to_array(), twist == 2 && step == 0));
                speed += push;
                at += speed;
                tick += gap;
            }
        }
        samples
    })
}

fn padded(numbers: &[f64]) -> DVec4 {
    DVec4::from_array(std::array::from_fn(|i| {
        numbers.get(i).copied().unwrap_or(0.0)
    }))
}

fn turn_between(a: [f64; 4], b: &[f64]) -> f64 {
    let difference = DQuat::from_array(a).inverse() * DQuat::from_slice(b);
    2.0 * difference.xyz().length().atan2(difference.w.abs())
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn vectors_stay_within_the_tolerance(
        motion in motion(),
        width in 1..=4usize,
        tolerance in prop::sample::select(vec![0.001, 0.01, 0.25, 7.0]),
        origin in prop::sample::select(vec![0.0, -3e3, 2e5, 1e7]),
    ) {
        use CurveKind::*;
        let kind = [Scalar, Vector2, Vector3, Vector4][width - 1];
        let engine = |number: f64| f64::from(number as f32);
        let samples: Vec<Sample> = motion.iter()
            .map(|(tick, at, cut)| (*tick, at[..width].iter().map(|x| engine(x + origin)).collect(), *cut))
            .collect();
        let curve = curve_of(kind, tolerance, &samples);
        let mut cursor = CurveCursor::default();
        for (tick, value, _) in &samples {
            let shown = curve.sample_with(&mut cursor, f64::from(*tick));
            prop_assert_eq!(shown, curve.sample(f64::from(*tick)));
            prop_assert!(padded(&shown).distance(padded(value)) <= tolerance, "tick {}", tick);
            // Where 32 bits can tell such distances apart, the engine's rounding is allowed for.
            if padded(value).length() * f64::from(f32::EPSILON) < tolerance / 8.0 {
                prop_assert!(padded(&shown.map(engine)).distance(padded(value)) <= tolerance);
            }
        }
        let cuts: Vec<u32> = samples[1..].iter().filter(|s| s.2).map(|s| s.0).collect();
        prop_assert_eq!(curve.cuts().collect::<Vec<_>>(), cuts);
    }

    #[test]
    fn rotations_stay_within_the_tolerance(
        motion in motion(),
        pace in prop::sample::select(vec![0.0001, 0.003, 0.1]),
        pitch in prop::sample::select(vec![0.0, FRAC_PI_2, -FRAC_PI_2, 1.5]),
        tolerance in prop::sample::select(vec![HALF_DEGREE, 0.001, 0.2, 2.0]),
    ) {
        let samples: Vec<Sample> = motion.iter().map(|(tick, at, cut)| {
            let turn = DQuat::from_scaled_axis(DVec3::from_slice(at) * pace) * DQuat::from_rotation_x(pitch);
            (*tick, (if tick % 3 == 0 { -turn } else { turn }).to_array().to_vec(), *cut)
        }).collect();
        let curve = curve_of(CurveKind::Rotation, tolerance, &samples);
        for (tick, value, _) in &samples {
            let error = turn_between(curve.sample(f64::from(*tick)), value);
            prop_assert!(error <= tolerance, "{} at tick {}", error, tick);
        }
    }

    #[test]
    fn angles_stay_within_the_tolerance(motion in motion()) {
        let samples: Vec<Sample> = motion.iter().map(|(tick, at, cut)| (*tick, vec![at[0] / 50.0], *cut)).collect();
        let curve = curve_of(CurveKind::Angle, HALF_DEGREE, &samples);
        for (tick, value, _) in &samples {
            let [shown, ..] = curve.sample(f64::from(*tick));
            prop_assert!(shown.abs() <= PI + 1e-9);
            prop_assert!(((shown - value[0] + PI).rem_euclid(TAU) - PI).abs() <= HALF_DEGREE);
        }
    }

    #[test]
    fn between_ticks_a_curve_is_straight_and_matches_its_segments(motion in motion()) {
        let samples: Vec<Sample> = motion.iter().map(|(tick, at, cut)| (*tick, vec![at[0]], *cut)).collect();
        let curve = curve_of(CurveKind::Scalar, 0.25, &samples);
        for tick in 0..samples.last().unwrap().0 + 2 {
            let at = |offset: f64| curve.sample(f64::from(tick) + offset)[0];
            let cut = curve.has_cut_between(f64::from(tick), f64::from(tick + 1));
            let expected = if cut { at(0.0) } else { at(0.0) * 0.75 + at(1.0) * 0.25 };
            prop_assert!((at(0.25) - expected).abs() < 1e-6);
            let segment = curve.segment_at(&mut CurveCursor::default(), 0, tick);
            let n = f64::from(tick - segment.start);
            prop_assert!((segment.value + segment.slope * n + segment.bend * n * n - at(0.0)).abs() < 1e-6);
        }
    }
}

#[test]
fn a_turn_takes_the_short_way() {
    let angle = curve_of(
        CurveKind::Angle,
        HALF_DEGREE,
        &[(0, vec![3.0], false), (1, vec![-3.0], false)],
    );
    assert!((angle.sample(0.5)[0].abs() - PI).abs() < 0.02);

    let axis = DVec3::new(1.0, 2.0, -1.5).normalize();
    let turn = |angle: f64| DQuat::from_axis_angle(axis, angle).to_array().to_vec();
    for gap in [1, 100] {
        let curve = curve_of(
            CurveKind::Rotation,
            HALF_DEGREE,
            &[(0, turn(0.0), false), (gap, turn(3.0), false)],
        );
        assert!(turn_between(curve.sample(f64::from(gap) / 2.0), &turn(1.5)) < 0.05);
    }
}

#[test]
fn skipped_ticks_do_not_overshoot() {
    let samples = [
        (0, vec![0.0], false),
        (100, vec![100.0], false),
        (200, vec![100.0], false),
    ];
    let curve = curve_of(CurveKind::Scalar, 0.25, &samples);
    assert!((curve.sample(50.0)[0] - 50.0).abs() <= 0.25);
    assert!((curve.sample(150.0)[0] - 100.0).abs() <= 0.25);
}

#[test]
fn an_hour_of_standing_still_costs_a_few_bytes() {
    let size = |ticks: u32| {
        let samples: Vec<Sample> = (0..=ticks)
            .map(|tick| (tick, vec![90.1, 636.7], false))
            .collect();
        file_of(ghost_with_curve(CurveKind::Vector2, 0.25, &samples)).len()
    };
    assert!(
        size(216_000) <= size(60) + 16,
        "{} and {}",
        size(216_000),
        size(60)
    );
}

#[test]
fn whole_numbers_and_right_angles_are_exact() {
    let samples = [
        (0, vec![1.0, -1.0, 500.0], false),
        (9, vec![1.0, -1.0, 500.0], false),
    ];
    assert_eq!(
        curve_of(CurveKind::Vector3, 0.01, &samples).sample(4.0),
        [1.0, -1.0, 500.0, 0.0]
    );
    let angle = curve_of(
        CurveKind::Angle,
        HALF_DEGREE,
        &[(0, vec![FRAC_PI_2], false)],
    );
    assert_eq!(angle.sample(0.0)[0], FRAC_PI_2);
}

#[test]
fn a_sample_that_cannot_be_stored_is_refused_and_changes_nothing() {
    let mut builder = builder();
    let id = builder.add_curve("x", CurveKind::Scalar, 0.25).unwrap();
    builder.push_curve(id, 5, &[1.0], Approach::Smooth).unwrap();
    for (tick, sample, cause) in [
        (6, &[f64::NAN][..], "not a finite number"),
        (6, &[1e300], "too large"),
        (6, &[1.0, 2.0], "needs 1 numbers"),
        (5, &[2.0], "out of order"),
        (u32::MAX, &[2.0], "duration limit of 24 hours"),
    ] {
        let message = builder
            .push_curve(id, tick, sample, Approach::Smooth)
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        through_a_file(builder.finish(1.0).unwrap())
            .track("x")
            .unwrap()
            .is_constant()
    );
}

#[test]
fn recording_stops_before_a_size_limit_with_a_file_that_loads() {
    let small = 200_000;
    for limits in [
        Limits {
            file_bytes: small,
            ..Limits::FORMAT
        },
        Limits {
            decoded_bytes: small,
            ..Limits::FORMAT
        },
    ] {
        let mut builder = ghost_core::ghost::GhostBuilder::new(60, &limits).unwrap();
        let id = builder
            .add_curve("position", CurveKind::Vector2, 0.25)
            .unwrap();
        let noise = |tick: u32| f64::from(tick.wrapping_mul(2_654_435_761).rotate_left(tick % 31));
        let (tick, error) = (0..)
            .find_map(|tick| {
                Some((
                    tick,
                    builder
                        .push_curve(id, tick, &[noise(tick), noise(tick + 7)], Approach::Smooth)
                        .err()?,
                ))
            })
            .unwrap();
        assert!(
            matches!(error, Error::Limit { .. }) && tick > 1000,
            "{error} at {tick}"
        );
        let document =
            ghost_core::Document::of_ghost(builder.finish(f64::from(tick - 1) / 60.0).unwrap());
        assert_eq!(
            ghost_core::Document::read(&document.write(&limits).unwrap(), &limits),
            Ok(document)
        );
    }
}
