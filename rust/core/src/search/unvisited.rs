//! The nearest point that has not been visited, one query at a time.

use super::plan::Indexed;
use super::{Closest, Levels};
use crate::simd::Lanes;
use crate::space::Tile;
use crate::{Job, NONE, Result, Space, memory};

pub(crate) struct Unvisited<'a> {
    space: &'a Space<'a>,
    visited: Vec<bool>,
    method: Method<'a>,
}

enum Method<'a> {
    Tree {
        indexed: Indexed<'a>,
        levels: Levels,
        panel: Vec<Lanes>,
    },
    /// `remaining` also holds `stale` visited points, which are swept out now and then.
    Scan {
        remaining: Vec<u32>,
        stale: usize,
        tile: Tile,
    },
}

impl<'a> Unvisited<'a> {
    /// Whether queries are answered by the tree, and so are cheap.
    pub fn is_cheap(space: &Space, job: &Job) -> Result<bool> {
        Ok(space.tree_for_nearest(false, job)?.is_some())
    }

    pub fn new(space: &'a Space, job: &Job) -> Result<Self> {
        let n = space.len();
        let method = match space.tree_for_nearest(false, job)? {
            Some(indexed) => Method::Tree {
                indexed,
                levels: Levels::new(space, memory::zeros(n)?)?,
                panel: Vec::new(),
            },
            None => Method::Scan {
                remaining: memory::select(n, |_| true)?,
                stale: 0,
                tile: Tile::default(),
            },
        };
        Ok(Self { space, visited: memory::zeros(n)?, method })
    }

    #[inline(always)]
    pub fn contains(&self, position: u32) -> bool {
        !self.visited[position as usize]
    }

    #[inline(always)]
    pub fn visit(&mut self, position: u32) {
        self.visited[position as usize] = true;
        match &mut self.method {
            Method::Tree { levels, .. } => levels.hide(position),
            Method::Scan { stale, .. } => *stale += 1,
        }
    }

    /// The position of the first-ranked unvisited point, or [`NONE`].
    pub fn nearest(&mut self, from: u32) -> u32 {
        match &mut self.method {
            Method::Tree { indexed, levels, panel } => {
                let mut closest = [Closest::below(1)];
                indexed.points.pack(&[from], panel);
                indexed.collect(panel, Some(levels), &mut closest);
                closest[0].best.position
            }
            Method::Scan { remaining, stale, tile } => {
                let (space, visited) = (self.space, &self.visited[..]);
                if *stale as f64 * space.lone_distance_cost() > remaining.len() as f64 {
                    let mut kept = 0;
                    for at in 0..remaining.len() {
                        let position = remaining[at];
                        remaining[kept] = position;
                        kept += usize::from(!visited[position as usize]);
                    }
                    remaining.truncate(kept);
                    *stale = 0;
                }
                let (mut best, mut least) = (NONE, f64::INFINITY);
                tile.stream_from(space, from, remaining, |position, distance| {
                    if distance <= least
                        && !visited[position as usize]
                        && (distance < least || space.index_of(position) < space.index_of(best))
                    {
                        (best, least) = (position, distance);
                    }
                });
                best
            }
        }
    }
}
