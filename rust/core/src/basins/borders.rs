//! The edges between basins, summed up.

use super::climb::Basins;
use super::graph::Graph;
use super::landscape::Landscape;
use crate::job::spans;
use crate::{Job, Result, memory};

/// The edges between a group and another. An edge's level is that of its sparser end.
#[derive(Clone, Copy)]
pub(super) struct Border {
    pub other: u32,
    /// Their total weight.
    pub cut: f64,
    /// The sum of their weights times their levels.
    pub level_sum: f64,
    /// Their lowest level.
    pub saddle: f64,
}

impl Border {
    pub fn mean(&self) -> f64 {
        self.level_sum / self.cut
    }
}

/// Adds up borders that lead to the same group.
pub(super) struct Gatherer {
    /// Each group's place in `found` plus one; zero between uses.
    places: Vec<u32>,
    found: Vec<Border>,
}

impl Gatherer {
    pub fn new(groups: usize) -> Result<Self> {
        Ok(Self { places: memory::zeros(groups)?, found: Vec::new() })
    }

    #[inline(always)]
    pub fn add(&mut self, border: Border) {
        match &mut self.places[border.other as usize] {
            place @ 0 => {
                self.found.push(border);
                *place = self.found.len() as u32;
            }
            place => {
                let sum = &mut self.found[*place as usize - 1];
                sum.cut += border.cut;
                sum.level_sum += border.level_sum;
                sum.saddle = if border.saddle < sum.saddle { border.saddle } else { sum.saddle };
            }
        }
    }

    pub fn finish(&mut self) -> Vec<Border> {
        self.found.iter().for_each(|border| self.places[border.other as usize] = 0);
        let borders = self.found.clone();
        self.found.clear();
        borders
    }
}

/// Each basin's borders, counting the edges in both directions.
pub(super) fn between(
    graph: &Graph,
    landscape: &Landscape,
    basins: &Basins,
    job: &Job,
) -> Result<Vec<Vec<Border>>> {
    let (count, level) = (basins.summits.len(), &landscape.level[..]);
    // Basins are numbered by density, but are quickest to visit in stored order.
    let mut nearby = memory::select(count, |_| true)?;
    nearby.sort_unstable_by_key(|&basin| basins.summits[basin as usize]);
    let slots = memory::invert(&nearby)?;
    // The many short lists below are not checked one by one.
    memory::ensure::<[Border; 40]>(count as u128)?;
    let mut outgoing = memory::filled(count, Vec::new())?;
    let tasks = outgoing.chunks_mut(64).zip(nearby.chunks(64));
    job.for_each(
        "borders",
        tasks,
        || Gatherer::new(count),
        |gatherer, (outgoing, numbers)| {
            for (outgoing, &own) in outgoing.iter_mut().zip(numbers) {
                for &node in basins.members.row(own as usize) {
                    let (node, mut crossing) = (node as usize, 0);
                    let targets = graph.targets(node);
                    for (slot, &target) in targets.iter().enumerate() {
                        crossing |= u64::from(basins.of[target as usize] != own) << slot;
                    }
                    for slot in crate::simd::set_bits(crossing) {
                        let (target, cut) =
                            (targets[slot] as usize, f64::from(landscape.weights[node].of[slot]));
                        let saddle =
                            if level[target] > level[node] { level[target] } else { level[node] };
                        gatherer.add(Border {
                            other: basins.of[target],
                            cut,
                            level_sum: cut * saddle,
                            saddle,
                        });
                    }
                }
                *outgoing = gatherer.finish();
                outgoing.sort_unstable_by_key(|border| border.other);
            }
            Ok(())
        },
    )?;

    let outgoing = |basin: u32| &outgoing[slots[basin as usize] as usize];
    let others = memory::tabulate(count, |basin| {
        outgoing(basin as u32).iter().map(|b| b.other).collect::<Vec<_>>()
    })?;
    let incoming = crate::Rows::reverse(count, count, |basin| &others[basin], job)?;
    let mut borders = memory::filled(count, Vec::new())?;
    job.share(
        borders.chunks_mut(64).zip(spans(count, 64)),
        || Gatherer::new(count),
        |gatherer, (borders, span)| {
            for (borders, own) in borders.iter_mut().zip(span.start as u32..) {
                outgoing(own).iter().for_each(|&border| gatherer.add(border));
                for &other in incoming.row(own as usize) {
                    let back =
                        outgoing(other)[others[other as usize].partition_point(|&b| b < own)];
                    gatherer.add(Border { other, ..back });
                }
                *borders = gatherer.finish();
            }
            Ok(())
        },
    )?;
    Ok(borders)
}
