//! A run of packed moments.

use super::InputState;
use super::codec::{Model, Names};
use super::{Moment, MomentKind};
use crate::bytes::{Reader, put, put_bytes};
use crate::entropy::Decoder;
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
    /// Playback unpacks a block at once, so this bounds its hitch.
    pub const MOMENTS: u32 = 1024;

    /// What a reader charges for setting up a fresh model.
    pub const KEY_CHARGE: usize = 2048;

    pub fn write(&self, out: &mut Vec<u8>) {
        put(out, &(self.moments, self.ticks, self.start.is_some()));
        if let Some(state) = &self.start {
            state.write(out);
        }
        put_bytes(out, &self.bytes);
    }

    pub fn read(reader: &mut Reader<'_>, slots: usize, budget: &mut Budget) -> Result<Self> {
        let (moments, ticks, is_key): (u32, u32, bool) = reader.get()?;
        if !(1..=Self::MOMENTS).contains(&moments) || ticks > moments {
            return Err(Error::malformed("a replay block has an impossible length"));
        }
        let start = is_key.then(|| InputState::read(reader, slots, budget));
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

    /// Hands each moment to `visit`, which may take its content.
    pub fn unpack(
        &self,
        model: &mut Model,
        names: Names,
        budget: &mut Budget,
        mut visit: impl FnMut(&mut Moment),
    ) -> Result<()> {
        if self.start.is_some() {
            budget.charge(Self::KEY_CHARGE)?;
            *model = Model::default();
        }
        model.start_block();
        let mut decoder = Decoder::new(&self.bytes);
        let (mut moment, mut ticks) = (Moment::default(), 0);
        for _ in 0..self.moments {
            moment.reset(MomentKind::Tick);
            model.moment(&mut decoder, &mut moment, names, budget)?;
            ticks += u32::from(moment.kind == MomentKind::Tick);
            visit(&mut moment);
        }
        if ticks != self.ticks {
            return Err(Error::malformed("a replay block miscounts its ticks"));
        }
        decoder.finish()
    }
}
