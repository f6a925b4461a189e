//! Places on the globe as unit vectors, whose chords rank as their great circles do.

use std::f64::consts::{FRAC_PI_2, TAU};

use rayon::prelude::*;

use super::values::Number;
use crate::simd::*;
use crate::{Error, Result};

/// The Taylor series of `asin(x) / x`, in powers of `x²`.
const SERIES: [f64; 19] = {
    let (mut series, mut n) = ([1.0; 19], 1);
    while n < series.len() {
        series[n] =
            series[n - 1] * ((2 * n - 1) * (2 * n - 1)) as f64 / (2 * n * (2 * n + 1)) as f64;
        n += 1;
    }
    series
};
/// Up to this squared sine, which is 560 km on Earth, six terms give every digit.
const SHORT: f64 = 1.0 / 512.0;

/// Refuses rows that are not a latitude and a longitude in radians.
pub(super) fn check<T: Number>(input: &[T], dim: usize) -> Result<()> {
    if dim != 2 {
        return Err(Error::Invalid(format!(
            "the haversine metric needs two columns, latitude and longitude, but X has {dim}"
        )));
    }
    // Single precision rounds a pole outwards.
    let [north, east] = [FRAC_PI_2, TAU].map(|limit| limit * (1.0 + 1e-6));
    let is_off = |row: &[T]| row[0].wide().abs() > north || row[1].wide().abs() > east;
    let Some(row) = input.par_chunks(2).position_first(is_off) else { return Ok(()) };
    let (latitude, longitude) = (input[2 * row].wide(), input[2 * row + 1].wide());
    Err(Error::Invalid(format!(
        "the haversine metric needs latitude and then longitude in radians, but row {row} holds \
         {latitude} and {longitude}; convert degrees with numpy.radians"
    )))
}

pub(super) fn unit_vector(latitude: f64, longitude: f64) -> [f64; 3] {
    let ((z, radius), (y, x)) = (latitude.sin_cos(), longitude.sin_cos());
    [radius * x, radius * y, z]
}

/// The angles of these squared chords.
///
/// Each step rounds monotonically, so a bound on a chord is a bound on its angle. The call is
/// marked as cold to keep it out of the way of other metrics' loops.
#[cold]
#[inline(never)]
pub(super) fn angles(chords: &Lanes) -> Lanes {
    vectorized!(simd => {
        let one = Vector::splat(simd, 1.0);
        let mut squares = (chords.load(simd) * 0.25).min(one);
        let (short, is_long) = (arcsine::<_, 6>(squares.min(SHORT)) * 2.0, squares.simd_gt(SHORT));
        if is_long.to_bitmask() == 0 {
            return Lanes::of(short);
        }
        // The series is slow for wide angles, so halve them twice.
        for _ in 0..2 {
            squares = squares / ((one - squares).sqrt() + 1.0) * 0.5;
        }
        Lanes::of(is_long.select(short.max(arcsine::<_, 19>(squares) * 8.0), short))
    })
}

/// The inverse of [`angles`], up to rounding.
pub(super) fn squared_chord(angle: f64) -> f64 {
    (2.0 * (angle / 2.0).min(FRAC_PI_2).sin()).powi(2)
}

#[inline(always)]
fn arcsine<S: Simd, const TERMS: usize>(square: Vector<S>) -> Vector<S> {
    let mut sum = Vector::splat(square.simd, SERIES[TERMS - 1]);
    for n in (0..TERMS - 1).rev() {
        sum = sum * square + SERIES[n];
    }
    sum * square.sqrt()
}
