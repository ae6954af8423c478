//! Running a test or a shrink in other processes of this game, for the editor and for test
//! frameworks.
//!
//! A test framework waits for its result. The editor must not, so it starts a task on a thread and
//! polls it on each frame. That thread calls nothing of the engine's: paths are resolved and files
//! read before it starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ghost_core::debug::InputPlan;
use ghost_core::replay::Replay;
use ghost_debug::shrink::{Aim, Search};
use ghost_debug::{Game, Runner};
use godot::classes::{Os, ProjectSettings};
use godot::prelude::*;
use parking_lot::Mutex;

use crate::engine::background::BackgroundTask;
use crate::engine::files::Failure;
use crate::engine::variant::to_gstring;
use crate::replay::recording::SReplayRecording;

/// The editor has a button that stops a search, so this only keeps a forgotten one from going on.
const LONGEST_SHRINK: Duration = Duration::from_secs(600);

/// The editor's one task.
static TASK: Mutex<Option<Task>> = Mutex::new(None);

/// The lines that tell the user how a task went, which is an error if it went badly.
type Report = Result<String, String>;

/// A test or a shrink that is under way.
struct Task {
    work: BackgroundTask<Report>,
    /// The line that the panel shows meanwhile.
    status: Arc<Mutex<String>>,
    /// Its runner's flag. Setting it has the task end with what it has so far.
    stop: Arc<AtomicBool>,
}

/// This very game: the project in the editor's program, or else the exported one.
pub(in crate::replay) fn this_game() -> Game {
    let os = Os::singleton();
    Game {
        program: os.get_executable_path().to_string().into(),
        project: os
            .has_feature("editor")
            .then(|| system_path(&"res://".into())),
    }
}

fn runner() -> Runner {
    Runner::new(this_game())
}

/// A `res://` or `user://` path as another process can open it.
fn system_path(path: &GString) -> PathBuf {
    ProjectSettings::singleton()
        .globalize_path(path)
        .to_string()
        .into()
}

/// Runs a test and waits for it. Returns why it failed, or an empty string if it passed.
pub(super) fn run_test(path: &GString) -> String {
    test(&runner(), &system_path(path))
        .err()
        .unwrap_or_default()
}

/// Runs a test to its end, and words the outcome.
fn test(runner: &Runner, path: &Path) -> Report {
    let outcome = ghost_debug::test::run(runner, path);
    let has_passed = outcome.failures.is_empty();
    let mut lines = [outcome.failures, outcome.caveats].concat();
    if has_passed {
        lines.insert(0, format!("Passed, in {} ticks.", outcome.ticks));
    }
    lines.extend((outcome.failed_replay).map(|it| format!("Its run is in {}", it.display())));
    match has_passed {
        true => Ok(lines.join("\n")),
        false => Err(lines.join("\n")),
    }
}

/// Makes the test at `path` the editor's task.
pub(super) fn start_test(path: &GString) {
    let path = system_path(path);
    start(move |runner, _| test(runner, &path));
}

/// Makes it the editor's task to shrink the replay at `path`. With an empty `expression`, its first
/// error is kept.
pub(super) fn start_shrink(path: &GString, output: &GString, expression: &GString) {
    let (replay, output) = (SReplayRecording::read(path), system_path(output));
    let expression = (!expression.is_empty()).then(|| expression.to_string());
    start(move |runner, status| {
        let replay = replay.map_err(|failure| failure.message)?;
        shrink(runner, &replay, expression.as_deref(), &output, status)
    });
}

/// Searches for the least input that still has the replay's first problem, or still makes
/// `expression` hold. It writes the best run to `output`, also after a stop or a failure on the
/// way.
fn shrink(
    runner: &Runner,
    replay: &Replay,
    expression: Option<&str>,
    output: &Path,
    status: &Mutex<String>,
) -> Report {
    let aim = expression.map_or(Aim::FirstProblem, Aim::Holds);
    let mut search = Search::begin(runner, replay, aim).map_err(|it| it.to_string())?;
    let shrunk = search.shrink(runner, Instant::now() + LONGEST_SHRINK, |progress| {
        *status.lock() = progress.to_string();
    });
    let saved = ghost_save::replace(output, &search.best.recording[..]);
    saved.map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    let advice = match shrunk.map_err(|it| it.to_string())?.has_finished {
        true => "",
        false => " Shrink that again, and it may find fewer.",
    };
    let (steps, ticks) = (search.steps().len(), search.best.plan.ticks);
    Ok(format!("Shrunk to {steps} steps in {ticks} ticks.{advice}"))
}

/// Begins a task, in place of any other. `work` gets the line of status to fill.
fn start(work: impl FnOnce(&Runner, &Mutex<String>) -> Report + Send + 'static) {
    end_task();
    let (runner, status) = (runner(), Arc::new(Mutex::new(String::new())));
    *TASK.lock() = Some(Task {
        stop: runner.stop.clone(),
        status: status.clone(),
        work: BackgroundTask::start(move || work(&runner, &status)),
    });
}

/// How the task stands: `text`, and once it is over `succeeded` too. The result is given only once,
/// and after that the dictionary is empty, as it is whenever there is no task.
pub(super) fn poll_task() -> VarDictionary {
    let mut task = TASK.lock();
    if let Some(over) = task.take_if(|it| it.work.is_done()) {
        let report = over.work.finish();
        let (succeeded, text) = (report.is_ok(), report.unwrap_or_else(|cause| cause));
        return vdict! { "text" => &to_gstring(&text), "succeeded" => succeeded };
    }
    let status = task.as_ref().map(|it| to_gstring(&it.status.lock()));
    status.map_or_else(VarDictionary::new, |text| vdict! { "text" => &text })
}

/// Has the task end with what it has so far.
pub(super) fn stop_task() {
    if let Some(task) = &*TASK.lock() {
        task.stop.store(true, Ordering::Relaxed);
    }
}

/// Stops the task, and waits for it. Its thread must not outlive the library.
pub(in crate::replay) fn end_task() {
    stop_task();
    // Dropping the task joins its thread.
    TASK.lock().take();
}

/// All that the Runs panel shows of a file. `run.gd` says what the rows hold.
pub(super) fn describe(path: &GString) -> Result<VarDictionary, Failure> {
    let replay = SReplayRecording::read(path)?;
    let environment = &replay.environment;
    let (mut entries, mut steps) = (VarArray::new(), VarArray::new());
    for entry in ghost_debug::entries_of(&replay) {
        entries.push(&vdict! {
            "tick" => entry.tick,
            "kind" => entry.kind.label(),
            "text" => &to_gstring(&entry.text),
            "file" => &to_gstring(&entry.file),
            "line" => entry.line,
        });
    }
    let plan = InputPlan::of(&replay)?;
    let described = plan.describe(&environment.bindings, environment.tick_rate);
    for (gesture, (tick, text)) in plan.gestures().iter().zip(described) {
        steps.push(&vdict! {
            "tick" => tick,
            "kind" => if gesture.control.is_some() { "input" } else { "pointer" },
            "text" => &to_gstring(&text),
            "until" => gesture.to,
        });
    }
    Ok(vdict! {
        "ticks" => replay.ticks(),
        "tick_rate" => environment.tick_rate,
        "scene" => &to_gstring(&environment.scene),
        "starts_at_boot" => environment.starts_at_boot,
        "is_deaf" => replay.journal.is_deaf,
        "entries" => &entries,
        "steps" => &steps,
    })
}
