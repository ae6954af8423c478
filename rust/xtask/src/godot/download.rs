//! Godot's official release, checked against the checksums that its makers publish.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};

use crate::folders;
use crate::{archive, process};

const RELEASES: &str = "https://github.com/godotengine/godot/releases/download";
const VERSION: &str = "4.6.3-stable";

/// One zip of a release.
struct Asset<'a> {
    /// The file's name, without `.zip`.
    name: String,
    sha512: &'a str,
    /// The editor's path in the zip.
    program: String,
}

/// The editor for this machine, from the cache or else downloaded into it.
pub fn official() -> Result<PathBuf> {
    let folder = folders::tools()?.join(format!("godot-{VERSION}"));
    fetch(&format!("{RELEASES}/{VERSION}"), &asset(OS, ARCH)?, &folder)
        .context("cannot get Godot; set GODOT to one of your own")
}

fn asset(os: &str, arch: &str) -> Result<Asset<'static>> {
    let (suffix, sha512) = match (os, arch) {
        ("linux", "x86_64") => (
            "linux.x86_64",
            "a035258da32b77f966a5376f9fa29c30a6adde826a85ba918e1605bd1fc9823eba7d85f1dd5e748956bd2ba72827c0025ffa11bb82aec91128c407a2e723c99c",
        ),
        ("linux", "aarch64") => (
            "linux.arm64",
            "447381de9ccc68aa02f37e279322289f7ddf88ce9b839ed88a97c73e01cdcda46e026897e5d88722e08491f71b3d74f72dfeb22ec7e3add6fd3e9bfbbdad6751",
        ),
        ("windows", "x86_64") => (
            "win64.exe",
            "d44ea7ef5bab754cacd49d581b6062836b2eea12a82e1d183aebfad9cd8c7db2bd82513337bd657d6d2d5c04d46239c0570b029faf1343e81e8a2fa7b85dd83b",
        ),
        ("windows", "aarch64") => (
            "windows_arm64.exe",
            "927f182b0a722e6fa80f70262c89862adedcd539c9700a5526749a30a6bcec0b979d0d9faa0fed9d8b4362dc8b4ee0e3b0ddc708995906705ea004062bc7d294",
        ),
        ("macos", _) => (
            "macos.universal",
            "0155bbc8dcf179edab4ef08e3dbbd4480d7434ab1990cb3fb25517d453b1b65787c7fe6dfc8824b15ff25e1fdcec59e8584f765054106894fee00311868c3964",
        ),
        _ => bail!("no Godot download is known for {os} on {arch}; set GODOT"),
    };
    let name = format!("Godot_v{VERSION}_{suffix}");
    let program = if os == "macos" {
        "Godot.app/Contents/MacOS/Godot"
    } else {
        &name
    }
    .to_owned();
    Ok(Asset {
        name,
        sha512,
        program,
    })
}

/// Unpacks the asset to `folder`, which comes to exist only whole, and returns the editor's path.
fn fetch(base_url: &str, asset: &Asset, folder: &Path) -> Result<PathBuf> {
    let program = folder.join(&asset.program);
    if program.is_file() {
        return Ok(program);
    }
    let url = format!("{base_url}/{}.zip", asset.name);
    eprintln!(" Downloading {url}");
    let cache = folder.parent().context("no cache folder")?;
    std::fs::create_dir_all(cache)?;
    let scratch = tempfile::tempdir_in(cache)?;
    let zip = scratch.path().join("godot.zip");
    let options = [
        "--fail",
        "--location",
        "--silent",
        "--show-error",
        "--speed-time",
        "60",
    ];
    process::output(
        Command::new("curl")
            .args(options)
            .arg("--output")
            .arg(&zip)
            .arg(&url),
    )?;
    let sha512 = format!("{:x}", Sha512::digest(fs::read(&zip)?));
    ensure!(
        sha512 == asset.sha512,
        "the checksum of {url} is {sha512}, not {}",
        asset.sha512
    );
    let unpacked = scratch.path().join("unpacked");
    archive::open(&zip)?.extract(&unpacked)?;
    ensure!(
        unpacked.join(&asset.program).is_file(),
        "{url} holds no {}",
        asset.program
    );
    let _ = fs::remove_dir_all(folder);
    fs::rename(&unpacked, folder)?;
    Ok(program)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread::{self, JoinHandle};

    use super::*;

    /// Answers one request on loopback, and gives back its first line.
    fn serve(status: &'static str, length: usize, body: Vec<u8>) -> (String, JoinHandle<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let mut request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n");
            stream
                .write_all(&[head.as_bytes(), &body].concat())
                .unwrap();
            request.remove(0)
        });
        (url, server)
    }

    /// A stand-in for an asset's zip, and its checksum.
    fn zip_of(asset: &Asset) -> (Vec<u8>, String) {
        let zip = archive::pack(
            &[(asset.program.clone(), b"editor".to_vec())].into(),
            "docs",
        )
        .unwrap();
        let sha512 = format!("{:x}", Sha512::digest(&zip));
        (zip, sha512)
    }

    #[test]
    fn each_system_downloads_once_and_then_uses_the_cache() {
        for (os, file) in [
            ("linux", "linux.x86_64.zip"),
            ("windows", "win64.exe.zip"),
            ("macos", "macos.universal.zip"),
        ] {
            let official = asset(os, "x86_64").unwrap();
            let (zip, sha512) = zip_of(&official);
            let asset = Asset {
                sha512: &sha512,
                ..official
            };
            let cache = tempfile::tempdir().unwrap();
            let folder = cache.path().join("godot");
            let (url, server) = serve("200 OK", zip.len(), zip);
            let program = fetch(&url, &asset, &folder).unwrap();
            assert_eq!(fs::read(&program).unwrap(), b"editor");
            assert_eq!(
                server.join().unwrap(),
                format!("GET /Godot_v{VERSION}_{file} HTTP/1.1")
            );
            assert_eq!(fetch(&url, &asset, &folder).unwrap(), program);
        }
    }

    #[test]
    fn an_altered_cut_or_missing_download_leaves_nothing_behind() {
        let asset = asset("linux", "x86_64").unwrap();
        let (zip, _) = zip_of(&asset);
        for (status, length, body, cause) in [
            ("200 OK", zip.len(), zip.clone(), "checksum"),
            ("200 OK", zip.len() + 9, zip.clone(), "curl: (18)"),
            ("404 Not Found", 0, Vec::new(), "404"),
        ] {
            let cache = tempfile::tempdir().unwrap();
            let (url, _) = serve(status, length, body);
            let error = fetch(&url, &asset, &cache.path().join("godot")).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
        }
    }
}
