//! The approximate search: points lie in cells, and each query visits only the cells close to it.
//!
//! A visit compares offsets from the cell's centre, rounded to bytes. The best few candidates are
//! then measured exactly. No step depends on the order in which threads finish.

mod codes;
mod layout;
mod probe;
mod product;
mod sample;
mod split;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use layout::Layout;
use probe::{Block, Effort, Targets};
use sample::{RECALL, Sample};
use split::BLOCK;

use super::collect::{Closest, Collector, Hit};
use super::exact::{Exact, cost_of_scan};
use super::scan::Queries;
use super::tree::Priorities;
use crate::job::spans;
use crate::space::{Chart, Tile};
use crate::{Job, NONE, Result, Rows, Space, Values, built, memory};

/// Fewer points are searched exactly in no time.
const FEWEST: usize = 1000;
/// The lists that set the effort, if none were asked for.
const USUAL_LENGTH: usize = 25;
/// The share of neighbours that the first attempt may leave in cells that it does not visit.
const MISSED: f64 = 0.02;
const ATTEMPTS: usize = 4;

pub(super) struct Cells {
    layout: Layout,
    /// What the last lists took.
    effort: Mutex<Option<Arc<Effort>>>,
    /// Set once it turns out that the exact search is no slower.
    are_useless: AtomicBool,
    hashed_rows: OnceLock<Vec<u64>>,
}

fn chart_of<'a>(space: &'a Space) -> Chart<'a> {
    space.chart().expect("cells are made only of points with coordinates")
}

