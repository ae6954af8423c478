//! Every ghost in the race: the one that `source` chooses, and the rivals beside it.

use ghost_core::ghost::Space;
use ghost_core::header::Label;
use ghost_core::race::{GhostSource, LapTimer, LazyRun, Level};
use ghost_core::{Error, Value};
use godot::prelude::*;

use super::level_ghosts::LevelGhosts;
use super::opponent::Opponent;
use super::requests::{PlayerCommand, RaceRequests, RaceSignal};
use super::settings::RaceSettings;
use super::target::RaceTarget;
use crate::engine::files::{self, Failure};
use crate::engine::shared_state::SharedState;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;

/// A stranger's name is cut to this many characters, so that it fits a label and a table.
const LONGEST_NAME: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RivalOrigin {
    AddRival,
    Medal,
}

#[derive(Default)]
pub(super) struct Opponents {
    pub chosen: Option<Opponent>,
    rivals: Vec<(RivalOrigin, Opponent)>,
    /// The source whose ghost was found not to fit this run, so that this is said once.
    refused: Option<GhostSource>,
    /// The race's own player and whether the ghosts were hidden, when the players were last told.
    shown: (Option<InstanceId>, bool),
}

impl Opponents {
    pub fn all(&mut self) -> impl Iterator<Item = &mut Opponent> {
        let rivals = self.rivals.iter_mut().map(|rival| &mut rival.1);
        self.chosen.iter_mut().chain(rivals)
    }

    pub fn rivals(&mut self) -> impl Iterator<Item = &mut Opponent> {
        self.rivals.iter_mut().map(|rival| &mut rival.1)
    }

    /// The name and the colour for the next rival. `name` may be empty.
    pub fn next_identity(&self, name: &GString, label: &Label) -> (GString, Color) {
        let number = self.rivals.len();
        let name = Some(name.clone()).filter(|name| !name.is_empty());
        let name = name.or_else(|| recorded_name(label));
        let name = name.unwrap_or_else(|| GString::from(&format!("Rival {}", number + 1)));
        let color = match name.to_string().to_lowercase().as_str() {
            "gold" => Color::from_rgb(1.0, 0.84, 0.2),
            "silver" => Color::from_rgb(0.82, 0.85, 0.9),
            "bronze" => Color::from_rgb(0.85, 0.52, 0.27),
            // Steps of the golden ratio keep any number of hues apart.
            _ => Color::from_hsv((0.03 + 0.618_034 * number as f64) % 1.0, 0.62, 1.0),
        };
        (name, color)
    }

    pub fn add_rival(
        &mut self,
        origin: RivalOrigin,
        name: GString,
        run: LazyRun,
        player: Gd<GhostPlayer>,
        requests: &mut RaceRequests,
    ) {
        // A copy, so that a script may load its next download into the `GhostData` that it gave.
        let document = run.to_run().map(|run| run.document().clone());
        let data = GhostData::from_document(document.unwrap_or_default());
        requests.command(&player, PlayerCommand::SetData(data.clone()));
        let mut rival = Opponent::new(name, run, data);
        requests.command(&player, PlayerCommand::SetVisible(!self.shown.1));
        rival.set_player(Some(player), requests);
        self.rivals.push((origin, rival));
    }

    pub fn clear_rivals(&mut self, origin: RivalOrigin, requests: &mut RaceRequests) {
        for (_, mut rival) in self.rivals.extract_if(.., |rival| rival.0 == origin) {
            rival.leave(requests);
            if let Some(player) = rival.player() {
                player.clone().queue_free();
            }
        }
    }

    /// Gets one rival ready, in a tick before the start. Twenty at the start would stall the game.
    pub fn prepare_a_rival(
        &mut self,
        settings: &RaceSettings,
        target: &mut RaceTarget,
        requests: &mut RaceRequests,
    ) {
        let Some(rival) = self.rivals().find(|rival| !rival.is_prepared()) else {
            return;
        };
        let Some(root) = target.root(settings) else {
            return;
        };
        target.observe(settings);
        rival.prepare(target, settings.fixed_memory);
        if let Some(player) = rival.player().filter(|_| root.space() == rival.run.space()) {
            requests.command(player, PlayerCommand::EnsureSource(root.node()));
            requests.command(player, PlayerCommand::MakePuppet);
        }
    }

    /// Takes every ghost out, for a run that starts now.
    pub fn restart(&mut self, requests: &mut RaceRequests) {
        self.refused = None;
        self.all().for_each(|opponent| opponent.leave(requests));
    }

