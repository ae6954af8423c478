//! What scripts call to record, play and seek.
//!
//! The methods that begin with `_` are for the autoload's script, which declares what the extension
//! cannot: optional callables, and properties whose type is an enum.
//!
//! While the command line owns the session, the game can neither start another nor stop it. A game
//! that records itself therefore also runs under `--sreplay-record` and `--sreplay-play`.

use ghost_core::replay::Replay;
use ghost_core::replay::session::{FASTEST_RATE, PlaySession, Purpose, SeekStop};
use godot::classes::InputEvent;
use godot::global::Error;
use godot::prelude::*;

use super::routing;
use crate::engine::files::{self, Failure};
use crate::engine::requests::perform_requests;
use crate::engine::shared_state::SharedState;
use crate::engine::variant::{to_gstring, to_value};
use crate::replay::input::events;
use crate::replay::launch::saves;
use crate::replay::node::{SReplayNode, WithState};
use crate::replay::playback_run::IfMissing;
use crate::replay::recording::SReplayRecording;
use crate::replay::start::{RecordedScene, RecordingPlan, start_playing, start_recording};
use crate::replay::state::{Activity, Mode};
use crate::replay::{driver, settings};

/// Logs a failure as a call that the script should not have made, and returns its code, or `OK`.
fn log_misuse(method: &str, result: Result<(), Failure>) -> Error {
    result.map_or_else(
        |failure| {
            godot_error!("SReplay.{method}(): {}.", to_gstring(&failure.message));
            failure.code
        },
        |()| Error::OK,
    )
}

/// Takes null, and an empty `Callable`, for none. One whose object or method is gone is an error.
/// `name` is the parameter's, for the message.
fn optional_callable(name: &str, callable: &Variant) -> Result<Option<Callable>, Failure> {
    match callable.try_to::<Callable>() {
        Ok(callable) if callable.is_valid() => Ok(Some(callable)),
        Ok(callable) if callable.is_null() => Ok(None),
        _ if callable.is_nil() => Ok(None),
        _ => Err(invalid(format!("{name} must be a valid Callable, or null"))),
    }
}

fn invalid(cause: impl Into<String>) -> Failure {
    Failure::new(Error::ERR_INVALID_PARAMETER, cause)
}

/// Checks the arguments that `record()` and `record_scene()` share, and makes a plan with no scene
/// of them. `snapshot_period` is in seconds.
fn snapshot_plan(
    get_state: &Variant,
    length: i64,
    snapshot_period: f64,
) -> Result<RecordingPlan, Failure> {
    if length < 0 || !snapshot_period.is_finite() || snapshot_period <= 0.0 {
        return Err(invalid(
            "length must be 0 or more, and snapshot_period more than 0",
        ));
    }
    Ok(RecordingPlan {
        get_state: optional_callable("get_state", get_state)?,
        length: length as usize,
        snapshot_period,
        ..RecordingPlan::default()
    })
}

/// Has `start` begin a session for the script's call of `method`, and logs its failure.
///
/// If the command line's session is running, it returns `ERR_BUSY` and logs nothing: a game that
/// records itself is not at fault when the command line has got there first.
fn start(
    mut this: Gd<SReplayNode>,
    method: &str,
    start: impl FnOnce(&mut Gd<SReplayNode>) -> Result<(), Failure>,
) -> Error {
    if !is_main_thread(method) {
        return Error::ERR_UNAVAILABLE;
    }
    if this.state().is_commanded {
        return Error::ERR_BUSY;
    }
    log_misuse(method, start(&mut this))
}

/// Whether this is the main thread, on which alone the tree and the engine's clock may be changed.
/// If not, it logs an error about `method`.
fn is_main_thread(method: &str) -> bool {
    let is_main = godot::init::is_main_thread();
    if !is_main {
        godot_error!("SReplay.{method} works on the main thread only; use call_deferred().");
    }
    is_main
}

/// Has `seek` begin a seek, and carries out the requests that follow, which can run scripts. `seek`
/// itself runs under the borrow. Returns `false`, with an error logged, if nothing is playing or
/// this is not the main thread.
fn begin_seek(
    this: &mut Gd<SReplayNode>,
    method: &str,
    seek: impl FnOnce(&mut PlaySession),
) -> bool {
    if !is_main_thread(method) {
        return false;
    }
    let begun = this
        .state()
        .playback_run()
        .map(|run| seek(&mut run.session));
    match begun {
        Some(()) => perform_requests(this),
        None => {
            _ = log_misuse(
                method,
                Err(Failure::new(Error::ERR_UNCONFIGURED, "call play() first")),
            )
        }
    }
    begun.is_some()
}

#[godot_api(secondary)]
impl SReplayNode {
    #[func(gd_self)]
    fn _record(this: Gd<Self>, get_state: Variant, length: i64, snapshot_period: f64) -> Error {
        start(this, "record", |this| {
            start_recording(this, snapshot_plan(&get_state, length, snapshot_period)?)
        })
    }

