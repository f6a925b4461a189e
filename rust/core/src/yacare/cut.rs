//! The cheap half: a cut-off, its runs, their groups, and the noise that joins those.

use std::ops::Range;

use super::clusters::between_rows;
use super::expand::Cores;
use super::fit::Fit;
use super::limits::Limits;
use super::line::Line;
use super::merge;
use super::params::{Criterion, Cut, Merge};
use super::runs::{self, CUTOFFS, Sweep};
use crate::clustering::share_of;
use crate::graph::Data;
use crate::{Clustering, Job, NONE, Result, memory};

/// The default run has at least this many points, where the data allows.
const SHORTEST: usize = 5;

/// The result of a cut.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// Largest cluster first. The centres are the medoids.
    pub clustering: Clustering,
    /// The cut-offs that were tried.
    pub cutoffs: Vec<f64>,
    /// Their scores.
    pub scores: Vec<f64>,
    /// The cut-off that was used.
    pub cutoff: f64,
    /// The least length of a run.
    pub min_size: usize,
    /// Stretches of the ordering.
    pub runs: Vec<Range<usize>>,
    /// For each cluster, the runs that were merged into it.
    pub groups: Vec<Vec<u32>>,
    /// How far each cluster reaches.
    pub limits: Limits,
}

impl Fit {
    /// Finds the runs of low Δd, merges them, and lets noise join them.
    pub fn cut(&self, data: &Data, cut: &Cut, job: &Job) -> Result<Outcome> {
        let (space, line) =
            (data.unweighted_points()?, Line::new(data, &self.ordering, self.distinct)?);
        let (stencil, is_guided) =
            (line.gather(&self.stencil, self.width)?, cut.criterion == Criterion::Agreement);
        // AutoPeaks' labels along the line: with noise, and without.
        let guide = |with_noise: bool| {
            let natural = self.kept.guide.of(data, job)?;
            let labels = if with_noise { &natural.with_noise } else { &natural.clusters };
            memory::tabulate(line.len(), |place| {
                labels[self.ordering[line.rows(place..place + 1).start] as usize]
            })
        };
        let expected = if is_guided { guide(true)? } else { Vec::new() };
        // The least places and rows of a run.
        let least = match cut.min_size {
            Some(size) => [1, size.of(data.rows() as f64).max(2)],
            None => [default_min_size(line.len(), &expected)?, 1],
        };
        let is_long = |[places, rows]: [usize; 2], run: &Range<usize>| {
            run.len() >= places && line.rows(run.clone()).len() >= rows
        };

        let cutoffs = match is_guided {
            true => runs::steps_and_quantiles(&stencil, cut.cutoff_floor)?,
            false => runs::even_steps(&stencil, cut.cutoff_floor, CUTOFFS),
        };
        let sweep = Sweep::new(&stencil, self.width, &cutoffs, |run| is_long(least, run))?;
        let variances = |which: usize| {
            let both = self.kept.variances.get((cutoffs.clone(), least), |_| {
                sweep.variance_scores(space, &line.positions, job)
            })?;
            Ok((both.iter().map(|scores| scores[which]).collect(), space.magnitude()))
        };
        let (scores, unit): (Vec<f64>, f64) = match cut.criterion {
            _ if self.width == 0 => Ok((vec![0.0; cutoffs.len()], 1.0)),
            Criterion::Agreement => Ok((sweep.agreement(&expected, job)?, 1.0)),
            Criterion::SizeOverVariance => variances(0),
            Criterion::InverseVariance => variances(1),
        }?;
        let best =
            (0..scores.len()).fold(0, |best, i| if scores[i] > scores[best] { i } else { best });
        let cutoff = cut.cutoff.unwrap_or(cutoffs[best]);
        let mut runs: Vec<_> =
            Sweep::new(&stencil, self.width, &[cutoff], |run| is_long(least, run))?
                .runs()
                .collect();
        if is_guided && cut.cutoff.is_none() {
            let is_piece = |run: &Range<usize>| is_long([least[0].min(SHORTEST), least[1]], run);
            runs = runs::along_clusters(&runs, &guide(false)?, is_piece, |run| {
                is_long([1, least[1]], run)
            })?;
        }

        let row_runs: Vec<_> = runs.iter().map(|run| line.rows(run.clone())).collect();
        let (groups, majorities) = match &cut.merge {
            Merge::Groups(given) => (merge::as_given(runs.len(), given)?, Vec::new()),
            _ if runs.is_empty() => Default::default(),
            Merge::Auto => merge::by_majority(&runs, &guide(false)?)?,
            &Merge::Spread(alpha, order) => {
                let labels = self.label_rows(&row_runs, &merge::as_given(runs.len(), &[])?)?;
                (
                    merge::by_spread(&row_runs, &between_rows(data, &labels, job)?, alpha, order),
                    Vec::new(),
                )
            }
        };
        let labels = self.label_rows(&row_runs, &groups)?;
        let cores =
            self.kept.cores.get(labels, |labels| Cores::new(data, labels, self.distinct, job))?;
        let homes = self.homes(data, &cores, &majorities, job)?;
        let (clustering, order) = cores.expand(data, cut.expand, &homes, job)?;
        Ok(Outcome {
            clustering,
            scores: scores.iter().map(|score| score / unit / unit).collect(),
            cutoffs,
            cutoff,
            min_size: least[0].max(least[1]),
            runs: row_runs,
            groups: order
                .iter()
                .map(|&core| groups[cores.groups[core as usize] as usize].clone())
                .collect(),
            limits: cores.limits(data, cut.expand, &order, job)?,
        })
    }

    /// Gives the rows of each group of runs its number, and the rest [`NONE`].
    fn label_rows(&self, runs: &[Range<usize>], groups: &[Vec<u32>]) -> Result<Vec<u32>> {
        let mut labels = memory::filled(self.ordering.len(), NONE)?;
        for (group, label) in groups.iter().zip(0..) {
            let rows = group.iter().flat_map(|&run| &self.ordering[runs[run as usize].clone()]);
            rows.for_each(|&row| labels[row as usize] = label);
        }
        Ok(labels)
    }

    /// By point, the core that stands for its cluster in AutoPeaks. Empty without `majorities`.
    fn homes(&self, data: &Data, cores: &Cores, majorities: &[u32], job: &Job) -> Result<Vec<u32>> {
        if majorities.is_empty() {
            return Ok(Vec::new());
        }
        let clusters = data.copies.points.by_item(&self.kept.guide.of(data, job)?.clusters)?;
        let mut core_of = memory::filled(crate::label_count(&clusters), NONE)?;
        cores
            .groups
            .iter()
            .zip(0..)
            .for_each(|(&group, core)| core_of[majorities[group as usize] as usize] = core);
        memory::gather(&core_of, &clusters)
    }
}

/// 2% of the places, but no more than a quarter of the smallest `expected` cluster.
fn default_min_size(n: usize, expected: &[u32]) -> Result<usize> {
    let usual = (share_of(n as f64, 0.02).ceil() as usize).max(SHORTEST.min(n / 4)).max(2).min(n);
    let mut sizes = memory::zeros::<usize>(crate::label_count(expected))?;
    expected.iter().filter(|&&label| label != NONE).for_each(|&label| sizes[label as usize] += 1);
    Ok(sizes.iter().fold(usual, |least, size| least.min((size / 4).max(2))))
}
