//! All pairwise distances, for callers who ask for them.

use super::matrix::condensed_offset;
use super::{Element, Space, Tile};
use crate::job::spans;
use crate::memory::{self, Scatter};
use crate::{Job, Result};

impl Space<'_> {
    /// The square distance matrix, or with `condensed` its upper triangle row by row.
    pub fn pairwise_distances<T: Element>(&self, condensed: bool, job: &Job) -> Result<Vec<T>> {
        self.distances_among(&self.position, condensed, job)
    }

    pub(super) fn distances_among<T: Element>(
        &self,
        positions: &[u32],
        condensed: bool,
        job: &Job,
    ) -> Result<Vec<T>> {
        let n = positions.len();
        let mut values =
            if condensed { memory::zeros(n * (n - 1) / 2) } else { memory::table(n, n) }?;
        let out = Scatter::new(&mut values);
        let side = self.tile_side();
        job.for_each("distances", spans(n, side).rev(), Tile::scratch, |tile, columns| {
            tile.set_columns(self, &positions[columns.clone()]);
            for rows in spans(columns.end, Tile::ROWS) {
                job.check()?;
                tile.fill(self, &positions[rows.clone()]);
                for (r, row) in rows.clone().enumerate() {
                    let first = if condensed { columns.start.max(row + 1) } else { columns.start };
                    if first >= columns.end {
                        continue;
                    }
                    let start =
                        if condensed { condensed_offset(n, row, first) } else { row * n + first };
                    // SAFETY: on and above the diagonal blocks, a column belongs to one task.
                    let piece = unsafe { out.piece(start, columns.end - first) };
                    for (out, &value) in piece.iter_mut().zip(&tile.row(r)[first - columns.start..])
                    {
                        *out = T::nearest(value);
                    }
                }
                let mirrored = rows.start..rows.end.min(columns.start);
                if condensed || mirrored.is_empty() {
                    continue;
                }
                for (c, column) in columns.clone().enumerate() {
                    // SAFETY: below the diagonal blocks, a row belongs to one task.
                    let piece = unsafe { out.piece(column * n + mirrored.start, mirrored.len()) };
                    for (r, out) in piece.iter_mut().enumerate() {
                        *out = T::nearest(tile.row(r)[c]);
                    }
                }
            }
            Ok(())
        })?;
        Ok(values)
    }
}
