//! Choosing k by agreement with AutoPeaks.

use rayon::prelude::*;

use super::attempt::Attempt;
use crate::autopeaks::{Cut, Level};
use crate::centers::Centers;
use crate::decision::Peaks;
use crate::graph::{Data, Repeated};
use crate::guide::Guide;
use crate::{Error, Job, NONE, Result, memory};

/// Steps of about √2, the likeliest first, since the search stops at one that is good enough.
pub const CANDIDATES: [usize; 6] = [14, 10, 20, 7, 28, 5];
const GOOD_ENOUGH: f64 = 0.95;
/// A cluster under this share of its centre's cluster in AutoPeaks never got to grow.
const STALLED: f64 = 0.1;

/// How well one k does, so that several machines can share the search. The first best one wins.
pub fn score(data: &Data, k: usize, centers: &Centers, job: &Job) -> Result<f64> {
    Ok(best(data, &[k], centers, &Guide::default(), job)?.0)
}

/// The best score, with its attempt and decision graph.
pub(super) fn best(
    data: &Data,
    ks: &[usize],
    centers: &Centers,
    guide: &Guide,
    job: &Job,
) -> Result<(f64, (Attempt, Peaks))> {
    let (items, points) = (Repeated::distinct(data)?, &data.copies.points);
    let mut left = Vec::new();
    for k in ks.iter().map(|&k| k.min(items.searcher.len())) {
        left.extend((!left.contains(&k)).then_some(k));
    }
    items.searcher.neighbors(
        left.iter().chain(&CANDIDATES).copied().fold(Guide::LIST_LENGTH, usize::max),
        job,
    )?;
    let natural = guide.of(data, job)?;
    let (centers, clusters) = match *centers {
        Centers::Count(count) => {
            let cut = Cut { level: Level::Count(count), ..Cut::default() };
            (centers, natural.fit.cut(data, &cut, job)?.labels)
        }
        _ => (&Centers::Auto, memory::copy(&natural.clusters)?),
    };
    // Where the background goes is arbitrary, and would hide a good match.
    let expected =
        memory::tabulate(data.copies.len(), |point| match points.row(point as u32) as usize {
            row if natural.with_noise[row] == NONE => NONE,
            row => clusters[row],
        })?;
    // Every k agrees on a single cluster.
    left.truncate(if crate::label_count(&expected) > 1 { ks.len() } else { 1 });

    let mut winner: Option<(f64, _)> = None;
    while !left.is_empty() {
        // The first k is often the last that is needed. If it is not, most others are.
        let needed = if winner.is_none() { 1 } else { left.len() };
        for attempt in Attempt::leading(data, &items, &left, needed, job)? {
            left.remove(0);
            let peaks = attempt.peaks(data, job)?;
            let rows = centers.choose(data, &peaks, guide, job)?;
            let hosts = memory::gather(&clusters, &rows)?;
            let score =
                agreement(&points.by_item(&attempt.labels(data, &rows, job)?)?, &expected, &hosts)?;
            if score == GOOD_ENOUGH {
                return Ok((score, (attempt, peaks)));
            }
            if winner.as_ref().is_none_or(|winner| score > winner.0) {
                winner = Some((score, (attempt, peaks)));
            }
        }
    }
    winner.ok_or_else(|| Error::Invalid("there is no k to try".into()))
}

/// The adjusted Rand index outside the expected noise, up to [`GOOD_ENOUGH`], less a share for
/// each cluster that stalled. `hosts` holds the expected cluster of each centre.
fn agreement(labels: &[u32], expected: &[u32], hosts: &[u32]) -> Result<f64> {
    let mut pairs =
        memory::tabulate(labels.len(), |i| u64::from(expected[i]) << 32 | u64::from(labels[i]))?;
    pairs.par_sort_unstable();
    pairs.truncate(pairs.partition_point(|&pair| pair >> 32 != NONE.into()));
    let (mut ours, mut theirs) =
        (memory::zeros::<f64>(hosts.len())?, memory::zeros::<f64>(crate::label_count(expected))?);
    let within = |size: f64| size * (size - 1.0);
    let mut in_both = 0.0;
    for cell in pairs.chunk_by(|a, b| a == b) {
        let size = cell.len() as f64;
        ours[cell[0] as u32 as usize] += size;
        theirs[(cell[0] >> 32) as usize] += size;
        in_both += within(size);
    }
    let [in_ours, in_theirs] =
        [&ours, &theirs].map(|sizes| sizes.iter().copied().map(within).sum::<f64>());
    let chance = in_ours * in_theirs / within(pairs.len() as f64).max(1.0);
    let index = match in_ours == in_both && in_theirs == in_both {
        true => 1.0,
        false => (in_both - chance) / (in_ours.midpoint(in_theirs) - chance),
    };
    let is_stalled = |&(size, &host): &(&f64, &u32)| {
        theirs.get(host as usize).is_some_and(|all| *size < STALLED * all)
    };
    let stalled = ours.iter().zip(hosts).filter(is_stalled).count();
    Ok(index.min(GOOD_ENOUGH) * (1.0 - stalled as f64 / hosts.len() as f64))
}
