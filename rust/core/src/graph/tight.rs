//! Tight sets: a few points far closer to each other than to any other, such as near-copies.

use super::nodes::Nodes;
use super::settings::Settings;
use crate::{Job, Result, memory};

pub(super) struct TightSets {
    /// The node that stands for each node's set, or the node itself.
    pub leaders: Vec<u32>,
    /// Whether nearly all nodes lie in a set.
    pub cover: bool,
    /// Whether they do, and most sets are wider than repeats of one point would be.
    pub are_groups: bool,
}

/// The sets to make nodes of: all if they cover the data, and otherwise only those of near-copies.
pub(super) fn sets(nodes: &Nodes, jump: f64, settings: &Settings, job: &Job) -> Result<TightSets> {
    let n = nodes.len();
    // Bit `c` is set if the distances jump after `c` neighbours.
    let jumps = memory::tabulate(n, |node| {
        let steps = nodes.lengths(node).windows(2).zip(1..);
        steps.fold(0u64, |bits, (step, c)| bits | u64::from(step[1] >= jump * step[0]) << c)
    })?;
    job.check()?;
    // A set of `others + 1` nodes is tight if each lists the rest first, and then jumps.
    let jump_of = |node: usize, others: usize| {
        let listed = &nodes.targets(node)[..others];
        let agrees = |&member: &u32| {
            let inside = |other: &u32| *other as usize == node || listed.contains(other);
            nodes.targets(member as usize)[..others].iter().all(inside)
        };
        let ratio =
            |member: usize| nodes.lengths(member)[others] / nodes.lengths(member)[others - 1];
        (listed.iter().all(|&member| jumps[member as usize] >> others & 1 == 1)
            && listed.iter().all(agrees))
        .then(|| {
            listed.iter().fold(ratio(node), |least, &member| least.min(ratio(member as usize)))
        })
    };
    // Sets nest, and a node takes the one that is least likely by chance.
    let best = |node: usize, least: f64| {
        let tight = crate::simd::set_bits(jumps[node])
            .filter_map(|others| Some((others, jump_of(node, others).filter(|&j| j >= least)?)));
        let evidence = |set: &(usize, f64)| set.0 as f64 * set.1.ln();
        tight.max_by(|a, b| evidence(a).total_cmp(&evidence(b))).unwrap_or((0, 0.0))
    };
    let found = memory::tabulate(n, |node| best(node, 0.0))?;
    job.check()?;
    let count = |keep: &dyn Fn(f64) -> bool| found.iter().filter(|set| keep(set.1)).count();
    let cover = count(&|jump| jump > 0.0) as f64 >= settings.cover * n as f64;
    let are_groups = cover && 2 * count(&|jump| jump >= settings.copy_jump) < n;
    // Chance makes a few such pairs among millions, which are not worth a second set of lists.
    let copies = found.iter().filter(|set| set.1 >= settings.copy_jump);
    let are_chance = copies.clone().all(|set| set.0 == 1)
        && (1.0..n as f64 / settings.copy_jump).contains(&(copies.count() as f64));
    let leaders = memory::tabulate(n, |node| {
        let others = match found[node] {
            (others, _) if cover || others == 0 => others,
            _ if !are_chance && has_jump(nodes.lengths(node), settings.copy_jump) => {
                best(node, settings.copy_jump).0
            }
            _ => 0,
        };
        // The most central member leads. Its next neighbour settles the tie within a pair.
        let spread = |&member: &u32| {
            let total: f64 = nodes.lengths(member as usize)[..=others].iter().sum();
            (total.to_bits(), nodes.index[member as usize])
        };
        let members = &nodes.lists.of(node)[..=others];
        if others == 0 {
            node as u32
        } else {
            members.iter().copied().min_by_key(spread).unwrap_or(0)
        }
    })?;
    Ok(TightSets { leaders, cover, are_groups })
}

fn has_jump(lengths: &[f64], jump: f64) -> bool {
    lengths.windows(2).any(|step| step[1] >= jump * step[0])
}
