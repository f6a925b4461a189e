//! Rows of coordinates, by position. Wide ones are converted from the caller's values on each use.

use std::sync::Arc;

use super::norm::for_each_column;
use super::sphere::unit_vector;
use super::values::{Number, Values, typed};
use crate::job::no_scratch;
use crate::simd::*;
use crate::{Job, Result, memory};

/// Rows of up to this many values are copied, which takes no more than their neighbour lists.
pub(super) const NARROW: usize = 16;

/// Leaves no difference whose square would vanish. So only equal rows are at distance zero.
#[inline(always)]
pub(super) fn on_grid(value: f64) -> f64 {
    const GRID: f64 = f64::from_bits((1023 - 458) << 52);
    value + GRID - GRID
}

/// From the caller's values to coordinates. Tables go by row of the input.
pub(super) enum Transform {
    Scale(f64),
    /// Into the columns' periods, and then scaled.
    Wrap(Vec<f64>, f64),
    /// A mean, a divisor and a factor for each row.
    Normalize(Vec<[f64; 3]>),
    /// For each row, what its values other than zero become.
    Presence(Vec<f64>),
    /// From a latitude and a longitude to three coordinates.
    Sphere,
    /// Frames, measured from their first atom and scaled, lose their `centres`. Each value is then
    /// multiplied by the root of its atom's share.
    Centre {
        scale: f64,
        centres: Vec<[f64; 3]>,
        roots: Vec<f64>,
    },
}

impl Transform {
    /// Converts as many values of a row as `out` holds, from the column `first` on. A frame or a
    /// place is converted only as a whole.
    #[inline(always)]
    fn apply<T: Number>(&self, row: usize, values: &[T], first: usize, out: &mut [f64]) {
        let pairs = out.iter_mut().zip(&values[first..]);
        match self {
            &Self::Scale(scale) => pairs.for_each(|(out, v)| *out = on_grid(v.wide() * scale)),
            Self::Wrap(periods, scale) => pairs
                .zip(&periods[first..])
                .for_each(|((out, v), &period)| *out = on_grid(wrap(v.wide(), period) * scale)),
            Self::Normalize(lengths) => {
                let [mean, divisor, factor] = lengths[row];
                pairs.for_each(|(out, v)| *out = on_grid((v.wide() - mean) / divisor * factor));
            }
            Self::Presence(factors) => {
                let factor = factors[row];
                pairs.for_each(|(out, v)| *out = if v.wide() == 0.0 { 0.0 } else { factor });
            }
            Self::Sphere => {
                out.copy_from_slice(&unit_vector(values[0].wide(), values[1].wide()).map(on_grid))
            }
            Self::Centre { scale, centres, roots } => {
                let (atoms, centre) = (values.as_chunks::<3>().0, centres[row]);
                let origin = [atoms[0][0].wide(), atoms[0][1].wide(), atoms[0][2].wide()];
                for ((out, atom), root) in
                    out.as_chunks_mut::<3>().0.iter_mut().zip(atoms).zip(roots)
                {
                    for axis in 0..3 {
                        out[axis] =
                            ((atom[axis].wide() - origin[axis]) * scale - centre[axis]) * root;
                    }
                }
            }
        }
    }
}

/// Moves a value into `[-period / 2, period / 2)`, exactly.
#[inline(always)]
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

pub(super) struct Table {
    pub dim: usize,
    transform: Arc<Transform>,
    /// The row of the input at each position.
    rows: Vec<u32>,
    /// The coordinates of narrow rows; empty for wide ones.
    copy: Vec<f64>,
}

impl Table {
    /// All rows of the input, in its order.
    pub fn new(input: Values, columns: usize, transform: Transform, job: &Job) -> Result<Self> {
        let rows = memory::tabulate(input.len() / columns, |row| row as u32)?;
        let dim = if let Transform::Sphere = transform { 3 } else { columns };
        let mut table = Self { dim, transform: Arc::new(transform), rows, copy: Vec::new() };
        if dim <= NARROW {
            let mut copy = memory::table(table.rows.len(), dim)?;
            job.share(copy.chunks_mut(memory::GRAIN * dim).enumerate(), no_scratch, |(), (task, out)| {
                typed!(input, values => for (out, row) in out.chunks_exact_mut(dim).zip(task * memory::GRAIN..) {
                    table.transform.apply(row, &values[row * columns..][..columns], 0, out);
                });
                Ok(())
            })?;
            table.copy = copy;
        }
        Ok(table)
    }

    /// The rows at these positions, in that order.
    pub fn subset(&self, positions: &[u32], job: &Job) -> Result<Self> {
        let dim = self.dim;
        let mut copy = memory::table(if self.copy.is_empty() { 0 } else { positions.len() }, dim)?;
        let tasks = copy.chunks_mut(memory::GRAIN * dim).zip(positions.chunks(memory::GRAIN));
        job.share(tasks, no_scratch, |(), (out, positions)| {
            for (out, &position) in out.chunks_exact_mut(dim).zip(positions) {
                out.iter_mut()
                    .zip(&self.copy[position as usize * dim..])
                    .for_each(|(out, &value)| *out = value);
            }
            Ok(())
        })?;
        Ok(Self {
            dim,
            transform: self.transform.clone(),
            rows: memory::gather(&self.rows, positions)?,
            copy,
        })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn over<'a>(&'a self, input: Values<'a>) -> Reader<'a> {
        Reader { dim: self.dim, copy: &self.copy, table: self, input }
    }
}

/// A table with the values that it reads. Each `buffer` is any vector that may be overwritten.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub dim: usize,
    copy: &'a [f64],
    table: &'a Table,
    input: Values<'a>,
}

