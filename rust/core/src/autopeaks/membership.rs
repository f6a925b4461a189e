//! How firmly each point belongs to its cluster.

use super::separation::SUPPORTED;
use super::tree::{ClusterTree, group_sizes};
use crate::graph::NeighborGraph;
use crate::{Job, NONE, Result, memory};

/// The steps of the walk that must stay in a point's cluster.
const STEPS: usize = 3;

/// By row: the chance that a short walk stays in the cluster, times the hold of the row's branch.
pub(super) fn probabilities(
    graph: &NeighborGraph,
    tree: &ClusterTree,
    labels: &[u32],
    job: &Job,
) -> Result<Vec<f64>> {
    let of_node = memory::tabulate(graph.len(), |node| labels[graph.row(node) as usize])?;
    let mut stays = memory::filled(graph.len(), 1.0)?;
    for _ in 0..STEPS {
        job.check()?;
        stays = memory::tabulate(graph.len(), |node| match graph.targets(node) {
            [] => 1.0,
            targets => {
                let inside =
                    targets.iter().filter(|&&other| of_node[other as usize] == of_node[node]);
                // A pile's own rows are its nearest neighbours.
                let own = if graph.is_pile(node) {
                    f64::from(graph.copies(node)) * targets.len() as f64
                } else {
                    0.0
                };
                (own + inside.map(|&other| stays[other as usize]).sum::<f64>())
                    / (own + targets.len() as f64)
            }
        })?;
    }
    let (stays, holds) = (graph.by_row(|node| stays[node])?, holds(graph, tree, &of_node)?);
    memory::tabulate(labels.len(), |row| {
        if labels[row] == NONE { 0.0 } else { stays[row] * holds[tree.leaves[row] as usize] }
    })
}

/// By leaf: one minus the separation at which it joins its cluster's larger part, over the height
/// at which that cluster joins another.
fn holds(graph: &NeighborGraph, tree: &ClusterTree, of_node: &[u32]) -> Result<Vec<f64>> {
    let (leaves, pairs) = (tree.peaks.len(), tree.children()?);
    let (mut cluster, mut sizes) = (memory::filled(leaves, NONE)?, memory::zeros(leaves)?);
    for (node, &label) in of_node.iter().enumerate() {
        let leaf = tree.leaves[graph.row(node) as usize] as usize;
        (cluster[leaf], sizes[leaf]) = (cluster[leaf].min(label), sizes[leaf] + graph.mass(node));
    }
    let sizes = group_sizes(sizes, &pairs)?;
    // Each group's cluster, which is that of its larger side, and whether it holds no other.
    let mut groups: Vec<_> = memory::with_capacity(sizes.len())?;
    groups.extend(cluster.iter().map(|&label| (label, true)));
    let mut ends = memory::filled(crate::label_count(&cluster), f64::INFINITY)?;
    for (pair, &height) in pairs.iter().zip(&tree.heights) {
        let [a, b] = pair.map(|group| groups[group as usize]);
        let is_pure = a.1 && b.1 && (a.0 == b.0 || a.0.max(b.0) == NONE);
        for side in [a, b].into_iter().filter(|side| !is_pure && side.1 && side.0 != NONE) {
            ends[side.0 as usize] = ends[side.0 as usize].min(height);
        }
        groups.push((a.0.min(b.0), is_pure));
    }
    let mut joins = memory::zeros::<f64>(sizes.len())?;
    for (t, &[a, b]) in pairs.iter().enumerate().rev().filter(|merge| groups[leaves + merge.0].1) {
        let (smaller, larger) = if sizes[a as usize] < sizes[b as usize] { (a, b) } else { (b, a) };
        joins[larger as usize] = joins[leaves + t];
        joins[smaller as usize] = joins[leaves + t].max(tree.heights[t] - SUPPORTED);
    }
    memory::tabulate(leaves, |leaf| match ends.get(cluster[leaf] as usize) {
        Some(end) if joins[leaf] > 0.0 => (1.0 - joins[leaf] / end).max(0.0),
        _ => 1.0,
    })
}
