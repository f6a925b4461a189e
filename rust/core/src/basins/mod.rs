//! AutoPeaks: density peaks form basins, and a tree joins them over the neighbour graph.

mod borders;
mod climb;
mod gaps;
mod graph;
mod landscape;
mod noise;
mod queue;
mod selection;
mod sparse_graph;
mod summary;
mod tree;
mod valleys;

use graph::Graph;
pub use graph::NEIGHBORS;
use landscape::Landscape;
pub use sparse_graph::SparseGraph;
pub use tree::cut;
use tree::{Link, Tree};

use crate::peaks::{Peaks, density_order};
use crate::{Job, NONE, Neighbors, Result, Space, memory};

/// The power of the length of a link between components, which only bounds their gap.
const LINK: f64 = 0.5;

/// A whole tree of merges over sets of points. [`cut`] turns it into clusters.
#[derive(Debug, Clone)]
pub struct Hierarchy {
    /// Each point's leaf. Leaves are numbered by the density order of their peaks.
    pub leaves: Vec<u32>,
    /// The index of each leaf's peak.
    pub summits: Vec<u32>,
    /// The pairs that merge, in order. Merge `t` makes the group numbered leaves + `t`.
    pub merges: Vec<[u32; 2]>,
}

/// Everything AutoPeaks finds. Values for points are in input order.
#[derive(Debug, Clone)]
pub struct BasinTree {
    /// The basins, merged across their shallowest valleys first.
    pub valleys: Hierarchy,
    /// A second opinion for a given number of clusters, merged across the smallest gaps first.
    pub gaps: Hierarchy,
    /// Each basin's cluster, among those that the data suggests.
    pub clusters: Vec<u32>,
    /// Which points are background noise to those clusters.
    pub noise: Vec<bool>,
    /// The decision graph.
    pub peaks: Peaks,
}

impl BasinTree {
    /// Clusters a space. The lists must hold [`NEIGHBORS`] points, or all if there are fewer.
    pub fn new(space: &Space, neighbors: &Neighbors, job: &Job) -> Result<Self> {
        let graph = Graph::of_space(space, neighbors, job)?;
        Self::grow(&graph, job, |density| {
            let density = memory::tabulate(space.len(), |p| density[graph.node_at(p)])?;
            Peaks::new(space, &density, Some(neighbors), job)
        })
    }

    /// Clusters a neighbour graph. Points without a denser neighbour have no parent.
    pub fn from_sparse(sparse: SparseGraph, job: &Job) -> Result<Self> {
        let graph = Graph::of_sparse(sparse, job)?;
        Self::grow(&graph, job, |density| graph.listed_peaks(density))
    }

    fn grow(
        graph: &Graph,
        job: &Job,
        decide: impl FnOnce(&[f64]) -> Result<Peaks> + Send,
    ) -> Result<Self> {
        let terrain = Terrain::new(graph, job)?;
        let Terrain { landscape, basins, borders, .. } = &terrain;
        let sizes = (0..borders.len()).map(|basin| basins.members.row(basin).len() as f64);
        let by_valleys = || terrain.find_clusters(graph, job);
        let by_gaps = || {
            let coarse = Hierarchy::of(graph, &basins.of, &basins.summits)?;
            if graph.len() > gaps::FINE {
                memory::ensure::<u32>(graph.points() as u128)?;
                return Ok((gaps::over_basins(sizes, borders, job)?, coarse.clone(), coarse));
            }
            let mut nodes = memory::select(graph.len(), |_| true)?;
            nodes.sort_unstable_by_key(|&node| {
                density_order(landscape.density[node as usize], graph.index[node as usize])
            });
            let leaf_of = memory::invert(&nodes)?;
            Ok((
                gaps::over_nodes(graph, &leaf_of, job)?,
                Hierarchy::of(graph, &leaf_of, &nodes)?,
                coarse,
            ))
        };
        // Each tree grows on one thread, so the other work goes on beside them.
        let (first, (second, peaks)): (Result<_>, (Result<_>, _)) =
            rayon::join(by_valleys, || rayon::join(by_gaps, || decide(&landscape.density)));
        let ((valley_tree, clusters, noise), (gap_tree, gaps, valleys), peaks) =
            (first?, second?, peaks?);
        let (valleys, gaps) =
            (valleys.complete(valley_tree, &peaks, job)?, gaps.complete(gap_tree, &peaks, job)?);
        Ok(Self { valleys, gaps, clusters, noise, peaks })
    }
}

