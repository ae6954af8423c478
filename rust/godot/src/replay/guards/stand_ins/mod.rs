//! Standing in for the parts of the engine that differ from run to run.
//!
//! `questions` has the methods whose answers are recorded, such as the clock's, and `pointer` those
//! that ask where the pointer is. `generators` seeds the game's own generators from the recording,
//! `randomize` does the same for the global function, and `emitters` draws what a renderer would.
//! They share one [`StandIns`], which knows how far the game has got. It is a static and no part of the
//! session, because the command line needs it before the first script is loaded, and because a
//! generator may be used on any thread.

mod emitters;
mod generators;
mod pointer;
mod questions;
mod randomize;

use std::sync::Arc;

use ghost_core::Value;
use ghost_core::replay::session::{GuardPoint, Imposed};
use ghost_core::replay::{
    Environment, OwnGenerators, Replay, ReplayEdition, ReplayView, TickPart, mix,
};
use godot::prelude::*;
use parking_lot::Mutex;

use super::{DesyncGuard, GuardSession, Role, changed_scripts};
use crate::engine::gdext::interception::Interception;
use crate::replay::node::WithState;
use crate::replay::scene;
use generators::KnownGenerators;
use questions::{Answers, Trust};
pub(in crate::replay) use randomize::{games_own_state, randomize, take_replaced_randomize};

/// `None` while no session needs stand-ins. It is locked only briefly, and never while a script's
/// call is passed on to the engine.
static STAND_INS: Mutex<Option<StandIns>> = Mutex::new(None);

/// Whether the code that runs is the recorded game's. Only then do the stand-ins act.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Presence {
    /// The recording's scene has yet to be loaded, or the playback is over.
    Absent,
    /// The game runs, in a recording or a playback.
    Running,
    /// A playback holds the game, so whatever runs is the watcher's.
    Held,
}

/// What the stand-ins know of the session.
struct StandIns {
    role: Role,
    presence: Presence,
    /// The tick under way, or between ticks the next one.
    tick: u32,
    /// How far the game has come since the last tick ended.
    part: TickPart,
    /// The recording's seed, or 0 if it has none.
    seed: u64,
    /// How many seeds have been made: on the main thread in this part of the tick, and on all other
    /// threads since the game began.
    seeds_made: [u64; 2],
    /// `None` if questions are left to the machine.
    answers: Option<Answers>,
    generators: KnownGenerators,
    /// The running number of the last particle emitter that was met, or of the game's beginning.
    newest_emitter: u64,
    /// Whether a playback has given up waiting for work that the file says had ended.
    has_waited_in_vain: bool,
    /// Dropping these gives the engine its methods back.
    interceptions: Vec<Interception>,
}

impl StandIns {
    /// `None` if a replay of `environment` needs none.
    fn new(environment: &Environment, role: Role) -> Option<Self> {
        let (rules, mut interceptions) = (environment.rules(), Vec::new());
        if rules.own_generators == OwnGenerators::SeededOnFirstUse {
            interceptions.extend(generators::intercept());
        } else if !rules.answers_questions {
            return None;
        }
        if rules.answers_questions {
            interceptions.extend(questions::intercept().chain(pointer::intercept()));
        }
        // At boot the engine does not tell yet whether it has a window.
        if rules.draws_for_emitters {
            interceptions.extend(emitters::intercept_setters());
        }
        Some(Self {
            role,
            presence: Presence::Absent,
            tick: 0,
            part: TickPart::default(),
            seed: environment.seed.unwrap_or(0),
            seeds_made: [0; 2],
            answers: rules.answers_questions.then(Answers::default),
            generators: KnownGenerators::new(),
            newest_emitter: 0,
            has_waited_in_vain: false,
            interceptions,
        })
    }

    /// Begins the recorded game, before its first tick.
    fn start_over(&mut self) {
        (self.presence, self.tick, self.part) = (Presence::Running, 0, TickPart::default());
        (self.seeds_made, self.generators) = ([0; 2], KnownGenerators::new());
        self.newest_emitter = next_serial();
        if let Some(answers) = &mut self.answers {
            *answers = Answers::default();
        }
    }

