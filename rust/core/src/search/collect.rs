//! The general search: each query has a collector that says how far it still cares to look.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::exact::{Exact, Indexed};
use super::scan::{Found, Meeting, Queries, Scan, Sink};
use super::tree::{Packet, Priorities, Visitor};
use crate::simd::*;
use crate::space::Points;
use crate::space::norm::{Norm, with_norm};
use crate::{Job, NONE, Result, memory};

/// A point found by a search. Hits rank by distance, then by index.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hit {
    pub distance: f64,
    pub index: u32,
    pub position: u32,
}

impl Hit {
    /// Ranks after every real hit.
    pub const NOTHING: Self = Self { distance: f64::INFINITY, index: NONE, position: NONE };

    /// Ranks after exactly the hits closer than `radius`.
    pub fn closer_than(radius: f64) -> Self {
        Self { distance: radius, index: 0, position: NONE }
    }

    /// Distances are never negative, so their bits order as they do.
    #[inline(always)]
    pub fn rank(&self) -> u128 {
        u128::from(self.distance.to_bits()) << 64 | u128::from(self.index)
    }
}

/// Gathers the answer to one query. The result must not depend on the order of offers.
pub(crate) trait Collector: Send {
    /// Only hits that rank before this are offered. It may shrink, never grow.
    fn reach(&self) -> Hit;

    fn offer(&mut self, hit: Hit);

    /// The number of nearest points that would satisfy it, if that is all it wants.
    fn wanted(&self) -> Option<usize> {
        None
    }

    /// Only points whose priority is below this are offered.
    fn limit(&self) -> u32 {
        1
    }
}

impl<C: Collector> Collector for &mut C {
    fn reach(&self) -> Hit {
        C::reach(self)
    }

    fn offer(&mut self, hit: Hit) {
        C::offer(self, hit);
    }

    fn limit(&self) -> u32 {
        C::limit(self)
    }
}

/// The first-ranked point below a priority.
#[derive(Clone, Copy)]
pub(crate) struct Closest {
    pub best: Hit,
    limit: u32,
}

impl Closest {
    pub fn below(limit: u32) -> Self {
        Self { best: Hit::NOTHING, limit }
    }
}

impl Collector for Closest {
    fn reach(&self) -> Hit {
        self.best
    }

    fn offer(&mut self, hit: Hit) {
        self.best = hit;
    }

    fn wanted(&self) -> Option<usize> {
        Some(1)
    }

    fn limit(&self) -> u32 {
        self.limit
    }
}

/// The first-ranked points, for a query that is not among them.
pub(crate) struct Shortlist {
    hits: Vec<Hit>,
    wanted: usize,
}

impl Shortlist {
    pub fn new(wanted: usize) -> Self {
        Self { hits: Vec::with_capacity(wanted), wanted }
    }

    pub fn hits(&self) -> &[Hit] {
        &self.hits
    }
}

impl Collector for Shortlist {
    fn reach(&self) -> Hit {
        self.hits.get(self.wanted - 1).copied().unwrap_or(Hit::NOTHING)
    }

    #[inline]
    fn offer(&mut self, hit: Hit) {
        insert(&mut self.hits, 0, self.wanted, hit);
    }

    fn wanted(&self) -> Option<usize> {
        Some(self.wanted)
    }
}

/// Puts a hit in its place among those from `first` on, and keeps at most `wanted` in all.
#[inline(always)]
fn insert(hits: &mut Vec<Hit>, first: usize, wanted: usize, hit: Hit) {
    if hits.len() < wanted {
        hits.push(hit);
    }
    let mut slot = hits.len() - 1;
    while slot > first && hit.rank() < hits[slot - 1].rank() {
        hits[slot] = hits[slot - 1];
        slot -= 1;
    }
    hits[slot] = hit;
}

/// A point itself and its first-ranked others.
pub(crate) struct Nearest {
    hits: Vec<Hit>,
    wanted: usize,
    reach: Hit,
}

impl Nearest {
    /// Shorter lists are kept sorted; longer ones are cut back now and then.
    const SORTED: usize = 48;

    /// Collectors of `k` points, the query included, for each of the positions.
    pub fn for_each_of(index: &[u32], positions: &[u32], k: usize) -> Result<Vec<Self>> {
        memory::ensure::<Hit>(positions.len() as u128 * (Self::capacity(k) + 4) as u128)?;
        memory::tabulate(positions.len(), |i| Self::new(index, positions[i], k, Hit::NOTHING))
    }

    fn capacity(k: usize) -> usize {
        if k <= Self::SORTED { k } else { k + k / 2 }
    }

