//! Where distances come from: points with a metric, or a matrix.
//!
//! Public calls name a point by its *index* in the input. Inside the crate it goes by its
//! *position* in the stored order, and the index only breaks ties.

mod bits;
mod chart;
mod csr;
mod matrix;
mod metric;
pub(crate) mod norm;
mod order;
mod overlap;
mod pairwise;
mod points;
mod postings;
mod rmsd;
mod rotation;
mod sparse;
mod sphere;
mod table;
mod tile;
mod twins;
mod used_columns;
mod values;

use std::ops::Deref;
use std::sync::Arc;

use bits::Bits;
pub(crate) use chart::Chart;
pub use csr::Csr;
use matrix::Matrix;
pub use matrix::{DIAGONAL_ROUNDING, Layout};
pub use metric::Metric;
use norm::Measure;
use overlap::Overlap;
pub(crate) use points::Points;
use points::Vectors;
pub(crate) use postings::{Postings, Workspace};
use rmsd::Frames;
use sparse::Sparse;
use table::Reader;
pub(crate) use tile::Tile;
pub use values::{Element, Values};
pub(crate) use values::{LARGEST_VALUE, Number, typed};

use crate::error::require;
use crate::{Error, Job, NONE, Result, memory};

enum Source {
    Vectors(Vectors),
    Frames(Frames),
    Bits(Bits),
    Sparse(Sparse),
    Matrix(Matrix),
}

/// All that a [`Space`] knows apart from the caller's values.
pub struct Prepared {
    source: Source,
    /// The metric and the number of columns, unless the input is a matrix.
    rows: Option<(Metric, usize)>,
    input_len: usize,
    /// The index of the point at each position.
    pub(crate) index: Vec<u32>,
    /// The position of the point with each index.
    pub(crate) position: Vec<u32>,
}

/// A set of points and the distances between them. It borrows the caller's values.
#[derive(Clone)]
pub struct Space<'a> {
    input: Values<'a>,
    prepared: Arc<Prepared>,
}

impl Deref for Space<'_> {
    type Target = Prepared;

    #[inline(always)]
    fn deref(&self) -> &Prepared {
        &self.prepared
    }
}

impl<'a> Space<'a> {
    /// Checks row-major points with `dim` columns.
    pub fn from_points(values: Values<'a>, dim: usize, metric: Metric, job: &Job) -> Result<Self> {
        Self::in_unit(values, dim, metric, None, job)
    }

