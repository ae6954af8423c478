//! Stopping a playback in the debugger, on a line of the game's own code.
//!
//! The playback seeks to the tick at top speed, with the user's breakpoints off. For an error, a
//! breakpoint is then put on its line. For any other tick the debugger is asked to step, which
//! stops on whichever line of script runs next, so the addon's own scripts are kept from running
//! first.
//!
//! The way to a break is a `Progress`. `obey_flags` sets out, `follow` moves on after each tick and
//! frame, and the session calls `stop_before` when it has reached a tick that it was to break at.
//! Without a debugger, a break pauses the playback.

use std::cell::RefCell;

use ghost_core::debug::Entry;
use ghost_core::replay::Replay;
use ghost_core::replay::session::SeekStop;
use godot::classes::{Engine, EngineDebugger, RenderingServer};
use godot::global::Error;
use godot::prelude::*;

use super::Ended;
use super::condition::Condition;
use super::overlay::Overlay;
use crate::engine::files::Failure;
use crate::engine::requests::perform_requests;
use crate::engine::variant::to_gstring;
use crate::replay::launch::arguments;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::{driver, scene};

/// The depth that marks a step as ours. Any depth below 0 stops on the next line, whichever
/// function it is in. The debugger's own commands use -1, so finding this value means that the
/// debugger has not stopped since we asked.
const OUR_DEPTH: i32 = -2;

thread_local! {
    /// It is taken out while it works, since a condition runs scripts.
    static BREAKS: RefCell<Option<Breaks>> = const { RefCell::new(None) };
}

/// The debugging of one playback.
#[derive(Default)]
struct Breaks {
    /// `Done` from the start if there is only an overlay to show.
    progress: Progress,
    /// Set if someone watches it in a window.
    overlay: Option<Overlay>,
    /// The user's own breakpoints, which are off on the way to the break.
    suspended: Vec<Breakpoint>,
}

/// How far the playback has come towards its break.
#[derive(Default)]
enum Progress {
    /// There is none, or it is past.
    #[default]
    Done,
    /// The session seeks to this tick, and will call [`stop_before`].
    ToTick(u32),
    /// On the way to the tick of an error, with the line that the error was raised on.
    ToError(u32, Breakpoint),
    /// The error's line has a breakpoint of ours until this tick has run.
    AtError(u32, Breakpoint),
    /// On the way to the end, unless the condition holds.
    ToCondition(Box<Condition>),
    /// The next line of script stops, if there is one before this tick has run.
    Stepping(u32),
    /// The step of `Stepping` is taken back, while the automatic checks run a script of ours at the
    /// end of the tick. It is asked for again after that.
    StepHeld(u32),
}

/// A line of a script, as the engine's debugger names it.
#[derive(Clone)]
struct Breakpoint {
    /// The script's `res://` path.
    file: StringName,
    /// Counted from 1.
    line: i32,
}

/// Shows the overlay, and sets out for the break that the command line asks for, if any. The
/// playback has just begun.
pub(in crate::replay) fn obey_flags(
    this: &mut Gd<SReplayNode>,
    replay: &Replay,
) -> Result<(), Failure> {
    let (progress, destination) = match asked_break(replay) {
        Ok(asked) => asked,
        Err(cause) => return Err(Failure::new(Error::ERR_INVALID_PARAMETER, cause)),
    };
    let is_breaking = !matches!(progress, Progress::Done);
    // A video and a job's picture are of the game alone.
    let is_watched = !scene::is_headless()
        && Engine::singleton().get_write_movie_path().is_empty()
        && arguments::value("--sreplay-job").is_none();
    if !is_breaking && !is_watched {
        return Ok(());
    }
    if let Some(run) = this.state().playback_run() {
        match progress {
            Progress::ToTick(tick) => run.session.break_at(tick.into()),
            Progress::Done => {}
            _ => run.session.seek(destination.into(), SeekStop::AtTick),
        }
    }
    let mut breaks = Breaks {
        progress,
        overlay: is_watched.then(|| Overlay::new(this, replay)),
        suspended: if is_breaking {
            users_breakpoints()
        } else {
            Vec::new()
        },
    };
    breaks.suspend_breakpoints();
    // An error of tick 0 may be in a `_ready`.
    breaks.arm_error(0);
    BREAKS.set(Some(breaks));
    perform_requests(this);
    Ok(())
}

