//! Density peaks (Rodriguez and Laio, Science 344, 2014).

mod cutoff;
mod density;
mod halo;

pub(crate) use cutoff::distance_with_neighbors;
pub use density::Kernel;

use crate::centers::Centers;
use crate::decision::{Peaks, follow_parents};
use crate::error::require;
use crate::graph::{Data, NewPoints};
use crate::guide::Guide;
use crate::{Clustering, Job, NONE, Result, memory};

/// The parameters of a fit.
#[derive(Debug, Clone, Copy)]
pub struct Params {
    /// How density is measured.
    pub kernel: Kernel,
    /// By default, the distance within which a point has 2% of the others, but at most 200.
    pub cutoff: Option<f64>,
}

impl Default for Params {
    fn default() -> Self {
        Self { kernel: Kernel::Gaussian, cutoff: None }
    }
}

/// The parameters of a cut.
#[derive(Debug, Clone, Default)]
pub struct Cut {
    /// How the centres are chosen.
    pub centers: Centers,
    /// Whether the points less dense than their cluster's border are noise.
    pub halo: bool,
}

/// Densities and their decision graph.
pub struct Fit {
    /// The kernel that was used.
    pub kernel: Kernel,
    /// The cutoff that was used.
    pub cutoff: f64,
    /// The decision graph.
    pub peaks: Peaks,
    /// Kept between cuts.
    pub guide: Guide,
}

/// The result of a cut.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// The halo is noise here.
    pub clustering: Clustering,
    /// For each cluster, the density below which a point is halo. Empty without a halo.
    pub borders: Vec<f64>,
}

/// Measures the densities. Knowing the first `cut` lets the two share a search.
pub fn fit(data: &Data, params: &Params, cut: &Cut, job: &Job) -> Result<Fit> {
    let (space, kernel) = (data.points()?, params.kernel);
    let cutoff = params.cutoff.map_or_else(|| cutoff::default_cutoff(data, job), Ok)?;
    require!(
        cutoff > 0.0 && cutoff.is_finite(),
        "cutoff must be positive and finite, not {cutoff}"
    );
    // Lists that are needed anyway also hold most parents.
    match (kernel, cut.centers.list_length()) {
        (Kernel::Nearest(k), length) => drop(space.neighbors(k.max(length).max(1), job)?),
        (_, length) if length > 0 && space.has_cheap_lists(length, job)? => {
            drop(space.neighbors(length, job)?)
        }
        (Kernel::Gaussian | Kernel::Cutoff, _) => {}
    }
    let density = density::of_points(data, kernel, cutoff, job)?;
    let mut peaks = Peaks::new(space, &density, job)?.of_copies(&data.copies)?;
    if let Some(absent) = data.absent() {
        let densities = density::of_new_points(data, &absent, kernel, cutoff, job)?;
        data.copies
            .absent
            .iter()
            .zip(densities)
            .for_each(|(&row, density)| peaks.density[row as usize] = density);
    }
    Ok(Fit { kernel, cutoff, peaks, guide: Guide::default() })
}

impl Fit {
    /// Chooses the centres, and gives every other point its parent's label.
    pub fn cut(&self, data: &Data, cut: &Cut, job: &Job) -> Result<Outcome> {
        let (centers, density) =
            (cut.centers.choose(data, &self.peaks, &self.guide, job)?, &self.peaks.density);
        let (mut labels, mut borders) =
            (follow_parents(data, &self.peaks.parent, &centers, job)?, Vec::new());
        if cut.halo {
            borders = halo::borders(data, density, &labels, self.cutoff, job)?;
            mark_halo(&mut labels, |row| density[row], &borders);
        }
        Ok(Outcome { clustering: Clustering { labels, centers }, borders })
    }

    /// Gives each new point the label of the nearest row, unless its own density makes it halo.
    pub fn predict(
        &self,
        data: &Data,
        found: &Outcome,
        new: &NewPoints,
        job: &Job,
    ) -> Result<Vec<u32>> {
        let fitted = &found.clustering.labels;
        if found.borders.is_empty() {
            return data.nearest_labels(fitted, new, job);
        }
        data.check_rows(fitted.len())?;
        let nearest = data.nearest_rows(new, job)?;
        let density = density::of_new_points(data, new, self.kernel, self.cutoff, job)?;
        let mut labels = memory::tabulate(nearest.len(), |i| fitted[nearest[i].0 as usize])?;
        // A copy of a fitted row keeps that row's label.
        mark_halo(
            &mut labels,
            |i| if nearest[i].1 > 0.0 { density[i] } else { f64::INFINITY },
            &found.borders,
        );
        Ok(labels)
    }
}

fn mark_halo(labels: &mut [u32], density: impl Fn(usize) -> f64, borders: &[f64]) {
    for (point, label) in labels.iter_mut().enumerate() {
        if borders.get(*label as usize).is_some_and(|&border| density(point) < border) {
            *label = NONE;
        }
    }
}