impl Cells {
    /// The cells of a space, and that space in their order; or nothing if they cannot help.
    pub fn new<'a>(space: &Space<'a>, job: &Job) -> Result<Option<(Self, Space<'a>)>> {
        let Some(chart) = space.chart().filter(|_| space.len() >= FEWEST) else { return Ok(None) };
        let size = (space.len().isqrt() / 2).clamp(32, 256);
        let (layout, order) = Layout::new(&chart, space.len(), size, job)?;
        let (effort, are_useless, hashed_rows) = Default::default();
        Ok(Some((Self { layout, effort, are_useless, hashed_rows }, space.arranged(&order, job)?)))
    }

    pub fn are_useful(&self) -> bool {
        !self.are_useless.load(Relaxed)
    }

    /// Calls `take` with each point and its nearest others, `k` in all. Returns false, having done
    /// nothing, if the exact search should do it.
    pub fn neighborhoods(
        &self,
        exact: &Exact,
        k: usize,
        take: impl Fn(&[Hit]) + Sync,
        job: &Job,
    ) -> Result<bool> {
        let (chart, layout) = (&chart_of(exact), &self.layout);
        let Some(candidates) = self.checked_candidates(exact, chart, k, job)? else {
            self.are_useless.store(true, Relaxed);
            return Ok(false);
        };
        let length = candidates.len() / exact.len();
        job.for_each(
            "distances",
            0..layout.len(),
            || Ok((Tile::default(), Vec::new())),
            |(tile, hits), cell| {
                for position in layout.span(cell) {
                    job.check()?;
                    exact.prefetch_rows(candidates.chunks(length).nth(position + 1).unwrap_or(&[]));
                    hits.clear();
                    hits.push(Hit {
                        distance: 0.0,
                        index: exact.index[position],
                        position: position as u32,
                    });
                    measure(
                        (exact, position as u32),
                        exact,
                        &candidates[position * length..][..length],
                        tile,
                        hits,
                    );
                    hits[1..].sort_unstable_by_key(Hit::rank);
                    take(&hits[..k]);
                }
                Ok(())
            },
        )?;
        Ok(true)
    }

    /// A row of candidates for each position, with an effort that rises until the sample passes.
    fn checked_candidates(
        &self,
        exact: &Exact,
        chart: &Chart,
        k: usize,
        job: &Job,
    ) -> Result<Option<Vec<u32>>> {
        let (n, layout, sample) = (exact.len(), &self.layout, Sample::new(exact, k, job)?);
        let positions = memory::select(n, |_| true)?;
        let blocks: Vec<_> = (0..layout.len())
            .flat_map(|cell| {
                positions[layout.span(cell)].chunks(BLOCK).map(move |positions| Block {
                    space: exact,
                    chart,
                    positions,
                    home: cell,
                    filter: None,
                })
            })
            .collect();
        for attempt in 0..ATTEMPTS {
            let mut effort =
                sample.effort(exact, chart, layout, MISSED / f64::from(1 << attempt), job)?;
            effort.surplus *= 1.5f64.powi(attempt as i32);
            let length = effort.candidates(k - 1);
            if 4 * length > n {
                break;
            }
            let targets = Targets::new((exact, chart), (layout, &effort), 0..layout.len(), job)?;

            // A few blocks tell what all would cost.
            let few: Vec<_> = blocks
                .iter()
                .step_by(blocks.len().div_ceil(8))
                .map(|&block| Block {
                    positions: &block.positions[..block.positions.len().min(32)],
                    ..block
                })
                .collect();
            let (tried, pairs) = targets.candidates(&few, length, job)?;
            let pair_cost =
                if chart.keeps_ranks { chart.width as f64 / 4.0 } else { exact.distance_cost() };
            let pairs = pairs as f64 / (tried.len() / length) as f64;
            if pairs * pair_cost * n as f64 >= cost_of_scan(exact) {
                break;
            }

            let candidates = targets.candidates(&blocks, length, job)?.0;
            drop(targets);
            let found = recall(&sample, exact, &candidates);
            let are_full = candidates.chunks_exact(length).all(|row| k < 2 || row[k - 2] != NONE);
            if found >= RECALL && are_full {
                *self.effort.lock().unwrap_or_else(PoisonError::into_inner) =
                    Some(Arc::new(effort));
                return Ok(Some(candidates));
            }
        }
        Ok(None)
    }

    /// Offers each collector its `wanted` nearest points, or about those. Returns which queries
    /// found too few, and were offered none.
    pub fn offer<C: Collector>(
        &self,
        exact: &Exact,
        queries: Queries,
        wanted: usize,
        priorities: Option<&Priorities>,
        collectors: &mut [C],
        job: &Job,
    ) -> Result<Vec<bool>> {
        let (chart, layout, count) = (&chart_of(exact), &self.layout, collectors.len());
        let (effort, asking) =
            (self.effort(exact, chart, job)?, &chart.of(queries.space).expect("like our points"));
        let (homes, twins) = self.homes(exact, asking, queries, job)?;
        let members = Rows::reverse(count, layout.len(), |query| &homes[query..=query], job)?;
        let (positions, mut limits) =
            (memory::gather(queries.positions, &members.items)?, memory::with_capacity(count)?);
        limits.extend(members.items.iter().map(|&query| collectors[query as usize].limit()));
        let filled = || (0..layout.len()).filter(|&cell| !members.row(cell).is_empty());
        let targets = Targets::new((exact, chart), (layout, &effort), filled(), job)?;
        let places =
            |cell: usize| spans(members.row(cell).len(), BLOCK).map(move |span| (cell, span));
        let blocks: Vec<_> = filled()
            .flat_map(places)
            .map(|(cell, span)| {
                let span = members.starts[cell] + span.start..members.starts[cell] + span.end;
                let filter = priorities.map(|priorities| (priorities, &limits[span.clone()]));
                Block {
                    space: queries.space,
                    chart: asking,
                    positions: &positions[span],
                    home: cell,
                    filter,
                }
            })
            .collect();

        // The effort was set for lists, and a shorter one would look less far.
        let length = effort.candidates(wanted.max(8));
        let candidates = targets.candidates(&blocks, length, job)?.0;
        drop(targets);

        let places = memory::invert(&members.items)?;
        let row = |query: usize| &candidates[places[query] as usize * length..][..length];
        let is_open = memory::tabulate(count, |query| row(query)[wanted - 1] == NONE)?;
        let scratch = || Ok((Tile::default(), Vec::new()));
        job.for_each(
            "distances",
            collectors.chunks_mut(BLOCK).zip(spans(count, BLOCK)),
            scratch,
            |(tile, hits), (collectors, span)| {
                for (collector, query) in
                    collectors.iter_mut().zip(span).filter(|entry| !is_open[entry.1])
                {
                    hits.clear();
                    measure(
                        (queries.space, queries.positions[query]),
                        exact,
                        row(query),
                        tile,
                        hits,
                    );
                    let is_new = |&twin: &u32| {
                        !row(query).contains(&twin)
                            && priorities.is_none_or(|p| p.of(twin) < collector.limit())
                    };
                    hits.extend(twins[query].filter(is_new).map(|position| Hit {
                        distance: 0.0,
                        index: exact.index_of(position),
                        position,
                    }));
                    for &hit in hits.iter() {
                        if hit.rank() < collector.reach().rank() {
                            collector.offer(hit);
                        }
                    }
                }
                Ok(())
            },
        )?;
        Ok(is_open)
    }

    fn effort(&self, exact: &Exact, chart: &Chart, job: &Job) -> Result<Arc<Effort>> {
        let lock = || self.effort.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(effort) = &*lock() {
            return Ok(effort.clone());
        }
        let effort = Sample::new(exact, USUAL_LENGTH, job)?.effort(
            exact,
            chart,
            &self.layout,
            MISSED,
            job,
        )?;
        Ok(lock().insert(Arc::new(effort)).clone())
    }

    /// Each query's cell, and the position of our point that equals it, which it must not miss.
    fn homes(
        &self,
        exact: &Exact,
        chart: &Chart,
        queries: Queries,
        job: &Job,
    ) -> Result<(Vec<u32>, Vec<Option<u32>>)> {
        let Queries { space, positions } = queries;
        let twins = if exact.is(space) {
            memory::tabulate(positions.len(), |query| Some(positions[query]))?
        } else {
            let keys = built(&self.hashed_rows, || exact.hashed_rows())?;
            memory::tabulate(positions.len(), |query| {
                exact.equal_row(keys, space, positions[query] as usize)
            })?
        };
        let mut homes = memory::tabulate(twins.len(), |query| {
            twins[query].map_or(NONE, |twin| self.layout.cell_of(twin) as u32)
        })?;
        let (strangers, mut points) =
            (memory::select(homes.len(), |query| homes[query] == NONE)?, Vec::new());
        let place = |centres: &Exact| {
            for batch in strangers.chunks(4096) {
                chart.load(&memory::gather(positions, batch)?, &mut points);
                // A point beyond single precision is as far from one centre as from another.
                let rows: Vec<f32> =
                    chart.rows(&points).0.iter().map(|value| value.clamp(-1e30, 1e30)).collect();
                let space = &centres.like(Values::F32(&rows), job)?;
                let mut nearest = memory::filled(batch.len(), Closest::below(1))?;
                centres.scan(
                    "cells",
                    Queries { space, positions: &space.index },
                    None,
                    &mut nearest,
                    job,
                )?;
                for (&query, nearest) in batch.iter().zip(nearest) {
                    homes[query as usize] = nearest.best.index.min(self.layout.len() as u32 - 1);
                }
            }
            Ok(())
        };
        self.layout.with_centres(chart, job, place)?;
        Ok((homes, twins))
    }
}

