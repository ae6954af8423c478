//! Setting the floor's and the wall's normal that a character body remembers.
//!
//! They have getters and no setters. Moving the body against the same surfaces gives them back only
//! to four digits, and the next `move_and_slide()` depends on the floor's. So they are written where
//! the engine keeps them. That is found on a body of our own: they follow the velocity, which has a
//! setter, and each place is confirmed by its getter.

use godot::classes::ClassDb;
use godot::prelude::*;

use super::getter_list::ClassedObject;

/// How many 32-bit words of a body are searched for the velocity, which is about a kilobyte in.
const MOST_SEARCHED_WORDS: usize = 1024;
/// In both classes, the normals are among this many vectors after the velocity.
const VECTORS_AFTER: usize = 3;
/// Coordinates that a new body has nowhere.
const MARK: [f32; 3] = [12_345.678, -23_456.79, 34_567.89];

/// Which of a character's two normals is meant. Its number is an index into the offsets.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Normal {
    Floor,
    Wall,
}

/// Where the bodies of one class keep their normals.
#[derive(Debug)]
pub(crate) struct CharacterNormals {
    class: StringName,
    /// For each [`Normal`], how many 32-bit words into the body it is.
    offsets: [usize; 2],
    /// How many words each has: 2 in 2D and 3 in 3D.
    width: usize,
}

impl CharacterNormals {
    /// Finds the normals on a new body of `class`, which it then frees. `None` unless `class` is
    /// one of the two character bodies, and keeps them as expected.
    pub fn find(class: &str) -> Option<Self> {
        let mark = match class {
            "CharacterBody2D" => Vector2::new(MARK[0], MARK[1]).to_variant(),
            "CharacterBody3D" => Vector3::from_array(MARK).to_variant(),
            _ => return None,
        };
        let mut body = ClassDb::singleton()
            .instantiate(class)
            .try_to::<Gd<Object>>()
            .ok()?;
        let found = Self::probe(&mut body, class.into(), &mark);
        body.free();
        found
    }

    /// Gives `body` the normal whose coordinates have these bits. It does nothing to a freed body or
    /// one of another class.
    pub fn set(&self, body: &ClassedObject, normal: Normal, words: &[u32]) {
        if let Some(pointer) = body.pointer_as(&self.class) {
            let words = &words[..self.width];
            // SAFETY: the getter has shown that a body of this class has the vector there.
            unsafe {
                let place = pointer.cast::<u32>().add(self.offsets[normal as usize]);
                place.copy_from_nonoverlapping(words.as_ptr(), words.len());
            }
        }
    }

    /// Sets the velocity of a new `body` to `mark`, and looks for that in its memory. It then
    /// writes the mark into each vector that follows, and sees which getter gives it back.
    fn probe(body: &mut Gd<Object>, class: StringName, mark: &Variant) -> Option<Self> {
        let width = if mark.get_type() == VariantType::VECTOR2 {
            2
        } else {
            3
        };
        let words = ClassedObject::new(body).pointer_as(&class)?.cast::<u32>();
        let marked = MARK.map(f32::to_bits);
        body.set("velocity", mark);
        // SAFETY: the search ends at the velocity, which is within the body. The reads are volatile
        // since some words are padding.
        let word = |at: usize| unsafe { words.add(at).read_volatile() };
        let is_marked = |at: &usize| (0..width).all(|axis| word(at + axis) == marked[axis]);
        let velocity = (0..MOST_SEARCHED_WORDS).find(is_marked)?;
        let mut offsets = [None; 2];
        for at in (1..=VECTORS_AFTER).map(|vector| velocity + vector * width) {
            // A new body's vectors are zero, so any other word is no vector, and is left alone.
            if (0..width).any(|axis| word(at + axis) != 0) {
                return None;
            }
            // SAFETY: these zeros are within the body. Only plain getters run before they are back.
            unsafe {
                words
                    .add(at)
                    .copy_from_nonoverlapping(marked.as_ptr(), width)
            };
            for (offset, getter) in offsets
                .iter_mut()
                .zip(["get_floor_normal", "get_wall_normal"])
            {
                if body.call(getter, &[]) == *mark {
                    *offset = Some(at);
                }
            }
            // SAFETY: as above.
            unsafe { words.add(at).write_bytes(0, width) };
        }
        let offsets = [offsets[0]?, offsets[1]?];
        Some(Self {
            class,
            offsets,
            width,
        })
    }
}