impl<'a> Reader<'a> {
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// All coordinates, if the rows are narrow.
    pub(super) fn copy(&self) -> Option<&'a [f64]> {
        (!self.copy.is_empty()).then_some(self.copy)
    }

    /// One coordinate of a vector.
    #[inline]
    pub fn value(&self, position: usize, column: usize) -> f64 {
        if let Some(copy) = self.copy() {
            return copy[position * self.dim + column];
        }
        let (row, mut out) = (self.table.rows[position] as usize, [0.0]);
        typed!(self.input, values => self.table.transform.apply(row, &values[row * self.dim..][..self.dim], column, &mut out));
        out[0]
    }

    /// Leaves the rows end to end at the start of the buffer.
    #[inline(never)]
    pub fn convert(&self, positions: &[u32], buffer: &mut Vec<f64>) {
        let (Table { transform, rows, .. }, dim) = (self.table, self.dim);
        if buffer.len() < positions.len() * dim {
            buffer.resize(positions.len() * dim, 0.0);
        }
        vectorized!(_ => for (out, &position) in buffer.chunks_exact_mut(dim).zip(positions) {
            let row = rows[position as usize] as usize;
            match self.copy {
                [] => typed!(self.input, values => transform.apply(row, &values[row * dim..][..dim], 0, out)),
                copy => out.copy_from_slice(&copy[position as usize * dim..][..dim]),
            }
        });
    }

    /// Starts to load a row that will soon be needed.
    #[inline]
    pub fn prefetch(&self, position: u32) {
        if let Some(copy) = self.copy() {
            return memory::prefetch_start(&copy[position as usize * self.dim..][..self.dim]);
        }
        let row = self.table.rows[position as usize] as usize;
        match &*self.table.transform {
            Transform::Normalize(lengths) => memory::prefetch_one(&lengths[row]),
            Transform::Centre { centres, .. } => memory::prefetch_one(&centres[row]),
            Transform::Presence(factors) => memory::prefetch_one(&factors[row]),
            Transform::Scale(_) | Transform::Wrap(..) | Transform::Sphere => {}
        }
        let first = row * self.dim;
        typed!(self.input, values => memory::prefetch_start(&values[first..][..self.dim]));
    }

    #[inline(always)]
    pub fn row<'b>(&self, position: usize, buffer: &'b mut Vec<f64>) -> &'b [f64]
    where
        'a: 'b,
    {
        if self.copy.is_empty() {
            self.convert(&[position as u32], buffer);
            return &buffer[..self.dim];
        }
        &self.copy[position * self.dim..][..self.dim]
    }

    /// The rows of up to eight positions; the last is repeated to make eight.
    #[inline(always)]
    pub fn rows<'b>(&self, positions: &[u32], buffer: &'b mut Vec<f64>) -> [&'b [f64]; LANES]
    where
        'a: 'b,
    {
        let (mut rows, last) = ([&[][..]; LANES], positions.len() - 1);
        if self.copy.is_empty() {
            self.convert(positions, buffer);
            for lane in 0..LANES {
                rows[lane] = &buffer[lane.min(last) * self.dim..][..self.dim];
            }
        } else {
            for lane in 0..LANES {
                rows[lane] =
                    &self.copy[positions[lane.min(last)] as usize * self.dim..][..self.dim];
            }
        }
        rows
    }

    /// The rows of `count` (at most eight) consecutive positions, padded likewise.
    #[inline(always)]
    pub fn rows_from<'b>(
        &self,
        first: usize,
        count: usize,
        buffer: &'b mut Vec<f64>,
    ) -> [&'b [f64]; LANES]
    where
        'a: 'b,
    {
        let values = if self.copy.is_empty() {
            self.convert(
                &std::array::from_fn::<_, LANES, _>(|i| (first + i) as u32)[..count],
                buffer,
            );
            &buffer[..]
        } else {
            &self.copy[first * self.dim..]
        };
        let mut rows = [&[][..]; LANES];
        for lane in 0..LANES {
            rows[lane] = &values[lane.min(count - 1) * self.dim..][..self.dim];
        }
        rows
    }

    /// Turns each eight positions into a *panel*: one [`Lanes`] per column, a point per lane.
    pub fn pack(&self, positions: &[u32], panels: &mut Vec<Lanes>) {
        panels.resize(positions.len().div_ceil(LANES) * self.dim, Lanes::default());
        with_buffer(|buffer| {
            vectorized!(simd => {
                for (panel, group) in panels.chunks_exact_mut(self.dim).zip(positions.chunks(LANES)) {
                    for_each_column(
                        simd,
                        &self.rows(group, buffer),
                        #[inline(always)]
                        |column, values| panel[column] = Lanes::of(values),
                    );
                }
            })
        });
    }

    /// Packs the eight positions from `first` on.
    pub fn pack_from(&self, first: usize, panel: &mut Vec<Lanes>) {
        let last = self.len() - 1;
        self.pack(&std::array::from_fn::<_, LANES, _>(|lane| last.min(first + lane) as u32), panel);
    }
}

/// Lends this thread's buffer for rows, which saves allocating one in each short call.
#[inline(always)]
pub(super) fn with_buffer<T>(work: impl FnOnce(&mut Vec<f64>) -> T) -> T {
    thread_local!(static BUFFER: std::cell::Cell<Vec<f64>> = const { std::cell::Cell::new(Vec::new()) });
    let mut buffer = BUFFER.take();
    let result = work(&mut buffer);
    // An idle thread should not hold much.
    if buffer.len() <= 1 << 17 {
        BUFFER.set(buffer);
    }
    result
}
