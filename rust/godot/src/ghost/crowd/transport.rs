//! Moves a `GhostCrowd`'s clock, and has its MultiMesh follow.

use ghost_core::ghost::PlayedSpan;
use ghost_core::ghost::Space;
use ghost_core::ghost::crowd::CrowdView;
use godot::classes::Engine;
use godot::prelude::*;

use super::GhostCrowd;
use super::multimesh::{CrowdFrame, MultiMeshTarget};
use crate::engine::misuse::misuse;
use crate::ghost::recorder::{is_tick_open, was_counted};

const NO_TARGET: &str = "Set target_path to a MultiMeshInstance2D or a MultiMeshInstance3D, or \
                         make the crowd a child of one.";

#[godot_api]
impl INode for GhostCrowd {
    fn enter_tree(&mut self) {
        self.entered_frame = Engine::singleton().get_physics_frames();
    }

    #[func(gd_self)]
    fn physics_process(mut this: Gd<Self>, delta: f64) {
        let mut crowd = this.bind_mut();
        crowd.autoplay_if_due();
        if crowd.callback_mode != Self::CALLBACK_PHYSICS {
            return;
        }
        let before = crowd.clock.time();
        crowd.stale |= crowd.clock.is_playing() || crowd.previous.is_some();
        let is_late = crowd.owed_frame.take().is_some_and(was_counted);
        let sweep = crowd
            .clock
            .advance(if is_late { 2.0 * delta } else { delta });
        let smooth = crowd.clock.is_playing() && !sweep.wrapped && crowd.is_interpolated();
        crowd.previous = smooth.then_some(before);
        // An interpolated crowd is posed for each frame instead.
        let draws = crowd.stale && !smooth;
        drop(crowd);
        if draws {
            Self::present(this, sweep);
        }
    }

    #[func(gd_self)]
    fn process(mut this: Gd<Self>, delta: f64) {
        let mut crowd = this.bind_mut();
        crowd.autoplay_if_due();
        let mut sweep = PlayedSpan::default();
        if crowd.callback_mode == Self::CALLBACK_IDLE {
            crowd.stale |= crowd.clock.is_playing();
            sweep = crowd.clock.advance(delta);
        }
        let draws = crowd.stale || crowd.previous.is_some() || crowd.has_target_moved();
        drop(crowd);
        if draws {
            Self::present(this, sweep);
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let warning = self
            .stage()
            .map_or(Some(NO_TARGET), |stage| stage.tint_warning());
        warning.into_iter().map(GString::from).collect()
    }
}

impl GhostCrowd {
    pub(super) fn start(&mut self, from: f64) {
        self.clock.play(from);
        (self.started, self.autoplayed) = (true, true);
        self.stale = true;
    }

    /// As a `GhostPlayer` does, a crowd whose turn in this tick has passed makes it up in the next.
    pub(super) fn owe_open_tick(&mut self) {
        let frame = Engine::singleton().get_physics_frames();
        let is_processed = self.base().is_inside_tree() && self.base().can_process();
        let takes_part = is_processed && self.entered_frame != frame && is_tick_open();
        self.owed_frame = takes_part.then_some(frame);
    }

    /// Ghosts that stand still must not be carried along by their node.
    fn has_target_moved(&self) -> bool {
        let moved = |drawn| {
            self.stage()
                .is_some_and(|stage| stage.global_to_local() != drawn)
        };
        self.drawn_to_local.is_some_and(moved)
    }

    fn autoplay_if_due(&mut self) {
        if self.autoplay && !self.autoplayed && !self.crowd.is_empty() {
            self.start(0.0);
        }
    }

    fn is_interpolated(&self) -> bool {
        self.base().is_inside_tree() && self.base().get_tree().is_physics_interpolation_enabled()
    }

    fn stage(&self) -> Option<MultiMeshTarget> {
        let target = match self.target_path.is_empty() {
            true => self.base().get_parent(),
            false => self.base().get_node_or_null(&self.target_path),
        };
        target
            .filter(|node| node.is_inside_tree())
            .and_then(MultiMeshTarget::of)
    }

    /// Applies a change of position that must not be interpolated, and shows it.
    pub(super) fn jump(mut this: Gd<Self>, change: impl FnOnce(&mut Self)) {
        let mut crowd = this.bind_mut();
        crowd.owed_frame = None;
        change(&mut crowd);
        (crowd.previous, crowd.stale) = (None, true);
        drop(crowd);
        Self::present(this, PlayedSpan::default());
    }

    /// Brings the MultiMesh up to date, then emits. No borrow is held while scripts can run.
    pub(super) fn present(mut this: Gd<Self>, sweep: PlayedSpan) {
        let mut crowd = this.bind_mut();
        let stage = crowd.usable_stage();
        let picture = stage.as_ref().and_then(|stage| crowd.pose(stage));
        drop(crowd);
        if let Some(mut stage) = stage {
            stage.show(picture);
        }
        if sweep.finished && this.is_instance_valid() {
            this.signals().finished().emit();
        }
    }

    /// The target, if the ghosts can be shown in it. Otherwise logs why not, once.
    fn usable_stage(&mut self) -> Option<MultiMeshTarget> {
        if !self.base().is_inside_tree() || Engine::singleton().is_editor_hint() {
            return None;
        }
        (self.stale, self.drawn_to_local) = (false, None);
        let stage = self.stage();
        let remedy = match (
            stage.as_ref().map(MultiMeshTarget::space),
            self.crowd.space(),
        ) {
            (None, Some(_)) if self.started => NO_TARGET,
            (Some(Space::TwoD), Some(Space::ThreeD)) => "3D ghosts need a MultiMeshInstance3D.",
            (Some(Space::ThreeD), Some(Space::TwoD)) => "2D ghosts need a MultiMeshInstance2D.",
            _ => return stage,
        };
        if !std::mem::replace(&mut self.misuse_reported, true) {
            misuse(&self.base(), remedy);
        }
        None
    }

    fn pose(&mut self, stage: &MultiMeshTarget) -> Option<CrowdFrame> {
        let hide_ended = self.end_behavior == Self::END_HIDE;
        if !self.started || !self.ghost_visible || (hide_ended && self.clock.has_ended()) {
            return None;
        }
        let mut time = self.clock.time();
        if let Some(previous) = self.previous {
            let fraction = Engine::singleton().get_physics_interpolation_fraction();
            time = previous + (time - previous) * fraction;
        }
        let to_local = stage.global_to_local();
        let bounds = self.crowd.pose(&CrowdView {
            time,
            hide_ended,
            to_local,
        })?;
        self.drawn_to_local = Some(to_local);
        self.buffer.resize(self.crowd.buffer().len());
        self.buffer
            .as_mut_slice()
            .copy_from_slice(self.crowd.buffer());
        Some(CrowdFrame {
            count: self.crowd.len().try_into().ok()?,
            buffer: self.buffer.clone(),
            bounds,
        })
    }
}
