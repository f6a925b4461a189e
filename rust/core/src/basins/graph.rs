//! The neighbour graph of the distinct points. Each is a *node*, with its number of copies.

use std::borrow::Cow;

use crate::memory::{self, Scatter};
use crate::search::{Hit, Levels};
use crate::{Job, Neighbors, Result, Space};

/// The longest neighbour list that AutoPeaks uses, the point itself included.
pub const NEIGHBORS: usize = 15;

/// On a line of more nodes than this, the last edge goes to the `SPAN`-th nearest.
const LONG_LINE: usize = 2000;
const SPAN: usize = 32;

/// Few points get shorter lists, which would otherwise reach across their clusters.
pub(super) fn list_length(n: usize) -> usize {
    ((2.0 * (n as f64).log2()).round() as usize).clamp(2, NEIGHBORS).min(n)
}

pub(super) struct Graph<'a> {
    /// By node. A short list is padded with the node itself at an infinite distance.
    lists: Cow<'a, Neighbors>,
    length: usize,
    /// The lowest index among each node's points.
    pub index: Cow<'a, [u32]>,
    /// The node of each index.
    pub node_of: Cow<'a, [u32]>,
    /// By node; empty if all points are distinct.
    pub copies: Vec<u32>,
    /// Whether the nodes are values of one variable.
    pub is_line: bool,
    /// The fewest copies that make a node a pile.
    pile: usize,
    /// The node at each position of a space; empty if nodes are positions.
    at_position: Vec<u32>,
}

impl<'a> Graph<'a> {
    pub fn of_space(space: &'a Space, neighbors: &'a Neighbors, job: &Job) -> Result<Self> {
        let mut graph = Self::of_distinct(space, neighbors, job)?;
        graph.is_line = graph.lies_on_a_line();
        if graph.is_line && graph.len() > LONG_LINE {
            graph.span_gaps(space, job)?;
        }
        Ok(graph)
    }

    /// Sends each node's last edge further, since chance gaps break a long line into pieces.
    fn span_gaps(&mut self, space: &Space, job: &Job) -> Result<()> {
        let is_first =
            |position: usize| self.index[self.node_at(position)] == space.index[position];
        let firsts = memory::select(space.len(), is_first)?;
        let levels = Levels::showing(space, is_first)?;
        let mut far = memory::filled(self.len(), Hit::NOTHING)?;
        let out = Scatter::new(&mut far);
        // SAFETY: each node is handed over once.
        let store = |node: usize, hits: &[Hit]| unsafe { out.piece(node, 1)[0] = hits[SPAN - 1] };
        space.neighborhoods_of(&firsts, Some(&levels), SPAN, store, job)?;
        memory::ensure::<[f64; 2]>(self.lists.positions.len() as u128)?;
        for (node, hit) in far.into_iter().enumerate() {
            if self.lengths(node).len() + 1 == self.length {
                let (target, last) = (self.node_at(hit.position as usize), self.length - 1);
                let lists = self.lists.to_mut();
                lists.positions[node * lists.k + last] = target as u32;
                lists.distances[node * lists.k + last] = hit.distance;
            }
        }
        Ok(())
    }

    fn of_distinct(space: &'a Space, neighbors: &'a Neighbors, job: &Job) -> Result<Self> {
        let n = space.len();
        neighbors.check(space, NEIGHBORS.min(n))?;
        let twins = memory::tabulate(n, |position| neighbors.first_twin(space, position))?;
        if twins.iter().zip(0..).all(|(&twin, position)| twin == position) {
            let (index, node_of) = (Cow::from(&space.index), Cow::from(&space.position));
            let (lists, length) = (Cow::Borrowed(neighbors), list_length(n));
            return Ok(Self {
                lists,
                length,
                index,
                node_of,
                copies: Vec::new(),
                pile: 0,
                is_line: false,
                at_position: Vec::new(),
            });
        }
        let (firsts, nodes) = number_nodes(twins)?;
        let k = list_length(firsts.len());
        let is_first = |position: &u32| firsts[nodes[*position as usize] as usize] == *position;
        let mut lists = padded_lists(firsts.len(), k)?;
        let out = (Scatter::new(&mut lists.positions), Scatter::new(&mut lists.distances));
        let store = |hits: &mut dyn Iterator<Item = (u32, f64)>, own: u32| {
            let start = nodes[own as usize] as usize * k;
            // SAFETY: each node's list is stored by one thread at a time.
            let (targets, lengths) = unsafe { (out.0.piece(start, k), out.1.piece(start, k)) };
            let mut stored = 0;
            for ((target, length), (position, distance)) in
                targets.iter_mut().zip(lengths).zip(hits)
            {
                (*target, *length, stored) = (nodes[position as usize], distance, stored + 1);
            }
            stored
        };
        // Only the lists that copies have crowded are searched again.
        let complete = memory::tabulate(firsts.len(), |node| {
            let own = firsts[node];
            let listed = neighbors
                .of(own as usize)
                .iter()
                .copied()
                .zip(neighbors.distances_of(own as usize).iter().copied());
            store(&mut listed.filter(|entry| is_first(&entry.0)), own) == k
        })?;
        let mut crowded = memory::select(firsts.len(), |node| !complete[node])?;
        crowded.iter_mut().for_each(|node| *node = firsts[*node as usize]);
        let levels = Levels::showing(space, |p| is_first(&(p as u32)))?;
        let again = |_, hits: &[Hit]| {
            store(&mut hits.iter().map(|hit| (hit.position, hit.distance)), hits[0].position);
        };
        space.neighborhoods_of(&crowded, Some(&levels), k, again, job)?;
        let index = memory::tabulate(firsts.len(), |node| space.index_of(firsts[node]))?;
        let mut graph =
            Self::with_copies(lists, index, space.by_index(|position| nodes[position])?)?;
        graph.at_position = nodes;
        Ok(graph)
    }

