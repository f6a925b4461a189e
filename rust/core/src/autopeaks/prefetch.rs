//! Hints that load what the next steps will read. They change no result.

use super::summary::{Border, Group};
use super::weights::Weights;
use crate::graph::NeighborGraph;
use crate::memory::{prefetch, prefetch_one};
use crate::sets::Sets;

/// The lists of some nodes.
#[inline(always)]
pub(super) fn lists(graph: &NeighborGraph, nodes: std::ops::Range<usize>) {
    nodes.for_each(|node| prefetch(graph.targets(node)));
}

/// The edges of a basin's first members.
#[inline(always)]
pub(super) fn edges(graph: &NeighborGraph, weights: &Weights, members: &[u32]) {
    for node in members.iter().take(64).map(|&node| node as usize) {
        prefetch(graph.targets(node));
        prefetch(graph.lengths(node));
        prefetch(weights.of(node));
    }
}

/// The borders of the groups in some queued merges, and the groups beyond those.
#[inline]
pub(super) fn merges<'a>(
    soon: &[(u64, u32, u32)],
    borders: impl Fn(u32) -> &'a [Border],
    groups: &[Group],
    sets: &Sets,
) {
    let ends = soon.iter().flat_map(|entry| [entry.1, entry.2]);
    let lists: Vec<_> = ends.filter(|&group| sets.is_name(group)).map(borders).collect();
    lists.iter().flat_map(|list| list.chunks(4)).for_each(|part| prefetch(part));
    for border in lists.into_iter().flatten() {
        prefetch_one(&groups[sets.above[border.other as usize] as usize]);
    }
}
