//! The input of every method.

use std::sync::Arc;

use super::copies::Copies;
use crate::error::require;
use crate::search::{Closest, Neighbors, Options, Queries, Search, Searcher};
use crate::{Csr, Error, Job, Result, Rows, Space, Values, memory};

/// Rows to cluster, with their copies found and their weights checked.
///
/// It keeps the neighbour lists that a method searches for, so others need not search again.
#[derive(Clone)]
pub struct Data<'a> {
    pub(crate) copies: Arc<Copies>,
    pub(super) distances: Distances<'a>,
}

/// Each holds the distinct points, and then the absent rows.
#[derive(Clone)]
pub(super) enum Distances<'a> {
    Measured(Searcher<'a>, Option<Space<'a>>),
    /// From a sparse graph: the points' lists, and the points that each absent row lists.
    Listed(Arc<Neighbors>, Arc<Rows<(u32, f64)>>),
}

impl<'a> Data<'a> {
    /// The rows of a space, each with a weight if there are any.
    ///
    /// Whole weights that total under 2³¹ are numbers of copies. Any others are relative.
    pub fn new(
        rows: Space<'a>,
        options: Options,
        weights: Option<&[f64]>,
        job: &Job,
    ) -> Result<Self> {
        let mut copies = Copies::new(rows.len(), rows.first_twins(job)?, weights)?;
        if copies.points.is_identity() {
            let distances = Distances::Measured(Searcher::new(rows, options, job)?, None);
            return Ok(Self { copies: Arc::new(copies), distances });
        }
        let points = Searcher::new(rows.subset(&copies.points.rows, job)?, options, job)?;
        let absent = (!copies.absent.is_empty())
            .then(|| points.arrange_queries(rows.subset(&copies.absent, job)?, job))
            .transpose()?;
        if let Some(space) = &absent {
            let positions = &memory::select(space.len(), |_| true)?;
            let mut found = memory::filled(space.len(), Closest::below(1))?;
            points.search("placing", Queries { space, positions }, None, &mut found, job)?;
            let nearest = space.by_index(|p| (found[p].best.index, found[p].best.distance))?;
            place_absent(&mut copies, &nearest)?;
        }
        Ok(Self { copies: Arc::new(copies), distances: Distances::Measured(points, absent) })
    }

    /// The rows of a sparse neighbour graph, which only AutoPeaks can cluster.
    ///
    /// Each point keeps its nearest entries, as a list of `length` with itself first.
    pub fn from_graph(
        graph: Csr,
        length: usize,
        weights: Option<&[f64]>,
        job: &Job,
    ) -> Result<Self> {
        let rows = graph.check(None)?;
        let mut copies = Copies::new(rows, graph.first_twins()?, weights)?;
        let lists = graph.lists(&copies, length.clamp(1, copies.len()), job)?;
        let absent = graph.entries(&copies.absent, &copies)?;
        let nearest = |i: usize| absent.row(i).first().copied().unwrap_or((0, 0.0));
        place_absent(&mut copies, &memory::tabulate(absent.len(), nearest)?)?;
        let distances = Distances::Listed(Arc::new(lists), Arc::new(absent));
        Ok(Self { copies: Arc::new(copies), distances })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.copies.rows
    }

    /// Whether the neighbour lists come from an approximate search.
    pub fn is_approximate(&self) -> bool {
        self.points().is_ok_and(Searcher::is_approximate)
    }

    /// These rows, under an approximate search if lists of `k` would need a costly exact one.
    pub(crate) fn with_cheap_lists(&self, k: usize, job: &Job) -> Result<Self> {
        let mut data = self.clone();
        if let Distances::Measured(points, _) = &mut data.distances
            && !points.has_cheap_lists(k, job)?
        {
            let options = Options { search: Search::Approximate, ..points.exact_options() };
            *points = Searcher::new(
                points.subset(&memory::select(points.len(), |_| true)?, job)?,
                options,
                job,
            )?;
        }
        Ok(data)
    }

    /// See [`Space::detach`].
    pub fn detach(&self) -> Data<'static> {
        let distances = match &self.distances {
            Distances::Measured(points, absent) => {
                Distances::Measured(points.detach(), absent.as_ref().map(Space::detach))
            }
            Distances::Listed(lists, absent) => Distances::Listed(lists.clone(), absent.clone()),
        };
        Data { copies: self.copies.clone(), distances }
    }

    /// See [`Space::attach`]. A sparse graph borrows nothing.
    pub fn attach<'b>(&self, input: Values<'b>) -> Result<Data<'b>> {
        let mut data: Data<'b> = self.detach();
        if let Distances::Measured(points, absent) = &mut data.distances {
            *points = points.attach(input)?;
            *absent = absent.as_ref().map(|space| space.attach(input)).transpose()?;
        }
        Ok(data)
    }

    /// The distinct points. A point's index there is its number.
    pub(crate) fn points(&self) -> Result<&Searcher<'a>> {
        match &self.distances {
            Distances::Measured(points, _) => Ok(points),
            Distances::Listed(..) => Err(Error::Invalid(
                "only AutoPeaks takes a sparse graph; this needs all the distances".into(),
            )),
        }
    }

    /// Like [`Data::points`], for the methods whose definition has no weights.
    pub(crate) fn unweighted_points(&self) -> Result<&Searcher<'a>> {
        require!(self.copies.row_weights.is_empty(), "only AutoPeaks and DPC take weights");
        self.points()
    }

    /// Lists of the distinct points. A space gives at least `k` entries, or all its points.
    pub(crate) fn lists(&self, k: usize, job: &Job) -> Result<Arc<Neighbors>> {
        match &self.distances {
            Distances::Measured(points, _) => points.neighbors(k, job),
            Distances::Listed(lists, _) => Ok(lists.clone()),
        }
    }

    /// Refuses a result of this length if it belongs to other rows.
    pub(crate) fn check_rows(&self, len: usize) -> Result<()> {
        require!(len == self.rows(), "the fit has {len} rows, but the data has {}", self.rows());
        Ok(())
    }

    /// The point of each of these rows; `what` names them in errors.
    pub(crate) fn points_of(&self, rows: &[u32], what: &str) -> Result<Vec<u32>> {
        let n = self.rows();
        let stray = rows.iter().find(|&&row| row as usize >= n);
        require!(stray.is_none(), "{what} holds {}, but there are {n} points", stray.unwrap_or(&0));
        memory::tabulate(rows.len(), |i| self.copies.points.item(rows[i] as usize) as u32)
    }
}

fn place_absent(copies: &mut Copies, nearest: &[(u32, f64)]) -> Result<()> {
    for (&row, &(point, _)) in copies.absent.iter().zip(nearest) {
        copies.points.item_of[row as usize] = point;
    }
    copies.absent_distances = memory::tabulate(nearest.len(), |i| nearest[i].1)?;
    Ok(())
}
