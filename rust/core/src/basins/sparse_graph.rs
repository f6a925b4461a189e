//! A neighbour graph that the caller built.

use super::graph::{Graph, NEIGHBORS, list_length, number_nodes, padded_lists};
use crate::error::require;
use crate::job::spans;
use crate::peaks::{Peaks, density_order};
use crate::{Job, NONE, Result, memory};

/// A sparse graph with shorter lists falls apart into crumbs.
const FEWEST: usize = 4;

/// A square CSR matrix whose stored entries are distances to neighbours.
#[derive(Debug, Clone, Copy)]
pub struct SparseGraph<'a> {
    /// Where each row starts, and then where the last one ends.
    pub starts: &'a [i64],
    /// The column of each entry.
    pub columns: &'a [i32],
    /// The distance of each entry.
    pub distances: &'a [f64],
}

impl SparseGraph<'_> {
    fn row(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        let span = self.starts[row] as usize..self.starts[row + 1] as usize;
        self.columns[span.clone()]
            .iter()
            .zip(&self.distances[span])
            .map(|(&column, &d)| (column as u32, d))
    }

    /// The number of points.
    fn check(&self) -> Result<usize> {
        let (n, stored) = (self.starts.len().saturating_sub(1), self.columns.len());
        require!(
            (1..1 << 31).contains(&n)
                && self.starts[0] == 0
                && self.starts.is_sorted()
                && self.starts[n] as usize <= stored
                && self.distances.len() == stored,
            "the sparse graph is empty or malformed"
        );
        for row in 0..n {
            for (column, distance) in self.row(row) {
                require!((column as usize) < n, "the sparse graph is not square");
                require!(
                    (0.0..=1e290).contains(&distance),
                    "the sparse graph holds {distance} at row {row}, column {column}: not a distance"
                );
            }
        }
        Ok(n)
    }
}

impl Graph<'_> {
    pub fn of_sparse(sparse: SparseGraph, job: &Job) -> Result<Self> {
        let n = sparse.check()?;
        let twin = |row: usize| {
            sparse
                .row(row)
                .filter(|entry| entry.1 == 0.0)
                .fold(row as u32, |low, entry| low.min(entry.0))
        };
        let (firsts, nodes) = number_nodes(memory::tabulate(n, twin)?)?;
        let k = list_length(firsts.len());
        let mut lists = padded_lists(firsts.len(), k)?;
        let tasks = lists
            .positions
            .chunks_mut(256 * k)
            .zip(lists.distances.chunks_mut(256 * k))
            .zip(spans(firsts.len(), 256));
        job.for_each(
            "neighbours",
            tasks,
            || Ok(Vec::new()),
            |entries, ((targets, lengths), span)| {
                for ((targets, lengths), node) in
                    targets.chunks_mut(k).zip(lengths.chunks_mut(k)).zip(span)
                {
                    entries.clear();
                    entries.extend(
                        sparse
                            .row(firsts[node] as usize)
                            .map(|(column, d)| (d.abs().to_bits(), nodes[column as usize])),
                    );
                    entries.sort_unstable();
                    let mut stored = 1;
                    for &(bits, target) in entries.iter() {
                        if stored < k && bits != 0 && !targets[..stored].contains(&target) {
                            (targets[stored], lengths[stored], stored) =
                                (target, f64::from_bits(bits), stored + 1);
                        }
                    }
                }
                Ok(())
            },
        )?;
        let listed = |node: &u32| {
            lists.distances_of(*node as usize)[1..].iter().filter(|d| d.is_finite()).count()
        };

        let well_listed = nodes.iter().filter(|node| listed(node) >= FEWEST).count();
        require!(
            firsts.len() <= NEIGHBORS || 2 * well_listed >= n,
            "most rows of the sparse graph hold fewer than {FEWEST} distinct neighbours; \
             build it with about {NEIGHBORS} neighbours, and without duplicate points"
        );
        let mut graph = Self::with_copies(lists, firsts, nodes)?;
        graph.is_line = graph.lies_on_a_line();
        Ok(graph)
    }

    /// The decision graph as far as the lists show it. A point without a parent gets the longest
    /// edge as its delta.
    pub fn listed_peaks(&self, density: &[f64]) -> Result<Peaks> {
        let key = |node: usize| density_order(density[node], self.index[node]);
        let longest =
            (0..self.len()).map(|node| self.reach(node)).fold(f64::MIN_POSITIVE, f64::max);
        let links = memory::tabulate(self.points(), |i| match self.node_of[i] as usize {
            node if self.index[node] as usize != i => (self.index[node], 0.0),
            node => {
                let denser = self.edges(node).find(|edge| key(edge.0 as usize) < key(node));
                denser
                    .map_or((NONE, longest), |(other, length)| (self.index[other as usize], length))
            }
        })?;
        Ok(Peaks {
            density: memory::tabulate(self.points(), |i| density[self.node_of[i] as usize])?,
            delta: memory::tabulate(self.points(), |i| links[i].1)?,
            parent: memory::tabulate(self.points(), |i| links[i].0)?,
        })
    }
}
