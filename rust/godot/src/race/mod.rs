//! The `GhostRace` class: its properties and signals here, its methods by topic beside it.

mod display;
mod ghosts;
mod interruptions;
mod laps;
mod library;
mod source;
mod target;
mod timing;

use std::collections::VecDeque;

use ghost_core::race::{LapTimer, VoidReason, check};
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use crate::engine::misuse::misuse;
use crate::engine::requests::{Requester, perform_requests};
use crate::engine::spatial::find_node;
use crate::ghost::data::GhostData;
use crate::ghost::player::GhostPlayer;
use crate::ghost::recorder::GhostRecorder;
use display::ShownGhost;
use library::GhostLibrary;
use source::GhostSource;
use timing::RunningLap;

/// Times laps, keeps the best one that counts, and races a ghost against the player.
///
/// Point it at a `GhostRecorder` and a `GhostPlayer`, which it then starts and stops. Call
/// `start_lap()`, `pass_gate()` and `finish_lap()` from physics code. In a signal handler, remove it
/// with `queue_free()`, not `free()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct GhostRace {
    /// The `GhostRecorder` that records the player.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "GhostRecorder")]
    recorder_path: NodePath,
    /// The `GhostPlayer` that shows the chosen ghost. May be empty.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "GhostPlayer")]
    player_path: NodePath,
    /// Names the level. Any text will do. Ghosts of other levels are refused.
    #[export]
    #[var(set)]
    level_id: GString,
    /// Raise it when an edit makes old times unfair. Their ghosts are kept, and flagged as outdated.
    #[export]
    level_revision: i64,
    /// How many gates lie between the start and the finish. The finish is not one.
    #[export(range = (0.0, 64.0, or_greater))]
    gate_count: u16,

    /// Which ghost runs: one of the `SOURCE_` constants. It can change in mid-lap.
    #[export_group(name = "Ghost")]
    #[export(enum = (PersonalBest = 0, Developer = 1, Rival = 2, Off = 3))]
    #[var(set)]
    source: i64,
    /// Whether the choice that a `GhostPicker` remembered replaces `source` when the race is ready.
    #[export]
    #[init(val = true)]
    use_remembered_source: bool,
    /// Whether the ghost is shown. A hidden ghost keeps running, and keeps its gap.
    #[export]
    #[var(set)]
    #[init(val = true)]
    ghost_visible: bool,
    /// The ghost for `SOURCE_DEVELOPER`.
    #[export(file = "*.ghost")]
    developer_ghost_path: GString,
    /// The ghost for `SOURCE_RIVAL`. If empty, the one that `import_ghost()` last kept for this level.
    #[export(file = "*.ghost")]
    rival_ghost_path: GString,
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
    /// For `CHECK_JUMP`: the highest possible speed. 0 means 200 m/s in 3D, and 10,000 px/s in 2D.
    #[export(range = (0.0, 1000.0, or_greater))]
    max_speed: f64,
    /// Records poses only, 10 a second, in one buffer of 80 KiB. A lap past 360 s or 4,096 samples is
    /// void.
    #[export]
    fixed_memory: bool,

    /// Whether bests are saved and loaded. If off, they last until `reset()` and nothing is written.
    #[export_group(name = "Saving")]
    #[export]
    #[init(val = true)]
    persist_best: bool,
    /// The folder for bests. Last runs go to its subfolder `last`, and imported ghosts to `rivals`.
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
    /// Whether each lap's ghost carries the replay that proves it. `SReplay` must have been recording
    /// since the scene began: see `SReplay.record_scene()`.
    #[export]
    attach_replay: bool,

    /// Copied into each lap's ghost at the finish: the player's name, for one.
    #[var]
    metadata: VarDictionary,
    /// Set it while a menu that does not pause the tree is open. The clock runs on, but otherwise it
    /// counts as a pause.
    #[var(set)]
    menu_open: bool,

    lap: LapTimer,
    attempt: Option<RunningLap>,
    library: Option<GhostLibrary>,
    display: ShownGhost,
    unfocused: bool,
    /// Signals wait here until no borrow is held, so that their handlers can call back.
    news: VecDeque<PendingSignal>,
    /// Keeps signals in order for every listener when a handler causes more of them.
    emitting: bool,
    error_message: GString,
    base: Base<Node>,
}

