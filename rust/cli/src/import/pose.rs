//! The pose columns, as the root's curves.
//!
//! A curve has samples only on ticks, so rows between ticks are blended onto them. A step that is
//! far longer than those around it is a teleport, which playback must not smooth over. It is told
//! as the recorder tells one.

use std::f64::consts::{PI, TAU};

use anyhow::ensure;
use ghost_core::Result;
use ghost_core::ghost::capture::{JumpDetector, PLAIN_TOLERANCE};
use ghost_core::ghost::{
    Approach, CurveId, GhostBuilder, POSITION, ROTATION, ROTATION_TOLERANCE_DEGREES, SCALE, Space,
};
use glam::{DQuat, DVec4, EulerRot};

use super::columns::{Columns, RotationColumns};
use crate::table::{ANGLE, Row, is_named};

/// As for the recorder, no step of up to this many tolerances is a teleport.
const SHORTEST_JUMP: f64 = 64.0;
/// With room for a number that was rounded up.
const FULL_TURN: f64 = TAU + 0.01;

/// One row's pose. Numbers that the table does not have are 0.
#[derive(Clone, Copy)]
pub struct PoseCells {
    position: DVec4,
    /// An angle, or a unit quaternion.
    rotation: DVec4,
    scale: DVec4,
}

impl PoseCells {
    /// Reads a row, in our units. It refuses angles that look like degrees unless their unit was
    /// given, and a quaternion that is not of about unit length.
    pub fn read(columns: &Columns, row: &Row) -> anyhow::Result<Self> {
        let part = |parts: &[usize]| -> anyhow::Result<DVec4> {
            let mut numbers = DVec4::ZERO;
            for (index, &column) in parts.iter().enumerate() {
                numbers[index] = columns.number(row, column)?;
            }
            Ok(numbers)
        };
        let angle = |column: Option<usize>| {
            let Some(column) = column else {
                return Ok(0.0);
            };
            let (angle, name) = (columns.number(row, column)?, &columns.table.names[column]);
            // Only `rotation` is Godot's own name, and so known to be in radians.
            let is_known = columns.factors[column].is_some() || is_named(name, ANGLE[0]);
            ensure!(
                is_known || angle.abs() <= FULL_TURN,
                "row {}: {name} is {angle}, which in radians is more than a full turn; \
                 give --angles degrees or --angles radians",
                row.number
            );
            Ok(angle)
        };
        let position = part(&columns.position)?;
        let rotation = match columns.rotation {
            RotationColumns::None => DVec4::ZERO,
            RotationColumns::Angle(column) => DVec4::X * angle(Some(column))?,
            RotationColumns::Euler([yaw, pitch, roll]) => {
                DQuat::from_euler(EulerRot::YXZ, angle(yaw)?, angle(pitch)?, angle(roll)?).into()
            }
            RotationColumns::Quaternion(parts) => {
                let numbers = part(&parts)?;
                let length = numbers.length();
                ensure!(
                    (0.9..=1.1).contains(&length),
                    "row {}: qx, qy, qz, qw is not a rotation: its length is {length:.3}, not 1",
                    row.number
                );
                numbers / length
            }
        };
        Ok(Self {
            position,
            rotation,
            scale: part(&columns.scale)?,
        })
    }
}

/// A row's place in ticks, and its pose.
type PoseRow = (f64, PoseCells);

/// The root's curves while they are built. The table may have no rotation and no scale.
pub struct PoseChannels {
    space: Space,
    position: CurveId,
    rotation: Option<CurveId>,
    scale: Option<CurveId>,
    /// The last row that was added.
    previous: Option<PoseRow>,
    jumps: JumpDetector,
    /// Whether the rows since the last tick hold a teleport.
    has_jumped: bool,
    /// Past a full turn, the angles may have been meant as degrees.
    largest_angle: f64,
    /// Whether the user or the table said what the angles are counted in.
    is_unit_given: bool,
}

