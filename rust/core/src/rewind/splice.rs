//! The difference between two versions of a list.

/// About what a stretch costs beside its items, with the allocator's share.
const STRETCH_BYTES: usize = 48;

/// What turns a list back into the one that it was. A small change of a long list stays small.
#[derive(Debug)]
pub struct Splice<T> {
    /// In rising order. Only the last can change the list's length.
    stretches: Box<[Stretch<T>]>,
}

/// Items in a row, of which at least the first and the last differ between the two lists.
#[derive(Debug)]
struct Stretch<T> {
    /// The index of the first, which is the same in both lists.
    start: usize,
    /// How many items stand in their place in the new list.
    new_length: usize,
    old_items: Box<[T]>,
}

impl<T: Clone> Splice<T> {
    /// `None` if `same` holds for all of their items.
    pub fn between(old: &[T], new: &[T], same: impl Fn(&T, &T) -> bool) -> Option<Self> {
        let pairs = |from: usize| old[from..].iter().zip(&new[from..]);
        let count_same = |from| pairs(from).take_while(|(a, b)| same(a, b)).count();
        let mut stretches = Vec::new();
        let mut start = count_same(0);
        if old.len() == new.len() {
            while start < old.len() {
                // Items that are the same join the stretch if keeping them costs less than another.
                let (mut length, mut gap) = (0, 0);
                while start + length + gap < old.len() && gap * size_of::<T>() < STRETCH_BYTES {
                    length += gap;
                    length += pairs(start + length)
                        .take_while(|(a, b)| !same(a, b))
                        .count();
                    gap = count_same(start + length);
                }
                stretches.push(Stretch {
                    start,
                    new_length: length,
                    old_items: old[start..start + length].into(),
                });
                start += length + gap;
            }
        } else {
            let from_end = old[start..].iter().rev().zip(new[start..].iter().rev());
            let tail = from_end.take_while(|(a, b)| same(a, b)).count();
            stretches.push(Stretch {
                start,
                new_length: new.len() - tail - start,
                old_items: old[start..old.len() - tail].into(),
            });
        }
        (!stretches.is_empty()).then(|| Self {
            stretches: stretches.into(),
        })
    }

    /// Turns the new list into the old one.
    pub fn undo(self, list: &mut Vec<T>) {
        for stretch in self.stretches {
            let end = stretch.start + stretch.new_length;
            list.splice(stretch.start..end, stretch.old_items);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many items each stretch keeps. It also checks that the splice undoes the change.
    fn kept(old: &[u8], new: &[u8]) -> Vec<usize> {
        let splice = Splice::between(old, new, u8::eq).unwrap();
        let lengths = splice
            .stretches
            .iter()
            .map(|it| it.old_items.len())
            .collect();
        let mut list = new.to_vec();
        splice.undo(&mut list);
        assert_eq!(list, old);
        lengths
    }

    #[test]
    fn far_changes_are_kept_apart_and_near_ones_together() {
        let (old, mut new) = ([0; 1000], [0; 1000]);
        for index in [3, 500, 504, 990] {
            new[index] = 1;
        }
        assert_eq!(kept(&old, &new), [1, 5, 1]);
        let every_other: Vec<u8> = (0..1000).map(|index| (index % 2) as u8).collect();
        assert_eq!(kept(&old, &every_other), [999]);
    }
}
