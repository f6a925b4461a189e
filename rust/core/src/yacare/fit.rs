//! The costly half: the best start, its chain, and Δd along that.

use super::chain::{self, Walker};
use super::expand::medoid;
use super::kept::Kept;
use super::line::Line;
use super::params::{Criterion, Cut, Params, Starts};
use super::runs::{CUTOFFS, Sweep, even_steps};
use super::starts::integrals;
use super::stencil::along;
use crate::clustering::share_of;
use crate::error::require;
use crate::graph::Data;
use crate::guide::Guide;
use crate::{Job, Result, memory};

/// Up to this many points, every start is tried by default.
const ALL_STARTS: usize = 2000;
const SOME_STARTS: usize = 16;
/// Sums that are equal on paper differ by about this much, and must tie.
const ROUNDING: f64 = 1e-10;

/// An ordering of the rows, and Δd along it.
pub struct Fit {
    /// The chain from the best start.
    pub ordering: Vec<u32>,
    /// Δd, from position `width` on.
    pub stencil: Vec<f64>,
    /// The points on either side of the stencil. Zero if there are too few for one.
    pub width: usize,
    /// Whether copies of a row count as one point.
    pub distinct: bool,
    pub(super) kept: Kept,
}

/// How a stencil meets the rows.
struct Shape {
    width: usize,
    distinct: bool,
    /// The places in an ordering.
    len: usize,
}

impl Shape {
    fn new(data: &Data, params: &Params, cut: &Cut) -> Result<Self> {
        // The paper's stencil and criteria are defined on rows.
        let distinct = params.stencil.is_none() && cut.criterion == Criterion::Agreement;
        let n = if distinct { data.unweighted_points()?.len() } else { data.rows() };
        let width = match params.stencil {
            None if n > 3 => (n / 200).max(4.min(n / 8)).max(1),
            Some(share) if n >= 3 => {
                let width = ((share_of(n as f64, share) / 2.0) as usize).max(1);
                require!(
                    width < n.div_ceil(2),
                    "stencil={share:?} covers all {n} points; it is a share, such as 0.01"
                );
                width
            }
            _ => 0,
        };
        Ok(Self { width, distinct, len: n })
    }
}

/// Orders the rows. Knowing the first `cut` lets the two share a search.
pub fn fit(data: &Data, params: &Params, cut: &Cut, job: &Job) -> Result<Fit> {
    let Shape { width, distinct, .. } = Shape::new(data, params, cut)?;
    let starts = starts(data, params, cut, job)?;
    let start = best_start(data, params, cut, &starts, job)?;
    let ordering = chain::chain(data, start, job)?;
    let line = Line::new(data, &ordering, distinct)?;
    job.begin("stencil", line.len());
    let stencil = match width {
        0 => memory::zeros(ordering.len())?,
        _ => line.spread(&along(data.points()?, &line.positions, width, job)?, width)?,
    };
    Ok(Fit::restore(ordering, stencil, width, distinct))
}

impl Fit {
    /// A fit from its public fields.
    pub fn restore(ordering: Vec<u32>, stencil: Vec<f64>, width: usize, distinct: bool) -> Self {
        Self { ordering, stencil, width, distinct, kept: Kept::default() }
    }
}

/// The rows that a fit would try as starts, in rising order and one for each point.
pub fn starts(data: &Data, params: &Params, cut: &Cut, job: &Job) -> Result<Vec<u32>> {
    let shape = Shape::new(data, params, cut)?;
    let even = |count: usize| {
        let count = count.min(shape.len);
        memory::tabulate(count, |i| match (i as u64 * shape.len as u64 / count as u64) as u32 {
            point if shape.distinct => data.copies.points.row(point),
            row => row,
        })
    };
    let mut rows = match &params.starts {
        Starts::Auto => even(if shape.len <= ALL_STARTS { shape.len } else { SOME_STARTS })?,
        Starts::Even(count) => even(*count)?,
        Starts::Rows(rows) => memory::copy(rows)?,
        Starts::Medoids => medoids(data, &shape, job)?,
    };
    rows.sort_unstable();
    let mut seen = memory::zeros::<bool>(data.copies.len())?;
    let mut points = data.points_of(&rows, "starts")?.into_iter();
    rows.retain(|_| {
        points.next().is_some_and(|point| !std::mem::replace(&mut seen[point as usize], true))
    });
    Ok(rows)
}

/// The first of `rows` whose Δd has the lowest integral. Several machines can each take some.
pub fn best_start(data: &Data, params: &Params, cut: &Cut, rows: &[u32], job: &Job) -> Result<u32> {
    require!(!rows.is_empty(), "there is no start to try");
    let (shape, space) = (Shape::new(data, params, cut)?, data.unweighted_points()?);
    let starts = space.positions_of(&data.points_of(rows, "starts")?, "starts")?;
    // The chains may need the longest lists, so asking for both saves a second search.
    let guided = if cut.criterion == Criterion::Agreement { Guide::LIST_LENGTH } else { 0 };
    let lists = space.neighbors(chain::list_length(space, rows.len(), job)?.max(guided), job)?;
    if rows.len() == 1 || shape.width == 0 {
        return Ok(rows[0]);
    }
    let counts = if shape.distinct { &[][..] } else { &data.copies.counts };
    let repeats = memory::gather(counts, &space.index[..counts.len()])?;
    let integrals = integrals(Walker::new(space, &lists)?, &starts, &repeats, shape.width, job)?;
    let (least, most) = integrals.iter().fold((f64::INFINITY, 0.0), |(least, most), &value| {
        (value.min(least), value.abs().max(most))
    });
    Ok(rows[integrals.iter().position(|&value| value <= least + ROUNDING * most).unwrap_or(0)])
}

/// The medoids of the first ordering's runs of 3% or more, over the lower half of its cut-offs.
fn medoids(data: &Data, shape: &Shape, job: &Job) -> Result<Vec<u32>> {
    let space = data.unweighted_points()?;
    if shape.width == 0 {
        return Ok(vec![0]);
    }
    space.neighbors(chain::list_length(space, SOME_STARTS, job)?.max(Guide::LIST_LENGTH), job)?;
    let line = Line::new(data, &chain::chain(data, 0, job)?, shape.distinct)?;
    let stencil = along(space, &line.positions, shape.width, job)?;
    let cutoffs = even_steps(&stencil, 0.0, CUTOFFS);
    let least = (3 * line.len()).div_ceil(100).max(2);
    let sweep =
        Sweep::new(&stencil, shape.width, &cutoffs[..=CUTOFFS / 2], |run| run.len() >= least)?;
    let row = |run| Ok(data.copies.points.row(medoid(space, &line.positions[run], job)?));
    let rows: Vec<u32> = sweep.runs().map(row).collect::<Result<_>>()?;
    Ok(if rows.is_empty() { vec![0] } else { rows })
}
