//! Numbers coded under three contexts at once, from the most general to the most particular.
//!
//! A ghost has only hundreds of numbers, too few to learn many contexts one by one. So a context
//! that has seen little leans on the more general ones.

use crate::entropy::{Bit, Coder, bit_length};

/// How many bits of evidence the more general contexts count for, against a broad or a narrow one.
const BROAD_LEAN: u32 = 6;
const NARROW_LEAN: u32 = 10;
/// Each table has two to this power models. Contexts whose hashes collide share one.
const TABLE_BITS: u32 = 13;

/// What is known before a number is coded.
#[derive(Debug, Clone, Copy)]
pub(super) struct Context {
    /// Which number it is. Its model lasts for the whole ghost.
    pub field: u32,
    /// Their models last for one component or channel.
    pub broad: u32,
    pub narrow: u32,
}

/// Models found by a hash of their context.
#[derive(Debug)]
pub(super) struct ContextModels {
    /// Those that last for the whole file.
    ghost: Vec<Bit>,
    /// Those that are forgotten with each component or channel.
    local: Vec<Bit>,
}

impl Default for ContextModels {
    fn default() -> Self {
        let table = vec![Bit::default(); 1 << TABLE_BITS];
        Self {
            ghost: table.clone(),
            local: table,
        }
    }
}

impl ContextModels {
    /// Starts the next component or channel.
    pub fn forget_local(&mut self) {
        self.local.fill(Bit::default());
    }

    /// Codes a number as its bit length in unary, then the bits below the highest.
    pub fn number(&mut self, coder: &mut impl Coder, context: Context, value: u64) -> u64 {
        let hashes = Self::hashes(context);
        let wanted = bit_length(value);
        let mut length = 0;
        while length < u64::BITS && self.bit(coder, hashes, 1 + length, length < wanted) {
            length += 1;
        }
        if length == 0 {
            return 0;
        }
        // The lower bits of a large number are as good as random, and are stored as they are.
        let modelled = if length <= 5 { length - 1 } else { 1 };
        let mut high = 1;
        for place in (length - 1 - modelled..length - 1).rev() {
            let bit = self.bit(
                coder,
                hashes,
                64 + 16 * length + high as u32,
                value >> place & 1 == 1,
            );
            high = high << 1 | u64::from(bit);
        }
        let left = length - 1 - modelled;
        high << left | coder.raw(left, value)
    }

    /// Codes a magnitude, then a sign unless it is zero.
    pub fn signed(&mut self, coder: &mut impl Coder, context: Context, value: i64) -> i64 {
        let magnitude = self.number(coder, context, value.unsigned_abs()) as i64;
        match magnitude != 0 && self.bit(coder, Self::hashes(context), 0, value < 0) {
            true => magnitude.wrapping_neg(),
            false => magnitude,
        }
    }

    /// The hashes of the three contexts, the most general first.
    fn hashes(
        Context {
            field,
            broad,
            narrow,
        }: Context,
    ) -> [u32; 3] {
        let hash = |seed: u32, next: u32| {
            (seed.rotate_left(16) ^ next)
                .wrapping_add(1)
                .wrapping_mul(0x9E37_79B1)
        };
        let of_field = hash(0, field);
        let of_broad = hash(of_field, broad);
        [of_field, of_broad, hash(of_broad, narrow)]
    }

    /// Codes one bit under the blend of its three models, and has each learn it. `node` says which bit
    /// of a number it is.
    #[inline]
    fn bit(&mut self, coder: &mut impl Coder, hashes: [u32; 3], node: u32, bit: bool) -> bool {
        let [field, broad, narrow] = hashes
            .map(|hash| ((hash ^ node).wrapping_mul(0x85EB_CA6B) >> (32 - TABLE_BITS)) as usize);
        let lean = |general: u32, model: Bit, weight: u32| {
            let seen = u32::from(model.seen());
            divide(
                general * weight + u32::from(model.zero()) * seen,
                weight + seen,
            )
        };
        let zero = lean(
            lean(
                self.ghost[field].zero().into(),
                self.local[broad],
                BROAD_LEAN,
            ),
            self.local[narrow],
            NARROW_LEAN,
        );
        let bit = coder.bit_with(zero as u16, bit);
        self.ghost[field].learn(bit);
        self.local[broad].learn(bit);
        self.local[narrow].learn(bit);
        bit
    }
}

/// `sum / weight`, for a weight below 128 and a sum below 2^24. Two real divisions would be most of
/// the time of a bit.
#[inline]
fn divide(sum: u32, weight: u32) -> u32 {
    const RECIPROCALS: [u64; 128] = {
        let (mut table, mut weight) = ([0; 128], 1);
        while weight < table.len() {
            table[weight] = (1u64 << 32).div_ceil(weight as u64);
            weight += 1;
        }
        table
    };
    ((u64::from(sum) * RECIPROCALS[weight as usize % 128]) >> 32) as u32
}

#[cfg(test)]
mod tests {
    #[test]
    fn dividing_by_the_table_is_exact() {
        for weight in 1..128 {
            for sum in (0..300).chain((1 << 24) - 300..1 << 24) {
                assert_eq!(super::divide(sum, weight), sum / weight);
            }
        }
    }
}
