//! From a tree to labels.

use super::tree::{ClusterTree, clusters, group_sizes};
use crate::decision::{Peaks, most_prominent};
use crate::error::require;
use crate::graph::Copies;
use crate::sets::Sets;
use crate::{Clustering, NONE, Result, memory};

impl ClusterTree {
    /// The labels of one layer.
    ///
    /// With `noise`, sparse points and clusters that weigh under `min_size` are noise. Without, such
    /// points keep their cluster, and such clusters join a neighbour.
    pub(super) fn layer(
        &self,
        layer: usize,
        min_size: f64,
        noise: bool,
        copies: &Copies,
    ) -> Result<Clustering> {
        let is_noise = |row: usize| self.is_noise(row, layer);
        let mut cluster_of = memory::tabulate(self.peaks.len(), |leaf| self.layers[layer][leaf])?;
        if min_size > 0.0 {
            let mut sizes = memory::zeros::<f64>(cluster_of.len())?;
            for point in (0..self.leaves.len()).filter(|&point| !(noise && is_noise(point))) {
                sizes[cluster_of[self.leaves[point] as usize] as usize] += copies.row_weight(point);
            }
            if noise {
                let small = |cluster: &&mut u32| sizes[**cluster as usize] < min_size;
                cluster_of.iter_mut().filter(small).for_each(|cluster| *cluster = NONE);
            } else {
                self.join_small(&mut cluster_of, sizes, min_size)?;
            }
        }
        self.label(&cluster_of, is_noise, noise)
    }

    /// Exactly `count` clusters that weigh at least `min_size`, and no noise.
    pub(super) fn top_clusters(
        &self,
        count: usize,
        min_size: f64,
        copies: &Copies,
    ) -> Result<Clustering> {
        let leaves = self.peaks.len();
        require!(count > 0, "n_clusters must be at least 1");
        let mut undone = memory::filled(leaves - 1, true)?;
        if min_size > 0.0 {
            let (pairs, mut sizes) = (self.children()?, memory::zeros(leaves)?);
            self.leaves
                .iter()
                .zip(0..)
                .for_each(|(&leaf, row)| sizes[leaf as usize] += copies.row_weight(row));
            let sizes = group_sizes(sizes, &pairs)?;
            let large = |t: usize| pairs[t].iter().all(|&side| sizes[side as usize] >= min_size);
            undone = memory::tabulate(leaves - 1, large)?;
        }
        let most = 1 + undone.iter().filter(|&&undone| undone).count();
        require!(
            count <= most,
            "n_clusters={count}, but the tree has only {most} cluster(s) of {min_size} points or more"
        );
        undone
            .iter_mut()
            .filter(|undone| **undone)
            .take(most - count)
            .for_each(|undone| *undone = false);
        let kept = self.merges.iter().zip(undone).filter(|merge| !merge.1).map(|merge| *merge.0);
        self.label(&clusters(leaves, kept)?, |point| self.noise[point] != 0, false)
    }

    /// Joins each small cluster along its lowest merge, until none is left.
    fn join_small(&self, cluster_of: &mut [u32], mut sizes: Vec<f64>, least: f64) -> Result<()> {
        let mut sets = Sets::new(sizes.len())?;
        for contact in &self.merges {
            let [a, b] = contact.map(|leaf| sets.find(cluster_of[leaf as usize]) as usize);
            if sizes[a].min(sizes[b]) < least && sets.unite(a as u32, b as u32) {
                sizes[a.min(b)] = sizes[a] + sizes[b];
            }
        }
        cluster_of.iter_mut().for_each(|cluster| *cluster = sets.find(*cluster));
        Ok(())
    }

    /// Numbers the clusters by their highest peak that is not sparse, and labels the points.
    fn label(
        &self,
        cluster_of: &[u32],
        is_sparse: impl Fn(usize) -> bool + Sync,
        noise: bool,
    ) -> Result<Clustering> {
        let leaves = cluster_of.len();
        let (mut numbers, mut centers) =
            (memory::filled(leaves, NONE)?, memory::with_capacity(leaves)?);
        for fallback in [false, true] {
            for (&cluster, &peak) in cluster_of.iter().zip(&self.peaks) {
                let is_open = numbers.get(cluster as usize) == Some(&NONE);
                if is_open && (fallback || !is_sparse(peak as usize)) {
                    numbers[cluster as usize] = centers.len() as u32;
                    centers.push(peak);
                }
            }
        }
        let number = |leaf: usize| numbers.get(cluster_of[leaf] as usize).copied().unwrap_or(NONE);
        let of_leaf = memory::tabulate(leaves, number)?;
        let labels =
            memory::tabulate(self.leaves.len(), |point| match noise && is_sparse(point) {
                true => NONE,
                false => of_leaf[self.leaves[point] as usize],
            })?;
        Ok(Clustering { labels, centers })
    }

    /// Makes further points peaks, each of the points of its leaf that lead up to it.
    pub(super) fn split_leaves(
        &self,
        count: usize,
        peaks: &Peaks,
        copies: &Copies,
    ) -> Result<Clustering> {
        let n = self.leaves.len();
        memory::ensure::<[f64; 3]>(n as u128)?;
        let mut forced = peaks.clone();
        self.peaks.iter().for_each(|&peak| forced.delta[peak as usize] = f64::INFINITY);
        let mut centers = most_prominent(&forced, copies, count)?;
        centers.sort_unstable_by_key(|&center| (!peaks.density[center as usize].to_bits(), center));
        let mut sets = Sets::new(n)?;
        let mut labels = memory::filled(n, NONE)?;
        centers.iter().zip(0..).for_each(|(&center, label)| labels[center as usize] = label);
        for (point, &leaf) in self.leaves.iter().enumerate().filter(|point| labels[point.0] == NONE)
        {
            let parent = peaks.parent[point];
            let stays = self.leaves.get(parent as usize) == Some(&leaf);
            sets.unite(point as u32, if stays { parent } else { self.peaks[leaf as usize] });
        }
        let mut of_set = memory::filled(n, NONE)?;
        centers
            .iter()
            .zip(0..)
            .for_each(|(&center, label)| of_set[sets.find(center) as usize] = label);
        (0..n).for_each(|point| labels[point] = of_set[sets.find(point as u32) as usize]);
        Ok(Clustering { labels, centers })
    }
}
