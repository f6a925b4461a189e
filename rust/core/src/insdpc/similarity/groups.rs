//! Ins for a group of close points at a time, from one tile of the distances around them.
//!
//! For each `i`, `g(q)`, the summed distance from `q` to `i`'s neighbours, is computed once for
//! every `q` nearby. A denominator is then `k` look-ups, done for eight `i` at once.

use fearless_simd::u16x8;

use super::grouping::{Grouping, LARGEST_TABLE};
use super::sharing::{Row, Sharing, Take};
use super::surroundings::Surroundings;
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, memory};

/// Hands over every point's row, which holds only its own neighbours unless `complete`.
pub(super) fn for_each_row(
    sharing: &Sharing,
    grouping: &Grouping,
    complete: bool,
    take: Take,
    job: &Job,
) -> Result<()> {
    let n = sharing.space.len();
    let scratch = || {
        let (tile, by_lane, summed, octet) = Default::default();
        Ok(Scratch { around: Surroundings::new(n)?, tile, by_lane, summed, octet })
    };
    let tasks = grouping.tasks(if n < 1 << 16 { 64 } else { 1024 });
    job.for_each("similarity", tasks.into_iter(), scratch, |scratch, (positions, size)| {
        positions
            .chunks(size)
            .try_for_each(|group| scratch.process(sharing, group, complete, take, job))
    })
}

struct Scratch {
    around: Surroundings,
    tile: Tile,
    by_lane: Vec<Lanes>,
    /// `g(q)` for each octet and then each `q`.
    summed: Vec<Lanes>,
    octet: Octet,
}

impl Scratch {
    fn process(
        &mut self,
        sharing: &Sharing,
        group: &[u32],
        complete: bool,
        take: Take,
        job: &Job,
    ) -> Result<()> {
        self.around.gather(sharing, group)?;
        let everyone = self.around.everyone().len().next_multiple_of(LANES);
        if group.len() > LANES && group.len() * everyone > LARGEST_TABLE {
            let (first, second) = group.split_at(group.len() / 2);
            self.process(sharing, first, complete, take, job)?;
            return self.process(sharing, second, complete, take, job);
        }
        let Self { around, tile, by_lane, summed, octet } = self;
        let list =
            |position: Option<&u32>| position.map_or(&[][..], |&p| around.list_at(p as usize));
        let octets: Vec<[&[u32]; LANES]> = group
            .chunks(LANES)
            .map(|octet| std::array::from_fn(|lane| list(octet.get(lane))))
            .collect();

        // Strips of columns, narrow enough for their coordinates and distances to stay in cache.
        let rows = around.neighbors();
        let strip =
            ((1 << 15) / rows.len()).clamp(32, 2 * sharing.space.tile_side()) / LANES * LANES;
        tile.reserve(sharing.space, rows.len(), strip)?;
        memory::lengthen(by_lane, strip)?;
        memory::lengthen(summed, octets.len() * everyone)?;
        for (number, columns) in around.everyone().chunks(strip).enumerate() {
            job.check()?;
            tile.set_columns(sharing.space, columns);
            tile.fill(sharing.space, rows);
            for (lists, summed) in octets.iter().zip(summed.chunks_exact_mut(everyone)) {
                sum_distances(tile, lists, by_lane, &mut summed[number * strip..]);
            }
        }
        for (number, (lists, summed)) in
            octets.iter().zip(summed.chunks_exact(everyone)).enumerate()
        {
            job.check()?;
            let totals = octet.divide(sharing, around, number, lists, summed)?;
            for (lane, list) in lists.iter().enumerate().filter(|(_, list)| !list.is_empty()) {
                let (others, shared, ins) = octet.read_lane(around, lane, list, complete);
                let position = group[number * LANES + lane] as usize;
                take(Row { position, others, shared, ins, total: totals[lane] });
            }
        }
        Ok(())
    }
}

/// The work on eight consecutive points, one in each lane. Tables go by local number.
#[derive(Default)]
struct Octet {
    /// One where the lane lists the point; all zero between octets.
    listed: Vec<[u16; LANES]>,
    /// The points that share a neighbour with some lane. Only their next two entries are valid.
    sharers: Vec<u32>,
    shared: Vec<[u16; LANES]>,
    ins: Vec<Lanes>,
    row: (Vec<u32>, Vec<u32>, Vec<f64>),
}

