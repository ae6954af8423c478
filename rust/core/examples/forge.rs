//! Alters one thing in a ghost and writes it with correct checksums, for the verification tests.
//!
//! `forge level|time|path|input|strength|version|edition|skips IN OUT`

use std::error::Error;
use std::sync::Arc;

use ghost_core::ghost::{Approach, Ghost, GhostBuilder, Track};
use ghost_core::replay::{InputReading, InputSource, MomentKind, Replay, ReplayEdition};
use ghost_core::{Document, Limits};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [what, from, to] = arguments.as_slice() else {
        return Err(
            "usage: forge level|time|path|input|strength|version|edition|skips IN OUT".into(),
        );
    };
    let mut document = Document::read(&std::fs::read(from)?, &Limits::FORMAT)?;
    let ghost = document.ghost.as_mut().ok_or("no ghost");
    let replay = document
        .replay
        .as_mut()
        .map(Arc::make_mut)
        .ok_or("no replay")?;
    match what.as_str() {
        "level" => document.label.level_id.push('2'),
        "time" => redraw(ghost?, 1, 0.0)?,
        "path" => redraw(ghost?, 0, 10.0)?,
        "input" => change_press(replay, InputReading::default())?,
        "strength" => change_press(replay, InputReading::action(true, 0, 2.0, 2.0))?,
        "version" => replay.environment.game_version.push('2'),
        "edition" => replay.environment.edition = ReplayEdition::Second,
        "skips" => skip_in_place_of_frames(replay)?,
        _ => return Err(format!("cannot forge {what}").into()),
    }
    Ok(std::fs::write(to, document.write(&Limits::FORMAT)?)?)
}

/// Ends the ghost `cut` ticks early, and moves its middle pose by `nudge` tolerances.
fn redraw(ghost: &mut Arc<Ghost>, cut: u32, nudge: f64) -> Result<()> {
    let end = ghost.last_tick() - cut;
    let mut builder = GhostBuilder::new(ghost.tick_rate(), &Limits::FORMAT)?;
    for channel in ghost.channels() {
        let Track::Curve(curve) = &channel.track else {
            continue;
        };
        let id = builder.add_curve(&channel.name, curve.kind(), curve.tolerance() / 2.0)?;
        for tick in 0..=end {
            let mut sample = curve.sample(tick.into());
            if tick == end / 2 && curve == ghost.position() {
                sample[0] += nudge * curve.tolerance();
            }
            builder.push_curve(id, tick, &sample[..curve.kind().width()], Approach::Smooth)?;
        }
    }
    *ghost = Arc::new(builder.finish(ghost.time_of(end))?);
    Ok(())
}

/// Has the engine run a tick that is kept from the game, and from its lap's clock, for each frame.
fn skip_in_place_of_frames(replay: &mut Replay) -> Result<()> {
    *replay = replay.rewrite(|_, moment| {
        if moment.kind == MomentKind::Frame && moment.changes.is_empty() {
            moment.kind = MomentKind::Skip;
        }
    })?;
    Ok(())
}

/// Replaces the first press of one of the game's actions in the second half of the replay, up to
/// its release.
fn change_press(replay: &mut Replay, reading: InputReading) -> Result<()> {
    let (mut source_index, mut released) = (None, false);
    *replay = replay.rewrite(|tick, moment| {
        for change in &mut moment.changes {
            let source = &replay.sources()[usize::from(change.source_index)];
            let is_action = matches!(source, InputSource::Action(name) if !name.starts_with("ui_"));
            if is_action && change.reading.pressed() && tick >= replay.ticks() / 2 {
                source_index.get_or_insert(change.source_index);
            }
            if source_index == Some(change.source_index) && !released {
                released = !change.reading.pressed();
                if !released {
                    change.reading = reading;
                }
            }
        }
    })?;
    source_index.ok_or("nothing is pressed in the second half")?;
    Ok(())
}
