//! Tells which of a clip's nodes have been called, so that the others need less reading.
//!
//! Watching a class takes a list of its methods, which is slow to get. So it begins only once the
//! class's sieve has that list, which is when a level has many nodes of the class.

use std::rc::Rc;

use foldhash::HashMap;
use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

use crate::engine::gdext::call_watch::{CallWatch, Calls};
use crate::engine::gdext::method_list::declared_by;
use crate::scene::ClassInfo;

/// A class's place among those that one [`NodeCalls`] has met.
#[derive(Clone, Copy, Default)]
pub(super) struct ClassNumber(u32);

/// Whether the methods of a class are watched.
#[derive(Clone, Copy, PartialEq)]
enum ClassWatch {
    NotYet,
    Watched,
    /// This engine does not allow it.
    Impossible,
}

/// The calls of one recording's nodes.
pub(super) struct NodeCalls {
    watch: CallWatch,
    /// Those since the sample before this one.
    calls: Calls,
    /// By their numbers.
    classes: Vec<(Rc<ClassInfo>, ClassWatch)>,
    /// The number of each class, by its address.
    numbers: HashMap<*const ClassInfo, ClassNumber>,
}

impl NodeCalls {
    pub(super) fn new() -> Self {
        Self {
            watch: CallWatch::new(),
            calls: Calls::default(),
            classes: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// The number by which [`Self::may_reach`] knows the class of a node.
    pub(super) fn number_of(&mut self, class: &Rc<ClassInfo>) -> ClassNumber {
        *self.numbers.entry(Rc::as_ptr(class)).or_insert_with(|| {
            self.classes.push((class.clone(), ClassWatch::NotYet));
            ClassNumber(self.classes.len() as u32 - 1)
        })
    }

    /// Call it before the nodes of a sample are read.
    pub(super) fn begin_sample(&mut self) {
        self.calls = self.watch.collect();
    }

    /// Whether a method may have changed `node` since the last sample. What the engine does to a node
    /// by itself, such as moving a body, does not count.
    #[inline]
    pub(super) fn may_reach(&self, node: InstanceId, class: ClassNumber) -> bool {
        self.classes[class.0 as usize].1 != ClassWatch::Watched || self.calls.reach(node)
    }

    /// Begins to watch one more class, if the methods of any have become known. Call it after the
    /// nodes have been read, so that no call falls between a reading and the watch.
    pub(super) fn end_sample(&mut self) {
        let is_due = |(class, watch): &&mut (Rc<ClassInfo>, ClassWatch)| {
            *watch == ClassWatch::NotYet
                && class.is_made_in(CopyScope::Scene)
                && class.own_table(CopyScope::Scene).sieve.is_ready()
        };
        let Some((class, watch)) = self.classes.iter_mut().find(is_due) else {
            return;
        };
        // The methods of `Node` and `Object` change nothing that shows.
        let mut declarers = class.ancestry().take_while(|it| it.name() != "Node");
        let is_watched = declarers.all(|declarer| {
            declared_by(declarer.name()).is_some_and(|methods| {
                (self.watch).add(declarer.name(), methods.iter().filter(|it| !it.is_const))
            })
        });
        *watch = if is_watched {
            ClassWatch::Watched
        } else {
            ClassWatch::Impossible
        };
    }
}
