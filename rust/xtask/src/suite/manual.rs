//! The manual's checks that run no test script. `tests/engine/manual` runs its code.

use super::TestSetup;
use crate::manual::{links, messages, reference};

pub fn run(setup: &TestSetup) {
    let tally = setup.tally;
    tally.check("the reference is up to date", || {
        reference::check(&setup.godot, &setup.library)
    });
    tally.check("links in the manual", links::check);
    tally.check("messages in the manual", messages::check);
}
