//! The search for each point's nearest neighbours.

use std::sync::Arc;

use super::{Hit, Nearest, Neighbors, Priorities, Queries, Searcher, Shortlist, tree_neighbors};
use crate::error::require;
use crate::job::{no_scratch, spans};
use crate::memory::{self, Scatter};
use crate::{Job, Result, Values};

impl Searcher<'_> {
    /// Lists of at least `k` points, or of all if there are fewer. They are kept for later calls.
    pub(crate) fn neighbors(&self, k: usize, job: &Job) -> Result<Arc<Neighbors>> {
        let k = k.min(self.len());
        if let Some(lists) = self.kept_lists().as_ref().filter(|lists| lists.k >= k) {
            return Ok(lists.clone());
        }
        let (distances, positions) = self.tabulate_neighbors(k, |hit| hit.position, job)?;
        Ok(self.kept_lists().insert(Arc::new(Neighbors { k, positions, distances })).clone())
    }

    /// Distances and indices of each point's `k` nearest, as row-major tables in input order.
    ///
    /// Each point comes first in its own row; the others rank by distance, then by index.
    pub fn nearest_neighbors(&self, k: usize, job: &Job) -> Result<(Vec<f64>, Vec<i64>)> {
        self.tabulate_neighbors(k, |hit| hit.index, job)
    }

    /// The same tables for new row-major points.
    pub fn nearest_to(&self, values: Values, k: usize, job: &Job) -> Result<(Vec<f64>, Vec<i64>)> {
        let n = self.len();
        require!((1..=n).contains(&k), "n_neighbors must be from 1 to the {n} points, not {k}");
        let space = &self.arrange_queries(self.like(values, job)?, job)?;
        memory::ensure::<[Hit; 2]>(space.len() as u128 * k as u128)?;
        let (positions, mut lists) = (
            &memory::select(space.len(), |_| true)?,
            memory::tabulate(space.len(), |_| Shortlist::new(k))?,
        );
        self.search("neighbours", Queries { space, positions }, None, &mut lists, job)?;
        let hit = |entry: usize| {
            lists[space.position[entry / k] as usize].hits().get(entry % k).unwrap_or(&Hit::NOTHING)
        };
        let entries = space.len() * k;
        Ok((
            memory::tabulate(entries, |entry| hit(entry).distance)?,
            memory::tabulate(entries, |entry| i64::from(hit(entry).index as i32))?,
        ))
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
        if let Some(cells) = self.cells()
            && cells.neighborhoods(self, k, store, job)?
        {
            return Ok((distances, names));
        }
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
        priorities: Option<&Priorities>,
        k: usize,
        take: impl Fn(usize, &[Hit]) + Sync,
        job: &Job,
    ) -> Result<()> {
        // The scan is twice as fast with all queries at once; otherwise batches save memory.
        let together = positions.len() == self.len()
            && !self.is_approximate()
            && self.tree_for_nearest(true, job)?.is_none();
        let batch = if together { self.len() } else { ((1 << 21) / k).max(256) };
        for places in spans(positions.len(), batch) {
            let positions = &positions[places.clone()];
            let mut collectors = Nearest::for_each_of(&self.index, positions, k)?;
            self.search_from("neighbours", positions, priorities, &mut collectors, job)?;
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
}
