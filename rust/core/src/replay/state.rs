//! The input state that a replay's changes add up to.

use super::{InputChange, InputReading, Moment, MomentKind};
use crate::bytes::{Reader, put};
use crate::{Budget, Error, Result};

/// The reading of every source at one moment.
///
/// Ticks and idle frames share what is held, but each sees an edge once, at its own time. So an
/// edge that one of them meets is put by for the other, and a tap takes one change, not three.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct InputState {
    /// Edges here are those of the current moment.
    readings: Vec<InputReading>,
    /// The sources with an edge, and their edges for ticks and for idle code.
    edges: Vec<(u16, [u8; 2])>,
    /// That of the current moment. `None` between two.
    kind: Option<MomentKind>,
}

/// The two sides that each see an edge once, as indices of its pair.
const TICKS: usize = 0;
const IDLE: usize = 1;

impl InputState {
    /// A source's reading.
    #[inline]
    pub fn get(&self, source_index: u16) -> InputReading {
        let reading = self.readings.get(usize::from(source_index));
        reading.copied().unwrap_or_default()
    }

    /// The readings by source index. Those past the end are at rest.
    pub fn readings(&self) -> &[InputReading] {
        &self.readings
    }

    /// Whether the source is at rest, with no edge put by.
    pub fn is_settled(&self, source_index: u16) -> bool {
        self.get(source_index).is_rest() && self.edges.iter().all(|edge| edge.0 != source_index)
    }

    /// Whether any source has an edge, now or put by.
    pub fn has_edges(&self) -> bool {
        !self.edges.is_empty()
    }

    /// Ends the current moment and begins one of `kind`.
    pub(super) fn begin(&mut self, kind: Option<MomentKind>) {
        let spent = match std::mem::replace(&mut self.kind, kind) {
            Some(MomentKind::Tick | MomentKind::Skip) => Some(TICKS),
            Some(MomentKind::Frame) => Some(IDLE),
            Some(MomentKind::Event) | None => None,
        };
        let (side, readings) = (self.side(), &mut self.readings);
        self.edges.retain_mut(|(source_index, edges)| {
            if let Some(spent) = spent {
                edges[spent] = 0;
            }
            readings[usize::from(*source_index)].edges = edges[side];
            *edges != [0, 0]
        });
    }

    /// Changes a source, and puts a new edge by for the other side.
    pub(super) fn set(&mut self, source_index: u16, reading: InputReading) {
        let index = usize::from(source_index);
        if index >= self.readings.len() {
            self.readings.resize(index + 1, InputReading::default());
        }
        let before = std::mem::replace(&mut self.readings[index], reading).edges;
        if before == reading.edges {
            return;
        }
        let side = self.side();
        let at = self
            .edges
            .binary_search_by_key(&source_index, |edge| edge.0);
        let at = at.unwrap_or_else(|at| {
            self.edges.insert(at, (source_index, [0, 0]));
            at
        });
        let edges = &mut self.edges[at].1;
        edges[side] = reading.edges;
        edges[1 - side] |= reading.edges & !before;
    }

    /// Begins `moment` and applies what its first polls saw.
    pub(super) fn enter(&mut self, moment: &Moment) {
        self.begin(Some(moment.kind));
        self.apply(moment.changes.iter().filter(|change| change.poll == 0));
    }

    /// Applies what changed while `moment` was under way.
    pub(super) fn leave(&mut self, moment: &Moment) {
        self.apply(moment.changes.iter().filter(|change| change.poll != 0));
    }

    fn apply<'a>(&mut self, changes: impl Iterator<Item = &'a InputChange>) {
        changes.for_each(|change| self.set(change.source_index, change.reading));
    }

    /// Whose edges the current moment shows. Events see those of idle code, as they do in Godot.
    fn side(&self) -> usize {
        match self.kind {
            Some(MomentKind::Tick | MomentKind::Skip) => TICKS,
            _ => IDLE,
        }
    }

    /// Writes the state between two moments.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let unsettled =
            (0..self.readings.len() as u16).filter(|&source_index| !self.is_settled(source_index));
        put(out, &unsettled.clone().count());
        for source_index in unsettled {
            let edges = self.edges.iter().find(|edge| edge.0 == source_index);
            let [ticks, idle] = edges.map_or([0, 0], |edge| edge.1);
            let reading = self.get(source_index);
            put(
                out,
                &(source_index, reading.bits, ticks | idle << 2, reading.words),
            );
        }
    }

    /// Reads what [`write`](Self::write) wrote, for a replay that names so many `sources`.
    pub(super) fn read(
        reader: &mut Reader<'_>,
        sources: usize,
        budget: &mut Budget,
    ) -> Result<Self> {
        let mut state = Self::default();
        for _ in 0..reader.count(1)? {
            let (source_index, bits, edges, words): (u16, u16, u8, [u32; 3]) = reader.get()?;
            let index = usize::from(source_index);
            let is_settled = (bits, edges, words) == (0, 0, [0; 3]);
            if index < state.readings.len() || index >= sources || edges > 15 || is_settled {
                return Err(Error::malformed("a block starts from an impossible state"));
            }
            let bytes = (index + 1 - state.readings.len()) * 2 * size_of::<InputReading>();
            budget.charge(bytes)?;
            budget.keep(bytes)?;
            budget.spend_work(bytes as u64)?;
            let (ticks, idle) = (edges & 3, edges >> 2);
            state.readings.resize(index, InputReading::default());
            state.readings.push(InputReading {
                bits,
                edges: idle,
                words,
            });
            if edges != 0 {
                state.edges.push((source_index, [ticks, idle]));
            }
        }
        Ok(state)
    }
}
