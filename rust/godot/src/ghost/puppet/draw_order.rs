//! Makes room for 2D ghosts just behind their characters, in the order in which siblings are drawn.
//!
//! The renderer sorts siblings by whole numbers, which Godot gives them anew whenever one comes, goes or
//! moves. Before the next picture after that, the siblings on one side of the characters are given
//! numbers that leave a gap behind each. That is done once for all ghosts of a level, and never while
//! nothing changes.
//!
//! For example, with five children and the character at index 3, children 3 and 4 get the numbers 4
//! and 5, and the ghost gets 3. With the character at index 1 it is cheaper to move the other side:
//! child 0 gets -1, and the ghost 0.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use godot::classes::{CanvasItem, RenderingServer};
use godot::prelude::*;

use crate::engine::gdext::raw_object::{RawCast, RawObject};
use crate::scene::Connection;

thread_local! {
    /// The order of each set of siblings that has a ghost, so that the ghosts of a level share one.
    /// Each lasts as long as a ghost is placed in it.
    static ORDERS: RefCell<HashMap<Siblings, Weak<DrawOrder>>> = RefCell::default();
}

/// Canvas items that the renderer sorts among themselves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Siblings {
    /// The children of this canvas item.
    Under(InstanceId),
    /// The items of this canvas that have no other as their parent, wherever they are in this tree.
    AtTopOf(Rid, InstanceId),
}

/// One ghost's place behind its character, which is kept until this is dropped.
pub(super) struct PlaceBehind {
    /// Keeps the order alive, which the last place in it thus frees.
    order: Rc<DrawOrder>,
    ghost: Rid,
}

impl PlaceBehind {
    /// Has the renderer's item `ghost` drawn just before `character`, which is one of `siblings`,
    /// from the next picture on. `None` if the siblings' parent has been freed.
    pub(super) fn new(siblings: Siblings, ghost: Rid, character: InstanceId) -> Option<Self> {
        let known = ORDERS.with_borrow(|orders| orders.get(&siblings)?.upgrade());
        let order = known.or_else(|| DrawOrder::new(siblings))?;
        order.numbering.ghosts().insert(ghost, character);
        order.numbering.note_other_ghosts();
        Some(Self { order, ghost })
    }
}

impl Drop for PlaceBehind {
    fn drop(&mut self) {
        self.order.numbering.ghosts().remove(&self.ghost);
        self.order.numbering.note_other_ghosts();
    }
}

/// Keeps one set of siblings numbered.
struct DrawOrder {
    numbering: Arc<Numbering>,
    /// One marks the numbers as stale, and the other renews them before a picture is drawn.
    _connections: [Connection; 2],
}

impl DrawOrder {
    /// `None` if the siblings' parent has been freed.
    fn new(siblings: Siblings) -> Option<Rc<Self>> {
        let (emitter, signal) = match siblings {
            Siblings::Under(parent) => (parent, "child_order_changed"),
            Siblings::AtTopOf(_, tree) => (tree, "tree_changed"),
        };
        let emitter = Gd::<Object>::try_from_instance_id(emitter).ok()?;
        let numbering = Arc::new(Numbering {
            siblings,
            ghosts: Mutex::default(),
            is_stale: AtomicBool::new(true),
            has_other_ghosts: AtomicBool::new(true),
        });
        let (marked, renewed) = (numbering.clone(), numbering.clone());
        let order = Rc::new(Self {
            numbering,
            _connections: [
                Connection::new(&emitter, signal, move |_| {
                    marked.is_stale.store(true, Ordering::Relaxed);
                }),
                // Godot's own numbering is deferred, and is sure to be over only just before it
                // draws.
                Connection::new(&RenderingServer::singleton(), "frame_pre_draw", move |_| {
                    renewed.renew();
                }),
            ],
        });
        ORDERS.with_borrow_mut(|orders| {
            orders.retain(|_, order| order.strong_count() > 0);
            orders.insert(siblings, Rc::downgrade(&order));
        });
        Some(order)
    }
}

/// What the two signals' handlers share, which any thread may run.
struct Numbering {
    siblings: Siblings,
    /// Each ghost's item, with its character.
    ghosts: Mutex<HashMap<Rid, InstanceId>>,
    /// Whether Godot may have numbered the siblings since we did.
    is_stale: AtomicBool,
    /// Whether the gaps are to be in new places, so that our earlier numbers are of no use either.
    has_other_ghosts: AtomicBool,
}

