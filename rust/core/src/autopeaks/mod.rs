//! AutoPeaks: from the neighbour graph to a [`ClusterTree`], and from that to a [`Clustering`].
//!
//! Nodes climb to density peaks and form basins. Basins merge into one tree, whose heights are
//! the separation that the data supports, and the most persistent levels are its layers.

mod ball;
mod basins;
mod borders;
mod build;
mod components;
mod constants;
mod cut;
mod decision;
mod density;
mod hierarchy;
mod membership;
mod merging;
mod noise;
mod outliers;
mod prefetch;
mod queue;
mod refine;
mod selection;
mod separation;
mod summary;
mod tree;
mod weight_field;
mod weights;

use std::sync::OnceLock;

pub use constants::Constants;
use density::Density;
pub use noise::Floors;
pub use outliers::Outliers;
pub use tree::{ClusterTree, MOST_LAYERS};

use crate::decision::Peaks;
use crate::error::require;
use crate::graph::{Data, NeighborGraph, NewPoints};
use crate::{Clustering, Error, Job, NONE, Result, Size, memory};

/// Where the tree is cut.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Level {
    /// At the layer that the data suggests most.
    #[default]
    Default,
    /// At this layer. They run from coarse to fine, and -1 is the finest.
    Layer(isize),
    /// Into exactly this many clusters, with no noise.
    Count(usize),
}

/// The parameters of a cut.
#[derive(Debug, Clone, Copy)]
pub struct Cut {
    /// Where to cut.
    pub level: Level,
    /// Smaller clusters are noise or, if there is none, join a neighbour.
    pub min_size: Option<Size>,
    /// Whether points far sparser than their cluster are noise.
    pub noise: bool,
}

impl Default for Cut {
    fn default() -> Self {
        Self { level: Level::Default, min_size: None, noise: true }
    }
}

/// The tree and the densities of one [`Data`].
pub struct Fit {
    /// Every cut is a level of it.
    pub tree: ClusterTree,
    /// By row: one over the smoothed mean distance to the neighbours.
    pub density: Vec<f64>,
    /// Without these, a new point can only take the label of the nearest row.
    pub outliers: Option<Outliers>,
    /// See [`Fit::peaks`].
    pub peaks: OnceLock<Peaks>,
}

/// Builds the tree. The `constants` should be [`Constants::TUNED`].
pub fn fit(data: &Data, constants: &Constants, job: &Job) -> Result<Fit> {
    let graph = &NeighborGraph::new(data, &constants.graph(), job)?;
    let by_row =
        |density: &Density| Ok((smooth_density(graph, density)?, Outliers::new(graph, density)?));
    let (mut tree, floors, (mut density, outliers)) =
        build::tree_beside(graph, constants, job, by_row)?;
    let mut outliers = Outliers { floors, ..outliers };
    if let Some(absent) = data.absent() {
        let placed = outliers.place(data, &tree, &absent, job)?;
        for (row, placed) in data.copies.absent.iter().map(|&row| row as usize).zip(placed) {
            density[row] *= ((placed.log_density - outliers.log_density[row]) / outliers.dimension)
                .exp()
                .min(1.0);
            (outliers.log_density[row], outliers.scores[row]) = (placed.log_density, placed.score);
            // As in `predict`, it is also noise if all its neighbours are.
            tree.noise[row] = placed.noise | tree.noise.get(placed.core_row as usize).unwrap_or(&0);
        }
    }
    Ok(Fit { tree, density, outliers: Some(outliers), peaks: OnceLock::new() })
}

/// A fit without its [`Outliers`].
pub(crate) fn fit_tree(data: &Data, constants: &Constants, job: &Job) -> Result<Fit> {
    let graph = &NeighborGraph::new(data, &constants.graph(), job)?;
    let (tree, _, density) =
        build::tree_beside(graph, constants, job, |density| smooth_density(graph, density))?;
    Ok(Fit { tree, density, outliers: None, peaks: OnceLock::new() })
}

