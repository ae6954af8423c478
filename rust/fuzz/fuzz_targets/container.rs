//! Any bytes as a file.

#![no_main]

use ghost_core::{Document, container};
use ghost_fuzz::{LIMITS, exercise};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = container::header_bytes(bytes, &LIMITS);
    if let Ok(document) = Document::read(bytes, &LIMITS) {
        exercise(&document);
    }
    // The same bytes as a header, behind a right checksum.
    let mut file = [&container::MAGIC[..], &[1]].concat();
    ghost_core::bytes::put_bytes(&mut file, bytes);
    file.extend(crc32fast::hash(&file).to_le_bytes());
    let _ = container::read_header(&file, &LIMITS);
});
