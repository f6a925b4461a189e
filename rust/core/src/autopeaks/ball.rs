//! What the lists alone show: the ball around each node, and the intrinsic dimension.

use rayon::prelude::*;

use super::constants::Constants;
use crate::graph::NeighborGraph;
use crate::memory;

/// Distances that all tie would make the dimension infinite.
const HIGHEST_DIMENSION: f64 = 200.0;

/// The nearest neighbours of a node that add up to some mass.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    /// Their mean distance; zero without neighbours.
    pub radius: f64,
    /// The distance of the farthest.
    pub reach: f64,
    /// Their mass, and the node's own.
    pub mass: f64,
}

impl Ball {
    #[inline(always)]
    pub fn around(graph: &NeighborGraph, node: usize, mass: usize) -> Self {
        let lengths = graph.lengths(node);
        let (mut total, mut held, mut reach) = (0.0, 0.0, 0.0);
        if graph.has_masses() {
            for (&other, &length) in graph.targets(node).iter().zip(lengths) {
                let part = graph.mass(other as usize).min(mass as f64 - held);
                if part > 0.0 {
                    (total, held, reach) = (total + part * length, held + part, length);
                }
            }
        } else if let lengths @ [.., last] = &lengths[..mass.min(lengths.len())] {
            (total, held, reach) = (lengths.iter().sum(), lengths.len() as f64, *last);
        }
        Self { radius: total / held.max(1.0), reach, mass: held + graph.mass(node) }
    }
}

/// On a lattice, the distance within which a node has twice `near` others, or fewer if it is
/// small; elsewhere zero. No edge this short spans a gap, even if columns have different steps.
#[inline(always)]
pub(super) fn cell_size(graph: &NeighborGraph, node: usize, constants: &Constants) -> f64 {
    let counted = if graph.has_masses() {
        (2 * constants.near as usize).min((graph.len() / 2).isqrt())
    } else {
        0
    };
    graph.lengths(node).iter().take(counted).next_back().copied().unwrap_or(0.0)
}

/// A sum over all nodes of values from 0 to ten million, in whole ticks so that its order is free.
pub(super) fn total(graph: &NeighborGraph, value: impl Fn(usize) -> f64 + Sync) -> f64 {
    const TICKS: f64 = (1u64 << 40) as f64;
    let nodes = (0..graph.len()).into_par_iter().with_min_len(memory::GRAIN);
    nodes.map(|node| u128::from((value(node) * TICKS) as u64)).sum::<u128>() as f64 / TICKS
}

/// In `D` dimensions, the mean neighbour lies `D / (D + 1)` of the way to the last.
pub(super) fn dimension(graph: &NeighborGraph) -> f64 {
    let inner = |node: usize| match graph.lengths(node) {
        [inner @ .., last] => inner.iter().sum::<f64>() / last,
        [] => 0.0,
    };
    let count = total(graph, |node| graph.lengths(node).len().saturating_sub(1) as f64);
    let share = total(graph, inner) / count.max(1.0);
    (share / (1.0 - share).max(0.0)).clamp(1.0, HIGHEST_DIMENSION)
}
