//! The decision graph: each point's nearest denser point.

use rayon::prelude::*;

use crate::error::require;
use crate::graph::{Copies, Data, RowMap};
use crate::search::{Closest, Priorities, Searcher};
use crate::space::Tile;
use crate::{Job, NONE, Result, Space, memory};

/// The decision graph, in input order.
#[derive(Debug, Clone)]
pub struct Peaks {
    /// Each point's density.
    pub density: Vec<f64>,
    /// The distance to its parent; for the densest point, to the farthest point.
    pub delta: Vec<f64>,
    /// The nearest point earlier in the density order, or [`NONE`] for the densest.
    pub parent: Vec<u32>,
}

/// Sorts by falling density, which is never negative, and then by index.
#[inline(always)]
pub(crate) fn density_order(density: f64, index: u32) -> u128 {
    u128::from(!density.to_bits()) << 64 | u128::from(index) << 32
}

impl Peaks {
    /// `density` is by position. Most parents are read off the lists, if any are at hand.
    pub(crate) fn new(space: &Searcher, density: &[f64], job: &Job) -> Result<Self> {
        let (n, neighbors) = (space.len(), space.kept_lists().clone());
        let key = |position: usize| density_order(density[position], space.index[position]);
        let listed = |position: usize| {
            let lists = neighbors.as_deref()?;
            let own = key(position);
            let slot = lists.of(position).iter().position(|&other| key(other as usize) < own)?;
            Some((lists.distances_of(position)[slot], lists.of(position)[slot]))
        };
        let (ranks, densest) = {
            let mut keys = memory::tabulate(n, |position| key(position) | position as u128)?;
            job.check()?;
            keys.par_sort_unstable();
            job.check()?;
            let order = memory::tabulate(n, |rank| keys[rank] as u32)?;
            (Priorities::new(space, memory::invert(&order)?)?, order[0])
        };
        job.check()?;
        // Side by side, so that each point costs one leap across memory on its way to input order.
        let mut found = memory::tabulate(n, |position| {
            let (delta, parent) = listed(position).unwrap_or((0.0, NONE));
            (density[position], delta, space.index_of(parent))
        })?;
        let open = memory::select(n, |position| found[position].2 == NONE)?;
        let mut closest = memory::tabulate(open.len(), |i| Closest::below(ranks.of(open[i])))?;
        space.search_from("parents", &open, Some(&ranks), &mut closest, job)?;
        for (&position, closest) in open.iter().zip(closest) {
            let point = &mut found[position as usize];
            (point.1, point.2) = (closest.best.distance, closest.best.index);
        }
        found[densest as usize].1 = farthest(space, densest, job)?;

        let (mut density, mut delta, mut parent) =
            (memory::zeros(n)?, memory::zeros(n)?, memory::zeros(n)?);
        (&mut density, &mut delta, &mut parent, &space.position)
            .into_par_iter()
            .with_min_len(memory::GRAIN)
            .for_each(|(density, delta, parent, &position)| {
                (*density, *delta, *parent) = found[position as usize]
            });
        Ok(Self { density, delta, parent })
    }

    /// From the graph of some rows to that of all, in which each other row follows its item.
    pub(crate) fn of_rows(self, rows: &RowMap) -> Result<Self> {
        if rows.is_identity() {
            return Ok(self);
        }
        let link = |row: usize| {
            let item = rows.item(row);
            let (own, delta, parent) = (rows.row(item as u32), self.delta[item], self.parent[item]);
            let follows_a_copy = delta == 0.0 && parent != NONE;
            if own as usize == row || follows_a_copy {
                (delta, rows.row(parent))
            } else {
                (0.0, own)
            }
        };
        let n = rows.item_of.len();
        let (delta, parent) =
            (memory::tabulate(n, |row| link(row).0)?, memory::tabulate(n, |row| link(row).1)?);
        Ok(Self { density: rows.by_row(self.density)?, delta, parent })
    }

    /// From the graph of the distinct points to that of all rows.
    pub(crate) fn of_copies(self, copies: &Copies) -> Result<Self> {
        let mut peaks = self.of_rows(&copies.points)?;
        for (&row, &distance) in copies.absent.iter().zip(&copies.absent_distances) {
            peaks.delta[row as usize] = distance;
        }
        Ok(peaks)
    }

    pub(crate) fn check(&self, data: &Data) -> Result<()> {
        let n = self.density.len();
        require!(
            self.delta.len() == n && self.parent.len() == n,
            "density, delta and parent differ in length"
        );
        data.check_rows(n)
    }

    /// Whether a row can be a centre: it has weight, and is no copy of an earlier one.
    #[inline(always)]
    pub(crate) fn may_lead(&self, copies: &Copies, row: usize) -> bool {
        (self.delta[row] > 0.0 || self.parent[row] == NONE) && copies.has_weight(row)
    }
}

fn farthest(space: &Space, from: u32, job: &Job) -> Result<f64> {
    let (n, part) = (space.len() as u32, memory::GRAIN as u32);
    let farthest_in = |tile: &mut Tile, number: u32| {
        job.check()?;
        let others: Vec<u32> = (number * part..n.min((number + 1) * part)).collect();
        let mut largest = 0.0;
        tile.stream_from(space, from, &others, |_, distance| largest = distance.max(largest));
        Ok(largest)
    };
    (0..n.div_ceil(part))
        .into_par_iter()
        .map_init(Tile::default, farthest_in)
        .try_reduce(|| 0.0, |a, b| Ok(a.max(b)))
}
