//! Δd: how unlike the `w` points before each place in an ordering are to the `w` from it on.

use std::ops::Range;

use crate::error::require;
use crate::job::spans;
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, Space, memory};

/// Δd at the places `width..n - width` of an ordering of `n` indices.
///
/// With A the `width` points before a place and B the `width` from it on, Δd is
/// `2 mean d(A, B) - mean d(A, A) - mean d(B, B)`, each over all `width^2` pairs.
pub fn stencil(space: &Space, order: &[u32], width: usize, job: &Job) -> Result<Vec<f64>> {
    check_width(order.len(), width)?;
    job.begin("stencil", order.len());
    along(space, &space.positions_of(order, "order")?, width, job)
}

fn check_width(n: usize, width: usize) -> Result<()> {
    require!(
        width >= 1 && width < n.div_ceil(2),
        "a stencil of width {width} does not fit {n} points: the width must be at least 1 and below half of them"
    );
    Ok(())
}

/// Δd along an ordering of positions. Advances the job by its length.
pub(super) fn along(space: &Space, order: &[u32], w: usize, job: &Job) -> Result<Vec<f64>> {
    let mut windows = memory::zeros::<[f64; 2]>(order.len())?;
    let part = (32 * w).max(2048);
    job.share(windows.chunks_mut(part).enumerate(), Tile::scratch, |tile, (number, out)| {
        window_sums(space, order, w, number * part..number * part + out.len(), out, tile, job)
    })?;
    memory::tabulate(order.len() - 2 * w, |i| {
        let ([before, _], [after, both]) = (windows[i + w - 1], windows[i + 2 * w - 1]);
        (2.0 * both - 4.0 * (before + after)) / (w * w) as f64
    })
}

/// For each end, the sums over the pairs in the windows of `w` and of `2w` points that end there.
///
/// Nothing is ever subtracted, so an outlier leaves no rounding behind and duplicates give zero.
fn window_sums(
    space: &Space,
    order: &[u32],
    w: usize,
    ends: Range<usize>,
    out: &mut [[f64; 2]],
    tile: &mut Tile,
    job: &Job,
) -> Result<()> {
    let first = ends.start.saturating_sub(2 * w - 1);
    let order = &order[first..ends.end];
    // Each point's summed distance to those after it, up to the current end.
    let mut onward = memory::zeros::<f64>(order.len())?;
    let together = (w / 2).clamp(LANES, 32).next_multiple_of(LANES);
    tile.reserve(space, together, 2 * w + together)?;
    for rows in spans(order.len(), together) {
        let oldest = rows.start.saturating_sub(2 * w - 1);
        tile.set_columns(space, &order[oldest..rows.end]);
        tile.fill(space, &order[rows.clone()]);
        vectorized!(simd => {
            for (r, end) in rows.clone().enumerate() {
                let [start, middle] = [2 * w - 1, w - 1].map(|back| end.saturating_sub(back));
                let distances = tile.row(r);
                let older = add_and_sum(simd, &mut onward[start..middle], &distances[start - oldest..]);
                let newer = add_and_sum(simd, &mut onward[middle..end], &distances[middle - oldest..]);
                if let Some(slot) = (first + end).checked_sub(ends.start) {
                    out[slot] = [newer, older + newer];
                }
            }
        });
        job.advance(rows.len())?;
    }
    Ok(())
}

/// Adds the values to the sums, and returns the sums' new total.
#[inline(always)]
fn add_and_sum<S: Simd>(simd: S, sums: &mut [f64], values: &[f64]) -> f64 {
    let (values, values_left) = values[..sums.len()].as_chunks::<LANES>();
    let (sums, sums_left) = sums.as_chunks_mut::<LANES>();
    let mut total = Vector::splat(simd, 0.0);
    for (sum, values) in sums.iter_mut().zip(values) {
        let updated = Vector::load_array_ref(simd, sum) + Vector::load_array_ref(simd, values);
        *sum = updated.to_array();
        total += updated;
    }
    let mut total = total.reduce_sum();
    for (sum, value) in sums_left.iter_mut().zip(values_left) {
        *sum += value;
        total += *sum;
    }
    total
}
