//! Recordings as dictionaries: ours, which survive JSON exactly, and the original addon's.
//!
//! Ours carries the bytes of a file, and is read and written here. The original addon's is only
//! read, by `original`. Either comes in through [`Dictionary`], and [`notation`] parses the text
//! that `var_to_str` writes.

pub mod notation;
mod original;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::replay::Replay;
use crate::{Error, Limits, Result, Value};

const FORMAT: &str = "ghost_replay";

/// A dictionary that is read a piece at a time, since the original addon's take megabytes for each
/// minute.
pub trait Dictionary {
    /// The value of a key, if it has one.
    fn value(&self, key: &str) -> Option<Result<Value>>;

    /// The items of a key's array, if it has one.
    fn items(&self, key: &str) -> Option<impl Iterator<Item = Result<Value>>>;
}

impl Dictionary for Value {
    fn value(&self, key: &str) -> Option<Result<Value>> {
        entry(self, key).cloned().map(Ok)
    }

    fn items(&self, key: &str) -> Option<impl Iterator<Item = Result<Value>>> {
        match entry(self, key)? {
            Self::Array(items) => Some(items.iter().cloned().map(Ok)),
            _ => None,
        }
    }
}

/// A replay as a dictionary of two strings. JSON rounds floats and large integers, and turns
/// vectors into text, so the file's own bytes are carried instead, checksums included.
pub fn to_dictionary(replay: &Replay, limits: &Limits) -> Result<Vec<(Value, Value)>> {
    let data = BASE64_STANDARD.encode(replay.to_bytes(limits)?);
    Ok(vec![
        ("format".into(), FORMAT.into()),
        ("data".into(), Value::String(data)),
    ])
}

/// Reads a dictionary of ours or of the original addon's. Those do not hold their tick rate, and
/// get `tick_rate`. Keys that the game has added are ignored.
pub fn from_dictionary(
    dictionary: &impl Dictionary,
    tick_rate: u32,
    limits: &Limits,
) -> Result<Replay> {
    let text = |key| -> Result<Option<String>> {
        let value = dictionary.value(key).transpose()?;
        Ok(value.and_then(|value| value.as_str().map(str::to_owned)))
    };
    if text("format").is_ok_and(|format| format.as_deref() == Some(FORMAT)) {
        let data =
            text("data")?.ok_or_else(|| Error::malformed("data is missing, or is not text"))?;
        limits.check_file_bytes(data.len() as u64 / 4 * 3)?;
        match BASE64_STANDARD.decode(data) {
            Ok(bytes) => Replay::from_bytes(&bytes, limits),
            Err(_) => Err(Error::malformed(
                "data is not Base64 text: it was cut short or altered",
            )),
        }
    } else if original::is_one(dictionary) {
        original::read(dictionary, tick_rate, limits)
    } else {
        let cause = "the dictionary is not a recording: it has neither the format \"ghost_replay\" \
                     nor the keys of the original SReplay addon";
        Err(Error::Invalid(cause.into()))
    }
}

fn entry<'a>(dictionary: &'a Value, key: &str) -> Option<&'a Value> {
    let Value::Dictionary(pairs) = dictionary else {
        return None;
    };
    let pair = pairs.iter().find(|(name, _)| name.as_str() == Some(key));
    pair.map(|(_, value)| value)
}
