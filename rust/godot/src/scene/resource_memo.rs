//! Remembers what was slow to find out about a resource, until the resource says that it has changed.
//!
//! The engine takes a tenth of a millisecond to list an object's properties. A recorder and its
//! players would ask for the same materials' and animation trees' at each start and each kill-cam.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use godot::prelude::*;

use super::Connection;
use crate::engine::sweeper::Sweeper;

/// A signal that says that an answer no longer holds: its emitter and its name.
pub(crate) type ChangeSignal = (Gd<Resource>, &'static str);

/// One answer for each resource that has been asked about. It keeps no resource alive, so an answer
/// must not either. It has to be dropped while the engine is still there.
pub(crate) struct ResourceMemo<T> {
    answers: RefCell<HashMap<InstanceId, Answer<T>>>,
    sweeper: RefCell<Sweeper>,
}

struct Answer<T> {
    value: Rc<T>,
    /// Set by `_connections`, on whichever thread changes the resource.
    is_stale: Arc<AtomicBool>,
    _connections: Vec<Connection>,
}

impl<T> ResourceMemo<T> {
    /// The answer for `resource`. If there is none that still holds, `find` gives it, with the
    /// signals that will end it.
    pub(crate) fn answer(
        &self,
        resource: InstanceId,
        find: impl FnOnce() -> (T, Vec<ChangeSignal>),
    ) -> Rc<T> {
        if let Some(known) = self.answers.borrow().get(&resource)
            && !known.is_stale.load(Ordering::Relaxed)
        {
            return known.value.clone();
        }
        // Nothing is borrowed meanwhile, as this may run a script.
        let (value, signals) = find();
        let (value, is_stale) = (Rc::new(value), Arc::new(AtomicBool::new(false)));
        let connect = |(emitter, signal): &ChangeSignal| {
            let is_stale = is_stale.clone();
            Connection::new(emitter, signal, move |_| {
                is_stale.store(true, Ordering::Relaxed)
            })
        };
        let answer = Answer {
            value: value.clone(),
            _connections: signals.iter().map(connect).collect(),
            is_stale,
        };
        let mut answers = self.answers.borrow_mut();
        self.sweeper.borrow_mut().sweep_if_due(answers.len(), || {
            answers.retain(|id, _| id.lookup_validity());
            answers.len()
        });
        answers.insert(resource, answer);
        value
    }

    /// Drops every answer.
    pub(crate) fn clear(&self) {
        self.answers.take();
    }
}

impl<T> Default for ResourceMemo<T> {
    fn default() -> Self {
        Self {
            answers: RefCell::default(),
            sweeper: RefCell::default(),
        }
    }
}

impl<T> std::fmt::Debug for ResourceMemo<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ResourceMemo({})", self.answers.borrow().len())
    }
}
