//! Moves a `GhostCrowd`'s playhead, and decides when its MultiMesh has to follow.
//!
//! Posing thousands of ghosts is the whole cost, so it is done once for each picture at most. A setter
//! only marks the crowd as stale, and the next step draws it. With physics interpolation a tick moves
//! only the playhead, and each frame poses the ghosts between the last two ticks.

use ghost_core::ghost::crowd::sprite::SpriteTimeline;
use ghost_core::ghost::crowd::{Crowd, CrowdView};
use ghost_core::ghost::{EndBehavior, Ghost, Playback, Space};
use glam::Affine3A;
use godot::classes::Engine;
use godot::prelude::*;

use super::multimesh::{CrowdFrame, MultiMeshTarget, NO_TARGET};
use super::sprite_sheet::SpriteSheet;
use crate::engine::misuse::misuse;
use crate::ghost::playback::MainLoopState;
use crate::scene::Loans;

/// What a crowd does with no borrow held.
pub(crate) enum CrowdRequest {
    /// Hands the posed ghosts to the target. With no frame, no ghost shows.
    Show(MultiMeshTarget, Option<CrowdFrame>),
    /// Reads the frames of the node at `sprite_path`. `None` if that is missing or not 2D, which is
    /// logged.
    ReadSprite(Option<Gd<Node2D>>),
    /// Restores a target that is no longer drawn in.
    GiveBack(Loans),
    EmitFinished,
}

/// A crowd's ghosts and playback, and the notes from which its requests are made.
#[derive(Default)]
pub(super) struct CrowdState {
    /// The core's copy of each run's poses, in the order of adding.
    pub(super) crowd: Crowd,
    pub(super) playback: Playback,
    pub(super) main_loop: MainLoopState,
    /// The position in seconds before the last tick, if the ghosts moved smoothly from there under
    /// physics interpolation. Frames are then posed between that and the playhead.
    pub(super) previous_time: Option<f64>,
    /// Whether the MultiMesh is behind, which the next tick or frame mends.
    pub(super) is_stale: bool,
    /// The opposite of `ghost_visible`, so that the default shows them.
    pub(super) is_hidden: bool,
    /// Whether an unusable target has been reported, which would otherwise happen on every step.
    pub(super) is_misuse_logged: bool,
    /// Whether the next request is to pose the ghosts.
    is_draw_due: bool,
    /// Whether `finished` is still to be emitted.
    is_finish_due: bool,
    /// Whether autoplay has had its turn. `play()` and `stop()` set it too, as autoplay must not
    /// overrule them.
    has_autoplayed: bool,
    /// The node that shows the ghosts, with what the crowd has changed of it.
    shown_in: Option<(InstanceId, Loans)>,
    /// Whether a sprite has been taken up or dropped since the target was set up.
    pub(super) has_sprite_changed: bool,
    /// The transform from global space to the target's with which the ghosts were last posed.
    /// `None` while none shows.
    drawn_to_local: Option<Affine3A>,
    /// What the MultiMesh was last given. It is kept so that its memory is used again.
    buffer: PackedFloat32Array,
    /// The sprite that the ghosts are drawn as, and a timeline of frames for each ghost, in the
    /// same order.
    pub(super) sprite: Option<(SpriteSheet, Vec<SpriteTimeline>)>,
}

impl CrowdState {
    /// Fails, and adds nothing, if `ghost` is 2D and the others 3D or the other way round.
    pub(super) fn add(&mut self, ghost: &Ghost, tint: Color) -> ghost_core::Result<()> {
        self.crowd.add(ghost, [tint.r, tint.g, tint.b, tint.a])?;
        if let Some((sheet, timelines)) = &mut self.sprite {
            timelines.push(SpriteTimeline::new(&sheet.model, ghost, timelines.len()));
        }
        // Not through `playback`, which would count it as a jump: a ghost may join in mid-run.
        self.playback.playhead.set_duration(self.crowd.duration());
        self.is_stale = true;
        Ok(())
    }

    /// Goes back to how it was before its first ghost, so that the sprite is read again and autoplay
    /// starts again.
    pub(super) fn clear(&mut self) {
        self.has_sprite_changed |= self.sprite.is_some();
        (self.crowd, self.buffer, self.sprite) = Default::default();
        self.stop();
        self.playback.set_duration(0.0);
        // This comes last, as `stop` sets it.
        self.has_autoplayed = false;
    }

