//! DPC.

use pyo3::prelude::*;
use rhodelta_core::dpc::{self, Cut, Kernel, Outcome, Params};
use rhodelta_core::{Clustering, Guide};

use crate::arrays::{Numbers, Owned};
use crate::common::{self, Centers, Labels, Peaks};
use crate::data::{Data, New};
use crate::runner::Runner;
use crate::space::choose;

/// A fit, as it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Arrays {
    kernel: String,
    n_neighbors: usize,
    cutoff: f64,
    peaks: Peaks,
}

fn kernel_named(name: &str, k: usize) -> PyResult<Kernel> {
    choose(
        "kernel",
        name,
        [("gaussian", Kernel::Gaussian), ("cutoff", Kernel::Cutoff), ("knn", Kernel::Nearest(k))],
    )
}

/// Densities and their decision graph.
#[pyclass(frozen, module = "rhodelta._core", name = "DPC")]
pub struct Dpc(dpc::Fit);

#[pymethods]
impl Dpc {
    #[staticmethod]
    fn fit(
        runner: &Bound<Runner>,
        data: &Data,
        kernel: &str,
        k: usize,
        cutoff: Option<f64>,
        centers: Option<Centers>,
    ) -> PyResult<Self> {
        let params = Params { kernel: kernel_named(kernel, k)?, cutoff };
        let cut = Cut { centers: common::centers(centers), halo: false };
        data.run(runner, |data, job| dpc::fit(data, &params, &cut, job)).map(Self)
    }

    #[new]
    fn new(arrays: Arrays) -> PyResult<Self> {
        let kernel = kernel_named(&arrays.kernel, arrays.n_neighbors)?;
        Ok(Self(dpc::Fit {
            kernel,
            cutoff: arrays.cutoff,
            peaks: arrays.peaks.into(),
            guide: Guide::default(),
        }))
    }

    fn arrays(&self) -> PyResult<Arrays> {
        let (kernel, n_neighbors) = match self.0.kernel {
            Kernel::Gaussian => ("gaussian", 0),
            Kernel::Cutoff => ("cutoff", 0),
            Kernel::Nearest(k) => ("knn", k),
        };
        Ok(Arrays {
            kernel: kernel.into(),
            n_neighbors,
            cutoff: self.0.cutoff,
            peaks: Peaks::of(&self.0.peaks)?,
        })
    }

    /// The labels and centres, and the clusters' border densities.
    fn cut(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        centers: Option<Centers>,
        halo: bool,
    ) -> PyResult<(Labels, Owned<f64>)> {
        let cut = Cut { centers: common::centers(centers), halo };
        let found = data.run(runner, |data, job| self.0.cut(data, &cut, job))?;
        Ok((common::labels(found.clustering), Owned(found.borders)))
    }

    fn predict(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        labels: Numbers,
        borders: Owned<f64>,
        new: New,
    ) -> PyResult<Numbers> {
        let found = Outcome {
            clustering: Clustering { labels: labels.0, centers: Vec::new() },
            borders: borders.0,
        };
        data.run_with(runner, new, |data, new, job| self.0.predict(data, &found, new, job))
            .map(Numbers)
    }
}