/// What to break at, and the tick to run to at speed. A condition wins if both flags are given. The
/// error is a message for the user.
fn asked_break(replay: &Replay) -> Result<(Progress, u32), String> {
    if let Some(expression) = arguments::value("--sreplay-break-when") {
        let condition = Condition::parse(&expression.to_string());
        let condition = condition.map_err(|cause| format!("{expression}: {cause}"))?;
        return Ok((Progress::ToCondition(Box::new(condition)), replay.ticks()));
    }
    let Some(value) = arguments::value("--sreplay-break").map(|it| it.to_string()) else {
        return Ok((Progress::Done, 0));
    };
    let wrong = || format!("--sreplay-break needs a tick number or \"error\", not \"{value}\"");
    let number = match value.strip_prefix("error") {
        None => return Ok((Progress::ToTick(value.parse().map_err(|_| wrong())?), 0)),
        Some("") => 1,
        Some(number) => number
            .trim_start_matches(':')
            .parse()
            .map_err(|_| wrong())?,
    };
    let errors = replay.entries().into_iter().filter(|it| it.kind.is_error());
    let Some((
        Entry {
            tick, file, line, ..
        },
        _,
    )) = errors.zip(1u32..).find(|it| it.1 == number)
    else {
        return Err(match replay.journal.is_deaf {
            true => "the recording has no errors, since Godot 4.4 cannot tell of them".into(),
            false => format!("the recording has no error number {number} to break at"),
        });
    };
    // An error with no line of a script can be met only by its tick.
    if line == 0 || !EngineDebugger::singleton().is_active() {
        return Ok((Progress::ToTick(tick), tick));
    }
    let file = StringName::from(&to_gstring(&file));
    let line = line as i32;
    Ok((Progress::ToError(tick, Breakpoint { file, line }), tick))
}

/// The breakpoints that the editor has started the game with. The engine cannot list them, so they
/// are read from its command line.
fn users_breakpoints() -> Vec<Breakpoint> {
    let list = arguments::engine_option("--breakpoints").unwrap_or_default();
    // The editor writes a space in a path as `%20`.
    let list = list.to_string_lossy().replace("%20", " ");
    let breakpoints = list.split(',').filter_map(|place| {
        let (file, line) = place.rsplit_once(':')?;
        let (file, line) = (file.into(), line.parse().ok()?);
        Some(Breakpoint { file, line })
    });
    breakpoints.collect()
}

/// Stops on the next line of script, which is the first of `tick`. Without a debugger it pauses.
pub(in crate::replay) fn stop_before(this: &mut Gd<SReplayNode>, tick: u32) {
    let mut breaks = BREAKS.take().unwrap_or_default();
    breaks.step_into_game(this, tick);
    BREAKS.set(Some(breaks));
}

/// Keeps a step that has not been taken from stopping in the addon's own script.
pub(super) fn hold_step() {
    BREAKS.with_borrow_mut(|breaks| {
        if let Some(breaks) = breaks
            && let Progress::Stepping(tick) = breaks.progress
            && cancel_step()
        {
            breaks.progress = Progress::StepHeld(tick);
        }
    });
}

/// Does what the debugger's Step Into does.
fn ask_for_step() {
    let mut debugger = EngineDebugger::singleton();
    debugger.set_depth(OUR_DEPTH);
    debugger.set_lines_left(1);
}

/// Takes our step back, and returns whether it was still waiting. A step that the user has asked
/// the debugger for is left alone.
fn cancel_step() -> bool {
    let mut debugger = EngineDebugger::singleton();
    let is_waiting = debugger.get_lines_left() == 1 && debugger.get_depth() == OUR_DEPTH;
    if is_waiting {
        debugger.set_lines_left(-1);
    }
    is_waiting
}

/// Does what is due after a tick or a frame, when so many `ticks` have run.
pub(super) fn follow(this: &mut Gd<SReplayNode>, ended: Ended, ticks: u32) {
    if let Some(mut breaks) = BREAKS.take() {
        breaks.follow(this, ended, ticks);
        BREAKS.set(Some(breaks));
    }
}

/// Ends the debugging of a playback, and gives the user's breakpoints back. It says so if a
/// condition was never met. A second call does nothing.
pub(super) fn finish() {
    let Some(mut breaks) = BREAKS.take() else {
        return;
    };
    breaks.resume_breakpoints();
    breaks.end_stepping();
    if let Some(overlay) = breaks.overlay {
        overlay.remove();
    }
    match breaks.progress {
        Progress::AtError(_, Breakpoint { file, line }) => {
            EngineDebugger::singleton().remove_breakpoint(line, &file);
        }
        Progress::ToCondition(condition) => match condition.unanswered() {
            Some(cause) => godot_error!("SReplay: the condition cannot be evaluated: {cause}"),
            None => godot_print!("SReplay: the condition never held."),
        },
        _ => {}
    }
}

