//! Movie Maker's AVI files: a JPEG picture and a block of PCM sound for each frame.
//!
//! An AVI file is a header, a list of those chunks, and an index of where each is. Cutting one copies
//! the chosen pictures as they are, and writes the header and the index anew.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use super::cut::{Cut, Sound, SoundFormat, read_range};

/// The names of the two kinds of chunk.
const PICTURE: &[u8; 4] = b"00db";
const SOUND: &[u8; 4] = b"01wb";
/// In the header, that there is an index; in the index, that a chunk needs no other.
const FLAG: u32 = 0x10;

/// Where the parts of a video are in its file.
struct Footage {
    /// The width and the height in pixels.
    size: [u32; 2],
    /// The bytes of each frame's JPEG.
    pictures: Vec<Range<u64>>,
    sound: Sound,
}

/// Writes the video `from` again as `to`, as `cut` says.
pub fn cut(cut: &Cut, from: &Path, to: &Path) -> Result<()> {
    let mut file = File::open(from)?;
    let footage = Footage::read(&mut file).context("Godot wrote an AVI file of an unknown kind")?;
    let frames = cut.picks(footage.pictures.len()).count() as u32;
    let mut out = BufWriter::new(File::create(to)?);
    out.write_all(&footage.header(cut.fps, frames, 0, 0))?;
    let mut index = Vec::new();
    // It counts from the name of the list that holds the chunks.
    let mut offset = 4u32;
    for (frame, pick) in cut.picks(footage.pictures.len()).enumerate() {
        let picture = read_range(&mut file, &footage.pictures[pick])?;
        let sound = footage.sound.of_frame(&mut file, cut, frame)?;
        for (name, content) in [(PICTURE, picture), (SOUND, sound)] {
            let bytes = chunk(name, &content);
            index.extend(name);
            index.extend(words(&[FLAG, offset, content.len() as u32]));
            offset = (offset.checked_add(bytes.len() as u32))
                .context("the video is past an AVI file's 4 GB")?;
            out.write_all(&bytes)?;
        }
    }
    out.write_all(&chunk(b"idx1", &index))?;
    let length = u32::try_from(out.stream_position()?)?;
    out.rewind()?;
    out.write_all(&footage.header(cut.fps, frames, length, offset))?;
    Ok(out.flush()?)
}

impl Footage {
    /// Godot gets the lengths of its lists wrong, so the header's parts are found by name.
    fn read(file: &mut File) -> Option<Self> {
        let head = read_range(file, &(0..1024)).ok()?;
        let after = |name: &[u8], from: usize| {
            Some(from + head.get(from..)?.windows(4).position(|it| it == name)? + 4)
        };
        let word = |bytes: &[u8], at| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let main = after(b"avih", 0)? + 4;
        let size = [word(&head, main + 32)?, word(&head, main + 36)?];
        let format = after(b"strf", after(b"auds", 0)?)? + 4;
        let format = SoundFormat::new(head.get(format..format + 16)?).ok()?;
        let (mut pictures, mut blocks) = (Vec::new(), Vec::new());
        let mut at = after(b"movi", 0)? as u64;
        loop {
            let start = read_range(file, &(at..at + 8)).ok()?;
            let content = at + 8..at + 8 + u64::from(word(&start, 4)?);
            at = content.end.next_multiple_of(2);
            match start.first_chunk()? {
                PICTURE => pictures.push(content),
                SOUND => blocks.push(content),
                _ => break,
            }
        }
        let sound = Sound { format, blocks };
        Some(Self {
            size,
            pictures,
            sound,
        })
    }

    /// All that comes before the first picture, in a file of `length` bytes of which the list of
    /// chunks takes `list_length`.
    fn header(&self, fps: u32, frames: u32, length: u32, list_length: u32) -> Vec<u8> {
        let [width, height] = self.size;
        let format = self.sound.format;
        let (rate, sample) = (format.rate(), format.sample_bytes() as u32);
        let samples = (u64::from(frames) * u64::from(rate) / u64::from(fps)) as u32;
        let jpeg = u32::from_le_bytes(*b"MJPG");
        let stream = |kind: &[u8; 4], fields: &[u32], format: &[u8]| {
            let head = chunk(b"strh", &[&kind[..], &words(fields)].concat());
            chunk(
                b"LIST",
                &[b"strl", &*head, &chunk(b"strf", format)].concat(),
            )
        };
        // The fields of AVIMAINHEADER, AVISTREAMHEADER and BITMAPINFOHEADER, in their order.
        #[rustfmt::skip]
        let lists = [
            b"hdrl".to_vec(),
            chunk(b"avih", &words(&[1_000_000 / fps, 0, 0, FLAG, frames, 0, 2, 0, width, height, 0, 0, 0, 0])),
            stream(
                b"vids",
                &[jpeg, 0, 0, 0, 1, fps, 0, frames, 0, u32::MAX, 0, 0, 0],
                &words(&[40, width, height, 24 << 16 | 1, jpeg, width * height * 3, 0, 0, 0, 0]),
            ),
            stream(b"auds", &[0, 0, 0, 0, 1, rate, 0, samples, 0, u32::MAX, sample, 0, 0], &format.0),
        ];
        let parts: [&[u8]; 7] = [
            b"RIFF",
            &length.saturating_sub(8).to_le_bytes(),
            b"AVI ",
            &chunk(b"LIST", &lists.concat()),
            b"LIST",
            &list_length.to_le_bytes(),
            b"movi",
        ];
        parts.concat()
    }
}

