//! AutoPeaks.

use std::collections::HashMap;
use std::sync::OnceLock;

use pyo3::prelude::*;
use rhodelta_core::autopeaks::{self, ClusterTree, Constants, Floors, Level};

use crate::arrays::{Numbers, Owned};
use crate::common::{Labels, Peaks, Size, labels};
use crate::data::{Data, New};
use crate::runner::{Runner, exception, run};

/// A fit, as it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Arrays {
    leaves: Numbers,
    summits: Numbers,
    merges: Numbers,
    heights: Owned<f64>,
    layers: Numbers,
    default_layer: usize,
    noise: Owned<u8>,
    density: Owned<f64>,
    outliers: Option<Outliers>,
    peaks: Option<Peaks>,
}

#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
struct Outliers {
    scores: Owned<f64>,
    log_density: Owned<f64>,
    radius: Owned<f64>,
    median: f64,
    dimension: f64,
    width: usize,
    floors: Owned<f64>,
    pile_jump: f64,
}

/// A count, a layer, the least size, and whether there is noise.
#[derive(FromPyObject)]
struct Cut(Option<usize>, Option<isize>, Option<Size>, bool);

impl From<Cut> for autopeaks::Cut {
    fn from(Cut(count, layer, min_size, noise): Cut) -> Self {
        let level = count.map(Level::Count).or(layer.map(Level::Layer)).unwrap_or_default();
        Self { level, min_size: min_size.map(Into::into), noise }
    }
}

/// The tuned constants by name.
#[pyfunction]
pub fn tuned_constants() -> HashMap<&'static str, f64> {
    { Constants::TUNED }.named().map(|(name, value)| (name, *value)).collect()
}

/// The tree and the densities.
#[pyclass(frozen, module = "rhodelta._core")]
pub struct AutoPeaks(autopeaks::Fit);

#[pymethods]
impl AutoPeaks {
    /// `changes` replaces some of the tuned constants.
    #[staticmethod]
    #[pyo3(signature = (runner, data, changes=None))]
    fn fit(
        runner: &Bound<Runner>,
        data: &Data,
        changes: Option<HashMap<String, f64>>,
    ) -> PyResult<Self> {
        data.run(runner, |data, job| {
            let mut constants = Constants::TUNED;
            changes.iter().flatten().try_for_each(|(name, &value)| constants.set(name, value))?;
            autopeaks::fit(data, &constants, job).map(Self)
        })
    }

    #[new]
    fn new(arrays: Arrays) -> PyResult<Self> {
        let tree = ClusterTree {
            layers: arrays
                .layers
                .0
                .chunks(arrays.summits.0.len().max(1))
                .map(<[u32]>::to_vec)
                .collect(),
            leaves: arrays.leaves.0,
            peaks: arrays.summits.0,
            merges: arrays.merges.0.as_chunks().0.to_vec(),
            heights: arrays.heights.0,
            default_layer: arrays.default_layer,
            noise: arrays.noise.0,
        };
        tree.check().map_err(exception)?;
        let outliers = arrays.outliers.map(|stored| autopeaks::Outliers {
            scores: stored.scores.0,
            log_density: stored.log_density.0,
            radius: stored.radius.0,
            median: stored.median,
            dimension: stored.dimension,
            width: stored.width,
            floors: Floors {
                values: stored.floors.0,
                layers: tree.layers.len(),
                pile_jump: stored.pile_jump,
            },
        });
        let peaks = arrays
            .peaks
            .map_or_else(OnceLock::new, |peaks| OnceLock::from(rhodelta_core::Peaks::from(peaks)));
        Ok(Self(autopeaks::Fit { tree, density: arrays.density.0, outliers, peaks }))
    }

    fn arrays(&self) -> PyResult<Arrays> {
        let autopeaks::Fit { tree, density, outliers, peaks } = &self.0;
        let stored = |outliers: &autopeaks::Outliers| -> PyResult<_> {
            Ok(Outliers {
                scores: Owned::of(&outliers.scores)?,
                log_density: Owned::of(&outliers.log_density)?,
                radius: Owned::of(&outliers.radius)?,
                median: outliers.median,
                dimension: outliers.dimension,
                width: outliers.width,
                floors: Owned::of(&outliers.floors.values)?,
                pile_jump: outliers.floors.pile_jump,
            })
        };
        Ok(Arrays {
            leaves: Numbers::of(&tree.leaves)?,
            summits: Numbers::of(&tree.peaks)?,
            merges: Numbers::of(tree.merges.as_flattened())?,
            heights: Owned::of(&tree.heights)?,
            layers: Numbers(tree.layers.concat()),
            default_layer: tree.default_layer,
            noise: Owned::of(&tree.noise)?,
            density: Owned::of(density)?,
            outliers: outliers.as_ref().map(stored).transpose()?,
            peaks: peaks.get().map(Peaks::of).transpose()?,
        })
    }

    /// The labels and centres, and the layer that they are.
    fn cut(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        cut: Cut,
    ) -> PyResult<(Labels, Option<usize>)> {
        let cut = &cut.into();
        data.run(runner, |data, job| {
            Ok((labels(self.0.cut(data, cut, job)?), self.0.layer(cut.level)?))
        })
    }

    fn peaks(&self, runner: &Bound<Runner>, data: &Data) -> PyResult<Peaks> {
        Peaks::of(data.run(runner, |data, job| self.0.peaks(data, job))?)
    }

    /// The two groups that each merge joins, as in a SciPy linkage.
    fn children(&self, runner: &Bound<Runner>) -> PyResult<Numbers> {
        run(runner, |_| Ok(Numbers(self.0.tree.children()?.into_flattened())))
    }

    fn probabilities(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        labels: Numbers,
    ) -> PyResult<Owned<f64>> {
        data.run(runner, |data, job| self.0.probabilities(data, &labels.0, job)).map(Owned)
    }

    fn outlier_scores(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        new: New,
    ) -> PyResult<Owned<f64>> {
        data.run_with(runner, new, |data, new, job| self.0.outlier_scores(data, new, job))
            .map(Owned)
    }

    fn predict(
        &self,
        runner: &Bound<Runner>,
        data: &Data,
        cut: Cut,
        labels: Numbers,
        new: New,
    ) -> PyResult<Numbers> {
        let cut = &cut.into();
        data.run_with(runner, new, |data, new, job| self.0.predict(data, cut, &labels.0, new, job))
            .map(Numbers)
    }
}
