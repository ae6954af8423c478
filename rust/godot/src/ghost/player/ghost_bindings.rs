//! One run matched to one puppet.

use std::collections::HashSet;
use std::sync::Arc;

use ghost_core::Value;
use ghost_core::ghost::Ghost;
use ghost_core::ghost::layout::UNRECORDED;
use ghost_core::race::GhostPath;

use super::part_drivers::{BindingContext, PartDrivers};
use super::reader::ChannelFinder;
use super::root_pose::RootPose;
use crate::engine::spatial::Spatial;
use crate::ghost::puppet::{CopyScope, GhostStyle, PropertyPath, Puppet, TreeNodeRole};
use crate::ghost::resources::ResourceFinder;

pub(super) struct GhostBindings {
    ghost: Arc<Ghost>,
    root_pose: RootPose,
    /// None if the run moves nothing but the root.
    parts: Option<Box<PartDrivers>>,
    missing: Vec<String>,
}

impl GhostBindings {
    /// `missing` holds what the puppet is already known to lack.
    pub(super) fn new(
        ghost: Arc<Ghost>,
        puppet: &mut Puppet,
        listed: &[PropertyPath],
        mut resources: ResourceFinder,
        missing: Vec<String>,
    ) -> Option<Self> {
        let names = ghost
            .channels()
            .iter()
            .filter_map(|channel| channel.name.split_once(':'));
        let animated: HashSet<_> = names
            .filter(|(_, name)| is_about_animation(name))
            .map(|(key, _)| key)
            .collect();
        puppet.take_over(|key| animated.contains(key));
        if puppet.scope != CopyScope::Scene && ghost.position().is_constant() {
            let moving = GhostPath::find(&ghost, |_| glam::DAffine3::IDENTITY);
            puppet.focus_on(moving.part_name(&ghost));
        }
        let mut channels = ChannelFinder::new(&ghost);
        let unrecorded = ghost
            .track(UNRECORDED)
            .filter(|_| puppet.is_copy())
            .map(|track| track.value_at(f64::MAX));
        let unrecorded = match unrecorded {
            Some(Value::Strings(names)) => names,
            _ => Vec::new(),
        };
        let has_lost_nodes = !missing.is_empty();
        missing
            .into_iter()
            .chain(unrecorded)
            .for_each(|name| channels.report(name));
        let parts = puppet.with_own_look(|puppet| {
            let context = BindingContext {
                ghost: &ghost,
                channels: &mut channels,
                resources: &mut resources,
                puppet,
                listed,
            };
            puppet.root.is_alive().then(|| PartDrivers::new(context))
        })?;
        puppet.tint_apart(|key| ghost.track(&format!("{key}:top_level")).is_some());
        let known: HashSet<&str> = puppet
            .nodes
            .iter()
            .map(|(key, _)| key)
            .chain(&puppet.original_keys)
            .map(String::as_str)
            .collect();
        // The scene that may not be used has been named, and its every node need not be.
        let missing = channels.into_missing(|key| {
            has_lost_nodes || known.contains(key) || key.starts_with(['.', '/', '%'])
        });
        Some(Self {
            root_pose: RootPose::new(&ghost, puppet),
            parts: (!parts.is_empty()).then(|| Box::new(parts)),
            missing,
            ghost,
        })
    }

    pub(super) fn plays(&self, ghost: &Arc<Ghost>) -> bool {
        Arc::ptr_eq(&self.ghost, ghost)
    }

    pub(super) fn missing(&self) -> &[String] {
        &self.missing
    }

    pub(super) fn is_root_visible(&self) -> bool {
        self.parts
            .as_ref()
            .is_none_or(|parts| !parts.is_root_hidden)
    }

    /// Whether it has sounds or particles, which have to be told when playback stops.
    pub(super) fn has_effects(&self) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.has_effects())
    }

    /// Takes the root's pose to be within `reference`.
    pub(super) fn set_reference(&mut self, reference: Option<Spatial>) {
        self.root_pose.reference = reference;
    }

    /// Moves the root, if that is all that there is to do.
    #[inline]
    pub(super) fn move_root_only(&mut self, time: f64) -> bool {
        let tick = self.ghost.tick_at(time);
        self.parts.is_none()
            && self.root_pose.runs_no_script()
            && self.root_pose.is_smooth(tick)
            && !self.root_pose.pose(&self.ghost, tick, false)
    }

    /// Poses the puppet. Returns whether the root passed a cut.
    pub(super) fn pose(&mut self, time: f64, jumped: bool, style: Option<&mut GhostStyle>) -> bool {
        let tick = self.ghost.tick_at(time);
        let has_own_pose = self
            .parts
            .as_mut()
            .is_some_and(|parts| parts.pose(&self.ghost, time, tick, jumped, style));
        self.root_pose
            .pose(&self.ghost, tick, jumped || has_own_pose)
    }

    /// Keeps the root with its reference while playback stands still.
    pub(super) fn follow_reference(&mut self) {
        self.root_pose.follow_reference();
    }

    /// Has sounds and particles go on at `speed`, from the last pose.
    pub(super) fn run_effects(&mut self, speed: f64) {
        self.parts
            .iter_mut()
            .for_each(|parts| parts.run_effects(&self.ghost, speed));
    }

    /// Puts back what the run changed, so that another can start from the same puppet.
    pub(super) fn undo(self, puppet: &mut Puppet) {
        if let Some(parts) = self.parts {
            puppet.with_own_look(|_| parts.undo(&self.ghost));
        }
    }
}

fn is_about_animation(name: &str) -> bool {
    matches!(name, "animation" | "frame") || name.ends_with(TreeNodeRole::Animation.parameter())
}
