//! The tree's one pause flag, shared by the recorded game, the playback and whoever watches.

use crate::replay::session::engine_view::EngineView;

/// The tree's flag, at some point of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TreePause {
    Running,
    Paused,
}

impl TreePause {
    pub fn now(engine: &dyn EngineView) -> Self {
        if engine.is_paused() {
            Self::Paused
        } else {
            Self::Running
        }
    }
}

/// Who may have paused a tree that the recording has running.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    /// A person, as in a viewer.
    Watcher,
    /// Only the game itself, which has then strayed.
    Nobody,
}

/// What to do about the tree's pause at a point where the recording has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PauseMatch {
    /// The flag is as it was recorded.
    Same,
    /// The game has not set the flag by itself, as when its menu did so live.
    Impose(bool),
    /// Whoever watches has paused the tree. The playback waits for them.
    PausedByWatcher,
}

/// Who has paused the tree, and what its flag is to be when they let go.
#[derive(Debug)]
pub(super) struct SharedPause {
    /// Whether the playback has paused the tree, to keep the game from running a tick.
    pub is_held: bool,
    /// Whether someone paused the tree where the recording did not.
    pub is_paused_by_watcher: bool,
    /// Whether to hold the game until the next idle frame.
    pub holds_until_frame: bool,
    /// The recorded game's pause at this point.
    game: bool,
    /// The flag before the playback.
    original: bool,
    /// Idle frames since the playback last had to change the flag for the recorded game.
    frames_since_imposed: Option<u32>,
}

impl SharedPause {
    /// `original` is the flag before the playback.
    pub fn new(original: TreePause) -> Self {
        let original = original == TreePause::Paused;
        Self {
            is_held: false,
            is_paused_by_watcher: false,
            holds_until_frame: false,
            game: original,
            original,
            frames_since_imposed: None,
        }
    }

    /// For a scene that is loaded afresh, which starts unpaused.
    pub fn unpaused() -> Self {
        Self::new(TreePause::Running)
    }

    /// Notes that an idle frame begins.
    pub fn note_frame(&mut self) {
        self.holds_until_frame = false;
        self.frames_since_imposed = self.frames_since_imposed.map(|it| it.saturating_add(1));
    }

    /// Notes that the game is held. The flag must then be set.
    pub fn hold(&mut self, engine: &dyn EngineView) {
        if !std::mem::replace(&mut self.is_held, true) && !self.is_paused_by_watcher {
            self.game = engine.is_paused();
        }
    }

    /// Notes that it is let go. If it was held, returns what to set the flag to.
    pub fn release(&mut self) -> Option<bool> {
        std::mem::take(&mut self.is_held).then_some(self.game)
    }

    /// Compares the flag with the `recorded` one.
    pub fn compare(
        &mut self,
        recorded: TreePause,
        audience: Audience,
        engine: &dyn EngineView,
    ) -> PauseMatch {
        /// Idle code may pause a frame later than it did live, after we have done it.
        const ECHO_FRAMES: u32 = 2;
        let (recorded, is_paused) = (recorded == TreePause::Paused, engine.is_paused());
        let is_echo = self
            .frames_since_imposed
            .is_some_and(|it| it <= ECHO_FRAMES);
        let was_recorded_paused = std::mem::replace(&mut self.game, recorded);
        if is_paused == recorded {
            PauseMatch::Same
        } else if is_paused && !was_recorded_paused && audience == Audience::Watcher && !is_echo {
            self.is_paused_by_watcher = true;
            PauseMatch::PausedByWatcher
        } else {
            self.frames_since_imposed = Some(0);
            PauseMatch::Impose(recorded)
        }
    }

    /// What to leave the flag at when playback ends: no pause of our making stays.
    pub fn afterwards(&self, now: TreePause) -> bool {
        let game = if self.is_held {
            self.game
        } else {
            now == TreePause::Paused
        };
        match self.frames_since_imposed {
            Some(_) => self.original && game,
            None => game || self.is_paused_by_watcher,
        }
    }
}
