//! What the drivers of all kinds share: what they are made from, and the order in which they are applied.
//!
//! A player binds a run to a puppet once, by handing each kind a [`RunBinding`]. The drivers that
//! they add become [`RunDrivers`], which applies them phase by phase for each pose. Drivers tell
//! the later ones what they have disturbed through the pose's [`Posing`].
//!
//! A *pose* here is the whole state of a puppet at one time, and not only a transform. Drivers set
//! only what has changed since the last pose, which is why they must hear of what others overwrite.
//! Time may stand still, run backwards or jump between two poses.
//!
//! The last phase, [`ApplyPhase::Effects`], is no part of [`RunDrivers::pose`]. It is run by
//! [`RunDrivers::play_effects`], also while playback stands still.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ghost_core::ghost::Ghost;
use ghost_core::scene::channel_name::parent_and_step;
use ghost_core::scene::classes::CopyScope;
use ghost_core::scene::reader::ChannelFinder;
use godot::prelude::*;

use super::KINDS;
use crate::engine::spatial::find_node;
use crate::scene::resources::ResourceFinder;
use crate::scene::{CharacterRest, Loans, PropertyPath, PuppetNode};

/// What a run is played on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum DriveTarget {
    /// A harmless copy, of which a run may change all that shows.
    Copy(CopyScope),
    /// A ghost that the game built. It keeps its own textures and materials, and has scripts.
    GamePuppet,
}

impl DriveTarget {
    /// Whether it has no scripts, so that a run may set all that the tables allow.
    pub(crate) fn is_copy(self) -> bool {
        self != Self::GamePuppet
    }

    /// Whether it is the copy of a whole level.
    pub(crate) fn is_clip(self) -> bool {
        self == Self::Copy(CopyScope::Scene)
    }

    /// Which tables apply. A ghost that the game built counts as a character.
    pub(crate) fn scope(self) -> CopyScope {
        match self {
            Self::Copy(scope) => scope,
            Self::GamePuppet => CopyScope::Character,
        }
    }
}

/// How a pose stands to the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Continuity {
    /// Playback has moved on from there.
    Smooth,
    /// It does not follow from that one, as after a seek or a loop.
    Jump,
}

/// The steps of a pose, in order. Playing animations overrule channels, as the recorder leaves out
/// what they set, and channels overrule all else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ApplyPhase {
    /// A node that has come is shown first, so that its own channels can hide it again.
    Arrivals,
    /// The sizes of sprite sheets, and the contents of resources. Without them, an animation may
    /// ask for a frame that is not there.
    Sheets,
    /// Animations that are stopped. What they set may have been changed since, so they come before
    /// the channels.
    StoppedAnimations,
    /// The blend amounts of animation trees, which the trees of the next phase need.
    BlendParameters,
    /// Animation trees. The recorder reads all that a tree moves, so channels overrule trees too.
    BlendTrees,
    /// The channels of nodes and of resources.
    Properties,
    /// The parameters of a character's materials. A property may have given the node another
    /// material.
    Materials,
    /// Animations that are playing.
    Animations,
    /// Recorded bones are as they were drawn, after animations and modifiers.
    Bones,
    /// Cells, rich text and drawings. They depend on properties, such as the tile set.
    Contents,
    /// Nodes that are away are hidden last, as anything before may have shown them.
    Absences,
    /// Sounds, particles and global shader parameters. These go on between poses, so they are told
    /// the speed whenever that may have changed. Also scrolling, which has to wait for a layout.
    Effects,
}

/// How a 3D ghost is drawn, which has to be undone while its own materials are changed.
pub(crate) trait Look {
    /// Gives `node` its own look back. Returns whether it had another.
    fn remove(&mut self, node: InstanceId) -> bool;
    /// Gives `node` the ghost's look, made from the materials that it has at this moment.
    fn add(&mut self, node: &Gd<Node>);
}

