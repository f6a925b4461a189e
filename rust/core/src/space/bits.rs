//! Rows of bits, such as fingerprints.
//!
//! A few pairs are counted word by word. A tile instead looks up each *nibble*, or four bits, of a
//! row against those of 256 columns at once, and skips the empty ones.

use std::sync::Arc;

use fearless_simd::u8x64;

use super::overlap::{Overlap, check_bits};
use super::table::{Table, Transform};
use super::values::{Number, Values, place_in_rows, typed};
use crate::error::require;
use crate::job::no_scratch;
use crate::simd::{LANES, Lanes, Simd, SimdBase, Vector, set_bits, vectorized};
use crate::{Job, NONE, Result, Rows, memory};

/// The columns of a panel.
pub(super) const PANEL: usize = 256;
/// The counts of this many nibbles fit in a byte.
const RUN: usize = 63;
/// The longest step from one stored nibble to the next.
const STEP: usize = (1 << 12) - 1;
/// With fewer rows or columns, a panel does not repay its making.
const FEWEST: usize = 12;

/// One nibble of each column of a panel.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([[u8; 64]; PANEL / 64]);

/// For each nibble, the bits that it has in common with each other one, four times over.
static COMMON: [[u8; 64]; 16] = {
    let (mut common, mut i) = ([[0; 64]; 16], 0);
    while i < 16 * 64 {
        common[i / 64][i % 64] = ((i / 64) & (i % 16)).count_ones() as u8;
        i += 1;
    }
    common
};

pub(super) struct Bits {
    /// The bits as coordinates, for hashes and cells.
    pub table: Table,
    packed: Arc<Packed>,
}

/// All goes by position.
struct Packed {
    overlap: Overlap,
    words: Vec<u64>,
    width: usize,
    counts: Vec<f64>,
    /// The nibbles that are not empty. Each holds the step from the last one above its four bits.
    nibbles: Rows<u16>,
}

impl Bits {
    /// Any value but zero is a set bit.
    pub fn new(
        input: Values,
        dim: usize,
        overlap: Overlap,
        are_new: bool,
        job: &Job,
    ) -> Result<Self> {
        input.exponent(dim)?;
        typed!(input, values => check_bits(overlap, values, |at| place_in_rows(at, dim)))?;
        let (n, width) = (input.len() / dim, dim.div_ceil(64));
        let mut words = memory::table::<u64>(n, width)?;
        job.share(words.chunks_mut(256 * width).enumerate(), no_scratch, |(), (task, words)| {
            typed!(input, values => pack(&values[task * 256 * dim..], dim, words));
            Ok(())
        })?;
        let packed = Packed::new(overlap, words, width, job)?;
        let counts = &packed.counts;
        let are_all_ones = || typed!(input, values => values.iter().all(|v| v.wide() == 1.0));
        require!(
            are_new || n == 1 || counts.iter().any(|&count| count < dim as f64) || are_all_ones(),
            "the Jaccard metric compares which values are zero, but X has no zeros"
        );
        // Cells are then made by the angles between rows, which follow the Jaccard distance better.
        let is_relative = matches!(overlap, Overlap::Jaccard);
        let factors =
            memory::tabulate(
                n,
                |r| if is_relative { counts[r].max(1.0).sqrt().recip() } else { 1.0 },
            )?;
        let table = Table::new(input, dim, Transform::Presence(factors), job)?;
        Ok(Self { table, packed: Arc::new(packed) })
    }

    /// The words are small, and are copied so that a scan reads them in order.
    pub fn subset(&self, positions: &[u32], job: &Job) -> Result<Self> {
        let Packed { overlap, width, ref words, .. } = *self.packed;
        let word = |at: usize| words[positions[at / width] as usize * width + at % width];
        let packed =
            Packed::new(overlap, memory::tabulate(positions.len() * width, word)?, width, job)?;
        Ok(Self { table: self.table.subset(positions, job)?, packed: Arc::new(packed) })
    }

    /// Starts to load the words at some positions. [`NONE`] is skipped.
    pub fn prefetch(&self, positions: &[u32]) {
        let Packed { words, width, .. } = &*self.packed;
        for &position in positions.iter().filter(|&&position| position != NONE) {
            memory::prefetch_start(&words[position as usize * width..][..*width]);
        }
    }

