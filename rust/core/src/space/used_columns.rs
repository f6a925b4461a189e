//! Images and counts are mostly zeros, so a tile skips the columns that none of its points use.

use crate::simd::*;

/// With fewer rows or columns, looking for zeros would cost more than it saves.
const FEWEST: usize = 32;

/// One bit for each column, and a list of those that are set.
pub(super) struct UsedColumns {
    panels: Vec<u64>,
    rows: Vec<u64>,
    list: Vec<u32>,
}

impl UsedColumns {
    /// Nothing, unless this many `rows` would gain from it.
    pub fn new(panels: &[Lanes], dim: usize, rows: usize) -> Option<Self> {
        let is_used =
            |column: &Lanes| column.0.iter().fold(false, |any, &value| any | (value != 0.0));
        let is_full =
            || 5 * panels[..dim].iter().filter(|column| is_used(column)).count() > 3 * dim;
        if rows.min(dim) < FEWEST || is_full() {
            return None;
        }
        let mut words = Vec::new();
        vectorized!(_ => for part in panels.chunks(dim).flat_map(|panel| panel.chunks(64)) {
            words.push(part.iter().rfold(0, |word, column| word << 1 | u64::from(is_used(column))));
        });
        Some(Self { panels: words, rows: vec![0; dim.div_ceil(64)], list: vec![0; dim] })
    }

    #[inline(never)]
    pub fn set_rows(&mut self, rows: &[&[f64]; LANES]) {
        self.rows.fill(0);
        vectorized!(_ => for row in rows {
            for (word, part) in self.rows.iter_mut().zip(row.chunks(64)) {
                *word |= part.iter().enumerate().fold(0, |word, (bit, &value)| word | u64::from(value != 0.0) << bit);
            }
        });
    }

    /// The columns that the rows or this panel use, in order.
    #[inline(always)]
    pub fn with_panel(&mut self, panel: usize) -> &[u32] {
        let (theirs, mut len) = (&self.panels[panel * self.rows.len()..], 0);
        let list = &mut self.list[..];
        for (number, (ours, theirs)) in self.rows.iter().zip(theirs).enumerate() {
            for bit in set_bits(ours | theirs) {
                list[len] = (64 * number + bit) as u32;
                len += 1;
            }
        }
        &list[..len]
    }
}
