//! A neighbour graph that the caller built.

use super::Settings;
use super::nodes::{Nodes, number_leaders, padded_lists};
use crate::error::require;
use crate::job::spans;
use crate::{Job, Result, memory};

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

    /// The rows that are not at distance zero from an earlier one, and their nearest entries.
    pub(super) fn nodes(self, settings: &Settings, job: &Job) -> Result<Nodes<'static>> {
        let n = self.check()?;
        let twin = |row: usize| {
            self.row(row)
                .filter(|entry| entry.1 == 0.0)
                .fold(row as u32, |low, entry| low.min(entry.0))
        };
        let (firsts, nodes) = number_leaders(memory::tabulate(n, twin)?)?;
        let k = settings.list_length().min(firsts.len());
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
                        self.row(firsts[node] as usize)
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
        // With shorter lists the graph falls apart.
        let Settings { near, neighbors, .. } = *settings;
        let well_listed = nodes.iter().filter(|node| listed(node) >= near).count();
        require!(
            firsts.len() <= neighbors || 2 * well_listed >= n,
            "most rows of the sparse graph hold fewer than {near} distinct neighbours; \
             build it with about {} neighbours, and without duplicate points",
            settings.list_length()
        );
        Nodes::counted(lists, firsts, nodes)
    }
}
