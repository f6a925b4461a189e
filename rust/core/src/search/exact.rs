//! A space with its search structures. Tree or scan is chosen by trying the tree on a few queries.
//!
//! Dimension alone is a poor guide: a curved sheet in 768 columns suits the tree, and noise in
//! 16 does not. The trial counts steps, not time, so the choice is repeatable.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::screen::Scaling;
use super::tree::KdTree;
use crate::simd::LANES;
use crate::space::Points;
use crate::space::norm::Measure;
use crate::{Job, Result, Space, built};

/// How searches are answered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Backend {
    /// Whichever is expected to be fastest.
    #[default]
    Auto,
    /// The kd-tree, where the metric allows one.
    Tree,
    /// Every distance, tile by tile.
    Scan,
    /// The scan behind a single-precision product, or for sparse points an inverted index.
    Screen,
}

/// Search structures, each built on first use.
#[derive(Default)]
pub(super) struct Indexes {
    pub backend: Backend,
    tree: OnceLock<KdTree>,
    scaling: OnceLock<Scaling>,
    neighbor_steps: OnceLock<f64>,
}

/// Fewer queries do not repay building the screen.
const SCREEN_QUERIES: usize = 64;
/// So few points with so many columns repay neither the screen nor the tree.
const FEW_POINTS: usize = 256;
const MANY_COLUMNS: usize = 64;

/// A tree and the points under it.
#[derive(Clone, Copy)]
pub(super) struct Indexed<'a> {
    pub tree: &'a KdTree,
    pub points: Points<'a>,
    pub index: &'a [u32],
}

/// Answers searches in a [`Space`] exactly, and keeps what it builds for them.
#[derive(Clone)]
pub struct Exact<'a> {
    pub(super) space: Space<'a>,
    pub(super) indexes: Arc<Indexes>,
}

impl<'a> Deref for Exact<'a> {
    type Target = Space<'a>;

    #[inline(always)]
    fn deref(&self) -> &Space<'a> {
        &self.space
    }
}

impl<'a> Exact<'a> {
    /// The tree is fast only in a space that is in its order.
    pub(super) fn new(space: Space<'a>, backend: Backend) -> Self {
        Self { space, indexes: Arc::new(Indexes { backend, ..Indexes::default() }) }
    }

    /// Roughly the processor cycles that the neighbours of all points take.
    pub(super) fn cost_of_neighbors(&self, job: &Job) -> Result<f64> {
        let steps = self.tree_for_nearest(true, job)?.and(self.indexes.neighbor_steps.get());
        let by_tree = |steps: &f64| steps * step_cost(self.columns()) * (self.len() / LANES) as f64;
        Ok(steps.map_or_else(|| cost_of_scan(self), by_tree))
    }

    fn backend(&self) -> Backend {
        let squat = self.vectors().is_some_and(|p| p.len() <= FEW_POINTS && p.dim >= MANY_COLUMNS);
        match self.indexes.backend {
            Backend::Auto if squat => Backend::Scan,
            chosen => chosen,
        }
    }

    /// The tree, if it beats the scan at finding near points. `all` points ask, or only some.
    pub(super) fn tree_for_nearest(&self, all: bool, job: &Job) -> Result<Option<Indexed<'_>>> {
        self.tree_if_faster(all, |indexed| {
            let trial =
                || self.trial(indexed, job, |first, budget| indexed.trial_steps(first, budget));
            built(&self.indexes.neighbor_steps, trial).copied()
        })
    }

    /// The tree, if it takes few enough `steps` for a packet of queries to beat the scan.
    pub(super) fn tree_if_faster(
        &self,
        all: bool,
        steps: impl FnOnce(Indexed) -> Result<f64>,
    ) -> Result<Option<Indexed<'_>>> {
        let backend = self.backend();
        let (Some(points), Backend::Auto | Backend::Tree) = (self.vectors(), backend) else {
            return Ok(None);
        };
        let tree = built(&self.indexes.tree, || KdTree::new(points, &self.index))?;
        let indexed = Indexed { tree, points, index: &self.index };
        let faster = backend == Backend::Tree || steps(indexed)? < scan_steps(points, all);
        Ok(faster.then_some(indexed))
    }

    /// The mean of `walk(first position, budget)` over packets spread through the data.
    pub(super) fn trial(
        &self,
        indexed: Indexed,
        job: &Job,
        walk: impl Fn(usize, usize) -> usize,
    ) -> Result<f64> {
        let samples = (self.len() / 2000).clamp(2, 32);
        let budget = (samples as f64 * scan_steps(indexed.points, false)) as usize;
        let mut steps = 0;
        for sample in 0..samples {
            job.check()?;
            let first = (2 * sample + 1) * self.len() / (2 * samples) / LANES * LANES;
            steps += walk(first, budget.saturating_sub(steps));
        }
        Ok(if steps > budget { f64::INFINITY } else { steps as f64 / samples as f64 })
    }

    /// Whether this many queries repay building a screen, or an inverted index.
    pub(super) fn repays_building(&self, queries: usize) -> bool {
        match self.backend() {
            Backend::Screen => true,
            Backend::Scan => false,
            Backend::Auto | Backend::Tree => queries >= SCREEN_QUERIES,
        }
    }

    /// How the screen sees the points, if it applies and pays for this many queries.
    pub(super) fn screening(&self, queries: usize) -> Option<&Scaling> {
        let points =
            self.vectors().filter(|&points| self.repays_building(queries) && can_screen(points))?;
        Some(self.indexes.scaling.get_or_init(|| Scaling::new(points)))
    }
}

/// Roughly the processor cycles that the scan takes for all pairs.
pub(super) fn cost_of_scan(space: &Space) -> f64 {
    let pair =
        space.vectors().map_or(space.distance_cost(), |points| target_cost(points) / LANES as f64);
    pair * (space.len() as f64).powi(2) / 2.0
}

/// The cycles of one step in the tree.
fn step_cost(dim: usize) -> f64 {
    12.0 + 3.0 * dim as f64
}

/// The cycles that the scan spends on one point for eight queries.
fn target_cost(points: Points) -> f64 {
    let dim = points.dim as f64;
    if can_screen(points) { 1.0 + 0.27 * dim } else { 10.0 + 0.6 * dim }
}

fn can_screen(points: Points) -> bool {
    let is_squared = match points.measure {
        Measure::Euclidean | Measure::Cosine | Measure::Angle => true,
        Measure::Manhattan => false,
    };
    is_squared && points.periods.is_none() && points.dim < 1 << 20
}

/// What the scan spends on eight queries, in tree steps. The costs are in processor cycles.
fn scan_steps(points: Points, all: bool) -> f64 {
    let dim = points.dim as f64;
    // When all points ask, each distance serves both of its ends.
    let targets = points.len() as f64 * if all { 0.5 } else { 1.0 };
    let bookkeeping = LANES as f64 * (3000.0 + 30.0 * dim);
    (targets * target_cost(points) + bookkeeping) / step_cost(points.dim)
}
