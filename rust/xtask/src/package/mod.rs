//! `cargo xtask build` and `cargo xtask package`.

mod cross;
mod linking;
mod notices;
mod trimmed_api;
mod universal;

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::archive;
use crate::cargo::{self, Profile};
use crate::folders::{self, ADDON};
use crate::platform::Platform;
pub use cross::Plan;

const MANIFEST: &str = "ghost_replay.gdextension";
const NOTICES: &str = "THIRDPARTY.txt";
/// The editor's asset installer drops a zip's only top folder by default, which would be `addons`.
/// A second one prevents that, and this one adds nothing, since every project has it.
const SECOND_TOP_FOLDER: &str = ".godot";
/// What one Linux machine can build. iOS needs Apple's SDK.
const USUAL_PLATFORMS: [Platform; 7] = [
    Platform::Linux,
    Platform::LinuxArm64,
    Platform::Windows,
    Platform::Macos,
    Platform::AndroidArm64,
    Platform::Web,
    Platform::WebThreads,
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Options {
    /// The platforms to build for [default: Linux on x86-64 and arm64, Windows, macOS, Android, the web].
    #[arg(long, value_delimiter = ',')]
    platform: Vec<Platform>,
    /// Build nothing: pack the libraries that are in addons/ghost_replay/bin.
    #[arg(long, conflicts_with = "platform")]
    prebuilt: bool,
}

fn in_addon(file: &str) -> PathBuf {
    folders::root().join(ADDON).join(file)
}

/// Builds the optimised library into the addon, with its notices, and returns its path. With no
/// platform it is for this machine alone, which needs no tool but Rust.
pub fn build(platform: Option<Platform>) -> Result<PathBuf> {
    let library = in_addon(&platform.map_or_else(Platform::host, Ok)?.library());
    match platform {
        Some(platform) => Plan::new(platform)?.build_library(&library)?,
        None => folders::copy(&cargo::library(Profile::Release)?, &library)?,
    }
    folders::write(&in_addon(NOTICES), notices::text()?)?;
    Ok(library)
}

pub fn run(options: &Options) -> Result<()> {
    let mut platforms = options.platform.clone();
    if options.prebuilt {
        platforms.extend(Platform::value_variants());
        platforms.retain(|platform| in_addon(&platform.library()).is_file());
        ensure!(
            !platforms.is_empty(),
            "{ADDON}/bin holds no library; run `cargo xtask build`"
        );
    } else {
        if platforms.is_empty() {
            platforms.extend(USUAL_PLATFORMS);
        }
        // A missing tool should show before the first long build, not after it.
        let plans: Result<Vec<_>> = platforms
            .iter()
            .map(|&platform| Plan::new(platform))
            .collect();
        for (plan, platform) in plans?.iter().zip(&platforms) {
            plan.build_library(&in_addon(&platform.library()))?;
        }
    }
    let libraries: Vec<_> = platforms
        .iter()
        .map(|&p| (p, in_addon(&p.library())))
        .collect();
    let path = folders::root().join(format!("dist/ghost_replay-{VERSION}.zip"));
    write_zip(&libraries, &path)?;
    print_sizes(&path)
}

/// Writes the zip that users get, with these libraries and no others.
pub fn write_zip(libraries: &[(Platform, PathBuf)], path: &Path) -> Result<()> {
    let mut files = BTreeMap::new();
    for file in folders::files(&in_addon(""))? {
        let name = folders::file_name(&file);
        let is_stray = name.starts_with('.') && name != ".gdignore";
        if !file.starts_with("bin/") && !is_stray {
            files.insert(file.clone(), fs::read(in_addon(&file))?);
        }
    }
    for (platform, library) in libraries {
        files.insert(platform.library(), fs::read(library)?);
    }
    let manifest = folders::read_text(&in_addon(MANIFEST))?;
    let manifest = keep_libraries(&manifest, |library| files.contains_key(library));
    files.insert(MANIFEST.into(), manifest.into());
    files.insert(NOTICES.into(), notices::text()?.into());
    let files = files
        .into_iter()
        .map(|(file, content)| (format!("{ADDON}/{file}"), content));
    folders::write(path, archive::pack(&files.collect(), SECOND_TOP_FOLDER)?)
}

/// Unpacks one platform's library from a zip that users get, and returns its path.
pub fn library_from_zip(zip: &Path, platform: Platform) -> Result<PathBuf> {
    let name = format!("{ADDON}/{}", platform.library());
    let mut content = Vec::new();
    archive::open(zip)?
        .by_name(&name)
        .with_context(|| format!("{} holds no {name}", zip.display()))?
        .read_to_end(&mut content)?;
    let path = folders::target().join("from-zip").join(platform.library());
    folders::write(&path, content)?;
    Ok(path)
}

/// A manifest without the lines of the libraries that are not `present`.
fn keep_libraries(manifest: &str, present: impl Fn(&str) -> bool) -> String {
    let keep = |line: &&str| match line.split('"').nth(1) {
        Some(path) if path.starts_with("bin/") => present(path),
        _ => true,
    };
    manifest.split_inclusive('\n').filter(keep).collect()
}

fn print_sizes(path: &Path) -> Result<()> {
    let mut zip = archive::open(path)?;
    let mut rows: BTreeMap<String, (u64, u64)> = BTreeMap::new();
    for index in 0..zip.len() {
        let file = zip.by_index(index)?;
        let name = file.mangled_name()?.to_string_lossy().replace('\\', "/");
        let library = match name.split_once("/bin/") {
            Some((_, library)) if file.is_file() => Some(library),
            _ => None,
        };
        let row = rows.entry(
            library
                .unwrap_or("~scripts, scenes, icons, licences")
                .into(),
        );
        let (unpacked, packed) = row.or_default();
        *unpacked += file.size();
        *packed += file.compressed_size();
    }
    println!("{:40}{:>12}{:>12}", "", "unpacked", "zipped");
    for (name, (unpacked, packed)) in rows {
        let name = name.trim_start_matches('~');
        println!("{name:40}{:>9} kB{:>9} kB", unpacked / 1000, packed / 1000);
    }
    println!(
        "{} ({} kB)",
        path.display(),
        fs::metadata(path)?.len() / 1000
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str) -> String {
        folders::read_text(&in_addon(file)).unwrap()
    }

    #[test]
    fn a_manifest_lists_only_the_libraries_beside_it() {
        for platform in Platform::value_variants() {
            let manifest = keep_libraries(&read(MANIFEST), |path| path == platform.library());
            let listed: Vec<_> = manifest
                .lines()
                .filter(|line| line.contains("bin/"))
                .collect();
            assert_eq!(listed.len(), 1, "{platform}");
            assert!(listed[0].contains(&platform.library()));
            // A double-precision engine would crash on it.
            assert!(listed[0].contains(".single = "), "{platform}");
            assert!(manifest.contains("entry_symbol") && manifest.contains("GhostPlayer.svg"));
        }
    }

    #[test]
    fn the_addon_does_not_name_its_own_folder() {
        for file in folders::files(&in_addon("")).unwrap() {
            let is_library = file.starts_with("bin/");
            assert!(
                is_library || !read(&file).contains("res://addons"),
                "{file}"
            );
        }
    }

    #[test]
    fn the_addon_agrees_with_the_workspace() {
        assert!(read("plugin.cfg").contains(&format!("version=\"{VERSION}\"")));
        assert_eq!(read("LICENSE"), read("../../LICENSE"));
        let cargo = read("../../rust/godot/Cargo.toml");
        let api = cargo
            .split_once("\"godot/api-")
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap();
        let minimum = format!("compatibility_minimum = \"{}\"", api.replace('-', "."));
        assert!(read(MANIFEST).contains(&minimum));
        assert_eq!(api.replace('-', "."), crate::godot::api_file::OLDEST);
    }
}
