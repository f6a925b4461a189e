//! Feature vectors, whose distances are a norm of their differences.

use std::ops::{Deref, Range};

use super::norm::{Measure, Norm, for_each_column, panels_to_rows, with_norm};
use super::sphere;
use super::table::{NARROW, Reader, Table, Transform, with_buffer};
use super::used_columns::UsedColumns;
use super::values::{Number, Values, typed};
use crate::error::require;
use crate::simd::*;
use crate::{Error, Job, Result, memory};

/// Coordinates are scaled to about `2^TOP`: their squares still fit, and so do the squares of
/// differences 10^290 times smaller.
const TOP: i32 = 470;

/// The unit and the magnitude of values with this exponent.
pub(super) fn scales(exponent: i32) -> (f64, f64) {
    (2f64.powi((exponent - TOP).max(-1000)), 2f64.powi(exponent.max(-1000)))
}

/// What [`Points`] needs apart from the caller's values.
pub(super) struct Vectors {
    pub table: Table,
    measure: Measure,
    periods: Option<Vec<f64>>,
    pub unit: f64,
    pub magnitude: f64,
}

impl Vectors {
    /// Euclidean or Manhattan. Points that will be compared with others take their `unit`.
    pub fn plain(
        input: Values,
        dim: usize,
        (measure, periods): (Measure, &[f64]),
        unit: Option<f64>,
        job: &Job,
    ) -> Result<Self> {
        let (own_unit, magnitude) = scales(input.exponent(dim)?);
        let (unit, periodic) = (unit.unwrap_or(own_unit), check_periods(periods, dim)?);
        let scale = unit.recip();
        let transform = if periodic {
            Transform::Wrap(periods.to_vec(), scale)
        } else {
            Transform::Scale(scale)
        };
        let period = |&p: &f64| if p > 0.0 { p * scale } else { f64::INFINITY };
        let periods = periodic.then(|| periods.iter().map(period).collect());
        Ok(Self {
            table: Table::new(input, dim, transform, job)?,
            measure,
            periods,
            unit,
            magnitude,
        })
    }

    /// For the cosine or, if they are `centred`, the correlation.
    pub fn directions(input: Values, dim: usize, centred: bool, job: &Job) -> Result<Self> {
        input.exponent(dim)?;
        let transform =
            Transform::Normalize(typed!(input, values => row_lengths(values, dim, centred))?);
        Ok(Self::of_unit_length(Table::new(input, dim, transform, job)?, Measure::Cosine))
    }

    /// Latitudes and longitudes.
    pub fn places(input: Values, dim: usize, job: &Job) -> Result<Self> {
        input.exponent(dim)?;
        typed!(input, values => sphere::check(values, dim))?;
        Ok(Self::of_unit_length(Table::new(input, dim, Transform::Sphere, job)?, Measure::Angle))
    }

    fn of_unit_length(table: Table, measure: Measure) -> Self {
        Self { table, measure, periods: None, unit: 1.0, magnitude: 1.0 }
    }

    pub fn subset(&self, positions: &[u32], job: &Job) -> Result<Self> {
        Ok(Self {
            table: self.table.subset(positions, job)?,
            periods: self.periods.clone(),
            ..*self
        })
    }

