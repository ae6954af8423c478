//! The automatic checks of an unchanged game.
//!
//! The core's `state_checks` stores and compares. This hands it the game's nodes as they arrive:
//! `game_node` says which values of a node are the game's state, `hashing` turns a value into a number,
//! `scripts` knows a script's variables, `statics` finds the scripts that have static ones, and `paths`
//! names the nodes.
//!
//! All of it happens at the end of a tick. The values that are read, and their hashes, are part of
//! the edition: a file's fingerprints match only if both stay as they were when it was recorded.

mod game_node;
mod hashing;
mod paths;
mod scripts;
mod statics;

use std::cell::RefCell;
use std::sync::Arc;

use ghost_core::replay::session::GuardPoint;
use ghost_core::replay::state_checks::{
    CheckedNode, NameTable, StateReader, StateWriter, announced_scripts,
};
use ghost_core::replay::{AutomaticChecks, TreePart};
use godot::classes::Script;
use godot::prelude::*;

use super::tree_parts::TreeParts;
use super::{DesyncGuard, GuardSession};
use crate::engine::variant::to_gstring;
use crate::replay::launch::arguments;
use crate::replay::scene;
use crate::replay::settings::BoolSetting;
use crate::scene::{SceneChange, SceneIndex};
use game_node::GameNode;
use hashing::Hashing;
use paths::NodePaths;
use statics::ScriptSearch;

pub(super) fn start(session: &GuardSession) -> Option<Box<dyn DesyncGuard>> {
    if session.rules.checks != AutomaticChecks::NamedValues {
        return None;
    }
    Some(Box::new(Checks(RefCell::new(Some(CheckedGame::new(
        session,
    ))))))
}

/// The guard. It is empty while the game's variables are read, since a getter may come back to it.
struct Checks(RefCell<Option<CheckedGame>>);

impl DesyncGuard for Checks {
    fn run(&self, point: GuardPoint, session: &GuardSession) {
        if point == GuardPoint::SceneUnloaded {
            self.0.replace(Some(CheckedGame::new(session)));
        } else if point == GuardPoint::TickEnds
            && let Some(mut game) = self.0.take()
        {
            game.end_tick(session);
            game.hashing.scripts.forget_values();
            // If the scene was unloaded meanwhile, the fresh checks stay.
            self.0.borrow_mut().get_or_insert(game);
        }
    }
}

/// The core's half of the checks: a recording writes them, and a playback reads.
enum Side {
    /// The search for static variables is there only if the recording began with its process. They
    /// outlive a scene, so no other recording knows how they start.
    Writing(StateWriter<GameNode>, Option<ScriptSearch>),
    /// With the names that the file lists for its checks.
    Reading(StateReader<GameNode>, Arc<Vec<String>>),
}

/// The checks of one run of the game. They start over when the session unloads the scene.
struct CheckedGame {
    /// Its own, since it is asked at the end of a tick and not as nodes enter.
    parts: TreeParts,
    /// Made at the end of the first tick, when the whole tree is there in any run.
    index: Option<SceneIndex>,
    /// Chosen at the end of the first tick.
    side: Option<Side>,
    hashing: Hashing,
}

impl CheckedGame {
    fn new(session: &GuardSession) -> Self {
        Self {
            parts: TreeParts::new(&session.tree),
            index: None,
            side: None,
            hashing: Hashing::new(session.autoload.clone().upcast()),
        }
    }

