//! The arithmetic of distances between vectors.
//!
//! Terms are added in column order, one pair of points per lane. Every path in the crate does
//! the same operations on a given pair, so all agree to the last bit.

use std::ops::Range;

use crate::simd::*;

/// The metrics that are a norm of the differences between stored coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Euclidean,
    Manhattan,
    /// Between rows of unit length, which may have been centred first.
    Cosine,
    /// Between unit vectors in three dimensions.
    Angle,
}

/// Adds up per-column gaps into a *reduced* distance, which grows with the true one.
pub(crate) trait Norm: Copy + Sync {
    fn add<S: Simd>(self, sum: Vector<S>, gap: Vector<S>) -> Vector<S>;

    /// The gap between two values that are `difference` apart in `column`. Its sign is free.
    #[inline(always)]
    fn gap<S: Simd>(self, difference: Vector<S>, _column: usize) -> Vector<S> {
        difference
    }

    /// The smallest and largest gap to an interval, given those on a straight line.
    #[inline(always)]
    fn gap_range<S: Simd>(self, line: [Vector<S>; 2], _column: usize) -> [Vector<S>; 2] {
        line
    }
}

/// With `FUSED` one rounding and one instruction less; without, the bits that SciPy gives.
#[derive(Clone, Copy)]
pub(crate) struct Squares<const FUSED: bool>;

impl<const FUSED: bool> Norm for Squares<FUSED> {
    #[inline(always)]
    fn add<S: Simd>(self, sum: Vector<S>, gap: Vector<S>) -> Vector<S> {
        if FUSED { gap.mul_add(gap, sum) } else { gap * gap + sum }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Absolute;

impl Norm for Absolute {
    #[inline(always)]
    fn add<S: Simd>(self, sum: Vector<S>, gap: Vector<S>) -> Vector<S> {
        sum + gap.abs()
    }
}

/// A norm on circles with these periods, which are infinite for straight columns.
#[derive(Clone, Copy)]
pub(crate) struct Periodic<'a, N>(pub N, pub &'a [f64]);

impl<N: Norm> Norm for Periodic<'_, N> {
    #[inline(always)]
    fn add<S: Simd>(self, sum: Vector<S>, gap: Vector<S>) -> Vector<S> {
        self.0.add(sum, gap)
    }

    #[inline(always)]
    fn gap<S: Simd>(self, difference: Vector<S>, column: usize) -> Vector<S> {
        let direct = difference.abs();
        direct.min(Vector::splat(direct.simd, self.1[column]) - direct)
    }

    #[inline(always)]
    fn gap_range<S: Simd>(self, [near, far]: [Vector<S>; 2], column: usize) -> [Vector<S>; 2] {
        let period = Vector::splat(near.simd, self.1[column]);
        [near.min(period - far), far.min(period - near)]
    }
}

/// Evaluates the expression with the best instruction set and the norm of `$points`.
#[rustfmt::skip]
macro_rules! with_norm {
    ($points:expr, $simd:pat, $norm:ident => $body:expr) => {{
        use $crate::space::norm::Measure::{Angle, Cosine, Euclidean, Manhattan};
        use $crate::space::norm::{Absolute, Periodic, Squares};
        macro_rules! run {
            ($chosen:expr) => {{
                let $norm = $chosen;
                $crate::simd::vectorized!($simd => $body)
            }};
        }
        match ($points.measure, $points.periods) {
            (Manhattan, None) => run!(Absolute),
            (Manhattan, Some(periods)) => run!(Periodic(Absolute, periods)),
            (Euclidean | Cosine | Angle, Some(periods)) => run!(Periodic(Squares::<false>, periods)),
            (Euclidean | Cosine | Angle, None) if $points.dim <= 16 => run!(Squares::<false>),
            (Euclidean | Cosine | Angle, None) => run!(Squares::<true>),
        }
    }};
}
pub(crate) use with_norm;

/// Hands over the reduced distances from each of eight rows to the eight points of each panel, as
/// `take(row, panel, distances)`.
///
/// Columns in which all of them are zero may be left out of `spans`, and change no bit.
#[inline(always)]
pub(crate) fn panels_to_rows<S: Simd, N: Norm, const P: usize>(
    simd: S,
    norm: N,
    panels: [&[Lanes]; P],
    rows: &[&[f64]; LANES],
    spans: impl Iterator<Item = Range<usize>> + Clone,
    mut take: impl FnMut(usize, usize, Vector<S>),
) {
    let zero = Vector::splat(simd, 0.0);
    // Narrow registers cannot hold eight sums.
    let count = if is_wide(simd) { LANES } else { LANES / 2 };
    for (part, given) in rows.chunks_exact(count).enumerate() {
        let mut sums = [[zero; LANES]; P];
        for span in spans.clone() {
            let (mut rows, mut panels) = (*rows, panels);
            for r in 0..count {
                rows[r] = &given[r][..span.end];
            }
            for panel in &mut panels {
                *panel = &panel[..span.end];
            }
            for column in span.clone() {
                let mut values = [zero; P];
                for p in 0..P {
                    values[p] = panels[p][column].load(simd);
                }
                for r in 0..count {
                    for p in 0..P {
                        sums[p][r] =
                            norm.add(sums[p][r], norm.gap(values[p] - rows[r][column], column));
                    }
                }
            }
        }
        for r in 0..count {
            for p in 0..P {
                take(part * count + r, p, sums[p][r]);
            }
        }
    }
}

/// The reduced distance between the two points in each lane.
#[inline(always)]
pub(crate) fn lane_to_lane<S: Simd, N: Norm>(
    simd: S,
    norm: N,
    panel: &[Lanes],
    rows: &[&[f64]; LANES],
) -> Vector<S> {
    let mut sum = Vector::splat(simd, 0.0);
    for_each_column(
        simd,
        rows,
        #[inline(always)]
        |column, values| sum = norm.add(sum, norm.gap(panel[column].load(simd) - values, column)),
    );
    sum
}

/// Hands over the columns of eight rows, in order.
#[inline(always)]
pub(crate) fn for_each_column<S: Simd>(
    simd: S,
    rows: &[&[f64]; LANES],
    mut take: impl FnMut(usize, Vector<S>),
) {
    let dim = rows[0].len();
    let whole = dim - dim % LANES;
    for first in (0..whole).step_by(LANES) {
        let mut block = [Vector::splat(simd, 0.0); LANES];
        for r in 0..LANES {
            block[r] = Vector::from_slice(simd, &rows[r][first..first + LANES]);
        }
        let block = transpose(block);
        for offset in 0..LANES {
            take(first + offset, block[offset]);
        }
    }
    for column in whole..dim {
        let mut values = [0.0; LANES];
        for r in 0..LANES {
            values[r] = rows[r][column];
        }
        take(column, Vector::load_array(simd, values));
    }
}
