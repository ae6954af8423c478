//! A lap, a game and a verdict, for the tests of verification.

mod claims;
mod conditions;
mod inputs;

use std::sync::Arc;

use super::*;
use crate::ghost::{Approach, CurveKind, GhostBuilder, POSITION};
use crate::header::{Label, Lap};
use crate::race::{Level, Run};
use crate::replay::session::Imposed;
use crate::replay::{
    Desync, Environment, Event, EventField, EventKind, InputReading, InputSource, MomentKind,
    RecordedSystem, ReplayEdition, ReplayRecorder, UserFile,
};
use crate::{Document, Limits};

fn game() -> Environment {
    Environment {
        engine_version: "4.6.3".into(),
        game_version: "1.0".into(),
        scene: "res://hill.tscn".into(),
        ..Environment::default()
    }
}

fn hill(revision: i64) -> Level {
    Level::new("hill", revision)
}

/// A lap along x with a bump of this height at tick 30, stored within `tolerance`.
fn lap_with(ticks: u32, bump: f64, tolerance: f64) -> Document {
    let mut builder = GhostBuilder::new(60, &Limits::FORMAT).unwrap();
    let curve = builder
        .add_curve(POSITION, CurveKind::Vector2, tolerance)
        .unwrap();
    for tick in 0..=ticks {
        let y = if tick == 30 { bump } else { 0.0 };
        builder
            .push_curve(curve, tick, &[f64::from(tick), y], Approach::Smooth)
            .unwrap();
    }
    let mut document = Document::of_ghost(builder.finish(f64::from(ticks) / 60.0).unwrap());
    let lap = Some(Lap {
        penalty: 0.0,
        splits: vec![0.5],
        ..Lap::default()
    });
    document.label = Label {
        level_id: "hill".into(),
        level_revision: 1,
        lap,
        ..Label::default()
    };
    document
}

fn lap(ticks: u32) -> Document {
    lap_with(ticks, 0.0, 0.25)
}

fn run(document: Document) -> Run {
    hill(1).admit(document).unwrap()
}

/// Gives `document` a replay of 60 ticks, with whatever `on_tick_7` adds.
fn proved(
    mut document: Document,
    recorded: Environment,
    on_tick_7: impl Fn(&mut ReplayRecorder),
) -> Document {
    let mut recorder = ReplayRecorder::new(recorded, &Limits::FORMAT);
    for tick in 0..60 {
        recorder.begin(MomentKind::Tick);
        if tick == 7 {
            on_tick_7(&mut recorder);
        }
    }
    document.replay = Some(Arc::new(recorder.finish()));
    document
}

/// The verdict on a file, if the game is at revision 1 and produces these laps.
fn verify(file: Document, laps: &[u32], playthrough: Playthrough) -> Report {
    match Verifier::open("a.ghost", file, &game(), vec!["wind".into()]) {
        Err(report) => *report,
        Ok(mut verifier) => {
            verifier.see_race(&hill(1));
            laps.iter()
                .for_each(|&ticks| verifier.see_lap(&run(lap(ticks)), LapConduct::default()));
            verifier.close(playthrough)
        }
    }
}

fn judge(claim: Document, laps: &[u32]) -> (Verdict, Option<String>) {
    let report = verify(proved(claim, game(), |_| {}), laps, Playthrough::default());
    (report.verdict, report.key)
}

fn wrong(key: &str) -> (Verdict, Option<String>) {
    (Verdict::WrongClaim, Some(key.into()))
}

fn desync() -> Playthrough {
    Playthrough {
        desync: Some(Desync {
            tick: 12,
            key: "Car".into(),
            detail: String::new(),
        }),
        ..Playthrough::default()
    }
}
