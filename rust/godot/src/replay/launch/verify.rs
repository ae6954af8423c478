//! `--sreplay-verify=FILE`: runs a file's replay, prints the verdict as a line of JSON, and quits.
//!
//! The core's `Verification` judges. This tells it what the playback has found and which laps the
//! game's races have timed, and does what its cues ask. A race calls the `see_` functions in every
//! game; they do nothing unless a file is being verified. However the process ends, short of a crash,
//! it prints exactly one verdict.

use std::io::Write;

use ghost_core::race::{Level, Run};
use ghost_core::replay::session::Purpose;
use ghost_core::verify::{
    ActionEdge, LapConduct, Report, Verdict, Verification, Verifier, VerifyProgress,
};
use godot::classes::{Input, InputMap};
use godot::global::Error;
use godot::prelude::*;

use super::settings;
use super::start::start_playing;
use crate::engine::files::{self, Failure};
use crate::engine::variant::to_gstring;
use crate::replay::debug::{game_time, log};
use crate::replay::guards::tree_timers;
use crate::replay::node::{SReplayNode, WithState, autoload};
use crate::replay::state::Activity;

/// Whether this process exists to verify a file, which stays so after the verdict. No lap in it is
/// the player's.
pub(crate) fn is_running() -> bool {
    autoload().is_some_and(|node| !matches!(node.state().verification, VerifyProgress::Off))
}

/// Notes that the game has a race on `level`.
pub(crate) fn see_race(level: &Level) {
    update(|verification| verification.verifier.see_race(level));
}

/// Notes a valid lap that the game finished.
pub(crate) fn see_lap(run: &Run, conduct: LapConduct) {
    update(|verification| verification.verifier.see_lap(run, conduct));
}

/// Notes that a lap is under way as a tick begins. Returns whether that tick is paused, and is to count
/// on the lap's clock because a timer of the game's runs in it.
pub(crate) fn see_running_lap() -> bool {
    update(Verification::see_running_lap);
    tree_timers::see_running_lap()
}

/// Whether the next tick waits for a countdown in idle frames, which no lap's clock is running in.
pub(in crate::replay) fn awaits_countdown() -> bool {
    update(|verification| verification.is_waiting()) == Some(true)
}

/// The names of what the project allows a file to impose.
pub(crate) fn allowed_impositions() -> Vec<String> {
    let allowed = settings::list("verification_allows");
    allowed.iter().map(GString::to_string).collect()
}

/// Begins verifying the file at `path`. It must be called before the main scene is ready.
///
/// The verdict names the file by `path`, and it is read from `system_path`, since `user://` is a
/// sandbox by then.
pub(in crate::replay) fn start(this: &mut Gd<SReplayNode>, path: &GString, system_path: &GString) {
    let verifier = match open(path, system_path) {
        Ok(verifier) => verifier,
        Err(report) => return announce(this, &report),
    };
    let replay = verifier.replay().clone();
    this.state().verification = VerifyProgress::Running(Box::new(Verification::new(verifier)));
    if let Err(failure) = start_playing(this, replay, None, Purpose::Verify) {
        return conclude(|it| it.verifier.dismiss(Verdict::Unverifiable, failure.message));
    }
    let handler = |action: fn()| Callable::from_linked_fn("verify", &*this, move |_| action());
    let after_nodes = handler(show_actions_to_input);
    let on_tick = Callable::from_linked_fn("verify", &*this, move |_| {
        // A deferred call comes after this tick's nodes.
        after_nodes.call_deferred(&[]);
        update(|it| game_time::advance_to(it.played_seconds()));
        if update(Verification::tick) == Some(true) {
            conclude(Verification::close);
        }
    });
    let on_end = handler(|| _ = update(Verification::note_end));
    // The game may answer this signal with `stop()`, so the findings are copied first.
    let on_desync = handler(|| _ = update(|_| {}));
    this.get_tree().connect("physics_frame", &on_tick);
    this.connect("playback_finished", &on_end);
    this.connect("desync_detected", &on_desync);
}

/// Gives the verdict on a file that cannot be run.
pub(in crate::replay) fn refuse(this: &mut Gd<SReplayNode>, path: &GString, failure: Failure) {
    announce(
        this,
        &Report::new(Verdict::Unverifiable, path.to_string(), failure.message),
    );
}

