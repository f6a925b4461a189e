//! Distances that follow from two rows' totals and from what they have in common.
//!
//! The *gap* between two rows is the sum of their totals, less twice their common part. So only
//! columns in which both are non-zero need any work.

use crate::simd::*;

#[derive(Clone, Copy)]
pub(super) enum Overlap {
    /// Of values in multiples of this unit.
    Euclidean(f64),
    Manhattan(f64),
    /// Of rows of unit length.
    Cosine,
    /// Of ones.
    Jaccard,
    /// Of ones, in this many columns.
    Hamming(f64),
}

impl Overlap {
    #[inline(always)]
    pub fn distance<S: Simd>(self, gap: Vector<S>, totals: Vector<S>) -> Vector<S> {
        match self {
            Self::Euclidean(unit) => gap.sqrt() * unit,
            Self::Manhattan(unit) => gap * unit,
            Self::Cosine => gap * 0.5,
            // Two empty rows are equal.
            Self::Jaccard => gap / ((totals + gap) * 0.5).max(1.0),
            Self::Hamming(columns) => gap / columns,
        }
    }

    /// What a value adds to its row's total, or a difference to a gap.
    #[inline(always)]
    pub fn size(self, value: f64) -> f64 {
        match self {
            Self::Manhattan(_) => value.abs(),
            Self::Euclidean(_) | Self::Cosine | Self::Jaccard | Self::Hamming(_) => value * value,
        }
    }

    /// Whether a value can stand for a bit, or else what it should be.
    #[inline(always)]
    pub fn check_bit(self, value: f64) -> Result<(), &'static str> {
        match self {
            Self::Jaccard if value < 0.0 => Err("the Jaccard metric needs bits or counts"),
            Self::Hamming(_) if value != 0.0 && value != 1.0 => Err(
                "the Hamming metric needs 0 and 1 (unpack bytes, and one-hot encode categories)",
            ),
            _ => Ok(()),
        }
    }
}

/// Refuses the first value that cannot stand for a bit.
pub(super) fn check_bits<T: super::Number>(
    overlap: Overlap,
    input: &[T],
    place: impl Fn(usize) -> String,
) -> crate::Result<()> {
    use rayon::prelude::*;
    const CHUNK: usize = 1 << 16;
    let is_bad = |value: &T| overlap.check_bit(value.wide()).is_err();
    let has_bad =
        |chunk: &[T]| vectorized!(_ => chunk.iter().fold(false, |any, value| any | is_bad(value)));
    let first =
        input.par_chunks(CHUNK).position_first(has_bad).map_or(input.len(), |chunk| chunk * CHUNK);
    for (at, value) in input.iter().map(|value| value.wide()).enumerate().skip(first) {
        if let Err(need) = overlap.check_bit(value) {
            return Err(crate::Error::Invalid(format!(
                "{need}, but X holds {value} at {}",
                place(at)
            )));
        }
    }
    Ok(())
}
