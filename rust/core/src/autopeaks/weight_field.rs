//! The part of the density that comes from copies and the caller's weights.

use super::ball::total;
use crate::graph::NeighborGraph;
use crate::{Job, Result, memory};

/// The rounds of smoothing for each unit of variance in the log weights, and the most in all.
const SMOOTHING: f64 = 4.0;
const MOST_ROUNDS: f64 = 8.0;

/// By node, what copies and weights that are no evidence add to the log density; or empty.
///
/// Their logs keep one pile from ruling. Where neighbours differ at random, the field is smoothed
/// and then shrunk, until it varies less by chance than the density of the rows does.
pub(super) fn weight_field(graph: &NeighborGraph, job: &Job) -> Result<Vec<f64>> {
    let weights = graph.surplus_weights()?;
    let mut field = memory::tabulate(weights.len(), |node| weights[node].ln())?;
    if field.is_empty() {
        return Ok(field);
    }
    let step = |node: usize| {
        graph.targets(node).first().map_or(0.0, |&next| field[next as usize] - field[node])
    };
    let scatter = total(graph, |node| step(node).powi(2)) / (2 * graph.len()) as f64;
    let rounds = (1.0 + SMOOTHING * scatter).min(MOST_ROUNDS).floor();
    for _ in 0..rounds as usize {
        job.check()?;
        field = memory::tabulate(field.len(), |node| {
            let listed = graph.targets(node).iter().map(|&other| field[other as usize]);
            (field[node] + listed.sum::<f64>()) / (graph.targets(node).len() + 1) as f64
        })?;
    }
    let shrink = (SMOOTHING * scatter / rounds).max(1.0).sqrt().recip();
    field.iter_mut().for_each(|value| *value *= shrink);
    Ok(field)
}
