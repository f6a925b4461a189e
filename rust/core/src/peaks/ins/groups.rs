//! Ins for a group of close points at a time, from one tile of the distances around them.
//!
//! For each `i`, `g(q)`, the summed distance from `q` to `i`'s neighbours, is computed once for
//! every `q` nearby. A denominator is then `k` look-ups, done for eight `i` at once.

use std::ops::Range;

use fearless_simd::u16x8;

use super::sharing::{Row, Sharing, Take};
use super::surroundings::Surroundings;
use crate::job::spans;
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, memory};

/// A group whose table of `g` would have more entries than this is halved.
const LARGEST_TABLE: usize = 1 << 23;

fn tile_cost(around: &Surroundings, sharing: &Sharing) -> f64 {
    // Packing a column costs about as much as five rows.
    let rows = around.neighbors().len().next_multiple_of(LANES) + 5;
    (rows * around.everyone().len()) as f64 * sharing.space.distance_cost()
}

/// The best group size, judged from a few groups of each size.
pub(super) struct Plan {
    pub size: usize,
    /// Processor cycles for each point.
    pub cost: f64,
    /// The mean number of points that share a neighbour with a point.
    pub row_length: f64,
}

impl Plan {
    pub fn new(sharing: &Sharing, job: &Job) -> Result<Self> {
        let (n, k) = (sharing.space.len(), sharing.k);
        let mut around = Surroundings::new(n)?;
        let mut plan = Self { size: 1, cost: f64::INFINITY, row_length: 0.0 };
        for size in
            [1, 8, 16, 32, 64, Surroundings::LARGEST].into_iter().filter(|&size| size < 4 * n)
        {
            let samples = (n / (size.max(16) * 50)).clamp(1, 32);
            let (mut cost, mut points) = (0.0, 0);
            for sample in 0..samples {
                job.check()?;
                let first = (2 * sample + 1) * n / (2 * samples) / size * size;
                let group = first..n.min(first + size);
                around.gather(sharing, group.clone())?;
                let numbering = 5 * k * around.sharers().len();
                let adding = group.len() * k * around.everyone().len() / 8;
                let looking_up = 2
                    * k
                    * around.octets.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
                cost += tile_cost(&around, sharing) + (numbering + adding + looking_up) as f64;
                points += group.len();
                if size == 1 {
                    plan.row_length += around.sharers().len() as f64 / samples as f64;
                }
            }
            if cost / (points as f64) < plan.cost
                && (size == 1 || size * around.everyone().len() <= LARGEST_TABLE)
            {
                (plan.size, plan.cost) = (size, cost / points as f64);
            }
        }
        Ok(plan)
    }
}

/// Hands over every point's row, which holds only its own neighbours unless `complete`.
pub(super) fn for_each_row(
    sharing: &Sharing,
    size: usize,
    complete: bool,
    take: Take,
    job: &Job,
) -> Result<()> {
    let n = sharing.space.len();
    let scratch = || {
        let (tile, by_lane, summed, octet) = Default::default();
        Ok(Group { around: Surroundings::new(n)?, tile, by_lane, summed, octet })
    };
    let task = if n < 1 << 16 { size.max(64) } else { 1024 };
    job.for_each("similarity", spans(n, task), scratch, |scratch, positions| {
        let group = |first: usize| first..positions.end.min(first + size);
        positions
            .clone()
            .step_by(size)
            .try_for_each(|first| scratch.process(sharing, group(first), complete, take, job))
    })
}

struct Group {
    around: Surroundings,
    tile: Tile,
    by_lane: Vec<Lanes>,
    /// `g(q)` for each octet and then each `q`.
    summed: Vec<Lanes>,
    octet: Octet,
}

impl Group {
    fn process(
        &mut self,
        sharing: &Sharing,
        group: Range<usize>,
        complete: bool,
        take: Take,
        job: &Job,
    ) -> Result<()> {
        self.around.gather(sharing, group.clone())?;
        let everyone = self.around.everyone().len().next_multiple_of(LANES);
        if everyone == 0 {
            return Ok(());
        }
        if group.len() > LANES && group.len() * everyone > LARGEST_TABLE {
            let middle = group.start + group.len() / 2;
            self.process(sharing, group.start..middle, complete, take, job)?;
            return self.process(sharing, middle..group.end, complete, take, job);
        }
        let Self { around, tile, by_lane, summed, octet } = self;
        let list = |position: usize| {
            let present = position < group.end && !sharing.list(position).is_empty();
            if present { around.list_at(position) } else { &[] }
        };
        let octets: Vec<[&[u32]; LANES]> = group
            .clone()
            .step_by(LANES)
            .map(|first| std::array::from_fn(|lane| list(first + lane)))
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
            let first = group.start + number * LANES;
            let totals = octet.divide(sharing, around, number, lists, summed)?;
            for (lane, list) in lists.iter().enumerate().filter(|(_, list)| !list.is_empty()) {
                let (others, shared, ins) = octet.read_lane(around, lane, list, complete);
                take(Row { position: first + lane, others, shared, ins, total: totals[lane] });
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
        sum_rows(sums, list.iter().map(|&neighbor| tile.lanes(neighbor as usize)));
    }
    vectorized!(simd => for (at, out) in out.chunks_exact_mut(LANES).take(width).enumerate() {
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

/// Sets `sums` to the sum of the rows.
pub(super) fn sum_rows<'a>(sums: &mut [Lanes], mut rows: impl Iterator<Item = &'a [Lanes]>) {
    const TOGETHER: usize = 5;
    sums.fill(Lanes::default());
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
