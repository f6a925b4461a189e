//! A rectangle of distances: the one way that bulk distances are computed.

use super::bits::Panels;
use super::{Postings, Source, Space, rmsd};
use crate::simd::{LANES, Lanes};

/// Distances from any rows to a fixed set of columns. Lanes past the last column hold junk.
#[derive(Default)]
pub(crate) struct Tile {
    /// Positions, or for a matrix its own columns.
    columns: Vec<u32>,
    panels: Vec<Lanes>,
    inertia: Vec<Lanes>,
    bits: Panels,
    postings: Postings,
    rows: Vec<f64>,
    values: Vec<Lanes>,
}

impl Tile {
    /// Rows to fill at a time when many are streamed past the columns.
    pub const ROWS: usize = 64;

    pub fn scratch() -> crate::Result<Self> {
        Ok(Self::default())
    }

    /// Makes room for a tile whose size depends on the data. Small tiles need not call this.
    pub fn reserve(&mut self, space: &Space, rows: usize, columns: usize) -> crate::Result<()> {
        let depth = match &space.source {
            Source::Vectors(_) | Source::Frames(_) => space.columns(),
            Source::Bits(_) | Source::Sparse(_) | Source::Matrix(_) => 0,
        };
        for (buffer, height) in [(&mut self.values, rows), (&mut self.panels, depth)] {
            crate::memory::reserve(
                buffer,
                (height * columns.div_ceil(LANES)).saturating_sub(buffer.len()),
            )?;
        }
        Ok(())
    }

    /// Chooses the columns (at least one), as positions in `space`.
    pub fn set_columns(&mut self, space: &Space, columns: &[u32]) {
        self.columns.clear();
        self.columns.extend_from_slice(columns);
        match &space.source {
            Source::Vectors(vectors) => vectors.over(space.input).pack(columns, &mut self.panels),
            Source::Frames(frames) => {
                frames.table.over(space.input).pack(columns, &mut self.panels);
                let inertia = |group: &[u32]| {
                    let frame = |lane: usize| group[lane.min(group.len() - 1)] as usize;
                    Lanes(std::array::from_fn(|lane| frames.inertia[frame(lane)]))
                };
                self.inertia.clear();
                self.inertia.extend(columns.chunks(LANES).map(inertia));
            }
            Source::Bits(bits) => self.bits.set(bits, columns),
            Source::Sparse(_) => self.postings.set(space, columns),
            Source::Matrix(matrix) => {
                self.columns.iter_mut().for_each(|column| *column = matrix.row_at(*column));
            }
        }
    }

    /// Measures from `rows`, positions in the columns' space or the one it was prepared like.
    pub fn fill(&mut self, space: &Space, rows: &[u32]) {
        let len = rows.len() * self.width();
        if self.values.len() < len {
            self.values.resize(len, Lanes::default());
        }
        let out = &mut self.values[..len];
        match &space.source {
            Source::Bits(bits) => self.bits.distances(bits, rows, out),
            Source::Sparse(_) => self.postings.distances(space, rows, out),
            Source::Matrix(matrix) => matrix.distances(space.input, rows, &self.columns, out),
            Source::Frames(frames) => {
                frames.table.over(space.input).convert(rows, &mut self.rows);
                rmsd::distances(frames, (rows, &self.rows), &self.panels, &self.inertia, out);
            }
            Source::Vectors(vectors) => {
                vectors.over(space.input).distances(rows, &self.panels, out)
            }
        }
    }

    /// The distances from a position in one space to a few in another that it was prepared like.
    pub fn one_to_few(
        &mut self,
        (own, from): (&Space, u32),
        space: &Space,
        others: &[u32],
    ) -> &[f64] {
        if let (Some(asking), Some(points)) = (own.vectors(), space.vectors()) {
            self.values
                .resize(self.values.len().max(others.len().div_ceil(LANES)), Lanes::default());
            points.distances_from(
                asking.row(from as usize, &mut self.rows),
                others,
                &mut self.values,
            );
        } else {
            self.set_columns(space, others);
            self.fill(own, &[from]);
        }
        &bytemuck::cast_slice(&self.values)[..others.len()]
    }

    /// Calls `take(other, its distance from the position)` for each of `others`, in order.
    #[inline(always)]
    pub fn stream_from(
        &mut self,
        space: &Space,
        from: u32,
        others: &[u32],
        mut take: impl FnMut(u32, f64),
    ) {
        if let Source::Matrix(matrix) = &space.source {
            matrix.stream(space.input, from, others, take);
        } else {
            self.set_columns(space, &[from]);
            for others in others.chunks(Self::ROWS) {
                self.fill(space, others);
                others.iter().zip(&self.values).for_each(|(&other, lanes)| take(other, lanes.0[0]));
            }
        }
    }

    /// Vectors in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.columns.len().div_ceil(LANES)
    }

    #[inline(always)]
    pub fn lanes(&self, row: usize) -> &[Lanes] {
        &self.values[row * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &bytemuck::cast_slice(self.lanes(row))[..self.columns.len()]
    }
}
