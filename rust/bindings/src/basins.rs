//! The stages of AutoPeaks.

use pyo3::prelude::*;
use rhodelta_core::basins::{self, BasinTree, Hierarchy, SparseGraph};

use crate::arrays::{Input, Numbers, Owned, Reals};
use crate::peaks::{Decision, decision};
use crate::runner::{Runner, run};
use crate::space::{Neighbors, Space};

/// Leaves, summits and merges.
type Tree = (Numbers, Numbers, Numbers);
/// The valley tree, the gap tree, each basin's cluster, the noise and the decision graph.
type Found = (Tree, Tree, Numbers, Owned<bool>, Decision);

fn found(BasinTree { valleys, gaps, clusters, noise, peaks }: BasinTree) -> Found {
    let tree = |tree: Hierarchy| {
        (Numbers(tree.leaves), Numbers(tree.summits), Numbers(tree.merges.into_flattened()))
    };
    (tree(valleys), tree(gaps), Numbers(clusters), Owned(noise), decision(peaks))
}

/// The basin tree of a space.
#[pyfunction]
pub fn basin_tree(runner: &Bound<Runner>, space: &Space, neighbors: &Neighbors) -> PyResult<Found> {
    run(runner, |job| BasinTree::new(&space.inner, &neighbors.0, job)).map(found)
}

/// The basin tree of a neighbour graph in CSR form.
#[pyfunction]
pub fn basin_tree_of_graph(
    runner: &Bound<Runner>,
    starts: Input<i64>,
    columns: Input<i32>,
    distances: Reals,
) -> PyResult<Found> {
    let graph = SparseGraph {
        starts: starts.slice()?,
        columns: columns.slice()?,
        distances: distances.slice()?,
    };
    run(runner, |job| BasinTree::from_sparse(graph, job)).map(found)
}

/// Each point's cluster, and whether it is noise.
#[pyfunction]
pub fn natural_clusters(
    runner: &Bound<Runner>,
    space: &Space,
    neighbors: &Neighbors,
) -> PyResult<(Numbers, Owned<bool>)> {
    let (labels, noise) =
        run(runner, |job| basins::natural_clusters(&space.inner, &neighbors.0, job))?;
    Ok((Numbers(labels), Owned(noise)))
}

/// The cluster of each leaf.
#[pyfunction]
pub fn cut_tree(runner: &Bound<Runner>, merges: Numbers, clusters: usize) -> PyResult<Numbers> {
    run(runner, |_| basins::cut(merges.0.as_chunks().0, clusters)).map(Numbers)
}
