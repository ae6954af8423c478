//! `GhostPlayer`'s methods. Each leaves a note in the state, which the driver then acts on.

use godot::classes::Engine;
use godot::prelude::*;

use super::GhostPlayer;
use super::puppet_view::StepTime;
use super::state::PlayerState;

#[godot_api(secondary)]
impl GhostPlayer {
    /// Plays from `from` seconds and poses the ghost at once. At a negative `speed_scale`, 0 stands
    /// for the end. To go on after `pause()`, call `play(get_playback_position())`.
    #[func(gd_self)]
    pub(crate) fn play(mut this: Gd<Self>, #[opt(default = 0.0)] from: f64) {
        Self::retry_ghost_path(&mut this);
        let node = this.clone().upcast();
        Self::change(this, |player| {
            if player.load_run() {
                player.state.play(from, &node);
            }
        });
    }

    /// Stops the clock and leaves the ghost where it is.
    #[func]
    fn pause(&mut self) {
        self.state.playback.playhead.pause();
    }

    /// Stops, goes back to the start and hides the ghost.
    #[func(gd_self)]
    pub(crate) fn stop(this: Gd<Self>) {
        Self::change(this, |player| player.state.stop());
    }

    /// Goes to `time` seconds and poses the ghost at once, playing or not.
    #[func(gd_self)]
    fn seek(mut this: Gd<Self>, time: f64) {
        Self::retry_ghost_path(&mut this);
        Self::change(this, |player| {
            if player.load_run() {
                player.state.seek(time);
            }
        });
    }

    /// Plays `delta` seconds, times `speed_scale`, if playing. For `CALLBACK_MANUAL`.
    #[func(gd_self)]
    fn advance(this: Gd<Self>, delta: f64) {
        // Physics interpolation smooths only a move that is made in a tick.
        let step_time = if Engine::singleton().is_in_physics_frame() {
            StepTime::InTick
        } else {
            StepTime::OutsideTick
        };
        Self::change(this, |player| player.state.step(delta, step_time));
    }

    /// Returns `true` from `play()` until playback is paused, stopped or finished.
    #[func]
    pub(crate) fn is_playing(&self) -> bool {
        self.state.playback.playhead.is_playing()
    }

    /// Returns the position in the run, in seconds.
    #[func]
    pub(crate) fn get_playback_position(&self) -> f64 {
        self.state.playback.playhead.time()
    }

    /// Returns the node that is moved: the `target_path` node, or the copy, which is made now if it
    /// has not been. `null` if there is neither.
    #[func(gd_self)]
    pub(crate) fn get_puppet(this: Gd<Self>) -> Option<Gd<Node>> {
        Self::with_puppet(this, |state| state.puppet())?
    }

    /// Returns the recorded nodes, animations and properties that the puppet does not have, such as
    /// those renamed since the run. The rest of the run still plays.
    #[func(gd_self)]
    fn get_missing_names(this: Gd<Self>) -> PackedStringArray {
        Self::with_puppet(this, PlayerState::missing_names).unwrap_or_default()
    }

    /// Returns why `ghost_path` could not be loaded, or an empty string.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.clone()
    }
}