    #[func(gd_self)]
    fn _record_scene(
        this: Gd<Self>,
        path: GString,
        get_state: Variant,
        length: i64,
        snapshot_period: f64,
    ) -> Error {
        if this.state().is_commanded && godot::init::is_main_thread() {
            // This call began the recording that is about to load its scene.
            if this
                .state()
                .playback_run()
                .is_some_and(|run| run.session.is_loading_scene())
            {
                return Error::OK;
            }
            // The command line's session goes on, and the scene change is part of it.
            return this.get_tree().change_scene_to_file(&path);
        }
        start(this, "record_scene", |this| {
            let plan = snapshot_plan(&get_state, length, snapshot_period)?;
            if plan.length > 0 && plan.get_state.is_none() {
                return Err(invalid(
                    "a length needs get_state, since the scene's start is dropped",
                ));
            }
            let scene = RecordedScene::load(&path.to_string())?;
            start_recording(this, RecordingPlan { scene, ..plan })
        })
    }

    /// Records a game that does not use `SReplay`, as `--sreplay-record` does: loads the scene at
    /// `path`, by default the main scene, and records all that reaches `Input`, the GUI and
    /// `_input`. The game runs in lockstep, and its state is checked as it goes. With
    /// `store_user_files` its replay starts with the files that `user://` has now: on this machine
    /// with all, and elsewhere with those that the setting `stored_user_files` lists.
    #[func(gd_self)]
    fn record_game(
        this: Gd<Self>,
        #[opt(default = "")] path: GString,
        #[opt(default = false)] store_user_files: bool,
    ) -> Error {
        start(this, "record_game", |this| {
            let path = match path.is_empty() {
                true => settings::main_scene(),
                false => path.to_string(),
            };
            let plan = RecordingPlan {
                scene: RecordedScene::load(&path)?,
                unchanged_game: true,
                saves: store_user_files.then(saves::capture),
                ..RecordingPlan::default()
            };
            start_recording(this, plan)
        })
    }

    #[func(gd_self)]
    fn _play(this: Gd<Self>, apply_state: Variant) -> Error {
        start(this, "play", |this| {
            let apply_state = optional_callable("apply_state", &apply_state)?;
            let recording = this.state().recording.clone().ok_or_else(|| {
                let cause = "record something, or set SReplay.recording, first";
                Failure::new(Error::ERR_UNCONFIGURED, cause)
            })?;
            let replay = recording.state().replay();
            let replay = replay.unwrap_or_else(|_| recording.state().input());
            start_playing(this, replay, apply_state, Purpose::Script)
        })
    }

    /// Ends recording or playback at once, and puts back every engine setting that it changed. A
    /// tick that is under way is the recording's last.
    #[func(gd_self)]
    fn stop(mut this: Gd<Self>) {
        if is_main_thread("stop") && !this.state().is_commanded {
            saves::before_stop(&this);
            driver::stop(&mut this);
        }
    }

    /// Goes back to tick 0: `seek(0)`.
    #[func(gd_self)]
    fn restart(mut this: Gd<Self>) {
        begin_seek(&mut this, "restart", |session| {
            session.seek(0, SeekStop::AtTick)
        });
    }

    /// Goes to where `tick` ticks have run, silently and at speed, then emits `seek_finished`. It
    /// restores the snapshot before that tick, or else reloads the recording's scene, and runs
    /// forward. With `play_until` off it stops at the snapshot.
    #[func(gd_self)]
    fn seek(mut this: Gd<Self>, tick: i64, #[opt(default = true)] play_until: bool) {
        let stop = if play_until {
            SeekStop::AtTick
        } else {
            SeekStop::AtSnapshot
        };
        begin_seek(&mut this, "seek", |session| session.seek(tick, stop));
    }

    /// Pauses playback and moves by `ticks`, backwards if negative, then emits `seek_finished`.
    #[func(gd_self)]
    fn step(mut this: Gd<Self>, #[opt(default = 1)] ticks: i64) {
        let step = |session: &mut PlaySession| {
            // It counts from where a seek under way will end, so that quick steps add up.
            let tick = i64::from(session.destination()).saturating_add(ticks);
            session.seek(tick, SeekStop::AtTick);
        };
        if begin_seek(&mut this, "step", step) {
            driver::set_playback_rate(&mut this, 0);
        }
    }

    /// Seeks to `tick` and stops in Godot's debugger just before that tick's `_physics_process`
    /// calls. Without a debugger it pauses playback there.
    #[func(gd_self)]
    fn break_at(mut this: Gd<Self>, tick: i64) {
        begin_seek(&mut this, "break_at", |session| session.break_at(tick));
    }

    /// Returns `true` from a call of `seek()` until `seek_finished`.
    #[func(gd_self)]
    fn is_seeking(this: Gd<Self>) -> bool {
        matches!(&this.state().activity, Activity::Playing(run) if run.session.is_seeking())
    }

