//! Starts the game on one file and reads its verdict.

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use ghost_core::verify::{Report, Verdict};
use tempfile::TempDir;

use crate::terminal::{report, shortened};
use crate::{Usage, files};

const MAX_OUTPUT_BYTES: u64 = 32 << 20;
const IMPORT_TIMEOUT: Duration = Duration::from_secs(3600);

/// Where Godot looks for the folder of `user://`.
const USER_FOLDER_VARIABLE: &str = cfg_select! {
    windows => "APPDATA",
    target_os = "macos" => "HOME",
    _ => "XDG_DATA_HOME",
};

/// A game that can be started.
pub struct Game {
    program: PathBuf,
    project: Option<PathBuf>,
}

enum Ending {
    Exit(ExitStatus),
    Timeout,
    Flood,
}

/// The folder of one process: its `user://` and what it prints.
struct Scratch(TempDir);

impl Game {
    /// `path` is an exported program, a project folder or its `project.godot`.
    pub fn find(path: &Path, godot: Option<&Path>) -> Result<Self> {
        let name = path.display();
        let mut path = absolute(path)?;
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
        let named = godot
            .map(PathBuf::from)
            .or(env::var_os("GODOT").map(PathBuf::from));
        let program = match named.filter(|named| !named.as_os_str().is_empty()) {
            Some(named) => which::which(&named)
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
        self.run(&Scratch::new()?, &["--import"], IMPORT_TIMEOUT)?;
        Ok(())
    }

    /// Runs one file. Whatever goes wrong is a verdict, so that it never stops the other files.
    pub fn verify(&self, path: &Path, timeout: Duration) -> Report {
        let mut report = match files::read(path) {
            Ok(bytes) => self
                .judge(&bytes, timeout)
                .unwrap_or_else(|error| Report::new(Verdict::GameFailed, "", format!("{error:#}"))),
            Err(error) => Report::new(Verdict::Damaged, "", format!("{error:#}")),
        };
        report.file = path.to_string_lossy().into();
        report
    }

    fn judge(&self, bytes: &[u8], timeout: Duration) -> Result<Report> {
        let scratch = Scratch::new()?;
        // The game gets a copy: Godot rewrites "%20" in arguments, and a stranger chose the name.
        let copy = scratch.file("run.ghost");
        fs::write(&copy, bytes).context("cannot write to the temporary folder")?;
        let argument = format!("--sreplay-verify={}", copy.display());
        let status = match self.run(&scratch, &["--fixed-fps", "60", "--", &argument], timeout)? {
            Ending::Exit(status) => status,
            Ending::Flood => bail!("the game printed more than 32 MiB{}", scratch.first_error()),
            Ending::Timeout => {
                let reason = format!(
                    "no verdict within {} seconds; is the Ghost Replay plugin enabled in the game?{}",
                    timeout.as_secs_f64(),
                    scratch.first_error()
                );
                return Ok(Report::new(Verdict::Timeout, "", reason));
            }
        };
        let output = scratch.text("stdout");
        let Some(line) = output
            .lines()
            .rfind(|line| line.starts_with(Report::LINE_START))
        else {
            bail!(
                "the game ended ({status}) without a verdict{}",
                scratch.first_error()
            );
        };
        let mut report: Report =
            serde_json::from_str(line).context("the game's verdict is unreadable")?;
        report.reason = report.reason.replace(&format!("{}: ", copy.display()), "");
        if report.verdict == Verdict::Verified && !status.success() {
            bail!(
                "the game said \"verified\" but then failed ({status}){}",
                scratch.first_error()
            );
        }
        Ok(report)
    }

    fn run(&self, scratch: &Scratch, arguments: &[&str], timeout: Duration) -> Result<Ending> {
        let (out, errors) = (
            File::create(scratch.file("stdout"))?,
            File::create(scratch.file("stderr"))?,
        );
        let mut command = Command::new(&self.program);
        if let Some(project) = &self.project {
            command.arg("--path").arg(project);
        }
        let mut child = command
            .arg("--headless")
            .args(arguments)
            .env(USER_FOLDER_VARIABLE, scratch.0.path())
            .stdin(Stdio::null())
            .stdout(out.try_clone()?)
            .stderr(errors.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {}", self.program.display()))?;
        let start = Instant::now();
        let mut watch = || -> io::Result<Ending> {
            loop {
                let status = child.try_wait()?;
                if out.metadata()?.len() + errors.metadata()?.len() > MAX_OUTPUT_BYTES {
                    return Ok(Ending::Flood);
                } else if let Some(status) = status {
                    return Ok(Ending::Exit(status));
                } else if start.elapsed() > timeout {
                    return Ok(Ending::Timeout);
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

impl Scratch {
    fn new() -> Result<Self> {
        let folder = TempDir::with_prefix("ghost-verify-");
        Ok(Self(folder.context("cannot make a temporary folder")?))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        let bytes = files::read_bounded(&self.file(name), MAX_OUTPUT_BYTES as usize, |_| Ok(()));
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
    }

    /// The first error that the game logged, as the end of a sentence.
    fn first_error(&self) -> String {
        let errors = self.text("stderr");
        let error = errors.lines().find(|line| line.contains("ERROR"));
        error
            .or(errors.lines().find(|line| !line.trim().is_empty()))
            .map(|line| format!(" (it logged: {})", shortened(line.trim(), 300)))
            .unwrap_or_default()
    }
}
