//! `GhostRace`'s methods. Each converts its arguments and hands over to the session.

use ghost_core::ghost::Space;
use ghost_core::race::{GhostSource, LapTimer, VoidReason};
use godot::global::Error;
use godot::prelude::*;

use super::node::GhostRace;
use super::opponents::{RivalOrigin, admit_rival, misfit};
use super::session::RaceSession;
use super::{driver, listing, source, standings};
use crate::engine::files::{self, Failure};
use crate::engine::requests::perform_requests;
use crate::engine::variant::to_gstring;
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;

#[godot_api(secondary)]
impl GhostRace {
    /// Starts the clock, the recorder and the ghosts. A run that is under way is dropped. `early` is
    /// for games with gates of their own: how many seconds before the end of this tick it happened.
    #[func(gd_self)]
    fn start_lap(this: Gd<Self>, #[opt(default = 0.0)] early: f64) {
        if !Self::is_alive_once_settled(&this) {
            return;
        }
        Self::update(this, |session, settings| {
            session.start_by_script(settings.checked_early(early), settings);
        });
    }

    /// Passes gate `index`, counted from 0. Returns `false`, and does nothing, unless it is the next.
    /// `early` is as for `start_lap()`.
    #[func(gd_self)]
    fn pass_gate(this: Gd<Self>, index: i64, #[opt(default = 0.0)] early: f64) -> bool {
        Self::is_alive_once_settled(&this)
            && Self::update(this, |session, settings| {
                let early = settings.checked_early(early);
                usize::try_from(index).is_ok_and(|index| session.pass_gate(index, early))
            })
    }

    /// Ends the lap, and in a race of several begins the next. If it counts, returns `true` and emits
    /// `lap_finished`. With a gate missing, the run is void. `early` is as for `start_lap()`.
    #[func(gd_self)]
    fn finish_lap(this: Gd<Self>, #[opt(default = 0.0)] early: f64) -> bool {
        Self::is_alive_once_settled(&this)
            && Self::update(this, |session, settings| {
                session.finish(settings.checked_early(early), settings)
            })
    }

    /// Adds `seconds` to the running lap's time.
    #[func(gd_self)]
    fn add_penalty(this: Gd<Self>, seconds: f64) {
        Self::update(this, |session, settings| {
            if !session.run.timer.add_penalty(seconds) {
                settings.misuse(&format!(
                    "a penalty of {seconds} s was ignored. Give a finite time of 0 or more."
                ));
            }
        });
    }

    /// Voids the run for a reason of the game's own. Its clock and its ghosts run on.
    #[func(gd_self)]
    fn invalidate_lap(this: Gd<Self>, #[opt(default = "invalidated")] reason: GString) {
        let reason = if reason.is_empty() {
            "invalidated".into()
        } else {
            reason.to_string()
        };
        Self::update(this, |it, _| it.run.timer.report(VoidReason::Game(reason)));
    }

    /// Ends the run with no result and no signal.
    #[func(gd_self)]
    fn abandon_lap(this: Gd<Self>) {
        Self::update(this, RaceSession::abandon);
    }

