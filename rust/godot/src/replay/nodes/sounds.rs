//! The ends of sounds, which follow the sound card and not the game's clock.
//!
//! A player emits `finished` from its internal processing. That is switched off while it plays: a
//! recording looks for the end between ticks and stores it, and a replay emits what was stored.

use ghost_core::replay::TreePart;
use godot::classes::notify::NodeNotification;
use godot::classes::{AudioStreamPlayer, AudioStreamPlayer2D, AudioStreamPlayer3D};
use godot::prelude::*;

use super::node_list::{NumberedNodes, is};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SoundState {
    /// Silent, or left to the engine.
    NotHeld,
    Playing,
    /// Over, and `finished` is owed.
    Ended,
}

#[derive(Debug)]
struct Sound {
    /// 2D and 3D players do their work in ticks.
    is_spatial: bool,
    state: SoundState,
}

#[derive(Debug, Default)]
pub(in crate::replay) struct Sounds {
    players: NumberedNodes<Sound>,
}

impl Sounds {
    pub(super) fn follow(&mut self, node: &Gd<Node>, part: TreePart) {
        let is_spatial = is::<AudioStreamPlayer2D>(node) || is::<AudioStreamPlayer3D>(node);
        if is_spatial || is::<AudioStreamPlayer>(node) {
            let state = SoundState::NotHeld;
            self.players.add(node, part, Sound { is_spatial, state });
        }
    }

    /// Takes over the players that have been started, for a tick or a frame that is beginning.
    pub fn hold(&mut self, is_tick: bool) {
        for (_, player, sound) in self.players.alive().filter(|it| it.2.is_spatial == is_tick) {
            // With several voices each one's end is a signal, and nothing tells us of those.
            if is_processing(player, sound) && player.get("max_polyphony") == 1.to_variant() {
                set_processing(player, sound, false);
                sound.state = SoundState::Playing;
            }
        }
    }

    /// The held 2D and 3D players, for [`update_spatial`].
    pub fn playing_spatial(&mut self) -> Vec<(i32, Gd<Node>)> {
        let held = self
            .players
            .alive()
            .filter(|it| it.2.is_spatial && it.2.state == SoundState::Playing);
        held.map(|(number, player, _)| (number, player.clone()))
            .collect()
    }

    pub fn note_ended(&mut self, number: i32) {
        if let Some((_, sound)) = self.players.get(number) {
            sound.state = SoundState::Ended;
        }
    }

    pub fn is_any_playing(&self) -> bool {
        self.players
            .entries
            .values()
            .any(|it| it.1.state != SoundState::NotHeld)
    }

    /// The number of a player whose sound is over.
    pub fn next_ended(&mut self) -> Option<i32> {
        let held = self
            .players
            .alive()
            .filter(|it| it.2.state != SoundState::NotHeld);
        for (number, player, sound) in held {
            let ask = |property: &str| player.get(property).booleanize();
            // The engine would not look at it now either, or the game has started it again.
            if !player.is_inside_tree()
                || !player.can_process()
                || ask("playing")
                || ask("stream_paused")
            {
                continue;
            }
            let has_ended = sound.state == SoundState::Ended || has_playback(player);
            sound.state = SoundState::NotHeld;
            if has_ended {
                return Some(number);
            }
        }
        None
    }

    /// The player that is to emit `finished`.
    pub fn take_for_finish(&mut self, number: i32) -> Option<Gd<Node>> {
        let (player, sound) = self.players.get(number)?;
        sound.state = SoundState::NotHeld;
        Some(player.clone())
    }

    pub(super) fn give_back(mut self) {
        for (_, player, sound) in self.players.alive() {
            if sound.state != SoundState::NotHeld && has_playback(player) {
                set_processing(player, sound, true);
            }
        }
    }

    /// Lets a held player start, pan and end its sound, with no signal. Returns whether it has
    /// ended. This can run a script's `_notification`.
    pub fn update_spatial(player: &mut Gd<Node>) -> bool {
        if !player.is_instance_valid()
            || !player.is_inside_tree()
            || !player.can_process()
            || !has_playback(player)
        {
            return false;
        }
        let was_blocking = player.is_blocking_signals();
        player.set_block_signals(true);
        player.notify(NodeNotification::INTERNAL_PHYSICS_PROCESS);
        player.set_block_signals(was_blocking);
        !has_playback(player)
    }

    /// Ends the sound, which a fast replay has not played out, and tells the game.
    pub fn finish(mut player: Gd<Node>) {
        player.set("playing", &false.to_variant());
        player.emit_signal("finished", &[]);
    }
}

/// A player that the game has stopped has none, and emits nothing.
fn has_playback(player: &mut Gd<Node>) -> bool {
    player.call("has_stream_playback", &[]).booleanize()
}

fn is_processing(player: &Gd<Node>, sound: &Sound) -> bool {
    match sound.is_spatial {
        true => player.is_physics_processing_internal(),
        false => player.is_processing_internal(),
    }
}

fn set_processing(player: &mut Gd<Node>, sound: &Sound, enabled: bool) {
    match sound.is_spatial {
        true => player.set_physics_process_internal(enabled),
        false => player.set_process_internal(enabled),
    }
}
