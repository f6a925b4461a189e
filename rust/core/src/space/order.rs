//! The order in which points are stored, so that close points lie close in memory.
//!
//! Every aligned run of `8 * 2^j` positions is a cell of a kd-tree.

use rayon::prelude::*;

use super::table::{NARROW, Reader};
use crate::simd::LANES;
use crate::{Job, Result, memory};

const SAMPLE: usize = 64;
const PARALLEL: usize = 1 << 11;
/// A cell of narrow rows is copied once it has this few values, and then stays in cache.
const COMPACT: usize = 1 << 17;

/// The position whose point belongs at each place.
pub(super) fn tree_order(rows: Reader, job: &Job) -> Result<Vec<u32>> {
    match rows.copy() {
        Some(values) => order_of(Copied(values, rows.dim), rows.len(), rows.dim, job),
        None => order_of(rows, rows.len(), rows.dim, job),
    }
}

fn order_of(rows: impl Coordinates, n: usize, dim: usize, job: &Job) -> Result<Vec<u32>> {
    // A key is a coordinate's leading bits followed by the row, so one integer select splits.
    let mut keys = memory::tabulate(n, |row| row as u64)?;
    let splitter = Splitter { dim, rows, row_mask: n.next_power_of_two() as u64 - 1, job };
    splitter.split(&mut keys, &mut Scratch::default())?;
    memory::tabulate(n, |position| splitter.row(keys[position]) as u32)
}

trait Coordinates: Sync {
    fn at(&self, row: usize, column: usize) -> f64;
    fn whole<'a>(&'a self, row: usize, buffer: &'a mut Vec<f64>) -> &'a [f64];
}

/// Row-major values and their number of columns.
struct Copied<'a>(&'a [f64], usize);

impl Coordinates for Copied<'_> {
    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> f64 {
        self.0[row * self.1 + column]
    }

    #[inline(always)]
    fn whole<'a>(&'a self, row: usize, _: &'a mut Vec<f64>) -> &'a [f64] {
        &self.0[row * self.1..][..self.1]
    }
}

impl Coordinates for Reader<'_> {
    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> f64 {
        self.value(row, column)
    }

    #[inline(always)]
    fn whole<'a>(&'a self, row: usize, buffer: &'a mut Vec<f64>) -> &'a [f64] {
        self.row(row, buffer)
    }
}

/// Each column's spread, and two rows.
type Scratch = [Vec<f64>; 3];

/// Moves the `count` lowest keys to the front. Rows stay in rising order, and so cheap to read.
fn split_stably(keys: &mut [u64], count: usize) -> Result<()> {
    let mut others = memory::tabulate(keys.len(), |place| keys[place])?;
    let (bound, mut kept) = (*others.select_nth_unstable(count).1, 0);
    for place in 0..keys.len() {
        let key = keys[place];
        (keys[kept], others[place - kept]) = (key, key);
        kept += usize::from(key < bound);
    }
    let high = &mut keys[count..];
    high.copy_from_slice(&others[..high.len()]);
    Ok(())
}

struct Splitter<'a, F> {
    dim: usize,
    rows: F,
    row_mask: u64,
    job: &'a Job,
}

impl<F: Coordinates> Splitter<'_, F> {
    #[inline(always)]
    fn row(&self, key: u64) -> usize {
        (key & self.row_mask) as usize
    }

    fn split(&self, keys: &mut [u64], scratch: &mut Scratch) -> Result<()> {
        if keys.len() <= LANES {
            return Ok(());
        }
        let scattered = self.dim <= NARROW && self.row_mask as usize * self.dim > 8 * COMPACT;
        if scattered && keys.len() * self.dim <= COMPACT {
            return self.split_copy(keys);
        }
        let column = self.widest_column(keys, scratch);
        // Measuring from a member keeps the leading bits informative far from the origin.
        let origin = self.rows.at(self.row(keys[keys.len() / 2]), column);
        let rekey = |keys: &mut [u64]| {
            for key in keys {
                let sortable = crate::sortable(self.rows.at(self.row(*key), column) - origin);
                *key = sortable & !self.row_mask | *key & self.row_mask;
            }
        };
        if keys.len() > 16 * PARALLEL {
            keys.par_chunks_mut(8 * PARALLEL).for_each(rekey);
        } else {
            rekey(keys);
        }
        let half = keys.len().next_power_of_two() / 2;
        if scattered {
            self.job.check()?;
            split_stably(keys, half)?;
        } else {
            keys.select_nth_unstable(half);
        }
        let (low, high) = keys.split_at_mut(half);
        if half * self.dim < PARALLEL {
            self.split(low, scratch)?;
            return self.split(high, scratch);
        }
        self.job.check()?;
        let (low, high) =
            rayon::join(|| self.split(low, scratch), || self.split(high, &mut Scratch::default()));
        low.and(high)
    }

    fn split_copy(&self, keys: &mut [u64]) -> Result<()> {
        let mut values = memory::table(keys.len(), self.dim)?;
        for (values, &key) in values.chunks_exact_mut(self.dim).zip(&*keys) {
            for (column, value) in values.iter_mut().enumerate() {
                *value = self.rows.at(self.row(key), column);
            }
        }
        let order = order_of(Copied(&values, self.dim), keys.len(), self.dim, self.job)?;
        keys.copy_from_slice(&memory::tabulate(order.len(), |place| keys[order[place] as usize])?);
        Ok(())
    }

    /// The column in which a sample of the rows differs most.
    fn widest_column(&self, keys: &[u64], [spread, first, second]: &mut Scratch) -> usize {
        let half = keys.len() / 2;
        let pairs = (half / 2).min(SAMPLE);
        let (step, last) = (half / pairs, keys.len() - 1);
        spread.clear();
        spread.resize(self.dim, 0.0);
        for pair in 0..pairs {
            let (a, b) = (self.row(keys[pair * step]), self.row(keys[last - pair * step]));
            for ((spread, a), b) in
                spread.iter_mut().zip(self.rows.whole(a, first)).zip(self.rows.whole(b, second))
            {
                *spread += (a - b).abs();
            }
        }
        (0..self.dim).fold(0, |best, c| if spread[c] > spread[best] { c } else { best })
    }
}
