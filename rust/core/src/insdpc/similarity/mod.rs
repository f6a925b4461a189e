//! Interactive neighbours similarity (Liu, He, Yang and Yu, AIMS Mathematics, 2025).
//!
//! `Ins(i, j)` is `k^2` times the number of neighbours that `i` and `j` share, over the sum of all
//! distances between their two neighbourhoods. Only pairs that share a neighbour are visited.

mod grouping;
mod groups;
mod method;
mod sharing;
mod surroundings;
mod sweep;

use method::Method;
use sharing::{Row, Sharing};

use crate::error::require;
use crate::memory::{self, Scatter};
use crate::search::{Neighbors, Searcher};
use crate::{Job, Result, Rows, Space};

/// What INSDPC knows about the points for one `k`.
pub(super) struct Ins {
    pub k: usize,
    /// By position.
    pub density: Vec<f64>,
    /// For each list entry, whether its Ins reaches the mean over the list.
    pub strong: Vec<bool>,
    /// The points that list each point.
    pub listed_by: Rows<u32>,
}

impl Ins {
    /// Computes densities from the first `k` of each point's `neighbors`, for the first `k` of
    /// `ks` and for as many after it as can share its distances. The caller expects to use
    /// about `needed` of them.
    pub fn leading(
        space: &Space,
        neighbors: &Neighbors,
        weights: &[u32],
        ks: &[usize],
        needed: usize,
        job: &Job,
    ) -> Result<Vec<Self>> {
        let sharings = ks.iter().map(|&k| Sharing::new(space, neighbors, weights, k, job));
        let batch = Method::prepare(sharings, needed, job)?;
        batch.into_iter().map(|(sharing, method)| Self::new(sharing, &method, job)).collect()
    }

    /// Leaves a point without strong links, if no other lists it.
    pub fn isolate_if_unlisted(&mut self, position: usize) {
        if self.listed_by.row(position).len() == 1 {
            self.strong[position * self.k..][..self.k].fill(false);
        }
    }

    fn new(sharing: Sharing, method: &Method, job: &Job) -> Result<Self> {
        let (n, k) = (sharing.space.len(), sharing.k);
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
                row.total - (sharing.weight(i as u32) - 1.0) * row.ins[0].min(f64::MAX) / k as f64;
            // Points with the same neighbour set take their density from one of them.
            let same_set =
                row.others[..k].iter().zip(row.shared).filter(|&(_, &shared)| shared as usize == k);
            source[0] = same_set.map(|(&j, _)| j).min().unwrap_or(i as u32);
        };
        method.for_each_row(&sharing, false, &take, job)?;

        let density = memory::tabulate(n, |position| settle(sums[sources[position] as usize]))?;
        Ok(Self { k, density, strong, listed_by: sharing.listed_by })
    }
}

/// Rounds to ten digits, so that sums which are equal on paper tie whatever their order.
fn settle(density: f64) -> f64 {
    const DROPPED: u64 = (1 << 20) - 1;
    f64::from_bits((density.min(1e308).to_bits() + DROPPED / 2) & !DROPPED)
}

/// For each point in input order, the points that share neighbours with it and how many.
pub fn shared_neighbors(space: &Searcher, k: usize, job: &Job) -> Result<(Rows<u32>, Vec<u32>)> {
    let neighbors = lists(space, k, job)?;
    let sharing = Sharing::new(space, &neighbors, &[], k, job)?;
    sparse_matrix(&sharing, |row| row.shared, |take| sharing.for_each_count(take, job), job)
}

/// For each point in input order, the points that share neighbours with it and their Ins.
pub fn ins_similarity(space: &Searcher, k: usize, job: &Job) -> Result<(Rows<u32>, Vec<f64>)> {
    let neighbors = lists(space, k, job)?;
    let sharing = std::iter::once(Sharing::new(space, &neighbors, &[], k, job));
    let (sharing, method) = &Method::prepare(sharing, 1, job)?[0];
    sparse_matrix(sharing, |row| row.ins, |take| method.for_each_row(sharing, true, take, job), job)
}

fn lists(space: &Searcher, k: usize, job: &Job) -> Result<std::sync::Arc<Neighbors>> {
    require!(k <= space.len(), "n_neighbors must be from 1 to the {} points, not {k}", space.len());
    space.neighbors(k, job)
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
