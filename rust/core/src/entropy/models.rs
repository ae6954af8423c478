//! Adaptive models of bits and numbers.
//!
//! An encoder and a decoder begin with the same models and teach them the same bits, so no table is
//! stored.

use super::{Coder, ONE, bit_length};

/// The learned chance of one bit. It moves fast at first, since most files are tiny.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bit {
    /// The chance of a 0, out of [`ONE`]. It stays [`Self::FLOOR`] away from both ends.
    zero: u16,
    /// A byte would do. But it would leave a gap, and LLVM takes many minutes over the code that
    /// fills our tables if their stores do not join up.
    seen: u16,
}

impl Default for Bit {
    fn default() -> Self {
        Self {
            zero: (ONE / 2) as u16,
            seen: 0,
        }
    }
}

impl Bit {
    /// The least chance of either outcome. It bounds how much work one byte can cause.
    const FLOOR: u32 = 64;
    /// After this many bits the rate of learning stops falling.
    const MEMORY: u16 = 62;

    /// The chance of a 0, out of 65,536.
    #[inline]
    pub fn zero(self) -> u16 {
        self.zero
    }

    /// How many bits it has learned from, up to its memory.
    #[inline]
    pub fn seen(self) -> u16 {
        self.seen
    }

    /// Moves the chance towards `bit`.
    #[inline]
    pub fn learn(&mut self, bit: bool) {
        /// The share of the way that the chance moves, by the bits seen: a half, a third, a quarter.
        /// That makes it their mean, until the rate stops falling and old bits begin to fade.
        const RATES: [u16; Bit::MEMORY as usize + 1] = {
            let mut rates = [0; Bit::MEMORY as usize + 1];
            let mut seen = 0;
            while seen < rates.len() {
                rates[seen] = (ONE / (seen as u32 + 2)) as u16;
                seen += 1;
            }
            rates
        };
        let rate = u32::from(RATES[usize::from(self.seen)]);
        let zero = u32::from(self.zero);
        self.zero = match bit {
            true => zero - (((zero - Self::FLOOR) * rate) >> 16),
            false => zero + (((ONE - Self::FLOOR - zero) * rate) >> 16),
        } as u16;
        self.seen = (self.seen + 1).min(Self::MEMORY);
    }
}

/// A model of unsigned numbers: their bit length in unary, then the bits below the highest.
#[derive(Debug, Clone, Default)]
pub struct Number {
    /// For each length, whether the number has more bits than that.
    longer: [Bit; Self::LENGTHS],
    /// For each length, a tree over the two bits below the highest. Lower bits are raw.
    digits: [[Bit; 3]; Self::LENGTHS],
}

impl Number {
    /// Lengths from this one on share their models.
    const LENGTHS: usize = 32;

    /// Codes any number.
    #[inline]
    pub fn code(&mut self, coder: &mut impl Coder, value: u64) -> u64 {
        let wanted = bit_length(value);
        let row = |length: u32| (length as usize).min(Self::LENGTHS - 1);
        let mut length = 0;
        while length < u64::BITS && coder.bit(&mut self.longer[row(length)], length < wanted) {
            length += 1;
        }
        if length == 0 {
            return 0;
        }
        // The highest bit is 1 in any number of this length, and is not coded.
        let (mut high, mut left) = (1, length - 1);
        while left > 0 && high < 4 {
            left -= 1;
            let model = &mut self.digits[row(length)][high as usize - 1];
            high = high << 1 | u64::from(coder.bit(model, value >> left & 1 == 1));
        }
        high << left | coder.raw(left, value)
    }
}

/// A model of signed numbers: the magnitude, then a sign unless it is zero.
#[derive(Debug, Clone, Default)]
pub struct Signed {
    magnitude: Number,
    negative: Bit,
}

impl Signed {
    /// Codes any number.
    #[inline]
    pub fn code(&mut self, coder: &mut impl Coder, value: i64) -> i64 {
        // The lowest `i64` has no positive twin, and wraps to itself both ways.
        let magnitude = self.magnitude.code(coder, value.unsigned_abs()) as i64;
        if magnitude != 0 && coder.bit(&mut self.negative, value < 0) {
            magnitude.wrapping_neg()
        } else {
            magnitude
        }
    }
}
