//! Which levels of the tree are clusterings.

use super::merging::Merge;
use super::separation::SUPPORTED;
use super::tree::{MOST_LAYERS, children, group_sizes};
use crate::{Result, memory};

/// Layers closer than this in detail are practically the same clustering.
const DISTINCT: f64 = 0.1;

/// A cut through the tree at one height.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// The number of merges below it.
    pub merges: usize,
    /// The mean lifetime of the cluster that a point is in.
    persistence: f64,
    /// The log of the number of equal clusters that would hold as many pairs.
    detail: f64,
    /// How far the next merge lies above the last.
    range: f64,
}

/// The levels that undo only supported merges, from two clusters on. A cluster lives from the
/// `age` of the separation inside it to that of its own.
pub(super) fn levels(
    merges: &[Merge],
    masses: &[f64],
    age: impl Fn(f64) -> f64,
) -> Result<Vec<Candidate>> {
    let (leaves, pairs) = (masses.len(), children(merges.iter().map(|merge| merge.contact))?);
    let mass: f64 = masses.iter().sum();
    let shares = group_sizes(memory::tabulate(leaves, |leaf| masses[leaf] / mass)?, &pairs)?;
    let birth = |group: usize| {
        group.checked_sub(leaves).map_or(0.0, |t| age((merges[t].height - SUPPORTED).max(0.0)))
    };
    let mut lives = memory::zeros::<f64>(shares.len())?;
    let (mut persistence, mut together, mut levels) = (0.0, 1.0, Vec::new());
    for (t, pair) in pairs.iter().enumerate().rev().take_while(|m| merges[m.0].height > SUPPORTED) {
        let [a, b] = pair.map(|group| group as usize);
        for group in [a, b] {
            lives[group] = shares[group] * (birth(leaves + t) - birth(group));
        }
        persistence += lives[a] + lives[b] - lives[leaves + t];
        together -= 2.0 * shares[a] * shares[b];
        memory::reserve(&mut levels, 1)?;
        levels.push(Candidate {
            merges: t,
            persistence,
            range: merges[t].height - t.checked_sub(1).map_or(0.0, |last| merges[last].height),
            detail: -together.max(f64::MIN_POSITIVE).ln(),
        });
    }
    Ok(levels)
}

/// The first level of the highest score, if that is positive.
fn best(levels: &[Candidate], score: impl Fn(&Candidate) -> f64) -> Option<Candidate> {
    let higher = |best: (f64, _), level: &Candidate| match score(level) {
        score if score > best.0 => (score, Some(*level)),
        _ => best,
    };
    levels.iter().fold((0.0, None), higher).1
}

/// The number of merges below the most persistent level.
pub(super) fn most_persistent(levels: &[Candidate]) -> Option<usize> {
    best(levels, |level| level.persistence).map(|level| level.merges)
}

/// The number of merges below each layer, coarse to fine: those `given`, and the persistent
/// levels that differ most from them.
pub(super) fn layers(levels: &[Candidate], given: &[usize]) -> Vec<usize> {
    let mut chosen: Vec<Candidate> =
        levels.iter().copied().filter(|level| given.contains(&level.merges)).collect();
    let mut layers = given.to_vec();
    while layers.len() < MOST_LAYERS {
        let worth = |level: &Candidate| {
            let distances = chosen.iter().map(|other| (level.detail - other.detail).abs());
            let novelty = distances.fold(level.detail, f64::min);
            if novelty < DISTINCT { 0.0 } else { level.persistence * novelty * level.range.sqrt() }
        };
        let Some(level) = best(levels, worth) else { break };
        chosen.push(level);
        layers.push(level.merges);
    }
    layers.sort_unstable_by(|a, b| b.cmp(a));
    layers
}
