//! Points that took no part in a fit, and searches on their behalf.

use std::sync::Arc;

use super::data::{Data, Distances};
use crate::error::require;
use crate::job::{no_scratch, spans};
use crate::search::{Closest, Collector, Hit, Queries};
use crate::space::{Number, Tile, typed};
use crate::{Csr, Job, NONE, Result, Rows, Space, Values, memory};

/// Points to compare with the rows of one [`Data`].
pub struct NewPoints<'a>(Kind<'a>);

enum Kind<'a> {
    Measured(Space<'a>),
    /// Each one's distances to all rows, and the number of those.
    Distances(Values<'a>, usize),
    /// The points that each lists, with their distances.
    Listed(Arc<Rows<(u32, f64)>>),
}

impl NewPoints<'_> {
    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            Kind::Measured(space) => space.len(),
            Kind::Distances(values, rows) => values.len() / rows,
            Kind::Listed(entries) => entries.len(),
        }
    }
}

impl<'a> Data<'a> {
    /// New rows like ours or, if we have only distances, each one's distances to all our rows.
    pub fn new_points<'b>(&self, values: Values<'b>, job: &Job) -> Result<NewPoints<'b>> {
        if let Some(points) = self.points().ok().filter(|points| !points.is_matrix()) {
            return Ok(NewPoints(Kind::Measured(
                points.arrange_queries(points.like(values, job)?, job)?,
            )));
        }
        let (len, n) = (values.len(), self.rows());
        require!(
            len > 0 && len.is_multiple_of(n),
            "{len} values do not make rows of {n} distances"
        );
        typed!(values, values => check_distances(values, n, job))?;
        Ok(NewPoints(Kind::Distances(values, n)))
    }

    /// New sparse rows like ours or, if we have only distances, their distances to some of ours.
    pub fn new_sparse_points(&self, graph: Csr, job: &Job) -> Result<NewPoints<'static>> {
        if let Some(points) = self.points().ok().filter(|points| !points.is_matrix()) {
            return Ok(NewPoints(Kind::Measured(points.like_sparse(graph, job)?)));
        }
        let rows = memory::select(graph.check(Some(self.rows()))?, |_| true)?;
        let entries = graph.entries(&rows, &self.copies)?;
        let lone = (0..entries.len()).find(|&row| entries.row(row).is_empty());
        require!(lone.is_none(), "row {} of the sparse graph has no neighbours", lone.unwrap_or(0));
        Ok(NewPoints(Kind::Listed(Arc::new(entries))))
    }

    /// The rows of weight zero that are a copy of no other, if there are any.
    pub(crate) fn absent(&self) -> Option<NewPoints<'a>> {
        match &self.distances {
            Distances::Measured(_, absent) => absent.clone().map(Kind::Measured),
            Distances::Listed(_, absent) => {
                (!absent.is_empty()).then(|| Kind::Listed(absent.clone()))
            }
        }
        .map(NewPoints)
    }

    /// Offers our distinct points to a collector for each new point, and returns its `answer`.
    pub(crate) fn search<C: Collector + Sync, T: Copy + Send + Sync>(
        &self,
        new: &NewPoints,
        collector: impl Fn() -> C + Sync,
        answer: impl Fn(&C) -> T + Sync,
        job: &Job,
    ) -> Result<Vec<T>> {
        let offer = |collector: &mut C, (point, distance): (u32, f64)| {
            let hit = Hit {
                distance: if distance > 0.0 { distance } else { 0.0 },
                index: point,
                position: point,
            };
            if hit.rank() < collector.reach().rank() {
                collector.offer(hit);
            }
        };
        let mut answers = memory::with_capacity(new.len())?;
        for batch in spans(new.len(), (self.rows() / 4).max(1 << 15)) {
            let mut collectors = memory::tabulate(batch.len(), |_| collector())?;
            let tasks = collectors.iter_mut().zip(batch.clone());
            match &new.0 {
                Kind::Measured(space) => {
                    let positions = &batch.map(|position| position as u32).collect::<Vec<_>>();
                    self.points()?.search(
                        "predicting",
                        Queries { space, positions },
                        None,
                        &mut collectors,
                        job,
                    )
                }
                Kind::Distances(..) => job.share(tasks, no_scratch, |(), (collector, row)| {
                    let points = 0..self.copies.len() as u32;
                    points.for_each(|point| {
                        offer(collector, (point, self.stored_distance(new, row, point)))
                    });
                    Ok(())
                }),
                Kind::Listed(entries) => {
                    tasks.for_each(|(collector, row)| {
                        entries.row(row).iter().for_each(|&entry| offer(collector, entry))
                    });
                    job.check()
                }
            }?;
            answers.append(&mut memory::tabulate(collectors.len(), |i| answer(&collectors[i]))?);
        }
        match &new.0 {
            Kind::Measured(space) => memory::gather(&answers, &space.position),
            Kind::Distances(..) | Kind::Listed(_) => Ok(answers),
        }
    }

    /// For each new point, the first row of the nearest point, and its distance.
    pub(crate) fn nearest_rows(&self, new: &NewPoints, job: &Job) -> Result<Vec<(u32, f64)>> {
        let row = |found: &Closest| (self.copies.points.row(found.best.index), found.best.distance);
        let nearest = self.search(new, || Closest::below(1), row, job)?;
        require_measured(nearest.iter().map(|found| found.1))?;
        Ok(nearest)
    }

    /// For each new point, the label of the nearest row.
    pub fn nearest_labels(&self, labels: &[u32], new: &NewPoints, job: &Job) -> Result<Vec<u32>> {
        self.check_rows(labels.len())?;
        let nearest = self.nearest_rows(new, job)?;
        memory::tabulate(nearest.len(), |i| {
            labels.get(nearest[i].0 as usize).copied().unwrap_or(NONE)
        })
    }

    /// The distance between one new point and one of ours; infinite if it is not known.
    pub(crate) fn distance(&self, new: &NewPoints, row: usize, point: u32, tile: &mut Tile) -> f64 {
        let (Kind::Measured(space), Ok(points)) = (&new.0, self.points()) else {
            return self.stored_distance(new, row, point);
        };
        tile.one_to_few((space, space.position[row]), points, &[points.position[point as usize]])[0]
    }

    #[inline]
    fn stored_distance(&self, new: &NewPoints, row: usize, point: u32) -> f64 {
        match &new.0 {
            Kind::Distances(values, n) => {
                typed!(values, values => values[row * n + self.copies.points.row(point) as usize].wide())
            }
            Kind::Listed(entries) => entries
                .row(row)
                .iter()
                .find(|entry| entry.0 == point)
                .map_or(f64::INFINITY, |entry| entry.1),
            Kind::Measured(_) => f64::INFINITY,
        }
    }
}

/// Refuses new points whose nearest distance has overflowed.
pub(crate) fn require_measured(mut nearest: impl Iterator<Item = f64>) -> Result<()> {
    let lost = nearest.position(|distance| !distance.is_finite());
    require!(
        lost.is_none(),
        "row {} is too far from the fitted points to measure",
        lost.unwrap_or(0)
    );
    Ok(())
}

/// Infinity may stand for a long distance, but not for a whole row.
fn check_distances<T: Number>(values: &[T], n: usize, job: &Job) -> Result<()> {
    for (row, distances) in values.chunks(n).enumerate() {
        job.check()?;
        let distances = distances.iter().map(|&value| value.wide());
        let Some(largest) = distances.clone().filter(|d| d.is_finite()).reduce(f64::max) else {
            let first = values[row * n].wide();
            return Err(crate::Error::Invalid(format!(
                "X holds {first} at row {row}, column 0: not a distance"
            )));
        };
        if let Some((column, flaw)) =
            distances.enumerate().find(|(_, d)| d.is_nan() || *d < -1e-6 * largest)
        {
            require!(false, "X holds {flaw} at row {row}, column {column}: not a distance");
        }
    }
    Ok(())
}
