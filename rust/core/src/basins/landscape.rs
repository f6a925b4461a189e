//! Edge weights and the smoothed density that basins form on.

use fearless_simd::u32x16;
use rayon::prelude::*;

use super::graph::Graph;
use crate::job::{no_scratch, spans};
use crate::simd::*;
use crate::{Job, Result, memory};

/// An edge as long as its node's mean neighbour distance weighs `exp(-DECAY)`.
const DECAY: f64 = 3.0;
/// The share of its weight that an edge keeps if its target would not list it back.
const ONE_WAY: f32 = 0.1;
/// Sums over all nodes are taken in whole multiples of `1 / TICKS`, so their order is free.
const TICKS: f64 = (1u64 << 32) as f64;
const TASK: usize = 1024;

/// The weights of a node's edges, in list order, and then zeros.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Weights {
    pub of: [f32; 15],
    /// The slots of the four heaviest, ties to the nearer. A node climbs along one of these.
    pub heaviest: [u8; 4],
}

pub(super) struct Landscape {
    /// Freed once the borders are known, which lowers the peak memory.
    pub weights: Vec<Weights>,
    /// The smoothed logarithm of the mean neighbour distance: low where points are dense.
    pub level: Vec<f64>,
    /// `exp(-level)`.
    pub density: Vec<f64>,
    /// The intrinsic dimension (Levina and Bickel, NIPS 2004), pooled over all nodes.
    pub dimension: f64,
    /// The mean weight of the edges that meet at a node.
    pub flow: f64,
    /// The mean number of neighbours.
    pub degree: f64,
}

/// Sums over some nodes.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
struct Totals {
    log_ratios: u128,
    ratios: u128,
    edges: u128,
    weight: u128,
}

impl Landscape {
    pub fn new(graph: &Graph, job: &Job) -> Result<Self> {
        let n = graph.len();
        let reach = memory::tabulate(n, |node| graph.reach(node))?;
        let (mut weights, mut raw) = (memory::zeros::<Weights>(n)?, memory::zeros::<f64>(n)?);
        let mut totals = memory::zeros::<Totals>(n.div_ceil(TASK))?;
        let tasks =
            weights.chunks_mut(TASK).zip(raw.chunks_mut(TASK)).zip(spans(n, TASK).zip(&mut totals));
        job.for_each("density", tasks, no_scratch, |(), ((weights, raw), (nodes, totals))| {
            vectorized!(simd => for ((weights, raw), node) in weights.iter_mut().zip(raw).zip(nodes) {
                *raw = weigh(simd, graph, node, &reach, weights, totals).ln();
            });
            Ok(())
        })?;
        let total = |part: fn(&Totals) -> u128| totals.iter().map(part).sum::<u128>() as f64;
        let (ratios, log_ratios) = (total(|t| t.ratios), total(|t| t.log_ratios) / TICKS);
        let dimension = if log_ratios > 0.0 { (ratios / log_ratios).max(1.0) } else { 1.0 };

        // A node without neighbours is as sparse as any.
        if reach.contains(&0.0) {
            let sparsest =
                raw.iter().copied().filter(|raw| raw.is_finite()).reduce(f64::max).unwrap_or(0.0);
            raw.iter_mut().filter(|raw| !raw.is_finite()).for_each(|raw| *raw = sparsest);
        }
        if !graph.copies.is_empty() {
            let logs = memory::tabulate(n, |node| f64::from(graph.copies[node]).ln())?;
            raw.par_iter_mut().enumerate().with_min_len(TASK).for_each(|(node, raw)| {
                let listed = &graph.targets(node)[..graph.lengths(node).len()];
                let crowding =
                    listed.iter().fold(logs[node], |sum, &other| sum + logs[other as usize]);
                *raw -= crowding / (listed.len() + 1) as f64 / dimension;
            });
        }
        job.check()?;
        let level = memory::tabulate(n, |node| {
            let (mut excess, mut total) = (0.0, 1.0);
            for (&other, &weight) in graph.targets(node).iter().zip(&weights[node].of) {
                excess += f64::from(weight) * (raw[other as usize] - raw[node]);
                total += f64::from(weight);
            }
            raw[node] + excess / total
        })?;
        let density = memory::tabulate(n, |node| (-level[node]).exp().min(f64::MAX))?;
        Ok(Self {
            weights,
            level,
            density,
            dimension,
            degree: total(|t| t.edges) / n as f64,
            flow: 2.0 * total(|t| t.weight) / TICKS / n as f64,
        })
    }
}

/// Sets a node's weights, adds it to the totals, and returns its mean neighbour distance.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    graph: &Graph,
    node: usize,
    reach: &[f64],
    weights: &mut Weights,
    totals: &mut Totals,
) -> f64 {
    let lengths = graph.lengths(node);
    if lengths.is_empty() {
        return 0.0;
    }
    let (mut own, mut theirs) = ([0.0; 2 * LANES], [0.0; 2 * LANES]);
    for (slot, (&length, &other)) in
        lengths.iter().zip(graph.targets(node)).enumerate().take(2 * LANES)
    {
        (own[slot], theirs[slot]) = (length, reach[other as usize]);
    }
    let own = [Vector::from_slice(simd, &own[..LANES]), Vector::from_slice(simd, &own[LANES..])];
    let radius = (own[0] + own[1]).reduce_sum() / lengths.len() as f64;
    let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
    let (mut found, mut total, mut product) = ([0.0; 2 * LANES], zero, one);
    for half in 0..2 {
        let listed = own[half].simd_gt(0.0);
        let mutual =
            own[half].simd_le(Vector::from_slice(simd, &theirs[half * LANES..][..LANES])) & listed;
        let weight = inverse_exp2(own[half] / radius * (DECAY * std::f64::consts::LOG2_E));
        let weight = mutual.select(weight, listed.select(weight * f64::from(ONE_WAY), zero));

        for (found, weight) in found[half * LANES..].iter_mut().zip(weight.to_array()) {
            *found = weight as f32;
        }
        total += weight;
        // The floor keeps a product of fourteen ratios from underflowing.
        product *= listed.select((own[half] / reach[node]).max(1e-20), one);
    }
    // A weight's last four bits make way for its slot, so that one maximum finds both.
    let bits = u32x16::load_array(simd, found.map(f32::to_bits)) & !15;
    let mut keys = bits | u32x16::load_array(simd, std::array::from_fn(|slot| 15 - slot as u32));
    for slot in &mut weights.heaviest {
        let top = keys.reduce_max();
        *slot = 15 - (top & 15) as u8;
        keys = keys.simd_eq(top).select(u32x16::splat(simd, 0), keys);
    }
    weights.of.copy_from_slice(&found[..15]);
    totals.weight += u128::from((total.reduce_sum() * TICKS) as u64);
    totals.log_ratios += u128::from((-product.reduce_product().ln() * TICKS) as u64);
    totals.edges += lengths.len() as u128;
    totals.ratios += lengths.len() as u128 - 1;
    radius
}
