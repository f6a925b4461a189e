//! Kernel sums over the points within a radius.
//!
//! Terms are whole numbers, so a sum does not depend on their order: every back end and thread
//! count gives the same bits. A weighted term takes two such numbers, or *limbs*.

use std::ops::Range;

use super::collect::Blocks;
use super::exact::{Exact, Indexed};
use super::scan::{Found, Meeting, Queries, Scan, Sink};
use super::tree::{Packet, Visitor};
use crate::simd::*;
use crate::space::Points;
use crate::space::norm::{Norm, with_norm};
use crate::{Job, Result, memory};

/// What a point at some distance adds to a sum.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    /// One, if closer than this.
    Count(f64),
    /// `exp(-(distance / width)^2)`, if closer than four widths.
    Gaussian(f64),
}

/// A limb counts in multiples of `2^-44`: the smallest Gaussian term, 1.1e-7, keeps six digits.
const FRACTION_BITS: u32 = 44;
const ONE: f64 = (1u64 << FRACTION_BITS) as f64;
/// This many terms fit in a signed limb.
const SAFE_TERMS: usize = 1 << (62 - FRACTION_BITS);

impl Term {
    #[inline(always)]
    pub fn radius(self) -> f64 {
        match self {
            Self::Count(radius) => radius,
            Self::Gaussian(width) => 4.0 * width,
        }
    }

    /// The term of one distance within the radius.
    pub fn at(self, distance: f64) -> f64 {
        match self {
            Self::Count(_) => 1.0,
            Self::Gaussian(width) => (-(distance / width).powi(2)).exp(),
        }
    }

    /// The terms in multiples of `1 / ONE`, each plus [`ROUNDER`].
    #[inline(always)]
    fn rounded<S: Simd>(self, distance: Vector<S>) -> Vector<S> {
        let simd = distance.simd;
        let term = match self {
            Self::Count(_) => Vector::splat(simd, ONE + ROUNDER),
            Self::Gaussian(width) => {
                let scaled = distance * (std::f64::consts::LOG2_E.sqrt() / width).min(f64::MAX);
                inverse_exp2(scaled * scaled).mul_add(ONE, ROUNDER)
            }
        };
        distance.simd_lt(self.radius()).select(term, Vector::splat(simd, ROUNDER))
    }
}

/// Running sums of eight lanes. With one limb, weights are ignored.
#[derive(Clone, Copy)]
struct Limbs<S: Simd, const N: usize>([Bits<S>; N]);

impl<S: Simd, const N: usize> Limbs<S, N> {
    #[inline(always)]
    fn zero(simd: S) -> Self {
        Self([Bits::splat(simd, 0); N])
    }

    /// Adds [`Term::rounded`] values, times weights of at most one.
    #[inline(always)]
    fn add(&mut self, rounded: Vector<S>, weights: Vector<S>) {
        let (mut high, mut rest) = (rounded, weights);
        if N == 2 {
            let product = (rounded - ROUNDER) * weights;
            high = product + ROUNDER;
            rest = product - (high - ROUNDER);
        }
        self.0[0] += high.bitcast::<Bits<S>>() - ROUNDER.to_bits();
        if N == 2 {
            // The rest may be negative, and then wraps around.
            self.0[N - 1] +=
                (rest * ONE + 1.5 * ROUNDER).bitcast::<Bits<S>>() - (1.5 * ROUNDER).to_bits();
        }
    }

    /// One lane's sum, in multiples of `1 / ONE²`.
    #[inline(always)]
    fn total(&self, lane: usize) -> i128 {
        let low = if N == 2 { self.0[N - 1][lane] as i64 } else { 0 };
        (i128::from(self.0[0][lane]) << FRACTION_BITS) + i128::from(low)
    }
}

