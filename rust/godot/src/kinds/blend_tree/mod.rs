//! Animation trees. A run holds their blend amounts, their states, and where each animation is.
//!
//! [`nodes`] finds the nodes of a tree that have state, and rebuilds a puppet's so that they can be steered.
//! [`shape`] remembers them.
//!
//! The puppet's tree decides nothing by itself. For each pose a [`TreeDriver`] asks its nodes for
//! the recorded states, seeks each animation to its recorded position, and advances the tree by
//! hand. The engine then does the blending and the cross-fades.

mod nodes;
mod shape;

use ghost_core::ghost::Ghost;
use ghost_core::ghost::capture::ChannelUnit;
use ghost_core::scene::channel_name::channel;
use ghost_core::scene::reader::ChannelReader;
use godot::classes::animation_mixer::AnimationCallbackModeProcess;
use godot::classes::animation_node_one_shot::OneShotRequest;
use godot::classes::{
    AnimationNodeStateMachine, AnimationNodeStateMachinePlayback, AnimationPlayer, AnimationTree,
};
use godot::prelude::*;

use super::animation::{note_animated, take_over_mixer};
use super::properties::{ReadMethod, ValueDriver, ValueSampler};
use super::{
    ApplyPhase, Continuity, Driver, LazyChannel, NodeKind, Posing, ReadTurn, RecordedNode,
    RunBinding, SampleOutput, Sampler, SamplerPace, Takeover,
};
use crate::engine::gdext::raw_object::RawObject;
use crate::engine::spatial::find_node;
use crate::engine::variant::to_gstring;
use crate::scene::{ClassInfo, PuppetNode};
use nodes::{SEEK_PARAMETER, TreeNode, TreeNodeRole};
pub(crate) use shape::TreeShape;
pub(super) use shape::shut_down;

/// What the engine puts before the name of each parameter, and a channel does not.
const PARAMETERS: &str = "parameters/";

/// How far a tree is advanced after a jump, in seconds. It is long enough for any cross-fade to
/// end.
const SETTLE_SECONDS: f64 = 60.0;

/// The most times that a tree is advanced for one pose. A state machine takes one pass to enter a
/// state, and one inside it takes another.
const PASSES_AFTER_CHANGE: usize = 3;

/// The kind of `AnimationTree`s.
pub(super) struct BlendTrees;

impl NodeKind for BlendTrees {
    /// It follows the blend amounts, and the position or the state of each node of the tree.
    fn sampler(&self, node: &RecordedNode, _: &mut SampleOutput) -> Option<Box<dyn Sampler>> {
        let tree = node.cast::<AnimationTree>()?;
        // A tree that is made from its class has no animations, so what it moves is read instead.
        if node.template.is_bare {
            return None;
        }
        let sampler = |title: String, unit, method, rest| {
            let channel = LazyChannel::new(&node.key, title, unit, rest);
            ValueSampler::new(channel, RawObject::new(&tree).upcast(), method)
        };
        let shape = TreeShape::of(&tree);
        let amounts = shape.amounts.iter().map(|parameter| {
            // What no scene stores, the tree works out as it runs.
            let unstored = || (!parameter.is_stored()).then(|| node.node.get(&parameter.name));
            let rest = node
                .rest()
                .other(&parameter.title)
                .cloned()
                .or_else(unstored);
            let title = parameter.title[PARAMETERS.len()..].to_owned();
            sampler(
                title,
                ChannelUnit::Plain,
                ReadMethod::Property(parameter.name.clone()),
                rest,
            )
        });
        let states = shape.branches.iter().map(|branch| {
            let title = [&branch.path, branch.role.parameter()].concat();
            let parameter = StringName::from(&[PARAMETERS, &title].concat());
            let (method, rest) = match branch.role {
                TreeNodeRole::Animation => {
                    (ReadMethod::Property(parameter), Some(0.0.to_variant()))
                }
                TreeNodeRole::OneShot => {
                    (ReadMethod::Property(parameter), Some(false.to_variant()))
                }
                TreeNodeRole::Transition => (ReadMethod::Property(parameter), None),
                TreeNodeRole::StateMachine => (ReadMethod::State(parameter), None),
            };
            sampler(title, ChannelUnit::Time, method, rest)
        });
        Some(Box::new(TreeSampler(amounts.chain(states).collect())))
    }

