//! Bounding boxes over the stored order, walked by eight queries at once.

use std::ops::Range;

use rayon::prelude::*;

use crate::simd::*;
use crate::space::Points;
use crate::space::norm::{Norm, panels_to_rows};
use crate::{NONE, Result, memory};

/// The shape of a complete binary tree: node 1 is the root, node `i` has children `2i`, `2i + 1`.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    points: usize,
    leaf_size: usize,
    first_leaf: usize,
}

impl Shape {
    pub fn new(points: usize, dim: usize) -> Self {
        // Boxes prune less in many dimensions, and cost more to store and to test.
        let leaf_size = match dim {
            ..=3 => 16,
            4..=48 => 32,
            _ => 64,
        };
        Self { points, leaf_size, first_leaf: points.div_ceil(leaf_size).next_power_of_two() }
    }

    /// The positions under a node; empty for the nodes past the last point.
    #[inline(always)]
    pub fn span(self, node: usize) -> Range<usize> {
        let height = self.first_leaf.ilog2() - node.ilog2();
        let start = ((node << height) - self.first_leaf) * self.leaf_size;
        start.min(self.points)..(start + (self.leaf_size << height)).min(self.points)
    }

    /// The lowest of the points' values under each node.
    fn minima(self, values: &[u32]) -> Result<Vec<u32>> {
        let lowest = |node| values[self.span(node)].iter().copied().min().unwrap_or(NONE);
        let leaf = |node| if node < self.first_leaf { NONE } else { lowest(node) };
        let mut nodes = memory::tabulate(2 * self.first_leaf, leaf)?;
        for node in (1..self.first_leaf).rev() {
            nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]);
        }
        Ok(nodes)
    }
}

/// A priority for each point. A query sees only the points below its own limit.
pub(crate) struct Priorities {
    shape: Shape,
    pub(super) points: Vec<u32>,
    pub(super) nodes: Vec<u32>,
}

impl Priorities {
    pub fn new(space: &crate::Space, points: Vec<u32>) -> Result<Self> {
        let shape =
            Shape::new(space.len(), space.vectors().map_or(usize::MAX, |points| points.dim));
        Ok(Self { shape, nodes: shape.minima(&points)?, points })
    }

    /// Priorities that show the points which pass `keep`, and hide the rest.
    pub fn showing(space: &crate::Space, keep: impl Fn(usize) -> bool + Sync) -> Result<Self> {
        Self::new(space, memory::tabulate(space.len(), |p| if keep(p) { 0 } else { NONE })?)
    }

    #[inline]
    pub fn of(&self, position: u32) -> u32 {
        self.points[position as usize]
    }

    /// Hides a point from all queries, when the only priorities are 0 and [`NONE`].
    pub fn hide(&mut self, position: u32) {
        self.points[position as usize] = NONE;
        let mut node = self.shape.first_leaf + position as usize / self.shape.leaf_size;
        let mut hidden = self.points[self.shape.span(node)].iter().fold(NONE, |a, b| a & b) == NONE;
        while hidden && node > 0 {
            self.nodes[node] = NONE;
            hidden = self.nodes[node ^ 1] == NONE;
            node /= 2;
        }
    }
}

pub(super) struct KdTree {
    pub shape: Shape,
    dim: usize,
    /// For each node and column, the lowest and highest coordinate.
    boxes: Vec<[f64; 2]>,
    /// The lowest index under each node, which prunes ties; [`NONE`] if it is empty.
    pub lowest_index: Vec<u32>,
}

impl KdTree {
    pub fn new(points: Points, index: &[u32]) -> Result<Self> {
        let (dim, shape) = (points.dim, Shape::new(points.len(), points.dim));
        let mut boxes = memory::table::<[f64; 2]>(2 * shape.first_leaf, dim)?;
        let (mut above, mut below) = boxes.split_at_mut(shape.first_leaf * dim);
        let grain = memory::GRAIN.div_ceil(dim);
        below.par_chunks_exact_mut(dim).enumerate().with_min_len(grain / 8).for_each_init(
            Vec::new,
            |buffer, (leaf, bounds)| {
                bounds.fill([f64::INFINITY, f64::NEG_INFINITY]);
                for position in shape.span(shape.first_leaf + leaf) {
                    for (bound, &value) in bounds.iter_mut().zip(points.row(position, buffer)) {
                        *bound = widen(*bound, [value; 2]);
                    }
                }
            },
        );
        while above.len() > dim {
            let level;
            (above, level) = above.split_at_mut(above.len() / 2);
            let families = level.par_chunks_exact_mut(dim).zip(below.par_chunks_exact(2 * dim));
            families.with_min_len(grain).for_each(|(bounds, children)| {
                for (column, bound) in bounds.iter_mut().enumerate() {
                    *bound = widen(children[column], children[dim + column]);
                }
            });
            below = level;
        }
        Ok(Self { shape, dim, boxes, lowest_index: shape.minima(index)? })
    }
}

