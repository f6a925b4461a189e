//! Which points share neighbours, and how many.

use super::super::dpc::smallest_gap;
use super::copies::Copies;
use crate::job::spans;
use crate::memory::{self, Scatter};
use crate::simd::*;
use crate::{Job, Neighbors, Result, Rows, Space};

/// The points that share a neighbour with one point. Its own list comes first, in order.
pub(super) struct Row<'a> {
    pub position: usize,
    pub others: &'a [u32],
    pub shared: &'a [u32],
    pub ins: &'a [f64],
    /// The weighted sum of Ins over all sharers.
    pub total: f64,
}

pub(super) type Take<'a> = &'a (dyn Fn(Row) + Sync);

pub(super) struct Sharing<'a> {
    pub space: &'a Space<'a>,
    pub neighbors: &'a Neighbors,
    pub k: usize,
    pub listed_by: Rows<u32>,
    /// The same before any points were left out, if some were.
    pub listed_by_all: Option<Rows<u32>>,
    /// If given, points of weight zero are left out.
    pub copies: Option<Copies>,
    /// Stands in for a sum of distances that is zero.
    floor: f64,
}

impl<'a> Sharing<'a> {
    pub fn new(space: &'a Space, neighbors: &'a Neighbors, k: usize, job: &Job) -> Result<Self> {
        neighbors.check(space, k)?;
        let listed_by = Rows::reverse(space.len(), space.len(), |p| &neighbors.of(p)[..k], job)?;
        Ok(Self {
            space,
            neighbors,
            k,
            listed_by,
            listed_by_all: None,
            copies: None,
            floor: smallest_gap(neighbors, k),
        })
    }

    /// Lets one of each point's surplus duplicates stand for all.
    pub fn without_copies(mut self, job: &Job) -> Result<Self> {
        self.copies = Copies::find(&self)?;
        if self.copies.is_some() {
            let n = self.space.len();
            let fewer = Rows::reverse(n, n, |p| self.list(p), job)?;
            self.listed_by_all = Some(std::mem::replace(&mut self.listed_by, fewer));
        }
        Ok(self)
    }

    /// A point's neighbours; none if it is left out.
    #[inline(always)]
    pub fn list(&self, position: usize) -> &'a [u32] {
        let left_out = self.copies.as_ref().is_some_and(|copies| copies.weights[position] == 0);
        &self.neighbors.of(position)[..if left_out { 0 } else { self.k }]
    }

    /// The number of points that a point stands for.
    #[inline(always)]
    pub fn weight(&self, position: u32) -> f64 {
        self.copies.as_ref().map_or(1.0, |copies| copies.weights[position as usize].into())
    }

    /// Ins, from counts of shared neighbours and sums of distances.
    #[inline(always)]
    pub fn ins<S: Simd>(&self, shared: Vector<S>, sums: Vector<S>) -> Vector<S> {
        let floor = Vector::splat(sums.simd, self.floor);
        shared * (self.k * self.k) as f64 / sums.simd_gt(0.0).select(sums, floor)
    }

    /// Hands over every point's row without its Ins.
    pub fn for_each_count(&self, take: Take, job: &Job) -> Result<()> {
        let n = self.space.len();
        job.for_each(
            "shared neighbours",
            spans(n, 256),
            || Counter::new(n),
            |counter, positions| {
                for position in positions.filter(|&position| !self.list(position).is_empty()) {
                    job.check()?;
                    let (others, shared) = counter.count(self.list(position), &self.listed_by);
                    take(Row { position, others, shared, ins: &[], total: 0.0 });
                }
                Ok(())
            },
        )
    }

    pub fn row_lengths(&self, job: &Job) -> Result<Vec<u32>> {
        // Everyone who lists one point shares it, which tells of a hopeless size at once.
        let widest = (0..self.space.len()).map(|p| self.listed_by.row(p).len()).max().unwrap_or(0);
        memory::ensure::<[u32; 2]>((widest as u128).pow(2))?;
        let mut lengths = memory::zeros(self.space.len())?;
        let out = Scatter::new(&mut lengths);
        // SAFETY: each point's row is handed over once.
        let store = |row: Row| unsafe { out.piece(row.position, 1)[0] = row.others.len() as u32 };
        self.for_each_count(&store, job)?;
        Ok(lengths)
    }
}

/// Counts shared neighbours.
pub(super) struct Counter {
    /// All zero between calls.
    tally: Vec<u32>,
    others: Vec<u32>,
    shared: Vec<u32>,
}

impl Counter {
    pub fn new(n: usize) -> Result<Self> {
        Ok(Self {
            tally: memory::zeros(n)?,
            others: memory::zeros(n + 1)?,
            shared: memory::zeros(n)?,
        })
    }

    /// The points that share some of `list`, starting with its members, and how many each shares.
    pub fn count(&mut self, list: &[u32], listed_by: &Rows<u32>) -> (&[u32], &[u32]) {
        const SEEN: u32 = 1 << 31;
        let (tally, others) = (&mut self.tally[..], &mut self.others[..]);
        others[..list.len()].copy_from_slice(list);
        list.iter().for_each(|&member| tally[member as usize] = SEEN);
        let mut len = list.len();
        for &member in list {
            for &other in listed_by.row(member as usize) {
                others[len] = other;
                len += usize::from(tally[other as usize] == 0);
                tally[other as usize] += 1;
            }
        }
        for (shared, &other) in self.shared.iter_mut().zip(&others[..len]) {
            *shared = std::mem::take(&mut tally[other as usize]) & !SEEN;
        }
        (&others[..len], &self.shared[..len])
    }
}
