//! The Rust targets of each platform, and what links them on this machine.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::platform::Platform;
use crate::{folders, process, tools};

/// The oldest that Godot's own Linux builds run on.
const GLIBC: &str = "2.28";
const ANDROID: &str = "aarch64-linux-android";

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
                // Godot wraps the library in a framework, and only on a Mac can it rename it.
                flags: vec![
                    "-Clink-arg=-Wl,-install_name,@rpath/libghost_replay.framework/libghost_replay",
                ],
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
        return Ok(Linking {
            flags: vec!["-Clink-arg=-Wl,-install_name,@rpath/libghost_replay.dylib"],
            ..Linking::new(triple)
        });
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

/// For API 24, which is Godot's oldest, and for the 16 kB pages that Android 15 may have.
fn android() -> Result<Linking> {
    match env::var_os("ANDROID_NDK_HOME").filter(|ndk| !ndk.is_empty()) {
        Some(ndk) => android_with_ndk(Path::new(&ndk)),
        None => android_without_ndk(),
    }
}

fn android_with_ndk(ndk: &Path) -> Result<Linking> {
    let (host, suffix) = match env::consts::OS {
        "windows" => ("windows", ".cmd"),
        "macos" => ("darwin", ""),
        other => (other, ""),
    };
    let linker = ndk.join(format!(
        "toolchains/llvm/prebuilt/{host}-x86_64/bin/aarch64-linux-android24-clang{suffix}"
    ));
    ensure!(
        linker.is_file(),
        "ANDROID_NDK_HOME is no NDK: there is no {}",
        linker.display()
    );
    Ok(Linking {
        flags: vec![
            "-Clink-arg=-Wl,-z,max-page-size=16384,--no-undefined,-soname,libghost_replay.so",
        ],
        ..Linking::with_linker(ANDROID, linker)
    })
}

/// The NDK links against empty libraries that only list the system's symbols. So can we.
fn android_without_ndk() -> Result<Linking> {
    ensure!(
        cfg!(unix),
        "android-arm64 needs the Android NDK: install it and set ANDROID_NDK_HOME"
    );
    let folder = folders::target().join("cross/android-linker");
    let zig = tools::zig()?.join("ziglang");
    process::run(tools::script("make-android-linker").arg(zig).arg(&folder))?;
    Ok(Linking {
        flags: vec![
            "-Clinker-flavor=ld",
            "-Clink-arg=-zmax-page-size=16384",
            "-Clink-arg=--no-undefined",
            "-Clink-arg=--soname=libghost_replay.so",
        ],
        ..Linking::with_linker(ANDROID, folder.join("link"))
    })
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
    if !tools::has_own_emscripten() {
        let programs = tools::emscripten()?;
        linking.linker = Some(programs.join("emcc").into());
        // That folder goes last, because its `ld` must not link the build scripts.
        let path = env::join_paths([tools::search_path(), vec![programs]].concat())?;
        // Above -O1 the linker runs Binaryen, and conda-forge's is too old for its Emscripten.
        linking.variables = vec![("PATH", path), ("EMCC_CFLAGS", "-O1".into())];
    }
    Ok(linking)
}

/// Signs a universal file ad hoc. Apple's linker signs only the arm64 half, and ours signs both.
pub fn sign_for_macos(file: &Path) -> Result<()> {
    match cfg!(target_os = "macos") {
        true => process::run(
            Command::new("codesign")
                .args(["--force", "--sign", "-"])
                .arg(file),
        ),
        false => Ok(()),
    }
}

/// Does what conda-forge's linker leaves out at `-O1`, which takes a twentieth off the download.
pub fn shrink_for_web(library: &Path) -> Result<()> {
    if tools::has_own_emscripten() {
        return Ok(());
    }
    let mut command = Command::new(tools::emscripten()?.join("wasm-opt"));
    process::run(command.arg("-Oz").arg(library).arg("-o").arg(library))
}
