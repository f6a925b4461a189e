//! Offsets from a centre, rounded to bytes, and the squared distances that they imply.

use fearless_simd::{f32x16, i32x16};

use super::product::{BIAS, HALF_LENGTH, Line, QUERIES, QUERY_RANGE, Sums, multiply};
use crate::memory;
use crate::simd::*;
use crate::space::Chart;

/// The bytes of some points, sixteen to a panel. Each panel ends with two more lines: the points'
/// squared lengths, and the sizes of their steps.
#[derive(Clone, Copy)]
pub(super) struct Codes<'a> {
    lines: &'a [Line],
    depth: usize,
    /// The lines that will be needed after these.
    ahead: &'a [Line],
}

/// The lines that this many points take.
pub(super) fn lines_for(chart: &Chart, points: usize) -> usize {
    points.div_ceil(WIDE) * (4 * chart.width + 2)
}

impl<'a> Codes<'a> {
    pub fn new(chart: &Chart, lines: &'a [Line]) -> Self {
        Self { lines, depth: 4 * chart.width, ahead: &[] }
    }

    pub fn followed_by(self, ahead: &'a [Line]) -> Self {
        Self { ahead, ..self }
    }

    fn panels(&self) -> usize {
        self.lines.len() / (self.depth + 2)
    }

    /// The squared lengths of the offsets, which are infinite past the last point.
    #[inline(always)]
    pub fn squares(&self) -> &'a [Wide] {
        bytemuck::cast_slice(&self.lines[self.panels() * self.depth..][..self.panels()])
    }

    #[inline(always)]
    fn steps(&self) -> &'a [Wide] {
        bytemuck::cast_slice(&self.lines[self.panels() * (self.depth + 1)..])
    }
}

/// Encodes and compares points.
#[derive(Default)]
pub(super) struct Coder {
    offset: Vec<Wide>,
    bytes: Vec<[u8; WIDE]>,
    sums: Vec<Sums>,
    scores: Vec<Wide>,
}

impl Coder {
    /// Writes the codes of some points into [`lines_for`] that many.
    pub fn encode<'a>(
        &mut self,
        chart: &Chart,
        points: impl Iterator<Item = &'a [Wide]>,
        centre: &[Wide],
        lines: &mut [Line],
    ) {
        let (depth, panels) = (4 * chart.width, lines.len() / (4 * chart.width + 2));
        let (lines, rest) = lines.split_at_mut(panels * depth);
        let (squares, steps) = bytemuck::cast_slice_mut::<_, f32>(rest).split_at_mut(panels * WIDE);
        squares.fill(f32::INFINITY);
        steps.fill(0.0);
        self.offset.resize(chart.width, Wide::default());
        self.bytes.resize(chart.width, [0; WIDE]);
        vectorized!(simd => for (i, point) in points.enumerate() {
            let sizes = chart.offset(simd, point, centre, &mut self.offset);
            (squares[i], steps[i], _) = round(&self.offset, sizes, i8::MAX.into(), BIAS.into(), &mut self.bytes);
            for (line, &group) in lines[i / WIDE * depth..].iter_mut().zip(bytemuck::cast_slice(&self.bytes)) {
                line.0[i % WIDE] = group;
            }
        });
    }

    /// Calls `take(query, its squared offset, its squared distances to the codes)` for each query.
    ///
    /// A query is the number of a row in `points`. `centre` is that of the codes.
    #[inline(always)]
    pub fn compare<S: Simd>(
        &mut self,
        simd: S,
        (chart, points): (&Chart, &[Wide]),
        queries: &[u32],
        (centre, codes): (&[Wide], Codes),
        mut take: impl FnMut(usize, f32, &[Wide]),
    ) {
        let (width, panels) = (chart.width, codes.panels());
        self.offset.resize(width, Wide::default());
        self.bytes.resize(QUERIES * width, [0; WIDE]);
        self.sums.resize(self.sums.len().max(QUERIES * panels), Sums::default());
        self.scores.resize(self.scores.len().max(panels), Wide::default());
        let mut ahead = codes.ahead.iter();
        let row = |query: u32| &points[query as usize * width..][..width];
        let mut later = queries.iter().skip(2);
        for batch in queries.chunks(QUERIES) {
            let mut rounded = [(0.0, 0.0, 0); QUERIES];
            for ((&query, bytes), rounded) in
                batch.iter().zip(self.bytes.chunks_exact_mut(width)).zip(&mut rounded)
            {
                later.next().inspect(|&&query| memory::prefetch_start(row(query)));
                let sizes = chart.offset(simd, row(query), centre, &mut self.offset);
                *rounded = round(&self.offset, sizes, QUERY_RANGE, 0.0, bytes);
            }
            let bytes = bytemuck::cast_slice(&self.bytes);
            multiply(
                &codes.lines[..panels * codes.depth],
                codes.depth,
                bytes,
                batch.len(),
                &mut self.sums,
                &mut ahead,
            );
            for ((&query, (square, step, total)), sums) in
                batch.iter().zip(rounded).zip(self.sums.chunks_exact(panels))
            {
                let theirs = codes.squares().iter().zip(codes.steps());
                for ((score, sums), (squares, steps)) in
                    self.scores.iter_mut().zip(sums).zip(theirs)
                {
                    let product: f32x16<S> = (i32x16::load_array_ref(simd, &sums.0)
                        - total.wrapping_mul(BIAS.into()))
                    .to_float();
                    *score = Wide(
                        (product * (-2.0 * step))
                            .mul_add(steps.load(simd), squares.load(simd) + square)
                            .to_array(),
                    );
                }
                take(query as usize, square, &self.scores[..panels]);
            }
        }
    }
}

