//! The rows that a method clusters, and new points to compare with them.

use pyo3::prelude::*;
use rhodelta_core::autopeaks::Constants;
use rhodelta_core::{self as core, Csr, Job, NewPoints, Values, yacare};

use crate::arrays::{Floats, Input, Numbers, Reals};
use crate::runner::{Runner, run};
use crate::space::Space;

/// A CSR matrix: row starts, columns and values.
#[derive(FromPyObject)]
pub struct Sparse<'py>(Input<'py, i64>, Input<'py, i32>, Reals<'py>);

impl Sparse<'_> {
    pub fn csr(&self) -> PyResult<Csr<'_>> {
        Ok(Csr { starts: self.0.slice()?, columns: self.1.slice()?, values: self.2.slice()? })
    }
}

/// Features or distances.
#[derive(FromPyObject)]
pub enum New<'py> {
    Dense(Floats<'py>),
    Sparse(Sparse<'py>),
}

/// Rows with their copies found, and the neighbour lists searched so far.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Data {
    /// Detached: each call borrows `input` from NumPy anew.
    inner: core::Data<'static>,
    input: Option<Py<PyAny>>,
}

impl Data {
    /// Runs `work` while the input is borrowed.
    pub fn run<T: Send>(
        &self,
        runner: &Bound<Runner>,
        work: impl FnOnce(&core::Data, &Job) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let array: Option<Floats> =
            self.input.as_ref().map(|input| input.bind(runner.py()).extract()).transpose()?;
        let values = array.as_ref().map_or(Ok(Values::F64(&[])), Floats::values)?;
        run(runner, |job| work(&self.inner.attach(values)?, job))
    }

    /// The same, with some new points.
    pub fn run_with<T: Send>(
        &self,
        runner: &Bound<Runner>,
        new: New,
        work: impl FnOnce(&core::Data, &NewPoints, &Job) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let new = match &new {
            New::Dense(array) => Ok(array.values()?),
            New::Sparse(sparse) => Err(sparse.csr()?),
        };
        self.run(runner, |data, job| {
            let new = new.map_or_else(
                |graph| data.new_sparse_points(graph, job),
                |values| data.new_points(values, job),
            )?;
            work(data, &new, job)
        })
    }
}

#[pymethods]
impl Data {
    #[new]
    fn new(
        runner: &Bound<Runner>,
        space: &Space,
        search: &str,
        weights: Option<Reals>,
    ) -> PyResult<Self> {
        let weights = weights.as_ref().map(Input::slice).transpose()?;
        let options = space.options(search)?;
        let inner = space
            .run(runner, |rows, job| Ok(core::Data::new(rows, options, weights, job)?.detach()))?;
        Ok(Self { inner, input: Some(space.input.clone_ref(runner.py())) })
    }

    #[staticmethod]
    fn from_graph(runner: &Bound<Runner>, graph: Sparse, weights: Option<Reals>) -> PyResult<Self> {
        let (graph, weights) = (graph.csr()?, weights.as_ref().map(Input::slice).transpose()?);
        let length = Constants::TUNED.list_length();
        Ok(Self {
            inner: run(runner, |job| core::Data::from_graph(graph, length, weights, job))?,
            input: None,
        })
    }

    #[getter]
    fn is_approximate(&self) -> bool {
        self.inner.is_approximate()
    }

    fn nearest_labels(
        &self,
        runner: &Bound<Runner>,
        labels: Numbers,
        new: New,
    ) -> PyResult<Numbers> {
        self.run_with(runner, new, |data, new, job| data.nearest_labels(&labels.0, new, job))
            .map(Numbers)
    }

    fn chain(&self, runner: &Bound<Runner>, start: u32) -> PyResult<Numbers> {
        self.run(runner, |data, job| yacare::chain(data, start, job)).map(Numbers)
    }
}