    /// The answer must rank before `reach`.
    pub(super) fn new(index: &[u32], position: u32, k: usize, reach: Hit) -> Self {
        let mut hits = Vec::with_capacity(Self::capacity(k));
        hits.push(Hit { distance: 0.0, index: index[position as usize], position });
        Self { hits, wanted: k, reach: if k > 1 { reach } else { Hit::closer_than(0.0) } }
    }

    /// The query, then the others in rank order.
    pub fn sorted(&mut self) -> &[Hit] {
        if self.wanted > Self::SORTED {
            self.hits[1..].sort_unstable_by_key(Hit::rank);
            self.hits.truncate(self.wanted);
        }
        &self.hits
    }
}

impl Collector for Nearest {
    fn wanted(&self) -> Option<usize> {
        Some(self.wanted)
    }

    fn reach(&self) -> Hit {
        self.reach
    }

    #[inline]
    fn offer(&mut self, hit: Hit) {
        let (hits, k) = (&mut self.hits, self.wanted);
        if hit.position == hits[0].position {
            return;
        }
        if k > Self::SORTED {
            hits.push(hit);
            if hits.len() == Self::capacity(k) {
                self.reach = *hits[1..].select_nth_unstable_by_key(k - 2, Hit::rank).1;
                hits.truncate(k);
            }
            return;
        }
        insert(hits, 1, k, hit);
        if hits.len() == k {
            self.reach = hits[k - 1];
        }
    }
}

impl Exact<'_> {
    /// Offers each collector every point that it could want. There is one for each query.
    pub(super) fn search_exactly<C: Collector>(
        &self,
        stage: &'static str,
        queries: Queries,
        priorities: Option<&Priorities>,
        collectors: &mut [C],
        job: &Job,
    ) -> Result<()> {
        if collectors.is_empty() {
            return Ok(());
        }
        if self.is_sparse() && self.repays_building(collectors.len()) {
            return self.search_inverted(stage, queries, priorities, collectors, job);
        }
        let all = self.is(queries.space) && collectors.len() == self.len();
        if let (Some(indexed), Some(asking)) =
            (self.tree_for_nearest(all, job)?, queries.space.vectors())
        {
            let tasks = collectors.chunks_mut(256).zip(queries.positions.chunks(256));
            return job.for_each(
                stage,
                tasks,
                || Ok(Vec::new()),
                |panel, (collectors, positions)| {
                    for (collectors, positions) in
                        collectors.chunks_mut(LANES).zip(positions.chunks(LANES))
                    {
                        job.check()?;
                        asking.pack(positions, panel);
                        indexed.collect(panel, priorities, collectors);
                    }
                    Ok(())
                },
            );
        }
        self.scan(stage, queries, priorities, collectors, job)
    }

    /// The same, without the tree.
    pub(super) fn scan<C: Collector>(
        &self,
        stage: &'static str,
        queries: Queries,
        priorities: Option<&Priorities>,
        collectors: &mut [C],
        job: &Job,
    ) -> Result<()> {
        let scan =
            Scan::new(self, queries, self.is(queries.space) && collectors.len() == self.len())?;
        let mut limits = memory::with_capacity(collectors.len())?;
        limits.extend(collectors.iter().map(C::limit));
        let blocks = Blocks::new(collectors, scan.side);
        let sink = Collectors { blocks, limits, priorities, index: &self.index };
        scan.run(stage, &sink, job)
    }
}

impl Indexed<'_> {
    /// Searches for up to eight queries, one in each lane of the panel.
    pub fn collect<C: Collector>(
        self,
        panel: &[Lanes],
        priorities: Option<&Priorities>,
        collectors: &mut [C],
    ) {
        let mut wants = Wants::default();
        for (lane, collector) in collectors.iter().enumerate() {
            wants.set_reach(lane, collector.reach());
            wants.limit.0[lane] = collector.limit().into();
        }
        self.offer_all(panel, priorities, wants, &mut |lane, hit| {
            collectors[lane].offer(hit);
            collectors[lane].reach()
        });
    }

    /// Not generic over the collector, so that it is compiled once for each norm.
    fn offer_all(
        self,
        panel: &[Lanes],
        priorities: Option<&Priorities>,
        wants: Wants,
        offer: Offer,
    ) {
        let Self { tree, points, index } = self;
        let mut visitor = Offering { points, index, priorities, wants, offer };
        with_norm!(points, simd, norm => {
            Packet { simd, norm, panel, points, tree }.walk(&mut visitor, usize::MAX);
        });
    }
}

