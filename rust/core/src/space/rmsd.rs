//! RMSD after the best rotation, by the quaternion characteristic polynomial.
//!
//! Theobald, Acta Crystallographica A 61 (2005). Each formula is written so that swapping the
//! two frames, which transposes their covariance, changes no bit.

use super::table::Table;
use super::values::{Element, exponent};
use crate::error::require;
use crate::simd::*;
use crate::{Job, Result, memory};

type Covariance<T> = [[T; 3]; 3];

/// Below this slope the polynomial's top root is nearly double, and Newton's method loses digits.
const FLAT: f64 = 0.05;
/// A misfit this small beside the frames' size is rounding: they are the same structure.
const IDENTICAL: f64 = 1e-13;

/// Frames, centred and scaled by the roots of their atoms' weights.
pub(super) struct Frames {
    /// In multiples of `unit`, a power of two.
    pub table: Table,
    pub unit: f64,
    /// Each frame's sum of squares.
    pub inertia: Vec<f64>,
}

impl Frames {
    /// Frames that will be compared with others take their `unit`.
    pub fn new<T: Element>(
        input: &[T],
        dim: usize,
        weights: &[f64],
        unit: Option<f64>,
        job: &Job,
    ) -> Result<Self> {
        let exponent = exponent(input, |at| format!("frame {}, atom {}", at / dim, at % dim / 3))?;
        let (atoms, unit) = (dim / 3, unit.unwrap_or(2f64.powi(exponent.max(-1000))));
        require!(dim == 3 * atoms, "metric='rmsd' needs three coordinates for each atom");
        let weights = if weights.is_empty() { &vec![1.0; atoms] } else { weights };
        let total: f64 = weights.iter().sum();
        require!(
            weights.len() == atoms,
            "atom_weights has {} values for {atoms} atoms",
            weights.len()
        );
        require!(
            weights.iter().all(|&w| w >= 0.0) && total > 0.0 && total.is_finite(),
            "atom_weights must be finite, not negative and not all zero"
        );
        let (shares, scale): (Vec<f64>, _) =
            (weights.iter().map(|w| w / total).collect(), unit.recip());
        let centre = |row: usize, out: &mut [f64]| {
            let frame = &input[row * dim..][..dim];
            for axis in 0..3 {
                let offset =
                    |atom: usize| (frame[3 * atom + axis].into() - frame[axis].into()) * scale;
                let centre: f64 = (0..atoms).map(|atom| offset(atom) * shares[atom]).sum();
                for atom in 0..atoms {
                    out[3 * atom + axis] = (offset(atom) - centre) * shares[atom].sqrt();
                }
            }
        };
        Self::of(Table::new(&memory::select(input.len() / dim, |_| true)?, dim, centre, job)?, unit)
    }

    pub fn subset(&self, positions: &[u32], job: &Job) -> Result<Self> {
        let copy = |position: usize, out: &mut [f64]| out.copy_from_slice(self.table.row(position));
        Self::of(Table::new(positions, self.table.dim, copy, job)?, self.unit)
    }

    fn of(table: Table, unit: f64) -> Result<Self> {
        let squares = |frame: usize| table.row(frame).iter().map(|value| value * value).sum();
        Ok(Self { inertia: memory::tabulate(table.len(), squares)?, table, unit })
    }

    /// How far rounding can move a distance between frames of at most this inertia.
    pub fn rounding(&self, inertia: f64) -> f64 {
        (2.0 * IDENTICAL * inertia).sqrt() * self.unit
    }
}

/// Writes the RMSD from each row to all frames of the panels, row after row.
pub(super) fn distances(
    frames: &Frames,
    rows: &[u32],
    panels: &[Lanes],
    inertia: &[Lanes],
    out: &mut [Lanes],
) {
    let width = inertia.len();
    vectorized!(simd => {
        for (p, panel) in panels.chunks_exact(frames.table.dim).enumerate() {
            for (pair, group) in rows.chunks(2).enumerate() {
                let ends = [group[0] as usize, group[group.len() - 1] as usize];
                let (a, b) = (frames.table.row(ends[0]), frames.table.row(ends[1]));
                let both = if is_wide(simd) {
                    covariances(simd, panel, [a, b])
                } else {
                    [covariances(simd, panel, [a])[0], covariances(simd, panel, [b])[0]]
                };
                let inertia = inertia[p].load(simd);
                let sizes = [inertia + frames.inertia[ends[0]], inertia + frames.inertia[ends[1]]];
                let misfits = misfits(simd, both, sizes);
                for r in 0..group.len() {
                    out[(2 * pair + r) * width + p] = Lanes::of(misfits[r].sqrt() * frames.unit);
                }
            }
        }
    });
}

#[inline(always)]
fn covariances<S: Simd, const R: usize>(
    simd: S,
    panel: &[Lanes],
    mut rows: [&[f64]; R],
) -> [Covariance<Vector<S>>; R] {
    let mut sums = [[[Vector::splat(simd, 0.0); 3]; 3]; R];
    let atoms = panel.as_chunks::<3>().0;
    for row in &mut rows {
        *row = &row[..3 * atoms.len()];
    }
    for (atom, [x, y, z]) in atoms.iter().enumerate() {
        let theirs = [x.load(simd), y.load(simd), z.load(simd)];
        for r in 0..R {
            let ours = rows[r].as_chunks::<3>().0[atom];
            for i in 0..3 {
                for j in 0..3 {
                    sums[r][i][j] = theirs[j].mul_add(ours[i], sums[r][i][j]);
                }
            }
        }
    }
    sums
}

