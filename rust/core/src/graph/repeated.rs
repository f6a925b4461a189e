//! The rows themselves, for a definition in which copies fill the neighbour lists.

use std::sync::Arc;

use super::copies::RowMap;
use super::data::Data;
use crate::job::spans;
use crate::search::{Neighbors, Searcher};
use crate::{Job, Result, memory};

/// The first few rows of each point. The last of them stands for all later ones.
#[derive(Clone)]
pub(crate) struct Repeated<'a> {
    /// Its indices are the items of `rows`.
    pub searcher: Searcher<'a>,
    pub rows: Arc<RowMap>,
    /// By position, the number of rows that each stands for; empty if that does not count.
    pub weights: Arc<Vec<u32>>,
}

impl<'a> Repeated<'a> {
    /// One row of each point, which counts once.
    pub fn distinct(data: &Data<'a>) -> Result<Self> {
        let (searcher, rows) = (data.unweighted_points()?.clone(), data.copies.points.clone());
        Ok(Self { searcher, rows: Arc::new(rows), weights: Arc::default() })
    }

    /// Up to `most` rows of each point, with their lists of `k` found already.
    pub fn new(data: &Data<'a>, most: usize, k: usize, job: &Job) -> Result<Self> {
        let (points, copies) = (data.unweighted_points()?, &data.copies);
        if copies.points.is_identity() {
            return Self::distinct(data);
        }
        let members = copies.members(job)?;
        let kept = |point: usize| &members.row(point)[..most.min(members.row(point).len())];
        let last = |row: usize| *kept(copies.points.item(row)).last().expect("a point has a row");
        let rows = memory::select(copies.rows, |row| row as u32 <= last(row))?;
        let mut item_of = memory::zeros::<u32>(copies.rows)?;
        rows.iter().zip(0..).for_each(|(&row, item)| item_of[row as usize] = item);
        let item_of =
            memory::tabulate(copies.rows, |row| item_of[last(row).min(row as u32) as usize])?;
        let point_of = data.points_of(&rows, "the rows")?;
        let space = points.in_space(points.subset(&point_of, job)?, job)?;
        let position = |row: usize| space.position[item_of[row] as usize];
        let mut weights = memory::zeros::<u32>(rows.len())?;
        (0..copies.rows).for_each(|row| weights[position(row) as usize] += 1);

        // The nearest `k` rows are all rows of the nearest `k` points.
        let (near, k) = (points.neighbors(k, job)?, k.min(rows.len()));
        let mut lists = Neighbors::padded(rows.len(), k)?;
        let parts = lists.positions.chunks_mut(256 * k).zip(lists.distances.chunks_mut(256 * k));
        let tasks = parts.zip(spans(rows.len(), 256));
        job.share(
            tasks,
            || Ok(Vec::new()),
            |entries, ((targets, lengths), span)| {
                for ((targets, lengths), own) in
                    targets.chunks_mut(k).zip(lengths.chunks_mut(k)).zip(span)
                {
                    let item = space.index[own] as usize;
                    let at = points.position[point_of[item] as usize] as usize;
                    entries.clear();
                    for (&other, &distance) in near.of(at).iter().zip(near.distances_of(at)) {
                        if entries.len() >= k
                            && entries.last().is_some_and(|&(last, _)| last < distance.to_bits())
                        {
                            break;
                        }
                        let others = kept(points.index[other as usize] as usize).iter().take(k);
                        entries.extend(
                            others
                                .filter(|&&row| row != rows[item])
                                .map(|&row| (distance.to_bits(), row)),
                        );
                    }
                    entries.sort_unstable();
                    lengths[0] = 0.0;
                    for (slot, &(distance, row)) in (1..k).zip(entries.iter()) {
                        (targets[slot], lengths[slot]) =
                            (position(row as usize), f64::from_bits(distance));
                    }
                }
                Ok(())
            },
        )?;
        *space.kept_lists() = Some(Arc::new(lists));
        Ok(Self {
            searcher: space,
            rows: Arc::new(RowMap { item_of, rows }),
            weights: Arc::new(weights),
        })
    }

    /// Gives up the borrow of the input.
    pub fn detach(&self) -> Repeated<'static> {
        Repeated {
            searcher: self.searcher.detach(),
            rows: self.rows.clone(),
            weights: self.weights.clone(),
        }
    }

    /// Renews it, from the data that this was made of.
    pub fn attach<'b>(&self, data: &Data<'b>) -> Result<Repeated<'b>> {
        Ok(Repeated { searcher: self.searcher.attach(data.points()?.input())?, ..self.detach() })
    }
}
