//! Ranking points by density times delta.

use rayon::prelude::*;

use super::peaks::{Peaks, density_order};
use crate::error::require;
use crate::graph::Copies;
use crate::job::spans;
use crate::{NONE, Result, memory};

/// Sorts by falling density times delta, and then in density order.
#[inline(always)]
fn prominence(peaks: &Peaks, row: u32) -> (u64, u128) {
    let (density, delta) = (peaks.density[row as usize], peaks.delta[row as usize]);
    (!(density * delta).to_bits(), density_order(density, row))
}

/// The rows, most prominent first.
pub(crate) fn ranked(peaks: &Peaks, mut rows: Vec<u32>) -> Vec<u32> {
    rows.sort_unstable_by_key(|&row| prominence(peaks, row));
    rows
}

/// The first `count` of the rows that may lead.
pub(crate) fn most_prominent(peaks: &Peaks, copies: &Copies, count: usize) -> Result<Vec<u32>> {
    require!(count > 0, "n_clusters must be at least 1");
    let keep_best = |mut rows: Vec<u32>| {
        if rows.len() > count {
            rows.select_nth_unstable_by_key(count, |&row| prominence(peaks, row));
            rows.truncate(count);
        }
        rows
    };
    memory::ensure::<u32>(2 * copies.rows as u128)?;
    let parts: Vec<_> = spans(copies.rows, 1 << 16).collect();
    let best = parts.into_par_iter().flat_map_iter(|part| {
        keep_best(part.filter(|&row| peaks.may_lead(copies, row)).map(|row| row as u32).collect())
    });
    let centers = keep_best(best.collect());
    require!(
        centers.len() == count,
        "n_clusters={count}, but the data has only {} distinct point(s)",
        centers.len()
    );
    Ok(ranked(peaks, centers))
}

/// The most prominent row that has weight in each cluster, ranked.
pub(crate) fn best_of_each(peaks: &Peaks, copies: &Copies, labels: &[u32]) -> Result<Vec<u32>> {
    let mut best = memory::filled(crate::label_count(labels), ((u64::MAX, u128::MAX), NONE))?;
    for (&label, row) in labels.iter().zip(0..) {
        if label != NONE && copies.has_weight(row as usize) {
            best[label as usize] = best[label as usize].min((prominence(peaks, row), row));
        }
    }
    best.sort_unstable();
    Ok(best.into_iter().map(|entry| entry.1).filter(|&row| row != NONE).collect())
}
