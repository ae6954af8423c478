//! The range coder gives back what it was given.

use ghost_core::entropy::{Bit, Coder, Decoder, Encoder, Signed};
use proptest::prelude::*;

use crate::runs::seeded;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn numbers_come_back_from_exactly_their_bytes(
        numbers in prop::collection::vec(prop_oneof![any::<i64>(), -3..3i64, Just(i64::MIN)], 0..200),
    ) {
        let (mut encoder, mut model) = (Encoder::default(), Signed::default());
        for &number in &numbers {
            prop_assert_eq!(model.code(&mut encoder, number), number);
        }
        let bytes = encoder.finish();
        let (mut decoder, mut model) = (Decoder::new(&bytes), Signed::default());
        let decoded: Vec<i64> = numbers.iter().map(|_| model.code(&mut decoder, 0)).collect();
        prop_assert_eq!(decoded, numbers);
        prop_assert_eq!(decoder.finish(), Ok(()));
    }
}

#[test]
fn a_few_bytes_cannot_stand_for_endless_bits() {
    // It follows from how sure a `Bit` may become.
    const MAX_BITS_PER_BYTE: u64 = 5_700;
    for byte in [0x00, 0xff] {
        let bytes = [byte; 100];
        let (mut decoder, mut model) = (Decoder::new(&bytes), Bit::default());
        let mut bits = 0;
        while decoder.check().is_ok() {
            decoder.bit(&mut model, false);
            bits += 1;
            assert!(bits <= 101 * MAX_BITS_PER_BYTE);
        }
    }
}
