//! The gap tree: groups merge along the graph's minimum spanning forest.
//!
//! It follows thin curves, where the valley tree is misled by the sum of edges along a long border.

use rayon::prelude::*;

use super::borders::Borders;
use super::graph::Graph;
use super::tree::{Link, Tree};
use crate::sets::Sets;
use crate::{Job, Result, memory};

/// Joining two groups costs their joint size times the gap between them to this power.
const GAP: f64 = 3.0;
/// The leaves are single nodes up to this many, and basins beyond.
pub(super) const FINE: usize = 5000;

/// The tree over nodes, where `leaf_of` numbers them.
pub(super) fn over_nodes(graph: &Graph, leaf_of: &[u32], job: &Job) -> Result<Tree> {
    let links = (0..graph.len()).flat_map(|node| {
        let own = leaf_of[node];
        // An edge that its lower-numbered end surely lists is not needed twice.
        let single = move |&(other, length): &(u32, f64)| {
            own < leaf_of[other as usize]
                || length >= graph.reach(other as usize)
                || !graph.targets(other as usize).contains(&(node as u32))
        };
        graph.edges(node).filter(single).map(move |(other, length)| {
            (length, own.min(leaf_of[other as usize]), own.max(leaf_of[other as usize]))
        })
    });
    grow(Tree::new(std::iter::repeat_n(1.0, graph.len()))?, links.collect(), job)
}

pub(super) fn over_basins(
    sizes: impl ExactSizeIterator<Item = f64>,
    borders: &Borders,
    job: &Job,
) -> Result<Tree> {
    let mut links = Vec::new();
    for &basin in &borders.nearby {
        memory::reserve(&mut links, borders.of(basin).len())?;
        links.extend(borders.below(basin).iter().map(|border| (border.gap, border.other, basin)));
    }
    grow(Tree::new(sizes)?, links, job)
}

fn grow(mut tree: Tree, mut links: Vec<Link>, job: &Job) -> Result<Tree> {
    links.par_sort_unstable_by_key(|&(length, a, b)| {
        u128::from(length.to_bits()) << 64 | u128::from(a) << 32 | u128::from(b)
    });
    job.check()?;
    let mut sets = Sets::new(tree.leaves())?;
    links.retain(|&(_, a, b)| sets.unite(a, b));
    tree.join(&links, GAP, job)?;
    Ok(tree)
}
