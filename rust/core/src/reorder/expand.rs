//! Medoids, and the expansion of clusters into the noise.

use super::clusters::members;
use super::moments::{BLOCK, Sums, spread};
use crate::error::require;
use crate::job::spans;
use crate::space::Tile;
use crate::{Job, NONE, Neighbors, Result, Rows, Space, memory};

/// A cluster's pairs are split among at most this many tasks, whatever the threads.
const PARTS: usize = 32;

struct Core {
    medoid: u32,
    mean: f64,
    deviation: f64,
}

/// Sums over the pairs within each cluster, kept up to date as clusters gain members.
#[derive(Clone)]
struct Within {
    /// By position: the summed distance to the rest of its cluster.
    sums: Vec<f64>,
    /// By position: whether its pairs have been added.
    counted: Vec<bool>,
    /// By cluster: the sum of squared distances.
    squares: Vec<f64>,
}

impl Within {
    fn new(n: usize, clusters: usize) -> Result<Self> {
        Ok(Self {
            sums: memory::zeros(n)?,
            counted: memory::zeros(n)?,
            squares: memory::zeros(clusters)?,
        })
    }

    /// Adds the pairs that involve a new member, and returns each cluster's medoid and spread.
    fn update(&mut self, space: &Space, mut members: Rows<u32>, job: &Job) -> Result<Vec<Core>> {
        let mut tasks = Vec::new();
        for (cluster, members) in members.rows_mut().enumerate() {
            members.sort_by_key(|&position| self.counted[position as usize]);
            let fresh = members.partition_point(|&position| !self.counted[position as usize]);
            memory::reserve(&mut tasks, PARTS)?;
            tasks.extend((0..fresh.div_ceil(BLOCK).min(PARTS)).map(|part| (cluster, fresh, part)));
        }
        // Each task's share of its cluster's sums, and last of its squares.
        let mut shares =
            Rows::<f64>::zeroed(tasks.iter().map(|task| members.row(task.0).len() + 1))?;
        job.for_each(
            "medoids",
            shares.rows_mut().zip(&tasks),
            Sums::scratch,
            |sums, (share, &(cluster, fresh, part))| {
                let members = members.row(cluster);
                for block in spans(fresh, BLOCK).skip(part).step_by(PARTS) {
                    sums.begin(space, &members[block.clone()]);
                    sums.add(space, &members[block.clone()], 0.0, job)?;
                    let own_squares = sums.totals(0..block.len())[1];
                    sums.add_mutually(
                        space,
                        &members[block.end..],
                        &mut share[block.end..members.len()],
                        job,
                    )?;
                    share[members.len()] += 2.0 * sums.totals(0..block.len())[1] - own_squares;
                    share[block].iter_mut().zip(sums.first).for_each(|(share, sum)| *share += sum);
                }
                Ok(())
            },
        )?;
        for (task, &(cluster, ..)) in tasks.iter().enumerate() {
            for (&position, share) in members.row(cluster).iter().zip(shares.row(task)) {
                self.sums[position as usize] += share;
                self.counted[position as usize] = true;
            }
            self.squares[cluster] += shares.row(task)[members.row(cluster).len()];
        }
        memory::tabulate(members.len(), |cluster| {
            self.core(space, members.row(cluster), self.squares[cluster])
        })
    }

    fn core(&self, space: &Space, members: &[u32], squares: f64) -> Core {
        let sum = |&position: &u32| self.sums[position as usize];
        // Sums that are equal on paper may differ in their last bits.
        let least = members.iter().map(sum).fold(f64::INFINITY, f64::min) * (1.0 + 1e-12);
        let lowest = members.iter().copied().filter(|member| sum(member) <= least);
        let medoid = lowest.min_by_key(|&position| space.index_of(position)).unwrap_or(members[0]);
        let [mean, variance] = spread(members.len(), [members.iter().map(sum).sum(), squares]);
        Core {
            medoid,
            mean: mean * space.magnitude(),
            deviation: variance.sqrt() * space.magnitude(),
        }
    }
}

/// The index with the lowest summed distance to the others of `indices`, ties to the lowest.
pub fn medoid(space: &Space, indices: &[u32], job: &Job) -> Result<u32> {
    require!(!indices.is_empty(), "an empty cluster has no medoid");
    let members =
        Rows { starts: vec![0, indices.len()], items: space.positions_of(indices, "the cluster")? };
    Ok(space.index_of(Within::new(space.len(), 1)?.update(space, members, job)?[0].medoid))
}

/// Clusters before their expansion, with the sums that every β needs.
pub struct Cores {
    labels: Vec<u32>,
    within: Within,
    cores: Vec<Core>,
}

impl Cores {
    /// Measures the clusters, once identical points have all joined the cluster of the first of
    /// them that has one.
    pub fn new(space: &Space, neighbors: &Neighbors, labels: &[u32], job: &Job) -> Result<Self> {
        let twins = neighbors.first_twins(space)?;
        require!(labels.len() == twins.len(), "labels must have one value for each point");
        let mut shared = memory::filled(labels.len(), NONE)?;
        for (&twin, &label) in twins.iter().zip(labels).rev().filter(|point| *point.1 != NONE) {
            shared[twin as usize] = label;
        }
        let mut labels = memory::tabulate(labels.len(), |index| shared[twins[index] as usize])?;
        let before = members(space, &labels, job)?;
        let present = memory::select(before.len(), |cluster| !before.row(cluster).is_empty())?;
        renumber(&mut labels, &present, before.len())?;

        let mut within = Within::new(space.len(), present.len())?;
        let cores = within.update(space, members(space, &labels, job)?, job)?;
        Ok(Self { labels, within, cores })
    }

    /// Lets noise join clusters, and returns the final labels, largest cluster first, and medoids.
    ///
    /// A noise point joins the cluster of its nearest medoid if that is closer than μ + `beta` σ.
    pub fn expand(
        &self,
        space: &Space,
        beta: Option<f64>,
        job: &Job,
    ) -> Result<(Vec<u32>, Vec<u32>)> {
        require!(self.labels.len() == space.len(), "the clusters belong to other points");
        memory::ensure::<[f64; 3]>(space.len() as u128)?;
        let (mut labels, mut within) = (self.labels.clone(), self.within.clone());
        if let Some(beta) = beta {
            join_noise(space, &self.cores, beta, &mut labels, job)?;
        }
        let after = members(space, &labels, job)?;
        let mut by_size = memory::select(after.len(), |_| true)?;
        by_size.sort_by_key(|&cluster| std::cmp::Reverse(after.row(cluster as usize).len()));
        let cores = within.update(space, after, job)?;
        renumber(&mut labels, &by_size, cores.len())?;
        let medoid = |&cluster: &u32| space.index_of(cores[cluster as usize].medoid);
        Ok((labels, by_size.iter().map(medoid).collect()))
    }
}

/// Replaces each label by its place in `order`.
fn renumber(labels: &mut [u32], order: &[u32], clusters: usize) -> Result<()> {
    let mut places = memory::filled(clusters, NONE)?;
    order.iter().zip(0..).for_each(|(&cluster, place)| places[cluster as usize] = place);
    labels
        .iter_mut()
        .filter(|label| **label != NONE)
        .for_each(|label| *label = places[*label as usize]);
    Ok(())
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