    /// Stores or compares the tick's checks. This can run scripts. `None` if the session has ended
    /// meanwhile, or the file has no checks for the tick.
    fn end_tick(&mut self, session: &GuardSession) -> Option<()> {
        let mut arrived = self.arrivals(session);
        let hashing = &mut self.hashing;
        if self.side.is_none() {
            self.side = Self::choose_side(session, hashing);
        }
        // A playback drops these, as it takes its scripts from the file.
        let met = std::mem::take(&mut hashing.scripts.new_scripts);
        match self.side.as_mut()? {
            Side::Writing(writer, search) => {
                if let Some(search) = search {
                    arrived.extend(statics_of(search.new_scripts(met), hashing));
                }
                let tick;
                (tick, hashing.typed) =
                    session.recording(|it| (it.tick(), it.typed_texts().clone()))?;
                // A file lists its nodes by their paths, and one may be named after what was typed.
                arrived.retain(|(node, _)| !hashing.typed.names_node_in(node.path()));
                let checks = writer.end_tick(tick, arrived, &mut RecordedNames(session), hashing);
                // A playback hashes only those variables of inner objects whose names the file
                // lists.
                for name in hashing.take_new_variables() {
                    RecordedNames(session).index_of(&name);
                }
                session.recording(|it| it.recorder().tick_checks(checks))
            }
            Side::Reading(reader, names) => {
                let (tick, recorded) = session.playback(|it| (it.tick(), it.take_tick_checks()))?;
                let recorded = recorded?;
                // When a script is loaded may be up to a thread, so the file says on which tick its
                // static variables begin to count. One that the game has not loaded is never loaded
                // for this.
                let scripts = announced_scripts(&recorded, names)
                    .filter_map(|path| statics::loaded_script(&to_gstring(path)));
                arrived.extend(statics_of(scripts.collect(), hashing));
                let found = reader.end_tick(tick, arrived, &recorded, names, hashing);
                session.playback(|it| it.note_tick_findings(found, reader.round_ticks()))
            }
        }
    }

    /// Makes the writer or the reader, as the session's role asks. `None` if the session has ended
    /// meanwhile.
    fn choose_side(session: &GuardSession, hashing: &mut Hashing) -> Option<Side> {
        let tick_rate = session.environment.tick_rate;
        let reading = session.playback(|it| {
            let names = Arc::clone(it.view().replay().checked_names());
            hashing.limit_variables_to(&names);
            Side::Reading(StateReader::new(tick_rate, it.comparable_parts()), names)
        });
        reading.or_else(|| {
            let mut writer = StateWriter::new(tick_rate);
            if BoolSetting::RecordCheckedValues.is_on()
                || arguments::has_flag("--sreplay-checked-values")
            {
                writer.store_details();
            }
            let search = session.environment.starts_at_boot.then(ScriptSearch::new);
            session.recording(|_| Side::Writing(writer, search))
        })
    }

    /// The game's nodes that have some state and have entered the tree since the last tick, parents
    /// first. The first call gives the whole tree. Nodes that have left lose their presence here.
    fn arrivals(&mut self, session: &GuardSession) -> Vec<(GameNode, TreePart)> {
        let mut entered = Vec::new();
        if let Some(index) = &mut self.index {
            for change in index.update() {
                match change {
                    SceneChange::Entered(node) => entered.push(node),
                    SceneChange::Left(node) => drop(self.hashing.present.remove(&node.id)),
                }
            }
        } else {
            let index = SceneIndex::new(&scene::root_of(&session.tree).upcast());
            entered.extend(self.index.insert(index).all().into_iter().cloned());
        }
        let mut paths = NodePaths::default();
        let arrived = entered.into_iter().filter_map(|entered| {
            let node = entered.get()?;
            let place = self.parts.place_of(&node, &entered.class)?;
            if place.is_tool {
                return None;
            }
            Some((
                GameNode::of(&node, &entered.class, &mut paths, &mut self.hashing)?,
                place.part,
            ))
        });
        arrived.collect()
    }
}

/// A node for each of the `scripts` that has static variables. They count as autoloads, and so are
/// compared only in a playback that began with its process.
fn statics_of(scripts: Vec<Gd<Script>>, hashing: &mut Hashing) -> Vec<(GameNode, TreePart)> {
    let nodes = scripts
        .iter()
        .filter_map(|it| GameNode::of_statics(it, hashing));
    nodes.map(|node| (node, TreePart::Autoloads)).collect()
}

/// The recorder's table of names. The autoload is borrowed for one name at a time, since the writer
/// also reads values, which can run a script.
struct RecordedNames<'a>(&'a GuardSession);

impl NameTable for RecordedNames<'_> {
    fn index_of(&mut self, name: &str) -> Option<usize> {
        self.0.recording(|it| it.recorder().index_of(name))?
    }
}
