//! The order in which points are stored, so that close points lie close in memory.
//!
//! Every aligned run of `8 * 2^j` positions is a cell of a kd-tree.

use rayon::prelude::*;

use crate::simd::LANES;
use crate::{Job, Result, memory};

const SAMPLE: usize = 64;
const PARALLEL: usize = 1 << 11;
/// A cell of narrow rows is copied once it has this few values, and then stays in cache.
const COMPACT: usize = 1 << 17;
const NARROW: usize = 16;

/// The input row that belongs at each position.
pub(super) fn tree_order(
    n: usize,
    dim: usize,
    value: &(impl Fn(usize, usize) -> f64 + Sync),
    job: &Job,
) -> Result<Vec<u32>> {
    // A key is a coordinate's leading bits followed by the row, so one integer select splits.
    let mut keys = memory::tabulate(n, |row| row as u64)?;
    let splitter = Splitter { dim, value, row_mask: n.next_power_of_two() as u64 - 1, job };
    splitter.split(&mut keys, &mut Vec::new())?;
    memory::tabulate(n, |position| splitter.row(keys[position]) as u32)
}

fn order_of_copy(values: &[f64], dim: usize, job: &Job) -> Result<Vec<u32>> {
    tree_order(values.len() / dim, dim, &|row, column| values[row * dim + column], job)
}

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
    value: &'a F,
    row_mask: u64,
    job: &'a Job,
}

impl<F: Fn(usize, usize) -> f64 + Sync> Splitter<'_, F> {
    #[inline(always)]
    fn row(&self, key: u64) -> usize {
        (key & self.row_mask) as usize
    }

    fn split(&self, keys: &mut [u64], scratch: &mut Vec<f64>) -> Result<()> {
        if keys.len() <= LANES {
            return Ok(());
        }
        let scattered = self.dim <= NARROW && self.row_mask as usize * self.dim > 8 * COMPACT;
        if scattered && keys.len() * self.dim <= COMPACT {
            return self.split_copy(keys);
        }
        let column = self.widest_column(keys, scratch);
        // Measuring from a member keeps the leading bits informative far from the origin.
        let origin = (self.value)(self.row(keys[keys.len() / 2]), column);
        let rekey = |keys: &mut [u64]| {
            for key in keys {
                let sortable = crate::sortable((self.value)(self.row(*key), column) - origin);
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
            rayon::join(|| self.split(low, scratch), || self.split(high, &mut Vec::new()));
        low.and(high)
    }

    fn split_copy(&self, keys: &mut [u64]) -> Result<()> {
        let mut values = memory::table(keys.len(), self.dim)?;
        for (values, &key) in values.chunks_exact_mut(self.dim).zip(&*keys) {
            for (column, value) in values.iter_mut().enumerate() {
                *value = (self.value)(self.row(key), column);
            }
        }
        let order = order_of_copy(&values, self.dim, self.job)?;
        keys.copy_from_slice(&memory::tabulate(order.len(), |place| keys[order[place] as usize])?);
        Ok(())
    }

    /// The column in which a sample of the rows differs most.
    fn widest_column(&self, keys: &[u64], spread: &mut Vec<f64>) -> usize {
        let half = keys.len() / 2;
        let pairs = (half / 2).min(SAMPLE);
        let (step, last) = (half / pairs, keys.len() - 1);
        spread.clear();
        spread.resize(self.dim, 0.0);
        for pair in 0..pairs {
            let (a, b) = (self.row(keys[pair * step]), self.row(keys[last - pair * step]));
            for (column, spread) in spread.iter_mut().enumerate() {
                *spread += ((self.value)(a, column) - (self.value)(b, column)).abs();
            }
        }
        (0..self.dim).fold(0, |best, c| if spread[c] > spread[best] { c } else { best })
    }
}
