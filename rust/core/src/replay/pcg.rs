//! Godot's global random generator, which is PCG32.
//!
//! The engine lets its state be seeded but not read. Seeding can be inverted, though, and the state
//! follows from three numbers. So a session can look at the generator and put it back as it was.

use std::sync::LazyLock;

/// PCG's own constants, with the stream that Godot chooses.
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
/// Its product with [`MULTIPLIER`] is 1.
const INVERSE: u64 = 13_877_824_140_714_322_085;
const INCREMENT: u64 = 1_442_695_040_888_963_407 << 1 | 1;
/// How many low bits of a state leave no trace in its number.
const HIDDEN_BITS: u32 = 27;

/// The generator between two draws.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PcgState(pub u64);

impl PcgState {
    /// The state after `seed(seed)`.
    pub fn seeded(seed: i64) -> Self {
        Self(INCREMENT.wrapping_add(seed as u64)).next()
    }

    /// The argument of `seed()` that gives this state.
    pub fn seed(self) -> i64 {
        self.previous().0.wrapping_sub(INCREMENT) as i64
    }

    /// What `randi()` gives next.
    pub fn number(self) -> u32 {
        (((self.0 >> 18 ^ self.0) >> HIDDEN_BITS) as u32).rotate_right((self.0 >> 59) as u32)
    }

    /// The state after one draw.
    pub fn next(self) -> Self {
        Self(self.0.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT))
    }

    /// The state before the last draw.
    fn previous(self) -> Self {
        Self(self.0.wrapping_sub(INCREMENT).wrapping_mul(INVERSE))
    }

    /// The state after so many draws.
    pub fn after(mut self, draws: u64) -> Self {
        for (bit, (multiplier, increment)) in leaps().enumerate() {
            if draws >> bit & 1 == 1 {
                self.0 = self.0.wrapping_mul(multiplier).wrapping_add(increment);
            }
        }
        self
    }

    /// How many draws lead from here to `later`. Some number always does.
    pub fn draws_until(mut self, later: Self) -> u64 {
        let mut draws = 0;
        // A leap of 2^n draws flips bit n of the state, and leaves the bits below it.
        for (bit, (multiplier, increment)) in leaps().enumerate() {
            if self == later {
                break;
            }
            if (self.0 ^ later.0) >> bit & 1 == 1 {
                self.0 = self.0.wrapping_mul(multiplier).wrapping_add(increment);
                draws |= 1 << bit;
            }
        }
        draws
    }

    /// Whether it is at most `draws` after a seed of 32 bits, as people and `hash()` choose them. The
    /// seeds of `randomize()` have 64, so for a million draws it is wrong once in 2,000 times.
    pub fn follows_small_seed(self, draws: usize) -> bool {
        let earlier = std::iter::successors(Some(self), |state| Some(state.previous()));
        (earlier.take(draws)).any(|state| state.seed().unsigned_abs() <= u32::MAX.into())
    }

    /// Finds the state by calling `draw` up to three times, so the generator must be seeded
    /// afterwards. It is quickest if that is `likely`. `None` if the generator is not PCG32.
    pub fn read(likely: Self, mut draw: impl FnMut() -> u32) -> Option<Self> {
        const NEARBY_DRAWS: usize = 64;
        let first = draw();
        if first == likely.number() {
            return Some(likely);
        }
        let numbers = [first, draw(), draw()];
        let mut nearby =
            std::iter::successors(Some(likely), |it| Some(it.next())).take(NEARBY_DRAWS);
        (nearby.find(|state| state.gives(numbers))).or_else(|| Self::solve(numbers))
    }

    /// Whether its next three numbers are these.
    fn gives(self, [first, second, third]: [u32; 3]) -> bool {
        self.number() == first
            && self.next().number() == second
            && self.next().next().number() == third
    }

    /// A number shows all but the hidden bits of its state, if the rotation is guessed. For each two
    /// guesses, the hidden bits of the first state are a point of a lattice near a known one.
    fn solve(numbers: [u32; 3]) -> Option<Self> {
        static BASIS: LazyLock<[[i128; 2]; 2]> = LazyLock::new(short_basis);
        const MIDDLE: i128 = 1 << (HIDDEN_BITS - 1);
        let [[x1, y1], [x2, y2]] = *BASIS;
        // The basis has a determinant of 2^64, or minus that.
        let sign = (x1 * y2 - x2 * y1).signum();
        let nearest = |numerator: i128| (numerator * sign + (1 << 63)) >> 64;
        let seconds = shown_bits(numbers[1]);
        shown_bits(numbers[0]).into_iter().find_map(|first| {
            seconds.iter().find_map(|second| {
                let gap = i128::from(second.wrapping_sub(Self(first).next().0)) + MIDDLE;
                let hidden =
                    nearest(MIDDLE * y2 - gap * x2) * x1 + nearest(gap * x1 - MIDDLE * y1) * x2;
                let state = Self(first.wrapping_add(hidden as u64));
                state.gives(numbers).then_some(state)
            })
        })
    }
}

/// The multiplier and the increment for 1, 2, 4 and so on draws.
fn leaps() -> impl Iterator<Item = (u64, u64)> {
    let double = |&(multiplier, increment): &(u64, u64)| {
        Some((
            multiplier.wrapping_mul(multiplier),
            multiplier.wrapping_add(1).wrapping_mul(increment),
        ))
    };
    std::iter::successors(Some((MULTIPLIER, INCREMENT)), double).take(64)
}

/// For each rotation, the state that gives `number` with it and has no hidden bit set.
fn shown_bits(number: u32) -> [u64; 32] {
    std::array::from_fn(|rotation| {
        let mixed =
            (rotation as u64) << 59 | u64::from(number.rotate_left(rotation as u32)) << HIDDEN_BITS;
        (mixed ^ mixed >> 18 ^ mixed >> 36) >> HIDDEN_BITS << HIDDEN_BITS
    })
}

/// Gauss's reduction of the lattice of all `(x, x * MULTIPLIER mod 2^64)`.
fn short_basis() -> [[i128; 2]; 2] {
    let dot = |a: [i128; 2], b: [i128; 2]| a[0] as f64 * b[0] as f64 + a[1] as f64 * b[1] as f64;
    let (mut short, mut long) = ([1, i128::from(MULTIPLIER)], [0, 1 << 64]);
    loop {
        let times = (dot(short, long) / dot(short, short)).round() as i128;
        long = [long[0] - times * short[0], long[1] - times * short[1]];
        if dot(long, long) >= dot(short, short) {
            return [short, long];
        }
        (short, long) = (long, short);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::mix;

    #[test]
    fn any_state_is_read_from_its_numbers_and_can_be_seeded() {
        for index in 0..300 {
            let state = PcgState(mix(7, index));
            let mut running = state;
            let draw = || {
                let number = running.number();
                running = running.next();
                number
            };
            assert_eq!(PcgState::read(PcgState(0), draw), Some(state));
            assert_eq!(PcgState::seeded(state.seed()), state);
        }
    }

    #[test]
    fn draws_are_counted_and_skipped() {
        let start = PcgState::seeded(5);
        assert_eq!(start.after(2), start.next().next());
        for draws in [0, 1, 1000, u64::MAX / 3] {
            assert_eq!(start.draws_until(start.after(draws)), draws);
        }
    }

    #[test]
    fn a_small_seed_is_told_from_a_large_one() {
        assert!(
            PcgState::seeded(20_240_229)
                .after(900)
                .follows_small_seed(1000)
        );
        assert!(!PcgState::seeded(mix(1, 2) as i64).follows_small_seed(1000));
    }
}
