mod best_runs;
mod fake_game;
mod gap;
mod gates;
mod laps;
mod moving_part;
mod referee;

use glam::{DQuat, DVec3};
use proptest::test_runner::{Config, RngSeed};

use super::{LapMemory, LapRules, LapTimer, Level, Run, TargetPose};
use crate::ghost::{Pose, Space};
use crate::header::Label;
use crate::{Document, Limits};

pub(super) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    }
}

const TICK: f64 = 1.0 / 60.0;

fn rules(gate_count: usize, checks: u32) -> LapRules {
    LapRules {
        gate_count,
        lap_count: 1,
        checks,
        max_hitch: 0.5,
        hitch_grace: 0.0,
        max_speed: 200.0,
    }
}

fn at(x: f64) -> TargetPose {
    let pose = Pose {
        position: DVec3::X * x,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
    };
    TargetPose::new(1, pose)
}

/// A lap with fixed memory, started at the origin.
fn started(rules: LapRules) -> LapTimer {
    let mut lap = LapTimer::default();
    lap.start(rules, 60, LapMemory::Fixed);
    lap.observe(Some(at(0.0)));
    lap
}

/// Drives along x at 10 units a second.
fn drive(lap: &mut LapTimer, ticks: u32) {
    for _ in 0..ticks {
        lap.advance(TICK);
        lap.observe(Some(at(lap.elapsed() * 10.0)));
    }
}

fn level(revision: i64) -> Level {
    Level::new("hill", revision)
}

/// Finishes a lap that has fixed memory.
fn finish(lap: &mut LapTimer, level: &Level) -> Option<Run> {
    finish_early(lap, level, 0.0)
}

fn finish_early(lap: &mut LapTimer, level: &Level, early: f64) -> Option<Run> {
    let timing = lap.finish(early)?;
    let ghost =
        lap.buffer()?
            .to_ghost(Space::ThreeD, [0.01, 0.008], lap.elapsed(), &Limits::FORMAT);
    let mut document = Document::of_ghost(ghost.unwrap());
    document.label = Label {
        level_id: level.id.clone(),
        level_revision: level.revision,
        lap: Some(timing),
        ..Label::default()
    };
    Some(level.admit(document).unwrap())
}
