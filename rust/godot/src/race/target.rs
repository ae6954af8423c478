//! Finding the player's character, which a game may free, make anew or move in the tree.
//!
//! The race knows only `recorder_path`. [`RaceTarget::observe`] follows that to the character once a
//! tick, and tells the referee whether it is still the same one. The other methods answer from that
//! observation. They give the position of the part that moves, which for many vehicles is a body under
//! a root that stays on the grid.
//!
//! Positions are in one of two spaces. Gates are crossed in the world's. The gap and the rules use
//! the space of a run, which is that of the recorder's reference node if it has one.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ghost_core::ghost::{Pose, Space};
use ghost_core::race::referee::CharacterReading;
use ghost_core::race::{LapMemory, MovingPartFinder, TargetPose};
use glam::{DAffine3, DQuat, DVec3};
use godot::prelude::*;

use super::affine::to_affine;
use super::node::GhostRace;
use super::respawn::SpawnPlace;
use crate::engine::spatial::{PoseReader, Spatial, find_node};
use crate::engine::variant::to_gstring;
use crate::ghost::recorder::GhostRecorder;

/// The most parts that are watched for the one that moves.
const MOST_PARTS: usize = 16;

/// The recorder's target, from one tick to the next.
#[derive(Default)]
pub(super) struct RaceTarget {
    /// The recorder, and the path that led to it. A reparent breaks the path, but not the race.
    recorder: Option<(Gd<GhostRecorder>, NodePath)>,
    /// The character at the last look. It is kept when that is freed, so that its successor can be
    /// found and told from it.
    character: Option<ObservedCharacter>,
    /// The parts that ghosts follow. Parsing a path on every tick would cost more than the gap.
    part_paths: RefCell<BTreeMap<String, NodePath>>,
}

/// A character under one recorder. It is made anew when either is replaced.
struct ObservedCharacter {
    /// The recorder's target. The game can free it.
    root: Spatial,
    /// The recorder that it was found under.
    recorder: InstanceId,
    /// The root's parent at the last look, which tells of a reparent.
    parent: Option<InstanceId>,
    /// Where to look for its successor. `None` if the recorder is not freed with it.
    spawn_place: Option<SpawnPlace>,
    /// The recorder's count of marked teleports at the last look.
    teleports: u32,
    pose_reader: PoseReader,
    /// The node in whose space the run is recorded, if not the world's.
    reference: Option<Spatial>,
    /// The descendants among which `finder` looks for the one that moves. It is emptied once that
    /// is the root for good.
    parts: Vec<Spatial>,
    /// Names the moving part by its index in `parts`.
    finder: MovingPartFinder,
    /// Where the root and the parts were at the end of the last tick, unless a teleport followed.
    step_start: Option<(DVec3, Vec<DVec3>)>,
}

impl RaceTarget {
    /// The recorder at `recorder_path`. If that leads nowhere, it is the one that it last led to, or
    /// else that of a character which has been spawned in its place.
    pub fn recorder(&mut self, race: &GhostRace) -> Option<Gd<GhostRecorder>> {
        let path = &race.recorder_path;
        let found = find_node(&race.node(), path).and_then(|node| node.try_cast().ok());
        let found = found.or_else(|| {
            let (known, _) = self
                .recorder
                .as_ref()
                .filter(|(_, known_path)| known_path == path)?;
            if known.is_instance_valid() {
                return Some(known.clone());
            }
            self.character
                .as_ref()?
                .spawn_place
                .as_ref()?
                .find_new_recorder()
        })?;
        self.recorder = Some((found, path.clone()));
        Some(self.recorder.as_ref()?.0.clone())
    }

    /// The recorder's target, if it is in the tree.
    pub fn root(&mut self, race: &GhostRace) -> Option<Spatial> {
        let target = self.recorder(race)?.bind().target();
        target.filter(Spatial::is_inside_tree)
    }

    /// Whether the character that was last observed is 2D or 3D.
    pub fn space(&self) -> Option<Space> {
        Some(self.character.as_ref()?.root.space())
    }

