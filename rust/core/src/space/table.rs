//! Rows of coordinates, by position.

use super::norm::for_each_column;
use crate::job::no_scratch;
use crate::simd::*;
use crate::{Job, Result, memory};

pub(crate) struct Table {
    pub dim: usize,
    len: usize,
    values: Vec<f64>,
}

impl Table {
    /// Stores what `write(row, its coordinates)` gives for each of the `rows`.
    pub(super) fn new(
        rows: &[u32],
        dim: usize,
        write: impl Fn(usize, &mut [f64]) + Sync,
        job: &Job,
    ) -> Result<Self> {
        let (mut values, task) = (memory::table(rows.len(), dim)?, (1usize << 15).div_ceil(dim));
        let tasks = values.chunks_mut(task * dim).zip(rows.chunks(task));
        job.share(tasks, no_scratch, |(), (values, rows)| {
            values.chunks_exact_mut(dim).zip(rows).for_each(|(out, &row)| write(row as usize, out));
            Ok(())
        })?;
        Ok(Self { dim, len: rows.len(), values })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn row(&self, position: usize) -> &[f64] {
        &self.values[position * self.dim..][..self.dim]
    }

    /// The rows of up to eight positions; the last is repeated to make eight.
    #[inline(always)]
    pub fn rows(&self, positions: &[u32]) -> [&[f64]; LANES] {
        let mut rows = [&[][..]; LANES];
        for lane in 0..LANES {
            rows[lane] = self.row(positions[lane.min(positions.len() - 1)] as usize);
        }
        rows
    }

    /// The rows of `count` (at most eight) consecutive positions, padded likewise.
    #[inline(always)]
    pub fn rows_from(&self, first: usize, count: usize) -> [&[f64]; LANES] {
        let mut rows = [&[][..]; LANES];
        for lane in 0..LANES {
            rows[lane] = self.row(first + lane.min(count - 1));
        }
        rows
    }

    /// Turns each eight positions into a *panel*: one [`Lanes`] per column, a point per lane.
    pub fn pack(&self, positions: &[u32], panels: &mut Vec<Lanes>) {
        panels.resize(positions.len().div_ceil(LANES) * self.dim, Lanes::default());
        vectorized!(simd => {
            for (panel, group) in panels.chunks_exact_mut(self.dim).zip(positions.chunks(LANES)) {
                for_each_column(
                    simd,
                    &self.rows(group),
                    #[inline(always)]
                    |column, values| panel[column] = Lanes::of(values),
                );
            }
        });
    }

    /// Packs the eight positions from `first` on.
    pub fn pack_from(&self, first: usize, panel: &mut Vec<Lanes>) {
        let last = self.len() - 1;
        self.pack(&std::array::from_fn::<_, LANES, _>(|lane| last.min(first + lane) as u32), panel);
    }
}
