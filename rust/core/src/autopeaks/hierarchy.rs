//! From basins to one tree, in which the default clusters are a level.

use super::basins::Basins;
use super::borders::Partition;
use super::components::{self, Links};
use super::constants::Constants;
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
        let floor = merges.last().map_or(SUPPORTED, |merge| merge.height.max(SUPPORTED));
        // A large diffuse state looks like background, so one layer keeps that as clusters.
        let with_background = merges.len();
        if graph.piles == Piles::No && merges.len() + 1 < leaves {
            let parts = clusters(leaves, merges.iter().map(|merge| merge.contact))?;
            let parts = partition.of_clusters(&parts, &[], job)?;
            let hosted = background(&parts, constants.noise_fall(density.dimension));
            merges.extend(hosted.map(|contact| Merge {
                contact,
                height: floor,
                evidence: f64::INFINITY,
            }));
        }
        let default = merges.len();
        complete(&mut merges, floor)?;

        let ends_in_piles = graph.piles != Piles::No;
        let mut given = vec![default];
        given.extend((with_background < default).then_some(with_background));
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

/// For each cluster that is only the background of others, its contact with the largest of those.
///
/// Background lies between several clusters that are denser by `fall` and together twice its
/// mass, and has no valley of its own to part it from them.
fn background(clusters: &Partition, fall: f64) -> impl Iterator<Item = [u32; 2]> {
    clusters.groups.iter().zip(0..).filter_map(move |(own, number)| {
        let other = |border: &Border| &clusters.groups[border.other as usize];
        let borders = clusters.borders.of(number).iter();
        let dense = borders.filter(|border| other(border).fine() - own.fine() > fall);
        let is_background = dense.clone().count() > 1
            && dense.clone().map(|border| other(border).mass).sum::<f64>() >= 2.0 * own.mass
            && dense.clone().any(|border| own.peak - border.saddle < 1.0);
        let host = dense.max_by(|a, b| other(a).mass.total_cmp(&other(b).mass))?;
        is_background.then_some(host.contact)
    })
}

/// Close to `x` where that is large, and otherwise positive and still rising.
fn soft_positive(x: f64) -> f64 {
    if x > 1.0 { x } else { 1.0 / (2.0 - x) }
}
