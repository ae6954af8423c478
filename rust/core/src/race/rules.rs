//! What makes a lap void.

use crate::header::Space;

/// Why a lap does not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VoidReason {
    /// It finished before every gate was passed in order.
    MissedGate,
    /// It finished with no time driven.
    NoTime,
    /// Its recording began after its clock did, or fell behind it.
    LateStart,
    /// The clock ran backwards or was not a number.
    ClockBackwards,
    /// A pose was not finite.
    BadPose,
    /// The target was gone at the finish, or the recorder was turned to another.
    TargetReplaced,
    /// The target left the tree, to be made anew or to be put under another parent.
    Respawn,
    /// The target stood still because its processing was off.
    Frozen,
    /// It outgrew its buffer or the recorder's limit.
    BufferFull,
    /// The level was changed under it.
    LevelChanged,
    /// Too much real time passed between two ticks.
    Hitch,
    /// The target moved faster than it can.
    ImpossibleJump,
    /// The target was teleported or recovered.
    Teleport,
    /// A penalty was given.
    Penalty,
    /// The game was paused or a menu was opened.
    Pause,
    /// The window lost the focus.
    FocusLost,
    /// The game said so, in these words.
    Game(String),
}

impl VoidReason {
    /// The reasons that come from outside the game's simulation, which a replay cannot reproduce.
    pub const INTERRUPTIONS: [Self; 3] = [Self::Hitch, Self::Pause, Self::FocusLost];

    /// The name that scripts see.
    pub fn id(&self) -> &str {
        match self {
            Self::MissedGate => "missed_gate",
            Self::NoTime => "no_time",
            Self::LateStart => "late_start",
            Self::ClockBackwards => "clock_backwards",
            Self::BadPose => "bad_pose",
            Self::TargetReplaced | Self::Respawn => "target_replaced",
            Self::Frozen => "frozen",
            Self::BufferFull => "buffer_full",
            Self::LevelChanged => "level_changed",
            Self::Hitch => "hitch",
            Self::ImpossibleJump => "impossible_jump",
            Self::Teleport => "teleport",
            Self::Penalty => "penalty",
            Self::Pause => "pause",
            Self::FocusLost => "focus_lost",
            Self::Game(reason) => reason,
        }
    }
}

/// The rules that can be switched on and off, as bits. Their values are part of the Godot API.
pub mod check {
    /// [`VoidReason::Hitch`](super::VoidReason::Hitch).
    pub const HITCH: u32 = 1;
    /// [`VoidReason::ImpossibleJump`](super::VoidReason::ImpossibleJump).
    pub const JUMP: u32 = 2;
    /// [`VoidReason::Teleport`](super::VoidReason::Teleport).
    pub const TELEPORT: u32 = 4;
    /// [`VoidReason::Penalty`](super::VoidReason::Penalty).
    pub const PENALTY: u32 = 8;
    /// [`VoidReason::Pause`](super::VoidReason::Pause).
    pub const PAUSE: u32 = 16;
    /// [`VoidReason::FocusLost`](super::VoidReason::FocusLost).
    pub const FOCUS: u32 = 32;
    /// Every one of them.
    pub const ALL: u32 = 63;
}

/// The rules of one lap, fixed when it starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LapRules {
    /// How many gates lie between the start and the finish.
    pub gate_count: usize,
    /// How many laps the run has: 1 or more.
    pub lap_count: usize,
    /// The [`check`] bits that are on.
    pub checks: u32,
    /// The most real seconds between two ticks.
    pub max_hitch: f64,
    /// The highest possible speed, in units a second.
    pub max_speed: f64,
}

impl LapRules {
    /// The highest possible speed for a game that names none.
    pub fn default_max_speed(space: Space) -> f64 {
        match space {
            Space::TwoD => 10_000.0,
            Space::ThreeD => 200.0,
        }
    }

    /// Whether `reason` voids a lap under these rules.
    pub fn voids(&self, reason: &VoidReason) -> bool {
        let bit = match reason {
            VoidReason::Hitch => check::HITCH,
            VoidReason::ImpossibleJump => check::JUMP,
            VoidReason::Teleport | VoidReason::Respawn => check::TELEPORT,
            VoidReason::Penalty => check::PENALTY,
            VoidReason::Pause | VoidReason::Frozen => check::PAUSE,
            VoidReason::FocusLost => check::FOCUS,
            _ => return true,
        };
        self.checks & bit != 0
    }
}
