//! The neighbour graph. Each distinct point, or tight set of points, is a *node*.

use super::copies::{Copies, usual_count};
use super::data::Data;
use super::nodes::Nodes;
use super::settings::Settings;
use super::{ties, tight};
use crate::error::require;
use crate::search::{Closest, Priorities};
use crate::{Job, NONE, Result, memory};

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
pub(crate) struct NeighborGraph<'a> {
    nodes: Nodes<'a>,
    rows: &'a Copies,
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
    pub(crate) fn new(data: &'a Data<'a>, settings: &Settings, job: &Job) -> Result<Self> {
        let nodes = Nodes::new(data, settings.list_length(), job)?;
        let rows = (0..nodes.len()).map(|node| nodes.copies(node) as usize).sum::<usize>();
        if nodes.searcher.is_none() {
            require_long_lists(&nodes, rows, settings)?;
        }
        let group = (settings.near + 1).min((rows - 1).isqrt() + 1) as u32;
        let are_few = |nodes: &Nodes, usual: u32| {
            usual >= group && nodes.len() <= settings.list_length().max(usual as usize)
        };
        // Among a few piles, some lie close together by chance.
        let by_chance = if are_few(&nodes, usual_count(&nodes.copies)?) { nodes.len() } else { 0 };
        let sets = tight::sets(&nodes, settings.jump.max(by_chance as f64), settings, job)?;
        let mut nodes = nodes.collapse(sets.leaders, job)?;

        let usual = usual_count(&nodes.copies)?;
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
        let rows = if counted > 0 { rows / unit as usize } else { nodes.len() };
        // Few points get shorter lists, which would otherwise reach across their clusters.
        let width =
            rows.isqrt().max(2 * settings.near).min(settings.neighbors).min(nodes.length - 1);
        if piles == Piles::No {
            nodes.isolate_piles(smallest.max(group.saturating_mul(usual)), width)?;
        }
        let degrees = ties::degrees(&nodes, width, settings)?;
        Ok(Self { nodes, rows: &data.copies, degrees, width, masses, piles, smallest })
    }

    /// The number of nodes.
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The number of rows.
    pub(crate) fn rows(&self) -> usize {
        self.rows.rows
    }

    /// The lowest index among a node's points, or that of its most central one.
    #[inline(always)]
    pub(crate) fn index(&self, node: usize) -> u32 {
        self.nodes.index[node]
    }

    /// The first row of that point.
    pub(crate) fn row(&self, node: usize) -> u32 {
        self.rows.points.row(self.index(node))
    }

    /// The number of rows that a node stands for.
    #[inline(always)]
    pub(crate) fn copies(&self, node: usize) -> u32 {
        self.nodes.copies(node)
    }

    /// Whether a node holds so many rows that it could be a cluster by itself.
    #[inline(always)]
    pub(crate) fn is_pile(&self, node: usize) -> bool {
        self.piles != Piles::No && self.copies(node) >= self.smallest
    }

    /// The number of independent observations that a node stands for.
    #[inline(always)]
    pub(crate) fn mass(&self, node: usize) -> f64 {
        self.masses.get(node).copied().unwrap_or(1.0)
    }

    /// The mean length of the lists as they were given, up to `width`.
    pub(crate) fn usual_length(&self) -> f64 {
        if self.nodes.searcher.is_some() {
            return self.width as f64;
        }
        let lengths = (0..self.len()).map(|node| self.nodes.lengths(node).len().min(self.width));
        lengths.clone().sum::<usize>() as f64
            / lengths.filter(|&length| length > 0).count().max(1) as f64
    }

    pub(crate) fn has_masses(&self) -> bool {
        !self.masses.is_empty()
    }

    /// By node, the weight that is no evidence, over the mass. Empty if that is the same for all.
    pub(crate) fn surplus_weights(&self) -> Result<Vec<f64>> {
        if self.rows.fractions.is_empty() {
            let uncounted = if self.has_masses() { 0 } else { self.nodes.copies.len() };
            return memory::tabulate(uncounted, |node| self.copies(node).into());
        }
        let mut weights = memory::zeros::<f64>(self.len())?;
        for (&node, weight) in self.nodes.node_of.iter().zip(&self.rows.fractions) {
            weights[node as usize] += weight / self.mass(node as usize);
        }
        Ok(weights)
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

    /// The node of a distinct point.
    #[inline(always)]
    fn node_of(&self, point: usize) -> usize {
        self.nodes.node_of[point] as usize
    }

    /// Rearranges one value per node into one per row.
    pub(crate) fn by_row<T: Send>(&self, value: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
        memory::tabulate(self.rows.rows, |row| value(self.node_of(self.rows.points.item(row))))
    }

    /// For each node of `from`, the nearest one of lower rank and its distance. A sparse matrix
    /// does not tell, and gives [`NONE`].
    pub(crate) fn nearest_of_lower_rank(
        &self,
        from: &[u32],
        rank: impl Fn(usize) -> u32 + Sync,
        job: &Job,
    ) -> Result<Vec<(u32, f64)>> {
        let Some(space) = self.nodes.searcher.filter(|_| !from.is_empty()) else {
            return memory::filled(from.len(), (NONE, f64::INFINITY));
        };
        let node_at = |position: usize| self.node_of(space.index[position] as usize);
        let priorities =
            Priorities::new(space, memory::tabulate(space.len(), |p| rank(node_at(p)))?)?;
        let position = |i: usize| space.position[self.index(from[i] as usize) as usize];
        let positions = memory::tabulate(from.len(), position)?;
        let mut found = memory::tabulate(from.len(), |i| Closest::below(rank(from[i] as usize)))?;
        space.search_from("links", &positions, Some(&priorities), &mut found, job)?;
        memory::tabulate(from.len(), |i| match found[i].best {
            hit if hit.position == NONE => (NONE, f64::INFINITY),
            hit => (node_at(hit.position as usize) as u32, hit.distance),
        })
    }
}

/// With shorter lists the graph falls apart.
fn require_long_lists(nodes: &Nodes, rows: usize, settings: &Settings) -> Result<()> {
    let Settings { near, neighbors, .. } = *settings;
    let well_listed = (0..nodes.len()).filter(|&node| nodes.lengths(node).len() >= near);
    require!(
        nodes.len() <= neighbors
            || 2 * well_listed.map(|node| nodes.copies(node) as usize).sum::<usize>() >= rows,
        "most rows of the sparse graph hold fewer than {near} distinct neighbours; \
         build it with about {} neighbours, and without duplicate points",
        settings.list_length()
    );
    Ok(())
}

fn greatest_divisor(a: u32, b: u32) -> u32 {
    if a == 0 { b } else { greatest_divisor(b % a, a) }
}
