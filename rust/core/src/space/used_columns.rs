//! Images and counts are mostly zeros, so a tile skips the columns that none of its points use.
//!
//! It skips them in blocks: single columns leave too many gaps for the processor to load ahead.

use std::ops::Range;

use crate::simd::*;

/// With fewer rows or columns, looking for zeros would cost more than it saves.
const FEWEST: usize = 32;
const BLOCK: usize = 8;

/// One bit for each block of columns, and the spans of those that are set.
pub(super) struct UsedColumns {
    dim: usize,
    panels: Vec<u64>,
    rows: Vec<u64>,
    spans: Vec<Range<usize>>,
}

impl UsedColumns {
    /// Nothing, unless this many `rows` would gain from it.
    pub fn new(panels: &[Lanes], dim: usize, rows: usize) -> Option<Self> {
        let is_full = || {
            let blocks = panels[..dim].chunks(BLOCK).map(bytemuck::cast_slice);
            4 * BLOCK * blocks.filter(|block| is_used(block)).count() > 3 * dim
        };
        if rows.min(dim) < FEWEST || is_full() {
            return None;
        }
        let mut words = Vec::new();
        vectorized!(_ => for part in panels.chunks(dim).flat_map(|panel| panel.chunks(64 * BLOCK)) {
            words.push(used_blocks::<{ BLOCK * LANES }>(bytemuck::cast_slice(part)));
        });
        Some(Self {
            dim,
            panels: words,
            rows: vec![0; dim.div_ceil(64 * BLOCK)],
            spans: Vec::new(),
        })
    }

    #[inline(never)]
    pub fn set_rows(&mut self, rows: &[&[f64]; LANES]) {
        self.rows.fill(0);
        vectorized!(_ => for row in rows {
            for (word, part) in self.rows.iter_mut().zip(row.chunks(64 * BLOCK)) {
                *word |= used_blocks::<BLOCK>(part);
            }
        });
    }

    /// The columns that the rows or this panel use, in order.
    #[inline(always)]
    pub fn with_panel(&mut self, panel: usize) -> &[Range<usize>] {
        self.spans.clear();
        let theirs = &self.panels[panel * self.rows.len()..];
        for (number, (ours, theirs)) in self.rows.iter().zip(theirs).enumerate() {
            let (used, column) = (ours | theirs, |bit: usize| BLOCK * (64 * number + bit));
            let ends = set_bits(used & !(used << 1)).zip(set_bits(used & !(used >> 1)));
            self.spans
                .extend(ends.map(|(first, last)| column(first)..self.dim.min(column(last + 1))));
        }
        &self.spans
    }
}

/// A bit for each `N` values.
#[inline(always)]
fn used_blocks<const N: usize>(values: &[f64]) -> u64 {
    let (blocks, rest) = values.as_chunks::<N>();
    let mut word = u64::from(is_used(rest));
    for block in blocks.iter().rev() {
        word = word << 1 | u64::from(is_used(block));
    }
    word
}

#[inline(always)]
fn is_used(values: &[f64]) -> bool {
    values.iter().fold(0, |bits, value| bits | value.to_bits()) != 0
}
