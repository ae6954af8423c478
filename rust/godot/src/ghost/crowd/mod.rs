//! The `GhostCrowd` node.

mod multimesh;
mod transport;

use ghost_core::ghost::Playhead;
use ghost_core::ghost::crowd::Crowd;
use glam::Affine3A;
use godot::global::Error;
use godot::prelude::*;

use crate::engine::misuse::misuse;
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;

/// Plays thousands of ghosts at once through one MultiMesh, with no node for each.
///
/// Put it under a `MultiMeshInstance2D` or `MultiMeshInstance3D`, call `add_ghost()` for each run,
/// then `play()`. It shows each ghost's position, rotation and scale with a tint, and no
/// animations or events. The MultiMesh's instances are in the order of adding.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct GhostCrowd {
    /// The `MultiMeshInstance2D` or `MultiMeshInstance3D` that shows the ghosts; the parent if
    /// empty. The crowd manages its MultiMesh, and makes one if there is none. Without a mesh, a
    /// ghost is the node's texture in 2D and a capsule in 3D.
    #[export]
    #[var(set)]
    target_path: NodePath,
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
    #[var(set)]
    callback_mode: i32,
    /// What each ghost does after the end of its own run: `END_HIDE` or `END_HOLD`.
    #[export(enum = (Hide, Hold))]
    #[var(set)]
    end_behavior: i32,

    crowd: Crowd,
    clock: Playhead,
    /// The position before the last tick, if the ghosts moved smoothly from there.
    previous: Option<f64>,
    /// Whether `play()` or `seek()` came after the last `stop()`.
    started: bool,
    autoplayed: bool,
    /// The physics frame in which `play()` was called, if that tick still has to be played.
    owed_frame: Option<u64>,
    entered_frame: u64,
    /// The conversion with which the ghosts that show were posed.
    drawn_to_local: Option<Affine3A>,
    /// Whether the MultiMesh is behind.
    stale: bool,
    misuse_reported: bool,
    buffer: PackedFloat32Array,
    base: Base<Node>,
}

#[godot_api]
impl GhostCrowd {
    /// Playback moves on with each physics tick.
    #[constant]
    const CALLBACK_PHYSICS: i32 = GhostPlayer::CALLBACK_PHYSICS;
    /// Playback moves on with each frame.
    #[constant]
    const CALLBACK_IDLE: i32 = GhostPlayer::CALLBACK_IDLE;
    /// Playback moves on only in `advance()`.
    #[constant]
    const CALLBACK_MANUAL: i32 = GhostPlayer::CALLBACK_MANUAL;
    /// A ghost vanishes when its run ends.
    #[constant]
    const END_HIDE: i32 = GhostPlayer::END_HIDE;
    /// A ghost stays at its last pose.
    #[constant]
    const END_HOLD: i32 = GhostPlayer::END_HOLD;

    /// Emitted when the longest run ends, or when backward playback reaches the start. A loop
    /// never emits it.
    #[signal]
    fn finished();

    /// Adds a ghost, which shows from the next frame on. The crowd copies its motion and does not
    /// keep `data`. Logs an error and returns `ERR_INVALID_PARAMETER` if `data` holds no run, or
    /// if 2D and 3D would be mixed.
    #[func]
    fn add_ghost(
        &mut self,
        data: Option<Gd<GhostData>>,
        #[opt(default = Color::WHITE)] tint: Color,
    ) -> Error {
        let ghost = data.and_then(|data| data.bind().ghost());
        let added = match ghost {
            Some(ghost) => {
                let tint = [tint.r, tint.g, tint.b, tint.a];
                self.crowd
                    .add(&ghost, tint)
                    .map_err(|error| error.to_string())
            }
            None => Err("the data holds no run; load or record one first".to_owned()),
        };
        if let Err(cause) = added {
            misuse(&self.base(), &format!("Cannot add the ghost: {cause}."));
            return Error::ERR_INVALID_PARAMETER;
        }
        self.clock.set_duration(self.crowd.duration());
        self.stale = true;
        Error::OK
    }