/// Mean squared deviations, from covariances and the pairs' added sums of squares.
///
/// Two vectors are solved together to hide the latency of each Newton step.
#[inline(always)]
fn misfits<S: Simd>(
    simd: S,
    mut covariances: [Covariance<Vector<S>>; 2],
    sizes: [Vector<S>; 2],
) -> [Vector<S>; 2] {
    let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
    let mut coefficients = [[zero; 3]; 2];
    let mut roots = [one; 2];
    for r in 0..2 {
        // In these units a perfect fit has the root 1.
        let scale = Vector::splat(simd, 2.0) / sizes[r].max(1e-300);
        for entry in covariances[r].as_flattened_mut() {
            *entry *= scale;
        }
        coefficients[r] = polynomial(&covariances[r]);
        // The root is a sum of three singular values whose squares add up to -c2 / 2.
        roots[r] = (coefficients[r][2] * -1.5).sqrt().min(one);
    }
    let mut slopes = [zero; 2];
    let mut moving = [one.simd_eq(one); 2];
    while (moving[0] | moving[1]).any_true() {
        for r in 0..2 {
            let ([c0, c1, c2], x) = (coefficients[r], roots[r]);
            let square = x * x;
            let slope = (square * 4.0 + c2 * 2.0) * x + c1;
            let step = (((square + c2) * x + c1) * x + c0) / slope;
            // A lane stops by itself, so that its result does not depend on the other lanes.
            slopes[r] = moving[r].select(slope, slopes[r]);
            moving[r] &= slope.simd_gt(square * x * FLAT);
            roots[r] = moving[r].select(x - step, x);
            moving[r] &= step.simd_gt(x * 1e-9);
        }
    }
    for r in 0..2 {
        let steep = slopes[r].simd_gt(roots[r] * roots[r] * roots[r] * (2.0 * FLAT));
        for lane in set_bits((!steep).to_bitmask()) {
            roots[r][lane] = best_overlap(covariances[r].map(|row| row.map(|entry| entry[lane])));
        }
        let misfit = one - roots[r];
        roots[r] =
            (misfit.simd_gt(IDENTICAL) & sizes[r].simd_gt(1e-300)).select(misfit * sizes[r], zero);
    }
    roots
}

/// The coefficients of `x^4 + c2 x^2 + c1 x + c0`, lowest first.
#[inline(always)]
fn polynomial<S: Simd>(s: &Covariance<Vector<S>>) -> [Vector<S>; 3] {
    let mut cofactors = *s;
    for i in 0..3 {
        for j in 0..3 {
            let (i1, i2, j1, j2) = ((i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3);
            cofactors[i][j] = s[i1][j1] * s[i2][j2] - s[i1][j2] * s[i2][j1];
        }
    }
    let squares = inner(s, s);
    let determinant = inner(s, &cofactors) * (1.0 / 3.0);
    [squares * squares - inner(&cofactors, &cofactors) * 4.0, determinant * -8.0, squares * -2.0]
}

/// The sum of entrywise products, unchanged when both are transposed.
#[inline(always)]
fn inner<S: Simd>(a: &Covariance<Vector<S>>, b: &Covariance<Vector<S>>) -> Vector<S> {
    let mut sum = a[0][0] * b[0][0] + a[1][1] * b[1][1] + a[2][2] * b[2][2];
    for (i, j) in [(0, 1), (0, 2), (1, 2)] {
        sum += a[i][j] * b[i][j] + a[j][i] * b[j][i];
    }
    sum
}

/// The polynomial's top root from singular values: slower, but exact for rod-like frames too.
#[cold]
fn best_overlap(covariance: Covariance<f64>) -> f64 {
    let transposed = [0, 1, 2].map(|i| covariance.map(|row| row[i]));
    let mut rows = if transposed < covariance { transposed } else { covariance };
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    // One-sided Jacobi: rotate pairs of rows until all are orthogonal.
    for _ in 0..12 {
        let mut rotated = false;
        for (p, q) in [(0, 1), (0, 2), (1, 2)] {
            let (a, b) = (rows[p], rows[q]);
            let (aa, bb, ab) = (dot(a, a), dot(b, b), dot(a, b));
            if ab * ab > 1e-30 * aa * bb && ab.abs() > 1e-40 {
                let cot = (bb - aa) / (2.0 * ab);
                let tan = cot.signum() / (cot.abs() + (1.0 + cot * cot).sqrt());
                let cos = (1.0 + tan * tan).sqrt().recip();
                rows[p] = [0, 1, 2].map(|i| cos * (a[i] - tan * b[i]));
                rows[q] = [0, 1, 2].map(|i| cos * (b[i] + tan * a[i]));
                rotated = true;
            }
        }
        if !rotated {
            break;
        }
    }
    let [a, b, c] = rows;
    let cross =
        [0, 1, 2].map(|i| b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]);
    let mut singular = rows.map(|row| dot(row, row).sqrt());
    singular.sort_by(f64::total_cmp);
    // A negative determinant would need a reflection, so the weakest axis counts against.
    singular[2] + singular[1] + singular[0].copysign(dot(a, cross))
}
