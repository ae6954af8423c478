//! What scripts call to record, play and seek.

use ghost_core::replay::Replay;
use godot::classes::InputEvent;
use godot::global::Error;
use godot::prelude::*;

use super::node::{FASTEST_RATE, Mode, SReplayNode, Session};
use super::play::{PlaySession, Purpose};
use super::record::RecordOptions;
use super::{Deck, SReplayRecording, events, settings};
use crate::engine::files::{self, Failure};
use crate::engine::variant::{to_gstring, to_value, to_variant};

/// Logs a call that the script should not have made.
fn misuse(method: &str, result: Result<(), Failure>) -> Error {
    result.map_or_else(
        |failure| {
            godot_error!("SReplay.{method}(): {}.", to_gstring(&failure.message));
            failure.code
        },
        |()| Error::OK,
    )
}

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

fn snapshot_plan(
    get_state: &Variant,
    length: i64,
    snapshot_period: f64,
) -> Result<RecordOptions, Failure> {
    if length < 0 || !snapshot_period.is_finite() || snapshot_period <= 0.0 {
        return Err(invalid(
            "length must be 0 or more, and snapshot_period more than 0",
        ));
    }
    Ok(RecordOptions {
        get_state: optional_callable("get_state", get_state)?,
        length: length as usize,
        snapshot_period,
        ..RecordOptions::default()
    })
}

