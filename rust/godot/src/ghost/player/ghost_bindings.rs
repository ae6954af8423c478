//! One run matched to one puppet.
//!
//! Matching gives each channel to the kind that claims it, which makes a driver for it. That is
//! done once, so a pose looks up no name. What the drivers change of the puppet is undone before
//! the next run is matched to it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::race::GhostPath;
use ghost_core::scene::channel_name::{ROOT_VISIBLE, UNRECORDED, channel, split};
use ghost_core::scene::reader::{ChannelFinder, ChannelReader};

use super::root_pose::{RootPose, RootUpdate};
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{GhostStyle, Puppet};
use crate::kinds::{Continuity, KINDS, Look, NodeLookup, RunBinding, RunDrivers};
use crate::scene::resources::ResourceFinder;
use crate::scene::{Loans, PropertyPath};

/// A run, and what has been found out about it while its puppet was planned.
pub(super) struct PlannedRun {
    /// The run as the game gave it.
    pub(super) original: Arc<Ghost>,
    /// The run with the names that the puppet has, if those are others.
    pub(super) renamed: Option<Ghost>,
    /// The finder that planning used. It goes on being used, so that a run has one allowance for
    /// both.
    pub(super) resources: ResourceFinder,
    /// The nodes that the puppet is already known to lack.
    pub(super) missing: Vec<String>,
}

/// All that poses a puppet for one run: its root's pose, and the drivers of its parts.
pub(super) struct GhostBindings {
    /// The run with the puppet's names, which the drivers read.
    ghost: Arc<Ghost>,
    root_pose: RootPose,
    /// The drivers of the nodes. `None` if the run moves nothing but the root.
    parts: Option<Box<RunDrivers>>,
    /// Reads whether the character is visible. `None` if it was never hidden.
    root_visible: Option<ChannelReader>,
    /// What that said at the last pose.
    is_root_visible: bool,
    /// The run as the game gave it, which `ghost` is unless parts were renamed.
    original: Arc<Ghost>,
    /// The names of what the run has and the puppet cannot show.
    missing: Vec<String>,
}

impl GhostBindings {
    /// Matches the run's channels to the puppet. `None` if a script has freed its root meanwhile.
    pub(super) fn new(
        planned: PlannedRun,
        puppet: &mut Puppet,
        listed: &[PropertyPath],
    ) -> Option<Self> {
        let PlannedRun {
            original,
            renamed,
            resources,
            missing,
        } = planned;
        let ghost = renamed.map_or_else(|| original.clone(), Arc::new);
        // A copy was taken over whole when it was made. Of the game's own ghost only the nodes that
        // the run animates are, and the others go on by themselves.
        if !puppet.target.is_copy() {
            let names = ghost.channels().iter().filter_map(|it| split(&it.name));
            let animated =
                names.filter(|(_, name)| KINDS.iter().any(|kind| kind.needs_takeover(name)));
            let animated: HashSet<_> = animated.map(|(key, _)| key).collect();
            puppet.take_over(|node| animated.contains(node.key.as_str()));
        }
        // If the root stands still, the label and the fade go by the part that moves.
        if !puppet.target.is_clip() && ghost.position().is_constant() {
            let moving = GhostPath::find(&ghost, |_| glam::DAffine3::IDENTITY);
            puppet.focus_on(moving.part_name(&ghost));
        }
        let mut channels = ChannelFinder::new(&ghost);
        let has_lost_nodes = !missing.is_empty();
        for name in missing {
            channels.report(name);
        }
        // The list of what could not be recorded only grows, so its last value has all of it.
        if puppet.target.is_copy()
            && let Some(Value::Strings(names)) =
                ghost.track(UNRECORDED).map(|it| it.value_at(f64::MAX))
        {
            for name in names {
                channels.report(name);
            }
        }
        let root_visible = split(ROOT_VISIBLE).and_then(|(key, name)| channels.claim(key, name));
        let (parts, missing) = puppet.with_own_look(|puppet| {
            let mut binding = RunBinding {
                ghost: &ghost,
                channels,
                resources,
                target: puppet.target,
                root: puppet.root.is_alive().then(|| puppet.root.node())?,
                nodes: &puppet.nodes,
                lookup: NodeLookup::default(),
                live_nodes: &puppet.live_nodes,
                rest: puppet.rest.as_ref(),
                listed,
                animated: HashMap::new(),
                loans: Loans::default(),
                drivers: Vec::new(),
            };
            let parts = RunDrivers::new(&mut binding);
            // An unclaimed channel has its node reported as missing, unless `is_known` holds. If
            // planning has named what is lost, such as a scene that may not be used, its every node
            // need not be.
            let channels = std::mem::take(&mut binding.channels);
            let is_known = |key: &str| {
                has_lost_nodes
                    || key.starts_with(['.', '/', '%'])
                    || puppet.does_without(key)
                    || binding.find_node(key).is_some()
            };
            Some((parts, channels.into_missing(is_known)))
        })?;
        puppet.tint_apart(|key| ghost.track(&channel(key, "top_level")).is_some());
        Some(Self {
            root_pose: RootPose::new(&ghost, puppet),
            parts: parts.map(Box::new),
            root_visible,
            is_root_visible: true,
            missing,
            original,
            ghost,
        })
    }

