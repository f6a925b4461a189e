//! The caller's numbers.

use rayon::prelude::*;

use crate::simd::vectorized;
use crate::{Error, Result};

/// Sums of distances between larger values would overflow.
pub(crate) const LARGEST_VALUE: f64 = 1e290;

/// `f32` or `f64`. Distances are computed in `f64` either way.
pub trait Element: Copy + Send + Sync + Into<f64> + bytemuck::Zeroable {
    /// The value of this type nearest to `value`.
    fn nearest(value: f64) -> Self;
}

impl Element for f32 {
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Element for f64 {
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Borrowed numbers of either precision.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Evaluates the expression with the slice of a [`Values`], whichever its type.
macro_rules! typed {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::space::Values::F32($slice) => $body,
            $crate::space::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use typed;

impl Values<'_> {
    pub(crate) const NONE: Values<'static> = Values::F64(&[]);

    pub(crate) fn len(&self) -> usize {
        typed!(self, values => values.len())
    }
}

/// The exponent of the least power of two that no value exceeds, or an error that names the
/// `place` of the first unusable one.
pub(super) fn exponent<T: Element>(input: &[T], place: impl Fn(usize) -> String) -> Result<i32> {
    // Without the sign, floats order as their bits do, and NaN comes last.
    let size = |&value: &T| value.into().abs().to_bits();
    let chunk_max = |chunk: &[T]| vectorized!(_ => chunk.iter().map(size).fold(0, u64::max));
    let largest = f64::from_bits(input.par_chunks(1 << 16).map(chunk_max).max().unwrap_or(0));
    if largest <= LARGEST_VALUE {
        return Ok(largest.max(f64::MIN_POSITIVE).log2().ceil() as i32);
    }
    let at = input.iter().position(|value| size(value) > LARGEST_VALUE.to_bits()).unwrap_or(0);
    let what = match input[at].into() {
        value if value.is_nan() => "NaN".to_owned(),
        value if value.is_infinite() => "infinity".to_owned(),
        value => format!("{value:e}, a value too large to measure distances with,"),
    };
    Err(Error::Invalid(format!("Input X contains {what} at {}", place(at))))
}
