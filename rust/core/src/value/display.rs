//! Values as text for people, in GDScript's notation.

use std::fmt::{Display, Formatter, Result};

use super::Value;

/// Texts are quoted, with control characters escaped.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Nil => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::Name(text) => write!(f, "&{text:?}"),
            Self::NodePath(text) => write!(f, "^{text:?}"),
            Self::Floats(shape, items) => join(f, shape.name(), "()", items),
            Self::Ints(shape, items) => join(f, shape.name(), "()", items),
            Self::Bytes(items) => join(f, "PackedByteArray", "()", items),
            Self::Int64s(items) => join(f, "PackedInt64Array", "()", items),
            Self::Float64s(items) => join(f, "PackedFloat64Array", "()", items),
            Self::Strings(items) => {
                let quoted = items.iter().map(|text| format!("{text:?}"));
                join(f, "PackedStringArray", "()", quoted)
            }
            Self::Array(items) => join(f, "", "[]", items),
            Self::Dictionary(pairs) => {
                let entries = pairs.iter().map(|(key, value)| format!("{key}: {value}"));
                join(f, "", "{}", entries)
            }
        }
    }
}

/// Writes `name`, and then `items` between the two characters of `brackets`.
fn join(
    f: &mut Formatter<'_>,
    name: &str,
    brackets: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> Result {
    let (open, close) = brackets.split_at(1);
    write!(f, "{name}{open}")?;
    for (index, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}
