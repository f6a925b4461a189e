//! The nearest-neighbour chain.

use crate::graph::Data;
use crate::search::{Neighbors, Searcher, TEAM, Unvisited};
use crate::simd::set_bits;
use crate::{Job, NONE, Result, memory};

/// The length of neighbour lists that makes this many chains cheapest.
pub(super) fn list_length(space: &Searcher, chains: usize, job: &Job) -> Result<usize> {
    let n = space.len();
    let length = if Unvisited::is_cheap(space, job)? {
        if chains < 64 { 16 } else { 64 }
    } else {
        // A chain runs out of listed neighbours about n / k times, and then scans what is left.
        let (scanning, listing) = (
            space.lone_distance_cost() / chains.clamp(1, 2) as f64,
            150.0 + 10.0 * space.distance_cost(),
        );
        let balanced = (chains as f64 * n as f64 * scanning / (4.0 * listing)).sqrt() as usize;
        balanced.min(256).min((1 << 22) / n).max(16)
    };
    Ok(length.min(n))
}

/// The rows met by going from `start` to the nearest unvisited one until none is left.
pub fn chain(data: &Data, start: u32, job: &Job) -> Result<Vec<u32>> {
    let space = data.unweighted_points()?;
    let first = space.positions_of(&data.points_of(&[start], "start")?, "start")?;
    let (lists, mut order) =
        (space.neighbors(list_length(space, 1, job)?, job)?, memory::zeros(space.len())?);
    Walker::new(space, &lists)?.walk(&first, &mut order, job)?;
    order.iter_mut().for_each(|entry| *entry = space.index_of(*entry));
    if data.copies.points.is_identity() {
        return Ok(order);
    }
    // The chain takes all copies of a point before it moves on.
    let (members, mut rows) = (data.copies.members(job)?, memory::with_capacity(data.rows())?);
    rows.push(start);
    rows.extend(
        order.iter().flat_map(|&point| members.row(point as usize)).filter(|&&row| row != start),
    );
    Ok(rows)
}

const HEAD: usize = 8;

pub(super) struct Walker<'a> {
    pub space: &'a Searcher<'a>,
    pub neighbors: &'a Neighbors,
    /// The first few others of each list, packed tightly, since most steps go to one of them.
    heads: Vec<[u32; HEAD]>,
}

impl<'a> Walker<'a> {
    pub fn new(space: &'a Searcher, neighbors: &'a Neighbors) -> Result<Self> {
        let head =
            |p: usize| std::array::from_fn(|slot| neighbors.of(p)[(slot + 1).min(neighbors.k - 1)]);
        Ok(Self { space, neighbors, heads: memory::tabulate(space.len(), head)? })
    }

    /// Fills `orders` with the positions of the chains from up to [`TEAM`] starts, end to end.
    ///
    /// Each step waits for the last, so the chains take turns, which also lets them share scans.
    pub fn walk(&self, starts: &[u32], orders: &mut [u32], job: &Job) -> Result<()> {
        let n = self.space.len();
        let mut unvisited = Unvisited::new(self.space, starts.len(), job)?;
        let (mut at, mut lengths) = ([NONE; TEAM], [0; TEAM]);
        at[..starts.len()].copy_from_slice(starts);
        // One bit for each chain.
        let (mut moving, mut stuck) = ((1u64 << starts.len()) - 1, 0);
        while moving != 0 {
            for chain in set_bits(moving) {
                orders[chain * n + lengths[chain]] = at[chain];
                lengths[chain] += 1;
                unvisited.visit(chain, at[chain]);
                if lengths[chain] == n {
                    moving ^= 1 << chain;
                    continue;
                }
                // A branch for each would be unpredictable.
                let first = |first, &p| {
                    std::hint::select_unpredictable(unvisited.contains(chain, p), p, first)
                };
                match self.heads[at[chain] as usize].iter().rfold(NONE, first) {
                    NONE => match self.further(chain, at[chain], &unvisited) {
                        Some(next) => at[chain] = next,
                        None => (moving, stuck) = (moving ^ 1 << chain, stuck | 1 << chain),
                    },
                    next => at[chain] = next,
                }
            }
            if stuck != 0 && (moving == 0 || !unvisited.shares_work()) {
                unvisited.move_to_nearest(stuck, &mut at, job)?;
                moving |= std::mem::take(&mut stuck);
            }
        }
        Ok(())
    }

    /// The next point, if it is known without a search.
    #[inline(never)]
    fn further(&self, chain: usize, at: u32, unvisited: &Unvisited) -> Option<u32> {
        let listed = self.neighbors.of(at as usize).get(HEAD..).unwrap_or(&[]);
        listed.iter().copied().find(|&p| unvisited.contains(chain, p))
    }
}
