//! The distance within which a point has a given number of neighbours, on average.

use std::sync::Mutex;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::graph::{Data, usual_count};
use crate::job::spans;
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, Space, memory};

/// Up to this many points, all pairs are measured.
const EXACT: usize = 5000;
/// Above it, a sample large enough to hold about this many pairs below the answer.
const SAMPLED_PAIRS: f64 = 10_000.0;

/// The distance within which a point has on average 2% of the others, but at most 200.
///
/// Rows count in multiples of the usual number of copies, so repeating all changes nothing.
pub(super) fn default_cutoff(data: &Data, job: &Job) -> Result<f64> {
    let (space, counts) = (data.points()?, &data.copies.counts);
    let (usual, mut total) = (usual_count(counts)?, 0);
    let mut ends = memory::with_capacity(counts.len())?;
    ends.extend(counts.iter().map(|count| {
        total += ((count + usual / 2) / usual).max(1) as usize;
        total
    }));
    let share = (200.0 / (space.len() - 1) as f64).min(0.02);
    match ends.last() {
        None => quantile(space, space.len(), |point| point, share, job),
        Some(&n) => quantile(space, n, |row| ends.partition_point(|&end| end <= row), share, job),
    }
}

/// The quantile of the pairwise distances that gives a point `neighbors` others, on average.
pub(crate) fn distance_with_neighbors(space: &Space, neighbors: f64, job: &Job) -> Result<f64> {
    let share = (neighbors / (space.len() - 1).max(1) as f64).min(1.0);
    quantile(space, space.len(), |point| point, share, job)
}

/// A quantile of the distances among `n` rows, each at the index `point_of` it.
///
/// If copies make that zero, the same quantile of the positive distances is taken.
fn quantile(
    space: &Space,
    n: usize,
    point_of: impl Fn(usize) -> usize,
    share: f64,
    job: &Job,
) -> Result<f64> {
    let size = ((2.0 * SAMPLED_PAIRS / share).sqrt() as usize).max(EXACT).min(n);
    let mut sample = memory::with_capacity(size)?;
    let drawn = rand::seq::index::sample(&mut Pcg64Mcg::seed_from_u64(0), n, size);
    sample.extend(drawn.iter().map(|row| space.position[point_of(row)]));
    sample.sort_unstable();

    let pairs = size * (size - 1) / 2;
    // The nudge keeps a product that is whole on paper from rounding down.
    let rank_among = |pairs: usize| (share * pairs as f64 * (1.0 + 1e-12)) as usize;
    let Smallest { mut values, zeros, .. } =
        smallest_positive(space, &sample, rank_among(pairs) + 1, job)?;
    if values.is_empty() {
        // Any positive length will do, but it should follow the data's units.
        return Ok(if n == size { 1.0 } else { space.magnitude() * f64::EPSILON });
    }
    let rank = rank_among(pairs).checked_sub(zeros).unwrap_or(rank_among(pairs - zeros));
    let rank = rank.min(values.len() - 1);
    Ok(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// At least the `keep` smallest positive values seen, and a count of the zeros.
struct Smallest {
    values: Vec<f64>,
    zeros: usize,
    keep: usize,
    bound: f64,
}

impl Smallest {
    fn absorb(&mut self, values: &mut Vec<f64>) -> Result<()> {
        let before = values.len();
        values.retain(|&value| value > 0.0);
        self.zeros += before - values.len();
        memory::reserve(&mut self.values, values.len())?;
        self.values.append(values);
        if self.values.len() > 2 * self.keep {
            self.bound = *self.values.select_nth_unstable_by_key(self.keep, |v| v.to_bits()).1;
            self.values.truncate(self.keep);
        }
        Ok(())
    }
}

fn smallest_positive(space: &Space, sample: &[u32], keep: usize, job: &Job) -> Result<Smallest> {
    let smallest =
        Mutex::new(Smallest { values: Vec::new(), zeros: 0, keep, bound: f64::INFINITY });
    let lock = || smallest.lock().expect("absorbing does not panic");
    let scratch = || Ok((Tile::default(), Vec::new()));
    job.for_each("cutoff", spans(sample.len(), space.tile_side()), scratch, |(tile, found), columns| {
        tile.set_columns(space, &sample[columns.clone()]);
        let mut bound = lock().bound;
        for rows in spans(columns.end, Tile::ROWS).rev() {
            job.check()?;
            tile.fill(space, &sample[rows.clone()]);
            vectorized!(simd => {
                for (r, row) in rows.enumerate() {
                    for (group, values) in tile.lanes(r).iter().enumerate() {
                        for lane in set_bits(values.load(simd).simd_lt(bound).to_bitmask()) {
                            if (row + 1..columns.end).contains(&(columns.start + group * LANES + lane)) {
                                found.push(values.0[lane]);
                            }
                        }
                    }
                }
            });
            if !found.is_empty() {
                let mut smallest = lock();
                smallest.absorb(found)?;
                bound = smallest.bound;
            }
        }
        Ok(())
    })?;
    Ok(smallest.into_inner().expect("absorbing does not panic"))
}
