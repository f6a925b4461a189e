//! Grouping runs into clusters. A group lists its runs in order, and groups go by their first.

use std::ops::Range;

use super::clusters::Between;
use super::params::MergeOrder;
use crate::error::require;
use crate::{NONE, Result, memory};

/// Joins the runs whose commonest label is the same, and returns each group's label too.
pub(super) fn by_majority(
    runs: &[Range<usize>],
    labels: &[u32],
) -> Result<(Vec<Vec<u32>>, Vec<u32>)> {
    let mut group_of = memory::filled(crate::label_count(labels), NONE)?;
    let (mut groups, mut majorities) = (Vec::<Vec<u32>>::new(), Vec::new());
    for (run, number) in runs.iter().zip(0..) {
        let mut held = memory::copy(&labels[run.clone()])?;
        held.sort_unstable();
        let label = held
            .chunk_by(|a, b| a == b)
            .rev()
            .max_by_key(|same| same.len())
            .map_or(0, |same| same[0]);
        if group_of[label as usize] == NONE {
            group_of[label as usize] = groups.len() as u32;
            groups.push(Vec::new());
            majorities.push(label);
        }
        groups[group_of[label as usize] as usize].push(number);
    }
    Ok((groups, majorities))
}

/// The paper's merge: each run in turn gathers its unclaimed neighbours.
pub(super) fn by_spread(
    runs: &[Range<usize>],
    between: &Between,
    alpha: f64,
    order: MergeOrder,
) -> Vec<Vec<u32>> {
    let count = runs.len();
    let neighbors = |own: usize| {
        let (row, diagonal) = (&between.means[own * count..][..count], own * count + own);
        let reach = between.means[diagonal] + alpha * between.deviations[diagonal];
        (0..count).filter(move |&other| other == own || row[other] <= reach)
    };
    let mut turns: Vec<usize> = (0..count).collect();
    turns.sort_by_cached_key(|&run| match order {
        MergeOrder::MostNeighbors => !neighbors(run).count(),
        MergeOrder::FewestNeighbors => neighbors(run).count(),
        MergeOrder::Smallest => runs[run].len(),
        MergeOrder::Largest => !runs[run].len(),
    });
    let mut claimed = vec![false; count];
    let gather = |run: usize| -> Vec<u32> {
        neighbors(run)
            .filter(|&other| !std::mem::replace(&mut claimed[other], true))
            .map(|other| other as u32)
            .collect()
    };
    let mut groups: Vec<_> =
        turns.into_iter().map(gather).filter(|group| !group.is_empty()).collect();
    groups.sort_unstable();
    groups
}

/// The given groups, and each other run by itself.
pub(super) fn as_given(count: usize, given: &[Vec<u32>]) -> Result<Vec<Vec<u32>>> {
    let mut named = memory::zeros::<bool>(count)?;
    for &run in given.iter().flatten() {
        require!(
            (run as usize) < count,
            "merge holds {run}, but there are {count} runs, numbered from 0"
        );
        require!(
            !std::mem::replace(&mut named[run as usize], true),
            "merge holds {run} more than once"
        );
    }
    let apart = (0..count as u32).filter(|&run| !named[run as usize]).map(|run| vec![run]);
    let mut groups: Vec<_> =
        given.iter().filter(|group| !group.is_empty()).cloned().chain(apart).collect();
    groups.iter_mut().for_each(|group| group.sort_unstable());
    groups.sort_unstable();
    Ok(groups)
}
