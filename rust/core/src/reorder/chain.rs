//! The nearest-neighbour chain.

use crate::search::Unvisited;
use crate::{Job, NONE, Neighbors, Result, Space, memory};

/// The length of neighbour lists that makes this many chains cheapest.
pub fn list_length(space: &Space, chains: usize, job: &Job) -> Result<usize> {
    let n = space.len();
    let length = if Unvisited::is_cheap(space, job)? {
        if chains < 64 { 16 } else { 64 }
    } else {
        // A chain runs out of listed neighbours about n / k times, and then scans what is left.
        let (scanning, listing) =
            (space.lone_distance_cost(), 150.0 + 10.0 * space.distance_cost());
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

    /// Fills `orders` with the positions of the chain from each start, end to end.
    pub fn walk(&self, starts: &[u32], orders: &mut [u32], job: &Job) -> Result<()> {
        // Each step waits for the last, so several chains are walked side by side.
        const TOGETHER: usize = 4;
        let n = self.space.len();
        for (starts, orders) in starts.chunks(TOGETHER).zip(orders.chunks_mut(TOGETHER * n)) {
            let mut chains = Vec::with_capacity(TOGETHER);
            for (&start, order) in starts.iter().zip(orders.chunks_exact_mut(n)) {
                order[0] = start;
                chains.push((Unvisited::new(self.space, job)?, order));
            }
            for step in 1..n {
                for (unvisited, order) in &mut chains {
                    let at = order[step - 1];
                    unvisited.visit(at);
                    // A branch for each would be unpredictable.
                    let first = |first, &p| {
                        std::hint::select_unpredictable(unvisited.contains(p), p, first)
                    };
                    order[step] = match self.heads[at as usize].iter().rfold(NONE, first) {
                        NONE => self.far_step(at, unvisited, job)?,
                        near => near,
                    };
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn far_step(&self, at: u32, unvisited: &mut Unvisited, job: &Job) -> Result<u32> {
        job.check()?;
        // Duplicates can outnumber any list, and a search for each would be quadratic.
        let twin = Some(&self.next_twin[at as usize]).filter(|&&twin| twin != NONE);
        let mut known = self.neighbors.of(at as usize).iter().skip(HEAD).chain(twin);
        Ok(known
            .find(|&&p| unvisited.contains(p))
            .copied()
            .unwrap_or_else(|| unvisited.nearest(at)))
    }
}
