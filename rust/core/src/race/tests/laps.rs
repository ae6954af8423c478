use super::*;
use crate::race::{FixedBuffer, GhostComparison, GhostPath, LapStart, RunKind, VoidReason, check};

/// Why a lap is void after `mishap` in its middle.
fn void_after(checks: u32, mishap: impl Fn(&mut LapTimer)) -> Option<VoidReason> {
    let mut lap = started(rules(0, checks));
    drive(&mut lap, 30);
    mishap(&mut lap);
    drive(&mut lap, 30);
    assert_eq!(lap.finish(0.0).is_some(), lap.void().is_none());
    assert_eq!(lap.take_unreported_void().as_ref(), lap.void());
    assert_eq!(lap.take_unreported_void(), None);
    lap.void().cloned()
}

#[test]
fn whole_ticks_add_up_exactly() {
    let mut lap = started(rules(0, check::ALL));
    drive(&mut lap, 733);
    assert_eq!(finish(&mut lap, &level(1)).unwrap().time(), 733.0 / 60.0);
    drive(&mut lap, 5);
    assert_eq!(lap.time(), 733.0 / 60.0);
    assert_eq!(lap.finish(0.0), None);
}

#[test]
fn gates_count_only_in_order() {
    let mut lap = started(rules(2, 0));
    drive(&mut lap, 60);
    let passed = [1, 0, 0, 2, 1, 2].map(|gate| lap.pass_gate(gate, 0.0).is_some());
    assert_eq!(passed, [false, true, false, false, true, false]);
    assert_eq!(lap.finish(0.0).unwrap().splits, [1.0, 1.0]);

    let mut lap = started(rules(2, 0));
    drive(&mut lap, 60);
    lap.pass_gate(0, 0.0);
    assert_eq!(
        (lap.finish(0.0), lap.void()),
        (None, Some(&VoidReason::MissedGate))
    );
}

#[test]
fn penalty_time_alone_is_not_a_lap() {
    let mut lap = started(rules(0, 0));
    lap.add_penalty(5.0);
    lap.advance(0.0);
    assert_eq!(
        (lap.finish(0.0), lap.void()),
        (None, Some(&VoidReason::NoTime))
    );
}

#[test]
fn penalties_add_to_the_time_and_cannot_take_from_it() {
    let mut lap = started(rules(1, 0));
    drive(&mut lap, 60);
    assert_eq!(
        [2.0, -1.0, f64::NAN, f64::INFINITY].map(|s| lap.add_penalty(s)),
        [true, false, false, false]
    );
    assert_eq!(lap.pass_gate(0, 0.0), Some(3.0));
    assert_eq!(finish(&mut lap, &level(1)).unwrap().time(), 3.0);
}

#[test]
fn a_late_first_sample_is_void() {
    let mut lap = LapTimer::default();
    lap.start(rules(0, 0), 60, LapMemory::Recorder);
    drive(&mut lap, 60);
    assert_eq!(
        (lap.finish(0.0), lap.void()),
        (None, Some(&VoidReason::LateStart))
    );
}

#[test]
fn faults_are_void_under_any_rules() {
    let void = |mishap: fn(&mut LapTimer)| void_after(0, mishap);
    assert_eq!(void(|lap| lap.check_recording(0.5)), None);
    assert_eq!(
        void(|lap| lap.check_recording(0.2)),
        Some(VoidReason::LateStart)
    );
    assert_eq!(
        void(|lap| [0.5, 0.0].into_iter().for_each(|s| lap.check_recording(s))),
        Some(VoidReason::ClockBackwards)
    );
    assert_eq!(
        void(|lap| lap.advance(-TICK)),
        Some(VoidReason::ClockBackwards)
    );
    assert_eq!(
        void(|lap| lap.advance(f64::NAN)),
        Some(VoidReason::ClockBackwards)
    );
    assert_eq!(
        void(|lap| lap.observe(Some(at(f64::NAN)))),
        Some(VoidReason::BadPose)
    );
    assert_eq!(
        void(|lap| lap.observe(Some(TargetPose {
            target: 2,
            ..at(5.0)
        }))),
        Some(VoidReason::TargetReplaced)
    );
    assert_eq!(
        void(|lap| lap.observe(None)),
        Some(VoidReason::TargetReplaced)
    );
    assert_eq!(void(|lap| drive(lap, 360 * 60 - 60)), None);
    assert_eq!(
        void(|lap| drive(lap, 360 * 60 - 59)),
        Some(VoidReason::BufferFull)
    );
}

