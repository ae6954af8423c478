//! A heat map: how many runs went through each square.
//!
//! It counts runs and not ticks, so that one player who stands still does not outweigh a hundred
//! who pass. Rings show where runs ended, which is where players die or give up.

use std::fmt::Write as _;

use glam::DVec2;

use super::frame::Frame;
use super::{Drawing, Route};

/// The side of a square, in pixels of the picture.
const SQUARE: f64 = 4.0;
/// From few runs to many; lightness falls all the way, so it also reads in grey.
const RAMP: [&str; 7] = [
    "#fbe3a1", "#f9bf63", "#f2923f", "#de5f35", "#b5343f", "#7a1c4b", "#3b0f45",
];
/// Of the rings where runs ended. It is in no part of the ramp.
const END_COLOUR: &str = "#0b7fd1";

/// The counts of one square.
#[derive(Clone, Copy, Default)]
struct Square {
    /// How many went through it.
    runs: u32,
    /// The latest run that was counted, so that standing still adds nothing.
    counted: u32,
    /// How many ended in it.
    ends: u32,
}

/// A grid over the plotting area. Its size does not depend on the number of runs.
pub struct Heat {
    columns: usize,
    /// Row by row.
    squares: Vec<Square>,
    runs: u32,
}

impl Heat {
    /// With no run counted.
    pub fn new(frame: &Frame) -> Self {
        let size = (frame.area / SQUARE).ceil();
        Self {
            columns: size.x as usize,
            squares: vec![Square::default(); size.element_product() as usize],
            runs: 0,
        }
    }

    /// The square at a pixel, if the grid has one there.
    fn square(&mut self, pixel: DVec2) -> Option<&mut Square> {
        let place = pixel / SQUARE;
        let index = (place.y as usize).checked_mul(self.columns)?;
        self.squares.get_mut(index.checked_add(place.x as usize)?)
    }

    /// The top left pixel of the square with this index.
    fn corner(&self, index: usize) -> DVec2 {
        DVec2::new((index % self.columns) as f64, (index / self.columns) as f64) * SQUARE
    }

    /// The least count of each colour. They grow by a factor, so rare routes show beside the usual.
    fn thresholds(&self) -> Vec<(u32, &'static str)> {
        let most = self.squares.iter().map(|square| square.runs).max();
        let most = f64::from(most.unwrap_or(1).max(1));
        let mut thresholds: Vec<_> = (0..RAMP.len())
            .rev()
            .map(|level| {
                let least = most.powf(level as f64 / RAMP.len() as f64).ceil();
                (least as u32, RAMP[level])
            })
            .collect();
        // With few runs several colours get one count, and the darkest of them keeps it.
        thresholds.dedup_by_key(|(least, _)| *least);
        thresholds.reverse();
        thresholds
    }
}

impl Drawing for Heat {
    fn add(&mut self, frame: &mut Frame, run: Route) {
        self.runs += 1;
        let id = self.runs;
        let mut previous = DVec2::ZERO;
        for step in run.steps {
            let pixel = step.pixel.clamp(DVec2::ZERO, frame.area);
            let from = if step.is_joined { previous } else { pixel };
            // A fast run crosses several squares in a tick, so the way is walked in halves of one.
            let parts = (from.distance(pixel) * 2.0 / SQUARE) as u32 + 1;
            for part in 1..=parts {
                let point = from.lerp(pixel, f64::from(part) / f64::from(parts));
                if let Some(square) = self.square(point).filter(|square| square.counted != id) {
                    square.counted = id;
                    square.runs += 1;
                }
            }
            previous = pixel;
        }
        if let Some(square) = self.square(previous) {
            square.ends += 1;
        }
    }

    fn finish(&self, frame: &mut Frame) -> f64 {
        let thresholds = self.thresholds();
        // One path for each colour is far smaller than an element for each square.
        let mut paths = vec![String::new(); thresholds.len()];
        for (index, square) in self.squares.iter().enumerate() {
            if let Some(level) = thresholds
                .iter()
                .rposition(|(least, _)| square.runs >= *least)
            {
                let (x, y) = self.corner(index).into();
                let _ = write!(paths[level], "M{x} {y}h{SQUARE}v{SQUARE}h-{SQUARE}z");
            }
        }
        let top = frame.legend_top();
        frame.text(
            DVec2::new(0.0, top + 4.0),
            "",
            "Runs through a square, at least",
        );
        for (level, ((least, colour), path)) in thresholds.iter().zip(paths).enumerate() {
            let x = 230.0 + level as f64 * 48.0;
            frame.push(format_args!(
                r#"<path d="{path}" fill="{colour}" shape-rendering="crispEdges"/>"#
            ));
            frame.push(format_args!(
                r#"<rect x="{x}" y="{}" width="48" height="12" fill="{colour}"/>"#,
                top - 6.0
            ));
            frame.text(DVec2::new(x, top + 22.0), "", &least.to_string());
        }

        let mut ring = |at: DVec2, ends: u32| {
            let radius = (1.0 + f64::from(ends).sqrt()).min(12.0);
            frame.push(format_args!(
                r#"<circle cx="{}" cy="{}" r="{radius:.1}" fill="none" stroke="{END_COLOUR}"/>"#,
                at.x, at.y
            ));
        };
        for (index, square) in self.squares.iter().enumerate() {
            if square.ends > 0 {
                ring(self.corner(index) + SQUARE / 2.0, square.ends);
            }
        }
        ring(DVec2::new(620.0, top), 9);
        frame.text(
            DVec2::new(632.0, top + 4.0),
            "",
            "Where runs ended; larger for more",
        );
        40.0
    }
}
