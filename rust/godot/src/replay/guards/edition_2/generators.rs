//! The game's own `RandomNumberGenerator`s, which start from the wall clock.
//!
//! Those in a node's script variables are found when the node enters the tree, and again once it is
//! ready. Whenever one is new or has a new seed, it is given its recorded state.

use std::rc::Rc;

use ghost_core::replay::TreePart;
use godot::classes::RandomNumberGenerator;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::script_traits::{KnownScripts, ScriptTraits};

/// A node whose variables may hold generators.
type GeneratorOwner = (Gd<Node>, TreePart, Rc<ScriptTraits>);

/// Which nodes to look for generators in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Owners {
    /// The one that is entering the tree.
    Entering,
    /// Those that have got ready. An autoload is looked at every time, since it may make a new
    /// generator for each run.
    Ready,
}

#[derive(Debug)]
struct Generator {
    id: InstanceId,
    /// The same in a recording and in its replay.
    number: i64,
    seed: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Generators {
    known: Vec<Generator>,
    counts: [i64; 2],
    /// Nodes whose `_ready` may make generators.
    owners: Vec<GeneratorOwner>,
    /// For each change since the last tick: the generator's number, its seed and its state.
    changes: Vec<i64>,
    /// Whether the last of `owners` has only just entered the tree.
    has_unsynced: bool,
}

impl Generators {
    /// `on_ready` is to look for generators again.
    pub(super) fn follow(
        &mut self,
        node: &Gd<Node>,
        part: TreePart,
        scripts: &mut KnownScripts,
        on_ready: &Callable,
    ) {
        let Some(traits) = scripts
            .of(node.upcast_ref())
            .filter(|it| !it.generator_variables.is_empty())
        else {
            return;
        };
        self.owners.push((node.clone(), part, traits));
        self.has_unsynced = true;
        // A node that gets ready later may draw from what this one's `_ready` has made.
        if !node.is_node_ready() && !node.is_connected("ready", on_ready) {
            node.clone()
                .connect_flags("ready", on_ready, ConnectFlags::ONE_SHOT);
        }
    }

    /// The nodes to give to [`find_in`](Self::find_in).
    pub fn take_owners(&mut self, which: Owners) -> Vec<GeneratorOwner> {
        let has_unsynced = std::mem::take(&mut self.has_unsynced);
        if which == Owners::Entering {
            let from = self.owners.len().saturating_sub(has_unsynced.into());
            return self.owners[from..].to_vec();
        }
        self.owners.retain(|it| it.0.is_instance_valid());
        let is_due = |it: &mut GeneratorOwner| it.1 == TreePart::Scene && it.0.is_node_ready();
        let mut due = Vec::from_iter(self.owners.extract_if(.., is_due));
        due.extend(
            self.owners
                .iter()
                .filter(|it| it.1 == TreePart::Autoloads)
                .cloned(),
        );
        due
    }

    /// The generators in a node's variables. A variable with `get = method` runs a script.
    pub fn find_in(node: &Gd<Node>, traits: &ScriptTraits) -> Vec<Gd<RandomNumberGenerator>> {
        let names = traits
            .generator_variables
            .iter()
            .take_while(|_| node.is_instance_valid());
        let objects = names
            .map(|name| node.get(name))
            .filter(|it| it.get_type() == VariantType::OBJECT);
        objects.filter_map(|it| it.try_to().ok()).collect()
    }

    pub fn add(&mut self, generator: &Gd<RandomNumberGenerator>, part: TreePart) {
        let id = generator.instance_id();
        if !self.known.iter().any(|it| it.id == id) {
            self.counts[part as usize] += 1;
            let number = 2 * self.counts[part as usize] + part as i64;
            self.known.push(Generator {
                id,
                number,
                seed: None,
            });
        }
    }

    /// Notes the generators that have a new seed. With the `recorded` changes of this tick, it first
    /// gives them their recorded states, and returns whether that changed any.
    pub fn sync(&mut self, mut recorded: impl FnMut() -> Option<Vec<i64>>) -> bool {
        let mut has_imposed = false;
        self.known.retain_mut(|known| {
            let Ok(mut generator) = Gd::<RandomNumberGenerator>::try_from_instance_id(known.id)
            else {
                return false;
            };
            if known.seed == Some(generator.get_seed()) {
                return true;
            }
            let is_its = |change: &&[i64]| change[0] == known.number;
            let earlier = self.changes.chunks_exact(3).filter(is_its).count();
            if let Some(&[_, seed, state]) = recorded()
                .unwrap_or_default()
                .chunks_exact(3)
                .filter(is_its)
                .nth(earlier)
            {
                has_imposed |= generator.get_state() != state as u64;
                generator.set_seed(seed as u64);
                generator.set_state(state as u64);
            }
            known.seed = Some(generator.get_seed());
            self.changes.extend([
                known.number,
                generator.get_seed() as i64,
                generator.get_state() as i64,
            ]);
            true
        });
        has_imposed
    }

    pub fn end_tick(&mut self) {
        self.changes.clear();
    }
}
