//! Which points to take together, so that they need much the same distances.

use rayon::prelude::*;

use super::sharing::Sharing;
use super::surroundings::Surroundings;
use crate::simd::LANES;
use crate::{Job, Result, Rows, memory};

/// A group whose table of summed distances would have more entries than this is halved.
pub(super) const LARGEST_TABLE: usize = 1 << 23;
/// Above this many cycles a point, a second order is worth a try.
const DEAR: f64 = 100_000.0;
/// Odd, so that the median lies in the middle of a layer.
const LAYERS: usize = 7;

/// The best order and group sizes, judged from a few groups of each size.
pub(super) struct Grouping {
    /// All positions, in layers.
    layers: Rows<u32>,
    /// The size of the groups in each layer.
    sizes: Vec<usize>,
    /// Processor cycles for each point.
    pub cost: f64,
    /// The mean number of points that share a neighbour with a point.
    pub row_length: f64,
}

impl Grouping {
    pub fn new(sharing: &Sharing, job: &Job) -> Result<Self> {
        let n = sharing.space.len();
        let stored = Rows { starts: vec![0, n], items: memory::tabulate(n, |p| p as u32)? };
        let first = Self::of(stored, sharing, job)?;
        if first.cost < DEAR {
            return Ok(first);
        }
        let second = Self::of(around_hubs(sharing, job)?, sharing, job)?;
        Ok(if second.cost < first.cost { second } else { first })
    }

    /// Pieces of at least `least` points, each with the size of the groups to cut it into.
    pub fn tasks(&self, least: usize) -> Vec<(&[u32], usize)> {
        let pieces = |(layer, &size): (usize, &usize)| {
            self.layers.row(layer).chunks(least.max(size)).map(move |piece| (piece, size))
        };
        self.sizes.iter().enumerate().flat_map(pieces).collect()
    }

    fn of(layers: Rows<u32>, sharing: &Sharing, job: &Job) -> Result<Self> {
        let mut around = Surroundings::new(layers.items.len())?;
        let (mut sizes, mut cost, mut row_length) = (vec![1; layers.len()], 0.0, 0.0);
        for (layer, best_size) in sizes.iter_mut().enumerate() {
            let (points, mut best) = (layers.row(layer), f64::INFINITY);
            let (n, share) = (points.len(), points.len() as f64 / layers.items.len() as f64);
            for size in [1, 8, 16, 32, 64, 128, Surroundings::LARGEST] {
                if size >= 2 * n {
                    break;
                }
                let samples = (n / (size.max(16) * 20)).clamp(1, 32);
                let (mut cycles, mut sampled) = (0.0, 0);
                for sample in 0..samples {
                    job.check()?;
                    let first = (2 * sample + 1) * n / (2 * samples) / size * size;
                    let group = &points[first..n.min(first + size)];
                    around.gather(sharing, group)?;
                    cycles += group_cost(&around, sharing, group.len());
                    sampled += group.len();
                    if size == 1 {
                        row_length += share * around.sharers().len() as f64 / samples as f64;
                    }
                }
                let fits = size == 1 || size * around.everyone().len() <= LARGEST_TABLE;
                if fits && cycles / (sampled as f64) < best {
                    (*best_size, best) = (size, cycles / sampled as f64);
                }
            }
            cost += if n > 0 { share * best } else { 0.0 };
        }
        Ok(Self { layers, sizes, cost, row_length })
    }
}

/// The cycles that a group of `size` points takes.
fn group_cost(around: &Surroundings, sharing: &Sharing, size: usize) -> f64 {
    let (k, everyone) = (sharing.k, around.everyone().len());
    // Packing a column costs about as much as five rows.
    let distances = (around.neighbors().len().next_multiple_of(LANES) + 5) * everyone;
    let (numbering, adding) = (5 * k * around.sharers().len(), size * k * everyone / LANES);
    let octets: usize = around.octets.iter().map(|bits| bits.count_ones() as usize).sum();
    distances as f64 * sharing.space.distance_cost() + (numbering + adding + 2 * k * octets) as f64
}

/// A layer for each octave of neighbour distances, with the points under each hub together.
///
/// In many dimensions the stored order mixes outliers, which reach into several clusters, with
/// points that need only their own.
fn around_hubs(sharing: &Sharing, job: &Job) -> Result<Rows<u32>> {
    let (n, k, lists) = (sharing.space.len(), sharing.k, sharing.neighbors);
    let mut outwards = memory::select(n, |_| true)?;
    let reach = |p: u32| lists.distances_of(p as usize)[k - 1];
    outwards.par_sort_by_key(|&p| reach(p).to_bits());
    let ranks = memory::invert(&outwards)?;
    let mut hubs = memory::zeros::<u32>(n)?;
    for (rank, &position) in outwards.iter().enumerate() {
        let mut listed = lists.of(position as usize)[..k].iter().map(|&p| ranks[p as usize]);
        let denser = listed.find(|&other| (other as usize) < rank);
        hubs[rank] = denser.map_or(position, |other| hubs[other as usize]);
    }
    let by_hub = Rows::reverse(n, n, |rank| &hubs[rank..=rank], job)?.items;
    let order = memory::tabulate(n, |place| outwards[by_hub[place] as usize])?;
    let octave = |place: usize| {
        let above_median = (reach(order[place]) / reach(outwards[n / 2])).log2();
        ((above_median + LAYERS as f64 / 2.0) as u32).min(LAYERS as u32 - 1)
    };
    let octaves = memory::tabulate(n, octave)?;
    let mut layers = Rows::reverse(n, LAYERS, |place| &octaves[place..=place], job)?;
    layers.items.iter_mut().for_each(|place| *place = order[*place as usize]);
    Ok(layers)
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use rand::{RngExt, SeedableRng};

    use super::super::{method::Method, sharing::Row, sweep::Halves};
    use super::*;
    use crate::{Metric, Options, Searcher, Space, Values};

    /// The cost model picks one method for each input, so only here can all meet the same one.
    #[test]
    fn every_method_gives_the_same_totals() -> Result<()> {
        let (n, dim, job) = (700, 9, &Job::default());
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let value =
            |entry: usize| f64::from(random.random_range(0..4)) * (entry / dim % 7).pow(2) as f64;
        let values: Vec<f64> = (0..n * dim).map(value).collect();
        let space = Space::from_points(Values::F64(&values), dim, Metric::EUCLIDEAN, job)?;
        let space = Searcher::new(space, Options::default(), job)?;
        let lists = space.neighbors(12, job)?;
        let sharing = |k| Sharing::new(&space, &lists, &[], k, job);
        let sharings = [&sharing(12)?, &sharing(5)?];
        for (sharing, halves) in sharings.into_iter().zip(Halves::of(&sharings, job)?) {
            let totals = |method: Method| {
                let totals = Mutex::new(vec![0.0; n]);
                let add = |row: Row| totals.lock().unwrap()[row.position] += row.total;
                method
                    .for_each_row(sharing, false, &add, job)
                    .map(|()| totals.into_inner().unwrap())
            };
            let swept = totals(Method::Swept(halves))?;
            assert!(swept.iter().filter(|&&total| total > 0.0).count() > n / 2);
            let stored = Rows { starts: vec![0, n], items: memory::select(n, |_| true)? };
            for layers in [stored, around_hubs(sharing, job)?] {
                let grouped = totals(Method::Groups(Grouping::of(layers, sharing, job)?))?;
                assert!(swept.iter().zip(grouped).all(|(a, b)| (a - b).abs() <= 1e-12 * a));
            }
        }
        Ok(())
    }
}
