//! The engine's own float64 copy of feature vectors or frames.

use rayon::prelude::*;

use super::norm::{Norm, for_each_column, panels_to_rows, with_norm};
use super::{Element, Metric, order, rmsd};
use crate::error::require;
use crate::job::no_scratch;
use crate::simd::*;
use crate::{Job, Result, memory};

/// Sums of distances between larger values would overflow.
const LARGEST_VALUE: f64 = 1e290;
/// Coordinates are scaled to about `2^TOP`: their squares still fit, and so do the squares of
/// differences 10^290 times smaller.
const TOP: i32 = 470;

pub(crate) struct Points {
    pub metric: Metric,
    pub dim: usize,
    len: usize,
    /// Row-major, in position order, in multiples of `unit`.
    values: Vec<f64>,
    /// In multiples of `unit`; infinite for straight columns.
    pub periods: Option<Vec<f64>>,
    /// A power of two, so that scaling by it changes no result.
    unit: f64,
    /// About the size of the largest distance.
    pub magnitude: f64,
    /// Frames only: each frame's sum of squares.
    pub inertia: Vec<f64>,
    /// The caller's periods or atom weights, to prepare new points alike.
    pub(super) settings: Vec<f64>,
}

impl Points {
    /// Copies the rows, and returns them with each position's index in the input.
    ///
    /// `settings` holds periods, or atom weights for RMSD; it may be empty. Points that will be
    /// compared with a `reference` take its unit.
    pub(super) fn new<T: Element>(
        input: &[T],
        dim: usize,
        metric: Metric,
        settings: &[f64],
        reference: Option<&Points>,
        job: &Job,
    ) -> Result<(Self, Vec<u32>)> {
        let n = input.len() / dim;
        let largest = largest_value(input, dim, metric)?;
        let exponent = largest.max(f64::MIN_POSITIVE).log2().ceil() as i32;
        let unit = match metric {
            Metric::Cosine => 1.0,
            Metric::Rmsd => 2f64.powi(exponent.max(-1000)),
            _ => 2f64.powi((exponent - TOP).max(-1000)),
        };
        let unit = reference.map_or(unit, |points| points.unit);
        let mut points = Self {
            metric,
            dim,
            len: n,
            values: memory::table(n, dim)?,
            periods: None,
            unit,
            magnitude: if metric == Metric::Cosine { 1.0 } else { 2f64.powi(exponent.max(-1000)) },
            inertia: Vec::new(),
            settings: settings.to_vec(),
        };
        let scale = unit.recip();
        let raw = |row: usize, column: usize| -> f64 { input[row * dim + column].into() };
        let periodic = metric != Metric::Rmsd && check_periods(settings, dim, metric)?;
        let index = match metric {
            Metric::Rmsd => {
                points.inertia = rmsd::centre(input, dim, settings, scale, &mut points.values)?;
                memory::tabulate(n, |i| i as u32)?
            }
            Metric::Cosine => {
                let lengths = row_lengths(input, dim)?;
                points
                    .fill(|row, column| raw(row, column) / lengths[row][0] * lengths[row][1], job)?
            }
            _ if periodic => {
                let period = |&p: &f64| if p > 0.0 { p * scale } else { f64::INFINITY };
                points.periods = Some(settings.iter().map(period).collect());
                points.fill(|row, column| wrap(raw(row, column), settings[column]) * scale, job)?
            }
            _ => points.fill(|row, column| raw(row, column) * scale, job)?,
        };
        Ok((points, index))
    }

