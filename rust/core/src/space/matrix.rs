//! A caller's distance matrix, read in place.

use std::sync::Mutex;

use super::values::{LARGEST_VALUE, Number, Values, typed};
use crate::error::require;
use crate::job::{no_scratch, spans};
use crate::simd::*;
use crate::{Job, Result, memory};

/// The share of the largest distance that may stand on the diagonal. Single-precision RMSD
/// programs lose half their digits near zero, so it can be far less exact than the rest.
pub const DIAGONAL_ROUNDING: f64 = 0.02;
/// Likewise as shares of the largest distance.
const ASYMMETRY_ROUNDING: f64 = 1e-3;
const NEGATIVE_ROUNDING: f64 = 1e-6;

const SIMILARITIES: &str = "; if it holds similarities, convert them to distances";

/// How a distance matrix is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Square, row after row.
    Rows,
    /// Square, column after column.
    Columns,
    /// The upper triangle without the diagonal, row after row, as SciPy's `pdist` gives it.
    Condensed,
}

/// How to read the values, which each call is given.
pub(super) struct Matrix {
    n: usize,
    condensed: bool,
    /// About the size of the largest distance.
    pub magnitude: f64,
    /// Whether two different points may be at distance zero.
    pub has_zeros: bool,
    /// The row of the matrix at each position, unless that is the position itself.
    picked: Option<Vec<u32>>,
}

/// The worst value of some kind, and its row and column.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Worst(f64, usize, usize);

impl Worst {
    fn note(&mut self, other: Self) {
        if other > *self {
            *self = other;
        }
    }
}

impl Matrix {
    pub(super) fn new(values: Values, layout: Layout, job: &Job) -> Result<Self> {
        let (len, condensed) = (values.len(), layout == Layout::Condensed);
        let n = if condensed { (2 * len).isqrt() + 1 } else { len.isqrt() };
        require!(
            len == if condensed { n * (n - 1) / 2 } else { n * n } && n > 0,
            "{len} values do not make a {} distance matrix",
            if condensed { "condensed" } else { "square" }
        );
        let mut matrix = Self { condensed, ..Self::trusted(n, 1.0) };
        let largest;
        (largest, matrix.has_zeros) = typed!(values, values => matrix.check(values, layout, job))?;
        matrix.magnitude = 2f64.powi((largest.log2().ceil() as i32).clamp(-1000, 1000));
        Ok(matrix)
    }

    /// A square matrix that this crate computed, and need not check.
    pub(super) fn trusted(n: usize, magnitude: f64) -> Self {
        Self { n, condensed: false, magnitude, has_zeros: true, picked: None }
    }

    pub fn subset(&self, positions: &[u32]) -> Result<Self> {
        let picked = memory::tabulate(positions.len(), |place| self.row_at(positions[place]))?;
        Ok(Self { picked: Some(picked), has_zeros: true, ..*self })
    }

    /// The row of the matrix at a position.
    #[inline(always)]
    pub fn row_at(&self, position: u32) -> u32 {
        self.picked.as_ref().map_or(position, |picked| picked[position as usize])
    }

    pub fn is_condensed(&self) -> bool {
        self.condensed
    }

    pub fn len(&self) -> usize {
        self.picked.as_ref().map_or(self.n, Vec::len)
    }

    /// Where the entry is stored. A condensed matrix needs `row < column`.
    #[inline(always)]
    fn offset(&self, row: usize, column: usize) -> usize {
        if self.condensed { condensed_offset(self.n, row, column) } else { row * self.n + column }
    }

    /// Writes the distances from some positions to columns of the matrix, `width` vectors a row.
    pub(super) fn distances(
        &self,
        values: Values,
        rows: &[u32],
        columns: &[u32],
        out: &mut [Lanes],
    ) {
        let width = columns.len().div_ceil(LANES);
        let consecutive = columns.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        for (&row, out) in rows.iter().zip(out.chunks_exact_mut(width)) {
            let out = &mut bytemuck::cast_slice_mut(out)[..columns.len()];
            typed!(values, values => self.read(values, self.row_at(row) as usize, columns, consecutive, out));
        }
    }

