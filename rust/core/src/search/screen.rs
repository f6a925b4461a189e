//! A single-precision product that rules out far pairs, and never a near one.
//!
//! With `u = 2^-24` and `S = |a|^2 + |b|^2` for centred points, rounding the coordinates moves
//! the squared distance by at most `4uS`, the product by `dim * uS`, and the remaining steps by
//! a few `uS`. The margin, `2 (dim + 16) uS`, covers twice their sum.

use fearless_simd::f32x16;
use rayon::prelude::*;

use crate::simd::*;
use crate::space::Points;
use crate::space::norm::for_each_column;
use crate::{Result, memory};

/// Blocks start at multiples of this, and the screen is padded to one.
const BLOCK: usize = 2 * WIDE;

/// Two points, counted from the starts of their blocks.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub query: u32,
    pub target: u32,
    pub distance: f64,
}

/// Brings points into the range of single precision.
pub(super) struct Scaling {
    centre: Vec<f64>,
    scale: f64,
}

pub(super) struct Screen {
    dim: usize,
    /// For each sixteen points, one [`Wide`] per column.
    panels: Vec<Wide>,
    /// Half of each point's squared length, less its share of the margin.
    halves: Vec<f32>,
}

/// Consecutive points of a screen, and the threshold of each.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub screen: &'a Screen,
    pub start: usize,
    pub len: usize,
    /// Padded to a multiple of 32.
    pub thresholds: &'a [f32],
}

impl Scaling {
    pub fn new(points: Points) -> Self {
        Self {
            centre: points.typical_row(|position| position),
            scale: 2f64.powi(40) / points.extent(),
        }
    }

    /// The threshold that lets through every pair within this reduced distance.
    #[inline]
    pub fn threshold(&self, reduced: f64) -> f32 {
        (reduced * self.scale * self.scale * 0.500_001) as f32
    }
}

impl Screen {
    /// Screens of one `scaling` can be multiplied.
    pub fn new(points: Points, positions: &[u32], scaling: &Scaling) -> Result<Self> {
        let &Scaling { ref centre, scale } = scaling;
        let (dim, padded) = (points.dim, positions.len().next_multiple_of(BLOCK));
        let mut panels = memory::table::<Wide>(padded / WIDE, dim)?;
        let mut halves = memory::zeros::<f32>(padded)?;
        let margin = (dim + 16) as f64 * f64::from(f32::EPSILON);
        // Covers values too small for single precision.
        let underflow = dim as f64 * 2f64.powi(-100);
        let tasks = panels.par_chunks_exact_mut(dim).zip(halves.par_chunks_exact_mut(WIDE));
        tasks.zip(positions.par_chunks(WIDE)).for_each_init(Vec::new, |buffer, ((panel, halves), positions)| {
            vectorized!(simd => {
                for (half, group) in positions.chunks(LANES).enumerate() {
                    let mut squares = Vector::splat(simd, 0.0);
                    for_each_column(
                        simd,
                        &points.rows(group, buffer),
                        #[inline(always)]
                        |column, values| {
                            let centred = (values - centre[column]) * scale;
                            squares = centred.mul_add(centred, squares);
                            let stored = &mut panel[column].0[half * LANES..][..LANES];
                            for lane in 0..LANES {
                                stored[lane] = centred[lane] as f32;
                            }
                        },
                    );
                    for lane in 0..LANES {
                        let value = (squares[lane] * (1.0 - margin) / 2.0 - underflow) as f32;
                        // A new point far outside the range overflows, and must then always pass.
                        halves[half * LANES + lane] = if value < 1e36 { value } else { f32::NAN };
                    }
                }
            })
        });
        Ok(Self { dim, panels, halves })
    }

    #[inline(always)]
    fn panel(&self, first: usize) -> &[Wide] {
        &self.panels[first / WIDE * self.dim..][..self.dim]
    }
}

/// Lists the pairs that may lie within either end's threshold, unless there are over `most`.
pub(super) fn candidates(queries: Side, targets: Side, most: usize, out: &mut Vec<Pair>) -> bool {
    vectorized!(simd => {
        if targets.len == 1 {
            multiply::<_, 1, 2>(simd, queries, targets, most, out)
        } else if is_wide(simd) {
            multiply::<_, 8, 2>(simd, queries, targets, most, out)
        } else {
            multiply::<_, 4, 1>(simd, queries, targets, most, out)
        }
    })
}

/// Keeps the products of `R` targets and `P` panels of queries in registers.
#[inline(always)]
fn multiply<S: Simd, const R: usize, const P: usize>(
    simd: S,
    queries: Side,
    targets: Side,
    most: usize,
    out: &mut Vec<Pair>,
) -> bool {
    let dim = queries.screen.dim;
    for t in (0..targets.len).step_by(R) {
        let rows = &targets.screen.panel(targets.start + t)[..dim];
        let part = t % WIDE / R;
        let their_halves = &targets.screen.halves[targets.start + t..][..R];
        let their_thresholds = &targets.thresholds[t..][..R];
        for q in (0..queries.len).step_by(P * WIDE) {
            let mut panels = [rows; P];
            for p in 0..P {
                panels[p] = &queries.screen.panel(queries.start + q + p * WIDE)[..dim];
            }
            let mut products = [[f32x16::splat(simd, 0.0); R]; P];
            for column in 0..dim {
                let theirs = &rows[column].0.as_chunks::<R>().0[part];
                for p in 0..P {
                    let ours = f32x16::load_array_ref(simd, &panels[p][column].0);
                    for r in 0..R {
                        products[p][r] = ours.mul_add(theirs[r], products[p][r]);
                    }
                }
            }
            let mut passed = [[0u16; R]; P];
            let mut any = 0;
            for p in 0..P {
                let first = q + p * WIDE;
                let halves = f32x16::from_slice(
                    simd,
                    &queries.screen.halves[queries.start + first..][..WIDE],
                );
                let thresholds = f32x16::from_slice(simd, &queries.thresholds[first..][..WIDE]);
                for r in 0..R {
                    let lower = halves + their_halves[r] - products[p][r];
                    let far = lower.simd_gt(thresholds.max(their_thresholds[r]));
                    passed[p][r] = !(far.to_bitmask() as u16);
                    any |= passed[p][r];
                }
            }
            if any == 0 {
                continue;
            }
            for (p, passed) in passed.iter().enumerate() {
                for (four, masks) in passed.chunks(4).enumerate() {
                    let bits = masks.iter().rfold(0, |bits, &mask| bits << WIDE | u64::from(mask));
                    for bit in set_bits(bits) {
                        let (query, target) =
                            (q + p * WIDE + bit % WIDE, t + 4 * four + bit / WIDE);
                        if query < queries.len && target < targets.len {
                            out.push(Pair {
                                query: query as u32,
                                target: target as u32,
                                distance: 0.0,
                            });
                        }
                    }
                }
            }
        }
        if out.len() > most {
            return false;
        }
    }
    true
}
