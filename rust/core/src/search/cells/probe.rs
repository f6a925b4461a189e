//! The candidates of a block of queries: the best points of their own cell and of those close by.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::codes::{Coder, Codes, lines_for};
use super::layout::Layout;
use super::product::Line;
use super::split::Scratch;
use crate::search::tree::Priorities;
use crate::simd::*;
use crate::space::{Chart, Tile};
use crate::{Job, NONE, Result, Rows, Space, memory};

/// The cells that a block visits on its own. After these, its queries' reach hardly shrinks.
const CLOSE: usize = 16;
/// The most blocks that visit the other cells together, and the most for their summed widths.
const GROUP: usize = 16;
const GROUP_WIDTH: usize = 1024;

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

/// A block's visit to the cell at this place among those near its home.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Visit {
    cell: usize,
    place: usize,
    block: usize,
}

/// The work on one block.
#[derive(Default)]
struct Probe {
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

impl Probe {
    /// Lists those of the `count` queries that reach the cell at this place, and counts them.
    fn find_visitors(&mut self, place: usize, count: usize, reach: f32) -> usize {
        let Self { excesses, lists, visitors, .. } = self;
        let excesses = &excesses[place * lists.bounds.len()..];
        visitors.clear();
        vectorized!(simd => for (part, (bounds, excesses)) in lists.bounds.iter().zip(excesses).enumerate() {
            let is_beyond = excesses.load(simd).simd_gt(bounds.load(simd).sqrt() * reach);
            let real = (1 << (count - part * WIDE).min(WIDE)) - 1;
            visitors.extend(set_bits(!is_beyond.to_bitmask() & real).map(|lane| (part * WIDE + lane) as u32));
        });
        visitors.len()
    }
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
    fn reset(&mut self, queries: usize, length: usize) {
        (self.length, self.stride) = (length, length.div_ceil(LANES));
        self.keys.clear();
        self.keys.resize(queries * self.stride, Lanes([VACANT; LANES]));
        self.bounds.clear();
        self.bounds.resize(queries.div_ceil(WIDE), Wide([f32::INFINITY; WIDE]));
    }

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

    /// For each of the blocks' queries in turn, `length` places: its candidates, and then
    /// [`NONE`]. A query is not its own candidate. Also the number of pairs that were compared.
    pub fn candidates(
        &self,
        blocks: &[Block],
        length: usize,
        job: &Job,
    ) -> Result<(Vec<u32>, usize)> {
        // Enough groups are left for many threads, and wide queries do not pile up.
        let size = (blocks.len() / 128).min(GROUP_WIDTH / self.chart.width).clamp(1, GROUP);
        let queries =
            |group: &[Block]| group.iter().map(|block| block.positions.len()).sum::<usize>();
        let mut rows = Rows::zeroed(blocks.chunks(size).map(|group| queries(group) * length))?;
        let pairs = AtomicUsize::new(0);
        let scratch = || Ok(std::iter::repeat_with(Probe::default).take(size).collect::<Vec<_>>());
        job.for_each(
            "neighbours",
            blocks.chunks(size).zip(rows.rows_mut()),
            scratch,
            |probes, (group, out)| {
                pairs.fetch_add(self.search(group, probes, length, job)?, Relaxed);
                let lists =
                    probes.iter().flat_map(|probe| probe.lists.keys.chunks(probe.lists.stride));
                for (out, keys) in out.chunks_exact_mut(length).zip(lists) {
                    let keys: &[u64] = bytemuck::cast_slice(keys);
                    out.iter_mut().zip(keys).for_each(|(out, &key)| *out = key as u32);
                }
                Ok(())
            },
        )?;
        Ok((rows.items, pairs.into_inner()))
    }

    /// Leaves each block's candidates in its probe.
    ///
    /// A far cell has few visitors from one block, and loading it costs more than comparing them.
    /// So the blocks, which lie close together, visit each such cell one after another.
    fn search(
        &self,
        blocks: &[Block],
        probes: &mut [Probe],
        length: usize,
        job: &Job,
    ) -> Result<usize> {
        let (mut pairs, mut far) = (0, Vec::new());
        for (number, &block) in blocks.iter().enumerate() {
            let (near, count) = (self.effort.near.row(block.home), block.positions.len());
            probes[number].lists.reset(count, length);
            memory::lengthen(&mut probes[number].excesses, near.len() * count.div_ceil(WIDE))?;
            self.measure_excesses(block, &mut probes[number]);
            let mut visits = near.iter().enumerate().map(|(place, &cell)| Visit {
                cell: cell as usize,
                place,
                block: number,
            });
            let close: Vec<_> = visits.by_ref().take(CLOSE).collect();
            pairs +=
                self.visit_in_turn(&close.chunks(1).collect::<Vec<_>>(), blocks, probes, job)?;
            far.extend(visits.filter(|visit| {
                probes[number].find_visitors(visit.place, count, self.effort.reach) > 0
            }));
        }
        // In a fixed order, so that no query's candidates depend on which others are asked.
        far.sort_unstable();
        let by_cell: Vec<_> = far.chunk_by(|a, b| a.cell == b.cell).collect();
        Ok(pairs + self.visit_in_turn(&by_cell, blocks, probes, job)?)
    }

    /// Makes the visits to each cell, which share the work of loading the next.
    fn visit_in_turn(
        &self,
        by_cell: &[&[Visit]],
        blocks: &[Block],
        probes: &mut [Probe],
        job: &Job,
    ) -> Result<usize> {
        let mut pairs = 0;
        for (turn, visits) in by_cell.iter().enumerate() {
            job.check()?;
            let ahead = by_cell.get(turn + 1).map_or(&[][..], |next| self.codes.row(next[0].cell));
            for (part, &Visit { cell, place, block }) in visits.iter().enumerate() {
                let (probe, block) = (&mut probes[block], blocks[block]);
                let visitors = probe.find_visitors(place, block.positions.len(), self.effort.reach);
                if visitors > 0 {
                    pairs += visitors * self.layout.span(cell).len();
                    self.visit(block, cell, &ahead[part * ahead.len() / visits.len()..], probe);
                }
            }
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
