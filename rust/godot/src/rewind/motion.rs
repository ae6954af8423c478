//! Where a node is and how its body moves, in 2D and 3D alike.
//!
//! These change on most ticks, so they are read as one row of words and packed in a `WordTrack`.

use std::ops::Range;
use std::rc::Rc;

use ghost_core::rewind::{Tick, WordTrack};
use godot::prelude::*;

use super::bodies;
use super::context::Context;
use super::shape::{Shapes, is_2d_or_3d};
use crate::engine::gdext::getter_list::{ClassedObject, GetterList};
use crate::scene::ClassInfo;

/// No row is longer.
const MOST_WORDS: usize = 56;
/// The transform is the first getter of every row.
pub(super) const TRANSFORM: &str = "transform";
pub(super) const VELOCITIES: [&str; 2] = ["linear_velocity", "angular_velocity"];

/// What the physics does with a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    /// Nothing that has to be kept: it is no body, or one that stays where it is put.
    None,
    Character,
    Animatable,
    Rigid,
    /// A rigid body that a vehicle's wheels or a script push as each tick begins.
    PushedRigid,
}

/// The getters of a row. Those that the physics step changes come first.
pub(super) struct MotionShape {
    pub body: Body,
    pub is_2d: bool,
    getters: GetterList,
    /// The property for each getter.
    names: Vec<&'static str>,
    /// The places of what a step changes. After the getters' words, a row has these once more as they
    /// were when the tick began, as a difference that is mostly zero.
    stepped: Range<usize>,
    /// The places of what is read on every tick.
    steady: Range<usize>,
    /// The places of the rotation and the scale. They hold what the matrix cannot, such as whole turns
    /// and which axis is flipped, and in a large scene are read only when that changes.
    parts: Range<usize>,
    /// The places of what a character touches, which are read while it does.
    contacts: Range<usize>,
    /// The first words of the floats, which the engine has widened from 32 bits.
    floats: Vec<usize>,
}

impl MotionShape {
    /// `None` for a node that has no transform.
    pub fn new(shapes: &mut Shapes, object: &Gd<Object>, class: &Rc<ClassInfo>) -> Option<Self> {
        let is_2d = class.is("Node2D");
        if !is_2d && !class.is("Node3D") {
            return None;
        }
        let is = |name: &str| is_2d_or_3d(class, name);
        let is_pushed = is("VehicleBody") || object.has_method("_integrate_forces");
        let body = match () {
            () if is("CharacterBody") => Body::Character,
            () if is("AnimatableBody") => Body::Animatable,
            () if is("RigidBody") && is_pushed => Body::PushedRigid,
            () if is("RigidBody") => Body::Rigid,
            () => Body::None,
        };
        let (mut getters, mut names, mut floats) = (GetterList::new(class.name()), vec![], vec![]);
        let mut add = |properties: &[&'static str]| {
            let start = names.len();
            for name in properties {
                let getter = [format!("get_{name}"), format!("is_{name}")];
                let mut found = getter
                    .iter()
                    .filter_map(|it| Some((it, shapes.signature(class, it)?)));
                let (getter, signature) = found.next()?;
                floats.extend(signature.is_float().then(|| getters.width()));
                getters.push(getter, signature);
                names.push(*name);
            }
            Some(start..names.len())
        };
        add(&[TRANSFORM])?;
        // Each is the end of a run of places that begins with the transform.
        let (stepped, steady) = match body {
            Body::None => (0, 1),
            Body::Animatable => (1, 1),
            Body::Character => (
                0,
                add(&["velocity", "on_floor", "on_wall", "on_ceiling"])?.end,
            ),
            Body::Rigid | Body::PushedRigid => (add(&VELOCITIES)?.end, add(&["sleeping"])?.end),
        };
        let parts = add(if is_2d {
            &["rotation", "scale", "skew"]
        } else {
            &["rotation", "scale"]
        })?;
        let contacts = match body {
            Body::Character => add(&["floor_normal", "wall_normal", "platform_velocity"])?,
            _ => 0..0,
        };
        Some(Self {
            body,
            is_2d,
            getters,
            names,
            stepped: 0..stepped,
            steady: 0..steady,
            parts,
            contacts,
            floats,
        })
    }

    /// Whether a stored property is kept here, and so needs no slot.
    pub fn covers(&self, property: &str) -> bool {
        property == "position" || self.names.contains(&property)
    }

    /// A property's value in a row.
    pub fn value(&self, row: &[u32], property: &str) -> Variant {
        let place = self.place(property);
        let first = self.getters.words(place).start;
        if self.floats.contains(&first) {
            return f32::from_bits(row[first]).to_variant();
        }
        self.getters.value(place, row)
    }