impl Breaks {
    /// Moves [`Progress`] on, when so many `ticks` have run.
    fn follow(&mut self, this: &mut Gd<SReplayNode>, ended: Ended, ticks: u32) {
        // The editor sends its breakpoints again once it is connected.
        self.suspend_breakpoints();
        // A label is redrawn late, so it gets the coming tick's text while the last frame is made.
        if let Some(overlay) = &mut self.overlay {
            overlay.show(ticks);
        }
        let is_lockstep = (this.state().playback_run())
            .is_some_and(|run| run.session.view().replay().environment.lockstep);
        match &mut self.progress {
            Progress::ToError(..) if ended == Ended::Frame || !is_lockstep => self.arm_error(ticks),
            Progress::AtError(last, Breakpoint { file, line }) if ticks > *last => {
                EngineDebugger::singleton().remove_breakpoint(*line, &*file);
                self.progress = Progress::Done;
            }
            Progress::ToCondition(condition) if ticks > 0 => {
                if !condition.holds(&this.get_tree()) {
                    return;
                }
                godot_print!("SReplay: the condition holds after tick {}.", ticks - 1);
                if let Some(run) = this.state().playback_run() {
                    run.session.break_at(ticks.into());
                }
                self.progress = Progress::ToTick(ticks);
                perform_requests(this);
            }
            &mut Progress::StepHeld(tick) => {
                ask_for_step();
                self.progress = Progress::Stepping(tick);
            }
            &mut Progress::Stepping(tick) if ticks > tick && ended == Ended::Frame => {
                let has_not_stopped = self.end_stepping();
                if has_not_stopped {
                    godot_print!("SReplay: paused after tick {tick}, in which no script ran.");
                    driver::set_playback_rate(this, 0);
                }
            }
            _ => {}
        }
    }

    /// Puts a breakpoint on the error's line, if its tick is the next. The same line may well have
    /// run without fault before.
    fn arm_error(&mut self, ticks: u32) {
        let Progress::ToError(tick, breakpoint) = &self.progress else {
            return;
        };
        if ticks < *tick {
            return;
        }
        let (last, breakpoint) = (tick + 1, breakpoint.clone());
        self.arrive();
        let mut debugger = EngineDebugger::singleton();
        self.progress = Progress::Done;
        // One of the user's own on that line does the work, and must not be removed afterwards.
        if !debugger.is_breakpoint(breakpoint.line, &breakpoint.file) {
            debugger.insert_breakpoint(breakpoint.line, &breakpoint.file);
            self.progress = Progress::AtError(last, breakpoint);
        }
    }

    /// Has the debugger stop on the first line of the game's that runs in `tick`.
    fn step_into_game(&mut self, this: &mut Gd<SReplayNode>, tick: u32) {
        self.arrive();
        if !EngineDebugger::singleton().is_active() {
            godot_print!("SReplay: paused at tick {tick}, as no debugger is attached.");
            self.progress = Progress::Done;
            return driver::set_playback_rate(this, 0);
        }
        if let Some(overlay) = &mut self.overlay {
            overlay.suspend_viewers();
        }
        ask_for_step();
        self.progress = Progress::Stepping(tick);
    }

    /// Gives the user's breakpoints back, and draws the game: a seek draws little, and the debugger
    /// freezes whatever the window shows.
    fn arrive(&mut self) {
        self.resume_breakpoints();
        if self.overlay.as_ref().is_some_and(Overlay::is_shown) {
            RenderingServer::singleton().force_draw();
        }
    }

    /// Lets the viewers run again. Returns whether the step was never taken.
    fn end_stepping(&mut self) -> bool {
        if !matches!(self.progress, Progress::Stepping(_) | Progress::StepHeld(_)) {
            return false;
        }
        self.progress = Progress::Done;
        if let Some(overlay) = &mut self.overlay {
            overlay.resume_viewers();
        }
        cancel_step()
    }

    /// Takes the user's breakpoints off, so that the seek does not stop at each.
    fn suspend_breakpoints(&self) {
        for Breakpoint { file, line } in &self.suspended {
            if EngineDebugger::singleton().is_breakpoint(*line, file) {
                EngineDebugger::singleton().remove_breakpoint(*line, file);
            }
        }
    }

    /// Puts them back, for good.
    fn resume_breakpoints(&mut self) {
        for Breakpoint { file, line } in self.suspended.drain(..) {
            EngineDebugger::singleton().insert_breakpoint(line, &file);
        }
    }
}
