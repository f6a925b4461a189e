//! Progress and cancellation of one call.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::{Error, Result};

/// Lets another thread watch or stop a running call.
#[derive(Debug, Default)]
pub struct Job {
    cancelled: AtomicBool,
    stage: Mutex<(&'static str, usize)>,
    done: AtomicUsize,
}

impl Job {
    /// Makes the call return [`Error::Cancelled`] at its next check.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The running stage's name, its finished steps and its total steps.
    pub fn progress(&self) -> (&'static str, usize, usize) {
        let (name, total) = *self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        (name, self.done.load(Relaxed).min(total), total)
    }

    pub(crate) fn begin(&self, name: &'static str, total: usize) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = (name, total);
        self.done.store(0, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Runs a stage of parallel tasks, handed out in order, with one `scratch` per thread.
    pub(crate) fn for_each<T: Send, S>(
        &self,
        name: &'static str,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        scratch: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.begin(name, tasks.len());
        self.share(tasks, scratch, |scratch, task| {
            work(scratch, task)?;
            self.advance(1)
        })
    }

    /// Like [`Job::for_each`], inside a stage that reports its own progress.
    pub(crate) fn share<T: Send, S>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        scratch: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let workers = rayon::current_num_threads().min(tasks.len());
        let queue = Mutex::new(tasks);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = || {
            let mut scratch = scratch()?;
            while let Some(task) = next() {
                self.check()?;
                work(&mut scratch, task)?;
            }
            Ok(())
        };
        (0..workers).into_par_iter().try_for_each(|_| {
            // After one failure the other workers should find nothing left to do.
            drain().inspect_err(|_| while next().is_some() {})
        })
    }
}

/// The scratch of tasks that need none.
pub(crate) fn no_scratch() -> Result<()> {
    Ok(())
}

/// Cuts `0..len` into consecutive ranges of `size`.
pub(crate) fn spans(
    len: usize,
    size: usize,
) -> impl ExactSizeIterator<Item = std::ops::Range<usize>> + DoubleEndedIterator + Send {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}
