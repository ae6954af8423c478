//! Where animations stand, and the bones that they pose.
//!
//! What an animation does to properties is kept with those. So players and trees are only stopped while
//! time runs backwards, and are set going again at the end.

use ghost_core::rewind::{Splice, Steps, Tick, UndoLog, WordTrack};
use godot::classes::{
    AnimationNodeStateMachinePlayback as StateMachine, AnimationPlayer, AnimationTree, Skeleton3D,
};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::values::{deep_copy, is_equal, items_of, live_object};
use crate::engine::gdext::raw_object::RawObject;
use crate::scene::{ClassInfo, PropertyInfo};

/// What a node of some class has beyond its properties. Each method is given the node's present id.
pub(super) trait Playback {
    /// Reads the node at the end of `tick`, unless it has been freed.
    fn record(&mut self, tick: Tick, node: InstanceId);
    /// Makes the mirror that of `tick`.
    fn go_back(&mut self, tick: Tick);
    /// Drops what is not needed to go back as far as `oldest`.
    fn forget_before(&mut self, oldest: Tick);
    /// Restores what shows, while time runs backwards and once more after every [`resume`](Self::resume).
    fn show(&mut self, _node: InstanceId) {}
    /// Has the node play on from the mirror. That may set properties of other nodes.
    fn resume(&mut self, _node: InstanceId) {}
}

/// Reads a node, if its class has a playback.
pub(super) fn playback_of(node: &Gd<Node>, class: &ClassInfo) -> Option<Box<dyn Playback>> {
    if class.is("AnimationPlayer") {
        Some(Box::new(PlayerHistory::new(&node.clone().cast())))
    } else if class.is("AnimationTree") {
        Some(Box::new(TreeHistory::new(&node.clone().cast())))
    } else if class.is("Skeleton3D") {
        Some(Box::new(BoneHistory::new(&node.clone().cast())))
    } else {
        None
    }
}

/// Runs `change` without `node`'s signals, since going back starts and finishes no animation.
fn silently<T: Inherits<Object>>(node: &mut Gd<T>, change: impl FnOnce(&mut Gd<T>)) {
    let mut object: Gd<Object> = node.clone().upcast();
    let was_blocking = object.is_blocking_signals();
    object.set_block_signals(true);
    change(node);
    if object.is_instance_valid() {
        object.set_block_signals(was_blocking);
    }
}

/// All of a player's state but its position.
#[derive(Debug, Clone, PartialEq)]
struct PlayerState {
    animation: StringName,
    is_playing: bool,
    /// `None` after `stop()`.
    section: Option<(f64, f64)>,
    /// The playing speed, which includes the player's `speed_scale`.
    speed: f32,
    /// Null unless it is playing.
    queue: Variant,
}

/// An `AnimationPlayer`. Its position changes on most ticks, and so is kept apart from the rest.
struct PlayerHistory {
    state: Steps<PlayerState>,
    /// The bits of an `f64`, low word first.
    position: WordTrack,
    /// After going back, whether the position changed in the following tick.
    moves_next: bool,
    pause_support: PauseSupport,
}

/// Whether the engine can tell a paused player from a stopped one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PauseSupport {
    /// It has `is_animation_active()`, as it does from 4.6 on.
    Reported,
    /// A paused player is recorded as a stopped one.
    Hidden,
}

impl PlayerHistory {
    fn new(player: &Gd<AnimationPlayer>) -> Self {
        let pause_support = if player.has_method("is_animation_active") {
            PauseSupport::Reported
        } else {
            PauseSupport::Hidden
        };
        let (state, position) = Self::read(player.clone(), pause_support);
        Self {
            state: Steps::new(state),
            position: WordTrack::new(&position),
            moves_next: true,
            pause_support,
        }
    }

    /// The state, and the words of the position.
    fn read(
        mut player: Gd<AnimationPlayer>,
        pause_support: PauseSupport,
    ) -> (PlayerState, [u32; 2]) {
        let is_playing = player.is_playing();
        let is_active = is_playing
            || (pause_support == PauseSupport::Reported
                && player.call("is_animation_active", &[]).booleanize());
        let section = |player: &Gd<AnimationPlayer>| match player.has_section() {
            true => (
                player.get_section_start_time(),
                player.get_section_end_time(),
            ),
            false => (-1.0, -1.0),
        };
        let state = PlayerState {
            // The getters of these two have other types in later engines.
            animation: (&player.get("assigned_animation").stringify()).into(),
            queue: if is_playing {
                player.call("get_queue", &[])
            } else {
                Variant::nil()
            },
            is_playing,
            section: is_active.then(|| section(&player)),
            speed: player.get_playing_speed(),
        };
        let position = if is_active {
            player.get_current_animation_position()
        } else {
            0.0
        };
        let bits = position.to_bits();
        (state, [bits as u32, (bits >> 32) as u32])
    }

    /// Sets the player going as the mirror has it, or leaves it paused or stopped there.
    fn play(&self, player: &mut Gd<AnimationPlayer>) {
        let (state, words) = (self.state.latest(), self.position.latest());
        let position = f64::from_bits(u64::from(words[0]) | u64::from(words[1]) << 32);
        player.stop_ex().keep_state(true).done();
        if state.animation.is_empty() || !player.has_animation(&state.animation) {
            return;
        }
        let scale = player.get_speed_scale();
        let speed = if state.speed == 0.0 || scale == 0.0 {
            1.0
        } else {
            state.speed / scale
        };
        let (start, end) = state.section.unwrap_or((-1.0, -1.0));
        player.call(
            "play_section",
            vslice![state.animation, start, end, 0.0, speed],
        );
        if state.section.is_none() {
            return player.stop_ex().keep_state(true).done();
        }
        // A player stands still in its first step after `play()`, and seeking uses that step up.
        let has_yet_to_start = state.is_playing && !self.moves_next && position == start.max(0.0);
        if !has_yet_to_start {
            player
                .seek_ex(position)
                .update(true)
                .update_only(true)
                .done();
        }
        if !state.is_playing {
            return player.pause();
        }
        player.clear_queue();
        let queue = VarArray::new().to_variant();
        queue.call("assign", std::slice::from_ref(&state.queue));
        for animation in items_of(&queue) {
            player.call("queue", &[animation]);
        }
    }
}

