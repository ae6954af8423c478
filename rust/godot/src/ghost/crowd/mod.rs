//! `GhostCrowd`, which draws many runs through one MultiMesh.
//!
//! This file is the class as scripts see it. The [`driver`] passes its calls and ticks to the
//! [`state`], which moves the playhead and has the core pose every ghost into one buffer. A request
//! then hands that to the [`multimesh`], which fills in a [`default_look`]. In 2D a [`sprite_sheet`]
//! adds each ghost's frame to the buffer. Unlike a `GhostPlayer`, a crowd copies what it needs of a run
//! when that is added, and never looks at it again.

mod default_look;
mod driver;
mod multimesh;
mod sprite_sheet;
mod state;

use ghost_core::ghost::{CallbackMode, EndBehavior, Space};
use godot::global::Error;
use godot::prelude::*;

use super::data::GhostData;
use super::playback::{set_callback_mode, set_end_behavior};
use crate::engine::lifecycle::Lifecycle;
use crate::engine::misuse::misuse;
use crate::engine::shared_state::SharedState;
use multimesh::{MultiMeshTarget, NO_TARGET};
use state::CrowdState;

/// Plays thousands of ghosts at once through one MultiMesh, with no node for each.
///
/// Put it under a `MultiMeshInstance2D` or `MultiMeshInstance3D`, call `add_ghost()` for each run,
/// then `play()`. It shows each ghost's position, rotation and scale with a tint, and in 2D
/// the frames and flips of one sprite. The MultiMesh's instances are in the order of adding.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct GhostCrowd {
    /// The `MultiMeshInstance2D` or `MultiMeshInstance3D` that shows the ghosts; the parent if
    /// empty. The crowd manages its MultiMesh, and makes one if there is none. Without a mesh, a
    /// ghost is the node's texture in 2D and a capsule in 3D.
    #[export]
    #[var(set)]
    target_path: NodePath,
    /// The `Sprite2D` or `AnimatedSprite2D` of a live character. Each 2D ghost is then drawn as that
    /// sprite, with the frames and flips of its own run. It is read when the first ghost is added.
    #[export]
    #[var(hint = NODE_PATH_VALID_TYPES, hint_string = "Sprite2D,AnimatedSprite2D")]
    sprite_path: NodePath,
    /// Whether the ghosts are drawn. Playback goes on either way.
    #[export]
    #[var(set = set_ghost_visible)]
    #[init(val = true)]
    ghost_visible: bool,
    /// Whether playback starts once the crowd is ready and has a ghost.
    #[export_group(name = "Playback")]
    #[export]
    autoplay: bool,
    /// Seconds of the runs for each second of the game. Negative values play backwards.
    #[export(range = (-4.0, 4.0, 0.01, or_greater, or_less))]
    #[var(get = get_speed_scale, set = set_speed_scale)]
    speed_scale: PhantomVar<f64>,
    /// Whether all the ghosts start over when the longest run ends.
    #[export]
    #[var(rename = loop, get = is_looping, set = set_loop)]
    looping: PhantomVar<bool>,
    /// When the ghosts move: `CALLBACK_PHYSICS`, `CALLBACK_IDLE` or `CALLBACK_MANUAL`.
    #[export(enum = (Physics, Idle, Manual))]
    #[var(get, set)]
    callback_mode: PhantomVar<i32>,
    /// What each ghost does after the end of its own run: `END_HIDE` or `END_HOLD`.
    #[export(enum = (Hide, Hold))]
    #[var(get, set)]
    end_behavior: PhantomVar<i32>,

    /// The ghosts and the playhead.
    state: CrowdState,
    /// Whether the next request is to read the node at `sprite_path`, whose getters may run scripts.
    is_sprite_due: bool,
    #[init(val = Lifecycle::new::<Self>(&base))]
    lifecycle: Lifecycle,
    base: Base<Node>,
}

#[godot_api]
impl INode for GhostCrowd {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let target = MultiMeshTarget::find(&self.base(), &self.target_path);
        let warning = target.map_or(Some(NO_TARGET), |target| target.tint_warning());
        warning.into_iter().map(GString::from).collect()
    }
}

#[godot_api]
impl GhostCrowd {
    /// Playback moves on with each physics tick.
    #[constant]
    const CALLBACK_PHYSICS: i32 = CallbackMode::Physics as i32;
    /// Playback moves on with each frame.
    #[constant]
    const CALLBACK_IDLE: i32 = CallbackMode::Idle as i32;
    /// Playback moves on only in `advance()`.
    #[constant]
    const CALLBACK_MANUAL: i32 = CallbackMode::Manual as i32;
    /// A ghost vanishes when its run ends.
    #[constant]
    const END_HIDE: i32 = EndBehavior::Hide as i32;
    /// A ghost stays at its last pose.
    #[constant]
    const END_HOLD: i32 = EndBehavior::Hold as i32;

    /// Emitted when the longest run ends, or when backward playback reaches the start. A loop
    /// never emits it.
    #[signal]
    fn finished();

