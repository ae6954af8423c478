//! Files with correct checksums and impossible content.

use ghost_core::bytes::put;
use ghost_core::container::{FileWriter, StreamWriter, kind};
use ghost_core::header::Lap;
use ghost_core::{Document, Limits, Value};
use proptest::prelude::*;

use crate::runs::*;

fn with_table(table: &[u8]) -> Vec<u8> {
    let replace = |kind, bytes: &mut Vec<u8>| {
        if kind == kind::CHANNELS {
            *bytes = table.to_vec();
        }
    };
    rebuilt(&walk(), replace, |_| {})
}

/// A deflated optional section that claims to inflate to `claimed` bytes.
fn with_bomb(claimed: u64, actual: usize) -> Vec<u8> {
    use std::io::Write;
    let mut content = Vec::new();
    put(&mut content, &claimed);
    let mut encoder = flate2::write::DeflateEncoder::new(content, flate2::Compression::best());
    encoder.write_all(&vec![0; actual]).unwrap();
    let content = encoder.finish().unwrap();
    rebuilt(
        &walk(),
        |_, _| {},
        |writer| writer.stored(0x80 | 100, &content),
    )
}

/// An optional section of 100,000 blocks, each of ten bits and with tables of its own.
fn with_empty_deflate_blocks() -> Vec<u8> {
    let content = [&[0][..], &[2, 8, 32, 128, 0].repeat(25_000), &[3, 0]].concat();
    let add = |writer: &mut FileWriter| writer.stored(0x80 | 100, &content);
    rebuilt(&walk(), |_, _| {}, add)
}

fn with_header(edit: impl FnOnce(&mut ghost_core::header::Header)) -> Vec<u8> {
    let mut header = read(&walk()).unwrap().header().unwrap();
    edit(&mut header);
    StreamWriter::start(&header, FileWriter::default()).1
}

fn varints(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    numbers.iter().for_each(|number| put(&mut bytes, number));
    bytes
}

#[test]
fn each_is_refused_with_its_cause() {
    let nested = [varints(&[0, 0, 1, 0, 0]), [13, 1].repeat(100_000), vec![0]].concat();
    let nan_tolerance = [&[2, 1, 10][..], &f32::NAN.to_le_bytes(), &[2, 0]].concat();
    let cases = [
        (with_bomb(4 << 30, 1 << 20), "decoded size limit of 512 MiB"),
        (with_bomb(400 << 20, 1 << 10), "more than its bytes hold"),
        (
            with_bomb(100, 1 << 20),
            "does not inflate to its stated size",
        ),
        (with_empty_deflate_blocks(), "work limit"),
        (
            with_table(&varints(&[0, 1 << 40])),
            "limit of 32768 channels",
        ),
        (with_table(&varints(&[0, 4000])), "more than its bytes hold"),
        (
            with_table(&varints(&[1 << 40, 0, 0])),
            "more than its bytes hold",
        ),
        (
            with_table(&varints(&[0, 0, 1 << 50])),
            "more than its bytes hold",
        ),
        (
            with_table(&varints(&[0, 0, 1, 0, 0, 9, 1 << 40])),
            "ends before its content",
        ),
        (
            with_table(&varints(&[0, 0, 1, u64::MAX, 0, 0])),
            "goes past its duration",
        ),
        (
            with_table(&varints(&[0, 0, 1, 0, 0, 99])),
            "not a type of value",
        ),
        (with_table(&varints(&[0, 0, 0])), "needs a position channel"),
        (with_table(&nested), "nesting limit of 32 levels"),
        (with_table(&nan_tolerance), "tolerance of NaN"),
        (
            with_header(|header| header.duration = 86_401.0),
            "duration limit of 24 hours",
        ),
        (
            with_header(|header| header.duration = f64::NAN),
            "a time of NaN",
        ),
        (with_header(|header| header.tick_rate = 0), "tick rate is 0"),
        (
            with_header(|header| {
                header.label.lap = Some(Lap {
                    penalty: -5.0,
                    ..Lap::default()
                })
            }),
            "a time of -5",
        ),
        (
            with_header(|header| {
                header.label.lap = Some(Lap {
                    finish_early: 1e6,
                    ..Lap::default()
                })
            }),
            "ends before it starts",
        ),
    ];
    for (file, cause) in cases {
        let message = refusal(&file);
        assert!(message.contains(cause), "{message:?} lacks {cause:?}");
    }
}

#[test]
fn samples_past_the_stated_duration_are_refused() {
    let file = walk();
    let container = container_of(&file);
    let mut writer = FileWriter::default();
    container
        .sections
        .iter()
        .for_each(|section| writer.stored(section.kind, &section.bytes));
    let header = ghost_core::header::Header {
        duration: 1.0,
        ..container.header
    };
    assert!(
        refusal(&writer.finish(&header, &Limits::FORMAT).unwrap())
            .contains("goes past its duration")
    );
}

#[test]
fn a_game_can_lower_each_limit() {
    let mut document = read(&walk()).unwrap();
    document.label.metadata = vec![("a".into(), Value::Array(vec![]))];
    let file = document.write(&Limits::FORMAT).unwrap();
    let most = Limits::FORMAT;
    for (limits, cause) in [
        (
            Limits {
                file_bytes: 50,
                ..most
            },
            "file size limit of 50 bytes",
        ),
        (
            Limits {
                decoded_bytes: 1500,
                ..most
            },
            "decoded size limit of 1500 bytes",
        ),
        (
            Limits {
                seconds: 2.0,
                ..most
            },
            "duration limit of 2 seconds",
        ),
        (
            Limits {
                channels: 1,
                ..most
            },
            "channel limit of 1 channels",
        ),
        (
            Limits { depth: 1, ..most },
            "nesting limit of 1 levels deep",
        ),
    ] {
        assert_eq!(
            Document::read(&file, &limits).unwrap_err().to_string(),
            format!("past the {cause}")
        );
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn an_edited_section_is_refused_or_gives_a_sound_ghost(
        target in prop::sample::select(vec![kind::CHANNELS, kind::SAMPLES]),
        edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..3),
    ) {
        static FILE: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(walk);
        let edit = |kind, bytes: &mut Vec<u8>| {
            if kind == target {
                for (at, byte) in &edits {
                    *at.get_mut(bytes) = *byte;
                }
            }
        };
        if let Ok(document) = read(&rebuilt(&FILE, edit, |_| {})) {
            let ghost = through_a_file((*document.ghost.unwrap()).clone());
            for step in 0..50 {
                let pose = ghost.pose_at(f64::from(step) * 0.11);
                prop_assert!(pose.position.is_finite() && pose.rotation.is_normalized());
            }
        }
    }
}