    /// Writes the running recording to a file as it goes, so that after a crash the file holds every
    /// tick that began. `stop()` completes it. If it cannot be written, the recording stops with
    /// `recording_failed`.
    #[func(gd_self)]
    fn stream_to(this: Gd<Self>, path: GString) -> Error {
        let not_recording = || Failure::new(Error::ERR_UNCONFIGURED, "start recording first");
        let opened = this.state().recording_run().map(|run| run.stream_to(path));
        match opened {
            // A file that cannot be written is no fault of the script's.
            Some(Err(failure)) if failure.code != Error::ERR_UNAVAILABLE => failure.code,
            result => log_misuse("stream_to", result.unwrap_or_else(|| Err(not_recording()))),
        }
    }

    /// Saves the last `seconds` of `recording`, and goes on recording. The file starts at the
    /// snapshot before them. Without snapshots it holds the whole run, and playing it seeks to them.
    #[func(gd_self)]
    fn save_last(this: Gd<Self>, path: GString, seconds: f64) -> Error {
        let Some(recording) = Self::_get_recording(this) else {
            return Error::ERR_UNCONFIGURED;
        };
        let replay = recording.state().replay();
        let saved = replay.and_then(|replay| save_last(&replay, &path, seconds));
        recording.state().error_message.report(saved)
    }

    /// Returns `value`, or while replaying what it was in the recording. Use it for whatever is not
    /// input and would differ: the clock, the network, a camera that idle code turns. It takes any
    /// plain value, any number of times in a tick, and stores a copy.
    #[func(gd_self)]
    fn capture(mut this: Gd<Self>, key: StringName, value: Variant) -> Variant {
        let answer = routing::capture(&mut this.state(), &key, value, IfMissing::Desync);
        driver::report_new_desync(&mut this);
        answer
    }

    /// Stores a two-byte fingerprint of `value`. While replaying, the first one that differs emits
    /// `desync_detected`. Calls from idle code are ignored.
    #[func(gd_self)]
    fn check(mut this: Gd<Self>, key: StringName, value: Variant) {
        if this.state().mode() == Mode::Off {
            return;
        }
        let value = match to_value(&value) {
            Ok(value) => value,
            Err(error) => return godot_error!("SReplay.check(\"{key}\"): {error}."),
        };
        match &mut this.state().activity {
            Activity::Off => {}
            Activity::Recording(run) => return run.check(&key, &value),
            Activity::Playing(run) => run.check(&key, &value),
        }
        driver::report_new_desync(&mut this);
    }

    /// Returns `true` if a recording can hold the event, as it can all of Godot's own kinds.
    #[func(gd_self)]
    fn is_compatible_input_event(_this: Gd<Self>, event: Option<Gd<InputEvent>>) -> bool {
        event.is_some_and(|event| events::kind_of(&event).is_some())
    }

    #[func(gd_self)]
    fn _is_playing_game(this: Gd<Self>) -> bool {
        matches!(&this.state().activity, Activity::Playing(run) if run.session.is_unchanged_game())
    }

    #[func(gd_self)]
    fn _is_injecting(this: Gd<Self>) -> bool {
        this.state().injector().is_some_and(|it| it.is_injecting())
    }

    #[func(gd_self)]
    fn _get_mode(this: Gd<Self>) -> i64 {
        this.state().mode() as i64
    }

    #[func(gd_self)]
    fn _get_playback_rate(this: Gd<Self>) -> i64 {
        this.state().playback_rate.into()
    }

    #[func(gd_self)]
    fn _set_playback_rate(mut this: Gd<Self>, rate: i64) {
        match u32::try_from(rate) {
            _ if !is_main_thread("playback_rate") => {}
            Ok(rate @ 0..=FASTEST_RATE) => driver::set_playback_rate(&mut this, rate),
            _ => godot_error!(
                "SReplay.playback_rate must be from 0 to {FASTEST_RATE}; use SReplay.Rate."
            ),
        }
    }

    #[func(gd_self)]
    fn _get_recording(this: Gd<Self>) -> Option<Gd<SReplayRecording>> {
        let mut state = this.state();
        if let Some(run) = state.recording_run() {
            // The script's object is brought up to date only when it is asked for.
            run.update_recording();
        }
        state.recording.clone()
    }

    #[func(gd_self)]
    fn _set_recording(this: Gd<Self>, recording: Option<Gd<SReplayRecording>>) {
        let mode = this.state().mode();
        match (mode, recording) {
            (Mode::Recording, _) => {
                godot_error!("SReplay.recording cannot be set while recording; call stop() first.")
            }
            (_, Some(recording)) => this.state().recording = Some(recording),
            // What a refused dictionary gives must not cost the recording that is there.
            (_, None) => {}
        }
    }
}

/// Writes the last `seconds` of `replay` to `path`, rounded up to whole ticks.
fn save_last(replay: &Replay, path: &GString, seconds: f64) -> Result<(), Failure> {
    if seconds.is_nan() || seconds <= 0.0 || replay.ticks() == 0 {
        return Err(invalid(
            "there is nothing to save: no seconds, or no tick yet",
        ));
    }
    let ticks = (seconds * f64::from(replay.environment.tick_rate)).ceil() as u32;
    files::write(path, &replay.last(ticks)?.to_bytes(&files::limits())?)
}
