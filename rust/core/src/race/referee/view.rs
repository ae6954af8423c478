//! What a referee may ask of the game.

use glam::{DAffine3, DVec3};

use crate::Value;
use crate::ghost::Space;
use crate::ghost::capture::CaptureSettings;
use crate::race::{Gate, GhostSource, LapMemory, LapRules, LazyRun, Level, TargetPose};

/// The game as a race sees it. Nothing here runs a script.
pub trait RaceView {
    /// The race's properties.
    fn settings(&self) -> RaceSettings;
    /// The rules for a lap that starts now, with a character in `space`.
    fn rules(&self, space: Space) -> LapRules;
    /// The level that is being raced.
    fn level(&self) -> &Level;
    /// The ghost that the race's source has.
    fn chosen_ghost(&self) -> ChosenGhost;

    /// Seconds on the wall clock, from any fixed moment.
    fn real_seconds(&self) -> f64;
    /// The game's ticks a second.
    fn tick_rate(&self) -> u32;
    /// How many ticks the engine has begun.
    fn engine_ticks(&self) -> u64;
    /// Whether the caller is part of a tick, and not of a frame or an input event.
    fn is_in_tick(&self) -> bool;
    /// Whether the tree is paused, or the race's processing is off.
    fn is_paused(&self) -> bool;
    /// What `SReplay` is doing.
    fn replay(&self) -> ReplayStatus;
    /// What was left under `key` in the replay that is being played.
    fn notes(&self, key: &str) -> Vec<Value>;

    /// Looks for the character, and says what has become of it since the last look.
    fn observe_character(&mut self) -> CharacterReading;
    /// Whether the character that was last observed is 2D or 3D.
    fn space(&self) -> Option<Space>;
    /// Where the part at this node path is, or else the part that moves, in the space of a run.
    fn position(&self, part: Option<&str>) -> Option<DVec3>;
    /// The transform from the space of that part's parent to the character's.
    fn part_parent(&self, part: &str) -> Option<DAffine3>;
    /// Whether it is physics that moves the character, which it does just before a tick.
    fn is_moved_by_physics(&self) -> bool;
    /// The way that the moving part went in the world since the last call, unless it was teleported.
    fn take_step(&mut self) -> Option<(DVec3, DVec3)>;
    /// The transform from the space of a run to the world.
    fn run_to_world(&self) -> DAffine3;

    /// Whether the race has gate nodes.
    fn has_gates(&self) -> bool;
    /// Replaces `gates` by those in the character's space, as they stand now.
    fn read_gates(&self, gates: &mut Vec<Gate>);

    /// How the recorder would record the character, if there are both.
    fn capture_settings(&mut self) -> Option<CaptureSettings>;
    /// Whether the recorder gets ticks.
    fn is_recorder_processing(&mut self) -> bool;
    /// How the running lap's recording stands.
    fn recording(&mut self) -> RecordingStatus;
}

/// The properties of a race that are not [`LapRules`]. Each is `GhostRace`'s of that name, or says
/// how it differs.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "most are documented as Godot properties")]
pub struct RaceSettings {
    pub separate_flying_laps: bool,
    pub race_outdated_ghosts: bool,
    pub ghost_visible: bool,
    pub menu_open: bool,
    pub attach_replay: bool,
    pub max_distance: f64,
    /// Which rivals run.
    pub rivals: RunningRivals,
    /// Where a lap's poses go.
    pub memory: LapMemory,
    /// Whether void and abandoned runs are kept.
    pub keeps_attempts: bool,
}

/// Which rivals take part in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunningRivals {
    /// The medals' ghosts and those that the game added.
    #[default]
    All,
    /// The game has switched the ghost off, and may do so to race only those that it adds.
    Added,
    /// The player has asked for no ghost.
    None,
}

/// The ghost that a race's source has.
#[derive(Clone, Debug)]
pub enum ChosenGhost {
    /// There is none.
    None,
    /// This one, from this source.
    Ready(GhostSource, LazyRun),
    /// A new best that a thread is still finishing. The old one runs for those few ticks.
    Unfinished,
}

/// What has become of the character since it was last observed.
#[derive(Clone, Copy, Debug)]
pub enum CharacterReading {
    /// It is the same node in the same place in the tree, or the recorder was turned to another.
    Present(TargetPose),
    /// It has a new parent.
    Reparented(TargetPose),
    /// A new character has taken its place.
    Replaced(TargetPose),
    /// There is none in the tree.
    Absent,
}

/// How a lap's recording stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordingStatus {
    /// The recorder has not been started, or the lap has fixed memory.
    None,
    /// It has this many seconds, and can be brought up to more.
    Open(f64),
    /// It has this many, and the game has stopped it or switched its recorder off.
    Halted(f64),
    /// It has reached a limit.
    Full,
    /// It met a pose that is not finite.
    BadPose,
}

/// What `SReplay` is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplayStatus {
    /// What for.
    pub mode: ReplayMode,
    /// The tick under way, or between ticks the next one. A verification runs on for a moment
    /// without any.
    pub tick: Option<u32>,
}

/// What a recording or a playback is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReplayMode {
    /// There is neither.
    #[default]
    Off,
    /// The player's run is being recorded.
    Recording,
    /// A replay is played to someone, who may pause it.
    Watching,
    /// A replay is played to judge it.
    Verifying,
}
