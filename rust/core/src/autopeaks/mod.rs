//! AutoPeaks: [`NeighborGraph`] to [`ClusterTree`] to [`Clustering`].
//!
//! Nodes climb to density peaks and form basins. Basins merge into one tree, whose heights are
//! the separation that the data supports, and the most persistent levels are its layers.

mod basins;
mod borders;
mod components;
mod constants;
mod cut;
mod decision;
mod density;
mod hierarchy;
mod merging;
mod noise;
mod queue;
mod refine;
mod selection;
mod separation;
mod summary;
mod tree;
mod weights;

use basins::Basins;
use borders::Partition;
pub use constants::Constants;
pub use cut::Clustering;
use density::{Ball, Density};
use hierarchy::Hierarchy;
pub use selection::MOST_LAYERS;
use weights::Weights;

use crate::graph::{NeighborGraph, Piles};
use crate::peaks::Peaks;
use crate::{Job, Neighbors, Result, memory};

/// One tree over all points. Its leaves are sets of points, numbered by the density of their peaks.
#[derive(Debug, Clone)]
pub struct ClusterTree {
    /// Each point's leaf.
    pub leaves: Vec<u32>,
    /// The index of each leaf's peak.
    pub peaks: Vec<u32>,
    /// For each merge, lowest first, a leaf of either side.
    pub merges: Vec<[u32; 2]>,
    /// Each merge's height: one plus its separation, or under one if the data supports none.
    pub heights: Vec<f64>,
    /// For each layer, coarse to fine, each leaf's cluster.
    pub layers: Vec<Vec<u32>>,
    /// The layer that the data suggests most.
    pub default_layer: usize,
    /// For each point, a bit for each layer in which it is noise.
    pub noise: Vec<u8>,
}

impl ClusterTree {
    /// The tree of a graph that was built with the same constants.
    pub fn new(graph: &NeighborGraph, constants: &Constants, job: &Job) -> Result<Self> {
        Ok(Self::beside(graph, constants, job, |_| Ok(()))?.0)
    }

    /// The tree and the decision graph of its density. `neighbors` are the lists that made the graph.
    pub fn with_peaks(
        graph: &NeighborGraph,
        neighbors: Option<&Neighbors>,
        constants: &Constants,
        job: &Job,
    ) -> Result<(Self, Peaks)> {
        Self::beside(graph, constants, job, |density| {
            let density = memory::tabulate(graph.len(), |node| density.inverse_radius(node))?;
            decision::peaks(graph, &density, neighbors, job)
        })
    }

    /// The merges take one thread, so `other` work goes on beside them.
    fn beside<T: Send>(
        graph: &NeighborGraph,
        constants: &Constants,
        job: &Job,
        other: impl FnOnce(&Density) -> Result<T> + Send,
    ) -> Result<(Self, T)> {
        let dimension = density::dimension(graph);
        let balls = memory::tabulate(graph.len(), |node| Ball::around(graph, node, graph.width))?;
        let weights = Weights::new(graph, &balls, dimension, constants, job)?;
        let density = Density::new(graph, balls, &weights, dimension, constants, job)?;
        let basins = Basins::new(graph, &weights, &density.smooth, constants, job)?;
        let partition = Partition::of_basins(graph, &weights, &density, &basins, constants, job)?;
        let grow = || {
            let hierarchy = Hierarchy::new(graph, &density, &basins, partition, constants, job)?;
            let merges = memory::tabulate(hierarchy.merges.len(), |t| hierarchy.merges[t].contact)?;
            let leaf_of = match graph.piles {
                Piles::No => refine::leaves(
                    graph,
                    &weights,
                    &basins,
                    &tree::children(merges.iter().copied())?,
                )?,
                _ => basins.of.clone(),
            };
            drop(weights);
            job.check()?;
            let leaves = basins.peaks.len();
            let layer = |&below: &usize| tree::clusters(leaves, merges[..below].iter().copied());
            let layers = hierarchy.layers.iter().map(layer).collect::<Result<Vec<_>>>()?;
            let noise = noise::mark(
                graph,
                &density,
                (&basins, &leaf_of),
                (&hierarchy, &layers),
                constants,
                job,
            )?;
            Ok(Self {
                leaves: graph.by_index(|node| leaf_of[node])?,
                peaks: memory::tabulate(leaves, |leaf| graph.index(basins.peaks[leaf] as usize))?,
                heights: hierarchy.heights()?,
                merges,
                layers,
                default_layer: hierarchy.default_layer,
                noise: graph.by_index(|node| noise[node])?,
            })
        };
        let (tree, other): (Result<Self>, _) = rayon::join(grow, || other(&density));
        Ok((tree?, other?))
    }
}