impl Exact<'_> {
    /// For each position, the sum of the terms of all other points, each times its weight.
    ///
    /// `weights` is by position, or empty. What a point weighs beyond one counts as others.
    pub(crate) fn kernel_sums(&self, term: Term, weights: &[f64], job: &Job) -> Result<Vec<f64>> {
        let most = weights.iter().fold(1.0, |most: f64, &w| most.max(w)).log2().ceil().exp2();
        // Padded, so that eight can be read from any position.
        let len = if weights.is_empty() { 0 } else { weights.len() + LANES };
        let shares =
            &memory::tabulate(len, |p| weights.get(p).map_or(0.0, |weight| weight / most))?;
        let totals = match weights {
            [] => self.totals::<1>(term, shares, job),
            _ => self.totals::<2>(term, shares, job),
        }?;
        let unit = most / (ONE * ONE);
        memory::tabulate(self.len(), |position| {
            let own = weights.get(position).map_or(1.0, |weight| weight.min(1.0)) / unit;
            (totals[position] - own.round_ties_even() as i128).max(0) as f64 * unit
        })
    }

    fn totals<const N: usize>(&self, term: Term, shares: &[f64], job: &Job) -> Result<Vec<i128>> {
        let mut totals = memory::zeros(self.len())?;
        let steps = |indexed: Indexed| {
            self.trial(indexed, job, |first, budget| {
                indexed.sum::<N>(first, term, shares, budget, &mut Vec::new()).1
            })
        };
        if let Some(indexed) = self.tree_if_faster(true, steps)? {
            let tasks = totals.chunks_mut(256).enumerate();
            job.for_each(
                "density",
                tasks,
                || Ok(Vec::new()),
                |panel, (task, totals)| {
                    for (out, first) in totals.chunks_mut(LANES).zip((256 * task..).step_by(LANES))
                    {
                        job.check()?;
                        let (found, _) = indexed.sum::<N>(first, term, shares, usize::MAX, panel);
                        out.copy_from_slice(&found[..out.len()]);
                    }
                    Ok(())
                },
            )?;
            return Ok(totals);
        }
        let positions = &memory::tabulate(self.len(), |position| position as u32)?;
        let scan = Scan::new(self, Queries { space: self, positions }, true)?;
        let blocks = Blocks::new(&mut totals, scan.side);
        scan.run("density", &Totals::<N> { term, shares, blocks }, job)?;
        Ok(totals)
    }
}

impl Indexed<'_> {
    /// The totals of the eight points from `first` on, and the steps taken.
    fn sum<const N: usize>(
        self,
        first: usize,
        term: Term,
        shares: &[f64],
        budget: usize,
        panel: &mut Vec<Lanes>,
    ) -> ([i128; LANES], usize) {
        let Self { tree, points, .. } = self;
        points.pack_from(first, panel);
        let reach = points.reduce(term.radius()) * (1.0 + 1e-12) + f64::MIN_POSITIVE;
        with_norm!(points, simd, norm => {
            let recent = Limbs::<_, N>::zero(simd);
            let mut adder = Adder { points, term, shares, reach, recent, terms: 0, totals: [0; LANES] };
            let steps = Packet { simd, norm, panel, points, tree }.walk(&mut adder, budget);
            adder.flush();
            (adder.totals, steps)
        })
    }
}

struct Adder<'a, S: Simd, const N: usize> {
    points: Points<'a>,
    term: Term,
    shares: &'a [f64],
    /// A reduced distance just beyond the radius.
    reach: f64,
    recent: Limbs<S, N>,
    terms: usize,
    totals: [i128; LANES],
}

impl<S: Simd, const N: usize> Adder<'_, S, N> {
    #[inline(always)]
    fn flush(&mut self) {
        for lane in 0..LANES {
            self.totals[lane] += self.recent.total(lane);
        }
        (self.recent, self.terms) = (Limbs::zero(self.recent.0[0].simd), 0);
    }
}

