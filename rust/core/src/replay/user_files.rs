//! The files of `user://` that a recording may carry, and what it says of those that it does not.

use std::borrow::Cow;
use std::sync::Arc;

use super::file::{JOURNAL, USER_FILES};
use super::{Replay, ReservedKey};
use crate::bytes::{Reader, put, put_bytes};
use crate::container::Container;
use crate::debug::Journal;
use crate::{Budget, Document, Error, Limits, Result};

/// What a recording knows of the saves that stay on the machine where it was made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PrivateSaves {
    /// The random number under which that machine keeps a copy of them.
    pub copy: Option<u64>,
    /// Whether the game had files that the recording does not carry.
    pub are_withheld: bool,
    /// Whether the watcher lets the carried files reach the game. No file can say so: it is not stored.
    pub trusts_stored_files: bool,
}

impl PrivateSaves {
    /// Whether a file needs a section for it.
    pub(super) fn says_anything(&self) -> bool {
        self.copy.is_some() || self.are_withheld
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        put(out, &(self.are_withheld, self.copy));
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (are_withheld, copy) = reader.get()?;
        Ok(Self {
            copy,
            are_withheld,
            trusts_stored_files: false,
        })
    }
}

impl Replay {
    /// The replay as a ghost or a share code holds it. Those go to anyone, so they carry no saved file,
    /// no journal, and none of the values behind the automatic checks.
    pub fn without_private_parts(&self) -> Cow<'_, Self> {
        let files = self.environment.user_files.as_ref();
        let has_files = files.is_some_and(|files| !files.is_empty());
        let is_details = |key: &String| key == ReservedKey::Details.name();
        let details = self.keys().iter().position(is_details);
        if !has_files && details.is_none() && self.journal == Journal::default() {
            return Cow::Borrowed(self);
        }
        let mut replay = match details {
            None => self.clone(),
            // One that cannot be unpacked could not be played either.
            Some(details) => self
                .rewrite(|_, it| it.captures.retain(|(key, _)| usize::from(*key) != details))
                .unwrap_or_default(),
        };
        replay.journal = Journal::default();
        if has_files {
            replay.environment.user_files = Some(Arc::default());
            replay.environment.private_saves.are_withheld = true;
        }
        Cow::Owned(replay)
    }
}

/// The same file, without the private parts of its replay. `None` if it has none, or is no valid file.
pub(crate) fn strip_private_parts(file: &[u8]) -> Option<Vec<u8>> {
    let mut budget = Budget::new(&Limits::FORMAT);
    let container = Container::read(file, &mut budget).ok()?;
    (container.sections.iter()).find(|it| matches!(it.kind, USER_FILES | JOURNAL))?;
    let mut document = Document::decode(&container, &mut budget).ok()?;
    let Cow::Owned(replay) = document.replay.as_ref()?.without_private_parts() else {
        return None;
    };
    document.replay = Some(Arc::new(replay));
    // What was just read fits the limits. If it did not, an empty file would give nothing away.
    Some(document.write(&Limits::FORMAT).unwrap_or_default())
}

