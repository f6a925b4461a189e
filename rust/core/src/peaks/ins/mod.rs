//! Interactive neighbours similarity (Liu, He, Yang and Yu, AIMS Mathematics, 2025).
//!
//! `Ins(i, j)` is `k^2` times the number of neighbours that `i` and `j` share, over the sum of all
//! distances between their two neighbourhoods. Only pairs that share a neighbour are visited.

mod groups;
mod sharing;
mod surroundings;
mod sweep;

use sharing::{Row, Sharing};

use super::{Peaks, vote};
use crate::memory::{self, Scatter};
use crate::{Job, NONE, Neighbors, Result, Rows, Space};

/// What INSDPC knows about the points for one `k`.
pub struct Ins {
    pub(super) k: usize,
    density: Vec<f64>,
    /// For each list entry, whether its Ins reaches the mean over the list.
    pub(super) strong: Vec<bool>,
    /// The points that list each point.
    pub(super) listed_by: Rows<u32>,
}

impl Ins {
    /// Computes densities from the first `k` of each point's `neighbors`.
    pub fn new(space: &Space, neighbors: &Neighbors, k: usize, job: &Job) -> Result<Self> {
        let n = space.len();
        let everyone = Sharing::new(space, neighbors, k, None, job)?;
        let copies = Copies::find(&everyone)?;
        let weights = copies.as_ref().map(|copies| &copies.weights[..]);
        let reduced =
            weights.map(|_| Sharing::new(space, neighbors, k, weights, job)).transpose()?;

        let mut sums = memory::zeros::<f64>(n)?;
        let mut sources = memory::zeros::<u32>(n)?;
        let mut strong = memory::table::<bool>(n, k)?;
        let out = (Scatter::new(&mut sums), Scatter::new(&mut sources), Scatter::new(&mut strong));
        let take = |row: Row| {
            let i = row.position;
            // SAFETY: each point's row is handed over once.
            let (sum, source, strong) =
                unsafe { (out.0.piece(i, 1), out.1.piece(i, 1), out.2.piece(i * k, k)) };
            let threshold = row.ins[..k].iter().sum::<f64>() / k as f64 * (1.0 - 1e-9);
            strong.iter_mut().zip(row.ins).for_each(|(strong, &ins)| *strong = ins >= threshold);
            // Copies share all their neighbours but themselves.
            sum[0] =
                row.total - weights.map_or(0.0, |w| f64::from(w[i] - 1) * row.ins[0] / k as f64);
            // Points with the same neighbour set take their density from one of them.
            let same_set =
                row.others[..k].iter().zip(row.shared).filter(|&(_, &shared)| shared as usize == k);
            source[0] = same_set.map(|(&j, _)| j).min().unwrap_or(i as u32);
        };
        reduced.as_ref().unwrap_or(&everyone).for_each_row(false, &take, job)?;

        if let Some(copies) = &copies {
            for (position, &original) in copies.originals.iter().enumerate() {
                sources[position] = sources[original as usize];
                strong
                    .copy_within(original as usize * k..(original as usize + 1) * k, position * k);
            }
        }
        let density = memory::tabulate(n, |position| settle(sums[sources[position] as usize]))?;
        Ok(Self { k, density, strong, listed_by: everyone.listed_by })
    }

    /// The decision graph of these densities.
    pub fn peaks(&self, space: &Space, neighbors: &Neighbors, job: &Job) -> Result<Peaks> {
        self.check(space, neighbors)?;
        Peaks::new(space, &self.density, Some(neighbors), job)
    }

    /// Labels all points from the centres: first the cores, then the rest by vote.
    pub fn assign(
        &self,
        space: &Space,
        neighbors: &Neighbors,
        centers: &[u32],
        job: &Job,
    ) -> Result<Vec<u32>> {
        self.check(space, neighbors)?;
        let mut labels = vote::assign(space, neighbors, self, centers, job)?;
        // Points at distance zero take one label, which is a centre's if one is among them.
        for (&center, label) in centers.iter().zip(0..) {
            labels
                [neighbors.first_twin(space, space.position[center as usize] as usize) as usize] =
                label;
        }
        space.by_index(|position| labels[neighbors.first_twin(space, position) as usize])
    }

