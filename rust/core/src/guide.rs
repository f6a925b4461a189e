//! AutoPeaks' clusters, from which the other methods take their defaults.

use std::sync::{Arc, OnceLock};

use crate::autopeaks::{self, Constants, Level};
use crate::graph::Data;
use crate::{Job, NONE, Result, memory};

/// AutoPeaks' default clusters of one [`Data`], found on first use.
#[derive(Clone, Default)]
pub struct Guide(OnceLock<Arc<Natural>>);

pub(crate) struct Natural {
    pub fit: autopeaks::Fit,
    /// Each row's cluster.
    pub clusters: Vec<u32>,
    /// The same, with [`NONE`] for noise.
    pub with_noise: Vec<u32>,
}

impl Guide {
    /// The length of the neighbour lists that it needs.
    pub(crate) const LIST_LENGTH: usize = Constants::TUNED.list_length();

    pub(crate) fn of(&self, data: &Data, job: &Job) -> Result<&Natural> {
        let natural = crate::built(&self.0, || {
            let fit = autopeaks::fit_tree(
                &data.with_cheap_lists(Self::LIST_LENGTH, job)?,
                &Constants::TUNED,
                job,
            )?;
            let cut = autopeaks::Cut { level: Level::Default, min_size: None, noise: false };
            let (clusters, tree) = (fit.cut(data, &cut, job)?.labels, &fit.tree);
            let label = |row: usize| {
                if tree.is_noise(row, tree.default_layer) { NONE } else { clusters[row] }
            };
            Ok(Arc::new(Natural {
                with_noise: memory::tabulate(clusters.len(), label)?,
                clusters,
                fit,
            }))
        })?;
        data.check_rows(natural.clusters.len())?;
        Ok(natural)
    }
}
