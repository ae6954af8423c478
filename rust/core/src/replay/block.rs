//! A run of packed moments.

use super::InputState;
use crate::bytes::{Reader, put, put_bytes};
use crate::{Budget, Error, Result};

/// Up to [`Self::MOMENTS`] moments, range coded.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Block {
    /// In a key block, the state before its first moment: reading can start here, with a fresh
    /// model. Any other block goes on from the one before.
    pub start: Option<InputState>,
    pub moments: u32,
    pub ticks: u32,
    pub bytes: Vec<u8>,
}

impl Block {
    pub const MOMENTS: u32 = 1024;

    pub fn write(&self, out: &mut Vec<u8>) {
        put(out, &(self.moments, self.ticks, self.start.is_some()));
        if let Some(state) = &self.start {
            state.write(out);
        }
        put_bytes(out, &self.bytes);
    }

    pub fn read(reader: &mut Reader<'_>, sources: usize, budget: &mut Budget) -> Result<Self> {
        let (moments, ticks, is_key): (u32, u32, bool) = reader.get()?;
        if !(1..=Self::MOMENTS).contains(&moments) || ticks > moments {
            return Err(Error::malformed("a replay block has an impossible length"));
        }
        let start = is_key.then(|| InputState::read(reader, sources, budget));
        let start = start.transpose()?;
        let bytes: &[u8] = reader.get()?;
        budget.charge_block(2 * size_of::<Self>() + bytes.len())?;
        Ok(Self {
            start,
            moments,
            ticks,
            bytes: bytes.to_vec(),
        })
    }
}
