//! The `GhostRace` class: its properties, constants and signals, and what the engine tells it.

use ghost_core::race::{
    GhostSource, KeptRuns, LapTimer, LevelNaming, TickStart, VoidReason, check,
};
use ghost_core::verify::FrameDependence;
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::course::GateList;
use super::level_name::LevelName;
use super::requests::RaceSignal;
use super::session::RaceSession;
use super::settings::{LibraryProperties, RaceSettings, is_paused};
use super::{handover, source, tick_watch, warnings};
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::lifecycle::{Lifecycle, LifecycleEvent, LifecycleListener};
use crate::engine::requests::perform_requests;
use crate::ghost::data::GhostData;
use crate::replay::{self, Mode};

/// After the game's nodes and the recorder, and before `SReplay` closes the tick.
const PRIORITY: i32 = i32::MAX - 1;

/// Times laps, keeps the best one that counts, and races ghosts against the player.
///
/// Point it at a `GhostRecorder` and a `GhostPlayer`, which it then starts and stops. Give it
/// `GhostGate2D` or `GhostGate3D` children, or call `start_lap()`, `pass_gate()` and `finish_lap()`
/// from physics code. In a signal handler, remove it with `queue_free()`, not `free()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct GhostRace {
    /// The `GhostRecorder` that records the player.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "GhostRecorder")]
    recorder_path: NodePath,
    /// The `GhostPlayer` that shows the chosen ghost, and whose settings rivals copy. May be empty.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "GhostPlayer")]
    player_path: NodePath,
    /// Names the level. Any text will do. Ghosts of other levels are refused. If it is empty, the level
    /// is named after the scene that the race is in.
    #[export]
    #[var(set)]
    level_id: GString,
    /// Raise it when an edit makes old times unfair. Their ghosts are kept, and flagged as outdated.
    #[export]
    level_revision: i64,
    /// How many gates lie between the start and the finish. The finish is not one. With checkpoint
    /// gates as children, it is their number.
    #[export(range = (0.0, 64.0, or_greater))]
    #[var(get)]
    gate_count: u16,
    /// How many laps make a race, which then has one time, one best and one ghost. With 0, every lap
    /// stands alone, and a lap line starts the next without end.
    #[export(range = (0.0, 20.0, or_greater))]
    lap_count: u16,

    /// Which ghost runs: one of the `SOURCE_` constants. It can change in mid-lap.
    #[export_group(name = "Ghost")]
    #[export(enum = (PersonalBest = 0, Developer = 1, Rival = 2, Off = 3))]
    #[var(set = source_setter)]
    source: i64,
    /// Whether the choice that a `GhostPicker` remembered replaces `source` when the race is ready.
    #[export]
    #[init(val = true)]
    use_remembered_source: bool,
    /// Whether the developer's ghost runs for `SOURCE_PERSONAL_BEST` until there is a best.
    #[export]
    fall_back_to_developer: bool,
    /// Whether the ghost and the rivals are shown. A hidden ghost keeps running, and keeps its gap.
    #[export]
    #[var(set = ghost_visible_setter)]
    #[init(val = true)]
    pub(super) ghost_visible: bool,
    /// The ghost for `SOURCE_DEVELOPER`.
    #[export(file = "*.ghost")]
    developer_ghost_path: GString,
    /// The ghost for `SOURCE_RIVAL`. If empty, the one that `import_ghost()` last kept for this level.
    #[export(file = "*.ghost")]
    #[var(set)]
    pub(super) rival_ghost_path: GString,
    /// Medals by name. Each is a time in seconds, or a ghost that also runs as a rival: its path or
    /// its `GhostData`.
    #[export]
    medals: VarDictionary,
    /// Whether ghosts of another `level_revision` still run. Their times never have to be beaten.
    #[export]
    #[init(val = true)]
    race_outdated_ghosts: bool,
    /// The distance past which `get_distance()` is `NAN`. 0 means 250 m in 3D, and no limit in 2D.
    #[export(range = (0.0, 1000.0, or_greater))]
    max_distance: f64,

    /// `RULES_CASUAL` or `RULES_STRICT`. A lap keeps the rules that it started with.
    #[export_group(name = "Rules")]
    #[export(enum = (Casual = 0, Strict = 1))]
    rules: i64,
    /// What voids a lap under `RULES_STRICT`: a sum of the `CHECK_` constants, all by default.
    #[export(flags = (Hitch = 1, Jump = 2, Teleport = 4, Penalty = 8, Pause = 16, Focus = 32))]
    #[init(val = check::ALL)]
    strict_checks: u32,
    /// For `CHECK_HITCH`: the most seconds of real time between two ticks.
    #[export(range = (0.05, 5.0, 0.01, or_greater, suffix = "s"))]
    #[init(val = 0.5)]
    max_hitch: f64,
    /// For `CHECK_HITCH`: the seconds after a standing start in which a hitch is excused, as shaders
    /// compile.
    #[export(range = (0.0, 10.0, 0.1, or_greater, suffix = "s"))]
    hitch_grace: f64,
    /// For `CHECK_JUMP`: the highest possible speed. 0 means 200 m/s in 3D, and 10,000 px/s in 2D.
    #[export(range = (0.0, 1000.0, or_greater))]
    max_speed: f64,
    /// Whether a lap that `start_lap()` begins in the tick of a finish is a flying lap, with a best of
    /// its own. One that a lap line begins always is.
    #[export]
    separate_flying_laps: bool,
    /// Whether a run goes on when the scene is reloaded or changed. The next scene's race must have
    /// this on too, and the same name and level.
    #[export]
    continue_across_scenes: bool,
    /// Records poses only, 10 a second, in one buffer of 80 KiB. A lap past 360 s or 4,096 samples is
    /// void.
    #[export]
    fixed_memory: bool,

    /// Whether bests are saved and loaded. If off, they last until `reset()` and nothing is written.
    #[export_group(name = "Saving")]
    #[export]
    #[init(val = true)]
    persist_best: bool,
    /// The folder for bests. Last runs go to its subfolder `last`, attempts to `attempts`, and
    /// imported ghosts to `rivals`.
    #[export]
    #[init(val = "user://ghosts".into())]
    save_directory: GString,
    /// How many of the level's fastest laps are kept.
    #[export(range = (1.0, 100.0, or_greater))]
    #[init(val = 1)]
    best_count: u16,
    /// Whether the latest valid lap is saved too, however slow.
    #[export]
    keep_last_run: bool,
    /// How many of the latest attempts are kept for `get_attempts()`, void and abandoned ones too.
    #[export(range = (0.0, 1000.0, or_greater))]
    attempt_count: u16,
    /// Whether each lap's ghost carries the replay that proves it. `SReplay` must have been recording
    /// since the scene began: see `SReplay.record_scene()`.
    #[export]
    attach_replay: bool,

    /// Copied into each lap's ghost at the finish: the player's name, for one.
    #[var]
    metadata: VarDictionary,
    /// Set it while a menu that does not pause the tree is open. The clock runs on, but otherwise it
    /// counts as a pause.
    #[var(set = menu_open_setter)]
    pub(super) menu_open: bool,

    pub(super) session: Option<RaceSession>,
    gate_list: GateList,
    pub(super) is_unfocused: bool,
    pub(super) error_message: GString,
    level_name: LevelName,
    /// The engine's count of the tick that the ledger has open.
    opened_tick: Option<u64>,
    #[init(val = tick_watch::with_watch(Lifecycle::new::<Self>(&base)))]
    pub(super) lifecycle: Lifecycle,
    base: Base<Node>,
}

