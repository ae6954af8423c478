//! The `GhostRace` class: its properties, constants and signals, and what the engine tells it.
//!
//! Its methods are in `methods`. The node holds little more than its properties: all that belongs
//! to a run is in its `RaceSession`.

use std::cell::OnceCell;

use ghost_core::race::referee::{RaceEvent, RaceSignal};
use ghost_core::race::{GhostSource, VoidReason, check};
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};

use super::gate::GateNode;
use super::level_name::LevelName;
use super::session::RaceSession;
use super::{tick_watch, warnings};
use crate::engine::gdext::accessors::accessors_without_borrow;
use crate::engine::lifecycle::Lifecycle;
use crate::ghost::data::GhostData;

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
    pub(super) recorder_path: NodePath,
    /// The `GhostPlayer` that shows the chosen ghost, and whose settings rivals copy. May be empty.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "GhostPlayer")]
    pub(super) player_path: NodePath,
    /// Names the level. Any text will do. Ghosts of other levels are refused. If it is empty, the level
    /// is named after the scene that the race is in.
    #[export]
    #[var(set)]
    pub(super) level_id: GString,
    /// Raise it when an edit makes old times unfair. Their ghosts are kept, and flagged as outdated.
    #[export]
    pub(super) level_revision: i64,
    /// How many gates lie between the start and the finish. The finish is not one. With checkpoint
    /// gates as children, it is their number.
    #[export(range = (0.0, 64.0, or_greater))]
    #[var(get)]
    pub(super) gate_count: u16,
    /// How many laps make a race, which then has one time, one best and one ghost. With 0, every lap
    /// stands alone, and a lap line starts the next without end.
    #[export(range = (0.0, 20.0, or_greater))]
    pub(super) lap_count: u16,

    /// Which ghost runs: one of the `SOURCE_` constants. It can change in mid-lap.
    #[export_group(name = "Ghost")]
    #[export(enum = (PersonalBest = 0, Developer = 1, Rival = 2, Off = 3))]
    #[var(set = source_setter)]
    pub(super) source: i64,
    /// Whether the choice that a `GhostPicker` remembered replaces `source` when the race is ready.
    #[export]
    #[init(val = true)]
    pub(super) use_remembered_source: bool,
    /// Whether the developer's ghost runs for `SOURCE_PERSONAL_BEST` until there is a best.
    #[export]
    pub(super) fall_back_to_developer: bool,
    /// Whether the ghost and the rivals are shown. A hidden ghost keeps running, and keeps its gap.
    #[export]
    #[var(set = ghost_visible_setter)]
    #[init(val = true)]
    pub(super) ghost_visible: bool,
    /// The ghost for `SOURCE_DEVELOPER`.
    #[export(file = "*.ghost")]
    pub(super) developer_ghost_path: GString,
    /// The ghost for `SOURCE_RIVAL`. If empty, the one that `import_ghost()` last kept for this level.
    #[export(file = "*.ghost")]
    #[var(set)]
    pub(super) rival_ghost_path: GString,
    /// Medals by name. Each is a time in seconds, or a ghost that also runs as a rival: its path or
    /// its `GhostData`.
    #[export]
    pub(super) medals: VarDictionary,
    /// Whether ghosts of another `level_revision` still run. Their times never have to be beaten.
    #[export]
    #[init(val = true)]
    pub(super) race_outdated_ghosts: bool,
    /// The distance past which `get_distance()` is `NAN`. 0 means 250 m in 3D, and no limit in 2D.
    #[export(range = (0.0, 1000.0, or_greater))]
    pub(super) max_distance: f64,

    /// `RULES_CASUAL` or `RULES_STRICT`. A lap keeps the rules that it started with.
    #[export_group(name = "Rules")]
    #[export(enum = (Casual = 0, Strict = 1))]
    pub(super) rules: i64,
    /// What voids a lap under `RULES_STRICT`: a sum of the `CHECK_` constants, all by default.
    #[export(flags = (Hitch = 1, Jump = 2, Teleport = 4, Penalty = 8, Pause = 16, Focus = 32))]
    #[init(val = check::ALL)]
    pub(super) strict_checks: u32,
    /// For `CHECK_HITCH`: the most seconds of real time between two ticks.
    #[export(range = (0.05, 5.0, 0.01, or_greater, suffix = "s"))]
    #[init(val = 0.5)]
    pub(super) max_hitch: f64,
    /// For `CHECK_HITCH`: the seconds after a standing start in which a hitch is excused, as shaders
    /// compile.
    #[export(range = (0.0, 10.0, 0.1, or_greater, suffix = "s"))]
    pub(super) hitch_grace: f64,
    /// For `CHECK_JUMP`: the highest possible speed. 0 means 200 m/s in 3D, and 10,000 px/s in 2D.
    #[export(range = (0.0, 1000.0, or_greater))]
    pub(super) max_speed: f64,
    /// Whether a lap that `start_lap()` begins in the tick of a finish is a flying lap, with a best of
    /// its own. One that a lap line begins always is.
    #[export]
    pub(super) separate_flying_laps: bool,
    /// Whether a run goes on when the scene is reloaded or changed. The next scene's race must have
    /// this on too, and the same name and level.
    #[export]
    pub(super) continue_across_scenes: bool,
    /// Records poses only, 10 a second, in one buffer of 80 KiB. A lap past 360 s or 4,096 samples is
    /// void.
    #[export]
    pub(super) fixed_memory: bool,

    /// Whether bests are saved and loaded. If off, they last until `reset()` and nothing is written.
    #[export_group(name = "Saving")]
    #[export]
    #[init(val = true)]
    pub(super) persist_best: bool,
    /// The folder for bests. Last runs go to its subfolder `last`, attempts to `attempts`, and
    /// imported ghosts to `rivals`.
    #[export]
    #[init(val = "user://ghosts".into())]
    pub(super) save_directory: GString,
    /// How many of the level's fastest laps are kept.
    #[export(range = (1.0, 100.0, or_greater))]
    #[init(val = 1)]
    pub(super) best_count: u16,
    /// Whether the latest valid lap is saved too, however slow.
    #[export]
    pub(super) keep_last_run: bool,
    /// How many of the latest attempts are kept for `get_attempts()`, void and abandoned ones too.
    #[export(range = (0.0, 1000.0, or_greater))]
    pub(super) attempt_count: u16,
    /// Whether each lap's ghost carries the replay that proves it. `SReplay` must have been recording
    /// since the scene began: see `SReplay.record_scene()`.
    #[export]
    pub(super) attach_replay: bool,

    /// Copied into each lap's ghost at the finish: the player's name, for one.
    #[var]
    pub(super) metadata: VarDictionary,
    /// Set it while a menu that does not pause the tree is open. The clock runs on, but otherwise it
    /// counts as a pause.
    #[var(set = menu_open_setter)]
    pub(super) menu_open: bool,

    /// It is taken out while it works, so that it can read the properties.
    pub(super) session: Option<Box<RaceSession>>,
    /// The children that are gates. Godot tells the race before one of them is freed or moved.
    pub(super) gates: OnceCell<Vec<GateNode>>,
    /// The choice that a `GhostPicker` had remembered when `source` was last set.
    pub(super) players_choice: Option<GhostSource>,
    /// Whether the window has lost the focus, or the app is in the background.
    pub(super) is_unfocused: bool,
    pub(super) error_message: GString,
    /// The level's id while `level_id` is empty.
    pub(super) level_name: LevelName,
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
    /// Race no ghost, and no medal's. Laps are still timed and saved. Rivals from `add_rival()` run,
    /// unless it is the player who chose this, as through a `GhostPicker`.
    #[constant]
    const SOURCE_OFF: i64 = GhostSource::Off as i64;
    /// A pause stops the clock, a respawn is part of the run, and a penalty adds to the time.
    #[constant]
    const RULES_CASUAL: i64 = 0;
    /// Whatever `strict_checks` names also voids the lap.
    #[constant]
    pub(super) const RULES_STRICT: i64 = 1;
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
    /// A valid lap has finished, in `time` seconds with penalties. It is being saved on a
    /// thread, which `get_best_path()` waits for. In a race of several laps,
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
    }

    /// Sets `source`.
    #[func(gd_self)]
    fn set_source(mut this: Gd<Self>, source: i64) {
        if this.bind().checked_source(source).is_none() {
            return;
        }
        let has_changed = std::mem::replace(&mut this.bind_mut().source, source) != source;
        if this.bind().is_begun() {
            this.bind_mut().read_players_choice();
        }
        Self::update_if_begun(this, |session, _| {
            // Every update makes the new source's ghost run. Only the signal is left to this setter.
            if has_changed {
                session.referee.requests.emit(RaceSignal::GhostsChanged);
            }
        });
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
        if open {
            let event = RaceEvent::Interrupted(VoidReason::Pause);
            Self::update_if_begun(this, |session, race| session.tell(event, race));
        }
    }

    /// Returns `gate_count`.
    #[func]
    pub(super) fn get_gate_count(&self) -> u16 {
        match self.checkpoint_count() {
            0 => self.gate_count,
            count => count.try_into().unwrap_or(u16::MAX),
        }
    }
}

#[godot_api]
impl INode for GhostRace {
    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification as Notice;
        match what {
            Notice::CHILD_ORDER_CHANGED => {
                // They are listed again when they are next needed, and not for each child that is
                // added.
                self.gates.take();
                if Engine::singleton().is_editor_hint() {
                    (self.base_mut()).call_deferred("notify_property_list_changed", &[]);
                }
            }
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
            Notice::PREDELETE if self.has_running_lap() => {
                self.change(|session, race| session.tell(RaceEvent::Abandon, race));
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings::of_race(self)
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        // A count of the children is shown, but is neither typed nor stored.
        if property.property_name == "gate_count" && self.checkpoint_count() > 0 {
            property.usage = PropertyUsageFlags::EDITOR | PropertyUsageFlags::READ_ONLY;
        }
    }
}
