//! Choosing centres on a decision graph, for DPC, INSDPC and DPCTF.

use crate::decision::{Peaks, best_of_each, most_prominent, ranked};
use crate::error::require;
use crate::graph::Data;
use crate::guide::Guide;
use crate::{Job, Result, memory};

/// How the centres are chosen. Unless they are given, they rank by density times delta.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Centers {
    /// The first in each of AutoPeaks' clusters.
    #[default]
    Auto,
    /// The first so many.
    Count(usize),
    /// These rows.
    Given(Vec<u32>),
    /// All that reach both.
    Thresholds {
        /// The least density.
        density: f64,
        /// The least delta.
        delta: f64,
    },
}

impl Centers {
    /// The length of the neighbour lists that the choice needs.
    pub(crate) fn list_length(&self) -> usize {
        if *self == Self::Auto { Guide::LIST_LENGTH } else { 0 }
    }

    pub(crate) fn choose(
        &self,
        data: &Data,
        peaks: &Peaks,
        guide: &Guide,
        job: &Job,
    ) -> Result<Vec<u32>> {
        peaks.check(data)?;
        let copies = &data.copies;
        match *self {
            Self::Auto => best_of_each(peaks, copies, &guide.of(data, job)?.with_noise),
            Self::Count(count) => most_prominent(peaks, copies, count),
            Self::Given(ref rows) => {
                data.points_of(rows, "centers")?;
                for &row in rows.iter().filter(|&&row| !peaks.may_lead(copies, row as usize)) {
                    let parent = peaks.parent[row as usize];
                    require!(
                        copies.has_weight(row as usize),
                        "centers holds {row}, whose weight is zero"
                    );
                    require!(
                        false,
                        "centers holds {row}, a duplicate of point {parent}; use that one"
                    );
                }
                memory::copy(rows)
            }
            Self::Thresholds { density, delta } => {
                let passes =
                    |row: usize| peaks.density[row] >= density && peaks.delta[row] >= delta;
                let rows =
                    memory::select(data.rows(), |row| passes(row) && peaks.may_lead(copies, row))?;
                let most = |values: &[f64]| values.iter().copied().fold(0.0, f64::max) as f32;
                require!(
                    !rows.is_empty(),
                    "min_density={density} and min_delta={delta} select no centre: density reaches {:?} and delta {:?}",
                    most(&peaks.density),
                    most(&peaks.delta)
                );
                Ok(ranked(peaks, rows))
            }
        }
    }
}
