//! Leaves the cells of a large tile map out of a copy that is made in slices.

use ghost_core::ghost::tiles::CellLayout;
use godot::prelude::*;

use crate::scene::SceneBlueprint;

/// Four thousand cells, at twelve bytes each.
const MOST_BYTES_AT_ONCE: usize = 12 * 4000;

/// The cells of one layer, which its copy has not been given.
#[derive(Clone)]
pub(crate) struct LateCells {
    /// Its number in a `TileMap`, and 0 in a `TileMapLayer`.
    pub(crate) layer: i32,
    pub(crate) bytes: PackedByteArray,
    /// Setting this property to `value` gives it all of them.
    pub(crate) property: StringName,
    pub(crate) value: Variant,
}

impl LateCells {
    /// If `value` is the cells of a large layer of `part`, takes them and leaves an empty list. That is
    /// still to be set, as a `TileMap` gains its layers by that.
    pub(super) fn take(
        part: &SceneBlueprint,
        property: &StringName,
        value: &mut Variant,
    ) -> Option<Self> {
        /// A `TileMap`'s cells are laid out otherwise in a scene of Godot 3.
        const PRESENT_FORMAT: i64 = 2;
        let (layer, bytes, empty) = match value.get_type() {
            VariantType::PACKED_BYTE_ARRAY if part.is("TileMapLayer") => {
                (0, value.to(), PackedByteArray::new().to_variant())
            }
            VariantType::PACKED_INT32_ARRAY
                if part.is("TileMap") && part.property("format") == PRESENT_FORMAT.to_variant() =>
            {
                let bytes = value.to::<PackedInt32Array>().to_byte_array();
                (
                    CellLayout::TileMap.layer_in(&property.to_string())?,
                    bytes,
                    PackedInt32Array::new().to_variant(),
                )
            }
            _ => return None,
        };
        (bytes.len() > MOST_BYTES_AT_ONCE).then(|| Self {
            layer,
            bytes,
            property: property.clone(),
            value: std::mem::replace(value, empty),
        })
    }
}
