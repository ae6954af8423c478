//! Movie Maker's AVI files: a JPEG picture and a block of PCM sound for each frame.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use super::cut::{Cut, Sound, SoundFormat, read_range};

const PICTURE: &[u8; 4] = b"00db";
const SOUND: &[u8; 4] = b"01wb";
/// In the header, that there is an index; in the index, that a chunk needs no other.
const FLAG: u32 = 0x10;

struct Footage {
    size: [u32; 2],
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

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}
