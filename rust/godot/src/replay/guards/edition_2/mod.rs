//! The checks and the generators of the second edition, for playing its files. Frozen.
//!
//! Such a file does not say what it checked. That followed from the game's nodes in their order, from
//! words in their scripts, and from Godot's `Variant.hash`, so any change to which values are read, or
//! how they are hashed, turns a released replay into a desync.

mod generators;
pub(in crate::replay) mod script_traits;
mod state_watch;
mod watched_values;

use std::cell::RefCell;

use ghost_core::Value;
use ghost_core::replay::session::{GuardPoint, Imposed};
use ghost_core::replay::{AutomaticChecks, ReservedKey, TreePart};
use godot::prelude::*;

use super::{DesyncGuard, EnteredNode, Entry, GuardSession};
use crate::replay::node::WithState;
use generators::{Generators, Owners};
use script_traits::KnownScripts;
use state_watch::StateWatch;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.rules.checks != AutomaticChecks::ChosenValues {
        return None;
    }
    Some(Box::new(SecondEdition {
        watch: RefCell::new(Some(StateWatch::new(session.environment.tick_rate))),
        arrivals: RefCell::default(),
        generators: RefCell::default(),
        scripts: RefCell::default(),
        on_ready: session.autoload.callable("_on_generator_owner_ready"),
    }))
}

struct SecondEdition {
    /// `None` while it reads the game's variables, which can run a script.
    watch: RefCell<Option<StateWatch>>,
    arrivals: RefCell<Vec<(Gd<Node>, TreePart)>>,
    generators: RefCell<Generators>,
    scripts: RefCell<KnownScripts>,
    /// Reaches [`GuardPoint::NodeReady`].
    on_ready: Callable,
}

impl DesyncGuard for SecondEdition {
    fn node_entered(&self, entered: &EnteredNode<'_>, session: &GuardSession) {
        if let Some(place) = entered.place.filter(|place| !place.is_tool) {
            (self.arrivals.borrow_mut()).push((entered.node.clone(), place.part));
            let scripts = &mut self.scripts.borrow_mut();
            (self.generators.borrow_mut()).follow(
                entered.node,
                place.part,
                scripts,
                &self.on_ready,
            );
        }
        if entered.entry == Entry::Added {
            self.sync_generators(Owners::Entering, session);
        }
    }

    fn run(&self, point: GuardPoint, session: &GuardSession) {
        match point {
            // The autoloads that entered before ours are about to get ready.
            GuardPoint::Began if session.autoload.state().is_booting => {
                self.sync_generators(Owners::Ready, session);
            }
            GuardPoint::NodeReady | GuardPoint::BeforeTickNodes | GuardPoint::BeforeFrameNodes => {
                self.sync_generators(Owners::Ready, session);
            }
            GuardPoint::TickEnds => self.check(session),
            GuardPoint::SceneUnloaded if session.rules.lockstep => {
                self.watch
                    .replace(Some(StateWatch::new(session.environment.tick_rate)));
                self.arrivals.take();
                self.generators.take();
            }
            _ => {}
        }
    }
}

impl SecondEdition {
    fn check(&self, session: &GuardSession) {
        let playback = session.playback(|it| (it.tick(), it.has_masked_text()));
        let Some(((tick, has_masked_text), mut watch)) = playback.zip(self.watch.take()) else {
            return;
        };
        watch.has_masked_text = has_masked_text;
        let fingerprints = watch.read_tick(tick, self.arrivals.take());
        self.generators.borrow_mut().end_tick();
        let describe = |slot, recorded: Option<&str>| watch.describe(slot, recorded);
        session
            .playback(|it| it.compare_chosen_values(&fingerprints, watch.round_ticks(), describe));
        self.watch.borrow_mut().get_or_insert(watch);
    }

    /// Looks for generators in some `owners`, and sets the states of those that have a new seed.
    fn sync_generators(&self, owners: Owners, session: &GuardSession) {
        let nodes = self.generators.borrow_mut().take_owners(owners);
        let mut found = Vec::new();
        for (node, part, traits) in nodes {
            found.extend(
                Generators::find_in(&node, &traits)
                    .into_iter()
                    .map(|it| (it, part)),
            );
        }
        if owners == Owners::Entering && found.is_empty() {
            return;
        }
        let mut generators = self.generators.borrow_mut();
        for (generator, part) in found {
            generators.add(&generator, part);
        }
        session.playback(|playback| {
            let recorded = || match &*playback.reserved_for_tick(ReservedKey::Generators)? {
                Value::Int64s(changes) => Some(changes.clone()),
                _ => None,
            };
            if generators.sync(recorded) {
                playback.note_imposed(Imposed::Generator);
            }
        });
    }
}

fn is<T: Inherits<Node>>(node: &Gd<Node>) -> bool {
    node.clone().try_cast::<T>().is_ok()
}

fn is_in_tree(node: &Gd<Node>) -> bool {
    node.is_instance_valid() && node.is_inside_tree()
}
