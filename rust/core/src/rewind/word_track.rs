//! A row of 32-bit words that may change on every tick, packed without loss.
//!
//! The bits of a float grow almost evenly while its value does. So each word is guessed to change
//! as it last did, and only the miss is stored: a byte or none for steady motion.

use std::collections::VecDeque;

use super::Tick;

/// Going back unpacks one block, however far it goes.
const ROWS_IN_BLOCK: u8 = 48;
/// One byte tells which of this many words have a miss.
const WORDS_IN_MASK: usize = 8;

/// The history of a fixed number of words. One that is at rest holds only its latest row.
#[derive(Debug)]
pub struct WordTrack {
    latest: Box<[u32]>,
    changes: Option<Box<Changes>>,
}

#[derive(Debug)]
struct Changes {
    full: VecDeque<Block>,
    open: Block,
    rows_in_open: u8,
    last_tick: Tick,
    /// By how much each word changed in `last_tick`.
    slopes: Box<[u32]>,
}

/// The row before `first_tick`, and then for each tick with a change its distance and its misses.
#[derive(Debug)]
struct Block {
    first_tick: Tick,
    bytes: Vec<u8>,
}

impl WordTrack {
    /// Words that have always been `first`.
    pub fn new(first: &[u32]) -> Self {
        Self {
            latest: first.into(),
            changes: None,
        }
    }

    /// The row at the latest tick.
    #[inline]
    pub fn latest(&self) -> &[u32] {
        &self.latest
    }

    /// Notes the row at `tick`, which is no earlier than the last. It is as long as the first.
    #[inline]
    pub fn record(&mut self, tick: Tick, row: &[u32]) {
        if *row != *self.latest {
            self.record_change(tick, row);
        }
    }

    fn record_change(&mut self, tick: Tick, row: &[u32]) {
        let latest = &mut self.latest;
        let changes = self.changes.get_or_insert_with(|| {
            Box::new(Changes {
                full: VecDeque::new(),
                open: Block::new(tick, latest, 0),
                rows_in_open: 0,
                last_tick: tick,
                slopes: vec![0; row.len()].into(),
            })
        });
        if changes.rows_in_open == ROWS_IN_BLOCK {
            let next = Block::new(tick, latest, changes.open.bytes.len());
            let mut full = std::mem::replace(&mut changes.open, next);
            full.bytes.shrink_to_fit();
            changes.full.push_back(full);
            (changes.rows_in_open, changes.last_tick) = (0, tick);
        }
        let distance = tick - changes.last_tick;
        if distance != 1 {
            changes.slopes.fill(0);
        }
        put_number(&mut changes.open.bytes, distance);
        put_row(&mut changes.open.bytes, row, latest, &mut changes.slopes);
        changes.rows_in_open += 1;
        changes.last_tick = tick;
    }

    /// Makes the row at `tick` the latest, and returns whether a change was undone.
    pub fn go_back(&mut self, tick: Tick) -> bool {
        let Some(changes) = self.changes.as_mut().filter(|it| it.last_tick > tick) else {
            return false;
        };
        while changes.open.first_tick > tick
            && let Some(earlier) = changes.full.pop_back()
        {
            changes.open = earlier;
        }
        let mut rest = changes.open.bytes.as_slice();
        self.latest.fill(0);
        changes.slopes.fill(0);
        take_row(&mut rest, &mut self.latest, &mut changes.slopes);
        (changes.rows_in_open, changes.last_tick) = (0, changes.open.first_tick);
        while !rest.is_empty() {
            let mut row = rest;
            let distance = take_number(&mut row);
            if changes.last_tick + distance > tick {
                break;
            }
            if distance != 1 {
                changes.slopes.fill(0);
            }
            take_row(&mut row, &mut self.latest, &mut changes.slopes);
            changes.rows_in_open += 1;
            changes.last_tick += distance;
            rest = row;
        }
        let kept = changes.open.bytes.len() - rest.len();
        changes.open.bytes.truncate(kept);
        if changes.rows_in_open == 0 {
            self.changes = None;
        }
        true
    }

    /// Drops the blocks that are not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        let Some(changes) = &mut self.changes else {
            return;
        };
        if changes.last_tick <= oldest {
            self.changes = None;
            return;
        }
        while !changes.full.is_empty()
            && changes.full.get(1).unwrap_or(&changes.open).first_tick <= oldest
        {
            changes.full.pop_front();
        }
    }
}

impl Block {
    fn new(first_tick: Tick, before: &[u32], capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity + capacity / 8);
        let mut zeros = vec![0; 2 * before.len()];
        let (latest, slopes) = zeros.split_at_mut(before.len());
        put_row(&mut bytes, before, latest, slopes);
        Self { first_tick, bytes }
    }
}

#[inline]
fn put_row(bytes: &mut Vec<u8>, row: &[u32], latest: &mut [u32], slopes: &mut [u32]) {
    let mut mask_at = 0;
    for (index, ((word, latest), slope)) in row.iter().zip(latest).zip(slopes).enumerate() {
        if index % WORDS_IN_MASK == 0 {
            mask_at = bytes.len();
            bytes.push(0);
        }
        let step = word.wrapping_sub(*latest);
        let miss = step.wrapping_sub(*slope).cast_signed();
        (*latest, *slope) = (*word, step);
        if miss != 0 {
            bytes[mask_at] |= 1 << (index % WORDS_IN_MASK);
            put_number(bytes, (miss << 1 ^ miss >> 31).cast_unsigned());
        }
    }
}

#[inline]
fn take_row(bytes: &mut &[u8], latest: &mut [u32], slopes: &mut [u32]) {
    let mut mask = 0;
    for (index, (latest, slope)) in latest.iter_mut().zip(slopes).enumerate() {
        if index % WORDS_IN_MASK == 0 {
            mask = take_byte(bytes);
        }
        if mask >> (index % WORDS_IN_MASK) & 1 == 1 {
            let folded = take_number(bytes);
            *slope = slope.wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg());
        }
        *latest = latest.wrapping_add(*slope);
    }
}

#[inline]
fn put_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take_number(bytes: &mut &[u8]) -> u32 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = take_byte(bytes);
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number;
        }
        shift += 7;
    }
}

#[inline]
fn take_byte(bytes: &mut &[u8]) -> u8 {
    *bytes.split_off_first().expect("a block holds whole rows")
}
