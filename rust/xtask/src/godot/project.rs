//! Putting the addon into a Godot project.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, path};

use anyhow::{Result, bail, ensure};

use super::{Godot, TIMEOUT, log};
use crate::folders::{self, ADDON};
use crate::platform::Platform;
use crate::process;

/// Kinds of file that a game can only load once the editor has imported them.
const IMPORTED: [&str; 14] = [
    "svg", "png", "jpg", "webp", "wav", "ogg", "mp3", "ttf", "otf", "woff2", "glb", "gltf", "obj",
    "import",
];

/// A folder with a `project.godot`.
pub struct Project(PathBuf);

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let found = folder.join("project.godot").is_file();
        ensure!(found, "{} has no project.godot", folder.display());
        Ok(Self(path::absolute(folder)?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A new project in an empty folder, with nothing but the test harness.
    pub fn create(folder: &Path) -> Result<Self> {
        let settings = "config_version=5\n\n[application]\n\nconfig/name=\"New game\"\n";
        folders::write(&folder.join("project.godot"), settings)?;
        let project = Self::open(folder)?;
        project.add_harness()?;
        Ok(project)
    }

    /// A copy of the project without its addons, for work that must not touch the repository.
    pub fn copy_to(&self, folder: &Path) -> Result<Self> {
        folders::mirror(&self.0, folder, |file| file.starts_with("addons/"))?;
        Self::open(folder)
    }

    /// Adds a section to `project.godot`. Its keys replace earlier ones of the same name.
    pub fn add_settings(&self, section: &str, lines: &str) -> Result<()> {
        let path = self.0.join("project.godot");
        folders::write(
            &path,
            format!("{}\n[{section}]\n\n{lines}\n", folders::read_text(&path)?),
        )
    }

    /// Has the editor load the plugins in these folders, and no others.
    pub fn enable_plugins(&self, plugins: &[&str]) -> Result<()> {
        let paths: Vec<_> = plugins
            .iter()
            .map(|folder| format!("\"res://{folder}/plugin.cfg\""))
            .collect();
        self.add_settings(
            "editor_plugins",
            &format!("enabled=PackedStringArray({})", paths.join(", ")),
        )
    }

    /// The folder of the test harness under `res://`.
    pub fn harness(&self) -> &'static str {
        if self.0.join("harness/runner.tscn").exists() {
            "harness"
        } else {
            "addons/test_harness"
        }
    }

    pub fn add_harness(&self) -> Result<()> {
        let harness = folders::root().join("tests/harness");
        folders::mirror(&harness, &self.0.join(self.harness()), |file| {
            file.ends_with(".uid")
        })
    }

    /// Copies in the addon with `library`, and imports the project if that is due.
    pub fn prepare(&self, godot: &Godot, library: &Path) -> Result<()> {
        self.add_addon(library)?;
        self.import(godot)
    }

    /// Copies in the addon with `library`, which is enough for the editor but not for a game.
    pub fn add_addon(&self, library: &Path) -> Result<()> {
        let addon = self.0.join(ADDON);
        folders::mirror(&folders::root().join(ADDON), &addon, |file| {
            file.starts_with("bin/")
        })?;
        self.add_library(Platform::host()?, library)?;
        self.list_extension()
    }

    pub fn add_library(&self, platform: Platform, library: &Path) -> Result<()> {
        folders::copy(library, &self.0.join(ADDON).join(platform.library()))
    }

    /// Without this list a game does not load the library, and a first import aborts on exit.
    fn list_extension(&self) -> Result<()> {
        let path = self.0.join(".godot/extension_list.cfg");
        let entry = format!("res://{ADDON}/ghost_replay.gdextension\n");
        let list = fs::read_to_string(&path).unwrap_or_default();
        if !list.contains(&entry) {
            folders::write(&path, entry + &list)?;
        }
        Ok(())
    }

    /// Imports the project, which must hold the addon, unless nothing has changed that needs it.
    pub fn import(&self, godot: &Godot) -> Result<()> {
        self.list_extension()?;
        let stamp = self.0.join(".godot/xtask_import");
        if fs::read_to_string(&stamp).ok() == Some(self.fingerprint(godot)?) {
            return Ok(());
        }
        eprintln!("   Importing {}", self.0.display());
        let home = tempfile::tempdir()?;
        let mut command = godot.command(self, home.path());
        let run = process::capture(command.args(["--headless", "--import"]), TIMEOUT)?;
        // A first import complains of what it has not imported yet; the runs that follow judge.
        if let Some(fault) = run.fault() {
            bail!(
                "importing {}: {fault}\n{}",
                self.0.display(),
                log::excerpt(&run.log)
            );
        }
        folders::write(&stamp, self.fingerprint(godot)?)
    }

    /// Changes when an import would: with assets, global class names and resource ids.
    fn fingerprint(&self, godot: &Godot) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        godot.path().hash(&mut hasher);
        for file in folders::files(&self.0)? {
            let path = self.0.join(&file);
            match file.rsplit('.').next().unwrap_or_default() {
                "gd" => {
                    let text = folders::read_text(&path)?;
                    if text.contains("class_name ") {
                        let declares = |line: &&str| {
                            line.contains("class_name ") || line.starts_with("extends ")
                        };
                        (&file, text.lines().filter(declares).collect::<String>())
                            .hash(&mut hasher);
                    }
                }
                "tscn" | "tres" | "uid" => {
                    let text = folders::read_text(&path)?;
                    if let Some(line) = text.lines().next().filter(|line| line.contains("uid://")) {
                        (&file, line).hash(&mut hasher);
                    }
                }
                kind if IMPORTED.contains(&kind) => (&file, fs::read(&path)?).hash(&mut hasher),
                _ => {}
            }
        }
        Ok(format!("{:x}", hasher.finish()))
    }
}
