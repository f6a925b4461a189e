//! Which points share neighbours, and how many.

use crate::error::require;
use crate::job::spans;
use crate::memory::{self, Scatter};
use crate::search::Neighbors;
use crate::simd::*;
use crate::{Job, Result, Rows, Space};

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
    /// By position, the rows that each point stands for; empty if that is one.
    weights: &'a [u32],
    /// Stands in for a sum of distances that is zero.
    floor: f64,
}

impl<'a> Sharing<'a> {
    pub fn new(
        space: &'a Space,
        neighbors: &'a Neighbors,
        weights: &'a [u32],
        k: usize,
        job: &Job,
    ) -> Result<Self> {
        require!(
            (1..=neighbors.k).contains(&k),
            "n_neighbors must be from 1 to {}, not {k}",
            neighbors.k
        );
        let listed_by = Rows::reverse(space.len(), space.len(), |p| &neighbors.of(p)[..k], job)?;
        Ok(Self { space, neighbors, k, listed_by, weights, floor: neighbors.smallest_gap(|_| k) })
    }

    /// A point's neighbours.
    #[inline(always)]
    pub fn list(&self, position: usize) -> &'a [u32] {
        &self.neighbors.of(position)[..self.k]
    }

    /// The number of rows that a point stands for.
    #[inline(always)]
    pub fn weight(&self, position: u32) -> f64 {
        self.weights.get(position as usize).map_or(1.0, |&weight| weight.into())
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
                for position in positions {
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
