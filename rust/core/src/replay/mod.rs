//! Input replays: what the player did, as a list of [`Moment`]s.
//!
//! A [`ReplayRecorder`] packs moments into blocks as they happen, a [`Replay`] holds the blocks, a
//! [`ReplayCursor`] reads them back, and a [`ReplayView`] answers a game's questions from them.
//!
//! Both directions of the packing are in `codec`, between `writer` and `unpacker`. `file` puts the
//! blocks into the container, `stream` does so while they are made, and [`dictionary`] converts to
//! and from dictionaries. [`session`] decides what is recorded or played at each point of the main
//! loop, by the [`ReplayRules`] of the replay's edition, and [`state_checks`] finds where a playback
//! has gone another way.

mod answer_log;
mod arrival;
mod bindings;
mod block;
mod codec;
mod cursor;
mod device_ids;
pub mod dictionary;
mod environment;
mod event;
mod event_kind;
mod file;
mod fingerprint;
mod input_work;
mod moment;
mod moment_budget;
mod pace;
mod pcg;
mod recorder;
mod redaction;
mod reserved_key;
mod rules;
pub mod script_patch;
pub mod session;
mod source;
mod state;
pub mod state_checks;
mod state_fingerprints;
mod stream;
#[cfg(test)]
mod tests;
mod unpacker;
mod user_files;
mod view;
mod writer;

use std::sync::Arc;

pub use answer_log::{AnswerLog, TickPart};
pub use arrival::ArrivalAnswers;
pub use bindings::{ActionBindings, Bindings};
pub use cursor::ReplayCursor;
pub use device_ids::DeviceIds;
pub use environment::{Environment, RecordedSystem};
pub use event::{Event, Stretch};
pub use event_kind::{EventField, EventKind, FieldType};
pub use fingerprint::{BodyDifference, BodyFingerprints, Draw, fingerprint, mix};
pub use moment::{InputChange, Moment, MomentKind};
pub use pace::{FramePattern, clock_for};
pub use pcg::PcgState;
pub use recorder::ReplayRecorder;
pub use redaction::redacted;
pub use reserved_key::ReservedKey;
pub use rules::{
    AutomaticChecks, GlobalSeeding, OwnGenerators, ReplayEdition, ReplayRules, Retiming,
};
pub use source::{InputReading, InputSource, stick_vector};
pub use state::InputState;
pub use state_fingerprints::{SlotRange, StateFingerprint, StateFingerprints, TreePart};
pub use stream::{ReplayStream, StreamWrite};
pub(crate) use user_files::strip_private_parts;
pub use user_files::{PrivateSaves, UserFile};
pub use view::{Desync, ReplayView, ViewKind};

use crate::debug::{Entry, Journal};
use crate::{Budget, Limits, Result, Value};
use block::Block;
use unpacker::Unpacker;
use writer::Writer;

/// A recording of input. Cloning shares the packed moments.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Replay {
    /// Where and how it was recorded.
    pub environment: Environment,
    /// The game's own note, by default its first snapshot.
    pub user_data: Value,
    /// Facts that the addon's other nodes left for their replayed selves.
    pub notes: Vec<(String, Value)>,
    /// The tick that playback seeks to when it starts.
    pub cue: u32,
    /// Whether it comes from a stream that was never closed.
    pub incomplete: bool,
    /// Its errors, prints, scenes and marks.
    pub journal: Journal,
    sources: Vec<InputSource>,
    keys: Vec<String>,
    checked_names: Arc<Vec<String>>,
    blocks: Arc<[Arc<Block>]>,
    budget: BudgetForMoments,
}

/// What the rest of a replay's file has left for its moments. It is no part of the replay's content.
#[derive(Debug, Clone)]
struct BudgetForMoments(Budget);

impl Default for BudgetForMoments {
    fn default() -> Self {
        Self(Budget::new(&Limits::FORMAT))
    }
}

impl PartialEq for BudgetForMoments {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Replay {
    /// How many physics ticks it holds.
    pub fn ticks(&self) -> u32 {
        self.blocks.iter().map(|block| block.ticks).sum()
    }

    /// Its length in seconds at the recorded tick rate.
    pub fn duration(&self) -> f64 {
        f64::from(self.ticks()) / f64::from(self.environment.tick_rate.max(1))
    }

    /// What each source index of an [`InputChange`] or an [`InputState`] stands for.
    pub fn sources(&self) -> &[InputSource] {
        &self.sources
    }

    /// The names of captures and checks, by the index that a [`Moment`] gives.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    /// What the automatic checks are of: the shapes of nodes, and the variables of other objects.
    pub fn checked_names(&self) -> &Arc<Vec<String>> {
        &self.checked_names
    }

    /// The entries of its journal, with ticks that count from its own start.
    pub fn entries(&self) -> Vec<Entry> {
        self.entries_with(Vec::new())
    }

    /// The same, together with those of its private log.
    pub fn entries_with(&self, private: Vec<Entry>) -> Vec<Entry> {
        let entries = self.journal.with_private(private).into_iter();
        let own = entries.filter_map(|entry| {
            let tick = entry.tick.checked_sub(self.environment.origin)?;
            (tick <= self.ticks()).then_some(Entry { tick, ..entry })
        });
        own.collect()
    }

    /// Reads the moments in order.
    pub fn moments(&self) -> ReplayCursor {
        ReplayCursor::new(self, 0)
    }

    /// Decodes and checks every moment, which for a replay of many hours takes seconds.
    pub fn check(&self) -> Result<()> {
        Unpacker::new(self, 0).check(u64::MAX)
    }

    /// The last tick at or before `tick` that has a snapshot.
    pub fn snapshot_before(&self, tick: u32) -> Option<u32> {
        let tick = tick.min(self.ticks().checked_sub(1)?);
        let past = tick.checked_rem(self.environment.snapshot_ticks)?;
        Some(tick - past)
    }

    /// A replay that shows the last `ticks` ticks. It starts at the snapshot before them; without
    /// snapshots it keeps everything, and its [`cue`](Self::cue) says where they start.
    pub fn last(&self, ticks: u32) -> Result<Self> {
        let from = self.ticks().saturating_sub(ticks);
        match self.snapshot_before(from) {
            Some(start) => self.rewrite_from(start, |_, _| {}),
            None => Ok(Self {
                cue: from,
                ..self.clone()
            }),
        }
    }

    /// A copy in which `edit` has seen every moment, with the number of ticks before it.
    pub fn rewrite(&self, edit: impl FnMut(u32, &mut Moment)) -> Result<Self> {
        self.rewrite_from(0, edit)
    }

    fn rewrite_from(&self, start: u32, mut edit: impl FnMut(u32, &mut Moment)) -> Result<Self> {
        let mut cursor = ReplayCursor::new(self, start);
        let tick_rate = self.environment.tick_rate;
        let mut writer = Writer::new(cursor.state().clone(), tick_rate, Limits::FORMAT);
        let mut copy = self.clone();
        for mut moment in cursor.by_ref() {
            if start > 0
                && let Some(first) = moment.snapshot.as_deref()
                && writer.ticks() == 0
            {
                copy.user_data = first.clone();
            }
            edit(writer.ticks(), &mut moment);
            writer.push(&mut moment)?;
        }
        if let Some((_, error)) = cursor.failure() {
            return Err(error.clone());
        }
        copy.blocks = writer.finish();
        copy.environment.origin = self.environment.origin.wrapping_add(start);
        copy.cue = self.cue.saturating_sub(start);
        Ok(copy)
    }
}
