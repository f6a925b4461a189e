//! Nearest neighbours in the tree, without a branch for each insertion.
//!
//! Each lane keeps a sorted list of keys: a reduced distance with its low bits replaced by the
//! position. One more than the wanted number is kept. If all of a lane's keys differ in their
//! high bits, its list is exact; the rare other lanes go to the general search.

use std::ops::Range;

use super::exact::Indexed;
use super::tree::{Packet, Visitor};
use super::{Hit, Nearest};
use crate::simd::*;
use crate::space::norm::{Norm, lane_to_lane, with_norm};
use crate::{Job, NONE, Result};

/// Longer lists are faster in the general search.
pub(super) const LONGEST: usize = 256;

struct Lists<'a, S: Simd> {
    keys: &'a mut [Lanes],
    high_bits: Bits<S>,
    /// The high bits of each lane's last key.
    bound: Vector<S>,
}

impl<S: Simd> Visitor<S> for Lists<'_, S> {
    #[inline(always)]
    fn enter<N: Norm>(&mut self, _: Packet<S, N>, _: usize, near: Vector<S>) -> u64 {
        normal(near).simd_lt(self.bound).to_bitmask()
    }

    #[inline(always)]
    fn meet(&mut self, positions: Range<usize>, distances: &[Vector<S>; LANES]) {
        let simd = self.bound.simd;
        // Candidates that some lane wants are gathered first, and inserted four at a time.
        let mut wanted = [Vector::splat(simd, f64::INFINITY); LANES + 4];
        let mut count = 0;
        for r in 0..LANES {
            let high = normal(distances[r]).bitcast::<Bits<S>>() & self.high_bits;
            let key: Vector<S> = (high | (positions.start + r) as u64).bitcast();
            wanted[count] = key;
            count += usize::from(key.simd_lt(self.bound).any_true() & (r < positions.len()));
        }
        if count == 0 {
            return;
        }
        wanted[count] = Vector::splat(simd, f64::INFINITY);
        for first in (0..count).step_by(4) {
            let mut carried =
                [wanted[first], wanted[first + 1], wanted[first + 2], wanted[first + 3]];
            for slot in self.keys.iter_mut() {
                let mut key = slot.load(simd);
                for carried in &mut carried {
                    (key, *carried) = (key.min(*carried), key.max(*carried));
                }
                *slot = Lanes::of(key);
            }
        }
        let last = self.keys[self.keys.len() - 1].load(simd);
        self.bound = (last.bitcast::<Bits<S>>() & self.high_bits).bitcast();
    }
}

/// Keeps keys clear of the subnormal range, which some host programs have flushed to zero.
#[inline(always)]
fn normal<S: Simd>(reduced: Vector<S>) -> Vector<S> {
    reduced + f64::MIN_POSITIVE
}

#[derive(Default)]
pub(super) struct Scratch {
    panel: Vec<Lanes>,
    keys: Vec<Lanes>,
    buffer: Vec<f64>,
    /// The lists of the eight lanes, end to end.
    hits: Vec<Hit>,
}

impl Indexed<'_> {
    fn position_bits(self) -> u64 {
        self.points.len().next_power_of_two() as u64 - 1
    }

    /// Finds the keys of the eight points from `first` on, and returns the steps taken.
    fn find_keys(self, first: usize, k: usize, budget: usize, scratch: &mut Scratch) -> usize {
        let Self { tree, points, .. } = self;
        points.pack_from(first, &mut scratch.panel);
        scratch.keys.clear();
        scratch.keys.resize(k + 1, Lanes([f64::INFINITY; LANES]));
        with_norm!(points, simd, norm => {
            let high_bits = Bits::splat(simd, !self.position_bits());
            let mut lists = Lists { keys: &mut scratch.keys, high_bits, bound: Vector::splat(simd, f64::INFINITY) };
            Packet { simd, norm, panel: &scratch.panel, points, tree }.walk(&mut lists, budget)
        })
    }

    /// The steps that a typical neighbour search takes for one packet.
    pub fn trial_steps(self, first: usize, budget: usize) -> usize {
        self.find_keys(first, 15, budget, &mut Scratch::default())
    }

    /// Turns keys into hits, and returns the lanes whose order is in doubt.
    fn read_keys(self, k: usize, scratch: &mut Scratch) -> u64 {
        let (points, low_bits) = (self.points, self.position_bits());
        let Scratch { panel, keys, hits, buffer } = scratch;
        hits.resize(LANES * k, Hit::NOTHING);
        with_norm!(points, simd, norm => {
            let mut doubtful = 0;
            for slot in 0..k {
                let key: Bits<_> = keys[slot].load(simd).bitcast();
                let next: Bits<_> = keys[slot + 1].load(simd).bitcast();
                // Far enough apart that not even the square root can make them equal.
                doubtful |= (next - key).simd_le(2 * low_bits + 16).to_bitmask();
                let mut positions = [0; LANES];
                for lane in 0..LANES {
                    positions[lane] = (key[lane] & low_bits) as u32;
                }
                let distances = points.finish(lane_to_lane(simd, norm, panel, &points.rows(&positions, buffer)));
                for (lane, position) in positions.into_iter().enumerate() {
                    hits[lane * k + slot] = Hit { distance: distances[lane], index: self.index[position as usize], position };
                }
            }
            doubtful
        })
    }

    /// Calls `take` with the `k` nearest of each position, itself first, soon after `expect`.
    pub fn neighborhoods(
        self,
        positions: Range<usize>,
        k: usize,
        expect: impl Fn(usize),
        take: impl Fn(&[Hit]),
        scratch: &mut Scratch,
        job: &Job,
    ) -> Result<()> {
        let (mut doubts, mut collectors) = (Vec::new(), Vec::new());
        for first in positions.clone().step_by(LANES) {
            job.check()?;
            (first..positions.end.min(first + LANES)).for_each(&expect);
            self.find_keys(first, k, usize::MAX, scratch);
            let doubtful = self.read_keys(k, scratch);
            let lists = scratch.hits.chunks_exact(k).zip(first as u32..positions.end as u32);
            for (lane, (hits, position)) in lists.enumerate() {
                if doubtful >> lane & 1 == 0 {
                    take(hits);
                    continue;
                }
                let distance = hits.iter().fold(0.0, |far, hit| hit.distance.max(far));
                doubts.push(position);
                collectors.push(Nearest::new(
                    self.index,
                    position,
                    k,
                    Hit { distance, index: NONE, position: NONE },
                ));
            }
        }
        for (positions, collectors) in doubts.chunks(LANES).zip(collectors.chunks_mut(LANES)) {
            job.check()?;
            self.points.pack(positions, &mut scratch.panel);
            self.collect(&scratch.panel, None, collectors);
            collectors.iter_mut().for_each(|collector| take(collector.sorted()));
        }
        Ok(())
    }
}
