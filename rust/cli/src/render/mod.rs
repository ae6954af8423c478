//! `ghost render`: a video of a run, made by the game itself in Godot's Movie Maker.
//!
//! The addon's `movie.gd` reads the job, and plays the run. A clip is played at the speed and frame
//! rate of the video. A replay cannot be, so `cut` and `avi` then pick from what was written.

mod avi;
mod cut;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ghost_core::ghost::layout::CLIP;
use ghost_core::{Document, Limits};
use serde_json::json;

use crate::game::{Game, GameArgs, ProcessEnd, RunFolder, parse_seconds};
use crate::terminal::{progress_bar, quoted, shortened};
use crate::{Usage, files};
use cut::Cut;

/// The kinds of file that Movie Maker writes.
const FORMATS: [&str; 3] = ["avi", "ogv", "png"];

/// How the game's closing line begins, and how it goes on if the run was another than the recorded.
const CLOSING_LINES: [&str; 2] = ["SReplay: played ", "GhostPlayer: played "];
const DESYNC: &str = "desync at tick";

/// Make a video of a replay or a clip, with Godot's Movie Maker
///
/// The game runs in a window, with an empty user://, and gives every frame however slow the
/// machine is. If the replay desyncs, the video is still written and the exit code is 1.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ghost render bug.replay --game my_game/ -o bug.avi --size 1920x1080\n  \
                  ghost render goal.ghost --game my_game/ -o goal.avi --from 12 --to 15 --speed 0.5 --hide-ui"
)]
pub struct Args {
    /// A replay, a ghost that carries one, or a clip
    #[arg(value_name = "FILE")]
    input: PathBuf,
    #[command(flatten)]
    game: GameArgs,
    /// The video: .avi, .ogv (a project folder only), or .png for numbered images and a .wav
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// The size in pixels. A picture of another shape is cropped [default: the game's]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Where the video starts, in seconds of the run
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = parse_time)]
    from: f64,
    /// Where the video ends [default: the end of the run]
    #[arg(long, value_name = "SECONDS", value_parser = parse_time)]
    to: Option<f64>,
    /// Times normal speed: 0.25 is slow motion
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = parse_speed)]
    speed: f64,
    /// Frames a second [default: the run's ticks a second]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=1000))]
    fps: Option<u32>,
    /// Keep the camera on this node, given by its path from the level's root
    #[arg(long, value_name = "NODE")]
    follow: Option<String>,
    /// Leave out the game's interface
    #[arg(long)]
    hide_ui: bool,
    /// Give up when the game has made no progress for this long
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = parse_seconds)]
    timeout: Duration,
    /// Arguments for Godot, such as --rendering-driver opengl3
    #[arg(last = true, value_name = "GODOT_ARGUMENT")]
    godot_arguments: Vec<OsString>,
}

/// The part of a file that the video shows.
struct RenderSubject {
    /// Otherwise it is a replay.
    is_clip: bool,
    /// Ticks a second.
    tick_rate: u32,
    /// Its length.
    ticks: u32,
}

impl RenderSubject {
    /// A file that has both is shown as the clip, which needs no determinism.
    fn of(document: &Document) -> Result<Self> {
        match (&document.ghost, &document.replay) {
            (Some(ghost), _) if ghost.track(CLIP).is_some() => Ok(Self {
                is_clip: true,
                tick_rate: ghost.tick_rate(),
                ticks: ghost.last_tick(),
            }),
            (_, Some(replay)) => Ok(Self {
                is_clip: false,
                tick_rate: replay.environment.tick_rate,
                ticks: replay.ticks(),
            }),
            _ => bail!(
                "the file holds one character's ghost, with no level or camera; a video needs a replay or a clip"
            ),
        }
    }
}

