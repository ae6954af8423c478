//! The errors, prints, scenes and marks of the running session, each with its tick.
//!
//! A game can print anything, a login token included. So what the game words itself stays in the
//! private log, unless the project lets it travel. The engine quotes the game's values, so those are taken
//! out of its messages, and paths of this machine out of all.
//!
//! An entry takes two steps. `hear` gets it on any thread, writes it to the private log and queues
//! it. After each tick and frame, `store` moves the queue into the recording, and that is where it
//! is decided how much of an entry may travel.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ghost_core::debug::{Entry, EntryKind, Journal};
use ghost_core::replay::redacted;
use godot::classes::{ClassDb, Engine, InputEventKey, Os, ProjectSettings};
use godot::prelude::*;
use parking_lot::Mutex;

use super::logger;
use super::private_log::PrivateLog;
use crate::engine::gdext::raw_object::RawObject;
use crate::replay::launch::saves::places;
use crate::replay::node::{SReplayNode, WithState, autoload};
use crate::replay::{scene, settings};

/// The log of the running session, if there is one. This and `TICK` are statics because the logger
/// runs on any thread, and also while the autoload's state is taken.
static LOG: Mutex<Option<Log>> = Mutex::new(None);
/// The tick under way, or between ticks the next one.
static TICK: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// `Some` while [`unheard`] runs something on this thread, with whether that has raised an
    /// error.
    static UNHEARD: Cell<Option<bool>> = const { Cell::new(None) };
    /// The current scene at the last look.
    static SCENE: Cell<Option<InstanceId>> = const { Cell::new(None) };
}

/// Who chose the words of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    /// The engine, whose messages may quote the game's values and paths.
    Engine,
    /// A script, by printing or by `push_error()`.
    Game,
}

/// What becomes of the game's own words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::replay) enum Keeping {
    /// They go into the private log.
    Privately,
    /// They are dropped, as in a shipped game that records every lap.
    Not,
    /// Those of errors go into the recording, as in a run that no person played.
    InErrors,
}

/// What has been heard in this session.
struct Log {
    /// What the recording has yet to be given.
    waiting: Vec<(Entry, Author)>,
    /// The first error at each place.
    errors: Vec<Entry>,
    /// The places of those errors and of the warnings, each with whether it is an error's. A
    /// message in a loop comes sixty times a second, and only the first is kept.
    places: HashSet<(bool, String)>,
    keeping: Keeping,
    /// Set if the game's words are kept privately.
    private: Option<PrivateLog>,
}

/// Starts the log of a session. One that the command line will start begins before the main scene
/// is made.
pub(in crate::replay) fn begin(keeping: Keeping) {
    logger::install();
    TICK.store(0, Relaxed);
    SCENE.set(None);
    let private = (keeping == Keeping::Privately).then(|| PrivateLog::new(places::logs()));
    *LOG.lock() = Some(Log {
        waiting: Vec::new(),
        errors: Vec::new(),
        places: HashSet::new(),
        keeping,
        private,
    });
}

/// Notes in the `journal` of a recording that is starting whether errors can be heard, and which
/// private log is its own.
pub(in crate::replay) fn describe_in(journal: &mut Journal) {
    journal.is_deaf = !logger::is_possible();
    let log = LOG.lock();
    journal.private_log = log.as_ref().and_then(|it| Some(it.private.as_ref()?.id));
}

/// Stops listening, and drops the entries that were not stored. The logger stays installed.
pub(super) fn end() {
    *LOG.lock() = None;
}

/// The first error at each place so far. `None` if the engine cannot tell.
pub(in crate::replay) fn errors() -> Option<Vec<Entry>> {
    logger::is_possible().then(|| errors_from(0))
}

/// The first error at each place, without the first `count` of them. The list only grows, so a
/// caller can count what it has seen.
pub(super) fn errors_from(count: usize) -> Vec<Entry> {
    let log = LOG.lock();
    let errors = log.as_ref().and_then(|log| log.errors.get(count..));
    errors.unwrap_or_default().to_vec()
}

/// Whether a session's log has begun, and not ended.
pub(in crate::replay) fn is_listening() -> bool {
    LOG.lock().is_some()
}

/// Runs `action`, and keeps what it prints or raises out of the log, as that is not the game's
/// doing. Returns its result, and whether it raised an error.
pub(super) fn unheard<T>(action: impl FnOnce() -> T) -> (T, bool) {
    let outer = UNHEARD.replace(Some(false));
    let result = action();
    (result, UNHEARD.replace(outer) == Some(true))
}

/// Takes an entry, whose tick it sets. It is called on any thread, and must not print.
pub(super) fn hear(mut entry: Entry, author: Author) {
    if let Some(has_failed) = UNHEARD.get() {
        return UNHEARD.set(Some(has_failed || entry.kind.is_error()));
    }
    let is_in_tick = Engine::singleton().is_in_physics_frame();
    // What happens between ticks is put down to the one before.
    entry.tick = TICK.load(Relaxed).saturating_sub((!is_in_tick).into());
    let is_script_error = entry.kind == EntryKind::ScriptError;
    let is_new = LOG
        .lock()
        .as_mut()
        .is_some_and(|log| log.add(entry, author));
    // The debugger is about to hold the game, and Stop kills it, so the error has to reach the
    // stream at once. A script was running, which means that nothing has the autoload's state.
    if is_new
        && is_script_error
        && godot::init::is_main_thread()
        && let Some(this) = autoload()
    {
        store(&this);
        // A stream that cannot be written fails the recording at its next flush.
        if let Some(run) = this.state().recording_run()
            && let Some(stream) = &mut run.stream
        {
            let _ = stream.flush(run.session.recorder());
        }
    }
}

