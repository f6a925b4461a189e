//! Basins: the points that climb to the same density peak.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::graph::Graph;
use super::landscape::Landscape;
use crate::job::{no_scratch, spans};
use crate::peaks::density_order;

use crate::{Job, NONE, Result, Rows, memory};

/// Nodes in a task. Their numbers within it fit in the low bits of a density.
const TASK: usize = 2048;

pub(super) struct Basins {
    /// Each node's basin.
    pub of: Vec<u32>,
    /// Each basin's peak, densest first.
    pub summits: Vec<u32>,
    /// Each basin's nodes by rising index, which fixes the order of sums over them.
    pub members: Rows<u32>,
}

/// Of the basins of the denser nodes along its heaviest edges, each node joins the one that its
/// denser neighbours weigh most for. A node with no such edge is a peak.
pub(super) fn basins(graph: &Graph, landscape: &Landscape, job: &Job) -> Result<Basins> {
    let (n, density) = (graph.len(), &landscape.density[..]);
    let key = |node: u32| density_order(density[node as usize], graph.index[node as usize]);
    let is_denser = |other: u32, node: usize| {
        let theirs = density[other as usize];
        (theirs > density[node]) | (theirs == density[node] && key(other) < key(node as u32))
    };
    let options = memory::tabulate(n, |node| {
        landscape.weights[node].heaviest.map(|slot| {
            let other = graph.targets(node).get(slot as usize).copied().unwrap_or(node as u32);
            select_unpredictable(is_denser(other, node), other, node as u32)
        })
    })?;

    // Each node waits for the denser ones it needs. Threads that race on one write the same peak.
    let peaks = memory::tabulate(n, |_| AtomicU32::new(NONE))?;
    let peak_of = |node: u32| peaks[node as usize].load(Relaxed);
    // The node's peak, or else a node whose peak must be found first.
    let climb = |node: u32| {
        let (own, options) = (node as usize, options[node as usize]);
        let above = options.map(|other| select_unpredictable(other == node, NONE, peak_of(other)));
        let unknown = |first, (other, peak)| {
            select_unpredictable((other != node) & (peak == NONE), other, first)
        };
        let first_unknown = options.into_iter().zip(above).fold(NONE, unknown);
        if first_unknown != NONE {
            return Err(first_unknown);
        }
        let lowest = above.into_iter().fold(NONE, u32::min);
        if above.iter().fold(true, |same, &peak| same & ((peak == lowest) | (peak == NONE))) {
            return Ok(if lowest == NONE { node } else { lowest });
        }
        let mut pulls = [0.0; 4];
        for (&other, &weight) in graph.targets(own).iter().zip(&landscape.weights[own].of) {
            let (denser, peak) = (is_denser(other, own), peak_of(other));
            if denser & (peak == NONE) {
                return Err(other);
            }
            let weight = f64::from(weight).to_bits() * u64::from(denser);
            (0..4).for_each(|i| pulls[i] += f64::from_bits(weight * u64::from(above[i] == peak)));
        }
        Ok(above[(1..4).fold(0, |best, i| if pulls[i] > pulls[best] { i } else { best })])
    };
    job.for_each(
        "basins",
        spans(n, TASK),
        || Ok((Vec::new(), Vec::new())),
        |(waiting, keys), nodes| {
            // Roughly densest first, so that few have to wait.
            keys.clear();
            keys.extend(nodes.clone().map(|node| {
                graph.prefetch(node);
                memory::prefetch_one(&landscape.weights[node]);
                density[node].to_bits() & !(TASK as u64 - 1) | (node % TASK) as u64
            }));
            keys.sort_unstable();
            waiting.extend(keys.iter().map(|&key| (nodes.start + key as usize % TASK) as u32));
            while let Some(&node) = waiting.last() {
                match climb(node) {
                    Ok(peak) => {
                        peaks[node as usize].store(peak, Relaxed);
                        waiting.pop();
                    }
                    Err(needed) => waiting.push(needed),
                }
            }
            Ok(())
        },
    )?;
    drop(options);

    let mut summits = memory::select(n, |node| peaks[node].load(Relaxed) as usize == node)?;
    summits.par_sort_unstable_by_key(|&node| key(node));
    let mut numbers = memory::zeros::<u32>(n)?;
    summits.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
    let of = memory::tabulate(n, |node| numbers[peaks[node].load(Relaxed) as usize])?;
    let mut members = Rows::reverse(n, summits.len(), |node| &of[node..=node], job)?;
    members.fill(job, no_scratch, |(), _, nodes| {
        nodes.sort_unstable_by_key(|&node| graph.index[node as usize])
    })?;
    Ok(Basins { of, summits, members })
}
