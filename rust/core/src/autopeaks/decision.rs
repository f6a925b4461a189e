//! AutoPeaks' density as a decision graph.

use crate::decision::{Peaks, density_order};
use crate::graph::Data;
use crate::{Job, NONE, Result, memory};

/// `density` is by row.
pub(super) fn peaks(data: &Data, density: &[f64], job: &Job) -> Result<Peaks> {
    data.check_rows(density.len())?;
    let of_point = data.copies.points.by_item(density)?;
    let of_points = match data.points() {
        Ok(space) => Peaks::new(space, &space.by_position(&of_point, "density")?, job)?,
        Err(_) => listed(data, &of_point, job)?,
    };
    Ok(Peaks { density: memory::copy(density)?, ..of_points.of_copies(&data.copies)? })
}

/// A sparse graph shows only listed parents. Without one, delta is the longest edge.
fn listed(data: &Data, density: &[f64], job: &Job) -> Result<Peaks> {
    let (lists, n) = (data.lists(0, job)?, density.len());
    let key = |point: u32| density_order(density[point as usize], point);
    let longest =
        lists.distances.iter().copied().filter(|d| d.is_finite()).fold(f64::MIN_POSITIVE, f64::max);
    let links = memory::tabulate(n, |point| {
        let mut edges =
            lists.of(point).iter().copied().zip(lists.distances_of(point).iter().copied());
        edges.find(|edge| key(edge.0) < key(point as u32)).unwrap_or((NONE, longest))
    })?;
    Ok(Peaks {
        density: memory::copy(density)?,
        delta: memory::tabulate(n, |point| links[point].1)?,
        parent: memory::tabulate(n, |point| links[point].0)?,
    })
}
