//! Holding a page's clock still between our look at it and the engine's.
//!
//! Lockstep chooses a frame's settings for the time that the engine is about to read, and no code
//! of ours runs after that reading and before its use. In a browser both read `performance.now`.
//!
//! So that function is replaced for a moment by one that gives a fixed time.

use godot::prelude::*;

use super::browser::{self, IS_BROWSER};

/// The page's half, in JavaScript. A hold also ends by itself after 64 readings, so that code which
/// waits for the clock cannot hang.
const DEFINITION: &str = "
globalThis.ghostReplayClock ??= {
  hold() {
    this.release();
    const running = this.running = performance.now, time = performance.now();
    let readingsLeft = 64;
    performance.now = () => {
      if (readingsLeft-- > 0) return time;
      this.release();
      return running.call(performance);
    };
  },
  release() {
    if (this.running) performance.now = this.running;
    this.running = null;
  },
};";

/// The clock of the page that the game is in.
#[derive(Debug)]
pub(crate) struct PageClock(Variant);

impl PageClock {
    /// `None` outside a browser, and where the page runs no script of ours.
    pub fn of_this_page() -> Option<Self> {
        if !IS_BROWSER {
            return None;
        }
        browser::run_script(DEFINITION)?;
        let clock = browser::bridge()?.call("get_interface", vslice!["ghostReplayClock"]);
        clock.booleanize().then_some(Self(clock))
    }

    /// Stops the clock at the present time, until [`release`](Self::release). Every script of the
    /// page sees it stopped.
    pub fn hold(&self) {
        self.0.call("hold", &[]);
    }

    /// The clock shows the true time again.
    pub fn release(&self) {
        self.0.call("release", &[]);
    }
}
