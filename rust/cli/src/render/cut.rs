//! Cuts a replay's video out of what Movie Maker wrote, at another speed and frame rate.
//!
//! A replay has to run from its start and one tick to a frame, and Movie Maker writes every frame.
//! Pictures are picked as they are, so nothing is compressed twice. The sound follows as a tape's
//! would.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Which of the written frames make the video.
pub struct Cut {
    /// How many came before the stretch.
    pub skipped: usize,
    /// Written frames a second.
    pub tick_rate: u32,
    /// Seconds of the run for each second of the video.
    pub speed: f64,
    /// The video's frames a second.
    pub fps: u32,
}

impl Cut {
    /// For each frame of the video, which of `written` frames it shows.
    pub fn picks(&self, written: usize) -> impl Iterator<Item = usize> {
        // Keeps a product that should be whole from being rounded down.
        const ROUNDING: f64 = 1e-6;
        let step = self.speed * f64::from(self.tick_rate) / f64::from(self.fps);
        let pick = move |frame: u32| self.skipped + (f64::from(frame) * step + ROUNDING) as usize;
        (0..).map(pick).take_while(move |&at| at < written)
    }

    /// Writes `movie.wav` and the numbered pictures of the folder `from` again in the folder `to`.
    pub fn pictures(&self, from: &Path, to: &Path) -> Result<()> {
        const HEADER_BYTES: usize = 44;
        let name = |frame: usize| format!("movie{frame:08}.png");
        let written = (0..).take_while(|&it| from.join(name(it)).exists()).count();
        let mut file = File::open(from.join("movie.wav"))?;
        let mut header = [0; HEADER_BYTES];
        file.read_exact(&mut header)?;
        let format = SoundFormat::new(&header[20..36])?;
        let block = u64::from(format.rate() / self.tick_rate) * format.sample_bytes() as u64;
        let start = |frame: usize| HEADER_BYTES as u64 + frame as u64 * block;
        let blocks = (0..written).map(|it| start(it)..start(it + 1)).collect();
        let sound = Sound { format, blocks };

        let mut out = BufWriter::new(File::create(to.join("movie.wav"))?);
        out.write_all(&header)?;
        for (frame, pick) in self.picks(written).enumerate() {
            let (old, new) = (from.join(name(pick)), to.join(name(frame)));
            fs::copy(old, new)?;
            out.write_all(&sound.of_frame(&mut file, self, frame)?)?;
        }
        let length = u32::try_from(out.stream_position()?).context("the sound is past 4 GB")?;
        header[4..8].copy_from_slice(&(length - 8).to_le_bytes());
        header[40..].copy_from_slice(&(length - HEADER_BYTES as u32).to_le_bytes());
        out.rewind()?;
        out.write_all(&header)?;
        Ok(out.flush()?)
    }
}

/// The 16 bytes that describe PCM sound, in a WAV file and an AVI file alike.
#[derive(Clone, Copy)]
pub struct SoundFormat(pub [u8; 16]);

impl SoundFormat {
    /// Fails unless `bytes` describe samples of 16 or 32 bits.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let format = Self(bytes.try_into()?);
        let is_known = [2, 4].contains(&format.value_bytes()) && format.sample_bytes() > 0;
        ensure!(is_known, "Godot wrote sound of an unknown kind");
        Ok(format)
    }

    /// Samples a second.
    pub fn rate(self) -> u32 {
        u32::from_le_bytes([self.0[4], self.0[5], self.0[6], self.0[7]])
    }

    /// The bytes of a sample, with a value for each speaker.
    pub fn sample_bytes(self) -> usize {
        usize::from(self.0[2]) * self.value_bytes()
    }

    /// The bytes of one speaker's part of a sample.
    fn value_bytes(self) -> usize {
        usize::from(self.0[14] / 8)
    }
}

/// The sound in a file that Movie Maker wrote.
pub struct Sound {
    pub format: SoundFormat,
    /// Where each frame's samples are. All have one length.
    pub blocks: Vec<Range<u64>>,
}

impl Sound {
    /// The samples that go with a frame of the cut video.
    pub fn of_frame(&self, file: &mut File, cut: &Cut, frame: usize) -> Result<Vec<u8>> {
        let (width, sample_bytes) = (self.format.value_bytes(), self.format.sample_bytes());
        let rate = self.format.rate();
        let in_block = (rate / cut.tick_rate).max(1) as usize;
        // How many of the written samples pass for each of the video's.
        let stride = cut.speed * in_block as f64 * f64::from(cut.tick_rate) / f64::from(rate);
        let [start, end] = [frame, frame + 1].map(|it| it * rate as usize / cut.fps as usize);
        let [first, last] = [start, end].map(|it| (it as f64 * stride) as usize / in_block);
        // One block more, as the last sample may lie between two.
        let mut written = Vec::new();
        for block in (self.blocks.iter().skip(cut.skipped + first)).take(last - first + 2) {
            written.extend(read_range(file, block)?);
        }
        // As the upper bytes of an `i32`. Past the end there is silence.
        let value = |at: usize| {
            let mut bytes = [0; 4];
            if let Some(found) = written.get(at..at + width) {
                bytes[4 - width..].copy_from_slice(found);
            }
            f64::from(i32::from_le_bytes(bytes))
        };
        let mut samples = Vec::new();
        for sample in start..end {
            let place = sample as f64 * stride - (first * in_block) as f64;
            for speaker in (0..sample_bytes).step_by(width) {
                let at = place as usize * sample_bytes + speaker;
                let mixed = value(at) + (value(at + sample_bytes) - value(at)) * place.fract();
                samples.extend(&(mixed as i32).to_le_bytes()[4 - width..]);
            }
        }
        Ok(samples)
    }
}

/// The bytes of `file` in `range`, or as many of them as it has.
pub fn read_range(file: &mut File, range: &Range<u64>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(range.start))?;
    file.take(range.end - range.start).read_to_end(&mut bytes)?;
    Ok(bytes)
}
