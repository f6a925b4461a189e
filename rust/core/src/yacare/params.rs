//! The parameters of a fit and of a cut.

use crate::Size;

/// The parameters of a fit.
#[derive(Debug, Clone, Default)]
pub struct Params {
    /// The stencil's size as a share of the rows. By default 1%, but at least 8 points.
    pub stencil: Option<f64>,
    /// The starts of the chain to try.
    pub starts: Starts,
}

/// The starts of the chain to try.
#[derive(Debug, Clone, Default)]
pub enum Starts {
    /// All up to 2,000 points, and else 16 even ones.
    #[default]
    Auto,
    /// This many, evenly spread, or all if there are fewer.
    Even(usize),
    /// These rows.
    Rows(Vec<u32>),
    /// The medoids of the first ordering's large runs.
    Medoids,
}

/// The score that picks the cut-off on Δd.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    /// How well the runs recover AutoPeaks' clusters.
    Agreement,
    /// The sum over the runs of size / σ².
    SizeOverVariance,
    /// The sum over the runs of 1 / σ².
    InverseVariance,
}

/// Which runs make one cluster.
#[derive(Debug, Clone, PartialEq)]
pub enum Merge {
    /// Those that lie mostly in the same cluster of AutoPeaks.
    Auto,
    /// The paper's rule, with its α.
    Spread(f64, MergeOrder),
    /// These groups of numbers of runs. Any other run stays apart.
    Groups(Vec<Vec<u32>>),
}

/// Which runs gather their neighbours first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergeOrder {
    /// Those with the most neighbours.
    MostNeighbors,
    /// Those with the fewest.
    FewestNeighbors,
    /// The shortest.
    Smallest,
    /// The longest.
    Largest,
}

/// The parameters of a cut.
#[derive(Debug, Clone)]
pub struct Cut {
    /// The shortest run. By default 2%, but at least 5 points, and less if a cluster is small.
    pub min_size: Option<Size>,
    /// The score of a cut-off.
    pub criterion: Criterion,
    /// A cut-off to use instead of the best.
    pub cutoff: Option<f64>,
    /// The lowest share of Δd's range, in which no cut-off is tried.
    pub cutoff_floor: f64,
    /// Which runs make one cluster.
    pub merge: Merge,
    /// The paper's β. Without it, no noise joins a cluster.
    pub expand: Option<f64>,
}

impl Default for Cut {
    fn default() -> Self {
        Self {
            min_size: None,
            criterion: Criterion::Agreement,
            cutoff: None,
            cutoff_floor: 0.0,
            merge: Merge::Auto,
            expand: Some(1.0),
        }
    }
}
