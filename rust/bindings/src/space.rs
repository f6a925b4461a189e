//! Points or a matrix, and the functions of those alone.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rhodelta_core::{
    self as core, Backend, Job, Layout, Metric, Options, Rows, Search, Searcher, Values, insdpc,
    yacare,
};

use crate::arrays::{Floats, Numbers, Owned, copied};
use crate::data::Sparse;
use crate::runner::{Runner, run};

/// The value that goes with a name.
pub fn choose<T>(
    what: &str,
    name: &str,
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> PyResult<T> {
    let found = choices.into_iter().find(|choice| choice.0 == name);
    found
        .map(|choice| choice.1)
        .ok_or_else(|| PyValueError::new_err(format!("unknown {what} {name:?}")))
}

fn metric_named(name: &str, settings: Vec<f64>) -> PyResult<Metric> {
    let metrics = [
        ("euclidean", Metric::Euclidean { periods: settings.clone() }),
        ("manhattan", Metric::Manhattan { periods: settings.clone() }),
        ("cosine", Metric::Cosine),
        ("correlation", Metric::Correlation),
        ("haversine", Metric::Haversine),
        ("jaccard", Metric::Jaccard),
        ("hamming", Metric::Hamming),
        ("rmsd", Metric::Rmsd { atom_weights: settings }),
    ];
    choose("metric", name, metrics)
}

fn backend_named(name: &str) -> PyResult<Backend> {
    use Backend::*;
    choose("search", name, [("auto", Auto), ("tree", Tree), ("scan", Scan), ("screen", Screen)])
}

/// A set of points and the distances between them.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Space {
    /// Detached: each call borrows `input` from NumPy anew.
    inner: core::Space<'static>,
    backend: Backend,
    pub input: Py<PyAny>,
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

impl Space {
    fn new(
        runner: &Bound<Runner>,
        input: &Bound<PyAny>,
        backend: Backend,
        make: impl for<'a> FnOnce(Values<'a>, &Job) -> core::Result<core::Space<'a>> + Send,
    ) -> PyResult<Self> {
        let array: Floats = input.extract()?;
        let values = array.values()?;
        let space = run(runner, |job| make(values, job))?;
        Ok(Self { inner: space.detach(), backend, input: input.clone().unbind() })
    }

    pub fn options(&self, search: &str) -> PyResult<Options> {
        let searches = [
            ("exact", Search::Exact),
            ("auto", Search::Auto),
            ("approximate", Search::Approximate),
        ];
        Ok(Options { search: choose("search", search, searches)?, backend: self.backend })
    }

    /// Runs `work` with a searcher in this space.
    fn search<T: Send>(
        &self,
        runner: &Bound<Runner>,
        search: &str,
        work: impl FnOnce(Searcher, &Job) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let options = self.options(search)?;
        self.run(runner, |space, job| work(Searcher::new(space, options, job)?, job))
    }

    /// Runs `work` while the input is borrowed.
    pub fn run<T: Send>(
        &self,
        runner: &Bound<Runner>,
        work: impl FnOnce(core::Space, &Job) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let array: Floats = self.input.bind(runner.py()).extract()?;
        let values = array.values()?;
        run(runner, |job| work(self.inner.attach(values)?, job))
    }
}

#[pymethods]
impl Space {
    /// `settings` holds the periods or the atoms' weights, if there are any.
    #[staticmethod]
    fn from_points(
        runner: &Bound<Runner>,
        values: &Bound<PyAny>,
        dim: usize,
        metric: &str,
        settings: Owned<f64>,
        backend: &str,
    ) -> PyResult<Self> {
        let metric = metric_named(metric, settings.0)?;
        Self::new(runner, values, backend_named(backend)?, |values, job| {
            core::Space::from_points(values, dim, metric, job)
        })
    }

    #[staticmethod]
    fn from_sparse(
        runner: &Bound<Runner>,
        rows: Sparse,
        dim: usize,
        metric: &str,
        backend: &str,
    ) -> PyResult<Self> {
        let (rows, metric) = (rows.csr()?, metric_named(metric, Vec::new())?);
        // The space holds its own entries.
        let nothing = Vec::<f64>::new().into_pyarray(runner.py());
        Self::new(runner, &nothing, backend_named(backend)?, |_, job| {
            core::Space::from_sparse(rows, dim, metric, job)
        })
    }

    #[staticmethod]
    fn from_matrix(runner: &Bound<Runner>, values: &Bound<PyAny>, layout: &str) -> PyResult<Self> {
        let layouts = [
            ("rows", Layout::Rows),
            ("columns", Layout::Columns),
            ("condensed", Layout::Condensed),
        ];
        let layout = choose("layout", layout, layouts)?;
        Self::new(runner, values, Backend::Auto, |values, job| {
            core::Space::from_matrix(values, layout, job)
        })
    }

    fn pairwise_distances<'py>(
        &self,
        runner: &Bound<'py, Runner>,
        condensed: bool,
        single: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = runner.py();
        Ok(if single {
            self.run(runner, |space, job| space.pairwise_distances::<f32>(condensed, job))?
                .into_pyarray(py)
                .into_any()
        } else {
            self.run(runner, |space, job| space.pairwise_distances::<f64>(condensed, job))?
                .into_pyarray(py)
                .into_any()
        })
    }

    fn nearest_neighbors(
        &self,
        runner: &Bound<Runner>,
        k: usize,
        search: &str,
    ) -> PyResult<(Owned<f64>, Owned<i64>)> {
        let (distances, indices) =
            self.search(runner, search, |space, job| space.nearest_neighbors(k, job))?;
        Ok((Owned(distances), Owned(indices)))
    }

    /// The exact nearest of our points to each new one.
    fn nearest_to(
        &self,
        runner: &Bound<Runner>,
        new: Floats,
        k: usize,
    ) -> PyResult<(Owned<f64>, Owned<i64>)> {
        let new = new.values()?;
        let (distances, indices) =
            self.search(runner, "exact", |space, job| space.nearest_to(new, k, job))?;
        Ok((Owned(distances), Owned(indices)))
    }

    fn hashes(&self, runner: &Bound<Runner>) -> PyResult<Owned<u64>> {
        self.run(runner, |space, _| space.hashes()).map(Owned)
    }

    fn shared_neighbors(&self, runner: &Bound<Runner>, k: usize) -> PyResult<Csr<i32>> {
        let (columns, counts) =
            self.search(runner, "exact", |space, job| insdpc::shared_neighbors(&space, k, job))?;
        csr(columns, counts.into_iter().map(u32::cast_signed).collect())
    }

    fn ins_similarity(&self, runner: &Bound<Runner>, k: usize) -> PyResult<Csr<f64>> {
        let (columns, values) =
            self.search(runner, "exact", |space, job| insdpc::ins_similarity(&space, k, job))?;
        csr(columns, values)
    }

    fn stencil(
        &self,
        runner: &Bound<Runner>,
        order: Numbers,
        width: usize,
    ) -> PyResult<Owned<f64>> {
        self.run(runner, |space, job| yacare::stencil(&space, &order.0, width, job)).map(Owned)
    }

    /// The means and deviations of the distances within and between clusters.
    fn between(
        &self,
        runner: &Bound<Runner>,
        labels: Numbers,
    ) -> PyResult<(Owned<f64>, Owned<f64>)> {
        let found = self.run(runner, |space, job| yacare::between(&space, &labels.0, job))?;
        Ok((Owned(found.means), Owned(found.deviations)))
    }
}
