//! One process of a game.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, thread};

use ghost_save::ScratchFolder;

use crate::{Result, cannot, private};

/// A game that prints without end must not fill the disk.
const MAX_OUTPUT_BYTES: u64 = 32 << 20;

/// Where Godot looks for the folder of `user://`.
const USER_FOLDER_VARIABLE: &str = cfg_select! {
    windows => "APPDATA",
    target_os = "macos" => "HOME",
    _ => "XDG_DATA_HOME",
};

/// A game that can be started.
#[derive(Debug, Clone)]
pub struct Game {
    /// Godot, or an exported game.
    pub program: PathBuf,
    /// The project's folder, unless it is exported.
    pub project: Option<PathBuf>,
}

/// How a game's process ended.
#[derive(Debug, Clone, Copy)]
pub enum ProcessEnd {
    /// By itself.
    Exit(ExitStatus),
    /// It was killed for being late.
    Timeout,
    /// It was killed for printing more than 32 MiB.
    TooMuchOutput,
}

impl Game {
    /// Runs the game until it ends or `is_late`, which is asked a hundred times a second. What it
    /// prints goes into the `folder`. The process is gone when this returns, however it returns.
    pub fn run(
        &self,
        folder: &RunFolder,
        arguments: &[impl AsRef<OsStr>],
        is_late: impl FnMut() -> bool,
    ) -> Result<ProcessEnd> {
        self.run_command(Command::new(&self.program), folder, arguments, is_late)
    }

    /// Has the game verify `file`, which is in `folder`, and print its verdict. It draws one frame for
    /// each tick, as a recording in lockstep needs.
    pub fn verify(
        &self,
        folder: &RunFolder,
        file: &Path,
        tick_rate: u32,
        is_late: impl FnMut() -> bool,
    ) -> Result<ProcessEnd> {
        let (rate, flag) = (
            tick_rate.to_string(),
            format!("--sreplay-verify={}", file.display()),
        );
        self.run(
            folder,
            &["--headless", "--fixed-fps", &rate, "--", &flag],
            is_late,
        )
    }

    /// As [`run`](Self::run), for a game with a job, which Ctrl+C does not reach. It would die of that before we
    /// knew of it ourselves, and so seem to have crashed.
    pub(crate) fn run_job(
        &self,
        folder: &RunFolder,
        arguments: &[impl AsRef<OsStr>],
        is_late: impl FnMut() -> bool,
    ) -> Result<ProcessEnd> {
        let mut command = Command::new(&self.program);
        cfg_select! {
            windows => {
                const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
                std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NEW_PROCESS_GROUP);
            }
            unix => {
                std::os::unix::process::CommandExt::process_group(&mut command, 0);
            }
        }
        self.run_command(command, folder, arguments, is_late)
    }

    /// Completes the command, and watches the process.
    fn run_command(
        &self,
        mut command: Command,
        folder: &RunFolder,
        arguments: &[impl AsRef<OsStr>],
        mut is_late: impl FnMut() -> bool,
    ) -> Result<ProcessEnd> {
        let output = |name| {
            let file = File::create(folder.file(name))?;
            Ok((file.try_clone()?, file))
        };
        let (out, to_out) = output("stdout").map_err(cannot(WRITE))?;
        let (errors, to_errors) = output("stderr").map_err(cannot(WRITE))?;
        if let Some(project) = &self.project {
            command.arg("--path").arg(project);
        }
        if let Some(private) = private::folder() {
            command.env(private::VARIABLE, private);
        }
        command
            .args(arguments)
            .env(USER_FOLDER_VARIABLE, folder.0.path());
        // Nothing is sent. A game with a job ends when this pipe does, so it cannot outlive us.
        command
            .stdin(Stdio::piped())
            .stdout(to_out)
            .stderr(to_errors);
        let start = format!("start {}", self.program.display());
        let mut child = command.spawn().map_err(cannot(start))?;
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
        // This also runs after an error in watching, and does nothing to a process that has ended.
        let ended = child.kill().and_then(|()| child.wait());
        ended
            .and(ending)
            .map_err(cannot("follow the game's process"))
    }
}

/// What could not be done, for [`cannot`].
const WRITE: &str = "write to the temporary folder";

/// The folder of one process: its `user://` and what it prints. One that a kill leaves behind is
/// removed when the next is made.
#[derive(Debug)]
pub struct RunFolder(ScratchFolder);

impl RunFolder {
    /// An empty one.
    pub fn new() -> Result<Self> {
        // The system's folder may be shared, and ours is closed to other users.
        let home = env::home_dir().unwrap_or_default();
        let user = home.file_name().unwrap_or_default().display();
        let folder = ScratchFolder::new_in(&env::temp_dir().join(format!("ghost-runs-{user}")));
        Ok(Self(folder.map_err(cannot("make a temporary folder"))?))
    }

    /// Stores a ghost or a replay for the game, and returns its path. The game gets a copy because
    /// Godot rewrites "%20" in arguments, and a stranger chose the name.
    pub fn store(&self, bytes: &[u8]) -> Result<PathBuf> {
        self.write("run.ghost", bytes)
    }

    /// Stores a file for the game, and returns its path.
    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        fs::write(self.file(name), bytes).map_err(cannot(WRITE))?;
        Ok(self.file(name))
    }

    /// The path of a file in it.
    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The start of a file in it, or nothing if there is none.
    pub fn text(&self, name: &str) -> String {
        let mut bytes = Vec::new();
        if let Ok(file) = File::open(self.file(name)) {
            let _ = file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        }
        String::from_utf8_lossy(&bytes).into()
    }

    /// The first error that the game logged, as the end of a sentence. Empty if it logged nothing.
    pub fn first_error(&self) -> String {
        const LONGEST: usize = 300;
        let errors = self.text("stderr");
        let error = errors.lines().find(|line| line.contains("ERROR"));
        let line = error.or(errors.lines().find(|line| !line.trim().is_empty()));
        let start = line.map(|line| String::from_iter(line.trim().chars().take(LONGEST)));
        start
            .map(|it| format!(" (it logged: {it})"))
            .unwrap_or_default()
    }
}