    /// New points, to be compared with this space's.
    pub(crate) fn like<'b>(&self, values: Values<'b>, job: &Job) -> Result<Space<'b>> {
        let unit = match &self.source {
            Source::Vectors(vectors) => Some(vectors.unit),
            Source::Frames(frames) => Some(frames.unit),
            Source::Bits(_) => Some(1.0),
            Source::Sparse(_) | Source::Matrix(_) => None,
        };
        let no_points = || Error::Invalid("dense new points need a fit on dense points".into());
        let (unit, (metric, dim)) = unit.zip(self.rows.clone()).ok_or_else(no_points)?;
        Space::in_unit(values, dim, metric, Some(unit), job)
    }

    /// Checks and copies sparse points with `dim` columns.
    pub fn from_sparse(rows: Csr, dim: usize, metric: Metric, job: &Job) -> Result<Self> {
        let points = Sparse::new(rows, dim, &metric, None, job)?;
        Self::new(Values::NONE, Source::Sparse(points), Some((metric, dim)), None)
    }

    /// New sparse points, to be compared with this space's.
    pub(crate) fn like_sparse(&self, rows: Csr, job: &Job) -> Result<Space<'static>> {
        let (Source::Sparse(ours), Some((metric, dim))) = (&self.source, &self.rows) else {
            return Err(Error::Invalid("sparse new points need a fit on sparse points".into()));
        };
        let points = Sparse::new(rows, *dim, metric, Some(ours.unit), job)?;
        Space::new(Values::NONE, Source::Sparse(points), self.rows.clone(), None)
    }

    fn in_unit(
        values: Values<'a>,
        dim: usize,
        metric: Metric,
        unit: Option<f64>,
        job: &Job,
    ) -> Result<Self> {
        require!(
            dim > 0 && values.len() > 0 && values.len().is_multiple_of(dim),
            "{} values do not make rows of {dim} columns",
            values.len()
        );
        require!(values.len() / dim < 1 << 31, "at most 2,147,483,647 points are supported");
        let vectors = |measure: Measure, periods: &[f64]| {
            Vectors::plain(values, dim, (measure, periods), unit, job).map(Source::Vectors)
        };
        let bits = |overlap| Bits::new(values, dim, overlap, unit.is_some(), job).map(Source::Bits);
        let source = match &metric {
            Metric::Euclidean { periods } => vectors(Measure::Euclidean, periods)?,
            Metric::Manhattan { periods } => vectors(Measure::Manhattan, periods)?,
            Metric::Cosine => Source::Vectors(Vectors::directions(values, dim, false, job)?),
            Metric::Correlation => Source::Vectors(Vectors::directions(values, dim, true, job)?),
            Metric::Haversine => Source::Vectors(Vectors::places(values, dim, job)?),
            Metric::Jaccard => bits(Overlap::Jaccard)?,
            Metric::Hamming => bits(Overlap::Hamming(dim as f64))?,
            Metric::Rmsd { atom_weights } => {
                Source::Frames(Frames::new(values, dim, atom_weights, unit, job)?)
            }
        };
        Self::new(values, source, Some((metric, dim)), None)
    }

    /// Checks a distance matrix. Flaws the size of rounding errors are accepted.
    pub fn from_matrix(values: Values<'a>, layout: Layout, job: &Job) -> Result<Self> {
        Self::new(values, Source::Matrix(Matrix::new(values, layout, job)?), None, None)
    }

    /// Without an `index`, the points stay in their order.
    fn new(
        input: Values<'a>,
        source: Source,
        rows: Option<(Metric, usize)>,
        index: Option<Vec<u32>>,
    ) -> Result<Self> {
        let len = match &source {
            Source::Vectors(vectors) => vectors.table.len(),
            Source::Frames(frames) => frames.table.len(),
            Source::Bits(bits) => bits.table.len(),
            Source::Sparse(points) => points.len(),
            Source::Matrix(matrix) => matrix.len(),
        };
        let index = index.map_or_else(|| memory::tabulate(len, |i| i as u32), Ok)?;
        let (position, input_len) = (memory::invert(&index)?, input.len());
        Ok(Self {
            input,
            prepared: Arc::new(Prepared { source, rows, input_len, index, position }),
        })
    }

    /// The points with these indices, which may repeat, numbered in that order.
    pub(crate) fn subset(&self, indices: &[u32], job: &Job) -> Result<Self> {
        self.at_positions(&self.positions_of(indices, "the subset")?, None, job)
    }

    /// The same points, stored in the order of these positions.
    pub(crate) fn arranged(&self, positions: &[u32], job: &Job) -> Result<Self> {
        self.at_positions(positions, Some(memory::gather(&self.index, positions)?), job)
    }

    /// The same points in the order of a kd-tree, if they are vectors.
    pub(crate) fn in_tree_order(self, job: &Job) -> Result<Self> {
        match self.vectors() {
            Some(points) => self.arranged(&order::tree_order(*points, job)?, job),
            None => Ok(self),
        }
    }

    fn at_positions(&self, positions: &[u32], index: Option<Vec<u32>>, job: &Job) -> Result<Self> {
        let source = match &self.source {
            Source::Vectors(vectors) => Source::Vectors(vectors.subset(positions, job)?),
            Source::Frames(frames) => Source::Frames(frames.subset(positions, job)?),
            Source::Bits(bits) => Source::Bits(bits.subset(positions, job)?),
            Source::Sparse(points) => Source::Sparse(points.subset(positions)?),
            Source::Matrix(matrix) => Source::Matrix(matrix.subset(positions)?),
        };
        Self::new(self.input, source, self.rows.clone(), index)
    }

    /// The coordinates, if distances are a norm of their differences.
    #[inline]
    pub(crate) fn vectors(&self) -> Option<Points<'_>> {
        match &self.source {
            Source::Vectors(vectors) => Some(vectors.over(self.input)),
            Source::Frames(_) | Source::Bits(_) | Source::Sparse(_) | Source::Matrix(_) => None,
        }
    }

    /// The coordinates, if there are any.
    pub(crate) fn reader(&self) -> Option<Reader<'_>> {
        match &self.source {
            Source::Vectors(vectors) => Some(vectors.table.over(self.input)),
            Source::Frames(frames) => Some(frames.table.over(self.input)),
            Source::Bits(bits) => Some(bits.table.over(self.input)),
            Source::Sparse(_) | Source::Matrix(_) => None,
        }
    }

    /// Gives up the borrow. The result can measure nothing until [`Space::attach`] renews it.
    pub fn detach(&self) -> Space<'static> {
        Space { input: Values::NONE, prepared: self.prepared.clone() }
    }

    /// The same space on a new borrow of the same values.
    pub fn attach<'b>(&self, input: Values<'b>) -> Result<Space<'b>> {
        require!(input.len() == self.input_len, "the input has changed its size");
        Ok(Space { input, prepared: self.prepared.clone() })
    }

    pub(crate) fn input(&self) -> Values<'a> {
        self.input
    }

    pub(crate) fn is(&self, other: &Space) -> bool {
        Arc::ptr_eq(&self.prepared, &other.prepared)
    }

    /// Starts to load the coordinates at some positions. [`NONE`] is skipped.
    #[inline]
    pub(crate) fn prefetch_rows(&self, positions: &[u32]) {
        if let Source::Bits(bits) = &self.source {
            bits.prefetch(positions);
        } else if let Some(rows) = self.reader() {
            positions
                .iter()
                .filter(|&&position| position != NONE)
                .for_each(|&position| rows.prefetch(position));
        }
    }

    /// Starts to load the distances from one position to some others, if they are stored.
    #[inline]
    pub(crate) fn prefetch(&self, from: u32, others: &[u32]) {
        if let Source::Matrix(matrix) = &self.source {
            matrix.prefetch(self.input, from, others);
        }
    }

    /// Calls `work` with the same points at the same positions, backed by their full matrix.
    pub(crate) fn tabulated<T>(
        &self,
        job: &Job,
        work: impl FnOnce(Space) -> Result<T>,
    ) -> Result<T> {
        let values = self.distances_among(&memory::select(self.len(), |_| true)?, false, job)?;
        let matrix = Source::Matrix(Matrix::trusted(self.len(), self.magnitude()));
        work(Space::new(Values::F64(&values), matrix, None, Some(self.index.clone()))?)
    }
}

