//! Medoids, and the expansion of clusters into the noise.

use super::clusters::members;
use super::limits::Limits;
use super::moments::{BLOCK, Sums, spread};
use crate::graph::Data;
use crate::job::spans;
use crate::space::Tile;
use crate::{Clustering, Job, NONE, Result, Rows, Space, memory};

/// A cluster's pairs are split among at most this many tasks, whatever the threads.
const PARTS: usize = 32;

struct Core {
    medoid: u32,
    mean: f64,
    deviation: f64,
}

impl Core {
    fn reach(&self, beta: f64) -> f64 {
        if beta == f64::INFINITY { beta } else { self.mean + beta * self.deviation }
    }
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
            // Repeats of a point follow each other, and have the same sum.
            let mut last = NONE;
            for (&position, share) in members.row(cluster).iter().zip(shares.row(task)) {
                if std::mem::replace(&mut last, position) == position {
                    continue;
                }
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

/// The index of the point with the lowest summed distance to the others, ties to the lowest.
pub(super) fn medoid(space: &Space, positions: &[u32], job: &Job) -> Result<u32> {
    let members = Rows { starts: vec![0, positions.len()], items: memory::copy(positions)? };
    Ok(space.index_of(Within::new(space.len(), 1)?.update(space, members, job)?[0].medoid))
}

/// Clusters before their expansion, with the sums that every β needs.
pub(super) struct Cores {
    /// The label that each was given as. One whose points all went to others is left out.
    pub groups: Vec<u32>,
    /// By point.
    labels: Vec<u32>,
    /// Whether a point counts once, and not for each of its rows.
    distinct: bool,
    within: Within,
    cores: Vec<Core>,
}

impl Cores {
    /// Measures clusters of rows, once each point has joined that of its first row that has one.
    pub fn new(data: &Data, by_row: &[u32], distinct: bool, job: &Job) -> Result<Self> {
        let (space, copies) = (data.points()?, &data.copies);
        let mut labels = memory::filled(copies.len(), NONE)?;
        for (row, &label) in by_row.iter().enumerate().rev().filter(|row| *row.1 != NONE) {
            labels[copies.points.item(row)] = label;
        }
        let mut is_used = memory::zeros::<bool>(crate::label_count(&labels))?;
        labels
            .iter()
            .filter(|&&label| label != NONE)
            .for_each(|&label| is_used[label as usize] = true);
        let groups = memory::select(is_used.len(), |group| is_used[group])?;
        renumber(&mut labels, &groups, is_used.len())?;

        let mut within = Within::new(space.len(), groups.len())?;
        let cores = within.update(space, counted_members(data, &labels, distinct, job)?, job)?;
        Ok(Self { groups, labels, distinct, within, cores })
    }

    /// Lets noise join clusters. Returns them, largest first, and the core of each.
    ///
    /// A noise point joins its home if that medoid is closer than μ + `beta` σ. If `homes` names
    /// none for it, that is the cluster of its nearest medoid.
    pub fn expand(
        &self,
        data: &Data,
        beta: Option<f64>,
        homes: &[u32],
        job: &Job,
    ) -> Result<(Clustering, Vec<u32>)> {
        let (space, copies) = (data.points()?, &data.copies);
        memory::ensure::<[f64; 3]>(space.len() as u128)?;
        let (mut labels, mut within) = (self.labels.clone(), self.within.clone());
        if let Some(beta) = beta {
            join_noise(space, &self.cores, beta, homes, &mut labels, job)?;
        }
        let cores =
            within.update(space, counted_members(data, &labels, self.distinct, job)?, job)?;
        let mut sizes = memory::zeros::<u32>(cores.len())?;
        for (point, &label) in labels.iter().enumerate().filter(|point| *point.1 != NONE) {
            sizes[label as usize] += copies.count(point);
        }
        let mut by_size = memory::select(cores.len(), |_| true)?;
        by_size.sort_by_key(|&cluster| std::cmp::Reverse(sizes[cluster as usize]));
        renumber(&mut labels, &by_size, cores.len())?;
        let medoid =
            |&cluster: &u32| copies.points.row(space.index_of(cores[cluster as usize].medoid));
        let centers = by_size.iter().map(medoid).collect();
        Ok((Clustering { labels: copies.points.by_row(labels)?, centers }, by_size))
    }

    /// The limits of the cores, in this order.
    pub fn limits(
        &self,
        data: &Data,
        beta: Option<f64>,
        order: &[u32],
        job: &Job,
    ) -> Result<Limits> {
        let (space, mut gaps) = (data.points()?, memory::zeros::<f64>(order.len())?);
        let lists = space.neighbors(2, job)?;
        for (position, &point) in space.index.iter().enumerate() {
            if let (Some(gap), [_, nearest, ..]) =
                (gaps.get_mut(self.labels[point as usize] as usize), lists.distances_of(position))
            {
                // A point that is a cluster by itself shows no gap within it.
                *gap = gap.max(if self.within.sums[position] > 0.0 {
                    *nearest
                } else {
                    nearest / 2.0
                });
            }
        }
        let cores = || order.iter().map(|&core| &self.cores[core as usize]);
        Ok(Limits {
            gaps: memory::gather(&gaps, order)?,
            medoids: cores()
                .map(|core| data.copies.points.row(space.index_of(core.medoid)))
                .collect(),
            reaches: cores().map(|core| beta.map_or(0.0, |beta| core.reach(beta))).collect(),
        })
    }
}

/// The positions in each cluster of points, each once or else once for each of its rows.
fn counted_members(data: &Data, labels: &[u32], distinct: bool, job: &Job) -> Result<Rows<u32>> {
    let (space, copies) = (data.points()?, &data.copies);
    let mut points = memory::with_capacity(copies.rows)?;
    for point in 0..copies.len() {
        points.extend(std::iter::repeat_n(
            point as u32,
            if distinct { 1 } else { copies.count(point) as usize },
        ));
    }
    members(&memory::gather(labels, &points)?, |i| space.position[points[i] as usize], job)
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
    homes: &[u32],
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
        let points = space.position[indices.clone()].iter().zip(labels.iter());
        let noise: Vec<u32> =
            points.filter(|point| *point.1 == NONE).map(|point| *point.0).collect();
        tile.fill(space, &noise);
        for (r, (label, point)) in
            labels.iter_mut().zip(indices).filter(|point| *point.0 == NONE).enumerate()
        {
            let distances = tile.row(r);
            let rank = |&c: &usize| (distances[c].to_bits(), space.index_of(medoids[c]));
            let home = match homes.get(point) {
                Some(&home) if home != NONE => home as usize,
                _ => (0..cores.len()).min_by_key(rank).unwrap_or(0),
            };
            if distances[home] < cores[home].reach(beta) {
                *label = home as u32;
            }
        }
        Ok(())
    })
}
