//! The choices of a search, which a seed repeats.

use crate::replay::mix;

/// Random numbers that are the same on every platform. Any value is a good seed.
#[derive(Debug, Clone)]
pub struct Random(pub u64);

impl Random {
    /// Any number.
    pub fn word(&mut self) -> u64 {
        // The result is not the state, so it can seed another generator without the two meeting.
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0, 0)
    }

    /// From 0 up to 1.
    pub fn fraction(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// True with that chance, which is from 0 to 1.
    pub fn chance(&mut self, chance: f64) -> bool {
        self.fraction() < chance
    }

    /// From `least` up to `most`, with each order of size as likely as the next.
    pub fn scaled(&mut self, least: f64, most: f64) -> f64 {
        least * libm::pow(most / least, self.fraction())
    }

    /// An index, by the weights. `None` if all are 0.
    pub fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
        let mut left = self.fraction() * weights.clone().sum::<f64>();
        weights.into_iter().position(|weight| {
            left -= weight;
            left < 0.0
        })
    }
}
