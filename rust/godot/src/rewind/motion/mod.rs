//! Where a node is and how its body moves, in 2D and 3D alike.
//!
//! These change on most ticks, and the physics changes them without a call. So they are read on every
//! tick as one row of words, which the node's [`layout`] describes, and are packed in a `WordTrack`.
//! This file records a row and gives a node its pose back. [`bodies`] then makes the physics server
//! agree with it, and [`character`] gives a character back what it touched. Both go through
//! [`calls`]. [`blend`] finds the poses between two ticks.
//!
//! A node holds both a matrix and its parts, which are the rotation, the scale and the skew.
//! Setting either makes the engine work the other out, and neither way is exact. So a row has both,
//! and restoring sets whichever gives both back.

mod blend;
mod bodies;
mod calls;
mod character;
mod layout;

use std::rc::Rc;

use ghost_core::rewind::{Tick, WordTrack};
use godot::prelude::*;

pub(super) use layout::{Body, MotionLayout};
use layout::{MOST_WORDS, Quantity, Space};

use crate::engine::gdext::getter_list::ClassedObject;
use crate::engine::gdext::prefetch::prefetch;

/// Fills the words of the rotation, the scale and the skew when the engine would work them out from
/// the matrix. It is a NaN that no arithmetic gives.
const DERIVED: u32 = u32::MAX;

/// One node's motion.
pub(super) struct Motion {
    /// Shared by the nodes of one class and script.
    pub layout: Rc<MotionLayout>,
    /// Its latest row is the mirror.
    track: WordTrack,
    /// The layout's `stepped` words as this tick began. They count only if `has_start`.
    at_start: Box<[u32]>,
    /// False in the tick in which the node is first met, and once the tick has been recorded.
    has_start: bool,
    /// After going back, the row of the following tick, if that differed.
    next: Option<Box<[u32]>>,
    /// Whether the node may be elsewhere than the latest row says, because the row has gone back or
    /// the node was last shown between two ticks.
    is_stale: bool,
}

impl Motion {
    /// Starts from where the node is.
    pub fn new(layout: Rc<MotionLayout>, node: &ClassedObject) -> Self {
        let row = &mut layout.read_all(node).unwrap_or([0; MOST_WORDS])[..layout.width()];
        if layout.body == Body::PushedRigid {
            bodies::read_server_velocities(&layout, node, &mut row[layout.server_start()..]);
        }
        Self {
            track: WordTrack::with_echoes(row, layout.echoes()),
            at_start: vec![0; layout.stepped.words.end].into(),
            has_start: false,
            layout,
            next: None,
            is_stale: false,
        }
    }

    /// Whether the physics step moves it, so that [`begin_tick`](Self::begin_tick) has anything to read.
    pub fn is_stepped(&self) -> bool {
        !self.layout.stepped.places.is_empty()
    }

    /// Asks the processor early for the memory that [`record`](Self::record) will touch.
    #[inline]
    pub fn prefetch(&self) {
        let (words, last_bytes) = self.track.busy_memory();
        // A track that is at rest has no bytes, and only its latest row is read.
        prefetch(if last_bytes.is_empty() {
            self.latest()
        } else {
            words
        });
        prefetch(last_bytes);
        self.prefetch_start();
    }

    /// Fetches what [`begin_tick`](Self::begin_tick) will touch.
    #[inline]
    pub fn prefetch_start(&self) {
        prefetch(&*self.at_start);
    }

    /// Notes what the physics step has made of the body.
    #[inline]
    pub fn begin_tick(&mut self, node: &ClassedObject) {
        self.has_start = self
            .layout
            .read(node, &self.layout.stepped, &mut self.at_start);
    }

    /// Records the end of `tick`, with `row` as room to work in. Of a node that has been freed in
    /// this tick, only how the tick began is noted.
    #[inline]
    pub fn record(&mut self, node: &ClassedObject, tick: Tick, row: &mut Vec<u32>) {
        let (layout, latest) = (&*self.layout, self.track.latest());
        // The row starts as the latest, so that whatever is not read below counts as unchanged.
        row.clear();
        row.extend_from_slice(latest);
        layout.read(node, &layout.steady, row);
        if self.is_placed_by_step(row) {
            row[layout.parts.words.clone()].fill(DERIVED);
        } else if !(layout.is_identity_plain
            && is_unturned(layout.space, row)
            && is_unturned(layout.space, latest))
            || row[layout.parts.words.start] == DERIVED
        {
            // The parts can change while the matrix stays, as when `move_and_slide()` turns a flip
            // into a half turn. So they are read on every tick, unless the basis was and is the
            // identity, which is taken to have one set of parts.
            layout.read(node, &layout.parts, row);
        }
        match layout.body {
            Body::None => {}
            Body::Character
                if layout.flag(row, Quantity::OnFloor) || layout.flag(row, Quantity::OnWall) =>
            {
                layout.read(node, &layout.contacts, row);
            }
            // Zeros do not change, so the contacts of a character in the air take no room.
            Body::Character => row[layout.contacts.words.clone()].fill(0),
            Body::Animatable | Body::Rigid | Body::PushedRigid => self.note_step(node, row),
        }
        self.track.record(tick, row);
    }

