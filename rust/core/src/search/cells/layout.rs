//! The cells: their centres, their points, and which are near which.

use super::split::{Scratch, divide};
use crate::job::no_scratch;
use crate::search::collect::Nearest;
use crate::search::exact::{Backend, Exact};
use crate::search::scan::Queries;
use crate::simd::Wide;
use crate::space::Chart;
use crate::{Job, Result, Rows, Space, Values, memory};

/// The cells among which a point may move while they are refined.
const RIVALS: usize = 32;
/// From each of these numbers of points on, rounder cells repay another round of k-means.
const REFINED_FROM: [usize; 2] = [200_000, 800_000];

pub(super) struct Layout {
    /// In the chart, end to end.
    centres: Vec<Wide>,
    width: usize,
    /// The root-mean-square distance of each cell's points from its centre.
    spreads: Vec<f32>,
    /// Each cell's first position, and then the end of the last.
    starts: Vec<usize>,
}

impl Layout {
    /// Cells of about `size` points, and the order in which they hold the positions.
    pub fn new(chart: &Chart, n: usize, size: usize, job: &Job) -> Result<(Self, Vec<u32>)> {
        let (all, width, mut origin) = (memory::select(n, |_| true)?, chart.width, Vec::new());
        memory::ensure::<[Wide; 3]>((n / size * width + 8 * n / 64) as u128)?;
        chart.load(&all[..1], &mut origin);
        Scratch::default().centre_on(
            chart,
            &all.iter().copied().step_by(n.div_ceil(256)).collect::<Vec<_>>(),
            &mut origin,
        );
        job.begin("cells", n);
        let (members, centres): (Vec<_>, Vec<_>) =
            divide(chart, &all, origin, size, 0, job)?.into_iter().unzip();
        let starts = Rows::<()>::zeroed(members.iter().map(Vec::len))?.starts;
        let (mut layout, mut order) = (
            Self { centres: centres.concat(), width, spreads: Vec::new(), starts },
            members.concat(),
        );
        drop((all, members, centres));
        order = layout.reassign(chart, &order, job)?;
        for _ in REFINED_FROM.iter().filter(|&&least| n >= least) {
            let (starts, tasks) =
                (&layout.starts, layout.centres.chunks_exact_mut(width).enumerate());
            job.for_each(
                "cells",
                tasks,
                || Ok(Scratch::default()),
                |scratch, (cell, centre)| {
                    scratch.centre_on(chart, &order[starts[cell]..starts[cell + 1]], centre);
                    Ok(())
                },
            )?;
            order = layout.reassign(chart, &order, job)?;
        }
        Ok((layout, order))
    }

    /// Moves each point to the nearest centre among those near its own. Empty cells go.
    fn reassign(&mut self, chart: &Chart, order: &[u32], job: &Job) -> Result<Vec<u32>> {
        let near = self.all_nearest_cells(chart, RIVALS, job)?;
        let mut homes =
            Rows::<(u32, f32)>::zeroed((0..self.len()).map(|cell| self.span(cell).len()))?;
        job.for_each(
            "cells",
            homes.rows_mut().enumerate(),
            || Ok(Scratch::default()),
            |scratch, (cell, out)| {
                let rivals = near.row(cell).iter().map(|&other| self.centre(other as usize));
                scratch.assign(chart, &order[self.span(cell)], (self.centre(cell), rivals), out);
                out.iter_mut().for_each(|home| home.0 = near.row(cell)[home.0 as usize]);
                Ok(())
            },
        )?;
        let members = Rows::reverse(
            order.len(),
            self.len(),
            |i| std::slice::from_ref(&homes.items[i].0),
            job,
        )?;
        let filled = (0..self.len()).filter(|&cell| !members.row(cell).is_empty());
        let spread = |cell: usize| {
            let squares = members.row(cell).iter().map(|&i| homes.items[i as usize].1.max(0.0));
            (squares.sum::<f32>() / members.row(cell).len() as f32).sqrt()
        };
        self.spreads = filled.clone().map(spread).collect();
        self.centres = filled.flat_map(|cell| self.centre(cell)).copied().collect();
        self.starts = members.starts;
        self.starts.dedup();
        memory::gather(order, &members.items)
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn centre(&self, cell: usize) -> &[Wide] {
        &self.centres[cell * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn span(&self, cell: usize) -> std::ops::Range<usize> {
        self.starts[cell]..self.starts[cell + 1]
    }

    /// The length by which a query's excess squared distance to a cell is divided. A wide cell can
    /// hold its neighbours from farther away, and no cell counts as far narrower than its home.
    #[inline(always)]
    pub fn spread(&self, cell: usize, home: usize) -> f32 {
        self.spreads[cell].max(self.spreads[home] / 2.0).max(f32::MIN_POSITIVE)
    }

    pub fn cell_of(&self, position: u32) -> usize {
        self.starts.partition_point(|&start| start <= position as usize) - 1
    }

    /// Calls `work` with the centres, ready for a search.
    pub fn with_centres<T>(
        &self,
        chart: &Chart,
        job: &Job,
        work: impl FnOnce(&Exact) -> Result<T>,
    ) -> Result<T> {
        let (rows, dim, metric) = chart.rows(&self.centres);
        work(&Exact::new(
            Space::from_points(Values::F32(&rows), dim, metric, job)?,
            Backend::Screen,
        ))
    }

    /// For each of the `cells`, which rise, itself and its nearest others, `count` in all.
    pub fn nearest_cells(
        &self,
        chart: &Chart,
        cells: &[u32],
        count: usize,
        job: &Job,
    ) -> Result<Rows<u32>> {
        let count = count.min(self.len());
        let mut near = Rows::<u32>::zeroed(cells.iter().map(|_| count))?;
        self.with_centres(chart, job, |centres| {
            let batch = ((1 << 18) / count).max(256);
            for (positions, out) in cells.chunks(batch).zip(near.items.chunks_mut(batch * count)) {
                let mut lists = Nearest::for_each_of(&centres.index, positions, count)?;
                centres.scan(
                    "cells",
                    Queries { space: centres, positions },
                    None,
                    &mut lists,
                    job,
                )?;
                job.share(out.chunks_mut(count).zip(&mut lists), no_scratch, |(), (row, list)| {
                    row.iter_mut().zip(list.sorted()).for_each(|(cell, hit)| *cell = hit.index);
                    Ok(())
                })?;
            }
            Ok(())
        })?;
        Ok(near)
    }

    /// The same for all cells.
    pub fn all_nearest_cells(&self, chart: &Chart, count: usize, job: &Job) -> Result<Rows<u32>> {
        self.nearest_cells(chart, &memory::select(self.len(), |_| true)?, count, job)
    }
}
