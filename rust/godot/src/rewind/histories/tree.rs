//! Where an `AnimationTree` stands. The engine keeps its clocks among its parameters.
//!
//! Plain parameters are kept as values. A state machine's playback is an object that cannot be
//! replaced, so its state and its travel path are kept, and restored with `start()` and `travel()`.

use ghost_core::rewind::{Splice, Tick, UndoLog};
use godot::classes::{AnimationNodeStateMachinePlayback as StateMachine, AnimationTree};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::{ClassHistory, silently};
use crate::engine::gdext::call_watch::Calls;
use crate::engine::gdext::raw_object::RawObject;
use crate::rewind::values::{deep_copy, is_equal, items_of, live_object};
use crate::scene::PropertyInfo;

/// A tree's parameters. A state machine stands among them as its state and its travel path.
pub(super) struct TreeHistory {
    /// The names of the parameters that the tree had when it was first read, its clocks included.
    names: Vec<StringName>,
    /// The mirror, in the order of `names`.
    values: Vec<Variant>,
    /// What undoes each change of `values`. A tick changes a few clocks, and a splice keeps only
    /// those.
    log: UndoLog<Splice<Variant>>,
}

impl TreeHistory {
    pub fn new(tree: &Gd<AnimationTree>) -> Self {
        let mut parameters = PropertyInfo::all_of(tree);
        parameters.retain(|it| {
            it.title.starts_with("parameters/")
                && !it.has_usage(PropertyUsageFlags::SCRIPT_VARIABLE)
        });
        let mut history = Self {
            names: parameters.into_iter().map(|it| it.name).collect(),
            values: Vec::new(),
            log: UndoLog::default(),
        };
        history.values = history.read(tree);
        history
    }

    /// A copy of each parameter in `names`. A state machine is read as
    /// `[is playing, state, travel path]`.
    fn read(&self, tree: &Gd<AnimationTree>) -> Vec<Variant> {
        let tree = RawObject::new(tree).upcast::<Object>();
        let read = |name| {
            let value = tree.get(name).unwrap_or_default();
            let Some(machine) = state_machine(&value) else {
                return deep_copy(&value);
            };
            let path = machine.get_travel_path();
            varray![machine.is_playing(), &machine.get_current_node(), &path].to_variant()
        };
        self.names.iter().map(read).collect()
    }

    /// Makes the tree equal to the mirror. It takes the node out of the scene tree and puts it back.
    fn restore(&self, tree: &mut Gd<AnimationTree>) {
        let parameters = || self.names.iter().zip(&self.values);
        let machines: Vec<_> = parameters()
            .filter_map(|(name, value)| Some((state_machine(&tree.get(name))?, value)))
            .filter_map(|(machine, value)| Some((machine, value.try_to::<VarArray>().ok()?)))
            .collect();
        for (machine, wanted) in &machines {
            let state = wanted.at(1).to::<StringName>();
            if wanted.at(0).booleanize() && !state.is_empty() {
                machine.clone().start(&state);
            }
        }
        // `start()` only asks for a state, and it takes an `advance()` to enter it. That also
        // starts a new tree's clocks from zero. The parameters are set first, so that a condition
        // from the abandoned future does not lead on to another state.
        self.set_parameters(tree);
        if tree.is_active() {
            tree.advance(0.0);
        }
        // The clocks are read-only parameters, which the engine lets be set only while the node is
        // outside the scene tree.
        let Some(mut parent) = tree.get_parent() else {
            return;
        };
        let place = tree.get_index();
        let below = tree.find_children_ex("*").owned(false).done();
        let branch = std::iter::once(tree.clone().upcast::<Node>()).chain(below.iter_shared());
        let owned: Vec<_> = branch
            .filter_map(|it| Some((it.get_owner()?, it)))
            .collect();
        parent.remove_child(&*tree);
        self.set_parameters(tree);
        parent.add_child(&*tree);
        parent.move_child(&*tree, place);
        // Leaving the scene tree has cleared each owner that is above this node.
        for (owner, mut node) in owned {
            if node.is_instance_valid() && owner.is_instance_valid() && node.get_owner().is_none() {
                node.set_owner(&owner);
            }
        }
        for (mut machine, wanted) in machines {
            // A path cannot be set, so the machine is sent to its end and finds the way again.
            if let Some(goal) = items_of(&wanted.at(2)).pop() {
                machine.travel(&goal.to::<StringName>());
            }
        }
    }

    /// Sets all but the state machines, which are driven through their own methods.
    fn set_parameters(&self, tree: &mut Gd<AnimationTree>) {
        for (name, value) in self.names.iter().zip(&self.values) {
            if state_machine(&tree.get(name)).is_none() {
                tree.set(name, &deep_copy(value));
            }
        }
    }
}

/// The playback in a parameter, if it is one. It is an object that no setter replaces.
fn state_machine(value: &Variant) -> Option<Gd<StateMachine>> {
    live_object(value)?.try_cast().ok()
}

impl ClassHistory for TreeHistory {
    fn record(&mut self, tick: Tick, node: InstanceId, _: Calls) {
        if let Ok(tree) = Gd::try_from_instance_id(node) {
            let values = self.read(&tree);
            if let Some(splice) = Splice::between(&self.values, &values, is_equal) {
                self.log.push(tick, splice);
                self.values = values;
            }
        }
    }

    fn go_back(&mut self, tick: Tick) {
        while let Some((_, splice)) = self.log.pop_after(tick) {
            splice.undo(&mut self.values);
        }
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.log.forget_before(oldest);
    }

    fn resume(&mut self, node: InstanceId) {
        if let Ok(mut tree) = Gd::try_from_instance_id(node)
            && Splice::between(&self.values, &self.read(&tree), is_equal).is_some()
        {
            silently(&mut tree, |tree| self.restore(tree));
        }
    }
}
