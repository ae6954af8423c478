//! Builds a replay, one moment after another.

use std::collections::HashMap;
use std::sync::Arc;

use super::state_checks::{NameTable, TickChecks};
use super::writer::Writer;
use super::{
    ArrivalAnswers, Environment, Event, InputChange, InputReading, InputSource, InputState, Moment,
    MomentKind, Replay, ReservedKey, StateFingerprint,
};
use crate::debug::Journal;
use crate::{Error, Limits, Value};

/// Builds a [`Replay`]: [`begin`](Self::begin) a moment, then say what the game was told in it.
///
/// Once a limit is reached, [`failure`](Self::failure) says which and nothing more is added. What
/// came before is still a valid replay.
#[derive(Debug, Clone)]
pub struct ReplayRecorder {
    /// Everything but the blocks.
    pub(super) replay: Replay,
    pub(super) writer: Writer,
    limits: Limits,
    source_indices: HashMap<InputSource, u16>,
    keys: HashMap<String, u16>,
    checked_names: HashMap<String, usize>,
    checked_name_bytes: usize,
    state: InputState,
    moment: Moment,
    is_open: bool,
    /// See [`expect_tick`](Self::expect_tick).
    expects_tick: bool,
    /// How often the open moment has polled each source.
    polls: Vec<u32>,
    empty_frames: u32,
    /// What the next tick is to hold.
    arrival: ArrivalAnswers,
    failure: Option<Error>,
}

impl ReplayRecorder {
    /// Frames in which nothing happened only keep a replay at the same frame rate in step, so an
    /// uncapped game does not pay for more than this many in a row.
    const EMPTY_FRAMES: u32 = 8;

    /// An empty recording.
    pub fn new(environment: Environment, limits: &Limits) -> Self {
        Self {
            writer: Writer::new(InputState::default(), environment.tick_rate, *limits),
            replay: Replay {
                environment,
                ..Replay::default()
            },
            limits: *limits,
            source_indices: HashMap::new(),
            keys: HashMap::new(),
            checked_names: HashMap::new(),
            checked_name_bytes: 0,
            state: InputState::default(),
            moment: Moment::default(),
            is_open: false,
            expects_tick: false,
            polls: Vec::new(),
            empty_frames: 0,
            arrival: ArrivalAnswers::default(),
            failure: None,
        }
    }

    /// Keeps only the last `count` stretches of `ticks` ticks, the one under way included. Call it
    /// before the first moment, with the ticks from one snapshot to the next.
    pub fn keep_last(&mut self, count: usize, ticks: u32) {
        self.writer.keep_last(count, ticks);
    }

    /// Where and how it is recorded.
    pub fn environment(&self) -> &Environment {
        &self.replay.environment
    }

    /// Why it stopped taking moments, if it has.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// The kind of the open moment.
    pub fn kind(&self) -> MomentKind {
        self.moment.kind
    }

    /// Has a stream hold one more tick, with the input as it is, until the next moment begins. The
    /// engine runs a tick's area and contact handlers before it tells of that tick, and they may crash.
    pub fn expect_tick(&mut self) {
        self.expects_tick = true;
    }

    /// The open moment, if it is to be kept, and the tick that is expected after it.
    pub(super) fn moments_under_way(&self) -> Vec<Moment> {
        let mut moments = Vec::from_iter(self.is_open.then(|| self.moment.clone()));
        if self.is_open && self.expects_tick {
            let mut tick = Moment::default();
            tick.reset(MomentKind::Tick);
            moments.push(tick);
        }
        moments
    }

    /// What playback will answer at this point.
    pub fn state(&self) -> &InputState {
        &self.state
    }

    /// The index of a source, if it has one.
    pub fn find(&self, source: &InputSource) -> Option<u16> {
        self.source_indices.get(source).copied()
    }

    /// The index of a source, made on first use. `None` past the channel limit.
    pub fn source_index(&mut self, source: &InputSource) -> Option<u16> {
        self.find(source).or_else(|| {
            let source_index = self.next_index(self.source_indices.len())?;
            self.source_indices.insert(source.clone(), source_index);
            self.replay.sources.push(source.clone());
            self.polls.push(0);
            Some(source_index)
        })
    }

    /// The index of a capture's or check's key, made on first use. `None` past the channel limit.
    pub fn key(&mut self, name: &str) -> Option<u16> {
        self.keys.get(name).copied().or_else(|| {
            let key = self.next_index(self.keys.len())?;
            self.keys.insert(name.to_owned(), key);
            self.replay.keys.push(name.to_owned());
            Some(key)
        })
    }

    /// Adds a value that the addon itself needs to the open moment.
    pub fn add_reserved(&mut self, reserved: ReservedKey, value: Value) {
        if let Some(key) = self.key(reserved.name()) {
            self.capture(key, value);
        }
    }

    /// Ends the open moment and begins another.
    pub fn begin(&mut self, kind: MomentKind) {
        self.end();
        if kind == MomentKind::Tick && self.failure.is_none() {
            let ticks = self.writer.ticks() - self.writer.dropped_ticks() + 1;
            let seconds = f64::from(ticks) / f64::from(self.environment().tick_rate);
            let room = self.limits.check_seconds(seconds);
            self.failure = room.and_then(|()| self.writer.check_room()).err();
        }
        self.expects_tick = false;
        self.moment.reset(kind);
        self.polls.fill(0);
        self.state.begin(Some(kind));
        self.is_open = self.failure.is_none();
        if kind == MomentKind::Tick
            && let Some(answers) = self.arrival.take_value()
        {
            self.add_reserved(ReservedKey::Arrival, answers);
        }
    }

