//! How strange each point is, and what the fit would have made of a new one.

use super::density::Density;
use super::noise::Floors;
use super::tree::ClusterTree;
use crate::error::require;
use crate::graph::{Data, NeighborGraph, NewPoints, require_measured};
use crate::search::{Collector, Hit, Shortlist};
use crate::{Job, NONE, Result, memory};

/// What a fit keeps to judge points by their density.
#[derive(Debug, Clone)]
pub struct Outliers {
    /// By row: about one for an ordinary point, and higher for a stranger one.
    pub scores: Vec<f64>,
    /// By row, from its whole list.
    pub log_density: Vec<f64>,
    /// By row: its mean distance to its neighbours, or zero if another row stands for its node.
    pub radius: Vec<f64>,
    /// The median of `log_density` over the nodes.
    pub median: f64,
    /// The intrinsic dimension.
    pub dimension: f64,
    /// The neighbours in a full list.
    pub width: usize,
    /// Where noise begins.
    pub floors: Floors,
}

/// A new point among the fitted rows.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    /// The nearest row; [`NONE`] if a sparse graph names none.
    pub row: u32,
    pub distance: f64,
    /// The nearest row that is noise in no layer, or else `row`.
    pub core_row: u32,
    pub log_density: f64,
    pub score: f64,
    /// A bit for each layer in which it is noise.
    pub noise: u8,
}

impl Outliers {
    /// The `floors` are added later, since they wait for the tree.
    pub(super) fn new(graph: &NeighborGraph, density: &Density) -> Result<Self> {
        let (raw, dimension) = (&density.raw, density.dimension);
        let median = *memory::copy(raw)?.select_nth_unstable_by(raw.len() / 2, f64::total_cmp).1;
        let radii = memory::tabulate(graph.len(), |node| {
            let lengths = graph.lengths(node);
            lengths.iter().sum::<f64>() / lengths.len().max(1) as f64
        })?;
        // A node without neighbours is as sparse as any.
        let widest = radii.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let mut radius = memory::zeros(graph.rows())?;
        for (node, own) in radii.into_iter().enumerate() {
            radius[graph.row(node) as usize] = if own > 0.0 { own } else { widest };
        }
        let scores = memory::tabulate(graph.len(), |node| {
            let around = graph.targets(node).iter().map(|&other| raw[other as usize]);
            score(raw[node], around, median, dimension)
        })?;
        Ok(Self {
            scores: graph.by_row(|node| scores[node])?,
            log_density: graph.by_row(|node| raw[node])?,
            radius,
            median,
            dimension,
            width: graph.width,
            floors: Floors::default(),
        })
    }

    /// Compares each new point's distances to the nodes with those of its nearest node.
    pub(super) fn place(
        &self,
        data: &Data,
        tree: &ClusterTree,
        new: &NewPoints,
        job: &Job,
    ) -> Result<Vec<Placed>> {
        let n = tree.leaves.len();
        data.check_rows(n)?;
        require!(
            [&self.scores, &self.log_density, &self.radius].iter().all(|values| values.len() == n)
                && self.floors.fit(tree),
            "the outlier scores belong to another tree"
        );
        let row_of = |hit: &Hit| data.copies.points.row(hit.index) as usize;
        let is_node = &|hit: &Hit| self.radius[row_of(hit)] > 0.0;
        let around = || Around {
            nearest: Hit::NOTHING,
            nodes: Shortlist::new(self.width.clamp(2, 64)),
            is_node,
        };
        let place = |Around { nearest, nodes, .. }: &Around| {
            let (row, distance, nodes) = (row_of(nearest), nearest.distance, nodes.hits());
            let mut placed = Placed {
                row: row as u32,
                distance,
                core_row: row as u32,
                log_density: f64::MIN,
                score: f64::MAX,
                noise: u8::MAX,
            };
            if distance == 0.0 {
                return Placed {
                    log_density: self.log_density[row],
                    score: self.scores[row],
                    noise: tree.noise[row],
                    ..placed
                };
            }
            if let Some(anchor) = nodes.first().map(row_of) {
                let radius = nodes.iter().map(|hit| hit.distance).sum::<f64>() / nodes.len() as f64;
                let own = self.log_density[anchor]
                    - self.dimension * (radius.ln() - self.radius[anchor].ln());
                let around = nodes.iter().map(|hit| self.log_density[row_of(hit)]);
                let next = nodes.get(1).map_or(0.0, |hit| hit.distance);
                placed.noise = self.floors.bits(
                    tree.leaves[row] as usize,
                    own,
                    next >= self.floors.pile_jump * nodes[0].distance,
                );
                (placed.log_density, placed.score) =
                    (own, score(own, around, self.median, self.dimension));
                let mut rows = std::iter::once(row).chain(nodes.iter().map(row_of));
                placed.core_row = rows.find(|&row| tree.noise[row] == 0).unwrap_or(row) as u32;
            }
            placed
        };
        data.search(new, around, place, job)
    }
}

/// Refuses points that could not be placed.
pub(super) fn measured(placed: Vec<Placed>) -> Result<Vec<Placed>> {
    require_measured(
        placed.iter().map(|point| if point.row == NONE { f64::INFINITY } else { point.distance }),
    )?;
    Ok(placed)
}

/// A point's neighbour distance, over the geometric mean of its neighbours' and the usual one.
///
/// The first alone misses a sparse background, and the second a stray beside a tight cluster.
#[inline]
fn score(own: f64, around: impl ExactSizeIterator<Item = f64>, median: f64, dimension: f64) -> f64 {
    let count = around.len();
    let local = if count == 0 { median } else { around.sum::<f64>() / count as f64 };
    ((local.midpoint(median) - own) / dimension).exp().min(f64::MAX)
}

/// The nearest point, and the nearest of those that stand for nodes.
struct Around<'a> {
    nearest: Hit,
    nodes: Shortlist,
    is_node: &'a (dyn Fn(&Hit) -> bool + Sync),
}

impl Collector for Around<'_> {
    fn reach(&self) -> Hit {
        // A copy of a fitted row needs nothing more.
        if self.nearest.distance == 0.0 { self.nearest } else { self.nodes.reach() }
    }

    fn wanted(&self) -> Option<usize> {
        self.nodes.wanted()
    }

    fn offer(&mut self, hit: Hit) {
        if hit.rank() < self.nearest.rank() {
            self.nearest = hit;
        }
        if (self.is_node)(&hit) {
            self.nodes.offer(hit);
        }
    }
}
