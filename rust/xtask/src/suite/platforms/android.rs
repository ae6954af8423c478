//! What can be told of the Android library without running it.

use std::process::Command;

use anyhow::{Result, ensure};

use super::Options;
use crate::platform::Platform;
use crate::suite::Tally;
use crate::{process, tools};

const PAGE_BYTES: u64 = 16_384;
const SYSTEM_LIBRARIES: [&str; 4] = ["[libc.so]", "[libm.so]", "[libdl.so]", "[liblog.so]"];

pub fn run(tally: &Tally, options: &Options) -> Result<()> {
    // The link fails on any symbol that API 24 lacks.
    let library = options.library(Platform::AndroidArm64)?;
    let readelf = tools::system_program("readelf", "binutils")?;
    // The last word of each line that has `key`, in one of readelf's tables.
    let values = |table: &str, key: &str| -> Result<Vec<String>> {
        let mut command = Command::new(&readelf);
        command
            .args(["--wide", table])
            .arg(&library)
            .env("LC_ALL", "C");
        let text = process::output(&mut command)?;
        let lines = text.lines().filter(|line| line.contains(key));
        Ok(lines
            .filter_map(|line| line.split_whitespace().last())
            .map(String::from)
            .collect())
    };

    tally.check("android: it is for arm64 and API 24", || {
        let machine = values("--file-header", "Machine:")?;
        ensure!(machine == ["AArch64"], "it is for {machine:?}");
        let mut command = Command::new(&readelf);
        let note = process::output(command.arg("--hex-dump=.note.android.ident").arg(&library))?;
        // The end of "Android", and then 24.
        ensure!(note.contains("6f696400 18000000"), "{note}");
        Ok(())
    });
    tally.check("android: it loads with 16 kB pages", || {
        let alignments = values("--segments", " LOAD ")?;
        ensure!(!alignments.is_empty(), "it has no segment");
        for alignment in alignments {
            let bytes = u64::from_str_radix(alignment.trim_start_matches("0x"), 16)?;
            ensure!(bytes >= PAGE_BYTES, "a segment is aligned to {bytes} bytes");
        }
        Ok(())
    });
    tally.check("android: its loader would take it", || {
        for needed in values("--dynamic", "(NEEDED)")? {
            ensure!(
                SYSTEM_LIBRARIES.contains(&needed.as_str()),
                "it needs {needed}"
            );
        }
        let own_name = values("--dynamic", "(SONAME)")?;
        ensure!(
            own_name == ["[libghost_replay.so]"],
            "it is named {own_name:?}"
        );
        ensure!(
            values("--dynamic", "TEXTREL")?.is_empty(),
            "it has text relocations"
        );
        let has_elf_tls = !values("--segments", " TLS ")?.is_empty();
        ensure!(!has_elf_tls, "its thread-locals need API 29");
        let functions = values("--dyn-syms", " FUNC ")?;
        ensure!(
            functions.iter().any(|name| name == "ghost_replay_init"),
            "it has no entry point"
        );
        Ok(())
    });
    Ok(())
}
