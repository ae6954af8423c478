//! Replays that no recorder would write. The example `worst_cases` uses these too.

use ghost_core::bytes::{put, put_bytes};
use ghost_core::container::{Container, FileWriter};
use ghost_core::entropy::{Bit, Coder, Encoder, Number, Signed};
use ghost_core::replay::Replay;
use ghost_core::{Budget, Limits};

pub const BLOCKS: u8 = 18;

/// The blocks of a replay, as its file has them.
pub fn blocks_of(replay: &Replay) -> Vec<u8> {
    let file = replay.to_bytes(&Limits::FORMAT).unwrap();
    let container = Container::read(&file, &mut Budget::new(&Limits::FORMAT)).unwrap();
    container.only(BLOCKS).unwrap().to_vec()
}

/// The file of `replay`, with more blocks after its own.
pub fn with_blocks(replay: &Replay, blocks: &[u8]) -> Vec<u8> {
    let mut writer = FileWriter::default();
    replay.write(&mut writer);
    writer.stored(BLOCKS, blocks);
    writer.finish(&replay.header(), &Limits::FORMAT).unwrap()
}

/// A key block of one tick, whose snapshot has these bytes.
pub fn snapshot_block(value: &[u8]) -> Vec<u8> {
    const SNAPSHOT_SHAPE: u64 = 64;
    let mut coder = Encoder::default();
    // A tick, whose shape is not the guessed one or a recent one, and whose value is new.
    coder.bit(&mut Bit::default(), true);
    coder.bit(&mut Bit::default(), false);
    Number::default().code(&mut coder, 0);
    Number::default().code(&mut coder, SNAPSHOT_SHAPE);
    coder.bit(&mut Bit::default(), false);
    Signed::default().code(&mut coder, value.len() as i64);
    let mut tree = [Bit::default(); 256];
    for byte in value {
        (0..8).rev().fold(1, |node, place| {
            node << 1 | usize::from(coder.bit(&mut tree[node], byte >> place & 1 == 1))
        });
    }
    let mut block = Vec::new();
    put(&mut block, &(1u32, 1u32, true, 0u32));
    put_bytes(&mut block, &coder.finish());
    block
}
