//! YACARE.

use pyo3::prelude::*;
use rhodelta_core::yacare::{self, Criterion, MergeOrder};

use crate::arrays::{Numbers, Owned};
use crate::common::{self, Labels, Size};
use crate::data::{Data, New};
use crate::runner::Runner;
use crate::space::choose;

/// A fit, as it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Arrays {
    ordering: Numbers,
    stencil: Owned<f64>,
    width: usize,
    distinct: bool,
}

#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Limits {
    gaps: Owned<f64>,
    medoids: Numbers,
    reaches: Owned<f64>,
}

#[derive(IntoPyObject)]
struct Outcome {
    clusters: Labels,
    cutoffs: Owned<f64>,
    scores: Owned<f64>,
    cutoff: f64,
    min_size: usize,
    runs: Numbers,
    groups: Vec<Vec<u32>>,
    limits: Limits,
}

#[derive(FromPyObject)]
enum Starts {
    Rows(Numbers),
    Even(usize),
    Named(String),
}

#[derive(FromPyObject)]
enum Merge {
    Alpha(f64),
    Groups(Vec<Vec<u32>>),
}

/// Without a `merge`, it is automatic.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Cut {
    min_size: Option<Size>,
    criterion: String,
    cutoff: Option<f64>,
    cutoff_floor: f64,
    merge: Option<Merge>,
    merge_order: String,
    expand: Option<f64>,
}

impl Cut {
    fn read(self) -> PyResult<yacare::Cut> {
        let criteria = [
            ("auto", Criterion::Agreement),
            ("size_over_variance", Criterion::SizeOverVariance),
            ("inverse_variance", Criterion::InverseVariance),
        ];
        let orders = [
            ("most_neighbors", MergeOrder::MostNeighbors),
            ("fewest_neighbors", MergeOrder::FewestNeighbors),
            ("smallest", MergeOrder::Smallest),
            ("largest", MergeOrder::Largest),
        ];
        let merge = match self.merge {
            None => yacare::Merge::Auto,
            Some(Merge::Alpha(alpha)) => {
                yacare::Merge::Spread(alpha, choose("merge_order", &self.merge_order, orders)?)
            }
            Some(Merge::Groups(groups)) => yacare::Merge::Groups(groups),
        };
        let Self { cutoff, cutoff_floor, expand, .. } = self;
        let min_size = self.min_size.map(Into::into);
        Ok(yacare::Cut {
            min_size,
            criterion: choose("criterion", &self.criterion, criteria)?,
            cutoff,
            cutoff_floor,
            merge,
            expand,
        })
    }
}

fn read(stencil: Option<f64>, starts: Starts, cut: Cut) -> PyResult<(yacare::Params, yacare::Cut)> {
    let starts = match starts {
        Starts::Rows(rows) => yacare::Starts::Rows(rows.0),
        Starts::Even(count) => yacare::Starts::Even(count),
        Starts::Named(name) => choose(
            "starts",
            &name,
            [("auto", yacare::Starts::Auto), ("medoids", yacare::Starts::Medoids)],
        )?,
    };
    Ok((yacare::Params { stencil, starts }, cut.read()?))
}

/// An ordering of the rows, and Δd along it.
#[pyclass(frozen, module = "rhodelta._core", name = "YACARE")]
pub struct Yacare(yacare::Fit);

#[pymethods]
impl Yacare {
    #[staticmethod]
    fn fit(
        runner: &Bound<Runner>,
        data: &Data,
        stencil: Option<f64>,
        starts: Starts,
        cut: Cut,
    ) -> PyResult<Self> {
        let (params, cut) = read(stencil, starts, cut)?;
        data.run(runner, |data, job| yacare::fit(data, &params, &cut, job)).map(Self)
    }

    /// The rows that `fit` would try.
    #[staticmethod]
    fn starts(
        runner: &Bound<Runner>,
        data: &Data,
        stencil: Option<f64>,
        starts: Starts,
        cut: Cut,
    ) -> PyResult<Numbers> {
        let (params, cut) = read(stencil, starts, cut)?;
        data.run(runner, |data, job| yacare::starts(data, &params, &cut, job)).map(Numbers)
    }

    #[staticmethod]
    fn best_start(
        runner: &Bound<Runner>,
        data: &Data,
        stencil: Option<f64>,
        rows: Numbers,
        cut: Cut,
    ) -> PyResult<u32> {
        let (params, cut) = (yacare::Params { stencil, ..Default::default() }, cut.read()?);
        data.run(runner, |data, job| yacare::best_start(data, &params, &cut, &rows.0, job))
    }

    #[new]
    fn new(arrays: Arrays) -> Self {
        Self(yacare::Fit::restore(
            arrays.ordering.0,
            arrays.stencil.0,
            arrays.width,
            arrays.distinct,
        ))
    }

    fn arrays(&self) -> PyResult<Arrays> {
        let yacare::Fit { width, distinct, .. } = self.0;
        Ok(Arrays {
            ordering: Numbers::of(&self.0.ordering)?,
            stencil: Owned::of(&self.0.stencil)?,
            width,
            distinct,
        })
    }

    fn cut(&self, runner: &Bound<Runner>, data: &Data, cut: Cut) -> PyResult<Outcome> {
        let cut = cut.read()?;
        let found = data.run(runner, |data, job| self.0.cut(data, &cut, job))?;
        let yacare::Limits { gaps, medoids, reaches } = found.limits;
        Ok(Outcome {
            clusters: common::labels(found.clustering),
            cutoffs: Owned(found.cutoffs),
            scores: Owned(found.scores),
            cutoff: found.cutoff,
            min_size: found.min_size,
            runs: Numbers(
                found.runs.iter().flat_map(|run| [run.start as u32, run.end as u32]).collect(),
            ),
            groups: found.groups,
            limits: Limits {
                gaps: Owned(gaps),
                medoids: Numbers(medoids),
                reaches: Owned(reaches),
            },
        })
    }

    #[staticmethod]
    fn predict(
        runner: &Bound<Runner>,
        data: &Data,
        labels: Numbers,
        limits: Limits,
        new: New,
    ) -> PyResult<Numbers> {
        let limits = yacare::Limits {
            gaps: limits.gaps.0,
            medoids: limits.medoids.0,
            reaches: limits.reaches.0,
        };
        data.run_with(runner, new, |data, new, job| limits.predict(data, &labels.0, new, job))
            .map(Numbers)
    }
}