    /// A tree gets nodes of its own, and animations that call nothing.
    fn take_over(&self, node: &PuppetNode, takeover: &mut Takeover) {
        let Some(mut tree) = node.cast::<AnimationTree>() else {
            return;
        };
        nodes::give_own_nodes(&tree, takeover.loans);
        // The tree takes its animations from that player.
        let player = find_node(&node.node, &tree.get_animation_player());
        let is_its = |own: &&PuppetNode| own.is_alive() && Some(&own.node) == player.as_ref();
        match takeover
            .nodes
            .iter()
            .find(is_its)
            .and_then(PuppetNode::cast::<AnimationPlayer>)
        {
            Some(player) => take_over_mixer(player.upcast(), takeover),
            // Clearing the path also clears the tree's own libraries.
            None if takeover.target.is_copy() && !tree.get_animation_player().is_empty() => {
                tree.set_animation_player(&NodePath::default());
            }
            None => {}
        }
        take_over_mixer(tree.clone().upcast(), takeover);
        // A level's copy is made ahead, so this spares the frame in which a clip opens.
        if takeover.target.is_clip() {
            TreeShape::of(&tree);
        }
    }

    fn needs_takeover(&self, name: &str) -> bool {
        name.ends_with(TreeNodeRole::Animation.parameter())
    }

    fn binds_every(&self, class: &ClassInfo) -> bool {
        class.is("AnimationTree")
    }

    /// Blend amounts are set as plain values, and states and positions by steering the tree.
    fn bind(&self, node: &PuppetNode, binding: &mut RunBinding) {
        let Some(tree) = node.cast::<AnimationTree>() else {
            return;
        };
        if let Some(driver) = TreeDriver::new(binding, &node.key, tree.clone()) {
            note_animated(&tree.clone().upcast(), binding);
            binding.add(driver);
        }
        for parameter in &TreeShape::of(&tree).amounts {
            if let Some(reader) = binding
                .channels
                .claim(&node.key, &parameter.title[PARAMETERS.len()..])
            {
                let phase = &[ApplyPhase::BlendParameters];
                binding.add(ValueDriver::of_plain(
                    &node.node,
                    parameter.name.clone(),
                    Some(reader),
                    phase,
                ));
            }
        }
    }
}

/// Reads a tree's parameters and states, for every sample.
struct TreeSampler(Vec<ValueSampler>);

impl Sampler for TreeSampler {
    fn read(&mut self, out: &mut SampleOutput, turn: ReadTurn) -> SamplerPace {
        for parameter in &mut self.0 {
            match turn {
                // Numbers, flags and names can always be stored.
                ReadTurn::First(arrival) => _ = parameter.start(out, arrival),
                _ => _ = parameter.read(out),
            }
        }
        SamplerPace::EverySample
    }
}

/// Keeps one state machine, transition or one-shot of a tree in the recorded state.
struct StateDriver {
    branch: TreeNode,
    /// Without it, the node stays in the state that it starts in.
    reader: Option<ChannelReader>,
    /// For each value of the channel, the name of that state. `None` if the node has no such state,
    /// and for a one-shot, whose values are flags.
    states: Vec<Option<StringName>>,
    /// Which of `states` the run is in.
    current: Option<usize>,
    /// The parameter that says which state the node is in. For a state machine it holds the
    /// playback.
    state: StringName,
    /// The parameter by which a one-shot or a transition is asked for another.
    request: StringName,
}

/// Steers a rebuilt tree to the recorded states and positions, and advances it by hand.
struct TreeDriver {
    /// The puppet's. It is advanced only from here.
    tree: Gd<AnimationTree>,
    /// For each animation, the parameter that seeks it and the channel of its position. Without a
    /// channel it stands at its start.
    positions: Vec<(StringName, Option<ChannelReader>)>,
    state_drivers: Vec<StateDriver>,
}

