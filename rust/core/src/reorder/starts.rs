//! The integral of Δd for many starts of the chain.

use super::chain::Walker;
use super::stencil::{along, check_width};
use crate::job::no_scratch;
use crate::search::TEAM;
use crate::simd::LANES;
use crate::space::Tile;
use crate::{Job, Neighbors, Result, Space, memory};

/// Up to this many points, a matrix of costly distances pays for itself over many chains.
const SMALL: usize = 2048;
/// The most entries in a table of weights, or in one thread's batch of chains.
const TABLE: usize = 1 << 23;

/// The trapezoid integral of Δd along the chain from each start.
pub fn start_integrals(
    space: &Space,
    neighbors: &Neighbors,
    starts: &[u32],
    width: usize,
    job: &Job,
) -> Result<Vec<f64>> {
    let n = space.len();
    check_width(n, width)?;
    if n <= SMALL && starts.len() >= 64 && space.lone_distance_cost() > 32.0 {
        return space.tabulated(job, |space| start_integrals(space, neighbors, starts, width, job));
    }
    let walker = Walker::new(space, neighbors)?;
    let starts = space.positions_of(starts, "starts")?;
    let mut integrals = memory::zeros(starts.len())?;
    let batch =
        starts.len().div_ceil(2 * rayon::current_num_threads()).min(TABLE / n).clamp(1, 1024);
    // The choice must not depend on the threads, since the two methods round differently.
    let band = 2 * width * starts.len().min(TABLE / n).min(1024);
    if band > 2 * n && 8 * width * width < TABLE {
        let weights = Weights::new(n, width)?;
        let mut guide = memory::zeros(n)?;
        walker.walk(&space.position[..1], &mut guide, job)?;
        let rows = ByRows { guide_places: memory::invert(&guide)?, guide, walker, weights };
        job.begin("starts", 2 * starts.len());
        let tasks = integrals.chunks_mut(batch).zip(starts.chunks(batch));
        job.share(
            tasks,
            || Batch::new(space, &rows.guide, batch),
            |batch, (out, starts)| rows.integrate(starts, batch, out, job),
        )?;
        return Ok(integrals);
    }
    job.begin("starts", starts.len() * n);
    let team = starts.len().div_ceil(rayon::current_num_threads()).clamp(1, TEAM);
    job.share(
        integrals.chunks_mut(team).zip(starts.chunks(team)),
        no_scratch,
        |(), (out, starts)| {
            let mut orders = memory::table(starts.len(), n)?;
            walker.walk(starts, &mut orders, job)?;
            for (integral, order) in out.iter_mut().zip(orders.chunks_exact(n)) {
                let stencil = along(space, order, width, job)?;
                *integral = stencil.windows(2).map(|pair| pair[0].midpoint(pair[1])).sum();
            }
            Ok(())
        },
    )?;
    Ok(integrals)
}

/// The integral is a weighted sum of the distances from each place to the next `2w - 1`.
/// Away from the ends, the weights are the same for every place.
struct Weights {
    band: usize,
    /// The last place of the ordering, and the places that share the row `plain.0`.
    last: usize,
    plain: (usize, usize),
    rows: Vec<f64>,
}

impl Weights {
    fn new(n: usize, w: usize) -> Result<Self> {
        let band = 2 * w - 1;
        let plain = (2 * w, n.saturating_sub(2 * w + 2).max(2 * w));
        let stored = n - (plain.1 - plain.0);
        // The trapezoid weight of all the places before `end` where Δd is defined.
        let before = |end: usize| (end as f64 - 0.5).clamp(w as f64, (n - w - 1) as f64);
        let within = |start: usize, end: usize| (before(end) - before(start)).max(0.0);
        let weight = |entry: usize| {
            let row = entry / band;
            let a = if row > plain.0 { row + plain.1 - plain.0 } else { row };
            let b = a + 1 + entry % band;
            let reach = (b + 1).saturating_sub(w);
            let across = within(reach.max(a + 1), b.min(a + w) + 1);
            2.0 * (across - within(b + 1, a + w + 1) - within(reach, a + 1)) / (w * w) as f64
        };
        Ok(Self { band, last: n - 1, plain, rows: memory::tabulate(stored * band, weight)? })
    }