/// Adds the candidates to `hits`, with their exact distances.
fn measure(
    from: (&Space, u32),
    space: &Space,
    candidates: &[u32],
    tile: &mut Tile,
    hits: &mut Vec<Hit>,
) {
    let found = &candidates[..candidates.partition_point(|&position| position != NONE)];
    if !found.is_empty() {
        let distances = tile.one_to_few(from, space, found);
        hits.extend(found.iter().zip(distances).map(|(&position, &distance)| Hit {
            distance,
            index: space.index_of(position),
            position,
        }));
    }
}

/// The share of the sample's neighbours that have a candidate at least as near in their place.
fn recall(sample: &Sample, exact: &Exact, candidates: &[u32]) -> f64 {
    let (length, mut tile, mut hits) =
        (candidates.len() / exact.len(), Tile::default(), Vec::new());
    let (mut found, mut wanted) = (0, 0);
    for (&position, truth) in sample.positions.iter().zip(&sample.neighbors) {
        hits.clear();
        measure(
            (exact, position),
            exact,
            &candidates[position as usize * length..][..length],
            &mut tile,
            &mut hits,
        );
        let reach = truth.last().map_or(0.0, |last| last.distance);
        found += hits.iter().filter(|hit| hit.distance <= reach).count().min(truth.len());
        wanted += truth.len();
    }
    if wanted == 0 { 1.0 } else { found as f64 / wanted as f64 }
}
