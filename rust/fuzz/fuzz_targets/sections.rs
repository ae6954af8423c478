//! A fixture with one section or its scene changed, and its checksums made right.

#![no_main]

use std::sync::LazyLock;

use ghost_core::container::{Container, FileWriter};
use ghost_core::{Budget, Document};
use ghost_fuzz::{LIMITS, exercise};

static FIXTURES: LazyLock<Vec<Container<'static>>> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
    let list = |version| std::fs::read_dir(format!("{folder}/{version}")).unwrap();
    let entries = ["v1", "v2"].into_iter().flat_map(list);
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let files = paths
        .iter()
        .map(|path| &*std::fs::read(path).unwrap().leak());
    files
        .filter_map(|file| Container::read(file, &mut Budget::new(&LIMITS)).ok())
        .collect()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [fixture, target, mode, start, patch @ ..] = input else {
        return;
    };
    let container = &FIXTURES[usize::from(*fixture) % FIXTURES.len()];
    let (mut header, mut writer) = (container.header.clone(), FileWriter::default());
    if *mode == u8::MAX {
        header.packed_scene = patch.to_vec();
    }
    for (index, section) in container.sections.iter().enumerate() {
        let (mut kind, mut bytes) = (section.kind, section.bytes.to_vec());
        if index == usize::from(*target) % container.sections.len() && *mode < u8::MAX {
            let start = bytes.len() * usize::from(*start) / 256;
            match mode % 5 {
                0 => bytes[start..]
                    .iter_mut()
                    .zip(patch)
                    .for_each(|(byte, flip)| *byte ^= flip),
                1 => drop(bytes.splice(start.., patch.iter().copied())),
                2 => drop(bytes.splice(start..start, patch.iter().copied())),
                // A section of any kind, also of those that no fixture has, comes after this one.
                3 if !patch.is_empty() => {
                    writer.stored(kind, &bytes);
                    (kind, bytes) = (patch[0] & 0x7f, patch[1..].to_vec());
                }
                _ => (kind, bytes) = (kind | 0x80, patch.to_vec()),
            }
        }
        writer.stored(kind, &bytes);
    }
    let file = writer.finish(&header, &LIMITS).unwrap();
    if let Ok(document) = Document::read(&file, &LIMITS) {
        exercise(&document);
    }
});