/// One pose in the making: where playback is, and what earlier phases have disturbed.
///
/// The flags start as false in each pose, but for `has_jumped`. A driver raises them, and the
/// drivers after it read them.
pub(crate) struct Posing<'a> {
    /// The run, which drivers' readers were found in.
    pub(crate) ghost: &'a Ghost,
    /// Where playback is in the run, in ticks and with the fraction.
    pub(crate) tick: f64,
    /// Where it was at the last pose, or `tick` if there was none.
    pub(crate) last_tick: f64,
    /// Seconds since the last pose, which are negative going backwards.
    pub(crate) delta: f64,
    /// The speed of playback, and 0 while it stands still or is hidden. It is 0 in every phase but
    /// that of effects.
    pub(crate) speed: f64,
    /// The pose does not follow from the last one, so everything is set.
    pub(crate) has_jumped: bool,
    /// An animation has been changed or a tree has run, so animated properties are set again.
    pub(crate) has_animation_changed: bool,
    /// Something has set an animated property, so playing animations are applied again.
    pub(crate) has_overwritten: bool,
    /// A node has come or gone.
    pub(crate) has_presence_changed: bool,
    /// Something may have made a node visible.
    pub(crate) may_have_shown: bool,
    /// Whether any animation has a track for a node's visibility.
    pub(crate) animates_visibility: bool,
    /// The nodes on which a property was set that may undo their later ones: a sprite's frame depends
    /// on its sheet, and a surface's material on the mesh.
    ///
    /// A node's property drivers are applied one after another, so each looks only at the last
    /// entry.
    pub(crate) reset_nodes: Vec<InstanceId>,
    /// The look of a 3D ghost. `None` for any other puppet, which has none to undo.
    look: Option<&'a mut (dyn Look + 'static)>,
}

impl Posing<'_> {
    /// Whether what playing animations set may have been changed by something else.
    pub(crate) fn are_animations_stale(&self) -> bool {
        self.has_jumped
            || self.has_animation_changed
            || self.has_overwritten
            // Showing a node that has come undid what an animation had made of its visibility.
            || (self.animates_visibility && self.has_presence_changed)
    }

    /// Runs `change` while a 3D ghost's node has its own materials, and then makes a ghost's of them.
    pub(crate) fn with_own_look(&mut self, node: &Gd<Node>, change: impl FnOnce()) {
        let had_look = (self.look.as_mut()).is_some_and(|look| look.remove(node.instance_id()));
        change();
        if had_look
            && node.is_instance_valid()
            && let Some(look) = &mut self.look
        {
            look.add(node);
        }
    }
}

/// Sets one thing of a puppet from a run's channels.
pub(crate) trait Driver {
    /// The phases in which it is applied. It is asked once, when the run is bound.
    fn phases(&self) -> &'static [ApplyPhase];

    /// Does its part of a pose, which may run the scripts of a ghost that the game built. Its node may
    /// have been freed.
    fn apply(&mut self, phase: ApplyPhase, pose: &mut Posing);

    /// Puts back what it changed, so that another run can start from the same puppet.
    ///
    /// Drivers are undone in the order in which they were added. Its node may have been freed.
    fn undo(&mut self, _ghost: &Ghost) {}
}

/// The live character or level that a puppet stands for. It has the resources that were made in code,
/// which no file can name.
#[derive(Clone, Default)]
pub(crate) struct LiveNodes {
    /// `None` if the puppet is made from a scene alone.
    pub(crate) root: Option<InstanceId>,
    /// A character's nodes by key. A level's are looked up when one is needed.
    pub(crate) by_key: HashMap<String, InstanceId>,
}

impl LiveNodes {
    /// The live character or level, unless it has been freed.
    pub(crate) fn root(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.root?).ok()
    }

    /// The live node with this key, if there still is one. The key may be a file's.
    pub(crate) fn find(&self, key: &str) -> Option<Gd<Node>> {
        match self.by_key.get(key) {
            Some(id) => Gd::try_from_instance_id(*id).ok(),
            None if key.is_empty() => self.root(),
            None => find_node(&self.root()?, &NodePath::from(&key.replace('\0', ""))),
        }
    }
}

/// Finds a puppet's nodes by their keys. Each map is made when it is first needed.
#[derive(Default)]
pub(crate) struct NodeLookup<'a> {
    by_key: OnceCell<foldhash::HashMap<&'a str, &'a PuppetNode>>,
    by_parent: OnceCell<foldhash::HashMap<&'a str, Vec<&'a PuppetNode>>>,
}

