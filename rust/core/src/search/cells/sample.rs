//! The exact neighbours of a few points, which set the effort and then check the result.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::layout::Layout;
use super::probe::Effort;
use crate::search::collect::{Hit, Nearest};
use crate::search::exact::Exact;
use crate::search::scan::Queries;
use crate::simd::*;
use crate::space::Chart;
use crate::{Job, Result, memory};

/// The points in a sample. Half as many are taken where distances are dear.
const SIZE: usize = 256;
/// See [`Effort::surplus`].
const SURPLUS: f64 = 1.06;
/// The recall that is promised.
pub(super) const RECALL: f64 = 0.97;
/// The fewest cells that a query may choose from, and the most before it may choose any.
const NEAR: usize = 32;
const FARTHEST: usize = 4096;

pub(super) struct Sample {
    pub positions: Vec<u32>,
    /// For each, its nearest others.
    pub neighbors: Vec<Vec<Hit>>,
}

impl Sample {
    pub fn new(exact: &Exact, k: usize, job: &Job) -> Result<Self> {
        let (n, size) = (exact.len(), if exact.vectors().is_some() { SIZE } else { SIZE / 2 });
        let drawn = rand::seq::index::sample(&mut Pcg64Mcg::seed_from_u64(0), n, size.min(n));
        let mut positions: Vec<u32> = drawn.iter().map(|index| exact.position[index]).collect();
        positions.sort_unstable();
        let mut lists = Nearest::for_each_of(&exact.index, &positions, k)?;
        exact.scan(
            "sample",
            Queries { space: exact, positions: &positions },
            None,
            &mut lists,
            job,
        )?;
        Ok(Self {
            positions,
            neighbors: lists.iter_mut().map(|list| list.sorted()[1..].to_vec()).collect(),
        })
    }

    /// The least effort that would reach the cells of all but the share `missed` of the neighbours.
    pub fn effort(
        &self,
        exact: &Exact,
        chart: &Chart,
        layout: &Layout,
        missed: f64,
        job: &Job,
    ) -> Result<Effort> {
        let needs =
            memory::tabulate(self.positions.len(), |i| self.needs(i, exact, chart, layout))?
                .concat();
        let mut homes: Vec<u32> = needs.iter().map(|need| need.home as u32).collect();
        homes.dedup();
        // The rank of each needed cell among those near its query's home.
        let ranked = layout.nearest_cells(chart, &homes, FARTHEST, job)?;
        let rank = |need: &Need| {
            let near = ranked.row(homes.partition_point(|&home| (home as usize) < need.home));
            near.iter().position(|&cell| cell as usize == need.cell).unwrap_or(layout.len())
        };
        let mut needs: Vec<_> = needs.iter().map(|need| (rank(need), need.reach)).collect();
        needs.sort_unstable_by_key(|need| std::cmp::Reverse(need.0));
        // A sixth of the misses may lie beyond the near cells, and the rest beyond the reach.
        let allowed = (missed * needs.len() as f64) as usize;
        let count =
            needs.get(allowed / 6).map_or(0, |need| need.0 + 1).max(NEAR).next_multiple_of(WIDE);
        let lost = needs.partition_point(|need| need.0 >= count);
        needs[lost..].sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        let reach = needs.get(allowed.max(lost)).map_or(0.0, |need| need.1);
        Ok(Effort { near: layout.all_nearest_cells(chart, count, job)?, reach, surplus: SURPLUS })
    }

    /// What it takes for one point of the sample to visit the cell of each of its neighbours.
    fn needs(&self, i: usize, exact: &Exact, chart: &Chart, layout: &Layout) -> Vec<Need> {
        let (hits, home, mut points) =
            (&self.neighbors[i], layout.cell_of(self.positions[i]), Vec::new());
        let Some(last) = hits.last() else { return Vec::new() };
        chart.load(&[self.positions[i], last.position], &mut points);
        let ((own, farthest), mut offset) =
            (points.split_at(chart.width), vec![Wide::default(); chart.width]);
        let mut square = |a: &[Wide], b: &[Wide]| vectorized!(simd => chart.offset(simd, a, b, &mut offset).0.reduce_sum());
        let radius = if chart.keeps_ranks {
            square(farthest, own).sqrt()
        } else {
            (last.distance / exact.magnitude()) as f32
        };
        let inside = square(own, layout.centre(home));
        let need = |hit: &Hit| {
            let cell = layout.cell_of(hit.position);
            let excess = square(own, layout.centre(cell)) - inside;
            Need { home, cell, reach: (excess / layout.spread(cell, home) / radius).max(0.0) }
        };
        hits.iter().map(need).collect()
    }
}

#[derive(Clone, Copy)]
struct Need {
    home: usize,
    cell: usize,
    reach: f32,
}
