//! Moves a `GhostPlayer`'s clock, has its stage follow, and emits its signals.
//!
//! Every call that can run the game's scripts is made with the borrow given up and the stage taken
//! out. A call that comes back meanwhile changes the clock or the settings and leaves a note, which
//! is acted on when the stage returns.

use std::sync::Arc;

use ghost_core::ghost::Ghost;
use ghost_core::ghost::PlayedSpan;
use godot::classes::Engine;
use godot::prelude::*;

use super::GhostPlayer;
use super::puppet_view::{PoseRequest, PuppetStyle};
use crate::engine::misuse::misuse;
use crate::engine::spatial::Spatial;
use crate::engine::variant::{to_gstring, to_variant};
use crate::ghost::data::GhostData;
use crate::ghost::puppet::RestValues;
use crate::ghost::recorder::is_tick_open;

/// How often a pose is redone for handlers that keep changing it. The next step goes on from there.
const MOST_REDOS: usize = 4;

/// What the stage has yet to catch up with.
#[derive(Default)]
pub(super) struct PendingUpdate {
    pub(super) recast: bool,
    pub(super) wants_puppet: bool,
    refresh: bool,
}

impl GhostPlayer {
    pub(super) fn begin(&mut self) {
        self.choose_callback();
        let node = self.to_gd().upcast();
        if let Some(source) = Spatial::find(&node, &self.source_path) {
            let _unlocked = self.base_mut();
            RestValues::note(&source.node());
        }
        if self.autoplay && self.data.is_some() && !self.is_cued {
            self.play(0.0);
        } else if self.is_cued || !self.target_path.is_empty() {
            self.refresh();
        }
    }

    pub(super) fn ghost(&self) -> Option<Arc<Ghost>> {
        self.data.as_ref()?.bind().ghost()
    }

    pub(super) fn load_ghost_path(&mut self) {
        let opened = GhostData::open(&self.ghost_path);
        let message = opened
            .as_ref()
            .err()
            .map(|failure| to_gstring(&failure.message));
        self.set_data(opened.ok());
        self.error_message = message.unwrap_or_default();
    }

    /// Gets ready for a jump. False if there is no run.
    pub(super) fn cue(&mut self) -> bool {
        if self.data.is_none() && !self.ghost_path.is_empty() {
            self.load_ghost_path();
        }
        let Some(ghost) = self.ghost() else {
            if self.ghost_path.is_empty() {
                misuse(
                    &self.base(),
                    "There is no run to play. Set data or ghost_path first.",
                );
            }
            return false;
        };
        if ghost.duration() != self.clock.duration() {
            self.clock.set_duration(ghost.duration());
        }
        self.is_cued = true;
        self.owed_frame = None;
        self.jumps = self.jumps.wrapping_add(1);
        true
    }

    /// A recording that starts inside a tick counts that tick. So that the two stay level, a player
    /// whose turn in the tick has passed makes it up in the next.
    pub(super) fn owe_open_tick(&mut self) {
        let frame = Engine::singleton().get_physics_frames();
        let takes_part = self.base().is_inside_tree()
            && self.entered_frame != frame
            && self.base().can_process();
        self.owed_frame = (takes_part && is_tick_open()).then_some(frame);
    }

    pub(super) fn choose_callback(&mut self) {
        let mode = self.callback_mode;
        self.base_mut()
            .set_physics_process(mode == Self::CALLBACK_PHYSICS);
        self.base_mut().set_process(mode == Self::CALLBACK_IDLE);
    }

    pub(super) fn recast(&mut self) {
        self.pending.recast = true;
        self.changed();
    }

    /// Shows a changed setting, if anything is shown.
    pub(super) fn changed(&mut self) {
        self.base_mut().update_configuration_warnings();
        if self.is_cued
            || (self.base().is_node_ready()
                && !self.target_path.is_empty()
                && !Engine::singleton().is_editor_hint())
        {
            self.refresh();
        }
    }

    /// As [`Self::changed`], for the look alone: a game may animate that on every frame.
    pub(super) fn restyle(&mut self) {
        self.base_mut().update_configuration_warnings();
        let (style, mut node) = (self.style(), self.to_gd().upcast());
        let Some(mut stage) = self.stage.take() else {
            self.pending.refresh = true;
            return;
        };
        {
            let _unlocked = self.base_mut();
            stage.set_style(style, &mut node);
            stage.dress(false);
        }
        self.stage = Some(stage);
    }

    /// Brings the stage up to date with everything, and poses it as after a jump.
    pub(super) fn refresh(&mut self) {
        self.pending.refresh = true;
        if !self.base().is_inside_tree() {
            return;
        }
        for _ in 0..MOST_REDOS {
            let Some(mut stage) = self.stage.take_if(|_| self.pending.refresh) else {
                return;
            };
            let pending = std::mem::take(&mut self.pending);
            let (casting, style, ghost) = (self.casting(), self.style(), self.ghost());
            let cue = self.current_cue(true, false);
            let (is_cued, mut node) = (self.is_cued, self.to_gd().upcast());
            {
                let _unlocked = self.base_mut();
                if pending.recast {
                    stage.dismiss();
                }
                if is_cued || pending.wants_puppet || casting.has_target(&node) {
                    stage.prepare(&casting, ghost, &mut node, is_cued);
                }
                stage.set_style(style, &mut node);
                stage.show(cue);
            }
            self.puppet = stage.root().cloned();
            self.stage = Some(stage);
        }
    }

    #[inline]
    pub(super) fn step(&mut self, delta: f64, in_tick: bool) {
        if !self.clock.is_playing() {
            if self.is_cued && self.fade_distance > 0.0 {
                self.restyle();
            }
            return;
        }
        let sweep = self.clock.advance(delta);
        let cue = self.current_cue(sweep.wrapped, in_tick);
        let jumps = self.jumps;
        let (mut has_events, mut restyles) = (true, false);
        match self.stage.take() {
            Some(mut stage) => {
                has_events = stage.has_events();
                if !stage.glide(cue) {
                    self.pending.refresh |= stage.is_provisional();
                    restyles = stage.lacks_fade_target();
                    let _unlocked = self.base_mut();
                    stage.show(cue);
                }
                self.stage = Some(stage);
            }
            None => self.pending.refresh = true,
        }
        if self.pending.refresh {
            self.refresh();
        } else if restyles {
            self.restyle();
        }
        if has_events || sweep.finished {
            self.announce(sweep, jumps);
        }
    }

    fn announce(&mut self, sweep: PlayedSpan, jumps: u32) {
        let Some(ghost) = self.ghost() else { return };
        for event in sweep.events(&ghost) {
            if self.jumps != jumps {
                return;
            }
            let name = StringName::from(&to_gstring(&event.name));
            self.signals()
                .event_reached()
                .emit(&name, &to_variant(&event.value));
        }
        if sweep.finished && self.jumps == jumps {
            self.signals().finished().emit();
        }
    }

    #[inline]
    fn current_cue(&self, jumped: bool, in_tick: bool) -> PoseRequest {
        let is_over = self.clock.has_ended() && self.end_behavior == Self::END_HIDE;
        PoseRequest {
            time: self.is_cued.then_some(self.clock.time()),
            visible: self.is_cued && self.ghost_visible && !is_over,
            jumped,
            in_tick,
        }
    }

    fn style(&self) -> PuppetStyle {
        PuppetStyle {
            tint: self.tint,
            label: self.label.clone(),
            fade_distance: self.fade_distance,
            fade_path: self.fade_path(),
        }
    }
}
