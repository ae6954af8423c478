//! The picture around the data: its size, scale, axes and labels.
//!
//! Drawings work in pixels from the top left of the plotting area, with y growing downwards.
//! [`Frame::pixel`] takes a point of the game's world there.

use std::fmt::Write as _;

use glam::DVec2;

use crate::terminal::safe_xml;

/// Of the whole picture. All measures here are in its pixels.
const WIDTH: f64 = 1000.0;
/// The room for the vertical axis's labels.
const LEFT: f64 = 72.0;
/// The room for the title.
const TOP: f64 = 64.0;
const AREA_WIDTH: f64 = WIDTH - LEFT - 28.0;
/// Between the data and the edge of the plotting area.
const PADDING: f64 = 16.0;

/// The smallest box around some points.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: DVec2,
    pub max: DVec2,
}

/// How the plane of the picture lies in the game's world.
pub struct Axes {
    /// The name of the world's axis that runs from left to right.
    pub across: &'static str,
    /// That of the vertical one.
    pub along: &'static str,
    /// Of both.
    pub unit: &'static str,
    /// Whether the vertical axis grows upwards.
    pub is_up: bool,
}

/// An SVG being written. Both axes have one scale, so shapes are true.
pub struct Frame {
    /// The markup so far, with the plotting area's top left as its origin.
    body: String,
    /// The point of the world that lies in the middle of that area.
    center: DVec2,
    /// Pixels to a unit of the world; negative where the axis grows upwards.
    scale: DVec2,
    /// The size of the plotting area in pixels.
    pub area: DVec2,
}

impl Frame {
    /// Begins a picture in which all of `bounds` shows, with its titles and axes. Its height
    /// follows their shape.
    pub fn new(title: &str, subtitle: &str, bounds: Bounds, axes: &Axes) -> Self {
        let center = (bounds.min + bounds.max) / 2.0;
        // A run that stands still has no extent, and one far from the origin has few digits to
        // spare.
        let least = (center.abs().max_element() * 1e-4).max(1.0);
        let extent = (bounds.max - bounds.min).max(DVec2::splat(least));
        let scale = ((DVec2::new(AREA_WIDTH, 720.0) - 2.0 * PADDING) / extent).min_element();
        let height = (extent.y * scale + 2.0 * PADDING).max(180.0).round();
        let mut frame = Self {
            body: String::new(),
            center,
            scale: DVec2::new(scale, if axes.is_up { -scale } else { scale }),
            area: DVec2::new(AREA_WIDTH, height),
        };
        let heading = r##"font-size="18" font-weight="600" fill="#1c2128""##;
        frame.text(DVec2::new(0.0, -36.0), heading, title);
        frame.text(DVec2::new(0.0, -14.0), "", subtitle);
        frame.draw_axes(axes);
        frame
    }

    /// Where a point of the world lies, in pixels from the plotting area's top left.
    pub fn pixel(&self, point: DVec2) -> DVec2 {
        (point - self.center) * self.scale + self.area / 2.0
    }

    /// The height at which the legend may start.
    pub fn legend_top(&self) -> f64 {
        self.area.y + 64.0
    }

    /// Adds markup. Text from a file must have gone through [`safe_xml`].
    pub fn push(&mut self, markup: std::fmt::Arguments) {
        let _ = writeln!(self.body, "{markup}");
    }

    /// Adds any text. The `attributes` are markup, and must be our own.
    pub fn text(&mut self, at: DVec2, attributes: &str, text: &str) {
        let (x, y, text) = (at.x, at.y, safe_xml(text));
        self.push(format_args!(
            r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{text}</text>"#
        ));
    }

    /// The whole SVG, with room for a legend of that height.
    pub fn finish(self, legend_height: f64) -> String {
        let height = TOP + self.legend_top() + legend_height;
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#525c68">
<rect width="{WIDTH}" height="{height}" fill="#ffffff"/>
<g transform="translate({LEFT} {TOP})">
{}</g>
</svg>
"##,
            self.body
        )
    }

    /// Draws a grid at round numbers, as close as their labels allow.
    fn draw_axes(&mut self, axes: &Axes) {
        let (width, height) = self.area.into();
        let reach = self.area / 2.0 / self.scale.x;
        let mut grid = format!("M0 0H{width}V{height}H0Z");
        for (axis, label_room) in [70.0, 30.0].into_iter().enumerate() {
            let step = round_step(label_room / self.scale.x);
            let decimals = (-step.log10().floor()).max(0.0) as usize;
            let first = ((self.center[axis] - reach[axis]) / step).ceil() as i64;
            let last = ((self.center[axis] + reach[axis]) / step).floor() as i64;
            for value in (first..=last).map(|index| index as f64 * step) {
                let at = self.pixel(DVec2::splat(value))[axis];
                let label = if value.abs() < 1e7 {
                    format!("{value:.decimals$}")
                } else {
                    format!("{:e}", value as f32)
                };
                if axis == 0 {
                    let _ = write!(grid, "M{at:.1} 0V{height}");
                    self.text(
                        DVec2::new(at, height + 18.0),
                        r#"text-anchor="middle""#,
                        &label,
                    );
                } else {
                    let _ = write!(grid, "M0 {at:.1}H{width}");
                    self.text(DVec2::new(-8.0, at + 4.0), r#"text-anchor="end""#, &label);
                }
            }
        }
        self.push(format_args!(
            r##"<path d="{grid}" fill="none" stroke="#e4e7eb"/>"##
        ));
        let [across, along] =
            [axes.across, axes.along].map(|name| format!("{name} ({})", axes.unit));
        self.text(
            DVec2::new(width / 2.0, height + 38.0),
            r#"text-anchor="middle""#,
            &across,
        );
        let turned = r#"text-anchor="middle" transform="rotate(-90)""#;
        self.text(DVec2::new(-height / 2.0, -56.0), turned, &along);
    }
}

/// The least of 1, 2 and 5 times a power of ten that reaches `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
    steps
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}
