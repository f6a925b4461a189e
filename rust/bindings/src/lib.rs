//! The `rhodelta._core` module: borrows arrays, releases the GIL and maps errors.

#[cfg(target_os = "linux")]
mod allocator;
mod arrays;
mod autopeaks;
mod common;
mod data;
mod dpc;
mod dpctf;
mod insdpc;
mod runner;
mod space;
mod yacare;

use pyo3::prelude::*;

/// The compiled engine. Private: use the names in `rhodelta`.
#[pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::{
        autopeaks::{AutoPeaks, tuned_constants},
        data::Data,
        dpc::Dpc,
        dpctf::{Dpctf, Graph},
        insdpc::Insdpc,
        runner::{Runner, available_cores, instruction_set, panic_with},
        space::Space,
        yacare::Yacare,
    };
    #[pymodule_export]
    const TREE_NEIGHBORS: usize = rhodelta_core::autopeaks::Constants::TUNED.list_length();
    #[pymodule_export]
    const MOST_LAYERS: usize = rhodelta_core::autopeaks::MOST_LAYERS;
    #[pymodule_export]
    const DIAGONAL_ROUNDING: f64 = rhodelta_core::DIAGONAL_ROUNDING;
}
