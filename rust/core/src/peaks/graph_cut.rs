//! How well a labelling fits a graph.

use rayon::prelude::*;

use crate::error::require;
use crate::job::spans;
use crate::{Neighbors, Result, Space, memory};

/// The normalised cut of `labels` on the graph of each point's first `k` neighbours.
///
/// It is the sum over clusters of the share of their edge ends whose edge leaves the cluster.
pub fn normalized_cut(
    space: &Space,
    neighbors: &Neighbors,
    k: usize,
    labels: &[u32],
) -> Result<f64> {
    neighbors.check(space, k)?;
    cut_of(&space.by_position(labels, "labels")?, |position| &neighbors.of(position)[1..k])
}

/// The normalised cut of a graph whose edges go from each point to its `list`.
pub(crate) fn cut_of<'a>(labels: &[u32], list: impl Fn(usize) -> &'a [u32] + Sync) -> Result<f64> {
    let clusters = labels.iter().max().map_or(0, |&label| label as usize + 1);
    require!(clusters <= labels.len(), "labels holds an unknown cluster");
    let parts: Vec<_> = spans(labels.len(), (1 << 14).max(clusters)).collect();
    memory::ensure::<[u64; 2]>((clusters * parts.len()) as u128)?;
    let count = |part: std::ops::Range<usize>| {
        let mut ends = vec![[0u64; 2]; clusters];
        for point in part {
            let own = labels[point] as usize;
            let mut inside = 0;
            for &other in list(point) {
                match labels[other as usize] as usize {
                    theirs if theirs == own => inside += 2,
                    theirs => [own, theirs].into_iter().for_each(|cluster| ends[cluster][1] += 1),
                }
            }
            ends[own][0] += inside;
        }
        ends
    };
    let counts: Vec<_> = parts.into_par_iter().map(count).collect();
    let share = |cluster: usize| {
        let [inside, cut] =
            [0, 1].map(|kind| counts.iter().map(|ends| ends[cluster][kind]).sum::<u64>());
        cut as f64 / (inside + cut).max(1) as f64
    };
    Ok((0..clusters).map(share).sum())
}
