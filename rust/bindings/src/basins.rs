//! The stages of AutoPeaks.

use pyo3::prelude::*;
use rhodelta_core::basins::{self, BasinTree, SparseGraph};

use crate::arrays::{Input, Numbers, Owned, Reals};
use crate::peaks::{Decision, decision};
use crate::runner::{Runner, run};
use crate::space::{Neighbors, Space};

/// Basins, summits, merges, the number of clusters, noise and the decision graph.
type Found = (Numbers, Numbers, Numbers, usize, Owned<bool>, Decision);

fn found(tree: BasinTree) -> Found {
    let BasinTree { basins, summits, merges, clusters, noise, peaks } = tree;
    (
        Numbers(basins),
        Numbers(summits),
        Numbers(merges.into_flattened()),
        clusters,
        Owned(noise),
        decision(peaks),
    )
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

/// The cluster of each basin.
#[pyfunction]
pub fn cut_tree(runner: &Bound<Runner>, merges: Numbers, clusters: usize) -> PyResult<Numbers> {
    run(runner, |_| basins::cut(merges.0.as_chunks().0, clusters)).map(Numbers)
}
