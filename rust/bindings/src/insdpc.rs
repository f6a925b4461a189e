//! INSDPC.

use pyo3::prelude::*;
use rhodelta_core::insdpc::{self, Params};

use crate::common::{self, Centers, Labels, Peaks};
use crate::data::Data;
use crate::runner::Runner;

/// A fit, as it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Arrays {
    n_neighbors: usize,
    distinct: bool,
    peaks: Peaks,
}

#[derive(FromPyObject)]
enum K {
    Given(usize),
    BestOf(Vec<usize>),
}

/// The densities for one k, and their decision graph.
#[pyclass(frozen, module = "rhodelta._core", name = "INSDPC")]
pub struct Insdpc(insdpc::Fit);

#[pymethods]
impl Insdpc {
    #[classattr]
    const CANDIDATES: [usize; 6] = insdpc::CANDIDATES;

    #[staticmethod]
    fn fit(runner: &Bound<Runner>, data: &Data, k: K, centers: Option<Centers>) -> PyResult<Self> {
        let params = match k {
            K::Given(k) => Params::Given(k),
            K::BestOf(ks) => Params::BestOf(ks),
        };
        data.run(runner, |data, job| insdpc::fit(data, &params, &common::centers(centers), job))
            .map(Self)
    }

    #[staticmethod]
    fn score(
        runner: &Bound<Runner>,
        data: &Data,
        k: usize,
        centers: Option<Centers>,
    ) -> PyResult<f64> {
        data.run(runner, |data, job| insdpc::score(data, k, &common::centers(centers), job))
    }

    #[new]
    fn new(arrays: Arrays) -> Self {
        Self(insdpc::Fit::restore(arrays.n_neighbors, arrays.distinct, arrays.peaks.into()))
    }

    fn arrays(&self) -> PyResult<Arrays> {
        Ok(Arrays {
            n_neighbors: self.0.k,
            distinct: self.0.distinct,
            peaks: Peaks::of(&self.0.peaks)?,
        })
    }

    fn cut(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        centers: Option<Centers>,
    ) -> PyResult<Labels> {
        data.run(runner, |data, job| self.0.cut(data, &common::centers(centers), job))
            .map(common::labels)
    }
}
