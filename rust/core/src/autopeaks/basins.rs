//! Basins: the nodes that climb to the same density peak. They are the leaves of the tree.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::constants::{Constants, MOST_NEIGHBORS};
use super::prefetch;
use super::weights::Weights;
use crate::graph::{NeighborGraph, Piles, TIE};
use crate::job::{no_scratch, spans};
use crate::simd::*;
use crate::{Job, NONE, Result, Rows, memory, sortable};

/// Nodes in a task. Their numbers within it fit in the low bits of a density.
const TASK: usize = 2048;

pub(super) struct Basins {
    /// Each node's basin.
    pub of: Vec<u32>,
    /// Each basin's peak, densest first.
    pub peaks: Vec<u32>,
    /// Each basin's nodes by rising index, which fixes the order of sums over them.
    pub members: Rows<u32>,
}

impl Basins {
    pub fn new(
        graph: &NeighborGraph,
        weights: &Weights,
        density: &[f64],
        constants: &Constants,
        job: &Job,
    ) -> Result<Self> {
        let n = graph.len();
        let peak_of = match graph.piles {
            Piles::No => climb(graph, weights, density, constants.near as usize, job)?,
            // Each pile is a leaf, and takes in the stray points around it.
            _ => memory::tabulate(n, |node| {
                let mut nearest =
                    std::iter::once(node as u32).chain(graph.targets(node).iter().copied());
                nearest
                    .find(|&pile| graph.copies(pile as usize) >= graph.smallest)
                    .unwrap_or(node as u32)
            })?,
        };
        let mut peaks = memory::select(n, |node| peak_of[node] as usize == node)?;
        peaks.par_sort_unstable_by_key(|&node| rank(graph, density, node));
        let mut numbers = memory::zeros::<u32>(n)?;
        peaks.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
        let of = memory::tabulate(n, |node| numbers[peak_of[node] as usize])?;
        let mut members = Rows::reverse(n, peaks.len(), |node| &of[node..=node], job)?;
        members.fill(job, no_scratch, |(), _, nodes| {
            nodes.sort_unstable_by_key(|&node| graph.index(node as usize))
        })?;
        Ok(Self { of, peaks, members })
    }
}

/// Sorts by falling density, and then by index.
#[inline(always)]
fn rank(graph: &NeighborGraph, density: &[f64], node: u32) -> (u64, u32) {
    (!sortable(density[node as usize]), graph.index(node as usize))
}

/// Each node's peak. Of the basins of the denser nodes along its `near` heaviest edges, a node
/// joins the one that its denser neighbours weigh most for. A node with no such edge is a peak.
fn climb(
    graph: &NeighborGraph,
    weights: &Weights,
    density: &[f64],
    near: usize,
    job: &Job,
) -> Result<Vec<u32>> {
    let n = graph.len();
    // By slot: the edges to denser nodes, and the heavy ones among those.
    let mut uphill = memory::zeros::<[u32; 2]>(n)?;
    job.share(uphill.chunks_mut(TASK).zip(spans(n, TASK)), no_scratch, |(), (masks, nodes)| {
        vectorized!(simd => for (masks, node) in masks.iter_mut().zip(nodes) {
            let mut denser = 0;
            for (slot, &other) in graph.targets(node).iter().enumerate() {
                let (theirs, ours) = (density[other as usize], density[node]);
                let wins_tie = theirs == ours && graph.index(other as usize) < graph.index(node);
                denser |= u32::from((theirs > ours) | wins_tie) << slot;
            }
            *masks = [denser, denser & heaviest(simd, weights.of(node), near)];
        });
        Ok(())
    })?;

    // Each node waits for the denser ones it needs. Threads that race on one write the same peak.
    let peaks = memory::tabulate(n, |_| AtomicU32::new(NONE))?;
    // The node's peak, or else a node whose peak must be found first.
    let step = |node: u32| {
        let (targets, [denser, heavy]) = (graph.targets(node as usize), uphill[node as usize]);
        let peak_at = |slot: usize| match peaks[targets[slot] as usize].load(Relaxed) {
            NONE => Err(targets[slot]),
            peak => Ok(peak),
        };
        let (mut last, mut agree) = (node, true);
        for slot in set_bits(heavy.into()) {
            let peak = peak_at(slot)?;
            (last, agree) = (peak, agree & ((last == node) | (last == peak)));
        }
        if agree {
            return Ok(last);
        }
        let mut above = [NONE; MOST_NEIGHBORS];
        for slot in set_bits(denser.into()) {
            above[slot] = peak_at(slot)?;
        }
        let mut best = (last, 0.0);
        for peak in set_bits(heavy.into()).map(|slot| above[slot]) {
            if peak == best.0 && best.1 > 0.0 {
                continue;
            }
            let pull = weights.sum_where(node as usize, &above, |theirs| theirs == peak);
            let wins_tie = || rank(graph, density, peak) < rank(graph, density, best.0);
            if pull > best.1 * TIE || (pull * TIE >= best.1 && wins_tie()) {
                best = (peak, pull);
            }
        }
        Ok(best.0)
    };
    let scratch = || Ok((Vec::new(), Vec::new()));
    job.for_each("basins", spans(n, TASK), scratch, |(waiting, keys), nodes| {
        // Roughly densest first, so that few have to wait.
        prefetch::lists(graph, nodes.clone());
        keys.clear();
        keys.extend(
            nodes
                .clone()
                .map(|node| sortable(density[node]) & !(TASK as u64 - 1) | (node % TASK) as u64),
        );
        keys.sort_unstable();
        waiting.extend(keys.iter().map(|&key| (nodes.start + key as usize % TASK) as u32));
        while let Some(&node) = waiting.last() {
            match step(node) {
                Ok(peak) => {
                    peaks[node as usize].store(peak, Relaxed);
                    waiting.pop();
                }
                Err(needed) => waiting.push(needed),
            }
        }
        Ok(())
    })?;
    Ok(peaks.into_iter().map(AtomicU32::into_inner).collect())
}

/// The slots whose weight fewer than `count` others clearly exceed.
#[inline(always)]
fn heaviest<S: Simd>(simd: S, weights: &[f32], count: usize) -> u32 {
    use fearless_simd::f32x16;
    let mut padded = [0.0; MOST_NEIGHBORS];
    padded[..weights.len()].copy_from_slice(weights);
    let bars =
        [&padded[..16], &padded[16..]].map(|half| f32x16::from_slice(simd, half) * TIE as f32);
    let mut above = [f32x16::splat(simd, 0.0); 2];
    for &weight in weights {
        for half in 0..2 {
            above[half] = bars[half].simd_lt(weight).select(above[half] + 1.0, above[half]);
        }
    }
    let [low, high] = above.map(|above| above.simd_lt(count as f32).to_bitmask() as u32);
    low | high << 16
}
