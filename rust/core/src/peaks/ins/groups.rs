//! Ins for a group of close points at a time, from one tile of the distances around them.
//!
//! For each `i`, `g(q)`, the summed distance from `q` to `i`'s neighbours, is computed once for
//! every `q` nearby. A denominator is then `k` look-ups.

use std::ops::Range;

use super::sharing::{Counter, Row, Sharing, Take};
use crate::job::spans;
use crate::simd::*;
use crate::space::Tile;
use crate::{Job, Result, memory};

/// A group whose tile would take more cycles than this is halved, to bound memory and delay.
const LARGEST_TILE: f64 = 4e7;

/// The points that a group needs, numbered locally in the order they were met.
struct Surroundings {
    /// Each position's local number plus one; zero between groups.
    local: Vec<u32>,
    /// Positions by local number: the group's neighbours, those who list one, their neighbours.
    members: Vec<u32>,
    neighbors: usize,
    sharers: usize,
    len: usize,
    listed_by_starts: Vec<usize>,
    listed_by: Vec<u32>,
    /// The sharers' neighbour lists.
    lists: Vec<u32>,
}

impl Surroundings {
    fn new(n: usize) -> Result<Self> {
        let (local, members) = (memory::zeros(n)?, memory::zeros(n + 1)?);
        let (listed_by_starts, listed_by, lists) = Default::default();
        Ok(Self {
            local,
            members,
            neighbors: 0,
            sharers: 0,
            len: 0,
            listed_by_starts,
            listed_by,
            lists,
        })
    }

    /// Appends the local numbers of the positions, numbering those that are new.
    #[inline(always)]
    fn number(
        local: &mut [u32],
        members: &mut [u32],
        len: &mut usize,
        positions: &[u32],
        out: &mut Vec<u32>,
    ) -> Result<()> {
        memory::reserve(out, positions.len())?;
        let mut count = *len;
        out.extend(positions.iter().map(|&position| {
            let known = local[position as usize];
            members[count] = position;
            count += usize::from(known == 0);
            let number = std::hint::select_unpredictable(known == 0, count as u32, known);
            local[position as usize] = number;
            number - 1
        }));
        *len = count;
        Ok(())
    }

    fn gather(&mut self, sharing: &Sharing, group: Range<usize>) -> Result<()> {
        let Self { local, members, len, lists, listed_by, listed_by_starts, .. } = self;
        members[..std::mem::take(len)].iter().for_each(|&member| local[member as usize] = 0);
        for position in group {
            Self::number(local, members, len, sharing.list(position), lists)?;
        }
        self.neighbors = *len;
        listed_by.clear();
        listed_by_starts.clear();
        listed_by_starts.push(0);
        for neighbor in 0..self.neighbors {
            let listers = sharing.listed_by.row(members[neighbor] as usize);
            Self::number(local, members, len, listers, listed_by)?;
            listed_by_starts.push(listed_by.len());
        }
        self.sharers = *len;
        lists.clear();
        for sharer in 0..self.sharers {
            let list = &sharing.neighbors.of(members[sharer] as usize)[..sharing.k];
            Self::number(local, members, len, list, lists)?;
        }
        Ok(())
    }

    fn tile_cost(&self, sharing: &Sharing) -> f64 {
        // Packing a column costs about as much as five rows.
        ((self.neighbors.next_multiple_of(LANES) + 5) * self.len) as f64
            * sharing.space.distance_cost()
    }
}

/// The best group size, judged from a few groups of each size.
pub(super) struct Plan {
    pub size: usize,
    /// Processor cycles for each point, without the look-ups, which no size avoids.
    pub cost: f64,
    /// The mean number of points that share a neighbour with a point.
    pub row_length: f64,
}

