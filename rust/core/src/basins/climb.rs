//! Basins: the points that climb to the same density peak.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::graph::Graph;
use super::landscape::{Landscape, Weights};
use crate::job::{no_scratch, spans};
use crate::peaks::density_order;
use crate::simd::set_bits;
use crate::{Job, NONE, Result, Rows, memory};

/// A node climbs along one of this many heaviest edges.
const CLIMB: usize = 4;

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
    let denser_slots = memory::tabulate(n, |node| {
        let (mut denser, mut tied) = (0u16, 0);
        for (slot, &other) in graph.targets(node).iter().enumerate() {
            denser |= u16::from(density[other as usize] > density[node]) << slot;
            tied |= u64::from(density[other as usize] == density[node]) << slot;
        }
        let earlier =
            set_bits(tied).filter(|&slot| key(graph.targets(node)[slot]) < key(node as u32));
        earlier.fold(denser, |denser, slot| denser | 1 << slot)
    })?;

    // Each node waits for its denser neighbours. Threads that race on one write the same peak.
    let peaks = memory::tabulate(n, |_| AtomicU32::new(NONE))?;
    job.for_each(
        "basins",
        spans(n, 2048),
        || Ok((Vec::new(), Vec::new())),
        |(waiting, keys), nodes| {
            // Roughly densest first, so that few have to wait.
            keys.clear();
            keys.extend(
                nodes
                    .clone()
                    .map(|node| density[node].to_bits() >> 11 << 11 | (node - nodes.start) as u64),
            );
            keys.sort_unstable();
            waiting.extend(keys.iter().map(|key| nodes.start + (key % 2048) as usize));
            while let Some(&node) = waiting.last() {
                if peaks[node].load(Relaxed) != NONE {
                    waiting.pop();
                    continue;
                }
                let (targets, denser) = (graph.targets(node), u32::from(denser_slots[node]));
                let (mut above, mut unknown) = ([NONE; 16], 0);
                for (slot, (&other, above)) in targets.iter().zip(&mut above).enumerate() {
                    let peak = peaks[other as usize].load(Relaxed);
                    *above = std::hint::select_unpredictable(denser >> slot & 1 == 1, peak, NONE);
                    unknown |= u32::from(peak == NONE) << slot;
                }
                if unknown & denser == 0 {
                    peaks[node].store(
                        choose(&landscape.weights[node], &above).unwrap_or(node as u32),
                        Relaxed,
                    );
                    waiting.pop();
                } else {
                    memory::reserve(waiting, 16)?;
                    waiting.extend(
                        set_bits((unknown & denser).into()).map(|slot| targets[slot] as usize),
                    );
                }
            }
            Ok(())
        },
    )?;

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

/// Picks among the peaks `above` each edge, which are [`NONE`] unless the edge leads uphill.
#[inline(always)]
fn choose(weights: &Weights, above: &[u32; 16]) -> Option<u32> {
    // Mutual edges and one-way edges each fall in weight along the list, so merge the two.
    let mut kinds = [weights.mutual | 1 << 14, !weights.mutual | 1 << 14];
    let mut options = [NONE; CLIMB];
    for option in &mut options {
        let [a, b] = kinds.map(|slots| (slots.trailing_zeros() as usize).min(14));
        let second = (weights.of[b], a) > (weights.of[a], b);
        kinds[usize::from(second)] &= kinds[usize::from(second)].wrapping_sub(1);
        *option = above[if second { b } else { a }];
    }
    let lowest = options.into_iter().min().filter(|&peak| peak != NONE)?;
    if options.iter().all(|&peak| peak == lowest || peak == NONE) {
        return Some(lowest);
    }
    let pull = |peak: u32| {
        let edges = weights.of.iter().zip(above);
        edges
            .map(|(&weight, &theirs)| if theirs == peak { f64::from(weight) } else { 0.0 })
            .sum::<f64>()
    };
    let pulls = options.into_iter().filter(|&peak| peak != NONE).map(|peak| (pull(peak), peak));
    pulls.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|best| best.1)
}