/// Rounds an offset to bytes within `range` of `bias`, and within [`HALF_LENGTH`]. Returns its
/// squared length, the size of a step, and the sum of the bytes.
#[inline(always)]
fn round<S: Simd>(
    offset: &[Wide],
    (squares, largest): (f32x16<S>, f32),
    range: f32,
    bias: f32,
    out: &mut [[u8; WIDE]],
) -> (f32, f32, i32) {
    // Added to a small float, this leaves its nearest whole number in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let (low, high) = squares.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d] = (low + high).to_array();
    // Rounding adds at most a half to each entry, and at most doubles it.
    let added = ((WIDE / 2 * offset.len()) as f32).sqrt() / 2.0;
    let length = (HALF_LENGTH - added).max(HALF_LENGTH / 2.0);
    let step = (largest / range).max((a + b).max(c + d).sqrt() / length).max(f32::MIN_POSITIVE);
    let (scale, mut total) = (step.recip(), 0i32);
    // A plain loop, which the compiler narrows better than it does lanes of a vector.
    for (out, value) in
        out.as_flattened_mut().iter_mut().zip(bytemuck::cast_slice::<_, f32>(offset))
    {
        let whole = (value * scale + (ROUNDER + bias)).to_bits();
        (*out, total) = (whole as u8, total.wrapping_add(whole as i32));
    }
    (
        (a + b) + (c + d),
        step,
        total.wrapping_sub((ROUNDER.to_bits() as i32).wrapping_mul((WIDE * offset.len()) as i32)),
    )
}

/// The place of the lowest score, and that score.
#[inline(always)]
pub(super) fn lowest<S: Simd>(simd: S, scores: &[Wide]) -> (usize, f32) {
    let mut least = f32x16::splat(simd, f32::INFINITY);
    scores.iter().for_each(
        #[inline(always)]
        |scores| least = least.min(scores.load(simd)),
    );
    let least = least.reduce_min();
    for (panel, scores) in scores.iter().enumerate() {
        if let Some(lane) = set_bits(scores.load(simd).simd_eq(least).to_bitmask()).next() {
            return (panel * WIDE + lane, least);
        }
    }
    (0, 0.0)
}