    /// Reads the character, and says what has become of it since the last call. The other methods
    /// answer for the character that this has found.
    pub fn observe(&mut self, race: &GhostRace) -> CharacterReading {
        let (Some(recorder), Some(root)) = (self.recorder(race), self.root(race)) else {
            if let Some(character) = &mut self.character {
                // The way from before its absence to wherever it comes back must cross no gate.
                character.step_start = None;
            }
            return CharacterReading::Absent;
        };
        let is_same = |old: &ObservedCharacter| {
            old.root.is_alive() && old.root == root && old.recorder == recorder.instance_id()
        };
        let old = self.character.take_if(|old| !is_same(old));
        let character = self
            .character
            .get_or_insert_with(|| ObservedCharacter::new(root, &recorder));
        let pose = character.read(&recorder, race.settings().memory);
        let parent = parent_id(&character.root);
        let is_reparented = std::mem::replace(&mut character.parent, parent) != parent;
        match old {
            // A new target under the same recorder, while the old one lives on, is a swap, which the
            // rules judge by its id.
            Some(old) if old.recorder != character.recorder || old.is_gone() => {
                CharacterReading::Replaced(pose)
            }
            _ if is_reparented => CharacterReading::Reparented(pose),
            _ => CharacterReading::Present(pose),
        }
    }

    /// Where the moving part was at the last call and where it is, in the world. `None` at the
    /// first call, after a teleport, and while there is no character in the tree.
    pub fn take_step(&mut self) -> Option<(DVec3, DVec3)> {
        let character = self.character.as_mut().filter(|it| !it.is_out_of_tree())?;
        // Reading the parts would cost more than the rest of a tick, for nothing.
        if character.finder.has_chosen_root() {
            character.parts.clear();
        }
        let root = position_of(&character.root);
        let parts: Vec<_> = character.parts.iter().map(position_of).collect();
        character.finder.update(root, &parts);
        let followed = character.finder.followed();
        // Both ends are taken from the part that is followed at present. So when the finder changes
        // its mind, the step does not jump from one part to another.
        let pick = |(root, parts): &(DVec3, Vec<DVec3>)| followed.map_or(*root, |it| parts[it]);
        let end = (root, parts);
        let to = pick(&end);
        Some((pick(&character.step_start.replace(end)?), to))
    }

    /// The position, in the space of a run, of the part at this path, or else of the moving part.
    pub fn position(&self, part: Option<&str>) -> Option<DVec3> {
        let character = self.present_character()?;
        let named = part.and_then(|part| Spatial::new(self.find_part(part)?));
        let part = named.as_ref().or(character.moving_part());
        Some(character.position_in_run(part.unwrap_or(&character.root)))
    }

    /// The transform from the space of the parent of the part at this path to the root's.
    pub fn parent_of(&self, part: &str) -> Option<DAffine3> {
        let parent = Spatial::new(self.find_part(part)?.get_parent()?)?;
        Some(to_affine(&self.present_character()?.root).inverse() * to_affine(&parent))
    }

    /// The transform from the space of a run to the world. It is the identity if the recorder has
    /// no reference node.
    pub fn run_to_world(&self) -> DAffine3 {
        let character = self.character.as_ref();
        (character.and_then(ObservedCharacter::run_to_world)).unwrap_or_default()
    }

    /// Whether the moving part is a rigid body, or is carried by one.
    pub fn is_moved_by_physics(&self) -> bool {
        let part = (self.present_character()).map(|it| it.moving_part().unwrap_or(&it.root).node());
        std::iter::successors(part, |node| node.get_parent())
            .any(|node| node.is_class("RigidBody2D") || node.is_class("RigidBody3D"))
    }

    /// The character that was last observed, while it is in the tree.
    fn present_character(&self) -> Option<&ObservedCharacter> {
        self.character.as_ref().filter(|it| !it.is_out_of_tree())
    }

    /// The node at this path from the character's root.
    fn find_part(&self, part: &str) -> Option<Gd<Node>> {
        let mut paths = self.part_paths.borrow_mut();
        if !paths.contains_key(part) {
            paths.insert(part.into(), NodePath::from(&to_gstring(part)));
        }
        find_node(&self.present_character()?.root.node(), &paths[part])
    }
}

impl ObservedCharacter {
    /// `root` must be in the tree.
    fn new(root: Spatial, recorder: &Gd<GhostRecorder>) -> Self {
        let parts = possible_moving_parts(&root);
        let places = parts.iter().map(|it| (is_body(it), position_of(it)));
        Self {
            finder: MovingPartFinder::new(root.space(), position_of(&root), places),
            recorder: recorder.instance_id(),
            spawn_place: SpawnPlace::of(&root.node(), recorder),
            parent: parent_id(&root),
            teleports: recorder.bind().marked_teleports(),
            pose_reader: PoseReader::default(),
            reference: None,
            step_start: None,
            parts,
            root,
        }
    }