impl<S: Simd, const N: usize> Visitor<S> for Adder<'_, S, N> {
    #[inline(always)]
    fn enter<M: Norm>(&mut self, packet: Packet<S, M>, node: usize, near: Vector<S>) -> u64 {
        let within = near.simd_lt(self.reach).to_bitmask();
        let count = packet.tree.shape.span(node).len();
        let (Term::Count(radius), 1, 64.., 1..) = (self.term, N, count, within) else {
            return within;
        };
        // A node is counted as a whole if it lies inside the radius of each query that it is near.
        let [far] = packet.bounds::<1, 1>(node);
        let partly = within & !self.points.finish(far).simd_lt(radius).to_bitmask();
        if partly == 0 {
            set_bits(within)
                .for_each(|lane| self.totals[lane] += (count as i128) << (2 * FRACTION_BITS));
        }
        partly
    }

    #[inline(always)]
    fn meet(&mut self, positions: Range<usize>, distances: &[Vector<S>; LANES]) {
        let mut nearest = distances[0];
        for r in 1..LANES {
            nearest = nearest.min(distances[r]);
        }
        if !nearest.simd_lt(self.reach).any_true() {
            return;
        }
        for (r, &reduced) in distances[..positions.len().min(LANES)].iter().enumerate() {
            let share = if N == 2 { self.shares[positions.start + r] } else { 1.0 };
            let rounded = self.term.rounded(self.points.finish(reduced));
            self.recent.add(rounded, Vector::splat(reduced.simd, share));
        }
        self.terms += LANES;
        if self.terms == SAFE_TERMS {
            self.flush();
        }
    }
}

struct Totals<'a, const N: usize> {
    term: Term,
    shares: &'a [f64],
    blocks: Blocks<'a, i128>,
}

impl<const N: usize> Sink for Totals<'_, N> {
    fn reaches(&self, block: &Range<usize>, out: &mut [f64]) {
        out[..block.len()].fill(self.term.radius());
    }

    fn take(&self, meeting: &Meeting, found: Found) {
        let Meeting { queries, targets, mirrored } = meeting;
        let (mut of_queries, mut of_targets) = (vec![0; queries.len()], vec![0; targets.len()]);
        let share = |position: usize| if N == 2 { self.shares[position] } else { 1.0 };
        vectorized!(simd => match found {
            Found::Few(pairs) => {
                for pairs in pairs.chunks(LANES) {
                    let [mut distances, mut asking, mut asked] = [Lanes::default(); 3];
                    for (lane, pair) in pairs.iter().enumerate() {
                        distances.0[lane] = pair.distance;
                        asking.0[lane] = share(queries.start + pair.query as usize);
                        asked.0[lane] = share(targets.start + pair.target as usize);
                    }
                    let rounded = self.term.rounded(distances.load(simd));
                    let [mut forth, mut back] = [Limbs::<_, N>::zero(simd); 2];
                    forth.add(rounded, asked.load(simd));
                    back.add(rounded, asking.load(simd));
                    for (lane, pair) in pairs.iter().enumerate() {
                        of_queries[pair.query as usize] += forth.total(lane);
                        of_targets[pair.target as usize] += back.total(lane);
                    }
                }
            }
            Found::All(tile) => {
                let mut columns = vec![Limbs::<_, N>::zero(simd); tile.width()];
                let lanes = Vector::load_array(simd, std::array::from_fn(|lane| lane as f64));
                let is_real = lanes.simd_le(((queries.len() - 1) % LANES) as f64);
                for (target, total) in of_targets.iter_mut().enumerate() {
                    let (mut row, asked) = (Limbs::<_, N>::zero(simd), Vector::splat(simd, share(targets.start + target)));
                    for (group, (distances, sums)) in tile.lanes(target).iter().zip(&mut columns).enumerate() {
                        let mut rounded = self.term.rounded(distances.load(simd));
                        if group + 1 == tile.width() {
                            rounded = is_real.select(rounded, Vector::splat(simd, ROUNDER));
                        }
                        let first = queries.start + group * LANES;
                        sums.add(rounded, asked);
                        row.add(rounded, if N == 2 { Vector::from_slice(simd, &self.shares[first..][..LANES]) } else { asked });
                    }
                    *total = (0..LANES).map(|lane| row.total(lane)).sum();
                }
                of_queries.iter_mut().enumerate().for_each(|(q, total)| *total = columns[q / LANES].total(q % LANES));
            }
        });
        for (block, sums, asks) in [(queries, of_queries, true), (targets, of_targets, *mirrored)] {
            if asks {
                self.blocks.lock(block).iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
        }
    }
}
