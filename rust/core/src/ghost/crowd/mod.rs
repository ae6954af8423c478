//! Thousands of ghosts posed at once, into the buffer of a Godot MultiMesh.
//!
//! A crowd keeps nothing of a ghost but its root's motion, as 16 bytes for each parabola. With
//! 10,000 ghosts those are far too many for the cache, so the current parabolas sit in dense
//! columns, and the rest are touched only when one ends. Ghosts are posed four at a time, one in
//! each element of a vector: a quad.
//!
//! A pose has `moment` find each ghost's tick, samples every `column` there, and has `quad` make
//! transforms of the numbers. Apart from that, [`sprite`] says which frame each ghost shows.

mod column;
mod moment;
mod quad;
pub mod sprite;
#[cfg(test)]
mod tests;

use glam::{Affine3A, Vec3A, Vec4};

use crate::ghost::{Ghost, Space};
use crate::{Error, Result};
use column::ComponentColumn;
use moment::{QuadTimes, TickGrid};
use quad::QuadTransforms;

/// How to show a crowd.
#[derive(Debug, Clone, Copy)]
pub struct CrowdView {
    /// Seconds from the start of every ghost.
    pub time: f64,
    /// Whether a ghost whose run is over vanishes, or stays at its last pose.
    pub hide_ended: bool,
    /// From the ghosts' global space to the MultiMesh's own.
    pub to_local: Affine3A,
}

/// A box around the origins of the ghosts that show, in the MultiMesh's space.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CrowdBounds {
    /// The lowest corner.
    pub min: Vec3A,
    /// The highest corner.
    pub max: Vec3A,
    /// No ghost enlarges its mesh by more than this.
    pub scale: f32,
}

/// Ghosts that are all 2D or all 3D, on one clock.
#[derive(Debug)]
pub struct Crowd {
    space: Option<Space>,
    duration: f64,
    spans: Vec<TickGrid>,
    moments: Vec<QuadTimes>,
    position: [ComponentColumn; 3],
    /// Yaw, pitch and roll, or in 2D the angle alone.
    rotation: [ComponentColumn; 3],
    scale: [ComponentColumn; 3],
    /// Padded to whole quads.
    buffer: Vec<f32>,
}

impl Default for Crowd {
    fn default() -> Self {
        Self {
            space: None,
            duration: 0.0,
            spans: Vec::new(),
            moments: Vec::new(),
            position: [0.0; 3].map(ComponentColumn::resting_at),
            rotation: [0.0; 3].map(ComponentColumn::resting_at),
            scale: [1.0; 3].map(ComponentColumn::resting_at),
            buffer: Vec::new(),
        }
    }
}

impl Crowd {
    /// Adds a ghost with a tint in RGBA. It fails, and adds nothing, if the others are of the
    /// other space.
    pub fn add(&mut self, ghost: &Ghost, tint: [f32; 4]) -> Result<()> {
        let space = ghost.space();
        if self.space.is_some_and(|ours| ours != space) {
            return Err(Error::Invalid(
                "a crowd's ghosts must be all 2D or all 3D".into(),
            ));
        }
        let mut parts = [
            (&mut self.position, Some(ghost.position())),
            (&mut self.rotation, ghost.rotation()),
            (&mut self.scale, ghost.scale()),
        ];
        if !parts
            .iter()
            .all(|(columns, curve)| columns.iter().all(|column| column.has_room(*curve)))
        {
            return Err(Error::Invalid("the crowd is full".into()));
        }
        for (columns, curve) in &mut parts {
            for (axis, column) in columns.iter_mut().enumerate() {
                column.add(curve.filter(|curve| axis < curve.kind().components()), axis);
            }
        }
        self.spans.push(TickGrid::of(ghost));
        self.space = Some(space);
        self.duration = self.duration.max(ghost.duration());
        let (count, stride) = (self.len(), stride(space));
        self.buffer.resize(count.next_multiple_of(4) * stride, 0.0);
        self.buffer[count * stride - 4..count * stride].copy_from_slice(&tint);
        Ok(())
    }

    /// How many ghosts it has.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether it has no ghost.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Whether its ghosts are 2D or 3D, once it has one.
    pub fn space(&self) -> Option<Space> {
        self.space
    }

    /// The longest ghost's duration in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// For each ghost in order, the rows of its transform as of the last [`pose`](Self::pose)
    /// (8 floats in 2D, 12 in 3D) and its tint. A hidden ghost's transform is all zeros.
    pub fn buffer(&self) -> &[f32] {
        &self.buffer[..self.len() * self.space.map_or(0, stride)]
    }

    /// Poses every ghost into the [`buffer`](Self::buffer). Gives `None` if none shows.
    pub fn pose(&mut self, view: &CrowdView) -> Option<CrowdBounds> {
        moment::find(&self.spans, view, &mut self.moments);
        for columns in [&mut self.position, &mut self.rotation, &mut self.scale] {
            columns
                .iter_mut()
                .for_each(|column| column.follow(&self.moments));
        }
        match self.space? {
            Space::TwoD => self.write::<2>(view),
            Space::ThreeD => self.write::<3>(view),
        }
    }

    /// Fills the buffer with `ROWS` rows of each transform: 2 in 2D, 3 in 3D.
    fn write<const ROWS: usize>(&mut self, view: &CrowdView) -> Option<CrowdBounds> {
        let is_local = view.to_local == Affine3A::IDENTITY;
        let turns = !self.rotation.iter().all(ComponentColumn::is_resting);
        let scales = !self.scale.iter().all(ComponentColumn::is_resting);
        let (mut min, mut max) = ([Vec4::INFINITY; 3], [Vec4::NEG_INFINITY; 3]);
        let mut largest = Vec4::ONE;
        let quads = self.buffer.chunks_exact_mut(4 * 4 * (ROWS + 1));
        for (quad, (moments, out)) in self.moments.iter().zip(quads).enumerate() {
            let mut transforms = QuadTransforms::at(column::values(&self.position, quad, moments));
            if turns && ROWS == 2 {
                transforms.turn_2d(self.rotation[0].sample(quad, moments).value);
            } else if turns {
                transforms.turn_3d(
                    column::samples(&self.rotation, quad, moments),
                    moments.fraction,
                );
            }
            if scales {
                let scale = column::values(&self.scale, quad, moments);
                largest = scale
                    .iter()
                    .fold(largest, |most, axis| most.max(axis.abs()));
                transforms.scale(scale);
            }
            if !is_local {
                transforms.convert(&view.to_local);
            }
            for (axis, origin) in transforms.origins().into_iter().enumerate() {
                min[axis] = min[axis].min(Vec4::select(moments.shown, origin, Vec4::INFINITY));
                max[axis] = max[axis].max(Vec4::select(moments.shown, origin, Vec4::NEG_INFINITY));
            }
            transforms.write::<ROWS>(moments.shown, out);
        }
        let min = Vec3A::from_array(min.map(Vec4::min_element));
        let max = Vec3A::from_array(max.map(Vec4::max_element));
        let stretch = view.to_local.matrix3.abs() * Vec3A::ONE;
        let scale = largest.max_element() * stretch.max_element();
        (min.x <= max.x).then_some(CrowdBounds { min, max, scale })
    }
}

/// How many floats an instance has, with its tint.
fn stride(space: Space) -> usize {
    match space {
        Space::TwoD => 12,
        Space::ThreeD => 16,
    }
}