    #[inline(always)]
    fn at(&self, place: usize) -> &[f64] {
        let row = place - (place.clamp(self.plain.0, self.plain.1) - self.plain.0);
        &self.rows[row * self.band..][..self.band.min(self.last - place)]
    }
}

/// Integrates a batch of chains point by point, so that each row of distances is read once.
struct ByRows<'a> {
    walker: Walker<'a>,
    weights: Weights,
    /// Chains mostly retrace each other, so taking the points in the order of one chain moves
    /// slowly along all of them. It is the same chain for every batch, to fix the sums' order.
    guide: Vec<u32>,
    guide_places: Vec<u32>,
}

struct Batch {
    tile: Tile,
    /// Each chain's points, by their place in the guide: a step then stays within a cache line.
    orders: Vec<u32>,
    /// For each chain, its place for each point of the guide.
    places: Vec<u32>,
}

impl Batch {
    fn new(space: &Space, guide: &[u32], chains: usize) -> Result<Self> {
        let (n, mut tile) = (space.len(), Tile::default());
        tile.reserve(space, LANES, n)?;
        tile.set_columns(space, guide);
        Ok(Self { tile, orders: memory::table(chains, n)?, places: memory::table(chains, n)? })
    }
}

impl ByRows<'_> {
    fn integrate(
        &self,
        starts: &[u32],
        batch: &mut Batch,
        out: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let (space, n) = (self.walker.space, self.guide.len());
        let Batch { tile, orders, places } = batch;
        let orders = &mut orders[..starts.len() * n];
        self.walker.walk(starts, orders, job)?;
        for (order, places) in orders.chunks_exact_mut(n).zip(places.chunks_exact_mut(n)) {
            for (point, place) in order.iter_mut().zip(0..) {
                *point = self.guide_places[*point as usize];
                places[*point as usize] = place;
            }
        }
        job.advance(starts.len())?;
        let plain = self.weights.plain.0..self.weights.plain.1;
        for (group, points) in self.guide.chunks(LANES).enumerate() {
            job.check()?;
            tile.fill(space, points);
            for (four, out) in out.chunks_mut(4).enumerate() {
                let chains: [usize; 4] =
                    std::array::from_fn(|i| (4 * four + i.min(out.len() - 1)) * n);
                for r in 0..points.len() {
                    let at = chains.map(|chain| places[chain + group * LANES + r] as usize);
                    let next: [&[u32]; 4] =
                        std::array::from_fn(|i| &orders[chains[i] + at[i] + 1..]);
                    let row = &tile.row(r)[..n];
                    // SAFETY: `orders` holds only places in the guide, and the row has an entry for each.
                    let sums = unsafe {
                        if at.iter().all(|place| plain.contains(place)) {
                            weighted_sums(row, next, self.weights.at(at[0]))
                        } else {
                            [0, 1, 2, 3]
                                .map(|i| weighted_sums(row, [next[i]], self.weights.at(at[i]))[0])
                        }
                    };
                    out.iter_mut().zip(sums).for_each(|(integral, sum)| *integral += sum);
                }
            }
        }
        job.advance(starts.len())
    }
}

/// For each list, the weighted sum of the distances to its first points.
///
/// # Safety
/// Every point must be a valid index into `distances`.
#[inline(always)]
unsafe fn weighted_sums<const N: usize>(
    distances: &[f64],
    lists: [&[u32]; N],
    weights: &[f64],
) -> [f64; N] {
    let lists = lists.map(|list| &list[..weights.len()]);
    let mut sums = [0.0; N];
    for (lag, weight) in weights.iter().enumerate() {
        for i in 0..N {
            // SAFETY: the caller vouches for the points.
            sums[i] += weight * unsafe { distances.get_unchecked(lists[i][lag] as usize) };
        }
    }
    sums
}