#[inline(always)]
fn widen(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}

/// Eight queries on their way through a tree.
#[derive(Clone, Copy)]
pub(super) struct Packet<'a, S, N> {
    pub simd: S,
    pub norm: N,
    pub panel: &'a [Lanes],
    pub points: Points<'a>,
    pub tree: &'a KdTree,
}

/// What a walk is looking for. All distances are reduced.
pub(super) trait Visitor<S: Simd> {
    /// One bit for each query that needs to look inside the node, which is `near` away.
    fn enter<N: Norm>(&mut self, packet: Packet<S, N>, node: usize, near: Vector<S>) -> u64;

    /// Takes the distances to up to eight points; those past the end repeat the last.
    fn meet(&mut self, positions: Range<usize>, distances: &[Vector<S>; LANES]);
}

impl<S: Simd, N: Norm> Packet<'_, S, N> {
    /// Lower (`END` 0) or upper (1) bounds on the distances to the points of adjacent nodes.
    ///
    /// Rounding is monotone and the operations match those on points, so the bounds are exact.
    #[inline(always)]
    pub fn bounds<const END: usize, const NODES: usize>(self, first: usize) -> [Vector<S>; NODES] {
        let dim = self.panel.len();
        let mut boxes = [&[][..]; NODES];
        for i in 0..NODES {
            boxes[i] = &self.tree.boxes[(first + i) * self.tree.dim..][..dim];
        }
        let zero = Vector::splat(self.simd, 0.0);
        let mut sums = [zero; NODES];
        for column in 0..dim {
            let values = self.panel[column].load(self.simd);
            for i in 0..NODES {
                let [low, high] = boxes[i][column];
                let (below, above) = (Vector::splat(self.simd, low) - values, values - high);
                let line = [below.max(above).max(zero), -below.min(above)];
                sums[i] = self.norm.add(sums[i], self.norm.gap_range(line, column)[END]);
            }
        }
        sums
    }

    /// Walks the tree, nearer children first, and returns the steps taken.
    ///
    /// A step is about the work of 32 distances. The walk is abandoned after `budget` steps.
    #[inline(always)]
    pub fn walk(self, visitor: &mut impl Visitor<S>, budget: usize) -> usize {
        let (tree, first_leaf) = (self.tree, self.tree.shape.first_leaf);
        let (mut node, mut near) = (1, Vector::splat(self.simd, 0.0));
        let (mut waiting, mut waiting_near, mut depth) = ([0u32; 32], [near; 32], 0);
        let (mut steps, mut buffer) = (0, Vec::new());
        loop {
            let lanes = visitor.enter(self, node, near);
            if lanes != 0 && node < first_leaf {
                let left = 2 * node;
                let lowest = [tree.lowest_index[left], tree.lowest_index[left + 1]];
                if lowest[1] == NONE {
                    node = left;
                    continue;
                }
                steps += 1;
                let [to_left, to_right] = self.bounds::<0, 2>(left);
                let for_left = (to_left.simd_lt(to_right).to_bitmask() & lanes).count_ones();
                let for_right = (to_right.simd_lt(to_left).to_bitmask() & lanes).count_ones();
                let right_first = 2 * for_right + u32::from(lowest[1] < lowest[0]) > 2 * for_left;
                node = left + usize::from(right_first);
                waiting[depth % 32] = node as u32 ^ 1;
                (near, waiting_near[depth % 32]) =
                    if right_first { (to_right, to_left) } else { (to_left, to_right) };
                depth += 1;
                continue;
            }
            if lanes != 0 {
                let span = tree.shape.span(node);
                let mut first = span.start;
                while first < span.end {
                    let count = LANES.min(span.end - first);
                    let rows = self.points.rows_from(first, count, &mut buffer);
                    let mut distances = [near; LANES];
                    panels_to_rows(
                        self.simd,
                        self.norm,
                        [self.panel],
                        &rows,
                        std::iter::once(0..self.panel.len()),
                        #[inline(always)]
                        |row, _, found| distances[row] = found,
                    );
                    visitor.meet(first..first + count, &distances);
                    (first, steps) = (first + LANES, steps + 2);
                }
            }
            if depth == 0 || steps > budget {
                return steps;
            }
            depth -= 1;
            (node, near) = (waiting[depth % 32] as usize, waiting_near[depth % 32]);
        }
    }
}