    /// The mean number of nibbles in a row that are not empty.
    pub fn mean_length(&self) -> f64 {
        self.packed.nibbles.items.len() as f64 / self.packed.counts.len() as f64
    }
}

impl Packed {
    fn new(overlap: Overlap, words: Vec<u64>, width: usize, job: &Job) -> Result<Self> {
        let (n, row) = (words.len() / width, |row: usize| &words[row * width..][..width]);
        let counts =
            memory::tabulate(n, |r| row(r).iter().map(|w| f64::from(w.count_ones())).sum())?;
        let lengths = memory::tabulate(n, |r| {
            let mut length = 0;
            for_each_nibble(row(r), |_| length += 1);
            length
        })?;
        let mut nibbles = Rows::zeroed(lengths.into_iter())?;
        job.share(nibbles.rows_mut().enumerate(), no_scratch, |(), (r, out)| {
            let mut out = out.iter_mut();
            for_each_nibble(row(r), |nibble| *out.next().expect("counted above") = nibble);
            Ok(())
        })?;
        Ok(Self { overlap, words, width, counts, nibbles })
    }
}

fn pack<T: Number>(values: &[T], dim: usize, words: &mut [u64]) {
    vectorized!(_ => for (row, words) in values.chunks(dim).zip(words.chunks_mut(dim.div_ceil(64))) {
        for (part, word) in row.chunks(64).zip(words) {
            *word = part.iter().enumerate().fold(0, |word, (bit, v)| word | u64::from(v.wide() != 0.0) << bit);
        }
    });
}

fn for_each_nibble(words: &[u64], mut take: impl FnMut(u16)) {
    let mut last = 0;
    for (number, &word) in words.iter().enumerate() {
        for bit in set_bits((word | word >> 1 | word >> 2 | word >> 3) & (u64::MAX / 15)) {
            let place = 16 * number + bit / 4;
            while place - last > STEP {
                take((STEP << 4) as u16);
                last += STEP;
            }
            take(((place - last) << 4) as u16 | (word >> bit) as u16 & 15);
            last = place;
        }
    }
}

/// The columns of a tile.
#[derive(Default)]
pub(super) struct Panels {
    packed: Option<Arc<Packed>>,
    columns: Vec<usize>,
    counts: Vec<Lanes>,
    /// Empty until they are needed.
    lines: Vec<Line>,
    sums: Vec<[u32; PANEL]>,
}

impl Panels {
    pub fn set(&mut self, bits: &Bits, positions: &[u32]) {
        self.columns.clear();
        self.columns.extend(positions.iter().map(|&position| position as usize));
        self.counts.resize(positions.len().div_ceil(LANES), Lanes::default());
        for (count, &row) in
            bytemuck::cast_slice_mut(&mut self.counts).iter_mut().zip(&self.columns)
        {
            *count = bits.packed.counts[row];
        }
        self.lines.clear();
        self.packed = Some(bits.packed.clone());
    }

    /// Writes the distances from each of the positions to all columns, row after row.
    pub fn distances(&mut self, bits: &Bits, positions: &[u32], out: &mut [Lanes]) {
        let (ours, theirs) = (&self.packed.clone().expect("columns are set first"), &*bits.packed);
        let (width, depth) = (self.counts.len(), 16 * ours.width);
        let is_few =
            self.columns.len() < FEWEST || positions.len() < FEWEST && self.lines.is_empty();
        if !is_few && self.lines.is_empty() {
            self.make_lines(ours, depth);
        }
        for (positions, out) in positions.chunks(64).zip(out.chunks_mut(64 * width)) {
            let mut rows = [0; 64];
            rows.iter_mut().zip(positions).for_each(|(row, &position)| *row = position as usize);
            let rows = &rows[..positions.len()];
            for (panel, columns) in self.columns.chunks(PANEL).enumerate() {
                self.sums.clear();
                self.sums.resize(rows.len(), [0; PANEL]);
                if is_few {
                    count_words((theirs, rows), (ours, columns), &mut self.sums);
                } else {
                    count_nibbles(
                        theirs,
                        rows,
                        &self.lines[panel * depth..][..depth],
                        &mut self.sums,
                    );
                }
                let first = panel * PANEL / LANES;
                vectorized!(simd => for ((&row, sums), out) in rows.iter().zip(&self.sums).zip(out.chunks_mut(width)) {
                    let (own, overlap) = (theirs.counts[row], ours.overlap);
                    for ((sums, counts), out) in sums.as_chunks::<LANES>().0.iter().zip(&self.counts[first..]).zip(&mut out[first..]) {
                        let mut common = [0.0; LANES];
                        (0..LANES).for_each(|lane| common[lane] = f64::from(sums[lane].cast_signed()));
                        let totals = counts.load(simd) + own;
                        *out = Lanes::of(overlap.distance(totals - Vector::load_array(simd, common) * 2.0, totals));
                    }
                });
            }
        }
    }

