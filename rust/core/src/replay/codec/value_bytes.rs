//! Packing the bytes of a captured value or a snapshot.

use crate::Result;
use crate::entropy::{Bit, Coder};

/// The node of the tree that codes a byte's highest bit.
const ROOT: usize = 1;

/// Codes a value's bytes, each as the one at its place in the last value or else bit by bit.
#[derive(Debug, Clone)]
pub struct ByteModels {
    /// By the byte's offset modulo 4, and whether each of the two before it was the same.
    same: [[Bit; 4]; 4],
    /// A binary tree over a byte's bits.
    tree: [Bit; 256],
}

impl Default for ByteModels {
    fn default() -> Self {
        Self {
            same: Default::default(),
            tree: [Bit::default(); 256],
        }
    }
}

impl ByteModels {
    /// Codes `length` bytes, and leaves them in `bytes`. `old` are those of the last value.
    /// `check` is asked every so often whether to go on.
    pub fn code<C: Coder>(
        &mut self,
        coder: &mut C,
        bytes: &mut Vec<u8>,
        length: usize,
        old: &[u8],
        mut check: impl FnMut(&mut C) -> Result<()>,
    ) -> Result<()> {
        /// The list grows piece by piece, so that a length alone takes no memory. A multiple of 4.
        const PIECE: usize = 4096;
        let mut matches = 0;
        for start in (0..length).step_by(PIECE) {
            let end = length.min(start + PIECE);
            bytes.resize(bytes.len().max(end), 0);
            let old = old.get(start..).unwrap_or_default();
            matches = self.code_piece(coder, &mut bytes[start..end], old, matches);
            check(coder)?;
        }
        bytes.truncate(length);
        Ok(())
    }

    /// Nearly all the time of loading a replay with snapshots is spent here. As a function of its
    /// own that calls nothing, it keeps the coder's state in registers.
    #[inline(never)]
    fn code_piece(
        &mut self,
        coder: &mut impl Coder,
        bytes: &mut [u8],
        old: &[u8],
        mut matches: usize,
    ) -> usize {
        let (compared, beyond) = bytes.split_at_mut(bytes.len().min(old.len()));
        for (at, (byte, &old)) in compared.iter_mut().zip(old).enumerate() {
            let is_same = coder.bit(&mut self.same[at % 4][matches & 3], old == *byte);
            if is_same {
                (*byte, matches) = (old, matches << 1 | 1);
            } else {
                (*byte, matches) = (self.code_bits(coder, *byte, ROOT), matches << 1);
            }
        }
        for piece in beyond.chunks_mut(256) {
            piece[0] = self.code_bits(coder, piece[0], ROOT);
            let done = 1 + self.code_run(coder, piece[0], &mut piece[1..]);
            for byte in &mut piece[done..] {
                *byte = self.code_bits(coder, *byte, ROOT);
            }
        }
        matches & 3
    }

    /// Codes the bits of `byte` that lie below `node` in the tree.
    #[inline(always)]
    fn code_bits(&mut self, coder: &mut impl Coder, byte: u8, mut node: usize) -> u8 {
        for place in (0..8 - node.ilog2()).rev() {
            let bit = coder.bit(&mut self.tree[node & 255], byte >> place & 1 == 1);
            node = node << 1 | usize::from(bit);
        }
        node as u8
    }

    /// A quicker way to the same code, once the tree has nothing more to learn from `repeated`. A run
    /// of one byte takes next to no room, so it is how a small file would ask for the most time.
    /// Returns how many bytes it coded, of which only the last can be another.
    #[inline(always)]
    fn code_run(&mut self, coder: &mut impl Coder, repeated: u8, bytes: &mut [u8]) -> usize {
        let path = [7, 6, 5, 4, 3, 2, 1, 0].map(|place| {
            let node = (256 | usize::from(repeated)) >> (place + 1);
            (place, node, self.tree[node], repeated >> place & 1 == 1)
        });
        let is_settled = |&(_, _, model, bit): &(_, _, Bit, bool)| {
            let mut taught = model;
            taught.learn(bit);
            taught == model
        };
        if !path.iter().all(is_settled) {
            return 0;
        }
        for (at, byte) in bytes.iter_mut().enumerate() {
            for (place, node, model, expected) in path {
                if coder.bit_with(model.zero(), *byte >> place & 1 == 1) != expected {
                    self.tree[node].learn(!expected);
                    *byte = self.code_bits(coder, *byte, node << 1 | usize::from(!expected));
                    return at + 1;
                }
            }
            *byte = repeated;
        }
        bytes.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::entropy::{Decoder, Encoder};

    #[test]
    fn runs_have_the_code_that_bit_by_bit_gives() {
        let runs = [
            (0, 3000),
            (1, 1),
            (0, 2000),
            (0xa5, 9000),
            (0x25, 2),
            (255, 5000),
        ];
        let bytes = runs.map(|(byte, count)| vec![byte; count]).concat();
        let (mut plain, mut models) = (Encoder::default(), ByteModels::default());
        for &byte in &bytes {
            models.code_bits(&mut plain, byte, ROOT);
        }
        let mut quick = Encoder::default();
        (ByteModels::default().code(&mut quick, &mut bytes.clone(), bytes.len(), &[], |it| {
            it.check()
        }))
        .unwrap();
        let code = quick.finish();
        assert_eq!(code, plain.finish());

        let (mut decoder, mut decoded) = (Decoder::new(&code), Vec::new());
        (ByteModels::default().code(&mut decoder, &mut decoded, bytes.len(), &[], |it| {
            it.check()
        }))
        .unwrap();
        assert_eq!(decoded, bytes);
    }
}