    fn check(&self, space: &Space, neighbors: &Neighbors) -> Result<()> {
        crate::error::require!(
            self.density.len() == space.len(),
            "the densities belong to other points"
        );
        neighbors.check(space, self.k)
    }
}

/// Rounds to ten digits, so that sums which are equal on paper tie whatever their order.
fn settle(density: f64) -> f64 {
    const DROPPED: u64 = (1 << 20) - 1;
    f64::from_bits((density.min(1e308).to_bits() + DROPPED / 2) & !DROPPED)
}

/// Duplicates beyond the first `k` of a point. Nobody lists them, and all look alike to others,
/// so one stands for all; otherwise `m` duplicates would cost `m^2`.
struct Copies {
    /// The point that stands for each point; usually itself.
    originals: Vec<u32>,
    /// The number of points that each stands for.
    weights: Vec<u32>,
}

impl Copies {
    fn find(sharing: &Sharing) -> Result<Option<Self>> {
        let (n, k, lists) = (sharing.space.len(), sharing.k, sharing.neighbors);
        let is_copy = |p: usize| {
            k > 1 && sharing.listed_by.row(p).len() == 1 && lists.distances_of(p)[k - 1] == 0.0
        };
        let copies = memory::select(n, is_copy)?;
        if copies.is_empty() {
            return Ok(None);
        }
        let mut found =
            Self { originals: memory::select(n, |_| true)?, weights: memory::filled(n, 1)? };
        let mut first_copies = memory::filled(n, NONE)?;
        for copy in copies {
            let first = &mut first_copies[sharing.list(copy as usize)[1] as usize];
            if *first == NONE {
                *first = copy;
            } else if sharing.list(copy as usize)[1..] == sharing.list(*first as usize)[1..] {
                found.originals[copy as usize] = *first;
                found.weights[copy as usize] = 0;
                found.weights[*first as usize] += 1;
            }
        }
        Ok(Some(found))
    }
}

/// For each point in input order, the points that share neighbours with it and how many.
pub fn shared_neighbors(space: &Space, k: usize, job: &Job) -> Result<(Rows<u32>, Vec<u32>)> {
    let neighbors = space.neighbors(k, job)?;
    let sharing = Sharing::new(space, &neighbors, k, None, job)?;
    sparse_matrix(&sharing, |row| row.shared, |take| sharing.for_each_count(take, job), job)
}

/// For each point in input order, the points that share neighbours with it and their Ins.
pub fn ins_similarity(space: &Space, k: usize, job: &Job) -> Result<(Rows<u32>, Vec<f64>)> {
    let neighbors = space.neighbors(k, job)?;
    let sharing = Sharing::new(space, &neighbors, k, None, job)?;
    sparse_matrix(&sharing, |row| row.ins, |take| sharing.for_each_row(true, take, job), job)
}

/// Stores the `values` of the rows that `produce` hands over, sorted by column.
fn sparse_matrix<T: Copy + Send + bytemuck::Zeroable>(
    sharing: &Sharing,
    values: impl for<'a> Fn(&Row<'a>) -> &'a [T] + Sync,
    produce: impl FnOnce(sharing::Take) -> Result<()>,
    job: &Job,
) -> Result<(Rows<u32>, Vec<T>)> {
    let space = sharing.space;
    let lengths = sharing.row_lengths(job)?;
    let mut columns =
        Rows::<u32>::zeroed(space.position.iter().map(|&p| lengths[p as usize] as usize))?;
    let mut data = memory::zeros::<T>(columns.items.len())?;
    let out = (Scatter::new(&mut columns.items), Scatter::new(&mut data));
    produce(&|row: Row| {
        let (start, len) = (columns.starts[space.index[row.position] as usize], row.others.len());
        // SAFETY: each point's row is handed over once, and has the length counted above.
        let (indices, data) = unsafe { (out.0.piece(start, len), out.1.piece(start, len)) };
        let mut order: Vec<u64> = row
            .others
            .iter()
            .zip(0..)
            .map(|(&j, slot)| u64::from(space.index_of(j)) << 32 | slot)
            .collect();
        order.sort_unstable();
        for ((entry, index), value) in order.into_iter().zip(indices).zip(data) {
            (*index, *value) = ((entry >> 32) as u32, values(&row)[entry as u32 as usize]);
        }
    })?;
    Ok((columns, data))
}
