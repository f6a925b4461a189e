//! The neighbour graph of the distinct points. Each is a *node*, with its number of copies.

mod nodes;
mod sparse;
mod ties;
mod tight;

use std::borrow::Cow;

use nodes::Nodes;
pub use sparse::SparseGraph;
pub(crate) use ties::TIE;

use crate::search::{Closest, Levels};
use crate::{Job, NONE, Neighbors, Result, Space, memory};

/// How a graph is built. [`Constants::graph`](crate::autopeaks::Constants::graph) has the values.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The most neighbours that a node has.
    pub neighbors: usize,
    /// The fewest neighbours that describe a node's surroundings. One more make a group.
    pub near: usize,
    /// A set is tight if every other point is this many times farther than its own members.
    pub jump: f64,
    /// Tight sets become nodes if they hold this share of the points.
    pub cover: f64,
    /// A set with this jump is one point, repeated with small errors.
    pub copy_jump: f64,
}

impl Settings {
    /// The entries of a neighbour list: the point, its neighbours, and one more to show a tie.
    pub const fn list_length(&self) -> usize {
        self.neighbors + 2
    }
}

/// Whether the nodes are clusters by themselves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piles {
    /// They are single points, or repeats of them.
    No,
    /// They are many small groups, which may form larger clusters.
    Many,
    /// They are too few to be a sample of anything larger.
    Few,
}

/// The distinct points, their masses and their nearest neighbours.
pub struct NeighborGraph<'a> {
    nodes: Nodes<'a>,
    /// The number of each node's listed neighbours that count.
    degrees: Vec<u8>,
    /// The highest degree.
    pub(crate) width: usize,
    /// By node; empty if every node counts once.
    masses: Vec<f64>,
    pub(crate) piles: Piles,
    /// The fewest rows that make a cluster.
    pub(crate) smallest: u32,
}

impl<'a> NeighborGraph<'a> {
    /// The graph of a space, from lists of [`Settings::list_length`] points or of all.
    pub fn of_space(
        space: &'a Space<'a>,
        neighbors: &'a Neighbors,
        settings: &Settings,
        job: &Job,
    ) -> Result<Self> {
        let length = settings.list_length().min(space.len());
        neighbors.check(space, length)?;
        let points = Nodes {
            space: Some(space),
            lists: Cow::Borrowed(neighbors),
            length,
            index: Cow::from(&space.index),
            node_of: Cow::from(&space.position),
            copies: Vec::new(),
        };
        let twins = memory::tabulate(space.len(), |point| neighbors.first_twin(space, point))?;
        Self::new(points.collapse(twins, job)?, settings, job)
    }

    /// The graph of the nearest stored entries of a sparse matrix.
    pub fn of_sparse(sparse: SparseGraph, settings: &Settings, job: &Job) -> Result<Self> {
        Self::new(sparse.nodes(settings, job)?, settings, job)
    }

    fn new(nodes: Nodes<'a>, settings: &Settings, job: &Job) -> Result<Self> {
        let group = (settings.near + 1).min((nodes.node_of.len() - 1).isqrt() + 1) as u32;
        let are_few = |nodes: &Nodes, usual: u32| {
            usual >= group && nodes.len() <= settings.list_length().max(usual as usize)
        };
        // Among a few piles, some lie close together by chance.
        let by_chance = if are_few(&nodes, nodes.usual_copies()?) { nodes.len() } else { 0 };
        let sets = tight::sets(&nodes, settings.jump.max(by_chance as f64), settings, job)?;
        let mut nodes = nodes.collapse(sets.leaders, job)?;

        let usual = nodes.usual_copies()?;
        let is_lattice = !sets.cover && ties::is_lattice(&nodes, settings);
        let piles = match () {
            () if are_few(&nodes, usual) && !is_lattice => Piles::Few,
            () if usual >= group && sets.are_groups => Piles::Many,
            () => Piles::No,
        };
        // Repeating every row alike should change nothing.
        let unit = nodes.copies.iter().fold(0, |unit, &copies| greatest_divisor(unit, copies));
        let smallest = match piles {
            Piles::No => group.saturating_mul(if is_lattice { unit.max(1) } else { usual }),
            _ => group,
        };
        // Rounding makes copies of independent rows. Elsewhere a copy is no new evidence.
        let counted = if is_lattice { nodes.copies.len() } else { 0 };
        let masses = memory::tabulate(counted, |node| f64::from(nodes.copies[node] / unit))?;
        let rows = if counted > 0 { nodes.node_of.len() / unit as usize } else { nodes.len() };
        // Few points get shorter lists, which would otherwise reach across their clusters.
        let width =
            rows.isqrt().max(2 * settings.near).min(settings.neighbors).min(nodes.length - 1);
        if piles == Piles::No {
            nodes.isolate_piles(smallest.max(group.saturating_mul(usual)), width)?;
        }
        let degrees = ties::degrees(&nodes, width, settings)?;
        Ok(Self { nodes, degrees, width, masses, piles, smallest })
    }

