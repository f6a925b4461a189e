//! Meets every block of queries with every block of points, and reports the pairs within reach.

use std::ops::Range;

use super::exact::Exact;
use super::screen::{self, Pair, Scaling, Screen, Side};
use crate::job::spans;
use crate::simd::*;
use crate::space::Tile;
use crate::space::norm::{lane_to_lane, with_norm};
use crate::{Job, Result, Space};

/// Who is asking: distinct positions in rising order, of this space or one prepared like it.
#[derive(Clone, Copy)]
pub(crate) struct Queries<'a> {
    pub space: &'a Space<'a>,
    pub positions: &'a [u32],
}

pub(super) struct Meeting {
    pub queries: Range<usize>,
    pub targets: Range<usize>,
    /// The targets are queries too, and will not meet these queries again.
    pub mirrored: bool,
}

/// Exact distances of at least the pairs within reach.
#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    Few(&'a [Pair]),
    /// A row for each target, a column for each query.
    All(&'a Tile),
}

impl Found<'_> {
    /// Calls `take(query, target, distance)`.
    #[inline(always)]
    pub fn for_each(self, meeting: &Meeting, mut take: impl FnMut(usize, usize, f64)) {
        match self {
            Self::Few(pairs) => {
                pairs.iter().for_each(|p| take(p.query as usize, p.target as usize, p.distance))
            }
            Self::All(tile) => {
                for target in 0..meeting.targets.len() {
                    tile.row(target)
                        .iter()
                        .enumerate()
                        .for_each(|(query, &d)| take(query, target, d));
                }
            }
        }
    }
}

pub(super) trait Sink: Sync {
    /// Writes how far each query of a block still looks.
    fn reaches(&self, block: &Range<usize>, out: &mut [f64]);

    /// Whether the query could want the target at all.
    fn sees(&self, _query: usize, _target: usize) -> bool {
        true
    }

    fn take(&self, meeting: &Meeting, found: Found);
}

pub(super) struct Scan<'a> {
    space: &'a Space<'a>,
    queries: Queries<'a>,
    /// Every point is a query, so one triangle of the pairs is enough.
    all: bool,
    /// The screen of the queries, if there is one.
    screen: Option<(Screen, &'a Scaling)>,
    pub side: usize,
}

/// A lone pair costs about as much as this many in a tile.
const LONE_PAIR: usize = 8;

#[derive(Default)]
struct Scratch {
    tile: Tile,
    /// The first query among the tile's columns.
    packed: Option<usize>,
    /// The last meeting had too many pairs to list, so the next probably has too.
    crowded: bool,
    pairs: Vec<Pair>,
    rows: Vec<u32>,
    panel: Vec<Lanes>,
    reaches: [Vec<Lanes>; 2],
    thresholds: [Vec<f32>; 2],
    /// Unless the targets are the queries: the screen of some, and the first of those.
    targets: Option<(Screen, usize)>,
    buffer: Vec<f64>,
}

impl<'a> Scan<'a> {
    pub fn new(space: &'a Exact, queries: Queries<'a>, all: bool) -> Result<Self> {
        let screen = match (space.screening(queries.positions.len()), queries.space.vectors()) {
            (Some(scaling), Some(points)) => {
                Some((Screen::new(points, queries.positions, scaling)?, scaling))
            }
            _ => None,
        };
        Ok(Self { space, queries, all, screen, side: space.tile_side() })
    }

    pub fn run(&self, stage: &'static str, sink: &impl Sink, job: &Job) -> Result<()> {
        let (n, side) = (self.space.len(), self.side);
        let blocks = || spans(self.queries.positions.len(), side);
        let scratch = || Ok(Scratch::default());
        let sweep = |scratch: &mut Scratch,
                     queries: Range<usize>,
                     among: Range<usize>,
                     mirrored| {
            spans(among.len(), side).rev().try_for_each(|block| {
                let targets = among.start + block.start..among.start + block.end;
                self.meet(&Meeting { queries: queries.clone(), targets, mirrored }, sink, scratch);
                job.advance(1)
            })
        };
        if self.all {
            job.begin(stage, blocks().len() * (blocks().len() + 1) / 2);
            // Its own block first gives every query a short reach before strangers arrive.
            job.share(blocks(), scratch, |scratch, block| {
                sweep(scratch, block.clone(), block, false)
            })?;
            return job.share(blocks().rev(), scratch, |scratch, block| {
                sweep(scratch, block.clone(), 0..block.start, true)
            });
        }
        job.begin(stage, blocks().len() * n.div_ceil(side));
        // A part of the targets at a time, so that no screen of them all is needed.
        let part =
            n.div_ceil(4 * rayon::current_num_threads()).next_multiple_of(side).min(8 * side);
        job.share(spans(n, part), scratch, |scratch, among| {
            if let (Some((_, scaling)), Some(points)) = (&self.screen, self.space.vectors()) {
                let positions: Vec<u32> = (among.start as u32..among.end as u32).collect();
                scratch.targets = Some((Screen::new(points, &positions, scaling)?, among.start));
            }
            blocks().try_for_each(|block| sweep(scratch, block, among.clone(), false))
        })
    }

