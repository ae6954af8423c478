//! What a playback finds out about its recording.

use crate::replay::Desync;

/// What a playback has found.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// How many checks and ticks of bodies were compared.
    pub checks: u64,
    /// What the game was given from the file that is not input: captured keys, a time scale
    /// other than 1, and a pause that the game did not make itself.
    pub trusted: Vec<String>,
    /// The first difference.
    pub desync: Option<Desync>,
    is_desync_unreported: bool,
}

impl Findings {
    pub(super) fn trust(&mut self, what: &str) {
        if !self.trusted.iter().any(|known| known == what) {
            self.trusted.push(what.to_owned());
        }
    }

    pub(super) fn note_desync(&mut self, tick: u32, key: String) {
        if self.desync.is_none() {
            self.desync = Some(Desync { tick, key });
            self.is_desync_unreported = true;
        }
    }

    /// The desync, once.
    pub(super) fn take_unreported(&mut self) -> Option<Desync> {
        std::mem::take(&mut self.is_desync_unreported).then(|| self.desync.clone())?
    }

    /// Forgets a desync that will be played again.
    pub(super) fn rewind(&mut self, tick: u32) {
        self.desync.take_if(|desync| desync.tick >= tick);
    }
}