    /// The number of nodes.
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The lowest index among a node's points, or that of its most central one.
    #[inline(always)]
    pub(crate) fn index(&self, node: usize) -> u32 {
        self.nodes.index[node]
    }

    /// The number of rows that a node stands for.
    #[inline(always)]
    pub(crate) fn copies(&self, node: usize) -> u32 {
        self.nodes.copies(node)
    }

    /// The number of independent observations that a node stands for.
    #[inline(always)]
    pub(crate) fn mass(&self, node: usize) -> f64 {
        self.masses.get(node).copied().unwrap_or(1.0)
    }

    /// The mean length of the lists as they were given, up to `width`.
    pub(crate) fn usual_length(&self) -> f64 {
        if self.nodes.space.is_some() {
            return self.width as f64;
        }
        let lengths = (0..self.len()).map(|node| self.nodes.lengths(node).len().min(self.width));
        lengths.clone().sum::<usize>() as f64
            / lengths.filter(|&length| length > 0).count().max(1) as f64
    }

    pub(crate) fn has_masses(&self) -> bool {
        !self.masses.is_empty()
    }

    pub(crate) fn has_copies(&self) -> bool {
        !self.nodes.copies.is_empty()
    }

    /// A node's neighbours, nearest first.
    #[inline(always)]
    pub(crate) fn targets(&self, node: usize) -> &[u32] {
        &self.nodes.lists.of(node)[1..=self.degrees[node].into()]
    }

    /// The distances to a node's neighbours.
    #[inline(always)]
    pub(crate) fn lengths(&self, node: usize) -> &[f64] {
        &self.nodes.lists.distances_of(node)[1..=self.degrees[node].into()]
    }

    /// Rearranges one value per node into one per point, in input order.
    pub(crate) fn by_index<T: Send>(&self, value: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
        let node_of = &self.nodes.node_of[..];
        memory::tabulate(node_of.len(), |index| value(node_of[index] as usize))
    }

    /// The space that the graph was searched in, and the node at each of its positions.
    pub(crate) fn space(&self) -> Option<(&Space<'a>, impl Fn(usize) -> usize + Sync)> {
        self.nodes.space.map(|space| (space, move |position| self.nodes.at(space, position)))
    }

    /// For each node of `from`, the nearest one of lower rank and its distance. A sparse matrix
    /// does not tell, and gives [`NONE`].
    pub(crate) fn nearest_of_lower_rank(
        &self,
        from: &[u32],
        rank: impl Fn(usize) -> u32 + Sync,
        job: &Job,
    ) -> Result<Vec<(u32, f64)>> {
        let Some((space, node_at)) = self.space().filter(|_| !from.is_empty()) else {
            return memory::filled(from.len(), (NONE, f64::INFINITY));
        };
        let levels = Levels::new(space, memory::tabulate(space.len(), |p| rank(node_at(p)))?)?;
        let position = |i: usize| space.position[self.index(from[i] as usize) as usize];
        let positions = memory::tabulate(from.len(), position)?;
        let mut found = memory::tabulate(from.len(), |i| Closest::below(rank(from[i] as usize)))?;
        space.search_from("links", &positions, Some(&levels), &mut found, job)?;
        memory::tabulate(from.len(), |i| match found[i].best {
            hit if hit.position == NONE => (NONE, f64::INFINITY),
            hit => (node_at(hit.position as usize) as u32, hit.distance),
        })
    }
}

fn greatest_divisor(a: u32, b: u32) -> u32 {
    if a == 0 { b } else { greatest_divisor(b % a, a) }
}