    /// Whether it was made for this very run, and not merely an equal one.
    pub(super) fn plays(&self, ghost: &Arc<Ghost>) -> bool {
        Arc::ptr_eq(&self.original, ghost)
    }

    /// What `get_missing_names()` returns.
    pub(super) fn missing(&self) -> &[String] {
        &self.missing
    }

    /// Whether the run has the character visible at the last pose.
    pub(super) fn is_root_visible(&self) -> bool {
        self.is_root_visible
    }

    /// Whether it has sounds or particles, which have to be told when playback stops.
    pub(super) fn has_effects(&self) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.has_effects())
    }

    /// Takes the root's pose to be within `reference`.
    pub(super) fn set_reference(&mut self, reference: Option<Spatial>) {
        self.root_pose.reference = reference;
    }

    /// Moves the root to `time` seconds, if that is all that there is to do and no script can hear
    /// of it. False if [`Self::pose`] is needed.
    #[inline]
    pub(super) fn move_root_only(&mut self, time: f64) -> bool {
        let tick = self.ghost.tick_at(time);
        self.parts.is_none()
            && self.root_visible.is_none()
            && self.root_pose.runs_no_script()
            && self.root_pose.is_smooth(tick)
            && !self.root_pose.pose(&self.ghost, tick, RootUpdate::Changes)
    }

    /// Poses the puppet at `time` seconds, which may run scripts. Returns whether the root passed a
    /// cut. `style` is told when a driver swaps a mesh or a material.
    pub(super) fn pose(
        &mut self,
        time: f64,
        continuity: Continuity,
        style: Option<&mut GhostStyle>,
    ) -> bool {
        let tick = self.ghost.tick_at(time);
        let look = style.map(|style| style as &mut dyn Look);
        let has_own_pose = (self.parts.as_mut())
            .is_some_and(|parts| parts.pose(&self.ghost, time, continuity, look));
        if let Some(reader) = &mut self.root_visible {
            self.is_root_visible = reader.is_true(&self.ghost, tick) != Some(false);
        }
        // The root is posed last, so that the run overrules an animation that has moved it.
        let update = if continuity == Continuity::Jump || has_own_pose {
            RootUpdate::Whole
        } else {
            RootUpdate::Changes
        };
        self.root_pose.pose(&self.ghost, tick, update)
    }

    /// Keeps the root with its reference while playback stands still.
    pub(super) fn follow_reference(&mut self) {
        self.root_pose.follow_reference();
    }

    /// Has sounds and particles go on at `speed`, from the last pose.
    pub(super) fn play_effects(&mut self, speed: f64) {
        if let Some(parts) = &mut self.parts {
            parts.play_effects(&self.ghost, speed);
        }
    }

    /// Puts back what the run changed, so that another can start from the same puppet.
    pub(super) fn undo(self, puppet: &mut Puppet) {
        if let Some(parts) = self.parts {
            puppet.with_own_look(|_| parts.undo(&self.ghost));
        }
    }
}