/// Each point's cluster and whether it is noise, as in a [`BasinTree`], without the rest of it.
pub fn natural_clusters(
    space: &Space,
    neighbors: &Neighbors,
    job: &Job,
) -> Result<(Vec<u32>, Vec<bool>)> {
    let graph = &Graph::of_space(space, neighbors, job)?;
    let terrain = Terrain::new(graph, job)?;
    let (_, clusters, noise) = terrain.find_clusters(graph, job)?;
    let labels = memory::tabulate(graph.len(), |node| clusters[terrain.basins.of[node] as usize])?;
    Ok((by_index(graph, &labels)?, noise))
}

/// The basins of a graph, summed up.
struct Terrain {
    landscape: Landscape,
    basins: climb::Basins,
    groups: Vec<summary::Group>,
    borders: borders::Borders,
}

impl Terrain {
    fn new(graph: &Graph, job: &Job) -> Result<Self> {
        let mut landscape = Landscape::new(graph, job)?;
        let basins = climb::basins(graph, &landscape, job)?;
        let (groups, borders) = borders::summarize(graph, &landscape, &basins, job)?;
        landscape.weights = Vec::new();
        Ok(Self { landscape, basins, groups, borders })
    }

    /// The valley tree, each basin's cluster, and the noise in input order.
    fn find_clusters(&self, graph: &Graph, job: &Job) -> Result<(Tree, Vec<u32>, Vec<bool>)> {
        let Self { landscape, basins, groups, borders } = self;
        let mut judge = selection::Judge::new(graph, landscape, groups.len())?;
        let tree = valleys::grow(groups, borders, |a, b, border| judge.weigh(a, b, border), job)?;
        let mut clusters = judge.groups(&tree)?;
        let noise = noise::mark(graph, landscape, basins, groups, borders, &mut clusters, job)?;
        Ok((tree, clusters, by_index(graph, &noise)?))
    }
}

fn by_index<T: Copy + Send + Sync>(graph: &Graph, by_node: &[T]) -> Result<Vec<T>> {
    memory::tabulate(graph.points(), |index| by_node[graph.node_of[index] as usize])
}

impl Hierarchy {
    fn of(graph: &Graph, leaf_of: &[u32], summits: &[u32]) -> Result<Self> {
        let summits = memory::tabulate(summits.len(), |leaf| graph.index[summits[leaf] as usize])?;
        Ok(Self { leaves: by_index(graph, leaf_of)?, summits, merges: Vec::new() })
    }

    /// Takes the tree's merges, once each component is linked to where its peak's parent lies.
    fn complete(self, mut tree: Tree, peaks: &Peaks, job: &Job) -> Result<Self> {
        let mut seen = memory::zeros::<bool>(tree.sizes.len())?;
        let mut links: Vec<Link> = memory::with_capacity(self.summits.len() - tree.merges.len())?;
        for (&summit, leaf) in self.summits.iter().zip(0..) {
            if !std::mem::replace(&mut seen[tree.find(leaf) as usize], true) && leaf > 0 {
                let parent = peaks.parent[summit as usize];
                let denser = if parent == NONE { 0 } else { self.leaves[parent as usize] };
                links.push((peaks.delta[summit as usize], leaf, denser.min(leaf - 1)));
            }
        }
        tree.join(&links, LINK, job)?;
        Ok(Self { merges: tree.merges, ..self })
    }
}