    /// Notes that the game has come to a later part of its tick. Each part counts its seeds and
    /// questions anew, so that a call more or less in one shifts no other.
    fn reach(&mut self, part: TickPart) {
        if part > self.part && self.presence == Presence::Running {
            (self.part, self.seeds_made[0]) = (part, 0);
        }
    }

    /// A seed that is the same at this point of every run of the recording.
    fn make_seed(&mut self) -> i64 {
        // Other threads keep no step with ticks, so they have a count of their own.
        let (place, made) = if godot::init::is_main_thread() {
            (
                // A tick has four parts, which take the two low bits.
                u64::from(self.tick) << 2 | self.part as u64,
                &mut self.seeds_made[0],
            )
        } else {
            (u64::MAX, &mut self.seeds_made[1])
        };
        *made += 1;
        [place, *made].into_iter().fold(mix(1, self.seed), mix) as i64
    }
}

/// The running number in an instance id, which tells which of two objects is older. From the top,
/// an id is a flag for `RefCounted`, 39 bits that count up, and 24 bits of an index.
fn serial_of(id: InstanceId) -> u64 {
    (id.to_i64() & i64::MAX).cast_unsigned() >> 24
}

/// A running number above that of every object so far.
fn next_serial() -> u64 {
    serial_of(RefCounted::new_gd().instance_id())
}

/// Reaches the stand-ins if the caller is the recorded game, and else gives `None`.
///
/// The lock is held meanwhile and cannot be taken twice, so `action` must reach no stand-in. It
/// must not run a script, call `ScriptCall::original`, or call by name. A typed call goes past the
/// stand-ins.
fn while_running<T>(action: impl FnOnce(&mut StandIns) -> Option<T>) -> Option<T> {
    action(
        STAND_INS
            .lock()
            .as_mut()
            .filter(|it| it.presence == Presence::Running)?,
    )
}

/// Stands in from before the first script is loaded, for a recording that begins with the process.
pub(in crate::replay) fn begin_recording_at_boot(seed: Option<u64>) {
    let environment = Environment {
        seed,
        edition: ReplayEdition::LATEST,
        unchanged_game: true,
        starts_at_boot: true,
        ..Environment::default()
    };
    begin_at_boot(&environment, Role::Recording);
}

/// The same for a playback. Scripts are changed for any replay that needs it, but the stand-ins
/// begin this early only for an unchanged game that was recorded from the start of its process.
pub(in crate::replay) fn begin_playing_at_boot(replay: &Arc<Replay>) {
    changed_scripts::prepare(&replay.environment.rules(), Role::Playing);
    if replay.environment.starts_at_boot && replay.environment.unchanged_game {
        begin_at_boot(&replay.environment, Role::Playing);
        // Scripts ask questions as they are loaded, before there is a session to hand out the first
        // tick's answers.
        load_answers(
            &ReplayView::new(Arc::clone(replay)).upcoming_captures(),
            replay.keys(),
        );
    }
}

/// Changes the scripts and starts the stand-ins, with the game counted as running from here on.
fn begin_at_boot(environment: &Environment, role: Role) {
    changed_scripts::prepare(&environment.rules(), role);
    let mut stand_ins = StandIns::new(environment, role);
    if let Some(stand_ins) = &mut stand_ins {
        stand_ins.start_over();
    }
    *STAND_INS.lock() = stand_ins;
}

/// Whether the stand-ins are in place. Before a session has started, that means that the command
/// line has put them there ahead of the first script.
pub(in crate::replay) fn has_begun() -> bool {
    STAND_INS.lock().is_some()
}

/// Gives the engine its methods back, and removes the changed scripts. Call it as the process ends.
pub(in crate::replay) fn shut_down() {
    STAND_INS.lock().take();
    changed_scripts::remove_copies();
}