accessors_without_borrow! {
    GhostRace,
    set {
        source_setter => set_source,
        ghost_visible_setter => set_ghost_visible,
        menu_open_setter => set_menu_open
    }
}

#[godot_api]
impl GhostRace {
    /// Race the player's best lap.
    #[constant]
    const SOURCE_PERSONAL_BEST: i64 = GhostSource::PersonalBest as i64;
    /// Race the ghost at `developer_ghost_path`.
    #[constant]
    const SOURCE_DEVELOPER: i64 = GhostSource::Developer as i64;
    /// Race the ghost at `rival_ghost_path`, or the imported one.
    #[constant]
    const SOURCE_RIVAL: i64 = GhostSource::Rival as i64;
    /// Race no ghost. Laps are still timed and saved.
    #[constant]
    const SOURCE_OFF: i64 = GhostSource::Off as i64;
    /// A pause stops the clock, a respawn is part of the run, and a penalty adds to the time.
    #[constant]
    const RULES_CASUAL: i64 = 0;
    /// Whatever `strict_checks` names also voids the lap.
    #[constant]
    const RULES_STRICT: i64 = 1;
    /// More than `max_hitch` seconds of real time between two ticks.
    #[constant]
    const CHECK_HITCH: u32 = check::HITCH;
    /// A move faster than `max_speed` that was not marked as a teleport.
    #[constant]
    const CHECK_JUMP: u32 = check::JUMP;
    /// A call of `GhostRecorder.mark_teleport()`, or a character that is made anew or reparented.
    #[constant]
    const CHECK_TELEPORT: u32 = check::TELEPORT;
    /// A call of `add_penalty()`.
    #[constant]
    const CHECK_PENALTY: u32 = check::PENALTY;
    /// A pause, `menu_open`, or a character whose processing is off.
    #[constant]
    const CHECK_PAUSE: u32 = check::PAUSE;
    /// The game losing the focus, or being sent to the background.
    #[constant]
    const CHECK_FOCUS: u32 = check::FOCUS;

