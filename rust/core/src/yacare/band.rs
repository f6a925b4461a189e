//! The integral of Δd as a sum over places, remembered from chain to chain.
//!
//! Chains from different starts mostly retrace each other. With 5,400 points in a plane, 96% of
//! the stretches of 54 points in a chain have already occurred in one of 500 others.

use crate::space::Tile;
use crate::{Job, Result, Space, memory};

/// The memory is wiped when it holds this many points.
const CAPACITY: usize = 1 << 21;
/// The most stretches that can be looked up by their points.
const SLOTS: usize = 1 << 20;

/// The integral is a weighted sum of the distances from each place to the next `2w - 1`.
/// Away from the ends, the weights are the same for every place.
pub(super) struct Weights {
    band: usize,
    /// The last place of the ordering, and the places that share the row `plain.0`.
    last: usize,
    plain: (usize, usize),
    rows: Vec<f64>,
}

impl Weights {
    pub fn new(n: usize, w: usize) -> Result<Self> {
        let band = 2 * w - 1;
        let plain = (2 * w, n.saturating_sub(2 * w + 2).max(2 * w));
        let stored = n - (plain.1 - plain.0);
        // The trapezoid weight of all the places before `end` where Δd is defined.
        let before = |end: usize| (end as f64 - 0.5).clamp(w as f64, (n - w - 1) as f64);
        let within = |start: usize, end: usize| (before(end) - before(start)).max(0.0);
        let weight = |entry: usize| {
            let row = entry / band;
            let a = if row > plain.0 { row + plain.1 - plain.0 } else { row };
            let b = a + 1 + entry % band;
            let reach = (b + 1).saturating_sub(w);
            let across = within(reach.max(a + 1), b.min(a + w) + 1);
            2.0 * (across - within(b + 1, a + w + 1) - within(reach, a + 1)) / (w * w) as f64
        };
        Ok(Self { band, last: n - 1, plain, rows: memory::tabulate(stored * band, weight)? })
    }

    #[inline(always)]
    fn at(&self, place: usize) -> &[f64] {
        let row = place - (place.clamp(self.plain.0, self.plain.1) - self.plain.0);
        &self.rows[row * self.band..][..self.band.min(self.last - place)]
    }
}

/// The stretches met so far. A stretch is a point and the band after it.
pub(super) struct Memory {
    /// Pieces of chains, end to end.
    points: Vec<u32>,
    /// The weighted sum of the stretch that *ends* at each of `points`; NaN if none does.
    sums: Vec<f64>,
    /// By hash, where a stretch ends, or zero. One that is overwritten is only measured again.
    ends: Vec<u32>,
    /// The weighted sum at each place of the current chain.
    terms: Vec<f64>,
    tile: Tile,
}

impl Memory {
    /// A memory for `chains` of `n` points each.
    pub fn new(n: usize, chains: usize) -> Result<Self> {
        let ends = memory::zeros((n * chains / 16).next_power_of_two().min(SLOTS))?;
        let (points, sums, tile) = Default::default();
        Ok(Self { points, sums, ends, terms: memory::zeros(n - 1)?, tile })
    }

    /// The integral along one chain of positions.
    pub fn integrate(
        &mut self,
        space: &Space,
        weights: &Weights,
        order: &[u32],
        job: &Job,
    ) -> Result<f64> {
        if self.points.len() > CAPACITY {
            self.points.clear();
            self.sums.clear();
            self.ends.fill(0);
        }
        let (mut place, mut previous) = (0, None);
        while place < self.terms.len() {
            job.check()?;
            if !(weights.plain.0..weights.plain.1).contains(&place) {
                self.terms[place] = self.measure(space, &order[place..], weights.at(place));
                place += 1;
                continue;
            }
            let end = self.find_or_add(space, &order[place..], weights.at(place), previous)?;
            // Usually the chain goes on as the remembered one did.
            let ours = &order[place + weights.band..weights.plain.1 + weights.band];
            let known = ours.iter().zip(&self.points[end..]).zip(&self.sums[end..]);
            let count = known.take_while(|((a, b), sum)| a == b && !sum.is_nan()).count();
            self.terms[place..][..count].copy_from_slice(&self.sums[end..][..count]);
            (place, previous) = (place + count, Some(end + count - 1));
        }
        // Eight running sums, each in a fixed order.
        let (octets, rest) = self.terms.as_chunks::<8>();
        let add = |sums: [f64; 8], terms: &[f64; 8]| std::array::from_fn(|i| sums[i] + terms[i]);
        Ok(octets.iter().fold([0.0; 8], add).iter().chain(rest).sum())
    }

    /// Where the stretch at the start of `chain` ends. `previous` is where the one before it does.
    fn find_or_add(
        &mut self,
        space: &Space,
        chain: &[u32],
        weights: &[f64],
        previous: Option<usize>,
    ) -> Result<usize> {
        let (band, stretch) = (weights.len(), &chain[..=weights.len()]);
        let mix = |hash: u64, quarter: usize| {
            (hash ^ u64::from(stretch[quarter * band / 4])).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let slot = ((0..=4).fold(0, mix) >> 40) as usize % self.ends.len();
        let end = self.ends[slot] as usize;
        if end > 0 && self.points[end - band..=end] == *stretch {
            return Ok(end);
        }
        let sum = self.measure(space, chain, weights);
        memory::reserve(&mut self.points, stretch.len())?;
        memory::reserve(&mut self.sums, stretch.len())?;
        if previous.is_none_or(|end| end + 1 != self.points.len()) {
            self.points.extend_from_slice(&stretch[..band]);
            self.sums.resize(self.points.len(), f64::NAN);
        }
        self.ends[slot] = u32::try_from(self.points.len()).unwrap_or(0);
        self.points.push(stretch[band]);
        self.sums.push(sum);
        Ok(self.points.len() - 1)
    }

    /// The weighted sum of the distances from the chain's first point to the next ones.
    fn measure(&mut self, space: &Space, chain: &[u32], weights: &[f64]) -> f64 {
        prefetch_next(space, chain, weights.len());
        let (mut sum, mut lag) = (0.0, 0);
        self.tile.stream_from(space, chain[0], &chain[1..=weights.len()], |_, distance| {
            sum += weights[lag] * distance;
            lag += 1;
        });
        sum
    }
}

/// Loads the next stretch's distances, since a new stretch is usually followed by another.
#[inline(always)]
fn prefetch_next(space: &Space, chain: &[u32], band: usize) {
    space.prefetch(chain[1], &chain[2..chain.len().min(band + 2)]);
}
