//! Choosing centres, and handing their labels down the decision graph.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::decision::density_order;
use crate::error::require;
use crate::job::spans;
use crate::space::Tile;
use crate::{Job, NONE, Result, Space, memory};

/// The `count` points of largest density times delta, ties in density order.
///
/// A point identical to an earlier one is never chosen.
pub fn top_centers(
    density: &[f64],
    delta: &[f64],
    parent: &[u32],
    count: usize,
) -> Result<Vec<u32>> {
    let n = density.len();
    require!(delta.len() == n && parent.len() == n, "density, delta and parent differ in length");
    require!(count > 0, "n_clusters must be at least 1");
    let key = |&i: &u32| prominence(density, delta, i);
    let keep_best = |mut points: Vec<u32>| {
        if points.len() > count {
            points.select_nth_unstable_by_key(count, key);
            points.truncate(count);
        }
        points
    };
    memory::ensure::<u32>(2 * n as u128)?;
    let parts: Vec<_> = spans(n, 1 << 16).collect();
    let distinct = |&i: &usize| delta[i] > 0.0 || parent[i] == NONE;
    let best = parts
        .into_par_iter()
        .flat_map_iter(|part| keep_best(part.filter(distinct).map(|i| i as u32).collect()));
    let mut centers = keep_best(best.collect());
    require!(
        centers.len() == count,
        "n_clusters={count}, but the data has only {} distinct point(s)",
        centers.len()
    );
    centers.sort_unstable_by_key(key);
    Ok(centers)
}

/// Sorts by falling density times delta, and then in density order.
#[inline(always)]
fn prominence(density: &[f64], delta: &[f64], index: u32) -> (u64, u128) {
    let (density, delta) = (density[index as usize], delta[index as usize]);
    (!(density * delta).to_bits(), density_order(density, index))
}

/// The point of largest density times delta in each cluster, ranked as by [`top_centers`].
pub fn best_of_each(density: &[f64], delta: &[f64], labels: &[u32]) -> Result<Vec<u32>> {
    let n = density.len();
    require!(delta.len() == n && labels.len() == n, "density, delta and labels differ in length");
    let clusters = crate::label_count(labels);
    require!(clusters <= n, "labels holds an unknown cluster");
    let mut best = memory::filled(clusters, ((u64::MAX, u128::MAX), NONE))?;
    for (&label, index) in labels.iter().zip(0..).filter(|point| *point.0 != NONE) {
        let entry = (prominence(density, delta, index), index);
        if entry < best[label as usize] {
            best[label as usize] = entry;
        }
    }
    best.sort_unstable();
    Ok(best.into_iter().map(|entry| entry.1).filter(|&index| index != NONE).collect())
}

/// One label for each of `n` points: the centres' numbers, and [`NONE`] elsewhere.
pub(super) fn seed_labels(n: usize, centers: &[u32]) -> Result<Vec<u32>> {
    require!(!centers.is_empty(), "at least one centre is needed");
    let mut labels = memory::filled(n, NONE)?;
    for (label, &center) in centers.iter().enumerate() {
        require!(
            labels.get(center as usize) == Some(&NONE),
            "the centres must be different points"
        );
        labels[center as usize] = label as u32;
    }
    Ok(labels)
}

/// Gives each point that is not a centre its parent's label.
///
/// The densest point has no parent; if it is not a centre, it joins the nearest one.
pub fn follow_parents(
    space: &Space,
    parent: &[u32],
    centers: &[u32],
    job: &Job,
) -> Result<Vec<u32>> {
    let centers = space.positions_of(centers, "centers")?;
    // Paths are short hops in stored order, and leaps across memory in input order.
    let mut parent = space.by_position(parent, "parent")?;
    parent
        .par_iter_mut()
        .with_min_len(memory::GRAIN)
        .for_each(|p| *p = space.position.get(*p as usize).copied().unwrap_or(*p));
    let labels =
        hand_down(&parent, &centers, |orphan| nearest_center(space, orphan, &centers), job)?;
    space.by_index(|position| labels[position])
}

/// Like [`follow_parents`] without distances: a point with no parent joins the first centre.
pub fn follow_links(parent: &[u32], centers: &[u32], job: &Job) -> Result<Vec<u32>> {
    hand_down(parent, centers, |_| 0, job)
}

fn hand_down(
    parent: &[u32],
    centers: &[u32],
    adopt: impl Fn(u32) -> u32 + Sync,
    job: &Job,
) -> Result<Vec<u32>> {
    let n = parent.len();
    // Threads that race along one path write the same label.
    let labels: Vec<_> = seed_labels(n, centers)?.into_iter().map(AtomicU32::new).collect();
    job.share(
        spans(n, memory::GRAIN),
        || Ok(Vec::new()),
        |path, points| {
            for mut at in points {
                let label = loop {
                    match (labels[at].load(Relaxed), parent[at]) {
                        (NONE, NONE) => {
                            path.push(at);
                            break adopt(at as u32);
                        }
                        (NONE, next) => {
                            path.push(std::mem::replace(&mut at, next as usize));
                            require!(at < n && path.len() <= n, "the parents do not form a tree");
                        }
                        (label, _) => break label,
                    }
                };
                path.drain(..).for_each(|point| labels[point].store(label, Relaxed));
            }
            Ok(())
        },
    )?;
    Ok(labels.into_iter().map(AtomicU32::into_inner).collect())
}

fn nearest_center(space: &Space, from: u32, centers: &[u32]) -> u32 {
    let (mut label, mut best) = (0, (f64::INFINITY, 0));
    Tile::default().stream_from(space, from, centers, |_, distance| {
        if distance < best.0 {
            best = (distance, label);
        }
        label += 1;
    });
    best.1
}
