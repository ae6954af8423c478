//! Any text as a share code, and any bytes through one.

#![no_main]

use ghost_core::container::MAGIC;
use ghost_core::share_code::{decode, encode};
use ghost_fuzz::LIMITS;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let _ = decode(&text, &LIMITS);
    let _ = decode(&format!("GHST1{text}"), &LIMITS);
    let file = [&MAGIC, bytes].concat();
    assert_eq!(decode(&(encode(&file) + &text), &LIMITS), Ok(file));
});