    /// Brings the ghosts and their players in line with the run and the settings.
    pub fn update(
        &mut self,
        settings: &RaceSettings,
        (timer, target): (&LapTimer, &mut RaceTarget),
        ghosts: &mut LevelGhosts,
        requests: &mut RaceRequests,
    ) {
        // Freeing a rival's player is how a game removes one rival.
        self.rivals.retain(|rival| rival.1.player().is_some());
        let player = settings.player();
        self.show(player.as_ref(), settings.ghost_visible, requests);
        let Some(rules) = timer.rules() else {
            return self.all().for_each(|opponent| opponent.finish(requests));
        };
        let misfit =
            |run: &LazyRun, target: &RaceTarget| misfit(run, target.space(), rules.lap_count);

        let chosen = ghosts.chosen(settings).map(|(it, run)| (it, run.clone()));
        let chosen = chosen.filter(|(source, run)| {
            let reason = misfit(run, target);
            if let Some(reason) = reason.filter(|_| self.refused != Some(*source)) {
                self.refused = Some(*source);
                requests.emit(RaceSignal::GhostRefused(*source, reason.into()));
            }
            reason.is_none()
        });
        self.choose(chosen, ghosts, requests);
        if let Some(chosen) = &mut self.chosen {
            chosen.set_player(player, requests);
            if !chosen.is_in_run() {
                chosen.join(timer, target, settings.fixed_memory);
            }
        }
        for rival in self.rivals() {
            let (label, level) = (rival.run.label(), ghosts.level());
            let is_of_level = label.level_id.is_empty()
                || (label.level_id == level.id
                    && (settings.race_outdated_ghosts || !level.outdates(label)));
            if !is_of_level || misfit(&rival.run, target).is_some() {
                rival.leave(requests);
            } else if !rival.is_in_run() {
                if let Some((player, root)) = rival.player().zip(target.root(settings)) {
                    requests.command(player, PlayerCommand::EnsureSource(root.node()));
                }
                rival.join(timer, target, settings.fixed_memory);
            }
        }
        self.all().for_each(|it| it.start_player(timer, requests));
    }

    fn choose(
        &mut self,
        wanted: Option<(GhostSource, LazyRun)>,
        ghosts: &mut LevelGhosts,
        requests: &mut RaceRequests,
    ) {
        let run = wanted.as_ref().map(|wanted| &wanted.1);
        // The old best runs for the few ticks in which a thread finishes the new one.
        let must_wait = run.is_some_and(|run| ghosts.is_being_finished(run));
        if must_wait || run == self.chosen.as_ref().map(|chosen| &chosen.run) {
            return;
        }
        if let Some(mut old) = self.chosen.take() {
            old.leave(requests);
        }
        self.chosen = wanted.and_then(|(source, run)| {
            let name = match source {
                GhostSource::PersonalBest | GhostSource::Off => "Best".into(),
                GhostSource::Developer => recorded_name(run.label()).unwrap_or("Developer".into()),
                GhostSource::Rival => recorded_name(run.label()).unwrap_or("Rival".into()),
            };
            let data = ghosts.data_to_play(&run)?;
            Some(Opponent::new(name, run, data))
        });
    }

    /// Tells the players only of a change, so that a game may also hide one of them by itself.
    fn show(
        &mut self,
        player: Option<&Gd<GhostPlayer>>,
        visible: bool,
        requests: &mut RaceRequests,
    ) {
        let (old_player, was_hidden) =
            std::mem::replace(&mut self.shown, (player.map(Gd::instance_id), !visible));
        let has_changed = was_hidden == visible;
        let is_new_and_hidden = old_player != self.shown.0 && !visible;
        let player = player.filter(|_| has_changed || is_new_and_hidden);
        let rivals = self.rivals.iter().filter(|_| has_changed);
        for player in player
            .into_iter()
            .chain(rivals.filter_map(|it| it.1.player()))
        {
            requests.command(player, PlayerCommand::SetVisible(visible));
        }
    }
}

/// Takes a script's `GhostData` as a rival on `level`. A plain recording names no level, and will do.
pub(super) fn admit_rival(data: Option<Gd<GhostData>>, level: &Level) -> Result<LazyRun, Failure> {
    let data = data.filter(|data| data.state().ghost().is_some());
    let data = data.ok_or_else(|| Error::Invalid("the GhostData holds no run".into()))?;
    let document = data.state().document()?;
    let run = if document.label.level_id.is_empty() {
        Level::default().admit(document)?
    } else {
        level.admit(document)?
    };
    Ok(LazyRun::of_run(&run, files::limits()))
}

/// Why a ghost cannot run beside a player in `space`, in a run of `lap_count` laps.
pub(super) fn misfit(
    run: &LazyRun,
    space: Option<Space>,
    lap_count: usize,
) -> Option<&'static str> {
    if space.is_some_and(|space| space != run.space()) {
        Some("one of the ghost and the player is 2D, the other 3D")
    } else if run.label().lap.is_some() && run.kind().lap_count() != lap_count {
        Some("the ghost raced another number of laps")
    } else {
        None
    }
}

/// The `name` in a run's metadata, as one short line.
fn recorded_name(label: &Label) -> Option<GString> {
    fn text(value: &Value) -> Option<&str> {
        match value {
            Value::String(text) | Value::Name(text) => Some(text),
            _ => None,
        }
    }
    let (_, name) = label
        .metadata
        .iter()
        .find(|it| text(&it.0) == Some("name"))?;
    let letters = text(name)?.chars().filter(|it| !it.is_control());
    let name: String = letters.take(LONGEST_NAME).collect();
    (!name.trim().is_empty()).then(|| to_gstring(&name))
}
