//! RMSD after the best rotation, by the quaternion characteristic polynomial.
//!
//! Theobald, Acta Crystallographica A 61 (2005). Each formula is written so that swapping the
//! two frames, which transposes their covariance, changes no bit.

use super::rotation::{cross, dot};
use super::table::{Table, Transform, with_buffer};
use super::values::{Number, Values, exponent, typed};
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
    pub fn new(
        input: Values,
        dim: usize,
        weights: &[f64],
        unit: Option<f64>,
        job: &Job,
    ) -> Result<Self> {
        let place = |at: usize| format!("frame {}, atom {}", at / dim, at % dim / 3);
        let exponent = typed!(input, values => exponent(values, place))?;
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
        let centres = memory::tabulate(
            input.len() / dim,
            |row| typed!(input, values => centre(values[row * dim..][..dim].as_chunks().0, &shares, scale)),
        )?;
        let roots = shares.iter().map(|share| share.sqrt()).collect();
        let table = Table::new(input, dim, Transform::Centre { scale, centres, roots }, job)?;
        let squares = |frame: usize| {
            with_buffer(|buffer| {
                let atoms = table.over(input).row(frame, buffer).as_chunks::<3>().0;
                atoms.iter().map(|[x, y, z]| x * x + y * y + z * z).sum()
            })
        };
        Ok(Self { inertia: memory::tabulate(table.len(), squares)?, table, unit })
    }

    pub fn subset(&self, positions: &[u32], job: &Job) -> Result<Self> {
        let inertia = memory::gather(&self.inertia, positions)?;
        Ok(Self { table: self.table.subset(positions, job)?, unit: self.unit, inertia })
    }

    /// How far rounding can move a distance between frames of at most this inertia.
    pub fn rounding(&self, inertia: f64) -> f64 {
        (2.0 * IDENTICAL * inertia).sqrt() * self.unit
    }
}

/// A frame's weighted mean, from its first atom and scaled.
fn centre<T: Number>(atoms: &[[T; 3]], shares: &[f64], scale: f64) -> [f64; 3] {
    atoms.iter().zip(shares).fold([0.0; 3], |sums, (atom, share)| {
        [0, 1, 2]
            .map(|axis| sums[axis] + (atom[axis].wide() - atoms[0][axis].wide()) * scale * share)
    })
}

/// Writes the RMSD from each row to all frames of the panels, row after row.
///
/// `values` holds the coordinates of the rows, end to end.
pub(super) fn distances(
    frames: &Frames,
    (rows, values): (&[u32], &[f64]),
    panels: &[Lanes],
    inertia: &[Lanes],
    out: &mut [Lanes],
) {
    let (width, dim) = (inertia.len(), frames.table.dim);
    let (panel, row) = (|p: usize| &panels[p * dim..][..dim], |r: usize| &values[r * dim..][..dim]);
    // Two rows of a panel go together, or two panels if there is only one row.
    let panel_step = if rows.len() == 1 { 2 } else { 1 };
    vectorized!(simd => {
        for first in (0..width).step_by(panel_step) {
            for top in (0..rows.len()).step_by(2) {
                let (p, r) = ([first, (first + panel_step - 1).min(width - 1)], [top, (top + 1).min(rows.len() - 1)]);
                let both = if p[0] == p[1] && r[0] != r[1] {
                    covariances(simd, panel(p[0]), [row(r[0]), row(r[1])])
                } else {
                    let [first] = covariances(simd, panel(p[0]), [row(r[0])]);
                    [first, if p[0] == p[1] { first } else { covariances(simd, panel(p[1]), [row(r[0])])[0] }]
                };
                let mut sizes = [Vector::splat(simd, 0.0); 2];
                for i in 0..2 {
                    sizes[i] = inertia[p[i]].load(simd) + frames.inertia[rows[r[i]] as usize];
                }
                let misfits = misfits(simd, both, sizes);
                for i in 0..2 {
                    out[r[i] * width + p[i]] = Lanes::of(misfits[i].sqrt() * frames.unit);
                }
            }
        }
    });
}

/// The covariances of each row with the panel's frames.
#[inline(always)]
fn covariances<S: Simd, const R: usize>(
    simd: S,
    panel: &[Lanes],
    rows: [&[f64]; R],
) -> [Covariance<Vector<S>>; R] {
    let mut sums = [[[Vector::splat(simd, 0.0); 3]; 3]; R];
    if is_wide(simd) {
        sum_products::<S, R, 3>(simd, panel, rows, 0, &mut sums);
    } else {
        (0..3).for_each(|axis| sum_one_axis(simd, panel, rows, axis, &mut sums));
    }
    sums
}

/// Narrow registers hold only the sums for one of the panel's axes. This is a call of its own,
/// since the caller's live values would push them out.
#[inline(never)]
fn sum_one_axis<S: Simd, const R: usize>(
    simd: S,
    panel: &[Lanes],
    rows: [&[f64]; R],
    axis: usize,
    out: &mut [Covariance<Vector<S>>; R],
) {
    simd.vectorize(
        #[inline(always)]
        || sum_products::<S, R, 1>(simd, panel, rows, axis.min(2), out),
    );
}

/// Writes the covariances' columns for `AXES` of the panel's axes, from `first` on.
#[inline(always)]
fn sum_products<S: Simd, const R: usize, const AXES: usize>(
    simd: S,
    panel: &[Lanes],
    mut rows: [&[f64]; R],
    first: usize,
    out: &mut [Covariance<Vector<S>>; R],
) {
    let zero = Vector::splat(simd, 0.0);
    let (atoms, mut sums) = (panel.as_chunks::<3>().0, [[[zero; AXES]; 3]; R]);
    for row in &mut rows {
        *row = &row[..3 * atoms.len()];
    }
    for (atom, axes) in atoms.iter().enumerate() {
        let mut theirs = [zero; AXES];
        for j in 0..AXES {
            theirs[j] = axes[first + j].load(simd);
        }
        for r in 0..R {
            let ours = rows[r].as_chunks::<3>().0[atom];
            for i in 0..3 {
                for j in 0..AXES {
                    sums[r][i][j] = theirs[j].mul_add(ours[i], sums[r][i][j]);
                }
            }
        }
    }
    for r in 0..R {
        for i in 0..3 {
            out[r][i][first..first + AXES].copy_from_slice(&sums[r][i]);
        }
    }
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
    let mut singular = rows.map(|row| dot(row, row).sqrt());
    singular.sort_by(f64::total_cmp);
    // A negative determinant would need a reflection, so the weakest axis counts against.
    singular[2] + singular[1] + singular[0].copysign(dot(a, cross(b, c)))
}
