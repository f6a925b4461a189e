//! The nearest point that a chain has not visited, for a small team of chains.

use super::exact::{Exact, Indexed};
use super::waiting::{Best, TEAM, Waiting, sweep};
use super::{Closest, Priorities};
use crate::simd::{Lanes, set_bits};
use crate::space::Tile;
use crate::{Job, Result, Space, memory};

pub(crate) struct Unvisited<'a> {
    space: &'a Space<'a>,
    /// By position: one bit for each chain that has yet to visit it.
    waiting: Vec<u8>,
    method: Method<'a>,
    tile: Tile,
}

/// The lists of positions also hold visited ones, which are swept out now and then.
enum Method<'a> {
    Tree {
        indexed: Indexed<'a>,
        priorities: Vec<Priorities>,
        panel: Vec<Lanes>,
    },
    /// Each chain reads its own matrix row. It has a list, and a count of the visited in it.
    Rows(Vec<(Vec<u32>, usize)>),
    /// One list for all, each chain in a lane, so that eight scans cost as much as one.
    Together(Waiting<'a>),
}

impl<'a> Unvisited<'a> {
    /// Whether queries are answered by the tree, and so are cheap.
    ///
    /// A lone query fills one lane of eight, so the tree must beat the scan at the scan's best.
    pub fn is_cheap(space: &Exact, job: &Job) -> Result<bool> {
        Ok(space.tree_for_nearest(true, job)?.is_some())
    }

    pub fn new(space: &'a Exact, chains: usize, job: &Job) -> Result<Self> {
        let n = space.len();
        let everyone = || memory::select(n, |_| true);
        let method = match space.tree_for_nearest(true, job)? {
            Some(indexed) => {
                let priorities = (0..chains).map(|_| Priorities::showing(space, |_| true));
                Method::Tree {
                    indexed,
                    priorities: priorities.collect::<Result<_>>()?,
                    panel: Vec::new(),
                }
            }
            None if space.is_matrix() => {
                Method::Rows((0..chains).map(|_| Ok((everyone()?, 0))).collect::<Result<_>>()?)
            }
            None => Method::Together(Waiting::new(space, chains == 1)?),
        };
        Ok(Self {
            space,
            waiting: memory::filled(n, u8::MAX >> (TEAM - chains))?,
            method,
            tile: Tile::default(),
        })
    }

    /// Whether asking for several chains at once costs less than for each in turn.
    #[inline(always)]
    pub fn shares_work(&self) -> bool {
        matches!(self.method, Method::Together(_))
    }

    #[inline(always)]
    pub fn contains(&self, chain: usize, position: u32) -> bool {
        self.waiting[position as usize] & 1 << chain != 0
    }

    #[inline(always)]
    pub fn visit(&mut self, chain: usize, position: u32) {
        self.waiting[position as usize] &= !(1 << chain);
        match &mut self.method {
            Method::Tree { priorities, .. } => priorities[chain].hide(position),
            Method::Rows(lists) => lists[chain].1 += 1,
            Method::Together(all) => {
                all.finished += usize::from(self.waiting[position as usize] == 0)
            }
        }
    }

    /// Moves each chain whose bit is set to its first-ranked unvisited point.
    #[inline(never)]
    pub fn move_to_nearest(&mut self, chains: u64, at: &mut [u32; TEAM], job: &Job) -> Result<()> {
        job.check()?;
        let Self { space, waiting, method, tile } = self;
        let waits = |chain: usize, position: u32| waiting[position as usize] & 1 << chain != 0;
        let mut best = [Best::NOTHING; TEAM];
        match method {
            Method::Tree { indexed, priorities, panel } => {
                for chain in set_bits(chains) {
                    let mut closest = [Closest::below(1)];
                    indexed.points.pack(&at[chain..=chain], panel);
                    indexed.collect(panel, Some(&priorities[chain]), &mut closest);
                    best[chain].1 = closest[0].best.position;
                }
            }
            Method::Rows(lists) => {
                for chain in set_bits(chains) {
                    let ((list, visited), mut found) = (&mut lists[chain], best[chain]);
                    if *visited * 4 > list.len() {
                        sweep(list, |position| waits(chain, position));
                        *visited = 0;
                    }
                    tile.stream_from(space, at[chain], list, |position, distance| {
                        found.consider(space, position, distance, || waits(chain, position));
                    });
                    best[chain] = found;
                }
            }
            Method::Together(all) => {
                best = all.nearest(chains, &at[..=chains.ilog2() as usize], waiting, job)?
            }
        }
        set_bits(chains).for_each(|chain| at[chain] = best[chain].1);
        Ok(())
    }
}
