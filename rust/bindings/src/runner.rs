//! Runs engine calls on our own threads, while the caller's thread watches for Ctrl-C.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rhodelta_core::{Error, Job};

const POLL: Duration = Duration::from_millis(50);
const IDLE_POOLS: usize = 4;

/// Pools not in use, and the process that made them.
///
/// Each call has a pool to itself, so that it never waits behind another thread's work.
static IDLE: Mutex<(u32, Vec<ThreadPool>)> = Mutex::new((0, Vec::new()));

/// Asks for the GIL so that the lock is never held during a `fork` from Python.
fn idle_pools(_: Python) -> MutexGuard<'static, (u32, Vec<ThreadPool>)> {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    if idle.0 != std::process::id() {
        // The threads of a parent's pools do not exist here, so the pools cannot even be dropped.
        std::mem::forget(std::mem::replace(&mut *idle, (std::process::id(), Vec::new())));
    }
    idle
}

/// A number of threads, and a function to tell `(stage, done, total)` now and then.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Runner {
    threads: usize,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Runner {
    #[new]
    #[pyo3(signature = (threads, progress=None))]
    fn new(threads: usize, progress: Option<Py<PyAny>>) -> Self {
        // Far more threads than cores only cost memory.
        let threads = if threads > 16 { threads.min(available_cores().max(16)) } else { threads };
        Self { threads: threads.max(1), progress }
    }
}

/// Runs `work` without the GIL.
pub fn run<T: Send>(
    runner: &Bound<Runner>,
    work: impl FnOnce(&Job) -> rhodelta_core::Result<T> + Send,
) -> PyResult<T> {
    let mut result = None;
    let mut work = Some(work);
    // Only this thin layer is compiled anew for each call.
    runner.get().supervise(runner.py(), &mut |job| result = work.take().map(|work| work(job)))?;
    result.unwrap_or(Err(Error::Cancelled)).map_err(exception)
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(_) => PyValueError::new_err(error.to_string()),
        Error::OutOfMemory(_) => PyMemoryError::new_err(error.to_string()),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

fn panicked(payload: &(dyn Any + Send)) -> PyErr {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let message = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    PyRuntimeError::new_err(format!("internal error in rhodelta; please report it: {message}"))
}

/// Panics on a worker thread, so that tests can see what a caller would.
#[pyfunction]
pub fn panic_with(runner: &Bound<Runner>, message: &str) -> PyResult<()> {
    run(runner, |_| panic!("{message}"))
}

impl Runner {
    fn take_pool(&self, py: Python) -> PyResult<ThreadPool> {
        let pools = &mut idle_pools(py).1;
        if let Some(found) =
            pools.iter().position(|pool| pool.current_num_threads() == self.threads)
        {
            return Ok(pools.remove(found));
        }
        let builder = ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .thread_name(|i| format!("rhodelta-{i}"));
        builder.build().map_err(|error| {
            PyMemoryError::new_err(format!(
                "unable to start {} threads with 2 MiB each: {error}",
                self.threads
            ))
        })
    }

    fn poll(&self, job: &Job) -> PyResult<()> {
        Python::attach(|py| {
            py.check_signals()?;
            self.progress
                .as_ref()
                .map_or(Ok(()), |report| report.call1(py, job.progress()).map(drop))
        })
    }

    fn supervise(&self, py: Python, work: &mut (dyn FnMut(&Job) + Send)) -> PyResult<()> {
        let (pool, job) = (self.take_pool(py)?, &Job::default());
        let outcome = py.detach(|| {
            let (finished, waiting) = channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| {
                    drop(finished.send(catch_unwind(AssertUnwindSafe(|| work(job)))))
                });
                loop {
                    match waiting.recv_timeout(POLL) {
                        Ok(Ok(())) => return Ok(()),
                        Err(RecvTimeoutError::Timeout) => {
                            self.poll(job).inspect_err(|_| job.cancel())?
                        }
                        Ok(Err(payload)) => return Err(panicked(&*payload)),
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(panicked(&"the work was dropped"));
                        }
                    }
                }
            })
        });
        let pools = &mut idle_pools(py).1;
        pools.push(pool);
        if pools.len() > IDLE_POOLS {
            pools.remove(0);
        }
        outcome
    }
}

/// The cores this process may use, given its affinity and any container quota.
#[pyfunction]
pub fn available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The SIMD instruction set in use.
#[pyfunction]
pub fn instruction_set() -> &'static str {
    rhodelta_core::instruction_set()
}
