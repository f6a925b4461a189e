//! Sets of points that count as one, with their neighbour lists.

use std::borrow::Cow;

use std::sync::Arc;

use super::data::Data;
use super::settings::TIE;
use crate::memory::{self, Scatter};
use crate::search::{Hit, Neighbors, Priorities, Searcher};
use crate::{Job, Result};

pub(super) struct Nodes<'a> {
    /// Where lists can be searched again.
    pub searcher: Option<&'a Searcher<'a>>,
    /// By node. A short list is padded with the node itself at an infinite distance.
    pub lists: Arc<Neighbors>,
    /// The entries of each list that may be used, the node itself included.
    pub length: usize,
    /// The point that stands for each node.
    pub index: Cow<'a, [u32]>,
    /// The node of each point.
    pub node_of: Cow<'a, [u32]>,
    /// By node; empty if each stands for one row.
    pub copies: Vec<u32>,
}

impl<'a> Nodes<'a> {
    /// Each distinct point as a node, with a list of up to `length`.
    pub fn new(data: &'a Data<'a>, length: usize, job: &Job) -> Result<Self> {
        let (searcher, lists) = (data.points().ok(), data.lists(length, job)?);
        let in_order = || memory::select(lists.len(), |_| true).map(Cow::from);
        let (index, node_of) = match searcher {
            Some(points) => (Cow::from(&points.index), Cow::from(&points.position)),
            None => (in_order()?, in_order()?),
        };
        let counts = &data.copies.counts;
        let copies = memory::gather(counts, &index[..counts.len()])?;
        Ok(Self { searcher, length: length.min(lists.k), lists, index, node_of, copies })
    }

    pub fn len(&self) -> usize {
        self.index.len()
    }

    #[inline(always)]
    pub fn copies(&self, node: usize) -> u32 {
        self.copies.get(node).copied().unwrap_or(1)
    }

    /// A node's neighbours, nearest first, and then any padding.
    #[inline(always)]
    pub fn targets(&self, node: usize) -> &[u32] {
        &self.lists.of(node)[1..self.length]
    }

    /// The distances to a node's neighbours, without the padding.
    #[inline(always)]
    pub fn lengths(&self, node: usize) -> &[f64] {
        let mut lengths = &self.lists.distances_of(node)[1..self.length];
        while let [listed @ .., f64::INFINITY] = lengths {
            lengths = listed;
        }
        lengths
    }

    /// Makes each node part of its leader.
    pub fn collapse(self, leaders: Vec<u32>, job: &Job) -> Result<Self> {
        if leaders.iter().zip(0..).all(|(&leader, node)| leader == node) {
            return Ok(self);
        }
        let (kept, new_of) = number_leaders(leaders)?;
        let index = memory::tabulate(kept.len(), |new| self.index[kept[new] as usize])?;
        let node_of = memory::tabulate(self.node_of.len(), |i| new_of[self.node_of[i] as usize])?;
        let length = self.length.min(kept.len());
        let mut lists = Neighbors::padded(kept.len(), length)?;
        let out = Writer::new(&mut lists);
        let complete = memory::tabulate(kept.len(), |new| {
            let old = kept[new] as usize;
            let others = self.targets(old).iter().copied().zip(self.lengths(old).iter().copied());
            let leading = others.filter(|edge| kept[new_of[edge.0 as usize] as usize] == edge.0);
            let renamed = leading.map(|(other, distance)| (new_of[other as usize], distance));
            out.store(new, &mut std::iter::once((new as u32, 0.0)).chain(renamed)) == length
        })?;
        // Only the lists that lost entries are searched again.
        if let Some(space) = self.searcher {
            let out = Writer::new(&mut lists);
            let crowded = memory::select(kept.len(), |new| !complete[new])?;
            let position = |i: usize| space.position[index[crowded[i] as usize] as usize];
            let leads = |point: u32| index[node_of[point as usize] as usize] == point;
            let priorities = Priorities::showing(space, |position| leads(space.index[position]))?;
            let again = |i: usize, hits: &[Hit]| {
                let mut hits = hits.iter().map(|hit| (node_of[hit.index as usize], hit.distance));
                out.store(crowded[i] as usize, &mut hits);
            };
            let positions = memory::tabulate(crowded.len(), position)?;
            space.neighborhoods_of(&positions, Some(&priorities), length, again, job)?;
        }
        let mut copies = memory::zeros::<u32>(kept.len())?;
        new_of.iter().enumerate().for_each(|(old, &new)| copies[new as usize] += self.copies(old));
        let (lists, index, node_of) = (Arc::new(lists), index.into(), node_of.into());
        Ok(Self { searcher: self.searcher, lists, length, index, node_of, copies })
    }

    /// Cuts off the nodes with this many copies that none of their `width` neighbours lists.
    pub fn isolate_piles(&mut self, copies: u32, width: usize) -> Result<()> {
        let edges = |node: usize| self.targets(node).iter().zip(self.lengths(node)).take(width);
        let reach = |node: u32| edges(node as usize).next_back().map_or(0.0, |edge| *edge.1);
        let alone = memory::tabulate(self.copies.len(), |node| {
            self.copies[node] >= copies && edges(node).all(|(&other, &d)| d > reach(other) * TIE)
        })?;
        if !alone.contains(&true) {
            return Ok(());
        }
        let Neighbors { k, positions, distances } = Arc::make_mut(&mut self.lists);
        for (node, (targets, lengths)) in
            positions.chunks_mut(*k).zip(distances.chunks_mut(*k)).enumerate()
        {
            let mut stored = 1;
            for slot in 1..*k {
                let (target, length) = (targets[slot], lengths[slot]);
                (targets[slot], lengths[slot]) = (node as u32, f64::INFINITY);
                if !alone[node] && !alone[target as usize] {
                    (targets[stored], lengths[stored], stored) = (target, length, stored + 1);
                }
            }
        }
        Ok(())
    }
}

/// Stores lists from several threads, each list at most once.
struct Writer<'a>(Scatter<'a, u32>, Scatter<'a, f64>, usize);

impl<'a> Writer<'a> {
    fn new(lists: &'a mut Neighbors) -> Self {
        Self(Scatter::new(&mut lists.positions), Scatter::new(&mut lists.distances), lists.k)
    }

    /// Returns the number of entries stored.
    fn store(&self, node: usize, hits: &mut dyn Iterator<Item = (u32, f64)>) -> usize {
        let Self(targets, lengths, k) = self;
        // SAFETY: both users in this file hand over each node once.
        let list = unsafe { (targets.piece(node * k, *k), lengths.piece(node * k, *k)) };
        let slots = list.0.iter_mut().zip(list.1).zip(hits);
        slots.map(|((target, length), hit)| (*target, *length) = hit).count()
    }
}

/// From each item's leader: the items that lead themselves, and each item's place among those.
fn number_leaders(mut leaders: Vec<u32>) -> Result<(Vec<u32>, Vec<u32>)> {
    // A leader may follow yet another.
    for item in 0..leaders.len() {
        while leaders[item] != leaders[leaders[item] as usize] {
            leaders[item] = leaders[leaders[item] as usize];
        }
    }
    let kept = memory::select(leaders.len(), |item| leaders[item] as usize == item)?;
    let mut places = memory::zeros::<u32>(leaders.len())?;
    kept.iter().zip(0..).for_each(|(&leader, place)| places[leader as usize] = place);
    Ok((kept, memory::tabulate(leaders.len(), |item| places[leaders[item] as usize])?))
}
