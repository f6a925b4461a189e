//! Density-peak methods: densities, the decision graph, centres and assignment.

mod bridges;
mod centers;
mod cutoff;
mod decision;
mod dpc;
mod ins;
mod vote;

pub use centers::{best_of_each, follow_links, follow_parents, top_centers};
pub use cutoff::distance_with_neighbors;
pub use decision::Peaks;
pub(crate) use decision::density_order;
pub use dpc::{Kernel, dpc, halo};
pub use ins::{Ins, ins_similarity, shared_neighbors};
