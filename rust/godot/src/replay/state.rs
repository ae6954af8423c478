//! All that the autoload knows.
//!
//! It is reached through `WithState`, for as short a time as possible, and never while a script
//! runs.

use std::rc::Rc;

use ghost_core::replay::session::FULL_RATE;
use ghost_core::verify::VerifyProgress;
use godot::classes::{Engine, EngineDebugger, Input};
use godot::prelude::*;

use super::guards::Guards;
use super::hook_nodes::Closing;
use super::input::buttons::HeldButtons;
use super::input::corrections;
use super::input::injector::Injector;
use super::input::listeners::Listeners;
use super::playback_run::PlaybackRun;
use super::recording::SReplayRecording;
use super::recording_run::RecordingRun;
use super::session_engine::SessionEngine;
use crate::engine::gdext::input_calls::InputFfi;
use crate::scene::Loans;

/// `SReplay.Mode`. Scripts get the discriminants, so the order of the variants is public.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Off,
    Recording,
    Replaying,
}

/// What the autoload is doing, with all that it takes.
#[derive(Debug)]
pub(super) enum Activity {
    Off,
    Recording(Box<RecordingRun>),
    Playing(Box<PlaybackRun>),
}

/// What the autoload keeps, during sessions and between them.
pub(super) struct AutoloadState {
    /// The tick of the desync that was last reported, or -1.
    pub desync_tick: i64,
    /// The property of that name, which each new playback takes over.
    pub resync_snapshots: bool,
    pub activity: Activity,
    /// `SReplay.recording`: the one being made, or the one that `play()` plays.
    pub recording: Option<Gd<SReplayRecording>>,
    /// In quarters of normal speed, so 0 is a pause. It is kept from one playback to the next.
    pub playback_rate: u32,
    /// Direct calls of the engine's methods that are needed many times in a tick.
    pub calls: InputFfi,
    /// The singleton, kept so that a poll need not look it up.
    pub input: Gd<Input>,
    /// The nodes that have `_sreplay_input`. They are followed between sessions too.
    pub listeners: Listeners,
    /// Followed at all times, as a recording may start while the player holds something.
    pub held_buttons: HeldButtons,
    /// [`corrections::MARK`], made once.
    pub correction_meta: StringName,
    /// The hidden nodes that stand at fixed places in the tree's order: the first, the one before
    /// the scene, and the last. It is empty until the main scene is ready, or a tick or frame
    /// begins.
    pub hook_nodes: Vec<Gd<Node>>,
    /// What tells a session that a tick or a frame is over. It is made when it is first needed, and
    /// dropped with the session.
    pub closing: Option<Closing>,
    /// Whether the event that is entering the tree must reach no node.
    pub swallows_event: bool,
    /// The engine's count of the last tick whose `_physics_process` calls began.
    pub begun_tick: u64,
    /// Whether the process has yet to run its first tick or frame.
    pub is_booting: bool,
    /// Whether the run belongs to the command line, so that the game cannot end it.
    pub is_commanded: bool,
    /// Whether `--sreplay-record` could not write all of the run, so that the game exits with 1.
    pub has_lost_recording: bool,
    /// Whether a debugger is attached, which can suspend the game.
    pub has_debugger: bool,
    /// Whether the debugger had the game suspended at the last hook.
    pub is_suspended: bool,
    /// The master bus's sound, while a seek has muted it.
    pub silence: Loans,
    /// Whether `--sreplay-trace` was given.
    pub is_tracing: bool,
    /// How far `--sreplay-verify` has come. It outlasts the playback, which may end before the
    /// verdict is due.
    pub verification: VerifyProgress,
}

impl AutoloadState {
    pub fn new() -> Self {
        let engine = Engine::singleton();
        Self {
            desync_tick: -1,
            resync_snapshots: false,
            activity: Activity::Off,
            recording: None,
            playback_rate: FULL_RATE,
            calls: InputFfi::new(),
            input: Input::singleton(),
            listeners: Listeners::new(),
            held_buttons: HeldButtons::default(),
            correction_meta: corrections::MARK.into(),
            hook_nodes: Vec::new(),
            closing: None,
            swallows_event: false,
            begun_tick: engine.get_physics_frames(),
            is_booting: engine.get_process_frames() == 0 && engine.get_physics_frames() == 0,
            is_commanded: false,
            has_lost_recording: false,
            has_debugger: EngineDebugger::singleton().is_active(),
            is_suspended: false,
            silence: Loans::default(),
            is_tracing: false,
            verification: VerifyProgress::Off,
        }
    }

    pub fn mode(&self) -> Mode {
        match self.activity {
            Activity::Off => Mode::Off,
            Activity::Recording(_) => Mode::Recording,
            Activity::Playing(_) => Mode::Replaying,
        }
    }

    /// The tick under way, or between ticks the next one.
    pub fn tick(&self) -> u32 {
        match &self.activity {
            Activity::Off => 0,
            Activity::Recording(run) => run.session.tick(),
            Activity::Playing(run) => run.session.tick(),
        }
    }

    /// The running session, if it is a recording.
    pub fn recording_run(&mut self) -> Option<&mut RecordingRun> {
        match &mut self.activity {
            Activity::Recording(run) => Some(run),
            _ => None,
        }
    }

    /// The running session, if it is a playback.
    pub fn playback_run(&mut self) -> Option<&mut PlaybackRun> {
        match &mut self.activity {
            Activity::Playing(run) => Some(run),
            _ => None,
        }
    }

    /// The engine as the running session sees it, of either kind.
    pub fn session_engine(&mut self) -> Option<&mut SessionEngine> {
        match &mut self.activity {
            Activity::Off => None,
            Activity::Recording(run) => Some(&mut run.engine),
            Activity::Playing(run) => Some(&mut run.engine),
        }
    }

    /// The guards of the session, to be called once the state is let go.
    pub fn guards(&mut self) -> Option<Rc<Guards>> {
        self.session_engine().map(|it| Rc::clone(&it.guards))
    }

    /// There is one only while an unchanged game is played.
    pub fn injector(&mut self) -> Option<&mut Injector> {
        self.session_engine()?.injector.as_mut()
    }

    /// Begins or ends a session, and returns the old activity. Set `activity` only through this,
    /// since the hook nodes must process only while it is not `Off`.
    pub fn replace_activity(&mut self, activity: Activity) -> Activity {
        let old = std::mem::replace(&mut self.activity, activity);
        self.update_hook_nodes();
        old
    }

    /// Lets the hook nodes process as far as the session needs them.
    pub fn update_hook_nodes(&mut self) {
        let is_on = self.mode() != Mode::Off;
        if !is_on {
            self.closing = None;
        }
        // Only a recording cares what ran before the scene's nodes, and in frames only an unchanged game's.
        let is_recording = self.mode() == Mode::Recording;
        let is_recording_game = self
            .recording_run()
            .is_some_and(|run| run.session.recorder().environment().unchanged_game);
        // The first node is never processed, and only takes notifications.
        let [_, before_scene, last] = &mut self.hook_nodes[..] else {
            return;
        };
        for (node, ticks, frames) in [
            (before_scene, is_recording, is_recording_game),
            (last, is_on, is_on),
        ] {
            if node.is_instance_valid() {
                node.set_physics_process(ticks);
                node.set_process(frames);
            }
        }
    }
}
