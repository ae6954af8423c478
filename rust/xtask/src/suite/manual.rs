//! The manual's checks that run no test script. `tests/engine/manual` runs its code.

use super::{TestSetup, examples};
use crate::csharp;
use crate::manual::{links, messages, reference};

pub fn run(setup: &TestSetup) {
    let tally = setup.tally;
    tally.check("the reference and the C# wrappers are up to date", || {
        reference::check(&setup.godot, &setup.library)
    });
    let compiles = "the C# wrappers and examples compile";
    match csharp::can_compile() {
        true => tally.check(compiles, || {
            let engine = csharp::stand_in::library(&setup.godot)?;
            csharp::compile_examples(&engine, &examples::csharp()?)
        }),
        false => tally.skip(compiles, "it needs Debian and micromamba"),
    }
    tally.check("links in the manual", links::check);
    tally.check("messages in the manual", messages::check);
}
