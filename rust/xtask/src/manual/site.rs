//! `cargo xtask site`: the manual as a searchable site, made by mdBook.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{CONTENTS, links};
use crate::{cargo, folders, process};

const MDBOOK: &str = "0.5.2";

pub fn build() -> Result<()> {
    links::check()?;
    // mdBook publishes all of its source folder, and ours would be the whole repository.
    let book = tempfile::tempdir()?;
    let source = book.path().join("src");
    let files = [super::pages()?, links::attachments()?].concat();
    for file in files.iter().filter(|file| *file != CONTENTS) {
        folders::copy(&folders::root().join(file), &source.join(file))?;
    }
    let contents = super::read(CONTENTS)?.replace("](", "](docs/");
    folders::write(&source.join("SUMMARY.md"), contents.replace("docs/../", ""))?;
    for file in ["book.toml", "site.css"] {
        let settings = folders::root().join("docs/site").join(file);
        folders::copy(&settings, &book.path().join(file))?;
    }
    let site = folders::target().join("site");
    let mut mdbook = Command::new(find_mdbook()?);
    process::run(
        mdbook
            .arg("build")
            .arg(book.path())
            .arg("--dest-dir")
            .arg(&site),
    )?;
    println!("{}", site.join("index.html").display());
    Ok(())
}

/// The mdBook on `PATH`, or else the pinned one, which is built once into the cache.
fn find_mdbook() -> Result<PathBuf> {
    if let Ok(program) = which::which("mdbook") {
        return Ok(program);
    }
    let folder = folders::tools()?.join(format!("mdbook-{MDBOOK}"));
    let program = folder.join(format!("bin/mdbook{EXE_SUFFIX}"));
    if !program.is_file() {
        let mut install = cargo::command();
        install.args([
            "install",
            "mdbook",
            "--locked",
            "--debug",
            "--version",
            MDBOOK,
        ]);
        install.args(["--no-default-features", "--features", "search", "--root"]);
        process::run(install.arg(&folder))?;
    }
    Ok(program)
}
