//! Which merges of the valley tree join different clusters.

use super::graph::{Graph, NEIGHBORS};
use super::landscape::Landscape;
use super::summary::{Border, Group, joint_size};
use super::tree::{Tree, clusters};
use crate::{Result, memory};

/// A contrast weighs the valley in density, the log escape time and the smaller group's log share.
const VALLEY: f64 = 1.9;
const NECK: f64 = 0.85;
const SHARE: f64 = 0.75;
/// A step this high in level leads to noise, and is no sign of a cluster.
const BACKGROUND: f64 = 2.0;
/// Contrasts beyond these are no weaker and no stronger.
const FLOOR: f64 = 0.3;
const CEILING: f64 = 6.3;
/// The contrast that a component of the graph lives up to: less if it holds nearly all nodes.
const APART: f64 = 7.5;
const WHOLE: f64 = 5.3;
const NEARLY_ALL: f64 = 0.95;
/// Borders follow chance dips, so flat density has valleys `BIAS` deep, and `CHANCE` deeper for
/// each standard error.
const BIAS: f64 = 0.6;
const CHANCE: f64 = 0.35;
/// A cluster leaks less than this share of what as many random nodes would.
const LEAKY: f64 = 0.5;

/// Weighs each merge as it happens.
pub(super) struct Judge {
    nodes: f64,
    dimension: f64,
    flow: f64,
    /// Chance gaps are rarer with more dimensions and more neighbours.
    trust: f64,
    is_line: bool,
    contrasts: Vec<f64>,
    significant: Vec<bool>,
    /// Whether neither group is too leaky to be a cluster. Only such a merge can set a cut.
    holding: Vec<bool>,
}

impl Judge {
    pub fn new(graph: &Graph, landscape: &Landscape, basins: usize) -> Result<Self> {
        let &Landscape { dimension, flow, degree, .. } = landscape;
        let trust = dimension.ln() + 2.0 * (degree.max(1.0) / (NEIGHBORS - 1) as f64).ln();

        Ok(Self {
            nodes: graph.len() as f64,
            dimension,
            flow,
            trust,
            is_line: graph.is_line,
            contrasts: memory::with_capacity(basins)?,
            significant: memory::with_capacity(basins)?,
            holding: memory::with_capacity(basins)?,
        })
    }

    /// Records a merge, and returns the log time that a random walk needs to mix across it.
    pub fn weigh(&mut self, a: &Group, b: &Group, border: &Border) -> f64 {
        let escape = (joint_size(a.size, b.size) * self.flow / border.cut).ln();
        let tops = [a.top(), b.top()];
        let (depth, step) = (tops[0].min(tops[1]) - border.top(), (tops[0] - tops[1]).abs());
        let valley =
            depth + if step < BACKGROUND * self.dimension { (step / 2.0).min(1.0) } else { 0.0 };
        // On a line every point is a neck.
        let neck = if self.is_line { 0.0 } else { escape - a.escape.min(b.escape) / 2.0 };
        let log_share = (a.size.min(b.size) / self.nodes).ln();
        let contrast = VALLEY * valley + NECK * neck + SHARE * log_share + self.trust;
        self.contrasts.push(contrast.clamp(FLOOR, CEILING));
        // In many dimensions a hub's followers leak in all directions, so each border looks thin.
        let by_chance = |group: &Group| self.flow * joint_size(group.size, self.nodes - group.size);
        let holding = [a, b].iter().all(|group| group.leak < LEAKY * by_chance(group));
        self.holding.push(holding);
        // The more groups this small there are, the deeper the deepest valley that chance makes.
        // On a line, a dip at any one point is a whole border.
        let log_chances = if self.is_line { self.nodes.ln() } else { -log_share };
        let variance = self.dimension * self.flow / border.cut;
        self.significant.push(holding && depth > BIAS + CHANCE * (log_chances * variance).sqrt());
        escape
    }

    /// Each basin's group: the most persistent cut, split further at significant valleys.
    pub fn groups(&self, tree: &Tree) -> Result<Vec<u32>> {
        let (leaves, births) = (tree.leaves(), self.births(tree)?);
        let lowest_undone = self.most_persistent(tree, &births)?;
        let mut undone = memory::zeros::<bool>(births.len())?;
        for (number, pair) in tree.merges.iter().enumerate() {
            let group = leaves + number;
            undone[group] = births[group] >= lowest_undone
                || self.significant[number]
                || pair.iter().any(|&child| undone[child as usize]);
        }
        clusters(&tree.merges, leaves, |number| !undone[leaves + number])
    }

    /// A group is born at the highest contrast inside it, and dies at that of its merge.
    fn births(&self, tree: &Tree) -> Result<Vec<f64>> {
        let mut births = memory::filled(tree.sizes.len(), FLOOR)?;
        for ((&[a, b], contrast), group) in
            tree.merges.iter().zip(&self.contrasts).zip(tree.leaves()..)
        {
            births[group] = contrast.max(births[a as usize]).max(births[b as usize]);
        }
        Ok(births)
    }

    /// The height of the level cut whose groups have the largest sum of size times lifetime.
    fn most_persistent(&self, tree: &Tree, births: &[f64]) -> Result<f64> {
        let lifetime = |size: f64| if size >= NEARLY_ALL * self.nodes { WHOLE } else { APART };
        let mut deaths = memory::tabulate(births.len(), |group| lifetime(tree.sizes[group]))?;

        for (pair, &contrast) in tree.merges.iter().zip(&self.contrasts) {
            pair.iter().for_each(|&child| deaths[child as usize] = contrast);
        }
        let persistence = |group: usize| tree.sizes[group] * (deaths[group] - births[group]);
        let mut gains = memory::with_capacity(tree.merges.len())?;
        for (number, &[a, b]) in tree.merges.iter().enumerate() {
            let group = tree.leaves() + number;
            if births[group] > FLOOR {
                let gain = persistence(a as usize) + persistence(b as usize) - persistence(group);
                let may_cut = self.holding[number] && self.contrasts[number] == births[group];
                gains.push((births[group], gain, may_cut));
            }
        }
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut total, mut best) = (0.0, (0.0, f64::INFINITY));
        for level in gains.chunk_by(|a, b| a.0 == b.0) {
            total += level.iter().map(|gain| gain.1).sum::<f64>();
            if total > best.0 && level.iter().any(|gain| gain.2) {
                best = (total, level[0].0);
            }
        }
        Ok(best.1)
    }
}
