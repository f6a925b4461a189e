//! Nearest-neighbour lists.

use rayon::prelude::*;

use crate::{Result, memory};

/// The `k` nearest points of every point of one space, itself first. All go by position.
#[derive(Clone)]
pub(crate) struct Neighbors {
    /// Entries stored for each point.
    pub k: usize,
    pub positions: Vec<u32>,
    pub distances: Vec<f64>,
}

impl Neighbors {
    /// Lists in which each point fills every place itself, at an infinite distance.
    pub fn padded(n: usize, k: usize) -> Result<Self> {
        let positions = memory::tabulate(n * k, |entry| (entry / k) as u32)?;
        Ok(Self { k, positions, distances: memory::filled(n * k, f64::INFINITY)? })
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        self.positions.len() / self.k
    }

    #[inline(always)]
    pub fn of(&self, position: usize) -> &[u32] {
        &self.positions[position * self.k..][..self.k]
    }

    #[inline(always)]
    pub fn distances_of(&self, position: usize) -> &[f64] {
        &self.distances[position * self.k..][..self.k]
    }

    /// The smallest positive distance among the first `length(position)` entries of any list, or
    /// 1 if there is none.
    pub fn smallest_gap(&self, length: impl Fn(usize) -> usize + Sync) -> f64 {
        let first_positive =
            |p| self.distances_of(p)[..length(p)].iter().copied().find(|&d| d > 0.0);
        let lists = (0..self.len()).into_par_iter().with_min_len(memory::GRAIN);
        lists.filter_map(first_positive).reduce_with(f64::min).unwrap_or(1.0)
    }
}