impl PoseChannels {
    /// Adds the curves, with the recorder's default tolerances.
    pub fn new(builder: &mut GhostBuilder, columns: &Columns) -> Result<Self> {
        let space = if columns.position.len() == 2 {
            Space::TwoD
        } else {
            Space::ThreeD
        };
        let position =
            builder.add_curve(POSITION, space.vector_kind(), space.position_tolerance())?;
        let angle = ROTATION_TOLERANCE_DEGREES.to_radians();
        let rotation = match columns.rotation {
            RotationColumns::None => None,
            _ => Some(builder.add_curve(ROTATION, space.rotation_kind(), angle)?),
        };
        let scale = match columns.scale[..] {
            [] => None,
            _ => Some(builder.add_curve(SCALE, space.vector_kind(), PLAIN_TOLERANCE)?),
        };
        Ok(Self {
            space,
            position,
            rotation,
            scale,
            previous: None,
            jumps: JumpDetector::new(SHORTEST_JUMP * space.position_tolerance()),
            has_jumped: false,
            largest_angle: 0.0,
            is_unit_given: (columns.rotation.angles().iter())
                .any(|&it| columns.factors[it].is_some()),
        })
    }

    /// Adds a row. One that lies between ticks shapes the ticks on both sides of it. `next` is the
    /// row after it, if there is one.
    pub fn push(
        &mut self,
        builder: &mut GhostBuilder,
        (place, cells): PoseRow,
        next: Option<PoseRow>,
    ) -> Result<()> {
        self.largest_angle = self.largest_angle.max(cells.rotation.x.abs());
        let last = place as u32;
        let Some((from, before)) = self.previous.replace((place, cells)) else {
            return self.sample(builder, last, cells, Approach::Smooth);
        };
        // The last row is never a teleport: nothing after it shows that the speed fell again.
        let is_jump = next.is_some_and(|(later, after)| {
            let speed_after = (after.position - cells.position) / (later - place);
            self.jumps
                .is_jump(cells.position - before.position, place - from, speed_after)
        });
        // Over skipped ticks nothing says that the motion was sudden.
        let is_sudden = is_jump && place - from <= 1.0;
        let first = from as u32 + 1;
        if is_sudden {
            // A teleport between two ticks is shown on the next tick that gets a sample.
            self.has_jumped = first > last;
            return match self.has_jumped {
                true => Ok(()),
                false => self.sample(builder, last, cells, Approach::Cut),
            };
        }
        // The first and the last tick since the row before. The curve is straight between those
        // two.
        let ticks = [
            (from.fract() != 0.0 && first < last).then_some(first),
            (first <= last).then_some(last),
        ];
        ticks.into_iter().flatten().try_for_each(|tick| {
            let part = (f64::from(tick) - from) / (place - from);
            let approach = Approach::cut_if(std::mem::take(&mut self.has_jumped));
            self.sample(builder, tick, self.blend(before, cells, part), approach)
        })
    }

    /// Gives `last_tick` its sample, if the last row lies just before that tick.
    pub fn finish(
        self,
        builder: &mut GhostBuilder,
        last_tick: u32,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        if self.largest_angle > FULL_TURN && !self.is_unit_given {
            notes.push(format!(
                "rotation reaches {}, more than a full turn; it is read as radians, not degrees, unless you give --angles",
                self.largest_angle
            ));
        }
        match self.previous {
            Some((place, cells)) if place < f64::from(last_tick) => {
                self.sample(builder, last_tick, cells, Approach::cut_if(self.has_jumped))
            }
            _ => Ok(()),
        }
    }

    /// The pose at `part` of the way, from 0 to 1. It turns the short way round.
    fn blend(&self, from: PoseCells, to: PoseCells, part: f64) -> PoseCells {
        if part == 1.0 {
            return to;
        }
        let rotation = if self.space == Space::ThreeD && self.rotation.is_some() {
            DQuat::from_vec4(from.rotation)
                .slerp(DQuat::from_vec4(to.rotation), part)
                .into()
        } else {
            let turn = (to.rotation.x - from.rotation.x + PI).rem_euclid(TAU) - PI;
            from.rotation + DVec4::X * turn * part
        };
        PoseCells {
            position: from.position.lerp(to.position, part),
            rotation,
            scale: from.scale.lerp(to.scale, part),
        }
    }

    /// Gives each curve its sample of one tick.
    fn sample(
        &self,
        builder: &mut GhostBuilder,
        tick: u32,
        cells: PoseCells,
        approach: Approach,
    ) -> Result<()> {
        let (vector, turn) = (self.space.vector_kind(), self.space.rotation_kind());
        for (curve, numbers, kind) in [
            (Some(self.position), cells.position, vector),
            (self.rotation, cells.rotation, turn),
            (self.scale, cells.scale, vector),
        ] {
            if let Some(curve) = curve {
                builder.push_curve(curve, tick, &numbers.to_array()[..kind.width()], approach)?;
            }
        }
        Ok(())
    }
}
