//! Fuzzy c-means (Bezdek, 1981).

use crate::error::require;
use crate::simd::vectorized;
use crate::{Job, Result, memory};

/// The settings of fuzzy c-means.
#[derive(Debug, Clone, Copy)]
pub struct CMeans {
    /// Above 1; the larger, the softer the memberships.
    pub fuzzifier: f64,
    /// Stop when no membership moves by this much.
    pub tol: f64,
    /// The most updates of the centres.
    pub max_iter: usize,
}

impl Default for CMeans {
    fn default() -> Self {
        Self { fuzzifier: 2.0, tol: 1e-4, max_iter: 100 }
    }
}

/// The first cluster of largest membership in each row.
pub(super) fn largest(shares: &[f64], clusters: usize) -> Result<Vec<u32>> {
    memory::tabulate(shares.len() / clusters, |row| {
        let shares = &shares[row * clusters..][..clusters];
        (0..clusters).fold(0, |best, c| if shares[c] > shares[best] { c } else { best }) as u32
    })
}

/// Row-major memberships of row-major `features`, starting from the features of `centers`.
///
/// Also returns the number of updates. A point at distance zero from some centres is shared
/// equally among those.
pub fn memberships(
    features: &[f64],
    dim: usize,
    centers: &[u32],
    settings: CMeans,
    job: &Job,
) -> Result<(Vec<f64>, usize)> {
    require!(
        dim > 0 && features.len().is_multiple_of(dim),
        "the features do not make rows of {dim}"
    );
    let (n, clusters) = (features.len() / dim, centers.len());
    require!(clusters > 0 && centers.iter().all(|&c| (c as usize) < n), "the centres must be rows");
    require!(settings.fuzzifier > 1.0, "fuzzifier must be above 1");
    // A row for each feature, so that the inner loops run along the clusters.
    let mut means = memory::table::<f64>(dim, clusters)?;
    for (entry, mean) in means.iter_mut().enumerate() {
        *mean = features[centers[entry % clusters] as usize * dim + entry / clusters];
    }
    let mut shares = memory::table::<f64>(n, clusters)?;
    let task = (1 << 18) / (clusters * dim) + dim;
    // For each task: weighted sums of each feature, the weights, and the largest move.
    let width = (dim + 1) * clusters + 1;
    let mut parts = memory::table::<f64>(n.div_ceil(task), width)?;
    job.begin("memberships", settings.max_iter);
    for round in 0..=settings.max_iter {
        let tasks = features
            .chunks(task * dim)
            .zip(shares.chunks_mut(task * clusters))
            .zip(parts.chunks_mut(width));
        // Summed apart, since neighbouring parts share a cache line that threads would fight over.
        let scratch = || Ok((memory::zeros(clusters)?, memory::zeros(width)?));
        job.share(tasks, scratch, |(fresh, sums), ((features, shares), part)| {
            sums.fill(0.0);
            vectorized!(_ => for (point, shares) in features.chunks_exact(dim).zip(shares.chunks_exact_mut(clusters)) {
                update(point, &means, settings.fuzzifier, fresh, shares, sums);
            });
            part.copy_from_slice(sums);
            Ok(())
        })?;
        if round > 0 && parts.chunks(width).all(|part| part[width - 1] < settings.tol) {
            return Ok((shares, round));
        }
        let mut total = memory::zeros::<f64>(width)?;
        parts
            .chunks(width)
            .for_each(|part| total.iter_mut().zip(part).for_each(|(sum, value)| *sum += value));
        for (entry, mean) in means.iter_mut().enumerate() {
            // A centre that nobody belongs to stays where it is.
            match total[dim * clusters + entry % clusters] {
                0.0 => {}
                weight => *mean = total[entry] / weight,
            }
        }
        job.advance(1)?;
    }
    Ok((shares, settings.max_iter))
}

/// Renews one point's shares, and adds it to its task's sums.
#[inline(always)]
fn update(
    point: &[f64],
    means: &[f64],
    fuzzifier: f64,
    fresh: &mut [f64],
    shares: &mut [f64],
    part: &mut [f64],
) {
    let clusters = shares.len();
    fresh.fill(0.0);
    for (value, means) in point.iter().zip(means.chunks_exact(clusters)) {
        fresh
            .iter_mut()
            .zip(means)
            .for_each(|(square, mean)| *square += (value - mean) * (value - mean));
    }
    let least =
        f64::from_bits(fresh.iter().fold(u64::MAX, |least, square| least.min(square.to_bits())));
    fresh.iter_mut().for_each(|square| *square = if *square > 0.0 { least / *square } else { 1.0 });
    if fuzzifier != 2.0 {
        fresh.iter_mut().for_each(|ratio| *ratio = ratio.powf((fuzzifier - 1.0).recip()));
    }
    let scale = fresh.iter().sum::<f64>().recip();
    let (sums, moved) = part.split_at_mut(part.len() - 1);
    let mut most = moved[0].to_bits();
    for (share, fresh) in shares.iter_mut().zip(fresh.iter_mut()) {
        most = most.max((*fresh * scale - *share).abs().to_bits());
        *share = *fresh * scale;
        *fresh = *share * *share;
    }
    if fuzzifier != 2.0 {
        fresh
            .iter_mut()
            .zip(shares.iter())
            .for_each(|(weight, share)| *weight = share.powf(fuzzifier));
    }
    moved[0] = f64::from_bits(most);
    for (value, sums) in point.iter().chain(&[1.0]).zip(sums.chunks_exact_mut(clusters)) {
        sums.iter_mut().zip(fresh.iter()).for_each(|(sum, weight)| *sum += weight * value);
    }
}
