//! The pose columns, as the root's curves.

use std::f64::consts::{PI, TAU};

use ghost_core::Result;
use ghost_core::ghost::capture::{JumpDetector, PLAIN_TOLERANCE};
use ghost_core::ghost::{
    CurveId, GhostBuilder, POSITION, ROTATION, ROTATION_TOLERANCE_DEGREES, SCALE, Space,
};
use glam::{DQuat, DVec4};

use crate::table::{PoseCells, TableHeader};

/// As for the recorder, no step of up to this many tolerances is a teleport.
const SHORTEST_JUMP: f64 = 64.0;

/// A row's place in ticks, and its pose.
type PoseRow = (f64, PoseCells);

pub struct PoseChannels {
    space: Space,
    position: CurveId,
    rotation: Option<CurveId>,
    scale: Option<CurveId>,
    previous: Option<PoseRow>,
    jumps: JumpDetector,
    /// Whether the rows since the last tick hold a teleport.
    has_jumped: bool,
    largest_angle: f64,
}

impl PoseChannels {
    pub fn new(builder: &mut GhostBuilder, header: &TableHeader) -> Result<Self> {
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
            scale: optional(&header.scale, SCALE, space.vector_kind(), PLAIN_TOLERANCE)?,
            previous: None,
            jumps: JumpDetector::new(SHORTEST_JUMP * space.position_tolerance()),
            has_jumped: false,
            largest_angle: 0.0,
        })
    }

    /// Adds a row. One that lies between ticks shapes the ticks on both sides of it.
    pub fn push(
        &mut self,
        builder: &mut GhostBuilder,
        (place, cells): PoseRow,
        next: Option<PoseRow>,
    ) -> Result<()> {
        self.largest_angle = self.largest_angle.max(cells.rotation.x.abs());
        let last = place as u32;
        let Some((from, before)) = self.previous.replace((place, cells)) else {
            return self.sample(builder, last, cells, false);
        };
        let is_jump = next.is_some_and(|(later, after)| {
            let speed_after = (after.position - cells.position) / (later - place);
            self.jumps
                .is_jump(cells.position - before.position, place - from, speed_after)
        });
        // Over skipped ticks nothing says that the motion was sudden.
        let is_sudden = is_jump && place - from <= 1.0;
        let first = from as u32 + 1;
        if is_sudden {
            self.has_jumped = first > last;
            return match self.has_jumped {
                true => Ok(()),
                false => self.sample(builder, last, cells, true),
            };
        }
        let ticks = [
            (from.fract() != 0.0 && first < last).then_some(first),
            (first <= last).then_some(last),
        ];
        ticks.into_iter().flatten().try_for_each(|tick| {
            let part = (f64::from(tick) - from) / (place - from);
            let cut = std::mem::take(&mut self.has_jumped);
            self.sample(builder, tick, self.blend(before, cells, part), cut)
        })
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
                self.sample(builder, last_tick, cells, self.has_jumped)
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

    fn sample(
        &self,
        builder: &mut GhostBuilder,
        tick: u32,
        cells: PoseCells,
        cut: bool,
    ) -> Result<()> {
        let (vector, turn) = (self.space.vector_kind(), self.space.rotation_kind());
        for (curve, numbers, kind) in [
            (Some(self.position), cells.position, vector),
            (self.rotation, cells.rotation, turn),
            (self.scale, cells.scale, vector),
        ] {
            if let Some(curve) = curve {
                builder.push_curve(curve, tick, &numbers.to_array()[..kind.width()], cut)?;
            }
        }
        Ok(())
    }
}