    fn meet(&self, meeting: &Meeting, sink: &impl Sink, scratch: &mut Scratch) {
        let Meeting { queries, targets, mirrored } = meeting;
        for (reaches, block, asks) in [(0, queries, true), (1, targets, *mirrored)] {
            let reaches = &mut scratch.reaches[reaches];
            reaches.clear();
            reaches.resize(self.side / LANES, Lanes([-1.0; LANES]));
            if asks {
                sink.reaches(block, bytemuck::cast_slice_mut(reaches));
            }
        }
        let most = queries.len() * targets.len() / LONE_PAIR;
        if !scratch.crowded && self.screen_pairs(meeting, most, scratch) {
            scratch.pairs.retain(|pair| {
                let (query, target) =
                    (queries.start + pair.query as usize, targets.start + pair.target as usize);
                sink.sees(query, target) || *mirrored && sink.sees(target, query)
            });
            self.measure_pairs(meeting, scratch);
            return sink.take(meeting, Found::Few(&scratch.pairs));
        }
        if scratch.packed.replace(queries.start) != Some(queries.start) {
            scratch.tile.set_columns(self.queries.space, &self.queries.positions[queries.clone()]);
        }
        scratch.rows.clear();
        scratch.rows.extend(targets.start as u32..targets.end as u32);
        scratch.tile.fill(self.space, &scratch.rows);
        scratch.crowded = !list_pairs(meeting, most, scratch);
        sink.take(
            meeting,
            if scratch.crowded { Found::All(&scratch.tile) } else { Found::Few(&scratch.pairs) },
        );
    }

    /// Lists the pairs that pass the screen; false if there is none, or too many pass.
    fn screen_pairs(&self, meeting: &Meeting, most: usize, scratch: &mut Scratch) -> bool {
        let (Some((screen, scaling)), Some(points)) = (&self.screen, self.space.vectors()) else {
            return false;
        };
        for (thresholds, reaches) in scratch.thresholds.iter_mut().zip(&scratch.reaches) {
            let threshold = |&reach: &f64| {
                if reach < 0.0 {
                    f32::NEG_INFINITY
                } else {
                    scaling.threshold(points.reduce(reach))
                }
            };
            thresholds.clear();
            thresholds.extend(bytemuck::cast_slice(reaches).iter().map(threshold));
        }
        let [asking, asked] = &scratch.thresholds;
        let queries = Side {
            screen,
            start: meeting.queries.start,
            len: meeting.queries.len(),
            thresholds: asking,
        };
        let (screen, first) =
            scratch.targets.as_ref().map_or((screen, 0), |part| (&part.0, part.1));
        let targets = Side {
            screen,
            start: meeting.targets.start - first,
            len: meeting.targets.len(),
            thresholds: asked,
        };
        scratch.pairs.clear();
        screen::candidates(queries, targets, most, &mut scratch.pairs)
    }

    fn measure_pairs(&self, meeting: &Meeting, scratch: &mut Scratch) {
        let (Some(points), Some(asking)) = (self.space.vectors(), self.queries.space.vectors())
        else {
            return;
        };
        let positions = &self.queries.positions[meeting.queries.clone()];
        for pairs in scratch.pairs.chunks_mut(LANES) {
            let pair = |lane: usize| pairs[lane.min(pairs.len() - 1)];
            let queries: [u32; LANES] =
                std::array::from_fn(|lane| positions[pair(lane).query as usize]);
            let targets: [u32; LANES] =
                std::array::from_fn(|lane| meeting.targets.start as u32 + pair(lane).target);
            asking.pack(&queries, &mut scratch.panel);
            let distances = with_norm!(points, simd, norm => {
                points.finish(lane_to_lane(simd, norm, &scratch.panel, &points.rows(&targets, &mut scratch.buffer))).to_array()
            });
            pairs.iter_mut().zip(distances).for_each(|(pair, distance)| pair.distance = distance);
        }
    }
}

/// Lists the tile's pairs that are within either end's reach, unless there are over `most`.
fn list_pairs(meeting: &Meeting, most: usize, scratch: &mut Scratch) -> bool {
    let Scratch { tile, pairs, reaches, .. } = scratch;
    let target_reaches: &[f64] = bytemuck::cast_slice(&reaches[1]);
    pairs.clear();
    vectorized!(simd => {
        for target in 0..meeting.targets.len() {
            for (group, (values, reach)) in tile.lanes(target).iter().zip(&reaches[0]).enumerate() {
                let within = values.load(simd).simd_le(reach.load(simd).max(target_reaches[target]));
                for lane in set_bits(within.to_bitmask()) {
                    let query = group * LANES + lane;
                    if query < meeting.queries.len() {
                        pairs.push(Pair { query: query as u32, target: target as u32, distance: values.0[lane] });
                    }
                }
            }
            if pairs.len() > most {
                return false;
            }
        }
        true
    })
}
