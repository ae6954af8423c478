//! Saves that a game keeps outside `user://`: in its project, beside its program, in the documents
//! folder, or in the real user folder by its full path.
//!
//! Those folders cannot be pointed elsewhere, so the methods that open a file are stood in for. The
//! first time that the replay writes such a file, it is given a copy, which it reads from then on. Other
//! folders are left alone, as that is where a developer has a replay write its results.
//!
//! Stand-ins reach GDScript alone, and only the methods of `METHODS` have one. So C# is not held
//! back, and neither `load()` nor a folder's listing sees a copy.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use godot::classes::file_access::ModeFlags;
use godot::classes::os::SystemDir;
use godot::classes::{DirAccess, Os, ProjectSettings};
use godot::prelude::*;
use parking_lot::Mutex;

use super::{places, turn};
use crate::engine::gdext::interception::{EngineMethod, Interception, ScriptCall, StandIn};

/// Set while there is a sandbox. A game may save on any thread.
static COPIES: Mutex<Option<Copies>> = Mutex::new(None);

/// What a method does with one of its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PathUse {
    Read,
    /// It writes, renames or removes the file.
    Change,
    /// The next argument is a mode of `FileAccess`, and any but `READ` counts as a change.
    ByMode,
    /// It is a resource, whose own path counts if the next argument is empty.
    Resource,
}

/// A method, with the use of each of its first arguments.
struct FileMethod(EngineMethod, &'static [PathUse]);

/// Makes a `FileMethod` of each row: the method, the hash of its signature, and its `PathUse`s.
macro_rules! file_methods {
    ($($class:ident::$method:ident = $hash:literal, $($path_use:ident),+;)*) => {
        &[$(FileMethod(
            EngineMethod(stringify!($class), stringify!($method), $hash),
            &[$(PathUse::$path_use),+],
        )),*]
    };
}

/// The methods that are stood in for. One that an engine lacks is passed over.
static METHODS: &[FileMethod] = file_methods! {
    FileAccess::open = 1_247_358_404, ByMode;
    FileAccess::open_compressed = 3_686_439_335, ByMode;
    FileAccess::open_encrypted = 788_003_459, ByMode;
    FileAccess::open_encrypted_with_pass = 790_283_377, ByMode;
    FileAccess::file_exists = 2_323_990_056, Read;
    FileAccess::get_file_as_bytes = 659_035_735, Read;
    FileAccess::get_file_as_string = 1_703_090_593, Read;
    ConfigFile::load = 166_001_499, Read;
    ConfigFile::load_encrypted = 887_037_711, Read;
    ConfigFile::load_encrypted_pass = 852_856_452, Read;
    ConfigFile::save = 166_001_499, Change;
    ConfigFile::save_encrypted = 887_037_711, Change;
    ConfigFile::save_encrypted_pass = 852_856_452, Change;
    ResourceSaver::save = 2_983_274_697, Resource, Change;
    DirAccess::copy = 1_063_198_817, Read, Change;
    DirAccess::copy_absolute = 1_063_198_817, Read, Change;
    DirAccess::remove = 166_001_499, Change;
    DirAccess::remove_absolute = 166_001_499, Change;
    DirAccess::rename = 852_856_452, Change, Change;
    DirAccess::rename_absolute = 852_856_452, Change, Change;
};

/// Keeps the replay from changing such saves, until it is dropped.
#[derive(Debug)]
pub(super) struct OutsideFiles {
    _interceptions: Vec<Interception>,
}

impl OutsideFiles {
    /// Starts protecting, with the copies in `sandbox`. `real` is the folder that this has taken
    /// the place of. It is `None` if the sandbox was there before any script, so that none can know
    /// that path.
    pub fn protect(sandbox: &Path, real: Option<&Path>) -> Self {
        let program = PathBuf::from(Os::singleton().get_executable_path().to_string());
        let folders = program.parent().into_iter().chain(real);
        *COPIES.lock() = Some(Copies {
            sandbox: sandbox.to_owned(),
            // A program at the root of a drive, as in a browser, would take in every file.
            protected: folders
                .filter(|it| it.parent().is_some())
                .map(Path::to_owned)
                .collect(),
            by_original: HashMap::new(),
        });
        let interceptions = METHODS.iter().filter_map(|it| Interception::new(it.0, it));
        Self {
            _interceptions: interceptions.collect(),
        }
    }
}

impl Drop for OutsideFiles {
    fn drop(&mut self) {
        COPIES.lock().take();
    }
}

/// The copies that the replay works on. They lie in the sandbox, and go with it.
struct Copies {
    sandbox: PathBuf,
    /// The folders whose files are copied, besides `res://` and the documents.
    protected: Vec<PathBuf>,
    /// Each copy, by the simplified path by which the game knows the file.
    by_original: HashMap<String, PathBuf>,
}

impl Copies {
    /// The copy that the replay gets in place of the file at `path`, which the first change of a
    /// protected file makes. `None` if it gets the file itself.
    fn find(&mut self, path: &GString, path_use: PathUse) -> Option<&Path> {
        let original = path.to_string();
        if path_use == PathUse::Change
            && !self.by_original.contains_key(&original)
            && self.is_protected(&original)
        {
            let folder = places::outside_copies(&self.sandbox);
            // A resource is saved in the format that its extension names.
            let copy = folder.join(format!(
                "{}.{}",
                self.by_original.len(),
                path.get_extension()
            ));
            let source = ProjectSettings::singleton()
                .globalize_path(path)
                .to_string();
            // A new file has nothing to copy. If the folder is missing, the game's own call fails.
            let _ = fs::create_dir_all(folder).and_then(|()| fs::copy(source, &copy));
            self.by_original.insert(original.clone(), copy);
        }
        self.by_original.get(&original).map(PathBuf::as_path)
    }

    /// Whether a game may keep its saves at this whole path.
    fn is_protected(&self, path: &str) -> bool {
        /// The documents folder, looked up once because Linux starts a program to find it. Linux
        /// answers with the home folder if there is none, and that is too much to protect.
        static DOCUMENTS: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
            let folder = PathBuf::from(
                Os::singleton()
                    .get_system_dir(SystemDir::DOCUMENTS)
                    .to_string(),
            );
            (folder.is_absolute() && Some(&folder) != std::env::home_dir().as_ref())
                .then_some(folder)
        });
        if path.contains("://") {
            return path.starts_with("res://");
        }
        let is_in = |folder: &PathBuf| Path::new(path).starts_with(folder);
        !is_in(&self.sandbox) && (self.protected.iter().any(is_in) || DOCUMENTS.iter().any(is_in))
    }
}

