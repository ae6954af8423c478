//! A file's values as JSON, for `info` and `export`.
//!
//! This goes one way only. Godot's types are not named, so that other programs get plain numbers
//! and arrays.

use ghost_core::Value;
use serde_json::Value as Json;

/// A value as JSON. Math types and packed arrays become arrays of numbers. JSON has no NaN or
/// infinity, so those become strings, and so do a dictionary's keys.
pub fn from_value(value: &Value) -> Json {
    match value {
        Value::Nil => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(number) => float(*number),
        Value::String(text) | Value::Name(text) | Value::NodePath(text) => text.as_str().into(),
        Value::Floats(_, items) => items.iter().map(|&item| float(shortest(item))).collect(),
        Value::Ints(_, items) => items.as_slice().into(),
        Value::Bytes(items) => items.as_slice().into(),
        Value::Int64s(items) => items.as_slice().into(),
        Value::Float64s(items) => items.iter().copied().map(float).collect(),
        Value::Strings(items) => items.as_slice().into(),
        Value::Array(items) => items.iter().map(from_value).collect(),
        Value::Dictionary(pairs) => from_pairs(pairs),
    }
}

/// A dictionary as an object.
pub fn from_pairs(pairs: &[(Value, Value)]) -> Json {
    let key = |key: &Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
    pairs
        .iter()
        .map(|(name, value)| (key(name), from_value(value)))
        .collect()
}

/// The 64-bit float with the digits of `number`: 0.1 rather than 0.10000000149011612.
pub fn shortest(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}

/// A number, or its name if JSON has none for it.
fn float(number: f64) -> Json {
    if number.is_finite() {
        number.into()
    } else {
        number.to_string().into()
    }
}