#[godot_api(secondary)]
impl SReplayNode {
    #[func(gd_self)]
    fn _record(this: Gd<Self>, get_state: Variant, length: i64, snapshot_period: f64) -> Error {
        Deck::new(this).start("record", |deck| {
            deck.start_recording(snapshot_plan(&get_state, length, snapshot_period)?)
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
        let mut deck = Deck::new(this);
        if deck.with(|node| node.is_commanded) {
            // The command line's session goes on, and the scene change is part of it.
            return deck.tree().change_scene_to_file(&path);
        }
        deck.start("record_scene", |deck| {
            let plan = snapshot_plan(&get_state, length, snapshot_period)?;
            if plan.length > 0 && plan.get_state.is_none() {
                return Err(invalid(
                    "a length needs get_state, since the scene's start is dropped",
                ));
            }
            let scene = Deck::scene_to_record(&path.to_string())?;
            deck.start_recording(RecordOptions { scene, ..plan })
        })
    }

    /// Records a game that does not use `SReplay`, as `--sreplay-record` does: loads the scene at
    /// `path`, by default the main scene, and records all that reaches `Input`, the GUI and
    /// `_input`. Moving physics bodies are checked on every tick.
    #[func(gd_self)]
    fn record_game(this: Gd<Self>, #[opt(default = "")] path: GString) -> Error {
        Deck::new(this).start("record_game", |deck| {
            let path = if path.is_empty() {
                settings::main_scene()
            } else {
                path.to_string()
            };
            deck.start_recording(RecordOptions {
                scene: Deck::scene_to_record(&path)?,
                unchanged_game: true,
                ..RecordOptions::default()
            })
        })
    }

    #[func(gd_self)]
    fn _play(this: Gd<Self>, apply_state: Variant) -> Error {
        Deck::new(this).start("play", |deck| {
            let apply_state = optional_callable("apply_state", &apply_state)?;
            let recording = deck.with(|node| node.recording.clone()).ok_or_else(|| {
                Failure::new(
                    Error::ERR_UNCONFIGURED,
                    "record something, or set SReplay.recording, first",
                )
            })?;
            let replay = recording.bind().replay();
            let replay = replay.unwrap_or_else(|_| recording.bind().input());
            deck.start_playing(replay, apply_state, Purpose::Script)
        })
    }

    /// Ends recording or playback at once, and puts back every engine setting that it changed. A
    /// tick that is under way is the recording's last.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        let mut deck = Deck::new(this);
        if !deck.with(|node| node.is_commanded) {
            deck.stop();
        }
    }

    /// Goes back to tick 0: `seek(0)`.
    #[func(gd_self)]
    fn restart(this: Gd<Self>) {
        Deck::new(this).steer("restart", |session| session.seek(0, true));
    }

    /// Goes to where `tick` ticks have run, silently and at speed, then emits `seek_finished`. It
    /// restores the snapshot before that tick, or else reloads the recording's scene, and runs
    /// forward. With `play_until` off it stops at the snapshot.
    #[func(gd_self)]
    fn seek(this: Gd<Self>, tick: i64, #[opt(default = true)] play_until: bool) {
        Deck::new(this).steer("seek", |session| session.seek(tick, play_until));
    }

    /// Pauses playback and moves by `ticks`, backwards if negative, then emits `seek_finished`.
    #[func(gd_self)]
    fn step(this: Gd<Self>, #[opt(default = 1)] ticks: i64) {
        let mut deck = Deck::new(this);
        let step = |session: &mut PlaySession| {
            session.seek(i64::from(session.destination()).saturating_add(ticks), true);
        };
        if deck.steer("step", step) {
            deck.set_playback_rate(0);
        }
    }

    /// Seeks to `tick` and stops in Godot's debugger just before that tick's `_physics_process`
    /// calls. Without a debugger it pauses playback there.
    #[func(gd_self)]
    fn break_at(this: Gd<Self>, tick: i64) {
        Deck::new(this).steer("break_at", |session| session.break_at(tick));
    }

    /// Returns `true` from a call of `seek()` until `seek_finished`.
    #[func]
    fn is_seeking(&self) -> bool {
        matches!(&self.session, Session::Playing(session) if session.is_seeking())
    }

    /// Writes the running recording to a file twice a second, so that after a crash it plays up to
    /// then. `stop()` completes the file.
    #[func(gd_self)]
    fn stream_to(this: Gd<Self>, path: GString) -> Error {
        match Deck::new(this).recording(|session| session.stream_to(path)) {
            Some(Err(failure)) if failure.code != Error::ERR_UNAVAILABLE => failure.code,
            Some(result) => misuse("stream_to", result),
            None => misuse(
                "stream_to",
                Err(Failure::new(
                    Error::ERR_UNCONFIGURED,
                    "start recording first",
                )),
            ),
        }
    }

    /// Saves the last `seconds` of `recording`, and goes on recording. The file starts at the
    /// snapshot before them. Without snapshots it holds the whole run, and playing it seeks to them.
    #[func(gd_self)]
    fn save_last(this: Gd<Self>, path: GString, seconds: f64) -> Error {
        Deck::new(this.clone()).replay_so_far();
        let Some(recording) = this.bind().recording.clone() else {
            return Error::ERR_UNCONFIGURED;
        };
        let replay = recording.bind().replay();
        let saved = replay.and_then(|replay| save_last(&replay, &path, seconds));
        recording.bind().error_message.report(saved)
    }

    /// Returns `value`, or while replaying what it was in the recording. Use it for whatever is not
    /// input and would differ: the clock, the network, a camera that idle code turns. It takes any
    /// plain value, any number of times in a tick, and stores a copy.
    #[func(gd_self)]
    fn capture(this: Gd<Self>, key: StringName, value: Variant) -> Variant {
        let mut deck = Deck::new(this);
        let answer = deck.with(|node| node.exchange(&key, value, true));
        deck.report_desync();
        answer
    }

    /// Stores a two-byte fingerprint of `value`. While replaying, the first one that differs emits
    /// `desync_detected`. Calls from idle code are ignored.
    #[func(gd_self)]
    fn check(this: Gd<Self>, key: StringName, value: Variant) {
        let mut deck = Deck::new(this);
        if deck.mode() == Mode::Off {
            return;
        }
        match to_value(&value) {
            Ok(value) => deck.with(|node| match &mut node.session {
                Session::Off => {}
                Session::Recording(session) => session.check(&key, &value),
                Session::Playing(session) => session.check(&key, &value),
            }),
            Err(error) => godot_error!("SReplay.check(\"{key}\"): {error}."),
        }
        deck.report_desync();
    }

    /// Returns `true` if a recording can hold the event, as it can all of Godot's own kinds.
    #[func]
    fn is_compatible_input_event(&self, event: Option<Gd<InputEvent>>) -> bool {
        event.is_some_and(|event| events::kind_of(&event).is_some())
    }

    #[func]
    fn _is_playing_game(&self) -> bool {
        matches!(&self.session, Session::Playing(session) if session.is_unchanged_game())
    }

    #[func]
    fn _is_injecting(&self) -> bool {
        matches!(&self.session, Session::Playing(session) if session.is_injecting())
    }

    #[func]
    fn _get_mode(&self) -> i64 {
        self.mode() as i64
    }

    #[func]
    fn _get_playback_rate(&self) -> i64 {
        self.playback_rate.into()
    }

    #[func(gd_self)]
    fn _set_playback_rate(this: Gd<Self>, rate: i64) {
        match u32::try_from(rate) {
            Ok(rate @ 0..=FASTEST_RATE) => Deck::new(this).set_playback_rate(rate),
            _ => godot_error!(
                "SReplay.playback_rate must be from 0 to {FASTEST_RATE}; use SReplay.Rate."
            ),
        }
    }

    #[func(gd_self)]
    fn _get_recording(this: Gd<Self>) -> Option<Gd<SReplayRecording>> {
        let mut deck = Deck::new(this);
        deck.replay_so_far();
        deck.with(|node| node.recording.clone())
    }

    #[func]
    fn _set_recording(&mut self, recording: Option<Gd<SReplayRecording>>) {
        match (self.mode(), recording) {
            (Mode::Recording, _) => {
                godot_error!("SReplay.recording cannot be set while recording; call stop() first.")
            }
            (_, Some(recording)) => self.recording = Some(recording),
            // What a refused dictionary gives must not cost the recording that is there.
            (_, None) => {}
        }
    }
}

fn save_last(replay: &Replay, path: &GString, seconds: f64) -> Result<(), Failure> {
    if seconds.is_nan() || seconds <= 0.0 || replay.ticks() == 0 {
        return Err(invalid(
            "there is nothing to save: no seconds, or no tick yet",
        ));
    }
    let ticks = (seconds * f64::from(replay.environment.tick_rate)).ceil() as u32;
    files::write(path, &replay.last(ticks)?.to_bytes(&files::limits())?)
}

impl SReplayNode {
    /// Stores `value`, or swaps it for the stored one. A replay that lacks a `required` one desyncs.
    pub(super) fn exchange(&mut self, key: &StringName, value: Variant, required: bool) -> Variant {
        match &mut self.session {
            Session::Off => value,
            Session::Recording(session) => {
                match to_value(&value) {
                    Ok(copy) => session.capture(key, copy),
                    Err(error) => godot_error!("SReplay.capture(\"{key}\"): {error}."),
                }
                value
            }
            Session::Playing(session) => match session.capture(key, required) {
                Some(recorded) => typed_like(to_variant(&recorded), &value),
                None => value,
            },
        }
    }
}

/// A file has no typed arrays or dictionaries, and a script's variable may need one.
fn typed_like(recorded: Variant, live: &Variant) -> Variant {
    let is_container = matches!(
        live.get_type(),
        VariantType::ARRAY | VariantType::DICTIONARY
    );
    if !is_container
        || live.get_type() != recorded.get_type()
        || !live.call("is_typed", &[]).booleanize()
    {
        return recorded;
    }
    let typed = live.call("duplicate", &[]);
    typed.call("assign", &[recorded]);
    typed
}

impl Deck {
    pub fn require_off(&self) -> Result<(), Failure> {
        let cause = match self.mode() {
            Mode::Off if self.node.is_inside_tree() => return Ok(()),
            Mode::Off => "the autoload is not in the tree yet; call it from _ready or later",
            Mode::Recording => "it is recording already; call stop() first",
            Mode::Replaying => "it is replaying already; call stop() first",
        };
        Err(Failure::new(Error::ERR_BUSY, cause))
    }

    pub fn stop(&mut self) {
        let old = self.mode();
        self.with(|node| node.is_commanded = false);
        match self.set_session(Session::Off) {
            Session::Off => return,
            Session::Recording(session) => self.finish_recording(*session),
            Session::Playing(session) => self.finish_playing(*session),
        }
        self.emit("mode_changed", vslice![old as i64, Mode::Off as i64]);
    }

    /// A game that records itself is not at fault when the command line has got there first.
    fn start(
        &mut self,
        method: &str,
        start: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Error {
        match self.with(|node| node.is_commanded) {
            true => Error::ERR_BUSY,
            false => misuse(method, start(self)),
        }
    }

    fn steer(&mut self, method: &str, steer: impl FnOnce(&mut PlaySession)) -> bool {
        let steered = self.playing(steer);
        let not_playing = || Failure::new(Error::ERR_UNCONFIGURED, "call play() first");
        misuse(method, steered.ok_or_else(not_playing)) == Error::OK
    }
}