    fn make_lines(&mut self, ours: &Packed, depth: usize) {
        self.lines.resize(self.columns.len().div_ceil(PANEL) * depth, bytemuck::Zeroable::zeroed());
        for (column, &row) in self.columns.iter().enumerate() {
            let mut place = column / PANEL * depth;
            for &nibble in ours.nibbles.row(row) {
                place += usize::from(nibble >> 4);
                self.lines[place].0.as_flattened_mut()[column % PANEL] = nibble as u8 & 15;
            }
        }
    }
}

fn count_words(rows: (&Packed, &[usize]), columns: (&Packed, &[usize]), sums: &mut [[u32; PANEL]]) {
    let width = rows.0.width;
    vectorized!(_ => for (&row, sums) in rows.1.iter().zip(sums) {
        let own = &rows.0.words[row * width..][..width];
        for (&column, sum) in columns.1.iter().zip(sums) {
            let pairs = own.iter().zip(&columns.0.words[column * width..][..width]);
            *sum = pairs.map(|(a, b)| u64::from((a & b).count_ones())).sum::<u64>() as u32;
        }
    });
}

/// All rows take one run before any takes the next, which keeps its lines in the nearest cache.
fn count_nibbles(packed: &Packed, rows: &[usize], lines: &[Line], sums: &mut [[u32; PANEL]]) {
    let longest = rows.iter().map(|&row| packed.nibbles.row(row).len()).max().unwrap_or(0);
    let mut places = [0; 64];
    for nibbles in rows.iter().map(|&row| packed.nibbles.row(row)) {
        memory::prefetch(&nibbles[..nibbles.len().min(RUN)]);
    }
    vectorized!(simd => for first in (0..longest).step_by(RUN) {
        for ((&row, place), sums) in rows.iter().zip(&mut places).zip(&mut *sums) {
            if let Some(rest) = packed.nibbles.row(row).get(first..) {
                // Too many rows are read at once for the processor to foresee them.
                rest.iter().skip(RUN).step_by(32).take(3).for_each(|next| memory::prefetch_one(next));
                add_run(simd, &rest[..rest.len().min(RUN)], place, lines, sums);
            }
        }
    });
}

#[inline(always)]
fn add_run<S: Simd>(
    simd: S,
    run: &[u16],
    start: &mut usize,
    lines: &[Line],
    sums: &mut [u32; PANEL],
) {
    let (mut counts, mut place) = ([u8x64::splat(simd, 0); PANEL / 64], *start);
    for &nibble in run {
        place += usize::from(nibble >> 4);
        let (common, line) =
            (u8x64::load_array_ref(simd, &COMMON[usize::from(nibble & 15)]), &lines[place].0);
        for part in 0..PANEL / 64 {
            counts[part] +=
                common.swizzle_dyn_within_blocks(u8x64::load_array_ref(simd, &line[part]));
        }
    }
    *start = place;
    let mut bytes = [[0; 64]; PANEL / 64];
    for part in 0..PANEL / 64 {
        bytes[part] = counts[part].to_array();
    }
    sums.iter_mut().zip(bytes.as_flattened()).for_each(|(sum, &count)| *sum += u32::from(count));
}
