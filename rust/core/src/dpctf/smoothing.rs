//! Smooths vectors on the nodes towards the slowest modes of the random walk.
//!
//! A step is the symmetric `M = D^-1/2 A D^-1/2`. All sums have a fixed order.

use super::graph::Graph;
use crate::job::{no_scratch, spans};
use crate::simd::*;
use crate::{Job, Result, memory};

/// The number of vectors smoothed together.
pub const MODES: usize = 16;

/// One node's value in each vector.
pub(super) type Modes = [f64; MODES];

const TASK: usize = 1024;

#[inline(always)]
fn add_scaled(sum: &mut Modes, factor: f64, row: &Modes) {
    (0..MODES).for_each(|i| sum[i] += factor * row[i]);
}

impl Graph {
    /// Calls `update(entry of out, row of M * block, node)` for every node.
    fn step(
        &self,
        block: &[Modes],
        roots: &[f64],
        out: &mut [Modes],
        update: impl Fn(&mut Modes, Modes, usize) + Sync,
        job: &Job,
    ) -> Result<()> {
        let tasks = out.chunks_mut(TASK).zip(spans(block.len(), TASK));
        job.share(tasks, no_scratch, |(), (out, nodes)| {
            vectorized!(simd => for (out, node) in out.iter_mut().zip(nodes) {
                let mut sums = [Vector::splat(simd, 0.0); 2];
                for &link in self.links.row(node) {
                    let (halves, root) = (block[link as usize].as_chunks().0, roots[link as usize]);
                    for half in 0..2 {
                        sums[half] += Vector::load_array_ref(simd, &halves[half]) * root;
                    }
                }
                let row = [(sums[0] * roots[node]).to_array(), (sums[1] * roots[node]).to_array()];
                update(out, bytemuck::cast(row), node);
            });
            Ok(())
        })
    }

    /// One over the root of each degree.
    fn roots(&self, block: &[Modes]) -> Result<Vec<f64>> {
        memory::tabulate(block.len(), |node| (self.links.row(node).len() as f64).sqrt().recip())
    }

    /// Makes the columns orthonormal, in order, and returns `block' M block`.
    ///
    /// A column that depends on earlier ones becomes zero.
    pub(super) fn orthonormalize(&self, block: &mut [Modes], job: &Job) -> Result<[Modes; MODES]> {
        let roots = self.roots(block)?;
        for column in 0..MODES {
            // Gram-Schmidt, twice: smoothing leaves the columns nearly parallel.
            let mut products = project(block, column, [0.0; MODES], 1.0, job)?;
            let before = products[column];
            for _ in 0..2 {
                products[column..].fill(0.0);
                products = project(block, column, products, 1.0, job)?;
            }
            let independent = products[column] > 1e-24 * before;
            let scale = if independent { products[column].sqrt().recip() } else { 0.0 };
            project(block, column, [0.0; MODES], scale, job)?;
        }
        let mut stepped = memory::zeros(block.len())?;
        self.step(block, &roots, &mut stepped, |out, row, _| *out = row, job)?;
        let mut parts = memory::zeros::<[Modes; MODES]>(block.len().div_ceil(4 * TASK))?;
        let tasks = block.chunks(4 * TASK).zip(stepped.chunks(4 * TASK)).zip(&mut parts);
        job.share(tasks, no_scratch, |(), ((rows, stepped), part)| {
            vectorized!(_ => for (row, stepped) in rows.iter().zip(stepped) {
                (0..MODES).for_each(|i| add_scaled(&mut part[i], row[i], stepped));
            });
            Ok(())
        })?;
        let mut overlaps = [[0.0; MODES]; MODES];
        for part in parts {
            (0..MODES).for_each(|i| add_scaled(&mut overlaps[i], 1.0, &part[i]));
        }
        Ok(overlaps)
    }

    /// Multiplies the block by `rotation`, then takes walk steps with Chebyshev's momentum: modes
    /// whose eigenvalue is at most `edge` stay bounded, and slower ones grow.
    pub(super) fn smooth(
        &self,
        block: &[Modes],
        rotation: &[Modes; MODES],
        edge: f64,
        steps: usize,
        job: &Job,
    ) -> Result<Vec<Modes>> {
        let roots = self.roots(block)?;
        let rotate = |node: usize| {
            let mut row = [0.0; MODES];
            (0..MODES).for_each(|i| add_scaled(&mut row, block[node][i], &rotation[i]));
            row
        };
        // Stored as vectors, so that no row straddles a third cache line.
        let aligned = |node: usize| bytemuck::cast::<Modes, [Lanes; 2]>(rotate(node));
        let mut buffers = [memory::tabulate(block.len(), aligned)?, memory::zeros(block.len())?];
        let [mut current, mut previous] =
            buffers.each_mut().map(|rows| bytemuck::cast_slice_mut::<_, Modes>(rows));
        job.begin("smoothing", steps);
        for step in 0..steps {
            let gain = if step == 0 { 1.0 } else { 2.0 } / (1.0 + edge);
            self.step(
                current,
                &roots,
                previous,
                #[inline(always)]
                |out, stepped, node| {
                    for i in 0..MODES {
                        out[i] =
                            gain * (2.0 * stepped[i] + (1.0 - edge) * current[node][i]) - out[i];
                    }
                },
                job,
            )?;
            std::mem::swap(&mut current, &mut previous);
            job.advance(1)?;
        }
        memory::tabulate(block.len(), |node| current[node])
    }
}

/// Subtracts `shares` of the columns from one, scales it, and returns its products with all.
fn project(
    block: &mut [Modes],
    column: usize,
    shares: Modes,
    scale: f64,
    job: &Job,
) -> Result<Modes> {
    let mut parts = memory::zeros::<Modes>(block.len().div_ceil(4 * TASK))?;
    job.share(block.chunks_mut(4 * TASK).zip(&mut parts), no_scratch, |(), (rows, part)| {
        vectorized!(_ => {
            let mut products = [0.0; MODES];
            let mut square = 0.0;
            for row in rows {
                let halves: [f64; MODES / 2] = std::array::from_fn(|i| row[i] * shares[i] + row[i + MODES / 2] * shares[i + MODES / 2]);
                let value = (row[column] - halves.iter().sum::<f64>()) * scale;
                add_scaled(&mut products, value, row);
                (row[column], square) = (value, square + value * value);
            }
            *part = products;
            part[column] = square;
        });
        Ok(())
    })?;
    let mut total = [0.0; MODES];
    parts.iter().for_each(|part| add_scaled(&mut total, 1.0, part));
    Ok(total)
}
