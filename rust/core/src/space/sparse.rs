//! Sparse feature vectors, which are never made dense.

use std::cmp::Ordering;
use std::sync::Arc;

use super::csr::Csr;
use super::metric::Metric;
use super::overlap::{Overlap, check_bits};
use super::points::{scales, zero_vector};
use super::table::on_grid;
use super::values::exponent;
use crate::error::require;
use crate::job::no_scratch;
use crate::{Error, Job, Result, Rows, memory};

/// A value and its place in a list.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Entry {
    pub place: u32,
    pub value: f64,
}

#[derive(Clone)]
pub(super) struct Sparse {
    /// By row of the input, with rising places and without zeros.
    entries: Arc<Rows<Entry>>,
    /// The row of the input and its total, at each position.
    rows: Arc<Vec<(u32, f64)>>,
    pub overlap: Overlap,
    pub unit: f64,
    pub magnitude: f64,
}

impl Sparse {
    /// Points that will be compared with others take their `unit`.
    pub fn new(
        input: Csr,
        dim: usize,
        metric: &Metric,
        unit: Option<f64>,
        job: &Job,
    ) -> Result<Self> {
        let n = input.check_shape(Some(dim))?;
        let is_sorted = |row: usize| input.columns[input.span(row)].is_sorted_by(|a, b| a < b);
        require!((0..n).all(is_sorted), "the sparse matrix must have sorted, distinct columns");
        let values = &input.values[..input.starts[n] as usize];
        let (own_unit, magnitude) = scales(exponent(values, |entry| input.place(entry))?);
        let unit = unit.unwrap_or(own_unit);
        let (overlap, magnitude) = match metric {
            Metric::Euclidean { periods } | Metric::Manhattan { periods }
                if periods.iter().any(|&p| p != 0.0) =>
            {
                return Err(Error::Invalid("period cannot be used with sparse features".into()));
            }
            Metric::Euclidean { .. } => (Overlap::Euclidean(unit), magnitude),
            Metric::Manhattan { .. } => (Overlap::Manhattan(unit), magnitude),
            Metric::Cosine => (Overlap::Cosine, 1.0),
            Metric::Jaccard => (Overlap::Jaccard, 1.0),
            Metric::Hamming => (Overlap::Hamming(dim as f64), 1.0),
            Metric::Correlation | Metric::Haversine | Metric::Rmsd { .. } => {
                let takers = "euclidean, manhattan, cosine, jaccard and hamming";
                return Err(Error::Invalid(format!(
                    "of the metrics, only {takers} take sparse features"
                )));
            }
        };
        check_bits(overlap, values, |entry| input.place(entry))?;

        let row = |row: usize| {
            converted(overlap, &input.columns[input.span(row)], &values[input.span(row)])
        };
        let lengths = memory::tabulate(n, |r| row(r).count())?;
        if let (Overlap::Cosine, Some(row)) =
            (overlap, lengths.iter().position(|&length| length == 0))
        {
            return Err(zero_vector(row));
        }
        let mut entries = Rows::<Entry>::zeroed(lengths.into_iter())?;
        job.share(entries.rows_mut().enumerate(), no_scratch, |(), (r, out)| {
            out.iter_mut().zip(row(r)).for_each(|(out, entry)| *out = entry);
            Ok(())
        })?;
        let total = |r: usize| match overlap {
            // So rows with nothing in common are at exactly one.
            Overlap::Cosine => 1.0,
            _ => entries.row(r).iter().fold(0.0, |sum, entry| sum + overlap.size(entry.value)),
        };
        let rows = Arc::new(memory::tabulate(n, |r| (r as u32, total(r)))?);
        Ok(Self { entries: Arc::new(entries), rows, overlap, unit, magnitude })
    }

    pub fn subset(&self, positions: &[u32]) -> Result<Self> {
        Ok(Self { rows: Arc::new(memory::gather(&self.rows, positions)?), ..self.clone() })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The mean number of entries in a row.
    pub fn mean_length(&self) -> f64 {
        self.entries.items.len() as f64 / self.entries.len() as f64
    }

    /// The entries and the total at a position.
    #[inline(always)]
    pub fn row(&self, position: u32) -> (&[Entry], f64) {
        let (row, total) = self.rows[position as usize];
        (self.entries.row(row as usize), total)
    }
}

/// The entries of one row as they are compared.
fn converted<'a>(
    overlap: Overlap,
    columns: &'a [i32],
    values: &'a [f64],
) -> impl Iterator<Item = Entry> {
    let [mut divisor, mut factor] = [1.0; 2];
    if let Overlap::Cosine = overlap {
        // Dividing by the largest entry first avoids overflow, and makes parallel rows identical.
        divisor = values.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let squares: f64 = values.iter().map(|value| (value / divisor).powi(2)).sum();
        factor = squares.max(f64::MIN_POSITIVE).sqrt().recip();
    }
    let convert = move |value: f64| match overlap {
        Overlap::Euclidean(unit) | Overlap::Manhattan(unit) => on_grid(value / unit),
        Overlap::Cosine => on_grid(value / divisor * factor),
        Overlap::Jaccard | Overlap::Hamming(_) => f64::from(value != 0.0),
    };
    let entry = move |(&column, &value): (&i32, &f64)| Entry {
        place: column as u32,
        value: convert(value),
    };
    columns.iter().zip(values).map(entry).filter(|entry| entry.value != 0.0)
}

/// The gap between two rows from their differences, which loses no digits however close they are.
#[cold]
pub(super) fn gap(overlap: Overlap, mut a: &[Entry], mut b: &[Entry]) -> f64 {
    let (mut sum, place) = (0.0, |row: &[Entry]| row.first().map_or(u32::MAX, |entry| entry.place));
    let next = |row: &mut &[Entry]| row.split_off_first().map_or(0.0, |entry| entry.value);
    while !(a.is_empty() && b.is_empty()) {
        sum += overlap.size(match place(a).cmp(&place(b)) {
            Ordering::Less => next(&mut a),
            Ordering::Greater => next(&mut b),
            Ordering::Equal => next(&mut a) - next(&mut b),
        });
    }
    sum
}
