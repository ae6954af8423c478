//! Makes a view's puppet, or keeps the one that it has, and matches a run to it.
//!
//! There are three sorts of puppet. A ghost that the game built is taken as it is. A character's
//! copy is kept while the next run's plan has the same `CopySignature`. A level's copy is kept
//! while its root will do, and gains and loses nodes for each clip.

use std::sync::Arc;

use ghost_core::ghost::layout::Layout;
use ghost_core::ghost::{Ghost, Space};
use ghost_core::scene::classes::CopyScope;
use godot::prelude::*;

use super::{PuppetNeed, PuppetView};
use crate::engine::misuse::{describe, misuse};
use crate::engine::optional_parts::has_3d;
use crate::engine::spatial::Spatial;
use crate::ghost::player::clip_view::ClipView;
use crate::ghost::player::copy_signature::CopySignature;
use crate::ghost::player::ghost_bindings::{GhostBindings, PlannedRun};
use crate::ghost::player::puppet_settings::{PuppetError, PuppetSettings, RunPlan};
use crate::ghost::puppet::{Puppet, PuppetPlan};
use crate::scene::SceneBlueprint;
use crate::scene::resources::ResourceFinder;

impl PuppetView {
    /// Makes the puppet if there is none, and matches `ghost` to it if that is new. A fault is
    /// logged only if `need` requires a puppet, and not twice in a row.
    pub(in crate::ghost::player) fn prepare(
        &mut self,
        settings: &PuppetSettings,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
        need: PuppetNeed,
    ) {
        let is_needed =
            |player: &Gd<Node>| need > PuppetNeed::IfOwn || settings.own_puppet(player).is_some();
        if !player.is_instance_valid() || !is_needed(player) {
            return;
        }
        let is_settled = |(original, _): &mut (Gd<Node>, _)| {
            !original.is_instance_valid() || original.is_node_ready()
        };
        // The game's own ghost is taken anew in any case, as its `_ready` starts its autoplay.
        let is_copy = self.puppet.as_ref().is_some_and(Puppet::is_copy);
        let has_grown = self
            .unready
            .take_if(is_settled)
            .is_some_and(|(original, parts)| {
                original.is_instance_valid() && (!is_copy || count_parts(&original) != parts)
            });
        if has_grown || (self.puppet.is_some() && !self.has_puppet()) {
            self.release();
        }
        // Giving a puppet back may have run a script that freed the player.
        if player.is_instance_valid()
            && let Err(error) = self.try_prepare(settings, ghost, player)
            && need == PuppetNeed::Required
            && self.logged_error.as_ref() != Some(&error)
        {
            misuse(player, &error.to_string());
            self.logged_error = Some(error);
        }
    }

    /// [`Self::prepare`]'s work, with the fault returned. Each step may run a script that frees the
    /// player.
    fn try_prepare(
        &mut self,
        settings: &PuppetSettings,
        ghost: Option<Arc<Ghost>>,
        player: &mut Gd<Node>,
    ) -> Result<(), PuppetError> {
        let is_current = |bindings: &mut GhostBindings| {
            ghost.as_ref().is_some_and(|ghost| bindings.plays(ghost))
        };
        if let Some((old, puppet)) = self
            .bindings
            .take_if(|bindings| !is_current(bindings))
            .zip(self.puppet.as_mut())
        {
            old.undo(puppet);
        }
        // Bindings that are left are for this very run, and with no run any puppet will do.
        if self.bindings.is_some()
            || (ghost.is_none() && self.puppet.is_some())
            || !player.is_instance_valid()
        {
            return Ok(());
        }
        let mut resources = settings.resource_finder();
        let (renamed, missing) =
            self.make_puppet(settings, ghost.as_deref(), player, &mut resources)?;
        let (Some(ghost), Some(puppet)) = (
            ghost,
            self.puppet.as_mut().filter(|puppet| puppet.root.is_alive()),
        ) else {
            return Ok(());
        };
        if ghost.space() != puppet.root.space() {
            return Err(PuppetError::WrongSpace(ghost.space()));
        }
        if let Some(clip) = &mut self.clip {
            clip.set_ghost(&ghost);
        }
        let is_copy = puppet.is_copy();
        // The fade is measured between the parts that move, and this run may move another part.
        self.look.forget_fade_target();
        let planned = PlannedRun {
            original: ghost,
            renamed,
            resources,
            missing,
        };
        self.bindings = GhostBindings::new(planned, puppet, &settings.listed);
        // Only a copy is warned about. A ghost that the game built, such as a beacon, may lack
        // parts on purpose, and a character that is not ready may yet get them.
        if is_copy
            && !self.missing().is_empty()
            && self.unready.is_none()
            && player.is_instance_valid()
            && !settings.is_preview
        {
            let names: Vec<_> = self
                .missing()
                .iter()
                .map(|name| format!("{name:?}"))
                .collect();
            godot_warn!(
                "{}: The run plays without {}. A path has to be loaded or in allowed_paths, and a name has to be the character's or in renames; the rest cannot be recorded.",
                describe(player),
                names.join(", ")
            );
        }
        Ok(())
    }

