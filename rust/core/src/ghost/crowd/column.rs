//! One number of every ghost, such as its x: all its parabolas, and the one that holds now.

use std::array::from_fn;
use std::f64::consts::TAU;

use glam::Vec4;

use super::moment::QuadTimes;
use crate::ghost::{Curve, CurveCursor, CurveKind};

/// A [`Segment`](crate::ghost::Segment) at the precision of a MultiMesh. It ends where the next
/// one starts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct CompactSegment {
    pub start: u32,
    pub value: f32,
    pub slope: f32,
    pub bend: f32,
}

/// The segments that hold now for a quad.
#[derive(Debug, Clone, Copy)]
struct CurrentSegments {
    start: [u32; 4],
    length: [u32; 4],
    value: Vec4,
    slope: Vec4,
    bend: Vec4,
    /// Where each is among all segments.
    index: [u32; 4],
}

/// One number of a quad at its moments.
#[derive(Debug, Clone, Copy)]
pub(super) struct QuadSample {
    pub value: Vec4,
    /// The change from the whole tick before to the one after.
    pub step: Vec4,
}

/// One number of every ghost, as segments, with the current ones gathered by quads.
#[derive(Debug, Default)]
pub(super) struct ComponentColumn {
    /// The value for a ghost that does not record this number.
    rest: f32,
    /// Whether any ghost leaves `rest`. If none does, the column costs no time.
    moves: bool,
    current: Vec<CurrentSegments>,
    /// Ghost after ghost. Each starts at tick 0 and is closed by a segment that starts at `u32::MAX`.
    segments: Vec<CompactSegment>,
    /// Where each ghost's segments begin.
    firsts: Vec<u32>,
    /// Scratch: the ghosts whose segment does not hold any more.
    stale: Vec<u32>,
}

impl ComponentColumn {
    pub fn resting_at(rest: f32) -> Self {
        Self {
            rest,
            ..Self::default()
        }
    }

    pub fn is_resting(&self) -> bool {
        !self.moves
    }

    /// Whether the indices can take one more ghost.
    pub fn has_room(&self, curve: Option<&Curve>) -> bool {
        u32::try_from(self.segments.len() + curve.map_or(0, Curve::knot_count) + 2).is_ok()
    }

    /// Adds a ghost, with one component of its curve.
    pub fn add(&mut self, curve: Option<&Curve>, component: usize) {
        let (ghost, first) = (self.firsts.len(), self.segments.len());
        let resting = CompactSegment {
            value: self.rest,
            ..CompactSegment::default()
        };
        match curve {
            Some(curve) => self.segments.extend(segments(curve, component)),
            None => self.segments.push(resting),
        }
        self.moves |= self.segments[first..].iter().any(|&segment| {
            CompactSegment {
                start: 0,
                ..segment
            } != resting
        });
        self.segments.push(CompactSegment {
            start: u32::MAX,
            ..resting
        });
        self.firsts.push(first as u32);
        if ghost % 4 == 0 {
            self.stale.extend([0; 4]);
            self.current.push(CurrentSegments {
                start: [0; 4],
                length: [u32::MAX; 4],
                value: Vec4::splat(self.rest),
                slope: Vec4::ZERO,
                bend: Vec4::ZERO,
                index: [0; 4],
            });
        }
        self.select(ghost, first);
    }

    /// Moves each ghost to the segment that holds at its tick.
    ///
    /// Listing the stale ghosts first takes no branch, so no wrong guess about one stalls the
    /// processor, and the second loop waits for many cache misses at once.
    pub fn follow(&mut self, moments: &[QuadTimes]) {
        if !self.moves {
            return;
        }
        let mut count = 0;
        for (quad, (current, moments)) in self.current.iter().zip(moments).enumerate() {
            let stale = self.stale[count..].first_chunk_mut::<4>();
            let Some(stale) = stale else { break };
            let mut found = 0;
            for lane in 0..4 {
                stale[found] = (4 * quad + lane) as u32;
                let age = moments.ticks[lane].wrapping_sub(current.start[lane]);
                found += usize::from(age >= current.length[lane]);
            }
            count += found;
        }
        for listed in 0..count {
            let ghost = self.stale[listed] as usize;
            let (current, tick) = (
                &self.current[ghost / 4],
                moments[ghost / 4].ticks[ghost % 4],
            );
            let was = current.index[ghost % 4] as usize;
            let neighbour = if tick < current.start[ghost % 4] {
                was - 1
            } else {
                was + 1
            };
            let index = if self.holds(neighbour, tick) {
                neighbour
            } else {
                self.search(ghost, tick)
            };
            self.select(ghost, index);
        }
    }

