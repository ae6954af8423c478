//! `--sreplay-verify=FILE`: runs a file's replay, prints the verdict as a line of JSON, and quits.

use std::io::Write;

use ghost_core::race::{Level, Run};
use ghost_core::replay::session::Purpose;
use ghost_core::verify::{Report, Verdict, Verification, Verifier, VerifyProgress};
use godot::global::Error;
use godot::prelude::*;

use super::node::{SReplayNode, WithState, autoload};
use super::settings;
use super::start::start_playing;
use super::state::Activity;
use crate::engine::files::{self, Failure};

/// Whether this process exists to verify a file. No lap in it is the player's.
pub(crate) fn is_running() -> bool {
    autoload().is_some_and(|node| !matches!(node.state().verification, VerifyProgress::Off))
}

/// Notes that the game has a race on `level`.
pub(crate) fn see_race(level: &Level) {
    update(|verification| verification.verifier.see_race(level));
}

/// Notes a valid lap that the game finished.
pub(crate) fn see_lap(run: &Run) {
    update(|verification| verification.verifier.see_lap(run));
}

/// Begins verifying the file at `path`. It must be called before the main scene is ready.
pub(super) fn start(this: &mut Gd<SReplayNode>, path: &GString, system_path: &GString) {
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
    let on_tick = handler(|| {
        if update(Verification::tick) == Some(true) {
            conclude(Verification::close);
        }
    });
    let on_end = handler(|| _ = update(Verification::note_end));
    let on_desync = handler(|| _ = update(|_| {}));
    this.get_tree().connect("physics_frame", &on_tick);
    this.connect("playback_finished", &on_end);
    this.connect("desync_detected", &on_desync);
}

/// Gives the verdict on a file that cannot be run.
pub(super) fn refuse(this: &mut Gd<SReplayNode>, path: &GString, failure: Failure) {
    announce(
        this,
        &Report::new(Verdict::Unverifiable, path.to_string(), failure.message),
    );
}

/// Gives the verdict if the game quits first, as a recording of a whole game ends.
pub(super) fn conclude_on_exit() {
    if let Some(this) = autoload()
        && let Some(run) = this.state().playback_run()
    {
        run.session.settle_findings();
    }
    update(|_| {});
    conclude(Verification::close);
}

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
    let allowed = settings::list("verification_allows");
    Verifier::open(
        &file,
        document,
        &settings::environment(),
        allowed.iter().map(GString::to_string).collect(),
    )
}

/// Changes the running verification, once it has the playback's latest findings.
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
    Some(change(verification))
}

fn conclude(judge: impl FnOnce(Verification) -> Report) {
    let Some(mut this) = autoload().filter(|_| is_running()) else {
        return;
    };
    let previous = std::mem::replace(&mut this.state().verification, VerifyProgress::Done);
    if let VerifyProgress::Running(verification) = previous {
        announce(&mut this, &judge(*verification));
    }
}

fn announce(this: &mut Gd<SReplayNode>, report: &Report) {
    this.state().verification = VerifyProgress::Done;
    // Not through Godot, as a project can switch its printing off.
    let mut out = std::io::stdout().lock();
    let _ = serde_json::to_string(report).map(|line| writeln!(out, "{line}"));
    let code = report.verdict.exit_code().into();
    this.get_tree().quit_ex().exit_code(code).done();
}
