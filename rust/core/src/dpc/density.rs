//! The kernels, at fitted and at new points.

use crate::graph::{Copies, Data, NewPoints};
use crate::search::{Collector, Hit, Shortlist, Term};
use crate::{Job, Result, memory};

/// How density is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    /// The sum of `exp(-(d / cutoff)^2)` over other points closer than four cutoffs.
    Gaussian,
    /// The number of other points closer than the cutoff.
    Cutoff,
    /// One over the distance to the last of this many nearest points, itself included.
    Nearest(usize),
}

impl Kernel {
    /// The term of a sum, or else the number of neighbours.
    fn term(self, cutoff: f64) -> std::result::Result<Term, usize> {
        match self {
            Self::Gaussian => Ok(Term::Gaussian(cutoff)),
            Self::Cutoff => Ok(Term::Count(cutoff)),
            Self::Nearest(k) => Err(k.max(1)),
        }
    }
}

/// By position, among the distinct points.
pub(super) fn of_points(data: &Data, kernel: Kernel, cutoff: f64, job: &Job) -> Result<Vec<f64>> {
    let (space, copies) = (data.points()?, &*data.copies);
    let k = match kernel.term(cutoff) {
        Ok(term) => {
            let weighted = if copies.are_weighted() { space.len() } else { 0 };
            let weights = memory::tabulate(weighted, |p| copies.weight(space.index[p] as usize))?;
            return space.kernel_sums(term, &weights, job);
        }
        Err(k) => k,
    };
    let lists = space.neighbors(k, job)?;
    let ball = |p: usize| match copies.are_weighted() {
        true => ball(copies, lists.of(p).iter().map(|&other| space.index[other as usize]), k),
        false => (k.min(lists.k), 1.0),
    };
    let floor = lists.smallest_gap(|p| ball(p).0);
    memory::tabulate(space.len(), |p| {
        let (length, weight) = ball(p);
        (weight / lists.distances_of(p)[length - 1].max(floor)).min(f64::MAX)
    })
}

/// How many of these points it takes to hold `k` rows, and the mean weight of a row in them.
fn ball(copies: &Copies, points: impl Iterator<Item = u32>, k: usize) -> (usize, f64) {
    let (mut length, mut rows, mut weight) = (0, 0, 0.0);
    for point in points.map(|point| point as usize) {
        (length, rows, weight) =
            (length + 1, rows + copies.count(point) as usize, weight + copies.weight(point));
        if rows >= k {
            break;
        }
    }
    (length, weight / rows.max(1) as f64)
}

/// The density that each new point would have as one more row.
pub(super) fn of_new_points(
    data: &Data,
    new: &NewPoints,
    kernel: Kernel,
    cutoff: f64,
    job: &Job,
) -> Result<Vec<f64>> {
    let copies = &*data.copies;
    match kernel.term(cutoff) {
        Ok(term) => {
            data.search(new, || Sum { term, copies, ticks: 0 }, |sum| sum.ticks as f64 / TICKS, job)
        }
        Err(k) => {
            let others = (k - 1).clamp(1, copies.len());
            let density = |list: &Shortlist| {
                let (length, weight) = ball(copies, list.hits().iter().map(|hit| hit.index), k - 1);
                list.hits()[..length]
                    .last()
                    .map_or(0.0, |last| (weight / last.distance).min(f64::MAX))
            };
            data.search(new, || Shortlist::new(others), density, job)
        }
    }
}

/// Sums count in whole ticks, so that their order is free.
const TICKS: f64 = (1u128 << 90) as f64;

struct Sum<'a> {
    term: Term,
    copies: &'a Copies,
    ticks: u128,
}

impl Collector for Sum<'_> {
    fn reach(&self) -> Hit {
        Hit::closer_than(self.term.radius())
    }

    fn offer(&mut self, hit: Hit) {
        self.ticks +=
            (self.term.at(hit.distance) * self.copies.weight(hit.index as usize) * TICKS) as u128;
    }
}
