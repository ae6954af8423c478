//! Finds the game that a command's options name.
//!
//! A game is an exported program, or a project folder together with a Godot to run it. A mistake in
//! naming either is found here, before any work, and is wrong usage.

use std::env;
use std::fs;
use std::ops::Deref;
use std::path::{PathBuf, absolute};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
pub use ghost_debug::{ProcessEnd, RunFolder};

use crate::Usage;
use crate::terminal::report;

/// A large project takes many minutes to import, so this only ends an import that hangs.
const IMPORT_TIMEOUT: Duration = Duration::from_secs(3600);

/// The options that name a game.
#[derive(clap::Args)]
pub struct GameArgs {
    /// A project folder, an exported program or a macOS .app
    #[arg(long, value_name = "PATH")]
    game: PathBuf,
    /// The Godot that runs a project folder [default: $GODOT, else godot or godot4 on PATH]
    #[arg(long, value_name = "PATH")]
    godot: Option<PathBuf>,
}

/// A game that has been found. It runs as the [`ghost_debug::Game`] that it holds.
pub struct Game(ghost_debug::Game);

impl Deref for Game {
    type Target = ghost_debug::Game;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Game {
    /// The game is an exported program or bundle, a project folder or its `project.godot`. Anything
    /// else is wrong usage, and so is a project for which there is no Godot.
    pub fn find(args: &GameArgs) -> Result<Self> {
        let name = args.game.display();
        let mut path = program_in_bundle(absolute(&args.game)?);
        if path.ends_with("project.godot") {
            path.pop();
        }
        if path.is_file() {
            return Ok(Self(ghost_debug::Game {
                program: path,
                project: None,
            }));
        }
        if !path.join("project.godot").is_file() {
            bail!(Usage(format!(
                "--game {name} is neither a program nor a folder with a project.godot"
            )));
        }
        let named = args
            .godot
            .clone()
            .or(env::var_os("GODOT").map(PathBuf::from));
        let program = match named.filter(|named| !named.as_os_str().is_empty()) {
            Some(named) => which::which(program_in_bundle(named.clone()))
                .map_err(|_| Usage(format!("there is no Godot at {}", named.display())))?,
            None => which::which("godot")
                .or(which::which("godot4"))
                .map_err(|_| {
                    Usage("a project folder needs Godot: give --godot PATH or set GODOT".into())
                })?,
        };
        Ok(Self(ghost_debug::Game {
            program,
            project: Some(path),
        }))
    }

    /// Imports a project that was never opened, as in a fresh checkout: it cannot run before that.
    pub fn prepare(&self) -> Result<()> {
        let Some(project) = &self.project else {
            return Ok(());
        };
        // A project can choose to have its cache in a folder that is not hidden.
        let is_imported = |folder: &str| project.join(folder).join("uid_cache.bin").exists();
        if is_imported(".godot") || is_imported("godot") {
            return Ok(());
        }
        report(format_args!(
            "importing {} for its first run",
            project.display()
        ));
        // The exit code says nothing: Godot can abort on leaving a first import that succeeded.
        let start = Instant::now();
        let is_late = || start.elapsed() > IMPORT_TIMEOUT;
        self.run(&RunFolder::new()?, &["--headless", "--import"], is_late)?;
        Ok(())
    }
}

/// The program of a macOS bundle, which Godot makes with exactly one. Any other path stays as it is.
fn program_in_bundle(path: PathBuf) -> PathBuf {
    let entries = fs::read_dir(path.join("Contents/MacOS"))
        .into_iter()
        .flatten();
    let mut programs = (entries.flatten())
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path());
    match (programs.next(), programs.next()) {
        (Some(program), None) => program,
        _ => path,
    }
}

/// Reads the value of an option such as `--timeout`, which may have a fraction.
pub fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok();
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .context("expected a number of seconds above 0")
}
