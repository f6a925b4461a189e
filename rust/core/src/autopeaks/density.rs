//! Each node's density at two scales.

use super::ball::{Ball, cell_size};
use super::constants::Constants;
use super::weight_field::weight_field;
use super::weights::Weights;
use crate::graph::NeighborGraph;
use crate::{Job, Result, memory};

/// The steps of a smooth log density in each unit.
const STEPS: f64 = (1u64 << 30) as f64;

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
        let crowding = weight_field(graph, job)?;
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
