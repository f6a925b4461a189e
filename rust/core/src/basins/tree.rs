//! A tree of merges over leaves, which are sets of points.

use super::queue::Queue;
use super::summary::joint_size;
use crate::error::require;
use crate::sets::Sets;
use crate::{Job, NONE, Result, memory, sortable};

/// A queued cost that has since risen by less than this factor is not queued again, which keeps
/// a large group with many links cheap.
const SLACK: f64 = 0.01;

/// A possible merge: a length, and two leaves.
pub(super) type Link = (f64, u32, u32);

/// Merge `t` makes the group numbered leaves + `t`.
pub(super) struct Tree {
    pub merges: Vec<[u32; 2]>,
    /// By group.
    pub sizes: Vec<f64>,
    /// Named by the newest group in each.
    sets: Sets,
}

impl Tree {
    pub fn new(leaf_sizes: impl ExactSizeIterator<Item = f64>) -> Result<Self> {
        let leaves = leaf_sizes.len();
        let mut sizes = memory::with_capacity(2 * leaves)?;
        sizes.extend(leaf_sizes);
        Ok(Self { merges: memory::with_capacity(leaves)?, sizes, sets: Sets::new(2 * leaves)? })
    }

    pub fn leaves(&self) -> usize {
        self.sizes.len() - self.merges.len()
    }

    #[inline]
    pub fn find(&mut self, group: u32) -> u32 {
        self.sets.find(group)
    }

    #[inline]
    pub fn is_root(&self, group: u32) -> bool {
        self.sets.above[group as usize] == group
    }

    /// Brings the first steps of [`Tree::find`] into the cache, and lets `fetch` do the like.
    pub fn approach(&self, mut groups: Vec<u32>, fetch: impl Fn(usize)) {
        for _ in 0..3 {
            groups.iter_mut().for_each(|group| *group = self.sets.above[*group as usize]);
        }
        for group in groups.into_iter().map(|group| group as usize) {
            memory::prefetch_one(&self.sets.above[group]);
            memory::prefetch_one(&self.sizes[group]);
            fetch(group);
        }
    }

    pub fn merge(&mut self, a: u32, b: u32) -> u32 {
        let new = self.sizes.len() as u32;
        (self.sets.above[a as usize], self.sets.above[b as usize]) = (new, new);
        self.sizes.push(self.sizes[a as usize] + self.sizes[b as usize]);
        self.merges.push([a.min(b), a.max(b)]);
        new
    }

    /// Merges along links that make no cycle, lowest joint size times `length^power` first.
    pub fn join(&mut self, links: &[Link], power: f64, job: &Job) -> Result<()> {
        let price = |tree: &mut Self, number: usize| {
            let (length, a, b) = links[number];
            let (a, b) = (tree.find(a), tree.find(b));
            (
                joint_size(tree.sizes[a as usize], tree.sizes[b as usize]).ln()
                    + power * length.ln(),
                a,
                b,
            )
        };
        memory::ensure::<[(u64, usize); 3]>(links.len() as u128)?;
        let first = (0..links.len()).map(|number| (sortable(price(self, number).0), number));
        let mut queue = Queue::new(first.collect());
        while let Some((queued, number)) = queue.pop(|soon| {
            // Independent loads overlap here, where each would wait for the last below.
            let ends = soon.iter().flat_map(|entry| [links[entry.1].1, links[entry.1].2]);
            self.approach(ends.collect(), |_| {});
        }) {
            job.check()?;
            let (cost, a, b) = price(self, number);
            if sortable(cost - SLACK) > queued {
                queue.push((sortable(cost), number));
            } else {
                self.merge(a, b);
            }
        }
        Ok(())
    }
}

/// Each leaf's cluster when only the merges that are `kept` are made, numbered by first leaf.
///
/// A merge may be kept only if those below it are.
pub(super) fn clusters(
    merges: &[[u32; 2]],
    leaves: usize,
    kept: impl Fn(usize) -> bool,
) -> Result<Vec<u32>> {
    let mut top = memory::select(leaves + merges.len(), |_| true)?;
    for (number, pair) in merges.iter().enumerate().rev().filter(|merge| kept(merge.0)) {
        for &child in pair {
            require!((child as usize) < leaves + number, "the merges are not a tree");
            top[child as usize] = top[leaves + number];
        }
    }
    let groups = top.len();
    top.truncate(leaves);
    renumber(&mut top, groups)?;
    Ok(top)
}

/// Numbers labels below `bound` in the order they first appear.
pub(super) fn renumber(labels: &mut [u32], bound: usize) -> Result<()> {
    let (mut numbers, mut count) = (memory::filled(bound, NONE)?, 0);
    for label in labels {
        let number = &mut numbers[*label as usize];
        if *number == NONE {
            (*number, count) = (count, count + 1);
        }
        *label = *number;
    }
    Ok(())
}

/// The cluster of each leaf of a whole tree when `count` are left, numbered by first leaf.
pub fn cut(merges: &[[u32; 2]], count: usize) -> Result<Vec<u32>> {
    let leaves = merges.len() + 1;
    require!((1..=leaves).contains(&count), "{leaves} leaves cannot make {count} clusters");
    clusters(merges, leaves, |number| number < leaves - count)
}