#[test]
fn each_strict_rule_has_its_own_switch() {
    type Mishap = fn(&mut LapTimer);
    let mishaps: [(u32, VoidReason, Mishap); 6] = [
        (check::HITCH, VoidReason::Hitch, |lap| {
            _ = lap.report(VoidReason::Hitch)
        }),
        (check::JUMP, VoidReason::ImpossibleJump, |lap| {
            lap.observe(Some(at(9.0)))
        }),
        (check::TELEPORT, VoidReason::Teleport, |lap| {
            lap.observe(Some(TargetPose {
                teleported: true,
                ..at(99.0)
            }))
        }),
        (check::PENALTY, VoidReason::Penalty, |lap| {
            _ = lap.add_penalty(1.0)
        }),
        (check::PAUSE, VoidReason::Pause, |lap| {
            _ = lap.report(VoidReason::Pause)
        }),
        (check::FOCUS, VoidReason::FocusLost, |lap| {
            _ = lap.report(VoidReason::FocusLost)
        }),
    ];
    for (bit, reason, mishap) in mishaps {
        assert_eq!(void_after(check::ALL & !bit, mishap), None, "{reason:?}");
        assert_eq!(void_after(bit, mishap), Some(reason));
    }
}

#[test]
fn the_buffer_holds_ten_samples_a_second_and_fills_up_on_teleports() {
    let mut lap = started(rules(0, 0));
    drive(&mut lap, 600);
    assert_eq!(lap.buffer().unwrap().sample_count(), 101);
    while lap.void().is_none() {
        lap.advance(TICK);
        lap.observe(Some(TargetPose {
            teleported: true,
            ..at(0.0)
        }));
    }
    assert_eq!(lap.void(), Some(&VoidReason::BufferFull));
    assert_eq!(lap.buffer().unwrap().sample_count(), FixedBuffer::CAPACITY);
}

#[test]
fn a_fixed_lap_plays_its_ends_the_short_way_round_and_its_cuts() {
    let pose = |tick: u32| Pose {
        position: DVec3::X * (f64::from(tick) / 6.0 + if tick >= 40 { 500.0 } else { 0.0 }),
        rotation: DQuat::from_rotation_y(3.0 + f64::from(tick) / 100.0),
        scale: DVec3::new(2.0, if tick >= 50 { -2.0 } else { 2.0 }, 2.0),
    };
    let mut lap = LapTimer::default();
    lap.start(rules(0, 0), 60, LapMemory::Fixed);
    for tick in 0..=64 {
        lap.observe(Some(TargetPose {
            pose: pose(tick),
            ..at(0.0)
        }));
        lap.advance(if tick < 64 { TICK } else { 0.0 });
    }
    let run = finish(&mut lap, &level(1)).unwrap();
    for tick in 0..=64 {
        let shown = run.ghost().pose_at(f64::from(tick) * TICK);
        assert!(
            shown.position.distance(pose(tick).position) < 0.02,
            "{tick}"
        );
        assert!(
            shown.rotation.angle_between(pose(tick).rotation) < 0.012,
            "{tick}"
        );
        assert!(shown.scale.distance(pose(tick).scale) < 0.01, "{tick}");
    }
}

fn comparison_of_two_seconds(penalty: f64) -> GhostComparison {
    let mut lap = started(rules(1, 0));
    drive(&mut lap, 60);
    lap.pass_gate(0, 0.0);
    lap.add_penalty(penalty);
    drive(&mut lap, 60);
    GhostComparison::new(
        finish(&mut lap, &level(1)).unwrap(),
        GhostPath::default(),
        LapMemory::Recorder,
    )
}

#[test]
fn the_distance_is_nan_rather_than_stale() {
    let comparison = comparison_of_two_seconds(0.0);
    let mut lap = started(rules(1, 0));
    drive(&mut lap, 60);
    let distance =
        |lap: &LapTimer, y: f64| comparison.distance(lap, DVec3::new(7.0, y, 0.0), 250.0);
    assert!((distance(&lap, 4.0) - 5.0).abs() < 0.02);
    assert!(
        [251.0, f64::NAN, f64::INFINITY]
            .iter()
            .all(|&y| distance(&lap, y).is_nan())
    );
    drive(&mut lap, 61);
    assert!(distance(&lap, 0.0).is_nan(), "the ghost has finished");
    let mut lap = started(rules(1, 0));
    lap.abandon();
    assert!(distance(&lap, 0.0).is_nan(), "no lap runs");
}

