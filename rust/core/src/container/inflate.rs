//! Inflating a section within the limits.
//!
//! The memory is charged before it is taken, from the length that the section states. The time is
//! charged block by block, so that a file cannot stall the game with a stream that gives little.

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use crate::bytes::{Reader, check_count};
use crate::{Budget, Error, Result};

/// Deflate cannot expand its input by more than this.
const MAX_RATIO: u64 = 1032;
/// Charged for each section, so that a file cannot have any number of them for nothing.
const SETUP_BYTES: usize = 1024;

/// The [work](crate::Limits::WORK) of a block's tables. A block can be as short as ten bits, so a
/// stream's length alone does not bound its time.
const BLOCK_WORK: u64 = 10_000;
/// The work of decoding one byte of the stream, beside that of the bytes which it gives.
const PACKED_BYTE_WORK: u64 = 5;

/// The content of a section that holds a length and then a raw deflate stream.
pub(super) fn inflate(content: &[u8], budget: &mut Budget) -> Result<Vec<u8>> {
    const FLAGS: u32 = TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF | TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY;
    let mut reader = Reader::new(content);
    let length: u64 = reader.get()?;
    let mut packed = reader.rest();
    budget.charge(usize::try_from(length).unwrap_or(usize::MAX))?;
    budget.charge(SETUP_BYTES)?;
    let length = check_count(length, packed.len() as u64 * MAX_RATIO)?;
    budget.keep(length)?;
    budget.spend_work(length as u64 + packed.len() as u64 * PACKED_BYTE_WORK)?;

    let (mut out, mut filled) = (vec![0; length], 0);
    let mut inflater = DecompressorOxide::new();
    loop {
        budget.spend_work(BLOCK_WORK)?;
        let (status, read, written) = decompress(&mut inflater, packed, &mut out, filled, FLAGS);
        (packed, filled) = (&packed[read..], filled + written);
        match status {
            TINFLStatus::BlockBoundary => {}
            TINFLStatus::Done if filled == length && packed.is_empty() => return Ok(out),
            _ => {
                return Err(Error::malformed(
                    "a section does not inflate to its stated size",
                ));
            }
        }
    }
}
