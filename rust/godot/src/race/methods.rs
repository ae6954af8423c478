//! `GhostRace`'s methods. Each converts its arguments and hands over to the session.
//!
//! One that takes `Gd<Self>` may make the session, read files and emit signals, so a handler may have
//! freed the race by the time that it returns. One that takes `&self` only reads what is there.

use ghost_core::ghost::Space;
use ghost_core::race::referee::{RaceEvent, misfit};
use ghost_core::race::{GhostSource, LapTimer, VoidReason};
use godot::global::Error;
use godot::prelude::*;

use super::driver::with_session;
use super::level_ghosts::admit_rival;
use super::node::GhostRace;
use super::session::RaceSession;
use super::{listing, source, standings};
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
        Self::update_on_time(this, |session, race| {
            let early = race.checked_early(early);
            session.tell(RaceEvent::Start { early }, race);
        });
    }

    /// Passes gate `index`, counted from 0. Returns `false`, and does nothing, unless it is the next.
    /// `early` is as for `start_lap()`.
    #[func(gd_self)]
    fn pass_gate(this: Gd<Self>, index: i64, #[opt(default = 0.0)] early: f64) -> bool {
        let is_passed = Self::update_on_time(this, |session, race| {
            let (early, passed) = (
                race.checked_early(early),
                session.referee.timer().passed_gates(),
            );
            if let Ok(index) = usize::try_from(index) {
                session.tell(RaceEvent::PassGate { index, early }, race);
            }
            // The referee gives no answer, so the count shows whether it took the gate.
            session.referee.timer().passed_gates() > passed
        });
        is_passed.unwrap_or(false)
    }

    /// Ends the lap, and in a race of several begins the next. If it counts, returns `true` and emits
    /// `lap_finished`. With a gate missing, the run is void. `early` is as for `start_lap()`.
    #[func(gd_self)]
    fn finish_lap(this: Gd<Self>, #[opt(default = 0.0)] early: f64) -> bool {
        let counts = Self::update_on_time(this, |session, race| {
            let (early, was_running) = (
                race.checked_early(early),
                session.referee.timer().is_running(),
            );
            session.tell(RaceEvent::Finish { early }, race);
            was_running && session.referee.timer().void().is_none()
        });
        counts.unwrap_or(false)
    }

    /// Adds `seconds` to the running lap's time.
    #[func(gd_self)]
    fn add_penalty(this: Gd<Self>, seconds: f64) {
        Self::update(this, |session, race| {
            if !session.referee.timer().is_penalty(seconds) {
                race.misuse(&format!(
                    "a penalty of {seconds} s was ignored. Give a finite time of 0 or more."
                ));
            }
            session.tell(RaceEvent::Penalty(seconds), race);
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
        Self::tell(this, RaceEvent::Void(VoidReason::Game(reason)));
    }

    /// Ends the run with no result and no signal.
    #[func(gd_self)]
    fn abandon_lap(this: Gd<Self>) {
        Self::tell(this, RaceEvent::Abandon);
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
            return Self::update(this, |session, _| session.referee.timer().is_running());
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
    /// `invalidate_lap()`, or a name such as `missed_gate` from the manual's page on races.
    #[func]
    fn get_void_reason(&self) -> GString {
        to_gstring(
            self.timer()
                .and_then(LapTimer::void)
                .map_or("", VoidReason::id),
        )
    }

    /// Returns `get_void_reason()` as a few English words for the player, such as `missed a gate`.
    #[func]
    fn get_void_description(&self) -> GString {
        let reason = self.timer().and_then(LapTimer::void);
        to_gstring(reason.map_or("", VoidReason::description))
    }

    // For `GhostHud`, which shows a 3D distance in metres and a 2D one in pixels.
    #[func]
    fn _is_3d(&self) -> bool {
        let space = self.session.as_ref().and_then(|it| it.target.space());
        space == Some(Space::ThreeD)
    }

    /// Returns how many seconds ago the ghost was where the player is: positive when behind. It is
    /// `NAN` with no ghost or no running lap.
    #[func]
    fn get_gap(&self) -> f64 {
        self.session
            .as_ref()
            .map_or(f64::NAN, |it| it.referee.gap())
    }

    /// Returns the distance from the player to the ghost's recorded position at the same moment of
    /// the lap. It is `NAN` when the ghost is hidden or has finished, when `can_toggle_ghost()` is
    /// `false`, when the player's pose is bad, and past `max_distance`.
    #[func(gd_self)]
    fn get_distance(mut this: Gd<Self>) -> f64 {
        let is_wanted = this.bind().ghost_visible && this.bind().can_toggle_ghost();
        let distance = with_session(&mut this, |session, race| {
            let (referee, view) = session.with_view(race);
            referee.distance(&view)
        });
        let is_shown = |player: Gd<GhostPlayer>| {
            let is_visible = player.bind().is_ghost_visible();
            is_visible && GhostPlayer::get_puppet(player).is_some()
        };
        // A race with no player shows its ghost only as a distance.
        let (has_player, player) = (!this.bind().player_path.is_empty(), this.bind().player());
        match distance.flatten() {
            Some(distance) if is_wanted && (!has_player || player.is_some_and(is_shown)) => {
                distance
            }
            _ => f64::NAN,
        }
    }

    /// Returns the player and each ghost in the run, leader first; after a finish, as they ended.
    /// Each dictionary has `name`, `is_stock_name` (whether that is a word to translate), `place`
    /// (from 1), `gap` (as `get_gap()` would be against that ghost), `time`, `color`, `is_player`,
    /// `is_rival` (`false` for the ghost of `source`) and `is_void`. Void runs come last.
    #[func(gd_self)]
    fn get_standings(this: Gd<Self>) -> Array<VarDictionary> {
        Self::update(this, |session, race| {
            // A rival that was freed or switched off has to be gone first.
            session.end_call(race);
            standings::describe(session, race)
        })
    }

    /// Returns `true` while the player is driving a lap: not before it or after it, and not in a
    /// pause, in a menu or without the focus.
    #[func]
    fn can_toggle_ghost(&self) -> bool {
        let has_target = |it: &RaceSession| it.target.position(None).is_some();
        self.has_running_lap()
            && !(self.is_paused() || self.menu_open || self.is_unfocused)
            && self.session.as_deref().is_some_and(has_target)
    }

    /// Flips `ghost_visible` if `can_toggle_ghost()`, and returns whether it did.
    #[func(gd_self)]
    fn toggle_ghost(mut this: Gd<Self>) -> bool {
        let is_allowed = this.bind().can_toggle_ghost();
        this.bind_mut().ghost_visible ^= is_allowed;
        Self::update(this, |_, _| is_allowed)
    }

    /// Races a copy of `data` in every run, beside the ghost of `source`, and returns its
    /// `GhostPlayer`, which has the settings of the one at `player_path`. Free it to remove the rival.
    /// An empty `name` stands for the `name` in the ghost's metadata. A ghost of another level,
    /// dimension or number of laps is refused: the result is `null`, and `get_error_message()` says why.
    #[func(gd_self)]
    fn add_rival(
        mut this: Gd<Self>,
        data: Option<Gd<GhostData>>,
        #[opt(default = "")] name: GString,
    ) -> Option<Gd<GhostPlayer>> {
        let added = this.bind_mut().change(|session, race| {
            let run = admit_rival(data, session.ghosts.level())?;
            let space = session.target.root(race).map(|root| root.space());
            match misfit(&run, space, race.standing_kind().lap_count()) {
                Some(reason) => Err(Failure::new(Error::ERR_INVALID_DATA, reason)),
                None => Ok(session.referee.add_rival(name.to_string(), run)),
            }
        });
        let outcome = added.as_ref().map(drop).map_err(Failure::clone);
        files::report(outcome, &mut this.bind_mut().error_message);
        perform_requests(&mut this);
        with_session(&mut this, |it, _| it.nodes.player(added.ok()?).cloned())?
    }

    /// Removes every rival that `add_rival()` added, and frees its `GhostPlayer`.
    #[func(gd_self)]
    fn clear_rivals(this: Gd<Self>) {
        Self::tell(this, RaceEvent::ClearRivals);
    }

    /// Returns the name of the best of `medals` that `time` earns, or an empty string. Times are
    /// compared as they are shown, to the millisecond.
    #[func(gd_self)]
    fn get_medal(this: Gd<Self>, time: f64) -> GString {
        let name = Self::update(this, |session, _| {
            Some(to_gstring(&session.referee.medals().earned_by(time)?.name))
        });
        name.unwrap_or_default()
    }

    /// Returns the time of each of `medals` by its name, fastest first.
    #[func(gd_self)]
    fn get_medal_times(this: Gd<Self>) -> VarDictionary {
        Self::update(this, |session, _| {
            let mut times = VarDictionary::new();
            for medal in session.referee.medals().all() {
                times.set(&to_gstring(&medal.name), medal.time);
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
        Self::update(this, |session, race| {
            session.ghosts.await_other_races();
            session.ghosts.refresh_if_idle();
            let runs = session.ghosts.library.ranked();
            let data = runs.iter().filter_map(|run| session.ghosts.data(run));
            data.take(race.kept_runs().best_count).collect()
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
        Self::update(this, |session, race| {
            let runs = session
                .ghosts
                .library
                .attempts(race.kept_runs().attempt_count);
            runs.iter()
                .filter_map(|run| session.ghosts.data(run))
                .collect()
        })
    }

    /// Returns the ghost that `source` has, or `null`.
    #[func(gd_self)]
    fn get_ghost(this: Gd<Self>, source: i64) -> Option<Gd<GhostData>> {
        Self::update(this, |session, race| {
            let run = session.run_of(race.checked_source(source)?, race)?;
            session.ghosts.data(&run)
        })
    }

    /// Returns the time of the ghost that `source` has, or `NAN`.
    #[func(gd_self)]
    fn get_ghost_time(this: Gd<Self>, source: i64) -> f64 {
        let run = Self::update(this, |session, race| {
            session.run_of(race.checked_source(source)?, race)
        });
        run.map_or(f64::NAN, |run| run.time())
    }

    /// Returns the source whose ghost is running, or between laps will run. It is `SOURCE_DEVELOPER`
    /// while `fall_back_to_developer` applies, and `SOURCE_OFF` if there is no ghost.
    #[func(gd_self)]
    fn get_running_source(this: Gd<Self>) -> i64 {
        let source = Self::update(this, |session, race| {
            if session.referee.timer().is_running() {
                session.end_call(race);
                return session.referee.running_source();
            }
            let chosen = session.ghosts.library.chosen(race.choice());
            chosen.map(|(source, _)| source)
        });
        source.unwrap_or(GhostSource::Off) as i64
    }

    /// Returns why a file for `source` was refused, or an empty string.
    #[func(gd_self)]
    fn get_ghost_problem(this: Gd<Self>, source: i64) -> GString {
        let problem = Self::update(this, |session, race| {
            session.ghosts.library.problem(race.checked_source(source)?)
        });
        problem.map_or_else(GString::new, |problem| to_gstring(&problem.to_string()))
    }

    /// Returns `true` if the ghost for `source` is from another `level_revision`.
    #[func(gd_self)]
    fn is_ghost_outdated(this: Gd<Self>, source: i64) -> bool {
        Self::update(this, |RaceSession { ghosts, .. }, race| {
            let run = race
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
            session.ghosts.finish_save(&mut session.referee.requests);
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
        // The import's signals are emitted only now, when `get_error_message()` is up to date.
        Self::update(this, |_, _| code)
    }

    /// Saves the best at `path`, for sharing, with any change made to `get_best().metadata`. Returns
    /// `ERR_DOES_NOT_EXIST` if there is none.
    #[func(gd_self)]
    fn export_best(mut this: Gd<Self>, path: GString) -> Error {
        let code = {
            let mut race = this.bind_mut();
            let result = race.change(|session, race| session.export_best(&path, race));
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
    /// [`Self::update`] for a call that reads the clock, which first counts a tick that the race has
    /// missed. `None` if a handler frees the race meanwhile.
    fn update_on_time<T>(
        this: Gd<Self>,
        work: impl FnOnce(&mut RaceSession, &Self) -> T,
    ) -> Option<T> {
        Self::tell(this.clone(), RaceEvent::BeforeCall);
        this.is_instance_valid().then(|| Self::update(this, work))
    }
}
