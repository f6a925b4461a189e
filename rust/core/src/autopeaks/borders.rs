//! Groups of nodes and the edges between them, summed up.

use super::basins::Basins;
use super::constants::Constants;
use super::density::Density;
use super::prefetch;
use super::summary::{Border, Gatherer, Group};
use super::weights::Weights;
use crate::graph::NeighborGraph;
use crate::job::no_scratch;
use crate::simd::set_bits;
use crate::{Job, Result, Rows, memory};

const TASK: usize = 64;

/// Lists of borders, stored a task at a time in the order the basins lie in memory.
pub(super) struct Borders {
    parts: Vec<Part>,
    /// Each basin's place in that order.
    places: Vec<u32>,
    /// The basins in that order.
    pub nearby: Vec<u32>,
}

#[derive(Clone, Default)]
struct Part {
    ends: Vec<usize>,
    borders: Vec<Border>,
}

impl Borders {
    /// Stores what `gather(basin, those next in turn, ..)` adds, by rising number of the other basin.
    fn collect(
        nearby: &[u32],
        job: &Job,
        gather: impl Fn(u32, &[u32], &mut Gatherer) + Sync,
    ) -> Result<Self> {
        let mut parts = memory::filled(nearby.len().div_ceil(TASK), Part::default())?;
        let scratch = || Ok((Gatherer::new(nearby.len())?, Vec::new()));
        job.for_each(
            "borders",
            parts.iter_mut().zip(nearby.chunks(TASK)),
            scratch,
            |(gatherer, found), (part, basins)| {
                found.clear();
                part.ends.reserve_exact(TASK + 1);
                part.ends.push(0);
                for (turn, &basin) in basins.iter().enumerate() {
                    gather(basin, &basins[turn + 1..], gatherer);
                    let start = found.len();
                    found.extend(gatherer.drain());
                    found[start..].sort_unstable_by_key(|border: &Border| border.other);
                    part.ends.push(found.len());
                }
                part.borders = memory::with_capacity(found.len())?;
                part.borders.extend_from_slice(found);
                Ok(())
            },
        )?;
        Ok(Self {
            parts,
            places: memory::invert(nearby)?,
            nearby: memory::tabulate(nearby.len(), |place| nearby[place])?,
        })
    }

    #[inline]
    pub fn of(&self, basin: u32) -> &[Border] {
        let place = self.places[basin as usize] as usize;
        let part = &self.parts[place / TASK];
        &part.borders[part.ends[place % TASK]..part.ends[place % TASK + 1]]
    }
}

/// Groups, and the borders of each, counting the edges in both directions.
pub(super) struct Partition {
    pub groups: Vec<Group>,
    pub borders: Borders,
}

impl Partition {
    /// Each basin as a group.
    pub fn of_basins(
        graph: &NeighborGraph,
        weights: &Weights,
        density: &Density,
        basins: &Basins,
        constants: &Constants,
        job: &Job,
    ) -> Result<Self> {
        let count = basins.peaks.len();
        let mut nearby = memory::select(count, |_| true)?;
        nearby.sort_unstable_by_key(|&basin| basins.peaks[basin as usize]);
        // The many short lists below are not checked one by one.
        memory::ensure::<[Border; 24]>(count as u128)?;
        let outgoing = Borders::collect(&nearby, job, |own, next, gatherer| {
            prefetch::edges(
                graph,
                weights,
                basins.members.row(*next.first().unwrap_or(&own) as usize),
            );
            for node in basins.members.row(own as usize).iter().map(|&node| node as usize) {
                let (targets, mut crossing) = (graph.targets(node), 0);
                for (slot, &target) in targets.iter().enumerate() {
                    crossing |= u64::from(basins.of[target as usize] != own) << slot;
                }
                for slot in set_bits(crossing) {
                    let (target, length) = (targets[slot] as usize, graph.lengths(node)[slot]);
                    let (other, cut) =
                        (basins.of[target], f64::from(weights.of(node)[slot]) * weights.scale);
                    gatherer.add(Border {
                        other,
                        contact: [own.min(other), own.max(other)],
                        contact_cut: 0.0,
                        cut,
                        fine_sum: cut * density.along([node, target], length),
                        saddle: density.smooth[node].min(density.smooth[target]),
                    });
                }
            }
        })?;

        let mut others = Rows::zeroed(nearby.iter().map(|&basin| outgoing.of(basin).len()))?;
        others.fill(job, no_scratch, |(), place, others| {
            for (other, border) in others.iter_mut().zip(outgoing.of(nearby[place])) {
                *other = outgoing.places[border.other as usize];
            }
        })?;
        let incoming = Rows::reverse(count, count, |place| others.row(place), job)?;
        let borders = Borders::collect(&nearby, job, |own, _, gatherer| {
            outgoing.of(own).iter().for_each(|&border| gatherer.add(border));
            for &place in incoming.row(outgoing.places[own as usize] as usize) {
                let (other, theirs) = (nearby[place as usize], outgoing.of(nearby[place as usize]));
                let back = theirs[theirs.partition_point(|border| border.other < own)];
                gatherer.add(back.towards(other));
            }
            gatherer.found().iter_mut().for_each(|border| border.contact_cut = border.cut as f32);
        })?;
        Self::new(borders, |basin| {
            let mut group = Group::EMPTY;
            for node in basins.members.row(basin).iter().map(|&node| node as usize) {
                group.mass += graph.mass(node);
                group.volume += 2.0 * weights.scale * weights.sums[node];
                group.fine_sum += graph.mass(node) * density.fine(node);
                group.peak = group.peak.max(density.smooth[node]);
            }
            // A basin's own cuts are not measured, so it is taken to be round.
            let cut = constants.basin_cut * group.mass.powf(1.0 - 1.0 / density.dimension);
            group.add_cut(group.mass / 4.0, cut.ln());
            group
        })
    }

    /// The clusters of these groups as groups. `links` are further borders, each with the group
    /// that it starts from, in that order.
    pub fn of_clusters(
        &self,
        clusters: &[u32],
        links: &[(u32, Border)],
        job: &Job,
    ) -> Result<Self> {
        let count = crate::label_count(clusters);
        let members = Rows::reverse(clusters.len(), count, |group| &clusters[group..=group], job)?;
        let borders =
            Borders::collect(&memory::select(count, |_| true)?, job, |own, _, gatherer| {
                for &group in members.row(own as usize) {
                    let linked = links[links.partition_point(|link| link.0 < group)..].iter();
                    let linked = linked.take_while(|link| link.0 == group).map(|link| &link.1);
                    for border in self.borders.of(group).iter().chain(linked) {
                        if clusters[border.other as usize] != own {
                            gatherer.add(border.towards(clusters[border.other as usize]));
                        }
                    }
                }
            })?;
        Self::new(borders, |cluster| {
            let parts = members.row(cluster).iter().map(|&group| self.groups[group as usize]);
            parts.fold(Group::EMPTY, Group::plus)
        })
    }

    fn new(borders: Borders, group: impl Fn(usize) -> Group + Sync) -> Result<Self> {
        let groups = memory::tabulate(borders.places.len(), |number| {
            let mut group = group(number);
            group.leak = borders.of(number as u32).iter().map(|border| border.cut).sum();
            group
        })?;
        Ok(Self { groups, borders })
    }
}
