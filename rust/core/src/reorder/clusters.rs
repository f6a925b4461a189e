//! Distances within and between clusters, medoids, and the expansion into the noise.

use super::moments::{BLOCK, Sums, spread};
use crate::error::require;
use crate::job::spans;
use crate::space::Tile;
use crate::{Job, NONE, Neighbors, Result, Rows, Space, memory};

/// The positions in each cluster, by rising index. `labels` is in input order.
fn members(space: &Space, labels: &[u32], job: &Job) -> Result<Rows<u32>> {
    let n = space.len();
    require!(labels.len() == n, "labels has {} values, but there are {n} points", labels.len());
    let clusters = labels.iter().map(|label| label.wrapping_add(1) as usize).max().unwrap_or(0);
    require!(clusters <= n, "labels must be below the number of points");
    let mut members =
        Rows::reverse(n, clusters, |i| if labels[i] == NONE { &[] } else { &labels[i..=i] }, job)?;
    members.items.iter_mut().for_each(|member| *member = space.position[*member as usize]);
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
    let members = members(space, labels, job)?;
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
            let correction = if own == other { size / (size - 1.0).max(1.0) } else { 1.0 };
            for entry in [own * clusters + other, other * clusters + own] {
                out.means[entry] = mean * correction * space.magnitude();
                out.deviations[entry] =
                    (squares / (size * theirs) * correction).sqrt() * space.magnitude();
            }
        }
    }
    Ok(out)
}

struct Core {
    medoid: u32,
    mean: f64,
    deviation: f64,
}

/// The medoid and spread of each cluster. Every cluster has members.
fn cores(space: &Space, members: &Rows<u32>, job: &Job) -> Result<Vec<Core>> {
    let blocks = blocks(members);
    let mut totals = Rows::<[f64; 2]>::zeroed(blocks.iter().map(|block| block.1.len()))?;
    job.for_each(
        "medoids",
        totals.rows_mut().zip(&blocks),
        Sums::scratch,
        |sums, (totals, &(own, block))| {
            sums.begin(space, block);
            sums.add(space, members.row(own), 0.0, job)?;
            totals
                .iter_mut()
                .enumerate()
                .for_each(|(i, total)| *total = [sums.first[i], sums.second[i]]);
            Ok(())
        },
    )?;
    let core = |cluster: usize| {
        let totals = &totals.items[members.starts[cluster]..members.starts[cluster + 1]];
        // Sums that are equal on paper may differ in their last bits.
        let least =
            totals.iter().map(|total| total[0]).fold(f64::INFINITY, f64::min) * (1.0 + 1e-12);
        let medoid =
            members.row(cluster)[totals.iter().position(|total| total[0] <= least).unwrap_or(0)];
        let [mean, variance] =
            spread(totals.len(), [0, 1].map(|power| totals.iter().map(|total| total[power]).sum()));
        Core {
            medoid,
            mean: mean * space.magnitude(),
            deviation: variance.sqrt() * space.magnitude(),
        }
    };
    memory::tabulate(members.len(), core)
}

/// The index with the lowest summed distance to the others of `indices`, ties to the lowest.
pub fn medoid(space: &Space, indices: &[u32], job: &Job) -> Result<u32> {
    require!(!indices.is_empty(), "an empty cluster has no medoid");
    let mut items = space.positions_of(indices, "the cluster")?;
    items.sort_unstable_by_key(|&position| space.index_of(position));
    let members = Rows { starts: vec![0, items.len()], items };
    Ok(space.index_of(cores(space, &members, job)?[0].medoid))
}

/// Lets noise join clusters, and returns the final labels, largest cluster first, and medoids.
///
/// A noise point joins the cluster of its nearest medoid if that is closer than μ + `beta` σ.
/// Identical points end up together, in the cluster of the first of them that has one.
pub fn expand(
    space: &Space,
    neighbors: &Neighbors,
    labels: &[u32],
    beta: Option<f64>,
    job: &Job,
) -> Result<(Vec<u32>, Vec<u32>)> {
    neighbors.check(space, 1)?;
    let mut labels = renumbered(&members(space, labels, job)?, space, false)?;
    if let Some(beta) = beta {
        let cores = cores(space, &members(space, &labels, job)?, job)?;
        join_noise(space, &cores, beta, &mut labels, job)?;
    }
    let first_twin = |index: usize| {
        space.index_of(neighbors.first_twin(space, space.position[index] as usize)) as usize
    };
    for index in 0..labels.len() {
        if labels[first_twin(index)] == NONE {
            labels[first_twin(index)] = labels[index];
        }
    }
    (0..labels.len()).for_each(|index| labels[index] = labels[first_twin(index)]);
    let labels = renumbered(&members(space, &labels, job)?, space, true)?;
    let cores = cores(space, &members(space, &labels, job)?, job)?;
    Ok((labels, cores.iter().map(|core| space.index_of(core.medoid)).collect()))
}

fn join_noise(
    space: &Space,
    cores: &[Core],
    beta: f64,
    labels: &mut [u32],
    job: &Job,
) -> Result<()> {
    if cores.is_empty() {
        return Ok(());
    }
    let medoids: Vec<u32> = cores.iter().map(|core| core.medoid).collect();
    let columns = || {
        let mut tile = Tile::default();
        tile.reserve(space, Tile::ROWS, medoids.len())?;
        tile.set_columns(space, &medoids);
        Ok(tile)
    };
    let tasks = labels.chunks_mut(Tile::ROWS).zip(spans(space.len(), Tile::ROWS));
    job.for_each("expanding", tasks, columns, |tile, (labels, indices)| {
        let points = space.position[indices].iter().zip(labels.iter());
        let noise: Vec<u32> =
            points.filter(|point| *point.1 == NONE).map(|point| *point.0).collect();
        tile.fill(space, &noise);
        for (r, label) in labels.iter_mut().filter(|label| **label == NONE).enumerate() {
            let distances = tile.row(r);
            let rank = |&c: &usize| (distances[c].to_bits(), space.index_of(medoids[c]));
            let nearest = (0..cores.len()).min_by_key(rank).unwrap_or(0);
            let Core { mean, deviation, .. } = cores[nearest];
            if beta == f64::INFINITY || distances[nearest] < mean + beta * deviation {
                *label = nearest as u32;
            }
        }
        Ok(())
    })
}

/// Labels in input order that number the clusters with members, `by_size` or as they come.
fn renumbered(members: &Rows<u32>, space: &Space, by_size: bool) -> Result<Vec<u32>> {
    let mut clusters = memory::select(members.len(), |c| !members.row(c).is_empty())?;
    if by_size {
        clusters.sort_by_key(|&c| std::cmp::Reverse(members.row(c as usize).len()));
    }
    let mut labels = memory::filled(space.len(), NONE)?;
    for (label, &cluster) in clusters.iter().enumerate() {
        members
            .row(cluster as usize)
            .iter()
            .for_each(|&p| labels[space.index_of(p) as usize] = label as u32);
    }
    Ok(labels)
}
