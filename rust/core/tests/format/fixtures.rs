//! Files that a release wrote still decode to what they did then.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use ghost_core::ghost::{Ghost, Track};
use ghost_core::replay::{Environment, InputReading, Replay, ReplayEdition};
use ghost_core::{Document, Error, Limits, Value};

use crate::damage::assert_all_damage_is_refused;
use crate::runs::{container_of, read};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures")
}

/// Each fixture's path and bytes.
fn fixtures() -> Vec<(PathBuf, Vec<u8>)> {
    let paths = ["v1", "v2", "v3"]
        .into_iter()
        .flat_map(|version| std::fs::read_dir(folder().join(version)).unwrap())
        .map(|entry| entry.unwrap().path());
    let ours = paths.filter(|path| {
        path.extension()
            .is_some_and(|end| end == "ghost" || end == "replay")
    });
    let fixtures: Vec<_> = ours
        .map(|path| (path.clone(), std::fs::read(path).unwrap()))
        .collect();
    assert!(fixtures.len() >= 2);
    fixtures
}

fn describe(document: &Document) -> Result<String, std::fmt::Error> {
    let (mut out, label) = (String::new(), &document.label);
    writeln!(
        out,
        "level {:?} revision {}",
        label.level_id, label.level_revision
    )?;
    writeln!(
        out,
        "metadata {}",
        Value::Dictionary(label.metadata.clone())
    )?;
    if let Some(lap) = &label.lap {
        writeln!(out, "penalty {} splits {:?}", lap.penalty, lap.splits)?;
        let details = (lap.flying, lap.start_early, lap.finish_early, &lap.lap_ends);
        if details != (false, 0.0, 0.0, &Vec::new()) {
            writeln!(out, "lap details {details:?}")?;
        }
    }
    if let Some(ghost) = &document.ghost {
        describe_ghost(ghost, &mut out)?;
    }
    if let Some(replay) = &document.replay {
        describe_replay(replay, &mut out)?;
    }
    Ok(out)
}

fn describe_replay(replay: &Replay, out: &mut String) -> std::fmt::Result {
    let Replay {
        environment: at,
        user_data,
        cue,
        incomplete,
        ..
    } = replay;
    writeln!(
        out,
        "replay of {} ticks at {} a second, cue {cue}, incomplete {incomplete}",
        replay.ticks(),
        at.tick_rate
    )?;
    writeln!(
        out,
        "game {:?} {:?} engine {:?} scene {:?} actions {:?}",
        at.game_name, at.game_version, at.engine_version, at.scene, at.actions
    )?;
    writeln!(
        out,
        "unchanged {} timers {} seed {:?} snapshots {} origin {}",
        at.unchanged_game, at.timers_on_ticks, at.seed, at.snapshot_ticks, at.origin
    )?;
    describe_conditions(at, out)?;
    writeln!(out, "user data {user_data}")?;
    for (key, value) in &replay.notes {
        writeln!(out, "note {key:?} {value}")?;
    }
    if at.edition >= ReplayEdition::Third {
        writeln!(
            out,
            "language {:?} generator {:?}",
            at.locale, at.random_state
        )?;
        writeln!(out, "checked {:?}", replay.checked_names())?;
        for entry in replay.entries() {
            writeln!(
                out,
                "journal {} {:?} {:?}",
                entry.tick, entry.kind, entry.text
            )?;
        }
    }
    let key = |index: u16| &replay.keys()[usize::from(index)];
    for moment in replay.moments() {
        writeln!(out, "{:?}", moment.kind)?;
        for event in &moment.events {
            let words: Vec<_> = event.fields().flat_map(|(_, words)| words).collect();
            let flags = (event.in_window, event.early);
            writeln!(
                out,
                "  {} {:?} {flags:?} {words:x?}",
                event.kind.class(),
                event.action
            )?;
        }
        for change in &moment.changes {
            let InputReading { bits, edges, words } = change.reading;
            let source = &replay.sources()[usize::from(change.source_index)];
            writeln!(
                out,
                "  {source:?} after {} polls: {bits} {edges} {words:x?}",
                change.poll
            )?;
        }
        for (index, value) in &moment.captures {
            writeln!(out, "  capture {:?} {value}", key(*index))?;
        }
        for (index, print) in &moment.checks {
            writeln!(out, "  check {:?} {print}", key(*index))?;
        }
        if !moment.bodies.is_empty() {
            writeln!(out, "  bodies {:?}", moment.bodies)?;
        }
        if !moment.fingerprints.is_empty() {
            let prints = Vec::from_iter(
                moment
                    .fingerprints
                    .iter()
                    .map(|it| (it.slot, it.fingerprint)),
            );
            writeln!(out, "  prints {prints:?}")?;
        }
        if let Some(snapshot) = &moment.snapshot {
            writeln!(out, "  snapshot {snapshot}")?;
        }
    }
    Ok(())
}

