//! The caller's numbers.

use half::f16;
use rayon::prelude::*;

use crate::simd::vectorized;
use crate::{Error, Result};

/// Sums of distances between larger values would overflow.
pub(crate) const LARGEST_VALUE: f64 = 1e290;

/// A type that input can have. Distances are computed in `f64` from any.
pub(crate) trait Number: Copy + Send + Sync {
    fn wide(self) -> f64;
}

macro_rules! lossless {
    ($($type:ty),*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
        }
    )*};
}
lossless!(f64, f32, u8, i8);

impl Number for f16 {
    /// Without the branches and calls of the library's conversion, so that loops are vectorized.
    #[inline(always)]
    fn wide(self) -> f64 {
        let (sign, size) = (u32::from(self.to_bits()) >> 15, u32::from(self.to_bits()) & 0x7fff);
        let bias = if size >= 0x7c00 { 224 << 23 } else { 112 << 23 };
        let subnormal = size as f32 / (1 << 24) as f32;
        let bits = if size < 0x400 { subnormal.to_bits() } else { (size << 13) + bias };
        f32::from_bits(bits | sign << 31).into()
    }
}

/// `f32` or `f64`: a type that distances can be returned in.
pub trait Element: Copy + Send + Sync + bytemuck::Zeroable {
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

/// Borrowed numbers of any type that is read as it is.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    /// Bytes, such as pixels.
    U8(&'a [u8]),
    /// Signed bytes, such as quantised embeddings.
    I8(&'a [i8]),
    /// Half precision.
    F16(&'a [f16]),
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Evaluates the expression with the slice of a [`Values`], whichever its type.
macro_rules! typed {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            $crate::space::Values::U8($slice) => $body,
            $crate::space::Values::I8($slice) => $body,
            $crate::space::Values::F16($slice) => $body,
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

    /// The [`exponent`] of rows with `dim` columns.
    pub(super) fn exponent(&self, dim: usize) -> Result<i32> {
        typed!(self, values => exponent(values, |at| place_in_rows(at, dim)))
    }
}

pub(super) fn place_in_rows(at: usize, dim: usize) -> String {
    format!("row {}, column {}", at / dim, at % dim)
}

/// The exponent of the least power of two that no value exceeds, or an error that names the
/// `place` of the first unusable one.
pub(super) fn exponent<T: Number>(input: &[T], place: impl Fn(usize) -> String) -> Result<i32> {
    // Without the sign, floats order as their bits do, and NaN comes last.
    let size = |&value: &T| value.wide().abs().to_bits();
    let chunk_max = |chunk: &[T]| vectorized!(_ => chunk.iter().map(size).fold(0, u64::max));
    let largest = f64::from_bits(input.par_chunks(1 << 16).map(chunk_max).max().unwrap_or(0));
    // Zeros have no scale, and new points are likelier to be ordinary than tiny.
    if largest == 0.0 {
        return Ok(0);
    }
    if largest <= LARGEST_VALUE {
        return Ok(largest.max(f64::MIN_POSITIVE).log2().ceil() as i32);
    }
    let at = input.iter().position(|value| size(value) > LARGEST_VALUE.to_bits()).unwrap_or(0);
    let what = match input[at].wide() {
        value if value.is_nan() => "NaN".to_owned(),
        value if value.is_infinite() => "infinity".to_owned(),
        value => format!("{value:e}, a value too large to measure distances with,"),
    };
    Err(Error::Invalid(format!("Input X contains {what} at {}", place(at))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_is_widened_as_the_library_does() {
        for value in (0..=u16::MAX).map(f16::from_bits) {
            assert!(
                value.wide().to_bits() == value.to_f64().to_bits()
                    || value.is_nan() && value.wide().is_nan()
            );
        }
    }
}
