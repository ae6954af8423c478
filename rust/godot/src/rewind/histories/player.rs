//! Where an `AnimationPlayer` stands, and what it will play next.
//!
//! A player cannot be given a state directly. It is stopped, told to play and made to seek, so
//! whatever those calls cannot bring about, such as a cross-fade under way, is lost.

use std::rc::Rc;

use ghost_core::rewind::{Steps, Tick, WordTrack};
use godot::classes::AnimationPlayer;
use godot::prelude::*;

use super::{ClassHistory, silently};
use crate::engine::gdext::call_watch::Calls;
use crate::rewind::names::Names;
use crate::rewind::values::items_of;

/// The start and the end that stand for all of an animation.
const WHOLE: (f64, f64) = (-1.0, -1.0);

/// All of a player's state but its position.
#[derive(Debug, Clone, PartialEq)]
struct PlayerState {
    /// The assigned one, which stays after it has ended.
    animation: StringName,
    /// False both for a paused player and for a stopped one. `section` tells those apart.
    is_playing: bool,
    /// The start and the end of the part that is played, in seconds, or [`WHOLE`]. `None` after
    /// `stop()`.
    section: Option<(f64, f64)>,
    /// The playing speed, which includes the player's `speed_scale`. It is 0 unless it is playing.
    speed: f32,
    /// The names of the animations that follow, as `get_queue()` gives them. Null unless it is
    /// playing.
    queue: Variant,
}

/// An `AnimationPlayer`. Its position changes on most ticks, and so is kept apart from the rest.
pub(super) struct PlayerHistory {
    /// It changes only when the game or the queue starts or stops an animation.
    state: Steps<PlayerState>,
    /// Seconds into the animation, as the bits of an `f64`, low word first.
    position: WordTrack,
    /// After going back, whether the position changed in the following tick.
    moves_next: bool,
    reader: Reader,
}

/// Reads players, in any version of the engine.
struct Reader {
    pause_support: PauseSupport,
    names: Rc<Names>,
}

/// Whether the engine can tell a paused player from a stopped one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PauseSupport {
    /// It has `is_animation_active()`, as it does from 4.6 on.
    Reported,
    /// A paused player is recorded as a stopped one.
    Hidden,
}

impl Reader {
    /// The state, and the words of the position.
    fn read(&self, mut player: Gd<AnimationPlayer>) -> (PlayerState, [u32; 2]) {
        let is_playing = player.is_playing();
        let is_active = is_playing
            || (self.pause_support == PauseSupport::Reported
                && player
                    .call(&self.names.is_animation_active, &[])
                    .booleanize());
        let section = |player: &Gd<AnimationPlayer>| {
            if player.has_section() {
                (
                    player.get_section_start_time(),
                    player.get_section_end_time(),
                )
            } else {
                WHOLE
            }
        };
        let state = PlayerState {
            // The getters of these two have other types in later engines.
            animation: (&player.get(&self.names.assigned_animation).stringify()).into(),
            queue: if is_playing {
                player.call(&self.names.get_queue, &[])
            } else {
                Variant::nil()
            },
            is_playing,
            section: is_active.then(|| section(&player)),
            speed: player.get_playing_speed(),
        };
        // A player with no current animation logs an error when it is asked for its position.
        let position = if is_active {
            player.get_current_animation_position()
        } else {
            0.0
        };
        let bits = position.to_bits();
        (state, [bits as u32, (bits >> 32) as u32])
    }
}

impl PlayerHistory {
    pub fn new(player: Gd<AnimationPlayer>, names: &Rc<Names>) -> Self {
        let pause_support = if player.has_method("is_animation_active") {
            PauseSupport::Reported
        } else {
            PauseSupport::Hidden
        };
        let reader = Reader {
            pause_support,
            names: names.clone(),
        };
        let (state, position) = reader.read(player);
        Self {
            state: Steps::new(state),
            position: WordTrack::new(&position),
            moves_next: true,
            reader,
        }
    }

    /// Sets the player going as the mirror has it, or leaves it paused or stopped there.
    fn play(&self, player: &mut Gd<AnimationPlayer>) {
        let (state, words) = (self.state.latest(), self.position.latest());
        let position = f64::from_bits(u64::from(words[0]) | u64::from(words[1]) << 32);
        // Without a stop, `play_section()` would go on from where the same animation is, or would
        // fade from another.
        player.stop_ex().keep_state(true).done();
        if state.animation.is_empty() || !player.has_animation(&state.animation) {
            return;
        }
        // `play_section()` takes the speed before `speed_scale` is applied. Where that cannot be
        // worked out, as for a paused player, it is taken to be normal.
        let scale = player.get_speed_scale();
        let speed = if state.speed == 0.0 || scale == 0.0 {
            1.0
        } else {
            state.speed / scale
        };
        let (start, end) = state.section.unwrap_or(WHOLE);
        player.call(
            "play_section",
            vslice![state.animation, start, end, 0.0, speed],
        );
        // A stopped player has been played only so that its animation is the assigned one.
        if state.section.is_none() {
            return player.stop_ex().keep_state(true).done();
        }
        // A player stands still in its first step after `play()`, and seeking uses that step up. So
        // one that was about to take that step is not made to seek, or it would be a tick ahead.
        let has_yet_to_start = state.is_playing && !self.moves_next && position == start.max(0.0);
        if !has_yet_to_start {
            player
                .seek_ex(position)
                .update(true)
                .update_only(true)
                .done();
        }
        if !state.is_playing {
            return player.pause();
        }
        player.clear_queue();
        // The queue is a packed array or a typed one, by the engine's version. `assign` takes both.
        let queue = VarArray::new().to_variant();
        queue.call("assign", std::slice::from_ref(&state.queue));
        for animation in items_of(&queue) {
            player.call("queue", &[animation]);
        }
    }
}

impl ClassHistory for PlayerHistory {
    fn record(&mut self, tick: Tick, node: InstanceId, _: Calls) {
        if let Ok(player) = Gd::try_from_instance_id(node) {
            let (state, position) = self.reader.read(player);
            self.state.record(tick, state);
            self.position.record(tick, &position);
        }
    }

    fn go_back(&mut self, tick: Tick) {
        self.state.go_back(tick);
        self.moves_next = self.position.go_back(tick).next.is_some();
    }

    fn forget_before(&mut self, oldest: Tick) {
        self.state.forget_before(oldest);
        self.position.forget_before(oldest);
    }

    fn resume(&mut self, node: InstanceId) {
        let Ok(mut player) = Gd::<AnimationPlayer>::try_from_instance_id(node) else {
            return;
        };
        let (state, position) = self.reader.read(player.clone());
        if state != *self.state.latest() || position != self.position.latest() {
            silently(&mut player, |player| self.play(player));
        }
    }
}