    /// A property's words in a row.
    pub fn words<'a>(&self, row: &'a [u32], property: &str) -> &'a [u32] {
        &row[self.getters.words(self.place(property))]
    }

    /// The getters' words as they are now, unless the node has been freed.
    pub fn read_all(&self, node: &ClassedObject) -> Option<Vec<u32>> {
        let mut row = vec![0; self.getters.width()];
        let is_read = self.read(node, self.getters.places(), &mut row);
        is_read.then_some(row)
    }

    /// How many words a step changes.
    #[inline]
    pub fn stepped_width(&self) -> usize {
        self.span(&self.stepped).end
    }

    /// What a step changes, as it was when the tick of `row` began.
    pub fn at_tick_start(&self, row: &[u32]) -> Vec<u32> {
        let differences = &row[self.getters.width()..][..self.stepped_width()];
        row.iter()
            .zip(differences)
            .map(|(end, bits)| end ^ bits)
            .collect()
    }

    /// What the physics server had for one of the [`VELOCITIES`], which holds the tick's impulses.
    pub fn server_velocity(&self, row: &[u32], property: &str) -> Variant {
        if self.body != Body::PushedRigid {
            return self.value(row, property);
        }
        // They are laid out as the node's own, less the transform.
        let transform_width = self.getters.words(0).end;
        self.value(&row[self.server_start() - transform_width..], property)
    }

    /// Where a row has the server's velocities. Only that of a [`Body::PushedRigid`] has them.
    fn server_start(&self) -> usize {
        self.getters.width() + self.stepped_width()
    }

    /// The words of a whole row: the getters', the differences, and the server's velocities.
    fn width(&self) -> usize {
        let velocities = self
            .stepped_width()
            .saturating_sub(self.getters.words(0).end);
        self.server_start()
            + if self.body == Body::PushedRigid {
                velocities
            } else {
                0
            }
    }

    /// The number of a property's getter.
    fn place(&self, property: &str) -> usize {
        let place = self.names.iter().position(|name| *name == property);
        place.expect("only a body that has a property is asked for it")
    }

    /// The words of a run of getters.
    #[inline]
    fn span(&self, places: &Range<usize>) -> Range<usize> {
        if places.is_empty() {
            return 0..0;
        }
        self.getters.words(places.start).start..self.getters.words(places.end - 1).end
    }

    /// The words of the transform without its origin.
    #[inline]
    fn basis(&self) -> Range<usize> {
        0..if self.is_2d { 4 } else { 9 }
    }

    /// Writes the results of the getters at `places` into `row`, with floats narrowed to 32 bits.
    /// Returns false if the node has been freed.
    #[inline]
    fn read(&self, node: &ClassedObject, places: Range<usize>, row: &mut [u32]) -> bool {
        let span = self.span(&places);
        if !self.getters.read(node, places, row) {
            return false;
        }
        for first in self.floats.iter().filter(|first| span.contains(first)) {
            let wide = f64::from_bits(u64::from(row[*first]) | u64::from(row[first + 1]) << 32);
            (row[*first], row[first + 1]) = ((wide as f32).to_bits(), 0);
        }
        true
    }
}

/// One node's motion.
pub(super) struct Motion {
    pub shape: Rc<MotionShape>,
    track: WordTrack,
    /// What a step changes, as this tick began. It is empty if that was not read.
    at_start: Vec<u32>,
    /// After going back, the row of the following tick, if that differed.
    next: Option<Box<[u32]>>,
    /// Whether the node may be elsewhere than the latest row says.
    is_stale: bool,
}

impl Motion {
    /// Starts from where the node is.
    pub fn new(shape: Rc<MotionShape>, node: &ClassedObject) -> Self {
        let mut row = shape.read_all(node).unwrap_or_default();
        row.resize(shape.width(), 0);
        if shape.body == Body::PushedRigid {
            bodies::read_server_velocities(&shape, node.id(), &mut row[shape.server_start()..]);
        }
        Self {
            shape,
            track: WordTrack::new(&row),
            at_start: Vec::new(),
            next: None,
            is_stale: false,
        }
    }

    /// The row at the latest tick.
    pub fn latest(&self) -> &[u32] {
        self.track.latest()
    }

    /// After going back, the row of the tick that followed.
    pub fn next(&self) -> &[u32] {
        self.next.as_deref().unwrap_or(self.track.latest())
    }

    /// Whether [`begin_tick`](Self::begin_tick) has anything to read.
    pub fn is_stepped(&self) -> bool {
        !self.shape.stepped.is_empty()
    }

