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