    /// The number for a quad, once [`follow`](Self::follow) has seen its moments.
    #[inline(always)]
    pub fn sample(&self, quad: usize, moments: &QuadTimes) -> QuadSample {
        if !self.moves {
            return QuadSample {
                value: Vec4::splat(self.rest),
                step: Vec4::ZERO,
            };
        }
        let current = &self.current[quad];
        // Only the hold after the end is too long for an i32, and there the age has no effect.
        let age =
            from_fn(|lane| moments.ticks[lane].wrapping_sub(current.start[lane]) as i32 as f32);
        let age = Vec4::from_array(age);
        let mean_slope = current.slope + current.bend * age;
        let step = mean_slope + current.bend * (age + 1.0);
        QuadSample {
            value: current.value + mean_slope * age + step * moments.fraction,
            step,
        }
    }

    #[inline]
    fn holds(&self, index: usize, tick: u32) -> bool {
        (self.segments[index].start..self.segments[index + 1].start).contains(&tick)
    }

    /// The index of the segment of `ghost` that holds at `tick`.
    #[cold]
    fn search(&self, ghost: usize, tick: u32) -> usize {
        let first = self.firsts[ghost] as usize;
        // Each restart and each loop comes here for every ghost.
        if self.holds(first, tick) {
            return first;
        }
        let end = self
            .firsts
            .get(ghost + 1)
            .map_or(self.segments.len(), |&next| next as usize);
        first + self.segments[first..end].partition_point(|segment| segment.start <= tick) - 1
    }

    /// Makes the segment at `index` the current one of `ghost`.
    #[inline]
    fn select(&mut self, ghost: usize, index: usize) {
        let (current, lane) = (&mut self.current[ghost / 4], ghost % 4);
        let segment = self.segments[index];
        current.start[lane] = segment.start;
        current.length[lane] = self.segments[index + 1].start - segment.start;
        current.value[lane] = segment.value;
        current.slope[lane] = segment.slope;
        current.bend[lane] = segment.bend;
        current.index[lane] = index as u32;
    }
}

/// Three numbers of a quad.
#[inline(always)]
pub(super) fn samples(
    [x, y, z]: &[ComponentColumn; 3],
    quad: usize,
    moments: &QuadTimes,
) -> [QuadSample; 3] {
    [
        x.sample(quad, moments),
        y.sample(quad, moments),
        z.sample(quad, moments),
    ]
}

/// Three numbers of a quad, without their steps.
#[inline(always)]
pub(super) fn values(
    columns: &[ComponentColumn; 3],
    quad: usize,
    moments: &QuadTimes,
) -> [Vec4; 3] {
    let [x, y, z] = samples(columns, quad, moments);
    [x.value, y.value, z.value]
}

/// The segments of one component, from tick 0 to the hold after the last knot.
pub(super) fn segments(curve: &Curve, component: usize) -> impl Iterator<Item = CompactSegment> {
    let is_angle = matches!(curve.kind(), CurveKind::Angle | CurveKind::Rotation);
    let (mut cursor, mut tick) = (CurveCursor::default(), 0);
    std::iter::from_fn(move || {
        let segment = (tick < u32::MAX).then(|| curve.segment_at(&mut cursor, component, tick))?;
        Some(CompactSegment {
            start: std::mem::replace(&mut tick, segment.end),
            // A wheel's angle grows without end, and an f32 would lose it.
            value: if is_angle {
                segment.value % TAU
            } else {
                segment.value
            } as f32,
            slope: segment.slope as f32,
            bend: segment.bend as f32,
        })
    })
}