    /// Makes the puppet, unless the one that there is will do. Returns the run with the puppet's
    /// names if those are others, and the names of the nodes that it lacks.
    fn make_puppet(
        &mut self,
        settings: &PuppetSettings,
        ghost: Option<&Ghost>,
        player: &mut Gd<Node>,
        resources: &mut ResourceFinder,
    ) -> Result<(Option<Ghost>, Vec<String>), PuppetError> {
        if ghost.is_some_and(|ghost| ghost.space() == Space::ThreeD) && !has_3d() {
            return Err(PuppetError::No3d);
        }
        let layout = ghost.map(Layout::of).unwrap_or_default();
        // A clip never plays on a ghost that the game built. Planning it gives the error for that.
        let own = if layout.is_clip() {
            None
        } else {
            settings.own_puppet(player)
        };
        let renamed_by_game = || ghost.and_then(|ghost| settings.renames.apply(ghost));
        let planned = own
            .is_none()
            .then(|| settings.plan(player, ghost, &layout, resources))
            .transpose();
        let (mut plan, outcome) = match planned {
            // A copy outlasts the character that it was made from.
            Err(PuppetError::NoNode { .. })
                if self.puppet.is_some() && self.clip.is_some() == layout.is_clip() =>
            {
                return Ok((renamed_by_game(), Vec::new()));
            }
            planned => match planned? {
                Some(RunPlan {
                    puppet,
                    renamed,
                    missing,
                }) => (Some(puppet), (renamed, missing)),
                None => (None, (renamed_by_game(), Vec::new())),
            },
        };
        if let (true, Some(ghost)) = (layout.is_clip(), ghost)
            && let Some(plan) = plan.take()
        {
            self.make_level(settings, plan, ghost.space(), player);
            return Ok(outcome);
        }
        settings.standby.discard();
        let signature = plan.as_ref().map(CopySignature::of).unwrap_or_default();
        if let (Some(puppet), None) = (&mut self.puppet, &self.clip) {
            if self.signature == signature {
                return Ok(outcome);
            }
            if self.signature.has_own_parts_of(&signature)
                && plan
                    .as_ref()
                    .is_some_and(|plan| puppet.change_added_parts(plan))
            {
                puppet.set_layers(settings.render_layers);
                self.signature = signature;
                return Ok(outcome);
            }
        }
        self.release();
        if !player.is_instance_valid() {
            return Ok(outcome);
        }
        let original = settings
            .live_node(player)
            .filter(|node| !node.is_node_ready());
        self.unready = original.map(|node| (node.clone(), count_parts(&node)));
        self.puppet = match plan {
            None => own.filter(Spatial::is_alive).map(Puppet::adopt),
            Some(plan) => Puppet::copy_character(plan, settings.style.clone(), player),
        };
        self.signature = signature;
        if let Some(puppet) = &mut self.puppet {
            puppet.set_layers(settings.render_layers);
        }
        Ok(outcome)
    }

    /// Gets a copy of a clip's level: the last clip's, the one that stands by, or else a new one.
    fn make_level(
        &mut self,
        settings: &PuppetSettings,
        plan: PuppetPlan,
        space: Space,
        player: &mut Gd<Node>,
    ) {
        if let Some(puppet) = &mut self.puppet
            && puppet.can_become(&plan, space)
        {
            return puppet.change_level(plan);
        }
        self.release();
        if !player.is_instance_valid() {
            return;
        }
        let (clip, puppet) = match settings.standby.take_for(&plan, space) {
            Some((clip, mut puppet)) => {
                puppet.change_level(plan);
                (clip, puppet)
            }
            None => ClipView::with_copy(player, plan, space),
        };
        (self.clip, self.puppet) = (Some(clip), Some(puppet));
    }
}

/// How many of a character's nodes a copy would have, which tells whether its `_ready` added any.
fn count_parts(original: &Gd<Node>) -> usize {
    SceneBlueprint::of_node(original)
        .visible_parts(CopyScope::Character, &[])
        .nodes()
        .len()
}