#[test]
fn a_ghost_chosen_in_mid_lap_has_a_gap_at_once_and_penalties_count() {
    let mut comparison = comparison_of_two_seconds(0.25);
    let mut lap = started(rules(1, 0));
    drive(&mut lap, 90);
    lap.add_penalty(2.0);
    comparison.update(&lap, Some(DVec3::X * 10.0));
    assert!((comparison.gap(&lap) - 2.25).abs() < 0.01);
    lap.pass_gate(0, 0.0);
    assert_eq!(comparison.pass_gate(&lap, lap.time()), 2.5);
    comparison.update(&lap, None);
    assert!(comparison.gap(&lap).is_nan());
}

#[test]
fn times_between_ticks_reach_the_file_and_keep_the_ghost_level() {
    let mut lap = started(rules(1, 0));
    lap.set_start(LapStart {
        early: 0.01,
        flying: true,
    });
    drive(&mut lap, 60);
    assert_eq!(lap.pass_gate(0, 0.004), Some(1.0 + 0.01 - 0.004));
    drive(&mut lap, 60);
    let run = finish_early(&mut lap, &level(1), 0.002).unwrap();
    let file = run.document().write(&Limits::FORMAT).unwrap();
    let header = crate::container::read_header(&file, &Limits::FORMAT).unwrap();
    assert!((lap.time() - 2.008).abs() < 1e-12);
    assert_eq!([run.time(), header.lap_time()], [lap.time(); 2]);
    assert_eq!(RunKind::of(&header.label), RunKind::FlyingLap);

    // This lap crosses the start 0.01 s later in its tick, so it is 0.1 short of the ghost's poses.
    let mut comparison = GhostComparison::new(run, GhostPath::default(), LapMemory::Recorder);
    let mut lap = started(rules(1, 0));
    assert!(comparison.ghost_time(&lap) < 0.0);
    drive(&mut lap, 30);
    comparison.update(&lap, Some(DVec3::X * 4.9));
    assert!(comparison.gap(&lap).abs() < 0.002);
    assert!(comparison.distance(&lap, DVec3::X * 4.9, 250.0) < 0.02);
}

#[test]
fn nothing_happens_before_the_gate_that_led_to_it() {
    let mut lap = started(rules(2, 0));
    drive(&mut lap, 60);
    assert_eq!(
        [0.25, 0.5].map(|early| lap.pass_gate(lap.next_gate(), early)),
        [Some(0.75); 2]
    );
    assert_eq!(finish_early(&mut lap, &level(1), 9.0).unwrap().time(), 0.75);

    let mut lap = started(rules(0, 0));
    drive(&mut lap, 60);
    assert_eq!(
        (lap.finish(9.0), lap.void()),
        (None, Some(&VoidReason::NoTime))
    );
}

#[test]
fn a_race_goes_through_its_gates_on_every_lap() {
    let mut lap = started(LapRules {
        lap_count: 3,
        ..rules(1, 0)
    });
    let mut times = Vec::new();
    for ticks in [60, 30, 45] {
        drive(&mut lap, ticks);
        assert_eq!(lap.begin_next_lap(0.0), None, "a gate is missing");
        lap.pass_gate(0, 0.0).unwrap();
        drive(&mut lap, ticks);
        times.push(lap.begin_next_lap(0.0));
    }
    assert_eq!(times, [Some(2.0), Some(1.0), None]);
    let run = finish(&mut lap, &level(1)).unwrap();
    assert_eq!((run.time(), lap.lap_time()), (4.5, 1.5));
    assert_eq!(
        (run.splits(), run.lap_ends()),
        (&[1.0, 2.5, 3.75][..], &[2.0, 3.0][..])
    );
    assert_eq!(RunKind::of(&run.document().label), RunKind::Race(3));
}

#[test]
fn a_target_that_is_made_anew_voids_only_a_strict_lap() {
    let respawn = |lap: &mut LapTimer| {
        lap.expect_new_target();
        lap.advance(TICK);
        lap.observe(Some(TargetPose {
            target: 2,
            ..at(900.0)
        }));
        lap.expect_new_target();
    };
    assert_eq!(void_after(check::ALL & !check::TELEPORT, respawn), None);
    assert_eq!(
        void_after(check::TELEPORT, respawn),
        Some(VoidReason::Respawn)
    );
}
