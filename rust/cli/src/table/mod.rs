//! CSV as people save it. Whatever cannot be read for certain is refused with its row and cause.
//!
//! `rows` splits the text into cells. `header` finds the row that has the `names` we need, and with
//! it the separator. `mark` settles how the table writes a `number`, and `kind` gives the type of
//! any other column. `text` is how a cell holds a string, for export too.

mod header;
mod kind;
mod mark;
mod names;
mod number;
mod rows;
pub(crate) mod text;

pub(crate) use header::TableHeader;
pub(crate) use kind::ColumnKind;
pub(crate) use mark::decimal_mark;
pub use names::ColumnMap;
pub(crate) use names::{
    ANGLE, EULER, POSITION, PREFIX, QUATERNION, SCALE, identity, is_named, known_name,
};
pub use number::DecimalMark;
pub(crate) use rows::{Row, line_breaks};
