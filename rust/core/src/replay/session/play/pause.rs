//! The tree's one pause flag, shared by the recorded game, the playback and whoever watches.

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
    pub fn new(original: bool) -> Self {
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
        Self::new(false)
    }

    pub fn note_frame(&mut self) {
        self.holds_until_frame = false;
        self.frames_since_imposed = self.frames_since_imposed.map(|it| it.saturating_add(1));
    }

    /// Holds the game still, or lets it go. Returns what to set the flag to, if anything.
    pub fn set_held(&mut self, hold: bool, is_paused: bool) -> Option<bool> {
        let was_held = std::mem::replace(&mut self.is_held, hold);
        if hold && !was_held && !self.is_paused_by_watcher {
            self.game = is_paused;
        }
        (hold || was_held).then_some(hold || self.game)
    }

    /// Compares the flag with the `recorded` one. Only a playback that `is_watched` can be paused
    /// from outside.
    pub fn compare(&mut self, recorded: bool, is_paused: bool, is_watched: bool) -> PauseMatch {
        /// Idle code may pause a frame later than it did live, after we have done it.
        const ECHO_FRAMES: u32 = 2;
        let is_echo = self
            .frames_since_imposed
            .is_some_and(|it| it <= ECHO_FRAMES);
        let was_recorded_paused = std::mem::replace(&mut self.game, recorded);
        if is_paused == recorded {
            PauseMatch::Same
        } else if is_paused && !was_recorded_paused && is_watched && !is_echo {
            self.is_paused_by_watcher = true;
            PauseMatch::PausedByWatcher
        } else {
            self.frames_since_imposed = Some(0);
            PauseMatch::Impose(recorded)
        }
    }

    /// What to leave the flag at when playback ends: no pause of our making stays.
    pub fn afterwards(&self, is_paused: bool) -> bool {
        let game = if self.is_held { self.game } else { is_paused };
        match self.frames_since_imposed {
            Some(_) => self.original && game,
            None => game || self.is_paused_by_watcher,
        }
    }
}
