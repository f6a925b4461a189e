//! The input as the methods see it: its distinct points, their weights and their neighbours.
//!
//! This is the only place that knows about copies. A *row* is one of the input, a *point* is a
//! distinct row, and a *node* of the [`NeighborGraph`] is a point or a tight set of points.

mod copies;
mod data;
mod neighbor_graph;
mod new_points;
mod nodes;
mod repeated;
mod settings;
mod sparse;
mod ties;
mod tight;

pub(crate) use copies::{Copies, RowMap, usual_count};
pub use data::Data;
pub(crate) use neighbor_graph::{NeighborGraph, Piles};
pub use new_points::NewPoints;
pub(crate) use new_points::require_measured;
pub(crate) use repeated::Repeated;
pub(crate) use settings::{Settings, TIE};
