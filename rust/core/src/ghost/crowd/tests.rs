use glam::{Affine3A, DQuat, EulerRot, Vec3};

use super::{Crowd, CrowdView};
use crate::Limits;
use crate::ghost::{Approach, Ghost, GhostBuilder, POSITION, ROTATION, SCALE, Space};

const WHITE: [f32; 4] = [1.0; 4];

/// A run that wanders, tumbles, grows, mirrors and teleports. `kind` leaves some of that out.
fn ghost(space: Space, kind: u32, tick_rate: u32, duration: f64) -> Ghost {
    let mut builder = GhostBuilder::new(tick_rate, &Limits::default()).unwrap();
    let (vector, angular) = (space.vector_kind(), space.rotation_kind());
    let position = builder.add_curve(POSITION, vector, 0.01).unwrap();
    let rotation = builder.add_curve(ROTATION, angular, 0.005).unwrap();
    let scale = builder.add_curve(SCALE, vector, 0.005).unwrap();
    for tick in 0..=(duration * f64::from(tick_rate)).ceil() as u32 {
        let t = f64::from(tick) / f64::from(tick_rate);
        let (cut, away) = (tick == 40, if tick < 40 { 0.0 } else { 500.0 });
        let height = if kind.is_multiple_of(2) {
            3.0
        } else {
            (t * 5.0).sin()
        };
        let point = [t * 9.0 + away, height, (t * 2.0).cos() * 4.0];
        builder
            .push_curve(
                position,
                tick,
                &point[..vector.width()],
                Approach::cut_if(cut),
            )
            .unwrap();
        let spin = t * f64::from(kind % 3 * (kind % 3)) * 2.5;
        let turn = match space {
            Space::TwoD => [spin, 0.0, 0.0, 0.0],
            Space::ThreeD => DQuat::from_euler(EulerRot::XYZ, spin, spin * 0.7, spin * 0.2).into(),
        };
        builder
            .push_curve(
                rotation,
                tick,
                &turn[..angular.width()],
                Approach::cut_if(cut),
            )
            .unwrap();
        if kind > 3 {
            let size = [1.0 + t, if tick < 40 { 1.0 } else { -1.0 }, 2.0];
            builder
                .push_curve(scale, tick, &size[..vector.width()], Approach::cut_if(cut))
                .unwrap();
        }
    }
    builder.finish(duration).unwrap()
}

fn view(time: f64, hide_ended: bool) -> CrowdView {
    CrowdView {
        time,
        hide_ended,
        to_local: Affine3A::IDENTITY,
    }
}

fn instances(crowd: &Crowd) -> std::slice::ChunksExact<'_, f32> {
    crowd
        .buffer()
        .chunks_exact(crowd.buffer().len() / crowd.len())
}

#[test]
fn every_instance_shows_its_ghosts_own_pose_in_any_order_of_time() {
    for space in [Space::TwoD, Space::ThreeD] {
        let ghosts: Vec<_> = (0..11)
            .map(|kind| {
                ghost(
                    space,
                    kind,
                    [60, 120, 25][if kind < 4 { 0 } else { kind as usize % 3 }],
                    1.8 + f64::from(kind) * 0.101,
                )
            })
            .collect();
        let mut crowd = Crowd::default();
        ghosts
            .iter()
            .for_each(|ghost| crowd.add(ghost, WHITE).unwrap());
        let forwards = (-3..200).map(|tick| f64::from(tick) / 60.0);
        let backwards = (0..3000).rev().map(|step| f64::from(step) / 1000.0);
        let jumping = (0..200).map(|step| f64::from(step * 7919 % 3000) / 1000.0);
        let moved = Affine3A::from_rotation_z(0.5) * Affine3A::from_translation(Vec3::X * 7.0);
        for (step, time) in forwards.chain(backwards).chain(jumping).enumerate() {
            let to_local = [Affine3A::IDENTITY, moved][step % 2];
            let bounds = crowd
                .pose(&CrowdView {
                    to_local,
                    ..view(time, false)
                })
                .unwrap();
            for (ghost, floats) in ghosts.iter().zip(instances(&crowd)) {
                let pose = ghost.pose_at(time);
                let (scale, position) = (pose.scale.as_vec3(), pose.position.as_vec3());
                let expected = to_local
                    * Affine3A::from_scale_rotation_translation(
                        scale,
                        pose.rotation.as_quat(),
                        position,
                    );
                let columns = expected.to_cols_array_2d();
                for (index, actual) in floats[..floats.len() - 4].iter().enumerate() {
                    let wanted = columns[index % 4][index / 4];
                    assert!(
                        (actual - wanted).abs() < 0.004,
                        "{space:?} at {time}: {floats:?} {expected}"
                    );
                }
                let origin = expected.translation;
                assert!(origin.clamp(bounds.min, bounds.max).distance(origin) < 0.004);
                assert!(bounds.scale > scale.abs().max_element() - 0.004);
            }
        }
    }
}

#[test]
fn a_teleport_shows_no_position_in_between() {
    let mut crowd = Crowd::default();
    crowd.add(&ghost(Space::TwoD, 1, 60, 1.0), WHITE).unwrap();
    for step in 0..1000 {
        let time = f64::from(step) / 1000.0;
        crowd.pose(&view(time, true));
        let x = crowd.buffer()[3];
        assert!(
            if time < 40.0 / 60.0 {
                x < 10.0
            } else {
                x > 500.0
            },
            "{x} at {time}"
        );
    }
}

#[test]
fn a_ghost_hides_after_its_own_end_and_keeps_its_tint() {
    let mut crowd = Crowd::default();
    crowd
        .add(&ghost(Space::TwoD, 0, 60, 1.0), [0.1, 0.2, 0.3, 0.4])
        .unwrap();
    crowd.add(&ghost(Space::TwoD, 0, 60, 2.0), WHITE).unwrap();
    assert_eq!(crowd.duration(), 2.0);
    for (time, shown) in [
        (1.0, [1.0, 1.0]),
        (1.5, [0.0, 1.0]),
        (2.5, [0.0, 0.0]),
        (0.5, [1.0, 1.0]),
    ] {
        let bounds = crowd.pose(&view(time, true));
        let sizes: Vec<_> = instances(&crowd).map(|floats| floats[0]).collect();
        assert_eq!(sizes, shown, "at {time}");
        assert_eq!(bounds.is_some(), shown[1] == 1.0);
        assert_eq!(crowd.buffer()[8..12], [0.1, 0.2, 0.3, 0.4]);
    }
}

#[test]
fn a_ghost_of_the_other_space_is_refused() {
    let mut crowd = Crowd::default();
    crowd.add(&ghost(Space::ThreeD, 1, 60, 1.0), WHITE).unwrap();
    assert!(crowd.add(&ghost(Space::TwoD, 1, 60, 2.0), WHITE).is_err());
    assert_eq!(
        (crowd.len(), crowd.duration(), crowd.buffer().len()),
        (1, 1.0, 16)
    );
}

#[test]
fn odd_times_and_empty_crowds_are_harmless() {
    let mut crowd = Crowd::default();
    assert_eq!(crowd.pose(&view(1.0, true)), None);
    crowd.add(&ghost(Space::ThreeD, 5, 60, 0.0), WHITE).unwrap();
    crowd.add(&ghost(Space::ThreeD, 5, 60, 1.0), WHITE).unwrap();
    for time in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, 0.0] {
        crowd.pose(&view(time, false));
        assert!(crowd.buffer().iter().all(|float| float.is_finite()));
    }
}