fn describe_conditions(at: &Environment, out: &mut String) -> std::fmt::Result {
    if at.edition != ReplayEdition::First {
        writeln!(
            out,
            "lockstep {} from boot {} system {:?} maths {:x}",
            at.lockstep, at.starts_at_boot, at.system.name, at.system.maths_fingerprint
        )?;
    }
    for bound in &at.bindings.0 {
        writeln!(out, "action {:?} deadzone {}", bound.action, bound.deadzone)?;
        for event in &bound.events {
            let words: Vec<_> = event.fields().flat_map(|(_, words)| words).collect();
            writeln!(out, "  {} {words:x?}", event.kind.class())?;
        }
    }
    for file in at.user_files.iter().flat_map(|files| files.iter()) {
        writeln!(
            out,
            "user file {:?} \"{}\"",
            file.path,
            file.bytes.escape_ascii()
        )?;
    }
    Ok(())
}

fn describe_ghost(ghost: &Ghost, out: &mut String) -> std::fmt::Result {
    writeln!(
        out,
        "ghost of {} seconds at {} ticks a second",
        ghost.duration(),
        ghost.tick_rate()
    )?;
    for channel in ghost.channels() {
        match &channel.track {
            Track::Curve(curve) => {
                writeln!(
                    out,
                    "curve {:?} cuts {:?}",
                    channel.name,
                    curve.cuts().collect::<Vec<_>>()
                )?;
                for tick in (0..=ghost.last_tick() / 10).map(|step| f64::from(step) * 10.25) {
                    writeln!(
                        out,
                        "  {tick} {:?}",
                        &curve.sample(tick)[..curve.kind().width()]
                    )?;
                }
            }
            Track::Steps(steps) => {
                writeln!(out, "steps {:?}", channel.name)?;
                for &(tick, index) in steps.changes() {
                    writeln!(out, "  {tick} {}", steps.values()[index as usize])?;
                }
            }
        }
    }
    for event in ghost.events() {
        writeln!(out, "event {} {:?} {}", event.tick, event.name, event.value)?;
    }
    Ok(())
}

#[test]
fn each_decodes_to_its_expected_content() {
    for (path, file) in fixtures() {
        let actual = describe(&read(&file).unwrap()).unwrap();
        let Ok(expected) = std::fs::read_to_string(path.with_extension("txt")) else {
            panic!(
                "{} needs a .txt beside it. It decodes to:\n{actual}<end>",
                path.display()
            );
        };
        for (actual, expected) in actual.lines().zip(expected.lines()) {
            assert_eq!(actual, expected, "{}", path.display());
        }
        assert_eq!(actual.lines().count(), expected.lines().count());
    }
}

#[test]
fn saving_one_again_changes_nothing() {
    for (_, file) in fixtures() {
        let document = read(&file).unwrap();
        assert_eq!(
            read(&document.write(&Limits::FORMAT).unwrap()),
            Ok(document)
        );
    }
}

#[test]
fn every_cut_and_flip_of_a_closed_one_is_refused() {
    for (_, file) in fixtures()
        .iter()
        .filter(|(_, file)| !container_of(file).incomplete)
    {
        assert_all_damage_is_refused(file);
    }
}

#[test]
fn each_states_the_oldest_version_that_has_all_of_it() {
    for (path, file) in fixtures() {
        let document = read(&file).unwrap();
        let edition = document.replay.as_ref().map(|it| it.environment.edition);
        let expected = match edition {
            _ if path.ends_with("v3/clip.ghost") => 3,
            None | Some(ReplayEdition::First) => 1,
            Some(ReplayEdition::Second) => 2,
            Some(ReplayEdition::Third) => 3,
        };
        for file in [&file, &document.write(&Limits::FORMAT).unwrap()] {
            let version = container_of(file).version;
            assert_eq!(version, expected, "{}", path.display());
        }
    }
}

#[test]
fn the_newer_one_is_refused_as_newer() {
    let file = std::fs::read(folder().join("newer.ghost")).unwrap();
    assert!(matches!(read(&file), Err(Error::Newer { found: 100, .. })));
}
