//! What every method returns, and how a size of cluster is given.

/// A label for each row, and a centre for each cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clustering {
    /// Each row's cluster, or [`NONE`](crate::NONE) for noise.
    pub labels: Vec<u32>,
    /// The row at the centre of each cluster.
    pub centers: Vec<u32>,
}

/// A number of rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    /// This many.
    Count(usize),
    /// This share of all, rounded up.
    Share(f64),
}

impl Size {
    pub(crate) fn of(self, total: f64) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Share(share) => share_of(total, share).ceil() as usize,
        }
    }
}

/// 5,400 * 0.01 must count as 54, whichever way the floats round.
pub(crate) fn share_of(total: f64, share: f64) -> f64 {
    (total * share * 1e6).round() / 1e6
}
