//! The stages of the density-peak methods.

use pyo3::prelude::*;
use rhodelta_core::Rows;
use rhodelta_core::peaks::{self, Kernel, Peaks};

use crate::arrays::{Numbers, Owned, Reals, copied};
use crate::runner::{Runner, run};
use crate::space::{Neighbors, Space, choose};

/// Density, delta and parent.
pub type Decision = (Owned<f64>, Owned<f64>, Numbers);

pub fn decision(peaks: Peaks) -> Decision {
    (Owned(peaks.density), Owned(peaks.delta), Numbers(peaks.parent))
}

/// The distance within which a point has this many others, on average.
#[pyfunction]
pub fn distance_with_neighbors(
    runner: &Bound<Runner>,
    space: &Space,
    neighbors: f64,
) -> PyResult<f64> {
    run(runner, |job| peaks::distance_with_neighbors(&space.inner, neighbors, job))
}

/// DPC's decision graph.
#[pyfunction]
pub fn dpc(
    runner: &Bound<Runner>,
    space: &Space,
    kernel: &str,
    cutoff: f64,
    k: usize,
    neighbors: Option<&Neighbors>,
) -> PyResult<Decision> {
    let kernels = [
        ("gaussian", Kernel::Gaussian(cutoff)),
        ("cutoff", Kernel::Cutoff(cutoff)),
        ("knn", Kernel::Nearest(k)),
    ];
    let kernel = choose("kernel", kernel, &kernels)?;
    run(runner, |job| peaks::dpc(&space.inner, kernel, neighbors.map(|lists| &lists.0), job))
        .map(decision)
}

/// The points of largest density times delta.
#[pyfunction]
pub fn top_centers(
    runner: &Bound<Runner>,
    density: Reals,
    delta: Reals,
    parent: Numbers,
    count: usize,
) -> PyResult<Numbers> {
    let (density, delta) = (density.slice()?, delta.slice()?);
    run(runner, |_| peaks::top_centers(density, delta, &parent.0, count)).map(Numbers)
}

/// The point of largest density times delta in each cluster.
#[pyfunction]
pub fn best_of_each(
    runner: &Bound<Runner>,
    density: Reals,
    delta: Reals,
    labels: Numbers,
) -> PyResult<Numbers> {
    let (density, delta) = (density.slice()?, delta.slice()?);
    run(runner, |_| peaks::best_of_each(density, delta, &labels.0)).map(Numbers)
}

/// Labels handed down from the centres.
#[pyfunction]
pub fn follow_parents(
    runner: &Bound<Runner>,
    space: Option<&Space>,
    parent: Numbers,
    centers: Numbers,
) -> PyResult<Numbers> {
    let follow = |job: &_| match space {
        Some(space) => peaks::follow_parents(&space.inner, &parent.0, &centers.0, job),
        None => peaks::follow_links(&parent.0, &centers.0, job),
    };
    run(runner, follow).map(Numbers)
}

/// Which points lie in their cluster's halo.
#[pyfunction]
pub fn halo(
    runner: &Bound<Runner>,
    space: &Space,
    density: Reals,
    delta: Reals,
    labels: Numbers,
    cutoff: f64,
) -> PyResult<Owned<bool>> {
    let (density, delta) = (density.slice()?, delta.slice()?);
    run(runner, |job| peaks::halo(&space.inner, density, delta, &labels.0, cutoff, job)).map(Owned)
}

/// The three arrays of a CSR matrix: values, columns and row starts.
type Csr<T> = (Owned<T>, Owned<i32>, Owned<i64>);

fn csr<T>(columns: Rows<u32>, values: Vec<T>) -> PyResult<Csr<T>> {
    let starts = copied(&columns.starts, |start| start as i64)?;
    Ok((
        Owned(values),
        Owned(columns.items.into_iter().map(u32::cast_signed).collect()),
        Owned(starts),
    ))
}

/// Counts of shared neighbours.
#[pyfunction]
pub fn shared_neighbors(runner: &Bound<Runner>, space: &Space, k: usize) -> PyResult<Csr<i32>> {
    let (columns, counts) = run(runner, |job| peaks::shared_neighbors(&space.inner, k, job))?;
    csr(columns, counts.into_iter().map(u32::cast_signed).collect())
}

/// The Ins similarity.
#[pyfunction]
pub fn ins_similarity(runner: &Bound<Runner>, space: &Space, k: usize) -> PyResult<Csr<f64>> {
    let (columns, values) = run(runner, |job| peaks::ins_similarity(&space.inner, k, job))?;
    csr(columns, values)
}

/// What INSDPC knows about the points for one `k`.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Ins(peaks::Ins);

#[pymethods]
impl Ins {
    #[staticmethod]
    fn leading(
        runner: &Bound<Runner>,
        space: &Space,
        neighbors: &Neighbors,
        ks: Vec<usize>,
        needed: usize,
    ) -> PyResult<Vec<Self>> {
        let found =
            run(runner, |job| peaks::Ins::leading(&space.inner, &neighbors.0, &ks, needed, job))?;
        Ok(found.into_iter().map(Self).collect())
    }

    #[getter]
    fn k(&self) -> usize {
        self.0.k()
    }

    fn peaks(
        &self,
        runner: &Bound<Runner>,
        space: &Space,
        neighbors: &Neighbors,
    ) -> PyResult<Decision> {
        run(runner, |job| self.0.peaks(&space.inner, &neighbors.0, job)).map(decision)
    }

    fn assign(
        &self,
        runner: &Bound<Runner>,
        space: &Space,
        neighbors: &Neighbors,
        centers: Numbers,
    ) -> PyResult<Numbers> {
        run(runner, |job| self.0.assign(&space.inner, &neighbors.0, &centers.0, job)).map(Numbers)
    }
}
