//! Seeding the global random generator.
//!
//! The engine draws from it too, for particles and sounds, and not alike in every run. So it is
//! seeded anew before each piece of the game's code, and one piece cannot shift the numbers of
//! another. A game that calls `seed()` wants that seed's numbers, though. From then on the generator
//! is left to it, and each tick stores where it stood, for a playback that has strayed.

use super::agenda::Agenda;
use super::engine_view::EngineView;
use super::request::Request;
use crate::Value;
use crate::replay::{Draw, Environment, GlobalSeeding, PcgState};

/// A point at which the generator is due a seed. It is settled when its turn in the agenda comes,
/// since the requests before it may draw.
#[derive(Debug, Clone, Copy)]
pub(super) struct SeedPoint {
    pub draw: Draw,
    seed: i64,
}

/// Whose seed the generator's numbers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SeedOwner {
    Session,
    Game,
}

/// Gives each piece of the game's code its seed, and follows whether the game has taken the
/// generator over.
#[derive(Debug)]
pub(super) struct Seeds {
    /// Holds the seed, the first state and the origin, and nothing else.
    environment: Environment,
    seeding: GlobalSeeding,
    /// Events and frames since the last tick.
    events: u32,
    frames: u32,
    owner: SeedOwner,
    /// Where the session last left the generator, unless it has yet to touch it.
    left_at: Option<PcgState>,
    /// The state that the last tick stored.
    stored: Option<PcgState>,
    /// How often the generator has been found with a seed that was not the session's.
    strays: u32,
    /// Whether a playback has just moved the generator, and no number has been drawn since.
    is_corrected: bool,
    /// Whether the game has drawn numbers that the file chose, and its own seed would not have given.
    pub has_imposed: bool,
    /// Whether the engine's own `randomize()` has run, whose seed no replay can repeat.
    pub has_seen_randomize: bool,
}

impl Seeds {
    pub fn new(recorded: &Environment) -> Self {
        Self {
            environment: Environment {
                seed: recorded.seed,
                origin: recorded.origin,
                random_state: recorded.random_state,
                ..Environment::default()
            },
            seeding: recorded.rules().global_seeding,
            events: 0,
            frames: 0,
            owner: SeedOwner::Session,
            left_at: None,
            stored: None,
            strays: 0,
            is_corrected: false,
            has_imposed: false,
            has_seen_randomize: false,
        }
    }

    /// Puts a point for `draw` on the agenda, if the recording has a seed.
    pub fn seed<Stage>(&self, tick: u32, draw: Draw, agenda: &mut Agenda<Stage>) {
        if let Some(seed) = self.environment.seed_for(tick, draw) {
            agenda.seed(SeedPoint { draw, seed });
        }
    }

    /// Seeds the next event, by its number since the last tick.
    pub fn seed_event<Stage>(&mut self, tick: u32, agenda: &mut Agenda<Stage>) {
        self.seed(tick, Draw::Event(self.events), agenda);
        self.events += 1;
    }

    /// Seeds the next idle frame, by its number since the last tick.
    pub fn seed_frame<Stage>(&mut self, tick: u32, agenda: &mut Agenda<Stage>) {
        self.seed(tick, Draw::Frame(self.frames), agenda);
        self.frames = self.frames.wrapping_add(1);
    }

    /// The seed that the recording's scene is loaded with.
    pub fn for_scene(&self) -> Option<i64> {
        match self.environment.random_state {
            Some(state) => Some(state.seed()),
            None => self.environment.seed_for(0, Draw::Scene),
        }
    }

    /// Notes a request as it is handed out. A load seeds the generator, and that must count only from
    /// then on, as points before it may still be on the agenda when it is planned.
    pub fn note_request(&mut self, request: &Request) {
        if let Request::LoadScene { seed } = request {
            self.start_over();
            self.left_at = seed.map(PcgState::seeded);
        }
    }

    /// Notes that the process has been seeded for its main scene, which is about to get ready.
    pub fn note_boot(&mut self) {
        self.left_at = (self.environment.seed_for(0, Draw::Scene)).map(PcgState::seeded);
    }

