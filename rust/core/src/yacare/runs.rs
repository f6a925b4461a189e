//! The runs of low Δd at every cut-off, and the scores that choose among the cut-offs.

use std::ops::Range;

use super::moments::{BLOCK, Sums, spread};
use crate::job::spans;
use crate::{Job, NONE, Result, Space, memory};

/// The number of cut-offs that are tried.
pub(super) const CUTOFFS: usize = 201;

/// Even steps across Δd's range, from the share `floor` of it on.
pub(super) fn even_steps(stencil: &[f64], floor: f64, count: usize) -> Vec<f64> {
    let (low, high) = stencil
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (v.min(low), v.max(high)));
    let low = (low + floor * (high - low)).min(high);
    let step = (high - low) / (count - 1) as f64;
    (0..count)
        .map(|i| if i + 1 == count { high } else { (i as f64 * step + low).min(high) })
        .collect()
}

/// Half are quantiles, since one far outlier would leave a single even step for all the rest.
pub(super) fn steps_and_quantiles(stencil: &[f64], floor: f64) -> Result<Vec<f64>> {
    let (half, mut values) = (CUTOFFS / 2, memory::copy(stencil)?);
    let mut cutoffs = even_steps(stencil, floor, half + 1);
    values.retain(|&value| value >= cutoffs[0]);
    values.sort_unstable_by(f64::total_cmp);
    cutoffs.extend((1..=half).filter_map(|i| values.get(i * values.len() / (half + 1))));
    cutoffs.sort_unstable_by(f64::total_cmp);
    Ok(cutoffs)
}

/// Parts the runs where the `labels` change, and gives each cluster without one its longest stretch.
///
/// Δd misses a border that the chain crosses in a dense place, and a cluster under the stencil's size.
pub(super) fn along_clusters(
    runs: &[Range<usize>],
    labels: &[u32],
    is_piece: impl Fn(&Range<usize>) -> bool,
    is_stretch: impl Fn(&Range<usize>) -> bool,
) -> Result<Vec<Range<usize>>> {
    let stretches = |within: Range<usize>| {
        labels[within.clone()].chunk_by(|a, b| a == b).scan(within.start, |start, same| {
            *start += same.len();
            Some(*start - same.len()..*start)
        })
    };
    let mut pieces = memory::with_capacity(labels.len())?;
    pieces.extend(runs.iter().cloned().flat_map(stretches).filter(is_piece));
    let mut longest = memory::filled(crate::label_count(labels), 0..0)?;
    for stretch in stretches(0..labels.len()) {
        let known = &mut longest[labels[stretch.start] as usize];
        if stretch.len() > known.len() {
            *known = stretch;
        }
    }
    pieces.iter().for_each(|piece| longest[labels[piece.start] as usize] = 0..0);
    pieces.extend(longest.into_iter().filter(is_stretch));
    pieces.sort_unstable_by_key(|piece| piece.start);
    Ok(pieces)
}

/// A maximal stretch of an ordering whose Δd is at most some cut-off.
struct Run {
    start: usize,
    end: usize,
    /// The numbers of the cut-offs at which it is a run.
    cutoffs: Range<usize>,
}

/// Every distinct run at any of a series of cut-offs. Runs nest, so there are fewer than points.
pub(super) struct Sweep {
    cutoffs: usize,
    runs: Vec<Run>,
}

impl Sweep {
    /// Finds the runs that are long enough. `stencil` starts at the place `width`; `cutoffs` rise.
    pub fn new(
        stencil: &[f64],
        width: usize,
        cutoffs: &[f64],
        is_long: impl Fn(&Range<usize>) -> bool,
    ) -> Result<Self> {
        Ok(Self { cutoffs: cutoffs.len(), runs: find(stencil, width, cutoffs, is_long)? })
    }

