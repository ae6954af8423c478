//! The Rust targets of each platform, and what links them on this machine.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::platform::Platform;
use crate::{folders, process, tools};

/// The oldest that Godot's own Linux builds run on.
const GLIBC: &str = "2.28";

/// One Rust target.
pub struct Linking {
    pub triple: &'static str,
    linker: Option<OsString>,
    flags: Vec<&'static str>,
    variables: Vec<(&'static str, OsString)>,
}

impl Linking {
    fn new(triple: &'static str) -> Self {
        Self {
            triple,
            linker: None,
            flags: Vec::new(),
            variables: Vec::new(),
        }
    }

    fn with_linker(triple: &'static str, linker: impl Into<OsString>) -> Self {
        Self {
            linker: Some(linker.into()),
            ..Self::new(triple)
        }
    }

    /// Has a cargo command link this way.
    pub fn apply(&self, cargo: &mut Command) {
        let triple = self.triple.to_uppercase().replace('-', "_");
        if let Some(linker) = &self.linker {
            cargo.env(format!("CARGO_TARGET_{triple}_LINKER"), linker);
        }
        if !self.flags.is_empty() {
            let flags = self.flags.join(" ");
            cargo.env(format!("CARGO_TARGET_{triple}_RUSTFLAGS"), flags);
        }
        cargo.envs(self.variables.iter().cloned());
    }
}

/// Gets the linker, and fails with what to install if it cannot be had.
pub fn for_platform(platform: Platform) -> Result<Vec<Linking>> {
    let only = match platform {
        Platform::Linux => linux("x86_64-unknown-linux-gnu")?,
        Platform::LinuxArm64 => linux("aarch64-unknown-linux-gnu")?,
        Platform::Windows if cfg!(windows) => Linking::new("x86_64-pc-windows-msvc"),
        Platform::Windows => Linking::with_linker("x86_64-pc-windows-gnu", tools::mingw()?),
        Platform::WindowsArm64 => {
            ensure!(cfg!(windows), "{platform} needs Windows with Visual C++");
            Linking::new("aarch64-pc-windows-msvc")
        }
        Platform::Macos => {
            let triples = ["x86_64-apple-darwin", "aarch64-apple-darwin"];
            return triples.into_iter().map(macos).collect();
        }
        Platform::Ios => {
            ensure!(cfg!(target_os = "macos"), "ios needs a Mac with Xcode");
            Linking {
                flags: vec!["-Clink-arg=-Wl,-install_name,@rpath/libghost_replay.dylib"],
                ..Linking::new("aarch64-apple-ios")
            }
        }
        Platform::AndroidArm64 => android()?,
        Platform::Web | Platform::WebThreads => web(platform)?,
    };
    Ok(vec![only])
}

/// The system's linker would make the library need this machine's own version of glibc.
fn linux(triple: &'static str) -> Result<Linking> {
    ensure!(cfg!(unix), "{triple} is built on Linux or macOS");
    let zig = tools::zig()?;
    let target = format!("{}.{GLIBC}", triple.replace("-unknown", ""));
    let linker = zig.join(format!("link-{target}"));
    let lines = format!(
        "export PYTHONPATH=\"$(dirname \"$0\")\"\n\
         exec \"$PYTHONPATH/bin/cargo-zigbuild\" zig cc -- -target {target} \"$@\""
    );
    if !linker.exists() {
        tools::write_script(&linker, &lines)?;
    }
    Ok(Linking::with_linker(triple, linker))
}

/// The library needs only the system's C library. So Rust's own linker will do, with Zig's list of
/// that library's symbols in place of Apple's SDK.
fn macos(triple: &'static str) -> Result<Linking> {
    if cfg!(target_os = "macos") {
        return Ok(Linking::new(triple));
    }
    let symbols = tools::zig()?.join("ziglang/lib/libc/darwin/libSystem.tbd");
    let sdk = folders::target().join("cross/macos-sdk");
    for name in ["System", "c", "m", "iconv"] {
        folders::copy(&symbols, &sdk.join(format!("usr/lib/lib{name}.tbd")))?;
    }
    Ok(Linking {
        // An arm64 Mac loads nothing that is unsigned.
        flags: vec![
            "-Clink-arg=-adhoc_codesign",
            "-Clink-arg=-install_name",
            "-Clink-arg=@rpath/libghost_replay.dylib",
        ],
        variables: vec![("SDKROOT", sdk.into())],
        ..Linking::with_linker(triple, "rust-lld")
    })
}

fn android() -> Result<Linking> {
    let ndk = env::var_os("ANDROID_NDK_HOME")
        .context("android-arm64 needs the Android NDK: install it and set ANDROID_NDK_HOME")?;
    let (host, suffix) = match env::consts::OS {
        "windows" => ("windows", ".cmd"),
        "macos" => ("darwin", ""),
        other => (other, ""),
    };
    let linker = Path::new(&ndk).join(format!(
        "toolchains/llvm/prebuilt/{host}-x86_64/bin/aarch64-linux-android24-clang{suffix}"
    ));
    ensure!(
        linker.is_file(),
        "ANDROID_NDK_HOME is no NDK: there is no {}",
        linker.display()
    );
    Ok(Linking::with_linker("aarch64-linux-android", linker))
}

/// A side module, which Godot's own module loads.
fn web(platform: Platform) -> Result<Linking> {
    let mut linking = Linking::new("wasm32-unknown-emscripten");
    linking.flags = vec![
        "-Clink-arg=-sSIDE_MODULE=2",
        // All side modules share their symbols, which would clash with another Rust extension's.
        "-Zdefault-visibility=hidden",
        "-Zlink-native-libraries=no",
        "-Cllvm-args=-enable-emscripten-cxx-exceptions=0",
        // The standard library is built with these flags too, and not with the profile's `panic`.
        "-Cpanic=abort",
    ];
    if platform == Platform::WebThreads {
        let threads = ["-Clink-arg=-pthread", "-Ctarget-feature=+atomics"];
        linking.flags.extend(threads);
    }
    if which::which("emcc").is_err() {
        // Above -O1 the linker runs Binaryen, and conda-forge's is too old for its Emscripten.
        linking.variables = vec![
            ("PATH", tools::path_with_emscripten()?),
            ("EMCC_CFLAGS", "-O1".into()),
        ];
    }
    Ok(linking)
}

/// Does what conda-forge's linker leaves out at `-O1`, which takes a twentieth off the download.
pub fn shrink_for_web(library: &Path) -> Result<()> {
    if which::which("emcc").is_ok() {
        return Ok(());
    }
    let mut command = Command::new("wasm-opt");
    command.env("PATH", tools::path_with_emscripten()?);
    process::run(command.arg("-Oz").arg(library).arg("-o").arg(library))
}
