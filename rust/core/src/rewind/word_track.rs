//! A row of 32-bit words that may change on every tick, packed without loss.
//!
//! The bits of a float grow almost evenly while its value does. So each word is guessed to change
//! as it last did, and only the miss is stored: a byte or none for steady motion.
//!
//! Rows are packed in blocks, each of which starts from a whole row. A packed row has, for each 31
//! words, a mask of those that have a miss, and then those misses. Before it stands its distance in
//! ticks from the row before, unless that is 1. The lowest bit tells a distance from a mask. All are
//! numbers of seven bits a byte, so words that often change should come first.

use std::collections::VecDeque;

use super::Tick;

/// Going back unpacks one block, however far it goes.
const ROWS_IN_BLOCK: u8 = 48;
/// One mask tells which of this many words have a miss.
const WORDS_IN_MASK: usize = 31;

/// A word that mostly changes as an earlier one does, such as the second cosine of a rotation's
/// matrix. It then takes no room. Both are among the first 31, and no word is in two of these.
#[derive(Debug, Clone, Copy)]
pub struct Echo {
    /// The place of the word in the row.
    pub word: usize,
    /// The place of the one that it follows, with the same sign or the other.
    pub of: usize,
}

/// The history of a fixed number of words. One that is at rest holds only its latest row.
#[derive(Debug)]
pub struct WordTrack {
    /// The latest row, and then by how much each word changed in `last_tick`. They share an
    /// allocation because a tick of many tracks is bound by the memory that it touches.
    words: Box<[u32]>,
    echoes: &'static [Echo],
    /// The block that rows are added to. It has no bytes while there is no change to undo.
    open: Block,
    /// Without the whole row that the block starts from.
    rows_in_open: u8,
    /// The tick of the open block's last row.
    last_tick: Tick,
    /// The blocks before the open one, oldest first.
    full: VecDeque<Block>,
}

/// What going back has taken out of a track.
#[derive(Debug, Default)]
pub struct Undone {
    /// Whether there was any change after the tick.
    pub is_any: bool,
    /// The row of the tick right after it, if that had a change.
    pub next: Option<Box<[u32]>>,
}

/// The row before `first_tick`, and then one for each tick with a change.
#[derive(Debug, Default)]
struct Block {
    /// That of its first change.
    first_tick: Tick,
    bytes: Vec<u8>,
}

impl WordTrack {
    /// Words that have always been `first`.
    pub fn new(first: &[u32]) -> Self {
        Self::with_echoes(first, &[])
    }

    /// The same for a row in which some words follow others. That changes only the room that it takes.
    pub fn with_echoes(first: &[u32], echoes: &'static [Echo]) -> Self {
        let slopes = std::iter::repeat_n(0, first.len());
        Self {
            words: first.iter().copied().chain(slopes).collect(),
            echoes,
            open: Block::default(),
            rows_in_open: 0,
            last_tick: 0,
            full: VecDeque::new(),
        }
    }

    /// The row at the latest tick.
    #[inline]
    pub fn latest(&self) -> &[u32] {
        &self.words[..self.words.len() / 2]
    }

    /// The memory that recording a change touches, for a caller that fetches it early: the words,
    /// and the last byte that has been packed.
    #[inline]
    pub fn busy_memory(&self) -> (&[u32], &[u8]) {
        let bytes = &self.open.bytes;
        (&self.words, &bytes[bytes.len().saturating_sub(1)..])
    }

    /// Notes the row at `tick`, which is no earlier than the last. It is as long as the first.
    #[inline]
    pub fn record(&mut self, tick: Tick, row: &[u32]) {
        if row != self.latest() {
            self.record_change(tick, row);
        }
    }

    /// Packs a row that differs from the latest.
    fn record_change(&mut self, tick: Tick, row: &[u32]) {
        if matches!(self.rows_in_open, 0 | ROWS_IN_BLOCK) {
            self.open_block(tick);
        }
        let (latest, slopes) = self.words.split_at_mut(row.len());
        let distance = tick - self.last_tick;
        // A word that has stood still meanwhile is guessed to go on doing so.
        if distance != 1 {
            slopes.fill(0);
            put_number(&mut self.open.bytes, distance << 1 | 1);
        }
        put_row(&mut self.open.bytes, row, (latest, slopes), self.echoes);
        self.rows_in_open += 1;
        self.last_tick = tick;
    }

    /// Starts a block whose first change is at `tick`.
    #[cold]
    fn open_block(&mut self, tick: Tick) {
        let expected = self.open.bytes.len();
        let mut bytes = Vec::with_capacity(expected + expected / 8);
        let mut zeros = vec![0; self.words.len()];
        let from_zero = zeros.split_at_mut(self.latest().len());
        put_row(&mut bytes, self.latest(), from_zero, self.echoes);
        let first_tick = tick;
        let mut full = std::mem::replace(&mut self.open, Block { first_tick, bytes });
        if self.rows_in_open > 0 {
            full.bytes.shrink_to_fit();
            self.full.push_back(full);
        }
        (self.rows_in_open, self.last_tick) = (0, tick);
    }

    /// Makes the row at `tick` the latest.
    pub fn go_back(&mut self, tick: Tick) -> Undone {
        if self.rows_in_open == 0 || self.last_tick <= tick {
            return Undone::default();
        }
        let mut next = None;
        loop {
            // Of a block that begins right after the tick, only the first row is unpacked.
            if self.open.first_tick <= tick + 1 || self.full.is_empty() {
                let following = self.cut_open_block(tick);
                next = next.or(following);
                if self.rows_in_open > 0 {
                    break;
                }
            }
            match self.full.pop_back() {
                Some(earlier) => self.open = earlier,
                None => {
                    self.forget_all();
                    break;
                }
            }
        }
        Undone { is_any: true, next }
    }

