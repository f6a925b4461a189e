//! The candidates of a block of queries: the best points of their own cell and of those close by.

use super::codes::{Coder, Codes, lines_for};
use super::layout::Layout;
use super::product::Line;
use super::split::Scratch;
use crate::search::tree::Priorities;
use crate::simd::*;
use crate::space::{Chart, Tile};
use crate::{Job, NONE, Result, Rows, Space, memory};

/// How hard a search tries.
pub(super) struct Effort {
    /// For each cell, those that its queries may visit, itself first.
    pub near: Rows<u32>,
    /// A query visits a cell if its excess is within this multiple of its last candidate's distance.
    pub reach: f32,
    /// Candidates for each neighbour that is wanted, since their scores are rounded.
    pub surplus: f64,
}

impl Effort {
    pub fn candidates(&self, wanted: usize) -> usize {
        (wanted as f64 * self.surplus).ceil() as usize + 1
    }
}

/// The searched points, ready for some cells to be visited.
pub(super) struct Targets<'a> {
    space: &'a Space<'a>,
    chart: &'a Chart<'a>,
    layout: &'a Layout,
    effort: &'a Effort,
    /// By cell; empty if it is not needed, or if distances must be measured in full.
    codes: Rows<Line>,
}

/// Queries with the same home cell.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub space: &'a Space<'a>,
    pub chart: &'a Chart<'a>,
    pub positions: &'a [u32],
    pub home: usize,
    /// The points' priorities and each query's limit, if it sees only some.
    pub filter: Option<(&'a Priorities, &'a [u32])>,
}

#[derive(Default)]
pub(super) struct Probe {
    scratch: Scratch,
    coder: Coder,
    tile: Tile,
    /// For each cell in reach and each query, its *excess*: how much more its squared distance to
    /// that centre is than to its own, over the cell's spread.
    excesses: Vec<Wide>,
    lists: Lists,
    visitors: Vec<u32>,
    scores: Vec<Wide>,
}

/// Each query's best candidates so far.
#[derive(Default)]
struct Lists {
    /// Sorted. A key is a score with a position in its low bits.
    keys: Vec<Lanes>,
    /// The vectors in one list, and the entries that count.
    stride: usize,
    length: usize,
    /// The score of each query's last candidate.
    bounds: Vec<Wide>,
}

impl Lists {
    /// Takes the scores of the points from `first` on.
    #[inline(always)]
    fn take<S: Simd>(
        &mut self,
        simd: S,
        query: usize,
        first: usize,
        scores: &[Wide],
        sees: impl Fn(u32) -> bool,
    ) {
        let list = &mut self.keys[query * self.stride..][..self.stride];
        let (bound, last) = (&mut self.bounds[query / WIDE].0[query % WIDE], self.length - 1);
        for (part, scores) in scores.chunks(4).enumerate() {
            let mut better = 0;
            for (i, scores) in scores.iter().enumerate() {
                better |= scores.load(simd).simd_lt(*bound).to_bitmask() << (i * WIDE);
            }
            for place in set_bits(better) {
                let position = (first + 4 * WIDE * part + place) as u32;
                if !sees(position) {
                    continue;
                }
                let score = scores[place / WIDE].0[place % WIDE].max(f32::MIN_POSITIVE);
                let key = Vector::splat(
                    simd,
                    f64::from_bits(u64::from(score.to_bits()) << 32 | u64::from(position)),
                );
                let mut before = Vector::splat(simd, 0.0);
                for slot in list.iter_mut() {
                    let own = slot.load(simd);
                    *slot = Lanes::of(before.slide::<{ LANES - 1 }>(own).max(own.min(key)));
                    before = own;
                }
            }
            *bound = f32::from_bits((list[last / LANES].0[last % LANES].to_bits() >> 32) as u32);
        }
    }
}

/// Lets a closure carry an attribute.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// The key of an empty place.
const VACANT: f64 = f64::from_bits((f32::INFINITY.to_bits() as u64) << 32 | NONE as u64);

impl<'a> Targets<'a> {
    /// Prepares the cells that queries from these `homes` may visit.
    pub fn new(
        (space, chart): (&'a Space, &'a Chart),
        (layout, effort): (&'a Layout, &'a Effort),
        homes: impl Iterator<Item = usize>,
        job: &Job,
    ) -> Result<Self> {
        let mut is_needed = memory::zeros::<bool>(layout.len())?;
        homes
            .flat_map(|home| effort.near.row(home))
            .for_each(|&cell| is_needed[cell as usize] = chart.keeps_ranks);
        let size = |cell: usize| {
            if is_needed[cell] { lines_for(chart, layout.span(cell).len()) } else { 0 }
        };
        let mut codes = Rows::zeroed((0..layout.len()).map(size))?;
        job.for_each(
            "cells",
            codes.rows_mut().enumerate(),
            || Ok(Scratch::default()),
            |scratch, (cell, lines)| {
                if !lines.is_empty() {
                    memory::ensure::<Wide>((layout.span(cell).len() * chart.width) as u128)?;
                    chart.load(
                        &layout.span(cell).map(|position| position as u32).collect::<Vec<_>>(),
                        &mut scratch.points,
                    );
                    scratch.coder.encode(
                        chart,
                        scratch.points.chunks_exact(chart.width),
                        layout.centre(cell),
                        lines,
                    );
                }
                Ok(())
            },
        )?;
        Ok(Self { space, chart, layout, effort, codes })
    }

