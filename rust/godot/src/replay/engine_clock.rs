//! Reading and setting the engine's clock.

use ghost_core::replay::session::EngineClock;
use godot::classes::Engine;
use godot::prelude::*;

pub(super) fn read() -> EngineClock {
    let engine = Engine::singleton();
    EngineClock {
        tick_rate: engine.get_physics_ticks_per_second() as u32,
        time_scale: engine.get_time_scale(),
        max_ticks_per_frame: engine.get_max_physics_steps_per_frame() as u32,
    }
}

pub(super) fn write(clock: EngineClock) {
    let mut engine = Engine::singleton();
    engine.set_physics_ticks_per_second(clock.tick_rate as i32);
    engine.set_time_scale(clock.time_scale);
    engine.set_max_physics_steps_per_frame(clock.max_ticks_per_frame as i32);
}

/// The argument of `--fixed-fps`, which the engine keeps from scripts.
pub(super) fn fixed_fps() -> Option<u32> {
    let mut arguments = std::env::args_os().skip_while(|argument| argument != "--fixed-fps");
    arguments.nth(1)?.to_str()?.parse().ok()
}
