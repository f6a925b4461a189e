//! Ins from one pass over the triangle of all distances, for many dimensions, where the
//! surroundings of a few points already cover most of the data.
//!
//! `halves[j][i]` gathers `d(p, q)` for `p` in `N(i)` and `q` in `N(j)` with `p` after `q`; a
//! denominator is `halves[j][i] + halves[i][j]`.

use super::groups::sum_rows;
use super::sharing::{Row, Sharing, Take};
use crate::job::{no_scratch, spans};
use crate::memory::{self, Scatter};
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, Rows};

const STRIP: usize = 64;
const WIDTH: usize = STRIP / LANES;
/// Each stored pair takes 12 bytes: allow 300 MB, or more for many points with short rows.
const PAIRS: f64 = 2.5e7;
const PAIRS_PER_POINT: f64 = 500.0;

/// Processor cycles for each point.
pub(super) fn cost(sharing: &Sharing, row_length: f64) -> f64 {
    let (n, k) = (sharing.space.len() as f64, sharing.k as f64);
    let sweep =
        n / 2.0 * (sharing.space.distance_cost() + k / 2.0) + row_length * (3.0 * k + 100.0);
    if row_length > PAIRS_PER_POINT.max(PAIRS / n) { f64::INFINITY } else { sweep }
}

pub(super) fn for_each_row(sharing: &Sharing, take: Take, job: &Job) -> Result<()> {
    let pattern = sorted_pattern(sharing, job)?;
    let halves = sum_halves(sharing, &pattern, job)?;
    let half = |row: usize, column: usize| {
        halves.row(row)[pattern.row(row).partition_point(|&other| (other as usize) < column)]
    };
    let finish = |row: Row| {
        let sum =
            |&other: &u32| half(row.position, other as usize) + half(other as usize, row.position);
        let mut ins: Vec<f64> = row.others.iter().map(sum).collect();
        vectorized!(simd => for (sums, shared) in ins.chunks_mut(LANES).zip(row.shared.chunks(LANES)) {
            let last = sums.len() - 1;
            let shared = Vector::from_fn(simd, |lane| shared[lane.min(last)].into());
            let found = sharing.ins(shared, Vector::from_fn(simd, |lane| sums[lane.min(last)]));
            sums.copy_from_slice(&found.to_array()[..=last]);
        });
        let total =
            row.others.iter().zip(&ins).map(|(&other, ins)| sharing.weight(other) * ins).sum();
        take(Row { ins: &ins, total, ..row });
    };
    sharing.for_each_count(&finish, job)
}

fn sorted_pattern(sharing: &Sharing, job: &Job) -> Result<Rows<u32>> {
    let mut pattern = Rows::zeroed(sharing.row_lengths(job)?.into_iter().map(|len| len as usize))?;
    let out = Scatter::new(&mut pattern.items);
    let store = |row: Row| {
        // SAFETY: each point's row is handed over once, and has the length counted above.
        let stored = unsafe { out.piece(pattern.starts[row.position], row.others.len()) };
        stored.copy_from_slice(row.others);
        stored.sort_unstable();
    };
    sharing.for_each_count(&store, job)?;
    Ok(pattern)
}

fn sum_halves(sharing: &Sharing, pattern: &Rows<u32>, job: &Job) -> Result<Rows<f64>> {
    let (space, n) = (sharing.space, sharing.space.len());
    let positions = memory::select(n, |_| true)?;
    let mut halves = Rows::<f64>::zeroed((0..n).map(|row| pattern.row(row).len()))?;
    let (mut distances, mut summed) =
        (memory::table::<Lanes>(n, WIDTH)?, memory::table::<Lanes>(n, WIDTH)?);
    job.begin("similarity", n * (n + STRIP) / (2 * STRIP));
    for strip in spans(n, STRIP) {
        let columns = || {
            let mut tile = Tile::default();
            tile.set_columns(space, &positions[strip.clone()]);
            Ok(tile)
        };
        let below = distances[strip.start * WIDTH..]
            .chunks_mut(STRIP * WIDTH)
            .zip(positions[strip.start..].chunks(STRIP));
        job.share(below, columns, |tile, (out, rows)| {
            tile.fill(space, rows);
            for (r, out) in out.chunks_exact_mut(WIDTH).enumerate() {
                out[..tile.width()].copy_from_slice(tile.lanes(r));
                let out: &mut [f64] = bytemuck::cast_slice_mut(out);
                out[(rows[r] as usize - strip.start).min(STRIP)..].fill(0.0);
            }
            Ok(())
        })?;
        job.share(summed.chunks_mut(256 * WIDTH).enumerate(), no_scratch, |(), (task, out)| {
            for (out, position) in out.chunks_exact_mut(WIDTH).zip(256 * task..) {
                let later = sharing.list(position).iter().filter(|&&p| p as usize >= strip.start);
                sum_rows(out, later.map(|&p| &distances[p as usize * WIDTH..][..WIDTH]));
            }
            Ok(())
        })?;
        let summed: &[f64] = bytemuck::cast_slice(&summed);
        halves.fill(job, no_scratch, |(), j, halves| {
            for &q in sharing.list(j).iter().filter(|&&q| strip.contains(&(q as usize))) {
                for (half, &i) in halves.iter_mut().zip(pattern.row(j)) {
                    *half += summed[i as usize * STRIP + q as usize - strip.start];
                }
            }
        })?;
        job.advance(n - strip.start)?;
    }
    Ok(halves)
}
