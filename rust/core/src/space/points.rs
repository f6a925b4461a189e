//! Feature vectors, whose distances are a norm of their differences.

use std::ops::Deref;

use super::norm::{Measure, Norm, panels_to_rows, with_norm};
use super::order;
use super::table::Table;
use super::values::{Element, exponent};
use crate::error::require;
use crate::simd::*;
use crate::{Job, Result, memory};

/// Coordinates are scaled to about `2^TOP`: their squares still fit, and so do the squares of
/// differences 10^290 times smaller.
const TOP: i32 = 470;
/// Adding this and taking it away again leaves no difference whose square would vanish. So only
/// equal rows are at distance zero.
const GRID: f64 = f64::from_bits((1023 - 458) << 52);

pub(crate) struct Points {
    /// In the order of a kd-tree, and in multiples of `unit`.
    table: Table,
    pub measure: Measure,
    /// In multiples of `unit`; infinite for straight columns.
    pub periods: Option<Vec<f64>>,
    /// A power of two, so that scaling by it changes no result.
    pub unit: f64,
    /// About the size of the largest distance.
    pub magnitude: f64,
}

impl Deref for Points {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.table
    }
}

impl Points {
    /// Copies the rows, and returns them with each position's index in the input.
    ///
    /// Points that will be compared with others take their `unit`.
    pub(super) fn new<T: Element>(
        input: &[T],
        dim: usize,
        (measure, periods): (Measure, &[f64]),
        unit: Option<f64>,
        job: &Job,
    ) -> Result<(Self, Vec<u32>)> {
        let n = input.len() / dim;
        let exponent = exponent(input, |at| format!("row {}, column {}", at / dim, at % dim))?;
        let (own_unit, magnitude) = match measure {
            Measure::Cosine => (1.0, 1.0),
            Measure::Euclidean | Measure::Manhattan => {
                (2f64.powi((exponent - TOP).max(-1000)), 2f64.powi(exponent.max(-1000)))
            }
        };
        let (unit, periodic) = (unit.unwrap_or(own_unit), check_periods(periods, dim)?);
        let scale = unit.recip();
        let raw = |row: usize, column: usize| -> f64 { input[row * dim + column].into() };
        let (table, index) = match measure {
            Measure::Cosine => {
                let lengths = row_lengths(input, dim)?;
                arrange(n, dim, |row, c| raw(row, c) / lengths[row][0] * lengths[row][1], job)
            }
            Measure::Euclidean | Measure::Manhattan if periodic => {
                arrange(n, dim, |row, c| wrap(raw(row, c), periods[c]) * scale, job)
            }
            Measure::Euclidean | Measure::Manhattan => {
                arrange(n, dim, |row, c| raw(row, c) * scale, job)
            }
        }?;
        let period = |&p: &f64| if p > 0.0 { p * scale } else { f64::INFINITY };
        let periods = periodic.then(|| periods.iter().map(period).collect());
        Ok((Self { table, measure, periods, unit, magnitude }, index))
    }

    /// The points at these positions, and each new position's place in that list.
    pub(super) fn subset(&self, positions: &[u32], job: &Job) -> Result<(Self, Vec<u32>)> {
        let value = |place: usize, column: usize| self.row(positions[place] as usize)[column];
        let (table, index) = arrange(positions.len(), self.dim, value, job)?;
        Ok((Self { table, periods: self.periods.clone(), ..*self }, index))
    }

    /// A column's period in multiples of `unit`, if it has one.
    pub fn period(&self, column: usize) -> Option<f64> {
        self.periods.as_ref()?.get(column).copied().filter(|period| period.is_finite())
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
        }
    }

    /// The inverse of [`Points::finish`], up to rounding.
    pub fn reduce(&self, distance: f64) -> f64 {
        match self.measure {
            Measure::Manhattan => distance / self.unit,
            Measure::Cosine => distance * 2.0,
            Measure::Euclidean => (distance / self.unit).powi(2),
        }
    }

    /// Writes the distances from each row to all points of the panels, row after row.
    pub(super) fn distances(&self, rows: &[u32], panels: &[Lanes], out: &mut [Lanes]) {
        let width = panels.len() / self.dim;
        with_norm!(self, simd, norm => {
            for (group, out) in rows.chunks(LANES).zip(out.chunks_mut(LANES * width)) {
                let rows = self.rows(group);
                // Two panels at once halve the loads, which otherwise limit the speed.
                let paired = if is_wide(simd) && self.dim > LANES { width / 2 * 2 } else { 0 };
                for first in (0..paired).step_by(2) {
                    self.fill::<_, _, 2>(simd, norm, &rows, panels, first, out);
                }
                for first in paired..width {
                    self.fill::<_, _, 1>(simd, norm, &rows, panels, first, out);
                }
            }
        });
    }

    /// Fills `P` vectors from `first` on in each of the up to eight rows of `out`.
    #[inline(always)]
    fn fill<S: Simd, N: Norm, const P: usize>(
        &self,
        simd: S,
        norm: N,
        rows: &[&[f64]; LANES],
        panels: &[Lanes],
        first: usize,
        out: &mut [Lanes],
    ) {
        let (width, mut chosen) = (panels.len() / self.dim, [panels; P]);
        for p in 0..P {
            chosen[p] = &panels[(first + p) * self.dim..][..self.dim];
        }
        let reduced = panels_to_rows(simd, norm, chosen, rows);
        for r in 0..LANES {
            for p in 0..P {
                if let Some(out) = out.get_mut(r * width + first + p) {
                    *out = Lanes::of(self.finish(reduced[p][r]));
                }
            }
        }
    }
}

/// Stores `value(row, column)` with the rows in tree order, and returns that order.
fn arrange(
    n: usize,
    dim: usize,
    value: impl Fn(usize, usize) -> f64 + Sync,
    job: &Job,
) -> Result<(Table, Vec<u32>)> {
    let index = order::tree_order(n, dim, &value, job)?;
    let write = |row: usize, out: &mut [f64]| {
        out.iter_mut().zip(0..).for_each(|(out, column)| *out = value(row, column) + GRID - GRID)
    };
    Ok((Table::new(&index, dim, write, job)?, index))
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

/// Moves a value into `[-period / 2, period / 2)`, exactly.
fn wrap(value: f64, period: f64) -> f64 {
    if period == 0.0 {
        return value;
    }
    match if value.abs() < period { value } else { value % period } {
        rest if rest >= period / 2.0 => rest - period,
        rest if rest < -period / 2.0 => rest + period,
        rest => rest,
    }
}

/// For each row, a divisor and then a factor that bring it to unit length.
///
/// Dividing by the largest entry first avoids overflow, and makes parallel rows identical.
fn row_lengths<T: Element>(input: &[T], dim: usize) -> Result<Vec<[f64; 2]>> {
    let lengths = memory::tabulate(input.len() / dim, |row| {
        let values = input[row * dim..][..dim].iter().map(|&value| value.into());
        let largest = values.clone().fold(0.0, |largest: f64, value: f64| largest.max(value.abs()));
        [largest, values.map(|value| (value / largest).powi(2)).sum::<f64>().sqrt().recip()]
    })?;
    match lengths.iter().position(|length| length[0] == 0.0) {
        Some(row) => Err(crate::Error::Invalid(format!(
            "row {row} is a zero vector, which has no cosine distance; remove such rows"
        ))),
        None => Ok(lengths),
    }
}
