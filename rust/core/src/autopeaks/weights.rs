//! Edge weights, from shared neighbours and distance.

use std::f64::consts::LOG2_E;

use rayon::prelude::*;

use super::ball::{Ball, cell_size, total};
use super::constants::{Constants, MOST_NEIGHBORS};
use crate::graph::{NeighborGraph, TIE};
use crate::job::spans;
use crate::simd::*;
use crate::{Job, Result, memory};

const TASK: usize = 1024;
/// Keeps a weight within single precision: it is at least two to minus this.
const FAINTEST: f64 = 60.0;

pub(super) struct Weights {
    /// For each node, its edges' weights in list order, and then zeros.
    values: Vec<f32>,
    width: usize,
    /// For each node, the sum of those.
    pub sums: Vec<f64>,
    /// The factor that makes the edges at the mean node weigh one.
    pub scale: f64,
}

impl Weights {
    pub fn new(
        graph: &NeighborGraph,
        balls: &[Ball],
        dimension: f64,
        constants: &Constants,
        job: &Job,
    ) -> Result<Self> {
        let (n, width) = (graph.len(), graph.width.max(1).next_multiple_of(LANES));
        // Each node's radius and reach, which on a lattice cover at least its own cell.
        let ranges = memory::tabulate(n, |node| {
            let cell = cell_size(graph, node, constants);
            [balls[node].radius.max(cell), balls[node].reach.max(cell)]
        })?;
        let mut values = memory::table::<f32>(n, width)?;
        let tasks = values.chunks_mut(TASK * width).zip(spans(n, TASK));
        job.for_each(
            "weights",
            tasks,
            || memory::zeros::<u8>(n.next_power_of_two()),
            |marks, (rows, nodes)| {
                vectorized!(simd => for (row, node) in rows.chunks_exact_mut(width).zip(nodes) {
                    weigh(simd, graph, node, &ranges, constants, marks, row);
                });
                Ok(())
            },
        )?;
        let add_up = |values: &[f32]| {
            memory::tabulate(n, |node| {
                values[node * width..][..width].iter().copied().map(f64::from).sum()
            })
        };
        let mut sums: Vec<f64> = add_up(&values)?;
        let scale = n as f64 / (2.0 * total(graph, |node| sums[node])).max(f64::EPSILON);
        if graph.has_masses() {
            // Two cells of a lattice touch along a face, which grows more slowly than their mass.
            let faces = memory::tabulate(n, |node| graph.mass(node).powf(1.0 - 1.0 / dimension))?;
            values.par_chunks_mut(width).enumerate().for_each(|(node, row)| {
                for (weight, &other) in row.iter_mut().zip(graph.targets(node)) {
                    *weight *= faces[node].min(faces[other as usize]) as f32;
                }
            });
            sums = add_up(&values)?;
        }
        Ok(Self { values, width, sums, scale })
    }

    /// The weight of those of a node's edges whose slot's entry in `keys` passes `keep`.
    #[inline(always)]
    pub fn sum_where(
        &self,
        node: usize,
        keys: &[u32; MOST_NEIGHBORS],
        keep: impl Fn(u32) -> bool,
    ) -> f64 {
        let mut sums = [0.0; LANES];
        let parts = self.of(node).as_chunks::<LANES>().0.iter().zip(keys.as_chunks::<LANES>().0);
        for (weights, keys) in parts {
            for lane in 0..LANES {
                sums[lane] += f32::from_bits(weights[lane].to_bits() * u32::from(keep(keys[lane])));
            }
        }
        let halves: [f32; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
        ((halves[0] + halves[2]) + (halves[1] + halves[3])).into()
    }

    /// The unscaled weights of a node's edges.
    #[inline(always)]
    pub fn of(&self, node: usize) -> &[f32] {
        &self.values[node * self.width..][..self.width]
    }
}

/// Fills one node's `row`. `marks` is zero before and after.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    graph: &NeighborGraph,
    node: usize,
    ranges: &[[f64; 2]],
    constants: &Constants,
    marks: &mut [u8],
    row: &mut [f32],
) {
    let (targets, lengths) = (graph.targets(node), graph.lengths(node));
    // The length is a power of two, so this mask changes nothing and spares a bounds check.
    let mask = marks.len().checked_sub(1).expect("a graph has a node");
    let mark = |marks: &mut [u8], value: u8| {
        marks[node] = value;
        targets.iter().for_each(|&other| marks[other as usize] = value);
    };
    mark(marks, 1);
    let [mut own, mut reach, mut shared] = [[0.0; MOST_NEIGHBORS]; 3];
    let mut joint = [1.0; MOST_NEIGHBORS];
    for (slot, (&other, &length)) in targets.iter().zip(lengths).enumerate().take(MOST_NEIGHBORS) {
        let theirs = graph.targets(other as usize);
        let common =
            theirs.iter().fold(1, |sum, &third| sum + u32::from(marks[third as usize & mask]));
        (own[slot], reach[slot]) = (length, ranges[other as usize][1]);
        shared[slot] = f64::from(common);
        joint[slot] = f64::from((targets.len() + theirs.len() + 2) as u32 - common);
    }
    mark(marks, 0);
    for (part, first) in row[..targets.len()].chunks_mut(LANES).zip((0..).step_by(LANES)) {
        let load = |values: &[f64]| Vector::from_slice(simd, &values[first..][..LANES]);
        let power = load(&own) / ranges[node][0] * (constants.decay * LOG2_E);
        let weight = load(&shared) / load(&joint) * inverse_exp2(power.min(FAINTEST));
        let mutual = load(&own).simd_le(load(&reach) * TIE);
        let weight = mutual.select(weight, weight * constants.one_way).to_array();
        part.iter_mut().zip(weight).for_each(|(stored, weight)| *stored = weight as f32);
    }
}