/// Takes a lane's hit and returns its new reach.
type Offer<'a> = &'a mut dyn FnMut(usize, Hit) -> Hit;

/// Each lane's reach and limit. Lanes without a query keep the limit 0.
#[derive(Default)]
struct Wants {
    distance: Lanes,
    index: Lanes,
    limit: Lanes,
}

impl Wants {
    #[inline(always)]
    fn set_reach(&mut self, lane: usize, reach: Hit) {
        (self.distance.0[lane], self.index.0[lane]) = (reach.distance, reach.index.into());
    }

    /// The lanes that want a point at this distance, with this index and priority.
    #[inline(always)]
    fn lanes<S: Simd>(&self, distance: Vector<S>, index: u32, priority: u32) -> u64 {
        let simd = distance.simd;
        let reach = self.distance.load(simd);
        let wins_tie = distance.simd_eq(reach) & self.index.load(simd).simd_gt(f64::from(index));
        let visible = self.limit.load(simd).simd_gt(f64::from(priority));
        ((distance.simd_lt(reach) | wins_tie) & visible).to_bitmask()
    }
}

struct Offering<'a, 'b> {
    points: Points<'a>,
    index: &'a [u32],
    priorities: Option<&'a Priorities>,
    wants: Wants,
    offer: Offer<'b>,
}

impl<S: Simd> Visitor<S> for Offering<'_, '_> {
    #[inline(always)]
    fn enter<N: Norm>(&mut self, packet: Packet<S, N>, node: usize, near: Vector<S>) -> u64 {
        let priority = self.priorities.map_or(0, |priorities| priorities.nodes[node]);
        self.wants.lanes(self.points.finish(near), packet.tree.lowest_index[node], priority)
    }

    #[inline(always)]
    fn meet(&mut self, positions: Range<usize>, distances: &[Vector<S>; LANES]) {
        for (position, &reduced) in positions.zip(distances) {
            let priority = self.priorities.map_or(0, |priorities| priorities.points[position]);
            let (distances, index) = (self.points.finish(reduced), self.index[position]);
            for lane in set_bits(self.wants.lanes(distances, index, priority)) {
                let hit = Hit { distance: distances[lane], index, position: position as u32 };
                self.wants.set_reach(lane, (self.offer)(lane, hit));
            }
        }
    }
}

/// One value for each query, locked a block of the scan at a time.
pub(super) struct Blocks<'a, T> {
    blocks: Vec<Mutex<&'a mut [T]>>,
    side: usize,
}

impl<'a, T> Blocks<'a, T> {
    pub fn new(values: &'a mut [T], side: usize) -> Self {
        Self { blocks: values.chunks_mut(side).map(Mutex::new).collect(), side }
    }

    pub fn lock(&self, block: &Range<usize>) -> MutexGuard<'_, &'a mut [T]> {
        self.blocks[block.start / self.side].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Collectors<'a, C> {
    blocks: Blocks<'a, C>,
    limits: Vec<u32>,
    priorities: Option<&'a Priorities>,
    index: &'a [u32],
}

impl<C: Collector> Collectors<'_, C> {
    #[inline(always)]
    fn consider(&self, collector: &mut C, distance: f64, position: usize) {
        let reach = collector.reach();
        if distance <= reach.distance {
            let hit = Hit { distance, index: self.index[position], position: position as u32 };
            let visible = self
                .priorities
                .is_none_or(|priorities| priorities.points[position] < collector.limit());
            if visible && hit.rank() < reach.rank() {
                collector.offer(hit);
            }
        }
    }
}

impl<C: Collector> Sink for Collectors<'_, C> {
    fn reaches(&self, block: &Range<usize>, out: &mut [f64]) {
        for (out, collector) in out.iter_mut().zip(self.blocks.lock(block).iter()) {
            *out = collector.reach().distance;
        }
    }

    fn sees(&self, query: usize, target: usize) -> bool {
        self.priorities.is_none_or(|priorities| priorities.points[target] < self.limits[query])
    }

    fn take(&self, meeting: &Meeting, found: Found) {
        let Meeting { queries, targets, mirrored } = meeting;
        let mut collectors = self.blocks.lock(queries);
        found.for_each(meeting, |q, t, d| self.consider(&mut collectors[q], d, targets.start + t));
        drop(collectors);
        if *mirrored {
            let mut collectors = self.blocks.lock(targets);
            found.for_each(meeting, |q, t, d| {
                self.consider(&mut collectors[t], d, queries.start + q)
            });
        }
    }
}
