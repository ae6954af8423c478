//! Any bytes as a table for `ghost import`, and so any samples for the encoder.

#![no_main]

use ghost::import::{ImportOptions, from_csv};
use ghost_core::Document;
use ghost_fuzz::{LIMITS, exercise};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ImportOptions {
        limits: LIMITS,
        ..ImportOptions::default()
    };
    if let Ok(imported) = from_csv(bytes, &options) {
        exercise(&Document::of_ghost(imported.ghost));
    }
});
