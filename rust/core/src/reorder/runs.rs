//! The runs of low Δd at every cut-off, and their spread, from one pass over the pairs.

use super::moments::{BLOCK, Sums, spread};
use super::stencil::check_width;
use crate::error::require;
use crate::job::spans;
use crate::{Job, Result, Space, memory};

/// A maximal stretch of an ordering whose Δd is at most some cut-off.
#[derive(Debug, Clone, Copy)]
pub struct Run {
    /// Its first place in the ordering.
    pub start: usize,
    /// The place after its last.
    pub end: usize,
    /// The number of the first cut-off at which it is a run.
    pub born: usize,
    /// The number of the first cut-off at which it has grown into another.
    pub grown: usize,
    /// The variance of its distances, relative to a scale that all runs share.
    pub variance: f64,
}

/// Every distinct run of at least `min_size` places at any of the rising `cutoffs`.
///
/// `stencil` is Δd along `order`. Runs nest, so there are no more of them than places.
pub fn runs(
    space: &Space,
    order: &[u32],
    stencil: &[f64],
    cutoffs: &[f64],
    min_size: usize,
    job: &Job,
) -> Result<Vec<Run>> {
    let width = order.len().saturating_sub(stencil.len()) / 2;
    check_width(order.len(), width)?;
    require!(order.len() == stencil.len() + 2 * width, "the stencil does not match the ordering");
    require!(cutoffs.is_sorted(), "the cut-offs must rise");
    let order = space.positions_of(order, "order")?;
    let mut runs = find(stencil, width, cutoffs, min_size)?;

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
    for (run, totals) in runs.iter_mut().zip(totals) {
        run.variance = spread(run.end - run.start, totals)[1];
    }
    Ok(runs)
}

/// The runs, in order of their ends.
fn find(stencil: &[f64], offset: usize, cutoffs: &[f64], min_size: usize) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    // The starts and births of the runs still growing, outermost first.
    let mut growing: Vec<(usize, usize)> = Vec::new();
    let levels = stencil.iter().map(|&value| cutoffs.partition_point(|&cutoff| cutoff < value));
    for (level, place) in levels.chain([cutoffs.len()]).zip(offset..) {
        let mut earliest = place;
        while let Some((start, born)) = growing.pop_if(|run| run.1 < level) {
            let grown = growing.last().map_or(level, |outer| outer.1.min(level));
            if place - start >= min_size {
                memory::reserve(&mut runs, 1)?;
                runs.push(Run { start, end: place, born, grown, variance: 0.0 });
            }
            earliest = start;
        }
        if growing.last().is_none_or(|run| run.1 > level) {
            growing.push((earliest, level));
        }
    }
    Ok(runs)
}

/// For each of `cutoffs` cut-offs, the sums over its runs of size / σ² and of 1 / σ².
///
/// Also returns the unit of length that σ is measured in, chosen so that σ² cannot overflow.
pub fn cutoff_scores(space: &Space, runs: &[Run], cutoffs: usize) -> (Vec<[f64; 2]>, f64) {
    let mut scores = vec![[0.0; 2]; cutoffs];
    for run in runs.iter().filter(|run| run.variance > 0.0) {
        for score in scores.iter_mut().take(run.grown).skip(run.born) {
            score[0] += (run.end - run.start) as f64 / run.variance;
            score[1] += run.variance.recip();
        }
    }
    (scores, space.magnitude())
}
