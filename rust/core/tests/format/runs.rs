//! Builders of test runs.

use ghost_core::ghost::{Curve, CurveKind, Ghost, GhostBuilder, POSITION};
use ghost_core::{Document, Limits};
use proptest::test_runner::{Config, RngSeed};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A builder whose root stands at the origin.
pub fn builder() -> GhostBuilder {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    let id = builder
        .add_curve(POSITION, CurveKind::Vector2, 0.25)
        .unwrap();
    builder.push_curve(id, 0, &[0.0, 0.0], false).unwrap();
    builder
}

pub fn file_of(ghost: Ghost) -> Vec<u8> {
    Document::of_ghost(ghost).write(&Limits::FORMAT).unwrap()
}

/// Saves and loads, and checks that neither changes anything.
pub fn through_a_file(ghost: Ghost) -> Ghost {
    let file = file_of(ghost.clone());
    let loaded = Document::read(&file, &Limits::FORMAT).unwrap();
    assert_eq!(loaded.write(&Limits::FORMAT).unwrap(), file);
    assert_eq!(**loaded.ghost.as_ref().unwrap(), ghost);
    ghost
}

pub type Sample = (u32, Vec<f64>, bool);

pub fn ghost_with_curve(kind: CurveKind, tolerance: f64, samples: &[Sample]) -> Ghost {
    let mut builder = builder();
    let id = builder.add_curve("curve", kind, tolerance).unwrap();
    for (tick, value, cut) in samples {
        builder.push_curve(id, *tick, value, *cut).unwrap();
    }
    builder
        .finish(f64::from(samples.last().unwrap().0) / 60.0)
        .unwrap()
}

pub fn curve_of(kind: CurveKind, tolerance: f64, samples: &[Sample]) -> Curve {
    let ghost = through_a_file(ghost_with_curve(kind, tolerance, samples));
    ghost.track("curve").unwrap().as_curve().unwrap().clone()
}