    /// A lap has started.
    #[signal]
    pub(super) fn lap_started();
    /// A valid lap has finished, in `time` seconds with penalties. A new best is saved by now, or
    /// with `record_skeletons` by the time that `get_best_path()` returns. In a race of several laps,
    /// `is_best` speaks of the whole race and is `false` before the last.
    #[signal]
    pub(super) fn lap_finished(time: f64, is_best: bool);
    /// The last of `lap_count` laps has finished and the race counts. `time` is its total.
    #[signal]
    pub(super) fn race_finished(time: f64, is_best: bool);
    /// The lap has become void. `reason` is what `get_void_reason()` returns.
    #[signal]
    pub(super) fn lap_invalidated(reason: GString);
    /// Gate `index` was passed at `time` since the start, `gap` seconds after the ghost (`NAN` with none).
    #[signal]
    pub(super) fn gate_passed(index: i64, time: f64, gap: f64);
    /// A lap has become the best, or `reset()` has cleared the best and `data` is `null`.
    #[signal]
    pub(super) fn best_changed(data: Option<Gd<GhostData>>);
    /// `source`, or the ghost that some source offers, has changed.
    #[signal]
    pub(super) fn ghosts_changed();
    /// The file for `source` cannot be raced: it is missing, damaged, newer or of another level.
    #[signal]
    pub(super) fn ghost_refused(source: i64, reason: GString);
    /// A lap could not be saved. The old file is unchanged, and the lap counts until the race is freed.
    #[signal]
    pub(super) fn save_failed(reason: GString);