    /// Fills a row of `out` for each query with its candidates, and then with [`NONE`]. A query is
    /// not its own candidate. Returns the number of pairs that were compared.
    pub fn candidates(
        &self,
        block: Block,
        probe: &mut Probe,
        out: &mut [u32],
        job: &Job,
    ) -> Result<usize> {
        let (count, near) = (block.positions.len(), self.effort.near.row(block.home));
        let (length, groups) = (out.len() / count, count.div_ceil(WIDE));
        let lists = &mut probe.lists;
        (lists.length, lists.stride) = (length, length.div_ceil(LANES));
        lists.keys.clear();
        lists.keys.resize(count * lists.stride, Lanes([VACANT; LANES]));
        lists.bounds.clear();
        lists.bounds.resize(groups, Wide([f32::INFINITY; WIDE]));
        memory::lengthen(&mut probe.excesses, near.len() * groups)?;
        self.measure_excesses(block, probe);

        // Each visit loads the codes of the next, so that is chosen one visit early.
        let (mut pairs, mut next) = (0, Some(0));
        while let Some(place) = next {
            job.check()?;
            let Probe { excesses, lists, visitors, .. } = probe;
            visitors.clear();
            vectorized!(simd => {
                let wanting = inlined(#[inline(always)] |place: usize, group: usize| {
                    let reach = lists.bounds[group].load(simd).sqrt() * self.effort.reach;
                    let real = (1 << (count - group * WIDE).min(WIDE)) - 1;
                    !excesses[place * groups + group].load(simd).simd_gt(reach).to_bitmask() & real
                });
                for group in 0..groups {
                    visitors.extend(set_bits(wanting(place, group)).map(|lane| (group * WIDE + lane) as u32));
                }
                next = None;
                'cells: for later in place + 1..near.len() {
                    for group in 0..groups {
                        if wanting(later, group) != 0 {
                            next = Some(later);
                            break 'cells;
                        }
                    }
                }
            });
            if !visitors.is_empty() {
                pairs += visitors.len() * self.layout.span(near[place] as usize).len();
                let ahead = next.map_or(&[][..], |later| self.codes.row(near[later] as usize));
                self.visit(block, near[place] as usize, ahead, probe);
            }
        }
        for (out, keys) in
            out.chunks_exact_mut(length).zip(probe.lists.keys.chunks_exact(probe.lists.stride))
        {
            out.iter_mut()
                .zip(bytemuck::cast_slice::<_, u64>(keys))
                .for_each(|(out, &key)| *out = key as u32);
        }
        Ok(pairs)
    }

    /// Loads the queries, and finds each one's excess for each near cell.
    fn measure_excesses(
        &self,
        block: Block,
        Probe { scratch, coder, excesses, visitors, .. }: &mut Probe,
    ) {
        let (near, home) = (self.effort.near.row(block.home), self.layout.centre(block.home));
        block.chart.load(block.positions, &mut scratch.points);
        scratch.encode(
            self.chart,
            near.iter().map(|&cell| self.layout.centre(cell as usize)),
            home,
        );
        let (codes, columns) =
            (Codes::new(self.chart, &scratch.lines), block.positions.len().next_multiple_of(WIDE));
        let excesses: &mut [f32] = bytemuck::cast_slice_mut(excesses);
        let scales: Vec<f32> = near
            .iter()
            .map(|&cell| self.layout.spread(cell as usize, block.home).recip())
            .collect();
        visitors.clear();
        visitors.extend(0..block.positions.len() as u32);
        vectorized!(simd => coder.compare(
            simd,
            (self.chart, &scratch.points),
            visitors,
            (home, codes),
            #[inline(always)]
            |query, own, scores| {
                for (place, score) in bytemuck::cast_slice::<_, f32>(scores)[..near.len()].iter().enumerate() {
                    excesses[place * columns + query] = (score - own) * scales[place];
                }
                excesses[query] = 0.0;
            },
        ));
    }

    /// Compares the `visitors` with the points of one cell.
    fn visit(&self, block: Block, cell: usize, ahead: &[Line], probe: &mut Probe) {
        let Probe { scratch, coder, tile, lists, visitors, scores, .. } = probe;
        let (span, is_ours) = (self.layout.span(cell), self.space.is(block.space));
        let sees = |query: usize, position: u32| {
            let is_visible = block
                .filter
                .is_none_or(|(priorities, limits)| priorities.of(position) < limits[query]);
            is_visible && !(is_ours && position == block.positions[query])
        };
        if self.chart.keeps_ranks {
            let targets = (
                self.layout.centre(cell),
                Codes::new(self.chart, self.codes.row(cell)).followed_by(ahead),
            );
            return vectorized!(simd => coder.compare(
                simd,
                (self.chart, &scratch.points),
                visitors,
                targets,
                #[inline(always)]
                |query, _, scores| lists.take(simd, query, span.start, scores, |position| sees(query, position)),
            ));
        }
        tile.set_columns(
            self.space,
            &span.clone().map(|position| position as u32).collect::<Vec<_>>(),
        );
        tile.fill(
            block.space,
            &visitors.iter().map(|&query| block.positions[query as usize]).collect::<Vec<_>>(),
        );
        scores.clear();
        scores.resize(span.len().div_ceil(WIDE), Wide([f32::INFINITY; WIDE]));
        let scale = self.space.magnitude().recip();
        vectorized!(simd => for (r, query) in visitors.iter().map(|&query| query as usize).enumerate() {
            for (score, distance) in bytemuck::cast_slice_mut::<_, f32>(scores).iter_mut().zip(tile.row(r)) {
                *score = (distance * scale).powi(2) as f32;
            }
            lists.take(simd, query, span.start, scores, |position| sees(query, position));
        });
    }
}
