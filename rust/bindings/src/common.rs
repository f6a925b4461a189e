//! The arguments and results that several methods have.

use pyo3::prelude::*;
use rhodelta_core::{self as core, Clustering};

use crate::arrays::{Numbers, Owned};

/// Labels and centres.
pub type Labels = (Numbers, Numbers);

pub fn labels(Clustering { labels, centers }: Clustering) -> Labels {
    (Numbers(labels), Numbers(centers))
}

/// A decision graph, as it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Peaks {
    density: Owned<f64>,
    delta: Owned<f64>,
    parent: Numbers,
}

impl Peaks {
    pub fn of(peaks: &core::Peaks) -> PyResult<Self> {
        Ok(Self {
            density: Owned::of(&peaks.density)?,
            delta: Owned::of(&peaks.delta)?,
            parent: Numbers::of(&peaks.parent)?,
        })
    }
}

impl From<Peaks> for core::Peaks {
    fn from(peaks: Peaks) -> Self {
        Self { density: peaks.density.0, delta: peaks.delta.0, parent: peaks.parent.0 }
    }
}

/// Rows, a count, or the least density and delta.
#[derive(FromPyObject)]
pub enum Centers {
    Given(Numbers),
    Count(usize),
    Thresholds(f64, f64),
}

pub fn centers(centers: Option<Centers>) -> core::Centers {
    match centers {
        None => core::Centers::Auto,
        Some(Centers::Given(rows)) => core::Centers::Given(rows.0),
        Some(Centers::Count(count)) => core::Centers::Count(count),
        Some(Centers::Thresholds(density, delta)) => core::Centers::Thresholds { density, delta },
    }
}

/// A count or a share.
#[derive(FromPyObject)]
pub enum Size {
    Count(usize),
    Share(f64),
}

impl From<Size> for core::Size {
    fn from(size: Size) -> Self {
        match size {
            Size::Count(count) => Self::Count(count),
            Size::Share(share) => Self::Share(share),
        }
    }
}
