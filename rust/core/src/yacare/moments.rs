//! Sums of distances and of their squares, a block of points at a time.

use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, Space};

/// The same for every back end, so that features and their matrix add up alike.
pub(super) const BLOCK: usize = 64;

/// For each point of a block, running sums in multiples of the space's magnitude.
pub(super) struct Sums {
    tile: Tile,
    pub first: [f64; BLOCK],
    pub second: [f64; BLOCK],
}

impl Sums {
    pub fn scratch() -> Result<Self> {
        Ok(Self { tile: Tile::default(), first: [0.0; BLOCK], second: [0.0; BLOCK] })
    }

    /// Turns to a new block of positions.
    pub fn begin(&mut self, space: &Space, block: &[u32]) {
        self.tile.set_columns(space, block);
        self.clear();
    }

    pub fn clear(&mut self) {
        (self.first, self.second) = ([0.0; BLOCK], [0.0; BLOCK]);
    }

    /// The scaled distance from a position to the block's first point.
    pub fn sample(&mut self, space: &Space, position: u32) -> f64 {
        self.tile.fill(space, &[position]);
        self.tile.row(0)[0] / space.magnitude()
    }

    /// Adds the scaled distances to each of `others`, less `shift`.
    pub fn add(&mut self, space: &Space, others: &[u32], shift: f64, job: &Job) -> Result<()> {
        self.add_leading(space, others, shift, BLOCK, job)
    }

    /// Like [`Sums::add`], but the `i`-th of `others` adds only to the first `leading + i` points.
    pub fn add_leading(
        &mut self,
        space: &Space,
        others: &[u32],
        shift: f64,
        leading: usize,
        job: &Job,
    ) -> Result<()> {
        let scale = space.magnitude().recip();
        for (part, others) in others.chunks(Tile::ROWS).enumerate() {
            job.check()?;
            self.tile.fill(space, others);
            let (mut first, mut second) = (self.first, self.second);
            vectorized!(_ => {
                for r in 0..others.len() {
                    let (row, leading) = (self.tile.row(r), leading + part * Tile::ROWS + r);
                    // A whole block has a fixed length, which keeps the sums in registers.
                    match <&[f64; BLOCK]>::try_from(row) {
                        Ok(row) if leading >= BLOCK => accumulate(&mut first, &mut second, row, scale, shift),
                        _ => accumulate(&mut first, &mut second, &row[..leading.min(row.len())], scale, shift),
                    }
                }
            });
            (self.first, self.second) = (first, second);
        }
        Ok(())
    }

    /// Like [`Sums::add`], and also adds each of `others`' distances to the block to its own sum.
    pub fn add_mutually(
        &mut self,
        space: &Space,
        others: &[u32],
        theirs: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let scale = space.magnitude().recip();
        for (others, theirs) in others.chunks(Tile::ROWS).zip(theirs.chunks_mut(Tile::ROWS)) {
            self.add(space, others, 0.0, job)?;
            vectorized!(simd => for (r, sum) in theirs.iter_mut().enumerate() {
                let (whole, rest) = self.tile.row(r).as_chunks();
                let mut total = Vector::splat(simd, 0.0);
                for values in whole {
                    total += Vector::load_array_ref(simd, values);
                }
                *sum += rest.iter().fold(total.reduce_sum(), |total, value| total + value) * scale;
            });
        }
        Ok(())
    }

    /// The two totals over some points of the block.
    pub fn totals(&self, points: std::ops::Range<usize>) -> [f64; 2] {
        [self.first[points.clone()].iter().sum(), self.second[points].iter().sum()]
    }
}

#[inline(always)]
fn accumulate(
    first: &mut [f64; BLOCK],
    second: &mut [f64; BLOCK],
    row: &[f64],
    scale: f64,
    shift: f64,
) {
    for ((first, second), distance) in first.iter_mut().zip(second).zip(row) {
        let value = distance * scale - shift;
        *first += value;
        *second += value * value;
    }
}

/// Makes up for the zeros on the diagonal of a cluster's block of distances.
pub(super) fn diagonal_correction(size: usize) -> f64 {
    size as f64 / size.saturating_sub(1).max(1) as f64
}

/// A cluster's μ and σ², from the sums over its whole `size` x `size` block of distances.
pub(super) fn spread(size: usize, [first, second]: [f64; 2]) -> [f64; 2] {
    let (entries, correction) = ((size * size) as f64, diagonal_correction(size));
    let mean = first / entries;
    [mean * correction, (second / entries - mean * mean).max(0.0) * correction]
}