impl TreeDriver {
    /// `None` if the tree is inactive or has not been taken over. Its channels are claimed either way.
    fn new(binding: &mut RunBinding, key: &str, tree: Gd<AnimationTree>) -> Option<Self> {
        let (ghost, channels) = (binding.ghost, &mut binding.channels);
        let (mut positions, mut state_drivers) = (Vec::new(), Vec::new());
        for branch in &TreeShape::of(&tree).branches {
            let reader = channels.claim(key, &[&branch.path, branch.role.parameter()].concat());
            let parameter =
                |name: &str| StringName::from(&[PARAMETERS, &branch.path, name].concat());
            if branch.role == TreeNodeRole::Animation {
                positions.push((parameter(SEEK_PARAMETER), reader));
                continue;
            }
            let values = reader.iter().flat_map(|reader| reader.values(ghost));
            let states = values.map(|value| {
                let name = value.as_str().filter(|name| !name.is_empty())?;
                let state = Some(StringName::from(&to_gstring(name)))
                    .filter(|state| has_state(branch, state));
                if state.is_none() {
                    channels.report(channel(key, &[&branch.path, name].concat()));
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
                branch: branch.clone(),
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

    /// Poses the tree, `delta` seconds after the last pose. With `None`, as after a jump or going
    /// backwards, states are entered at once and cross-fades are skipped.
    fn pose(&mut self, ghost: &Ghost, tick: f64, delta: Option<f64>) {
        let continuity = if delta.is_some() {
            Continuity::Smooth
        } else {
            Continuity::Jump
        };
        let mut changed = delta.is_none();
        for switch in &mut self.state_drivers {
            let current = switch
                .reader
                .as_mut()
                .and_then(|reader| reader.index(ghost, tick));
            changed |= std::mem::replace(&mut switch.current, current) != current;
        }
        // A machine that travels shows its old state for one more pass, as the game's did in that tick.
        let mut needs_more_passes = delta.is_none();
        for pass in 0..PASSES_AFTER_CHANGE {
            if !self.tree.is_instance_valid() || (pass > 0 && !needs_more_passes) {
                return;
            }
            for switch in &mut self.state_drivers {
                // A one-shot that has run out in the copy is not to be fired a second time.
                if switch.branch.role == TreeNodeRole::OneShot && !changed {
                    continue;
                }
                let is_forced = switch.steer(&mut self.tree, ghost, tick, continuity);
                needs_more_passes |= is_forced && changed;
            }
            // A seek node forgets its request once it has run, so each pass needs it again. A
            // negative one would mean no request.
            for (parameter, reader) in &mut self.positions {
                let position = reader
                    .as_mut()
                    .map_or(0.0, |reader| reader.number(ghost, tick));
                self.tree.set(&*parameter, &position.max(0.0).to_variant());
            }
            // After a jump the first pass enters the states, the second lets their fades end, and
            // the third shows the result.
            self.tree.advance(match (delta, pass) {
                (Some(delta), 0) => delta,
                (None, 1) => SETTLE_SECONDS,
                _ => 0.0,
            });
        }
    }
}

impl Driver for TreeDriver {
    fn phases(&self) -> &'static [ApplyPhase] {
        &[ApplyPhase::BlendTrees]
    }

    /// A tree sets all its properties each time, so the channels of those are set again after it.
    fn apply(&mut self, _: ApplyPhase, pose: &mut Posing) {
        let is_smooth = !pose.has_jumped && pose.delta >= 0.0;
        self.pose(pose.ghost, pose.tick, is_smooth.then_some(pose.delta));
        pose.has_animation_changed = true;
    }
}

impl StateDriver {
    /// Asks the node for the run's state, unless it is in that already.
    ///
    /// Returns whether the state was forced, which takes further passes to show. That is so for
    /// every change but a state machine's travel along its own transitions.
    fn steer(
        &mut self,
        tree: &mut Gd<AnimationTree>,
        ghost: &Ghost,
        tick: f64,
        continuity: Continuity,
    ) -> bool {
        let now = tree.get(&self.state);
        if self.branch.role == TreeNodeRole::OneShot {
            let is_wanted = self
                .reader
                .as_mut()
                .and_then(|reader| reader.is_true(ghost, tick))
                .unwrap_or(false);
            let differs = is_wanted != now.booleanize();
            if differs {
                let request = if is_wanted {
                    OneShotRequest::FIRE
                } else {
                    OneShotRequest::ABORT
                };
                tree.set(&self.request, &request.to_variant());
            }
            return differs;
        }
        let Some(wanted) = self.current.and_then(|index| self.states[index].as_ref()) else {
            return false;
        };
        let machine = self.branch.node.to_gd().and_then(|it| it.try_cast().ok());
        // What is neither a one-shot nor a state machine is a transition, which is asked by name.
        let (Some(machine), Ok(mut playback)) = (
            machine,
            now.try_to::<Gd<AnimationNodeStateMachinePlayback>>(),
        ) else {
            let differs = now.stringify() != GString::from(wanted);
            if differs {
                tree.set(&self.request, &GString::from(wanted).to_variant());
            }
            return differs;
        };
        let current = playback.get_current_node();
        if current == *wanted && playback.is_playing() {
            return false;
        }
        let travels = continuity == Continuity::Smooth
            && playback.is_playing()
            && can_travel_at_once(&machine, &current, wanted);
        if travels {
            playback.travel(wanted);
        } else {
            playback.start(wanted);
        }
        !travels
    }
}

/// Whether one tick takes the machine from one state to another, by way of at most one more that is
/// entered with no fade. The game's machine then fades in from that one.
fn can_travel_at_once(
    machine: &Gd<AnimationNodeStateMachine>,
    from: &StringName,
    to: &StringName,
) -> bool {
    let leads_on = |index: i32| {
        machine.get_transition_from(index) == *from
            && machine
                .get_transition(index)
                .is_some_and(|it| it.get_xfade_time() == 0.0)
            && machine.has_transition(&machine.get_transition_to(index), to)
    };
    machine.has_transition(from, to) || (0..machine.get_transition_count()).any(leads_on)
}

/// Whether a state machine has a state of this name, or a transition such an input.
fn has_state(branch: &TreeNode, state: &StringName) -> bool {
    branch
        .node
        .to_gd()
        .is_some_and(|node| match node.try_cast::<AnimationNodeStateMachine>() {
            Ok(machine) => machine.has_node(state),
            Err(node) => node.find_input(&GString::from(state)) >= 0,
        })
}
