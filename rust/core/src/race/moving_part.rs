//! The part of a character that moves.
//!
//! Many vehicles are a root that stays where it was put, with a physics body under it that drives
//! away. Gates, the gap and the distance have to follow that body.

use glam::{DAffine3, DVec3};

use crate::ghost::{Curve, CurveCursor, Ghost, PoseCursor, Space};

/// A part that strays no further than this from the root is only animated: 64 px or 2.56 m.
fn animation_reach(space: Space) -> f64 {
    256.0 * space.position_tolerance()
}

/// Watches a live character's root and parts, and says which one to follow.
#[derive(Debug)]
pub struct MovingPartFinder {
    reach: f64,
    /// Whether each part is a physics body, and where it was first seen, from the root.
    parts: Vec<(bool, DVec3)>,
    last_root: DVec3,
    /// The ticks on which the root has moved since a part last moved without it.
    root_moves: u32,
    last_position: DVec3,
    followed: Option<usize>,
}

impl MovingPartFinder {
    /// A root that has moved on this many ticks is not just being put on the grid.
    const MOVES_OF_A_MOVING_ROOT: u32 = 8;

    /// Takes the root's position, and for each part whether it is a physics body and its position.
    pub fn new(space: Space, root: DVec3, parts: impl Iterator<Item = (bool, DVec3)>) -> Self {
        let parts: Vec<_> = parts.map(|(is_body, at)| (is_body, at - root)).collect();
        Self {
            reach: animation_reach(space),
            followed: None,
            parts,
            last_root: root,
            root_moves: 0,
            last_position: root,
        }
    }

    /// The part to follow, or `None` for the root.
    pub fn followed(&self) -> Option<usize> {
        self.followed
    }

    /// Whether it is the root for good, so that the parts need not be read any more.
    pub fn has_chosen_root(&self) -> bool {
        self.parts.is_empty() || self.root_moves >= Self::MOVES_OF_A_MOVING_ROOT
    }

    /// Takes one tick's positions. That of a part which is gone is NaN.
    pub fn update(&mut self, root: DVec3, parts: &[DVec3]) {
        if std::mem::replace(&mut self.last_root, root) != root {
            self.root_moves += 1;
            self.followed = None;
            return;
        }
        let strayed = self
            .parts
            .iter()
            .zip(parts)
            .map(|(&(is_body, first), &at)| {
                let distance = (at - root).distance(first);
                let least = if is_body { 0.0 } else { self.reach };
                if distance > least { distance } else { 0.0 }
            });
        let furthest = strayed.clone().fold(0.0, f64::max);
        // A body's wheels and model go about as far as it does, and it comes before them.
        let leader = || strayed.clone().position(|it| it > furthest / 2.0);
        // On a circuit the part comes back to where it began, and is still the one.
        self.followed = leader().or(self.followed);
        let position = self.followed.map_or(root, |index| parts[index]);
        if std::mem::replace(&mut self.last_position, position) != position {
            self.root_moves *= u32::from(self.followed.is_none());
        }
    }
}

/// Where a ghost goes: the path of its root, or of the part that leaves a still root behind.
#[derive(Clone, Debug, Default)]
pub struct GhostPath {
    /// The part's position channel, and the transform from its parent's space to the root's.
    part: Option<(usize, DAffine3)>,
}

impl GhostPath {
    const CHANNEL_END: &str = ":position";

    /// Chooses between the root and its parts. `parent_of` is given a part's node path, and returns
    /// the transform from its parent's space to the root's, which a ghost does not store.
    pub fn find(ghost: &Ghost, parent_of: impl FnOnce(&str) -> DAffine3) -> Self {
        let least = animation_reach(ghost.space()).max(2.0 * spread(ghost.position(), ghost));
        let parts = ghost.channels().iter().enumerate();
        let parts: Vec<_> = parts
            .filter_map(|(index, channel)| {
                let node = channel.name.strip_suffix(Self::CHANNEL_END)?;
                let curve = channel.track.as_curve()?;
                let is_position = curve.kind() == ghost.space().vector_kind();
                is_position.then(|| (index, node, spread(curve, ghost)))
            })
            .filter(|part| part.2 > least)
            .collect();
        let widest = parts.iter().fold(0.0, |most, part| part.2.max(most));
        let part = parts.iter().find(|part| part.2 > widest / 2.0);
        Self {
            part: part.map(|&(index, node, _)| (index, parent_of(node))),
        }
    }

    /// The node path of the part, or `None` for the root.
    pub fn part_name<'a>(&self, ghost: &'a Ghost) -> Option<&'a str> {
        let channel = ghost.channels().get(self.part?.0)?;
        channel.name.strip_suffix(Self::CHANNEL_END)
    }

    /// The curve whose cuts and tolerance are the path's.
    pub fn curve<'a>(&self, ghost: &'a Ghost) -> &'a Curve {
        let part = |(index, _): (usize, _)| ghost.channels().get(index)?.track.as_curve();
        self.part.and_then(part).unwrap_or(ghost.position())
    }

    /// The global position at `time`.
    pub fn position(&self, ghost: &Ghost, cursor: &mut CurveCursor, time: f64) -> DVec3 {
        let sample = self.curve(ghost).sample_with(cursor, ghost.tick_at(time));
        let position = DVec3::from_slice(&sample);
        let Some((_, parent)) = self.part else {
            return position;
        };
        let root = ghost.pose_with(&mut PoseCursor::default(), time);
        root.position + root.rotation * (root.scale * parent.transform_point3(position))
    }
}

/// How far a curve gets from where it began, going by a few samples.
fn spread(curve: &Curve, ghost: &Ghost) -> f64 {
    const SAMPLES: u32 = 16;
    let at = |index: u32| {
        let tick = f64::from(ghost.last_tick()) * f64::from(index) / f64::from(SAMPLES);
        DVec3::from_slice(&curve.sample(tick))
    };
    let first = at(0);
    (1..=SAMPLES).fold(0.0, |most, index| at(index).distance(first).max(most))
}
