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
/// Wakes all who wait whenever `finished` has gone up.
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

/// Work on a thread of its own.
///
/// Dropping it waits for the work. So the work is not lost when the game quits, and the thread
/// never outlives the library's code.
pub(crate) struct BackgroundTask<T> {
    /// Whichever thread asks first does the work, so nobody waits for one that has not started.
    result: Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>,
    /// `None` if no thread could be started, and the work has been done in its place.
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

    /// Waits for the result. It panics if the work did.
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
///
/// Make it before the save's thread is started, and move it there. A read in the very next line
/// then waits, even if the thread has not begun.
pub(crate) struct PendingSave(());

impl PendingSave {
    /// Waits for the earlier saves, so that files are written in the order of their laps.
    pub(crate) fn begin() -> Self {
        wait_for_saves();
        counts().started += 1;
        Self(())
    }

    /// Runs `save` on whichever thread this is, and then counts the save as finished. Files that
    /// `save` reads do not wait for it.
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

/// How many saves there have been, or `None` while one is under way. It does not wait, so a caller
/// can poll it to learn that files may have changed.
pub(crate) fn finished_saves() -> Option<u64> {
    let counts = counts();
    (counts.finished == counts.started).then_some(counts.finished)
}

/// Locks the counts. Two numbers cannot be left half changed, so a poisoned lock is taken all the
/// same.
fn counts() -> std::sync::MutexGuard<'static, SaveCounts> {
    SAVES.lock().unwrap_or_else(PoisonError::into_inner)
}
