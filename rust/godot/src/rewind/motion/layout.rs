//! Which words the row of a node's motion has.
//!
//! | Part of the row | Read |
//! |---|---|
//! | The transform, and a body's velocities and flags | On every tick |
//! | The rotation, the scale and the skew | When they may say more than the matrix |
//! | What a character touches | While it does |
//! | What a physics step changes, as the tick began | As each tick begins |
//! | The server's velocities of a pushed body | On every tick |
//!
//! The first three parts are results of getters, and the last two are worked out by `Motion`. A row
//! has only the parts that its kind of [`Body`] needs.

use std::ops::Range;
use std::rc::Rc;

use ghost_core::rewind::Echo;
use godot::classes::PhysicsServer2D;
use godot::prelude::*;

use super::calls::{NodeCalls, Server, ServerBody};
use crate::engine::gdext::bound_method::BoundMethod;
use crate::engine::gdext::character_normals::CharacterNormals;
use crate::engine::gdext::getter_list::{ClassedObject, GetterList};
use crate::engine::optional_parts;
use crate::rewind::layout::{Layout, extends};
use crate::rewind::names::Names;
use crate::scene::ClassInfo;

/// The length of a buffer that holds any row. The longest row is a pushed 3D body's, with 50 words.
pub(super) const MOST_WORDS: usize = 56;

/// A rigid body's two velocities, in the order of the row.
pub(super) const VELOCITIES: [Quantity; 2] = [Quantity::LinearVelocity, Quantity::AngularVelocity];

/// What the physics does with a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::rewind) enum Body {
    /// Nothing that has to be kept: it is no body, or one that stays where it is put.
    None,
    /// It moves itself, and remembers what it touched.
    Character,
    /// The step takes it to where it has been put.
    Animatable,
    /// The step moves it, by forces that cannot be read.
    Rigid,
    /// A rigid body that a vehicle's wheels or a script's `_integrate_forces` push as each tick
    /// begins. The server's velocities then differ from the node's, so the row has both.
    PushedRigid,
}

/// The result of one getter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    /// Local to its parent.
    Transform,
    /// One angle in 2D, and Euler angles in 3D.
    Rotation,
    Scale,
    /// Only in 2D.
    Skew,
    /// This and the next three are a rigid body's.
    LinearVelocity,
    AngularVelocity,
    Sleeping,
    Frozen,
    /// This and all that follow are a character's.
    Velocity,
    OnFloor,
    OnWall,
    OnCeiling,
    FloorNormal,
    WallNormal,
    /// The speed of what it stands on. It cannot be set, and is kept to tell whether the character
    /// has to touch its floor again.
    PlatformVelocity,
}

impl Quantity {
    /// It relies on `PlatformVelocity` being the last variant.
    const COUNT: usize = Self::PlatformVelocity as usize + 1;

    /// The name of its getter, and that of its property. The setter is `set_` and the property. The
    /// property is empty for a quantity that is never set from here.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Transform => ("get_transform", "transform"),
            Self::Rotation => ("get_rotation", "rotation"),
            Self::Scale => ("get_scale", "scale"),
            Self::Skew => ("get_skew", "skew"),
            Self::LinearVelocity => ("get_linear_velocity", "linear_velocity"),
            Self::AngularVelocity => ("get_angular_velocity", "angular_velocity"),
            Self::Sleeping => ("is_sleeping", "sleeping"),
            Self::Frozen => ("is_freeze_enabled", ""),
            Self::Velocity => ("get_velocity", "velocity"),
            Self::OnFloor => ("is_on_floor", ""),
            Self::OnWall => ("is_on_wall", ""),
            Self::OnCeiling => ("is_on_ceiling", ""),
            Self::FloorNormal => ("get_floor_normal", ""),
            Self::WallNormal => ("get_wall_normal", ""),
            Self::PlatformVelocity => ("get_platform_velocity", ""),
        }
    }
}

/// In how many dimensions a node moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    /// 2D.
    Flat,
    /// 3D.
    Solid,
}

/// Getters that follow each other, and the words that they fill.
#[derive(Debug, Clone, Default)]
pub(super) struct Stretch {
    /// In the layout's getters.
    pub places: Range<usize>,
    /// In a row.
    pub words: Range<usize>,
}

