//! The decision graph of density-peak methods, its most prominent points, and labels along it.

mod parents;
mod peaks;
mod prominence;

pub(crate) use parents::{follow_parents, seed_labels};
pub use peaks::Peaks;
pub(crate) use peaks::density_order;
pub(crate) use prominence::{best_of_each, most_prominent, ranked};
