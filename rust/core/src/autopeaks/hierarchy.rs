//! From basins to one tree, in which the default clusters are a level.

use super::Constants;
use super::basins::Basins;
use super::borders::Partition;
use super::components::{self, Links};
use super::density::Density;
use super::merging::{Merge, merge_all, sort_by_height};
use super::selection::{layers, levels, most_persistent};
use super::separation::{Criteria, SUPPORTED};
use super::summary::{Border, Group};
use super::tree::clusters;
use crate::graph::{NeighborGraph, Piles};
use crate::{Job, Result, memory};

pub(super) struct Hierarchy {
    /// By rising height.
    pub merges: Vec<Merge>,
    /// The number of merges below each layer, coarse to fine.
    pub layers: Vec<usize>,
    pub default_layer: usize,
    /// By basin: whether it lies in a component that is too small to be a cluster.
    pub is_stray: Vec<bool>,
    /// Whether each leaf is a cluster in the finest layer.
    pub ends_in_piles: bool,
}

impl Hierarchy {
    pub fn new(
        graph: &NeighborGraph,
        density: &Density,
        basins: &Basins,
        mut partition: Partition,
        constants: &Constants,
        job: &Job,
    ) -> Result<Self> {
        let leaves = partition.groups.len();
        let mass = partition.groups.iter().map(|group| group.mass).sum();
        let criteria = Criteria::new(graph, mass, density.dimension, constants);
        let height = |a: &Group, b: &Group, border: &Border| criteria.height(a, b, border);
        let mut merges = merge_all(&partition, height, |a, b, e| criteria.evidence(a, b, e), job)?;

        let component_of = clusters(leaves, merges.iter().map(|merge| merge.contact))?;
        let Links { is_stray, strays, borders } =
            components::link(graph, density, basins, &component_of, constants, job)?;
        // Strays weigh nothing, and join before all else so that no cut makes a cluster of one.
        let unseen = |contact| Merge { contact, height: 0.0, evidence: f64::NEG_INFINITY };
        for merge in merges.iter_mut().filter(|merge| is_stray[merge.contact[0] as usize]) {
            *merge = unseen(merge.contact);
        }
        merges.extend(strays.into_iter().map(unseen));
        let stray_count = merges.iter().filter(|merge| merge.height == 0.0).count();
        for (group, _) in partition.groups.iter_mut().zip(&is_stray).filter(|entry| *entry.1) {
            *group = Group::EMPTY;
        }
        let masses = memory::tabulate(leaves, |leaf| partition.groups[leaf].mass)?;

        // Joins the clusters that `merges` make by their separation alone, above the height `floor`.
        let complete = |merges: &mut Vec<Merge>, floor: f64| {
            let parts = clusters(leaves, merges.iter().map(|merge| merge.contact))?;
            let parts = partition.of_clusters(&parts, &borders, job)?;
            let height = |a: &Group, b: &Group, border: &Border| {
                floor + soft_positive(SUPPORTED + criteria.separation(a, b, border) - floor)
            };
            merges.extend(merge_all(&parts, height, |_, _, _| f64::INFINITY, job)?);
            sort_by_height(merges)
        };
        complete(&mut merges, SUPPORTED)?;

        let has_structure = merges.iter().any(|merge| merge.evidence > 0.0);
        // Ages level off, or the widest gaps would always hide the clusters between them.
        let age = |separation: f64| -(-separation / constants.lifetime).exp_m1();
        let below = match graph.piles {
            Piles::Few => Some(stray_count),
            _ if has_structure => most_persistent(&levels(&merges, &masses, age)?),
            Piles::Many => Some(stray_count),
            Piles::No => None,
        };
        merges.truncate(below.unwrap_or(leaves));
        merges.retain(|merge| merge.evidence <= criteria.certain());
        let default = merges.len();
        let floor = merges.last().map_or(SUPPORTED, |merge| merge.height.max(SUPPORTED));
        complete(&mut merges, floor)?;

        let ends_in_piles = graph.piles != Piles::No;
        let mut given = vec![default];
        given.extend((ends_in_piles && default > stray_count).then_some(stray_count));
        let layers = match has_structure {
            true => {
                // A finer layer goes no deeper than the lowest merge that is nearly evident.
                let deepest = merges
                    .iter()
                    .position(|merge| merge.evidence > -criteria.slack / 2.0)
                    .unwrap_or(0);
                let mut levels = levels(&merges, &masses, |separation| separation)?;
                levels.retain(|level| {
                    level.merges >= deepest.min(default) || given.contains(&level.merges)
                });
                layers(&levels, &given)
            }
            false => given,
        };
        let default_layer = layers.iter().filter(|&&below| below > default).count();
        Ok(Self { merges, layers, default_layer, is_stray, ends_in_piles })
    }

    /// The heights, each raised just above the last, so that every count has a level of its own.
    pub fn heights(&self) -> Result<Vec<f64>> {
        let mut heights = memory::tabulate(self.merges.len(), |t| self.merges[t].height)?;
        for t in 1..heights.len() {
            heights[t] = heights[t].max(heights[t - 1] + 1e-12);
        }
        Ok(heights)
    }
}

/// Close to `x` where that is large, and otherwise positive and still rising.
fn soft_positive(x: f64) -> f64 {
    if x > 1.0 { x } else { 1.0 / (2.0 - x) }
}
