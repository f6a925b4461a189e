//! Which points are at distance zero, found without a search of all pairs where that can be.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::bits::Bits;
use super::matrix::Matrix;
use super::points::Vectors;
use super::rmsd::Frames;
use super::sparse::Entry;
use super::table::{Reader, with_buffer};
use super::values::{Number, typed};
use super::{Source, Space, Tile};
use crate::error::require;
use crate::job::{no_scratch, spans};
use crate::simd::{LANES, vectorized};
use crate::{Job, Result, memory};

impl Space<'_> {
    /// For each index, its own or else the first earlier one that is its own and at distance
    /// zero. `None` if all are their own. The space must be in the order of its indices.
    pub(crate) fn first_twins(&self, job: &Job) -> Result<Option<Vec<u32>>> {
        let twins = match &self.source {
            Source::Vectors(Vectors { table, .. }) | Source::Bits(Bits { table, .. }) => {
                let rows = table.over(self.input);
                return self.equal_rows(
                    |p| hash(rows, p),
                    |a, b| are_equal((rows, a), (rows, b)),
                    job,
                );
            }
            Source::Sparse(points) => {
                let row = |position: usize| points.row(position as u32).0;
                let words = |entry: &Entry| [entry.place.into(), entry.value.to_bits()];
                let hash = |position: usize| {
                    mix(row(position).iter().flat_map(words).fold(1 << 40, mix), 1)
                };
                return self.equal_rows(hash, |a, b| row(a) == row(b), job);
            }
            Source::Frames(frames) => self.congruent_frames(frames, job)?,
            Source::Matrix(matrix) if matrix.has_zeros => self.zero_entries(matrix, job)?,
            Source::Matrix(_) => return Ok(None),
        };
        Ok(twins.iter().zip(0..).any(|(&twin, own)| twin != own).then_some(twins))
    }

    /// A hash table that all threads fill. A slot ends with the lowest index of its equal rows.
    fn equal_rows(
        &self,
        hash: impl Fn(usize) -> u64 + Sync,
        are_equal: impl Fn(usize, usize) -> bool + Sync,
        job: &Job,
    ) -> Result<Option<Vec<u32>>> {
        const EMPTY: u64 = u64::MAX;
        let n = self.len();
        let hashes = memory::tabulate(n, &hash)?;
        // A slot holds the low half of a hash, and then an index.
        let slots = memory::tabulate(n + n / 2 + 1, |_| AtomicU64::new(EMPTY))?;
        let home =
            |position: usize| (((hashes[position] >> 32) * slots.len() as u64) >> 32) as usize;
        // The lowest index so far among the rows equal to this one, which joins them.
        let insert = |position: usize| {
            let (own, mut at) =
                (hashes[position] << 32 | u64::from(self.index[position]), home(position));
            loop {
                let Err(held) = slots[at].compare_exchange(EMPTY, own, Relaxed, Relaxed) else {
                    return own as u32;
                };
                if held >> 32 == own >> 32
                    && are_equal(self.position[held as u32 as usize] as usize, position)
                {
                    return slots[at].fetch_min(own, Relaxed) as u32;
                }
                at = if at + 1 == slots.len() { 0 } else { at + 1 };
            }
        };
        let repeats = AtomicBool::new(false);
        job.share(spans(n, 16 * memory::GRAIN), no_scratch, |(), positions| {
            for batch in spans(positions.len(), 32) {
                let mut batch = positions.start + batch.start..positions.start + batch.end;
                batch.clone().for_each(|position| memory::prefetch_one(&slots[home(position)]));
                if batch.by_ref().filter(|&p| insert(p) != self.index[p]).count() > 0 {
                    repeats.store(true, Relaxed);
                }
            }
            Ok(())
        })?;
        repeats.into_inner().then(|| self.by_index(insert)).transpose()
    }

    /// A hash of each row as it was given, by which copies can be found across several spaces.
    pub fn hashes(&self) -> Result<Vec<u64>> {
        let dim = self.columns();
        require!(
            dim > 0 && self.len() * dim == self.input.len(),
            "only whole inputs of rows have hashes"
        );
        memory::tabulate(self.len(), |row| {
            // Adding zero turns -0 into 0.
            typed!(self.input, values => values[row * dim..][..dim].iter().map(|v| (v.wide() + 0.0).to_bits()).chain([1]).fold(1, mix))
        })
    }

    /// Each position's hash, followed by that position, in rising order.
    pub(crate) fn hashed_rows(&self) -> Result<Vec<u64>> {
        let Some(rows) = self.reader() else { return Ok(Vec::new()) };
        let mut keys =
            memory::tabulate(self.len(), |position| hash(rows, position) << 32 | position as u64)?;
        keys.par_sort_unstable();
        Ok(keys)
    }

    /// Our position with the same coordinates as one in another space, given our `hashed_rows`.
    pub(crate) fn equal_row(&self, keys: &[u64], other: &Space, position: usize) -> Option<u32> {
        let (ours, theirs) = (self.reader()?, other.reader()?);
        let key = hash(theirs, position) << 32;
        let alike = keys[keys.partition_point(|&k| k < key)..]
            .iter()
            .take_while(|&&k| k >> 32 == key >> 32);
        alike.map(|&k| k as u32).find(|&own| are_equal((ours, own as usize), (theirs, position)))
    }

    /// Frames that differ by a rotation have other values, but the same distance to any third.
    fn congruent_frames(&self, frames: &Frames, job: &Job) -> Result<Vec<u32>> {
        let (n, mut tile) = (self.len(), Tile::default());
        let mut twins = memory::select(n, |_| true)?;
        let pivots = [0, n / 3, 2 * n / 3].map(|pivot| pivot as u32);
        let mut keys = memory::zeros::<[f64; 3]>(n)?;
        let tasks = keys.chunks_mut(Tile::ROWS).zip(twins.chunks(Tile::ROWS));
        job.share(tasks, Tile::scratch, |tile, (keys, rows)| {
            tile.set_columns(self, &pivots);
            tile.fill(self, rows);
            keys.iter_mut().zip(0..).for_each(|(key, r)| key.copy_from_slice(tile.row(r)));
            Ok(())
        })?;
        let largest = pivots.iter().fold(0.0, |most, &p| frames.inertia[p as usize].max(most));
        memory::ensure::<[u64; 4]>(n as u128)?;
        let (mut firsts, mut near) = (BTreeSet::<(u64, u32)>::new(), Vec::new());
        for (frame, key) in keys.iter().enumerate() {
            job.check()?;
            let slack = 3.0 * frames.rounding(frames.inertia[frame].max(largest));
            let window =
                ((key[0] - slack).max(0.0).to_bits(), 0)..=((key[0] + slack).to_bits(), u32::MAX);
            let is_near =
                |&first: &u32| (1..3).all(|i| (keys[first as usize][i] - key[i]).abs() <= slack);
            near.clear();
            near.extend(firsts.range(window).map(|entry| entry.1).filter(is_near));
            if !near.is_empty() {
                tile.stream_from(self, frame as u32, &near, |first, distance| {
                    if distance == 0.0 {
                        twins[frame] = twins[frame].min(first);
                    }
                });
            }
            if twins[frame] as usize == frame {
                firsts.insert((key[0].to_bits(), frame as u32));
            }
        }
        Ok(twins)
    }

    fn zero_entries(&self, matrix: &Matrix, job: &Job) -> Result<Vec<u32>> {
        let all = memory::select(self.len(), |_| true)?;
        let mut twins = memory::copy(&all)?;
        for &row in &all {
            job.check()?;
            if twins[row as usize] != row {
                continue;
            }
            // Rounding may have left a zero on only one side of a square matrix.
            let others = &all[if matrix.is_condensed() { row as usize } else { 0 }..];
            matrix.stream(self.input, row, others, |other, distance| {
                if distance == 0.0 && twins[other as usize] == other && twins[row as usize] == row {
                    twins[row.max(other) as usize] = row.min(other);
                }
            });
        }
        Ok(twins)
    }
}

fn are_equal(a: (Reader, usize), b: (Reader, usize)) -> bool {
    with_buffer(|buffer| a.0.row(a.1, buffer) == b.0.row(b.1, &mut Vec::new()))
}

#[inline(always)]
fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn hash(rows: Reader, position: usize) -> u64 {
    let of_row = |row: &[f64]| {
        let (whole, rest) = row.as_chunks::<{ 2 * LANES }>();
        let start = whole.first().map_or(1, |_| {
            // Each lane is a chain of its own, whose steps lose no bit.
            let mut states = [0u64; 2 * LANES];
            vectorized!(_ => for part in whole {
                for (state, value) in states.iter_mut().zip(part) {
                    *state = (*state ^ value.to_bits()).rotate_left(29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                }
            });
            states.into_iter().fold(1, mix)
        });
        mix(rest.iter().map(|value| value.to_bits()).fold(start, mix), 1)
    };
    match rows.copy() {
        Some(values) => of_row(&values[position * rows.dim..][..rows.dim]),
        None => with_buffer(|buffer| of_row(rows.row(position, buffer))),
    }
}
