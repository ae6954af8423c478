//! Going to another tick: back to a snapshot or to the scene's start, then forward at speed.

use ghost_core::replay::Draw;
use godot::classes::{AudioServer, AudioStream};
use godot::prelude::*;

use super::{PlaySession, injector};
use crate::engine::variant::to_variant;
use crate::replay::node::Phase;
use crate::replay::{Deck, stage};

#[derive(Debug, Default)]
pub(super) struct Seeking {
    /// A seek that waits for the end of the running tick: its tick, and whether to run up to it.
    request: Option<(u32, bool)>,
    /// The tick that is being run to.
    target: Option<u32>,
    /// Whether the next tick starts by restoring its snapshot.
    pub restores: bool,
    /// The recording's scene, kept for going back.
    pub scene: Option<Gd<PackedScene>>,
    /// Whether the master bus was muted before the seek.
    was_muted: Option<bool>,
    pub break_tick: Option<u32>,
}

impl Seeking {
    pub fn is_requested(&self) -> bool {
        self.request.is_some()
    }

    pub fn is_under_way(&self) -> bool {
        self.request.is_some() || self.target.is_some()
    }

    pub fn unmute(&mut self) -> bool {
        let was_muted = self.was_muted.take();
        was_muted
            .inspect(|&muted| AudioServer::singleton().set_bus_mute(0, muted))
            .is_some()
    }
}

impl PlaySession {
    pub fn is_seeking(&self) -> bool {
        self.seeking.is_under_way()
    }

    /// Where playback is, or is going to.
    pub fn destination(&self) -> u32 {
        let request = self.seeking.request.map(|request| request.0);
        let here = self.tick + u32::from(self.phase == Phase::Running);
        request.or(self.seeking.target).unwrap_or(here)
    }

    pub fn seek(&mut self, tick: i64, play_until: bool) {
        let tick = tick.clamp(0, self.ticks.into()) as u32;
        // One step forward is to be heard.
        if tick != self.destination() + 1 && self.seeking.was_muted.is_none() {
            let mut audio = AudioServer::singleton();
            self.seeking.was_muted = Some(audio.is_bus_mute(0));
            audio.set_bus_mute(0, true);
        }
        self.seeking.request = Some((tick, play_until));
        self.pause.is_outside = false;
    }

    pub fn break_at(&mut self, tick: i64) {
        self.seek(tick, true);
        self.seeking.break_tick = Some(self.destination());
    }

    /// As fast as does not carry the next frame past the target. `None` unless seeking.
    pub(super) fn seek_speed(&self) -> Option<f64> {
        const FASTEST: f64 = 256.0;
        let left = self.seeking.target?.saturating_sub(self.tick);
        let speed = (f64::from(left) / self.clock.ticks_per_frame()).clamp(1.0, FASTEST);
        Some(speed.log2().floor().exp2())
    }

    /// Chooses the way to a requested tick. Returns whether it leads through another.
    fn set_out(&mut self) -> bool {
        let Some((mut target, play_until)) = self.seeking.request.take() else {
            return false;
        };
        let can_restore = self.apply_state.is_some() || self.seeking.scene.is_none();
        let snapshot = self
            .replay()
            .snapshot_before(target)
            .filter(|_| can_restore);
        if !play_until {
            target = snapshot.unwrap_or(target);
        }
        self.seeking.target = Some(target);
        let start = snapshot.unwrap_or(0);
        // After the end the game has run on by itself.
        if (start..=target).contains(&self.tick) && !self.is_finished {
            return false;
        }
        self.playback.jump(start);
        self.overtaken.clear();
        self.stage.start_gap();
        (self.tick, self.phase, self.is_finished) = (start, Phase::Between, false);
        if self
            .findings
            .desync
            .as_ref()
            .is_some_and(|it| it.tick >= start)
        {
            self.findings.desync = None;
        }
        self.start_from(start);
        true
    }

    /// Arranges for the game to be as it was at `tick`, which is 0 or has a snapshot.
    pub(super) fn start_from(&mut self, tick: u32) {
        if tick == 0 {
            self.stage.scene_to_load = self.seeking.scene.clone();
        }
        let is_fresh =
            tick == 0 && self.seeking.scene.is_some() && self.stage.environment.origin == 0;
        self.seeking.restores = !is_fresh;
        self.stage.seed(tick, Draw::Contacts);
    }
}

impl Deck {
    /// Starts on a requested seek. Call it while no tick is running.
    pub(super) fn set_out(&mut self) {
        if self.playing(PlaySession::set_out) == Some(true)
            && let Some(releases) = self.injector(injector::Injector::take_releases)
        {
            injector::release_all(&releases);
        }
    }

    /// Gives the game the snapshot of the entered tick, if it is due.
    pub(super) fn restore(&mut self) {
        let always = self.with(|node| node.resync_snapshots);
        let due = self.playing(|session| {
            let is_due = session.seeking.restores || (always && !session.pause.is_held);
            if session.seeking.restores {
                session.stage.look_for_wait(false);
            }
            (is_due && session.enter_tick()).then_some(())?;
            let is_shift = std::mem::take(&mut session.seeking.restores) && session.is_seeking();
            let state = session.moment.snapshot.take();
            let apply = session.apply_state.clone().filter(|_| state.is_some());
            (is_shift || apply.is_some()).then_some(())?;
            let state = to_variant(state.as_deref().unwrap_or(&session.replay().user_data));
            Some((state, apply, is_shift))
        });
        let Some((state, apply, is_shift)) = due.flatten() else {
            return;
        };
        if is_shift {
            self.emit("shift_started", std::slice::from_ref(&state));
        }
        if let Some(apply) = apply {
            apply.callv(&varray![&state]);
            self.playing(|session| session.stage.look_for_wait(false));
        }
    }

    /// Ends a seek that has reached its tick.
    pub(super) fn land(&mut self) {
        let was_muted = self.playing(|session| {
            let has_arrived =
                session.seeking.target == Some(session.tick) && !session.seeking.restores;
            (has_arrived && session.is_in_place()).then(|| {
                session.seeking.target = None;
                // The rest of this frame's ticks would come at the seek's speed.
                session.pause.until_frame = !session.clock.pace.frame_is_next();
                session.seeking.unmute()
            })
        });
        if let Some(was_muted) = was_muted.flatten() {
            if was_muted {
                stage::walk(stage::root_of(&self.tree()).upcast(), &mut cut_short_sound);
            }
            self.emit("seek_finished", &[]);
        }
    }
}

/// Sounds do not run faster with the game, so all that a seek started would be heard at its end.
/// Short ones are wound to their ends; music plays on.
fn cut_short_sound(node: &Gd<Node>) {
    const LONGEST_SECONDS: f64 = 5.0;
    let classes = [
        "AudioStreamPlayer",
        "AudioStreamPlayer2D",
        "AudioStreamPlayer3D",
    ];
    if classes.iter().any(|class| node.is_class(*class))
        && node.get("playing").booleanize()
        && let Ok(stream) = node.get("stream").try_to::<Gd<AudioStream>>()
        && stream.get_length() > 0.0
        && stream.get_length() <= LONGEST_SECONDS
    {
        node.clone().call("seek", vslice![stream.get_length()]);
    }
}
