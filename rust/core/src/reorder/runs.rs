//! The runs of low Δd at every cut-off, and the scores that choose among the cut-offs.

use super::moments::{BLOCK, Sums, spread};
use super::stencil::check_width;
use crate::error::require;
use crate::job::spans;
use crate::{Job, NONE, Result, Space, memory};

/// A maximal stretch of an ordering whose Δd is at most some cut-off.
struct Run {
    start: usize,
    end: usize,
    /// The numbers of the cut-offs at which it is a run.
    cutoffs: std::ops::Range<usize>,
}

/// Every distinct run at any of a series of cut-offs. Runs nest, so there are fewer than points.
pub struct Sweep<'a> {
    order: &'a [u32],
    cutoffs: usize,
    runs: Vec<Run>,
}

impl<'a> Sweep<'a> {
    /// Finds the runs of at least `min_size` places. `stencil` is Δd along `order`.
    pub fn new(
        order: &'a [u32],
        stencil: &[f64],
        cutoffs: &[f64],
        min_size: usize,
    ) -> Result<Self> {
        let width = order.len().saturating_sub(stencil.len()) / 2;
        check_width(order.len(), width)?;
        require!(
            order.len() == stencil.len() + 2 * width,
            "the stencil does not match the ordering"
        );
        require!(cutoffs.is_sorted(), "the cut-offs must rise");
        Ok(Self { order, cutoffs: cutoffs.len(), runs: find(stencil, width, cutoffs, min_size)? })
    }

    /// For each cut-off, how well the runs recover the clusters in `labels`, from 0 to 1.
    ///
    /// Each run stands for the cluster that it holds most of. The score is the mean over the
    /// clusters of the F1 measure between a cluster and its runs.
    pub fn agreement(&self, labels: &[u32], job: &Job) -> Result<Vec<f64>> {
        let clusters = crate::label_count(labels);
        require!(clusters <= labels.len(), "labels must be below the number of points");
        require!(self.order.iter().all(|&i| (i as usize) < labels.len()), "labels is too short");
        let labels =
            memory::tabulate(self.order.len(), |place| labels[self.order[place] as usize])?;
        let count = |labels: &[u32], counts: &mut [usize]| {
            counts.fill(0);
            labels
                .iter()
                .filter(|&&label| label != NONE)
                .for_each(|&label| counts[label as usize] += 1);
        };
        let (mut sizes, mut counts) = (memory::zeros(clusters)?, memory::zeros(clusters)?);
        count(&labels, &mut sizes);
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
    /// the pairs. Also returns the unit that σ is measured in, chosen so that σ² cannot overflow.
    pub fn variance_scores(&self, space: &Space, job: &Job) -> Result<(Vec<[f64; 2]>, f64)> {
        let (order, runs) = (space.positions_of(self.order, "order")?, &self.runs);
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
        Ok((scores, space.magnitude()))
    }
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
                runs.push(Run { start, end: place, cutoffs: born..grown });
            }
            earliest = start;
        }
        if growing.last().is_none_or(|run| run.1 > level) {
            growing.push((earliest, level));
        }
    }
    Ok(runs)
}