    fn read<T: Number>(
        &self,
        values: &[T],
        row: usize,
        columns: &[u32],
        consecutive: bool,
        out: &mut [f64],
    ) {
        let first = columns[0] as usize;
        if self.condensed && !(consecutive && row < first) {
            let entries = out.iter_mut().zip(columns);
            return entries
                .for_each(|(out, &column)| *out = self.entry(values, row, column as usize));
        }
        if !consecutive {
            let stored = &values[row * self.n..][..self.n];
            out.iter_mut()
                .zip(columns)
                .for_each(|(out, &column)| *out = stored[column as usize].wide());
            return vectorized!(_ => for (out, &column) in out.iter_mut().zip(columns) {
                *out = if column as usize == row { 0.0 } else { tidy(*out) };
            });
        }
        let stored = &values[self.offset(row, first)..][..out.len()];
        vectorized!(_ => out.iter_mut().zip(stored).for_each(|(out, &value)| *out = tidy(value)));
        if let Some(diagonal) = out.get_mut(row.wrapping_sub(first)) {
            *diagonal = 0.0;
        }
    }

    #[inline(always)]
    fn entry<T: Number>(&self, values: &[T], row: usize, column: usize) -> f64 {
        if row == column { 0.0 } else { tidy(values[self.place(row, column)]) }
    }

    /// Where an entry off the diagonal is stored, on whichever side of it.
    #[inline(always)]
    fn place(&self, row: usize, column: usize) -> usize {
        match self.condensed {
            true => condensed_offset(self.n, row.min(column), row.max(column)),
            false => row * self.n + column,
        }
    }

    /// Calls `take(other, distance)` for each of the `others` of one position.
    #[inline(always)]
    pub fn stream(
        &self,
        values: Values,
        from: u32,
        others: &[u32],
        mut take: impl FnMut(u32, f64),
    ) {
        let row = self.row_at(from) as usize;
        typed!(values, values => if self.condensed || self.picked.is_some() {
            for &other in others {
                take(other, self.entry(values, row, self.row_at(other) as usize));
            }
        } else {
            let stored = &values[row * self.n..][..self.n];
            for &other in others {
                take(other, if other == from { 0.0 } else { tidy(stored[other as usize]) });
            }
        });
    }

    /// Starts to load the entries that [`Matrix::stream`] will read.
    #[inline]
    pub fn prefetch(&self, values: Values, from: u32, others: &[u32]) {
        let row = self.row_at(from) as usize;
        let columns = others.iter().map(|&other| self.row_at(other) as usize);
        typed!(values, values => for column in columns.filter(|&column| column != row) {
            memory::prefetch_one(values.as_ptr().wrapping_add(self.place(row, column)));
        });
    }

    /// Refuses anything but distances with rounding-size flaws, and returns the largest and
    /// whether any off the diagonal is zero.
    fn check<T: Number>(&self, values: &[T], layout: Layout, job: &Job) -> Result<(f64, bool)> {
        let (largest, zeros) = self.check_range(values, layout, job)?;
        if self.condensed {
            return Ok((largest, zeros > 0));
        }
        let at = |row: usize, column: usize| -> f64 {
            let (major, minor) =
                if layout == Layout::Columns { (column, row) } else { (row, column) };
            values[major * self.n + minor].wide()
        };
        let mut diagonal = Worst::default();
        (0..self.n).rev().for_each(|i| diagonal.note(Worst(at(i, i), self.n - i, 0)));
        let (value, i) = (diagonal.0, self.n - diagonal.1);
        require!(
            value <= DIAGONAL_ROUNDING * largest,
            "the distance matrix has {value} on its diagonal at row {i}, column {i}, where 0 \
             belongs{SIMILARITIES}"
        );
        let Worst(gap, row, column) = self.asymmetry(values, job)?;
        require!(
            gap <= (ASYMMETRY_ROUNDING * largest).max(2.0 * value),
            "the distance matrix is not symmetric: row {row}, column {column} holds {}, but row \
             {column}, column {row} holds {}",
            at(row, column),
            at(column, row)
        );
        Ok((largest, zeros > (0..self.n).filter(|&i| at(i, i) <= 0.0).count()))
    }

