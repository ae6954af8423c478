//! Steers one `AnimationTree` of the puppet through the recorded states and positions.

use ghost_core::ghost::Ghost;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::animation_node_one_shot::OneShotRequest;
use godot::classes::{AnimationNodeStateMachine, AnimationNodeStateMachinePlayback, AnimationTree};
use godot::prelude::*;

use super::reader::{ChannelFinder, ChannelReader};
use crate::engine::variant::to_gstring;
use crate::ghost::puppet::{SEEK_PARAMETER, TreeNode, TreeNodeRole, branches};

/// Long enough for any cross-fade to end.
const SETTLE_SECONDS: f64 = 60.0;

/// A state machine takes one pass to enter a state, and one inside it takes another.
const PASSES_AFTER_CHANGE: usize = 3;

/// A node of the tree that has states.
struct StateDriver {
    branch: TreeNode,
    reader: Option<ChannelReader>,
    /// The name for each value of the channel, if the node has such a state.
    states: Vec<Option<StringName>>,
    current: Option<usize>,
    state: StringName,
    request: StringName,
}

pub(super) struct TreeDriver {
    tree: Gd<AnimationTree>,
    /// The parameter that seeks each animation, and where to.
    positions: Vec<(StringName, Option<ChannelReader>)>,
    state_drivers: Vec<StateDriver>,
}

impl TreeDriver {
    pub(super) fn new(
        ghost: &Ghost,
        channels: &mut ChannelFinder,
        key: &str,
        tree: Gd<AnimationTree>,
    ) -> Option<Self> {
        let (mut positions, mut state_drivers) = (Vec::new(), Vec::new());
        for branch in branches(&tree) {
            let reader =
                channels.claim(&format!("{key}:{}{}", branch.path, branch.role.parameter()));
            let parameter =
                |name: &str| StringName::from(&format!("parameters/{}{name}", branch.path));
            if branch.role == TreeNodeRole::Animation {
                positions.push((parameter(SEEK_PARAMETER), reader));
                continue;
            }
            let values = reader.iter().flat_map(|reader| reader.values(ghost));
            let states = values.map(|value| {
                let name = value.as_str().filter(|name| !name.is_empty())?;
                let state = Some(StringName::from(&to_gstring(name)))
                    .filter(|state| has_state(&branch, state));
                if state.is_none() {
                    channels.report(format!("{key}:{}{name}", branch.path));
                }
                state
            });
            state_drivers.push(StateDriver {
                states: states.collect(),
                current: None,
                state: parameter(branch.role.parameter()),
                request: parameter(if branch.role == TreeNodeRole::OneShot {
                    "request"
                } else {
                    "transition_request"
                }),
                reader,
                branch,
            });
        }
        let is_taken_over =
            tree.get_callback_mode_process() == AnimationCallbackModeProcess::MANUAL;
        (tree.is_active() && is_taken_over).then_some(Self {
            tree,
            positions,
            state_drivers,
        })
    }

    /// Poses the tree, `delta` seconds after the last time. With None, cross-fades are skipped.
    pub(super) fn apply(&mut self, ghost: &Ghost, tick: f64, delta: Option<f64>) {
        let mut changed = delta.is_none();
        for switch in &mut self.state_drivers {
            let current = switch
                .reader
                .as_mut()
                .and_then(|reader| reader.index(ghost, tick));
            changed |= std::mem::replace(&mut switch.current, current) != current;
        }
        for pass in 0..if changed { PASSES_AFTER_CHANGE } else { 1 } {
            if !self.tree.is_instance_valid() {
                return;
            }
            for switch in &mut self.state_drivers {
                switch.steer(&mut self.tree, ghost, tick, changed, delta.is_some());
            }
            for (parameter, reader) in &mut self.positions {
                let position = reader
                    .as_mut()
                    .map_or(0.0, |reader| reader.number(ghost, tick));
                self.tree.set(&*parameter, &position.max(0.0).to_variant());
            }
            self.tree.advance(match (delta, pass) {
                (Some(delta), 0) => delta,
                (None, 1) => SETTLE_SECONDS,
                _ => 0.0,
            });
        }
    }
}

impl StateDriver {
    fn steer(
        &mut self,
        tree: &mut Gd<AnimationTree>,
        ghost: &Ghost,
        tick: f64,
        changed: bool,
        may_fade: bool,
    ) {
        let now = tree.get(&self.state);
        if self.branch.role == TreeNodeRole::OneShot {
            let is_wanted = self
                .reader
                .as_mut()
                .and_then(|reader| reader.is_true(ghost, tick))
                .unwrap_or(false);
            if changed && is_wanted != now.booleanize() {
                let request = if is_wanted {
                    OneShotRequest::FIRE
                } else {
                    OneShotRequest::ABORT
                };
                tree.set(&self.request, &request.to_variant());
            }
            return;
        }
        let Some(wanted) = self.current.and_then(|index| self.states[index].as_ref()) else {
            return;
        };
        let machine = self
            .branch
            .node
            .clone()
            .try_cast::<AnimationNodeStateMachine>();
        let (Ok(machine), Ok(mut playback)) = (
            machine,
            now.try_to::<Gd<AnimationNodeStateMachinePlayback>>(),
        ) else {
            if now.stringify() != GString::from(wanted) {
                tree.set(&self.request, &GString::from(wanted).to_variant());
            }
            return;
        };
        let current = playback.get_current_node();
        if current == *wanted && playback.is_playing() {
            return;
        }
        if may_fade && playback.is_playing() && machine.has_transition(&current, wanted) {
            playback.travel(wanted);
        } else {
            playback.start(wanted);
        }
    }
}

fn has_state(branch: &TreeNode, state: &StringName) -> bool {
    match branch.node.clone().try_cast::<AnimationNodeStateMachine>() {
        Ok(machine) => machine.has_node(state),
        Err(node) => node.find_input(&GString::from(state)) >= 0,
    }
}
