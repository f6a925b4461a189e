//! The basins and the edges between them, summed up.

use super::climb::Basins;
use super::graph::Graph;
use super::landscape::Landscape;
use super::summary::{Border, Gatherer, Group, Power, SHARP};
use crate::simd::set_bits;
use crate::{Job, Result, memory};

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

    /// The number of basins.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline]
    pub fn of(&self, basin: u32) -> &[Border] {
        let place = self.places[basin as usize] as usize;
        let part = &self.parts[place / TASK];
        &part.borders[part.ends[place % TASK]..part.ends[place % TASK + 1]]
    }

    /// A basin's borders with lower-numbered ones, so that each pair is met once.
    pub fn below(&self, basin: u32) -> &[Border] {
        let borders = self.of(basin);
        &borders[..borders.partition_point(|border| border.other < basin)]
    }
}

/// Each basin as a group, and its borders, counting the edges in both directions.
pub(super) fn summarize(
    graph: &Graph,
    landscape: &Landscape,
    basins: &Basins,
    job: &Job,
) -> Result<(Vec<Group>, Borders)> {
    let (count, level) = (basins.summits.len(), &landscape.level[..]);
    let power = memory::tabulate(level.len(), |node| {
        Power::from_log(-SHARP * landscape.dimension * level[node])
    })?;
    let mut nearby = memory::select(count, |_| true)?;
    nearby.sort_unstable_by_key(|&basin| basins.summits[basin as usize]);
    // The many short lists below are not checked one by one.
    memory::ensure::<[Border; 24]>(count as u128)?;
    let outgoing = Borders::collect(&nearby, job, |own, next, gatherer| {
        let members = basins.members.row(own as usize);
        // The next basin's rows arrive while this one's are added up.
        let members_of = |turn: usize| basins.members.row(*next.get(turn).unwrap_or(&own) as usize);
        memory::prefetch(members_of(1));
        for node in members_of(0).iter().take(64).map(|&node| node as usize) {
            graph.prefetch(node);
            memory::prefetch(graph.row_of_lengths(node));
            memory::prefetch_one(&landscape.weights[node]);
        }
        for &node in members {
            let (node, mut crossing) = (node as usize, 0);
            let (targets, lengths) = (graph.targets(node), graph.row_of_lengths(node));
            for (slot, &target) in targets.iter().enumerate() {
                crossing |= u64::from(basins.of[target as usize] != own) << slot;
            }
            for slot in set_bits(crossing) {
                let (target, weight) =
                    (targets[slot] as usize, landscape.weights[node].of[slot].into());
                let sparser =
                    std::hint::select_unpredictable(level[target] > level[node], target, node);
                gatherer.add(Border::edge(
                    basins.of[target],
                    weight,
                    lengths[slot],
                    level[sparser],
                    power[sparser],
                ));
            }
        }
    })?;

    let mut others = crate::Rows::zeroed(nearby.iter().map(|&basin| outgoing.of(basin).len()))?;
    others.fill(job, crate::job::no_scratch, |(), place, others| {
        let places =
            outgoing.of(nearby[place]).iter().map(|border| outgoing.places[border.other as usize]);
        others.iter_mut().zip(places).for_each(|(other, place)| *other = place);
    })?;
    let incoming = crate::Rows::reverse(count, count, |place| others.row(place), job)?;
    let borders = Borders::collect(&nearby, job, |own, _, gatherer| {
        outgoing.of(own).iter().for_each(|&border| gatherer.add(border));
        for &place in incoming.row(outgoing.places[own as usize] as usize) {
            let (other, theirs) = (nearby[place as usize], outgoing.of(nearby[place as usize]));
            gatherer
                .add(theirs[theirs.partition_point(|border| border.other < own)].towards(other));
        }
    })?;
    let groups = memory::tabulate(count, |basin| {
        let node = |&node: &u32| Group::node(level[node as usize], power[node as usize]);
        let nodes = basins.members.row(basin).iter().map(node);
        let mut group = nodes.reduce(Group::plus).expect("a basin holds its peak");
        group.leak = borders.of(basin as u32).iter().map(|border| border.cut).sum();
        group
    })?;
    Ok((groups, borders))
}
