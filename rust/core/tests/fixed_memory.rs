//! A lap with fixed memory, under an allocator that counts.

use allocation_counter::measure;
use ghost_core::ghost::{Pose, Space};
use ghost_core::race::{
    GhostComparison, GhostPath, LapMemory, LapRules, LapTimer, Level, TargetPose, check,
};
use ghost_core::{Document, Limits};
use glam::{DQuat, DVec3};

const RULES: LapRules = LapRules {
    gate_count: 8,
    lap_count: 1,
    checks: check::ALL,
    max_hitch: 0.5,
    hitch_grace: 0.0,
    max_speed: 200.0,
};
const TICKS: u32 = 360 * 60;

/// A winding, hilly circuit at about 30 m/s.
fn car(seconds: f64) -> TargetPose {
    let angle = seconds / 10.0;
    let radius = 280.0 + 40.0 * (angle * 7.1).sin();
    let position = DVec3::new(
        radius * angle.cos(),
        5.0 * (angle * 3.3).sin(),
        radius * angle.sin(),
    );
    let rotation = DQuat::from_rotation_y(-angle + 0.7 * (angle * 7.1).cos());
    let pose = Pose {
        position,
        rotation,
        scale: DVec3::ONE,
    };
    TargetPose::new(1, pose)
}

fn drive(lap: &mut LapTimer, mut comparison: Option<&mut GhostComparison>) {
    lap.observe(Some(car(0.0)));
    for tick in 1..=TICKS {
        lap.advance(1.0 / 60.0);
        let seen = car(lap.elapsed());
        lap.observe(Some(seen));
        let gate = lap.next_gate();
        let passed = tick % (TICKS / 8) == 0 && lap.pass_gate(gate, 0.0).is_some();
        if let Some(comparison) = &mut comparison {
            comparison.update(lap, Some(seen.pose.position));
            assert!(comparison.gap(lap).abs() < 0.05);
            assert!(comparison.distance(lap, seen.pose.position, 250.0) < 0.1);
            assert!(!passed || comparison.pass_gate(lap, lap.time()) == 0.0);
        }
    }
}

#[test]
fn the_longest_lap_and_its_ghost_fit_in_160_kib_and_no_tick_allocates() {
    let mut lap = LapTimer::default();
    let buffer = measure(|| lap.start(RULES, 60, LapMemory::Fixed));
    assert_eq!(measure(|| drive(&mut lap, None)).count_total, 0);

    let mut comparison = None;
    let best = measure(|| {
        let ghost =
            lap.buffer()
                .unwrap()
                .to_ghost(Space::ThreeD, [0.01, 0.008], 360.0, &Limits::FORMAT);
        let mut document = Document::of_ghost(ghost.unwrap());
        document.label.lap = Some(lap.finish(0.0).unwrap());
        comparison = Some(GhostComparison::new(
            Level::default().admit(document).unwrap(),
            GhostPath::default(),
            LapMemory::Fixed,
        ));
    });
    println!(
        "buffer {} B, best and its route {} B",
        buffer.bytes_current, best.bytes_current
    );
    assert!(buffer.bytes_current + best.bytes_current < 160 * 1024);

    assert_eq!(
        measure(|| lap.start(RULES, 60, LapMemory::Fixed)).bytes_current,
        0
    );
    assert_eq!(
        measure(|| drive(&mut lap, comparison.as_mut())).count_total,
        0
    );
    assert!(lap.finish(0.0).is_some());
}

#[test]
fn a_thousand_restarts_take_no_more_memory_than_one() {
    let mut lap = LapTimer::default();
    lap.start(RULES, 60, LapMemory::Fixed);
    let restarts = measure(|| (0..1000).for_each(|_| lap.start(RULES, 60, LapMemory::Fixed)));
    assert_eq!(restarts.bytes_current, 0);
}
