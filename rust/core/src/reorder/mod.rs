//! YACARE (Descamps et al., "Clustering data by reordering them", 2025), stage by stage.
//!
//! A nearest-neighbour [`chain`] orders the points, and a [`stencil`] slid along it finds where
//! one cluster ends. No stage builds the reordered matrix.

mod band;
mod chain;
mod clusters;
mod expand;
mod moments;
mod runs;
mod starts;
mod stencil;

pub use chain::{chain, list_length};
pub use clusters::{Between, between};
pub use expand::{Cores, medoid};
pub use runs::Sweep;
pub use starts::start_integrals;
pub use stencil::stencil;
