//! Points or a matrix, and the searches on them.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rhodelta_core::{self as core, Backend, Layout, Metric, Values};

use crate::arrays::{Floats, Numbers, Owned, Reals};
use crate::runner::{Runner, run};

/// The value that goes with a name.
pub fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name);
    found
        .map(|choice| choice.1)
        .ok_or_else(|| PyValueError::new_err(format!("unknown {what} {name:?}")))
}

/// A set of points and the distances between them.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Space {
    pub inner: core::Space<'static>,
    /// Keeps a borrowed matrix alive. Declared last, so that it is dropped last.
    _matrix: Option<Py<PyAny>>,
}

/// The nearest neighbours of every point of a space.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Neighbors(pub core::Neighbors);

#[pymethods]
impl Neighbors {
    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    fn first_twins(&self, runner: &Bound<Runner>, space: &Space) -> PyResult<Numbers> {
        run(runner, |_| self.0.first_twins(&space.inner)).map(Numbers)
    }

    fn reaches(&self, runner: &Bound<Runner>, space: &Space, k: usize) -> PyResult<Owned<f64>> {
        run(runner, |_| self.0.reaches(&space.inner, k)).map(Owned)
    }
}

#[pymethods]
impl Space {
    #[staticmethod]
    fn from_points(
        runner: &Bound<Runner>,
        values: Floats,
        dim: usize,
        metric: &str,
        settings: Reals,
        search: &str,
    ) -> PyResult<Self> {
        use {Backend::*, Metric::*};
        let metrics = [
            ("euclidean", Euclidean),
            ("manhattan", Manhattan),
            ("cosine", Cosine),
            ("rmsd", Rmsd),
        ];
        let metric = choose("metric", metric, &metrics)?;
        let backend = choose(
            "search",
            search,
            &[("auto", Auto), ("tree", Tree), ("scan", Scan), ("screen", Screen)],
        )?;
        let (values, settings) = (values.values()?, settings.slice()?);
        let space =
            run(runner, |job| core::Space::from_points(values, dim, metric, settings, job))?;
        Ok(Self { inner: space.with_backend(backend), _matrix: None })
    }

    #[staticmethod]
    fn from_matrix(runner: &Bound<Runner>, values: &Bound<PyAny>, layout: &str) -> PyResult<Self> {
        let layouts = [
            ("rows", Layout::Rows),
            ("columns", Layout::Columns),
            ("condensed", Layout::Condensed),
        ];
        let layout = choose("layout", layout, &layouts)?;
        let array: Floats = values.extract()?;
        // SAFETY: the space owns a reference to the array, and NumPy neither frees nor moves the
        // data of a referenced array. We only read it, and no bound depends on its contents.
        let borrowed =
            unsafe { std::mem::transmute::<Values<'_>, Values<'static>>(array.values()?) };
        let inner = run(runner, |job| core::Space::from_matrix(borrowed, layout, job))?;
        Ok(Self { inner, _matrix: Some(values.clone().unbind()) })
    }

    fn pairwise_distances<'py>(
        &self,
        runner: &Bound<'py, Runner>,
        condensed: bool,
        single: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, space) = (runner.py(), &self.inner);
        Ok(if single {
            run(runner, |job| space.pairwise_distances::<f32>(condensed, job))?
                .into_pyarray(py)
                .into_any()
        } else {
            run(runner, |job| space.pairwise_distances::<f64>(condensed, job))?
                .into_pyarray(py)
                .into_any()
        })
    }

    fn nearest_neighbors(
        &self,
        runner: &Bound<Runner>,
        k: usize,
    ) -> PyResult<(Owned<f64>, Owned<i64>)> {
        let (distances, indices) = run(runner, |job| self.inner.nearest_neighbors(k, job))?;
        Ok((Owned(distances), Owned(indices)))
    }

    fn neighbors(&self, runner: &Bound<Runner>, k: usize) -> PyResult<Neighbors> {
        run(runner, |job| self.inner.neighbors(k, job)).map(Neighbors)
    }

    fn nearest_to(&self, runner: &Bound<Runner>, values: Floats) -> PyResult<Numbers> {
        let values = values.values()?;
        run(runner, |job| self.inner.nearest_to(values, job)).map(Numbers)
    }
}
