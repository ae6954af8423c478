//! The pose of a node between two ticks.

use godot::prelude::*;

use super::layout::Space;

/// Moves the transform in `words` by `share` of the way to the one that `next` begins with.
///
/// Each axis turns and keeps its length. If one turns by a quarter or more, only the origin moves: a
/// sprite that flips would otherwise pass through a line.
pub(super) fn towards(words: &mut [u32], next: &[u32], share: f32, space: Space) {
    let count = space.axes();
    // The word of one coordinate of an axis. The origin counts as the last axis. The axes are the
    // columns of the basis, which a 3D transform stores by rows.
    let word_of = |axis: usize, coordinate: usize| match space {
        Space::Solid if axis < count => coordinate * count + axis,
        _ => axis * count + coordinate,
    };
    let vector = |words: &[u32], axis: usize| {
        let mut coordinates = [0.0; 3];
        for (at, coordinate) in coordinates[..count].iter_mut().enumerate() {
            *coordinate = f32::from_bits(words[word_of(axis, at)]);
        }
        Vector3::from_array(coordinates)
    };
    let turns_little = (0..count).all(|axis| vector(words, axis).dot(vector(next, axis)) > 0.0);
    let first = if turns_little { 0 } else { count };
    for axis in first..=count {
        let (from, to) = (vector(words, axis), vector(next, axis));
        let mut between = from.lerp(to, share);
        if axis < count {
            between = between.normalized_or_zero() * from.length().lerp(to.length(), share);
        }
        for (at, coordinate) in between.to_array()[..count].iter().enumerate() {
            words[word_of(axis, at)] = coordinate.to_bits();
        }
    }
}
