//! Dividing points into cells by k-means: from the top down, and then among neighbouring cells.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::codes::{Coder, Codes, lines_for, lowest};
use super::product::Line;
use crate::simd::*;
use crate::space::Chart;
use crate::{Job, Result, Rows, memory};

/// The most parts that a set is divided into at once.
const BRANCHES: usize = 64;
/// The points that k-means sees for each centre, and its rounds.
const SAMPLE: usize = 48;
const ROUNDS: usize = 4;
/// The points that are loaded together.
pub(super) const BLOCK: usize = 256;
/// Uneven splits could go on for long. Below this depth, sets are simply halved.
const DEEPEST: usize = 8;

#[derive(Default)]
pub(super) struct Scratch {
    pub coder: Coder,
    pub points: Vec<Wide>,
    pub lines: Vec<Line>,
    offset: Vec<Wide>,
}

impl Scratch {
    /// Encodes some centres around an origin, into `lines`.
    pub fn encode<'a>(
        &mut self,
        chart: &Chart,
        centres: impl ExactSizeIterator<Item = &'a [Wide]>,
        origin: &[Wide],
    ) {
        self.lines.resize(lines_for(chart, centres.len()), bytemuck::Zeroable::zeroed());
        self.coder.encode(chart, centres, origin, &mut self.lines);
    }

    /// For each of the loaded `points`, the place of the nearest of the `count` centres in `lines`,
    /// and the squared distance to it.
    fn nearest(&mut self, chart: &Chart, origin: &[Wide], count: usize, out: &mut [(u32, f32)]) {
        let (all, codes): (Vec<u32>, _) =
            ((0..out.len() as u32).collect(), Codes::new(chart, &self.lines));
        vectorized!(simd => {
            self.coder.compare(
                simd,
                (chart, &self.points),
                &all,
                (origin, codes),
                #[inline(always)]
                |point, _, scores| {
                    let (place, square) = lowest(simd, scores);
                    out[point] = (place.min(count - 1) as u32, square);
                },
            )
        });
    }

    /// Adds each loaded point's offset from its centre to that centre's sum.
    fn add_offsets(
        &mut self,
        chart: &Chart,
        centre_of: impl Fn(usize) -> usize,
        centres: &[Wide],
        sums: &mut [Wide],
    ) {
        let width = chart.width;
        self.offset.resize(width, Wide::default());
        vectorized!(simd => for (i, point) in self.points.chunks_exact(width).enumerate() {
            let own = centre_of(i) * width;
            chart.offset(simd, point, &centres[own..][..width], &mut self.offset);
            for (sum, offset) in sums[own..].iter_mut().zip(&self.offset) {
                *sum = Wide((sum.load(simd) + offset.load(simd)).to_array());
            }
        });
    }

    /// Moves a centre to the mean of some points.
    pub fn centre_on(&mut self, chart: &Chart, positions: &[u32], centre: &mut [Wide]) {
        let mut sums = vec![Wide::default(); chart.width];
        for block in positions.chunks(BLOCK) {
            chart.load(block, &mut self.points);
            self.add_offsets(chart, |_| 0, centre, &mut sums);
        }
        shift(centre, &sums, positions.len());
    }

    /// Writes, for each position, which of some centres around an origin is nearest, and how near.
    pub fn assign<'a>(
        &mut self,
        chart: &Chart,
        positions: &[u32],
        (origin, centres): (&[Wide], impl ExactSizeIterator<Item = &'a [Wide]>),
        out: &mut [(u32, f32)],
    ) {
        let count = centres.len();
        self.encode(chart, centres, origin);
        for (block, out) in positions.chunks(BLOCK).zip(out.chunks_mut(BLOCK)) {
            chart.load(block, &mut self.points);
            self.nearest(chart, origin, count, out);
        }
    }

    /// `count` centres from a few rounds of k-means on a sample of the points.
    fn k_means(
        &mut self,
        chart: &Chart,
        positions: &[u32],
        count: usize,
        origin: &[Wide],
    ) -> Vec<Wide> {
        let (width, size) = (chart.width, positions.len().min(SAMPLE * count));
        let drawn =
            rand::seq::index::sample(&mut Pcg64Mcg::seed_from_u64(0), positions.len(), size);
        chart.load(&drawn.iter().map(|i| positions[i]).collect::<Vec<_>>(), &mut self.points);
        let (mut centres, mut nearest) =
            (self.points[..count * width].to_vec(), vec![(0, 0.0); size]);
        for _ in 0..ROUNDS {
            self.encode(chart, centres.chunks_exact(width), origin);
            self.nearest(chart, origin, count, &mut nearest);
            let (mut sums, mut sizes) = (vec![Wide::default(); count * width], vec![0; count]);
            self.add_offsets(chart, |i| nearest[i].0 as usize, &centres, &mut sums);
            nearest.iter().for_each(|&(centre, _)| sizes[centre as usize] += 1);
            for ((centre, sums), size) in
                centres.chunks_exact_mut(width).zip(sums.chunks_exact(width)).zip(sizes)
            {
                shift(centre, sums, size);
            }
        }
        centres
    }
}

fn shift(centre: &mut [Wide], sums: &[Wide], count: usize) {
    let sums: &[f32] = bytemuck::cast_slice(sums);
    for (value, sum) in bytemuck::cast_slice_mut::<_, f32>(centre).iter_mut().zip(sums) {
        *value += sum / count.max(1) as f32;
    }
}

/// The positions and the mean of each cell. Cells that are close in this list are close in space.
pub(super) type Leaves = Vec<(Vec<u32>, Vec<Wide>)>;

/// Divides points near `origin` into cells of about `size`.
pub(super) fn divide(
    chart: &Chart,
    positions: &[u32],
    mut origin: Vec<Wide>,
    size: usize,
    depth: usize,
    job: &Job,
) -> Result<Leaves> {
    let (n, width) = (positions.len(), chart.width);
    job.check()?;
    if n < 2 * size {
        Scratch::default().centre_on(chart, positions, &mut origin);
        job.advance(n)?;
        return Ok(vec![(memory::copy(positions)?, origin)]);
    }
    let (mut centres, mut parts) = (Vec::new(), memory::zeros::<(u32, f32)>(n)?);
    if depth < DEEPEST {
        // The same number of parts at each level that is left.
        let cells = n as f64 / size as f64;
        let count = cells.powf(cells.log(BRANCHES as f64).ceil().recip()).round() as usize;
        centres = Scratch::default().k_means(chart, positions, count.max(2), &origin);
        let tasks = positions.chunks(8 * BLOCK).zip(parts.chunks_mut(8 * BLOCK));
        job.share(
            tasks,
            || Ok(Scratch::default()),
            |scratch, (positions, out)| {
                scratch.assign(chart, positions, (&origin, centres.chunks_exact(width)), out);
                Ok(())
            },
        )?;
    }
    if parts.iter().all(|part| part.0 == parts[0].0) {
        parts.iter_mut().enumerate().for_each(|(i, part)| part.0 = u32::from(i >= n / 2));
        centres = origin.repeat(2);
    }
    let mut members =
        Rows::reverse(n, centres.len() / width, |i| std::slice::from_ref(&parts[i].0), job)?;
    drop(parts);
    members.items.iter_mut().for_each(|member| *member = positions[*member as usize]);
    let filled = centres
        .par_chunks_exact(width)
        .enumerate()
        .filter(|(part, _)| !members.row(*part).is_empty());
    let divided = filled.map(|(part, centre)| {
        divide(chart, members.row(part), centre.to_vec(), size, depth + 1, job)
    });
    Ok(divided.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
