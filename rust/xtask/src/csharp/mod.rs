//! The addon's C# wrappers: writing them, and compiling them with no help from MSBuild or NuGet.
//!
//! [`wrappers`] writes a C# class for each class of the reference. It gets the class's enums from
//! [`enums`], its types from [`types`], and both spell things by the rules in [`names`]. [`dotnet`]
//! calls the compiler. Godot's own C# library is partly written by an editor with the mono module:
//! [`engine`] builds all of that, and [`stand_in`] only as much as compiling needs.

pub mod dotnet;
pub mod engine;
mod enums;
mod names;
pub mod stand_in;
mod types;
pub mod wrappers;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::folders::{self, ADDON};
use crate::godot::{self, Godot};
use crate::{process, tools};
use dotnet::Compilation;

/// Whether this machine can get .NET and the source of Godot's C# library.
pub fn can_compile() -> bool {
    godot::is_debian() && which::which("micromamba").is_ok()
}

/// Compiles the wrappers and `examples` against the library `godot_sharp`, as a strict game would.
pub fn compile_examples(godot_sharp: &Path, examples: &[(String, String)]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    for (file, source) in examples {
        folders::write(&scratch.path().join(file), source)?;
    }
    // A game may have classes with the engine's names, which must not confuse the wrappers.
    let strict = tempfile::tempdir()?;
    let namesakes = "internal class Node { } internal class Error { } internal class Script { }";
    folders::write(&strict.path().join("Namesakes.cs"), namesakes)?;
    let documentation = format!("-doc:{}", strict.path().join("Game.xml").display());
    let strict_options = ["-nullable", "-checked", &documentation];
    for (folder, options) in [(&scratch, &[][..]), (&strict, &strict_options)] {
        Compilation::default()
            .sources_in(&folders::root().join(ADDON))?
            .sources_in(folder.path())?
            .reference(godot_sharp)
            .options(&["-warnaserror", "-warn:8"])
            .options(options)
            .write(&folder.path().join("Game.dll"))?;
    }
    Ok(())
}

/// The folder `modules/mono` of Godot's source, with its C# files.
fn godot_source(godot: &Godot) -> Result<PathBuf> {
    let name = format!("godot-csharp-{}", godot.version_number()?);
    let folder = tools::cached(&name, |folder| {
        process::run(tools::script("unpack-godot-csharp").arg(folder))
    })?;
    Ok(folder.join("modules/mono"))
}
