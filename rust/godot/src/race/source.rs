//! Which ghost is raced, and the player's remembered choice.

use godot::prelude::*;

use crate::engine::files::{self, Failure};

/// One byte, the digit of a [`GhostSource`]. A `ConfigFile` could run code if it were tampered with.
const CHOICE_PATH: &str = "user://ghost_source.txt";

/// The values are `GhostRace`'s `SOURCE_` constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum GhostSource {
    #[default]
    PersonalBest,
    Developer,
    Rival,
    Off,
}

impl GhostSource {
    pub const WITH_GHOSTS: [Self; 3] = [Self::PersonalBest, Self::Developer, Self::Rival];

    pub fn from_constant(constant: i64) -> Option<Self> {
        Self::WITH_GHOSTS
            .into_iter()
            .chain([Self::Off])
            .find(|&source| source as i64 == constant)
    }

    pub fn remembered() -> Option<Self> {
        let bytes = files::read(&GString::from(CHOICE_PATH)).ok()?;
        Self::from_constant(i64::from(bytes.get(0)?) - i64::from(b'0'))
    }

    pub fn remember(self) -> Result<(), Failure> {
        files::write(&GString::from(CHOICE_PATH), &[b'0' + self as u8])
    }
}
