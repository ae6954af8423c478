//! `--sreplay-verify=FILE`: runs a file's replay, prints the verdict as a line of JSON, and quits.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ghost_core::race::{Level, Run};
use ghost_core::verify::{Playthrough, Report, Verdict, Verifier};
use godot::global::Error;
use godot::prelude::*;

use crate::engine::files;
use crate::replay::{self, Mode, SReplayNode};

/// A replay that is attached to a lap ends on the tick of the finish, which the game may act on
/// only in the frame after it.
const GRACE_TICKS: u32 = 2;

enum VerifyProgress {
    Off,
    Running(Box<Verification>),
    /// The verdict is out, and the game is on its way down.
    Done,
}

struct Verification {
    verifier: Verifier,
    playthrough: Playthrough,
    ended: bool,
    grace: u32,
}

static STATE: Mutex<VerifyProgress> = Mutex::new(VerifyProgress::Off);

fn state() -> MutexGuard<'static, VerifyProgress> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether this process exists to verify a file. No lap in it is the player's.
pub(crate) fn is_running() -> bool {
    !matches!(*state(), VerifyProgress::Off)
}

/// Notes that the game has a race on `level`.
pub(crate) fn see_race(level: &Level) {
    if let VerifyProgress::Running(verification) = &mut *state() {
        verification.verifier.see_race(level);
    }
}

/// Notes a valid lap that the game finished.
pub(crate) fn see_lap(run: &Run) {
    if let VerifyProgress::Running(verification) = &mut *state() {
        verification.verifier.see_lap(run);
    }
}

/// Begins verifying the file at `path`. It must be called before the main scene is ready.
pub(crate) fn start(node: Gd<SReplayNode>, path: GString) {
    let mut node = node.upcast::<Node>();
    let mut tree = node.get_tree();
    let verifier = match open(&path) {
        Ok(verifier) => verifier,
        Err(report) => return announce(&mut tree, &report),
    };
    let recording = verifier.replay().clone();
    *state() = VerifyProgress::Running(Box::new(Verification {
        verifier,
        playthrough: Playthrough::default(),
        ended: false,
        grace: GRACE_TICKS,
    }));
    if let Err(reason) = replay::play_to_verify(recording) {
        return conclude(&mut tree, |verification| {
            verification.verifier.dismiss(Verdict::Unverifiable, reason)
        });
    }
    let mut on_tick = tree.clone();
    let watch = Callable::from_linked_fn("watch", &node, move |_| {
        if update(Verification::tick) == Some(true) {
            conclude(&mut on_tick, Verification::close);
        }
    });
    tree.connect("physics_frame", &watch);
    let on_end = Callable::from_linked_fn("end", &node, |_| {
        _ = update(|verification| verification.ended = true)
    });
    node.connect("playback_finished", &on_end);
    let on_desync = Callable::from_linked_fn("note", &node, |_| _ = update(|_| {}));
    node.connect("desync_detected", &on_desync);
    // A recording of a whole game ends with the game quitting.
    let on_exit = Callable::from_linked_fn("conclude", &node, move |_| {
        update(|_| {});
        conclude(&mut tree, Verification::close);
    });
    node.connect("tree_exiting", &on_exit);
}

fn open(path: &GString) -> Result<Verifier, Box<Report>> {
    let file = path.to_string();
    let document = files::read_document(path).map_err(|failure| {
        let is_newer = failure.code == Error::ERR_UNAVAILABLE;
        let verdict = if is_newer {
            Verdict::OtherVersion
        } else {
            Verdict::Damaged
        };
        Box::new(Report::new(verdict, &file, failure.message))
    })?;
    Verifier::open(&file, document, &replay::environment())
}

/// Changes the running verification, once it has the playback's latest findings. They are copied
/// as they come because a game may stop the playback, which drops them.
fn update<T>(change: impl FnOnce(&mut Verification) -> T) -> Option<T> {
    let playing = replay::mode() == Mode::Replaying;
    let (findings, tick) = (replay::findings(), replay::current_tick());
    let VerifyProgress::Running(verification) = &mut *state() else {
        return None;
    };
    if playing {
        let ticks = tick.min(verification.verifier.replay().ticks()).into();
        verification.playthrough = Playthrough {
            ticks,
            checks: findings.checks,
            trusted: findings.trusted,
            desync: findings.desync,
        };
    }
    verification.ended |= !playing;
    Some(change(verification))
}

impl Verification {
    /// Counts a tick, and returns whether the verdict is due.
    fn tick(&mut self) -> bool {
        self.grace = self.grace.saturating_sub(self.ended.into());
        self.playthrough.desync.is_some()
            || (self.ended && (self.grace == 0 || !self.verifier.awaits_lap()))
    }

    fn close(self) -> Report {
        self.verifier.close(self.playthrough)
    }
}

fn conclude(tree: &mut Gd<SceneTree>, judge: impl FnOnce(Verification) -> Report) {
    let previous = std::mem::replace(&mut *state(), VerifyProgress::Done);
    if let VerifyProgress::Running(verification) = previous {
        announce(tree, &judge(*verification));
    }
}

fn announce(tree: &mut Gd<SceneTree>, report: &Report) {
    *state() = VerifyProgress::Done;
    // Not through Godot, as a project can switch its printing off.
    let mut out = std::io::stdout().lock();
    let _ = serde_json::to_string(report).map(|line| writeln!(out, "{line}"));
    tree.quit_ex()
        .exit_code(report.verdict.exit_code().into())
        .done();
}
