//! The stages of DPCTF.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rhodelta_core::topology::{self, CMeans, MODES, Modes};

use crate::arrays::{Numbers, Owned, Reals, copied};
use crate::runner::{Runner, run};
use crate::space::{Neighbors, Space};

fn rows<'a>(values: &'a Reals) -> PyResult<&'a [Modes]> {
    match values.slice()?.as_chunks() {
        (rows, []) => Ok(rows),
        _ => Err(PyValueError::new_err(format!("a block has {MODES} columns"))),
    }
}

/// The radius graph.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Graph(topology::Graph);

#[pymethods]
impl Graph {
    #[new]
    fn new(
        runner: &Bound<Runner>,
        space: &Space,
        neighbors: &Neighbors,
        radius: f64,
        min_degree: usize,
    ) -> PyResult<Self> {
        run(runner, |job| topology::Graph::new(&space.inner, &neighbors.0, radius, min_degree, job))
            .map(Self)
    }

    /// The linked nodes, and where each node's links start.
    fn links(&self) -> PyResult<(Owned<i32>, Owned<i64>)> {
        let links = self.0.links();
        Ok((
            Owned(copied(&links.items, u32::cast_signed)?),
            Owned(copied(&links.starts, |start| start as i64)?),
        ))
    }

    fn components(&self, runner: &Bound<Runner>) -> PyResult<Numbers> {
        run(runner, |job| self.0.components(job)).map(Numbers)
    }

    fn points(&self) -> PyResult<Owned<i64>> {
        copied(self.0.points(), i64::from).map(Owned)
    }

    fn walks(
        &self,
        runner: &Bound<Runner>,
        starts: Numbers,
        length: usize,
        seed: u64,
    ) -> PyResult<Numbers> {
        run(runner, |job| self.0.walks(&starts.0, length, seed, job)).map(Numbers)
    }

    fn orthonormalize(
        &self,
        runner: &Bound<Runner>,
        block: Reals,
    ) -> PyResult<(Owned<f64>, Owned<f64>)> {
        let mut block = copied(rows(&block)?, |row| row)?;
        let overlaps = run(runner, |job| self.0.orthonormalize(&mut block, job))?;
        Ok((Owned(block.into_flattened()), Owned(overlaps.concat())))
    }

    fn smooth(
        &self,
        runner: &Bound<Runner>,
        block: Reals,
        rotation: Reals,
        edge: f64,
        steps: usize,
    ) -> PyResult<Owned<f64>> {
        let block = rows(&block)?;
        let rotation = rows(&rotation)?
            .try_into()
            .map_err(|_| PyValueError::new_err("the rotation must be square"))?;
        run(runner, |job| self.0.smooth(block, rotation, edge, steps, job))
            .map(|block| Owned(block.into_flattened()))
    }
}

/// Fuzzy c-means memberships.
#[pyfunction]
pub fn memberships(
    runner: &Bound<Runner>,
    features: Reals,
    dim: usize,
    centers: Numbers,
    fuzzifier: f64,
    tol: f64,
    max_iter: usize,
) -> PyResult<(Owned<f64>, usize)> {
    let (features, settings) = (features.slice()?, CMeans { fuzzifier, tol, max_iter });
    run(runner, |job| topology::memberships(features, dim, &centers.0, settings, job))
        .map(|(shares, updates)| (Owned(shares), updates))
}