impl StandIn for FileMethod {
    fn call(&self, call: &ScriptCall<'_>) -> Variant {
        let Self(method @ EngineMethod(class, ..), path_uses) = *self;
        let Some(arguments) = redirected(call, class, path_uses) else {
            return call.original();
        };
        // The copies lie in the sandbox, which is not protected, so the second time the call goes on
        // to the engine.
        call.repeat_with(method, &arguments)
    }
}

/// The arguments of a call with the paths of copies, if it is the replay's and any path has one.
fn redirected(call: &ScriptCall<'_>, class: &str, path_uses: &[PathUse]) -> Option<Vec<Variant>> {
    if turn::is_players() {
        return None;
    }
    let mut arguments = Vec::from_iter(call.arguments.iter().map(|&it| it.clone()));
    let mut is_changed = false;
    for (index, &path_use) in path_uses.iter().enumerate() {
        let path_use = match path_use {
            PathUse::Resource => {
                let own_path = arguments.first()?.try_to::<Gd<Resource>>().ok()?.get_path();
                arguments.resize(arguments.len().max(2), Variant::nil());
                if !arguments[1].booleanize() {
                    arguments[1] = own_path.to_variant();
                }
                continue;
            }
            PathUse::ByMode if *arguments.get(index + 1)? == ModeFlags::READ.to_variant() => {
                PathUse::Read
            }
            PathUse::ByMode => PathUse::Change,
            other => other,
        };
        let mut path = whole_path(arguments.get(index)?.try_to_relaxed().ok()?, call);
        // The guard of changed scripts may have turned a path in `res://` into the system's.
        if class == "DirAccess" || path_use == PathUse::Read {
            path = ProjectSettings::singleton().localize_path(&path);
        }
        if let Some(copy) = COPIES.lock().as_mut()?.find(&path, path_use) {
            arguments[index] = GString::from(&*copy.to_string_lossy()).to_variant();
            is_changed = true;
        }
    }
    is_changed.then_some(arguments)
}

/// A relative path starts in the folder that a `DirAccess` has open, and otherwise in the project.
fn whole_path(path: GString, call: &ScriptCall<'_>) -> GString {
    if path.is_absolute_path() {
        return path.simplify_path();
    }
    let start = (call.object::<DirAccess>()).map_or("res://".into(), |it| it.get_current_dir());
    start.path_join(&path).simplify_path()
}
