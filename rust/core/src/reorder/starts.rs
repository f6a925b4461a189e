//! The integral of Δd for many starts of the chain.

use super::chain::Walker;
use super::stencil::{along, check_width};
use crate::job::no_scratch;
use crate::simd::LANES;
use crate::space::Tile;
use crate::{Job, Neighbors, Result, Space, memory};

/// Up to this many points, a matrix of costly distances pays for itself over many chains.
const SMALL: usize = 2048;
/// The most entries in a table of weights, or in one thread's batch of chains.
const TABLE: usize = 1 << 22;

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
        starts.len().div_ceil(2 * rayon::current_num_threads()).min(TABLE / n).clamp(1, 512);
    // The choice must not depend on the threads, since the two methods round differently.
    let band = 2 * width * starts.len().min(TABLE / n).min(512);
    if band > 2 * n && 8 * width * width < TABLE {
        let weights = Weights::new(n, width)?;
        job.begin("starts", 2 * starts.len());
        return job
            .share(
                integrals.chunks_mut(batch).zip(starts.chunks(batch)),
                Tile::scratch,
                |tile, (out, starts)| by_rows(&walker, starts, &weights, tile, out, job),
            )
            .map(|()| integrals);
    }
    job.begin("starts", starts.len() * n);
    job.share(integrals.iter_mut().zip(&starts), no_scratch, |(), (integral, &start)| {
        let mut order = memory::zeros(n)?;
        walker.walk(start, &mut order, job)?;
        *integral = along(space, &order, width, job)?
            .windows(2)
            .map(|pair| pair[0].midpoint(pair[1]))
            .sum();
        Ok(())
    })?;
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
fn by_rows(
    walker: &Walker,
    starts: &[u32],
    weights: &Weights,
    tile: &mut Tile,
    out: &mut [f64],
    job: &Job,
) -> Result<()> {
    let (space, n) = (walker.space, walker.space.len());
    // Chains mostly retrace each other, so going through the points in the order of one chain
    // moves slowly along all of them. It is the same chain for every batch, to fix the sums.
    let mut guide = memory::zeros(n)?;
    walker.walk(space.position[0], &mut guide, job)?;
    let guide_places = memory::invert(&guide)?;
    let (mut orders, mut places) =
        (memory::table::<u32>(starts.len(), n)?, memory::table::<u32>(starts.len(), n)?);
    for ((order, places), &start) in
        orders.chunks_exact_mut(n).zip(places.chunks_exact_mut(n)).zip(starts)
    {
        walker.walk(start, order, job)?;
        order
            .iter()
            .zip(0..)
            .for_each(|(&point, place)| places[guide_places[point as usize] as usize] = place);
        job.advance(1)?;
    }
    tile.reserve(space, LANES, n)?;
    tile.set_columns(space, &memory::select(n, |_| true)?);
    for (group, points) in guide.chunks(LANES).enumerate() {
        job.check()?;
        tile.fill(space, points);
        for ((order, places), integral) in
            orders.chunks_exact(n).zip(places.chunks_exact(n)).zip(out.iter_mut())
        {
            for (r, &place) in places[group * LANES..][..points.len()].iter().enumerate() {
                *integral += weighted_sum(
                    tile.row(r),
                    &order[place as usize + 1..],
                    weights.at(place as usize),
                );
            }
        }
    }
    job.advance(starts.len())
}

#[inline(always)]
fn weighted_sum(distances: &[f64], points: &[u32], weights: &[f64]) -> f64 {
    let (points, points_left) = points[..weights.len()].as_chunks::<4>();
    let (weights, weights_left) = weights.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (points, weights) in points.iter().zip(weights) {
        (0..4).for_each(|i| sums[i] += distances[points[i] as usize] * weights[i]);
    }
    for (&point, weight) in points_left.iter().zip(weights_left) {
        sums[0] += distances[point as usize] * weight;
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
