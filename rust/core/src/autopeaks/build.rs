//! From the neighbour graph to the cluster tree.

use super::ball::{self, Ball};
use super::basins::Basins;
use super::borders::Partition;
use super::constants::Constants;
use super::density::Density;
use super::hierarchy::Hierarchy;
use super::noise::{self, Floors};
use super::refine;
use super::tree::{self, ClusterTree};
use super::weights::Weights;
use crate::graph::{NeighborGraph, Piles};
use crate::{Job, Result, memory};

/// The tree and its floors of noise. The merges take one thread, so `other` work goes on beside.
pub(super) fn tree_beside<T: Send>(
    graph: &NeighborGraph,
    constants: &Constants,
    job: &Job,
    other: impl FnOnce(&Density) -> Result<T> + Send,
) -> Result<(ClusterTree, Floors, T)> {
    let dimension = ball::dimension(graph);
    let balls = memory::tabulate(graph.len(), |node| Ball::around(graph, node, graph.width))?;
    let weights = Weights::new(graph, &balls, dimension, constants, job)?;
    let density = Density::new(graph, balls, &weights, dimension, constants, job)?;
    let basins = Basins::new(graph, &weights, &density.smooth, constants, job)?;
    let partition = Partition::of_basins(graph, &weights, &density, &basins, constants, job)?;
    let grow = || {
        let hierarchy = Hierarchy::new(graph, &density, &basins, partition, constants, job)?;
        let merges = memory::tabulate(hierarchy.merges.len(), |t| hierarchy.merges[t].contact)?;
        let leaf_of = match graph.piles {
            Piles::No => {
                refine::leaves(graph, &weights, &basins, &tree::children(merges.iter().copied())?)?
            }
            _ => basins.of.clone(),
        };
        drop(weights);
        job.check()?;
        let leaves = basins.peaks.len();
        let layer = |&below: &usize| tree::clusters(leaves, merges[..below].iter().copied());
        let layers = hierarchy.layers.iter().map(layer).collect::<Result<Vec<_>>>()?;
        let (floors, noise) = noise::mark(
            graph,
            &density,
            (&basins, &leaf_of),
            (&hierarchy, &layers),
            constants,
            job,
        )?;
        let tree = ClusterTree {
            leaves: graph.by_row(|node| leaf_of[node])?,
            peaks: memory::tabulate(leaves, |leaf| graph.row(basins.peaks[leaf] as usize))?,
            heights: hierarchy.heights()?,
            merges,
            layers,
            default_layer: hierarchy.default_layer,
            noise: graph.by_row(|node| noise[node])?,
        };
        Ok((tree, floors))
    };
    let (grown, other): (Result<_>, _) = rayon::join(grow, || other(&density));
    let (tree, floors) = grown?;
    Ok((tree, floors, other?))
}
