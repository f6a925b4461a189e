//! YACARE (Descamps et al., "Clustering data by reordering them", 2025).
//!
//! A nearest-neighbour [`chain`] orders the points, and a [`stencil`] slid along it finds where
//! one cluster ends. No stage builds the reordered matrix.

mod band;
mod chain;
mod clusters;
mod cut;
mod expand;
mod fit;
mod kept;
mod limits;
mod line;
mod merge;
mod moments;
mod params;
mod runs;
mod starts;
mod stencil;

pub use chain::chain;
pub use clusters::{Between, between};
pub use cut::Outcome;
pub use fit::{Fit, best_start, fit, starts};
pub use limits::Limits;
pub use params::{Criterion, Cut, Merge, MergeOrder, Params, Starts};
pub use stencil::stencil;
