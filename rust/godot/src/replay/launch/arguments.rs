//! How the game was started: our flags, the engine's own options, and the folder that the command was given in.
//!
//! Each is read once, at its first use. The flags are asked for by `boot`, before there is a scene
//! tree, so nothing here needs one.

use std::env;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use godot::classes::file_access::ModeFlags;
use godot::classes::{FileAccess, Os};
use godot::prelude::*;

use crate::engine::browser::{self, IS_BROWSER};

/// Holds flags from the editor, one on a line. Arguments would not do: the user's own Main Run Args
/// come after a plugin's, and so would come after its `--`.
const EDITORS_FLAGS: &str = "GHOST_REPLAY_FLAGS";

/// The arguments after `--`, followed by the editor's flags. Those are left out if the arguments
/// start a session themselves.
static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let os = Os::singleton();
    let own = os.get_cmdline_user_args();
    let mut flags = Vec::from_iter(own.as_slice().iter().map(GString::to_string));
    let editors = os.get_environment(EDITORS_FLAGS).to_string();
    if editors.is_empty() {
        return flags;
    }
    // A program that the game starts must not obey them again.
    os.unset_environment(EDITORS_FLAGS);
    let sessions = ["--sreplay-record=", "--sreplay-play=", "--sreplay-verify="];
    if !(flags.iter()).any(|flag| sessions.iter().any(|it| flag.starts_with(it))) {
        // Several instances get the same flags, and must not record into one file.
        let editors = editors.replace("{pid}", &os.get_process_id().to_string());
        flags.extend(editors.lines().map(String::from));
    }
    flags
});

/// Whether a flag with no value was given.
pub(in crate::replay) fn has_flag(flag: &str) -> bool {
    FLAGS.iter().any(|it| it == flag)
}

/// The value of `FLAG=VALUE`. Of several the first counts, so an argument wins over the editor's
/// flag.
pub(in crate::replay) fn value(flag: &str) -> Option<GString> {
    let prefix = format!("{flag}=");
    FLAGS
        .iter()
        .find_map(|it| it.strip_prefix(&prefix).map(GString::from))
}

/// The value of a flag that names a file. A relative path starts where the command was given.
pub(in crate::replay) fn path(flag: &str) -> Option<GString> {
    let path = value(flag)?;
    if path.is_absolute_path() || path.is_empty() {
        return Some(path);
    }
    let folder = GString::from(&*starting_folder().to_string_lossy());
    Some(folder.path_join(&path))
}

/// The argument that follows one of the engine's own options, such as `--fixed-fps`. The engine
/// leaves those out of what it shows scripts, so the process's own command line is read.
pub(in crate::replay) fn engine_option(name: &str) -> Option<OsString> {
    static ARGUMENTS: LazyLock<Vec<OsString>> = LazyLock::new(|| {
        if IS_BROWSER {
            Vec::from_iter(browser::page_arguments().into_iter().map(OsString::from))
        } else if cfg!(target_os = "android") {
            preset_arguments()
        } else {
            env::args_os().collect()
        }
    });
    // Godot takes all that follows either of these for the game's.
    let own = ARGUMENTS.iter().take_while(|it| *it != "--" && *it != "++");
    own.skip_while(|it| *it != name).nth(1).cloned()
}

/// An Android app has no command line. An export stores its preset's arguments in this asset: their
/// count, and then each with its length.
fn preset_arguments() -> Vec<OsString> {
    /// Bounds the count, in case the asset is damaged.
    const MOST: u32 = 1024;
    let Some(mut file) = FileAccess::open("res://_cl_", ModeFlags::READ) else {
        return Vec::new();
    };
    let count = file.get_32().min(MOST);
    Vec::from_iter((0..count).map(|_| file.get_pascal_string().to_string().into()))
}

/// The folder that the game was started from.
///
/// The engine has changed to the game's folder before it loads us, and keeps no note of the old one.
/// `PWD` has that, but Windows has no `PWD`, and a program that starts another can pass on a stale
/// one. So it is checked against the path by which the command reached the game, and failing that,
/// this path is followed back. The last resort is the game's folder.
fn starting_folder() -> PathBuf {
    let current = env::current_dir().unwrap_or_default();
    let Some(way_in) = way_in(&current) else {
        return current;
    };
    let shell = env::var_os("PWD").map(PathBuf::from);
    let shell = shell.filter(|folder| folder.is_absolute());
    // A relative way in has as many steps as there are to go back up.
    let steps = way_in.components().filter(|it| *it != Component::CurDir);
    let back = if way_in.is_relative() {
        current.ancestors().nth(steps.count()).map(Path::to_owned)
    } else {
        None
    };
    let leads_here = |folder: &PathBuf| is_same_folder(&folder.join(&way_in), &current);
    let confirmed = shell.clone().into_iter().chain(back).find(leads_here);
    confirmed.or(shell).unwrap_or(current.clone())
}

/// The path, as the command gave it, of the folder that the engine changed to. `None` if it stayed.
fn way_in(current: &Path) -> Option<PathBuf> {
    if let Some(project) = engine_option("--path") {
        return Some(project.into());
    }
    // An exported game goes to its program's folder, or on macOS to its resources.
    let program_folder = env::current_exe().ok()?.with_file_name("");
    let is_current = |part: &&str| is_same_folder(&program_folder.join(part), current);
    let part = [".", "../Resources"].into_iter().find(is_current)?;
    let typed = PathBuf::from(env::args_os().next()?).with_file_name("");
    // A bare name was found on `PATH`, and says nothing of the way.
    Some(match typed.as_os_str().is_empty() {
        true => current.to_owned(),
        false => typed.join(part),
    })
}

/// Whether two paths lead to one folder, with links followed. It is `false` if either does not
/// exist.
fn is_same_folder(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