impl Plan {
    pub fn new(sharing: &Sharing, job: &Job) -> Result<Self> {
        let n = sharing.space.len();
        let mut around = Surroundings::new(n)?;
        let mut plan = Self { size: 1, cost: f64::INFINITY, row_length: 0.0 };
        for size in [1, 16, 32, 64, 256].into_iter().filter(|&size| size < 4 * n) {
            let samples = (n / (size.max(16) * 50)).clamp(1, 16);
            let (mut cost, mut points) = (0.0, 0);
            for sample in 0..samples {
                job.check()?;
                let first = (2 * sample + 1) * n / (2 * samples) / size * size;
                let group = first..n.min(first + size);
                around.gather(sharing, group.clone())?;
                let numbering = 3 * (around.lists.len() + around.listed_by.len());
                let adding = group.len() * sharing.k * around.len / 6;
                cost += around.tile_cost(sharing) + (numbering + adding) as f64;
                points += group.len();
                if size == 1 {
                    plan.row_length += around.sharers as f64 / samples as f64;
                }
            }
            if cost / (points as f64) < plan.cost {
                (plan.size, plan.cost) = (size, cost / points as f64);
            }
        }
        Ok(plan)
    }
}

struct Scratch {
    around: Surroundings,
    tile: Tile,
    counter: Counter,
    summed: Vec<Lanes>,
    others: Vec<u32>,
    ins: Vec<f64>,
}

pub(super) fn for_each_row(sharing: &Sharing, size: usize, take: Take, job: &Job) -> Result<()> {
    let n = sharing.space.len();
    let scratch = || {
        let (tile, counter, summed, others, ins) = Default::default();
        Ok(Scratch { around: Surroundings::new(n)?, tile, counter, summed, others, ins })
    };
    let task = if n < 1 << 16 { size.max(64) } else { 1024 };
    job.for_each("similarity", spans(n, task), scratch, |scratch, positions| {
        let group = |first: usize| first..positions.end.min(first + size);
        positions
            .clone()
            .step_by(size)
            .try_for_each(|first| scratch.process(sharing, group(first), take, job))
    })
}

impl Scratch {
    fn process(
        &mut self,
        sharing: &Sharing,
        group: Range<usize>,
        take: Take,
        job: &Job,
    ) -> Result<()> {
        job.check()?;
        let Self { around, tile, counter, summed, others, ins } = self;
        around.gather(sharing, group.clone())?;
        if around.len == 0 {
            return Ok(());
        }
        let entries = around.neighbors * around.len;
        if group.len() > 1 && (around.tile_cost(sharing) > LARGEST_TILE || entries > 1 << 22) {
            let middle = group.start + group.len() / 2;
            self.process(sharing, group.start..middle, take, job)?;
            return self.process(sharing, middle..group.end, take, job);
        }
        tile.reserve(sharing.space, around.neighbors, around.len)?;
        tile.set_columns(sharing.space, &around.members[..around.len]);
        tile.fill(sharing.space, &around.members[..around.neighbors]);
        counter.grow(around.sharers)?;
        summed.resize(tile.width(), Lanes::default());

        let k = sharing.k;
        let list_of = |local: u32| &around.lists[local as usize * k..][..k];
        let listed_by = |p: usize| {
            &around.listed_by[around.listed_by_starts[p]..around.listed_by_starts[p + 1]]
        };
        for position in group.filter(|&position| !sharing.list(position).is_empty()) {
            job.check()?;
            let list = list_of(around.local[position] - 1);
            sum_rows(summed, list.iter().map(|&neighbor| tile.lanes(neighbor as usize)));
            let (sharers, shared) = counter.count(list, listed_by);
            let summed: &[f64] = bytemuck::cast_slice(summed);
            ins.clear();
            ins.extend(sharers.iter().map(|&sharer| look_up(summed, list_of(sharer))));
            vectorized!(_ => sharing.divide(shared, ins));
            others.clear();
            others.extend(sharers.iter().map(|&sharer| around.members[sharer as usize]));
            take(Row { position, others, shared, ins });
        }
        Ok(())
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

#[inline(always)]
fn look_up(values: &[f64], places: &[u32]) -> f64 {
    let (fours, rest) = places.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for four in fours {
        (0..4).for_each(|i| sums[i] += values[four[i] as usize]);
    }
    rest.iter().zip(&mut sums).for_each(|(&place, sum)| *sum += values[place as usize]);
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
