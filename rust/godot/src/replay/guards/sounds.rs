//! The ends of sounds, which follow the sound card and not the game's clock.
//!
//! A player emits `finished` from its internal processing. That is switched off while it plays: a
//! recording looks for the end between ticks and stores it, and a replay emits what was stored.
//!
//! A 2D or 3D player also starts and pans its sound in that processing, so it is given one silent
//! step at the end of each tick. A player whose `max_polyphony` is above 1 is left to the engine,
//! and its `finished` may come on another tick in a replay.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ghost_core::replay::session::{GuardPoint, Imposed, NodeSignal, SignalKind};
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::numbered_nodes::NumberedNodes;
use super::{DesyncGuard, EnteredNode, GuardSession};
use crate::replay::debug::game_time;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    (session.rules.stores_node_signals).then(|| Box::new(Sounds::default()) as _)
}

/// When the engine gives a player its internal processing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Processing {
    /// An `AudioStreamPlayer2D` or `AudioStreamPlayer3D`.
    InTicks,
    /// A plain `AudioStreamPlayer`.
    InFrames,
}

/// How far a player has got whose internal processing is switched off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum HeldSound {
    /// Not known to be over.
    Playing,
    /// Its silent step has found the sound over and dropped the playback, so `finished` is owed.
    Ended,
}

/// The guard. A file knows each player by its number in `players`.
#[derive(Default)]
struct Sounds {
    /// Every player of the game's that has entered the tree, playing or not.
    players: RefCell<NumberedNodes<Processing>>,
    /// The players that have been taken over from the engine, by their numbers.
    held: RefCell<BTreeMap<i32, HeldSound>>,
}

impl DesyncGuard for Sounds {
    fn node_entered(&self, entered: &EnteredNode<'_>, _: &GuardSession) {
        let class = &entered.class;
        let processing = if class.is("AudioStreamPlayer") {
            Processing::InFrames
        } else if class.is("AudioStreamPlayer2D") || class.is("AudioStreamPlayer3D") {
            Processing::InTicks
        } else {
            return;
        };
        if let Some(place) = entered.place {
            (self.players.borrow_mut()).add(entered.node, place.part, processing);
        }
    }

    fn run(&self, point: GuardPoint, _: &GuardSession) {
        match point {
            GuardPoint::BeforeTickNodes => self.hold(Processing::InTicks),
            GuardPoint::BeforeFrameNodes => self.hold(Processing::InFrames),
            GuardPoint::BeforeKeptNodes => {
                self.hold(Processing::InTicks);
                self.hold(Processing::InFrames);
            }
            GuardPoint::TickEnds => self.update_spatial(),
            GuardPoint::SceneUnloaded | GuardPoint::Ended => self.release_all(),
            _ => {}
        }
    }

    fn next_signal(&self) -> Option<NodeSignal> {
        for (number, sound) in self.held_now() {
            let player = self.player(number);
            if let Some((player, _)) = &player {
                let ask = |property: &str| player.get(property).booleanize();
                // The engine would not look at it now either, or the game has started it again.
                let plays_on = ask("playing") && !game_time::has_played_out(player);
                if !is_running(player) || plays_on || ask("stream_paused") {
                    continue;
                }
            }
            self.held.borrow_mut().remove(&number);
            // A player that was freed, or that the game has stopped, is let go with no signal.
            if player.is_some_and(|(mut player, _)| {
                sound == HeldSound::Ended || has_playback(&mut player)
            }) {
                return Some(NodeSignal {
                    kind: SignalKind::SoundFinished,
                    node: number,
                });
            }
        }
        None
    }

    fn expects_signal(&self) -> bool {
        !self.held.borrow().is_empty()
    }

    fn emit_signal(&self, signal: NodeSignal, session: &GuardSession) {
        if signal.kind != SignalKind::SoundFinished {
            return;
        }
        self.held.borrow_mut().remove(&signal.node);
        let Some((mut player, _)) = self.player(signal.node) else {
            return;
        };
        if player.has_connections("finished") {
            session.note_imposed(Imposed::SoundFinished);
        }
        // A replay that runs fast has not played the sound out, and the handlers must find it over.
        player.set("playing", &false.to_variant());
        player.emit_signal("finished", &[]);
    }
}

impl Sounds {
    /// The player with this number, unless it has been freed.
    fn player(&self, number: i32) -> Option<(Gd<Node>, Processing)> {
        let mut players = self.players.borrow_mut();
        players
            .get(number)
            .map(|(player, processing)| (player, *processing))
    }

    /// A copy, so that `held` can change while it is gone through.
    fn held_now(&self) -> BTreeMap<i32, HeldSound> {
        self.held.borrow().clone()
    }

    /// Takes over the players that have been started, for a tick or a frame that is beginning.
    /// `play()` switches a player's internal processing on, which is how they are recognised.
    fn hold(&self, beginning: Processing) {
        for (number, player, &mut processing) in self.players.borrow_mut().iter_mut() {
            let is_started = match processing {
                _ if processing != beginning => continue,
                Processing::InTicks => player.is_physics_processing_internal(),
                Processing::InFrames => player.is_processing_internal(),
            };
            // With several voices each one's end is a signal, and nothing tells us of those.
            if is_started == Some(true)
                && let Some(mut player) = player.to_gd()
                && player.get("max_polyphony") == 1.to_variant()
            {
                match processing {
                    Processing::InTicks => player.set_physics_process_internal(false),
                    Processing::InFrames => player.set_process_internal(false),
                }
                self.held.borrow_mut().insert(number, HeldSound::Playing);
            }
        }
    }

    /// Lets the held 2D and 3D players start, pan and end their sounds, with no signal. This can run
    /// a script's `_notification`.
    fn update_spatial(&self) {
        for (number, sound) in self.held_now() {
            let Some((mut player, processing)) = self.player(number) else {
                self.held.borrow_mut().remove(&number);
                continue;
            };
            let is_due = (processing, sound) == (Processing::InTicks, HeldSound::Playing);
            if !is_due || !is_running(&player) || !has_playback(&mut player) {
                continue;
            }
            let was_blocking = player.is_blocking_signals();
            player.set_block_signals(true);
            player.notify(NodeNotification::INTERNAL_PHYSICS_PROCESS);
            player.set_block_signals(was_blocking);
            if !has_playback(&mut player) {
                self.held.borrow_mut().insert(number, HeldSound::Ended);
            }
        }
    }

    /// Gives the players that still play back to the engine, and forgets them all.
    fn release_all(&self) {
        for number in self.held.take().into_keys() {
            if let Some((mut player, processing)) = self.player(number)
                && has_playback(&mut player)
            {
                match processing {
                    Processing::InTicks => player.set_physics_process_internal(true),
                    Processing::InFrames => player.set_process_internal(true),
                }
            }
        }
        self.players.take();
    }
}

/// Whether the engine would process it now.
fn is_running(player: &Gd<Node>) -> bool {
    player.is_inside_tree() && player.can_process()
}

/// Whether the player still holds a playback. One whose sound has run out does until it is
/// processed. One that the game has stopped has none, and emits nothing.
fn has_playback(player: &mut Gd<Node>) -> bool {
    player.call("has_stream_playback", &[]).booleanize()
}
