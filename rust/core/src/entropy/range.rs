//! The arithmetic of the range coder.
//!
//! The bytes are one long fraction, and each bit narrows the interval that it must lie in, by its
//! chance. Only the next 32 bits of that interval are kept. Whenever it has become too narrow to be
//! split finely, its top byte is settled and shifted out.

use super::{Coder, CodingCounts};
use crate::bytes::ends_early;
use crate::{Error, Result};

/// A byte is shifted out whenever the range falls below this.
const TOP: u32 = 1 << 24;

/// A decoder reads four bytes ahead, and an encoder writes only the first of its last four.
const IMPLIED_ZEROS: usize = 3;

/// Turns bits into bytes.
#[derive(Debug, Clone)]
pub struct Encoder {
    out: Vec<u8>,
    /// The lower end of the interval, below the bytes that are in `out`.
    low: u32,
    /// Its width, which between two bits is at least [`TOP`].
    range: u32,
    counts: CodingCounts,
}

impl Default for Encoder {
    fn default() -> Self {
        Self {
            out: Vec::new(),
            low: 0,
            range: u32::MAX,
            counts: CodingCounts::default(),
        }
    }
}

impl Encoder {
    /// How many bytes [`finish`](Self::finish) would return.
    pub fn size(&self) -> usize {
        self.out.len() + 1
    }

    /// The coded bytes.
    pub fn finish(mut self) -> Vec<u8> {
        // Rounded up to one more byte and then zeros, the fraction still lies within the interval.
        self.raise(TOP - 1);
        self.out.push((self.low >> 24) as u8);
        self.out
    }

    /// Moves the lower end up. A carry goes on into the bytes that were shifted out.
    #[inline]
    fn raise(&mut self, by: u32) {
        let (low, carry) = self.low.overflowing_add(by);
        self.low = low;
        if carry {
            for byte in self.out.iter_mut().rev() {
                *byte = byte.wrapping_add(1);
                if *byte != 0 {
                    break;
                }
            }
        }
    }
}

impl Coder for Encoder {
    #[inline]
    fn bit_with(&mut self, zero: u16, bit: bool) -> bool {
        let bound = (self.range >> 16) * u32::from(zero);
        if bit {
            self.raise(bound);
            self.range -= bound;
        } else {
            self.range = bound;
        }
        while self.range < TOP {
            self.out.push((self.low >> 24) as u8);
            self.low <<= 8;
            self.range <<= 8;
            self.counts.bytes += 1;
        }
        self.counts.bits += 1;
        bit
    }

    #[inline]
    fn take_counts(&mut self) -> CodingCounts {
        std::mem::take(&mut self.counts)
    }
}

/// Where a [`Decoder`] is, apart from its bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct DecoderState {
    /// How many bytes have been shifted in, with the zeros that are made up after the last.
    read: usize,
    /// How far the fraction lies above the interval's lower end.
    code: u32,
    range: u32,
}

/// Turns bytes back into bits. Any bytes are safe to give it.
#[derive(Debug, Clone)]
pub struct Decoder<'a> {
    bytes: &'a [u8],
    state: DecoderState,
    counts: CodingCounts,
}

impl<'a> Decoder<'a> {
    /// A decoder at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        let start = DecoderState {
            range: u32::MAX,
            ..DecoderState::default()
        };
        let mut decoder = Self::resume(bytes, start);
        (0..4).for_each(|_| decoder.shift_in());
        decoder
    }

    /// A decoder that goes on from the [`state`](Self::state) of another with the same bytes.
    #[inline]
    pub fn resume(bytes: &'a [u8], state: DecoderState) -> Self {
        Self {
            bytes,
            state,
            counts: CodingCounts::default(),
        }
    }

    /// Where it is.
    #[inline]
    pub fn state(&self) -> DecoderState {
        self.state
    }

    /// Fails unless exactly the given bytes were used.
    pub fn finish(&self) -> Result<()> {
        self.check()?;
        match self.state.read == self.bytes.len() + IMPLIED_ZEROS {
            true => Ok(()),
            false => Err(Error::malformed("a section has bytes left over")),
        }
    }

    /// Past the end it reads zeros, so that no bit needs a check. [`Coder::check`] tells of that.
    #[inline]
    fn shift_in(&mut self) {
        let DecoderState { read, code, .. } = &mut self.state;
        *code = *code << 8 | u32::from(self.bytes.get(*read).copied().unwrap_or(0));
        *read += 1;
    }
}

impl Coder for Decoder<'_> {
    #[inline]
    fn bit_with(&mut self, zero: u16, _: bool) -> bool {
        let DecoderState { code, range, .. } = &mut self.state;
        let bound = (*range >> 16) * u32::from(zero);
        let bit = *code >= bound;
        if bit {
            *code -= bound;
            *range -= bound;
        } else {
            *range = bound;
        }
        while self.state.range < TOP {
            self.shift_in();
            self.state.range <<= 8;
            self.counts.bytes += 1;
        }
        self.counts.bits += 1;
        bit
    }

    #[inline]
    fn take_counts(&mut self) -> CodingCounts {
        std::mem::take(&mut self.counts)
    }

    #[inline]
    fn check(&self) -> Result<()> {
        match self.state.read <= self.bytes.len() + IMPLIED_ZEROS {
            true => Ok(()),
            false => Err(ends_early()),
        }
    }
}
