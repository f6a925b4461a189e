//! Scans the points that some chain of a team has yet to visit, for all of its chains at once.

use rayon::prelude::*;

use super::exact::Exact;
use super::screen::{self, Pair, Screen, Side};
use crate::job::spans;
use crate::simd::{LANES, set_bits};
use crate::space::Tile;
use crate::{Job, NONE, Result, Space, memory};

/// Points between two updates of how far each chain still looks.
const BLOCK: usize = 256;
/// Cycles of work that are worth another thread.
const TASK: f64 = 100_000.0;

/// The most chains in a team.
pub(crate) const TEAM: usize = LANES;

/// The first-ranked point seen so far.
#[derive(Clone, Copy)]
pub(super) struct Best(pub f64, pub u32);

impl Best {
    pub const NOTHING: Self = Self(f64::INFINITY, NONE);

    #[inline(always)]
    pub fn consider(
        &mut self,
        space: &Space,
        position: u32,
        distance: f64,
        wanted: impl FnOnce() -> bool,
    ) {
        if distance <= self.0
            && wanted()
            && (distance < self.0 || space.index_of(position) < space.index_of(self.1))
        {
            *self = Self(distance, position);
        }
    }
}

pub(super) struct Waiting<'a> {
    space: &'a Exact<'a>,
    /// Also holds points that all chains have visited, until they are swept out.
    list: Vec<u32>,
    /// How many of those there are.
    pub finished: usize,
    /// The listed points in single precision, if the metric allows.
    screen: Option<Screen>,
    /// No other team is at work, so a scan may use all threads.
    alone: bool,
}

#[derive(Default)]
struct Scratch {
    tile: Tile,
    pairs: Vec<Pair>,
    rows: Vec<u32>,
}

impl<'a> Waiting<'a> {
    pub fn new(space: &'a Exact, alone: bool) -> Result<Self> {
        let list = memory::select(space.len(), |_| true)?;
        Ok(Self { space, list, screen: None, finished: 0, alone })
    }

    /// The first-ranked waiting point of each chain whose bit is set.
    pub fn nearest(
        &mut self,
        chains: u64,
        at: &[u32],
        waiting: &[u8],
        job: &Job,
    ) -> Result<[Best; TEAM]> {
        let space = self.space;
        let screened = space.screening(space.len()).zip(space.vectors());
        // A sweep costs several scans if the screen has to be packed again.
        if self.finished * if screened.is_some() { 8 } else { 64 } > self.list.len() {
            sweep(&mut self.list, |position| waiting[position as usize] != 0);
            (self.screen, self.finished) = (None, 0);
        }
        let mut asking = None;
        if let Some((scaling, points)) = screened {
            if self.screen.is_none() {
                self.screen = Some(Screen::new(points, &self.list, scaling)?);
            }
            asking = Some(Screen::new(points, at, scaling)?);
        }
        let screens = self.screen.as_ref().zip(asking.as_ref());
        let scan = |part: std::ops::Range<usize>| {
            let (mut best, mut scratch) = ([Best::NOTHING; TEAM], Scratch::default());
            scratch.tile.set_columns(space, at);
            for block in spans(part.len(), BLOCK).map(|b| part.start + b.start..part.start + b.end)
            {
                job.check()?;
                let wanted = |chain: usize, position: u32| {
                    u64::from(waiting[position as usize]) & chains & 1 << chain != 0
                };
                scratch.rows.clear();
                match screens {
                    Some(screens) => self.screen_block(
                        screens,
                        block,
                        &best[..at.len()],
                        chains,
                        wanted,
                        &mut scratch,
                    ),
                    None => scratch.rows.extend_from_slice(&self.list[block]),
                }
                scratch.tile.fill(space, &scratch.rows);
                for chain in set_bits(chains) {
                    for (row, &position) in scratch.rows.iter().enumerate() {
                        let distance = scratch.tile.lanes(row)[0].0[chain];
                        best[chain].consider(space, position, distance, || wanted(chain, position));
                    }
                }
            }
            Ok(best)
        };
        let (len, threads) =
            (self.list.len(), if self.alone { rayon::current_num_threads() } else { 1 });
        let least = (TASK / space.lone_distance_cost()) as usize;
        let parts: Vec<_> =
            spans(len, len.div_ceil(threads).max(least).next_multiple_of(BLOCK)).collect();
        parts.into_par_iter().map(scan).try_reduce(
            || [Best::NOTHING; TEAM],
            |mut ours, theirs| {
                ours.iter_mut()
                    .zip(theirs)
                    .for_each(|(best, other)| best.consider(space, other.1, other.0, || true));
                Ok(ours)
            },
        )
    }

    /// Lists the block's points that may beat the best of some chain that wants them.
    fn screen_block(
        &self,
        (listed, asking): (&Screen, &Screen),
        block: std::ops::Range<usize>,
        best: &[Best],
        chains: u64,
        wanted: impl Fn(usize, u32) -> bool,
        Scratch { pairs, rows, .. }: &mut Scratch,
    ) {
        let screened = self.space.screening(self.space.len()).zip(self.space.vectors());
        let (scaling, points) = screened.expect("there are screens");
        let mut thresholds = [f32::NEG_INFINITY; 32];
        for chain in set_bits(chains) {
            thresholds[chain] = scaling.threshold(points.reduce(best[chain].0));
        }
        let passive = [f32::NEG_INFINITY; BLOCK];
        let many =
            Side { screen: listed, start: block.start, len: block.len(), thresholds: &passive };
        let few = Side { screen: asking, start: 0, len: best.len(), thresholds: &thresholds };
        pairs.clear();
        screen::candidates(many, few, usize::MAX, pairs);
        let mut passed = [0u64; BLOCK / 64];
        for Pair { query, target, .. } in pairs.iter().copied() {
            let is_wanted = wanted(target as usize, self.list[block.start + query as usize]);
            passed[query as usize / 64] |= u64::from(is_wanted) << (query % 64);
        }
        for (word, bits) in passed.into_iter().enumerate() {
            rows.extend(set_bits(bits).map(|bit| self.list[block.start + 64 * word + bit]));
        }
    }
}

/// `Vec::retain` without a branch, which would be unpredictable.
pub(super) fn sweep(list: &mut Vec<u32>, keep: impl Fn(u32) -> bool) {
    let mut kept = 0;
    for place in 0..list.len() {
        let position = list[place];
        list[kept] = position;
        kept += usize::from(keep(position));
    }
    list.truncate(kept);
}
