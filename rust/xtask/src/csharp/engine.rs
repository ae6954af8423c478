//! A Godot that runs C# games: an editor with the mono module, and Godot's C# libraries beside it.
//!
//! It cannot open a project as an editor, which would take `GodotTools.dll` and so NuGet.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::dotnet::{self, Compilation};
use crate::godot::{self, Godot, Project, log, template};
use crate::{folders, process, tools};

const RUNTIME_CONFIG: &str = r#"{"runtimeOptions": {"tfm": "net8.0", "rollForward": "LatestMajor",
  "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}"#;
/// MSBuild would write this constant.
const GENERATORS_CONSTANT: &str = r#"namespace Godot.SourceGenerators; partial class Common { public const string VersionDocsUrl = ""; }"#;

/// The folder that holds it.
pub struct Engine(PathBuf);

impl Engine {
    /// Builds it unless the cache has it.
    pub fn get(godot: &Godot) -> Result<Self> {
        let (editor, source) = (template::mono_editor(godot)?, super::godot_source(godot)?);
        let name = format!("godot-mono-{}", godot.version_number()?);
        let folder = tools::cached(&name, |folder| {
            let engine = Self(folder.into());
            fs::create_dir_all(folder)?;
            fs::hard_link(&editor, engine.program())?;
            engine.build_libraries(&source)
        })?;
        Ok(Self(folder))
    }

    pub fn program(&self) -> PathBuf {
        self.0.join("godot")
    }

    pub fn godot_sharp(&self) -> PathBuf {
        self.0.join("GodotSharp/Api/Debug/GodotSharp.dll")
    }

    fn script_generators(&self) -> PathBuf {
        self.0.join("Godot.SourceGenerators.dll")
    }

    /// Compiles every C# file of a project, as `dotnet build` does, into the assembly `name`.
    pub fn build_game(&self, project: &Project, name: &str) -> Result<()> {
        let output = project.path().join(".godot/mono/temp/bin/Debug");
        let settings = output.join("generators.globalconfig");
        let project_folder = project.path().display();
        folders::write(
            &settings,
            format!("is_global = true\nbuild_property.GodotProjectDir = {project_folder}\n"),
        )?;
        Compilation::default()
            .sources_in(project.path())?
            .reference(&self.godot_sharp())
            .path("-analyzer:", &self.script_generators())
            .path("-analyzerconfig:", &settings)
            .options(&["-define:TOOLS", "-debug:portable", "-warnaserror"])
            .write(&output.join(format!("{name}.dll")))
    }

    fn build_libraries(&self, source: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let glue = self.write_glue(scratch.path())?;
        let libraries = source.join("glue/GodotSharp");

        let interop_generator = scratch.path().join("Godot.SourceGenerators.Internal.dll");
        generator()?
            .sources_in(&libraries.join("Godot.SourceGenerators.Internal"))?
            .write(&interop_generator)?;
        // `Compat.cs` is for old games, and names classes of modules that this editor lacks.
        Compilation::default()
            .sources_except(&libraries.join("GodotSharp"), &["Compat.cs"])?
            .sources_in(&glue)?
            .path("-analyzer:", &interop_generator)
            .options(&["-unsafe", "-warn:0"])
            .write(&self.godot_sharp())?;

        let plugins = self.godot_sharp().with_file_name("GodotPlugins.dll");
        Compilation::default()
            .sources_in(&libraries.join("GodotPlugins"))?
            .reference(&self.godot_sharp())
            .options(&["-unsafe", "-nullable", "-warn:0"])
            .write(&plugins)?;
        folders::write(
            &plugins.with_extension("runtimeconfig.json"),
            RUNTIME_CONFIG,
        )?;

        let constant = scratch.path().join("Constant.cs");
        folders::write(&constant, GENERATORS_CONSTANT)?;
        // The one left out is a fix for an IDE, which needs libraries that the compiler lacks.
        generator()?
            .sources_except(
                &source.join("editor/Godot.NET.Sdk/Godot.SourceGenerators"),
                &["ClassPartialModifierAnalyzer.cs"],
            )?
            .path("", &constant)
            .write(&self.script_generators())
    }

    /// Has the editor write the C# of its classes, and returns the folder that they are in.
    fn write_glue(&self, scratch: &Path) -> Result<PathBuf> {
        let mut command = Command::new(self.program());
        godot::set_home(&mut command, &scratch.join("home"));
        command
            .current_dir(scratch)
            .args(["--headless", "--generate-mono-glue"])
            .arg(scratch);
        let run = process::capture(&mut command, godot::TIMEOUT * 4)?;
        let glue = scratch.join("GodotSharp/GodotSharp/Generated");
        ensure!(
            run.fault().is_none() && glue.is_dir(),
            "the editor wrote no glue\n{}",
            log::excerpt(&run.log)
        );
        Ok(glue)
    }
}

/// The start of a compilation of a source generator.
fn generator() -> Result<Compilation> {
    let compiler = dotnet::compiler_folder()?;
    Ok(Compilation::default()
        .reference(&compiler.join("Microsoft.CodeAnalysis.dll"))
        .reference(&compiler.join("Microsoft.CodeAnalysis.CSharp.dll"))
        .options(&["-nullable", "-warn:0"]))
}
