//! `ghost info`.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::Result;
use ghost_core::container::{Container, kind};
use ghost_core::debug::EntryKind;
use ghost_core::ghost::layout::CLIP;
use ghost_core::ghost::{Channel, CurveKind, Space, Track};
use ghost_core::header::Header;
use ghost_core::replay::{Replay, UserFile};
use ghost_core::{Budget, Document, Limits, Value};
use serde_json::{Value as Json, json};

use crate::files::{self, Inputs};
use crate::json::{from_pairs, shortest};
use crate::terminal::{Listing, printable, safe_json, shortened};

/// Show each file's header, its channels and its bytes by section
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// Print one line of JSON for each file. A bad file's has "file" and "error"
    #[arg(long)]
    json: bool,
}

struct Info {
    file: String,
    bytes: usize,
    version: u64,
    header: Header,
    /// Each name once, with the bytes of all its sections.
    sections: Vec<(String, usize)>,
    document: Document,
}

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
    fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let mut budget = Budget::new(&Limits::FORMAT);
        let container = Container::read(&bytes, &mut budget)?;
        let document = Document::decode(&container, &mut budget)?;
        document.check_rest()?;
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
            "ghost": self.document.ghost.as_ref().map(|ghost| json!({
                "space": space_name(ghost.space()),
                "clip": ghost.track(CLIP).is_some(),
                "channels": ghost.channels().iter().map(channel_json).collect::<Json>(),
                "events": ghost.events().len(),
            })),
            "replay": self.document.replay.as_deref().map(replay_json),
            "sections": sections.collect::<Json>(),
        })
    }

    fn text(&self) -> String {
        let Header {
            label,
            duration,
            tick_rate,
            ..
        } = &self.header;
        let mut text = printable(&self.file);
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
        if let Some(ghost) = &self.document.ghost {
            let (space, channels) = (space_name(ghost.space()), ghost.channels());
            line(
                if ghost.track(CLIP).is_some() {
                    "clip"
                } else {
                    "ghost"
                },
                format!(
                    "{space}, channels: {}, events: {}",
                    channels.len(),
                    ghost.events().len()
                ),
            );
            let width = channels
                .iter()
                .map(|channel| channel.name.chars().count())
                .max();
            let width = width.unwrap_or(0).min(40);
            for Channel { name, track } in channels {
                line(
                    "",
                    format!("{:width$}  {}", shortened(name, 200), track_text(track)),
                );
            }
        }
        if let Some(replay) = &self.document.replay {
            for (name, value) in replay_lines(replay) {
                line(name, value);
            }
        }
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

fn replay_json(replay: &Replay) -> Json {
    let (environment, entries) = (&replay.environment, ghost_debug::entries_of(replay));
    json!({
        "ticks": replay.ticks(),
        "tick_rate": environment.tick_rate,
        "incomplete": replay.incomplete,
        "game": environment.game_name,
        "game_version": environment.game_version,
        "engine_version": environment.engine_version,
        "scene": environment.scene,
        "actions": environment.actions,
        "keys": replay.keys(),
        "user_files": environment.user_files.as_ref().map(|files| {
            let describe = |file: &UserFile| json!({ "path": file.path, "bytes": file.bytes.len() });
            files.iter().map(describe).collect::<Json>()
        }),
        "lacks_saves": environment.private_saves.are_withheld,
        "seed": environment.seed,
        "errors": Json::from_iter(entries.iter().filter(|it| it.kind.is_error()).map(|it| json!(it))),
        "log": entries,
    })
}

fn replay_lines(replay: &Replay) -> impl Iterator<Item = (&'static str, String)> {
    let environment = &replay.environment;
    let ending = if replay.incomplete {
        ", incomplete"
    } else {
        ""
    };
    let game = format!("{} {}", environment.game_name, environment.game_version);
    let lines = [
        ("replay", format!("ticks: {}{ending}", replay.ticks())),
        ("game", game.trim().to_owned()),
        ("engine", environment.engine_version.clone()),
        ("scene", environment.scene.clone()),
        ("actions", environment.actions.join(", ")),
        ("keys", replay.keys().join(", ")),
        (
            "saves",
            if environment.private_saves.are_withheld {
                "made with some that it does not carry"
            } else {
                ""
            }
            .into(),
        ),
        (
            "errors",
            if replay.journal.is_deaf {
                "not known: that takes Godot 4.5 or later"
            } else {
                ""
            }
            .into(),
        ),
    ];
    // A line for each file, since a long line is cut.
    let files = environment.user_files.iter().flat_map(|files| files.iter());
    let files = files.map(|file| {
        (
            "user://",
            format!("{}, {} bytes", file.path, file.bytes.len()),
        )
    });
    let lines = lines.into_iter().filter(|(_, value)| !value.is_empty());
    lines.chain(files).chain(entry_lines(replay))
}

/// Every entry but for the prints, of which the last are the most likely to matter.
fn entry_lines(replay: &Replay) -> Vec<(&'static str, String)> {
    const MOST_PRINTS: usize = 20;
    let entries = ghost_debug::entries_of(replay);
    let prints = entries
        .iter()
        .filter(|it| it.kind == EntryKind::Print)
        .count();
    let mut to_skip = prints.saturating_sub(MOST_PRINTS);
    let mut lines = Vec::new();
    if to_skip > 0 {
        lines.push((
            "print",
            format!("{to_skip} earlier ones are shown by --json"),
        ));
    }
    for entry in &entries {
        if entry.kind == EntryKind::Print && to_skip > 0 {
            to_skip -= 1;
            continue;
        }
        let name = if entry.kind.is_error() {
            "error"
        } else {
            entry.kind.label()
        };
        lines.push((
            name,
            format!("tick {}  {}", entry.tick, entry.summary())
                .trim_end()
                .into(),
        ));
    }
    lines
}

fn space_name(space: Space) -> &'static str {
    match space {
        Space::TwoD => "2D",
        Space::ThreeD => "3D",
    }
}