    /// Sets `recorder_path`.
    #[func]
    fn set_recorder_path(&mut self, path: NodePath) {
        self.recorder_path = path;
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `player_path`.
    #[func]
    fn set_player_path(&mut self, path: NodePath) {
        self.player_path = path;
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `level_id`.
    #[func]
    fn set_level_id(&mut self, level_id: GString) {
        self.level_id = level_id;
        self.base_mut().update_configuration_warnings();
    }

    /// Sets `source`.
    #[func(gd_self)]
    fn set_source(mut this: Gd<Self>, source: i64) {
        let is_valid = this.bind().settings().checked_source(source).is_some();
        if is_valid && std::mem::replace(&mut this.bind_mut().source, source) != source {
            Self::update_if_begun(this, |it, _| it.requests.emit(RaceSignal::GhostsChanged));
        }
    }

    /// Sets `rival_ghost_path` and reads the file, also if the path is the same as before.
    #[func]
    fn set_rival_ghost_path(&mut self, path: GString) {
        self.rival_ghost_path = path;
        if let Some(session) = &mut self.session {
            session.ghosts.note_new_rival_file();
        }
    }

    /// Sets `ghost_visible`.
    #[func(gd_self)]
    fn set_ghost_visible(mut this: Gd<Self>, visible: bool) {
        this.bind_mut().ghost_visible = visible;
        Self::update_if_begun(this, |_, _| {});
    }

    /// Sets `menu_open`.
    #[func(gd_self)]
    fn set_menu_open(mut this: Gd<Self>, open: bool) {
        this.bind_mut().menu_open = open;
        if open && this.bind_mut().note_interruption(VoidReason::Pause) {
            perform_requests(&mut this);
        }
    }

    /// Returns `gate_count`.
    #[func]
    fn get_gate_count(&self) -> u16 {
        match self.gate_list.checkpoint_count(&self.base()) {
            // The editor must store what was typed, not what was counted.
            count @ 1.. if !Engine::singleton().is_editor_hint() => count as u16,
            _ => self.gate_count,
        }
    }
}

#[godot_api]
impl INode for GhostRace {
    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification as Notice;
        match what {
            Notice::CHILD_ORDER_CHANGED => self.gate_list.note_children_changed(),
            Notice::PAUSED => self.interrupt(VoidReason::Pause),
            Notice::APPLICATION_FOCUS_OUT
            | Notice::APPLICATION_PAUSED
            | Notice::WM_WINDOW_FOCUS_OUT => {
                self.is_unfocused = true;
                // A phone may end a game that is in the background without another word.
                if what == Notice::APPLICATION_PAUSED {
                    crate::engine::background::wait_for_saves();
                }
                // A popup takes the focus from the window that it is drawn in. That is a menu.
                let viewport = self.base().get_viewport();
                let is_popup = what == Notice::WM_WINDOW_FOCUS_OUT
                    && viewport.is_some_and(|it| !it.get_embedded_subwindows().is_empty());
                self.interrupt(if is_popup {
                    VoidReason::Pause
                } else {
                    VoidReason::FocusLost
                });
            }
            Notice::APPLICATION_FOCUS_IN
            | Notice::APPLICATION_RESUMED
            | Notice::WM_WINDOW_FOCUS_IN => self.is_unfocused = false,
            // The run is kept as an attempt, if any are. Nobody is left to tell.
            Notice::PREDELETE if self.has_running_lap() => self.change(RaceSession::abandon),
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings::of_race(&self.settings())
    }
}

impl LifecycleListener for GhostRace {
    fn on_lifecycle(mut this: Gd<Self>, event: LifecycleEvent) {
        match event {
            LifecycleEvent::Tick(delta) => {
                Self::update(this, |session, settings| session.tick(delta, settings));
            }
            _ if Engine::singleton().is_editor_hint() => {}
            LifecycleEvent::EnteredTree => this.bind_mut().enter_tree(),
            LifecycleEvent::Ready => {
                this.bind_mut().take_remembered_source();
                // Later, so that the scene's scripts can set the level and connect their handlers.
                defer(&this, |this| Self::update(this, RaceSession::prepare));
            }
            LifecycleEvent::ExitingTree if this.bind().session.is_some() => {
                // A race that is only reparented is back by then, and its run goes on.
                defer(&this, |this| {
                    if !this.is_inside_tree() {
                        Self::update(this, RaceSession::abandon);
                    }
                });
                // A handler could not change the tree now, so signals wait, but for a failed save:
                // this may be the last chance to tell of it.
                if this.bind_mut().change(RaceSession::exit_tree) {
                    perform_requests(&mut this);
                }
            }
            LifecycleEvent::Frame(_) => this.bind_mut().close_frame(),
            LifecycleEvent::ExitingTree => {}
        }
    }
}

impl GhostRace {
    /// Has the session do `work`, and then performs its requests with no borrow held.
    pub(super) fn update<T>(
        mut this: Gd<Self>,
        work: impl FnOnce(&mut RaceSession, &RaceSettings) -> T,
    ) -> T {
        let result = this.bind_mut().change(work);
        perform_requests(&mut this);
        result
    }

    /// [`Self::update`], leaving the requests to a loop that is already performing them.
    pub(super) fn change<T>(
        &mut self,
        work: impl FnOnce(&mut RaceSession, &RaceSettings) -> T,
    ) -> T {
        self.name_level();
        let settings = self.settings();
        let session = self
            .session
            .get_or_insert_with(|| RaceSession::new(&settings));
        session.begin_call(&settings);
        let result = work(session, &settings);
        session.end_call(&settings);
        result
    }

    /// [`Self::update`] for setters, which are also called while a scene is loaded or edited.
    fn update_if_begun(this: Gd<Self>, work: impl FnOnce(&mut RaceSession, &RaceSettings)) {
        if this.bind().session.is_some() && !Engine::singleton().is_editor_hint() {
            Self::update(this, work);
        }
    }

    pub(super) fn timer(&self) -> Option<&LapTimer> {
        self.session.as_ref().map(|session| &session.run.timer)
    }

    pub(super) fn has_running_lap(&self) -> bool {
        self.timer().is_some_and(LapTimer::is_running)
    }

    pub(super) fn may_continue_a_run(&self) -> bool {
        self.continue_across_scenes
            && !self.has_running_lap()
            && !Engine::singleton().is_editor_hint()
    }

    fn enter_tree(&mut self) {
        let node = self.base().clone();
        self.lifecycle.follow_on_main_thread(&node);
        self.lifecycle.set_priority(PRIORITY);
        self.lifecycle.set_ticks(true);
        self.lifecycle.set_frames(true);
        self.level_name.note_race_moved();
        if let Some(session) = &mut self.session {
            session.is_leaving = false;
        }
    }

    /// A run keeps the name of the scene that it started in.
    fn name_level(&mut self) {
        let node = self.base().clone();
        if !self.level_id.is_empty() || self.has_running_lap() || !node.is_inside_tree() {
            return;
        }
        let waiting = self
            .continue_across_scenes
            .then(|| handover::waiting_scene_name(&node));
        match waiting.flatten() {
            Some(name) => self.level_name.keep(name),
            None => self.level_name.update(&node),
        }
    }

    /// Before the game's nodes have a tick, also while it is paused.
    pub(super) fn open_tick(mut this: Gd<Self>, delta: f64) {
        if is_paused(&this.clone().upcast()) {
            this.bind_mut().look_for_motion();
        }
        Self::settle_tick(&this);
        if !this.is_instance_valid() {
            return;
        }
        let mut race = this.bind_mut();
        let is_paused = is_paused(&race.base());
        race.opened_tick = Some(Engine::singleton().get_physics_frames());
        let Some(session) = &mut race.session else {
            return;
        };
        session.ledger.open(TickStart {
            delta,
            is_paused,
            replay_tick: replay_tick(),
        });
        if session.run.running.is_some() {
            replay::verify::see_running_lap();
        }
    }

    /// Makes up for the last tick, if it is over and the race has missed it. A handler may then free
    /// the race.
    pub(super) fn settle_tick(this: &Gd<Self>) {
        let mut this = this.clone();
        let mut race = this.bind_mut();
        if race.is_in_opened_tick() {
            return;
        }
        let session = race.session.as_mut();
        let tick = session.and_then(|it| it.ledger.close(replay_tick()));
        drop(race);
        if let Some(tick) = tick.filter(|tick| tick.is_owed || tick.had_pause) {
            Self::update(this, |session, settings| session.settle(tick, settings));
        }
    }

    /// Not at the start of a tick that runs, when physics has just moved its bodies.
    fn look_for_motion(&mut self) {
        if let Some(RaceSession { run, ledger, .. }) = &mut self.session
            && let Some(running) = &run.running
            && running.tick_position != run.target.position(None)
        {
            ledger.note_motion();
        }
    }

    pub(super) fn note_pause_change(&mut self) {
        self.look_for_motion();
        if self.is_in_opened_tick()
            && let Some(session) = &mut self.session
        {
            session.ledger.note_pause_change();
        }
    }

    fn is_in_opened_tick(&self) -> bool {
        let engine = Engine::singleton();
        engine.is_in_physics_frame() && self.opened_tick == Some(engine.get_physics_frames())
    }

    /// Before the game's nodes have a frame.
    pub(super) fn open_frame(mut this: Gd<Self>) {
        if let Some(RaceSession { run, .. }) = &mut this.bind_mut().session
            && let Some(running) = &mut run.running
        {
            running.frame_position = run.target.position(None);
        }
    }

    /// After them.
    fn close_frame(&mut self) {
        if let Some(RaceSession { run, .. }) = &mut self.session
            && let Some(running) = &mut run.running
            && let Some(before) = running.frame_position.take()
            && run.target.position(None).is_some_and(|now| now != before)
        {
            running.conduct.frame_dependence = Some(FrameDependence::Motion);
        }
    }

    fn take_remembered_source(&mut self) {
        if let Some(source) = source::remembered().filter(|_| self.use_remembered_source) {
            self.source = source as i64;
        }
    }

    /// For notifications, which gdext gives a borrow. Godot frees no node while it passes one down
    /// the tree.
    fn interrupt(&mut self, reason: VoidReason) {
        if self.note_interruption(reason) {
            let mut this = self.to_gd();
            let _lent = self.base_mut();
            perform_requests(&mut this);
        }
    }

    /// Returns whether there was a lap to interrupt.
    fn note_interruption(&mut self, reason: VoidReason) -> bool {
        let has_lap = self.has_running_lap() && !Engine::singleton().is_editor_hint();
        if has_lap {
            let node = self.base().clone();
            let stops_ticks =
                reason == VoidReason::Pause && !(node.is_inside_tree() && node.can_process());
            self.change(|session, _| session.run.interrupt(reason, stops_ticks));
        }
        has_lap
    }

    pub(super) fn settings(&self) -> RaceSettings {
        let (level_id, naming) = if self.level_id.is_empty() {
            (self.level_name.get(), LevelNaming::ByScene)
        } else {
            (&self.level_id, LevelNaming::ByGame)
        };
        RaceSettings {
            node: self.base().clone(),
            recorder_path: self.recorder_path.clone(),
            player_path: self.player_path.clone(),
            library: LibraryProperties {
                level_id: level_id.clone(),
                naming,
                level_revision: self.level_revision,
                persist_best: self.persist_best,
                save_directory: self.save_directory.clone(),
                developer_ghost_path: self.developer_ghost_path.clone(),
                rival_ghost_path: self.rival_ghost_path.clone(),
            },
            gates: self.gate_list.gates(&self.base()),
            gate_count: self.get_gate_count().into(),
            lap_count: self.lap_count.into(),
            separate_flying_laps: self.separate_flying_laps,
            continue_across_scenes: self.continue_across_scenes,
            source: GhostSource::from_constant(self.source).unwrap_or_default(),
            fall_back_to_developer: self.fall_back_to_developer,
            ghost_visible: self.ghost_visible,
            race_outdated_ghosts: self.race_outdated_ghosts,
            max_distance: self.max_distance,
            medals: self.medals.clone(),
            checks: self.strict_checks * u32::from(self.rules == Self::RULES_STRICT),
            max_hitch: self.max_hitch,
            hitch_grace: self.hitch_grace,
            max_speed: self.max_speed,
            fixed_memory: self.fixed_memory,
            kept: KeptRuns {
                best_count: self.best_count.max(1).into(),
                last_run: self.keep_last_run,
                attempt_count: self.attempt_count.into(),
            },
            attach_replay: self.attach_replay,
            metadata: self.metadata.clone(),
            menu_open: self.menu_open,
        }
    }
}

fn replay_tick() -> Option<u32> {
    (replay::mode() != Mode::Off).then(replay::current_tick)
}

/// Calls `work` at the end of this frame or tick, unless the race has been freed by then.
fn defer(race: &Gd<GhostRace>, work: fn(Gd<GhostRace>)) {
    let id = race.instance_id();
    let call = move |_: &[&Variant]| _ = Gd::try_from_instance_id(id).map(work);
    Callable::from_linked_fn("deferred", race, call).call_deferred(&[]);
}
