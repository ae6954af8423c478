//! The product as users meet it on another system: the demo, the `ghost` program and exporting.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::system::{System, windows_path};
use super::{Options, SystemSetup};
use crate::godot::{self, Preset, Project, log};
use crate::package::Plan;
use crate::{demo, folders};

/// The most that the gzipped web library may be, so that its growth is a decision.
const MAX_DOWNLOAD_BYTES: usize = 1_500_000;

pub fn run(setup: &SystemSetup, project: &Project, options: &Options) {
    let check = |name: &str, check: &dyn Fn() -> Result<()>| {
        if options.wants(name) {
            let label = format!("{}: {name}", setup.system);
            setup.host.tally.check(&label, check);
        }
    };
    if setup.system != System::Linux2d {
        check("the demo's scripted run", &|| exported_demo(setup));
    }
    if setup.system.is_browser() {
        check("the library's size", &|| download_size(setup));
        check("an export without extension support", &|| {
            export_without_extensions(setup, project)
        });
    }
}

/// Every visitor downloads the library.
fn download_size(setup: &SystemSetup) -> Result<()> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
    gzip.write_all(&fs::read(&setup.library)?)?;
    let size = gzip.finish()?.len();
    println!("       {} kB gzipped", size / 1000);
    ensure!(
        size <= MAX_DOWNLOAD_BYTES,
        "it is over {MAX_DOWNLOAD_BYTES} bytes"
    );
    Ok(())
}

fn exported_demo(setup: &SystemSetup) -> Result<()> {
    let system = setup.system;
    let game = setup.scratch.join("demo").join(system.game_file());
    demo::export(&setup.host.godot, &setup.preset(), &setup.library, &game)?;
    let home = tempfile::tempdir()?;
    let arguments = [&[system.option_for_no_picture()], &demo::SCRIPTED_RUN[..]].concat();
    demo::passed_scripted_run(system.run(&game, &arguments, home.path(), godot::TIMEOUT)?)?;
    if system != System::Windows {
        return Ok(());
    }
    let program = setup.scratch.join(system.platform().program_name());
    Plan::new(system.platform())?.build_program(&program)?;
    let saved = folders::files(home.path())?;
    let best = saved
        .iter()
        .find(|file| file.ends_with("scripted/meadow.ghost"));
    let best = best.with_context(|| format!("the demo saved no best, only {saved:?}"))?;
    let arguments = ["verify", best, "--game", &windows_path(&game)];
    let printed = log::clean(system.run(&program, &arguments, home.path(), godot::TIMEOUT)?)?;
    ensure!(printed.contains("\"verdict\":\"verified\""), "{printed}");
    Ok(())
}

fn export_without_extensions(setup: &SystemSetup, project: &Project) -> Result<()> {
    let preset = Preset {
        options: "variant/extensions_support=false",
        ..setup.preset()
    };
    let page = setup.scratch.join("dead/index.html");
    let Err(error) = preset.export(&setup.host.godot, project, &page) else {
        bail!("the export went through");
    };
    let error = format!("{error:#}");
    let is_clear = error.contains("\"Game\" failed") && error.contains("Extensions Support");
    ensure!(is_clear, "{error}");
    Ok(())
}
