//! The arguments that any game takes after `--`.

use std::sync::Arc;

use ghost_core::replay::{Draw, Environment};
use godot::classes::{Engine, Os};
use godot::prelude::*;

use super::play::{Findings, Purpose};
use super::record::{self, RecordOptions};
use super::{Deck, SReplayRecording, stage};
use crate::engine::files::Failure;

/// The value of `--sreplay-NAME=VALUE`.
fn argument(name: &str) -> Option<GString> {
    let prefix = format!("--sreplay-{name}=");
    let arguments = Os::singleton().get_cmdline_user_args();
    let value = |it: &GString| it.to_string().strip_prefix(&prefix).map(GString::from);
    arguments.as_slice().iter().find_map(value)
}

/// A file's path. The engine changes to the project's folder, so a relative one is taken from
/// where the shell was.
fn path(name: &str) -> Option<GString> {
    let path = argument(name)?;
    let folder = Os::singleton().get_environment("PWD");
    match path.is_relative_path() && !path.is_empty() && !folder.is_empty() {
        true => Some(folder.path_join(&path)),
        false => Some(path),
    }
}

/// Seeds the global generator before the main scene is made, as its member variables may draw from
/// it. Returns the seed for `--sreplay-record`.
pub(super) fn seed_early() -> Option<u64> {
    let seed = match path("play").or_else(|| path("verify")) {
        Some(path) => SReplayRecording::read(&path).ok()?.environment.seed,
        None => argument("record").and_then(|_| record::new_seed()),
    };
    let environment = Environment {
        seed,
        ..Environment::default()
    };
    stage::reseed(environment.seed_for(0, Draw::Scene));
    seed
}

impl Deck {
    /// Starts what the command line asks for, before the main scene enters the tree.
    pub fn obey_command_line(&mut self) {
        let started = if let Some(path) = path("verify") {
            crate::replay::verify::start(self.node.clone(), path);
            Ok(())
        } else if let Some(path) = path("play") {
            self.play_file(&path)
        } else if let Some(path) = path("record") {
            self.record_to(path)
        } else {
            return;
        };
        match started {
            Ok(()) => self.with(|node| node.is_commanded = node.mode() != super::Mode::Off),
            Err(failure) => {
                self.stop();
                godot_error!(
                    "SReplay: {}",
                    crate::engine::variant::to_gstring(&failure.message)
                );
                self.tree().quit_ex().exit_code(1).done();
            }
        }
    }

    fn record_to(&mut self, path: GString) -> Result<(), Failure> {
        let scene = self.tree().get_current_scene();
        let scene = scene.map(|scene| scene.get_scene_file_path().to_string());
        let plan = RecordOptions {
            scene: (scene.unwrap_or_default(), None),
            unchanged_game: true,
            seed: self.with(|node| node.early_seed),
            ..RecordOptions::default()
        };
        self.start_recording(plan)?;
        self.boot_with_a_frame();
        self.recording(|session| session.stream_to(path))
            .unwrap_or(Ok(()))
    }

    fn play_file(&mut self, path: &GString) -> Result<(), Failure> {
        let replay = Arc::new(SReplayRecording::read(path)?);
        if replay.incomplete {
            godot_print!("SReplay: {path} is incomplete: its game crashed or was killed.");
        }
        let recording = SReplayRecording::wrap(Arc::clone(&replay));
        self.with(|node| node.recording = Some(recording));
        self.start_playing(replay, None, Purpose::CommandLine)?;
        if let Some(tick) = argument("break") {
            let tick = tick.to_string().parse::<u32>().map_err(|_| {
                let cause = format!("--sreplay-break needs a tick number, not \"{tick}\"");
                Failure::new(godot::global::Error::ERR_INVALID_PARAMETER, cause)
            })?;
            self.playing(|session| session.break_at(tick.into()));
        }
        Ok(())
    }

    /// Says how it went. With a window the player takes over; without one there is no player.
    pub fn end_command_line_play(&mut self, findings: &Findings, ticks: u32) {
        match &findings.desync {
            Some(desync) => godot_print!(
                "SReplay: played {ticks} ticks; desync at tick {}: {}",
                desync.tick,
                crate::engine::variant::to_gstring(&desync.key)
            ),
            None => godot_print!(
                "SReplay: played {ticks} ticks; {} checks matched",
                findings.checks
            ),
        }
        if stage::is_headless() {
            let code = findings.desync.is_some().into();
            self.tree().quit_ex().exit_code(code).done();
            self.tree().set_pause(true);
        } else {
            self.stop();
        }
    }

    /// Whether a game's first tick comes before its first idle frame, and so before the calls that
    /// its `_ready` deferred, depends on the frame rate. So ticks wait for that frame; with one
    /// tick a second until then, only a slow start has any to sit out.
    pub fn boot_with_a_frame(&mut self) {
        self.with(|node| node.session.stage().map(|stage| stage.awaits_frame = true));
        let slow_down = Callable::from_object_method(&self.node, "_on_booted");
        stage::root_of(&self.tree()).connect("ready", &slow_down);
    }

    pub fn slow_first_frame(&mut self) {
        // Real events come before the first frame.
        self.plant_posts();
        self.unbind_new();
        let mut engine = Engine::singleton();
        self.with(|node| node.rate_after_boot = Some(engine.get_physics_ticks_per_second()));
        engine.set_physics_ticks_per_second(1);
    }

    pub fn end_boot(&mut self) {
        let rate = self.with(|node| {
            node.is_booting = false;
            node.rate_after_boot.take()
        });
        if let Some(rate) = rate {
            Engine::singleton().set_physics_ticks_per_second(rate);
        }
    }
}