pub(crate) enum PendingSignal {
    LapStarted,
    LapFinished(f64, bool),
    LapInvalidated(GString),
    GatePassed(i64, f64, f64),
    BestChanged(Option<Gd<GhostData>>),
    GhostsChanged,
    GhostRefused(GhostSource, GString),
    SaveFailed(GString),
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
    /// A teleport or a recovery: a call of `GhostRecorder.mark_teleport()`.
    #[constant]
    const CHECK_TELEPORT: u32 = check::TELEPORT;
    /// A call of `add_penalty()`.
    #[constant]
    const CHECK_PENALTY: u32 = check::PENALTY;
    /// A pause, or `menu_open`.
    #[constant]
    const CHECK_PAUSE: u32 = check::PAUSE;
    /// The game losing the focus, or being sent to the background.
    #[constant]
    const CHECK_FOCUS: u32 = check::FOCUS;

    /// A lap has started.
    #[signal]
    fn lap_started();
    /// A valid lap has finished, in `time` seconds with penalties. A new best is saved by now.
    #[signal]
    fn lap_finished(time: f64, is_best: bool);
    /// The lap has become void. `reason` is what `get_void_reason()` returns.
    #[signal]
    fn lap_invalidated(reason: GString);
    /// Gate `index` was passed at lap time `time`, `gap` seconds after the ghost (`NAN` with none).
    #[signal]
    fn gate_passed(index: i64, time: f64, gap: f64);
    /// A lap has become the best, or `reset()` has cleared the best and `data` is `null`.
    #[signal]
    fn best_changed(data: Option<Gd<GhostData>>);
    /// `source`, or the ghost that some source offers, has changed.
    #[signal]
    fn ghosts_changed();
    /// The file for `source` cannot be raced: it is missing, damaged, newer or of another level.
    #[signal]
    fn ghost_refused(source: i64, reason: GString);
    /// A lap could not be saved. The old file is unchanged, and the lap counts until the race is freed.
    #[signal]
    fn save_failed(reason: GString);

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
    #[func]
    fn set_source(&mut self, source: i64) {
        if self.checked_source(source).is_some()
            && std::mem::replace(&mut self.source, source) != source
        {
            self.news.push_back(PendingSignal::GhostsChanged);
            self.settle_from_within();
        }
    }

    /// Sets `ghost_visible`.
    #[func]
    fn set_ghost_visible(&mut self, visible: bool) {
        self.ghost_visible = visible;
        self.settle_from_within();
    }

    /// Sets `menu_open`.
    #[func]
    fn set_menu_open(&mut self, open: bool) {
        self.menu_open = open;
        if open {
            self.interrupt(VoidReason::Pause);
        }
    }
}

#[godot_api]
impl INode for GhostRace {
    fn ready(&mut self) {
        let in_editor = Engine::singleton().is_editor_hint();
        self.base_mut().set_physics_process(!in_editor);
        if in_editor {
            return;
        }
        self.base_mut().set_physics_process_priority(i32::MAX - 1);
        if let Some(source) = GhostSource::remembered().filter(|_| self.use_remembered_source) {
            self.source = source as i64;
        }
        self.news.push_back(PendingSignal::GhostsChanged);
        // Later, so that the scene's scripts can set the level and connect their handlers first.
        self.run_deferred_gd(|this| Self::act(this, |_| {}));
    }

    #[func(gd_self)]
    fn physics_process(this: Gd<Self>, delta: f64) {
        Self::act(this, |race| race.tick(delta));
    }

