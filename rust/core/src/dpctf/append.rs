//! DPC on the data with its topological features appended.

use crate::centers::Centers;
use crate::decision::Peaks;
use crate::graph::Data;
use crate::space::Points;
use crate::space::norm::Measure;
use crate::{Error, Job, Metric, Result, Space, Values, dpc, memory};

/// The length of a point's stable features, in multiples of the data's own spread.
const FEATURE_LENGTH: f64 = 3.0;
/// The spread is measured on about this many points.
const SAMPLE: usize = 20_000;

/// The appended features, and DPC's result with them.
#[derive(Debug, Clone)]
pub struct Appended {
    /// Row-major.
    pub embedding: Vec<f64>,
    /// DPC's default cutoff.
    pub cutoff: f64,
    /// The decision graph.
    pub peaks: Peaks,
}

/// The first `count` of each `dim` values. Stable ones are scaled to the length one.
pub(super) fn features(
    vectors: &[f64],
    dim: usize,
    count: usize,
    stable: bool,
) -> Result<Vec<f64>> {
    let row = |row: usize| &vectors[row * dim..][..count];
    let length = |i: usize| {
        if stable {
            row(i).iter().map(|v| v * v).sum::<f64>().sqrt().max(f64::MIN_POSITIVE)
        } else {
            1.0
        }
    };
    let lengths = memory::tabulate(vectors.len() / dim, length)?;
    memory::tabulate(lengths.len() * count, |entry| {
        row(entry / count)[entry % count] / lengths[entry / count]
    })
}

pub(super) fn vectors<'a>(space: &'a Space) -> Result<Points<'a>> {
    let need = "DPCTF appends features, so it needs vectors that are neither sparse nor bits";
    space.vectors().ok_or_else(|| Error::Invalid(need.into()))
}

impl Appended {
    pub(super) fn new(data: &Data, features: &[f64], stable: bool, job: &Job) -> Result<Self> {
        let (space, n) = (data.unweighted_points()?, data.rows());
        let (points, count) = (vectors(space)?, features.len() / n);
        let scale = if stable { FEATURE_LENGTH * spread(space, points)? } else { 1.0 };
        let embedding = memory::tabulate(features.len(), |entry| features[entry] * scale)?;

        let dim = points.dim + count;
        let (mut joined, mut buffer) = (memory::table::<f64>(n, dim)?, Vec::new());
        for (row, (out, more)) in
            joined.chunks_exact_mut(dim).zip(embedding.chunks_exact(count)).enumerate()
        {
            let own =
                points.row(space.position[data.copies.points.item(row)] as usize, &mut buffer);
            out.iter_mut().zip(own).for_each(|(out, value)| *out = value * points.unit);
            out[points.dim..].copy_from_slice(more);
        }
        let period =
            |column: usize| points.period(column).map_or(0.0, |period| period * points.unit);
        let periods = (0..dim).map(period).collect();
        let metric = match points.measure {
            Measure::Manhattan => Metric::Manhattan { periods },
            // Rows that were given the length one are compared as such.
            Measure::Euclidean | Measure::Cosine | Measure::Angle => Metric::Euclidean { periods },
        };
        let joined = Space::from_points(Values::F64(&joined), dim, metric, job)?;
        let cut = dpc::Cut { centers: Centers::Count(1), halo: false };
        let found = dpc::fit(
            &Data::new(joined, space.exact_options(), None, job)?,
            &dpc::Params::default(),
            &cut,
            job,
        )?;
        Ok(Self { embedding, cutoff: found.cutoff, peaks: found.peaks })
    }
}

/// The length of the vector of the columns' deviations, among the distinct points.
///
/// The outer hundredth at each end is moved in, so that a far outlier changes little.
fn spread(space: &Space, points: Points) -> Result<f64> {
    let (size, extent) = (space.len().min(SAMPLE), points.extent());
    let outer = if size > 20 { size.div_ceil(100) } else { 0 };
    let deviation = |column: usize| {
        let value = |i: usize| {
            points.value(space.position[i * space.len() / size] as usize, column) / extent
        };
        let mut values: Vec<f64> = (0..size).map(value).collect();
        let [low, high] = [outer, size - 1 - outer]
            .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
        let moved = || (0..size).map(|i| value(i).clamp(low, high));
        let mean = moved().sum::<f64>() / size as f64;
        let deviation =
            (moved().map(|value| (value - mean).powi(2)).sum::<f64>() / size as f64).sqrt();
        // Where a circle is cut open must not inflate a column beyond a uniform one.
        deviation.min(
            points.period(column).map_or(f64::INFINITY, |period| period / extent / 12f64.sqrt()),
        )
    };
    let deviations = memory::tabulate(points.dim, deviation)?;
    let length = match points.measure {
        Measure::Manhattan => deviations.iter().sum(),
        Measure::Euclidean | Measure::Cosine | Measure::Angle => {
            deviations.iter().map(|d| d * d).sum::<f64>().sqrt()
        }
    };
    Ok(length * points.magnitude)
}
