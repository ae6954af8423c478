//! CSV as people save it. Whatever cannot be read for certain is refused with its row and cause.

mod cells;
mod header;
mod kind;
mod mark;
mod names;
mod number;
mod rows;
pub(crate) mod text;

pub(crate) use cells::{PoseCells, cell_value, number};
pub(crate) use header::TableHeader;
pub(crate) use kind::ColumnKind;
pub(crate) use mark::decimal_mark;
pub use names::ColumnMap;
pub(crate) use names::{ANGLE, POSITION, PREFIX, QUATERNION, SCALE, identity, known_name};
pub use number::DecimalMark;
pub(crate) use rows::line_breaks;
