//! The requests that concern the engine's clock and its drawing, most of them lockstep's.

use std::time::{Duration, Instant};

use ghost_core::replay::session::{EngineClock, FramePart};
use godot::classes::Os;
use godot::classes::RenderingServer;
use godot::prelude::*;

use super::with_engine;
use crate::engine::browser::IS_BROWSER;
use crate::engine::clock::set_game_tick_rate;
use crate::engine::gdext::tree_deltas::{self, TreeDelta};
use crate::replay::engine_clock::{self, LockstepSettings, OwedDrawing};
use crate::replay::node::SReplayNode;

/// Reaches lockstep's settings. `None` unless the engine is in lockstep. `action` must run no
/// script.
pub(super) fn with_lockstep<T>(
    this: &Gd<SReplayNode>,
    action: impl FnOnce(&mut LockstepSettings) -> T,
) -> Option<T> {
    with_engine(this, |it| it.lockstep.as_mut().map(action))?
}

/// Gives the engine a clock of the session's. Ghosts go on counting by the recording's tick rate.
pub(super) fn cover(this: &Gd<SReplayNode>, clock: EngineClock) {
    set_game_tick_rate(with_engine(this, |it| {
        if let Some(lockstep) = &mut it.lockstep {
            lockstep.follow_clock(clock);
        }
        it.tick_rate
    }));
    engine_clock::write(clock);
}

/// Gives the engine the game's own clock again, and has ghosts count by the engine's tick rate.
pub(super) fn restore(clock: EngineClock) {
    set_game_tick_rate(None);
    engine_clock::write(clock);
}

/// Corrects an uneven frame, by giving the nodes of this `part` a `delta` of `seconds`. If this
/// engine does not allow that, lockstep is told not to count on it again.
pub(super) fn set_delta(this: &Gd<SReplayNode>, part: FramePart, seconds: f64) {
    let which = match part {
        FramePart::Tick => TreeDelta::Physics,
        FramePart::Idle => TreeDelta::Idle,
    };
    if !tree_deltas::set(&this.get_tree(), which, seconds) {
        with_lockstep(this, |it| it.can_set_deltas = false);
    }
}

/// Tells whoever awaits the drawing of a frame that there has been one. This runs scripts.
pub(super) fn emit_frame_drawn(this: &Gd<SReplayNode>) {
    if let Some(drawings) = with_engine(this, |it| it.drawings.clone()) {
        drawings.emit();
    }
}

/// Draws the frame that has ended, if the engine was told not to. The renderer is also given the
/// time of the `missed_frames` that were not drawn before it. If the engine itself saw no reason to
/// draw, only the signal is emitted. This can run scripts.
pub(super) fn finish_drawing(this: &Gd<SReplayNode>, missed_frames: u32) {
    /// After a seek, particles need not live through all that was skipped.
    const MOST_MISSED: u32 = 8;
    match with_lockstep(this, LockstepSettings::owed_drawing) {
        Some(OwedDrawing::Picture) => {
            let step =
                f64::from(missed_frames.min(MOST_MISSED) + 1) * this.get_process_delta_time();
            RenderingServer::singleton()
                .force_draw_ex()
                .frame_step(step)
                .done();
        }
        Some(OwedDrawing::Signal) => emit_frame_drawn(this),
        Some(OwedDrawing::Nothing) | None => {}
    }
}

/// Lets at least so many `seconds` pass.
///
/// A seek waits some microseconds in many of its frames. The system would sleep many times as long,
/// and might give the processor away, so such a wait is spent in a loop.
pub(super) fn sleep(seconds: f64) {
    const SHORTEST_SLEEP: Duration = Duration::from_micros(200);
    let (began, wait) = (Instant::now(), Duration::from_secs_f64(seconds));
    // A page's clock is too coarse for that, and the engine loops there anyway.
    if wait >= SHORTEST_SLEEP || IS_BROWSER {
        return Os::singleton().delay_usec((seconds * 1e6).ceil() as i32);
    }
    while began.elapsed() < wait {
        std::hint::spin_loop();
    }
}
