//! Moving the nodes at borders, in one way that serves every cut of the tree.

use super::basins::Basins;
use super::constants::MOST_NEIGHBORS;
use super::weights::Weights;
use crate::graph::{NeighborGraph, TIE};
use crate::{NONE, Result, memory};

/// Each node's leaf, when it walks down from the root into the child that holds more of its edges'
/// weight. Peaks stay, so no leaf is left empty.
pub(super) fn leaves(
    graph: &NeighborGraph,
    weights: &Weights,
    basins: &Basins,
    children: &[[u32; 2]],
) -> Result<Vec<u32>> {
    let leaves = basins.peaks.len();
    // Each group's parent, and its leaves as a range of places in a row.
    let mut groups = memory::filled(2 * leaves - 1, (NONE, 0u32, 1u32))?;
    for (&[a, b], group) in children.iter().zip(leaves..) {
        groups[group].2 = groups[a as usize].2 + groups[b as usize].2;
    }
    for (t, &[a, b]) in children.iter().enumerate().rev() {
        let (parent, start, first) =
            ((leaves + t) as u32, groups[leaves + t].1, groups[a as usize].2);
        groups[a as usize] = (parent, start, first);
        groups[b as usize] = (parent, start + first, groups[b as usize].2);
    }
    let places = memory::tabulate(graph.len(), |node| groups[basins.of[node] as usize].1)?;
    memory::tabulate(graph.len(), |node| {
        let (mut group, targets) = (basins.of[node], graph.targets(node));
        if targets.is_empty() {
            return group;
        }
        let mut listed = [NONE; MOST_NEIGHBORS];
        listed.iter_mut().zip(targets).for_each(|(place, &other)| *place = places[other as usize]);
        let held = |group: u32| {
            let (_, start, count) = groups[group as usize];
            weights.sum_where(node, &listed, |place| place.wrapping_sub(start) < count)
        };
        // The walk passes through any group that holds most of the weight.
        while groups[group as usize].0 != NONE && 2.0 * held(group) <= weights.sums[node] * TIE {
            group = groups[group as usize].0;
        }
        if group == basins.of[node] || basins.peaks[basins.of[node] as usize] as usize == node {
            return basins.of[node];
        }
        while let Some(t) = (group as usize).checked_sub(leaves) {
            let [a, b] = children[t];
            group = if held(b) > held(a) * TIE { b } else { a };
        }
        group
    })
}
