//! Kernel sums over the points within a radius.
//!
//! Terms are whole numbers, so a sum does not depend on their order: every back end and thread
//! count gives the same bits, and identical points get identical sums.

use std::ops::Range;

use super::Queries;
use super::collect::Blocks;
use super::plan::Indexed;
use super::scan::{Found, Meeting, Scan, Sink};
use super::tree::{Packet, Visitor};
use crate::simd::*;
use crate::space::Points;
use crate::space::norm::{Norm, with_norm};
use crate::{Job, Result, Space, memory};

/// What a point at some distance adds to a sum.
#[derive(Clone, Copy)]
pub(crate) enum Weight {
    /// One, if closer than this.
    Count(f64),
    /// `exp(-(distance / width)^2)`, if closer than four widths.
    Gaussian(f64),
}

/// Gaussian terms are multiples of `2^-44`: the smallest, 1.1e-7, keeps six digits.
const FRACTION_BITS: u64 = 44;
/// This many terms fit in 64 bits.
const SAFE_TERMS: usize = 1 << (63 - FRACTION_BITS);

impl Weight {
    #[inline(always)]
    fn radius(self) -> f64 {
        match self {
            Self::Count(radius) => radius,
            Self::Gaussian(width) => 4.0 * width,
        }
    }

    fn one(self) -> u128 {
        match self {
            Self::Count(_) => 1,
            Self::Gaussian(_) => 1 << FRACTION_BITS,
        }
    }

    #[inline(always)]
    fn of<S: Simd>(self, distance: Vector<S>) -> Bits<S> {
        let simd = distance.simd;
        let term = match self {
            Self::Count(_) => Bits::splat(simd, 1),
            Self::Gaussian(width) => {
                let scaled = distance * (std::f64::consts::LOG2_E.sqrt() / width).min(f64::MAX);
                let term =
                    inverse_exp2(scaled * scaled).mul_add((1u64 << FRACTION_BITS) as f64, ROUNDER);
                term.bitcast::<Bits<S>>() - ROUNDER.to_bits()
            }
        };
        distance.simd_lt(self.radius()).select(term, Bits::splat(simd, 0))
    }
}

impl Space<'_> {
    /// For each position, the sum of the weights of all other points.
    pub(crate) fn kernel_sums(&self, weight: Weight, job: &Job) -> Result<Vec<f64>> {
        let n = self.len();
        let finish = |total: u128| total.saturating_sub(weight.one()) as f64 / weight.one() as f64;
        let steps = |indexed: Indexed| {
            self.trial(indexed, job, |first, budget| {
                indexed.sum(first, weight, budget, &mut Vec::new()).1
            })
        };
        if let Some(indexed) = self.tree_if_faster(true, steps)? {
            let mut sums = memory::zeros(n)?;
            job.for_each(
                "density",
                sums.chunks_mut(256).enumerate(),
                || Ok(Vec::new()),
                |panel, (task, sums)| {
                    for (sums, first) in sums.chunks_mut(LANES).zip((256 * task..).step_by(LANES)) {
                        job.check()?;
                        let (totals, _) = indexed.sum(first, weight, usize::MAX, panel);
                        sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum = finish(total));
                    }
                    Ok(())
                },
            )?;
            return Ok(sums);
        }
        let positions = &memory::tabulate(n, |position| position as u32)?;
        let scan = Scan::new(self, Queries { space: self, positions }, true)?;
        let mut totals = memory::zeros(n)?;
        scan.run("density", &Totals { weight, blocks: Blocks::new(&mut totals, scan.side) }, job)?;
        memory::tabulate(n, |position| finish(totals[position]))
    }
}

impl Indexed<'_> {
    /// The totals of the eight points from `first` on, and the steps taken.
    fn sum(
        self,
        first: usize,
        weight: Weight,
        budget: usize,
        panel: &mut Vec<Lanes>,
    ) -> ([u128; LANES], usize) {
        let Self { tree, points, .. } = self;
        points.pack_from(first, panel);
        let reach = points.reduce(weight.radius()) * (1.0 + 1e-12) + f64::MIN_POSITIVE;
        with_norm!(points, simd, norm => {
            let mut adder = Adder { points, weight, reach, recent: Bits::splat(simd, 0), terms: 0, totals: [0; LANES] };
            let steps = Packet { simd, norm, panel, points, tree }.walk(&mut adder, budget);
            adder.flush();
            (adder.totals, steps)
        })
    }
}

