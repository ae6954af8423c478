//! Every ghost in the race: the one that the source chooses, and the rivals beside it.
//!
//! No event starts or stops a ghost. After each, [`Opponents::update`] compares what should run with
//! what does, and orders the difference. So a ghost that is chosen, added or switched on in mid-lap
//! joins in the same way as one at the start.

use super::opponent::{Name, Opponent, OpponentId, Origin};
use super::{
    ChosenGhost, GhostOrder, RaceRequest, RaceRequests, RaceSignal, RaceView, RunningRivals,
    TimeFlow,
};
use crate::Value;
use crate::ghost::Space;
use crate::header::Label;
use crate::race::{Gate, GhostSource, LapTimer, LazyRun};

/// A stranger's name is cut to this many characters, so that it fits a label and a table.
const LONGEST_NAME: usize = 24;

/// How many rivals may be prepared in one frame of a run. Each takes a pass over its ghost and a copy
/// of the character, so twenty at once would stall the game. The rest join in the next frames.
const PREPARED_EACH_FRAME: usize = 2;

/// The ghosts of one race, over all its runs.
#[derive(Debug, Default)]
pub(super) struct Opponents {
    pub chosen: Option<Opponent>,
    /// The medals' and the game's, in the order of adding.
    rivals: Vec<Opponent>,
    /// An id is never used again, so that an order cannot reach a later rival's node.
    last_id: u64,
    /// See [`PREPARED_EACH_FRAME`]. It counts frames and not ticks, of which a slow frame has many.
    prepared_this_frame: usize,
    /// Whether the game's own player has been told to make its puppet.
    is_chosen_node_prepared: bool,
    /// The source whose ghost was found not to fit this run, so that this is said once.
    refused: Option<GhostSource>,
    /// What the nodes were last told. They are told only of a change, so that a game may also hide
    /// one of them by itself.
    are_hidden: bool,
}

