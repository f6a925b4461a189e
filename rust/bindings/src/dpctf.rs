//! DPCTF.

use std::sync::Arc;

use pyo3::prelude::*;
use rhodelta_core::Guide;
use rhodelta_core::dpctf::{self, CMeans, Cut, Features};

use crate::arrays::{Numbers, Owned, Reals, copied};
use crate::common::{self, Centers, Labels, Peaks};
use crate::data::Data;
use crate::runner::{Runner, run};

/// The radius graph.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct Graph(dpctf::Graph);

#[pymethods]
impl Graph {
    #[new]
    fn new(
        runner: &Bound<Runner>,
        data: &Data,
        radius: Option<f64>,
        stable: bool,
    ) -> PyResult<Self> {
        data.run(runner, |data, job| dpctf::radius_graph(data, radius, stable, job)).map(Self)
    }

    #[getter]
    fn radius(&self) -> f64 {
        self.0.radius()
    }

    /// The linked nodes, and where each node's links start.
    fn links(&self) -> PyResult<(Owned<i32>, Owned<i64>)> {
        let links = self.0.links();
        Ok((
            Owned(copied(&links.items, u32::cast_signed)?),
            Owned(copied(&links.starts, |start| start as i64)?),
        ))
    }

    fn points(&self) -> PyResult<Numbers> {
        Numbers::of(self.0.points())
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
}

/// A fit, as it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Arrays {
    vectors: Owned<f64>,
    stable: bool,
    n_dimensions: Option<usize>,
    components: usize,
    appended: Option<Appended>,
}

#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Appended {
    embedding: Owned<f64>,
    cutoff: f64,
    peaks: Peaks,
}

/// The fuzzifier, the tolerance and the most updates.
type Settings = (f64, f64, usize);

/// Topological features, and the decision graph of the last cut.
#[pyclass(frozen, module = "rhodelta._core", name = "DPCTF")]
pub struct Dpctf(dpctf::Fit);

#[pymethods]
impl Dpctf {
    #[classattr]
    const MODES: usize = dpctf::MODES;

    /// Without `vectors` for the nodes, the features are the stable ones.
    #[staticmethod]
    fn fit(
        runner: &Bound<Runner>,
        data: &Data,
        graph: &Graph,
        vectors: Option<Reals>,
        seed: u64,
        count: Option<usize>,
    ) -> PyResult<Self> {
        let features = match &vectors {
            Some(vectors) => Features::Given(vectors.slice()?),
            None => Features::Stable { seed, count },
        };
        data.run(runner, |data, job| dpctf::fit(data, &graph.0, features, job)).map(Self)
    }

    #[new]
    fn new(arrays: Arrays) -> Self {
        let appended = arrays.appended.map(|Appended { embedding, cutoff, peaks }| {
            Arc::new(dpctf::Appended { embedding: embedding.0, cutoff, peaks: peaks.into() })
        });
        let Arrays { stable, n_dimensions: count, components, .. } = arrays;
        Self(dpctf::Fit {
            vectors: Arc::new(arrays.vectors.0),
            stable,
            count,
            components,
            appended,
            guide: Guide::default(),
        })
    }

    fn arrays(&self) -> PyResult<Arrays> {
        let dpctf::Fit { stable, count: n_dimensions, components, .. } = self.0;
        let stored = |last: &dpctf::Appended| -> PyResult<_> {
            Ok(Appended {
                embedding: Owned::of(&last.embedding)?,
                cutoff: last.cutoff,
                peaks: Peaks::of(&last.peaks)?,
            })
        };
        let appended = self.0.appended.as_deref().map(stored).transpose()?;
        Ok(Arrays {
            vectors: Owned::of(&self.0.vectors)?,
            stable,
            n_dimensions,
            components,
            appended,
        })
    }

    /// The fit after the cut, the labels and centres, the memberships, and their updates.
    fn cut(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        centers: Option<Centers>,
        fuzzy: bool,
        c_means: Settings,
    ) -> PyResult<(Self, Labels, Owned<f64>, usize)> {
        let ((fuzzifier, tol, max_iter), mut fit) = (c_means, self.0.clone());
        let cut = Cut {
            centers: common::centers(centers),
            fuzzy,
            c_means: CMeans { fuzzifier, tol, max_iter },
        };
        let found = data.run(runner, |data, job| fit.cut(data, &cut, job))?;
        Ok((Self(fit), common::labels(found.clustering), Owned(found.membership), found.updates))
    }
}
