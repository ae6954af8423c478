//! The history of a packed array, which logs only the items that have changed.

use ghost_core::rewind::{Splice, Tick, UndoLog};
use godot::meta::PackedElement;
use godot::prelude::*;

use crate::engine::gdext::variant_identity::stored_type;

/// The history of a packed array of any type. Each method is given that same array.
pub(super) trait PackedHistory {
    /// Logs under `tick` how the array differs from the mirror.
    fn record(&mut self, array: &Variant, tick: Tick);
    /// Makes the mirror that of `tick`, and returns whether a change was undone.
    fn go_back(&mut self, tick: Tick) -> bool;
    /// Gives the array the mirror's items in place, so that all who hold it see them.
    fn restore(&self, array: &Variant);
    /// Drops what is not needed to go back as far as `oldest`.
    fn forget_before(&mut self, oldest: Tick);
}

/// Starts a history from the array's present items. `None` for any other value.
pub(super) fn history_of(value: &Variant) -> Option<Box<dyn PackedHistory>> {
    // Floats go by their bits, or a NaN would be logged on every tick.
    fn bits<const N: usize>(floats: [f32; N]) -> [u32; N] {
        floats.map(f32::to_bits)
    }
    let of_color = |it: &Color| bits([it.r, it.g, it.b, it.a]);
    Some(match stored_type(value) {
        VariantType::PACKED_BYTE_ARRAY => start(value, u8::eq),
        VariantType::PACKED_INT32_ARRAY => start(value, i32::eq),
        VariantType::PACKED_INT64_ARRAY => start(value, i64::eq),
        VariantType::PACKED_STRING_ARRAY => start(value, |a: &GString, b| a == b),
        VariantType::PACKED_FLOAT32_ARRAY => start(value, |a: &f32, b| a.to_bits() == b.to_bits()),
        VariantType::PACKED_FLOAT64_ARRAY => start(value, |a: &f64, b| a.to_bits() == b.to_bits()),
        VariantType::PACKED_VECTOR2_ARRAY => start(value, |a: &Vector2, b| {
            bits(a.to_array()) == bits(b.to_array())
        }),
        VariantType::PACKED_VECTOR3_ARRAY => start(value, |a: &Vector3, b| {
            bits(a.to_array()) == bits(b.to_array())
        }),
        VariantType::PACKED_VECTOR4_ARRAY => start(value, |a: &Vector4, b| {
            bits(a.to_array()) == bits(b.to_array())
        }),
        VariantType::PACKED_COLOR_ARRAY => start(value, move |a, b| of_color(a) == of_color(b)),
        _ => return None,
    })
}

fn start<T: PackedElement + PartialEq + 'static>(
    array: &Variant,
    is_same: impl Fn(&T, &T) -> bool + 'static,
) -> Box<dyn PackedHistory> {
    Box::new(History {
        mirror: array.to::<PackedArray<T>>().as_slice().to_vec(),
        log: UndoLog::default(),
        is_same,
    })
}

struct History<T, F> {
    /// It is no packed array, since sharing the game's buffer would make each write copy that.
    mirror: Vec<T>,
    /// What undoes each change of `mirror`.
    log: UndoLog<Splice<T>>,
    is_same: F,
}

impl<T: PackedElement + PartialEq, F: Fn(&T, &T) -> bool> PackedHistory for History<T, F> {
    fn record(&mut self, array: &Variant, tick: Tick) {
        let array = array.to::<PackedArray<T>>();
        let items = array.as_slice();
        // Comparing whole slices is many times quicker than finding where they differ.
        if *items != *self.mirror
            && let Some(splice) = Splice::between(&self.mirror, items, &self.is_same)
        {
            self.log.push(tick, splice);
            items.clone_into(&mut self.mirror);
        }
    }

    fn go_back(&mut self, tick: Tick) -> bool {
        let mut has_undone = false;
        while let Some((_, splice)) = self.log.pop_after(tick) {
            splice.undo(&mut self.mirror);
            has_undone = true;
        }
        has_undone
    }

    fn restore(&self, array: &Variant) {
        if *array.to::<PackedArray<T>>().as_slice() != *self.mirror {
            let items = PackedArray::from(&self.mirror[..]);
            array.call("clear", &[]);
            array.call("append_array", &[items.to_variant()]);
        }
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.log.forget_before(oldest);
    }
}