    /// Notes what the physics step has made of the body.
    #[inline]
    pub fn begin_tick(&mut self, node: &ClassedObject) {
        self.at_start.resize(self.shape.stepped_width(), 0);
        if !self
            .shape
            .read(node, self.shape.stepped.clone(), &mut self.at_start)
        {
            self.at_start.clear();
        }
    }

    /// Of a node that has been freed in this tick, only how the tick began is noted.
    #[inline]
    pub fn record(&mut self, node: &ClassedObject, context: &Context) {
        let (shape, latest) = (&*self.shape, self.track.latest());
        let mut row = [0; MOST_WORDS];
        let row = &mut row[..latest.len()];
        row.copy_from_slice(latest);
        shape.read(node, shape.steady.clone(), row);
        if context.turns.properties == 1 || row[shape.basis()] != latest[shape.basis()] {
            shape.read(node, shape.parts.clone(), row);
        }
        if shape.body == Body::Character {
            // The floor's flag and the wall's follow the velocity.
            if row[shape.getters.words(2).start..][..2] == [0, 0] {
                row[shape.span(&shape.contacts)].fill(0);
            } else {
                shape.read(node, shape.contacts.clone(), row);
            }
        } else if shape.body != Body::None {
            let (at_end, rest) = row.split_at_mut(shape.getters.width());
            let (differences, server) = rest.split_at_mut(shape.stepped_width());
            differences.fill(0);
            for ((bits, start), end) in differences.iter_mut().zip(&self.at_start).zip(at_end) {
                *bits = start ^ *end;
            }
            self.at_start.clear();
            if shape.body == Body::PushedRigid {
                bodies::read_server_velocities(shape, node.id(), server);
            }
        }
        self.track.record(context.tick, row);
    }

    /// Makes the row of `tick` the latest, and keeps the one after it at hand.
    pub fn go_back(&mut self, tick: Tick) {
        self.is_stale |= self.track.go_back(tick + 1);
        let mut next = [0; MOST_WORDS];
        let next = &mut next[..self.track.latest().len()];
        next.copy_from_slice(self.track.latest());
        self.next = self.track.go_back(tick).then(|| (*next).into());
        self.is_stale |= self.next.is_some();
        self.at_start.clear();
    }

    pub fn forget_before(&mut self, oldest: Tick) {
        self.track.forget_before(oldest);
    }

    /// Puts the node `share` of the way from the latest row to the next.
    pub fn show(&mut self, node: InstanceId, share: f32) {
        let next = if share > 0.0 {
            self.next.as_deref()
        } else {
            None
        };
        if !std::mem::replace(&mut self.is_stale, next.is_some()) && next.is_none() {
            return;
        }
        let mut shown = self.shape.words(self.track.latest(), TRANSFORM).to_vec();
        if let Some(next) = next {
            let real = |word: &u32| f32::from_bits(*word);
            // A sprite that flips would pass through a line.
            let pairs = shown[self.shape.basis()].iter().zip(next);
            let (mut likeness, mut size) = (0.0, 0.0);
            for (from, to) in pairs {
                likeness += real(from) * real(to);
                size += real(from) * real(from);
            }
            // The first word to blend. If the bases are too unlike, only the origin is.
            let blended = if likeness > 0.7 * size {
                0
            } else {
                self.shape.basis().end
            };
            for (from, to) in shown.iter_mut().zip(next).skip(blended) {
                *from = (real(from) + (real(to) - real(from)) * share).to_bits();
            }
        }
        bodies::set_transform(&self.shape, node, &self.shape.value(&shown, TRANSFORM));
    }

    /// Gives the node exactly the transform of the latest row.
    pub fn restore_pose(&mut self, node: &ClassedObject) {
        self.is_stale = false;
        let (shape, wanted) = (&*self.shape, self.track.latest());
        let Some(present) = shape.read_all(node) else {
            return;
        };
        let (transform, parts) = (shape.getters.words(0), shape.span(&shape.parts));
        if present[transform.clone()] == wanted[transform.clone()]
            && present[parts.clone()] == wanted[parts.clone()]
        {
            return;
        }
        bodies::set_pose(shape, node.id(), |object| {
            // Either the matrix was made from the parts, or they were worked out from it. Setting the
            // parts gives the matrix in the first case, and only then are they to be kept.
            for name in &shape.names[shape.parts.clone()] {
                object.set(*name, &shape.value(wanted, name));
            }
            let matrix = shape.value(wanted, TRANSFORM);
            let origin = match matrix.try_to::<Transform2D>() {
                Ok(flat) => flat.origin.to_variant(),
                Err(_) => matrix.to::<Transform3D>().origin.to_variant(),
            };
            object.set("position", &origin);
            if object.get(TRANSFORM) != matrix {
                object.set(TRANSFORM, &matrix);
            }
        });
    }
}
