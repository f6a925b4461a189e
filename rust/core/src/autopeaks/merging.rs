//! Merging adjacent groups, lowest height first.

use std::f64::consts::LN_2;

use super::borders::Partition;
use super::prefetch;
use super::queue::Queue;
use super::summary::{Border, Gatherer, Group, joint_size};
use crate::sets::Sets;
use crate::{Job, Result, memory, sortable};

#[derive(Clone, Copy)]
pub(super) struct Merge {
    /// A basin of each side. These touch, so any subset of the merges makes connected clusters.
    pub contact: [u32; 2],
    /// Never lower than that of a merge inside it.
    pub height: f64,
    pub evidence: f64,
}

/// Merges until no border is left, and returns the merges by rising height.
pub(super) fn merge_all(
    start: &Partition,
    height: impl Fn(&Group, &Group, &Border) -> f64 + Sync,
    evidence: impl Fn(&Group, &Group, &Border) -> f64,
    job: &Job,
) -> Result<Vec<Merge>> {
    let count = start.groups.len();
    // Rounded, so that heights which are equal on paper tie.
    let height = |a: &Group, b: &Group, border: &Border| f64::from(height(a, b, border) as f32);
    // Merge `t` makes the group numbered `count + t`, which names its set.
    let (mut sets, mut gatherer) = (Sets::new(2 * count)?, Gatherer::new(2 * count)?);
    let mut groups = memory::with_capacity(2 * count)?;
    groups.extend_from_slice(&start.groups);
    let mut merges: Vec<Merge> = memory::with_capacity(count)?;
    // The merged groups' borders. They name groups as they were then, and are resolved on merging.
    let mut merged: Vec<Vec<Border>> = memory::with_capacity(count)?;
    // A pair belongs to its newer group, which queues only its best: (height, other, itself).
    let best = |own: u32, borders: &[Border], groups: &[Group], sets: &Sets| {
        let open = borders.iter().filter(|border| border.other < own && sets.is_name(border.other));
        let entry = |border: &Border| {
            let height = height(&groups[border.other as usize], &groups[own as usize], border);
            (sortable(height), border.other, own)
        };
        open.map(entry).min()
    };
    let nearby = &start.borders.nearby;
    let first = memory::tabulate(count, |place| {
        best(nearby[place], start.borders.of(nearby[place]), &groups, &sets)
    })?;
    memory::ensure::<[Border; 8]>(count as u128)?;
    let mut queue = Queue::new(first.into_iter().flatten().collect());

    loop {
        job.check()?;
        let merge_of = |group: u32| (group as usize).checked_sub(count);
        let borders =
            |group| merge_of(group).map_or_else(|| start.borders.of(group), |t| &merged[t]);
        let Some((_, a, b)) = queue.pop(|soon| prefetch::merges(soon, borders, &groups, &sets))
        else {
            break;
        };
        if !sets.is_name(b) {
            continue;
        }
        if !sets.is_name(a) {
            best(b, borders(b), &groups, &sets).into_iter().for_each(|next| queue.push(next));
            continue;
        }
        let (first, second) = (groups[a as usize], groups[b as usize]);
        let shared = borders(b).iter().find(|border| border.other == a);
        let shared = shared.expect("the pair was queued from this list");
        let own_height = height(&first, &second, shared);
        let mut group = first.plus(second);
        group.leak = (group.leak - 2.0 * shared.cut).max(0.0);
        // A border between two clusters says little of their width, so its effect is limited.
        let least = first.log_width().min(second.log_width()) - LN_2;
        group.add_cut(joint_size(first.mass, second.mass), shared.cut.ln().max(least));
        let inside = [a, b].into_iter().filter_map(merge_of).map(|t| merges[t].height);
        merges.push(Merge {
            contact: shared.contact,
            height: inside.fold(own_height, f64::max),
            evidence: evidence(&first, &second, shared),
        });
        let new = groups.len() as u32;
        (sets.above[a as usize], sets.above[b as usize]) = (new, new);
        for border in borders(a).iter().chain(borders(b)) {
            match sets.find(border.other) {
                other if other == new => {}
                other => gatherer.add(border.towards(other)),
            }
        }
        [a, b].into_iter().filter_map(merge_of).for_each(|t| merged[t] = Vec::new());
        groups.push(group);
        merged.push(gatherer.drain().collect());
        let next = best(new, &merged[new as usize - count], &groups, &sets);
        next.into_iter().for_each(|next| queue.push(next));
    }
    sort_by_height(&mut merges)?;
    Ok(merges)
}

/// Equal heights keep their order, so that a merge follows those inside it.
pub(super) fn sort_by_height(merges: &mut [Merge]) -> Result<()> {
    memory::ensure::<Merge>(merges.len() as u128)?;
    merges.sort_by(|a, b| a.height.total_cmp(&b.height));
    Ok(())
}
