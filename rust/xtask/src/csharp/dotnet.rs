//! conda-forge's .NET, and its C# compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::godot::{self, log};
use crate::{folders, process, tools};

/// The oldest that Godot 4.4 takes.
const VERSION: &str = "8";

/// The folder that `DOTNET_ROOT` names.
fn root() -> Result<PathBuf> {
    let package = format!("dotnet-sdk={VERSION}");
    Ok(tools::from_conda(&format!("dotnet-{VERSION}"), &[&package])?.join("lib/dotnet"))
}

/// Lets a program, and any that it starts, find this .NET.
pub fn provide_to(command: &mut Command) -> Result<()> {
    command.env("DOTNET_ROOT", root()?);
    // The machine then needs no ICU.
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    Ok(())
}

/// The folder of the compiler and its libraries.
pub fn compiler_folder() -> Result<PathBuf> {
    Ok(installed_version_of("sdk")?.join("Roslyn/bincore"))
}

fn installed_version_of(part: &str) -> Result<PathBuf> {
    let version = fs::read_dir(root()?.join(part))?.next();
    Ok(version
        .with_context(|| format!(".NET has no {part}"))??
        .path())
}

/// The compiler's arguments for one library.
#[derive(Default)]
pub struct Compilation(Vec<String>);

impl Compilation {
    /// Adds every C# file under a folder.
    pub fn sources_in(self, folder: &Path) -> Result<Self> {
        self.sources_except(folder, &[])
    }

    /// Adds the C# files under a folder, but for those of these names.
    pub fn sources_except(mut self, folder: &Path, left_out: &[&str]) -> Result<Self> {
        for file in folders::files(folder)? {
            if file.ends_with(".cs") && !left_out.contains(&folders::file_name(&file)) {
                self = self.path("", &folder.join(file));
            }
        }
        Ok(self)
    }

    pub fn reference(self, library: &Path) -> Self {
        self.path("-reference:", library)
    }

    /// Adds an option that ends in a path.
    pub fn path(mut self, option: &str, path: &Path) -> Self {
        self.0.push(format!("{option}\"{}\"", path.display()));
        self
    }

    pub fn options(mut self, options: &[&str]) -> Self {
        self.0.extend(options.iter().map(|&option| option.into()));
        self
    }

    /// Compiles the library, and fails with the compiler's messages.
    pub fn write(mut self, library: &Path) -> Result<()> {
        let framework = installed_version_of("packs/Microsoft.NETCore.App.Ref")?;
        let framework = framework.join(format!("ref/net{VERSION}.0"));
        for file in folders::files(&framework)? {
            if file.ends_with(".dll") {
                self = self.reference(&framework.join(file));
            }
        }
        self = self.options(&["-nologo", "-target:library", "-define:GODOT"]);
        self = self.path("-out:", library);
        let arguments = tempfile::NamedTempFile::new()?;
        fs::write(&arguments, self.0.join("\n"))?;
        fs::create_dir_all(library.with_file_name(""))?;

        let mut command = Command::new(root()?.join("dotnet"));
        provide_to(&mut command)?;
        command.arg(compiler_folder()?.join("csc.dll"));
        command.arg(format!("@{}", arguments.path().display()));
        let run = process::capture(&mut command, godot::TIMEOUT * 4)?;
        match run.fault() {
            Some(fault) => bail!(
                "compiling {}: {fault}\n{}",
                library.display(),
                log::excerpt(&run.log)
            ),
            None => Ok(()),
        }
    }
}
