//! Which rows are copies of which, and what each distinct point weighs.

use std::borrow::Cow;

use crate::error::require;
use crate::{Job, NONE, Result, Rows, memory};

/// Some rows that stand for all. They are numbered in their order, as *items*.
#[derive(Clone, Default)]
pub(crate) struct RowMap {
    /// The item that stands for each row; empty if each row is an item.
    pub item_of: Vec<u32>,
    /// Each item's own row; likewise.
    pub rows: Vec<u32>,
}

impl RowMap {
    #[inline(always)]
    pub fn item(&self, row: usize) -> usize {
        self.item_of.get(row).map_or(row, |&item| item as usize)
    }

    /// [`NONE`] stays itself.
    #[inline(always)]
    pub fn row(&self, item: u32) -> u32 {
        self.rows.get(item as usize).copied().unwrap_or(item)
    }

    pub fn is_identity(&self) -> bool {
        self.rows.is_empty()
    }

    /// Gives each row its item's value.
    pub fn by_row<T: Copy + Send + Sync>(&self, by_item: Vec<T>) -> Result<Vec<T>> {
        if self.is_identity() { Ok(by_item) } else { memory::gather(&by_item, &self.item_of) }
    }

    /// Gives each item its own row's value.
    pub fn by_item<'a, T: Copy + Send + Sync>(&self, by_row: &'a [T]) -> Result<Cow<'a, [T]>> {
        Ok(if self.is_identity() {
            by_row.into()
        } else {
            memory::gather(by_row, &self.rows)?.into()
        })
    }
}

/// The rows as distinct points. Each point goes by its first row that has weight.
#[derive(Default)]
pub(crate) struct Copies {
    pub rows: usize,
    pub points: RowMap,
    /// By point, the observations that it stands for; empty if that is one for each.
    pub counts: Vec<u32>,
    /// By point; empty unless the weights are fractional, and so differ from the counts.
    pub fractions: Vec<f64>,
    /// By row; empty if each weighs one. Fractional weights have the mean one.
    pub row_weights: Vec<f64>,
    /// The rows that are a copy of no point, having no weight. Their item is the nearest point.
    pub absent: Vec<u32>,
    /// The distance of each of those from that point.
    pub absent_distances: Vec<f64>,
}

impl Copies {
    /// `twins` holds each row's first copy. The absent rows are left without an item.
    pub fn new(rows: usize, twins: Option<Vec<u32>>, weights: Option<&[f64]>) -> Result<Self> {
        let (row_weights, are_whole) = match weights {
            Some(weights) => checked(weights, rows)?,
            None => (Vec::new(), true),
        };
        let mut copies = Self { rows, row_weights, ..Self::default() };
        if twins.is_none() && copies.row_weights.is_empty() {
            return Ok(copies);
        }
        let twin = |row: usize| twins.as_ref().map_or(row, |twins| twins[row] as usize);
        let (mut point_of_twin, mut firsts) =
            (memory::filled(rows, NONE)?, memory::with_capacity(rows)?);
        let (mut counts, mut sums) = (memory::zeros::<u32>(rows)?, memory::zeros::<f64>(rows)?);
        for row in (0..rows).filter(|&row| copies.has_weight(row)) {
            let (point, weight) = (&mut point_of_twin[twin(row)], copies.row_weight(row));
            if *point == NONE {
                *point = firsts.len() as u32;
                firsts.push(row as u32);
            }
            counts[*point as usize] += if are_whole { weight as u32 } else { 1 };
            sums[*point as usize] += weight;
        }
        let points = firsts.len();
        if counts[..points].iter().any(|&count| count > 1) {
            copies.counts = memory::copy(&counts[..points])?;
        }
        if !are_whole {
            copies.fractions = memory::copy(&sums[..points])?;
        }
        if points < rows {
            let item_of = memory::tabulate(rows, |row| point_of_twin[twin(row)])?;
            copies.absent = memory::select(rows, |row| item_of[row] == NONE)?;
            copies.absent.shrink_to_fit();
            copies.points = RowMap { item_of, rows: memory::copy(&firsts)? };
        }
        Ok(copies)
    }

    /// The number of distinct points.
    pub fn len(&self) -> usize {
        if self.points.is_identity() { self.rows } else { self.points.rows.len() }
    }

    #[inline(always)]
    pub fn count(&self, point: usize) -> u32 {
        self.counts.get(point).copied().unwrap_or(1)
    }

    #[inline(always)]
    pub fn weight(&self, point: usize) -> f64 {
        self.fractions.get(point).copied().unwrap_or(self.count(point).into())
    }

    /// Whether any point's weight differs from one.
    pub fn are_weighted(&self) -> bool {
        !(self.counts.is_empty() && self.fractions.is_empty())
    }

    #[inline(always)]
    pub fn row_weight(&self, row: usize) -> f64 {
        self.row_weights.get(row).copied().unwrap_or(1.0)
    }

    #[inline(always)]
    pub fn has_weight(&self, row: usize) -> bool {
        self.row_weight(row) > 0.0
    }

    pub fn total_weight(&self) -> f64 {
        if self.row_weights.is_empty() {
            self.rows as f64
        } else {
            self.row_weights.iter().sum::<f64>().round()
        }
    }

    /// Each point's rows, in rising order.
    pub fn members(&self, job: &Job) -> Result<Rows<u32>> {
        let points = memory::tabulate(self.rows, |row| self.points.item(row) as u32)?;
        Rows::reverse(self.rows, self.len(), |row| &points[row..=row], job)
    }
}

/// The lower median, or one if there are no counts.
pub(crate) fn usual_count(counts: &[u32]) -> Result<u32> {
    let mut counts = memory::copy(counts)?;
    Ok(counts.len().checked_sub(1).map_or(1, |last| *counts.select_nth_unstable(last / 2).1))
}

/// The weights as [`Copies::row_weights`] holds them, and whether they are numbers of copies.
fn checked(weights: &[f64], rows: usize) -> Result<(Vec<f64>, bool)> {
    require!(
        weights.len() == rows,
        "sample_weight has {} values, but there are {rows} rows",
        weights.len()
    );
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        let weight = weights[row];
        require!(
            false,
            "sample_weight holds {weight} at row {row}; weights must be finite and not negative"
        );
    }
    let most = weights.iter().copied().fold(0.0, f64::max);
    require!(
        most > 0.0,
        "sample_weight is zero for every row; at least one weight must be non-zero"
    );
    if weights.iter().all(|weight| weight.fract() == 0.0)
        && weights.iter().sum::<f64>() < 2f64.powi(31)
    {
        let are_ones = weights.iter().all(|&weight| weight == 1.0);
        return Ok((memory::copy(if are_ones { &[] } else { weights })?, true));
    }
    let shares = weights.iter().map(|weight| weight / most).filter(|&share| share > 0.0);
    let mean = shares.clone().sum::<f64>() / shares.count() as f64;
    Ok((memory::tabulate(rows, |row| weights[row] / most / mean)?, false))
}
