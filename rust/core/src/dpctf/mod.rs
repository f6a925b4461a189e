//! DPCTF ("Density Peak Clustering Algorithm Considering Topological Features").
//!
//! Features that say where in a radius graph each point lies are appended to the data, and
//! [`dpc`](crate::dpc) clusters the result.

mod append;
mod cmeans;
mod graph;
mod modes;
mod radius;
mod smoothing;

use std::sync::Arc;

pub use append::Appended;
pub use cmeans::{CMeans, memberships};
pub use graph::Graph;
pub use radius::radius_graph;
pub use smoothing::MODES;

use crate::centers::Centers;
use crate::decision::follow_parents;
use crate::error::require;
use crate::graph::Data;
use crate::guide::Guide;
use crate::{Clustering, Job, Result, memory};

/// Where the topological features come from.
#[derive(Debug, Clone, Copy)]
pub enum Features<'a> {
    /// The slowest modes of a walk on the graph.
    Stable {
        /// Of the random vectors that are smoothed into them.
        seed: u64,
        /// How many to append. By default, one for each cluster.
        count: Option<usize>,
    },
    /// A row of the caller's for each node, such as the paper's DeepWalk vectors.
    Given(&'a [f64]),
}

/// The parameters of a cut.
#[derive(Debug, Clone, Default)]
pub struct Cut {
    /// How the centres are chosen.
    pub centers: Centers,
    /// Whether a point's label is that of its largest membership, and not its parent's.
    pub fuzzy: bool,
    /// How the memberships are found.
    pub c_means: CMeans,
}

/// Topological features, and the decision graph of the last cut.
#[derive(Clone)]
pub struct Fit {
    /// Row-major, with a row for each row of the data.
    pub vectors: Arc<Vec<f64>>,
    /// Whether they are modes, of which the first few are used and scaled.
    pub stable: bool,
    /// The number of modes that was asked for.
    pub count: Option<usize>,
    /// The graph's large components.
    pub components: usize,
    /// The first cut sets it, and a later one that needs another number of features.
    pub appended: Option<Arc<Appended>>,
    /// Kept between cuts.
    pub guide: Guide,
}

/// The result of a cut.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// The labels and centres.
    pub clustering: Clustering,
    /// Row-major, with a column for each cluster.
    pub membership: Vec<f64>,
    /// The updates that fuzzy c-means took.
    pub updates: usize,
}

/// Gives each row its features, from the [`radius_graph`] of the data.
pub fn fit(data: &Data, graph: &Graph, features: Features, job: &Job) -> Result<Fit> {
    let (space, copies) = (data.unweighted_points()?, &data.copies);
    require!(graph.len() == space.len(), "the graph belongs to other points");
    let (by_node, components, count) = match features {
        Features::Stable { seed, count } => {
            let (vectors, components) = modes::slowest(graph, seed, job)?;
            (vectors, components, count)
        }
        Features::Given(vectors) => (memory::copy(vectors)?, 1, None),
    };
    let dim = by_node.len() / space.len();
    require!(
        dim > 0 && by_node.len() == dim * space.len(),
        "the features need a row for each node"
    );
    memory::ensure::<f64>(copies.rows as u128 * dim as u128)?;
    let node = |row: usize| space.position[copies.points.item(row)] as usize;
    let vectors = memory::tabulate(copies.rows * dim, |entry| {
        by_node[node(entry / dim) * dim + entry % dim]
    })?;
    let stable = matches!(features, Features::Stable { .. });
    Ok(Fit {
        vectors: Arc::new(vectors),
        stable,
        count,
        components,
        appended: None,
        guide: Guide::default(),
    })
}

impl Fit {
    /// Runs DPC with the features appended, unless the last cut's decision graph still serves.
    pub fn cut(&mut self, data: &Data, cut: &Cut, job: &Job) -> Result<Outcome> {
        let (n, dim) = (data.rows(), self.vectors.len() / data.rows());
        require!(dim > 0 && self.vectors.len() == n * dim, "the features belong to other points");
        let count = match (&cut.centers, &self.appended) {
            _ if !self.stable => dim,
            (Centers::Given(_) | Centers::Thresholds { .. }, Some(last)) => {
                last.embedding.len() / n
            }
            // Components are equally slow modes, so taking only some would be arbitrary.
            (centers, _) => self.count.map_or_else(
                || self.clusters(data, centers, job).map(|k| k.max(self.components)),
                Ok,
            )?,
        }
        .clamp(1, dim);
        let features = append::features(&self.vectors, dim, count, self.stable)?;
        let appended =
            match self.appended.take().filter(|last| last.embedding.len() == features.len()) {
                Some(last) => last,
                None => Arc::new(Appended::new(data, &features, self.stable, job)?),
            };
        let peaks = &self.appended.insert(appended).peaks;

        let mut centers = cut.centers.choose(data, peaks, &self.guide, job)?;
        loop {
            let (membership, updates) = memberships(&features, count, &centers, cut.c_means, job)?;
            let labels = match cut.fuzzy {
                true => cmeans::largest(&membership, centers.len())?,
                false => follow_parents(data, &peaks.parent, &centers, job)?,
            };
            // A centre that wins no point is dropped, so that every label has members.
            let mut wins = memory::zeros::<bool>(centers.len())?;
            labels.iter().for_each(|&label| wins[label as usize] = true);
            if !wins.contains(&false) {
                return Ok(Outcome {
                    clustering: Clustering { labels, centers },
                    membership,
                    updates,
                });
            }
            centers = centers
                .into_iter()
                .zip(wins)
                .filter_map(|(center, wins)| wins.then_some(center))
                .collect();
        }
    }

    /// The number of clusters that get a mode. One too many would split a large cluster.
    fn clusters(&self, data: &Data, centers: &Centers, job: &Job) -> Result<usize> {
        Ok(match centers {
            Centers::Count(count) => *count,
            Centers::Given(rows) => rows.len(),
            Centers::Auto | Centers::Thresholds { .. } => {
                let clusters = data.copies.points.by_item(&self.guide.of(data, job)?.clusters)?;
                modes::are_large(&clusters)?.iter().filter(|&&is_large| is_large).count()
            }
        })
    }
}
