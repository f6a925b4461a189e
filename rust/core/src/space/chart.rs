//! Flat single-precision coordinates around a centre, in which near points keep their distances.
//!
//! A point's *offset* from a centre is their difference: the shorter way round for periods, and
//! after the best rotation for frames. The approximate search needs nothing else of a metric.

use fearless_simd::f32x16;

use super::rotation::best_rotation;
use super::table::{Reader, with_buffer};
use super::{Metric, Source, Space};
use crate::simd::*;
use crate::space::norm::Measure;

pub(crate) struct Chart<'a> {
    reader: Reader<'a>,
    /// Is taken from each row, so that single precision goes to the differences.
    origin: Vec<f64>,
    scale: f64,
    shape: Shape,
    /// The [`Wide`]s of one point.
    pub width: usize,
    /// Whether the lengths of offsets rank as the distances do.
    pub keeps_ranks: bool,
}

#[derive(Clone)]
enum Shape {
    Straight,
    /// Infinite for straight columns.
    Periodic(Vec<Wide>),
    /// All x, then all y, then all z, each padded to whole vectors.
    Frames,
}

impl<'a> Space<'a> {
    /// A matrix has none, and nor have sparse points.
    pub(crate) fn chart(&self) -> Option<Chart<'_>> {
        let (reader, scale, keeps_ranks) = match &self.source {
            Source::Vectors(vectors) => {
                let points = vectors.over(self.input);
                let keeps_ranks = match points.measure {
                    Measure::Euclidean | Measure::Cosine | Measure::Angle => true,
                    Measure::Manhattan => false,
                };
                (*points, points.extent().recip(), keeps_ranks)
            }
            Source::Frames(frames) => (frames.table.over(self.input), 1.0, true),
            Source::Bits(bits) => (bits.table.over(self.input), 1.0, false),
            Source::Sparse(_) | Source::Matrix(_) => return None,
        };
        let (mut origin, mut width) = (vec![0.0; reader.dim], reader.dim.div_ceil(WIDE));
        let shape = match self.vectors().map(|points| (points, points.periods)) {
            Some((points, None)) => {
                origin = points.typical_row(|index| self.position[index] as usize);
                Shape::Straight
            }
            Some((_, Some(periods))) => {
                let period = |column: usize| {
                    periods.get(column).map_or(f32::INFINITY, |p| (p * scale) as f32)
                };
                Shape::Periodic(
                    (0..width)
                        .map(|i| Wide(std::array::from_fn(|j| period(i * WIDE + j))))
                        .collect(),
                )
            }
            None if matches!(self.source, Source::Bits(_)) => Shape::Straight,
            None => {
                width = 3 * (reader.dim / 3).div_ceil(WIDE);
                Shape::Frames
            }
        };
        Some(Chart { reader, origin, scale, shape, width, keeps_ranks })
    }
}

