//! The integral of Δd as a sum over places, remembered from chain to chain.
//!
//! Chains from different starts mostly retrace each other. With 5,400 points in a plane, 96% of
//! the stretches of 54 points in a chain have already occurred in one of 500 others.

use std::collections::HashMap;

use crate::space::Tile;
use crate::{Job, Result, Space, memory};

/// The memory is wiped when it holds this many points.
const CAPACITY: usize = 1 << 21;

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
#[derive(Default)]
pub(super) struct Memory {
    /// Pieces of chains, end to end.
    points: Vec<u32>,
    /// The weighted sum of the stretch that *ends* at each of `points`; NaN if none does.
    sums: Vec<f64>,
    /// Where a stretch with this first, middle and last point ends.
    ends: HashMap<[u32; 3], usize>,
    tile: Tile,
}

impl Memory {
    /// The integral along one chain of positions.
    pub fn integrate(
        &mut self,
        space: &Space,
        weights: &Weights,
        order: &[u32],
        job: &Job,
    ) -> Result<f64> {
        if self.points.len() > CAPACITY {
            *self = Self::default();
        }
        let (mut integral, mut matched) = (0.0, None);
        for place in 0..order.len() - 1 {
            if !(weights.plain.0..weights.plain.1).contains(&place) {
                integral += self.measure(space, &order[place..], weights.at(place), job)?;
                continue;
            }
            let stretch = &order[place..=place + weights.band];
            // Usually the stretch after the last match is a match again.
            let follows =
                |&end: &usize| self.points.get(end) == stretch.last() && !self.sums[end].is_nan();
            let end = match matched.map(|end| end + 1).filter(follows) {
                Some(end) => end,
                None => self.find_or_add(space, stretch, weights.at(place), matched, job)?,
            };
            integral += self.sums[end];
            matched = Some(end);
        }
        Ok(integral)
    }

    /// Where the stretch ends. `previous` is where the one before it in the chain does.
    #[inline(never)]
    fn find_or_add(
        &mut self,
        space: &Space,
        stretch: &[u32],
        weights: &[f64],
        previous: Option<usize>,
        job: &Job,
    ) -> Result<usize> {
        let band = stretch.len() - 1;
        let key = [stretch[0], stretch[band / 2], stretch[band]];
        if let Some(&end) =
            self.ends.get(&key).filter(|&&end| self.points[end - band..=end] == *stretch)
        {
            return Ok(end);
        }
        let sum = self.measure(space, stretch, weights, job)?;
        memory::reserve(&mut self.points, stretch.len())?;
        memory::reserve(&mut self.sums, stretch.len())?;
        if previous.is_none_or(|end| end + 1 != self.points.len()) {
            self.points.extend_from_slice(&stretch[..band]);
            self.sums.resize(self.points.len(), f64::NAN);
        }
        // Forgetting a stretch costs only time.
        if self.ends.try_reserve(1).is_ok() {
            self.ends.insert(key, self.points.len());
        }
        self.points.push(stretch[band]);
        self.sums.push(sum);
        Ok(self.points.len() - 1)
    }

    /// The weighted sum of the distances from the first point to the next ones.
    fn measure(
        &mut self,
        space: &Space,
        points: &[u32],
        weights: &[f64],
        job: &Job,
    ) -> Result<f64> {
        job.check()?;
        let (mut sum, mut lag) = (0.0, 0);
        self.tile.stream_from(space, points[0], &points[1..=weights.len()], |_, distance| {
            sum += weights[lag] * distance;
            lag += 1;
        });
        Ok(sum)
    }
}
