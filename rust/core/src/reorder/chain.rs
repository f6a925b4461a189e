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
    let start = space.positions_of(&[start], "start")?[0];
    let mut order = memory::zeros(space.len())?;
    Walker::new(space, neighbors)?.walk(start, &mut order, job)?;
    order.iter_mut().for_each(|entry| *entry = space.index_of(*entry));
    Ok(order)
}

pub(super) struct Walker<'a> {
    pub space: &'a Space<'a>,
    neighbors: &'a Neighbors,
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
        Ok(Self { space, neighbors, next_twin })
    }

    /// Fills `order` with the positions of the chain from `start`.
    pub fn walk(&self, start: u32, order: &mut [u32], job: &Job) -> Result<()> {
        let mut unvisited = Unvisited::new(self.space, job)?;
        let mut at = start;
        let (last, steps) = order.split_last_mut().expect("a space has points");
        for entry in steps {
            *entry = at;
            unvisited.visit(at);
            at = match self.neighbors.of(at as usize)[1..].iter().find(|&&p| unvisited.contains(p))
            {
                Some(&listed) => listed,
                None => {
                    job.check()?;
                    // Duplicates outnumber any list, and a search for each would be quadratic.
                    match self.next_twin[at as usize] {
                        twin if twin != NONE && unvisited.contains(twin) => twin,
                        _ => unvisited.nearest(at),
                    }
                }
            };
        }
        *last = at;
        Ok(())
    }
}
