//! AutoPeaks' density as a decision graph.

use crate::graph::NeighborGraph;
use crate::peaks::{Peaks, density_order};
use crate::{Job, NONE, Neighbors, Result, memory};

/// `density` is by node. Most parents are read off `neighbors`, the lists that made the graph.
pub(super) fn peaks(
    graph: &NeighborGraph,
    density: &[f64],
    neighbors: Option<&Neighbors>,
    job: &Job,
) -> Result<Peaks> {
    if let Some((space, node_at)) = graph.space() {
        let density = memory::tabulate(space.len(), |position| density[node_at(position)])?;
        return Peaks::new(space, &density, neighbors, job);
    }
    // A sparse matrix shows only listed parents. Without one, delta is the longest edge.
    let key = |node: usize| density_order(density[node], graph.index(node));
    let reaches = (0..graph.len()).filter_map(|node| graph.lengths(node).last().copied());
    let longest = reaches.fold(f64::MIN_POSITIVE, f64::max);
    let nodes = graph.by_index(|node| node)?;
    let links = memory::tabulate(nodes.len(), |point| match nodes[point] {
        node if graph.index(node) as usize != point => (graph.index(node), 0.0),
        node => {
            let mut edges = graph.targets(node).iter().zip(graph.lengths(node));
            let denser = edges.find(|edge| key(*edge.0 as usize) < key(node));
            denser
                .map_or((NONE, longest), |(&other, &length)| (graph.index(other as usize), length))
        }
    })?;
    Ok(Peaks {
        density: graph.by_index(|node| density[node])?,
        delta: memory::tabulate(links.len(), |point| links[point].1)?,
        parent: memory::tabulate(links.len(), |point| links[point].0)?,
    })
}
