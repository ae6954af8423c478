//! Keeps the names of ghosts that run side by side from covering one another.
//!
//! Each label claims the part of its view that it would cover. One that finds an older label there is
//! lifted to sit on top of it, or hidden if that would take it too far from its ghost. Age decides, and
//! not the order of asking, so labels that are moved at different times never chase each other.

use std::collections::BTreeMap;

use glam::Vec2;

/// How many of its own heights a label may be lifted. Higher up it could be taken for another ghost's.
const MOST_LINES: f32 = 3.5;

/// A rectangle in a view, in its pixels, with y downwards.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LabelBox {
    /// The middle of its lower edge.
    pub foot: Vec2,
    /// Its width and its height.
    pub size: Vec2,
}

/// Names a label by its view and its age, so that those which it gives way to lie just before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LabelId {
    /// Any number that labels share if they are seen together.
    pub view: u64,
    /// Rises with each label that is made.
    pub birth: u64,
}

#[derive(Debug)]
struct Claim {
    place: LabelBox,
    is_lifted: bool,
}

/// The places of the labels that show. They do not overlap, so however many ghosts there are, a view
/// has only as many claims as fit in it.
#[derive(Debug, Default)]
pub struct LabelBoard {
    claims: BTreeMap<LabelId, Claim>,
}

impl LabelBoard {
    /// A board with no claim.
    pub const fn new() -> Self {
        Self {
            claims: BTreeMap::new(),
        }
    }

    /// Gives a label that would be at `wanted` a place, and returns how many pixels higher that is.
    /// `None` if there is no room, and it has to be hidden.
    pub fn claim(&mut self, id: LabelId, wanted: LabelBox) -> Option<f32> {
        // A label that has given way comes back only once it is well clear, so that it does not flicker.
        let had_own_place = self.claims.get(&id).is_some_and(|last| !last.is_lifted);
        let margin = wanted.size.y * if had_own_place { 0.1 } else { 0.4 };
        let older = self.claims.range(LabelId { birth: 0, ..id }..id);
        let mut in_column: Vec<_> = older
            .map(|(_, claim)| claim.place)
            .filter(|other| {
                (other.foot.x - wanted.foot.x).abs() < (other.size.x + wanted.size.x) / 2.0 + margin
            })
            .collect();
        // From the lowest up, so that one pass climbs a whole stack.
        in_column.sort_by(|a, b| b.foot.y.total_cmp(&a.foot.y));
        let mut place = wanted;
        for other in in_column {
            let top = other.foot.y - other.size.y;
            if top < place.foot.y && place.foot.y - place.size.y < other.foot.y {
                place.foot.y = top;
            }
        }
        let lift = wanted.foot.y - place.foot.y;
        if lift > MOST_LINES * wanted.size.y {
            self.release(id);
            return None;
        }
        let is_lifted = lift > 0.0;
        self.claims.insert(id, Claim { place, is_lifted });
        Some(lift)
    }

    /// Frees the place of a label that is hidden, out of view or gone.
    pub fn release(&mut self, id: LabelId) {
        self.claims.remove(&id);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(x: f32, y: f32) -> LabelBox {
        LabelBox {
            foot: Vec2::new(x, y),
            size: Vec2::new(60.0, 20.0),
        }
    }

    fn id(birth: u64) -> LabelId {
        LabelId { view: 1, birth }
    }

    #[test]
    fn four_labels_in_one_place_stack_and_a_fifth_waits_for_room() {
        let mut board = LabelBoard::new();
        let lifts = [0, 1, 2, 3, 4].map(|birth| board.claim(id(birth), at(0.0, 0.0)));
        assert_eq!(lifts, [Some(0.0), Some(20.0), Some(40.0), Some(60.0), None]);
        assert_eq!(board.claim(id(0), at(0.0, 0.0)), Some(0.0));
        let elsewhere = LabelId { view: 2, birth: 5 };
        assert_eq!(board.claim(elsewhere, at(0.0, 0.0)), Some(0.0));
        board.release(id(1));
        assert_eq!(board.claim(id(4), at(0.0, 0.0)), Some(20.0));
    }

    #[test]
    fn a_label_at_the_edge_of_another_stays_where_it_was() {
        let mut board = LabelBoard::new();
        board.claim(id(0), at(0.0, 0.0));
        let lifts = [90.0, 65.0, 60.0, 65.0, 70.0].map(|x| board.claim(id(1), at(x, 0.0)));
        assert_eq!(lifts, [0.0, 0.0, 20.0, 20.0, 0.0].map(Some));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_two_labels_that_show_overlap(
            labels in proptest::collection::vec((0..200_u8, 0..100_u8, 10..30_u8), 0..30),
        ) {
            let (mut board, mut shown) = (LabelBoard::new(), Vec::<LabelBox>::new());
            for (birth, (x, y, height)) in (0..).zip(labels) {
                let mut place = at(x.into(), y.into());
                place.size.y = height.into();
                let Some(lift) = board.claim(id(birth), place) else { continue };
                place.foot.y -= lift;
                for other in &shown {
                    prop_assert!(
                        (other.foot.x - place.foot.x).abs() >= 60.0
                            || place.foot.y <= other.foot.y - other.size.y
                            || other.foot.y <= place.foot.y - place.size.y
                    );
                }
                shown.push(place);
            }
        }
    }
}
