//! A space with its way of searching, and the neighbour lists found so far.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cells::Cells;
use super::collect::Collector;
use super::exact::{Backend, Exact, cost_of_scan};
use super::lists::Neighbors;
use super::scan::Queries;
use super::tree::Priorities;
use crate::{Job, Result, Space, Values, memory};

/// An exact search is cheap below this many cycles in all, which is a second or two.
const CHEAP: f64 = 1.5e10;
/// Or below this many for each point, which the cells would not beat by much.
const CHEAP_FOR_EACH: f64 = 40_000.0;
/// Or for each value, since the cells read every one many times.
const CHEAP_FOR_VALUE: f64 = 200.0;
/// With more columns, a trial of the tree would cost a good part of the approximate search.
const TREE_COLUMNS: usize = 32;
/// So few queries are searched exactly, if they see only some of the points.
const FEW_QUERIES: usize = 256;

/// Whether neighbour lists may miss a few entries. Their distances are exact in any case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Search {
    /// They may not.
    #[default]
    Exact,
    /// They may, unless an exact search is cheap.
    Auto,
    /// They may, unless an exact search is cheaper.
    Approximate,
}

/// How to search.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Whether lists may miss.
    pub search: Search,
    /// How an exact search is done. Results do not depend on it.
    pub backend: Backend,
}

/// Answers searches in a [`Space`], and keeps what it builds for them.
#[derive(Clone)]
pub struct Searcher<'a> {
    exact: Exact<'a>,
    cells: Option<Arc<Cells>>,
    lists: Arc<Mutex<Option<Arc<Neighbors>>>>,
}

impl<'a> Deref for Searcher<'a> {
    type Target = Exact<'a>;

    #[inline(always)]
    fn deref(&self) -> &Exact<'a> {
        &self.exact
    }
}

fn is_cheap(cost: f64, space: &Space) -> bool {
    let for_each = CHEAP_FOR_EACH.max(CHEAP_FOR_VALUE * space.columns() as f64);
    // Without coordinates there are no cells, and so no cheaper way.
    space.reader().is_none() || cost < CHEAP.max(for_each * space.len() as f64)
}

impl<'a> Searcher<'a> {
    /// Stores the points in the order that suits the search.
    pub fn new(space: Space<'a>, Options { search, backend }: Options, job: &Job) -> Result<Self> {
        let with = |exact: Exact<'a>, cells: Option<Cells>| Self {
            exact,
            cells: cells.map(Arc::new),
            lists: Arc::default(),
        };
        let (cost, is_narrow) = (cost_of_scan(&space), space.columns() <= TREE_COLUMNS);
        if search == Search::Exact || search == Search::Auto && is_cheap(cost, &space) {
            return Ok(with(Exact::new(space.in_tree_order(job)?, backend), None));
        }
        if is_narrow {
            // The choice must not depend on the back end.
            let exact = Exact::new(space.clone().in_tree_order(job)?, Backend::Auto);
            let by_tree = exact.cost_of_neighbors(job)?;
            let suffices = match search {
                Search::Approximate => {
                    by_tree < CHEAP_FOR_EACH / 4.0 * space.len() as f64 && by_tree < cost
                }
                Search::Auto | Search::Exact => is_cheap(by_tree, &space),
            };
            if suffices {
                return Ok(with(
                    if backend == Backend::Auto { exact } else { Exact::new(exact.space, backend) },
                    None,
                ));
            }
        }
        Ok(match Cells::new(&space, job)? {
            Some((cells, arranged)) => with(Exact::new(arranged, backend), Some(cells)),
            None => with(Exact::new(space.in_tree_order(job)?, backend), None),
        })
    }

    /// Whether searches for near points may miss some. Asking for lists can turn this off.
    pub fn is_approximate(&self) -> bool {
        self.cells().is_some()
    }

    pub(super) fn cells(&self) -> Option<&Cells> {
        self.cells.as_deref().filter(|cells| cells.are_useful())
    }

    /// Whether lists of `k` are at hand, or take no costly exact search.
    pub(crate) fn has_cheap_lists(&self, k: usize, job: &Job) -> Result<bool> {
        let are_kept = self.kept_lists().as_ref().is_some_and(|lists| lists.k >= k.min(self.len()));
        if are_kept || self.cells.is_some() || is_cheap(cost_of_scan(self), self) {
            return Ok(true);
        }
        Ok(is_cheap(Exact::new(self.space.clone(), Backend::Auto).cost_of_neighbors(job)?, self))
    }

    pub(crate) fn exact_options(&self) -> Options {
        Options { search: Search::Exact, backend: self.indexes.backend }
    }

    /// A searcher of the same kind in another space.
    pub(crate) fn in_space<'b>(&self, space: Space<'b>, job: &Job) -> Result<Searcher<'b>> {
        let search = if self.is_approximate() { Search::Approximate } else { Search::Exact };
        Searcher::new(space, Options { search, ..self.exact_options() }, job)
    }

    /// Stores queries in the order that suits this searcher.
    pub(crate) fn arrange_queries<'b>(&self, queries: Space<'b>, job: &Job) -> Result<Space<'b>> {
        if self.is_approximate() { Ok(queries) } else { queries.in_tree_order(job) }
    }

    /// See [`Space::detach`].
    pub fn detach(&self) -> Searcher<'static> {
        self.over(self.space.detach())
    }

    /// See [`Space::attach`].
    pub fn attach<'b>(&self, input: Values<'b>) -> Result<Searcher<'b>> {
        Ok(self.over(self.space.attach(input)?))
    }

    fn over<'b>(&self, space: Space<'b>) -> Searcher<'b> {
        let exact = Exact { space, indexes: self.indexes.clone() };
        Searcher { exact, cells: self.cells.clone(), lists: self.lists.clone() }
    }

    /// The longest neighbour lists found so far.
    pub(crate) fn kept_lists(&self) -> MutexGuard<'_, Option<Arc<Neighbors>>> {
        self.lists.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Offers each collector every point that it could want. There is one for each query.
    pub(crate) fn search<C: Collector>(
        &self,
        stage: &'static str,
        queries: Queries,
        priorities: Option<&Priorities>,
        collectors: &mut [C],
        job: &Job,
    ) -> Result<()> {
        let is_few = priorities.is_some() && collectors.len() <= FEW_QUERIES;
        let (Some(cells), Some(wanted), false) =
            (self.cells(), collectors.first().and_then(C::wanted), is_few)
        else {
            return self.search_exactly(stage, queries, priorities, collectors, job);
        };
        let is_open = cells.offer(self, queries, wanted, priorities, collectors, job)?;
        let open = memory::select(is_open.len(), |query| is_open[query])?;
        let positions = &memory::gather(queries.positions, &open)?;
        let mut rest = memory::with_capacity(open.len())?;
        rest.extend(
            collectors
                .iter_mut()
                .zip(is_open)
                .filter_map(|(collector, is_open)| is_open.then_some(collector)),
        );
        self.search_exactly(stage, Queries { positions, ..queries }, priorities, &mut rest, job)
    }

    /// Searches on behalf of some of this space's own points.
    pub(crate) fn search_from<C: Collector>(
        &self,
        stage: &'static str,
        positions: &[u32],
        priorities: Option<&Priorities>,
        collectors: &mut [C],
        job: &Job,
    ) -> Result<()> {
        self.search(stage, Queries { space: self, positions }, priorities, collectors, job)
    }
}
