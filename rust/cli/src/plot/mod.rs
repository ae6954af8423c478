//! `ghost plot`: where runs went, as an SVG.
//!
//! The files are first surveyed, which gives the `frame` its scale. Each run then becomes a route
//! in that frame's pixels, and is added to a drawing: `paths` for a few, or `heat` for many.

mod frame;
mod heat;
mod paths;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use ghost_core::Error;
use ghost_core::ghost::{CurveCursor, Ghost, Space};
use glam::{DVec2, DVec3};

use crate::files::{self, Inputs};
use crate::terminal::{Listing, report, shortened};
use frame::{Axes, Bounds, Frame};

/// Longer runs are drawn from every second tick or fewer, which bounds the time and the picture.
const MAX_POINTS: u32 = 500_000;

/// Draw where runs went, as an SVG: their paths, or a heat map for many
///
/// A bad file is reported and left out, and the rest are still drawn.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ghost plot playtests/ -o level1.svg")]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// The SVG to write, or - for standard output
    #[arg(long, short, value_name = "OUT.svg")]
    output: PathBuf,
    /// From where to look at 3D runs. 2D runs are drawn as on the screen
    #[arg(long, default_value = "top")]
    view: View,
    /// What to draw [default: paths for up to 8 runs, else heat]
    #[arg(long)]
    style: Option<Style>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    /// From above: x and z
    Top,
    /// From the side: the longer of x and z, and y
    Side,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    /// A line for each run
    Paths,
    /// How many runs went through each square, and where they ended
    Heat,
}

/// One run on its way into a picture.
struct Route<'a> {
    /// Its file and duration, not yet escaped.
    label: String,
    steps: &'a [Step],
}

/// A point of a route.
struct Step {
    /// From the top left of the plotting area.
    pixel: DVec2,
    /// Whether the run moved here from the step before, and did not start or teleport here.
    is_joined: bool,
}

/// A way to show routes, which are given to it one at a time.
trait Drawing {
    /// Draws a route, or counts it for later.
    fn add(&mut self, frame: &mut Frame, run: Route);

    /// Draws what is left and the legend, and returns the legend's height.
    fn finish(&self, frame: &mut Frame) -> f64;
}

/// What the files have in common. They are read once for this and once to draw them, so that
/// memory does not grow with their number.
struct Survey {
    space: Space,
    /// That of the first file, as the `space` is.
    level: String,
    has_other_levels: bool,
    /// The corners of the box around all positions. In 2D, z is 0.
    min: DVec3,
    max: DVec3,
}

/// Writes the picture, and returns whether every file is in it.
pub fn run(args: &Args) -> Result<bool> {
    let mut paths = args.inputs.list()?;
    files::check_distinct(&args.output, &paths)?;
    let given = paths.len();
    let mut survey = None;
    let listing = Listing::new(given);
    paths.retain(|path| {
        let result = Survey::add(&mut survey, path);
        result
            .inspect(|()| listing.progress.inc(1))
            .inspect_err(|error| listing.fail(path, error))
            .is_ok()
    });
    drop(listing);
    let Some(survey) = survey else {
        bail!("there is no run to draw")
    };
    if survey.has_other_levels {
        report("note: the runs are from more than one level");
    }

    let size = survey.max - survey.min;
    // The two axes of the world that the picture shows, by their indices.
    let (across, along, view) = match (survey.space, args.view) {
        (Space::TwoD, _) => (0, 1, ""),
        (Space::ThreeD, View::Top) => (0, 2, " from above"),
        (Space::ThreeD, View::Side) => (if size.z > size.x { 2 } else { 0 }, 1, " from the side"),
    };
    let is_3d = survey.space == Space::ThreeD;
    let axes = Axes {
        across: ["x", "y", "z"][across],
        along: ["x", "y", "z"][along],
        unit: if is_3d { "m" } else { "px" },
        is_up: is_3d && along == 1,
    };
    let project = |point: DVec3| DVec2::new(point[across], point[along]);
    let bounds = Bounds {
        min: project(survey.min),
        max: project(survey.max),
    };
    let mut title = format!(
        "{} run{}{view}",
        paths.len(),
        if paths.len() == 1 { "" } else { "s" }
    );
    if !survey.level.is_empty() && !survey.has_other_levels {
        title = format!("{}: {title}", shortened(&survey.level, 50));
    }
    // More lines than colours cannot be told apart.
    let usual = if paths.len() > paths::COLOURS.len() {
        Style::Heat
    } else {
        Style::Paths
    };
    let style = args.style.unwrap_or(usual);
    let subtitle = match style {
        Style::Paths => "A ring marks the start of a run, and a dot its end.",
        Style::Heat => "A run counts once in each square that it enters.",
    };
    let mut frame = Frame::new(&title, subtitle, bounds, &axes);
    let mut drawing: Box<dyn Drawing> = match style {
        Style::Paths => Box::new(paths::Paths::new(paths.len())),
        Style::Heat => Box::new(heat::Heat::new(&frame)),
    };

    let listing = Listing::new(paths.len());
    for path in &paths {
        let (ghost, _) = load(path).map_err(|error| error.context(path.display().to_string()))?;
        let step = |(point, is_joined)| Step {
            pixel: frame.pixel(project(point)),
            is_joined,
        };
        let steps: Vec<Step> = points(&ghost).map(step).collect();
        let label = format!("{}, {:.2} s", path.display(), ghost.duration());
        drawing.add(
            &mut frame,
            Route {
                label,
                steps: &steps,
            },
        );
        listing.progress.inc(1);
    }
    drop(listing);
    let legend_height = drawing.finish(&mut frame);
    files::write(&args.output, frame.finish(legend_height).as_bytes())?;
    Ok(paths.len() == given)
}

impl Survey {
    /// Takes in a file, and begins the survey if it is the first. One that fails changes nothing.
    fn add(survey: &mut Option<Self>, path: &Path) -> Result<()> {
        let (ghost, level) = load(path)?;
        let survey = survey.get_or_insert_with(|| Self {
            space: ghost.space(),
            level: level.clone(),
            has_other_levels: false,
            min: DVec3::INFINITY,
            max: DVec3::NEG_INFINITY,
        });
        ensure!(
            ghost.space() == survey.space,
            "2D and 3D runs cannot share a picture"
        );
        survey.has_other_levels |= level != survey.level;
        for (point, _) in points(&ghost) {
            survey.min = survey.min.min(point);
            survey.max = survey.max.max(point);
        }
        Ok(())
    }
}

/// A file's ghost and level.
fn load(path: &Path) -> Result<(Arc<Ghost>, String)> {
    ensure!(
        path != "-",
        "plot reads each file twice, so it cannot use standard input"
    );
    let document = files::load(path)?;
    Ok((
        document.ghost.ok_or(Error::Missing("ghost"))?,
        document.label.level_id,
    ))
}

/// A run's positions, each with whether it is joined to the one before.
fn points(ghost: &Ghost) -> impl Iterator<Item = (DVec3, bool)> {
    let (curve, last) = (ghost.position(), ghost.last_tick());
    let stride = last / MAX_POINTS + 1;
    let mut cursor = CurveCursor::default();
    (0..=last.div_ceil(stride)).map(move |index| {
        let tick = f64::from(index * stride);
        let is_joined = index > 0 && !curve.has_cut_between(tick - f64::from(stride), tick);
        (
            DVec3::from_slice(&curve.sample_with(&mut cursor, tick)),
            is_joined,
        )
    })
}
