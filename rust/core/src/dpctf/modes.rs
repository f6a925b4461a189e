//! The slowest modes of the random walk on a graph, by subspace iteration.

use nalgebra::SMatrix;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::graph::Graph;
use super::smoothing::{MODES, Modes};
use crate::{Job, Result, memory};

const ROUNDS: usize = 8;
/// The most steps of the walk in all rounds.
const STEPS: usize = 500;
/// How far a round lifts the stationary mode above the fastest one that is kept.
const GAIN: f64 = 1e4;

/// By label, whether a group gets a mode. Every component is a slowest one, so tiny ones would use
/// them up.
pub(super) fn are_large(labels: &[u32]) -> Result<Vec<bool>> {
    let mut sizes = memory::zeros::<u32>(crate::label_count(labels))?;
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let least =
        ((labels.len() as f64).sqrt() / 2.0).min(sizes.iter().copied().max().unwrap_or(0).into());
    memory::tabulate(sizes.len(), |label| f64::from(sizes[label]) >= least)
}

/// Row-major modes, slowest first, and the number of large components.
pub(super) fn slowest(graph: &Graph, seed: u64, job: &Job) -> Result<(Vec<f64>, usize)> {
    if graph.len() == 1 {
        return Ok((vec![1.0], 1));
    }
    let components = graph.components(job)?;
    let are_large = are_large(&components)?;
    let is_kept = |node: usize| are_large[components[node] as usize];
    let (mut random, mut block) =
        (Pcg64Mcg::seed_from_u64(seed), memory::zeros::<Modes>(graph.len())?);
    for (node, row) in block.iter_mut().enumerate().filter(|row| is_kept(row.0)) {
        let root = (graph.links().row(node).len() as f64).sqrt();
        *row = std::array::from_fn(|mode| {
            if mode == 0 { root } else { root * (random.random::<f64>() - 0.5) }
        });
    }

    let mut steps_left =
        if (0..graph.len()).filter(|&node| is_kept(node)).count() > MODES { STEPS } else { 0 };
    let mut useful = 1;
    for round in 0..=ROUNDS {
        let (values, rotation) = ritz_pairs(&graph.orthonormalize(&mut block, job)?);
        // A mode that one step erases or flips marks no cluster.
        useful = 1 + values.iter().filter(|&&value| value > 1e-9).count();
        let edge = values[MODES - 2].clamp(0.0, 1.0 - 1e-9);
        let wanted = (GAIN.acosh() / ((3.0 - edge) / (1.0 + edge)).acosh()).ceil() as usize;
        let steps = if round < ROUNDS { wanted.min(steps_left) } else { 0 };
        block = graph.smooth(&block, &rotation, edge, steps, job)?;
        if steps == 0 {
            break;
        }
        steps_left -= steps;
    }
    let value = |entry: usize| match (entry / useful, entry % useful) {
        (node, 0) if !is_kept(node) => 1.0,
        (node, mode) => block[node][mode],
    };
    Ok((
        memory::tabulate(graph.len() * useful, value)?,
        are_large.iter().filter(|&&large| large).count(),
    ))
}

/// The falling eigenvalues of all but the stationary mode, and the rotation that gives those modes.
fn ritz_pairs(overlaps: &[Modes; MODES]) -> ([f64; MODES - 1], [Modes; MODES]) {
    const REST: usize = MODES - 1;
    let eigen =
        SMatrix::<f64, REST, REST>::from_fn(|i, j| overlaps[i + 1][j + 1]).symmetric_eigen();
    let mut order: [usize; REST] = std::array::from_fn(|i| i);
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let entry = |i: usize, j: usize| match (i, j) {
        (0, _) | (_, 0) => f64::from(i == j),
        _ => eigen.eigenvectors[(i - 1, order[j - 1])],
    };
    (
        order.map(|i| eigen.eigenvalues[i]),
        std::array::from_fn(|i| std::array::from_fn(|j| entry(i, j))),
    )
}
