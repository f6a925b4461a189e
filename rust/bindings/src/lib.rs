//! The `rhodelta._core` module: borrows arrays, releases the GIL and maps errors.

#[cfg(target_os = "linux")]
mod allocator;
mod arrays;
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
    use crate::peaks::{
        Ins, distance_with_neighbors, dpc, follow_parents, halo, ins_similarity, normalized_cut,
        shared_neighbors, top_centers,
    };
    #[pymodule_export]
    use crate::reorder::{
        between, chain, cutoff_scores, expand, list_length, medoid, start_integrals, stencil,
    };
    #[pymodule_export]
    use crate::runner::{Runner, available_cores, instruction_set};
    #[pymodule_export]
    use crate::space::{Neighbors, Space};
    #[pymodule_export]
    use crate::topology::{Graph, memberships};
}
