//! Noise: nodes far sparser than their cluster.

use rayon::prelude::*;

use super::Constants;
use super::basins::Basins;
use super::density::Density;
use super::hierarchy::Hierarchy;
use crate::graph::NeighborGraph;
use crate::{Job, Result, Rows, memory};

/// For each node, a bit for each layer in which it is noise. `layers` holds each leaf's cluster.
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
) -> Result<Vec<u8>> {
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
    let all = (1u8 << layers.len()) - 1;
    memory::tabulate(graph.len(), |node| {
        let leaf = leaf_of[node] as usize;
        if hierarchy.is_stray[leaf] {
            return all;
        }
        if graph.copies(node) >= graph.smallest {
            return 0;
        }
        let is_peak = basins.peaks[leaf] as usize == node;
        let sparse = |i: usize| density.raw[node] < floors[i][own[i][leaf] as usize];
        let noisy = hierarchy.default_layer + (0..own.len()).take_while(|&i| sparse(i)).count();
        let bits = if noisy > hierarchy.default_layer { (1 << noisy) - 1 } else { 0 };
        // Where piles are the clusters, the points between them are noise.
        bits | u8::from(hierarchy.ends_in_piles && !is_peak) << (layers.len() - 1)
    })
}
