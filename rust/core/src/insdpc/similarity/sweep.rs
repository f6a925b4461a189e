//! Ins from one pass over the triangle of all distances, for many dimensions, where the
//! surroundings of a few points already cover most of the data.

use std::ops::Range;

use super::groups::add_rows;
use super::sharing::{Counter, Row, Sharing, Take};
use crate::job::{no_scratch, spans};
use crate::memory::{self, Scatter};
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, Rows, Space};

const STRIP: usize = 64;
const WIDTH: usize = STRIP / LANES;

/// The pairs to store for each point, at 12 bytes each: 300 MB, or more for a large input.
pub(super) fn most_pairs(space: &Space) -> f64 {
    let columns = space.vectors().map_or(0, |points| points.dim);
    (2.5e7 / space.len() as f64).max(500.max(2 * columns) as f64)
}

/// Processor cycles for each point, however many `k` share the pass.
pub(super) fn distance_cost(space: &Space) -> f64 {
    space.len() as f64 / 2.0 * (space.distance_cost() + 1.0)
}

/// Further cycles for each point and each `k`.
pub(super) fn adding_cost(sharing: &Sharing, row_length: f64) -> f64 {
    let (n, k) = (sharing.space.len() as f64, sharing.k as f64);
    n * k / 4.0 + row_length * (4.0 * k + 60.0)
}

/// Half of each denominator. That of `(j, i)` gathers `d(p, q)` for `p` in `N(i)` and `q` in
/// `N(j)` with `p` after `q`; that of `(i, j)` is the rest.
pub(super) struct Halves {
    /// Each point's sharers, in rising order.
    pattern: Rows<u32>,
    sums: Rows<f64>,
}

impl Halves {
    /// One for each of `sharings`, which differ only in `k`.
    pub fn of(sharings: &[&Sharing], job: &Job) -> Result<Vec<Self>> {
        let (space, n) = (sharings[0].space, sharings[0].space.len());
        let mut all: Vec<_> =
            sharings.iter().map(|s| Self::zeroed(s, job)).collect::<Result<_>>()?;
        let mut by_k: Vec<_> = sharings.iter().zip(&mut all).collect();
        by_k.sort_by_key(|entry| entry.0.k);
        let positions = memory::select(n, |_| true)?;
        let (mut distances, mut summed) =
            (memory::table::<Lanes>(n, WIDTH)?, memory::table::<Lanes>(n, WIDTH)?);
        job.begin("similarity", n * (n + STRIP) / (2 * STRIP));
        for strip in spans(n, STRIP) {
            let first = strip.start;
            let below = &mut distances[first * WIDTH..];
            measure_below(space, &positions[strip.clone()], &positions[first..], below, job)?;
            let mut added = 0;
            for (sharing, halves) in &mut by_k {
                // A longer list starts with the shorter, whose sums are at hand.
                let tasks = summed.chunks_mut(256 * WIDTH).enumerate();
                job.share(tasks, no_scratch, |(), (task, out)| {
                    for (out, position) in
                        out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(256 * task..)
                    {
                        if added == 0 {
                            out.fill(Lanes::default());
                        }
                        let list = sharing.neighbors.of(position)[added..sharing.k].iter();
                        let later = list.map(|&p| p as usize).filter(|&p| p >= first);
                        add_rows(out, later.map(|p| &distances[p * WIDTH..][..WIDTH]));
                    }
                    Ok(())
                })?;
                added = sharing.k;
                halves.add_strip(sharing, strip.clone(), bytemuck::cast_slice(&summed), job)?;
            }
            job.advance(n - first)?;
        }
        Ok(all)
    }

    /// `summed` holds, for each point, the distances from its neighbours to each of the strip.
    fn add_strip(
        &mut self,
        sharing: &Sharing,
        strip: Range<usize>,
        summed: &[f64],
        job: &Job,
    ) -> Result<()> {
        let listers = |q: usize| sharing.listed_by.row(q);
        let mut listings = memory::with_capacity(strip.clone().map(|q| listers(q).len()).sum())?;
        for (column, q) in strip.enumerate() {
            listings.extend(listers(q).iter().map(|&j| (j as usize, column)));
        }
        listings.sort_unstable();
        let by_lister: Vec<_> = listings.chunk_by(|a, b| a.0 == b.0).collect();
        let (pattern, out) = (&self.pattern, Scatter::new(&mut self.sums.items));
        job.share(by_lister.chunks(16), no_scratch, |(), some| {
            for listings in some {
                let (start, sharers) = (pattern.starts[listings[0].0], pattern.row(listings[0].0));
                // SAFETY: each lister's row belongs to one task.
                let sums = unsafe { out.piece(start, sharers.len()) };
                for &(_, column) in *listings {
                    for (sum, &i) in sums.iter_mut().zip(sharers) {
                        *sum += summed[i as usize * STRIP + column];
                    }
                }
            }
            Ok(())
        })
    }

