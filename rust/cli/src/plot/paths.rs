//! One line for each run, with a gap where it teleported. Each is written as it is added, and has
//! its file's name as a tooltip.

use std::fmt::Write as _;

use glam::DVec2;

use super::frame::Frame;
use super::{Drawing, Route};
use crate::terminal::safe_xml;
use crate::terminal::shortened;

/// Colours that stay apart for readers with colour blindness.
pub const COLOURS: [&str; 8] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#333333",
];
/// In the legend, in pixels.
const LINE_HEIGHT: f64 = 20.0;

/// Each run has a colour and a line in the legend while the colours last. More runs than that share
/// one faint colour.
pub struct Paths {
    /// Whether there are more runs than colours.
    is_crowded: bool,
    /// Those of the legend, in the order of the colours.
    labels: Vec<String>,
}

impl Paths {
    /// For so many runs in all.
    pub fn new(runs: usize) -> Self {
        Self {
            is_crowded: runs > COLOURS.len(),
            labels: Vec::new(),
        }
    }
}

impl Drawing for Paths {
    fn add(&mut self, frame: &mut Frame, run: Route) {
        let (colour, opacity) = if self.is_crowded {
            (COLOURS[0], 0.25)
        } else {
            self.labels.push(run.label.clone());
            (COLOURS[self.labels.len() - 1], 0.85)
        };
        let mut path = String::new();
        let (mut start, mut end) = (None, DVec2::ZERO);
        let mut drawn = DVec2::INFINITY;
        for step in run.steps {
            end = step.pixel;
            start.get_or_insert(end);
            // Points within a pixel of the last one would only make the file larger.
            if !step.is_joined || end.distance(drawn) >= 0.75 {
                let command = if step.is_joined { 'L' } else { 'M' };
                let _ = write!(path, "{command}{:.1} {:.1}", end.x, end.y);
                drawn = end;
            }
        }
        let start = start.unwrap_or(end);
        frame.push(format_args!(
            r##"<g stroke="{colour}" stroke-width="1.6" stroke-opacity="{opacity}"><title>{}</title><path d="{path}L{:.1} {:.1}" fill="none" stroke-linejoin="round"/><circle cx="{:.1}" cy="{:.1}" r="4.5" fill="#ffffff"/><circle cx="{1:.1}" cy="{2:.1}" r="3" fill="{colour}"/></g>"##,
            safe_xml(&run.label),
            end.x,
            end.y,
            start.x,
            start.y,
        ));
    }

    fn finish(&self, frame: &mut Frame) -> f64 {
        let top = frame.legend_top();
        for (index, (label, colour)) in self.labels.iter().zip(COLOURS).enumerate() {
            let y = top + index as f64 * LINE_HEIGHT;
            frame.push(format_args!(
                r#"<path d="M0 {y}h24" stroke="{colour}" stroke-width="3"/>"#
            ));
            frame.text(DVec2::new(32.0, y + 4.0), "", &shortened(label, 110));
        }
        self.labels.len() as f64 * LINE_HEIGHT + 4.0
    }
}