/// Hands a playback's stand-ins the answers among a tick's `captures`. `keys` are the replay's
/// names of captures, by their index.
fn load_answers(captures: &[(u16, Arc<Value>)], keys: &[String]) {
    if let Some(answers) = STAND_INS.lock().as_mut().and_then(|it| it.answers.as_mut()) {
        answers.begin_tick(captures, keys);
    }
}

/// Takes over the stand-ins of the command line, or makes the session's own.
pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if !has_begun() {
        let mut stand_ins = StandIns::new(&session.environment, session.role)?;
        // With no scene to load, no `SceneUnloaded` will come to begin the game.
        if session.environment.scene.is_empty() {
            stand_ins.start_over();
        }
        *STAND_INS.lock() = Some(stand_ins);
    }
    if session.rules.draws_for_emitters && scene::is_headless() {
        (STAND_INS.lock().as_mut()?.interceptions).extend(emitters::intercept_new());
    }
    Some(Box::new(StandInGuard))
}

/// Keeps the stand-ins in step with the session, and moves their answers to and from its ticks.
struct StandInGuard;

impl DesyncGuard for StandInGuard {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        let mut lock = STAND_INS.lock();
        let Some(stand_ins) = &mut *lock else { return };
        match (point, stand_ins.presence) {
            (GuardPoint::SceneUnloaded, _) => stand_ins.start_over(),
            (GuardPoint::BeforeFrameNodes, _) => stand_ins.reach(TickPart::Frame),
            (GuardPoint::BeforeDrawing, _) => stand_ins.reach(TickPart::AfterFrame),
            (GuardPoint::BeforeTickNodes, _) => stand_ins.reach(TickPart::Tick),
            (GuardPoint::TickEnds, _) => {
                (stand_ins.part, stand_ins.seeds_made[0]) = (TickPart::default(), 0)
            }
            (GuardPoint::Held, Presence::Running) => stand_ins.presence = Presence::Held,
            (GuardPoint::Released, Presence::Held) => stand_ins.presence = Presence::Running,
            (GuardPoint::Finished, _) => stand_ins.presence = Presence::Absent,
            (GuardPoint::Ended, _) => *lock = None,
            _ => {}
        }
        // The session is reached with the lock let go, so that the two are never taken in two orders.
        drop(lock);
        if matches!(point, GuardPoint::TickEnds | GuardPoint::SceneUnloaded) {
            exchange_answers(point, session);
        }
    }

    fn observed_cause(&self) -> Option<String> {
        (!Interception::is_possible())
            .then(|| "this build of Godot lets no clock or generator be replayed".into())
    }
}

/// Stores the answers of the tick that is ending, or in a playback fetches those of the next. It
/// also tells the session which answers come from the file, for a verdict.
fn exchange_answers(point: GuardPoint, session: &GuardSession) -> Option<()> {
    let tick = session.autoload.state().tick();
    let (given, supplied) = {
        let mut lock = STAND_INS.lock();
        let stand_ins = lock.as_mut()?;
        if point == GuardPoint::TickEnds {
            // The count is the session's, so a playback that a seek has brought to a snapshot goes
            // on from there. `origin` adds the ticks that the file has dropped, which the seeds
            // were made with.
            stand_ins.tick = tick
                .wrapping_add(session.environment.origin)
                .wrapping_add(1);
            stand_ins.presence = Presence::Running;
        }
        let answers = stand_ins.answers.as_mut()?;
        (answers.take_tick(stand_ins.role), answers.take_supplied())
    };
    session.recording(|recording| {
        for (name, changes) in given {
            let key = recording.recorder().key(&name)?;
            recording.recorder().capture(key, changes);
        }
        Some(())
    });
    for (name, trust) in supplied {
        match trust {
            Trust::Device => _ = session.playback(|it| it.note_trusted(name)),
            Trust::Imposed => session.note_imposed(Imposed::Answer(name)),
            Trust::Generator => session.note_imposed(Imposed::Generator),
        }
    }
    let (captures, replay) = session.playback(|playback| {
        (
            playback.upcoming_captures(),
            Arc::clone(playback.view().replay()),
        )
    })?;
    load_answers(&captures, replay.keys());
    Some(())
}
