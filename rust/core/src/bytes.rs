//! Postcard encoding, read so that no count is believed before it is checked.

use serde::{Deserialize, Serialize};

use crate::{Budget, Error, Result};

/// Appends `item` in postcard's encoding.
pub fn put<T: Serialize + ?Sized>(out: &mut Vec<u8>, item: &T) {
    // Postcard fails only on a sequence of unknown length, which no wire type has.
    if let Ok(longer) = postcard::to_extend(item, std::mem::take(out)) {
        *out = longer;
    }
}

/// Appends a length and then the bytes.
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, &bytes.len());
    out.extend_from_slice(bytes);
}

/// Reads items one after another from a slice.
#[derive(Debug, Clone)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// What has not been read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Reads one item. `T` must not allocate or recurse: use numbers, `&str`, `&[u8]` and structs
    /// of these, and read lists with [`list`](Self::list).
    pub fn get<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let (item, rest) = postcard::take_from_bytes(self.rest).map_err(|error| match error {
            postcard::Error::DeserializeUnexpectedEnd => ends_early(),
            postcard::Error::DeserializeBadUtf8 => Error::malformed("a text is not UTF-8"),
            _ => Error::malformed("a field has an impossible value"),
        })?;
        self.rest = rest;
        Ok(item)
    }

    /// Reads exactly `count` bytes.
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(count).ok_or_else(ends_early)?;
        self.rest = rest;
        Ok(taken)
    }

    /// Reads a count of items that take at least `min_bytes` each, and checks that they can be there.
    pub fn count(&mut self, min_bytes: usize) -> Result<usize> {
        let count: u64 = self.get()?;
        check_count(count, (self.rest.len() / min_bytes.max(1)) as u64)
    }

    /// Reads a name. Longer content is read as bytes or as a value.
    pub fn string(&mut self, budget: &mut Budget) -> Result<String> {
        let text: &str = self.get()?;
        budget.charge_name(text)?;
        Ok(text.to_owned())
    }

    /// Reads a count, then that many items of at least one byte each.
    pub fn list<T>(
        &mut self,
        budget: &mut Budget,
        mut item: impl FnMut(&mut Self, &mut Budget) -> Result<T>,
    ) -> Result<Vec<T>> {
        let count = self.count(1)?;
        let mut items = budget.vec(count)?;
        for _ in 0..count {
            items.push(item(self, budget)?);
        }
        Ok(items)
    }

    /// Fails unless everything was read.
    pub fn finish(&self) -> Result<()> {
        match self.rest {
            [] => Ok(()),
            _ => Err(Error::malformed("a section has bytes left over")),
        }
    }
}

/// Accepts a count from a file if it is at most `possible`, the number that its bytes can hold.
pub fn check_count(count: u64, possible: u64) -> Result<usize> {
    match usize::try_from(count) {
        Ok(fitting) if count <= possible => Ok(fitting),
        _ => Err(Error::malformed(format!(
            "a count of {count} is more than its bytes hold"
        ))),
    }
}

/// The error for a section whose content stops before its counts say.
pub fn ends_early() -> Error {
    Error::malformed("a section ends before its content does")
}
