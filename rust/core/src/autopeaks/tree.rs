//! A tree of merges, each given as two leaves that it joins.

use crate::error::require;
use crate::sets::Sets;
use crate::{NONE, Result, memory};

/// The two groups that each merge joins. Merge `t` makes the group numbered leaves + `t`.
pub fn children(contacts: impl ExactSizeIterator<Item = [u32; 2]>) -> Result<Vec<[u32; 2]>> {
    let leaves = contacts.len() + 1;
    let (mut sets, mut pairs) = (Sets::new(2 * leaves)?, memory::with_capacity(leaves)?);
    for (contact, new) in contacts.zip(leaves as u32..) {
        require!(contact.iter().all(|&leaf| (leaf as usize) < leaves), "a merge names no leaf");
        let [a, b] = contact.map(|leaf| sets.find(leaf));
        require!(a != b, "the merges are not a tree");
        (sets.above[a as usize], sets.above[b as usize]) = (new, new);
        pairs.push([a.min(b), a.max(b)]);
    }
    Ok(pairs)
}

/// Extends the sizes of the leaves with those of the merged groups.
pub(super) fn group_sizes(mut sizes: Vec<f64>, children: &[[u32; 2]]) -> Result<Vec<f64>> {
    memory::reserve(&mut sizes, children.len())?;
    for &[a, b] in children {
        sizes.push(sizes[a as usize] + sizes[b as usize]);
    }
    Ok(sizes)
}

/// Each leaf's cluster when these pairs are joined, numbered by first leaf.
pub(super) fn clusters(leaves: usize, pairs: impl Iterator<Item = [u32; 2]>) -> Result<Vec<u32>> {
    let mut sets = Sets::new(leaves)?;
    for [a, b] in pairs {
        sets.unite(a, b);
    }
    let (mut clusters, mut count) = (memory::filled(leaves, NONE)?, 0);
    for leaf in 0..leaves {
        // A set is named by its lowest member.
        clusters[leaf] = match sets.find(leaf as u32) as usize {
            first if first < leaf => clusters[first],
            _ => (count, count += 1).0,
        };
    }
    Ok(clusters)
}