    fn exit_tree(&mut self) {
        self.end_attempt();
    }

    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification as Notice;
        match what {
            Notice::PAUSED => self.interrupt(VoidReason::Pause),
            Notice::APPLICATION_FOCUS_OUT
            | Notice::APPLICATION_PAUSED
            | Notice::WM_WINDOW_FOCUS_OUT => {
                self.unfocused = true;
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
            | Notice::WM_WINDOW_FOCUS_IN => {
                self.unfocused = false;
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let lacks = |path: &NodePath, class: &str| {
            !find_node(&self.base(), path).is_some_and(|node| node.is_class(class))
        };
        let warnings = [
            (
                lacks(&self.recorder_path, "GhostRecorder"),
                "Set Recorder Path to the GhostRecorder that records the player.",
            ),
            (
                !self.player_path.is_empty() && lacks(&self.player_path, "GhostPlayer"),
                "Set Player Path to a GhostPlayer, or clear it to show no ghost.",
            ),
            (
                self.level_id.is_empty(),
                "Set Level ID, here or from a script, so that each level keeps its own best.",
            ),
        ];
        warnings
            .into_iter()
            .filter(|warning| warning.0)
            .map(|warning| GString::from(warning.1))
            .collect()
    }
}

impl GhostRace {
    /// Runs `change`; then, with no borrow held, brings the ghost up to date and emits the signals.
    fn act<T>(mut this: Gd<Self>, change: impl FnOnce(&mut Self) -> T) -> T {
        let (result, cue, nested) = {
            let mut race = this.bind_mut();
            race.library();
            let result = change(&mut race);
            race.collect_void();
            (
                result,
                race.cue(),
                std::mem::replace(&mut race.emitting, true),
            )
        };
        if let Some(cue) = cue {
            cue.perform();
        }
        if !nested {
            perform_requests(&mut this);
        }
        result
    }

    /// [`Self::act`] for setters and notifications, which are given a borrow. A scene that is still
    /// being built has its properties in no useful state.
    fn settle_from_within(&mut self) {
        if self.library.is_some() && !Engine::singleton().is_editor_hint() {
            let this = self.to_gd();
            let _reentrant = self.base_mut();
            Self::act(this, |_| {});
        }
    }

    fn recorder(&self) -> Option<Gd<GhostRecorder>> {
        self.find(&self.recorder_path)
    }

    fn player(&self) -> Option<Gd<GhostPlayer>> {
        self.find(&self.player_path)
    }

    fn find<T: Inherits<Node>>(&self, path: &NodePath) -> Option<Gd<T>> {
        find_node(&self.base(), path)?.try_cast().ok()
    }

    fn checked_source(&self, constant: i64) -> Option<GhostSource> {
        let source = GhostSource::from_constant(constant);
        if source.is_none() {
            self.misuse(&format!(
                "{constant} is not a source. Use one of the SOURCE_ constants."
            ));
        }
        source
    }

    fn misuse(&self, message: &str) {
        misuse(&self.base(), message);
    }
}

impl Requester for GhostRace {
    type Request = PendingSignal;

    fn next_request(&mut self) -> Option<PendingSignal> {
        self.emitting = !self.news.is_empty();
        self.news.pop_front()
    }

    fn perform(this: &mut Gd<Self>, signal: PendingSignal) {
        let signals = &mut this.signals();
        match signal {
            PendingSignal::LapStarted => signals.lap_started().emit(),
            PendingSignal::LapFinished(time, is_best) => signals.lap_finished().emit(time, is_best),
            PendingSignal::LapInvalidated(reason) => signals.lap_invalidated().emit(&reason),
            PendingSignal::GatePassed(index, time, gap) => {
                signals.gate_passed().emit(index, time, gap)
            }
            PendingSignal::BestChanged(data) => signals.best_changed().emit(data.as_ref()),
            PendingSignal::GhostsChanged => signals.ghosts_changed().emit(),
            PendingSignal::GhostRefused(source, reason) => {
                signals.ghost_refused().emit(source as i64, &reason)
            }
            PendingSignal::SaveFailed(reason) => signals.save_failed().emit(&reason),
        }
    }
}
