//! `GhostRace`'s methods for driving a lap.

use ghost_core::race::VoidReason;
use godot::prelude::*;

use super::{GhostRace, PendingSignal};
use crate::engine::variant::to_gstring;

#[godot_api(secondary)]
impl GhostRace {
    /// Starts the clock, the recorder and the ghost. A lap that is running is dropped.
    #[func(gd_self)]
    fn start_lap(this: Gd<Self>) {
        Self::act(this, Self::begin_attempt);
    }

    /// Passes gate `index`, counted from 0. Returns `false`, and does nothing, unless it is the next.
    #[func(gd_self)]
    fn pass_gate(this: Gd<Self>, index: i64) -> bool {
        Self::act(this, |race| {
            let gate = usize::try_from(index).ok()?;
            let time = race.lap.pass_gate(gate)?;
            race.follow();
            let gap = race
                .display
                .comparison
                .as_mut()
                .map_or(f64::NAN, |comparison| comparison.pass_gate(&race.lap, gate));
            race.news
                .push_back(PendingSignal::GatePassed(index, time, gap));
            Some(())
        })
        .is_some()
    }

    /// Adds `seconds` to the running lap's time.
    #[func(gd_self)]
    fn add_penalty(this: Gd<Self>, seconds: f64) {
        Self::act(this, |race| {
            if !race.lap.add_penalty(seconds) {
                race.misuse(&format!(
                    "a penalty of {seconds} s was ignored. Give a finite time of 0 or more."
                ));
            }
        });
    }

    /// Ends the lap. If it counts, returns `true` and emits `lap_finished`. With a gate missing, it is
    /// void.
    #[func(gd_self)]
    fn finish_lap(this: Gd<Self>) -> bool {
        Self::act(this, Self::finish_attempt)
    }

    /// Voids the running lap for a reason of the game's own. Its clock and its ghost run on.
    #[func(gd_self)]
    fn invalidate_lap(this: Gd<Self>, #[opt(default = "invalidated")] reason: GString) {
        let reason = if reason.is_empty() {
            "invalidated".into()
        } else {
            reason.to_string()
        };
        Self::act(this, |race| race.lap.report(VoidReason::Game(reason)));
    }

    /// Ends the running lap with no result and no signal.
    #[func(gd_self)]
    fn abandon_lap(this: Gd<Self>) {
        Self::act(this, Self::end_attempt);
    }

    /// Abandons the lap, zeroes the clock, clears a best that `persist_best` does not keep, and reads
    /// the files again. It deletes no file.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        Self::act(this, |race| {
            race.end_attempt();
            race.lap = Default::default();
            race.reset_library();
        });
    }

    /// Returns `true` from `start_lap()` until the lap ends, even if it is void or paused.
    #[func]
    fn is_running(&self) -> bool {
        self.lap.is_running()
    }

    /// Returns the time of the running lap, or else of the last one, with penalties.
    #[func]
    fn get_lap_time(&self) -> f64 {
        self.lap.time()
    }

    /// Returns the gate that comes next, which is `gate_count` once all are passed.
    #[func]
    fn get_next_gate(&self) -> i64 {
        self.lap.next_gate() as i64
    }

    /// Returns why the running or the last lap is void, or an empty string. It is the text given to
    /// `invalidate_lap()`, or one of `missed_gate`, `no_time`, `late_start`, `clock_backwards`,
    /// `bad_pose`, `target_replaced`, `buffer_full`, `level_changed`, `hitch`, `impossible_jump`,
    /// `teleport`, `penalty`, `pause` and `focus_lost`.
    #[func]
    fn get_void_reason(&self) -> GString {
        to_gstring(self.lap.void().map_or("", VoidReason::id))
    }

    /// Returns how many seconds ago the ghost was where the player is: positive when behind. It is
    /// `NAN` with no ghost or no running lap.
    #[func]
    fn get_gap(&self) -> f64 {
        self.display
            .comparison
            .as_ref()
            .map_or(f64::NAN, |comparison| comparison.gap(&self.lap))
    }

    /// Returns the distance from the player to the ghost's recorded position at the same moment of
    /// the lap. It is `NAN` when the ghost is hidden or has finished, when `can_toggle_ghost()` is
    /// `false`, when the player's pose is bad, and past `max_distance`.
    #[func]
    fn get_distance(&self) -> f64 {
        self.distance().unwrap_or(f64::NAN)
    }

    /// Returns `true` while the player is driving a lap: not before it or after it, and not in a
    /// pause, in a menu or without the focus.
    #[func]
    pub(super) fn can_toggle_ghost(&self) -> bool {
        let node = self.base();
        let paused = !node.is_inside_tree() || !node.can_process() || node.get_tree().is_paused();
        self.lap.is_running()
            && !(paused || self.menu_open || self.unfocused)
            && self.target().is_some()
    }

    /// Flips `ghost_visible` if `can_toggle_ghost()`, and returns whether it did.
    #[func(gd_self)]
    fn toggle_ghost(this: Gd<Self>) -> bool {
        Self::act(this, |race| {
            let allowed = race.can_toggle_ghost();
            race.ghost_visible ^= allowed;
            allowed
        })
    }
}
