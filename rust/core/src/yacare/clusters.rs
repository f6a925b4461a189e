//! Distances within and between clusters.

use super::moments::{BLOCK, Sums, diagonal_correction};
use crate::error::require;
use crate::graph::Data;
use crate::{Job, NONE, Result, Rows, Space, memory};

/// For each cluster, the positions of its members by rising number.
pub(super) fn members(
    labels: &[u32],
    position: impl Fn(usize) -> u32,
    job: &Job,
) -> Result<Rows<u32>> {
    let (n, clusters) = (labels.len(), crate::label_count(labels));
    require!(clusters <= n, "labels must be below the number of points");
    let mut members =
        Rows::reverse(n, clusters, |i| if labels[i] == NONE { &[] } else { &labels[i..=i] }, job)?;
    members.items.iter_mut().for_each(|member| *member = position(*member as usize));
    Ok(members)
}

/// Each cluster's members in blocks, with the cluster's number.
fn blocks(members: &Rows<u32>) -> Vec<(usize, &[u32])> {
    (0..members.len())
        .flat_map(|c| members.row(c).chunks(BLOCK).map(move |block| (c, block)))
        .collect()
}

/// Row-major tables over pairs of clusters. The diagonals hold each cluster's own μ and σ.
#[derive(Debug, Clone)]
pub struct Between {
    /// The mean distance between members of the two.
    pub means: Vec<f64>,
    /// The standard deviation of those distances.
    pub deviations: Vec<f64>,
}

/// Measures all pairs of clustered points. Clusters without members give NaN.
pub fn between(space: &Space, labels: &[u32], job: &Job) -> Result<Between> {
    let n = space.len();
    require!(labels.len() == n, "labels has {} values, but there are {n} points", labels.len());
    measure(space, members(labels, |index| space.position[index], job)?, job)
}

/// The same for the rows of some data.
pub(super) fn between_rows(data: &Data, labels: &[u32], job: &Job) -> Result<Between> {
    let space = data.points()?;
    measure(space, members(labels, |row| space.position[data.copies.points.item(row)], job)?, job)
}

fn measure(space: &Space, members: Rows<u32>, job: &Job) -> Result<Between> {
    let (clusters, blocks) = (members.len(), blocks(&members));
    // For each block and later cluster: the mean, and the summed squares around it.
    let mut parts = memory::table::<[f64; 2]>(blocks.len(), clusters)?;
    job.for_each(
        "cluster distances",
        parts.chunks_mut(clusters.max(1)).zip(&blocks),
        Sums::scratch,
        |sums, (parts, &(own, block))| {
            sums.begin(space, block);
            for other in (own..clusters).filter(|&other| !members.row(other).is_empty()) {
                // Measuring from a typical distance keeps the digits of a small deviation.
                let shift = sums.sample(space, members.row(other)[0]);
                sums.clear();
                sums.add(space, members.row(other), shift, job)?;
                let [first, second] = sums.totals(0..block.len());
                let mean = first / (block.len() * members.row(other).len()) as f64;
                parts[other] = [shift + mean, (second - first * mean).max(0.0)];
            }
            Ok(())
        },
    )?;

    let mut out = Between {
        means: memory::table(clusters, clusters)?,
        deviations: memory::table(clusters, clusters)?,
    };
    for own in 0..clusters {
        job.check()?;
        let ours = blocks.partition_point(|block| block.0 < own)
            ..blocks.partition_point(|block| block.0 <= own);
        let size = members.row(own).len() as f64;
        for other in own..clusters {
            let parts =
                ours.clone().map(|b| (blocks[b].1.len() as f64, parts[b * clusters + other]));
            let theirs = members.row(other).len() as f64;
            let mean = parts.clone().map(|(len, part)| len * theirs * part[0]).sum::<f64>()
                / (size * theirs);
            let squares: f64 =
                parts.map(|(len, part)| part[1] + len * theirs * (part[0] - mean).powi(2)).sum();
            let correction = if own == other { diagonal_correction(size as usize) } else { 1.0 };
            for entry in [own * clusters + other, other * clusters + own] {
                out.means[entry] = mean * correction * space.magnitude();
                out.deviations[entry] =
                    (squares / (size * theirs) * correction).sqrt() * space.magnitude();
            }
        }
    }
    Ok(out)
}