    /// Abandons the run, zeroes the clock, clears a best that `persist_best` does not keep, and reads
    /// the files again. It deletes no file.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        Self::update(this, RaceSession::reset);
    }

    /// Returns `true` from the start of a run until it ends, even if it is void or paused.
    #[func(gd_self)]
    fn is_running(this: Gd<Self>) -> bool {
        // A new scene's script may ask before anything else has made the race take the run over.
        if this.bind().may_continue_a_run() {
            return Self::update(this, |session, _| session.run.timer.is_running());
        }
        this.bind().has_running_lap()
    }

    /// Returns the time of the running lap, or else of the last one, with penalties.
    #[func]
    fn get_lap_time(&self) -> f64 {
        self.timer().map_or(0.0, LapTimer::lap_time)
    }

    /// Returns the time of all the laps of the running or the last race, with penalties.
    #[func]
    fn get_total_time(&self) -> f64 {
        self.timer().map_or(0.0, LapTimer::time)
    }

    /// Returns which of the race's `lap_count` laps is being driven or was last, counted from 1.
    #[func]
    fn get_current_lap(&self) -> i64 {
        self.timer().map_or(0, LapTimer::finished_laps) as i64 + 1
    }

    /// Returns the gate that comes next, which is `gate_count` once all are passed.
    #[func]
    fn get_next_gate(&self) -> i64 {
        self.timer().map_or(0, LapTimer::next_gate) as i64
    }

    /// Returns why the running or the last lap is void, or an empty string. It is the text given to
    /// `invalidate_lap()`, or one of `missed_gate`, `no_time`, `late_start`, `clock_backwards`,
    /// `bad_pose`, `target_replaced`, `buffer_full`, `level_changed`, `hitch`, `impossible_jump`,
    /// `teleport`, `penalty`, `pause`, `frozen` and `focus_lost`.
    #[func]
    fn get_void_reason(&self) -> GString {
        to_gstring(
            self.timer()
                .and_then(LapTimer::void)
                .map_or("", VoidReason::id),
        )
    }

    // For `GhostHud`, which shows a 3D distance in metres and a 2D one in pixels.
    #[func]
    fn _is_3d(&self) -> bool {
        let space = self.session.as_ref().and_then(|it| it.run.target.space());
        space == Some(Space::ThreeD)
    }

    /// Returns how many seconds ago the ghost was where the player is: positive when behind. It is
    /// `NAN` with no ghost or no running lap.
    #[func]
    fn get_gap(&self) -> f64 {
        let gap = |it: &RaceSession| Some(it.opponents.chosen.as_ref()?.gap(&it.run.timer));
        self.session.as_ref().and_then(gap).unwrap_or(f64::NAN)
    }

    /// Returns the distance from the player to the ghost's recorded position at the same moment of
    /// the lap. It is `NAN` when the ghost is hidden or has finished, when `can_toggle_ghost()` is
    /// `false`, when the player's pose is bad, and past `max_distance`.
    #[func(gd_self)]
    fn get_distance(this: Gd<Self>) -> f64 {
        let settings = this.bind().settings();
        let distance = {
            let race = this.bind();
            let session = race.session.as_ref();
            let session = session.filter(|_| race.ghost_visible && race.can_toggle_ghost());
            session.and_then(|session| session.distance(&settings))
        };
        let is_shown = |player: Gd<GhostPlayer>| {
            let is_visible = player.bind().is_ghost_visible();
            is_visible && GhostPlayer::get_puppet(player).is_some()
        };
        distance
            .filter(|_| settings.player_path.is_empty() || settings.player().is_some_and(is_shown))
            .unwrap_or(f64::NAN)
    }

    /// Returns the player and each ghost in the run, leader first; after a finish, as they ended.
    /// Each dictionary has `name`, `place` (from 1), `gap` (as `get_gap()` would be against that
    /// ghost), `time`, `color`, `is_player` and `is_rival` (`false` for the ghost of `source`).
    #[func(gd_self)]
    fn get_standings(this: Gd<Self>) -> Array<VarDictionary> {
        Self::update(this, |session, settings| {
            // A rival whose player was freed has to be gone first.
            session.end_call(settings);
            standings::standings(&mut session.opponents, &session.run.timer, settings)
        })
    }

    /// Returns `true` while the player is driving a lap: not before it or after it, and not in a
    /// pause, in a menu or without the focus.
    #[func]
    fn can_toggle_ghost(&self) -> bool {
        let node = self.base();
        let paused = !node.is_inside_tree() || !node.can_process() || node.get_tree().is_paused();
        let has_target = |it: &RaceSession| it.run.target.position(None).is_some();
        self.has_running_lap()
            && !(paused || self.menu_open || self.is_unfocused)
            && self.session.as_ref().is_some_and(has_target)
    }

    /// Flips `ghost_visible` if `can_toggle_ghost()`, and returns whether it did.
    #[func(gd_self)]
    fn toggle_ghost(mut this: Gd<Self>) -> bool {
        let is_allowed = this.bind().can_toggle_ghost();
        this.bind_mut().ghost_visible ^= is_allowed;
        Self::update(this, |_, _| is_allowed)
    }

    /// Races a copy of `data` in every run, beside the ghost of `source`, and returns its player, which
    /// has the settings of the one at `player_path`. Free it to remove the rival.
    /// An empty `name` stands for the `name` in the ghost's metadata. A ghost of another level,
    /// dimension or number of laps is refused: the result is `null`, and `get_error_message()` says why.
    #[func(gd_self)]
    fn add_rival(
        mut this: Gd<Self>,
        data: Option<Gd<GhostData>>,
        #[opt(default = "")] name: GString,
    ) -> Option<Gd<GhostPlayer>> {
        let admitted = this.bind_mut().change(|session, settings| {
            let run = admit_rival(data, session.ghosts.level())?;
            let space = session.run.target.root(settings).map(|root| root.space());
            match misfit(&run, space, settings.lap_count.max(1)) {
                Some(reason) => Err(Failure::new(Error::ERR_INVALID_DATA, reason)),
                None => Ok(run),
            }
        });
        let outcome = admitted.as_ref().map(drop).map_err(Failure::clone);
        files::report(outcome, &mut this.bind_mut().error_message);
        let player = admitted.ok();
        let player =
            player.and_then(|run| driver::add_rival(&mut this, RivalOrigin::AddRival, &name, run));
        perform_requests(&mut this);
        player.filter(Gd::is_instance_valid)
    }

    /// Removes every rival that `add_rival()` added, and frees their players.
    #[func(gd_self)]
    fn clear_rivals(this: Gd<Self>) {
        Self::update(this, |it, _| {
            it.opponents
                .clear_rivals(RivalOrigin::AddRival, &mut it.requests);
        });
    }

    /// Returns the name of the best of `medals` that `time` earns, or an empty string.
    #[func(gd_self)]
    fn get_medal(this: Gd<Self>, time: f64) -> GString {
        Self::update(this, |it, _| Some(it.medals.earned_by(time)?.name.clone()))
            .unwrap_or_default()
    }

    /// Returns the time of each of `medals` by its name, fastest first.
    #[func(gd_self)]
    fn get_medal_times(this: Gd<Self>) -> VarDictionary {
        Self::update(this, |session, _| {
            let mut times = VarDictionary::new();
            for medal in session.medals.all() {
                times.set(&medal.name, medal.time);
            }
            times
        })
    }

    /// Returns the best run, or `null`. It is of the kind that is being driven or was last: a standing
    /// lap, a flying lap or a race of `lap_count` laps. Until there is one on this revision, it may be
    /// the other kind of lap or an outdated one.
    #[func(gd_self)]
    fn get_best(this: Gd<Self>) -> Option<Gd<GhostData>> {
        Self::get_ghost(this, GhostSource::PersonalBest as i64)
    }

    /// Returns this revision's `best_count` fastest runs, fastest first. They are of the same kind
    /// as that of `get_best()`.
    #[func(gd_self)]
    fn get_best_runs(this: Gd<Self>) -> Array<Gd<GhostData>> {
        Self::update(this, |session, settings| {
            session.ghosts.refresh_if_idle();
            let runs = session.ghosts.library.ranked();
            let data = runs.iter().filter_map(|run| session.ghosts.data(run));
            data.take(settings.kept.best_count).collect()
        })
    }

    /// Returns the level's latest valid run, or `null`. `keep_last_run` keeps it over a restart.
    #[func(gd_self)]
    fn get_last_run(this: Gd<Self>) -> Option<Gd<GhostData>> {
        Self::update(this, |session, _| {
            let run = session.ghosts.library.last_run()?.clone();
            session.ghosts.data(&run)
        })
    }

    /// Returns the level's latest `attempt_count` attempts, oldest first. One that does not count has
    /// `void_reason` in its metadata: what `get_void_reason()` said, or else `abandoned`.
    #[func(gd_self)]
    fn get_attempts(this: Gd<Self>) -> Array<Gd<GhostData>> {
        Self::update(this, |session, settings| {
            let runs = session.ghosts.library.attempts(settings.kept.attempt_count);
            runs.iter()
                .filter_map(|run| session.ghosts.data(run))
                .collect()
        })
    }

    /// Returns the ghost that `source` has, or `null`.
    #[func(gd_self)]
    fn get_ghost(this: Gd<Self>, source: i64) -> Option<Gd<GhostData>> {
        Self::update(this, |session, settings| {
            let run = session
                .ghosts
                .run(settings.checked_source(source)?, settings)?
                .clone();
            session.ghosts.data(&run)
        })
    }

    /// Returns the time of the ghost that `source` has, or `NAN`.
    #[func(gd_self)]
    fn get_ghost_time(this: Gd<Self>, source: i64) -> f64 {
        let time = Self::update(this, |session, settings| {
            Some(
                session
                    .ghosts
                    .run(settings.checked_source(source)?, settings)?
                    .time(),
            )
        });
        time.unwrap_or(f64::NAN)
    }

    /// Returns why a file for `source` was refused, or an empty string.
    #[func(gd_self)]
    fn get_ghost_problem(this: Gd<Self>, source: i64) -> GString {
        let problem = Self::update(this, |session, settings| {
            session
                .ghosts
                .library
                .problem(settings.checked_source(source)?)
        });
        problem.map_or_else(GString::new, |problem| to_gstring(&problem.to_string()))
    }

    /// Returns `true` if the ghost for `source` is from another `level_revision`.
    #[func(gd_self)]
    fn is_ghost_outdated(this: Gd<Self>, source: i64) -> bool {
        Self::update(this, |RaceSession { ghosts, .. }, settings| {
            let run = settings
                .checked_source(source)
                .and_then(|it| ghosts.library.run(it));
            run.is_some_and(|run| ghosts.level().outdates(run.label()))
        })
    }

    /// Returns the path that the best is or will be saved at, once a save that is under way has
    /// ended. It is empty without `persist_best`.
    #[func(gd_self)]
    fn get_best_path(this: Gd<Self>) -> GString {
        let path = Self::update(this, |session, _| {
            session.ghosts.finish_save(&mut session.requests);
            session.ghosts.refresh();
            session.ghosts.library.best_path()
        });
        to_gstring(&path.unwrap_or_default())
    }

    /// Keeps a copy of the ghost at `path` as this level's rival, and clears `rival_ghost_path`. The
    /// errors are those of `GhostData.load()`, and `ERR_INVALID_DATA` for another level's ghost.
    #[func(gd_self)]
    fn import_ghost(mut this: Gd<Self>, path: GString) -> Error {
        let code = {
            let mut race = this.bind_mut();
            let result = race.change(|session, _| session.ghosts.import(&path));
            if result.is_ok() {
                race.rival_ghost_path = GString::new();
            }
            files::report(result, &mut race.error_message)
        };
        Self::update(this, |_, _| code)
    }

    /// Saves the best at `path`, for sharing, with any change made to `get_best().metadata`. Returns
    /// `ERR_DOES_NOT_EXIST` if there is none.
    #[func(gd_self)]
    fn export_best(mut this: Gd<Self>, path: GString) -> Error {
        let code = {
            let mut race = this.bind_mut();
            let result = race.change(|session, settings| session.export_best(&path, settings));
            files::report(result, &mut race.error_message)
        };
        Self::update(this, |_, _| code)
    }

    /// Returns why the last `add_rival()`, `import_ghost()` or `export_best()` failed, or an empty
    /// string.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.clone()
    }

    /// Lists the `.ghost` files in `folder` from their headers alone, fastest first. Each dictionary
    /// has `path`, `level_id`, `level_revision`, `time`, `duration`, `lap_count`, `is_flying`,
    /// `metadata`, `has_replay` and `error`. Files whose header cannot be read come last, with the
    /// cause in `error`.
    #[func]
    fn list_ghosts(folder: GString) -> Array<VarDictionary> {
        listing::list_ghosts(&folder)
    }

    /// Saves the player's choice of `source` for every race to come. A `GhostPicker` calls this.
    #[func]
    fn remember_source(source: i64) -> Error {
        let remembered = GhostSource::from_constant(source).map(source::remember);
        remembered.map_or(Error::ERR_INVALID_PARAMETER, |result| {
            result.err().map_or(Error::OK, |failure| failure.code)
        })
    }

    /// Returns the choice that `remember_source()` saved, or else `SOURCE_PERSONAL_BEST`.
    #[func]
    fn get_remembered_source() -> i64 {
        source::remembered().unwrap_or_default() as i64
    }
}

impl GhostRace {
    fn is_alive_once_settled(this: &Gd<Self>) -> bool {
        Self::settle_tick(this);
        this.is_instance_valid()
    }
}
