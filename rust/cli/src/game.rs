//! Finds a game and runs it in a process of its own.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{PathBuf, absolute};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::Usage;
use crate::files;
use crate::terminal::{report, shortened};

const MAX_OUTPUT_BYTES: u64 = 32 << 20;
const IMPORT_TIMEOUT: Duration = Duration::from_secs(3600);

/// Where Godot looks for the folder of `user://`.
const USER_FOLDER_VARIABLE: &str = cfg_select! {
    windows => "APPDATA",
    target_os = "macos" => "HOME",
    _ => "XDG_DATA_HOME",
};

/// Names the folder where the addon keeps private copies of the saves that recordings saw.
const SAVE_COPIES_VARIABLE: &str = "GHOST_REPLAY_SAVE_COPIES";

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

/// A game that can be started.
pub struct Game {
    program: PathBuf,
    project: Option<PathBuf>,
}

/// How a game's process ended.
pub enum ProcessEnd {
    Exit(ExitStatus),
    Timeout,
    TooMuchOutput,
}

/// The folder of one process: its `user://` and what it prints.
pub struct RunFolder(TempDir);

impl Game {
    /// The game is an exported program or bundle, a project folder or its `project.godot`.
    pub fn find(args: &GameArgs) -> Result<Self> {
        let name = args.game.display();
        let mut path = program_in_bundle(absolute(&args.game)?);
        if path.ends_with("project.godot") {
            path.pop();
        }
        if path.is_file() {
            return Ok(Self {
                program: path,
                project: None,
            });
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
        Ok(Self {
            program,
            project: Some(path),
        })
    }

    /// Imports a project that was never opened, as in a fresh checkout: it cannot run before that.
    pub fn prepare(&self) -> Result<()> {
        let Some(project) = &self.project else {
            return Ok(());
        };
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

    /// Runs the game until it ends or `is_late`, which is asked a hundred times a second.
    pub fn run(
        &self,
        folder: &RunFolder,
        arguments: &[impl AsRef<OsStr>],
        mut is_late: impl FnMut() -> bool,
    ) -> Result<ProcessEnd> {
        let (out, errors) = (
            File::create(folder.file("stdout"))?,
            File::create(folder.file("stderr"))?,
        );
        let mut command = Command::new(&self.program);
        if let Some(project) = &self.project {
            command.arg("--path").arg(project);
        }
        if let Some(copies) = save_copies() {
            command.env(SAVE_COPIES_VARIABLE, copies);
        }
        let mut child = command
            .args(arguments)
            .env(USER_FOLDER_VARIABLE, folder.0.path())
            .stdin(Stdio::null())
            .stdout(out.try_clone()?)
            .stderr(errors.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        let mut watch = || -> io::Result<ProcessEnd> {
            loop {
                let status = child.try_wait()?;
                if out.metadata()?.len() + errors.metadata()?.len() > MAX_OUTPUT_BYTES {
                    return Ok(ProcessEnd::TooMuchOutput);
                } else if let Some(status) = status {
                    return Ok(ProcessEnd::Exit(status));
                } else if is_late() {
                    return Ok(ProcessEnd::Timeout);
                }
                thread::sleep(Duration::from_millis(10));
            }
        };
        let ending = watch();
        child.kill()?;
        child.wait()?;
        Ok(ending?)
    }
}

impl RunFolder {
    pub fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("ghost-run-");
        Ok(Self(folder.context("cannot make a temporary folder")?))
    }

    /// Stores a ghost or a replay for the game, and returns its path. The game gets a copy because
    /// Godot rewrites "%20" in arguments, and a stranger chose the name.
    pub fn store(&self, bytes: &[u8]) -> Result<PathBuf> {
        let copy = self.file("run.ghost");
        fs::write(&copy, bytes).context("cannot write to the temporary folder")?;
        Ok(copy)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        let bytes = files::read_bounded(&self.file(name), MAX_OUTPUT_BYTES as usize, |_| Ok(()));
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
    }

    /// The first error that the game logged, as the end of a sentence.
    pub fn first_error(&self) -> String {
        let errors = self.text("stderr");
        let error = errors.lines().find(|line| line.contains("ERROR"));
        error
            .or(errors.lines().find(|line| !line.trim().is_empty()))
            .map(|line| format!(" (it logged: {})", shortened(line.trim(), 300)))
            .unwrap_or_default()
    }
}

/// Where a game that is started in the ordinary way keeps them. One that we start has an empty data
/// folder, and would not find the saves of the user's own recordings.
fn save_copies() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from);
    let data_folder = cfg_select! {
        windows => named("APPDATA"),
        target_os = "macos" => env::home_dir().map(|it| it.join("Library/Application Support")),
        _ => (named("XDG_DATA_HOME").filter(|it| it.is_absolute()))
            .or(env::home_dir().map(|it| it.join(".local/share"))),
    };
    named(SAVE_COPIES_VARIABLE).or(data_folder.map(|it| it.join("ghost_replay/saves")))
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

/// Reads the value of a `--timeout`.
pub fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok();
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero())
        .context("expected a number of seconds above 0")
}
