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
    let key = |&i: &u32| {
        let (density, delta) = (density[i as usize], delta[i as usize]);
        (!(density * delta).to_bits(), density_order(density, i))
    };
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

/// One label per position: the centres' numbers, and [`NONE`] elsewhere. Also their positions.
pub(super) fn seed_labels(space: &Space, centers: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
    require!(!centers.is_empty(), "at least one centre is needed");
    let positions = space.positions_of(centers, "centers")?;
    let mut labels = memory::filled(space.len(), NONE)?;
    for (label, &position) in positions.iter().enumerate() {
        let before = std::mem::replace(&mut labels[position as usize], label as u32);
        require!(before == NONE, "centers holds {} twice", centers[label]);
    }
    Ok((labels, positions))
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
    let n = space.len();
    let (seeds, centers) = seed_labels(space, centers)?;
    let mut parent = space.by_position(parent, "parent")?;
    require!(
        parent.iter().all(|&p| p == NONE || (p as usize) < n),
        "parent holds an unknown point"
    );
    parent
        .par_iter_mut()
        .with_min_len(memory::GRAIN)
        .filter(|p| **p != NONE)
        .for_each(|p| *p = space.position[*p as usize]);
    // Threads that race along one path write the same label.
    let labels: Vec<AtomicU32> = seeds.into_iter().map(AtomicU32::new).collect();
    job.share(
        spans(n, memory::GRAIN),
        || Ok(Vec::new()),
        |path, positions| {
            for mut at in positions {
                let label = loop {
                    match (labels[at].load(Relaxed), parent[at]) {
                        (NONE, NONE) => {
                            path.push(at);
                            break nearest_center(space, at as u32, &centers);
                        }
                        (NONE, next) => {
                            path.push(std::mem::replace(&mut at, next as usize));
                            require!(path.len() <= n, "the parents form a cycle");
                        }
                        (label, _) => break label,
                    }
                };
                path.drain(..).for_each(|position| labels[position].store(label, Relaxed));
            }
            Ok(())
        },
    )?;
    space.by_index(|position| labels[position].load(Relaxed))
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
