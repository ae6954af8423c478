//! Damaged, foreign and newer files are told apart.

use ghost_core::container::{Container, FileWriter, StreamWriter, VERSION, header_bytes, kind};
use ghost_core::{Budget, Document, Error, Limits};

use crate::runs::*;

/// Every cut and every flipped bit of `file` is refused.
pub fn assert_all_damage_is_refused(file: &[u8]) {
    for length in 0..file.len() {
        assert_eq!(
            read(&file[..length]),
            Err(Error::Truncated),
            "cut at {length}"
        );
    }
    let header = header_bytes(file, &Limits::FORMAT).unwrap();
    for at in 0..file.len() {
        for mask in [1, 2, 4, 8, 16, 32, 64, 128, 255] {
            let mut flipped = file.to_vec();
            flipped[at] ^= mask;
            match read(&flipped) {
                Err(Error::Foreign) if at < 4 => {}
                // A header that claims to be longer than the file looks cut short.
                Err(Error::Truncated) if at < 7 => {}
                Err(Error::Altered(part)) => assert_eq!(part == "header", at < header),
                other => panic!("byte {at} flipped by {mask}: {other:?}"),
            }
        }
    }
}

fn with_extra_section(kind: u8) -> Vec<u8> {
    rebuilt(&walk(), |_, _| {}, |writer| writer.section(kind, &[7; 99]))
}

#[test]
fn every_cut_and_flip_is_refused_with_its_cause() {
    assert_all_damage_is_refused(&walk());
}

#[test]
fn other_files_are_foreign_and_added_bytes_are_damage() {
    assert_eq!(read(b"\x89PNG\r\n\x1a\n"), Err(Error::Foreign));
    assert_eq!(read(b"tick,x,y\n"), Err(Error::Foreign));
    assert!(refusal(&[walk(), vec![0]].concat()).contains("bytes follow its end"));
}

#[test]
fn a_newer_version_is_refused_as_newer() {
    let mut file = walk();
    let end = header_bytes(&file, &Limits::FORMAT).unwrap() - 4;
    let (found, known) = (VERSION + 1, VERSION);
    file[4] = found as u8;
    let checksum = crc32fast::hash(&file[..end]);
    file[end..end + 4].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(read(&file), Err(Error::Newer { found, known }));
}

#[test]
fn an_unknown_section_is_skipped_only_if_it_is_optional() {
    assert_eq!(read(&with_extra_section(100)), read(&walk()));
    assert_eq!(read(&with_extra_section(9)), Err(Error::NewerSection(9)));
}

#[test]
fn a_stream_reads_up_to_its_last_whole_section() {
    let (mut stream, mut file) = StreamWriter::start(
        &read(&walk()).unwrap().header().unwrap(),
        FileWriter::default(),
    );
    let mut ends = Vec::new();
    for content in [&b"first"[..], &[0; 500], b"third"] {
        let mut writer = FileWriter::default();
        writer.section(*kind::OPTIONAL.start(), content);
        file.extend(stream.append(writer));
        ends.push(file.len());
    }
    for length in ends[0]..=file.len() {
        let container =
            Container::read(&file[..length], &mut Budget::new(&Limits::FORMAT)).unwrap();
        assert!(container.incomplete);
        assert_eq!(
            container.sections.len(),
            ends.iter().filter(|&&end| end <= length).count()
        );
    }
}

#[test]
fn a_document_with_nothing_in_it_is_not_written() {
    assert!(matches!(
        Document::default().write(&Limits::FORMAT),
        Err(Error::Missing(_))
    ));
}