/// Runs the game on the file, cuts what it wrote if need be, and moves that to the output.
pub fn run(args: &Args) -> Result<()> {
    let format = check_output(args)?;
    let game = Game::find(&args.game)?;
    let name = || args.input.display().to_string();
    let bytes = files::read(&args.input).with_context(name)?;
    let document = Document::read(&bytes, &Limits::FORMAT).with_context(name)?;
    let subject = RenderSubject::of(&document).with_context(name)?;
    let (from, to) = stretch(args, &subject)?;
    let fps = args.fps.unwrap_or(subject.tick_rate);
    let is_cut = !subject.is_clip && (from > 0 || args.speed != 1.0 || fps != subject.tick_rate);
    if is_cut && format == "ogv" {
        bail!(Usage(
            "an .ogv of a replay cannot have --from, --speed or --fps; write an .avi, and convert it with ffmpeg".into()
        ));
    }
    check_screen()?;
    game.prepare()?;

    let folder = RunFolder::new()?;
    let [job, progress, movies] = ["job.json", "progress", "movie"].map(|name| folder.file(name));
    fs::create_dir(&movies)?;
    let copy = folder.store(&bytes)?;
    let clip = subject.is_clip.then(|| copy.to_string_lossy());
    let content = json!({
        "progress": progress.to_string_lossy(),
        "result": folder.file("result").to_string_lossy(),
        "size": args.size,
        "clip": clip,
        "tick_rate": subject.tick_rate,
        "from": from,
        "to": (to < subject.ticks).then_some(to),
        "speed": args.speed,
        "follow": args.follow,
        "hide_ui": args.hide_ui,
    });
    fs::write(&job, content.to_string())?;
    let own_arguments = [
        "--write-movie".to_owned(),
        movies.join(format!("movie.{format}")).display().to_string(),
        "--fixed-fps".into(),
        (if subject.is_clip {
            fps
        } else {
            subject.tick_rate
        })
        .to_string(),
        "--disable-vsync".into(),
        "--".into(),
        format!("--ghost-render={}", job.display()),
    ];
    let mut arguments = args.godot_arguments.clone();
    arguments.extend(own_arguments.map(OsString::from));
    if !subject.is_clip {
        arguments.push(format!("--sreplay-play={}", copy.display()).into());
    }

    let bar = progress_bar(to.into(), "ticks");
    let mut last_advance = Instant::now();
    let ending = game.run(&folder, &arguments, || {
        // The game may be in the middle of writing the number, which is then read next time.
        if let Ok(tick) = folder.text("progress").parse::<u64>()
            && tick > bar.position()
        {
            bar.set_position(tick);
            last_advance = Instant::now();
        }
        last_advance.elapsed() > args.timeout
    })?;
    bar.finish_and_clear();

    let closing_line = closing_line(ending, &folder)?;
    let result: serde_json::Value = folder.text("result").parse().unwrap_or_default();
    let mut finished = movies.clone();
    if is_cut {
        let skipped = result["skipped"].as_u64();
        let cut = Cut {
            skipped: skipped
                .with_context(|| format!("the replay did not reach --from: {closing_line}"))?
                as usize,
            tick_rate: subject.tick_rate,
            speed: args.speed,
            fps,
        };
        finished = folder.file("cut");
        fs::create_dir(&finished)?;
        match format {
            "avi" => avi::cut(&cut, &movies.join("movie.avi"), &finished.join("movie.avi"))?,
            _ => cut.pictures(&movies, &finished)?,
        }
    }
    let count = move_movies(&finished, &args.output)?;
    ensure!(
        count > 0,
        "the game wrote no .{format} file{}",
        folder.first_error()
    );
    if let Some(at) = closing_line.find(DESYNC) {
        bail!(
            "{} is written, but shows another run than the recorded one after the {}",
            args.output.display(),
            shortened(&closing_line[at..], 300)
        );
    }
    if let Some(node) = &args.follow {
        ensure!(
            result["has_followed"] == true,
            "{} is written, but with the recorded camera: the level had no node {}",
            args.output.display(),
            quoted(node)
        );
    }
    Ok(())
}

/// The first and the last tick of the video.
fn stretch(args: &Args, subject: &RenderSubject) -> Result<(u32, u32)> {
    let rate = f64::from(subject.tick_rate);
    let tick = |seconds: f64| (seconds * rate).round() as u32;
    let (from, to) = (tick(args.from), args.to.map_or(u32::MAX, tick));
    if from >= to {
        bail!(Usage("--to must be at least a tick after --from".into()));
    }
    if from > 0 && from >= subject.ticks {
        let seconds = f64::from(subject.ticks) / rate;
        bail!(Usage(format!(
            "--from is past the end of the run, which lasts {seconds:.2} seconds"
        )));
    }
    Ok((from, to.min(subject.ticks)))
}