    /// Stores `value(row, column)` with the rows in tree order, and returns that order.
    fn fill(&mut self, value: impl Fn(usize, usize) -> f64 + Sync, job: &Job) -> Result<Vec<u32>> {
        let dim = self.dim;
        let index = order::tree_order(self.len(), dim, &value, job)?;
        let rows = (1usize << 15).div_ceil(dim);
        let tasks = self.values.chunks_mut(rows * dim).zip(index.chunks(rows));
        job.share(tasks, no_scratch, |(), (values, index)| {
            for (values, &row) in values.chunks_exact_mut(dim).zip(index) {
                for (column, stored) in values.iter_mut().enumerate() {
                    *stored = value(row as usize, column);
                }
            }
            Ok(())
        })?;
        Ok(index)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn row(&self, position: usize) -> &[f64] {
        &self.values[position * self.dim..][..self.dim]
    }

    /// The rows of up to eight positions; the last is repeated to make eight.
    #[inline(always)]
    pub fn rows(&self, positions: &[u32]) -> [&[f64]; LANES] {
        let mut rows = [&[][..]; LANES];
        for lane in 0..LANES {
            rows[lane] = self.row(positions[lane.min(positions.len() - 1)] as usize);
        }
        rows
    }

    /// The rows of `count` (at most eight) consecutive positions, padded likewise.
    #[inline(always)]
    pub fn rows_from(&self, first: usize, count: usize) -> [&[f64]; LANES] {
        let mut rows = [&[][..]; LANES];
        for lane in 0..LANES {
            rows[lane] = self.row(first + lane.min(count - 1));
        }
        rows
    }

    /// Turns each eight positions into a *panel*: one [`Lanes`] per column, a point per lane.
    pub fn pack(&self, positions: &[u32], panels: &mut Vec<Lanes>) {
        panels.resize(positions.len().div_ceil(LANES) * self.dim, Lanes::default());
        vectorized!(simd => {
            for (panel, group) in panels.chunks_exact_mut(self.dim).zip(positions.chunks(LANES)) {
                for_each_column(
                    simd,
                    &self.rows(group),
                    #[inline(always)]
                    |column, values| panel[column] = Lanes::of(values),
                );
            }
        });
    }

    /// Packs the eight positions from `first` on.
    pub fn pack_from(&self, first: usize, panel: &mut Vec<Lanes>) {
        let last = self.len() - 1;
        self.pack(&std::array::from_fn::<_, LANES, _>(|lane| last.min(first + lane) as u32), panel);
    }

    /// A power of two that no stored coordinate exceeds.
    pub fn extent(&self) -> f64 {
        self.magnitude / self.unit
    }

    /// The true distances that reduced ones stand for.
    #[inline(always)]
    pub fn finish<S: Simd>(&self, reduced: Vector<S>) -> Vector<S> {
        match self.metric {
            Metric::Manhattan => reduced * self.unit,
            // For unit vectors, 1 - cos is half the squared distance, without cancellation.
            Metric::Cosine => reduced * 0.5,
            Metric::Euclidean | Metric::Rmsd => reduced.sqrt() * self.unit,
        }
    }

    /// The inverse of [`Points::finish`], up to rounding.
    pub fn reduce(&self, distance: f64) -> f64 {
        match self.metric {
            Metric::Manhattan => distance / self.unit,
            Metric::Cosine => distance * 2.0,
            Metric::Euclidean | Metric::Rmsd => (distance / self.unit).powi(2),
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
                    self.measure::<_, _, 2>(simd, norm, &rows, panels, first, out);
                }
                for first in paired..width {
                    self.measure::<_, _, 1>(simd, norm, &rows, panels, first, out);
                }
            }
        });
    }

    /// Fills `P` vectors from `first` on in each of the up to eight rows of `out`.
    #[inline(always)]
    fn measure<S: Simd, N: Norm, const P: usize>(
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

/// The largest absolute value, or an error that says where the first unusable one is.
fn largest_value<T: Element>(input: &[T], dim: usize, metric: Metric) -> Result<f64> {
    // Without the sign, floats order as their bits do, and NaN comes last.
    let size = |&value: &T| value.into().abs().to_bits();
    let chunk_max = |chunk: &[T]| vectorized!(_ => chunk.iter().map(size).fold(0, u64::max));
    let largest = f64::from_bits(input.par_chunks(1 << 16).map(chunk_max).max().unwrap_or(0));
    if largest <= LARGEST_VALUE {
        return Ok(largest);
    }
    let at = input.iter().position(|value| size(value) > LARGEST_VALUE.to_bits()).unwrap_or(0);
    let what = match input[at].into() {
        value if value.is_nan() => "NaN".to_owned(),
        value if value.is_infinite() => "infinity".to_owned(),
        value => format!("{value:e}, a value too large to measure distances with,"),
    };
    let place = match metric {
        Metric::Rmsd => format!("frame {}, atom {}", at / dim, at % dim / 3),
        _ => format!("row {}, column {}", at / dim, at % dim),
    };
    Err(crate::Error::Invalid(format!("Input X contains {what} at {place}")))
}

/// Whether any column is periodic.
fn check_periods(periods: &[f64], dim: usize, metric: Metric) -> Result<bool> {
    require!(
        periods.is_empty() || periods.len() == dim,
        "period has {} values, but X has {dim} columns",
        periods.len()
    );
    require!(
        periods.iter().all(|p| (0.0..f64::INFINITY).contains(p)),
        "each period must be finite and positive, or 0 for a column that is not periodic"
    );
    let periodic = periods.iter().any(|&p| p > 0.0);
    require!(!periodic || metric != Metric::Cosine, "period cannot be used with the cosine metric");
    Ok(periodic)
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
