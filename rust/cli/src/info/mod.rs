//! `ghost info`: what a file holds, as lines for a person or as JSON for a program.
//!
//! The header and the sizes are told here, and the file's two parts by `ghost` and `replay`. The
//! text leaves out what is empty and cuts what is long. The JSON has everything, always under the
//! same names.

mod ghost;
mod replay;

use std::fmt::Write as _;
use std::path::Path;

use anyhow::Result;
use ghost_core::container::{Container, kind};
use ghost_core::header::Header;
use ghost_core::{Budget, Document, Limits, Value};
use serde_json::{Value as Json, json};

use crate::files::{self, Inputs};
use crate::json::from_pairs;
use crate::terminal::{Listing, printable, safe_json, shortened};

/// A line of the text: its name, which is empty if it goes on from the line before, and its value.
type Line = (&'static str, String);

/// Show each file's header, its channels and its bytes by section
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// Print one line of JSON for each file. A bad file's has "file" and "error"
    #[arg(long)]
    json: bool,
}

/// A file that has been decoded whole.
struct Info {
    /// Its path, as the user gave it.
    file: String,
    /// Its size, which for a share code is that of the file in it.
    bytes: usize,
    /// Of the format.
    version: u64,
    header: Header,
    /// Each name once, with the bytes of all its sections.
    sections: Vec<(String, usize)>,
    document: Document,
}

/// Prints each file, and returns whether all could be read.
pub fn run(args: &Args) -> Result<bool> {
    let paths = args.inputs.list()?;
    let listing = Listing::new(paths.len());
    let mut all_good = true;
    for (index, path) in paths.iter().enumerate() {
        let info = Info::read(path);
        all_good &= info.is_ok();
        match (info, args.json) {
            (Ok(info), true) => listing.print(safe_json(&info.json().to_string()))?,
            (Ok(info), false) => listing.print(format_args!(
                "{}{}",
                if index == 0 { "" } else { "\n" },
                info.text()
            ))?,
            (Err(error), true) => {
                let line = json!({ "file": path.to_string_lossy(), "error": format!("{error:#}") });
                listing.print(safe_json(&line.to_string()))?;
            }
            (Err(error), false) => listing.fail(path, &error),
        }
    }
    Ok(all_good)
}

impl Info {
    /// Decodes by steps, and not with [`files::load`], to learn the sizes of the sections.
    fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let mut budget = Budget::new(&Limits::FORMAT);
        let container = Container::read(&bytes, &mut budget)?;
        let document = Document::decode(&container, &mut budget)?;
        document.check_rest()?;
        // The header is all that is in no section.
        let body: usize = container
            .sections
            .iter()
            .map(|section| section.stored_bytes)
            .sum();
        let mut sections = vec![("header".to_owned(), bytes.len() - body)];
        for section in &container.sections {
            let name = section_name(section.kind);
            match sections.iter_mut().find(|(known, _)| *known == name) {
                Some((_, total)) => *total += section.stored_bytes,
                None => sections.push((name, section.stored_bytes)),
            }
        }
        Ok(Self {
            file: path.to_string_lossy().into(),
            bytes: bytes.len(),
            version: container.version,
            header: document.header()?,
            sections,
            document,
        })
    }

    /// The object of one file.
    fn json(&self) -> Json {
        let label = &self.header.label;
        let sections = self
            .sections
            .iter()
            .map(|(name, bytes)| json!({ "name": name, "bytes": bytes }));
        json!({
            "file": self.file,
            "bytes": self.bytes,
            "version": self.version,
            "level_id": label.level_id,
            "level_revision": label.level_revision,
            "duration": self.header.duration,
            "tick_rate": self.header.tick_rate,
            "metadata": from_pairs(&label.metadata),
            "lap": label.lap.as_ref().map(|lap| {
                json!({ "time": self.header.lap_time(), "penalty": lap.penalty, "splits": lap.splits,
                        "flying": lap.flying, "lap_ends": lap.lap_ends })
            }),
            "ghost": self.document.ghost.as_deref().map(ghost::json),
            "replay": self.document.replay.as_deref().map(replay::json),
            "sections": sections.collect::<Json>(),
        })
    }

    /// The path, and below it a line for each fact. It is fit for a terminal.
    fn text(&self) -> String {
        let Header {
            label,
            duration,
            tick_rate,
            ..
        } = &self.header;
        let mut text = printable(&self.file);
        // Every value is a stranger's text, so each is made safe and cut in this one place.
        let mut line = |name: &str, value: String| {
            let _ = write!(text, "\n  {name:<9} {}", shortened(&printable(value), 400));
        };
        line("format", format!("version {}", self.version));
        if !label.level_id.is_empty() || label.level_revision != 0 {
            line(
                "level",
                format!("{}, revision {}", label.level_id, label.level_revision),
            );
        }
        line(
            "duration",
            format!("{duration:.3} s at {tick_rate} ticks a second"),
        );
        if let Some(lap) = &label.lap {
            let time = self.header.lap_time();
            line(
                "lap",
                format!(
                    "{time:.3} s, penalty {:.3} s, splits {:.3?}",
                    lap.penalty, lap.splits
                ),
            );
            if lap.flying {
                line("", "with a flying start".into());
            }
            if !lap.lap_ends.is_empty() {
                line("", format!("earlier laps end at {:.3?}", lap.lap_ends));
            }
        }
        if !label.metadata.is_empty() {
            line(
                "metadata",
                Value::Dictionary(label.metadata.clone()).to_string(),
            );
        }
        let ghost = self.document.ghost.as_deref().map(ghost::lines);
        let replay = self.document.replay.as_deref().map(replay::lines);
        for (name, value) in ghost.into_iter().chain(replay).flatten() {
            line(name, value);
        }
        // A file of no duration has no rate.
        let rate = match self.bytes as f64 / duration {
            rate if rate.is_finite() => format!(", {rate:.1} a second"),
            _ => String::new(),
        };
        line("bytes", format!("{}{rate}", self.bytes));
        for (name, bytes) in &self.sections {
            line("", format!("{name:<11} {bytes:>8}"));
        }
        text
    }
}

/// A replay has several kinds of section, which are counted as one.
fn section_name(section: u8) -> String {
    match section {
        kind::CHANNELS => "channels".into(),
        kind::SAMPLES => "samples".into(),
        _ if kind::REPLAY.contains(&section) => "replay".into(),
        _ => format!("unknown {section}"),
    }
}
