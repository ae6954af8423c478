//! Work that is too long for a frame, and saves that a reader has to wait for.
//!
//! A lap is saved on a thread, and the game may read its file in the next line. So every read first
//! waits for the saves that are under way, and every save for those before it. Where there are no
//! threads, the work is simply done at once.

use std::cell::Cell;
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::thread::JoinHandle;

/// A browser may start a thread only once the frame has ended, so that waiting for one would hang.
pub(crate) const MAY_START_THREADS: bool = !super::browser::IS_BROWSER;

/// These count the whole process's saves, because a file belongs to no node.
static SAVES: Mutex<SaveCounts> = Mutex::new(SaveCounts {
    started: 0,
    finished: 0,
});
static SAVE_FINISHED: Condvar = Condvar::new();

thread_local! {
    /// A save reads files too, and must not wait for itself.
    static IS_SAVING: Cell<bool> = const { Cell::new(false) };
}

/// Since the process began. They differ while a save is under way.
struct SaveCounts {
    started: u64,
    finished: u64,
}

/// Work on a thread of its own. Dropping it waits for the work, which is so never lost on quit and
/// never outlives the library's code.
pub(crate) struct BackgroundTask<T> {
    /// Whichever thread asks first does the work, so nobody waits for one that has not started.
    result: Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Clone + Send + Sync + 'static> BackgroundTask<T> {
    /// Starts `work`. Without threads, it is done before this returns.
    pub(crate) fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let work: Box<dyn FnOnce() -> T + Send> = Box::new(work);
        let result = Arc::new(LazyLock::new(work));
        let shared = result.clone();
        let spawn = || std::thread::Builder::new().spawn(move || _ = LazyLock::force(&shared));
        let thread = MAY_START_THREADS.then(spawn).and_then(Result::ok);
        if thread.is_none() {
            LazyLock::force(&result);
        }
        Self { result, thread }
    }

    /// Whether [`finish`](Self::finish) would return at once.
    pub(crate) fn is_done(&self) -> bool {
        LazyLock::get(&self.result).is_some()
    }

    /// Waits for the result.
    pub(crate) fn finish(self) -> T {
        LazyLock::force(&self.result).clone()
    }
}

impl<T> Drop for BackgroundTask<T> {
    fn drop(&mut self) {
        // A panic on the thread has been logged there.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Counts a save as under way until it is dropped.
pub(crate) struct PendingSave(());

impl PendingSave {
    /// Waits for the earlier saves, so that files are written in the order of their laps.
    pub(crate) fn begin() -> Self {
        wait_for_saves();
        counts().started += 1;
        Self(())
    }

    /// Does the saving, on whichever thread this is.
    pub(crate) fn perform<T>(self, save: impl FnOnce() -> T) -> T {
        IS_SAVING.set(true);
        save()
    }
}

impl Drop for PendingSave {
    fn drop(&mut self) {
        IS_SAVING.set(false);
        counts().finished += 1;
        SAVE_FINISHED.notify_all();
    }
}

/// Returns once no save is under way, so that a file read next has the latest lap.
pub(crate) fn wait_for_saves() {
    if !IS_SAVING.get() {
        drop(SAVE_FINISHED.wait_while(counts(), |it| it.finished < it.started));
    }
}

/// How many saves there have been, or `None` while one is under way.
pub(crate) fn finished_saves() -> Option<u64> {
    let counts = counts();
    (counts.finished == counts.started).then_some(counts.finished)
}

/// Two numbers cannot be left half changed, so a panic under the lock is no reason to refuse it.
fn counts() -> std::sync::MutexGuard<'static, SaveCounts> {
    SAVES.lock().unwrap_or_else(PoisonError::into_inner)
}
