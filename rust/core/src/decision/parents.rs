//! Handing the centres' labels down the decision graph.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::error::require;
use crate::graph::Data;
use crate::job::spans;
use crate::space::Tile;
use crate::{Job, NONE, Result, Space, memory};

/// One label for each of `n` points: the centres' numbers, and [`NONE`] elsewhere.
pub(crate) fn seed_labels(n: usize, centers: &[u32]) -> Result<Vec<u32>> {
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
pub(crate) fn follow_parents(
    data: &Data,
    parent: &[u32],
    centers: &[u32],
    job: &Job,
) -> Result<Vec<u32>> {
    let (space, points) = (data.points()?, &data.copies.points);
    let centers = space.positions_of(&data.points_of(centers, "centers")?, "centers")?;
    // Paths are short hops in stored order, and leaps across memory in input order.
    let parent = memory::tabulate(space.len(), |position| {
        match parent[points.row(space.index[position]) as usize] {
            row if (row as usize) < parent.len() => space.position[points.item(row as usize)],
            none => none,
        }
    })?;
    let labels =
        hand_down(&parent, &centers, |orphan| nearest_center(space, orphan, &centers), job)?;
    points.by_row(space.by_index(|position| labels[position])?)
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
