//! What a playback finds out about its recording.
//!
//! Some of it is a difference from the recording. The rest is what the file has given the game
//! besides input, which matters to a verifier: a forger chooses those values freely.

use crate::replay::Desync;

/// Something other than input that a file has made the game do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Imposed {
    /// The answer to `SReplay.capture()` with this key.
    Capture(String),
    /// A pause of part of a tick, which lets physics and the nodes run apart.
    PauseWithinTick,
    /// A `delta` that the game's own time scale does not give.
    TimeScale,
    /// In lockstep, a tick without its frame or a frame without its tick.
    UnpairedFrame,
    /// The end of a sound that the game listens for.
    SoundFinished,
    /// What a visibility notifier saw.
    Visibility,
    /// The state of one of the game's own generators.
    Generator,
    /// What the machine answered when the game called this method, such as `Time.get_ticks_msec`.
    Answer(&'static str),
}

impl Imposed {
    /// The name that a report lists it by, and that a project allows it by.
    pub fn name(&self) -> &str {
        match self {
            Self::Capture(key) => key,
            Self::Answer(method) => method,
            Self::PauseWithinTick => "SceneTree.paused within a tick",
            Self::TimeScale => "Engine.time_scale",
            Self::UnpairedFrame => "lockstep",
            Self::SoundFinished => "AudioStreamPlayer.finished",
            Self::Visibility => "VisibleOnScreenNotifier",
            Self::Generator => "RandomNumberGenerator",
        }
    }
}

/// What a playback has found.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// How many checks, and ticks of automatic checks, were compared.
    pub checks: u64,
    /// The names of all that the game was given from the file and that is not input. That includes
    /// pauses of the whole game, and facts about the player's devices.
    pub trusted: Vec<String>,
    /// The part of that which no honest menu or device accounts for.
    pub imposed: Vec<Imposed>,
    /// The first difference.
    pub desync: Option<Desync>,
    /// The differences after it, one for each key, up to [`Self::MOST_LATER`].
    pub later_desyncs: Vec<Desync>,
    /// Whether `desync_detected` is still to be emitted for the first difference.
    is_desync_unreported: bool,
    /// The tick of a difference that is known, while the value's own turn is still to come.
    unnamed_since: Option<u32>,
}

impl Findings {
    /// Once so many things differ, it is another game.
    pub const MOST_LATER: usize = 32;

    /// Lists `what` among the things that the file has given.
    pub(super) fn trust(&mut self, what: &str) {
        if !self.trusted.iter().any(|known| known == what) {
            self.trusted.push(what.to_owned());
        }
    }

    /// The same for something that a verifier refuses by default.
    pub(super) fn impose(&mut self, what: Imposed) {
        if !self.imposed.contains(&what) {
            self.trust(what.name());
            self.imposed.push(what);
        }
    }

    /// The first difference is dated to when a total first showed it, which may be before `tick`.
    pub(super) fn note_desync(&mut self, tick: u32, key: String, detail: String) {
        if self.desync.is_none() {
            let tick = self.unnamed_since.take().unwrap_or(tick);
            self.desync = Some(Desync { tick, key, detail });
            self.is_desync_unreported = true;
        } else if self.later_desyncs.len() < Self::MOST_LATER
            && !self
                .desync
                .iter()
                .chain(&self.later_desyncs)
                .any(|it| it.key == key)
        {
            self.later_desyncs.push(Desync { tick, key, detail });
        }
    }

    /// A total differs at `tick`. The value that does is named when its turn comes.
    pub(super) fn note_unnamed_difference(&mut self, tick: u32) {
        if self.desync.is_none() {
            self.unnamed_since.get_or_insert(tick);
        }
    }

    /// Stops waiting for the name of a difference that was found at or before `tick`.
    pub(super) fn give_up_naming(&mut self, tick: u32) {
        if self.unnamed_since.is_some_and(|since| since <= tick) {
            self.note_desync(tick, "game state".into(), String::new());
        }
    }

    /// The desync, once.
    pub(super) fn take_unreported(&mut self) -> Option<Desync> {
        std::mem::take(&mut self.is_desync_unreported).then(|| self.desync.clone())?
    }

    /// Forgets a desync that will be played again.
    pub(super) fn rewind(&mut self, tick: u32) {
        self.desync.take_if(|desync| desync.tick >= tick);
        self.later_desyncs.retain(|desync| desync.tick < tick);
        self.unnamed_since = None;
    }
}