/// Gives the verdict if the game quits first, as a recording of a whole game ends.
pub(in crate::replay) fn conclude_on_exit() {
    if let Some(this) = autoload()
        && let Some(run) = this.state().playback_run()
    {
        run.session.settle_findings();
    }
    // An update with no change still copies the playback's findings.
    update(|_| {});
    conclude(Verification::close);
}

/// Reads and decodes the whole file, so that no damage is first met in mid-run. An error is the
/// verdict.
fn open(path: &GString, system_path: &GString) -> Result<Verifier, Box<Report>> {
    let file = path.to_string();
    let document = files::read_document(system_path).and_then(|document| {
        document.check_rest()?;
        Ok(document)
    });
    let document = document.map_err(|failure| {
        let is_newer = failure.code == Error::ERR_UNAVAILABLE;
        let verdict = if is_newer {
            Verdict::OtherVersion
        } else {
            Verdict::Damaged
        };
        Box::new(Report::new(verdict, &file, failure.message))
    })?;
    Verifier::open(
        &file,
        document,
        &settings::environment(),
        allowed_impositions(),
    )
}

/// Makes the presses and releases in `Input` that the coming tick's cue asks for, and releases
/// those of the tick before. `Input` stamps an edge with the number of the next tick, so this is
/// done at the end of the one before.
fn show_actions_to_input() {
    let edges = autoload().and_then(|this| {
        let state = &*this.state();
        match (&state.verification, &state.activity) {
            (VerifyProgress::Running(verification), Activity::Playing(run)) => {
                let tick = run.session.destination();
                let shown_last = verification.action_edges(tick.wrapping_sub(1));
                Some((
                    shown_last.to_vec(),
                    verification.action_edges(tick).to_vec(),
                ))
            }
            _ => None,
        }
    });
    let (shown_last, coming) = edges.unwrap_or_default();
    // The file names the actions, and `Input` logs an error for one that it lacks.
    let exists = |edge: &&ActionEdge| InputMap::singleton().has_action(&to_name(edge));
    for edge in shown_last.iter().filter(exists) {
        Input::singleton().action_release(&to_name(edge));
    }
    for edge in coming.iter().filter(exists) {
        Input::singleton().action_press(&to_name(edge));
        if !edge.reading.pressed() {
            Input::singleton().action_release(&to_name(edge));
        }
    }
}

fn to_name(edge: &ActionEdge) -> StringName {
    StringName::from(&to_gstring(&edge.action))
}

/// Changes the running verification, once it has the playback's latest findings, and then tells the
/// playback which tick to wait before. `None` if no verification is running.
///
/// The autoload's state is held meanwhile, so `change` must run no script.
fn update<T>(change: impl FnOnce(&mut Verification) -> T) -> Option<T> {
    let this = autoload()?;
    let state = &mut *this.state();
    let VerifyProgress::Running(verification) = &mut state.verification else {
        return None;
    };
    verification.follow(match &state.activity {
        Activity::Playing(run) => Some(&run.session),
        _ => None,
    });
    let result = change(verification);
    if let Activity::Playing(run) = &mut state.activity {
        run.session.wait_before(verification.awaited_tick());
    }
    Some(result)
}

/// Ends the verification with the report that `judge` makes of it. A second call does nothing.
fn conclude(judge: impl FnOnce(Verification) -> Report) {
    if !is_running() {
        return;
    }
    let Some(mut this) = autoload() else {
        return;
    };
    let previous = std::mem::replace(&mut this.state().verification, VerifyProgress::Done);
    if let VerifyProgress::Running(verification) = previous {
        let errors = log::errors().unwrap_or_default();
        announce(&mut this, &judge(*verification).with_errors(&errors));
    }
}

/// Prints the verdict, and has the game quit with its code.
fn announce(this: &mut Gd<SReplayNode>, report: &Report) {
    this.state().verification = VerifyProgress::Done;
    // Not through Godot, as a project can switch its printing off.
    let mut out = std::io::stdout().lock();
    let _ = serde_json::to_string(report).map(|line| writeln!(out, "{line}"));
    let code = report.verdict.exit_code().into();
    this.get_tree().quit_ex().exit_code(code).done();
}
