//! Small hashes: of checked values, of physics bodies, and the seeds of the random generator.

use super::Environment;
use crate::Value;

/// The SplitMix64 finaliser, applied to `hash` and one more word.
pub fn mix(hash: u64, word: u64) -> u64 {
    let mut z = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// Sixteen bits that depend on every bit of `value`.
pub fn fingerprint(value: &Value) -> u16 {
    let mut bytes = Vec::with_capacity(64);
    value.write(&mut bytes);
    bytes.iter().fold(0, |hash, &byte| mix(hash, byte.into())) as u16
}

/// Who is about to draw from the global random generator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Draw {
    /// A scene that is entering the tree.
    Scene,
    /// The area and contact handlers that open a tick.
    Contacts,
    /// A tick's `_physics_process` calls.
    Tick,
    /// The handlers of this event since the last tick.
    Event(u32),
    /// This idle frame since the last tick.
    Frame(u32),
}

impl Environment {
    /// The seed for `draw` before or during `tick`, if the replay seeds the generator.
    pub fn seed_for(&self, tick: u32, draw: Draw) -> Option<i64> {
        let (who, count) = match draw {
            Draw::Scene => (0, 0),
            Draw::Contacts => (1, 0),
            Draw::Tick => (2, 0),
            Draw::Event(count) => (3, count),
            Draw::Frame(count) => (4, count),
        };
        let words = [tick.wrapping_add(self.origin), who, count].map(u64::from);
        Some(words.into_iter().fold(mix(0, self.seed?), mix) as i64)
    }
}

/// One byte for all moving bodies together, then one for each, so that a desync has a name.
#[derive(Debug, Clone, Default)]
pub struct BodyFingerprints {
    bytes: Vec<u8>,
    count: usize,
    total: u64,
}

/// How the bodies differ from the recorded ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BodyDifference {
    /// The body with this index is the first that is elsewhere, or was not there.
    Body(usize),
    /// Some body differs or is missing, and its own byte does not tell which.
    Unnamed,
}

impl BodyFingerprints {
    /// Bodies past this many share bytes with the first ones.
    const NAMED: usize = 256;

    /// Starts a tick.
    pub fn clear(&mut self) {
        self.bytes.clear();
        (self.count, self.total) = (0, 0);
    }

    /// Adds the next body, given the numbers of its transform.
    pub fn push(&mut self, transform: &[f32]) {
        let words = transform.iter().map(|float| u64::from(float.to_bits()));
        let hash = words.fold(0, mix);
        self.total = mix(self.total, hash);
        self.bytes.resize(2 + self.count.min(Self::NAMED - 1), 0);
        self.bytes[0] = self.total as u8;
        self.bytes[1 + self.count % Self::NAMED] ^= hash as u8;
        self.count += 1;
    }

    /// What a tick stores. Empty if there are no bodies.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Compares with what was recorded.
    pub fn difference(&self, recorded: &[u8]) -> Option<BodyDifference> {
        let first = (1..self.bytes.len()).find(|&at| recorded.get(at) != self.bytes.get(at));
        match first {
            Some(at) => Some(BodyDifference::Body(at - 1)),
            None => (self.bytes != recorded).then_some(BodyDifference::Unnamed),
        }
    }
}
