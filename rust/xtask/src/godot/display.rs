//! A screen for the tests that need a window.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::process::{self, Running};

/// A private Xvfb on Linux, and the user's own screen elsewhere.
pub struct Display {
    _server: Option<Running>,
}

impl Display {
    /// Whether Xvfb and xdotool are there. Root on a system with apt gets them installed.
    pub fn is_available() -> bool {
        let installed = || {
            ["Xvfb", "xdotool"]
                .iter()
                .all(|name| which::which(name).is_ok())
        };
        if !cfg!(target_os = "linux") || installed() {
            return true;
        }
        if process::output(Command::new("id").arg("-u")).is_ok_and(|id| id == "0") {
            eprintln!("  Installing xvfb and xdotool");
            let apt = |arguments: &[&str]| process::output(Command::new("apt-get").args(arguments));
            let install = [
                "install",
                "-y",
                "--no-install-recommends",
                "xvfb",
                "xdotool",
            ];
            if let Err(error) = apt(&["update"]).and_then(|_| apt(&install)) {
                eprintln!("{error:#}");
            }
        }
        installed()
    }

    /// Opens a screen for `godot`. It lasts until the result is dropped.
    pub fn attach(godot: &mut Command) -> Result<Self> {
        godot.args(["--rendering-driver", "opengl3", "--audio-driver", "Dummy"]);
        Self::open_for(godot)
    }

    /// Opens a screen for any program.
    pub fn open_for(program: &mut Command) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Ok(Self { _server: None });
        }
        let mut xvfb = Command::new("Xvfb");
        xvfb.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1920x1080x24",
            "-nolisten",
            "tcp",
        ]);
        xvfb.arg("-noreset")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server = process::spawn(&mut xvfb).context("install Xvfb (package xvfb)")?;
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().context("no pipe")?).read_line(&mut number)?;
        ensure!(!number.is_empty(), "Xvfb did not start");
        program
            .env("DISPLAY", format!(":{}", number.trim()))
            // Mesa's software driver can crash on shaders that another process left in its cache.
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .env_remove("WAYLAND_DISPLAY");
        Ok(Self {
            _server: Some(server),
        })
    }
}
