//! The units that loggers write, in seconds, metres and radians.
//!
//! Only the row of units is read with these. A unit that is not here is named in a note, and the
//! user gives its factor.

use std::f64::consts::PI;

/// What a table's angles are counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum AngleUnit {
    /// 360 to a turn
    Degrees,
    /// 2π to a turn
    Radians,
}

impl AngleUnit {
    /// How many radians one of it is.
    pub(super) fn radians(self) -> f64 {
        match self {
            Self::Degrees => PI / 180.0,
            Self::Radians => 1.0,
        }
    }
}

/// What a column measures.
#[derive(Clone, Copy)]
pub enum Quantity {
    /// Ours is in seconds.
    Time,
    /// Ours is in metres.
    Length,
    /// Ours is in radians.
    Angle,
}

impl Quantity {
    /// What one `unit` is in ours, if it is known. It may stand in brackets.
    pub fn factor(self, unit: &str) -> Option<f64> {
        let unit = unit.trim_matches([' ', '(', ')', '[', ']']).to_lowercase();
        Some(match (self, unit.as_str()) {
            (Self::Time, "s" | "sec" | "second" | "seconds") => 1.0,
            (Self::Time, "ms" | "msec" | "milliseconds") => 1e-3,
            (Self::Time, "us" | "µs" | "μs" | "usec" | "microseconds") => 1e-6,
            (Self::Time, "ns") => 1e-9,
            (Self::Time, "min") => 60.0,
            (Self::Length, "m" | "meter" | "meters" | "metre" | "metres") => 1.0,
            (Self::Length, "cm") => 1e-2,
            (Self::Length, "mm") => 1e-3,
            (Self::Length, "km") => 1e3,
            (Self::Length, "ft" | "feet") => 0.3048,
            (Self::Length, "in") => 0.0254,
            (Self::Angle, "rad" | "radians") => 1.0,
            (Self::Angle, "deg" | "°" | "degrees") => AngleUnit::Degrees.radians(),
            _ => return None,
        })
    }
}
