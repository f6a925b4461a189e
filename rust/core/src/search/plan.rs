//! The choice between tree and scan, made by trying the tree on a few queries.
//!
//! Dimension alone is a poor guide: a curved sheet in 768 columns suits the tree, and noise in
//! 16 does not. The trial counts steps, not time, so the choice is repeatable.

use std::sync::OnceLock;

use super::screen::Screen;
use super::tree::Tree;
use crate::simd::LANES;
use crate::space::{Metric, Points};
use crate::{Job, Result, Space};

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
    /// The scan behind a single-precision product, where the metric allows one.
    Screen,
}

/// Search structures, each built on first use.
#[derive(Default)]
pub(crate) struct Indexes {
    pub backend: Backend,
    tree: OnceLock<Tree>,
    screen: OnceLock<Screen>,
    neighbor_steps: OnceLock<f64>,
}

/// Fewer queries do not repay building the screen.
const SCREEN_QUERIES: usize = 64;
/// So few points with so many columns repay neither the screen nor the tree.
const FEW_POINTS: usize = 256;
const MANY_COLUMNS: usize = 64;

fn built<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => build().map(|value| cell.get_or_init(|| value)),
    }
}

/// A tree and the points under it.
#[derive(Clone, Copy)]
pub(super) struct Indexed<'a> {
    pub tree: &'a Tree,
    pub points: &'a Points,
    pub index: &'a [u32],
}

impl Space<'_> {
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
        let tree = built(&self.indexes.tree, || Tree::new(points, &self.index))?;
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

    /// The screen, if it applies and pays for this many queries.
    pub(super) fn screen(&self, queries: usize) -> Result<Option<&Screen>> {
        let wanted = match self.backend() {
            Backend::Screen => true,
            Backend::Scan => false,
            _ => queries >= SCREEN_QUERIES || self.indexes.screen.get().is_some(),
        };
        match self.vectors().filter(|&points| wanted && can_screen(points)) {
            Some(points) => built(&self.indexes.screen, || Screen::new(points)).map(Some),
            None => Ok(None),
        }
    }
}

fn can_screen(points: &Points) -> bool {
    points.metric != Metric::Manhattan && points.periods.is_none() && points.dim < 1 << 20
}

/// What the scan spends on eight queries, in tree steps. The costs are in processor cycles.
fn scan_steps(points: &Points, all: bool) -> f64 {
    let dim = points.dim as f64;
    let step = 12.0 + 3.0 * dim;
    let per_target = if can_screen(points) { 1.0 + 0.27 * dim } else { 10.0 + 0.6 * dim };
    // When all points ask, each distance serves both of its ends.
    let targets = points.len() as f64 * if all { 0.5 } else { 1.0 };
    let bookkeeping = LANES as f64 * (3000.0 + 30.0 * dim);
    (targets * per_target + bookkeeping) / step
}