/// A name, a length and the content, padded to an even length.
fn chunk(name: &[u8; 4], content: &[u8]) -> Vec<u8> {
    let padding = &[0][..content.len() % 2];
    [
        name,
        &(content.len() as u32).to_le_bytes(),
        content,
        padding,
    ]
    .concat()
}

/// The bytes of 32-bit numbers, as AVI stores them.
fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One speaker, 240 samples a second, 16 bits.
    const FORMAT: SoundFormat = SoundFormat([1, 0, 1, 0, 240, 0, 0, 0, 224, 1, 0, 0, 2, 0, 16, 0]);

    /// A video of 60 frames a second. A frame's picture is its number, that many times and once more,
    /// and the samples count up in tens.
    fn video(frames: u8) -> Vec<u8> {
        let footage = Footage {
            size: [64, 48],
            pictures: Vec::new(),
            sound: Sound {
                format: FORMAT,
                blocks: Vec::new(),
            },
        };
        // The lengths are wrong, as Godot's are.
        let mut bytes = footage.header(60, frames.into(), 0, 0);
        for frame in 0..frames {
            let samples = (0..4).flat_map(|it| (10 * (4 * i16::from(frame) + it)).to_le_bytes());
            bytes.extend(chunk(PICTURE, &vec![frame; usize::from(frame) + 1]));
            bytes.extend(chunk(SOUND, &samples.collect::<Vec<_>>()));
        }
        [bytes, chunk(b"idx1", &[])].concat()
    }

    fn cut_bytes(bytes: &[u8]) -> Result<(Vec<u8>, Footage)> {
        let folder = tempfile::tempdir()?;
        let (from, to) = (folder.path().join("a.avi"), folder.path().join("b.avi"));
        std::fs::write(&from, bytes)?;
        cut(
            &Cut {
                skipped: 2,
                tick_rate: 60,
                speed: 2.0,
                fps: 30,
            },
            &from,
            &to,
        )?;
        let footage = Footage::read(&mut File::open(&to)?).context("it cannot be read back")?;
        Ok((std::fs::read(to)?, footage))
    }

    fn word(bytes: &[u8], at: usize) -> usize {
        u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()) as usize
    }

    #[test]
    fn a_cut_has_the_picked_pictures_and_their_sound() {
        let (bytes, footage) = cut_bytes(&video(12)).unwrap();
        let content = |range: &Range<u64>| &bytes[range.start as usize..range.end as usize];
        let pictures: Vec<_> = footage.pictures.iter().map(content).collect();
        assert_eq!(pictures, [&[2; 3][..], &[6; 7], &[10; 11]]);
        let samples = content(&footage.sound.blocks[0]).as_chunks().0.iter();
        let samples: Vec<_> = samples.map(|it| i16::from_le_bytes(*it)).collect();
        assert_eq!(samples, [80, 100, 120, 140, 160, 180, 200, 220]);
        assert_eq!(footage.size, [64, 48]);
    }

    #[test]
    fn its_lengths_and_its_index_are_right() {
        let (bytes, _) = cut_bytes(&video(12)).unwrap();
        let list = bytes.windows(4).position(|it| it == b"movi").unwrap();
        let index = list + word(&bytes, list - 4);
        assert_eq!(
            (word(&bytes, 4), &bytes[index..index + 4]),
            (bytes.len() - 8, &b"idx1"[..])
        );
        let entries = bytes[index + 8..].as_chunks::<16>().0;
        assert_eq!(entries.len(), 6);
        for entry in entries {
            let chunk = &bytes[list + word(entry, 8)..];
            assert_eq!(
                (&chunk[..4], word(chunk, 4)),
                (&entry[..4], word(entry, 12))
            );
        }
    }

    #[test]
    fn another_kind_of_file_is_refused() {
        let error = cut_bytes(b"RIFF").err().unwrap();
        assert!(error.to_string().contains("unknown kind"), "{error}");
    }
}
