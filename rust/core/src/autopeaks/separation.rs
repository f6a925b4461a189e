//! How well two groups are separated, and how sure that is.

use std::f64::consts::LN_2;

use super::constants::Constants;
use super::summary::{Border, Group, joint_size};
use crate::graph::NeighborGraph;

/// The height of a merge whose separation is not supported lies below this, and others above.
pub(super) const SUPPORTED: f64 = 1.0;

pub(super) struct Criteria<'a> {
    constants: &'a Constants,
    dimension: f64,
    log_dimension: f64,
    mass: f64,
    log_mass: f64,
    /// Evidence that falls short of chance by less than this still supports some separation.
    pub slack: f64,
    /// Short lists show more gaps by chance, which this takes from the evidence.
    doubt: f64,
    /// Makes a separation relative to the whole data, above all in many dimensions.
    whole: f64,
}

impl<'a> Criteria<'a> {
    pub fn new(graph: &NeighborGraph, mass: f64, dimension: f64, constants: &'a Constants) -> Self {
        let slack = constants.margin * dimension.ln_1p();
        // A sparse matrix's lists can be shorter than the number of its points would call for.
        let listed = graph.usual_length().max(1.0);
        let shortfall = (graph.width as f64 / listed).max(1.0).ln();
        let doubt = ((constants.neighbors / listed).ln().powi(3) + shortfall) / 2.0;
        let whole = (constants.size - 1.0) * ((1.0 - dimension.powi(-2)) * mass.ln() - LN_2);
        Self {
            constants,
            dimension,
            log_dimension: dimension.ln(),
            mass,
            log_mass: mass.ln(),
            slack,
            doubt,
            whole,
        }
    }

    /// The evidence beyond which two groups are different clusters, however small they are.
    pub fn certain(&self) -> f64 {
        2.0 * self.constants.margin * self.log_dimension
    }

    /// The log of size over border weight, raised by a dip in density.
    #[inline]
    pub fn separation(&self, a: &Group, b: &Group, border: &Border) -> f64 {
        let Constants { size, dip, .. } = *self.constants;
        let joint = joint_size(a.mass + a.leak, b.mass + b.leak);
        let fall = dip * depth(a, b, border) + (a.fine().min(b.fine()) - border.fine()) / 2.0;
        size * joint.ln() - (border.cut + self.constants.faintest_cut()).ln()
            + fall / self.dimension
            - self.whole
    }

    /// How far the stronger of two tests exceeds what chance gives in structureless data.
    #[inline]
    pub fn evidence(&self, a: &Group, b: &Group, border: &Border) -> f64 {
        let c = self.constants;
        // In many dimensions a hub's followers leak in all directions, so each border looks thin.
        let leaks = |g: &Group| g.leak >= c.leak * g.volume * (1.0 - g.mass / self.mass);
        if leaks(a) || leaks(b) {
            return f64::NEG_INFINITY;
        }
        let dimension_gain = c.dimension_gain * self.log_dimension;
        // The border is sparser than the two groups. A step beyond `noise` leads to background.
        let inside = a.fine().min(b.fine()) + (a.fine() - b.fine()).abs().min(c.noise) / 2.0;
        let gap = inside - border.fine() + c.gap_size * a.mass.min(b.mass).ln()
            - c.gap_chance * self.log_mass;
        // The border is lighter than a cut through either group, and lies in a valley.
        let neck = c.width * a.log_width().min(b.log_width())
            - (border.cut + c.faintest_cut()).ln()
            + c.dip * depth(a, b, border)
            - c.neck_chance * self.log_mass;
        (gap + dimension_gain).max((neck + dimension_gain) / 2.0) - self.doubt
    }

    /// The height at which two groups merge: their separation, as far as the evidence supports it.
    #[inline]
    pub fn height(&self, a: &Group, b: &Group, border: &Border) -> f64 {
        let separation = self.separation(a, b, border);
        if separation > 0.0 {
            let support = self.constants.support * (self.evidence(a, b, border) + self.slack);
            if support > 0.0 {
                return SUPPORTED + separation.min(support);
            }
        }
        // Rises from 0 to 1, and keeps large separations apart.
        0.5 + 0.5 * separation / (1.0 + separation.abs())
    }
}

/// The fall in log density from the lower peak to the border.
#[inline]
fn depth(a: &Group, b: &Group, border: &Border) -> f64 {
    (a.peak.min(b.peak) - border.saddle).max(0.0)
}
