//! INSDPC (Liu, He, Yang and Yu, AIMS Mathematics, 2025).

mod attempt;
mod bridges;
mod choice;
mod prefetch;
mod similarity;
mod vote;

use std::sync::OnceLock;

use attempt::Attempt;
pub use choice::{CANDIDATES, score};
pub use similarity::{ins_similarity, shared_neighbors};

use crate::centers::Centers;
use crate::decision::Peaks;
use crate::error::require;
use crate::graph::Data;
use crate::guide::Guide;
use crate::{Clustering, Job, Result, memory};

/// The paper's k, which counts the point itself and is capped at the number of points.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Params {
    /// This k, on the rows as they are.
    Given(usize),
    /// The first of these whose clusters agree well with AutoPeaks', or else the best. Copies of a
    /// row take one place in a list.
    BestOf(Vec<usize>),
}

impl Default for Params {
    fn default() -> Self {
        Self::BestOf(CANDIDATES.to_vec())
    }
}

/// The densities for one k, and their decision graph.
pub struct Fit {
    /// The length of the lists.
    pub k: usize,
    /// Whether those hold distinct points, and not rows.
    pub distinct: bool,
    /// The decision graph.
    pub peaks: Peaks,
    guide: Guide,
    attempt: OnceLock<Attempt>,
}

/// Measures the densities. The `centers` of the first cut are those that a choice of k aims at.
pub fn fit(data: &Data, params: &Params, centers: &Centers, job: &Job) -> Result<Fit> {
    let guide = Guide::default();
    let (attempt, peaks) = match params {
        Params::BestOf(ks) if ks.len() != 1 => choice::best(data, ks, centers, &guide, job)?.1,
        Params::BestOf(ks) => alone(data, ks[0], true, centers, job)?,
        Params::Given(k) => alone(data, *k, false, centers, job)?,
    };
    let distinct = matches!(params, Params::BestOf(_));
    Ok(Fit { k: attempt.k(), distinct, peaks, guide, attempt: attempt.into() })
}

fn alone(
    data: &Data,
    k: usize,
    distinct: bool,
    centers: &Centers,
    job: &Job,
) -> Result<(Attempt, Peaks)> {
    data.unweighted_points()?.neighbors(k.max(centers.list_length()), job)?;
    let attempt = Attempt::new(data, k, distinct, job)?;
    let peaks = attempt.peaks(data, job)?;
    Ok((attempt, peaks))
}

impl Fit {
    /// A fit from its public fields. Its first cut searches again.
    pub fn restore(k: usize, distinct: bool, peaks: Peaks) -> Self {
        Self { k, distinct, peaks, guide: Guide::default(), attempt: OnceLock::new() }
    }

    /// Chooses the centres, spreads their labels along strong links, and lets the rest vote.
    pub fn cut(&self, data: &Data, centers: &Centers, job: &Job) -> Result<Clustering> {
        require!(self.k > 0, "n_neighbors must be at least 1");
        data.unweighted_points()?.neighbors(self.k.max(centers.list_length()), job)?;
        let centers = centers.choose(data, &self.peaks, &self.guide, job)?;
        let attempt =
            crate::built(&self.attempt, || Attempt::new(data, self.k, self.distinct, job))?;
        Ok(Clustering { labels: memory::copy(&attempt.labels(data, &centers, job)?)?, centers })
    }
}
