//! An inverted index of some sparse points: for each feature, the points that have it.
//!
//! A pair's common part is added up in the order of the features, so its bits do not depend on
//! which of the two is indexed, or with which others.

use rustc_hash::FxHashMap;

use super::overlap::Overlap;
use super::sparse::{Entry, Sparse, gap};
use super::{Source, Space};
use crate::simd::*;
use crate::{Result, memory};

/// A feature that more than one point in this many has is stored for all.
const DENSE: usize = 5;
/// A gap below this share of the totals has lost digits, and is measured again.
const CLOSE: f64 = 1.0 / 1024.0;
/// Visiting one point costs about as much as sweeping this many.
const VISIT: usize = 24;

#[derive(Clone, Copy, Default)]
struct List {
    /// In `dense` or in `entries`.
    start: usize,
    len: u32,
    is_dense: bool,
}

#[derive(Default)]
pub(crate) struct Postings {
    points: Option<Sparse>,
    positions: Vec<u32>,
    totals: Vec<Lanes>,
    least_total: f64,
    lists: FxHashMap<u32, List>,
    entries: Vec<Entry>,
    dense: Vec<Lanes>,
}

fn sparse<'a>(space: &'a Space) -> &'a Sparse {
    let Source::Sparse(points) = &space.source else {
        unreachable!("only sparse points are indexed")
    };
    points
}

impl Postings {
    /// Checks that there is room for an index of these positions.
    pub fn ensure(space: &Space, positions: &[u32]) -> Result<()> {
        let entries = positions.iter().map(|&position| sparse(space).row(position).0.len() as u128);
        memory::ensure::<[u8; 64]>(entries.sum())
    }

    pub fn set(&mut self, space: &Space, positions: &[u32]) {
        let (points, width) = (sparse(space), positions.len().div_ceil(LANES));
        self.points = Some(points.clone());
        positions.clone_into(&mut self.positions);
        self.totals.clear();
        self.totals.resize(width, Lanes([1.0; LANES]));
        self.least_total = f64::INFINITY;
        self.lists.clear();
        for (total, &position) in
            bytemuck::cast_slice_mut(&mut self.totals).iter_mut().zip(positions)
        {
            let entries;
            (entries, *total) = points.row(position);
            self.least_total = self.least_total.min(*total);
            entries.iter().for_each(|entry| self.lists.entry(entry.place).or_default().len += 1);
        }
        let (mut listed, mut dense) = (0, 0);
        for list in self.lists.values_mut() {
            let len = std::mem::take(&mut list.len) as usize;
            list.is_dense = len * DENSE > width * LANES;
            let (end, size) = if list.is_dense { (&mut dense, width) } else { (&mut listed, len) };
            list.start = std::mem::replace(end, *end + size);
        }
        self.entries.resize(listed, Entry::default());
        self.dense.clear();
        self.dense.resize(dense, Lanes::default());
        for (point, &position) in positions.iter().enumerate() {
            for &Entry { place, value } in points.row(position).0 {
                let list = self.lists.entry(place).or_default();
                if list.is_dense {
                    self.dense[list.start + point / LANES].0[point % LANES] = value;
                } else {
                    self.entries[list.start + list.len as usize] =
                        Entry { place: point as u32, value };
                }
                list.len += 1;
            }
        }
    }

    /// Writes the distances from each of the positions to all indexed points, row after row.
    pub(super) fn distances(&self, space: &Space, positions: &[u32], out: &mut [Lanes]) {
        let (points, mut lists) = (sparse(space), Vec::new());
        vectorized!(simd => for (&position, out) in positions.iter().zip(out.chunks_mut(self.totals.len())) {
            let row = points.row(position);
            out.fill(Lanes::default());
            self.add_common(points.overlap, row.0, &mut lists, out);
            for (group, out) in out.iter_mut().enumerate() {
                *out = Lanes::of(self.finish(points.overlap, row, group, out.load(simd)));
            }
        });
    }

