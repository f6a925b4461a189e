//! Exact searches. Callers ask once; a kd-tree or a tiled scan answers.

mod collect;
mod neighbors;
mod plan;
mod scan;
mod screen;
mod sums;
mod tree;
mod tree_neighbors;
mod unvisited;
mod waiting;

pub(crate) use collect::{Closest, Collector, Hit, Nearest, Queries};
pub use neighbors::Neighbors;
pub use plan::Backend;
pub(crate) use plan::Indexes;
pub(crate) use sums::Weight;
pub(crate) use tree::Levels;
pub(crate) use unvisited::{TEAM, Unvisited};
