//! The intrinsic dimension, and each node's density at two scales.

use rayon::prelude::*;

use super::Constants;
use super::weights::Weights;
use crate::graph::NeighborGraph;
use crate::{Job, Result, memory};

/// Distances that all tie would make the dimension infinite.
const HIGHEST_DIMENSION: f64 = 200.0;

/// The steps of a smooth log density in each unit.
const STEPS: f64 = (1u64 << 30) as f64;

/// The nearest neighbours of a node that add up to some mass.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    /// Their mean distance; zero without neighbours.
    pub radius: f64,
    /// The distance of the farthest.
    pub reach: f64,
    /// Their mass, and the node's own.
    mass: f64,
}

impl Ball {
    #[inline(always)]
    pub fn around(graph: &NeighborGraph, node: usize, mass: usize) -> Self {
        let lengths = graph.lengths(node);
        let (mut total, mut held, mut reach) = (0.0, 0.0, 0.0);
        if graph.has_masses() {
            for (&other, &length) in graph.targets(node).iter().zip(lengths) {
                let part = graph.mass(other as usize).min(mass as f64 - held);
                if part > 0.0 {
                    (total, held, reach) = (total + part * length, held + part, length);
                }
            }
        } else if let lengths @ [.., last] = &lengths[..mass.min(lengths.len())] {
            (total, held, reach) = (lengths.iter().sum(), lengths.len() as f64, *last);
        }
        Self { radius: total / held.max(1.0), reach, mass: held + graph.mass(node) }
    }
}

/// On a lattice, the distance within which a node has twice `near` others, or fewer if it is
/// small; elsewhere zero. No edge this short spans a gap, even if columns have different steps.
#[inline(always)]
pub(super) fn cell_size(graph: &NeighborGraph, node: usize, constants: &Constants) -> f64 {
    let counted = if graph.has_masses() {
        (2 * constants.near as usize).min((graph.len() / 2).isqrt())
    } else {
        0
    };
    graph.lengths(node).iter().take(counted).next_back().copied().unwrap_or(0.0)
}

/// A sum over all nodes of values from 0 to 1000, in whole ticks so that its order is free.
pub(super) fn total(graph: &NeighborGraph, value: impl Fn(usize) -> f64 + Sync) -> f64 {
    const TICKS: f64 = (1u64 << 40) as f64;
    let nodes = (0..graph.len()).into_par_iter().with_min_len(memory::GRAIN);
    nodes.map(|node| u128::from((value(node) * TICKS) as u64)).sum::<u128>() as f64 / TICKS
}

/// In `D` dimensions, the mean neighbour lies `D / (D + 1)` of the way to the last.
pub(super) fn dimension(graph: &NeighborGraph) -> f64 {
    let inner = |node: usize| match graph.lengths(node) {
        [inner @ .., last] => inner.iter().sum::<f64>() / last,
        [] => 0.0,
    };
    let count = total(graph, |node| graph.lengths(node).len().saturating_sub(1) as f64);
    let share = total(graph, inner) / count.max(1.0);
    (share / (1.0 - share).max(0.0)).clamp(1.0, HIGHEST_DIMENSION)
}

/// Log densities, by node.
pub(super) struct Density {
    pub dimension: f64,
    /// From the whole list.
    pub raw: Vec<f64>,
    /// The mean of `raw` and of its weighted mean over the neighbours.
    pub smooth: Vec<f64>,
    /// From the few nearest: the log density, and the log length from which an edge is sparser.
    fine: Vec<(f64, f64)>,
}

impl Density {
    pub fn new(
        graph: &NeighborGraph,
        balls: Vec<Ball>,
        weights: &Weights,
        dimension: f64,
        constants: &Constants,
        job: &Job,
    ) -> Result<Self> {
        let n = graph.len();
        // Copies that are no evidence still raise the density. Their logs keep one pile from ruling.
        let repeated = if graph.has_copies() && !graph.has_masses() { n } else { 0 };
        let logs = memory::tabulate(repeated, |node| f64::from(graph.copies(node)).ln())?;
        let crowding = memory::tabulate(repeated, |node| {
            let listed = graph.targets(node).iter().map(|&other| logs[other as usize]);
            (logs[node] + listed.sum::<f64>()) / (graph.targets(node).len() + 1) as f64
        })?;
        // A node without neighbours is as sparse as any.
        let widest = balls.iter().fold(0.0, |widest, ball| ball.radius.max(widest));
        let measure = |node: usize, ball: Ball, full: usize| {
            let radius = [ball.radius, widest, 1.0].into_iter().find(|&r| r > 0.0).unwrap_or(1.0);
            let share = ball.mass / (full + 1) as f64;
            let mass = if share == 1.0 { 0.0 } else { share.ln() };
            let log_radius = radius.ln();
            (mass + crowding.get(node).unwrap_or(&0.0) - dimension * log_radius, log_radius)
        };
        let raw = memory::tabulate(n, |node| measure(node, balls[node], graph.width).0)?;
        drop(balls);
        let near = constants.near as usize;
        let fine = memory::tabulate(n, |node| {
            let (density, log_radius) = measure(node, Ball::around(graph, node, near), near);
            match cell_size(graph, node, constants) {
                0.0 => (density, log_radius),
                size => (density, log_radius.max(size.ln())),
            }
        })?;
        job.check()?;
        let smooth = memory::tabulate(n, |node| {
            let (mut excess, mut total) = (0.0, f64::MIN_POSITIVE);
            for (&other, &weight) in graph.targets(node).iter().zip(weights.of(node)) {
                excess += f64::from(weight) * (raw[other as usize] - raw[node]);
                total += f64::from(weight);
            }
            // Rounded, so that densities which are equal on paper tie.
            let smooth = raw[node] + excess / total / (1.0 + graph.mass(node));
            (smooth * STEPS).round_ties_even() / STEPS
        })?;
        Ok(Self { dimension, raw, smooth, fine })
    }

    #[inline(always)]
    pub fn fine(&self, node: usize) -> f64 {
        self.fine[node].0
    }

    /// The fine density along an edge: that of its sparser end, and lower still if it is long.
    #[inline(always)]
    pub fn along(&self, ends: [usize; 2], length: f64) -> f64 {
        let log_length = length.ln();
        let [a, b] = ends.map(|node| {
            let (density, log_radius) = self.fine[node];
            density - self.dimension * (log_length - log_radius).max(0.0)
        });
        a.min(b)
    }

    /// The smooth density as one over a distance, which is finite in any dimension.
    pub fn inverse_radius(&self, node: usize) -> f64 {
        (self.smooth[node] / self.dimension).exp().min(f64::MAX)
    }
}