    /// The pose that the referee judges, in the space of a run. Its position is NaN if any part of
    /// the transform is not finite.
    fn read(&mut self, recorder: &Gd<GhostRecorder>, memory: LapMemory) -> TargetPose {
        let teleports = recorder.bind().marked_teleports();
        let teleported = std::mem::replace(&mut self.teleports, teleports) != teleports;
        if teleported {
            self.step_start = None;
        }
        self.reference = recorder.bind().reference();
        let mut pose = self
            .pose_reader
            .read_in(&self.root, self.reference.as_ref())
            .unwrap_or(Pose {
                position: DVec3::NAN,
                rotation: DQuat::IDENTITY,
                scale: DVec3::ONE,
            });
        // The speed limit is for what drives, and a still root would never break it.
        // Fixed memory makes its ghost of these poses, and so needs the root's.
        if memory == LapMemory::Recorder
            && pose.position.is_finite()
            && let Some(body) = self.moving_part().filter(|part| is_body(part))
        {
            pose.position = self.position_in_run(body);
        }
        let node = self.root.node();
        TargetPose {
            teleported,
            is_frozen: !node.can_process(),
            ..TargetPose::new(node.instance_id().to_i64() as u64, pose)
        }
    }

    /// `None` if the run is in the world's space, or its reference is not in the tree.
    fn run_to_world(&self) -> Option<DAffine3> {
        let is_usable = |it: &&Spatial| it.is_alive() && it.is_inside_tree();
        self.reference.as_ref().filter(is_usable).map(to_affine)
    }

    /// Where `node` is in the space that runs are recorded in, which is what a ghost's poses are in.
    fn position_in_run(&self, node: &Spatial) -> DVec3 {
        match self.run_to_world() {
            Some(run_to_world) => run_to_world.inverse().transform_point3(position_of(node)),
            None => position_of(node),
        }
    }

    /// `None` if the root is what is followed, or the part is not in the tree.
    fn moving_part(&self) -> Option<&Spatial> {
        let part = self.parts.get(self.finder.followed()?);
        part.filter(|part| part.is_alive() && part.is_inside_tree())
    }

    /// A character that has been freed is out of it too.
    fn is_out_of_tree(&self) -> bool {
        !self.root.is_alive() || !self.root.is_inside_tree()
    }

    /// Whether it is out of the tree, or is about to be freed.
    fn is_gone(&self) -> bool {
        self.is_out_of_tree() || self.root.node().is_queued_for_deletion()
    }
}

/// The root's nearest descendants, with physics bodies first. A root that is a body moves itself.
fn possible_moving_parts(root: &Spatial) -> Vec<Spatial> {
    /// How many levels below the root are searched.
    const DEPTH: usize = 3;
    if is_body(root) {
        return Vec::new();
    }
    let children = |parents: &Vec<Spatial>| {
        let nodes = parents.iter().map(|parent| parent.node().get_children());
        let parts = nodes.flat_map(|nodes| nodes.iter_shared().collect::<Vec<_>>());
        // A camera that trails the character moves as far as it does.
        let parts = parts.filter(|it| !it.is_class("Camera2D") && !it.is_class("Camera3D"));
        Some(parts.filter_map(Spatial::new).collect())
    };
    let levels = std::iter::successors(Some(vec![root.clone()]), children);
    let mut parts: Vec<_> = levels.skip(1).take(DEPTH).flatten().collect();
    parts.sort_by_cached_key(|part| !is_body(part));
    parts.truncate(MOST_PARTS);
    parts
}

/// Whether it is a physics body of any kind, which a part that is only animated is not.
fn is_body(node: &Spatial) -> bool {
    let node = node.node();
    node.is_class("PhysicsBody2D") || node.is_class("PhysicsBody3D")
}

fn parent_id(node: &Spatial) -> Option<InstanceId> {
    Some(node.node().get_parent()?.instance_id())
}

/// The position in the world. It is NaN for a node that has been freed or is outside the tree.
fn position_of(node: &Spatial) -> DVec3 {
    if !node.is_alive() || !node.is_inside_tree() {
        return DVec3::NAN;
    }
    glam::Vec3::from(node.position().to_array()).as_dvec3()
}
