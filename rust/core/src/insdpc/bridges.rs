//! The shortest link from a labelled point to an unlabelled one, as in Prim's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::search::{Closest, Priorities, Searcher};
use crate::{Job, NONE, Result, Space, memory};

pub(super) struct Bridges {
    /// Hides the labelled points.
    priorities: Priorities,
    /// How many labelled points have been taken in.
    known: usize,
    /// For each of them, its nearest unlabelled point when last asked: the hit's rank, then its
    /// own index and position and the hit's position.
    nearest: BinaryHeap<Reverse<(u128, [u32; 3])>>,
}

impl Bridges {
    pub fn new(space: &Space) -> Result<Self> {
        let nearest = memory::with_capacity(space.len())?.into();
        Ok(Self { priorities: Priorities::showing(space, |_| true)?, known: 0, nearest })
    }

    /// The labelled and the unlabelled end.
    pub fn shortest(
        &mut self,
        space: &Searcher,
        labelled: &[u32],
        job: &Job,
    ) -> Result<(u32, u32)> {
        let mut asking = memory::with_capacity(labelled.len())?;
        asking.extend_from_slice(&labelled[std::mem::replace(&mut self.known, labelled.len())..]);
        asking.iter().for_each(|&point| self.priorities.hide(point));
        loop {
            asking.sort_unstable();
            let mut closest = memory::filled(asking.len(), Closest::below(1))?;
            space.search_from("assigning", &asking, Some(&self.priorities), &mut closest, job)?;
            let answers = asking.drain(..).zip(closest);
            self.nearest.extend(answers.map(|(from, c)| {
                Reverse((c.best.rank(), [space.index_of(from), from, c.best.position]))
            }));
            // An outdated answer is a lower bound, so it matters only once it comes first.
            while let Some(&Reverse((_, [_, from, to]))) = self.nearest.peek() {
                match (self.priorities.of(to) == NONE, asking.is_empty()) {
                    (false, true) => return Ok((from, to)),
                    (false, false) => break,
                    (true, _) => asking.push(from),
                }
                self.nearest.pop();
            }
        }
    }
}
