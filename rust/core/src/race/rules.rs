//! What makes a lap void.
//!
//! A rule is a row of [`VoidReason`]'s table. If it is about how the character moves, it is also a
//! row of [`LapRules::broken_by`]. Any other is reported by the referee where it is seen.

use crate::header::Space;

/// The groups of rules that can be switched on and off, as bits. Their values are part of the Godot API.
pub mod check {
    /// Too much real time between two ticks.
    pub const HITCH: u32 = 1;
    /// An impossible speed.
    pub const JUMP: u32 = 2;
    /// Teleports and respawns.
    pub const TELEPORT: u32 = 4;
    /// Penalties.
    pub const PENALTY: u32 = 8;
    /// Pauses, menus and a frozen character.
    pub const PAUSE: u32 = 16;
    /// A loss of focus.
    pub const FOCUS: u32 = 32;
    /// Every one of them.
    pub const ALL: u32 = 63;
}

/// For a reason that voids a lap whichever checks are on.
const ALWAYS: u32 = 0;

/// Each row is a variant, the name that scripts see, the check that it needs, and words for a player.
macro_rules! void_reasons {
    ($($(#[$doc:meta])* $reason:ident: $id:literal, $check:expr, $words:literal;)*) => {
        /// Why a lap does not count.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum VoidReason {
            $($(#[$doc])* $reason,)*
            /// The game said so, in these words.
            Game(String),
        }

        impl VoidReason {
            /// The name that scripts see.
            pub fn id(&self) -> &str {
                match self {
                    $(Self::$reason => $id,)*
                    Self::Game(reason) => reason,
                }
            }

            /// A few English words for the player.
            pub fn description(&self) -> &str {
                match self {
                    $(Self::$reason => $words,)*
                    Self::Game(reason) => reason,
                }
            }

            fn check(&self) -> u32 {
                match self {
                    $(Self::$reason => $check,)*
                    Self::Game(_) => ALWAYS,
                }
            }
        }
    };
}

void_reasons! {
    /// It finished before every gate was passed in order.
    MissedGate: "missed_gate", ALWAYS, "missed a gate";
    /// It finished with no time driven.
    NoTime: "no_time", ALWAYS, "no time driven";
    /// Its recording began after its clock did, or fell behind it.
    LateStart: "late_start", ALWAYS, "recording started late";
    /// The clock ran backwards or was not a number.
    ClockBackwards: "clock_backwards", ALWAYS, "clock error";
    /// A pose was not finite.
    BadPose: "bad_pose", ALWAYS, "position error";
    /// The target was gone at the finish, or the recorder was turned to another.
    TargetReplaced: "target_replaced", ALWAYS, "player replaced";
    /// It outgrew its buffer or the recorder's limit.
    BufferFull: "buffer_full", ALWAYS, "too long";
    /// The level was changed under it.
    LevelChanged: "level_changed", ALWAYS, "level changed";
    /// Too much real time passed between two ticks.
    Hitch: "hitch", check::HITCH, "the game stalled";
    /// The target moved faster than it can.
    ImpossibleJump: "impossible_jump", check::JUMP, "impossible jump";
    /// The target was teleported or recovered.
    Teleport: "teleport", check::TELEPORT, "recovered";
    /// The target left the tree, to be made anew or to be put under another parent.
    Respawn: "respawn", check::TELEPORT, "respawned";
    /// A penalty was given.
    Penalty: "penalty", check::PENALTY, "penalty";
    /// The game was paused or a menu was opened.
    Pause: "pause", check::PAUSE, "paused";
    /// The target stood still because its processing was off.
    Frozen: "frozen", check::PAUSE, "player frozen";
    /// The window lost the focus.
    FocusLost: "focus_lost", check::FOCUS, "left the window";
    /// The game was taken back in time. No set of strict rules allows that.
    Rewound: "rewound", check::ALL, "rewound";
}

impl VoidReason {
    /// The reasons that come from outside the game's simulation, which a replay cannot reproduce.
    pub const INTERRUPTIONS: [Self; 3] = [Self::Hitch, Self::Pause, Self::FocusLost];

    /// Whether going back to before it makes the lap count again. The rest are not the game's doing.
    pub(super) fn is_undone_by_rewind(&self) -> bool {
        !Self::INTERRUPTIONS.contains(self) && !matches!(self, Self::LevelChanged | Self::Rewound)
    }
}

/// What the character did between two looks at it.
#[derive(Clone, Copy, Debug)]
pub(super) struct CharacterStep {
    /// In units a second.
    pub speed: f64,
    /// Whether the recorder was turned to another character while this one still exists.
    pub is_swapped: bool,
    /// Whether the game marked a teleport, or made the character anew.
    pub is_teleport: bool,
    /// Whether that was so in the last few ticks, which a physics body may be slow to show.
    pub follows_teleport: bool,
    pub is_frozen: bool,
}

/// The rules of one lap, fixed when it starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LapRules {
    /// How many gates lie between the start and the finish.
    pub gate_count: usize,
    /// How many laps the run has. With 0 it has one, and a lap line starts the next run.
    pub lap_count: usize,
    /// The [`check`] bits that are on.
    pub checks: u32,
    /// The most real seconds between two ticks.
    pub max_hitch: f64,
    /// The seconds after a standing start in which a hitch is excused.
    pub hitch_grace: f64,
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

    /// How many laps have to be driven: 1 or more.
    pub fn laps(&self) -> usize {
        self.lap_count.max(1)
    }

    /// Whether one lap follows another without end, each standing alone.
    pub fn is_endless(&self) -> bool {
        self.lap_count == 0
    }

    /// Whether `reason` voids a lap under these rules.
    pub fn voids(&self, reason: &VoidReason) -> bool {
        reason.check() == ALWAYS || self.checks & reason.check() != 0
    }

    /// The rules that a step breaks, whether or not they are on. The first that is on names the void.
    pub(super) fn broken_by(
        &self,
        step: CharacterStep,
    ) -> impl Iterator<Item = VoidReason> + use<> {
        let is_too_fast = step.speed > self.max_speed && !step.follows_teleport;
        let rules = [
            (step.is_swapped, VoidReason::TargetReplaced),
            (step.is_teleport, VoidReason::Teleport),
            (is_too_fast, VoidReason::ImpossibleJump),
            (step.is_frozen, VoidReason::Frozen),
        ];
        (rules.into_iter()).filter_map(|(is_broken, reason)| is_broken.then_some(reason))
    }
}
