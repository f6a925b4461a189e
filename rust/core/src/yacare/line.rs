//! The ordering as the stencil sees it: a *place* for each row, or only for each distinct point.

use std::ops::Range;

use crate::error::require;
use crate::graph::Data;
use crate::{Result, memory};

pub(super) struct Line {
    /// The position of the point at each place.
    pub positions: Vec<u32>,
    /// Where each place starts in the ordering of the rows, and then where the last one ends.
    offsets: Vec<u32>,
}

impl Line {
    /// `ordering` holds the rows. A point's copies follow each other there.
    pub fn new(data: &Data, ordering: &[u32], distinct: bool) -> Result<Self> {
        data.check_rows(ordering.len())?;
        let (points, n) = (data.points_of(ordering, "the ordering")?, ordering.len());
        let mut offsets =
            memory::select(n + 1, |i| !distinct || i == 0 || i == n || points[i] != points[i - 1])?;
        offsets.shrink_to_fit();
        let space = data.points()?;
        let positions = memory::tabulate(offsets.len() - 1, |place| {
            space.position[points[offsets[place] as usize] as usize]
        })?;
        Ok(Self { positions, offsets })
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The stretch of the ordering that some places cover.
    pub fn rows(&self, places: Range<usize>) -> Range<usize> {
        self.offsets[places.start] as usize..self.offsets[places.end] as usize
    }

    /// Δd along the rows from Δd along the places. Near an end, rows take the nearest that there is.
    pub fn spread(&self, stencil: &[f64], width: usize) -> Result<Vec<f64>> {
        let rows = self.rows(0..self.len()).len();
        let mut values = memory::with_capacity(rows - 2 * width)?;
        for place in 0..self.len() {
            let (own, value) = (
                self.rows(place..place + 1),
                stencil[place.saturating_sub(width).min(stencil.len() - 1)],
            );
            values.extend((own.start.max(width)..own.end.min(rows - width)).map(|_| value));
        }
        Ok(values)
    }

    /// The inverse of [`Line::spread`].
    pub fn gather(&self, stencil: &[f64], width: usize) -> Result<Vec<f64>> {
        let rows = self.rows(0..self.len()).len();
        require!(
            width < self.len().div_ceil(2) && stencil.len() == rows - 2 * width,
            "the stencil does not match the ordering"
        );
        memory::tabulate(self.len() - 2 * width, |i| {
            stencil[self.offsets[i + width] as usize - width]
        })
    }
}
