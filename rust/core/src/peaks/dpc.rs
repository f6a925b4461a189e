//! Density peaks (Rodriguez and Laio, Science 344, 2014): the kernels and the halo.

use rayon::prelude::*;

use super::Peaks;
use crate::error::require;
use crate::search::{Collector, Hit, Levels, Weight};
use crate::{Job, NONE, Neighbors, Result, Space, memory};

/// How density is measured.
#[derive(Debug, Clone, Copy)]
pub enum Kernel {
    /// The sum of `exp(-(d / cutoff)^2)` over other points closer than four cutoffs.
    Gaussian(f64),
    /// The number of other points closer than the cutoff.
    Cutoff(f64),
    /// One over the distance to the last of this many nearest points, itself included.
    Nearest(usize),
}

/// Densities and the decision graph. Any `neighbors` at hand speed up the search for parents.
pub fn dpc(
    space: &Space,
    kernel: Kernel,
    neighbors: Option<&Neighbors>,
    job: &Job,
) -> Result<Peaks> {
    neighbors.map_or(Ok(()), |lists| lists.check(space, 1))?;
    let density = match (kernel, neighbors) {
        (Kernel::Gaussian(cutoff), _) => {
            space.kernel_sums(Weight::Gaussian(positive(cutoff)?), job)?
        }
        (Kernel::Cutoff(cutoff), _) => space.kernel_sums(Weight::Count(positive(cutoff)?), job)?,
        (Kernel::Nearest(k), None) => {
            return dpc(space, kernel, Some(&space.neighbors(k, job)?), job);
        }
        (Kernel::Nearest(k), Some(lists)) => {
            lists.check(space, k)?;
            let floor = smallest_gap(lists, k);
            memory::tabulate(space.len(), |p| {
                lists.distances_of(p)[k - 1].max(floor).recip().min(f64::MAX)
            })?
        }
    };
    Peaks::new(space, &density, neighbors, job)
}

fn positive(cutoff: f64) -> Result<f64> {
    require!(
        cutoff > 0.0 && cutoff.is_finite(),
        "cutoff must be positive and finite, not {cutoff}"
    );
    Ok(cutoff)
}

/// The smallest positive distance among everyone's first `k` neighbours, or 1 if there is none.
pub(super) fn smallest_gap(lists: &Neighbors, k: usize) -> f64 {
    let first_positive = |p| lists.distances_of(p)[..k].iter().copied().find(|&d| d > 0.0);
    (0..lists.len())
        .into_par_iter()
        .with_min_len(memory::GRAIN)
        .filter_map(first_positive)
        .reduce_with(f64::min)
        .unwrap_or(1.0)
}

/// Finds the densest point within the cutoff among those of a lower level.
struct Border<'a> {
    cutoff: f64,
    level: u32,
    density: &'a [f64],
    densest: f64,
}

impl Collector for Border<'_> {
    fn reach(&self) -> Hit {
        Hit::closer_than(self.cutoff)
    }

    fn offer(&mut self, hit: Hit) {
        self.densest = self.densest.max(self.density[hit.position as usize]);
    }

    fn limit(&self) -> u32 {
        self.level
    }
}

/// Marks the points less dense than their cluster's border with any other cluster.
pub fn halo(
    space: &Space,
    density: &[f64],
    delta: &[f64],
    labels: &[u32],
    cutoff: f64,
    job: &Job,
) -> Result<Vec<bool>> {
    let (n, cutoff) = (space.len(), positive(cutoff)?);
    let density = &space.by_position(density, "density")?;
    let delta = space.by_position(delta, "delta")?;
    let labels = space.by_position(labels, "labels")?;
    require!(labels.iter().all(|&label| (label as usize) < n), "labels holds an unknown cluster");
    // A duplicate has the same neighbours, density and label as its parent.
    let distinct = memory::select(n, |position| delta[position] > 0.0)?;
    let mut borders = memory::filled(n, f64::NEG_INFINITY)?;
    // Lower labels and then higher ones, so that a search skips the inside of its own cluster.
    for flip in [0, NONE >> 1] {
        let level = |p: usize| if delta[p] > 0.0 { labels[p] ^ flip } else { NONE };
        let levels = Levels::new(space, memory::tabulate(n, level)?)?;
        let border = |i: usize| Border {
            cutoff,
            level: levels.of(distinct[i]),
            density,
            densest: f64::NEG_INFINITY,
        };
        let mut found = memory::tabulate(distinct.len(), border)?;
        space.search_from("halo", &distinct, Some(&levels), &mut found, job)?;
        for (&position, found) in distinct.iter().zip(found) {
            let border = &mut borders[labels[position as usize] as usize];
            *border = border.max(density[position as usize].midpoint(found.densest));
        }
    }
    space.by_index(|position| density[position] < borders[labels[position] as usize])
}
