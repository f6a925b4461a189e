//! The rotation that best lays one frame on another (Liu, Agrafiotis and Theobald, Journal of
//! Computational Chemistry 31, 2010). It only proposes neighbours, so a few digits are enough.

/// `s[i][j]` sums the moving frame's coordinate `i` times the other's `j`. `bound` is half the sum
/// of both frames' squares.
#[inline(always)]
pub(super) fn best_rotation(s: &[[f64; 3]; 3], bound: f64) -> [[f32; 3]; 3] {
    let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = *s;
    // The quaternion is the top eigenvector of this matrix.
    let mut k = [
        [xx + yy + zz, yz - zy, zx - xz, xy - yx],
        [yz - zy, xx - yy - zz, xy + yx, zx + xz],
        [zx - xz, xy + yx, yy - xx - zz, yz + zy],
        [xy - yx, zx + xz, yz + zy, zz - xx - yy],
    ];
    let squares = dot(s[0], s[0]) + dot(s[1], s[1]) + dot(s[2], s[2]);
    let (quadratic, linear) = (-2.0 * squares, -8.0 * dot(s[0], cross(s[1], s[2])));
    let first = normal(k[1], k[2], k[3]);
    let constant =
        k[0][0] * first[0] + k[0][1] * first[1] + k[0][2] * first[2] + k[0][3] * first[3];
    // Newton's method, from above.
    let mut root = bound.min((3.0 * squares).sqrt());
    for _ in 0..20 {
        let square = root * root;
        let step = (((square + quadratic) * root + linear) * root + constant)
            / ((4.0 * square + 2.0 * quadratic) * root + linear);
        root -= step;
        if step < 1e-3 * root {
            break;
        }
    }
    for i in 0..4 {
        k[i][i] -= root;
    }
    // Any three rows are now normal to that eigenvector. The longest normal is the most exact.
    let (mut best, mut size) = ([1.0, 0.0, 0.0, 0.0], 0.0);
    for [a, b, c] in [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]] {
        let found = normal(k[a], k[b], k[c]);
        let own = found[6 - a - b - c].abs();
        (best, size) = std::hint::select_unpredictable(own > size, (found, own), (best, size));
    }
    let [w, x, y, z] = best;
    let two = 2.0 / (w * w + x * x + y * y + z * z);
    let entry = |diagonal: f64, value: f64| (diagonal + two * value) as f32;
    [
        [entry(1.0, -y * y - z * z), entry(0.0, x * y - w * z), entry(0.0, x * z + w * y)],
        [entry(0.0, x * y + w * z), entry(1.0, -x * x - z * z), entry(0.0, y * z - w * x)],
        [entry(0.0, x * z - w * y), entry(0.0, y * z + w * x), entry(1.0, -x * x - y * y)],
    ]
}

#[inline(always)]
pub(super) fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub(super) fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The cofactors of the row above these three.
#[inline(always)]
fn normal(a: [f64; 4], b: [f64; 4], c: [f64; 4]) -> [f64; 4] {
    let minor = |i: usize, j: usize, k: usize| {
        dot([a[i], a[j], a[k]], cross([b[i], b[j], b[k]], [c[i], c[j], c[k]]))
    };
    [minor(1, 2, 3), -minor(0, 2, 3), minor(0, 1, 3), -minor(0, 1, 2)]
}

#[cfg(test)]
mod tests {
    use nalgebra::{Matrix3, Rotation3, Vector3};

    use super::*;

    #[test]
    fn finds_a_known_rotation() {
        let atoms = [[1.0, 0.2, -0.4], [-0.3, 2.0, 0.1], [-0.7, -2.2, 0.3], [0.0, 0.5, 1.0]]
            .map(Vector3::from);
        for angle in [0.0, 0.3, 2.0, std::f64::consts::PI] {
            let known = Rotation3::new(Vector3::new(1.0, -2.0, 0.5).normalize() * angle);
            let sums: Matrix3<f64> =
                atoms.iter().map(|atom| atom * (known * atom).transpose()).sum();
            let found = best_rotation(
                &std::array::from_fn(|i| std::array::from_fn(|j| sums[(i, j)])),
                13.0,
            );
            assert!(
                (0..9)
                    .all(|k| (f64::from(found[k / 3][k % 3]) - known[(k / 3, k % 3)]).abs() < 1e-3)
            );
        }
    }
}