    /// Unpacks the open block as far as `tick`, and drops the rest. Returns the following tick's row.
    fn cut_open_block(&mut self, tick: Tick) -> Option<Box<[u32]>> {
        let mut rest = self.open.bytes.as_slice();
        self.words.fill(0);
        take_row(&mut rest, &mut self.words, self.echoes);
        self.last_tick = self.open.first_tick;
        self.rows_in_open = take_rows(
            &mut rest,
            &mut self.words,
            (&mut self.last_tick, tick),
            self.echoes,
        );
        let kept = self.open.bytes.len() - rest.len();
        let (mut words, mut at) = (self.words.to_vec(), self.last_tick);
        let following = take_rows(&mut rest, &mut words, (&mut at, tick + 1), self.echoes);
        self.open.bytes.truncate(kept);
        (following > 0).then(|| words[..words.len() / 2].into())
    }

    /// Drops the blocks that are not needed to go back as far as `oldest`.
    pub fn forget_before(&mut self, oldest: Tick) {
        if self.last_tick <= oldest {
            return self.forget_all();
        }
        while !self.full.is_empty() && self.full.get(1).unwrap_or(&self.open).first_tick <= oldest {
            self.full.pop_front();
        }
    }

    /// Gives back all memory but the latest row's.
    fn forget_all(&mut self) {
        (self.open, self.rows_in_open, self.full) = (Block::default(), 0, VecDeque::new());
    }
}

/// A row, and by how much each of its words last changed. The next row is guessed from these.
type Guess<'a> = (&'a mut [u32], &'a mut [u32]);

/// Packs `row`, and makes it the guess's.
#[inline]
fn put_row(bytes: &mut Vec<u8>, row: &[u32], (latest, slopes): Guess, mut echoes: &[Echo]) {
    let guesses = (latest.chunks_mut(WORDS_IN_MASK)).zip(slopes.chunks_mut(WORDS_IN_MASK));
    for (row, (latest, slopes)) in row.chunks(WORDS_IN_MASK).zip(guesses) {
        // These loops have no branches, so that the compiler does several words at once.
        let mut misses = [0; WORDS_IN_MASK + 1];
        for (((miss, word), latest), slope) in misses.iter_mut().zip(row).zip(latest).zip(slopes) {
            let step = word.wrapping_sub(*latest);
            (*miss, *latest, *slope) = (step.wrapping_sub(*slope), *word, step);
        }
        for echo in std::mem::take(&mut echoes) {
            misses[echo.word] = misses[echo.word].wrapping_sub(misses[echo.of]);
        }
        let bits = misses.iter().enumerate();
        let mask = bits.fold(0, |mask, (at, miss)| mask | u32::from(*miss != 0) << at);
        put_number(bytes, mask << 1);
        for at in set_bits(mask) {
            // The sign goes to the lowest bit, so that a small miss is a small number either way.
            let miss = misses[at].cast_signed();
            put_number(bytes, (miss << 1 ^ miss >> 31).cast_unsigned());
        }
    }
}

/// Unpacks the rows that follow the one of tick `at`, as far as `last`. Returns how many there were.
fn take_rows(
    bytes: &mut &[u8],
    words: &mut [u32],
    (at, last): (&mut Tick, Tick),
    echoes: &[Echo],
) -> u8 {
    let mut count = 0;
    while let Some(first) = bytes.first() {
        let mut row = *bytes;
        let distance = if first & 1 == 1 {
            take_number(&mut row) >> 1
        } else {
            1
        };
        if *at + distance > last {
            break;
        }
        if distance != 1 {
            let width = words.len() / 2;
            words[width..].fill(0);
        }
        take_row(&mut row, words, echoes);
        (*bytes, *at, count) = (row, *at + distance, count + 1);
    }
    count
}

/// Unpacks a row into `words`, which are the row before it and then that one's slopes.
#[inline]
fn take_row(bytes: &mut &[u8], words: &mut [u32], echoes: &[Echo]) {
    let (latest, slopes) = words.split_at_mut(words.len() / 2);
    // An echo's slope is to gain what the other's does. So it loses that one's old slope, and is
    // given the new.
    for echo in echoes {
        slopes[echo.word] = slopes[echo.word].wrapping_sub(slopes[echo.of]);
    }
    for slopes in slopes.chunks_mut(WORDS_IN_MASK) {
        for at in set_bits(take_number(bytes) >> 1) {
            let folded = take_number(bytes);
            slopes[at] = slopes[at].wrapping_add(folded >> 1 ^ (folded & 1).wrapping_neg());
        }
    }
    for echo in echoes {
        slopes[echo.word] = slopes[echo.word].wrapping_add(slopes[echo.of]);
    }
    for (latest, slope) in latest.iter_mut().zip(slopes) {
        *latest = latest.wrapping_add(*slope);
    }
}

/// The places of the ones in `mask`, lowest first.
#[inline]
fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// Seven bits a byte, lowest first. The top bit says that another byte follows.
#[inline]
fn put_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The reverse of [`put_number`]. The bytes are our own, so they are never cut short.
#[inline]
fn take_number(bytes: &mut &[u8]) -> u32 {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first().expect("a block holds whole rows");
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return number;
        }
        shift += 7;
    }
}
