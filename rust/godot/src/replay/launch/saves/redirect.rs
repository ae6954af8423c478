//! Pointing `user://` at another folder, with no trace in the project settings that a game saves.
//!
//! The engine works `user://` out from three settings each time that it meets such a path, and turns
//! the folder's name into text as it does so. The name is therefore given as a `Callable`, whose text
//! is made at that moment: it can follow whose [turn](super::turn) it is without changing a setting.

use std::fmt;
use std::io;
use std::path::Path;

use godot::builtin::RustCallable;
use godot::classes::{Os, ProjectSettings};
use godot::prelude::*;

use super::{places, turn};
use crate::replay::launch::settings;

/// The name that a project without one has while its `user://` is a sandbox.
pub(in crate::replay) const LENT_PROJECT_NAME: &str = "(replayed project)";

const PROJECT_NAME: &str = "application/config/name";
const USES_FOLDER_NAME: &str = "application/config/use_custom_user_dir";
const FOLDER_NAME: &str = "application/config/custom_user_dir_name";

/// Keeps `user://` at a sandbox until it is dropped.
#[derive(Debug)]
pub(super) struct Redirect {
    /// Dropping these is what gives `user://` back.
    _settings: Vec<LentSetting>,
    /// Whether `user://` is the real folder in the player's turns. The engine changes a name that
    /// has two dots in a row, so it cannot be led back to a project that has such a name.
    pub follows_turns: bool,
}

impl Redirect {
    /// Points `user://`, which is at `real`, to `sandbox`. That must lie below the [data
    /// folder](places::data_folder). A failure leaves the settings as they were.
    pub fn begin(real: &Path, sandbox: &Path) -> io::Result<Self> {
        let data_folder = places::data_folder();
        let name_of = |folder: &Path| {
            let name = folder.strip_prefix(&data_folder).ok()?.to_str()?;
            (!name.contains("..")).then(|| name.replace('\\', "/"))
        };
        let cannot_move = || io::Error::other("this system keeps user:// in one place");
        let name = FolderName {
            sandbox: name_of(sandbox).ok_or_else(cannot_move)?,
            real: name_of(real),
        };
        let follows_turns = name.real.is_some();
        let mut values = vec![
            (FOLDER_NAME, Callable::from_custom(name).to_variant()),
            (USES_FOLDER_NAME, true.to_variant()),
        ];
        // A project without a name cannot have a folder of its own.
        if settings::setting(PROJECT_NAME)
            .to_string()
            .trim()
            .is_empty()
        {
            values.push((PROJECT_NAME, LENT_PROJECT_NAME.to_variant()));
        }
        let redirect = Self {
            _settings: override_unsaved(&values),
            follows_turns,
        };
        // Only the engine can say whether it has obeyed. If not, dropping `redirect` undoes it.
        match places::user_folder() == sandbox {
            true => Ok(redirect),
            false => Err(cannot_move()),
        }
    }
}

/// The folder of `user://`, named from the data folder.
///
/// Its text is that of the real folder or of the other, by whose turn it is.
#[derive(PartialEq, Hash)]
struct FolderName {
    /// The name of the folder that the replay gets.
    sandbox: String,
    /// `None` if the engine cannot be led back to it.
    real: Option<String>,
}

impl fmt::Display for FolderName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.real {
            Some(real) if turn::is_players() => formatter.write_str(real),
            _ => formatter.write_str(&self.sandbox),
        }
    }
}

impl RustCallable for FolderName {
    fn invoke(&mut self, _: &[&Variant]) -> Variant {
        self.to_string().to_variant()
    }
}

/// Has the engine read these values, while `ProjectSettings.save()` still writes the project's own.
///
/// Each goes into an override for a feature, such as `name.debug`, which leaves the plain setting
/// alone. Of the overrides that apply, the oldest counts, so those of the project are taken over too.
fn override_unsaved(values: &[(&str, Variant)]) -> Vec<LentSetting> {
    let (project, os) = (ProjectSettings::singleton(), Os::singleton());
    let properties = project.get_property_list();
    let names = Vec::from_iter((properties.iter_shared()).map(|it| it.at("name").to_string()));
    // Every build has one of these two features, so an override for it always applies.
    let build = if os.is_debug_build() {
        "debug"
    } else {
        "release"
    };
    let mut changed = Vec::new();
    for (setting, value) in values {
        let prefix = format!("{setting}.");
        let applying = names.iter().filter_map(|name| {
            let mut features = name.strip_prefix(&prefix)?.split('.');
            Some((name, features.find(|it| os.has_feature(it.trim()))?))
        });
        let count = changed.len();
        for (name, feature) in applying {
            // An override that names a feature twice means the same, and is saved in its place.
            let own = project.get_setting(name);
            changed.push(LentSetting::unsaved(name, value));
            changed.push(LentSetting::saved(format!("{name}.{feature}"), &own));
        }
        if changed.len() == count {
            changed.push(LentSetting::unsaved(&format!("{prefix}{build}"), value));
        }
    }
    changed
}

/// A project setting that is put back when this is dropped.
#[derive(Debug)]
struct LentSetting {
    name: String,
    /// Nil if there was no such setting.
    own_value: Variant,
    /// The value at which the engine leaves it out of a saved project.
    own_default: Variant,
}

impl LentSetting {
    /// Sets one that a save of the settings leaves out. The engine does not save a setting that has
    /// its default value, so `value` is made the default too.
    fn unsaved(name: &str, value: &Variant) -> Self {
        let setting = Self::saved(name.to_owned(), value);
        ProjectSettings::singleton().set_initial_value(name, value);
        setting
    }

    /// Sets one that a save of the settings includes.
    fn saved(name: String, value: &Variant) -> Self {
        let mut project = ProjectSettings::singleton();
        let setting = Self {
            own_value: project.get_setting(&name),
            own_default: project.property_get_revert(&name),
            name,
        };
        project.set_setting(&setting.name, value);
        setting
    }
}

impl Drop for LentSetting {
    fn drop(&mut self) {
        let mut project = ProjectSettings::singleton();
        // Nil removes the setting, and then it has no default to give back.
        project.set_setting(&self.name, &self.own_value);
        if !self.own_value.is_nil() {
            project.set_initial_value(&self.name, &self.own_default);
        }
    }
}
