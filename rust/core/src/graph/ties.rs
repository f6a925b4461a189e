//! Equal distances, which must not let the order of the rows decide anything.

use rayon::prelude::*;

use super::nodes::Nodes;
use super::settings::{Settings, TIE};
use crate::{Result, memory};

/// Whether the nodes are cells of a grid, as rounded values are: most have two nearest neighbours.
/// A handful of values, or values that are all equally far apart, are categories.
pub(super) fn is_lattice(nodes: &Nodes, settings: &Settings) -> bool {
    let lists = || (0..nodes.len()).into_par_iter().map(|node| nodes.lengths(node));
    let is_tied = |lengths: &&[f64]| matches!(lengths, [a, b, ..] if *b <= a * TIE);
    !nodes.copies.is_empty()
        && nodes.len() > settings.near
        && 2 * lists().filter(is_tied).count() >= nodes.len()
        && lists().any(|lengths| matches!(lengths, [a, .., z] if *z > a * TIE))
}

/// How many of each node's first `width` neighbours count.
///
/// A list that ends among equally distant points holds an arbitrary few of them, so it loses them
/// if it can spare them. A node at the greatest distance from all, as under a cap, has none.
pub(super) fn degrees(nodes: &Nodes, width: usize, settings: &Settings) -> Result<Vec<u8>> {
    let ends = (0..nodes.len()).into_par_iter().with_min_len(memory::GRAIN).filter_map(|node| {
        let lengths = nodes.lengths(node);
        Some((*lengths.first()?, *lengths.last()?))
    });
    let (shortest, longest) =
        ends.reduce(|| (f64::INFINITY, 0.0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    memory::tabulate(nodes.len(), |node| {
        let lengths = nodes.lengths(node);
        let degree = match *lengths {
            [first, _, ..] if first * TIE >= longest && shortest * TIE < longest => 0,
            _ if lengths.len() <= width => lengths.len(),
            _ => match lengths[..width].iter().rposition(|d| d * TIE < lengths[width]) {
                Some(last) if last + 1 >= settings.near => last + 1,
                _ => width,
            },
        };
        degree as u8
    })
}