    /// Stops playback and removes every ghost.
    #[func(gd_self)]
    fn clear(this: Gd<Self>) {
        Self::jump(this, |crowd| {
            (crowd.crowd, crowd.buffer) = Default::default();
            crowd.clock.stop();
            crowd.clock.set_duration(0.0);
            (crowd.started, crowd.autoplayed) = (false, false);
        });
    }

    /// Returns how many ghosts the crowd has.
    #[func]
    fn get_ghost_count(&self) -> i64 {
        self.crowd.len() as i64
    }

    /// Returns the length of the longest run in seconds.
    #[func]
    fn get_duration(&self) -> f64 {
        self.crowd.duration()
    }

    /// Plays from `from` seconds, and poses the ghosts at once. At a negative `speed_scale`, 0
    /// stands for the end.
    #[func(gd_self)]
    fn play(this: Gd<Self>, #[opt(default = 0.0)] from: f64) {
        Self::jump(this, |crowd| {
            crowd.start(from);
            crowd.owe_open_tick();
        });
    }

    /// Stops where it is. `play(get_playback_position())` resumes.
    #[func]
    fn pause(&mut self) {
        self.clock.pause();
    }

    /// Stops, goes back to the start and hides the ghosts.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        Self::jump(this, |crowd| {
            crowd.clock.stop();
            (crowd.started, crowd.autoplayed) = (false, true);
        });
    }

    /// Jumps to `time` seconds, and poses the ghosts at once.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, time: f64) {
        Self::jump(this, |crowd| {
            crowd.clock.seek(time);
            crowd.started = true;
        });
    }

    /// Plays `delta` seconds, times `speed_scale`, if playing. For `CALLBACK_MANUAL`.
    #[func(gd_self)]
    fn advance(mut this: Gd<Self>, delta: f64) {
        let mut crowd = this.bind_mut();
        let sweep = crowd.clock.advance(delta);
        (crowd.previous, crowd.stale) = (None, true);
        drop(crowd);
        Self::present(this, sweep);
    }

    /// Returns `true` from `play()` until playback is paused, stopped or finished.
    #[func]
    fn is_playing(&self) -> bool {
        self.clock.is_playing()
    }

    /// Returns the position in seconds.
    #[func]
    fn get_playback_position(&self) -> f64 {
        self.clock.time()
    }

    /// Sets `ghost_visible`.
    #[func]
    fn set_ghost_visible(&mut self, visible: bool) {
        self.ghost_visible = visible;
        self.stale = true;
    }

    /// Returns `speed_scale`.
    #[func]
    fn get_speed_scale(&self) -> f64 {
        self.clock.speed()
    }

    /// Sets `speed_scale`.
    #[func]
    fn set_speed_scale(&mut self, speed: f64) {
        self.clock.set_speed(speed);
    }

    /// Returns `loop`.
    #[func]
    fn is_looping(&self) -> bool {
        self.clock.is_looping()
    }

    /// Sets `loop`.
    #[func]
    fn set_loop(&mut self, enabled: bool) {
        self.clock.set_looping(enabled);
    }

    /// Sets `end_behavior`.
    #[func]
    fn set_end_behavior(&mut self, behavior: i32) {
        if (Self::END_HIDE..=Self::END_HOLD).contains(&behavior) {
            (self.end_behavior, self.stale) = (behavior, true);
        } else {
            misuse(&self.base(), "end_behavior takes END_HIDE or END_HOLD.");
        }
    }

    /// Sets `callback_mode`.
    #[func]
    fn set_callback_mode(&mut self, mode: i32) {
        if (Self::CALLBACK_PHYSICS..=Self::CALLBACK_MANUAL).contains(&mode) {
            (self.callback_mode, self.previous, self.owed_frame) = (mode, None, None);
        } else {
            misuse(&self.base(), "callback_mode takes a CALLBACK_ constant.");
        }
    }

    /// Sets `target_path`.
    #[func]
    fn set_target_path(&mut self, path: NodePath) {
        (self.target_path, self.stale, self.misuse_reported) = (path, true, false);
        self.base_mut().update_configuration_warnings();
    }
}
