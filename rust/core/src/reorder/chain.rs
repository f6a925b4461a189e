//! The nearest-neighbour chain.

use crate::search::{TEAM, Unvisited};
use crate::simd::set_bits;
use crate::{Job, NONE, Neighbors, Result, Space, memory};

/// The length of neighbour lists that makes this many chains cheapest.
pub fn list_length(space: &Space, chains: usize, job: &Job) -> Result<usize> {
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

/// The indices met by going from `start` to the nearest unvisited point until none is left.
pub fn chain(space: &Space, neighbors: &Neighbors, start: u32, job: &Job) -> Result<Vec<u32>> {
    let start = space.positions_of(&[start], "start")?;
    let mut order = memory::zeros(space.len())?;
    Walker::new(space, neighbors)?.walk(&start, &mut order, job)?;
    order.iter_mut().for_each(|entry| *entry = space.index_of(*entry));
    Ok(order)
}

const HEAD: usize = 8;

pub(super) struct Walker<'a> {
    pub space: &'a Space<'a>,
    neighbors: &'a Neighbors,
    /// The first few others of each list, packed tightly, since most steps go to one of them.
    heads: Vec<[u32; HEAD]>,
    /// For each position, the identical point with the next higher index.
    next_twin: Vec<u32>,
}

impl<'a> Walker<'a> {
    pub fn new(space: &'a Space, neighbors: &'a Neighbors) -> Result<Self> {
        neighbors.check(space, 1)?;
        let mut next_twin = memory::filled(space.len(), NONE)?;
        // Inserting from the highest index down leaves each first twin's list in rising order.
        for &position in space.position.iter().rev() {
            let first = neighbors.first_twin(space, position as usize);
            if first != position {
                next_twin[position as usize] =
                    std::mem::replace(&mut next_twin[first as usize], position);
            }
        }
        let head =
            |p: usize| std::array::from_fn(|slot| neighbors.of(p)[(slot + 1).min(neighbors.k - 1)]);
        Ok(Self { space, neighbors, heads: memory::tabulate(space.len(), head)?, next_twin })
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
        let unseen = |&p: &u32| p != NONE && unvisited.contains(chain, p);
        // Duplicates can outnumber any list, and a search for each would be quadratic.
        listed
            .iter()
            .copied()
            .find(|&p| unvisited.contains(chain, p))
            .or(Some(self.next_twin[at as usize]).filter(unseen))
    }
}
