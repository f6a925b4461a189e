//! The search among sparse points: each query meets an inverted index of thousands at a time.

use super::collect::{Collector, Hit};
use super::exact::Exact;
use super::scan::Queries;
use super::tree::Priorities;
use crate::job::spans;
use crate::space::{Postings, Workspace};
use crate::{Job, Result};

/// The points in one index. Their sums fit in the nearest cache.
const BLOCK: usize = 4096;
const TASK: usize = 64;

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
        job.begin(stage, self.len().div_ceil(BLOCK) * collectors.len());
        let mut postings = Postings::default();
        for block in spans(self.len(), BLOCK) {
            let lowest = self.index[block.clone()].iter().copied().min().unwrap_or(0);
            let positions: Vec<u32> = (block.start as u32..block.end as u32).collect();
            Postings::ensure(self, &positions)?;
            postings.set(self, &positions);
            // Ties are common among sparse points, and mostly lose by their index.
            let reach = |hit: Hit| {
                if hit.index <= lowest { hit.distance.next_down() } else { hit.distance }
            };
            let tasks = collectors.chunks_mut(TASK).zip(queries.positions.chunks(TASK));
            job.share(
                tasks,
                || Ok(Workspace::default()),
                |workspace, (collectors, positions)| {
                    for (collector, &query) in collectors.iter_mut().zip(positions) {
                        postings.for_each_within(
                            (queries.space, query),
                            reach(collector.reach()),
                            workspace,
                            &mut |position, distance| {
                                let hit =
                                    Hit { distance, index: self.index_of(position), position };
                                let is_visible =
                                    priorities.is_none_or(|p| p.of(position) < collector.limit());
                                if is_visible && hit.rank() < collector.reach().rank() {
                                    collector.offer(hit);
                                }
                                reach(collector.reach())
                            },
                        );
                    }
                    job.advance(positions.len())
                },
            )?;
        }
        Ok(())
    }
}
