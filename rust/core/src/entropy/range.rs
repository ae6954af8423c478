//! The arithmetic of the range coder.

use super::Coder;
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
    low: u32,
    range: u32,
}

impl Default for Encoder {
    fn default() -> Self {
        Self {
            out: Vec::new(),
            low: 0,
            range: u32::MAX,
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
        self.raise(TOP - 1);
        self.out.push((self.low >> 24) as u8);
        self.out
    }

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
        }
        bit
    }
}

/// Turns bytes back into bits. Any bytes are safe to give it.
#[derive(Debug, Clone)]
pub struct Decoder<'a> {
    bytes: &'a [u8],
    read: usize,
    code: u32,
    range: u32,
}

impl<'a> Decoder<'a> {
    /// A decoder at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self {
            bytes,
            read: 0,
            code: 0,
            range: u32::MAX,
        };
        (0..4).for_each(|_| decoder.shift_in());
        decoder
    }

    /// Fails unless exactly the given bytes were used.
    pub fn finish(&self) -> Result<()> {
        self.check()?;
        match self.read == self.bytes.len() + IMPLIED_ZEROS {
            true => Ok(()),
            false => Err(Error::malformed("a section has bytes left over")),
        }
    }

    #[inline]
    fn shift_in(&mut self) {
        self.code = self.code << 8 | u32::from(self.bytes.get(self.read).copied().unwrap_or(0));
        self.read += 1;
    }
}

impl Coder for Decoder<'_> {
    #[inline]
    fn bit_with(&mut self, zero: u16, _: bool) -> bool {
        let bound = (self.range >> 16) * u32::from(zero);
        let bit = self.code >= bound;
        if bit {
            self.code -= bound;
            self.range -= bound;
        } else {
            self.range = bound;
        }
        while self.range < TOP {
            self.shift_in();
            self.range <<= 8;
        }
        bit
    }

    #[inline]
    fn check(&self) -> Result<()> {
        match self.read <= self.bytes.len() + IMPLIED_ZEROS {
            true => Ok(()),
            false => Err(ends_early()),
        }
    }
}
