//! Density-peak methods: densities, the decision graph, centres and assignment.

mod centers;
mod cutoff;
mod decision;
mod dpc;
mod graph_cut;
mod ins;
mod vote;

pub use centers::{follow_parents, top_centers};
pub use cutoff::distance_with_neighbors;
pub use decision::Peaks;
pub use dpc::{Kernel, dpc, halo};
pub use graph_cut::normalized_cut;
pub use ins::{Ins, ins_similarity, shared_neighbors};
