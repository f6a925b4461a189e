//! Exact density-peak and reordering clustering: the engine of the `rhodelta` Python package.
//!
//! Build a [`Space`] from points or a distance matrix, then run [`autopeaks`] on its
//! [`graph`], or the stages in [`peaks`], [`reorder`] or [`topology`]. Work runs on the current rayon pool, and a [`Job`] lets
//! another thread watch or cancel it. Results do not depend on the number of threads.
//!
//! ```
//! use rhodelta_core::peaks::{self, Kernel};
//! use rhodelta_core::{Job, Metric, Space, Values};
//!
//! let job = Job::default();
//! let points = [0.0, 0.1, 0.2, 5.0, 5.1, 5.2];
//! let space = Space::from_points(Values::F64(&points), 1, Metric::Euclidean, &[], &job)?;
//! let found = peaks::dpc(&space, Kernel::Gaussian(0.2), None, &job)?;
//! let centers = peaks::top_centers(&found.density, &found.delta, &found.parent, 2)?;
//! let labels = peaks::follow_parents(&space, &found.parent, &centers, &job)?;
//! assert!(labels[0] == labels[2] && labels[2] != labels[3] && labels[3] == labels[5]);
//! # Ok::<(), rhodelta_core::Error>(())
//! ```

pub mod autopeaks;
mod error;
pub mod graph;
mod job;
mod memory;
pub mod peaks;
pub mod reorder;
mod search;
mod sets;
mod simd;
mod space;
mod sparse;
pub mod topology;

pub use error::{Error, Result};
pub use job::Job;
pub use search::{Backend, Neighbors};
pub use simd::instruction_set;
pub use space::{DIAGONAL_ROUNDING, Element, Layout, Metric, Space, Values};
pub use sparse::Rows;

/// Stands for "no point" among indices, and for noise among labels. As an `i32` it is -1.
pub const NONE: u32 = u32::MAX;

/// One more than the highest label that is not noise.
fn label_count(labels: &[u32]) -> usize {
    labels.iter().map(|label| label.wrapping_add(1) as usize).max().unwrap_or(0)
}

/// An integer that sorts as the float does.
#[inline(always)]
fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}