impl Chart<'_> {
    /// The same chart for a space that was prepared like this one's.
    pub fn of<'b>(&self, space: &'b Space) -> Option<Chart<'b>> {
        let (origin, shape) = (self.origin.clone(), self.shape.clone());
        Some(Chart {
            reader: space.reader()?,
            origin,
            shape,
            scale: self.scale,
            width: self.width,
            keeps_ranks: self.keeps_ranks,
        })
    }

    /// Leaves the points end to end in `out`.
    pub fn load(&self, positions: &[u32], out: &mut Vec<Wide>) {
        const AHEAD: usize = 4;
        out.resize(positions.len() * self.width, Wide::default());
        positions.iter().take(AHEAD).for_each(|&position| self.reader.prefetch(position));
        with_buffer(|buffer| {
            for (i, out) in out.chunks_exact_mut(self.width).enumerate() {
                positions.get(i + AHEAD).inspect(|&&position| self.reader.prefetch(position));
                let row = self.reader.row(positions[i] as usize, buffer);
                let out: &mut [f32] = bytemuck::cast_slice_mut(out);
                vectorized!(_ => if let Shape::Frames = self.shape {
                    for (axis, out) in out.chunks_exact_mut(self.width / 3 * WIDE).enumerate() {
                        out.iter_mut().zip(row.as_chunks::<3>().0).for_each(|(out, atom)| *out = atom[axis] as f32);
                    }
                } else {
                    let values = row.iter().zip(&self.origin);
                    out.iter_mut().zip(values).for_each(|(out, (value, origin))| *out = ((value - origin) * self.scale) as f32);
                });
            }
        });
    }

    /// Writes the offset of a point from a centre. Returns the sum of its squares in each lane, and
    /// its largest entry.
    #[inline(always)]
    pub fn offset<S: Simd>(
        &self,
        simd: S,
        point: &[Wide],
        centre: &[Wide],
        out: &mut [Wide],
    ) -> (f32x16<S>, f32) {
        let zero = f32x16::splat(simd, 0.0);
        let mut sizes = [zero; 2];
        match &self.shape {
            Shape::Straight => {
                for ((out, point), centre) in out.iter_mut().zip(point).zip(centre) {
                    keep(&mut sizes, out, point.load(simd) - centre.load(simd));
                }
            }
            Shape::Periodic(periods) => {
                for (((out, point), centre), period) in
                    out.iter_mut().zip(point).zip(centre).zip(periods)
                {
                    let (direct, period) =
                        (point.load(simd) - centre.load(simd), period.load(simd));
                    let turns = (direct / period).round_ties_even();
                    keep(
                        &mut sizes,
                        out,
                        turns.simd_eq(zero).select(direct, direct - turns * period),
                    );
                }
            }
            Shape::Frames => {
                let (part, mut sums, mut squares) = (self.width / 3, [[zero; 3]; 3], zero);
                for at in 0..part {
                    for i in 0..3 {
                        let (a, b) =
                            (point[i * part + at].load(simd), centre[i * part + at].load(simd));
                        squares += a.mul_add(a, b * b);
                        for j in 0..3 {
                            sums[i][j] = point[i * part + at]
                                .load(simd)
                                .mul_add(centre[j * part + at].load(simd), sums[i][j]);
                        }
                    }
                }
                let mut covariance = [[0.0; 3]; 3];
                for i in 0..9 {
                    covariance[i / 3][i % 3] = sums[i / 3][i % 3].reduce_sum().into();
                }
                let rotation =
                    best_rotation(&covariance, f64::from(squares.reduce_sum()) * 0.500_001);
                for at in 0..part {
                    for i in 0..3 {
                        let mut offset = -centre[i * part + at].load(simd);
                        for j in 0..3 {
                            offset =
                                point[j * part + at].load(simd).mul_add(rotation[i][j], offset);
                        }
                        keep(&mut sizes, &mut out[i * part + at], offset);
                    }
                }
            }
        }
        (sizes[0], sizes[1].reduce_max())
    }

    /// Some points as plain rows, with a metric that measures the lengths of their offsets.
    pub fn rows(&self, points: &[Wide]) -> (Vec<f32>, usize, Metric) {
        let (dim, part) = (self.reader.dim, self.width / 3 * WIDE);
        let place = |column: usize| {
            if let Shape::Frames = self.shape { column % 3 * part + column / 3 } else { column }
        };
        let rows = bytemuck::cast_slice::<_, f32>(points).chunks_exact(self.width * WIDE);
        let metric = match &self.shape {
            Shape::Straight => Metric::EUCLIDEAN,
            Shape::Periodic(periods) => {
                let periods = bytemuck::cast_slice::<_, f32>(periods)[..dim].iter();
                Metric::Euclidean {
                    periods: periods.map(|&p| if p.is_finite() { p.into() } else { 0.0 }).collect(),
                }
            }
            Shape::Frames => Metric::Rmsd { atom_weights: Vec::new() },
        };
        (rows.flat_map(|row| (0..dim).map(move |column| row[place(column)])).collect(), dim, metric)
    }
}

/// Stores part of an offset, and adds it to the squares and the largest entries so far.
#[inline(always)]
fn keep<S: Simd>([squares, largest]: &mut [f32x16<S>; 2], out: &mut Wide, offset: f32x16<S>) {
    (*squares, *largest) = (offset.mul_add(offset, *squares), largest.max(offset.abs()));
    *out = Wide(offset.to_array());
}
