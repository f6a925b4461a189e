//! The stages of YACARE.

use pyo3::prelude::*;
use rhodelta_core::reorder::{self, Sweep};

use crate::arrays::{Numbers, Owned, Reals};
use crate::runner::{Runner, run};
use crate::space::{Neighbors, Space};

/// The length of neighbour lists that makes this many chains cheapest.
#[pyfunction]
pub fn list_length(runner: &Bound<Runner>, space: &Space, chains: usize) -> PyResult<usize> {
    run(runner, |job| reorder::list_length(&space.inner, chains, job))
}

/// The nearest-neighbour chain.
#[pyfunction]
pub fn chain(
    runner: &Bound<Runner>,
    space: &Space,
    neighbors: &Neighbors,
    start: u32,
) -> PyResult<Numbers> {
    run(runner, |job| reorder::chain(&space.inner, &neighbors.0, start, job)).map(Numbers)
}

/// Δd along an ordering.
#[pyfunction]
pub fn stencil(
    runner: &Bound<Runner>,
    space: &Space,
    order: Numbers,
    width: usize,
) -> PyResult<Owned<f64>> {
    run(runner, |job| reorder::stencil(&space.inner, &order.0, width, job)).map(Owned)
}

/// The integral of Δd for each start.
#[pyfunction]
pub fn start_integrals(
    runner: &Bound<Runner>,
    space: &Space,
    neighbors: &Neighbors,
    starts: Numbers,
    width: usize,
) -> PyResult<Owned<f64>> {
    run(runner, |job| reorder::start_integrals(&space.inner, &neighbors.0, &starts.0, width, job))
        .map(Owned)
}

/// The paper's two criteria at each cut-off, and the unit of length they are measured in.
#[pyfunction]
pub fn variance_scores(
    runner: &Bound<Runner>,
    space: &Space,
    order: Numbers,
    stencil: Reals,
    cutoffs: Reals,
    min_size: usize,
) -> PyResult<(Owned<f64>, f64)> {
    let (stencil, cutoffs) = (stencil.slice()?, cutoffs.slice()?);
    let (scores, unit) = run(runner, |job| {
        Sweep::new(&order.0, stencil, cutoffs, min_size)?.variance_scores(&space.inner, job)
    })?;
    Ok((Owned(scores.into_flattened()), unit))
}

/// How well the runs at each cut-off recover the labels.
#[pyfunction]
pub fn agreement_scores(
    runner: &Bound<Runner>,
    labels: Numbers,
    order: Numbers,
    stencil: Reals,
    cutoffs: Reals,
    min_size: usize,
) -> PyResult<Owned<f64>> {
    let (stencil, cutoffs) = (stencil.slice()?, cutoffs.slice()?);
    run(runner, |job| Sweep::new(&order.0, stencil, cutoffs, min_size)?.agreement(&labels.0, job))
        .map(Owned)
}

/// The means and deviations of the distances within and between clusters.
#[pyfunction]
pub fn between(
    runner: &Bound<Runner>,
    space: &Space,
    labels: Numbers,
) -> PyResult<(Owned<f64>, Owned<f64>)> {
    let found = run(runner, |job| reorder::between(&space.inner, &labels.0, job))?;
    Ok((Owned(found.means), Owned(found.deviations)))
}

/// The medoid of some points.
#[pyfunction]
pub fn medoid(runner: &Bound<Runner>, space: &Space, indices: Numbers) -> PyResult<u32> {
    run(runner, |job| reorder::medoid(&space.inner, &indices.0, job))
}

/// Clusters before their expansion.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Cores(reorder::Cores);

#[pymethods]
impl Cores {
    #[new]
    fn new(
        runner: &Bound<Runner>,
        space: &Space,
        neighbors: &Neighbors,
        labels: Numbers,
    ) -> PyResult<Self> {
        run(runner, |job| reorder::Cores::new(&space.inner, &neighbors.0, &labels.0, job)).map(Self)
    }

    /// The final labels and their medoids.
    fn expand(
        &self,
        runner: &Bound<Runner>,
        space: &Space,
        beta: Option<f64>,
    ) -> PyResult<(Numbers, Numbers)> {
        let (labels, medoids) = run(runner, |job| self.0.expand(&space.inner, beta, job))?;
        Ok((Numbers(labels), Numbers(medoids)))
    }
}
