//! The closing line and the exit code of `--sreplay-play`.
//!
//! Scripts and CI read that line, and the manual quotes it, so its words are part of the interface.

use ghost_core::debug::{Problem, ProblemKind};
use ghost_core::replay::session::Purpose;
use godot::prelude::*;

use super::saves;
use crate::engine::variant::to_gstring;
use crate::replay::debug::log;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::{desync_causes, scene};

/// Says how the playback went, once, and without a window quits with 1 after a desync or a script
/// error. It is also called when the game quits by itself, as a recording of a whole game often ends.
///
/// It does nothing unless the running session is the playback of `--sreplay-play`.
pub(in crate::replay) fn report(this: &Gd<SReplayNode>) {
    let (line, has_desynced) = {
        let mut state = this.state();
        let Some(run) = state
            .playback_run()
            .filter(|it| it.session.purpose() == Purpose::CommandLine)
        else {
            return;
        };
        if std::mem::replace(&mut run.has_reported_outcome, true) {
            return;
        }
        // A desync may still be waiting for a later check to name what differed.
        run.session.settle_findings();
        let (played, recorded) = (run.session.tick(), run.session.view().replay().ticks());
        let findings = run.session.findings().clone();
        // A game that quits on its last recorded tick does not finish that tick.
        let has_ended_early = played + 1 < recorded;
        let ending = match (&findings.desync, findings.checks) {
            (Some(desync), _) => format!(
                "desync at tick {}: {}",
                desync.tick,
                desync_causes::explain(run, desync)
            ),
            // With a window it may be the watcher who has closed it.
            _ if has_ended_early && !scene::is_headless() => {
                format!("stopped before the end of its {recorded}")
            }
            _ if has_ended_early => format!(
                "desync at tick {played}: the game ended before the replay's {recorded} ticks did"
            ),
            (None, 0) => "nothing was checked".into(),
            (None, checks) => format!("{checks} checks matched"),
        };
        let has_desynced = findings.desync.is_some() || has_ended_early;
        let mut line = format!("played {played} ticks; {ending}");
        if has_desynced && saves::lacks_saves() {
            line += "; it was made with saves that it does not have";
        }
        line += &desync_causes::later_differences(run);
        (line, has_desynced)
    };
    let errors = log::errors();
    let problems = Vec::from_iter(errors.iter().flatten().filter_map(Problem::of));
    for problem in &problems {
        godot_print!("SReplay: {}", to_gstring(&problem.to_string()));
    }
    let has_script_error = problems
        .iter()
        .any(|it| it.kind == ProblemKind::ScriptError);
    let note = match errors {
        None => "; errors go unseen in Godot 4.4",
        Some(_) if has_script_error => "; a script error was raised",
        Some(_) => "",
    };
    godot_print!("SReplay: {}{note}", to_gstring(&line));
    if scene::is_headless() {
        this.get_tree()
            .quit_ex()
            .exit_code((has_desynced || has_script_error).into())
            .done();
    }
}