    /// Forgets what the game has done to the generator, as a playback goes back.
    pub fn start_over(&mut self) {
        (self.left_at, self.stored, self.strays) = (None, None, 0);
        self.is_corrected = false;
        self.owner = match self.environment.random_state {
            Some(_) => SeedOwner::Game,
            None => SeedOwner::Session,
        };
    }

    /// Counts events and frames from 0 again, as after each tick.
    pub fn restart_counts(&mut self) {
        (self.events, self.frames) = (0, 0);
    }

    /// Leaves the generator to the game, with numbers that no recording foretells. Those of a seed
    /// that the game has chosen go on.
    pub fn finish<Stage>(&self, agenda: &mut Agenda<Stage>) {
        if self.environment.seed.is_some() && self.owner == SeedOwner::Session {
            agenda.request(Request::Randomize);
        }
    }

    /// The seed to give the generator at `point`: the session's, or the one that puts it back as
    /// the game left it.
    pub fn settle(&mut self, point: SeedPoint, engine: &dyn EngineView) -> i64 {
        // Asked at every point, so that a rewind from before the session counts for nothing.
        let restored = engine.take_restored_random();
        let games_state = match (self.seeding, self.left_at) {
            (GlobalSeeding::Always, _) => None,
            (_, Some(left_at)) => self.follow_game(restored.unwrap_or(left_at), engine),
            (_, None) => self.environment.random_state,
        };
        self.owner = games_state.map_or(SeedOwner::Session, |_| SeedOwner::Game);
        let state = games_state.unwrap_or(PcgState::seeded(point.seed));
        self.left_at = Some(state);
        state.seed()
    }

    /// What a tick stores once its point is settled: the draws since the last tick's, or else the
    /// whole state, which a tick with a snapshot always has since a playback may start there.
    pub fn note_for_tick(&mut self, snapshot: TickSnapshot) -> Option<Value> {
        let (SeedOwner::Game, Some(state)) = (self.owner, self.left_at) else {
            self.stored = None;
            return None;
        };
        let draws = self
            .stored
            .replace(state)
            .map(|last| last.draws_until(state));
        Some(match draws.map(u32::try_from) {
            Some(Ok(draws)) if snapshot == TickSnapshot::Without => Value::Int(draws.into()),
            _ => Value::Int64s(vec![state.0 as i64]),
        })
    }

    /// The seed that puts the generator where a tick's `note` says, once its point is settled.
    pub fn follow_note(&mut self, note: &Value) -> Option<i64> {
        let state = match note {
            Value::Int(draws) => self.stored?.after(*draws as u64),
            Value::Int64s(state) => PcgState(*state.first()? as u64),
            _ => return None,
        };
        self.is_corrected |= self.left_at != Some(state);
        (self.owner, self.stored, self.left_at) = (SeedOwner::Game, Some(state), Some(state));
        Some(state.seed())
    }

    /// Looks at the generator, and returns its state if that comes from a seed of the game's.
    fn follow_game(&mut self, mut left_at: PcgState, engine: &dyn EngineView) -> Option<PcgState> {
        /// No game draws this many numbers between two points.
        const MOST_DRAWS: u64 = 1 << 32;
        /// A search through a million draws takes a millisecond. A game that calls `randomize()` on
        /// every tick gets a shorter one.
        const LONG_SEARCHES: u32 = 16;
        if let Some(seed) = engine.take_replaced_randomize() {
            (left_at, self.owner) = (PcgState::seeded(seed), SeedOwner::Session);
        }
        let state = PcgState::read(left_at, || engine.draw_random())?;
        self.has_imposed |= std::mem::take(&mut self.is_corrected) && state != left_at;
        // Drawing alone can have led here, so nobody has seeded it since.
        if left_at.draws_until(state) < MOST_DRAWS {
            return (self.owner == SeedOwner::Game).then_some(state);
        }
        self.strays = self.strays.saturating_add(1);
        let searched = if self.strays <= LONG_SEARCHES {
            1 << 20
        } else {
            1 << 12
        };
        let is_games =
            self.seeding == GlobalSeeding::UntilAnySeed || state.follows_small_seed(searched);
        self.has_seen_randomize |= !is_games;
        is_games.then_some(state)
    }
}

/// Whether a tick has a snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TickSnapshot {
    With,
    Without,
}
