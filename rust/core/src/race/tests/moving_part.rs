use glam::DAffine3;

use super::*;
use crate::ghost::{Approach, CurveCursor, CurveKind, GhostBuilder, POSITION};
use crate::race::{GhostPath, MovingPartFinder};

/// A finder for a root at the origin with an animated sprite and then a physics body.
fn finder() -> MovingPartFinder {
    let parts = [(false, DVec3::ZERO), (true, DVec3::ZERO)];
    MovingPartFinder::new(Space::TwoD, DVec3::ZERO, parts.into_iter())
}

#[test]
fn a_body_is_followed_however_often_its_root_is_put_somewhere() {
    let mut finder = finder();
    for respawn in 0..20 {
        let root = DVec3::Y * f64::from(respawn);
        for tick in 0..3 {
            finder.update(root, &[root + DVec3::Y, root + DVec3::X * f64::from(tick)]);
        }
        assert_eq!(
            (finder.followed(), finder.has_chosen_root()),
            (Some(1), false)
        );
    }
}

#[test]
fn a_root_that_walks_is_followed_and_an_animation_is_not() {
    let mut finder = finder();
    finder.update(DVec3::ZERO, &[DVec3::Y * 20.0, DVec3::ZERO]);
    assert_eq!(finder.followed(), None);
    for tick in 1..=8 {
        let root = DVec3::X * f64::from(tick);
        finder.update(root, &[root, root]);
    }
    assert_eq!((finder.followed(), finder.has_chosen_root()), (None, true));
}

#[test]
fn a_ghosts_path_is_its_parts_only_under_a_still_root() {
    for (root_speed, name, x) in [(0.0, Some("Body"), 1240.0), (3.0, None, 1180.0)] {
        let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
        let channels = [
            (POSITION, 1000.0, root_speed),
            ("Hat:position", 0.0, 0.1),
            ("Body:position", 0.0, 2.0),
        ];
        for (name, first, speed) in channels {
            let curve = builder.add_curve(name, CurveKind::Vector2, 0.25).unwrap();
            for tick in 0..=60 {
                let sample = [first + speed * f64::from(tick), 0.0];
                builder
                    .push_curve(curve, tick, &sample, Approach::Smooth)
                    .unwrap();
            }
        }
        let ghost = builder.finish(1.0).unwrap();
        let path = GhostPath::find(&ghost, |_| DAffine3::from_scale(DVec3::splat(2.0)));
        assert_eq!(path.part_name(&ghost), name);
        assert!((path.position(&ghost, &mut CurveCursor::default(), 1.0).x - x).abs() < 1.0);
    }
}
