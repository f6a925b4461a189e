//! The radius graph, and uniform random walks on it.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::error::require;
use crate::job::no_scratch;
use crate::search::{Collector, Hit, Neighbors, Searcher, Term};
use crate::sets::Sets;
use crate::{Job, Result, Rows, memory};

/// An undirected graph of distinct points. Unless it is alone, each has a link.
///
/// Close points are close nodes.
pub struct Graph {
    pub(super) links: Rows<u32>,
    points: Vec<u32>,
    radius: f64,
}

/// Fills a point's row with the others within the radius, whose number is known.
struct Within<'a> {
    radius: f64,
    own: u32,
    free: std::slice::IterMut<'a, u32>,
}

impl Collector for Within<'_> {
    fn reach(&self) -> Hit {
        Hit::closer_than(if self.free.len() == 0 { 0.0 } else { self.radius })
    }

    fn offer(&mut self, hit: Hit) {
        if hit.position != self.own
            && let Some(entry) = self.free.next()
        {
            *entry = hit.position;
        }
    }
}

impl Graph {
    /// Links points closer than `radius`, and a point with fewer than `min_degree` such links to
    /// that many nearest others.
    pub(super) fn new(
        space: &Searcher,
        neighbors: &Neighbors,
        radius: f64,
        min_degree: usize,
        job: &Job,
    ) -> Result<Self> {
        require!(radius > 0.0, "the radius must be positive");
        let n = space.len();
        // A neighbour list that reaches the radius already holds all of a point's links.
        let listed = |p: usize| neighbors.distances_of(p)[1..].partition_point(|&d| d < radius);
        let complete = |p: usize| listed(p) + 1 < neighbors.k;
        let counts = space.kernel_sums(Term::Count(radius), &[], job)?;
        let mut chosen =
            Rows::zeroed(counts.iter().map(|&count| (count as usize).max(min_degree)))?;
        let (mut open, mut collectors) = (memory::with_capacity(n)?, memory::with_capacity(n)?);
        for (position, row) in chosen.rows_mut().enumerate() {
            if complete(position) {
                row.iter_mut().zip(&neighbors.of(position)[1..]).for_each(|(link, &p)| *link = p);
            } else {
                open.push(position as u32);
                collectors.push(Within { radius, own: position as u32, free: row.iter_mut() });
            }
        }
        space.search_from("graph", &open, None, &mut collectors, job)?;

        // Only the links that were added for want of others lack their way back.
        let added = |p: usize| chosen.row(p).get(counts[p] as usize..).unwrap_or(&[]);
        let added_by = Rows::reverse(n, n, added, job)?;
        let unreturned = |p: usize| added_by.row(p).iter().filter(move |q| !added(p).contains(q));
        let mut links = Rows::zeroed((0..n).map(|p| chosen.row(p).len() + unreturned(p).count()))?;
        links.fill(job, no_scratch, |(), p, row| {
            row.iter_mut()
                .zip(chosen.row(p).iter().chain(unreturned(p)))
                .for_each(|(link, &q)| *link = q);
            row.sort_unstable();
        })?;
        Ok(Self { links, points: memory::tabulate(n, |position| space.index[position])?, radius })
    }

    /// The distance within which points are linked.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    pub(super) fn len(&self) -> usize {
        self.points.len()
    }

    /// Each node's linked nodes, in rising order.
    pub fn links(&self) -> &Rows<u32> {
        &self.links
    }

    /// The number of each node's point among the distinct ones.
    pub fn points(&self) -> &[u32] {
        &self.points
    }

    /// The lowest node of each node's connected component.
    pub(super) fn components(&self, job: &Job) -> Result<Vec<u32>> {
        let mut sets = Sets::new(self.links.len())?;
        for node in 0..self.links.len() as u32 {
            job.check()?;
            for &link in self.links.row(node as usize).iter().take_while(|&&link| link < node) {
                sets.unite(link, node);
            }
        }
        let mut lowest = memory::select(self.links.len(), |_| true)?;
        lowest.iter_mut().for_each(|node| *node = sets.find(*node));
        Ok(lowest)
    }

    /// A walk of `length` nodes from each of `starts`, end to end.
    pub fn walks(&self, starts: &[u32], length: usize, seed: u64, job: &Job) -> Result<Vec<u32>> {
        const TASK: usize = 256;
        require!(length > 0, "a walk has at least one node");
        require!(
            starts.iter().all(|&start| (start as usize) < self.links.len()),
            "a start is not a node"
        );
        let mut walks = memory::table(starts.len(), length)?;
        let mut seeds = Pcg64Mcg::seed_from_u64(seed);
        let parts = walks.chunks_mut(length.saturating_mul(TASK)).zip(starts.chunks(TASK));
        let tasks = parts.map(|part| (part, Pcg64Mcg::from_rng(&mut seeds)));
        job.for_each("walks", tasks, no_scratch, |(), ((walks, starts), mut random)| {
            for (walk, &start) in walks.chunks_exact_mut(length).zip(starts) {
                job.check()?;
                let mut at = start;
                for node in walk {
                    let links = self.links.row(at as usize);
                    let next =
                        links.get(random.random_range(..links.len().max(1))).copied().unwrap_or(at);
                    *node = std::mem::replace(&mut at, next);
                }
            }
            Ok(())
        })?;
        Ok(walks)
    }
}
