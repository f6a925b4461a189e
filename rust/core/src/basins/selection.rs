//! Which groups are clusters, and which points are noise.

use super::climb::Basins;
use super::forest::Forest;
use super::graph::Graph;
use crate::{Job, NONE, Result, Rows, memory};

pub(super) struct Selection {
    pub merges: Vec<[u32; 2]>,
    pub clusters: usize,
    pub noise: Vec<bool>,
}

pub(super) fn select(
    mut forest: Forest,
    graph: &Graph,
    basins: &Basins,
    level: &[f64],
    uphill: impl Fn(u32) -> (u32, f64),
    job: &Job,
) -> Result<Selection> {
    let n = graph.len();
    let degree = (0..n).map(|node| graph.lengths(node).len()).sum::<usize>() as f64 / n as f64;
    let threshold = -1.5 + 1.0 / forest.dimension + 6.0 / degree.max(1.0);
    forest.agglomerate(threshold, job)?;
    let limit = threshold - 0.5 * (forest.left() as f64).ln() + (200.0 / n as f64).min(1.0);
    if forest
        .roots()
        .into_iter()
        .all(|g| forest.refresh(g).to_vec().iter().all(|b| forest.contrast(g, b) <= limit))
    {
        forest.agglomerate(f64::INFINITY, job)?;
    }
    let top: Vec<u32> = (0..basins.summits.len() as u32).map(|b| forest.find(b)).collect();
    let group = memory::tabulate(n, |node| top[basins.of[node] as usize])?;
    let members = Rows::reverse(n, forest.groups.len(), |node| &group[node..=node], job)?;
    let median = memory::tabulate(members.len(), |g| {
        let mut levels: Vec<f64> =
            members.row(g).iter().map(|&node| level[node as usize]).collect();
        let middle = levels.len() / 2;
        if levels.is_empty() {
            0.0
        } else {
            *levels.select_nth_unstable_by(middle, f64::total_cmp).1
        }
    })?;
    let far = 4f64.ln() * (2.0 / forest.dimension).max(1.0);
    let mut roots = forest.roots();
    roots.sort_by(|&a, &b| median[a as usize].total_cmp(&median[b as usize]));
    let mut host = vec![NONE; median.len()];
    for &g in &roots {
        let own = median[g as usize];
        let dense: Vec<_> = forest
            .refresh(g)
            .iter()
            .copied()
            .filter(|b| host[b.other as usize] == NONE && own - median[b.other as usize] > far)
            .collect();
        if 2.0 * forest.groups[g as usize].size
            <= dense.iter().map(|b| forest.groups[b.other as usize].size).sum()
            && dense.iter().any(|b| b.saddle <= own)
        {
            host[g as usize] =
                dense.iter().max_by(|a, b| a.cut.total_cmp(&b.cut)).map_or(NONE, |b| b.other);
        }
    }
    let noise = memory::tabulate(n, |node| {
        let g = group[node] as usize;
        level[node] > median[if host[g] == NONE { g } else { host[g] as usize }] + far
            && !graph.is_pile(node)
    })?;
    for &g in roots.iter().filter(|&&g| host[g as usize] != NONE) {
        let (a, b) = (forest.find(g), forest.find(host[g as usize]));
        forest.merge(a, b);
    }
    let clusters = forest.left();
    forest.agglomerate(f64::INFINITY, job)?;
    let mut links: Vec<_> = forest
        .roots()
        .into_iter()
        .map(|g| (forest.groups[g as usize], g))
        .filter(|(group, _)| group.first_basin > 0)
        .map(|(group, g)| {
            let (target, delta) = uphill(group.first_basin);
            ((group.size * group.size * delta).to_bits(), g, target)
        })
        .collect();
    links.sort_unstable();
    for (_, g, target) in links {
        let (a, b) = (forest.find(g), forest.find(target));
        forest.merge(a, b);
    }
    Ok(Selection { merges: forest.merges, clusters, noise })
}
