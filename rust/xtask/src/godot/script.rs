//! A test or benchmark script, what its comment lines ask for, and running it in the harness.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Display, Godot, Project};
use crate::folders;
use crate::process::{self, Finished};

pub struct Script {
    /// The path under `res://`.
    pub path: String,
    source: String,
    pub timeout: Duration,
}

impl Script {
    /// Reads a script. `timeout` holds unless it has a line `# timeout: SECONDS`.
    pub fn open(project: &Project, path: &str, timeout: Duration) -> Result<Self> {
        let source = folders::read_text(&project.path().join(path))?;
        let timeout = match source
            .lines()
            .find_map(|line| line.strip_prefix("# timeout:"))
        {
            Some(text) => Duration::from_secs(
                text.trim()
                    .parse()
                    .with_context(|| format!("{path}: bad `# timeout:`"))?,
            ),
            None => timeout,
        };
        Ok(Self {
            path: path.into(),
            source,
            timeout,
        })
    }

    /// The scripts under a folder of a project whose names start with `prefix`.
    pub fn find(
        project: &Project,
        folder: &str,
        prefix: &str,
        timeout: Duration,
    ) -> Result<Vec<Self>> {
        folders::files(&project.path().join(folder))?
            .iter()
            .filter(|file| folders::file_name(file).starts_with(prefix) && file.ends_with(".gd"))
            .map(|file| Self::open(project, &format!("{folder}/{file}"), timeout))
            .collect()
    }

    /// Whether it has the line `# WORD`.
    pub fn asks(&self, word: &str) -> bool {
        self.source
            .lines()
            .any(|line| line.trim_end().strip_prefix("# ") == Some(word))
    }

    #[cfg(test)]
    pub fn has_function(&self, name: &str) -> bool {
        self.source.contains(&format!("\nfunc {name}("))
    }

    /// Godot's arguments for each run: one for each line `# run: ARGUMENTS`.
    pub fn runs(&self) -> Vec<&str> {
        let runs = self
            .source
            .lines()
            .filter_map(|line| line.strip_prefix("# run:"));
        let runs: Vec<_> = runs.map(str::trim).collect();
        match runs[..] {
            [] if self.asks("editor") => vec![""],
            [] => vec!["--fixed-fps 60"],
            _ => runs,
        }
    }

    /// The name of one run.
    pub fn label(&self, arguments: &str) -> String {
        match self.runs().len() {
            1 => self.path.clone(),
            _ => format!("{} [{arguments}]", self.path),
        }
    }

    /// Runs it in a new process with a fresh `user://`. `# display` gives it a window, and with
    /// `# editor` it runs in the editor, where the project must have the harness enabled.
    pub fn run(
        &self,
        godot: &Godot,
        project: &Project,
        arguments: &str,
        variables: &[(&str, OsString)],
    ) -> Result<Finished> {
        let home = tempfile::tempdir()?;
        let mut command = godot.command(project, home.path());
        let display = self
            .asks("display")
            .then(|| Display::attach(&mut command))
            .transpose()?;
        command.args(display.is_none().then_some("--headless"));
        if self.asks("editor") {
            command.arg("--editor");
            if self.asks("help") {
                // Godot shows an extension's help only if it starts with a valid cache of its own
                // help, and any other editor may replace the shared one. So a first run makes one.
                let mut first_run = godot.command(project, home.path());
                first_run.args(["--headless", "--import"]);
                process::capture(first_run.env("XDG_CACHE_HOME", home.path()), self.timeout)?;
                command.env("XDG_CACHE_HOME", home.path());
            }
        } else {
            command.arg(format!("res://{}/runner.tscn", project.harness()));
        }
        command.args(arguments.split_whitespace());
        command.env("ENGINE_TEST", format!("res://{}", self.path));
        process::capture(command.envs(variables.iter().cloned()), self.timeout)
    }
}
