//! The cluster tree. Each merge is given as two leaves that it joins.

use crate::error::require;
use crate::sets::Sets;
use crate::{NONE, Result, memory};

/// The most layers that a tree has.
pub const MOST_LAYERS: usize = 4;

/// One tree over all points. Its leaves are sets of points, numbered by the density of their peaks.
#[derive(Debug, Clone)]
pub struct ClusterTree {
    /// Each row's leaf.
    pub leaves: Vec<u32>,
    /// The row of each leaf's peak.
    pub peaks: Vec<u32>,
    /// For each merge, lowest first, a leaf of either side.
    pub merges: Vec<[u32; 2]>,
    /// Each merge's height: one plus its separation, or under one if the data supports none.
    pub heights: Vec<f64>,
    /// For each layer, coarse to fine, each leaf's cluster.
    pub layers: Vec<Vec<u32>>,
    /// The layer that the data suggests most.
    pub default_layer: usize,
    /// For each row, a bit for each layer in which it is noise.
    pub noise: Vec<u8>,
}

impl ClusterTree {
    /// The two groups that each merge joins, numbered as in a SciPy linkage.
    pub fn children(&self) -> Result<Vec<[u32; 2]>> {
        children(self.merges.iter().copied())
    }

    /// Refuses a tree whose parts do not fit, as after a damaged store.
    pub fn check(&self) -> Result<()> {
        let (n, leaves) = (self.leaves.len(), self.peaks.len());
        let below = |values: &[u32], bound: usize| {
            values.iter().fold(true, |all, &v| all & ((v as usize) < bound))
        };
        require!(
            leaves == self.merges.len() + 1
                && self.heights.len() == self.merges.len()
                && self.default_layer < self.layers.len()
                && self.noise.len() == n
                && self.layers.len() <= MOST_LAYERS
                && below(&self.leaves, leaves)
                && below(&self.peaks, n)
                && below(self.merges.as_flattened(), leaves)
                && self.layers.iter().all(|layer| layer.len() == leaves && below(layer, leaves)),
            "the cluster tree is malformed"
        );
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn is_noise(&self, row: usize, layer: usize) -> bool {
        self.noise[row] >> layer & 1 == 1
    }
}

/// The two groups that each merge joins. Merge `t` makes the group numbered leaves + `t`.
pub(super) fn children(contacts: impl ExactSizeIterator<Item = [u32; 2]>) -> Result<Vec<[u32; 2]>> {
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
