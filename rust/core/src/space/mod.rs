//! Where distances come from: points with a metric, or a matrix.
//!
//! Public calls name a point by its *index* in the input. Inside the crate it goes by its
//! *position* in the stored order, and the index only breaks ties.

mod matrix;
pub(crate) mod norm;
mod order;
mod pairwise;
mod points;
mod rmsd;
mod tile;

use matrix::Matrix;
pub use matrix::{DIAGONAL_ROUNDING, Layout};
pub(crate) use points::Points;
pub(crate) use tile::Tile;

use crate::error::require;
use crate::search::{Backend, Indexes};
use crate::{Job, NONE, Result, memory};

/// How to measure the distance between two rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// The root of the summed squared differences.
    Euclidean,
    /// The summed absolute differences.
    Manhattan,
    /// One minus the cosine of the angle.
    Cosine,
    /// Root-mean-square deviation of x, y, z triples after the best translation and rotation.
    Rmsd,
}

/// `f32` or `f64`. Distances are computed in `f64` either way.
pub trait Element: Copy + Send + Sync + Into<f64> + bytemuck::Zeroable {
    /// The value of this type nearest to `value`.
    fn nearest(value: f64) -> Self;
}

impl Element for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Element for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Borrowed numbers of either precision.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

impl Values<'_> {
    fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }
}

enum Source<'a> {
    Points(Points),
    Matrix(Matrix<'a>),
}

/// A set of points and the distances between them.
pub struct Space<'a> {
    source: Source<'a>,
    /// The index of the point at each position.
    pub(crate) index: Vec<u32>,
    /// The position of the point with each index.
    pub(crate) position: Vec<u32>,
    pub(crate) indexes: Indexes,
}

impl<'a> Space<'a> {
    /// Copies row-major points with `dim` columns.
    ///
    /// `settings` is empty, or holds each column's period (0 for none), or for [`Metric::Rmsd`]
    /// each atom's weight.
    pub fn from_points(
        values: Values,
        dim: usize,
        metric: Metric,
        settings: &[f64],
        job: &Job,
    ) -> Result<Self> {
        Self::copy(values, dim, metric, settings, None, job)
    }

    /// Copies new points, to be compared with this space's.
    pub(crate) fn like(&self, values: Values, job: &Job) -> Result<Space<'static>> {
        let Source::Points(ours) = &self.source else {
            return Err(crate::Error::Invalid("a distance matrix cannot place new points".into()));
        };
        Space::copy(values, ours.dim, ours.metric, &ours.settings, Some(ours), job)
    }

    fn copy(
        values: Values,
        dim: usize,
        metric: Metric,
        settings: &[f64],
        reference: Option<&Points>,
        job: &Job,
    ) -> Result<Self> {
        require!(
            dim > 0 && values.len() > 0 && values.len().is_multiple_of(dim),
            "{} values do not make rows of {dim} columns",
            values.len()
        );
        require!(values.len() / dim < 1 << 31, "at most 2,147,483,647 points are supported");
        let (points, index) = match values {
            Values::F32(values) => Points::new(values, dim, metric, settings, reference, job),
            Values::F64(values) => Points::new(values, dim, metric, settings, reference, job),
        }?;
        Self::new(Source::Points(points), index)
    }

    /// Checks and borrows a distance matrix. Flaws the size of rounding errors are accepted.
    pub fn from_matrix(values: Values<'a>, layout: Layout, job: &Job) -> Result<Self> {
        let matrix = Matrix::new(values, layout, job)?;
        let index = memory::tabulate(matrix.len(), |i| i as u32)?;
        Self::new(Source::Matrix(matrix), index)
    }

    fn new(source: Source<'a>, index: Vec<u32>) -> Result<Self> {
        Ok(Self { source, position: memory::invert(&index)?, index, indexes: Indexes::default() })
    }

    /// Overrides the choice of search method. Results do not depend on it.
    pub fn with_backend(mut self, backend: Backend) -> Self {
        self.indexes.backend = backend;
        self
    }

    /// The number of points, which is at least one.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// The coordinates, if distances are a norm of their differences.
    pub(crate) fn vectors(&self) -> Option<&Points> {
        match &self.source {
            Source::Points(points) if points.metric != Metric::Rmsd => Some(points),
            _ => None,
        }
    }

    pub(crate) fn is_matrix(&self) -> bool {
        matches!(self.source, Source::Matrix(_))
    }

    /// A power of two near the largest distance. Divide by it before squaring distances.
    pub(crate) fn magnitude(&self) -> f64 {
        match &self.source {
            Source::Points(points) => points.magnitude,
            Source::Matrix(matrix) => matrix.magnitude,
        }
    }

    /// Roughly the processor cycles that one distance takes in a [`Tile`].
    pub(crate) fn distance_cost(&self) -> f64 {
        match &self.source {
            Source::Points(points) if points.metric == Metric::Rmsd => {
                40.0 + points.dim as f64 / 5.0
            }
            Source::Points(points) => 1.0 + points.dim as f64 / 12.0,
            Source::Matrix(_) => 2.0,
        }
    }

    /// The cycles of one distance when a single point is compared with many.
    pub(crate) fn lone_distance_cost(&self) -> f64 {
        self.distance_cost() * if let Source::Points(_) = self.source { 8.0 } else { 2.0 }
    }

    /// Starts to load the distances from one position to some others, if they are stored.
    #[inline]
    pub(crate) fn prefetch(&self, from: u32, others: &[u32]) {
        if let Source::Matrix(matrix) = &self.source {
            matrix.prefetch(from as usize, others);
        }
    }

    /// Calls `work` with the same points at the same positions, backed by their full matrix.
    pub(crate) fn tabulated<T>(
        &self,
        job: &Job,
        work: impl FnOnce(&Space) -> Result<T>,
    ) -> Result<T> {
        let values = self.distances_among(&memory::select(self.len(), |_| true)?, false, job)?;
        let matrix = Matrix::trusted(&values, self.len(), self.magnitude());
        work(&Space::new(Source::Matrix(matrix), self.index.clone())?)
    }

    /// Columns of a [`Tile`] whose coordinates stay in the second-level cache.
    pub(crate) fn tile_side(&self) -> usize {
        match &self.source {
            Source::Points(points) => ((1 << 16) / points.dim / 32).clamp(1, 8) * 32,
            Source::Matrix(_) => 256,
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