/// The output's format. What can be wrong with its path is found before the long wait.
fn check_output(args: &Args) -> Result<&'static str> {
    let (output, name) = (&args.output, args.output.display());
    files::check_distinct(output, std::slice::from_ref(&args.input))?;
    let extension = output.extension().unwrap_or_default();
    let Some(format) = FORMATS
        .into_iter()
        .find(|it| extension.eq_ignore_ascii_case(it))
    else {
        bail!(Usage(format!(
            "{name}: Godot writes .avi, .ogv or .png; for another format, convert an .avi with ffmpeg"
        )));
    };
    if format != "png"
        && args
            .size
            .is_some_and(|size| size.iter().any(|side| side % 2 == 1))
    {
        bail!(Usage(
            "--size needs even sides for a video: H.264 and most players take no others".into()
        ));
    }
    let has_folder = std::path::absolute(output)?
        .parent()
        .is_some_and(Path::is_dir);
    ensure!(has_folder, "cannot write {name}: its folder does not exist");
    ensure!(!output.is_dir(), "cannot write {name}: it is a folder");
    Ok(format)
}

/// Movie Maker cannot run headless, and Godot's own message would not say what to do.
fn check_screen() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    ensure!(
        !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"),
        "Godot needs a screen to draw on; where there is none, run `xvfb-run ghost render ...`"
    );
    Ok(())
}

/// What the game said at the end of the run. Fails if it did not get there.
fn closing_line(ending: ProcessEnd, folder: &RunFolder) -> Result<String> {
    let logged = folder.first_error();
    let status = match ending {
        ProcessEnd::Exit(status) => status,
        ProcessEnd::TooMuchOutput => bail!("the game printed more than 32 MiB{logged}"),
        ProcessEnd::Timeout => bail!(
            "the game made no progress within --timeout; is the Ghost Replay plugin enabled in it?{logged}"
        ),
    };
    let output = folder.text("stdout");
    match output
        .lines()
        .rfind(|line| CLOSING_LINES.iter().any(|start| line.starts_with(start)))
    {
        // A game that crashed as it left may not have finished its video.
        Some(line) if matches!(status.code(), Some(0 | 1)) => Ok(line.to_owned()),
        _ => bail!("the game ended ({status}) before the video was whole{logged}"),
    }
}

/// Puts Movie Maker's files beside `output`, under its name, and counts them.
fn move_movies(from: &Path, output: &Path) -> Result<usize> {
    let mut count = 0;
    for entry in fs::read_dir(from)? {
        let path = entry?.path();
        let made = path.file_name().unwrap_or_default().to_string_lossy();
        let ending = made.trim_start_matches("movie");
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(ending);
        let to = match name.eq_ignore_ascii_case(output.file_name().unwrap_or_default()) {
            true => output.to_owned(),
            false => output.with_file_name(name),
        };
        // A rename cannot cross from one disk to another.
        fs::rename(&path, &to)
            .or_else(|_| ghost_save::replace(&to, File::open(&path)?))
            .with_context(|| format!("cannot write {}", to.display()))?;
        count += 1;
    }
    Ok(count)
}

fn parse_size(text: &str) -> Result<[u32; 2]> {
    let side = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|side| (2..=16384).contains(side))
    };
    let size = text.split_once(['x', 'X', '×']);
    size.and_then(|(width, height)| Some([side(width)?, side(height)?]))
        .context("expected a size such as 1920x1080, with sides from 2 to 16384")
}

fn parse_time(text: &str) -> Result<f64> {
    let seconds = text
        .parse()
        .ok()
        .filter(|it| (0.0..f64::INFINITY).contains(it));
    seconds.context("expected seconds, such as 12.5")
}

fn parse_speed(text: &str) -> Result<f64> {
    let speed = text.parse().ok().filter(|it| (0.01..=100.0).contains(it));
    speed.context("expected a factor from 0.01 to 100")
}
