//! Guessing a word from its context, and spelling it out when the guess is wrong.
//!
//! Input repeats itself: the same keys, in the same order, with the same fields. A word that is
//! guessed right costs a small part of a bit, which is why a file takes a few hundred bytes a
//! second. All of this is part of the file format, and none of it may change.

use crate::entropy::{Bit, Coder, Number, Signed};

/// Folds one more word into a context.
#[inline]
pub fn context(before: u32, word: u32) -> u32 {
    (before.rotate_left(13) ^ word)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b1)
}

/// What a word means. Each has models of its own.
#[derive(Debug, Clone, Copy)]
pub enum Site {
    Shape,
    Count,
    SourceIndex,
    Poll,
    Flags,
    Float,
    Key,
    EventKind,
    EventLead,
    EventWord,
    Fingerprint,
}

const SITES: usize = Site::Fingerprint as usize + 1;
/// Contexts that fall on one entry share it, and only guess worse for that.
const TABLE_BITS: u32 = 12;
const SUREST: u8 = 3;

/// The word that a context last led to.
#[derive(Debug, Clone, Copy, Default)]
struct GuessEntry {
    word: u32,
    /// 0 if never set, then up to [`SUREST`].
    confidence: u8,
}

/// Remembers the word that each context led to.
#[derive(Debug, Clone)]
pub struct Guesses {
    table: Vec<GuessEntry>,
    /// Whether a guess is right, by its site and by the entry's confidence.
    right: [[Bit; SUREST as usize + 1]; SITES],
    /// For each site, the words that were spelled out, the latest first.
    recent: [Vec<u32>; SITES],
    /// For each site, a model of places in `recent` and one of new words.
    numbers: [[Number; 2]; SITES],
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            table: vec![GuessEntry::default(); 1 << TABLE_BITS],
            right: Default::default(),
            recent: Default::default(),
            numbers: Default::default(),
        }
    }
}

impl Guesses {
    /// How many spelled-out words each site remembers.
    const RECENT: usize = 32;

    /// Codes whether `word` is the one expected in this context, and calls `spell` if not.
    #[inline]
    pub fn guess<C: Coder>(
        &mut self,
        coder: &mut C,
        site: Site,
        place: u32,
        word: u32,
        spell: impl FnOnce(&mut C) -> u32,
    ) -> u32 {
        let at = Self::index(site, place);
        self.try_entry(coder, site, at, word)
            .unwrap_or_else(|| self.correct(at, spell(coder)))
    }

    /// Codes a whole number: guessed, or else by its place among the recent ones, or else in full.
    #[inline]
    pub fn number(&mut self, coder: &mut impl Coder, site: Site, place: u32, word: u32) -> u32 {
        let at = Self::index(site, place);
        self.try_entry(coder, site, at, word).unwrap_or_else(|| {
            let word = self.spell(coder, site, word);
            self.correct(at, word)
        })
    }

    #[inline]
    fn index(site: Site, place: u32) -> usize {
        (context(place, site as u32) >> (32 - TABLE_BITS)) as usize
    }

    /// Codes whether the entry `at` has the word, and returns it if so.
    #[inline]
    fn try_entry(
        &mut self,
        coder: &mut impl Coder,
        site: Site,
        at: usize,
        word: u32,
    ) -> Option<u32> {
        let entry = &mut self.table[at];
        let model = &mut self.right[site as usize][usize::from(entry.confidence)];
        coder.bit(model, entry.word == word).then(|| {
            entry.confidence = (entry.confidence + 1).min(SUREST);
            entry.word
        })
    }

    /// One miss does not unseat a word that has been right.
    fn correct(&mut self, at: usize, word: u32) -> u32 {
        let entry = &mut self.table[at];
        if entry.confidence > 1 {
            entry.confidence -= 1;
        } else {
            (entry.word, entry.confidence) = (word, 1);
        }
        word
    }

