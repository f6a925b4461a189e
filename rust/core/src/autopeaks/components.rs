//! Links between the parts of a graph that no edge joins.

use super::basins::Basins;
use super::constants::Constants;
use super::density::Density;
use super::summary::Border;
use crate::graph::NeighborGraph;
use crate::{Job, NONE, Result, memory};

pub(super) struct Links {
    /// By basin: whether its component is too small to be a cluster, and so is noise.
    pub is_stray: Vec<bool>,
    /// Ties each such component to another basin.
    pub strays: Vec<[u32; 2]>,
    /// Borders that join the other components, each with its basin, in both directions and sorted.
    pub borders: Vec<(u32, Border)>,
}

/// Links each component's peak to the nearest point of a component with a higher peak.
pub(super) fn link(
    graph: &NeighborGraph,
    density: &Density,
    basins: &Basins,
    component_of: &[u32],
    constants: &Constants,
    job: &Job,
) -> Result<Links> {
    let count = crate::label_count(component_of);
    let (mut rows, mut tops) = (memory::zeros::<u32>(count)?, memory::zeros::<u32>(count)?);
    for (basin, &component) in component_of.iter().enumerate().rev() {
        let members = basins.members.row(basin).iter();
        rows[component as usize] += members.map(|&node| graph.copies(node as usize)).sum::<u32>();
        tops[component as usize] = basin as u32;
    }
    let smallest = graph.smallest.min(rows.iter().copied().max().unwrap_or(0));
    let is_stray = |component: u32| rows[component as usize] < smallest;
    let mut order = memory::select(count, |_| true)?;
    order.sort_unstable_by_key(|&component| (is_stray(component), component));
    let (ranks, clusters) = (memory::invert(&order)?, order.partition_point(|&c| !is_stray(c)));

    let top = |rank: usize| tops[order[rank] as usize];
    let from = memory::tabulate(count - 1, |i| basins.peaks[top(i + 1) as usize])?;
    let rank = |node: usize| ranks[component_of[basins.of[node] as usize] as usize];
    let nearest =
        graph.nearest_of_lower_rank(&from, |node| rank(node).min(clusters as u32), job)?;
    let mut links = Links {
        is_stray: memory::tabulate(component_of.len(), |basin| is_stray(component_of[basin]))?,
        strays: memory::with_capacity(count - clusters)?,
        borders: memory::with_capacity(2 * clusters)?,
    };
    for (i, (node, distance)) in nearest.into_iter().enumerate() {
        let (own, other) =
            (top(i + 1), if node == NONE { top(0) } else { basins.of[node as usize] });
        if i + 1 >= clusters {
            links.strays.push([own, other]);
            continue;
        }
        // A link is as faint as an edge can be, and as sparse as its length says. An unknown one
        // is as long as a whole list of neighbours in a row.
        let peak = from[i] as usize;
        let span = match node {
            NONE => constants.neighbors,
            _ => (distance * density.inverse_radius(peak)).clamp(1.0, f64::MAX),
        };
        let (cut, top) = (constants.faintest_cut(), density.smooth[peak]);
        let fine_sum = cut * (top - density.dimension * span.ln());
        // It leaves the component where the distances between neighbours have grown e-fold.
        let saddle = top - density.dimension;
        let border =
            Border { other, contact: [own, other], contact_cut: 0.0, cut, fine_sum, saddle };
        links.borders.extend([(own, border), (other, border.towards(own))]);
    }
    links.borders.sort_unstable_by_key(|link| (link.0, link.1.other));
    Ok(links)
}
