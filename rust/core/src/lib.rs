//! Exact density-peak and reordering clustering: the engine of the `rhodelta` Python package.
//!
//! Build a [`Space`] from points or a distance matrix, and a [`Data`] on it. Each of
//! [`autopeaks`], [`dpc`], [`insdpc`], [`dpctf`] and [`yacare`] then has a costly `fit`, whose
//! result has a cheap `cut`. Work runs on the current rayon pool, and a [`Job`] lets another thread
//! watch or cancel it. Results do not depend on the number of threads.
//!
//! ```
//! use rhodelta_core::{Centers, Data, Job, Metric, Options, Space, Values, dpc};
//!
//! let (job, points) = (&Job::default(), [0.0, 0.1, 0.2, 5.0, 5.1, 5.2]);
//! let space = Space::from_points(Values::F64(&points), 1, Metric::EUCLIDEAN, job)?;
//! let data = &Data::new(space, Options::default(), None, job)?;
//! let cut = &dpc::Cut { centers: Centers::Count(2), halo: false };
//! let fit = dpc::fit(data, &dpc::Params::default(), cut, job)?;
//! let labels = fit.cut(data, cut, job)?.clustering.labels;
//! assert!(labels[0] == labels[2] && labels[2] != labels[3] && labels[3] == labels[5]);
//! # Ok::<(), rhodelta_core::Error>(())
//! ```

pub mod autopeaks;
mod centers;
mod clustering;
mod decision;
pub mod dpc;
pub mod dpctf;
mod error;
mod graph;
mod guide;
pub mod insdpc;
mod job;
mod memory;
mod rows;
mod search;
mod sets;
mod simd;
mod space;
pub mod yacare;

use std::sync::OnceLock;

pub use centers::Centers;
pub use clustering::{Clustering, Size};
pub use decision::Peaks;
pub use error::{Error, Result};
pub use graph::{Data, NewPoints};
pub use guide::Guide;
pub use job::Job;
pub use rows::Rows;
pub use search::{Backend, Exact, Options, Search, Searcher};
pub use simd::instruction_set;
pub use space::{Csr, DIAGONAL_ROUNDING, Element, Layout, Metric, Prepared, Space, Values};

/// Stands for "no point" among indices, and for noise among labels. As an `i32` it is -1.
pub const NONE: u32 = u32::MAX;

/// One more than the highest label that is not noise.
fn label_count(labels: &[u32]) -> usize {
    labels.iter().map(|label| label.wrapping_add(1) as usize).max().unwrap_or(0)
}

/// The cell's value, which is built on first use.
fn built<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => build().map(|value| cell.get_or_init(|| value)),
    }
}

/// An integer that sorts as the float does.
#[inline(always)]
fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}