fn section_name(section: u8) -> String {
    match section {
        kind::CHANNELS => "channels".into(),
        kind::SAMPLES => "samples".into(),
        _ if kind::REPLAY.contains(&section) => "replay".into(),
        _ => format!("unknown {section}"),
    }
}

fn kind_name(kind: CurveKind) -> &'static str {
    match kind {
        CurveKind::Scalar => "float",
        CurveKind::Vector2 => "Vector2",
        CurveKind::Vector3 => "Vector3",
        CurveKind::Vector4 => "Vector4",
        CurveKind::Angle => "angle",
        CurveKind::Rotation => "Quaternion",
    }
}

fn channel_json(Channel { name, track }: &Channel) -> Json {
    match track {
        Track::Curve(curve) => json!({
            "name": name,
            "kind": kind_name(curve.kind()),
            "tolerance": shortest(curve.tolerance() as f32),
            "samples": curve.sample_count(),
            "teleports": curve.cuts().count(),
        }),
        Track::Steps(steps) => json!({
            "name": name,
            "kind": "exact",
            "values": steps.values().len(),
            "changes": steps.changes().len() - 1,
        }),
    }
}

fn track_text(track: &Track) -> String {
    match track {
        Track::Curve(curve) => {
            let tolerance = match curve.kind() {
                CurveKind::Angle | CurveKind::Rotation => {
                    format!("{:.2} degrees", curve.tolerance().to_degrees())
                }
                _ => (curve.tolerance() as f32).to_string(),
            };
            format!(
                "{} within {tolerance}, samples: {}",
                kind_name(curve.kind()),
                curve.sample_count()
            )
        }
        Track::Steps(steps) => {
            format!(
                "exact, values: {}, changes: {}",
                steps.values().len(),
                steps.changes().len() - 1
            )
        }
    }
}