    /// Plays from `from` seconds. `node` is the crowd, whose place in the tick decides whether it
    /// has to make that tick up.
    pub(super) fn play(&mut self, from: f64, node: &Gd<Node>) {
        self.playback.play(from, self.main_loop.open_frame(node));
        self.has_autoplayed = true;
        self.draw_at_once();
    }

    pub(super) fn stop(&mut self) {
        self.playback.stop();
        self.has_autoplayed = true;
        self.draw_at_once();
    }

    pub(super) fn seek(&mut self, time: f64) {
        self.playback.seek(time);
        self.draw_at_once();
    }

    /// A step that the game makes itself. It belongs to no tick, and so is never interpolated.
    pub(super) fn advance(&mut self, seconds: f64) {
        self.step(seconds);
        self.draw_at_once();
    }

    /// The target is given back by the next request, and taken again after a return to the tree.
    pub(super) fn exit_tree(&mut self) {
        self.main_loop.exit_tree();
        self.is_stale = true;
    }

    /// A physics tick of `delta` seconds, in any callback mode.
    pub(super) fn tick(&mut self, delta: f64, node: &Gd<Node>) {
        // An interpolated frame shows a moment before the end of the last tick. If this tick plays
        // nothing, that end still has to be drawn.
        self.is_stale |= self.previous_time.take().is_some();
        if self.main_loop.is_held_by_pause(|| node.clone()) {
            return;
        }
        let was_counted = |frame| self.main_loop.was_counted(frame);
        let Some(seconds) = self.playback.seconds_for_tick(delta, was_counted) else {
            return;
        };
        let before = self.playback.playhead.time();
        let is_smooth = self.step(seconds) && node.get_tree().is_physics_interpolation_enabled();
        self.previous_time = is_smooth.then_some(before);
        // An interpolated crowd is posed for each frame instead.
        self.is_draw_due |= self.is_stale && !is_smooth;
    }

    /// A drawn frame of `delta` seconds, in any callback mode.
    pub(super) fn frame(&mut self, delta: f64, node: &Gd<Node>) {
        if let Some(seconds) = self.playback.seconds_for_frame(delta)
            && !self.main_loop.is_held_by_pause(|| node.clone())
        {
            self.step(seconds);
        }
        self.is_draw_due |=
            self.is_stale || self.previous_time.is_some() || self.has_target_moved();
    }

    /// What to do next with no borrow held. Loans go back before another target is drawn in, and
    /// `finished` comes after the last pose. A draw that is due waits until it is asked for on the
    /// main thread and inside the tree.
    pub(super) fn next_request(
        &mut self,
        node: &Gd<Node>,
        target_path: &NodePath,
    ) -> Option<CrowdRequest> {
        if !self.main_loop.is_inside_tree() {
            if let Some((_, loans)) = self.shown_in.take() {
                return Some(CrowdRequest::GiveBack(loans));
            }
        } else if self.is_draw_due
            && godot::init::is_main_thread()
            && !Engine::singleton().is_editor_hint()
        {
            let target = self.usable_target(node, target_path);
            let id = target.as_ref().map(|target| target.node().instance_id());
            // A target is set up afresh for another sprite, once there is a ghost to show as that.
            let has_other_sprite =
                !self.crowd.is_empty() && std::mem::take(&mut self.has_sprite_changed);
            let is_outdated = |(shown, _): &mut (_, _)| has_other_sprite || Some(*shown) != id;
            if let Some((_, loans)) = self.shown_in.take_if(is_outdated) {
                return Some(CrowdRequest::GiveBack(loans));
            }
            (self.is_draw_due, self.is_stale, self.drawn_to_local) = (false, false, None);
            if let Some(target) = target {
                let frame = self.pose(&target);
                return Some(CrowdRequest::Show(target, frame));
            }
        }
        std::mem::take(&mut self.is_finish_due).then_some(CrowdRequest::EmitFinished)
    }

    /// Plays `seconds`, and returns whether the ghosts moved on smoothly and still play.
    fn step(&mut self, seconds: f64) -> bool {
        let Some(played) = self.playback.advance(seconds) else {
            return false;
        };
        self.is_stale = true;
        self.is_finish_due |= played.finished;
        !played.finished && !played.wrapped
    }