/// A run and a puppet, while drivers are made for them.
///
/// It lasts only for the binding. A driver has to keep whatever it will need, including the
/// resources that `resources` has made or loaded.
pub(crate) struct RunBinding<'a> {
    /// The run, with any renamed nodes already under the names that the puppet has.
    pub(crate) ghost: &'a Ghost,
    /// The run's channels. Each kind claims its own from here, and reports what the puppet lacks.
    pub(crate) channels: ChannelFinder<'a>,
    /// Finds the resources that values name. It also counts what the run may still have the engine
    /// make.
    pub(crate) resources: ResourceFinder,
    pub(crate) target: DriveTarget,
    /// The node that takes the run's pose.
    pub(crate) root: Gd<Node>,
    /// All the puppet's nodes, the root first. The game may have freed any of them.
    pub(crate) nodes: &'a [PuppetNode],
    pub(crate) lookup: NodeLookup<'a>,
    pub(crate) live_nodes: &'a LiveNodes,
    /// What a copy of a live character is put back to, and the keys of the nodes copied from it.
    pub(crate) rest: Option<&'a (CharacterRest, HashSet<String>)>,
    /// The entries of the player's `properties`.
    pub(crate) listed: &'a [PropertyPath],
    /// For each node, the titles of the properties that any animation of the puppet has a track
    /// for. The kinds of animations fill it, and the kind of properties reads it.
    pub(crate) animated: HashMap<InstanceId, Vec<String>>,
    /// What is changed once for the whole run.
    pub(crate) loans: Loans,
    /// Those that have been added so far.
    pub(crate) drivers: Vec<Box<dyn Driver>>,
}

impl<'a> RunBinding<'a> {
    /// The puppet's node with this key, alive or not. The first call makes a map of all nodes.
    pub(crate) fn find_node(&self, key: &str) -> Option<&'a PuppetNode> {
        let all = || {
            self.nodes
                .iter()
                .map(|node| (node.key.as_str(), node))
                .collect()
        };
        self.lookup.by_key.get_or_init(all).get(key).copied()
    }

    /// The puppet's nodes whose parent has this key, in their order.
    pub(crate) fn children_of(&self, key: &str) -> &[&'a PuppetNode] {
        let by_parent = self.lookup.by_parent.get_or_init(|| {
            let mut by_parent = foldhash::HashMap::<_, Vec<_>>::default();
            for node in self.nodes.iter().filter(|node| !node.key.is_empty()) {
                by_parent
                    .entry(parent_and_step(&node.key).0)
                    .or_default()
                    .push(node);
            }
            by_parent
        });
        by_parent.get(key).map_or(&[], Vec::as_slice)
    }

    /// The nodes that kinds are asked about. Most of a level has no channel and needs no driver, unless
    /// an animation sets it or it acts by itself.
    fn nodes_to_bind(&self) -> Vec<&'a PuppetNode> {
        let mut acting = foldhash::HashMap::default();
        let is_due = |node: &&PuppetNode| {
            let acts = || KINDS.iter().any(|kind| kind.binds_every(&node.class));
            !self.target.is_clip()
                || self.channels.has_key(&node.key)
                || *acting.entry(Rc::as_ptr(&node.class)).or_insert_with(acts)
                || self
                    .animated
                    .contains_key(&node.node.instance_id_unchecked())
        };
        self.nodes.iter().filter(is_due).collect()
    }

    /// Has `driver` take part in each pose.
    pub(crate) fn add(&mut self, driver: impl Driver + 'static) {
        self.drivers.push(Box::new(driver));
    }
}

/// Everything of a puppet that a run moves, but its root's pose.
pub(crate) struct RunDrivers {
    /// What was changed once for the run, which [`Self::undo`] gives back.
    loans: Loans,
    /// In the order in which the kinds added them.
    drivers: Vec<Box<dyn Driver>>,
    /// What a pose does, in order: a phase, and the place in `drivers` of a driver that has it.
    steps: Vec<(ApplyPhase, usize)>,
    /// Where the effects begin among `steps`.
    first_effect: usize,
    /// Whether an animation has a track for the root's pose, which the player then has to set
    /// again.
    moves_root: bool,
    /// Whether an animation has a track for any node's `visible`.
    animates_visibility: bool,
    /// The time and tick of the last pose.
    last: Option<(f64, f64)>,
    /// Whether the time has jumped since the effects last ran.
    has_jumped: bool,
}

