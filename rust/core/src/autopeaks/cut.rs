//! From a tree to labels.

use super::ClusterTree;
use super::selection::MOST_LAYERS;
use super::tree::{children, clusters, group_sizes};
use crate::error::require;
use crate::peaks::{Peaks, top_centers};
use crate::sets::Sets;
use crate::{NONE, Result, memory};

/// Labels, numbered by the density of the clusters' peaks.
#[derive(Debug, Clone)]
pub struct Clustering {
    /// Each point's cluster, or [`NONE`] for noise.
    pub labels: Vec<u32>,
    /// The index of each cluster's peak.
    pub centers: Vec<u32>,
}

impl ClusterTree {
    /// The labels of one layer.
    ///
    /// With `noise`, sparse points and clusters under `min_size` points are noise. Without, such
    /// points keep their cluster, and such clusters join a neighbour.
    pub fn layer(&self, layer: usize, min_size: usize, noise: bool) -> Result<Clustering> {
        let count = self.layers.len();
        require!(layer < count, "layer={layer}, but the data supports only {count} layer(s)");
        let is_noise = |point: usize| self.noise[point] >> layer & 1 == 1;
        let mut cluster_of = memory::tabulate(self.peaks.len(), |leaf| self.layers[layer][leaf])?;
        if min_size > 1 {
            let mut sizes = memory::zeros::<usize>(cluster_of.len())?;
            for point in (0..self.leaves.len()).filter(|&point| !(noise && is_noise(point))) {
                sizes[cluster_of[self.leaves[point] as usize] as usize] += 1;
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

    /// Exactly `count` clusters of at least `min_size` points, and no noise.
    ///
    /// If the tree has too few leaves, the most prominent of `peaks` split them.
    pub fn cut(&self, count: usize, min_size: usize, peaks: Option<&Peaks>) -> Result<Clustering> {
        let leaves = self.peaks.len();
        require!(count > 0, "n_clusters must be at least 1");
        if let Some(peaks) = peaks.filter(|_| count > leaves && min_size <= 1) {
            return self.split_leaves(count, peaks);
        }
        let mut undone = memory::filled(leaves - 1, true)?;
        if min_size > 1 {
            let (pairs, mut sizes) = (self.children()?, memory::zeros(leaves)?);
            self.leaves.iter().for_each(|&leaf| sizes[leaf as usize] += 1.0);
            let sizes = group_sizes(sizes, &pairs)?;
            let large =
                |t: usize| pairs[t].iter().all(|&side| sizes[side as usize] >= min_size as f64);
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

    /// Joins each small cluster along its lowest merge, until none is left.
    fn join_small(
        &self,
        cluster_of: &mut [u32],
        mut sizes: Vec<usize>,
        least: usize,
    ) -> Result<()> {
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
    fn split_leaves(&self, count: usize, peaks: &Peaks) -> Result<Clustering> {
        let n = self.leaves.len();
        require!(peaks.delta.len() == n, "the decision graph belongs to other points");
        let mut delta = memory::tabulate(n, |point| peaks.delta[point])?;
        self.peaks.iter().for_each(|&peak| delta[peak as usize] = f64::INFINITY);
        let mut centers = top_centers(&peaks.density, &delta, &peaks.parent, count)?;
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
