//! A neighbour graph that the caller built.

use super::copies::Copies;
use crate::error::require;
use crate::job::spans;
use crate::search::Neighbors;
use crate::space::LARGEST_VALUE;
use crate::{Csr, Job, Result, Rows, memory};

/// The stored entries are distances to neighbours.
impl Csr<'_> {
    fn row(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        let span = self.span(row);
        self.columns[span.clone()]
            .iter()
            .zip(&self.values[span])
            .map(|(&column, &d)| (column as u32, d.abs()))
    }

    /// The number of rows. Without a number of `columns`, the matrix must be square.
    pub(super) fn check(&self, columns: Option<usize>) -> Result<usize> {
        let n = self.check_shape(columns)?;
        for (entry, distance) in self.values[..self.starts[n] as usize].iter().enumerate() {
            require!(
                (0.0..=LARGEST_VALUE).contains(distance),
                "the sparse graph holds {distance} at {}: not a distance",
                self.place(entry)
            );
        }
        Ok(n)
    }

    /// For each row, the first that a path of zeros to ever earlier rows reaches.
    pub(super) fn first_twins(&self) -> Result<Option<Vec<u32>>> {
        let lowest = |row: usize| {
            self.row(row)
                .filter(|entry| entry.1 == 0.0)
                .fold(row as u32, |low, entry| low.min(entry.0))
        };
        let mut twins = memory::tabulate(self.starts.len() - 1, lowest)?;
        (0..twins.len()).for_each(|row| twins[row] = twins[twins[row] as usize]);
        Ok(twins.iter().zip(0..).any(|(&twin, own)| twin != own).then_some(twins))
    }

    /// Leaves in `entries` the points that a row lists, each once and nearest first.
    fn points_near(&self, row: u32, copies: &Copies, entries: &mut Vec<(u32, f64)>) {
        let present =
            self.row(row as usize).filter(|entry| copies.absent.binary_search(&entry.0).is_err());
        entries.clear();
        entries.extend(present.map(|(column, d)| (copies.points.item(column as usize) as u32, d)));
        entries.sort_unstable_by_key(|entry| (entry.0, entry.1.to_bits()));
        entries.dedup_by_key(|entry| entry.0);
        entries.sort_unstable_by_key(|entry| (entry.1.to_bits(), entry.0));
    }

    /// [`Csr::points_near`] for each of these rows.
    pub(super) fn entries(&self, rows: &[u32], copies: &Copies) -> Result<Rows<(u32, f64)>> {
        let (mut found, mut entries) = (
            Rows { starts: memory::with_capacity(rows.len() + 1)?, items: Vec::new() },
            Vec::new(),
        );
        found.starts.push(0);
        for &row in rows {
            self.points_near(row, copies, &mut entries);
            memory::reserve(&mut found.items, entries.len())?;
            found.items.append(&mut entries);
            found.starts.push(found.items.len());
        }
        Ok(found)
    }

    /// Each point and its nearest others, padded to `k` entries.
    pub(super) fn lists(&self, copies: &Copies, k: usize, job: &Job) -> Result<Neighbors> {
        let mut lists = Neighbors::padded(copies.len(), k)?;
        let parts = lists.positions.chunks_mut(256 * k).zip(lists.distances.chunks_mut(256 * k));
        let tasks = parts.zip(spans(copies.len(), 256));
        job.for_each(
            "neighbours",
            tasks,
            || Ok(Vec::new()),
            |entries, ((targets, lengths), span)| {
                for ((targets, lengths), point) in
                    targets.chunks_mut(k).zip(lengths.chunks_mut(k)).zip(span)
                {
                    self.points_near(copies.points.row(point as u32), copies, entries);
                    let others =
                        entries.iter().filter(|entry| entry.1 > 0.0 && entry.0 as usize != point);
                    for (slot, &entry) in (1..k).zip(others) {
                        (targets[slot], lengths[slot]) = entry;
                    }
                }
                Ok(())
            },
        )?;
        Ok(lists)
    }
}