    /// Calls `take(position, distance, whether that point reaches as far)` for at least the indexed
    /// points that reach one point, or are within its `reach`. It returns the new reach.
    pub fn for_each_within(
        &self,
        (space, position): (&Space, u32),
        reach: f64,
        Workspace { lists, sums, reaches, farthest }: &mut Workspace,
        take: &mut dyn FnMut(u32, f64, bool) -> f64,
    ) {
        let (row, overlap) = (sparse(space).row(position), sparse(space).overlap);
        sums.resize(self.totals.len(), Lanes::default());
        vectorized!(simd => {
            let (row, overlap, mut reach) = (row, overlap, reach);
            self.add_common(overlap, row.0, lists, sums);
            let apart = Vector::splat(simd, row.1 + self.least_total);
            let met = lists.iter().map(|list| list.0.len as usize).sum::<usize>();
            let is_few = met * VISIT < self.positions.len() && !lists.iter().any(|list| list.0.is_dense);
            if is_few && overlap.distance(apart, apart)[0] > reach.max(*farthest) {
                // Points that have nothing in common with the row are out of reach.
                for (list, _) in lists.iter() {
                    for entry in &self.entries[list.start..][..list.len as usize] {
                        let (group, lane) = (entry.place as usize / LANES, entry.place as usize % LANES);
                        let common = std::mem::replace(&mut sums[group].0[lane], 0.0);
                        let distance = self.finish(overlap, row, group, Vector::splat(simd, common))[lane];
                        let theirs = reaches[group].0[lane];
                        if common != 0.0 && distance <= reach.max(theirs) {
                            reach = take(self.positions[entry.place as usize], distance, distance <= theirs);
                        }
                    }
                }
                return;
            }
            // Taking points in a loop of their own keeps this one in registers.
            for (part, (sums, reaches)) in sums.chunks_mut(8).zip(reaches.chunks(8)).enumerate() {
                let (mut within, mut found) = (0, [[0.0; LANES]; 8]);
                for (i, (sum, theirs)) in sums.iter_mut().zip(reaches).enumerate() {
                    let distances = self.finish(overlap, row, 8 * part + i, sum.load(simd));
                    (sum.0, found[i]) = ([0.0; LANES], distances.to_array());
                    within |= distances.simd_le(theirs.load(simd).max(reach)).to_bitmask() << (LANES * i);
                }
                for place in set_bits(within) {
                    if let Some(&position) = self.positions.get(8 * LANES * part + place) {
                        let distance = found.as_flattened()[place];
                        reach = take(position, distance, distance <= reaches[place / LANES].0[place % LANES]);
                    }
                }
            }
        });
    }

    /// Adds what the row has in common with each point to `sums`, and leaves its `lists`.
    #[inline(always)]
    fn add_common(
        &self,
        overlap: Overlap,
        row: &[Entry],
        lists: &mut Vec<(List, f64)>,
        sums: &mut [Lanes],
    ) {
        lists.clear();
        for &Entry { place, value } in row {
            if let Some(&list) = self.lists.get(&place) {
                if !list.is_dense {
                    memory::prefetch_one(&self.entries[list.start]);
                }
                lists.push((list, value));
            }
        }
        let sums = bytemuck::cast_slice_mut(sums);
        for &(list, own) in lists.iter() {
            match overlap {
                Overlap::Manhattan(_) => {
                    self.add(list, sums, |value| (value * own.signum()).min(own.abs()).max(0.0))
                }
                Overlap::Euclidean(_)
                | Overlap::Cosine
                | Overlap::Jaccard
                | Overlap::Hamming(_) => self.add(list, sums, |value| value * own),
            }
        }
    }

    #[inline(always)]
    fn add(&self, list: List, sums: &mut [f64], common: impl Fn(f64) -> f64) {
        if list.is_dense {
            let values: &[f64] = bytemuck::cast_slice(&self.dense[list.start..]);
            sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += common(value));
        } else {
            for entry in &self.entries[list.start..][..list.len as usize] {
                sums[entry.place as usize] += common(entry.value);
            }
        }
    }

    /// The distances from a row to eight points.
    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        overlap: Overlap,
        row: (&[Entry], f64),
        group: usize,
        common: Vector<S>,
    ) -> Vector<S> {
        let totals = self.totals[group].load(common.simd) + row.1;
        let mut gaps = totals - common * 2.0;
        let close = !gaps.simd_gt(totals * CLOSE).to_bitmask() & 0xff;
        if close != 0 {
            gaps = self.measure_again(row.0, group, close, Lanes::of(gaps)).load(common.simd);
        }
        overlap.distance(gaps, totals)
    }

    #[cold]
    #[inline(never)]
    fn measure_again(&self, row: &[Entry], group: usize, lanes: u64, mut gaps: Lanes) -> Lanes {
        let points = self.points.as_ref().expect("points are set first");
        for lane in set_bits(lanes) {
            if let Some(&position) = self.positions.get(group * LANES + lane) {
                gaps.0[lane] = gap(points.overlap, row, points.row(position).0);
            }
        }
        gaps
    }
}

/// A thread's room for [`Postings::for_each_within`].
#[derive(Default)]
pub(crate) struct Workspace {
    lists: Vec<(List, f64)>,
    /// All zero between calls.
    sums: Vec<Lanes>,
    /// How far each indexed point looks, and the most of those.
    reaches: Vec<Lanes>,
    farthest: f64,
}

impl Workspace {
    /// Says how far the first indexed points look. The rest want nothing.
    pub fn set_reaches(&mut self, postings: &Postings, reaches: impl Iterator<Item = f64>) {
        self.reaches.clear();
        self.reaches.resize(postings.totals.len(), Lanes([-1.0; LANES]));
        self.farthest = -1.0;
        for (stored, reach) in bytemuck::cast_slice_mut(&mut self.reaches).iter_mut().zip(reaches) {
            (*stored, self.farthest) = (reach, self.farthest.max(reach));
        }
    }
}
