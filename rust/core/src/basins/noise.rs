//! Background noise: points, and whole groups, far sparser than the clusters they touch.

use rayon::prelude::*;

use super::borders::Borders;
use super::climb::Basins;
use super::graph::{Graph, list_length};
use super::landscape::Landscape;
use super::summary::{Border, Gatherer, Group};
use super::tree::renumber;
use crate::{Job, Result, Rows, memory};

/// Noise has this many times the median neighbour distance of its cluster.
const FAR: f64 = 4.0;

/// Lets clusters take in the background groups among `groups`, one label for each basin, and
/// returns which nodes are noise.
pub(super) fn mark(
    graph: &Graph,
    landscape: &Landscape,
    basins: &Basins,
    summaries: &[Group],
    borders: &Borders,
    groups: &mut [u32],
    job: &Job,
) -> Result<Vec<bool>> {
    let count = crate::label_count(groups);
    let members = Rows::reverse(groups.len(), count, |basin| &groups[basin..=basin], job)?;
    memory::ensure::<f64>(2 * graph.len() as u128)?;
    // On a line, ask for the same ratio of densities as in a plane.
    let far = FAR.ln() * (2.0 / landscape.dimension).max(1.0);
    let nodes = |group: usize| {
        members.row(group).iter().flat_map(|&basin| basins.members.row(basin as usize))
    };
    let measure = |group: usize| {
        let parts = members.row(group).iter().map(|&basin| summaries[basin as usize]);
        let whole = parts.reduce(Group::plus).expect("a group has a basin");
        // Noise may outnumber a cluster, so the median is of the points near its top.
        let limit = (far - whole.top() / landscape.dimension).max(whole.peak);
        let mut levels: Vec<f64> = nodes(group)
            .map(|&node| landscape.level[node as usize])
            .filter(|&level| level <= limit)
            .collect();
        let middle = levels.len() / 2;
        (whole.size as usize, *levels.select_nth_unstable_by(middle, f64::total_cmp).1)
    };
    let (sizes, medians): (Vec<usize>, Vec<f64>) = (0..count).into_par_iter().map(measure).unzip();

    let mut by_density = memory::select(count, |_| true)?;
    by_density.sort_by(|&a, &b| medians[a as usize].total_cmp(&medians[b as usize]));
    let (mut hosts, mut gatherer) = (memory::select(count, |_| true)?, Gatherer::new(count)?);
    let densest = medians[by_density[0] as usize];
    for group in by_density
        .into_iter()
        .map(|group| group as usize)
        .filter(|&group| medians[group] - densest > far)
    {
        job.check()?;
        for border in members.row(group).iter().flat_map(|&basin| borders.of(basin)) {
            let other = groups[border.other as usize];
            if hosts[other as usize] == other && medians[group] - medians[other as usize] > far {
                gatherer.add(border.towards(other));
            }
        }
        let dense: Vec<Border> = gatherer.drain().collect();
        let is_minor =
            2 * sizes[group] <= dense.iter().map(|border| sizes[border.other as usize]).sum();
        // A sparse cluster has a valley around it; background only rises towards its neighbours.
        if is_minor && dense.iter().any(|border| border.saddle <= medians[group]) {
            let widest =
                dense.iter().max_by(|a, b| a.cut.total_cmp(&b.cut).then(b.other.cmp(&a.other)));
            hosts[group] = widest.map_or(group as u32, |border| border.other);
        }
    }
    let mut limits = memory::tabulate(count, |group| medians[hosts[group] as usize] + far)?;
    // A sparse graph, or one with its piles cut off, can have components smaller than a list.
    let is_crumb = |group: usize| {
        let mut others = members.row(group).iter().flat_map(|&basin| borders.of(basin));
        sizes[group] < list_length(graph.len())
            && others.all(|border| groups[border.other as usize] as usize == group)
            && !nodes(group).any(|&node| graph.is_pile(node as usize))
    };
    if let Some(refuge) = (0..count).find(|&group| !is_crumb(group)) {
        for group in (0..count).filter(|&group| is_crumb(group)) {
            (hosts[group], limits[group]) = (hosts[refuge], f64::NEG_INFINITY);
        }
    }
    let limit = |node: usize| limits[groups[basins.of[node] as usize] as usize];
    let noise = memory::tabulate(graph.len(), |node| {
        landscape.level[node] > limit(node) && !graph.is_pile(node)
    })?;
    groups.iter_mut().for_each(|group| *group = hosts[*group as usize]);
    renumber(groups, count)?;
    Ok(noise)
}