fn smooth_density(graph: &NeighborGraph, density: &Density) -> Result<Vec<f64>> {
    let by_node = memory::tabulate(graph.len(), |node| density.inverse_radius(node))?;
    graph.by_row(|node| by_node[node])
}

impl Fit {
    /// The layer that a level is, if any.
    pub fn layer(&self, level: Level) -> Result<Option<usize>> {
        let count = self.tree.layers.len() as isize;
        match level {
            Level::Default => Ok(Some(self.tree.default_layer)),
            Level::Layer(layer) if (-count..count).contains(&layer) => {
                Ok(Some(layer.rem_euclid(count) as usize))
            }
            Level::Layer(layer) => Err(Error::Invalid(match count {
                1 => format!("layer={layer}, but the data supports only one layer, numbered 0"),
                _ => format!(
                    "layer={layer}, but the data supports only {count} layers, numbered from 0"
                ),
            })),
            Level::Count(_) => Ok(None),
        }
    }

    /// Labels, numbered by the density of the clusters' peaks.
    pub fn cut(&self, data: &Data, cut: &Cut, job: &Job) -> Result<Clustering> {
        let (tree, copies) = (&self.tree, &*data.copies);
        data.check_rows(tree.leaves.len())?;
        let total = copies.total_weight();
        let min_size = cut
            .min_size
            .map(|size| size.of(total) as f64)
            .filter(|&size| size > 1.0)
            .unwrap_or(0.0);
        require!(
            min_size <= total,
            "min_cluster_size={min_size} is more than the n_samples={total} points"
        );
        match (cut.level, self.layer(cut.level)?) {
            (Level::Count(count), _) if count > tree.peaks.len() && min_size == 0.0 => {
                tree.split_leaves(count, self.peaks(data, job)?, copies)
            }
            (Level::Count(count), _) => tree.top_clusters(count, min_size, copies),
            (_, layer) => {
                tree.layer(layer.unwrap_or(tree.default_layer), min_size, cut.noise, copies)
            }
        }
    }

    /// The decision graph of the density, which is found on first use.
    pub fn peaks(&self, data: &Data, job: &Job) -> Result<&Peaks> {
        let peaks = crate::built(&self.peaks, || decision::peaks(data, &self.density, job))?;
        peaks.check(data).map(|()| peaks)
    }

    /// How firmly each row belongs to its cluster in `labels`, from 0 for noise to 1.
    pub fn probabilities(&self, data: &Data, labels: &[u32], job: &Job) -> Result<Vec<f64>> {
        data.check_rows(labels.len())?;
        data.check_rows(self.tree.leaves.len())?;
        require!(crate::label_count(labels) <= labels.len(), "labels holds an unknown cluster");
        let graph = NeighborGraph::new(data, &Constants::TUNED.graph(), job)?;
        membership::probabilities(&graph, &self.tree, labels, job)
    }

    /// For each new point, what [`Outliers::scores`] would be.
    pub fn outlier_scores(&self, data: &Data, new: &NewPoints, job: &Job) -> Result<Vec<f64>> {
        let missing =
            || Error::Invalid("this model was stored without outlier scores; fit it again".into());
        let placed = outliers::measured(
            self.outliers.as_ref().ok_or_else(missing)?.place(data, &self.tree, new, job)?,
        )?;
        memory::tabulate(placed.len(), |i| placed[i].score)
    }

    /// Labels new points, given a `cut` and its `labels`. Where that marks noise, so does this.
    pub fn predict(
        &self,
        data: &Data,
        cut: &Cut,
        labels: &[u32],
        new: &NewPoints,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let (Some(outliers), Some(layer), true) =
            (&self.outliers, self.layer(cut.level)?, cut.noise)
        else {
            return data.nearest_labels(labels, new, job);
        };
        data.check_rows(labels.len())?;
        let placed = outliers::measured(outliers.place(data, &self.tree, new, job)?)?;
        memory::tabulate(placed.len(), |i| match placed[i] {
            point if point.noise >> layer & 1 == 1 => NONE,
            point if self.tree.is_noise(point.row as usize, layer) => {
                labels[point.core_row as usize]
            }
            point => labels[point.row as usize],
        })
    }
}
