//! The decision graph: each point's nearest denser point.

use rayon::prelude::*;

use crate::search::{Closest, Levels};
use crate::space::Tile;
use crate::{Job, NONE, Neighbors, Result, Space, memory};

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
    /// `density` is by position. Most parents are read off `neighbors`, if there are any.
    pub(crate) fn new(
        space: &Space,
        density: &[f64],
        neighbors: Option<&Neighbors>,
        job: &Job,
    ) -> Result<Self> {
        let n = space.len();
        let key = |position: usize| density_order(density[position], space.index[position]);
        let listed = |position: usize| {
            let lists = neighbors?;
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
            (Levels::new(space, memory::invert(&order)?)?, order[0])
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
