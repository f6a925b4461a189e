//! Nearest-neighbour lists.

use super::{Closest, Hit, Levels, Nearest, Queries, tree_neighbors};
use crate::error::require;
use crate::job::{no_scratch, spans};
use crate::memory::{self, Scatter};
use crate::{Job, Result, Space, Values};

/// The `k` nearest points of every point of one [`Space`], itself first.
#[derive(Clone)]
pub struct Neighbors {
    /// Entries stored for each point.
    pub(crate) k: usize,
    pub(crate) positions: Vec<u32>,
    pub(crate) distances: Vec<f64>,
}

impl Neighbors {
    /// The length of each list.
    pub fn width(&self) -> usize {
        self.k
    }

    /// The number of lists.
    pub(crate) fn len(&self) -> usize {
        self.positions.len() / self.k
    }

    #[inline(always)]
    pub(crate) fn of(&self, position: usize) -> &[u32] {
        &self.positions[position * self.k..][..self.k]
    }

    #[inline(always)]
    pub(crate) fn distances_of(&self, position: usize) -> &[f64] {
        &self.distances[position * self.k..][..self.k]
    }

    /// The position of the lowest-index point at distance zero, which may be the point itself.
    #[inline]
    pub(crate) fn first_twin(&self, space: &Space, position: usize) -> u32 {
        match (self.of(position), self.distances_of(position)) {
            (&[own, other, ..], [_, 0.0, ..]) if space.index_of(other) < space.index_of(own) => {
                other
            }
            _ => position as u32,
        }
    }

    /// For each point, the lowest index at distance zero from it. Needs lists of two or more.
    pub fn first_twins(&self, space: &Space) -> Result<Vec<u32>> {
        self.check(space, 1)?;
        space.by_index(|position| space.index_of(self.first_twin(space, position)))
    }

    /// For each point, the distance to the last of its `k` nearest.
    pub fn reaches(&self, space: &Space, k: usize) -> Result<Vec<f64>> {
        self.check(space, k)?;
        space.by_index(|position| self.distances_of(position)[k - 1])
    }

    /// Refuses lists that are shorter than `k`, or that belong to a space of another size.
    pub(crate) fn check(&self, space: &Space, k: usize) -> Result<()> {
        require!(self.len() == space.len(), "the neighbour lists belong to other points");
        require!((1..=self.k).contains(&k), "n_neighbors must be from 1 to {}, not {k}", self.k);
        Ok(())
    }
}

impl Space<'_> {
    /// Finds the `k` nearest points of every point, for the methods that build on them.
    pub fn neighbors(&self, k: usize, job: &Job) -> Result<Neighbors> {
        let (distances, positions) = self.tabulate_neighbors(k, |hit| hit.position, job)?;
        Ok(Neighbors { k, positions, distances })
    }

    /// Distances and indices of each point's `k` nearest, as row-major tables in input order.
    ///
    /// Each point comes first in its own row; the others rank by distance, then by index.
    pub fn nearest_neighbors(&self, k: usize, job: &Job) -> Result<(Vec<f64>, Vec<i64>)> {
        self.tabulate_neighbors(k, |hit| hit.index, job)
    }

    /// Tables whose rows and entries both go by the `name` of a point.
    fn tabulate_neighbors<T: From<u32> + bytemuck::Zeroable + Send>(
        &self,
        k: usize,
        name: impl Fn(&Hit) -> u32 + Sync,
        job: &Job,
    ) -> Result<(Vec<f64>, Vec<T>)> {
        let n = self.len();
        require!((1..=n).contains(&k), "n_neighbors must be from 1 to the {n} points, not {k}");
        memory::ensure::<u8>((n as u128 * k as u128) * (8 + size_of::<T>() as u128))?;
        let (mut distances, mut names) = (memory::table(n, k)?, memory::table(n, k)?);
        let tables = (Scatter::new(&mut distances), Scatter::new(&mut names));
        let store = |hits: &[Hit]| {
            let start = name(&hits[0]) as usize * k;
            // SAFETY: a list starts with its own point, and each point's list is stored once.
            let (distances, names) =
                unsafe { (tables.0.piece(start, k), tables.1.piece(start, k)) };
            for ((hit, distance), stored) in hits.iter().zip(distances).zip(names) {
                (*distance, *stored) = (hit.distance, name(hit).into());
            }
        };
        // Rows lie far apart, and the search hides the wait for them.
        let expect = |position: usize| {
            let point =
                Hit { distance: 0.0, index: self.index[position], position: position as u32 };
            tables.0.prefetch(name(&point) as usize * k, k);
            tables.1.prefetch(name(&point) as usize * k, k);
        };
        match self.tree_for_nearest(true, job)?.filter(|_| k <= tree_neighbors::LONGEST) {
            Some(indexed) => job.for_each(
                "neighbours",
                spans(n, 256),
                || Ok(Default::default()),
                |scratch, span| indexed.neighborhoods(span, k, expect, store, scratch, job),
            ),
            None => self.neighborhoods_of(
                &memory::tabulate(n, |p| p as u32)?,
                None,
                k,
                |_, hits| store(hits),
                job,
            ),
        }?;
        Ok((distances, names))
    }

    /// Calls `take(place in positions, its k nearest)` once for each of the positions.
    pub(crate) fn neighborhoods_of(
        &self,
        positions: &[u32],
        levels: Option<&Levels>,
        k: usize,
        take: impl Fn(usize, &[Hit]) + Sync,
        job: &Job,
    ) -> Result<()> {
        // The scan is twice as fast with all queries at once; otherwise batches save memory.
        let together = positions.len() == self.len() && self.tree_for_nearest(true, job)?.is_none();
        let batch = if together { self.len() } else { ((1 << 21) / k).max(256) };
        for places in spans(positions.len(), batch) {
            let positions = &positions[places.clone()];
            let mut collectors = Nearest::for_each_of(self, positions, k)?;
            self.search_from("neighbours", positions, levels, &mut collectors, job)?;
            job.share(
                collectors.chunks_mut(64).zip(places.step_by(64)),
                no_scratch,
                |(), (chunk, first)| {
                    chunk
                        .iter_mut()
                        .zip(first..)
                        .for_each(|(collector, place)| take(place, collector.sorted()));
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// The index of the nearest point to each new row-major point.
    pub fn nearest_to(&self, values: Values, job: &Job) -> Result<Vec<u32>> {
        let space = &self.like(values, job)?;
        let positions = &memory::tabulate(space.len(), |position| position as u32)?;
        let mut closest = memory::filled(space.len(), Closest::below(1))?;
        self.search("predicting", Queries { space, positions }, None, &mut closest, job)?;
        let lost = closest.iter().position(|closest| !closest.best.distance.is_finite());
        require!(
            lost.is_none(),
            "row {} is too far from the fitted points to measure",
            space.index[lost.unwrap_or(0)]
        );
        space.by_index(|position| closest[position].best.index)
    }
}
