//! The metrics, each with its own settings.

/// How to measure the distance between two rows.
#[derive(Debug, Clone, PartialEq)]
pub enum Metric {
    /// The root of the summed squared differences.
    Euclidean {
        /// Each column's period, or 0 for none. May be empty.
        periods: Vec<f64>,
    },
    /// The summed absolute differences.
    Manhattan {
        /// Each column's period, or 0 for none. May be empty.
        periods: Vec<f64>,
    },
    /// One minus the cosine of the angle.
    Cosine,
    /// One minus Pearson's correlation.
    Correlation,
    /// The angle between two places, each a latitude and a longitude in radians.
    Haversine,
    /// Among the columns in which either row is not zero, the share in which only one is not.
    Jaccard,
    /// The share of bits that differ.
    Hamming,
    /// Root-mean-square deviation of x, y, z triples after the best translation and rotation.
    Rmsd {
        /// Each atom's weight. If empty, all weigh the same.
        atom_weights: Vec<f64>,
    },
}

impl Metric {
    /// The Euclidean distance without periods.
    pub const EUCLIDEAN: Self = Self::Euclidean { periods: Vec::new() };
}
