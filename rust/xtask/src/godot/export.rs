//! Exporting a project.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Godot, Project, TIMEOUT, log};
use crate::cargo::Profile;
use crate::platform::Platform;
use crate::{folders, process};

/// An export preset that is Godot's default but for these.
pub struct Preset<'a> {
    pub platform: Platform,
    pub template: &'a Path,
    /// Which kind of template that is.
    pub profile: Profile,
    pub include_filter: &'a str,
    pub exclude_filter: &'a str,
    /// More lines for the preset's options, which replace those of the same name.
    pub options: &'a str,
}

impl<'a> Preset<'a> {
    pub fn new(platform: Platform, template: &'a Path, profile: Profile) -> Self {
        Self {
            platform,
            template,
            profile,
            include_filter: "",
            exclude_filter: "",
            options: "",
        }
    }

    /// Exports the project as the file `to`. A `.zip` gets only the game's data.
    pub fn export(&self, godot: &Godot, project: &Project, to: &Path) -> Result<()> {
        folders::write(&project.path().join("export_presets.cfg"), self.text()?)?;
        let is_pack = to.extension().is_some_and(|kind| kind == "zip");
        let action = match self.profile {
            _ if is_pack => "--export-pack",
            Profile::Debug => "--export-debug",
            Profile::Release => "--export-release",
        };
        std::fs::create_dir_all(to.with_file_name(""))?;
        let home = tempfile::tempdir()?;
        let mut command = godot.command(project, home.path());
        command.args(["--headless", action, "Game"]).arg(to);
        log::clean(process::capture(&mut command, TIMEOUT)?).map(drop)
    }

    fn text(&self) -> Result<String> {
        let (name, own_options) = match self.platform {
            Platform::Linux => ("Linux", ""),
            Platform::LinuxArm64 => ("Linux", "binary_format/architecture=\"arm64\""),
            Platform::Windows => (
                "Windows Desktop",
                "application/modify_resources=false\ndebug/export_console_wrapper=0",
            ),
            Platform::Web => ("Web", "variant/extensions_support=true"),
            Platform::WebThreads => (
                "Web",
                "variant/extensions_support=true\nvariant/thread_support=true",
            ),
            other => bail!("there is no export preset for {other}"),
        };
        let Self {
            template,
            include_filter,
            exclude_filter,
            options,
            ..
        } = self;
        Ok(format!(
            "[preset.0]\nname=\"Game\"\nplatform={name:?}\nrunnable=true\n\
             export_filter=\"all_resources\"\ninclude_filter={include_filter:?}\n\
             exclude_filter={exclude_filter:?}\n[preset.0.options]\n\
             custom_template/debug={template:?}\ncustom_template/release={template:?}\n\
             {own_options}\n{options}\n"
        ))
    }
}
