//! AutoPeaks: density peaks form basins, and a tree joins them over the neighbour graph.

mod borders;
mod climb;
mod forest;
mod graph;
mod landscape;
mod selection;

use graph::Graph;
pub use graph::{NEIGHBORS, SparseGraph};
use landscape::Landscape;

use crate::peaks::Peaks;
use crate::{Job, NONE, Neighbors, Result, Space, memory};

/// Everything AutoPeaks finds. Values for points are in input order.
#[derive(Debug, Clone)]
pub struct BasinTree {
    /// Each point's basin. Basins are numbered by the density order of their peaks.
    pub basins: Vec<u32>,
    /// The index of each basin's peak.
    pub summits: Vec<u32>,
    /// The pairs that merge, in order. Merge `t` makes the group numbered basins + `t`.
    pub merges: Vec<[u32; 2]>,
    /// The number of clusters that the data suggests: undo that many merges, less one.
    pub clusters: usize,
    /// Which points are background noise to those clusters.
    pub noise: Vec<bool>,
    /// The decision graph.
    pub peaks: Peaks,
}

impl BasinTree {
    /// Clusters a space. The lists must hold [`NEIGHBORS`] points, or all if there are fewer.
    pub fn new(space: &Space, neighbors: &Neighbors, job: &Job) -> Result<Self> {
        let graph = Graph::of_space(space, neighbors, job)?;
        Self::grow(&graph, job, |density| {
            let density = memory::tabulate(space.len(), |p| density[graph.node_at(p)])?;
            Peaks::new(space, &density, Some(neighbors), job)
        })
    }

    /// Clusters a neighbour graph. Points without a denser neighbour have no parent.
    pub fn from_sparse(sparse: SparseGraph, job: &Job) -> Result<Self> {
        let graph = Graph::of_sparse(sparse, job)?;
        Self::grow(&graph, job, |density| graph.listed_peaks(density))
    }

    fn grow(
        graph: &Graph,
        job: &Job,
        decide: impl FnOnce(&[f64]) -> Result<Peaks>,
    ) -> Result<Self> {
        let landscape = Landscape::new(graph, job)?;
        let basins = climb::basins(graph, &landscape, job)?;
        let borders = borders::between(graph, &landscape, &basins, job)?;
        let Landscape { density, level, dimension, flow, .. } = landscape;
        let peaks = decide(&density)?;
        let summits: Vec<u32> =
            basins.summits.iter().map(|&node| graph.index[node as usize]).collect();
        let by_index = memory::tabulate(graph.points(), |i| basins.of[graph.node_of[i] as usize])?;
        let uphill = |basin: u32| {
            let summit = summits[basin as usize] as usize;
            match peaks.parent[summit] {
                NONE => (0, 1.0),
                parent => (by_index[parent as usize], peaks.delta[summit]),
            }
        };
        let forest = forest::Forest::new(&basins, &level, borders, dimension, flow)?;
        let selection = selection::select(forest, graph, &basins, &level, uphill, job)?;
        let noise =
            memory::tabulate(graph.points(), |i| selection.noise[graph.node_of[i] as usize])?;
        Ok(Self {
            basins: by_index,
            summits,
            merges: selection.merges,
            clusters: selection.clusters,
            noise,
            peaks,
        })
    }
}

/// The cluster of each basin when only `clusters` groups are left, numbered by their peaks.
pub fn cut(merges: &[[u32; 2]], clusters: usize) -> Result<Vec<u32>> {
    let basins = merges.len() + 1;
    crate::error::require!(
        (1..=basins).contains(&clusters),
        "{basins} basins cannot make {clusters} clusters"
    );
    let done = &merges[..basins - clusters];
    let mut top = memory::select(basins + done.len(), |_| true)?;
    for (number, pair) in done.iter().enumerate().rev() {
        for &child in pair {
            crate::error::require!((child as usize) < basins + number, "the merges are not a tree");
            top[child as usize] = top[basins + number];
        }
    }
    let (mut labels, mut count) = (memory::filled(top.len(), NONE)?, 0);
    top.truncate(basins);
    for group in &mut top {
        let label = &mut labels[*group as usize];
        if *label == NONE {
            (*label, count) = (count, count + 1);
        }
        *group = *label;
    }
    Ok(top)
}