    /// Makes the row of `tick` the latest, and keeps the one after it at hand.
    pub fn go_back(&mut self, tick: Tick) {
        let undone = self.track.go_back(tick);
        self.is_stale |= undone.is_any;
        self.next = undone.next;
        self.has_start = false;
    }

    /// Drops what is not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        self.track.forget_before(oldest);
    }

    /// Puts the node `share` of the way from the latest row to the next, while time runs backwards.
    /// It sets only the matrix. [`restore_pose`](Self::restore_pose) makes it exact at the end.
    pub fn show(&mut self, node: &ClassedObject, share: f32) {
        let next = if share > 0.0 {
            self.next.as_deref()
        } else {
            None
        };
        // A blended pose is no row's, so it has to be replaced even if the node then rests.
        if !std::mem::replace(&mut self.is_stale, next.is_some()) && next.is_none() {
            return;
        }
        let mut shown = self
            .layout
            .words(self.latest(), Quantity::Transform)
            .to_vec();
        if let Some(next) = next {
            blend::towards(&mut shown, next, share, self.layout.space);
        }
        bodies::set_transform(
            &self.layout,
            node,
            &self.layout.value(&shown, Quantity::Transform),
        );
    }

    /// Gives the node exactly the transform of the latest row, and the parts that it was made from.
    pub fn restore_pose(&mut self, node: &ClassedObject) {
        self.is_stale = false;
        let (layout, wanted) = (&*self.layout, self.track.latest());
        let Some(mut present) = layout.read_all(node) else {
            return;
        };
        let (transform, parts) = (0..layout.transform_width(), layout.parts.words.clone());
        let is_derived = wanted[parts.start] == DERIVED;
        let has_parts = is_derived || present[parts.clone()] == wanted[parts];
        if has_parts && present[transform.clone()] == wanted[transform.clone()] {
            return;
        }
        let has_basis = present[..layout.basis_width()] == wanted[..layout.basis_width()];
        bodies::set_pose(layout, node, || {
            // Either the matrix was made from the parts, or they were worked out from it. Setting the
            // parts gives the matrix in the first case, and only then are they to be kept.
            if !is_derived {
                if !(has_parts && has_basis) {
                    for part in layout.quantities(&layout.parts) {
                        layout.set(node, part, wanted);
                    }
                }
                let origin = |at: usize| f32::from_bits(wanted[layout.basis_width() + at]);
                let position = match layout.space {
                    Space::Flat => Vector2::new(origin(0), origin(1)).to_variant(),
                    Space::Solid => Vector3::new(origin(0), origin(1), origin(2)).to_variant(),
                };
                layout.calls.set_position.call(node, &[&position]);
                // The first getter is the transform's.
                layout.getters.read(node, 0..1, &mut present);
            }
            // The parts give the identity with a negative zero in it. Setting the matrix for the sake
            // of that sign would lose them, where the engine does not work the same ones out again.
            let keeps_parts = !layout.is_identity_plain
                && is_unturned(layout.space, wanted)
                && is_unturned(layout.space, &present);
            if is_derived || !keeps_parts && present[transform.clone()] != wanted[transform] {
                layout.set(node, Quantity::Transform, wanted);
            }
        });
    }

    /// The row at the latest tick.
    fn latest(&self) -> &[u32] {
        self.track.latest()
    }

    /// After going back, the row of the tick that followed. It is the latest row if that tick
    /// changed nothing.
    fn next(&self) -> &[u32] {
        self.next.as_deref().unwrap_or(self.track.latest())
    }

    /// Whether the basis in `row` is one that the physics has set. Its parts then follow from it, and
    /// reading them would take longer, and more room, than all the rest.
    #[inline]
    fn is_placed_by_step(&self, row: &[u32]) -> bool {
        let (layout, basis) = (&*self.layout, ..self.layout.basis_width());
        layout.body == Body::Rigid
            && !layout.flag(row, Quantity::Sleeping)
            && !layout.flag(row, Quantity::Frozen)
            && self.has_start
            && self.at_start[basis] == row[basis]
    }

    /// Fills the words of `row` that follow the getters': how the tick began, and a pushed body's
    /// velocities in the server. If the beginning was not seen, it counts as equal to the end.
    #[inline]
    fn note_step(&mut self, node: &ClassedObject, row: &mut [u32]) {
        let layout = &*self.layout;
        let (at_end, rest) = row.split_at_mut(layout.getters.width());
        let (differences, server) = rest.split_at_mut(layout.stepped.words.end);
        for ((bits, start), end) in differences.iter_mut().zip(&self.at_start).zip(at_end) {
            *bits = if self.has_start { start ^ *end } else { 0 };
        }
        self.has_start = false;
        if layout.body == Body::PushedRigid {
            bodies::read_server_velocities(layout, node, server);
        }
    }
}

/// Whether the basis that a row begins with is the identity.
#[inline]
fn is_unturned(space: Space, row: &[u32]) -> bool {
    // As floats, so that a negative zero counts.
    fn begins_with<const N: usize>(row: &[u32], basis: [f32; N]) -> bool {
        row.first_chunk()
            .is_some_and(|it: &[u32; N]| it.map(f32::from_bits) == basis)
    }
    match space {
        Space::Flat => begins_with(row, [1.0, 0.0, 0.0, 1.0]),
        Space::Solid => begins_with(row, [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]),
    }
}
