//! The `rhodelta._core` module: borrows arrays, releases the GIL and maps errors.

#[cfg(target_os = "linux")]
mod allocator;
mod arrays;
mod autopeaks;
mod peaks;
mod reorder;
mod runner;
mod space;
mod topology;

use pyo3::prelude::*;

/// The compiled engine. Private: use the names in `rhodelta`.
#[pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::autopeaks::{
        cluster_tree, cluster_tree_of_graph, cut_tree, label_layers, tree_children, tuned_constants,
    };
    #[pymodule_export]
    use crate::peaks::{
        Ins, best_of_each, distance_with_neighbors, dpc, follow_parents, halo, ins_similarity,
        shared_neighbors, top_centers,
    };
    #[pymodule_export]
    use crate::reorder::{
        Cores, agreement_scores, between, chain, list_length, medoid, start_integrals, stencil,
        variance_scores,
    };
    #[pymodule_export]
    use crate::runner::{Runner, available_cores, instruction_set};
    #[pymodule_export]
    use crate::space::{Neighbors, Space};
    #[pymodule_export]
    use crate::topology::{Graph, memberships};
    #[pymodule_export]
    const TREE_NEIGHBORS: usize = rhodelta_core::autopeaks::Constants::TUNED.graph().list_length();
    #[pymodule_export]
    const MOST_LAYERS: usize = rhodelta_core::autopeaks::MOST_LAYERS;
    #[pymodule_export]
    const DIAGONAL_ROUNDING: f64 = rhodelta_core::DIAGONAL_ROUNDING;
}
