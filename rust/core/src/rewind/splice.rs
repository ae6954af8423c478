//! The difference between two versions of a list.

/// What turns a list back into the one that it was. A small change of a long list stays small.
#[derive(Debug)]
pub struct Splice<T> {
    /// In rising order. Only the last can change the list's length.
    stretches: Box<[Stretch<T>]>,
}

/// Items in a row that differ between the two lists.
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
                let length = pairs(start).take_while(|(a, b)| !same(a, b)).count();
                stretches.push(Stretch {
                    start,
                    new_length: length,
                    old_items: old[start..start + length].into(),
                });
                start += length + count_same(start + length);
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