impl RunDrivers {
    /// Asks every kind for its drivers, and takes them and the loans out of `binding`.
    ///
    /// `None` for a ghost that has no drivers. A clip always gets one, since it may have loans to
    /// give back even then.
    pub(crate) fn new(binding: &mut RunBinding) -> Option<Self> {
        let (mut nodes, mut animated) = (binding.nodes_to_bind(), 0);
        for kind in KINDS {
            // An earlier kind may have found more nodes that animations set.
            if std::mem::replace(&mut animated, binding.animated.len()) != animated {
                nodes = binding.nodes_to_bind();
            }
            for node in &nodes {
                if node.is_alive() {
                    kind.bind(node, binding);
                }
            }
            kind.bind_run(binding);
        }
        let drivers = std::mem::take(&mut binding.drivers);
        let phases = drivers.iter().enumerate();
        let phases =
            phases.flat_map(|(place, it)| it.phases().iter().map(move |phase| (*phase, place)));
        let mut steps: Vec<_> = phases.collect();
        // Within a phase, drivers keep the order in which they were added.
        steps.sort_unstable();
        let is_pose = |title: &String| ["position", "rotation", "scale"].contains(&title.as_str());
        let of_root = binding.animated.get(&binding.root.instance_id_unchecked());
        (!drivers.is_empty() || binding.target.is_clip()).then(|| Self {
            loans: std::mem::take(&mut binding.loans),
            first_effect: steps.partition_point(|step| step.0 < ApplyPhase::Effects),
            moves_root: of_root.is_some_and(|titles| titles.iter().any(is_pose)),
            animates_visibility: binding
                .animated
                .values()
                .flatten()
                .any(|it| it == "visible"),
            drivers,
            steps,
            last: None,
            has_jumped: false,
        })
    }

    /// Whether it has sounds or particles, which have to be told when playback stops.
    pub(crate) fn has_effects(&self) -> bool {
        self.first_effect < self.steps.len()
    }

    /// Poses the puppet at `time`, in seconds of the run. It may run the scripts of a ghost that
    /// the game built.
    ///
    /// Returns whether an animation may have moved the root, whose whole pose must then be set
    /// again.
    pub(crate) fn pose(
        &mut self,
        ghost: &Ghost,
        time: f64,
        continuity: Continuity,
        look: Option<&mut (dyn Look + 'static)>,
    ) -> bool {
        let tick = ghost.tick_at(time);
        let last = self.last.replace((time, tick));
        let (last_time, last_tick) = last.unwrap_or((time, tick));
        let mut pose = Posing {
            last_tick,
            delta: time - last_time,
            has_jumped: continuity == Continuity::Jump || last.is_none(),
            look,
            ..self.posing(ghost, tick)
        };
        // Posing the same time again must not restart sounds.
        self.has_jumped |= pose.has_jumped && last_time != time;
        for &(phase, place) in &self.steps[..self.first_effect] {
            self.drivers[place].apply(phase, &mut pose);
        }
        self.moves_root && pose.are_animations_stale()
    }

    /// Has sounds and particles go on at `speed`, from the last pose.
    pub(crate) fn play_effects(&mut self, ghost: &Ghost, speed: f64) {
        let mut pose = Posing {
            speed,
            has_jumped: std::mem::take(&mut self.has_jumped),
            ..self.posing(ghost, self.last.map_or(0.0, |last| last.1))
        };
        for &(phase, place) in &self.steps[self.first_effect..] {
            self.drivers[place].apply(phase, &mut pose);
        }
    }

    /// Puts back what the run changed. They go in the order in which they were made, as a sprite's frame
    /// has to follow its sheet on the way back too.
    pub(crate) fn undo(self, ghost: &Ghost) {
        for mut driver in self.drivers {
            driver.undo(ghost);
        }
        self.loans.give_back();
    }

    /// A pose at `tick` in which nothing has happened yet.
    fn posing<'a>(&self, ghost: &'a Ghost, tick: f64) -> Posing<'a> {
        Posing {
            ghost,
            tick,
            last_tick: tick,
            delta: 0.0,
            speed: 0.0,
            has_jumped: false,
            has_animation_changed: false,
            has_overwritten: false,
            has_presence_changed: false,
            may_have_shown: false,
            animates_visibility: self.animates_visibility,
            reset_nodes: Vec::new(),
            look: None,
        }
    }
}
