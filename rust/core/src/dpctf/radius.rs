//! Which points the graph links.

use super::append::vectors;
use super::graph::Graph;
use crate::dpc::distance_with_neighbors;
use crate::error::require;
use crate::graph::Data;
use crate::guide::Guide;
use crate::{Job, Result, memory};

/// The most links that the mean point gets by default.
const USUAL_DEGREE: usize = 50;
/// A graph is refused if it exceeds both of these.
const LARGEST_DEGREE: usize = 1000;
const MOST_LINKS: usize = 20_000_000;
/// The least links of a point for stable features. Sparse clusters then stay in one piece.
const STABLE_DEGREE: usize = 4;

/// Links the distinct points that are closer than `radius`.
///
/// By default, three points in four get the log2(n) links with which such a graph hangs together.
pub fn radius_graph(data: &Data, radius: Option<f64>, stable: bool, job: &Job) -> Result<Graph> {
    let space = data.unweighted_points()?;
    vectors(space)?;
    let (n, links) = (space.len(), space.len().ilog2() as usize);
    // One search serves the radius, the graph and the number of clusters.
    let lists = space.neighbors(Guide::LIST_LENGTH.max(links + 1), job)?;
    let within = |degree: usize| match degree + 1 < n {
        true => distance_with_neighbors(space, degree as f64, job),
        false => Ok(f64::INFINITY),
    };
    let radius = match radius {
        Some(radius) => {
            let degree = LARGEST_DEGREE.max(MOST_LINKS / n);
            let largest = within(degree)?;
            require!(
                radius <= largest,
                "radius={radius} would link each point to over {degree} others; use a radius below \
                 {largest:.2e}, or radius=None to derive it from the data"
            );
            radius
        }
        None if n == 1 => 1.0,
        None => {
            let mut reaches = memory::tabulate(n, |position| lists.distances_of(position)[links])?;
            let usual = *reaches.select_nth_unstable_by(3 * (n - 1) / 4, f64::total_cmp).1;
            // The nudges keep the radius off distances that many pairs share, as on a lattice.
            (usual * (1.0 + 1e-6)).min(within(USUAL_DEGREE)? * (1.0 - 1e-6)).max(f64::MIN_POSITIVE)
        }
    };
    Graph::new(space, &lists, radius, if stable { STABLE_DEGREE } else { 1 }.min(links), job)
}