    /// The places of each run, in order of their ends.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs.iter().map(|run| run.start..run.end)
    }

    /// For each cut-off, how well the runs recover the clusters in `labels`, from 0 to 1.
    ///
    /// Each run stands for the cluster that it holds most of. The score is the mean over the
    /// clusters of the F1 measure between a cluster and its runs.
    pub fn agreement(&self, labels: &[u32], job: &Job) -> Result<Vec<f64>> {
        let clusters = crate::label_count(labels);
        let count = |labels: &[u32], counts: &mut [usize]| {
            counts.fill(0);
            labels
                .iter()
                .filter(|&&label| label != NONE)
                .for_each(|&label| counts[label as usize] += 1);
        };
        let (mut sizes, mut counts) = (memory::zeros(clusters)?, memory::zeros(clusters)?);
        count(labels, &mut sizes);
        // For each cut-off and cluster: its points in its runs, and all points in them.
        let mut found = memory::table::<[usize; 2]>(self.cutoffs, clusters)?;
        for run in &self.runs {
            job.check()?;
            count(&labels[run.start..run.end], &mut counts);
            let Some(cluster) = (0..clusters).rev().max_by_key(|&cluster| counts[cluster]) else {
                break;
            };
            for cutoff in run.cutoffs.clone() {
                let [own, all] = &mut found[cutoff * clusters + cluster];
                (*own, *all) = (*own + counts[cluster], *all + run.end - run.start);
            }
        }
        let f1 = |([own, all], size): (&[usize; 2], &usize)| {
            2.0 * *own as f64 / (all + size).max(1) as f64
        };
        let mean = |cutoff: usize| {
            found[cutoff * clusters..].iter().zip(&sizes).map(f1).sum::<f64>()
                / clusters.max(1) as f64
        };
        memory::tabulate(self.cutoffs, mean)
    }

    /// For each cut-off, the sums over its runs of size / σ² and of 1 / σ², from one pass over
    /// the pairs of positions in `order`. σ is in multiples of the space's magnitude.
    pub fn variance_scores(
        &self,
        space: &Space,
        order: &[u32],
        job: &Job,
    ) -> Result<Vec<[f64; 2]>> {
        let runs = &self.runs;
        // A block of places meets all later ones in turn, and reports as each of its runs ends.
        let mut reports = memory::filled(order.len().div_ceil(BLOCK), Vec::new())?;
        job.for_each(
            "cut-offs",
            reports.iter_mut().zip(spans(order.len(), BLOCK)),
            Sums::scratch,
            |sums, (report, block)| {
                sums.begin(space, &order[block.clone()]);
                let mut met = block.start;
                for (number, run) in runs
                    .iter()
                    .enumerate()
                    .filter(|(_, run)| run.start < block.end && run.end > block.start)
                {
                    sums.add_leading(space, &order[met..run.end], 0.0, met - block.start, job)?;
                    met = run.end;
                    let inside =
                        run.start.saturating_sub(block.start)..run.end.min(block.end) - block.start;
                    report.push((number, sums.totals(inside)));
                }
                Ok(())
            },
        )?;
        let mut totals = memory::zeros::<[f64; 2]>(runs.len())?;
        for (number, sums) in reports.into_iter().flatten() {
            totals[number] = [0, 1].map(|power| totals[number][power] + 2.0 * sums[power]);
        }
        let mut scores = memory::zeros::<[f64; 2]>(self.cutoffs)?;
        for (run, totals) in runs.iter().zip(totals) {
            let variance = spread(run.end - run.start, totals)[1];
            for score in scores[run.cutoffs.clone()].iter_mut().filter(|_| variance > 0.0) {
                score[0] += (run.end - run.start) as f64 / variance;
                score[1] += variance.recip();
            }
        }
        Ok(scores)
    }
}

/// The runs, in order of their ends.
fn find(
    stencil: &[f64],
    offset: usize,
    cutoffs: &[f64],
    is_long: impl Fn(&Range<usize>) -> bool,
) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    // The starts and births of the runs still growing, outermost first.
    let mut growing: Vec<(usize, usize)> = Vec::new();
    let births = stencil.iter().map(|&value| cutoffs.partition_point(|&cutoff| cutoff < value));
    for (birth, place) in births.chain([cutoffs.len()]).zip(offset..) {
        let mut earliest = place;
        while let Some((start, born)) = growing.pop_if(|run| run.1 < birth) {
            let grown = growing.last().map_or(birth, |outer| outer.1.min(birth));
            if is_long(&(start..place)) {
                memory::reserve(&mut runs, 1)?;
                runs.push(Run { start, end: place, cutoffs: born..grown });
            }
            earliest = start;
        }
        if growing.last().is_none_or(|run| run.1 > birth) {
            growing.push((earliest, birth));
        }
    }
    Ok(runs)
}