    /// Codes a word that was not guessed: by its place among the recent ones, or in full after a 0.
    fn spell(&mut self, coder: &mut impl Coder, site: Site, word: u32) -> u32 {
        let recent = &mut self.recent[site as usize];
        let [places, words] = &mut self.numbers[site as usize];
        let place = recent.iter().position(|&each| each == word);
        let place = places.code(coder, place.map_or(0, |place| place as u64 + 1));
        let word = match place.checked_sub(1).filter(|&at| at < recent.len() as u64) {
            Some(at) => recent.remove(at as usize),
            None => words.code(coder, word.into()) as u32,
        };
        recent.truncate(Self::RECENT - 1);
        recent.insert(0, word);
        word
    }
}

const SIGN: u32 = 1 << 31;
const MANTISSA_BITS: u32 = 23;

/// Spells out 32-bit floats exactly.
#[derive(Debug, Clone, Default)]
pub struct Floats {
    models: [FloatModel; Self::CLASSES],
    /// The magnitudes last spelled in full: a stick's axis comes again as an action's strength.
    recent: [u32; 4],
}

/// The models of one class of floats. A whole number is coded as a step from the last, and any
/// other by its sign and its magnitude.
#[derive(Debug, Clone, Default)]
struct FloatModel {
    is_whole: Bit,
    step: Signed,
    negative: [Bit; 2],
    place: Number,
    exponent: Signed,
    zeros: Number,
}

/// The number, if the float is a small whole one other than -0.0.
fn whole(word: u32) -> Option<i32> {
    let number = f32::from_bits(word) as i32;
    (number.unsigned_abs() <= 1 << 24 && (number as f32).to_bits() == word).then_some(number)
}

impl Floats {
    /// Floats of different meaning, such as positions and velocities, learn apart.
    pub const CLASSES: usize = 4;

    /// Codes `word`, which follows `last`, with the models of one class of floats.
    pub fn code(&mut self, coder: &mut impl Coder, class: usize, last: u32, word: u32) -> u32 {
        let model = &mut self.models[class];
        let number = whole(word);
        if coder.bit(&mut model.is_whole, number.is_some()) {
            let base = whole(last).unwrap_or(0);
            let step = model.step.code(coder, (number.unwrap_or(0) - base).into());
            return (base.wrapping_add(step as i32) as f32).to_bits();
        }
        let negative = coder.bit(&mut model.negative[(last >> 31) as usize], word >= SIGN);
        let place = self.recent.iter().position(|&each| each == word & !SIGN);
        let place = model.place.code(coder, place.map_or(0, |at| at as u64 + 1));
        let magnitude = match place {
            1..=4 => self.recent[place as usize - 1],
            _ => {
                self.recent.rotate_right(1);
                self.recent[0] = model.magnitude(coder, last & !SIGN, word & !SIGN);
                self.recent[0]
            }
        };
        u32::from(negative) << 31 | magnitude
    }
}

impl FloatModel {
    /// Codes the exponent as a step from the last, then the count of zeros that end the mantissa,
    /// then the rest of that.
    fn magnitude(&mut self, coder: &mut impl Coder, last: u32, word: u32) -> u32 {
        let exponent = |word: u32| i64::from(word >> MANTISSA_BITS);
        let base = if last == 0 { 127 } else { exponent(last) };
        let exponent = base.wrapping_add(self.exponent.code(coder, exponent(word) - base));
        let zeros = word.trailing_zeros().min(MANTISSA_BITS);
        let zeros = self.zeros.code(coder, zeros.into());
        let mantissa = match zeros < MANTISSA_BITS.into() {
            true => {
                let above = zeros as u32 + 1;
                let high = coder.raw(MANTISSA_BITS - above, (word >> above).into()) as u32;
                (high << 1 | 1) << zeros
            }
            false => 0,
        };
        u32::from(exponent as u8) << MANTISSA_BITS | mantissa
    }
}
