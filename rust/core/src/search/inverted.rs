//! The search among sparse points: each query meets an inverted index of thousands at a time.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::collect::{Collector, Hit};
use super::exact::Exact;
use super::scan::Queries;
use super::tree::Priorities;
use crate::job::spans;
use crate::space::{Postings, Workspace};
use crate::{Job, Result};

/// The points in one index. Their sums fit in the nearest cache.
const BLOCK: usize = 4096;
const TASK: usize = 128;

/// Some consecutive points of a space, indexed.
struct Block<'a> {
    space: &'a Exact<'a>,
    priorities: Option<&'a Priorities>,
    span: Range<usize>,
    postings: Postings,
}

impl Exact<'_> {
    /// Offers each collector every point that it could want. There is one for each query.
    pub(super) fn search_inverted<C: Collector>(
        &self,
        stage: &'static str,
        queries: Queries,
        priorities: Option<&Priorities>,
        collectors: &mut [C],
        job: &Job,
    ) -> Result<()> {
        let (n, count) = (self.len(), collectors.len());
        // When all points ask, each distance serves both of its ends.
        let all = self.is(queries.space) && count == n;
        job.begin(stage, spans(n, BLOCK).map(|span| if all { span.end } else { count }).sum());
        let mut block =
            Block { space: self, priorities, span: 0..0, postings: Postings::default() };
        for span in spans(n, BLOCK) {
            let positions: Vec<u32> = (span.start as u32..span.end as u32).collect();
            Postings::ensure(self, &positions)?;
            block.postings.set(self, &positions);
            block.span = span.clone();
            if all {
                let (earlier, own) = collectors[..span.end].split_at_mut(span.start);
                block.meet(Queries { positions: &positions, ..queries }, own, &mut [], job)?;
                block.meet(queries, earlier, own, job)?;
            } else {
                block.meet(queries, collectors, &mut [], job)?;
            }
        }
        Ok(())
    }
}

impl Block<'_> {
    /// Offers our points to the `collectors`, and the queries to our `own`, if those are given.
    fn meet<C: Collector>(
        &self,
        queries: Queries,
        collectors: &mut [C],
        own: &mut [C],
        job: &Job,
    ) -> Result<()> {
        let (lowest, is_mirrored) =
            (self.space.index[self.span.clone()].iter().copied().min(), !own.is_empty());
        let own = Mutex::new(own);
        let own = || own.lock().unwrap_or_else(PoisonError::into_inner);
        let tasks = collectors.chunks_mut(TASK).zip(queries.positions.chunks(TASK));
        let scratch = || Ok((Workspace::default(), Vec::new()));
        job.share(tasks, scratch, |(workspace, found), (collectors, positions)| {
            let first = positions.iter().map(|&position| queries.space.index_of(position)).min();
            workspace
                .set_reaches(&self.postings, own().iter().map(|collector| reach(collector, first)));
            for (collector, &query) in collectors.iter_mut().zip(positions) {
                let start = reach(collector, lowest);
                let mut take = |position: u32, distance: f64, is_reached: bool| {
                    self.offer(collector, position, distance);
                    if is_mirrored && is_reached {
                        found.push((position, query, distance));
                    }
                    reach(collector, lowest)
                };
                self.postings.for_each_within((queries.space, query), start, workspace, &mut take);
            }
            let mut own = own();
            for (position, query, distance) in found.drain(..) {
                self.offer(&mut own[position as usize - self.span.start], query, distance);
            }
            job.advance(positions.len())
        })
    }

    #[inline(always)]
    fn offer(&self, collector: &mut impl Collector, position: u32, distance: f64) {
        let hit = Hit { distance, index: self.space.index_of(position), position };
        let is_visible = || self.priorities.is_none_or(|p| p.of(position) < collector.limit());
        if hit.rank() < collector.reach().rank() && is_visible() {
            collector.offer(hit);
        }
    }
}

/// The greatest distance at which a collector wants a point whose index is at least `lowest`.
///
/// Ties are common among sparse points, and most lose by their index.
fn reach(collector: &impl Collector, lowest: Option<u32>) -> f64 {
    let hit = collector.reach();
    if Some(hit.index) <= lowest { hit.distance.next_down() } else { hit.distance }
}