/// One file, as it was when the recording began.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UserFile {
    /// Its path below `user://`, with `/` between names.
    pub path: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl UserFile {
    /// The most files that a recording holds.
    pub const MOST_FILES: usize = 1024;
    /// The most bytes that they hold together.
    pub const MOST_BYTES: usize = 16 << 20;

    /// Whether `path` stays inside the folder, and names an ordinary file on every system.
    pub fn is_safe_path(path: &str) -> bool {
        const LONGEST: usize = 240;
        /// Playback makes every folder before it starts.
        const DEEPEST: usize = 16;
        const DEVICES: [&str; 4] = ["con", "prn", "aux", "nul"];
        let is_safe = |name: &str| {
            let stem = name
                .split('.')
                .next()
                .unwrap_or_default()
                .trim_end()
                .to_lowercase();
            let is_port = stem.chars().count() == 4
                && (stem.starts_with("com") || stem.starts_with("lpt"))
                && stem.ends_with(char::is_numeric);
            !name.is_empty()
                && !name.ends_with(['.', ' '])
                && !name.contains(|it: char| it.is_control() || "\\:*?\"<>|".contains(it))
                && !DEVICES.contains(&stem.as_str())
                && !is_port
        };
        path.len() <= LONGEST && path.split('/').count() <= DEEPEST && path.split('/').all(is_safe)
    }

    /// Whether it is a log, a cache or another recording, which are never stored.
    pub fn is_never_stored(path: &str) -> bool {
        let path = path.to_lowercase();
        let mut folders = path.split('/').rev().skip(1);
        let extension = path.rsplit_once('.').map_or("", |it| it.1);
        folders.any(|name| matches!(name, "log" | "logs" | "vulkan") || name.ends_with("cache"))
            || matches!(extension, "log" | "cache" | "replay" | "tmp")
    }

    pub(super) fn write_all(files: &[Self], out: &mut Vec<u8>) {
        put(out, &files.len());
        for file in files {
            put(out, file.path.as_str());
            put_bytes(out, &file.bytes);
        }
    }

    pub(super) fn read_all(reader: &mut Reader<'_>, budget: &mut Budget) -> Result<Vec<Self>> {
        const NAME_BYTES: usize = 256;
        let count = reader.count(2)?;
        if count > Self::MOST_FILES || reader.rest().len() > Self::MOST_BYTES + count * NAME_BYTES {
            return Err(Error::Limit {
                name: "user files",
                allowed: format!(
                    "{} files and {} MiB",
                    Self::MOST_FILES,
                    Self::MOST_BYTES >> 20
                ),
            });
        }
        let read = |_| {
            let (path, bytes) = (reader.string(budget)?, reader.get::<&[u8]>()?);
            if !Self::is_safe_path(&path) {
                return Err(Error::malformed(format!(
                    "it holds a user file named {path:?}"
                )));
            }
            budget.charge_block(bytes.len())?;
            let bytes = bytes.to_vec();
            Ok(Self { path, bytes })
        };
        (0..count).map(read).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replay::{Environment, MomentKind, ReplayRecorder};
    use crate::{Value, share_code};

    #[test]
    fn a_path_cannot_leave_the_folder_or_name_a_device() {
        let bad = [
            "",
            "/etc/x",
            "a//b",
            "../x",
            "a/../../x",
            "a\\b",
            "C:x",
            "a/.",
            "NUL.txt",
            "com1",
            "a\n",
        ];
        assert_eq!(
            bad.into_iter().find(|path| UserFile::is_safe_path(path)),
            None
        );
        assert!(
            ["save.json", "slots/1/héro.cfg", ".hidden", "comb.sav"]
                .into_iter()
                .all(UserFile::is_safe_path)
        );
    }

    #[test]
    fn logs_and_caches_are_never_stored() {
        let left_out = [
            "logs/godot.log",
            "shader_cache/a/b",
            "vulkan/p",
            "x/Cache/y",
            "run.replay",
        ];
        assert!(left_out.into_iter().all(UserFile::is_never_stored));
        assert!(
            !["logs", "ghosts/hill.ghost", "catalog.json"]
                .into_iter()
                .any(UserFile::is_never_stored)
        );
    }

    fn replay_with_a_save() -> Replay {
        let save = UserFile {
            path: "account.cfg".into(),
            bytes: b"token".into(),
        };
        let environment = Environment {
            user_files: Some(Arc::new(vec![save])),
            private_saves: PrivateSaves {
                copy: Some(7),
                are_withheld: false,
                trusts_stored_files: true,
            },
            ..Environment::default()
        };
        ReplayRecorder::new(environment, &Limits::FORMAT).finish()
    }

    #[test]
    fn a_ghost_carries_none_of_the_checked_values() {
        let mut recorder = ReplayRecorder::new(Environment::default(), &Limits::FORMAT);
        recorder.begin(MomentKind::Tick);
        recorder.add_reserved(ReservedKey::Details, Value::Strings(vec!["token".into()]));
        let shared = recorder.finish().without_private_parts().into_owned();
        assert_eq!(shared.ticks(), 1);
        assert!(shared.moments().all(|moment| moment.captures.is_empty()));
    }

    #[test]
    fn a_file_names_its_private_copy_and_cannot_trust_itself() {
        let file = replay_with_a_save().to_bytes(&Limits::FORMAT).unwrap();
        let read = Replay::from_bytes(&file, &Limits::FORMAT).unwrap();
        let private = read.environment.private_saves;
        assert_eq!(
            (private.copy, private.trusts_stored_files),
            (Some(7), false)
        );
    }

    #[test]
    fn a_share_code_carries_no_saved_file_and_says_that_there_were_some() {
        let file = replay_with_a_save().to_bytes(&Limits::FORMAT).unwrap();
        let shared = share_code::decode(&share_code::encode(&file), &Limits::FORMAT).unwrap();
        let read = Replay::from_bytes(&shared, &Limits::FORMAT).unwrap();
        assert_eq!(read.environment.user_files, Some(Arc::default()));
        assert!(read.environment.private_saves.are_withheld);
    }
}
