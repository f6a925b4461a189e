//! Sets of rows that count as one point, with their neighbour lists.

use std::borrow::Cow;

use super::TIE;
use crate::memory::{self, Scatter};
use crate::search::{Hit, Levels};
use crate::{Job, Neighbors, Result, Space};

pub(super) struct Nodes<'a> {
    /// Where lists can be searched again.
    pub space: Option<&'a Space<'a>>,
    /// By node. A short list is padded with the node itself at an infinite distance.
    pub lists: Cow<'a, Neighbors>,
    /// The entries of each list that may be used, the node itself included.
    pub length: usize,
    /// The point that stands for each node.
    pub index: Cow<'a, [u32]>,
    /// The node of each point.
    pub node_of: Cow<'a, [u32]>,
    /// By node; empty if each point is a node.
    pub copies: Vec<u32>,
}

impl Nodes<'_> {
    pub fn len(&self) -> usize {
        self.index.len()
    }

    #[inline(always)]
    pub fn copies(&self, node: usize) -> u32 {
        self.copies.get(node).copied().unwrap_or(1)
    }

    /// The median number of copies.
    pub fn usual_copies(&self) -> Result<u32> {
        let mut copies = memory::tabulate(self.copies.len(), |node| self.copies[node])?;
        Ok(if copies.is_empty() { 1 } else { *copies.select_nth_unstable((self.len() - 1) / 2).1 })
    }

    /// The node at a position of the space.
    #[inline(always)]
    pub fn at(&self, space: &Space, position: usize) -> usize {
        match self.copies[..] {
            [] => position,
            _ => self.node_of[space.index[position] as usize] as usize,
        }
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
        let mut lists = padded_lists(kept.len(), length)?;
        let out = (Scatter::new(&mut lists.positions), Scatter::new(&mut lists.distances));
        let store = |new: usize, hits: &mut dyn Iterator<Item = (u32, f64)>| {
            // SAFETY: each node's list is stored by one thread at a time.
            let list =
                unsafe { (out.0.piece(new * length, length), out.1.piece(new * length, length)) };
            let slots = list.0.iter_mut().zip(list.1).zip(hits);
            slots.map(|((target, length), hit)| (*target, *length) = hit).count()
        };
        let complete = memory::tabulate(kept.len(), |new| {
            let old = kept[new] as usize;
            let others = self.targets(old).iter().copied().zip(self.lengths(old).iter().copied());
            let leading = others.filter(|edge| kept[new_of[edge.0 as usize] as usize] == edge.0);
            let renamed = leading.map(|(other, distance)| (new_of[other as usize], distance));
            store(new, &mut std::iter::once((new as u32, 0.0)).chain(renamed)) == length
        })?;
        // Only the lists that lost entries are searched again.
        if let Some(space) = self.space {
            let crowded = memory::select(kept.len(), |new| !complete[new])?;
            let position = |i: usize| space.position[index[crowded[i] as usize] as usize];
            let leads = |point: u32| index[node_of[point as usize] as usize] == point;
            let levels = Levels::showing(space, |position| leads(space.index[position]))?;
            let again = |i: usize, hits: &[Hit]| {
                let mut hits = hits.iter().map(|hit| (node_of[hit.index as usize], hit.distance));
                store(crowded[i] as usize, &mut hits);
            };
            let positions = memory::tabulate(crowded.len(), position)?;
            space.neighborhoods_of(&positions, Some(&levels), length, again, job)?;
        }
        Ok(Self { space: self.space, ..Self::counted(lists, index, node_of)? })
    }

    /// Nodes with these lists, whose copies are still to be counted.
    pub fn counted(lists: Neighbors, index: Vec<u32>, node_of: Vec<u32>) -> Result<Self> {
        let mut copies = Vec::new();
        if index.len() < node_of.len() {
            copies = memory::zeros(index.len())?;
            node_of.iter().for_each(|&node| copies[node as usize] += 1);
        }
        let (length, index, node_of) = (lists.k, index.into(), node_of.into());
        Ok(Self { space: None, lists: Cow::Owned(lists), length, index, node_of, copies })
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
        let Neighbors { k, positions, distances } = self.lists.to_mut();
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

/// From each item's leader: the items that lead themselves, and each item's place among those.
pub(super) fn number_leaders(mut leaders: Vec<u32>) -> Result<(Vec<u32>, Vec<u32>)> {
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

pub(super) fn padded_lists(n: usize, k: usize) -> Result<Neighbors> {
    let positions = memory::tabulate(n * k, |entry| (entry / k) as u32)?;
    Ok(Neighbors { k, positions, distances: memory::filled(n * k, f64::INFINITY)? })
}
