//! Searches. Callers ask once; a kd-tree, a tiled scan or, if they allow it, cells answer.

mod cells;
mod collect;
mod exact;
mod inverted;
mod lists;
mod neighbors;
mod scan;
mod screen;
mod searcher;
mod sums;
mod tree;
mod tree_neighbors;
mod unvisited;
mod waiting;

pub(crate) use collect::{Closest, Collector, Hit, Nearest, Shortlist};
pub use exact::{Backend, Exact};
pub(crate) use lists::Neighbors;
pub(crate) use scan::Queries;
pub use searcher::{Options, Search, Searcher};
pub(crate) use sums::Term;
pub(crate) use tree::Priorities;
pub(crate) use unvisited::Unvisited;
pub(crate) use waiting::TEAM;