    /// Has the next request pose the ghosts, for a change of position that must not be
    /// interpolated.
    fn draw_at_once(&mut self) {
        (self.previous_time, self.is_draw_due) = (None, true);
    }

    /// Starts playback the first time that there is a ghost, unless the game has played or stopped.
    pub(super) fn autoplay_if_due(&mut self) {
        if !self.has_autoplayed && !self.crowd.is_empty() {
            self.playback.play(0.0, None);
            (self.has_autoplayed, self.is_stale) = (true, true);
        }
    }

    /// Whether the target has moved, or is gone, since the ghosts were posed in its space. Ghosts
    /// that stand still must not be carried along by their node.
    fn has_target_moved(&self) -> bool {
        let target = self
            .shown_in
            .as_ref()
            .and_then(|(id, _)| Gd::try_from_instance_id(*id).ok());
        let to_local = target
            .and_then(MultiMeshTarget::of)
            .map(|target| target.global_to_local());
        self.drawn_to_local.is_some() && to_local != self.drawn_to_local
    }

    /// The target, if the ghosts can be shown in it. Otherwise logs why not, once.
    fn usable_target(&mut self, node: &Gd<Node>, path: &NodePath) -> Option<MultiMeshTarget> {
        let target = MultiMeshTarget::find(node, path);
        let remedy = match (
            target.as_ref().map(MultiMeshTarget::space),
            self.crowd.space(),
        ) {
            // A crowd that is still being set up may have no target yet.
            (None, Some(_)) if self.playback.is_started() => NO_TARGET,
            (Some(Space::TwoD), Some(Space::ThreeD)) => "3D ghosts need a MultiMeshInstance3D.",
            (Some(Space::ThreeD), Some(Space::TwoD)) => "2D ghosts need a MultiMeshInstance2D.",
            _ => return target,
        };
        if !std::mem::replace(&mut self.is_misuse_logged, true) {
            misuse(node, remedy);
        }
        None
    }

    /// Copies the crowd's poses to `buffer`, each followed by its sprite's frame at `time` if there is
    /// a sprite.
    fn fill_buffer(&mut self, time: f64) {
        /// The numbers of a 2D instance: eight of its transform and four of its colour.
        const POSE: usize = 12;
        /// The numbers of an instance's custom data.
        const CUSTOM: usize = 4;
        let poses = self.crowd.buffer();
        let Some((sheet, timelines)) = &mut self.sprite else {
            self.buffer.resize(poses.len());
            return self.buffer.as_mut_slice().copy_from_slice(poses);
        };
        self.buffer.resize(timelines.len() * (POSE + CUSTOM));
        let instances = self.buffer.as_mut_slice().chunks_exact_mut(POSE + CUSTOM);
        for ((instance, pose), timeline) in instances.zip(poses.chunks_exact(POSE)).zip(timelines) {
            instance[..POSE].copy_from_slice(pose);
            instance[POSE..]
                .copy_from_slice(&sheet.custom_data(timeline.pose_at(&sheet.model, time)));
        }
    }

    /// The ghosts as `target` is to show them now, or `None` if none is to show. The first call for
    /// a target notes what showing will change of it.
    fn pose(&mut self, target: &MultiMeshTarget) -> Option<CrowdFrame> {
        if self.is_hidden || !self.playback.shows() {
            return None;
        }
        let mut time = self.playback.playhead.time();
        if let Some(previous) = self.previous_time {
            let fraction = Engine::singleton().get_physics_interpolation_fraction();
            time = previous + (time - previous) * fraction;
        }
        let to_local = target.global_to_local();
        let bounds = self.crowd.pose(&CrowdView {
            time,
            hide_ended: self.playback.end_behavior == EndBehavior::Hide,
            to_local,
        })?;
        self.drawn_to_local = Some(to_local);
        self.shown_in.get_or_insert_with(|| {
            (
                target.node().instance_id(),
                target.note_loans(self.sprite.as_ref().map(|(sheet, _)| sheet)),
            )
        });
        self.fill_buffer(time);
        Some(CrowdFrame {
            count: self.crowd.len().try_into().ok()?,
            sprite: self
                .sprite
                .as_ref()
                .map(|(sheet, _)| (sheet.texture.clone(), sheet.quad)),
            buffer: self.buffer.clone(),
            bounds,
        })
    }
}
