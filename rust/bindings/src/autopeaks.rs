//! AutoPeaks' tree, and its cuts.

use std::collections::HashMap;

use pyo3::prelude::*;
use rhodelta_core::autopeaks::{ClusterTree, Clustering, Constants};
use rhodelta_core::graph::{NeighborGraph, SparseGraph};
use rhodelta_core::peaks::Peaks;

use crate::arrays::{Input, Numbers, Owned, Reals};
use crate::peaks::{Decision, decision};
use crate::runner::{Runner, run};
use crate::space::{Neighbors, Space};

/// Changes to the tuned constants, by name.
type Changes = Option<HashMap<String, f64>>;
/// Labels and centres.
type Labels = (Numbers, Numbers);

/// A tree as a dict of flat arrays, which is also how it is stored.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Tree {
    leaves: Numbers,
    peaks: Numbers,
    merges: Numbers,
    heights: Owned<f64>,
    layers: Numbers,
    default_layer: usize,
    noise: Owned<u8>,
}

impl From<ClusterTree> for Tree {
    fn from(tree: ClusterTree) -> Self {
        Self {
            leaves: Numbers(tree.leaves),
            peaks: Numbers(tree.peaks),
            merges: Numbers(tree.merges.into_flattened()),
            heights: Owned(tree.heights),
            layers: Numbers(tree.layers.concat()),
            default_layer: tree.default_layer,
            noise: Owned(tree.noise),
        }
    }
}

impl Tree {
    fn checked(self) -> rhodelta_core::Result<ClusterTree> {
        let tree = ClusterTree {
            layers: self.layers.0.chunks(self.peaks.0.len().max(1)).map(<[u32]>::to_vec).collect(),
            leaves: self.leaves.0,
            peaks: self.peaks.0,
            merges: self.merges.0.as_chunks().0.to_vec(),
            heights: self.heights.0,
            default_layer: self.default_layer,
            noise: self.noise.0,
        };
        tree.check().map(|()| tree)
    }
}

fn constants(changes: Changes) -> rhodelta_core::Result<Constants> {
    let mut constants = Constants::TUNED;
    changes.iter().flatten().try_for_each(|(name, &value)| constants.set(name, value))?;
    Ok(constants)
}

fn labels(Clustering { labels, centers }: Clustering) -> Labels {
    (Numbers(labels), Numbers(centers))
}

/// The tuned constants by name.
#[pyfunction]
pub fn tuned_constants() -> HashMap<&'static str, f64> {
    { Constants::TUNED }.named().map(|(name, value)| (name, *value)).collect()
}

/// The tree of a space and, if wanted, its decision graph.
#[pyfunction]
#[pyo3(signature = (runner, space, neighbors, with_peaks, changes=None))]
pub fn cluster_tree(
    runner: &Bound<Runner>,
    space: &Space,
    neighbors: &Neighbors,
    with_peaks: bool,
    changes: Changes,
) -> PyResult<(Tree, Option<Decision>)> {
    run(runner, |job| {
        let constants = &constants(changes)?;
        let graph = &NeighborGraph::of_space(&space.inner, &neighbors.0, &constants.graph(), job)?;
        if !with_peaks {
            return Ok((ClusterTree::new(graph, constants, job)?.into(), None));
        }
        let (tree, peaks) = ClusterTree::with_peaks(graph, Some(&neighbors.0), constants, job)?;
        Ok((tree.into(), Some(decision(peaks))))
    })
}

/// The tree and the decision graph of a neighbour graph in CSR form.
#[pyfunction]
pub fn cluster_tree_of_graph(
    runner: &Bound<Runner>,
    starts: Input<i64>,
    columns: Input<i32>,
    distances: Reals,
) -> PyResult<(Tree, Decision)> {
    let sparse = SparseGraph {
        starts: starts.slice()?,
        columns: columns.slice()?,
        distances: distances.slice()?,
    };
    run(runner, |job| {
        let graph = NeighborGraph::of_sparse(sparse, &Constants::TUNED.graph(), job)?;
        let (tree, peaks) = ClusterTree::with_peaks(&graph, None, &Constants::TUNED, job)?;
        Ok((tree.into(), decision(peaks)))
    })
}

/// The labels and centres of each of the layers `wanted`.
#[pyfunction]
pub fn label_layers(
    runner: &Bound<Runner>,
    tree: Tree,
    wanted: Vec<usize>,
    min_size: usize,
    noise: bool,
) -> PyResult<Vec<Labels>> {
    run(runner, |_| {
        let tree = tree.checked()?;
        wanted.into_iter().map(|layer| tree.layer(layer, min_size, noise).map(labels)).collect()
    })
}

/// The labels and centres of `count` clusters. More than there are leaves need the decision graph.
#[pyfunction]
pub fn cut_tree(
    runner: &Bound<Runner>,
    tree: Tree,
    count: usize,
    min_size: usize,
    decision: Option<(Owned<f64>, Owned<f64>, Numbers)>,
) -> PyResult<Labels> {
    let peaks = decision.map(|(density, delta, parent)| Peaks {
        density: density.0,
        delta: delta.0,
        parent: parent.0,
    });
    run(runner, |_| tree.checked()?.cut(count, min_size, peaks.as_ref()).map(labels))
}

/// The two groups that each merge joins, as in a SciPy linkage.
#[pyfunction]
pub fn tree_children(runner: &Bound<Runner>, tree: Tree) -> PyResult<Numbers> {
    run(runner, |_| Ok(Numbers(tree.checked()?.children()?.into_flattened())))
}