/// The row for nodes of one class.
pub(in crate::rewind) struct MotionLayout {
    pub body: Body,
    pub(super) space: Space,
    /// In the order of the table at the top of this file.
    pub(super) getters: GetterList,
    /// What is read on every tick. It begins the row.
    pub(super) steady: Stretch,
    /// The beginning of `steady` that a physics step changes. It is empty unless the body is
    /// animatable or rigid.
    ///
    /// After the getters' words, a row has this once more, as it was when the tick began. It is
    /// stored as an XOR with the words at the tick's end, which is mostly zero and so packs well.
    pub(super) stepped: Stretch,
    /// The rotation, the scale and the skew. They hold what the matrix cannot, such as whole turns
    /// and which axis is flipped.
    pub(super) parts: Stretch,
    /// Whether the engine works exactly the default parts out from the identity. In a browser
    /// `acos(0)` is a bit short, which gives a reparented 2D node a skew that its matrix hides.
    pub(super) is_identity_plain: bool,
    /// The normals of what a character touches, and the speed of what it stands on.
    pub(super) contacts: Stretch,
    /// The quantity for each getter, with its setter if it is set from here.
    quantities: Vec<(Quantity, Option<BoundMethod>)>,
    /// By the quantity's number, its first word in the row. It is 0 for one that the row lacks.
    first_words: [usize; Quantity::COUNT],
    pub(super) calls: NodeCalls,
    /// `None` for any other class than the two characters, or if their normals could not be found.
    pub(super) normals: Option<CharacterNormals>,
    /// `None` in an engine that was built without this physics.
    server: Option<Server>,
    pub(super) names: Rc<Names>,
}

impl MotionLayout {
    /// `None` for an object that has no transform, and in an engine that does not describe its
    /// methods.
    pub fn new(object: &Gd<Object>, class: &Rc<ClassInfo>, names: &Rc<Names>) -> Option<Self> {
        use Quantity::*;
        let (space, server) = if class.is("Node2D") {
            (Space::Flat, Some(PhysicsServer2D::singleton().upcast()))
        } else if class.is("Node3D") {
            (Space::Solid, optional_parts::server("PhysicsServer3D"))
        } else {
            return None;
        };
        let mut layout = Self {
            body: body_of(object, class),
            space,
            getters: GetterList::new(class.name()),
            steady: Stretch::default(),
            stepped: Stretch::default(),
            parts: Stretch::default(),
            is_identity_plain: Transform2D::IDENTITY.to_variant().call("get_skew", &[])
                == 0.0.to_variant(),
            contacts: Stretch::default(),
            quantities: Vec::new(),
            first_words: [0; Quantity::COUNT],
            calls: NodeCalls::new(class)?,
            normals: CharacterNormals::find(class.name()),
            server: server.as_ref().and_then(Server::new),
            names: names.clone(),
        };
        let (stepped, steady): (&[_], &[_]) = match layout.body {
            Body::None => (&[], &[Transform]),
            Body::Character => (&[], &[Transform, Velocity, OnFloor, OnWall, OnCeiling]),
            Body::Animatable => (&[Transform], &[]),
            Body::Rigid | Body::PushedRigid => (
                &[Transform, LinearVelocity, AngularVelocity],
                &[Sleeping, Frozen],
            ),
        };
        layout.stepped = layout.add(class, stepped)?;
        layout.steady = layout.add(class, steady)?;
        // `steady` is widened to take in `stepped`, which lies right before it.
        (layout.steady.places.start, layout.steady.words.start) = (0, 0);
        layout.parts = match space {
            Space::Flat => layout.add(class, &[Rotation, Scale, Skew])?,
            Space::Solid => layout.add(class, &[Rotation, Scale])?,
        };
        if layout.body == Body::Character {
            layout.contacts = layout.add(class, &[FloorNormal, WallNormal, PlatformVelocity])?;
        }
        Some(layout)
    }

    /// Whether a property is kept here, and so needs no field. `freeze` has one all the same, since it
    /// is switched on while time runs backwards.
    pub fn covers(&self, property: &str) -> bool {
        let mut kept = self.quantities.iter();
        property == "position" || kept.any(|(it, _)| it.names().1 == property)
    }

    /// How many words a whole row has.
    pub(super) fn width(&self) -> usize {
        match self.body {
            Body::PushedRigid => {
                self.server_start() + self.stepped.words.end - self.transform_width()
            }
            _ => self.server_start(),
        }
    }

    /// Where the row of a [`Body::PushedRigid`] has the server's velocities.
    #[inline]
    pub(super) fn server_start(&self) -> usize {
        self.getters.width() + self.stepped.words.end
    }

    /// How many words the basis takes: 4 in 2D and 9 in 3D. A transform is its basis, by columns in
    /// 2D and by rows in 3D, and then its origin.
    #[inline]
    pub(super) fn basis_width(&self) -> usize {
        self.space.axes().pow(2)
    }

    /// 6 words in 2D and 12 in 3D.
    pub(super) fn transform_width(&self) -> usize {
        self.basis_width() + self.space.axes()
    }

