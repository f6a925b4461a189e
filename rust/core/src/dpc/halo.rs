//! The density at each cluster's border, below which its members are halo.

use crate::graph::Data;
use crate::search::{Collector, Hit, Priorities};
use crate::{Job, NONE, Result, memory};

/// Finds the densest point within the cutoff among those of a lower priority.
struct Densest<'a> {
    cutoff: f64,
    priority: u32,
    density: &'a [f64],
    densest: f64,
}

impl Collector for Densest<'_> {
    fn reach(&self) -> Hit {
        Hit::closer_than(self.cutoff)
    }

    fn offer(&mut self, hit: Hit) {
        self.densest = self.densest.max(self.density[hit.position as usize]);
    }

    fn limit(&self) -> u32 {
        self.priority
    }
}

/// For each cluster, the highest mean density of a member and a close point of another cluster.
pub(super) fn borders(
    data: &Data,
    density: &[f64],
    labels: &[u32],
    cutoff: f64,
    job: &Job,
) -> Result<Vec<f64>> {
    let (space, points) = (data.points()?, &data.copies.points);
    let density = &space.by_position(&points.by_item(density)?, "density")?;
    let labels = space.by_position(&points.by_item(labels)?, "labels")?;
    let all = memory::select(space.len(), |_| true)?;
    let mut borders = memory::filled(crate::label_count(&labels), f64::NEG_INFINITY)?;
    // Lower labels and then higher ones, so that a search skips the inside of its own cluster.
    for flip in [0, NONE >> 1] {
        let priorities =
            Priorities::new(space, memory::tabulate(all.len(), |p| labels[p] ^ flip)?)?;
        let densest = |p: usize| Densest {
            cutoff,
            priority: labels[p] ^ flip,
            density,
            densest: f64::NEG_INFINITY,
        };
        let mut found = memory::tabulate(all.len(), densest)?;
        space.search_from("halo", &all, Some(&priorities), &mut found, job)?;
        for (position, found) in found.iter().enumerate() {
            let border = &mut borders[labels[position] as usize];
            *border = border.max(density[position].midpoint(found.densest));
        }
    }
    Ok(borders)
}