    fn zeroed(sharing: &Sharing, job: &Job) -> Result<Self> {
        let lengths = sharing.row_lengths(job)?;
        let lengths = || lengths.iter().map(|&length| length as usize);
        let (n, mut unsorted) = (sharing.space.len(), Rows::zeroed(lengths())?);
        let out = Scatter::new(&mut unsorted.items);
        let store = |row: Row| {
            // SAFETY: each point's row is handed over once, and has the length counted above.
            let stored = unsafe { out.piece(unsorted.starts[row.position], row.others.len()) };
            stored.copy_from_slice(row.others);
        };
        sharing.for_each_count(&store, job)?;
        // Sharing is mutual, so reversing the rows only sorts them.
        let pattern = Rows::reverse(n, n, |position| unsorted.row(position), job)?;
        Ok(Self { pattern, sums: Rows::zeroed(lengths())? })
    }

    pub fn for_each_row(&self, sharing: &Sharing, take: Take, job: &Job) -> Result<()> {
        let (Self { pattern, sums }, n) = (self, self.pattern.len());
        let tasks = spans(n, n.div_ceil(4 * rayon::current_num_threads()));
        let scratch = || Ok((Counter::new(n)?, memory::zeros::<f64>(n)?, Vec::new()));
        job.for_each("similarity", tasks, scratch, |(counter, whole, ins), positions| {
            // Rows are met in rising order, and so are their mirror images in each other row.
            let before = |i| pattern.row(i).partition_point(|&j| (j as usize) < positions.start);
            let mut mirrors = memory::tabulate(n, |i| pattern.starts[i] + before(i))?;
            for position in positions {
                job.check()?;
                for (&i, half) in pattern.row(position).iter().zip(sums.row(position)) {
                    whole[i as usize] = half + sums.items[mirrors[i as usize]];
                    mirrors[i as usize] += 1;
                }
                let (others, shared) = counter.count(sharing.list(position), &sharing.listed_by);
                memory::lengthen(ins, others.len().next_multiple_of(LANES))?;
                let parts = others.chunks(LANES).zip(shared.chunks(LANES));
                vectorized!(simd => for ((others, shared), ins) in parts.zip(ins.as_chunks_mut::<LANES>().0) {
                    let last = others.len() - 1;
                    let shared = Vector::from_fn(simd, |lane| shared[lane.min(last)].into());
                    let sums = Vector::from_fn(simd, |lane| whole[others[lane.min(last)] as usize]);
                    *ins = sharing.ins(shared, sums).to_array();
                });
                let ins = &ins[..others.len()];
                let total = others.iter().zip(ins).map(|(&i, ins)| sharing.weight(i) * ins).sum();
                take(Row { position, others, shared, ins, total });
            }
            Ok(())
        })
    }
}

/// The distances from `rows` to the strip of `columns` that they start with, below the diagonal.
fn measure_below(
    space: &Space,
    columns: &[u32],
    rows: &[u32],
    out: &mut [Lanes],
    job: &Job,
) -> Result<()> {
    let tile = || {
        let mut tile = Tile::default();
        tile.set_columns(space, columns);
        Ok(tile)
    };
    job.share(out.chunks_mut(STRIP * WIDTH).zip(rows.chunks(STRIP)), tile, |tile, (out, rows)| {
        tile.fill(space, rows);
        for (r, out) in out.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            out[..tile.width()].copy_from_slice(tile.lanes(r));
            let out: &mut [f64] = bytemuck::cast_slice_mut(out);
            out[((rows[r] - columns[0]) as usize).min(STRIP)..].fill(0.0);
        }
        Ok(())
    })
}
