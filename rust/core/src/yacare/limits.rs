//! Labels for new points.

use crate::error::require;
use crate::graph::{Data, NewPoints};
use crate::space::Tile;
use crate::{Job, NONE, Result, memory};

/// For each cluster, how near a new point must be to join it. Empty if any may.
#[derive(Debug, Clone, Default)]
pub struct Limits {
    /// The longest distance from a point of its runs to the nearest other.
    pub gaps: Vec<f64>,
    /// The row of its runs' medoid.
    pub medoids: Vec<u32>,
    /// μ + βσ of its runs.
    pub reaches: Vec<f64>,
}

impl Limits {
    /// Gives each new point the label of the nearest row, if it is near enough to that cluster.
    pub fn predict(
        &self,
        data: &Data,
        labels: &[u32],
        new: &NewPoints,
        job: &Job,
    ) -> Result<Vec<u32>> {
        data.check_rows(labels.len())?;
        let medoids = data.points_of(&self.medoids, "the medoids")?;
        require!(
            self.gaps.len() == medoids.len() && self.reaches.len() == medoids.len(),
            "the limits differ in length"
        );
        let mut tile = Tile::default();
        let nearest = data.nearest_rows(new, job)?;
        let mut found = memory::with_capacity(nearest.len())?;
        for (point, (row, distance)) in nearest.into_iter().enumerate() {
            job.check()?;
            let (label, cluster) = (labels[row as usize], labels[row as usize] as usize);
            let joins = self.gaps.get(cluster).is_none_or(|&gap| distance <= gap)
                || data.distance(new, point, medoids[cluster], &mut tile) < self.reaches[cluster];
            found.push(if joins { label } else { NONE });
        }
        Ok(found)
    }
}
