//! Builders of test runs.

use ghost_core::container::{Container, FileWriter};
use ghost_core::ghost::{Approach, Curve, CurveKind, Ghost, GhostBuilder, POSITION};
use ghost_core::{Budget, Document, Limits, Result};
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
    builder
        .push_curve(id, 0, &[0.0, 0.0], Approach::Smooth)
        .unwrap();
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
        builder
            .push_curve(id, *tick, value, Approach::cut_if(*cut))
            .unwrap();
    }
    builder
        .finish(f64::from(samples.last().unwrap().0) / 60.0)
        .unwrap()
}

pub fn curve_of(kind: CurveKind, tolerance: f64, samples: &[Sample]) -> Curve {
    let ghost = through_a_file(ghost_with_curve(kind, tolerance, samples));
    ghost.track("curve").unwrap().as_curve().unwrap().clone()
}

/// The file of five seconds of running and hopping, with an animation and an event.
pub fn walk() -> Vec<u8> {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    let position = builder
        .add_curve(POSITION, CurveKind::Vector2, 0.25)
        .unwrap();
    let animation = builder.add_steps("animation").unwrap();
    for tick in 0..=300 {
        let air = f64::from((tick % 50).min(30));
        let at = [f64::from(tick) * 4.0, air * (air - 30.0) * 0.3];
        builder
            .push_curve(position, tick, &at, Approach::cut_if(tick == 222))
            .unwrap();
        let name = ["jump", "fall", "run"][(air / 15.0) as usize];
        builder.push_step(animation, tick, &name.into()).unwrap();
    }
    builder.push_event(40, "coin", "gold".into()).unwrap();
    file_of(builder.finish(5.0).unwrap())
}

pub fn read(file: &[u8]) -> Result<Document> {
    Document::read(file, &Limits::FORMAT)
}

pub fn refusal(file: &[u8]) -> String {
    read(file).unwrap_err().to_string()
}

pub fn container_of(file: &[u8]) -> Container<'_> {
    Container::read(file, &mut Budget::new(&Limits::FORMAT)).unwrap()
}

/// `file` with its sections edited and more added, and its checksums made right.
pub fn rebuilt(
    file: &[u8],
    edit: impl Fn(u8, &mut Vec<u8>),
    add: impl FnOnce(&mut FileWriter),
) -> Vec<u8> {
    let container = container_of(file);
    let mut writer = FileWriter::default();
    for section in &container.sections {
        let mut bytes = section.bytes.to_vec();
        edit(section.kind, &mut bytes);
        writer.stored(section.kind, &bytes);
    }
    add(&mut writer);
    writer.finish(&container.header, &Limits::FORMAT).unwrap()
}