    /// Counts copies, and cuts off the nodes that are clusters by themselves.
    pub fn with_copies(lists: Neighbors, index: Vec<u32>, node_of: Vec<u32>) -> Result<Self> {
        let (n, k) = (index.len(), lists.k);
        let mut copies = Vec::new();
        if n < node_of.len() {
            copies = memory::zeros(n)?;
            node_of.iter().for_each(|&node| copies[node as usize] += 1);
        }
        // Repeating every row alike should change nothing, unless there are hardly any rows.
        let mut sorted = memory::tabulate(copies.len(), |node| copies[node] as usize)?;
        let usual = if sorted.len() > NEIGHBORS { *sorted.select_nth_unstable(n / 2).1 } else { 1 };
        let pile = usual * list_length(node_of.len());
        let (lists, index, node_of) = (Cow::Owned(lists), index.into(), node_of.into());
        let mut graph = Self {
            lists,
            length: k,
            index,
            node_of,
            copies,
            pile,
            is_line: false,
            at_position: Vec::new(),
        };
        // A pile stands alone if it has no mutual neighbour, or if there are too few nodes for
        // that to mean anything.
        let alone = |node| {
            n <= NEIGHBORS
                || graph.edges(node).all(|(other, length)| length > graph.reach(other as usize))
        };
        let islands = memory::tabulate(n, |node| graph.is_pile(node) && alone(node))?;
        if islands.contains(&true) {
            let lists = graph.lists.to_mut();
            for (node, (targets, lengths)) in
                lists.positions.chunks_mut(k).zip(lists.distances.chunks_mut(k)).enumerate()
            {
                let mut stored = 1;
                for slot in 1..k {
                    let (target, length) = (targets[slot], lengths[slot]);
                    (targets[slot], lengths[slot]) = (node as u32, f64::INFINITY);
                    if !islands[node] && !islands[target as usize] {
                        (targets[stored], lengths[stored], stored) = (target, length, stored + 1);
                    }
                }
            }
        }
        Ok(graph)
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.node_of.len()
    }

    pub fn node_at(&self, position: usize) -> usize {
        self.at_position.get(position).map_or(position, |&node| node as usize)
    }

    /// Whether a node has as many copies as a neighbour list of usual nodes.
    pub fn is_pile(&self, node: usize) -> bool {
        self.copies.get(node).is_some_and(|&copies| copies as usize >= self.pile)
    }

    /// A node's neighbours, nearest first, and then any padding.
    #[inline(always)]
    pub fn targets(&self, node: usize) -> &[u32] {
        &self.lists.of(node)[1..self.length]
    }

    /// Starts to load a node's neighbours.
    #[inline(always)]
    pub fn prefetch(&self, node: usize) {
        memory::prefetch(self.targets(node));
    }

    /// The distances to a node's neighbours, and then any padding.
    #[inline(always)]
    pub fn row_of_lengths(&self, node: usize) -> &[f64] {
        &self.lists.distances_of(node)[1..self.length]
    }

    /// The distances to a node's neighbours, without the padding.
    #[inline(always)]
    pub fn lengths(&self, node: usize) -> &[f64] {
        let mut lengths = self.row_of_lengths(node);
        while let [listed @ .., f64::INFINITY] = lengths {
            lengths = listed;
        }
        lengths
    }

    /// The distance to a node's last neighbour.
    #[inline(always)]
    pub fn reach(&self, node: usize) -> f64 {
        self.lengths(node).last().copied().unwrap_or(0.0)
    }

    pub fn edges(&self, node: usize) -> impl Iterator<Item = (u32, f64)> {
        self.targets(node).iter().copied().zip(self.lengths(node).iter().copied())
    }

    /// On a line, the distances from a node and from its nearest to their last common neighbour
    /// differ by just the step between them.
    pub fn lies_on_a_line(&self) -> bool {
        (0..self.len()).all(|node| {
            let Some((nearest, step)) = self.edges(node).next() else { return true };
            let listed = self.targets(node).iter().zip(self.lengths(node));
            let common = listed.rev().find_map(|(&other, &ours)| {
                Some((ours, self.edges(nearest as usize).find(|edge| edge.0 == other)?.1))
            });
            common.is_none_or(|(ours, theirs)| step - (ours - theirs).abs() <= 1e-6 * ours)
        })
    }
}

/// From each point's first twin: the points that are their own, and each point's place among them.
pub(super) fn number_nodes(mut twins: Vec<u32>) -> Result<(Vec<u32>, Vec<u32>)> {
    // In a caller's matrix or graph, a twin's twin may be yet another point.
    for point in 0..twins.len() {
        while twins[point] != twins[twins[point] as usize] {
            twins[point] = twins[twins[point] as usize];
        }
    }
    let firsts = memory::select(twins.len(), |point| twins[point] as usize == point)?;
    let mut places = memory::zeros::<u32>(twins.len())?;
    firsts.iter().zip(0..).for_each(|(&first, place)| places[first as usize] = place);
    Ok((firsts, memory::tabulate(twins.len(), |point| places[twins[point] as usize])?))
}

pub(super) fn padded_lists(n: usize, k: usize) -> Result<Neighbors> {
    let positions = memory::tabulate(n * k, |entry| (entry / k) as u32)?;
    Ok(Neighbors { k, positions, distances: memory::filled(n * k, f64::INFINITY)? })
}