    /// Where the captures and polls of a scene that is arriving are noted.
    pub fn arrival(&mut self) -> &mut ArrivalAnswers {
        &mut self.arrival
    }

    /// Notes what a source reads now. It is stored only if playback would answer otherwise.
    #[inline]
    pub fn set(&mut self, source_index: u16, reading: InputReading) {
        if self.is_open
            && self.state.get(source_index) != reading
            && let Some(&poll) = self.polls.get(usize::from(source_index))
        {
            self.state.set(source_index, reading);
            self.moment.changes.push(InputChange {
                source_index,
                poll,
                reading,
            });
        }
    }

    /// Like [`set`](Self::set), but gives a source no index until it leaves its rest.
    pub fn set_source(&mut self, source: &InputSource, reading: InputReading) -> Option<u16> {
        let source_index = match reading.is_rest() {
            true => self.find(source),
            false => self.source_index(source),
        }?;
        self.set(source_index, reading);
        Some(source_index)
    }

    /// Notes that the game has polled a source, so that a later change in the same moment is
    /// replayed after as many polls.
    #[inline]
    pub fn count_poll(&mut self, source_index: u16) {
        if let Some(polls) = self.polls.get_mut(usize::from(source_index)) {
            *polls = polls.saturating_add(1);
        }
    }

    /// Adds an event to the open moment.
    pub fn event(&mut self, event: Event) {
        self.moment.events.push(event);
    }

    /// Adds a captured value to the open moment.
    pub fn capture(&mut self, key: u16, value: impl Into<Arc<Value>>) {
        self.moment.captures.push((key, value.into()));
    }

    /// Adds a check's fingerprint to the open moment.
    pub fn check(&mut self, key: u16, fingerprint: u16) {
        self.moment.checks.push((key, fingerprint));
    }

    /// Sets the open tick's body fingerprints.
    pub fn bodies(&mut self, bytes: &[u8]) {
        bytes.clone_into(&mut self.moment.bodies);
    }

    /// Sets what the automatic checks saw change in the open tick.
    pub fn fingerprints(&mut self, fingerprints: &[StateFingerprint]) {
        fingerprints.clone_into(&mut self.moment.fingerprints);
    }

    /// Adds the automatic checks of the third edition to the open tick.
    pub fn tick_checks(&mut self, checks: TickChecks) {
        self.moment.fingerprints = checks.fingerprints;
        let lists = [
            (ReservedKey::Nodes, checks.arrivals),
            (ReservedKey::Hidden, checks.hidden),
        ];
        for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            self.add_reserved(key, Value::Int64s(list));
        }
        if !checks.details.is_empty() {
            self.add_reserved(ReservedKey::Details, Value::Strings(checks.details));
        }
    }

    /// Puts another event in place of one of the open moment's, or with `None` takes that out.
    pub fn replace_event(&mut self, old: &Event, new: Option<Event>) {
        if let Some(index) = self.moment.events.iter().rposition(|event| event == old) {
            self.moment.events.splice(index..=index, new);
        }
    }

    /// Sets the open tick's snapshot.
    pub fn snapshot(&mut self, value: Value) {
        self.moment.snapshot = Some(Arc::new(value));
    }

    /// What becomes [`Replay::journal`].
    pub fn journal(&mut self) -> &mut Journal {
        &mut self.replay.journal
    }

    /// Adds to [`Replay::notes`].
    pub fn note(&mut self, key: &str, value: Value) {
        self.replay.notes.push((key.to_owned(), value));
    }

    /// Forgets the open moment. Only [`finish`](Self::finish) may follow.
    pub fn discard_moment(&mut self) {
        self.is_open = false;
    }

    /// The replay.
    pub fn finish(mut self) -> Replay {
        self.end();
        self.replay.environment.origin += self.writer.dropped_ticks();
        self.replay.blocks = self.writer.finish();
        self.replay
    }

    /// Packs the open moment, unless it is one empty frame too many.
    fn end(&mut self) {
        if !std::mem::take(&mut self.is_open) {
            return;
        }
        let moment = &mut self.moment;
        let is_empty_frame = moment.kind == MomentKind::Frame
            && moment.changes.is_empty()
            && moment.captures.is_empty();
        self.empty_frames = match is_empty_frame {
            true => self.empty_frames.saturating_add(1),
            false => 0,
        };
        if self.empty_frames <= Self::EMPTY_FRAMES
            && let Err(error) = self.writer.push(moment)
        {
            self.failure = Some(error);
        }
    }

    /// The index for one more source or key, of which there are `count`. Past the limit the recording
    /// fails.
    fn next_index(&mut self, count: usize) -> Option<u16> {
        let room = self.limits.check_channels(count as u64 + 1);
        room.map_err(|error| self.failure = Some(error)).ok()?;
        u16::try_from(count).ok()
    }
}

impl NameTable for ReplayRecorder {
    fn index_of(&mut self, name: &str) -> Option<usize> {
        if let Some(&index) = self.checked_names.get(name) {
            return Some(index);
        }
        // A game that names its nodes anew for ever must still leave a file that opens.
        self.checked_name_bytes += name.len() + size_of::<String>();
        let room = self
            .limits
            .check_decoded_bytes(16 * self.checked_name_bytes);
        room.map_err(|error| self.failure = Some(error)).ok()?;
        let names = Arc::make_mut(&mut self.replay.checked_names);
        self.checked_names.insert(name.to_owned(), names.len());
        names.push(name.to_owned());
        Some(names.len() - 1)
    }
}