impl Numbering {
    /// Locks the list of ghosts, also after a panic under the lock.
    fn ghosts(&self) -> MutexGuard<'_, HashMap<Rid, InstanceId>> {
        self.ghosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call it when a ghost has come or gone. The next numbering is then of all siblings.
    fn note_other_ghosts(&self) {
        self.is_stale.store(true, Ordering::Relaxed);
        self.has_other_ghosts.store(true, Ordering::Relaxed);
    }

    /// Numbers the siblings and the ghosts, if they are stale. `None` if nothing was numbered.
    fn renew(&self) -> Option<()> {
        if !self.is_stale.swap(false, Ordering::Relaxed) {
            return None;
        }
        let list = SiblingList::read(self.siblings)?;
        let ghosts = self.ghosts();
        let ghosts = ghosts
            .iter()
            .filter_map(|(&ghost, &character)| Some((ghost, list.index_of(character)?)));
        let ghosts: Vec<_> = ghosts.collect();
        // The ghosts of one character share a gap.
        let mut gaps: Vec<_> = ghosts.iter().map(|&(_, index)| index).collect();
        gaps.sort_unstable();
        gaps.dedup();
        let (first, last, count) = (*gaps.first()?, *gaps.last()?, list.len());
        // Under a parent, Godot's numbers are the indices, and the longer side can keep them.
        let is_whole = self.has_other_ghosts.swap(false, Ordering::Relaxed)
            || matches!(list, SiblingList::Top(_));
        // The shorter side moves: down for those before the last gap, or up for those from the
        // first gap on.
        let (moved, shift) = if last < count - first {
            (0..last, -(gaps.len() as i64))
        } else {
            (first..count, 0)
        };
        // Each sibling moves up by the gaps at or before it, and all of them down by the shift.
        let number_at = |index: i64| index + shift + gaps.partition_point(|&it| it <= index) as i64;
        let server = RawObject::new(&RenderingServer::singleton());
        let cast = RawCast::new();
        for index in if is_whole { 0..count } else { moved } {
            if let Some(item) = list.item_at(index, &cast) {
                server.canvas_item_set_draw_index(&item, &number_at(index));
            }
        }
        for (ghost, index) in ghosts {
            server.canvas_item_set_draw_index(&ghost, &(number_at(index) - 1));
        }
        Some(())
    }
}

/// Siblings as they stand now, in the order of drawing.
enum SiblingList {
    /// A parent's children, of which some may be no canvas items, or at the top of the canvas.
    Children(RawObject<Node>),
    /// The items at the top of a canvas, in the order of the tree.
    Top(Vec<InstanceId>),
}

impl SiblingList {
    /// `None` if their parent or their tree has been freed.
    fn read(siblings: Siblings) -> Option<Self> {
        Some(match siblings {
            Siblings::Under(parent) => {
                Self::Children(RawObject::new(&Gd::try_from_instance_id(parent).ok()?))
            }
            Siblings::AtTopOf(canvas, tree) => {
                let tree = Gd::<SceneTree>::try_from_instance_id(tree).ok()?;
                // The engine keeps them in this group, to number them itself.
                let nodes = tree.get_nodes_in_group(&format!("_root_canvas{}", canvas.to_u64()));
                Self::Top(nodes.iter_shared().map(|it| it.instance_id()).collect())
            }
        })
    }

    /// A parent's internal children count too, as they do in the indices below.
    fn len(&self) -> i64 {
        match self {
            Self::Children(parent) => parent.get_child_count(&true).unwrap_or(0),
            Self::Top(items) => items.len() as i64,
        }
    }

    /// `None` if the character has been freed, or is elsewhere by now.
    fn index_of(&self, character: InstanceId) -> Option<i64> {
        match self {
            Self::Children(parent) => {
                let character = Gd::<Node>::try_from_instance_id(character).ok()?;
                let is_child = character.get_parent()?.instance_id() == parent.id();
                is_child.then(|| {
                    character
                        .get_index_ex()
                        .include_internal(true)
                        .done()
                        .into()
                })
            }
            Self::Top(items) => Some(items.iter().position(|&it| it == character)? as i64),
        }
    }

    /// The renderer's item for the sibling at `index`, if it is sorted with the others.
    fn item_at(&self, index: i64, cast: &RawCast<CanvasItem>) -> Option<Rid> {
        match self {
            Self::Children(parent) => {
                let item = cast.of(parent.child(index)?.id())?;
                if item.is_set_as_top_level()? {
                    return None;
                }
                item.get_canvas_item()
            }
            Self::Top(items) => cast.of(items[index as usize])?.get_canvas_item(),
        }
    }
}
