//! CSV as people save it. Whatever cannot be read for certain is refused with its row and cause.

mod cells;
mod clock;
mod encoding;
mod header;
mod mark;
mod number;
mod rows;
pub(crate) mod text;

pub(crate) use cells::{Kind, PoseCells};
pub(crate) use clock::Clock;
pub(crate) use encoding::decode;
pub(crate) use header::{ANGLE, Header, POSITION, QUATERNION, SCALE, identity};
pub(crate) use mark::decimal_mark;
pub use number::Decimal;