impl Prepared {
    /// The number of points, which is at least one.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub(crate) fn is_matrix(&self) -> bool {
        matches!(self.source, Source::Matrix(_))
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.source, Source::Sparse(_))
    }

    /// A power of two near the largest distance. Divide by it before squaring distances.
    pub(crate) fn magnitude(&self) -> f64 {
        match &self.source {
            Source::Vectors(vectors) => vectors.magnitude,
            Source::Frames(frames) => frames.unit,
            Source::Bits(_) => 1.0,
            Source::Sparse(points) => points.magnitude,
            Source::Matrix(matrix) => matrix.magnitude,
        }
    }

    /// Roughly the processor cycles that one distance takes in a [`Tile`].
    pub(crate) fn distance_cost(&self) -> f64 {
        match &self.source {
            Source::Vectors(vectors) => 1.0 + vectors.table.dim as f64 / 12.0,
            Source::Frames(frames) => 40.0 + frames.table.dim as f64 / 5.0,
            Source::Bits(bits) => 2.0 + bits.mean_length() / 64.0,
            Source::Sparse(points) => 2.0 + points.mean_length() / 8.0,
            Source::Matrix(_) => 2.0,
        }
    }

    /// The cycles of one distance when a single point is compared with many.
    pub(crate) fn lone_distance_cost(&self) -> f64 {
        self.distance_cost() * if self.is_matrix() { 2.0 } else { 8.0 }
    }

    /// The values in a row; none for a matrix.
    pub(crate) fn columns(&self) -> usize {
        self.rows.as_ref().map_or(0, |rows| rows.1)
    }

    /// Columns of a [`Tile`]: few enough to stay in cache, and enough to repay converting a row.
    pub(crate) fn tile_side(&self) -> usize {
        match &self.source {
            Source::Vectors(_) | Source::Frames(_) => {
                ((1 << 17) / self.columns() / 32).clamp(1, 8) * 32
            }
            Source::Bits(_) => bits::PANEL,
            Source::Sparse(_) | Source::Matrix(_) => 256,
        }
    }

    /// The positions of the points with these indices; `what` names them in errors.
    pub(crate) fn positions_of(&self, indices: &[u32], what: &str) -> Result<Vec<u32>> {
        let n = self.len();
        let stray = indices.iter().find(|&&index| index as usize >= n);
        require!(stray.is_none(), "{what} holds {}, but there are {n} points", stray.unwrap_or(&0));
        memory::tabulate(indices.len(), |i| self.position[indices[i] as usize])
    }

    /// The index of the point at a position; [`NONE`] stays itself.
    #[inline]
    pub(crate) fn index_of(&self, position: u32) -> u32 {
        if position == NONE { NONE } else { self.index[position as usize] }
    }

    /// Rearranges one value per position into input order.
    pub(crate) fn by_index<T: Send>(&self, value: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
        memory::tabulate(self.len(), |index| value(self.position[index] as usize))
    }

    /// Rearranges one value per index into stored order; `what` names them in errors.
    pub(crate) fn by_position<T: Copy + Send + Sync>(
        &self,
        values: &[T],
        what: &str,
    ) -> Result<Vec<T>> {
        let n = self.len();
        require!(values.len() == n, "{what} has {} values, but there are {n} points", values.len());
        memory::tabulate(n, |position| values[self.index[position] as usize])
    }
}
