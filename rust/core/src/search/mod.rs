//! Exact searches. Callers ask once; a kd-tree or a tiled scan answers.

mod collect;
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
pub(crate) use lists::Neighbors;
pub(crate) use scan::Queries;
pub use searcher::{Backend, Searcher};
pub(crate) use sums::Term;
pub(crate) use tree::Priorities;
pub(crate) use unvisited::Unvisited;
pub(crate) use waiting::TEAM;
