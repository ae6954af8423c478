//! The pose columns, as the root's curves.

use std::f64::consts::{PI, TAU};

use ghost_core::Result;
use ghost_core::ghost::{
    CurveId, GhostBuilder, POSITION, ROTATION, ROTATION_TOLERANCE_DEGREES, SCALE, Space,
};
use glam::{DQuat, DVec4};

use crate::table::{Header, PoseCells};

const SCALE_TOLERANCE: f64 = 0.002;

pub struct PoseChannels {
    space: Space,
    position: CurveId,
    rotation: Option<CurveId>,
    scale: Option<CurveId>,
    /// The previous row and its place in ticks.
    previous: Option<(f64, PoseCells)>,
    largest_angle: f64,
}

impl PoseChannels {
    pub fn new(builder: &mut GhostBuilder, header: &Header) -> Result<Self> {
        let space = if header.position.len() == 2 {
            Space::TwoD
        } else {
            Space::ThreeD
        };
        let position =
            builder.add_curve(POSITION, space.vector_kind(), space.position_tolerance())?;
        let mut optional = |columns: &[usize], name, kind, tolerance| {
            (!columns.is_empty())
                .then(|| builder.add_curve(name, kind, tolerance))
                .transpose()
        };
        let angle = ROTATION_TOLERANCE_DEGREES.to_radians();
        Ok(Self {
            space,
            position,
            rotation: optional(&header.rotation, ROTATION, space.rotation_kind(), angle)?,
            scale: optional(&header.scale, SCALE, space.vector_kind(), SCALE_TOLERANCE)?,
            previous: None,
            largest_angle: 0.0,
        })
    }

    /// Adds a row. One that lies between ticks shapes the ticks on both sides of it.
    pub fn push(&mut self, builder: &mut GhostBuilder, place: f64, cells: PoseCells) -> Result<()> {
        self.largest_angle = self.largest_angle.max(cells.rotation.x.abs());
        let last = place as u32;
        match self.previous.replace((place, cells)) {
            None => self.sample(builder, last, cells),
            Some((from, before)) => {
                let first = from as u32 + 1;
                let ticks = [
                    (from.fract() != 0.0 && first < last).then_some(first),
                    (first <= last).then_some(last),
                ];
                ticks.into_iter().flatten().try_for_each(|tick| {
                    let part = (f64::from(tick) - from) / (place - from);
                    self.sample(builder, tick, self.blend(before, cells, part))
                })
            }
        }
    }

    pub fn finish(
        self,
        builder: &mut GhostBuilder,
        last_tick: u32,
        notes: &mut Vec<String>,
    ) -> Result<()> {
        if self.largest_angle > TAU + 0.01 {
            notes.push(format!(
                "rotation reaches {}, more than a full turn; it is read as radians, not degrees",
                self.largest_angle
            ));
        }
        match self.previous {
            Some((place, cells)) if place < f64::from(last_tick) => {
                self.sample(builder, last_tick, cells)
            }
            _ => Ok(()),
        }
    }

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

    fn sample(&self, builder: &mut GhostBuilder, tick: u32, cells: PoseCells) -> Result<()> {
        let (vector, turn) = (self.space.vector_kind(), self.space.rotation_kind());
        for (curve, numbers, kind) in [
            (Some(self.position), cells.position, vector),
            (self.rotation, cells.rotation, turn),
            (self.scale, cells.scale, vector),
        ] {
            if let Some(curve) = curve {
                builder.push_curve(curve, tick, &numbers.to_array()[..kind.width()], false)?;
            }
        }
        Ok(())
    }
}