impl Log {
    /// Returns whether the entry was taken. Errors past the limit are not, nor a second error or
    /// warning at one place.
    fn add(&mut self, entry: Entry, author: Author) -> bool {
        let is_error = entry.kind.is_error();
        if is_error && self.errors.len() >= Journal::MOST_ERRORS {
            return false;
        }
        if (is_error || entry.kind == EntryKind::Warning)
            && !self.places.insert((is_error, entry.place()))
        {
            return false;
        }
        if let Some(private) = &mut self.private {
            private.append(&entry);
        }
        if is_error {
            self.errors.push(entry.clone());
        }
        // A game can print without end within one tick.
        if is_error || self.waiting.len() < Journal::MOST_OTHERS {
            self.waiting.push((entry, author));
        }
        true
    }
}

/// Notes that so many ticks have run, and a change of scene in the last of them.
pub(super) fn follow(this: &Gd<SReplayNode>, ticks: u32) {
    let tree = RawObject::new(this).upcast::<Node>().get_tree();
    if let Some(scene) = tree.and_then(RawObject::get_current_scene)
        && SCENE.replace(Some(scene.id())) != Some(scene.id())
        && let Some(scene) = scene.to_gd()
    {
        let path = scene.get_scene_file_path().to_string();
        hear(Entry::new(0, EntryKind::Scene, &path), Author::Engine);
    }
    TICK.store(ticks, Relaxed);
    store(this);
}

/// Gives the recording the entries that are waiting, as far as they may travel. In a playback they
/// are dropped. The autoload's state must not be held.
pub(super) fn store(this: &Gd<SReplayNode>) {
    let taken = |log: &mut Log| (std::mem::take(&mut log.waiting), log.keeping);
    let Some((waiting, keeping)) = LOG.lock().as_mut().map(taken) else {
        return;
    };
    if waiting.is_empty() {
        return;
    }
    let mut state = this.state();
    let Some(run) = state.recording_run() else {
        return;
    };
    let travels_all = settings::BoolSetting::RecordPrints.is_on();
    // Once something was typed, even the engine's messages may quote it.
    let has_secret = run.session.has_hidden_text();
    for (mut entry, author) in waiting {
        let is_print = entry.kind == EntryKind::Print;
        let travels = match author {
            _ if entry.kind == EntryKind::Scene => true,
            _ if has_secret => false,
            Author::Engine => true,
            Author::Game => travels_all || (keeping == Keeping::InErrors && !is_print),
        };
        // An error whose text stays at home still travels with its tick and its line.
        if travels || !is_print {
            entry.text = if travels {
                without_paths(&entry.text)
            } else {
                String::new()
            };
            if !travels_all && keeping != Keeping::InErrors {
                let is_class = |name: &str| ClassDb::singleton().class_exists(name);
                entry.text = redacted(&entry.text, is_class);
            }
            entry.file = without_paths(&entry.file);
            run.session.recorder().journal().add(entry);
        }
    }
}

/// The text with the folders of this machine, which hold the user's name, in their short forms.
fn without_paths(text: &str) -> String {
    let project = ProjectSettings::singleton();
    let home = std::env::home_dir().unwrap_or_default();
    // The first two usually lie in the home folder, and so have to be replaced before it.
    let folders = [
        (project.globalize_path("user://").to_string(), "user://"),
        (project.globalize_path("res://").to_string(), "res://"),
        (format!("{}/", home.display()).replace('\\', "/"), "~/"),
        (format!("{}\\", home.display()), "~\\"),
    ];
    let mut text = text.to_owned();
    // A folder that is unknown comes out as a mere slash, which would match far too much.
    for (folder, short) in folders.iter().filter(|it| it.0.len() > it.1.len()) {
        text = text.replace(folder, short);
    }
    text
}

/// Has the key of the setting `mark_key` leave a mark in the recording. The game gets the key too.
pub(in crate::replay) fn listen_for_marks(this: &Gd<SReplayNode>) {
    let key = Os::singleton().find_keycode_from_string(&settings::mark_key());
    let on_event = Callable::from_linked_fn("mark", this, move |arguments| {
        if let Some(Ok(event)) = arguments.first().map(|it| it.try_to::<Gd<InputEventKey>>())
            && event.is_pressed()
            && !event.is_echo()
            && event.get_keycode_with_modifiers() == key
        {
            hear(Entry::new(0, EntryKind::Mark, ""), Author::Engine);
            godot_print!(
                "SReplay: marked tick {}.",
                TICK.load(Relaxed).saturating_sub(1)
            );
        }
    });
    if key != godot::global::Key::NONE {
        scene::root_of(&this.get_tree()).connect("window_input", &on_event);
    }
}
