//! The valley tree: basins merge where the border is wide and the density hardly dips.

use super::borders::Borders;
use super::queue::Queue;
use super::summary::{Border, Gatherer, Group, joint_size};
use super::tree::Tree;
use crate::{Job, Result, memory, sortable};

/// The weight of the dip in density, seen from the sparser group.
const DIP: f64 = 2.0;

/// The order of merging, lowest first. Small groups go before large ones.
fn linkage(a: &Group, b: &Group, border: &Border) -> u64 {
    let dip = 2.0 * (border.saddle - a.peak.max(b.peak)) + border.mean() - a.mean().max(b.mean());
    let joint = joint_size(a.size, b.size);
    sortable((joint * joint.sqrt() / border.cut).ln() + DIP * dip)
}

/// Merges until only the graph's components are left.
///
/// `judge` sees each merge's groups and border, and returns the border's log escape time.
pub(super) fn grow(
    leaves: &[Group],
    basins: &Borders,
    mut judge: impl FnMut(&Group, &Group, &Border) -> f64,
    job: &Job,
) -> Result<Tree> {
    let count = basins.len();
    let mut tree = Tree::new(leaves.iter().map(|group| group.size))?;
    let mut gatherer = Gatherer::new(2 * count)?;
    let mut groups = memory::with_capacity(2 * count)?;
    groups.extend_from_slice(leaves);
    // The merged groups' borders. They name groups as they were then, and are resolved on merging.
    let mut merged: Vec<Vec<Border>> = memory::with_capacity(count)?;
    // A pair belongs to its newer group, which queues only its best: (linkage, other, itself).
    let best = |own: u32, borders: &[Border], groups: &[Group], tree: &Tree| {
        let open = borders.iter().filter(|border| border.other < own && tree.is_root(border.other));
        open.map(|border| {
            (
                linkage(&groups[own as usize], &groups[border.other as usize], border),
                border.other,
                own,
            )
        })
        .min()
    };
    let first = memory::tabulate(count, |place| {
        let soon = basins.of(basins.nearby[(place + 4).min(count - 1)]);
        soon.iter().for_each(|border| memory::prefetch_one(&groups[border.other as usize]));
        best(basins.nearby[place], basins.of(basins.nearby[place]), &groups, &tree)
    })?;
    memory::ensure::<[Border; 8]>(count as u128)?;
    let mut queue = Queue::new(first.into_iter().flatten().collect());

    loop {
        job.check()?;
        let borders = |group: u32| {
            (group as usize)
                .checked_sub(count)
                .map_or_else(|| basins.of(group), |number| &merged[number])
        };
        // Consecutive merges lie anywhere in memory, so a batch of them is loaded at once.
        let expect = |soon: &[(u64, u32, u32)]| {
            let open = soon.iter().filter(|entry| tree.is_root(entry.2));
            let ends: Vec<_> = open.flat_map(|entry| [entry.1, entry.2]).collect();
            let lists: Vec<_> = ends.iter().map(|&group| borders(group)).collect();
            lists.iter().flat_map(|list| list.chunks(3)).for_each(|part| memory::prefetch(part));
            let others = lists.into_iter().flatten().map(|border| border.other);
            tree.approach(others.chain(ends).collect(), |group| {
                memory::prefetch_one(&groups[group]);
                gatherer.prefetch(group);
            });
        };
        let Some((_, a, b)) = queue.pop(expect) else { return Ok(tree) };
        if !tree.is_root(b) {
            continue;
        }
        if !tree.is_root(a) {
            best(b, borders(b), &groups, &tree).into_iter().for_each(|next| queue.push(next));
            continue;
        }
        let (first, second) = (groups[a as usize], groups[b as usize]);
        let shared = borders(b)
            .iter()
            .find(|border| border.other == a)
            .expect("the pair was queued from this list");
        let mut group = first.plus(second);
        group.escape = group.escape.max(judge(&first, &second, shared));
        group.leak -= 2.0 * shared.cut;
        let new = tree.merge(a, b);
        for border in borders(a).iter().chain(borders(b)) {
            match tree.find(border.other) {
                other if other == new => {}
                other => gatherer.add(border.towards(other)),
            }
        }
        for number in [a, b].into_iter().filter_map(|group| (group as usize).checked_sub(count)) {
            merged[number] = Vec::new();
        }
        groups.push(group);
        merged.push(gatherer.drain().collect());
        let next = best(new, &merged[new as usize - count], &groups, &tree);
        next.into_iter().for_each(|next| queue.push(next));
    }
}