    /// The largest value, and the number of zeros.
    fn check_range<T: Number>(
        &self,
        values: &[T],
        layout: Layout,
        job: &Job,
    ) -> Result<(f64, usize)> {
        const CHUNK: usize = 1 << 16;
        let extremes = Mutex::new(Vec::new());
        job.for_each("checking", values.chunks(CHUNK).enumerate(), no_scratch, |(), (number, chunk)| {
            // As integers, positive floats keep their order, negative ones exceed them when
            // unsigned, and NaN exceeds infinity.
            let bits = chunk.iter().map(|&value| value.wide().to_bits());
            let (high, low, zeros) = vectorized!(_ => {
                bits.fold((0, 0, 0), |(high, low, zeros), bits| {
                    (i64::max(high, bits as i64), u64::max(low, bits), zeros + usize::from(bits as i64 <= 0))
                })
            });
            let found = (number, f64::from_bits(high as u64), f64::from_bits(low), zeros);
            extremes.lock().expect("pushing cannot panic").push(found);
            Ok(())
        })?;
        let extremes = extremes.into_inner().expect("pushing cannot panic");
        let largest = extremes.iter().map(|e| e.1).filter(|v| v.is_finite()).fold(0.0, f64::max);
        let usable = |value: f64| (-NEGATIVE_ROUNDING * largest..=LARGEST_VALUE).contains(&value);
        let flawed = extremes.iter().filter(|e| !usable(e.1) || !usable(e.2)).map(|e| e.0).min();
        let Some(chunk) = flawed else { return Ok((largest, extremes.iter().map(|e| e.3).sum())) };
        let at = (chunk * CHUNK..values.len()).find(|&at| !usable(values[at].wide())).unwrap_or(0);
        let start = |row: usize| self.offset(row, if self.condensed { row + 1 } else { 0 });
        let row = (0..self.n).take_while(|&row| start(row) <= at).last().unwrap_or(0);
        let column = at - start(row) + if self.condensed { row + 1 } else { 0 };
        let (row, column) = if layout == Layout::Columns { (column, row) } else { (row, column) };
        let hint = if values[at].wide() < 0.0 { SIMILARITIES } else { "" };
        let what = match values[at].wide() {
            value if value.is_nan() => "NaN".to_owned(),
            value if value.is_infinite() => "infinity".to_owned(),
            value if value < 0.0 => format!("the negative value {value}"),
            value => format!("{value:e}, a value too large to add up,"),
        };
        Err(crate::Error::Invalid(format!(
            "the distance matrix contains {what} at row {row}, column {column}{hint}"
        )))
    }

    /// The largest difference between an entry and its mirror image.
    fn asymmetry<T: Number>(&self, values: &[T], job: &Job) -> Result<Worst> {
        const TILE: usize = 64;
        // Wide enough that a mirrored read uses most of each page of a mapped file.
        const BAND: usize = 8 * TILE;
        let n = self.n;
        let overall = Mutex::new(Worst::default());
        let mirror = || Ok(vec![[0.0; TILE]; TILE]);
        job.for_each("checking", spans(n, BAND), mirror, |mirror, band| {
            let mut worst = Worst::default();
            let from_band = |end: usize| spans(end, TILE).skip(band.start / TILE);
            let tiles = from_band(n).flat_map(|columns| {
                from_band(band.end.min(columns.end)).map(move |rows| (rows, columns.clone()))
            });
            for (rows, columns) in tiles {
                job.check()?;
                for (c, column) in columns.clone().enumerate() {
                    for (r, &value) in values[column * n..][rows.clone()].iter().enumerate() {
                        mirror[r][c] = value.wide();
                    }
                }
                for (row, mirror) in rows.clone().zip(mirror.iter()) {
                    let stored = values[row * n..][columns.clone()].iter().zip(mirror);
                    let gaps = stored.map(|(&value, mirror)| (value.wide() - mirror).abs());
                    let limit = worst.0;
                    if vectorized!(_ => gaps.clone().fold(false, |any, gap| any | (gap > limit))) {
                        for (gap, column) in gaps.zip(columns.clone()) {
                            worst.note(Worst(gap, row.min(column), row.max(column)));
                        }
                    }
                }
            }
            overall.lock().expect("noting cannot panic").note(worst);
            Ok(())
        })?;
        Ok(overall.into_inner().expect("noting cannot panic"))
    }
}

/// Where a condensed matrix of `n` points holds the entry, for `row < column`.
#[inline(always)]
pub(super) fn condensed_offset(n: usize, row: usize, column: usize) -> usize {
    row * n - row * (row + 1) / 2 + (column - row - 1)
}

/// Turns a rounding error below zero into zero.
#[inline(always)]
fn tidy<T: Number>(value: T) -> f64 {
    if value.wide() > 0.0 { value.wide() } else { 0.0 }
}
