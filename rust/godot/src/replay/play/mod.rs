//! Playback: starting, stopping, and the steps of the main loop.

mod clock;
mod injector;
mod pause;
mod seek;
mod session;
mod steps;

use std::sync::Arc;

use ghost_core::replay::{InputSource, Replay};
use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;

use super::node::{FASTEST_RATE, Mode, Session};
use super::stage::{self, SessionScene};
use super::{Deck, settings};
use crate::engine::files::Failure;
use crate::engine::variant::to_gstring;
pub(super) use injector::QUIET;
pub(crate) use session::Findings;
pub(super) use session::{PlaySession, Purpose};

impl Deck {
    pub fn start_playing(
        &mut self,
        replay: Arc<Replay>,
        apply_state: Option<Callable>,
        purpose: Purpose,
    ) -> Result<(), Failure> {
        self.require_off()?;
        if replay.ticks() == 0 {
            return Err(Failure::new(
                Error::ERR_UNCONFIGURED,
                "the recording holds no tick",
            ));
        }
        let environment = replay.environment.clone();
        let open = |path| settings::require_allowed(path).and_then(|()| stage::open_scene(path));
        let scene = (!environment.scene.is_empty()).then(|| open(&environment.scene));
        let scene = scene.transpose()?;
        let differences = environment.differences(&settings::environment());
        if !differences.is_empty() && purpose != Purpose::Verify {
            let shown = &differences[..differences.len().min(16)];
            godot_warn!(
                "SReplay: the replay may desync: {}.",
                to_gstring(&shown.join("; "))
            );
        }

        // A whole game is recorded from the start of its process, and is best played from there.
        let current = self.tree().get_current_scene();
        let is_loaded = self.with(|node| node.is_booting)
            && environment.unchanged_game
            && current.is_some_and(|it| it.get_scene_file_path() == environment.scene.as_str());
        self.enlist_all();
        let stage = SessionScene::new(self.tree(), environment);
        let mut session = self.with(|node| {
            node.desync_tick = -1;
            PlaySession::new(node, stage, replay, purpose)
        });
        session.apply_state = apply_state;
        session.seeking.scene = scene;
        session.start_from(0);
        if is_loaded {
            session.stage.scene_to_load = None;
        }
        match (purpose, session.replay().cue) {
            (Purpose::Verify, _) => session.rate = FASTEST_RATE,
            (_, 0) => {}
            (_, cue) => session.seek(cue.into(), true),
        }
        session.set_clock();
        let size = session.upcoming(&InputSource::WindowSize);
        self.set_session(Session::Playing(Box::new(session)));
        if is_loaded {
            self.boot_with_a_frame();
        }
        self.match_window(size);
        self.announce_mode(Mode::Off);
        Ok(())
    }

    /// Puts back all that the session changed.
    pub fn finish_playing(&mut self, mut session: PlaySession) {
        let was_seeking = session.is_seeking();
        session.seeking.unmute();
        if !session.is_finished {
            session.clock.put_back();
        }
        let (mut tree, mut root) = (session.stage.tree.clone(), session.stage.root.clone());
        session.stage.strike();
        if let Some(mut injector) = session.injector {
            injector.bind();
            injector::release_all(&injector.take_releases());
            if let Some(size) = injector.original_size() {
                root.set_size(size);
            }
        }
        let is_paused = session.pause.afterwards(tree.is_paused());
        tree.set_pause(is_paused);
        // Whoever awaits the seek must not wait for ever.
        if was_seeking {
            self.emit("seek_finished", &[]);
        }
    }

    pub fn set_playback_rate(&mut self, rate: u32) {
        let old = self.with(|node| std::mem::replace(&mut node.playback_rate, rate));
        let is_playing = self.playing(|session| {
            session.pause.is_outside &= rate == 0;
            if session.purpose != Purpose::Verify {
                session.rate = rate;
            }
        });
        if old == rate {
            return;
        }
        // Scripts for the original addon pause and scale time here. Playback does both itself.
        let (mut engine, mut tree) = (Engine::singleton(), self.tree());
        let (was_paused, scale) = (tree.is_paused(), engine.get_time_scale());
        self.emit("playback_rate_changed", vslice![old, rate]);
        if is_playing.is_some() && self.mode() == Mode::Replaying {
            tree.set_pause(was_paused);
            engine.set_time_scale(scale);
            self.playing(PlaySession::set_clock);
        }
    }

    /// Emits `desync_detected` if a difference has just been found.
    pub fn report_desync(&mut self) {
        let desync = self.playing(|session| {
            let desync =
                std::mem::take(&mut session.owes_desync).then(|| session.findings.desync.clone());
            desync.flatten().zip(Some(session.purpose))
        });
        let Some((desync, purpose)) = desync.flatten() else {
            return;
        };
        self.with(|node| node.desync_tick = desync.tick.into());
        let key = StringName::from(&to_gstring(&desync.key));
        if purpose != Purpose::Verify && !self.node.has_connections("desync_detected") {
            godot_warn!("SReplay: desync at tick {}: {key}", desync.tick);
        }
        self.emit("desync_detected", vslice![desync.tick, key]);
    }
}