    #[inline(always)]
    pub fn over<'a>(&'a self, input: Values<'a>) -> Points<'a> {
        let Self { measure, unit, magnitude, .. } = *self;
        Points {
            reader: self.table.over(input),
            measure,
            periods: self.periods.as_deref(),
            unit,
            magnitude,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Points<'a> {
    /// In multiples of `unit`.
    reader: Reader<'a>,
    pub measure: Measure,
    /// In multiples of `unit`; infinite for straight columns.
    pub periods: Option<&'a [f64]>,
    /// A power of two, so that scaling by it changes no result.
    pub unit: f64,
    /// About the size of the largest distance.
    pub magnitude: f64,
}

impl<'a> Deref for Points<'a> {
    type Target = Reader<'a>;

    #[inline(always)]
    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}

impl Points<'_> {
    /// Each column's median over a few rows. A far outlier would drag a mean.
    pub fn typical_row(&self, position: impl Fn(usize) -> usize) -> Vec<f64> {
        let (count, mut rows) = (self.len().min(31), Vec::new());
        let sample: Vec<u32> =
            (0..count).map(|i| position(i * self.len() / count) as u32).collect();
        self.convert(&sample, &mut rows);
        let median = |column: usize| {
            let mut values: Vec<f64> = rows[column..].iter().step_by(self.dim).copied().collect();
            *values.select_nth_unstable_by(count / 2, f64::total_cmp).1
        };
        (0..self.dim).map(median).collect()
    }

    /// Writes the distances from a row of coordinates to some positions.
    pub(super) fn distances_from(&self, own: &[f64], positions: &[u32], out: &mut [Lanes]) {
        with_buffer(|buffer| {
            with_norm!(self, simd, norm => for (out, group) in out.iter_mut().zip(positions.chunks(LANES)) {
                let mut sum = Vector::splat(simd, 0.0);
                for_each_column(
                    simd,
                    &self.rows(group, buffer),
                    #[inline(always)]
                    |column, values| sum = norm.add(sum, norm.gap(values - own[column], column)),
                );
                *out = Lanes::of(self.finish(sum));
            })
        });
    }

    /// A column's period in multiples of `unit`, if it has one.
    pub fn period(&self, column: usize) -> Option<f64> {
        self.periods?.get(column).copied().filter(|period| period.is_finite())
    }

    /// A power of two that no stored coordinate exceeds.
    pub fn extent(&self) -> f64 {
        self.magnitude / self.unit
    }

    /// The true distances that reduced ones stand for.
    #[inline(always)]
    pub fn finish<S: Simd>(&self, reduced: Vector<S>) -> Vector<S> {
        match self.measure {
            Measure::Manhattan => reduced * self.unit,
            // For unit vectors, 1 - cos is half the squared distance, without cancellation.
            Measure::Cosine => reduced * 0.5,
            Measure::Euclidean => reduced.sqrt() * self.unit,
            Measure::Angle => sphere::angles(&Lanes::of(reduced)).load(reduced.simd),
        }
    }

    /// The inverse of [`Points::finish`], up to rounding.
    pub fn reduce(&self, distance: f64) -> f64 {
        match self.measure {
            Measure::Manhattan => distance / self.unit,
            Measure::Cosine => distance * 2.0,
            Measure::Euclidean => (distance / self.unit).powi(2),
            Measure::Angle => sphere::squared_chord(distance),
        }
    }

    /// Writes the distances from each row to all points of the panels, row after row.
    pub(super) fn distances(&self, rows: &[u32], panels: &[Lanes], out: &mut [Lanes]) {
        let (width, mut used) =
            (panels.len() / self.dim, UsedColumns::new(panels, self.dim, rows.len()));
        let all = || std::iter::once(0..self.dim);
        with_buffer(|buffer| {
            with_norm!(self, simd, norm => {
                for (number, out) in out.chunks_mut(LANES * width).enumerate() {
                    let (group, later) = rows[number * LANES..].split_at(out.len() / width);
                    let rows = self.rows(group, buffer);
                    // Wide rows come from afar, so each panel asks for one of the next group.
                    let next = &later[..if self.dim > NARROW { later.len().min(LANES) } else { 0 }];
                    let prefetch = |panel: usize| next.get(panel).map(|&row| self.prefetch(row));
                    if let Some(used) = &mut used {
                        used.set_rows(&rows);
                        for first in 0..width {
                            prefetch(first);
                            self.fill::<_, _, 1>(simd, norm, &rows, (panels, first), used.with_panel(first).iter().cloned(), out);
                        }
                        continue;
                    }
                    // Two panels at once halve the loads, which otherwise limit the speed.
                    let paired = if is_wide(simd) && self.dim > LANES { width / 2 * 2 } else { 0 };
                    for first in (0..paired).step_by(2) {
                        self.fill::<_, _, 2>(simd, norm, &rows, (panels, first), all(), out);
                    }
                    for first in paired..width {
                        prefetch(first);
                        self.fill::<_, _, 1>(simd, norm, &rows, (panels, first), all(), out);
                    }
                }
            })
        });
    }

    /// Fills `P` vectors from `first` on in each of the up to eight rows of `out`.
    #[inline(always)]
    fn fill<S: Simd, N: Norm, const P: usize>(
        &self,
        simd: S,
        norm: N,
        rows: &[&[f64]; LANES],
        (panels, first): (&[Lanes], usize),
        spans: impl Iterator<Item = Range<usize>> + Clone,
        out: &mut [Lanes],
    ) {
        let (width, mut chosen) = (panels.len() / self.dim, [panels; P]);
        for p in 0..P {
            chosen[p] = &panels[(first + p) * self.dim..][..self.dim];
        }
        panels_to_rows(
            simd,
            norm,
            chosen,
            rows,
            spans,
            #[inline(always)]
            |r, p, reduced| {
                if let Some(out) = out.get_mut(r * width + first + p) {
                    *out = Lanes::of(self.finish(reduced));
                }
            },
        );
    }
}

/// Whether any column is periodic.
fn check_periods(periods: &[f64], dim: usize) -> Result<bool> {
    require!(
        periods.is_empty() || periods.len() == dim,
        "period has {} values, but X has {dim} columns",
        periods.len()
    );
    require!(
        periods.iter().all(|p| (0.0..f64::INFINITY).contains(p)),
        "each period must be finite and positive, or 0 for a column that is not periodic"
    );
    Ok(periods.iter().any(|&p| p > 0.0))
}

/// For each row, a mean to take away, then a divisor and a factor that bring it to unit length.
///
/// Dividing by the largest entry first avoids overflow, and makes parallel rows identical.
fn row_lengths<T: Number>(input: &[T], dim: usize, centred: bool) -> Result<Vec<[f64; 3]>> {
    let lengths = memory::tabulate(input.len() / dim, |row| {
        vectorized!(_ => {
            let values = &input[row * dim..][..dim];
            // Measured from the first value, the mean of a constant row is exact.
            let first = values[0].wide();
            let mean = if centred { first + sum_by_lanes(values, |value| value - first) / dim as f64 } else { 0.0 };
            let largest = f64::from_bits(values.iter().map(|v| (v.wide() - mean).abs().to_bits()).fold(0, u64::max));
            [mean, largest, sum_by_lanes(values, |value| ((value - mean) / largest).powi(2)).sqrt().recip()]
        })
    })?;
    match lengths.iter().position(|length| length[1] == 0.0) {
        Some(row) if centred => Err(Error::Invalid(format!(
            "row {row} is constant, so it has no correlation with others; remove such rows"
        ))),
        Some(row) => Err(zero_vector(row)),
        None => Ok(lengths),
    }
}

#[inline(always)]
fn sum_by_lanes<T: Number>(values: &[T], term: impl Fn(f64) -> f64) -> f64 {
    let ((whole, rest), mut sums) = (values.as_chunks::<LANES>(), [0.0; LANES]);
    for part in whole {
        (0..LANES).for_each(|i| sums[i] += term(part[i].wide()));
    }
    rest.iter().zip(&mut sums).for_each(|(value, sum)| *sum += term(value.wide()));
    sums.iter().sum()
}

pub(super) fn zero_vector(row: usize) -> Error {
    Error::Invalid(format!(
        "row {row} is a zero vector, which has no cosine distance; remove such rows"
    ))
}
