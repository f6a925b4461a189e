//! Noise: nodes far sparser than their cluster.

use rayon::prelude::*;

use super::basins::Basins;
use super::constants::Constants;
use super::density::Density;
use super::hierarchy::Hierarchy;
use super::tree::ClusterTree;
use crate::graph::NeighborGraph;
use crate::{Job, Result, Rows, memory};

/// For each layer and leaf, the log density below which a point there is noise.
#[derive(Debug, Clone, Default)]
pub struct Floors {
    /// The layers end to end, coarse to fine.
    pub values: Vec<f64>,
    /// The number of layers.
    pub layers: usize,
    /// If piles are the finest layer, a point in one is this many times farther from the next.
    /// Otherwise zero.
    pub pile_jump: f64,
}

impl Floors {
    /// A bit for each layer in which a point is noise.
    #[inline]
    pub(super) fn bits(&self, leaf: usize, log_density: f64, is_in_pile: bool) -> u8 {
        let leaves = self.values.len() / self.layers;
        let sparse =
            |layer: usize| u8::from(log_density < self.values[layer * leaves + leaf]) << layer;
        // Where piles are the clusters, the points between them are noise.
        let is_between = self.pile_jump > 0.0 && !is_in_pile;
        (0..self.layers).map(sparse).sum::<u8>() | u8::from(is_between) << (self.layers - 1)
    }

    pub(super) fn fit(&self, tree: &ClusterTree) -> bool {
        self.layers == tree.layers.len() && self.values.len() == self.layers * tree.peaks.len()
    }
}

/// The floors, and each node's bits. `layers` holds each leaf's cluster.
///
/// The default layer's noise is also that of the coarser ones. A finer layer keeps only what is
/// noise to its own clusters as well, so a diffuse state can be a cluster there.
pub(super) fn mark(
    graph: &NeighborGraph,
    density: &Density,
    (basins, leaf_of): (&Basins, &[u32]),
    (hierarchy, layers): (&Hierarchy, &[Vec<u32>]),
    constants: &Constants,
    job: &Job,
) -> Result<(Floors, Vec<u8>)> {
    let fall = constants.noise_fall(density.dimension);
    let floors = |clusters: &Vec<u32>| {
        let count = crate::label_count(clusters);
        let parts = Rows::reverse(clusters.len(), count, |leaf| &clusters[leaf..=leaf], job)?;
        memory::ensure::<f64>(2 * graph.len() as u128)?;
        let floor = |cluster: usize| {
            let leaves =
                parts.row(cluster).iter().filter(|&&leaf| !hierarchy.is_stray[leaf as usize]);
            let nodes = leaves.flat_map(|&leaf| basins.members.row(leaf as usize));
            let mut values: Vec<f64> = nodes.map(|&node| density.raw[node as usize]).collect();
            // The upper quartile outlasts both a hot spot and a majority of noise.
            let place = 3 * (values.len() - 1) / 4;
            *values.select_nth_unstable_by(place, f64::total_cmp).1 - fall
        };
        Ok((0..count).into_par_iter().map(floor).collect())
    };
    let own = &layers[hierarchy.default_layer..];
    let floors: Vec<Vec<f64>> = own.par_iter().map(floors).collect::<Result<_>>()?;
    let leaves = basins.peaks.len();
    let values = memory::tabulate(layers.len() * leaves, |entry| {
        let (finer, leaf) =
            ((entry / leaves).saturating_sub(hierarchy.default_layer), entry % leaves);
        let lowest =
            (0..=finer).map(|i| floors[i][own[i][leaf] as usize]).fold(f64::INFINITY, f64::min);
        if hierarchy.is_stray[leaf] { f64::INFINITY } else { lowest }
    })?;
    let pile_jump = if hierarchy.ends_in_piles { constants.jump } else { 0.0 };
    let floors = Floors { values, layers: layers.len(), pile_jump };
    let bits = memory::tabulate(graph.len(), |node| match leaf_of[node] as usize {
        leaf if graph.copies(node) >= graph.smallest && !hierarchy.is_stray[leaf] => 0,
        leaf => floors.bits(leaf, density.raw[node], basins.peaks[leaf] as usize == node),
    })?;
    Ok((floors, bits))
}
