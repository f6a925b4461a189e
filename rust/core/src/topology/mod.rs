//! The stages of DPCTF: a radius graph, walks and smoothing on it, and fuzzy c-means.

mod cmeans;
mod graph;
mod smoothing;

pub use cmeans::{CMeans, memberships};
pub use graph::Graph;
pub use smoothing::{MODES, Modes};