    /// Adds a ghost, which shows from the next frame on. The crowd copies its poses and does not
    /// keep `data`. Logs an error and returns `ERR_INVALID_PARAMETER` if `data` holds no run, or
    /// if 2D and 3D would be mixed.
    #[func(gd_self)]
    fn add_ghost(
        mut this: Gd<Self>,
        data: Option<Gd<GhostData>>,
        #[opt(default = Color::WHITE)] tint: Color,
    ) -> Error {
        let ghost = data.and_then(|data| data.state().ghost());
        // The sprite is read before the ghost is added, as its frames are worked out then.
        if ghost
            .as_ref()
            .is_some_and(|ghost| ghost.space() == Space::TwoD)
        {
            Self::change(this.clone(), Self::want_sprite);
        }
        // Reading the sprite may have run a script that freed the crowd.
        if !this.is_instance_valid() {
            return Error::ERR_UNAVAILABLE;
        }
        let cause = match ghost.map(|ghost| this.bind_mut().state.add(&ghost, tint)) {
            Some(Ok(())) => return Error::OK,
            Some(Err(error)) => error.to_string(),
            None => "the data holds no run; load or record one first".to_owned(),
        };
        misuse(&this.upcast(), &format!("Cannot add the ghost: {cause}."));
        Error::ERR_INVALID_PARAMETER
    }

    /// Stops playback and removes every ghost.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        Self::change(this, |crowd| crowd.state.clear());
    }

    /// Returns how many ghosts the crowd has.
    #[func]
    fn get_ghost_count(&self) -> i64 {
        self.state.crowd.len() as i64
    }

    /// Returns the length of the longest run in seconds.
    #[func]
    fn get_duration(&self) -> f64 {
        self.state.crowd.duration()
    }

    /// Plays from `from` seconds, and poses the ghosts at once. At a negative `speed_scale`, 0
    /// stands for the end.
    #[func(gd_self)]
    fn play(this: Gd<Self>, #[opt(default = 0.0)] from: f64) {
        let node = this.clone().upcast();
        Self::change(this, |crowd| crowd.state.play(from, &node));
    }

    /// Stops where it is. `play(get_playback_position())` resumes.
    #[func]
    fn pause(&mut self) {
        self.state.playback.playhead.pause();
    }

    /// Stops, goes back to the start and hides the ghosts.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        Self::change(this, |crowd| crowd.state.stop());
    }

    /// Jumps to `time` seconds, and poses the ghosts at once.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, time: f64) {
        Self::change(this, |crowd| crowd.state.seek(time));
    }

    /// Plays `delta` seconds, times `speed_scale`, if playing. For `CALLBACK_MANUAL`.
    #[func(gd_self)]
    fn advance(this: Gd<Self>, delta: f64) {
        Self::change(this, |crowd| crowd.state.advance(delta));
    }

    /// Returns `true` from `play()` until playback is paused, stopped or finished.
    #[func]
    fn is_playing(&self) -> bool {
        self.state.playback.playhead.is_playing()
    }

    /// Returns the position in seconds.
    #[func]
    fn get_playback_position(&self) -> f64 {
        self.state.playback.playhead.time()
    }

    /// Sets `ghost_visible`.
    #[func]
    fn set_ghost_visible(&mut self, visible: bool) {
        self.ghost_visible = visible;
        (self.state.is_hidden, self.state.is_stale) = (!visible, true);
    }

    /// Returns `speed_scale`.
    #[func]
    fn get_speed_scale(&self) -> f64 {
        self.state.playback.playhead.speed()
    }

    /// Sets `speed_scale`.
    #[func]
    fn set_speed_scale(&mut self, speed: f64) {
        self.state.playback.playhead.set_speed(speed);
    }

    /// Returns `loop`.
    #[func]
    fn is_looping(&self) -> bool {
        self.state.playback.playhead.is_looping()
    }

    /// Sets `loop`.
    #[func]
    fn set_loop(&mut self, enabled: bool) {
        self.state.playback.playhead.set_looping(enabled);
    }

    /// Returns `end_behavior`.
    #[func]
    fn get_end_behavior(&self) -> i32 {
        self.state.playback.end_behavior as i32
    }

    /// Sets `end_behavior`.
    #[func]
    fn set_end_behavior(&mut self, behavior: i32) {
        let node = self.to_gd().upcast();
        set_end_behavior(&mut self.state.playback, behavior, &node);
        self.state.is_stale = true;
    }

    /// Returns `callback_mode`.
    #[func]
    fn get_callback_mode(&self) -> i32 {
        self.state.playback.mode() as i32
    }

    /// Sets `callback_mode`.
    #[func]
    fn set_callback_mode(&mut self, mode: i32) {
        let node = self.to_gd().upcast();
        set_callback_mode(&mut self.state.playback, mode, &node);
        // Only ticks are interpolated, and the last one must not be drawn in another mode.
        self.state.previous_time = None;
    }

    /// Sets `target_path`.
    #[func]
    fn set_target_path(&mut self, path: NodePath) {
        self.target_path = path;
        // The new target may be wrong in another way, which is worth saying again.
        (self.state.is_stale, self.state.is_misuse_logged) = (true, false);
        self.base_mut().update_configuration_warnings();
    }
}
