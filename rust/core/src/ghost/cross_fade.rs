//! Works out an animation player's cross-fades from its channels.

use super::{Ghost, Track};

/// No recorded fade is longer.
const LONGEST_SECONDS: f64 = 10.0;

/// A fade from one animation into the one that starts at `tick`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CrossFade {
    /// The first tick of the new animation.
    pub tick: u32,
    /// The tick at which yet another starts.
    pub next_tick: u32,
    /// How long the fade takes.
    pub seconds: f64,
    /// The old animation, as an index into the values of the channel of names.
    pub from: usize,
    /// Its time on the tick before.
    pub from_time: f64,
}

impl CrossFade {
    /// The seconds of the fade that have passed at `tick`, if it is under way. Its first tick is one
    /// tick into it, as the game's own player had moved on before it was sampled.
    pub fn elapsed(&self, ghost: &Ghost, tick: f64) -> Option<f64> {
        let elapsed = (tick - f64::from(self.tick) + 1.0) / f64::from(ghost.tick_rate());
        (elapsed < self.seconds && tick < f64::from(self.next_tick)).then_some(elapsed)
    }
}

/// The fades in order. Each value above 0 in `fade` is the milliseconds of the fade into the
/// animation that `names` had on the tick before.
pub fn cross_fades(
    ghost: &Ghost,
    names: &Track,
    time: Option<&Track>,
    fade: &Track,
) -> Vec<CrossFade> {
    let (Some(names), Some(fade)) = (names.as_steps(), fade.as_steps()) else {
        return Vec::new();
    };
    let switches = names.changes();
    let fades = fade.changes().iter().filter_map(|&(known_at, index)| {
        let milliseconds = fade.values()[index as usize]
            .as_f64()
            .filter(|length| *length > 0.0)?;
        let switch = switches
            .partition_point(|switch| switch.0 < known_at)
            .checked_sub(1)?;
        let (tick, from) = (
            switches[switch].0,
            switches[switch.checked_sub(1)?].1 as usize,
        );
        let from_time = time.and_then(|time| time.value_at(f64::from(tick - 1)).as_f64());
        Some(CrossFade {
            tick,
            next_tick: switches
                .get(switch + 1)
                .map_or(ghost.last_tick() + 1, |next| next.0),
            // A fade is measured from its first tick, which is one tick into it.
            seconds: (milliseconds / 1000.0 + 0.5 / f64::from(ghost.tick_rate()))
                .min(LONGEST_SECONDS),
            from,
            from_time: from_time.filter(|time| time.is_finite()).unwrap_or(0.0),
        })
    });
    fades.collect()
}