/// Writes `g(q)` for the tile's columns, with one list in each lane.
fn sum_distances(tile: &Tile, lists: &[&[u32]; LANES], by_lane: &mut [Lanes], out: &mut [Lanes]) {
    let width = tile.width();
    for (sums, list) in
        by_lane.chunks_exact_mut(width).zip(lists).filter(|(_, list)| !list.is_empty())
    {
        sums.fill(Lanes::default());
        add_rows(sums, list.iter().map(|&neighbor| tile.lanes(neighbor as usize)));
    }
    vectorized!(simd => for (at, out) in out.as_chunks_mut::<LANES>().0.iter_mut().take(width).enumerate() {
        let mut block = [Vector::splat(simd, 0.0); LANES];
        for lane in 0..LANES {
            block[lane] = by_lane[lane * width + at].load(simd);
        }
        for (out, column) in out.iter_mut().zip(transpose(block)) {
            *out = Lanes::of(column);
        }
    });
}

impl Octet {
    /// Fills `shared` and `ins`, and returns each lane's weighted total.
    fn divide(
        &mut self,
        sharing: &Sharing,
        around: &Surroundings,
        number: usize,
        lists: &[&[u32]; LANES],
        summed: &[Lanes],
    ) -> Result<[f64; LANES]> {
        memory::lengthen(&mut self.listed, summed.len())?;
        memory::lengthen(&mut self.shared, around.octets.len())?;
        memory::lengthen(&mut self.ins, around.octets.len())?;
        for (lane, list) in lists.iter().enumerate() {
            list.iter().for_each(|&neighbor| self.listed[neighbor as usize][lane] = 1);
        }
        self.sharers.resize(around.octets.len(), 0);
        let mut count = 0;
        for (sharer, bits) in around.octets.iter().enumerate() {
            self.sharers[count] = sharer as u32;
            count += (bits >> number & 1) as usize;
        }
        self.sharers.truncate(count);
        let listed = &self.listed[..summed.len()];
        let totals = vectorized!(simd => {
            let mut totals = Vector::splat(simd, 0.0);
            for &sharer in &self.sharers {
                let (mut sums, mut shared) = (Vector::splat(simd, 0.0), u16x8::splat(simd, 0));
                for &q in around.list(sharer) {
                    sums += summed[q as usize].load(simd);
                    shared += u16x8::load_array_ref(simd, &listed[q as usize]);
                }
                let mut counts = Lanes::default();
                for (count, shared) in counts.0.iter_mut().zip(shared.to_array()) {
                    *count = shared.into();
                }
                let ins = sharing.ins(counts.load(simd), sums);
                totals += ins * sharing.weight(around.sharers()[sharer as usize]);
                (self.shared[sharer as usize], self.ins[sharer as usize]) = (shared.to_array(), Lanes::of(ins));
            }
            totals.to_array()
        });
        lists
            .iter()
            .copied()
            .flatten()
            .for_each(|&neighbor| self.listed[neighbor as usize] = [0; LANES]);
        Ok(totals)
    }

    fn read_lane(
        &mut self,
        around: &Surroundings,
        lane: usize,
        list: &[u32],
        complete: bool,
    ) -> (&[u32], &[u32], &[f64]) {
        let (others, shared, ins) = &mut self.row;
        others.clear();
        others.extend_from_slice(list);
        if complete {
            list.iter().for_each(|&own| self.listed[own as usize][lane] = 1);
            let further = |&&j: &&u32| {
                self.shared[j as usize][lane] > 0 && self.listed[j as usize][lane] == 0
            };
            others.extend(self.sharers.iter().filter(further));
            list.iter().for_each(|&own| self.listed[own as usize][lane] = 0);
        }
        shared.resize(others.len(), 0);
        ins.resize(others.len(), 0.0);
        for ((other, shared), ins) in others.iter_mut().zip(shared.iter_mut()).zip(ins.iter_mut()) {
            let j = *other as usize;
            (*other, *shared, *ins) =
                (around.sharers()[j], self.shared[j][lane].into(), self.ins[j].0[lane]);
        }
        (others, shared, ins)
    }
}

/// Adds the rows to `sums`.
pub(super) fn add_rows<'a>(sums: &mut [Lanes], mut rows: impl Iterator<Item = &'a [Lanes]>) {
    const TOGETHER: usize = 5;
    vectorized!(simd => loop {
        let mut batch = [&[][..]; TOGETHER];
        let mut count = 0;
        for row in rows.by_ref().take(TOGETHER) {
            batch[count] = &row[..sums.len()];
            count += 1;
        }
        if count < TOGETHER {
            for row in &batch[..count] {
                for (sum, values) in sums.iter_mut().zip(*row) {
                    *sum = Lanes::of(sum.load(simd) + values.load(simd));
                }
            }
            break;
        }
        for (at, sum) in sums.iter_mut().enumerate() {
            let mut total = sum.load(simd);
            for row in batch {
                total += row[at].load(simd);
            }
            *sum = Lanes::of(total);
        }
    });
}
