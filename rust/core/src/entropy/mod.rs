//! An adaptive binary range coder, in integers alone so that it is the same on every platform.
//!
//! `range` turns bits of a known chance into bytes and back. `models` learn those chances as they go,
//! and spell numbers as bits. Any change to either changes what released files mean.
//!
//! [`Coder`] is implemented by both directions: a model is written once, as a function that takes the
//! value to encode and returns the value that was coded. A decoder ignores the argument.

mod models;
mod range;

pub use models::{Bit, Number, Signed};
pub use range::{Decoder, DecoderState, Encoder};

/// The scale of a probability.
const ONE: u32 = 1 << 16;

/// How many bits a number takes without its leading zeros; 0 for 0.
#[inline]
pub(crate) fn bit_length(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// How much a coder has done, which is the same in both directions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CodingCounts {
    /// The bits that were coded.
    pub bits: u64,
    /// The bytes of code that they took.
    pub bytes: u64,
}

/// One direction of the range coder.
pub trait Coder {
    /// Codes a bit whose chance of being 0 is `zero` / 65,536. `zero` must not be 0.
    fn bit_with(&mut self, zero: u16, bit: bool) -> bool;

    /// What it has done since the last call.
    fn take_counts(&mut self) -> CodingCounts;

    /// Whether a decoder has run out of bytes. It then gives made-up bits, so every loop whose
    /// length comes from a file must call this.
    fn check(&self) -> crate::Result<()> {
        Ok(())
    }

    /// Codes a bit and teaches it to `model`.
    #[inline]
    fn bit(&mut self, model: &mut Bit, bit: bool) -> bool {
        let bit = self.bit_with(model.zero(), bit);
        model.learn(bit);
        bit
    }

    /// Codes the low `count` bits of `value`, highest first, at one bit each.
    #[inline]
    fn raw(&mut self, count: u32, value: u64) -> u64 {
        (0..count).rev().fold(0, |high, place| {
            high << 1 | u64::from(self.bit_with((ONE / 2) as u16, value >> place & 1 == 1))
        })
    }
}
