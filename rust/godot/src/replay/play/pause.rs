//! The tree's one pause flag, shared by the recorded game, the playback and whoever watches.

use ghost_core::replay::InputReading;

use super::{PlaySession, Purpose};
use crate::replay::Deck;
use crate::replay::node::Phase;

#[derive(Debug)]
pub(super) struct Pause {
    /// Whether the playback has paused the tree, to keep the game from running a tick.
    pub is_held: bool,
    /// Whether someone paused the tree where the recording did not. The playback waits for them.
    pub is_outside: bool,
    /// Whether to hold until the next idle frame.
    pub until_frame: bool,
    /// The recorded game's pause at this point.
    game: bool,
    /// The flag before the playback.
    original: bool,
    /// Idle frames since the playback last had to change the flag for the recorded game.
    frames_since_forced: Option<u32>,
}

impl Pause {
    pub fn new(original: bool) -> Self {
        Self {
            is_held: false,
            is_outside: false,
            until_frame: false,
            game: original,
            original,
            frames_since_forced: None,
        }
    }

    pub fn note_frame(&mut self) {
        self.until_frame = false;
        self.frames_since_forced = self.frames_since_forced.map(|it| it.saturating_add(1));
    }

    /// A scene that is loaded afresh starts unpaused.
    pub fn reset(&mut self) {
        *self = Self::new(false);
    }

    /// What to leave the flag at when playback ends: no pause of our making stays.
    pub fn afterwards(&self, is_paused: bool) -> bool {
        let game = if self.is_held { self.game } else { is_paused };
        match self.frames_since_forced {
            Some(_) => self.original && game,
            None => game || self.is_outside,
        }
    }
}

impl PlaySession {
    /// Whether whoever watches wants the game to stand still.
    pub(super) fn is_stopped(&self) -> bool {
        let is_wanted = self.rate == 0 || self.pause.is_outside;
        // `Input` forgets an edge during a pause, so a tick whose events have gone in must run.
        let is_committed = self.phase == Phase::Entered
            && !self.pause.is_held
            && self.injector.as_ref().is_some_and(|it| it.has_pressed);
        (is_wanted && !self.seeking.is_under_way() && !is_committed) || self.pause.until_frame
    }

    /// Whether this frame's ticks have another `delta` than the next recorded one. The editor can
    /// scale time behind our back, so after some frames any `delta` will do.
    pub(super) fn has_wrong_delta(&mut self) -> bool {
        const PATIENCE: u32 = 3;
        let (delta, frames) = self.frame_delta;
        self.tick < self.ticks && frames < PATIENCE && delta != self.next_delta()
    }

    /// Whether the tree's pause is not the one that the next tick's contacts were recorded with.
    pub(super) fn pause_will_change(&mut self) -> bool {
        let bits = self.upcoming(&ghost_core::replay::InputSource::Paused).bits;
        self.stage.tree.is_paused() != (bits & InputReading::PAUSED_IN_CONTACTS != 0)
    }
}

impl Deck {
    /// Holds the game still, or lets it go. Physics hands over a step's results at the start of the
    /// next tick, and not while paused, so the game may be let go only between ticks.
    pub(super) fn hold(&mut self, hold: bool) {
        let mut tree = self.tree();
        let is_paused = tree.is_paused();
        let wanted = self.playing(|session| {
            let pause = &mut session.pause;
            let was_held = std::mem::replace(&mut pause.is_held, hold);
            if hold && !was_held && !pause.is_outside {
                pause.game = is_paused;
            }
            (hold || was_held).then_some(hold || pause.game)
        });
        if let Some(wanted) = wanted.flatten() {
            tree.set_pause(wanted);
        }
    }

    /// Ends the wait for an outside pause once the tree is no longer paused.
    pub(super) fn notice_unpause(&mut self) {
        self.playing(|session| session.pause.is_outside &= session.stage.tree.is_paused());
    }

    /// Pauses or unpauses as the recording did at this point. Returns `false` if the tree is paused
    /// from outside, and the playback must wait.
    pub(super) fn match_pause(&mut self, recorded: InputReading, bit: u16) -> bool {
        /// Idle code may pause a frame later than it did live, after we have done it.
        const ECHO_FRAMES: u32 = 2;
        let (mut tree, wanted) = (self.tree(), recorded.bits & bit != 0);
        let is_paused = tree.is_paused();
        let goes_on = self.playing(|session| {
            let is_attended = session.purpose == Purpose::Script && !session.seeking.is_under_way();
            let has_begun = session.tick > 0;
            let pause = &mut session.pause;
            let is_echo = pause
                .frames_since_forced
                .is_some_and(|it| it <= ECHO_FRAMES);
            let was_paused = std::mem::replace(&mut pause.game, wanted);
            if is_paused && !wanted && !was_paused && is_attended && has_begun && !is_echo {
                pause.is_outside = true;
                return false;
            }
            if is_paused != wanted {
                pause.frames_since_forced = Some(0);
                session.trust("SceneTree.paused");
            }
            true
        });
        if goes_on == Some(true) && is_paused != wanted {
            tree.set_pause(wanted);
        }
        goes_on == Some(true)
    }
}