impl Opponents {
    /// The chosen ghost first.
    pub fn iter(&self) -> impl Iterator<Item = &Opponent> {
        self.chosen.iter().chain(&self.rivals)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Opponent> {
        self.chosen.iter_mut().chain(&mut self.rivals)
    }

    /// Without a `name`, a rival has that in its metadata, or a number.
    pub fn add_rival(
        &mut self,
        origin: Origin,
        name: Option<Name>,
        run: LazyRun,
        requests: &mut RaceRequests,
    ) -> OpponentId {
        self.last_id += 1;
        let (id, number) = (OpponentId(self.last_id), self.rivals.len());
        let name = name.or_else(|| recorded_name(run.label()));
        let name = name.unwrap_or_else(|| Name::Given(format!("Rival {}", number + 1)));
        let create = GhostOrder::Create {
            name: name.text().into(),
            number,
            run: run.clone(),
        };
        requests.order(id, create);
        self.rivals.push(Opponent::new(id, origin, name, run));
        id
    }

    /// Takes out those that came from `origin`, and has their nodes freed.
    pub fn remove_rivals(&mut self, origin: Origin, requests: &mut RaceRequests) {
        for mut rival in self.rivals.extract_if(.., |rival| rival.origin == origin) {
            rival.leave(requests);
            requests.order(rival.id, GhostOrder::Remove);
        }
    }

    /// For one whose node the game has freed, so that there is nothing to order.
    pub fn forget_rival(&mut self, id: OpponentId) {
        self.rivals.retain(|rival| rival.id != id);
    }

    /// The chosen ghost's new node takes up a run that is under way.
    pub fn note_player_changed(&mut self, requests: &mut RaceRequests) {
        self.is_chosen_node_prepared = false;
        if let Some(chosen) = self.chosen.as_mut().filter(|it| it.has_joined()) {
            chosen.leave(requests);
        }
        if self.are_hidden {
            requests.call(RaceRequest::HideGhosts);
        }
    }

    pub fn begin_frame(&mut self) {
        self.prepared_this_frame = 0;
    }

    /// Has the chosen ghost's puppet made as soon as there is a character, which is mostly while the
    /// level loads. With no best yet, it would otherwise be made as the player crosses the line.
    pub fn prepare_chosen_node(&mut self, view: &mut dyn RaceView, requests: &mut RaceRequests) {
        if !self.is_chosen_node_prepared && view.capture_settings().is_some() {
            self.is_chosen_node_prepared = true;
            requests.order(OpponentId::CHOSEN, GhostOrder::Prepare);
        }
    }

    /// Gets one rival ready before the start, where there is time to spread the work thinly.
    pub fn prepare_ahead(&mut self, view: &mut dyn RaceView, requests: &mut RaceRequests) {
        self.prepare_chosen_node(view, requests);
        let running = view.settings().rivals;
        let is_due = |rival: &&mut Opponent| !rival.is_prepared() && is_wanted(rival, running);
        if self.prepared_this_frame == 0
            && let Some(rival) = self.rivals.iter_mut().find(is_due)
            && view.capture_settings().is_some()
        {
            view.observe_character();
            rival.prepare(view, requests);
            self.prepared_this_frame += 1;
        }
    }

    /// Takes every ghost out, for a run that is dropped or starts anew.
    pub fn restart(&mut self, requests: &mut RaceRequests) {
        self.refused = None;
        for opponent in self.iter_mut() {
            opponent.leave(requests);
        }
    }

    /// Measures every gap from where the player is now.
    pub fn follow(&mut self, timer: &LapTimer, view: &dyn RaceView) {
        let position = view.position(None);
        for opponent in self.iter_mut() {
            opponent.follow(timer, position, view);
        }
    }

    /// Brings the ghosts and their nodes in line with the run and the settings.
    pub fn update(
        &mut self,
        timer: &LapTimer,
        flow: TimeFlow,
        view: &dyn RaceView,
        requests: &mut RaceRequests,
    ) {
        let settings = view.settings();
        if std::mem::replace(&mut self.are_hidden, !settings.ghost_visible) != self.are_hidden {
            requests.call(if self.are_hidden {
                RaceRequest::HideGhosts
            } else {
                RaceRequest::ShowGhosts
            });
        }
        let Some(rules) = timer.rules() else {
            return self.iter_mut().for_each(|it| it.finish(requests));
        };
        let (space, level) = (view.space(), view.level());
        self.choose(rules.laps(), view, requests);
        // They are read only if a ghost joins.
        let mut gates = None;
        for opponent in self.chosen.iter_mut().chain(&mut self.rivals) {
            let label = opponent.run.label();
            // A rival outlasts a change of level, and sits out the runs that it does not belong in.
            let is_of_level = label.level_id.is_empty()
                || (label.level_id == level.id
                    && (settings.race_outdated_ghosts || !level.outdates(label)));
            let fits = is_of_level && misfit(&opponent.run, space, rules.laps()).is_none();
            let is_chosen = opponent.id == OpponentId::CHOSEN;
            if !(is_chosen || (fits && is_wanted(opponent, settings.rivals))) {
                opponent.leave(requests);
                continue;
            }
            if !opponent.is_prepared() {
                if !is_chosen && self.prepared_this_frame >= PREPARED_EACH_FRAME {
                    opponent.queue();
                    continue;
                }
                self.prepared_this_frame += usize::from(!is_chosen);
                opponent.prepare(view, requests);
            }
            if !opponent.has_joined() {
                let gates = gates.get_or_insert_with(|| gates_in_run(view));
                opponent.join(timer, gates, view);
            }
            opponent.start_node(timer, flow, requests);
        }
    }

    /// Puts the ghost that the source has in place of the last one.
    fn choose(&mut self, lap_count: usize, view: &dyn RaceView, requests: &mut RaceRequests) {
        let wanted = match view.chosen_ghost() {
            ChosenGhost::Unfinished => return,
            ChosenGhost::None => None,
            ChosenGhost::Ready(source, run) => match misfit(&run, view.space(), lap_count) {
                None => Some((source, run)),
                Some(reason) => {
                    if self.refused.replace(source) != Some(source) {
                        let reason = reason.into();
                        requests.emit(RaceSignal::GhostRefused { source, reason });
                    }
                    None
                }
            },
        };
        if wanted.as_ref().map(|(_, run)| run) == self.chosen.as_ref().map(|it| &it.run) {
            return;
        }
        if let Some(mut old) = self.chosen.take() {
            old.leave(requests);
        }
        self.chosen = wanted.and_then(|(source, run)| {
            run.ghost().get().ok()?;
            let or_stock =
                |word: &str| recorded_name(run.label()).unwrap_or(Name::Stock(word.into()));
            let name = match source {
                GhostSource::PersonalBest | GhostSource::Off => Name::Stock("Best".into()),
                GhostSource::Developer => or_stock("Developer"),
                GhostSource::Rival => or_stock("Rival"),
            };
            let origin = Origin::Chosen(source);
            Some(Opponent::new(OpponentId::CHOSEN, origin, name, run))
        });
    }
}

/// Why a ghost cannot run beside a player in `space`, in a run of `lap_count` laps.
pub fn misfit(run: &LazyRun, space: Option<Space>, lap_count: usize) -> Option<&'static str> {
    if space.is_some_and(|space| space != run.space()) {
        Some("one of the ghost and the player is 2D, the other 3D")
    } else if run.label().lap.is_some() && run.kind().lap_count() != lap_count {
        Some("the ghost raced another number of laps")
    } else {
        None
    }
}

/// Whether the race's source lets this rival run.
fn is_wanted(rival: &Opponent, running: RunningRivals) -> bool {
    match running {
        RunningRivals::All => true,
        RunningRivals::Added => rival.origin == Origin::AddRival,
        RunningRivals::None => false,
    }
}

/// The gates, as seen from the space that runs are recorded in.
fn gates_in_run(view: &dyn RaceView) -> Vec<Gate> {
    let mut gates = Vec::new();
    view.read_gates(&mut gates);
    let run_to_world = view.run_to_world();
    for gate in &mut gates {
        gate.to_local *= run_to_world;
    }
    gates
}

/// The `name` in a run's metadata, as one short line.
fn recorded_name(label: &Label) -> Option<Name> {
    let (Value::String(name) | Value::Name(name)) = metadata(label, "name")? else {
        return None;
    };
    let letters = name.chars().filter(|it| !it.is_control());
    let name: String = letters.take(LONGEST_NAME).collect();
    (!name.trim().is_empty()).then_some(Name::Given(name))
}

/// The entry with this key, which a script may have given as a `String` or a `StringName`.
pub(super) fn metadata<'a>(label: &'a Label, wanted: &str) -> Option<&'a Value> {
    label.metadata.iter().find_map(|(key, value)| {
        matches!(key, Value::String(key) | Value::Name(key) if key == wanted).then_some(value)
    })
}