    /// Which words of a row change together.
    pub(super) fn echoes(&self) -> &'static [Echo] {
        match self.space {
            // A turn without a stretch is the matrix [cos, sin, -sin, cos].
            Space::Flat => &[Echo { word: 2, of: 1 }, Echo { word: 3, of: 0 }],
            Space::Solid => &[],
        }
    }

    /// Gives `node` the value that a quantity has in a row.
    pub(super) fn set(&self, node: &ClassedObject, quantity: Quantity, row: &[u32]) {
        self.set_to(node, quantity, &self.value(row, quantity));
    }

    /// Calls a quantity's setter, if it has one.
    pub(super) fn set_to(&self, node: &ClassedObject, quantity: Quantity, value: &Variant) {
        if let Some(setter) = &self.quantities[self.place(quantity)].1 {
            setter.call(node, &[value]);
        }
    }

    /// The server's half of a body or an area, unless the node has been freed.
    pub(super) fn server_body(&self, node: &ClassedObject) -> Option<ServerBody<'_>> {
        let rid = self.calls.get_rid.as_ref()?.call(node, &[]);
        let server = self.server.as_ref()?;
        (!rid.is_nil()).then_some(ServerBody { server, rid })
    }

    /// The quantities of a stretch.
    pub(super) fn quantities(&self, stretch: &Stretch) -> impl Iterator<Item = Quantity> {
        self.quantities[stretch.places.clone()]
            .iter()
            .map(|(it, _)| *it)
    }

    /// A quantity's value in a row.
    pub(super) fn value(&self, row: &[u32], quantity: Quantity) -> Variant {
        self.getters.value(self.place(quantity), row)
    }

    /// A quantity's words in a row.
    pub(super) fn words<'a>(&self, row: &'a [u32], quantity: Quantity) -> &'a [u32] {
        &row[self.getters.words(self.place(quantity))]
    }

    /// Whether a flag is set in a row. The row must have that quantity, which is not checked.
    #[inline]
    pub(super) fn flag(&self, row: &[u32], quantity: Quantity) -> bool {
        row[self.first_words[quantity as usize]] != 0
    }

    /// Calls a stretch of getters, and fills their words of `row`. False if the node has been freed.
    #[inline]
    pub(super) fn read(&self, node: &ClassedObject, stretch: &Stretch, row: &mut [u32]) -> bool {
        self.getters.read(node, stretch.places.clone(), row)
    }

    /// The getters' words as they are now, unless the node has been freed.
    pub(super) fn read_all(&self, node: &ClassedObject) -> Option<[u32; MOST_WORDS]> {
        let mut row = [0; MOST_WORDS];
        let is_read = self.getters.read(node, self.getters.places(), &mut row);
        is_read.then_some(row)
    }

    /// The words of `stepped` as they were when the tick of `row` began, which is the result of the
    /// step before that tick.
    pub(super) fn at_tick_start(&self, row: &[u32]) -> Vec<u32> {
        let differences = &row[self.getters.width()..self.server_start()];
        row.iter()
            .zip(differences)
            .map(|(end, bits)| end ^ bits)
            .collect()
    }

    /// What the physics server had for one of the [`VELOCITIES`] at the tick's end, with the tick's
    /// impulses in it. Only a pushed body's row has that, and any other gives the node's own.
    pub(super) fn server_velocity(&self, row: &[u32], quantity: Quantity) -> Variant {
        match self.body {
            // They are laid out as the node's own, less the transform.
            Body::PushedRigid => self.value(
                &row[self.server_start() - self.transform_width()..],
                quantity,
            ),
            _ => self.value(row, quantity),
        }
    }

    /// Adds getters at the end of the row. `None` if the class lacks one.
    fn add(&mut self, class: &Rc<ClassInfo>, quantities: &[Quantity]) -> Option<Stretch> {
        let (first_place, first_word) = (self.quantities.len(), self.getters.width());
        for quantity in quantities {
            let (getter, property) = quantity.names();
            self.first_words[*quantity as usize] = self.getters.width();
            self.getters
                .push(getter, Layout::signature(class, getter)?.narrowed())?;
            self.quantities
                .push((*quantity, Layout::method(class, &format!("set_{property}"))));
        }
        Some(Stretch {
            places: first_place..self.quantities.len(),
            words: first_word..self.getters.width(),
        })
    }

    /// The place of a quantity's getter. It panics for a quantity that this kind of body lacks.
    fn place(&self, quantity: Quantity) -> usize {
        let place = self.quantities.iter().position(|(it, _)| *it == quantity);
        place.expect("only a body that has a quantity is asked for it")
    }
}

impl Space {
    /// How many coordinates a vector has.
    #[inline]
    pub(super) fn axes(self) -> usize {
        match self {
            Self::Flat => 2,
            Self::Solid => 3,
        }
    }
}

/// The kind of body that `object` is. That goes by its class, and for a rigid body also by whether
/// its script has `_integrate_forces`.
fn body_of(object: &Gd<Object>, class: &Rc<ClassInfo>) -> Body {
    if extends(class, "CharacterBody*") {
        Body::Character
    } else if extends(class, "AnimatableBody*") {
        Body::Animatable
    } else if !extends(class, "RigidBody*") {
        Body::None
    } else if class.is("VehicleBody3D") || object.has_method("_integrate_forces") {
        Body::PushedRigid
    } else {
        Body::Rigid
    }
}
