//! A player's copy of a level, made in slices before there is a clip to play on it.
//!
//! The level's recorder calls [`GhostPlayer::stand_by`] once a frame. The copy grows in a view that is
//! not drawn and does not process, and the player's first clip takes both over, finished or not.
//!
//! The first turn plans the copy and makes only its root. Each later one makes a slice of the
//! nodes, stage by stage. When the level has gained enough nodes, a whole copy is planned again and
//! grows on.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use ghost_core::ghost::Space;
use ghost_core::ghost::layout::Layout;
use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::clip_view::ClipView;
use super::puppet_settings::PuppetSettings;
use super::{GhostPlayer, settings};
use crate::engine::spatial::find_node;
use crate::ghost::puppet::{Puppet, PuppetPlan};
use crate::scene::SceneBlueprint;
use crate::scene::copy::{CopyProgress, CopySlice, CopyStage, CopyUse};

/// How long nodes are made for in one frame. Entering the tree and the first drawing come on top.
const SLICE_TIME: Duration = Duration::from_micros(500);

/// What a recorder knows of the clips that it will give.
pub(crate) struct ComingClip {
    /// The layout that a clip would have, with the nodes that have been spawned and are still
    /// there.
    pub(crate) layout: Layout,
    /// The scenes and other resources that the layout may name by number.
    pub(crate) kept_resources: VarArray,
    pub(crate) space: Space,
}

/// Where a player's standby is, if it has one. Clones share the place, so the view can take the
/// standby through its settings, with no borrow of the player.
#[derive(Clone, Default)]
pub(super) struct StandbyPlace(Rc<RefCell<Option<LevelStandby>>>);

/// A view with a copy in it that may be unfinished.
struct LevelStandby {
    view: ClipView,
    puppet: Puppet,
    /// The live level that it is for.
    level: InstanceId,
    /// What it is to become and how far it has got, until it is whole.
    work: Option<(SceneBlueprint, CopyStage)>,
}

impl GhostPlayer {
    /// Does one frame's work on the player's copy of `level`, which it begins, or brings up to
    /// date, from what `describe` says. `None` if the player does not show that level, or has its
    /// copy in use. The player must not be borrowed.
    pub(crate) fn stand_by(
        this: Gd<Self>,
        level: &Gd<Node>,
        describe: impl FnOnce() -> ComingClip,
    ) -> Option<CopyProgress> {
        let mut node = this.clone().upcast::<Node>();
        let player = this.bind();
        let is_waiting =
            player.state.puppet().is_none() && player.target_path.is_empty() && !player.is_preview;
        if !is_waiting || !node.is_inside_tree() || find_node(&node, &player.source_path)? != *level
        {
            return None;
        }
        let mut settings = settings::view_settings(&player).puppet;
        drop(player);
        let place = settings.standby.clone();
        let mut standby = place.take_if(|standby| {
            standby.level == level.instance_id() && standby.puppet.root.is_alive()
        });
        let progress = match &mut standby {
            Some(standby @ LevelStandby { work: Some(_), .. }) => standby.work(),
            // Planning is a frame's work by itself.
            _ => {
                let coming = describe();
                settings.kept_resources = coming.kept_resources.clone();
                standby = LevelStandby::plan(standby, &settings, &coming, &mut node);
                standby
                    .as_ref()
                    .map_or(CopyProgress::Whole, |_| CopyProgress::Partial)
            }
        };
        place.0.replace(standby);
        Some(progress)
    }
}

impl StandbyPlace {
    /// The view and the copy, ready for use, if they will do for `plan`. If not, they are discarded.
    pub(super) fn take_for(&self, plan: &PuppetPlan, space: Space) -> Option<(ClipView, Puppet)> {
        let fits = |it: &LevelStandby| {
            Some(it.level) == plan.live_nodes.root && it.puppet.can_become(plan, space)
        };
        let LevelStandby { view, puppet, .. } = self.take_if(fits)?;
        view.viewport().set_process_mode(ProcessMode::INHERIT);
        Some((view, puppet))
    }

    /// Frees what there is, for a player that has come to show something else.
    pub(super) fn discard(&self) {
        self.take_if(|_| false);
    }

    /// Empties the place, and returns what was there if it is intact and of use. Otherwise that is
    /// discarded.
    fn take_if(&self, is_of_use: impl FnOnce(&LevelStandby) -> bool) -> Option<LevelStandby> {
        let standby = self.0.take()?;
        if standby.view.is_alive() && is_of_use(&standby) {
            return Some(standby);
        }
        standby.discard();
        None
    }
}

impl LevelStandby {
    /// Gives `earlier`, or else a new one with only its root, the work of becoming the copy for `coming`.
    /// `None` if the player could not play that.
    fn plan(
        mut earlier: Option<Self>,
        settings: &PuppetSettings,
        coming: &ComingClip,
        player: &mut Gd<Node>,
    ) -> Option<Self> {
        let planned = settings.plan(
            player,
            None,
            &coming.layout,
            &mut settings.resource_finder(),
        );
        let plan = planned.ok().map(|planned| planned.puppet);
        let fits = |it: &Self| {
            plan.as_ref()
                .is_some_and(|plan| it.puppet.can_become(plan, coming.space))
        };
        if let Some(stale) = earlier.take_if(|it| !fits(it)) {
            stale.discard();
        }
        let mut plan = plan?;
        let part = plan.part.visible_parts(plan.scope, &plan.wanted);
        // Only the root is made at once. The rest is the work of the slices.
        plan.part = part.without_children();
        let mut standby = match earlier {
            Some(standby) => standby,
            None => Self::new(plan, coming.space, player)?,
        };
        standby.work = Some((part, CopyStage::Independent));
        Some(standby)
    }

    /// With the copy that `plan` describes, which is only the root. `None` without a live level.
    fn new(plan: PuppetPlan, space: Space, player: &mut Gd<Node>) -> Option<Self> {
        let level = plan.live_nodes.root?;
        let (view, mut puppet) = ClipView::with_copy(player, plan, space);
        // Its emitters would simulate their particles meanwhile.
        view.viewport().set_process_mode(ProcessMode::DISABLED);
        // A tile map makes what it draws only while it is visible, which must not be left for the clip.
        puppet.root.set_visible(true);
        Some(Self {
            view,
            puppet,
            level,
            work: None,
        })
    }

    /// Makes one slice of the nodes, and moves on to the next stage if that finishes one.
    fn work(&mut self) -> CopyProgress {
        /// Each slice first goes through the nodes that there are, and should not be mostly that.
        const TIME_PER_NODE: Duration = Duration::from_nanos(300);
        if let Some((part, stage)) = self.work.take() {
            let mut time = SLICE_TIME.max(TIME_PER_NODE * self.puppet.nodes.len() as u32);
            // Taking a mixer over comes after the slice's time, and is nearly all of its cost.
            if stage >= CopyStage::AnimationPlayers {
                time /= 20;
            }
            let is_stage_done =
                self.puppet
                    .update_level(&part, CopyUse::Showing, Some(CopySlice { stage, time }));
            let next = if is_stage_done {
                stage.next()
            } else {
                Some(stage)
            };
            self.work = next.map(|stage| (part, stage));
        }
        match self.work {
            Some(_) => CopyProgress::Partial,
            None => CopyProgress::Whole,
        }
    }

    fn discard(self) {
        self.puppet.discard();
        self.view.discard();
    }
}
