//! What a verifier does beyond playing, so that an ordinary game does again what it did live.
//!
//! Both cues concern a game that asks `SReplay` for its input, and in both the game itself acts.
//! Neither lets a file impose anything.

use std::collections::{BTreeMap, BTreeSet};

use crate::Value;
use crate::replay::{InputReading, InputSource, MomentKind, Replay};

/// The key of the notes in which a race leaves the tick of each standing start.
pub const START_NOTE: &str = "GhostRace.start";

/// How long a start waits for its countdown, which has only the lateness of a few frames to make up.
const PATIENCE_SECONDS: u32 = 10;

/// A change of an action that is to be shown to Godot's own `Input`.
#[derive(Clone, Debug, PartialEq)]
pub struct ActionEdge {
    /// The action's name, as the file has it.
    pub action: String,
    /// Its reading in that tick, which has an edge.
    pub reading: InputReading,
}

/// One replay's cues.
#[derive(Debug, Default)]
pub(super) struct Cues {
    /// The ticks before which a lap started, and which have yet to run.
    ///
    /// A countdown by a tween, or by a timer that is not moved to ticks, ends in an idle frame. A
    /// verifier has few of those, so it would end late. The tick therefore waits until the lap runs.
    starts: BTreeSet<u32>,
    /// How many of the engine's ticks the first of them has waited.
    waited: u32,
    /// How many it may wait, after which a countdown is taken not to exist.
    patience: u32,
    /// For each tick within which the pause changed, the actions that went down or up.
    ///
    /// Only the game knows between which two nodes it pauses. A pause menu commonly polls `Input`,
    /// which a replay does not feed, so `Input` is shown those actions.
    pause_edges: BTreeMap<u32, Vec<ActionEdge>>,
}

impl Cues {
    /// It goes through the whole replay once, so call it before the run.
    pub fn of(replay: &Replay) -> Self {
        let environment = &replay.environment;
        let mut cues = Self {
            patience: PATIENCE_SECONDS * environment.tick_rate,
            ..Self::default()
        };
        if !environment.lockstep {
            cues.starts = noted_starts(replay);
        }
        if !environment.unchanged_game {
            cues.pause_edges = pause_edges(replay);
        }
        cues
    }

    /// The tick that is not to run yet.
    pub fn awaited_tick(&self) -> Option<u32> {
        self.starts.first().copied()
    }

    /// Counts one of the engine's ticks, at which the replay's next is `tick`.
    pub fn count_tick(&mut self, tick: u32) {
        if self.awaited_tick().is_some_and(|awaited| awaited <= tick) {
            self.waited += 1;
            if self.waited > self.patience {
                self.stop_waiting(tick);
            }
        }
    }

    /// Lets `tick` run. A running lap never waits, or its timers would run on while its clock stood.
    pub fn stop_waiting(&mut self, tick: u32) {
        while self.awaited_tick().is_some_and(|awaited| awaited <= tick) {
            self.starts.pop_first();
            self.waited = 0;
        }
    }

    /// The edges to show in `tick`. Most ticks have none.
    pub fn pause_edges(&self, tick: u32) -> &[ActionEdge] {
        self.pause_edges.get(&tick).map_or(&[], Vec::as_slice)
    }
}

/// The ticks of the file's [`START_NOTE`]s. A forged one can only make the verifier wait while no lap
/// runs.
fn noted_starts(replay: &Replay) -> BTreeSet<u32> {
    let notes = replay.notes.iter().filter(|(key, _)| key == START_NOTE);
    let ticks = notes.filter_map(|(_, value)| match value {
        Value::Int(tick) => u32::try_from(*tick).ok(),
        _ => None,
    });
    // Nothing is counted down before the first tick.
    let recorded = 1..replay.ticks();
    ticks.filter(|tick| recorded.contains(tick)).collect()
}

/// Finds [`Cues::pause_edges`].
fn pause_edges(replay: &Replay) -> BTreeMap<u32, Vec<ActionEdge>> {
    /// Far more than an honest session has. It bounds what a forged one costs.
    const MOST_EDGES: usize = 1 << 14;
    /// A name is copied for each edge.
    const LONGEST_ACTION: usize = 256;
    let mut edges = BTreeMap::<_, Vec<_>>::new();
    let Some(paused) = (replay.sources().iter()).rposition(|it| *it == InputSource::Paused) else {
        return edges;
    };
    let (mut moments, mut tick, mut count) = (replay.moments(), 0, 0);
    while count < MOST_EDGES
        && let Some(moment) = moments.next()
    {
        if moment.kind != MomentKind::Tick {
            continue;
        }
        let state = moments.state();
        let pause = state.get(paused as u16).bits;
        // A menu that pauses between two ticks leaves all parts of a tick alike, and needs no cue.
        if state.has_edges() && !matches!(pause, 0 | InputReading::PAUSED_THROUGHOUT) {
            for (source, &reading) in replay.sources().iter().zip(state.readings()) {
                if let InputSource::Action(action) = source
                    && reading.edges != 0
                    && action.len() <= LONGEST_ACTION
                {
                    let action = action.clone();
                    let edge = ActionEdge { action, reading };
                    edges.entry(tick).or_default().push(edge);
                    count += 1;
                }
            }
        }
        tick += 1;
    }
    edges
}
