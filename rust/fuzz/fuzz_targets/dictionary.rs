//! Any text as a recording's dictionary, ours or the original addon's. Godot's notation, which the
//! original stores values in, is a superset of JSON, so this reaches both parsers.

#![no_main]

use std::sync::Arc;

use ghost_core::replay::dictionary::{from_dictionary, notation};
use ghost_core::{Budget, Document};
use ghost_fuzz::{LIMITS, exercise};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = notation::parse(text, &mut Budget::new(&LIMITS));
    if let Ok(replay) = value.and_then(|value| from_dictionary(&value, 60, &LIMITS)) {
        exercise(&Document {
            replay: Some(Arc::new(replay)),
            ..Document::default()
        });
    }
});