impl Playback for PlayerHistory {
    fn record(&mut self, tick: Tick, node: InstanceId) {
        if let Ok(player) = Gd::try_from_instance_id(node) {
            let (state, position) = Self::read(player, self.pause_support);
            self.state.record(tick, state);
            self.position.record(tick, &position);
        }
    }

    fn go_back(&mut self, tick: Tick) {
        self.state.go_back(tick);
        // Two steps, so that the second tells whether the following tick alone moved it.
        self.position.go_back(tick + 1);
        self.moves_next = self.position.go_back(tick);
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.state.forget_before(oldest);
        self.position.forget_before(oldest);
    }

    fn resume(&mut self, node: InstanceId) {
        let Ok(mut player) = Gd::<AnimationPlayer>::try_from_instance_id(node) else {
            return;
        };
        let (state, position) = Self::read(player.clone(), self.pause_support);
        if state != *self.state.latest() || position != self.position.latest() {
            silently(&mut player, |player| self.play(player));
        }
    }
}

/// A tree's parameters. A state machine stands among them as its state and its travel path.
struct TreeHistory {
    names: Vec<StringName>,
    /// The mirror, in the order of `names`.
    values: Vec<Variant>,
    log: UndoLog<Splice<Variant>>,
}

impl TreeHistory {
    fn new(tree: &Gd<AnimationTree>) -> Self {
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

    /// A state machine is read as `[is playing, state, travel path]`.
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
        // A state is entered by a step, which also starts a new tree's clocks from zero. Conditions
        // come first, so that those of the future do not lead on from it.
        self.set_parameters(tree);
        if tree.is_active() {
            tree.advance(0.0);
        }
        // The positions of the clocks can be set only while the node is outside the scene tree.
        let Some(mut parent) = tree.get_parent() else {
            return;
        };
        let (place, owner) = (tree.get_index(), tree.get_owner());
        parent.remove_child(&*tree);
        self.set_parameters(tree);
        parent.add_child(&*tree);
        parent.move_child(&*tree, place);
        tree.set_owner(owner.as_ref());
        for (mut machine, wanted) in machines {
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

fn state_machine(value: &Variant) -> Option<Gd<StateMachine>> {
    live_object(value)?.try_cast().ok()
}

impl Playback for TreeHistory {
    fn record(&mut self, tick: Tick, node: InstanceId) {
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

/// The position, the rotation and the scale of each bone.
struct BoneHistory {
    poses: WordTrack,
}

impl BoneHistory {
    /// For one bone: three of position, four of rotation and three of scale.
    const WORDS: usize = 10;

    fn new(skeleton: &Gd<Skeleton3D>) -> Self {
        let count = skeleton.get_bone_count() as usize;
        Self {
            poses: WordTrack::new(&Self::read(skeleton, count)),
        }
    }

    /// The poses of `count` bones, whatever the skeleton has now.
    fn read(skeleton: &Gd<Skeleton3D>, count: usize) -> Vec<u32> {
        let present = i64::from(skeleton.get_bone_count()).min(count as i64);
        let skeleton = RawObject::new(skeleton);
        let mut row = Vec::with_capacity(count * Self::WORDS);
        for bone in 0..present {
            let position = skeleton.get_bone_pose_position(&bone).unwrap_or_default();
            let Quaternion { x, y, z, w } =
                skeleton.get_bone_pose_rotation(&bone).unwrap_or_default();
            let scale = skeleton.get_bone_pose_scale(&bone).unwrap_or_default();
            let reals = position
                .to_array()
                .into_iter()
                .chain([x, y, z, w])
                .chain(scale.to_array());
            row.extend(reals.map(f32::to_bits));
        }
        row.resize(count * Self::WORDS, 0);
        row
    }

    /// How many bones the skeleton had when it was first read.
    fn count(&self) -> usize {
        self.poses.latest().len() / Self::WORDS
    }
}

impl Playback for BoneHistory {
    fn record(&mut self, tick: Tick, node: InstanceId) {
        if let Ok(skeleton) = Gd::try_from_instance_id(node) {
            self.poses
                .record(tick, &Self::read(&skeleton, self.count()));
        }
    }

    fn go_back(&mut self, tick: Tick) {
        self.poses.go_back(tick);
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.poses.forget_before(oldest);
    }

    fn show(&mut self, node: InstanceId) {
        let Ok(skeleton) = Gd::<Skeleton3D>::try_from_instance_id(node) else {
            return;
        };
        if Self::read(&skeleton, self.count()) == self.poses.latest() {
            return;
        }
        let bones = 0..i64::from(skeleton.get_bone_count());
        let skeleton = RawObject::new(&skeleton);
        for (bone, words) in bones.zip(self.poses.latest().chunks(Self::WORDS)) {
            let real = |at: usize| f32::from_bits(words[at]);
            let triple = |at| Vector3::new(real(at), real(at + 1), real(at + 2));
            let rotation = Quaternion::new(real(3), real(4), real(5), real(6));
            skeleton.set_bone_pose_position(&bone, &triple(0));
            skeleton.set_bone_pose_rotation(&bone, &rotation);
            skeleton.set_bone_pose_scale(&bone, &triple(7));
        }
    }
}