struct Adder<'a, S: Simd> {
    points: &'a Points,
    weight: Weight,
    /// A reduced distance just beyond the radius.
    reach: f64,
    recent: Bits<S>,
    terms: usize,
    totals: [u128; LANES],
}

impl<S: Simd> Adder<'_, S> {
    #[inline(always)]
    fn flush(&mut self) {
        for lane in 0..LANES {
            self.totals[lane] += u128::from(self.recent[lane]);
        }
        (self.recent, self.terms) = (Bits::splat(self.recent.simd, 0), 0);
    }
}

impl<S: Simd> Visitor<S> for Adder<'_, S> {
    #[inline(always)]
    fn enter<N: Norm>(&mut self, packet: Packet<S, N>, node: usize, near: Vector<S>) -> u64 {
        let within = near.simd_lt(self.reach).to_bitmask();
        let count = packet.tree.shape.span(node).len();
        if within == 0 || count < 64 {
            return within;
        }
        // A node counts as a whole if all its points weigh the same to each query.
        let [far] = packet.bounds::<1, 1>(node);
        let even = match self.weight {
            Weight::Count(radius) => self.points.finish(far).simd_lt(radius),
            Weight::Gaussian(_) => far.simd_eq(near),
        };
        let uneven = within & !even.to_bitmask();
        if uneven == 0 {
            let weights = self.weight.of(self.points.finish(near));
            for lane in 0..LANES {
                self.totals[lane] += u128::from(weights[lane]) * count as u128;
            }
        }
        uneven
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
        for &reduced in &distances[..positions.len().min(LANES)] {
            self.recent += self.weight.of(self.points.finish(reduced));
        }
        self.terms += LANES;
        if self.terms == SAFE_TERMS {
            self.flush();
        }
    }
}

struct Totals<'a> {
    weight: Weight,
    blocks: Blocks<'a, u128>,
}

impl Sink for Totals<'_> {
    fn reaches(&self, block: &Range<usize>, out: &mut [f64]) {
        out[..block.len()].fill(self.weight.radius());
    }

    fn take(&self, meeting: &Meeting, found: Found) {
        let mut queries = vec![0u64; meeting.queries.len().next_multiple_of(LANES)];
        let mut targets = vec![0u64; meeting.targets.len()];
        let weight = self.weight;
        vectorized!(simd => match found {
            Found::Few(pairs) => {
                for pairs in pairs.chunks(LANES) {
                    let mut distances = Lanes::default();
                    distances.0.iter_mut().zip(pairs).for_each(|(d, pair)| *d = pair.distance);
                    for (pair, term) in pairs.iter().zip(weight.of(distances.load(simd)).to_array()) {
                        queries[pair.query as usize] += term;
                        targets[pair.target as usize] += term;
                    }
                }
            }
            Found::All(tile) => {
                let real = (meeting.queries.len() - 1) % LANES + 1;
                let last_lanes = Bits::load_array(simd, std::array::from_fn(|lane| if lane < real { u64::MAX } else { 0 }));
                for (target, total) in targets.iter_mut().enumerate() {
                    let (mut row, mut terms) = (Bits::splat(simd, 0), Bits::splat(simd, 0));
                    for (distances, sums) in tile.lanes(target).iter().zip(queries.chunks_exact_mut(LANES)) {
                        row += terms;
                        terms = weight.of(distances.load(simd));
                        (Bits::from_slice(simd, sums) + terms).store_slice(sums);
                    }
                    *total = (row + (terms & last_lanes)).reduce_sum();
                }
            }
        });
        for (block, sums, asks) in
            [(&meeting.queries, queries, true), (&meeting.targets, targets, meeting.mirrored)]
        {
            if asks {
                self.blocks
                    .lock(block)
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(total, sum)| *total += u128::from(sum));
            }
        }
    }
}
