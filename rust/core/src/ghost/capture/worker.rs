//! Feeds a capture, on a thread of its own if asked to: fitting a level's curves costs more than
//! reading the level.
//!
//! The game's thread gathers changes into batches. Whichever thread holds the capture applies all
//! that wait, so taking a clip never waits for a thread that has yet to wake.

use std::collections::VecDeque;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::session::GhostCapture;
use super::writer::CaptureChange;
use crate::ghost::Ghost;
use crate::{Error, Result};

/// Waking a thread costs about as much as a sample of a small level, so samples go in groups.
const SAMPLES_PER_BATCH: usize = 8;

/// A group is sent early with this many changes, or a clip that is taken would have to wait for them all.
const CHANGES_PER_BATCH: usize = 1024;

/// With this many batches waiting, the game runs faster than the thread, and lends a hand.
const MOST_BATCHES: usize = 64;

/// What the two threads share.
#[derive(Debug)]
struct SharedCapture {
    /// `None` once it has been taken. Whoever holds this lock takes batches, so they stay in order.
    capture: Mutex<Option<GhostCapture>>,
    /// Those that wait, the oldest first.
    batches: Mutex<VecDeque<Vec<CaptureChange>>>,
    /// The first that a change has caused. Later changes are dropped.
    error: Mutex<Option<Error>>,
}

/// A [`GhostCapture`] with its queue of changes.
#[derive(Debug)]
pub struct CaptureWorker {
    shared: Arc<SharedCapture>,
    /// Wakes the thread, which ends when this is dropped.
    waker: Option<SyncSender<()>>,
    /// The changes that have not been queued yet.
    batch: Vec<CaptureChange>,
    samples_in_batch: usize,
    /// Counted here, as the capture may lag.
    elapsed: f64,
}

impl CaptureWorker {
    /// Applies each change as it comes, until [`Self::start_thread`].
    pub fn new(capture: GhostCapture) -> Self {
        Self {
            shared: Arc::new(SharedCapture {
                capture: Mutex::new(Some(capture)),
                batches: Mutex::default(),
                error: Mutex::default(),
            }),
            waker: None,
            batch: Vec::new(),
            samples_in_batch: 0,
            elapsed: 0.0,
        }
    }

    /// Leaves the changes to a thread from here on. Where none can be started, nothing changes.
    pub fn start_thread(&mut self) {
        let ((waker, wakes), shared) = (sync_channel(1), self.shared.clone());
        let work = move || wakes.iter().for_each(|()| drop(shared.catch_up()));
        let builder = std::thread::Builder::new().name("ghost capture".into());
        if builder.spawn(work).is_ok() {
            self.waker = Some(waker);
        }
    }

    /// Takes changes. With a thread, an error comes a few samples after the change that caused it;
    /// the capture ends at that change all the same.
    pub fn push(&mut self, changes: impl IntoIterator<Item = CaptureChange>) -> Result<()> {
        let Some(waker) = &self.waker else {
            let mut capture = lock(&self.shared.capture);
            let Some(capture) = capture.as_mut() else {
                return Ok(());
            };
            let result = changes
                .into_iter()
                .try_for_each(|change| change.apply(capture));
            self.elapsed = capture.elapsed();
            return result;
        };
        for change in changes {
            if let CaptureChange::Sample(delta) = change {
                self.elapsed += delta;
                self.samples_in_batch += 1;
            } else if let CaptureChange::CutBack(seconds) = change {
                self.elapsed = (self.elapsed - seconds).max(0.0);
            }
            self.batch.push(change);
        }
        if self.samples_in_batch < SAMPLES_PER_BATCH && self.batch.len() < CHANGES_PER_BATCH {
            return Ok(());
        }
        let waker = waker.clone();
        if self.queue_batch() > MOST_BATCHES {
            drop(self.shared.catch_up());
        }
        // A full channel means that the thread is about to wake anyway.
        _ = waker.try_send(());
        lock(&self.shared.error).clone().map_or(Ok(()), Err)
    }

    /// Seconds of game time up to the last sample that was pushed.
    pub fn elapsed(&self) -> f64 {
        self.elapsed
    }

    /// [`GhostCapture::clip`], with every change so far.
    pub fn clip(&mut self, seconds: f64) -> Option<Result<Ghost>> {
        self.queue_batch();
        self.shared
            .catch_up()
            .as_ref()
            .map(|capture| capture.clip(seconds))
    }

    /// The capture, with every change so far.
    pub fn into_capture(mut self) -> Option<GhostCapture> {
        self.queue_batch();
        self.shared.catch_up().take()
    }

    /// Returns how many batches wait.
    fn queue_batch(&mut self) -> usize {
        let next = Vec::with_capacity(self.batch.len());
        self.samples_in_batch = 0;
        let mut batches = lock(&self.shared.batches);
        batches.push_back(std::mem::replace(&mut self.batch, next));
        batches.len()
    }
}

impl SharedCapture {
    /// Applies every batch that waits, and returns the capture still locked.
    fn catch_up(&self) -> MutexGuard<'_, Option<GhostCapture>> {
        let mut guard = lock(&self.capture);
        let next = || lock(&self.batches).pop_front();
        while let Some(batch) = next() {
            // After an error the batches are still taken, and dropped.
            if let Some(capture) = guard.as_mut()
                && lock(&self.error).is_none()
                && let Err(error) = batch
                    .into_iter()
                    .try_for_each(|change| change.apply(capture))
            {
                *lock(&self.error) = Some(error);
            }
        }
        guard
    }
}

/// A panic on the other thread has been logged there, and leaves a capture that can still be
/// finished.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
