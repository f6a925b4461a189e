//! Groups of nodes and the edges between them, summed up.

use super::basins::Basins;
use super::constants::Constants;
use super::density::Density;
use super::prefetch;
use super::summary::{Border, Gatherer, Group};
use super::weights::Weights;
use crate::graph::NeighborGraph;
use crate::job::{no_scratch, spans};
use crate::memory::Scatter;
use crate::simd::set_bits;
use crate::{Job, NONE, Result, Rows, memory};

/// Each group's borders, by rising number of the other group.
pub(super) struct Borders {
    /// In the order of `nearby`.
    lists: Rows<Border>,
    /// Each group's place in that order.
    places: Vec<u32>,
    /// The groups in the order that their nodes lie in memory.
    pub nearby: Vec<u32>,
}

impl Borders {
    #[inline]
    pub fn of(&self, group: u32) -> &[Border] {
        self.lists.row(self.places[group as usize] as usize)
    }

    /// These lists are the largest thing that a fit adds to its graph, so they are built in place.
    fn of_basins(
        graph: &NeighborGraph,
        weights: &Weights,
        density: &Density,
        basins: &Basins,
        job: &Job,
    ) -> Result<Self> {
        let count = basins.peaks.len();
        let mut nearby = memory::select(count, |_| true)?;
        nearby.sort_unstable_by_key(|&basin| basins.peaks[basin as usize]);
        let places = memory::invert(&nearby)?;
        let members = |place: usize| basins.members.row(nearby[place.min(count - 1)] as usize);
        let adjacent = adjacent_basins(graph, basins, &nearby, &places, job)?;

        // First each basin's own edges alone.
        let mut lists = Rows::zeroed((0..count).map(|place| adjacent.row(place).len()))?;
        let scratch = || memory::zeros::<u32>(count);
        lists.fill(job, scratch, |entry_of, place, borders: &mut [Border]| {
            let own = nearby[place];
            prefetch::edges(graph, weights, members(place + 1));
            for ((border, &other), entry) in borders.iter_mut().zip(adjacent.row(place)).zip(0..) {
                (*border, entry_of[other as usize]) = (Border::empty(own, other), entry);
            }
            for node in members(place).iter().map(|&node| node as usize) {
                let (targets, mut crossing) = (graph.targets(node), 0);
                for (slot, &target) in targets.iter().enumerate() {
                    crossing |= u64::from(basins.of[target as usize] != own) << slot;
                }
                for slot in set_bits(crossing) {
                    let (target, length) = (targets[slot] as usize, graph.lengths(node)[slot]);
                    let cut = f64::from(weights.of(node)[slot]) * weights.scale;
                    borders[entry_of[basins.of[target] as usize] as usize].add_edges(
                        cut,
                        cut * density.along([node, target], length),
                        density.smooth[node].min(density.smooth[target]),
                    );
                }
            }
        })?;

        // Then both sides of each border get the sum.
        let entries = Scatter::new(&mut lists.items);
        job.for_each(
            "borders",
            spans(count, 256),
            || Ok(Vec::new()),
            |pairs, span| {
                pairs.clear();
                for place in span {
                    for (&other, entry) in adjacent.row(place).iter().zip(adjacent.starts[place]..)
                    {
                        let theirs = places[other as usize] as usize;
                        if theirs < place {
                            let back = adjacent.row(theirs).partition_point(|&b| b < nearby[place]);
                            pairs.push([entry, adjacent.starts[theirs] + back]);
                        }
                    }
                }
                for pair in pairs {
                    // SAFETY: an entry is in one pair, which only the later of its two basins lists.
                    let [a, b] = pair.map(|entry| unsafe { &mut entries.piece(entry, 1)[0] });
                    a.add_edges(b.cut, b.fine_sum, b.saddle);
                    a.contact_cut = a.cut as f32;
                    *b = a.towards(b.other);
                }
                Ok(())
            },
        )?;
        Ok(Self { lists, places, nearby })
    }
}

/// For each of the `nearby` basins, in rising order, those that an edge joins it to either way.
fn adjacent_basins(
    graph: &NeighborGraph,
    basins: &Basins,
    nearby: &[u32],
    places: &[u32],
    job: &Job,
) -> Result<Rows<u32>> {
    let count = nearby.len();
    // Each basin holds the last one that met it.
    let scratch = || memory::filled(count, NONE);
    let outgoing = Rows::collect(count, job, scratch, |met_by, place, found| {
        let own = nearby[place];
        met_by[own as usize] = own;
        for &node in basins.members.row(own as usize) {
            for other in graph.targets(node as usize).iter().map(|&to| basins.of[to as usize]) {
                if std::mem::replace(&mut met_by[other as usize], own) != own {
                    found.push(places[other as usize]);
                }
            }
        }
    })?;
    let incoming = Rows::reverse(count, count, |place| outgoing.row(place), job)?;
    Rows::collect(count, job, no_scratch, |(), place, found| {
        let both = outgoing.row(place).iter().chain(incoming.row(place));
        found.extend(both.map(|&other| nearby[other as usize]));
        found.sort_unstable();
        found.dedup();
    })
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
        Self::new(Borders::of_basins(graph, weights, density, basins, job)?, |basin| {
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
        let lists = Rows::collect(
            count,
            job,
            || Gatherer::new(count),
            |gatherer, own, found| {
                for &group in members.row(own) {
                    let linked = links[links.partition_point(|link| link.0 < group)..].iter();
                    let linked = linked.take_while(|link| link.0 == group).map(|link| &link.1);
                    for border in self.borders.of(group).iter().chain(linked) {
                        if clusters[border.other as usize] as usize != own {
                            gatherer.add(border.towards(clusters[border.other as usize]));
                        }
                    }
                }
                found.extend(gatherer.drain());
                found.sort_unstable_by_key(|border: &Border| border.other);
            },
        )?;
        let nearby = memory::select(count, |_| true)?;
        Self::new(Borders { lists, places: memory::copy(&nearby)?, nearby }, |cluster| {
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
