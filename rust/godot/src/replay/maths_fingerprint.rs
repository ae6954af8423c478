//! Telling one system's maths library from another's.
//!
//! Functions such as `sin` and `pow` come from the system, and are not rounded alike everywhere. A
//! game that uses them can therefore desync on another machine through no fault of its own. A
//! recording stores a hash of their results, which lets a playback name that as the cause.

use std::sync::OnceLock;

use ghost_core::replay::{RecordedSystem, mix};
use godot::classes::{Engine, Os};
use godot::global::{acos, atan2, cos, exp, log, pow, sin, tan};
use godot::prelude::*;

/// What a recording notes of the machine, so that a desync on another can name it.
pub(super) fn this_system() -> RecordedSystem {
    static FINGERPRINT: OnceLock<u32> = OnceLock::new();
    RecordedSystem {
        name: format!(
            "{} {}",
            Os::singleton().get_name(),
            Engine::singleton().get_architecture_name()
        ),
        maths_fingerprint: *FINGERPRINT.get_or_init(hash_of_results),
    }
}

/// Hashes what the engine's functions give for fixed arguments.
///
/// Two libraries differ for only about one argument in a hundred, and then in the last bit, so it
/// takes many arguments and every bit of each result. Recordings store the hash: a change to the
/// arguments or the functions would make every older one seem to come from another library.
fn hash_of_results() -> u32 {
    const ARGUMENTS: u32 = 1024;
    let hash = (1..=ARGUMENTS).fold(0, |hash, index| {
        let fraction = f64::from(index) / f64::from(ARGUMENTS + 1);
        let angle = fraction * 13.0 - 6.5;
        // Vectors have 32-bit floats, for which the library has separate functions. The call goes
        // through a `Variant`, since gdext's own `rotated` would use Rust's functions.
        let turned = Vector2::RIGHT.to_variant().call("rotated", vslice![angle]);
        let results = [
            turned.call("angle", &[]).to::<f64>(),
            turned.to::<Vector2>().x.into(),
            turned.to::<Vector2>().y.into(),
            sin(angle),
            cos(angle),
            tan(angle),
            acos(fraction),
            atan2(angle, fraction),
            exp(angle),
            log(fraction),
            pow(fraction, angle),
        ];
        results.into_iter().map(f64::to_bits).fold(hash, mix)
    });
    hash as u32
}
