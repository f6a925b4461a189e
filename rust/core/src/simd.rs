//! Eight-lane vectors on the instruction set found at run time.
//!
//! Code that handles a [`Vector`] must be inlined into a [`vectorized!`] call to be compiled for
//! that instruction set, hence the many `#[inline(always)]`.

use std::sync::LazyLock;

use fearless_simd::Level;
pub(crate) use fearless_simd::prelude::*;
pub(crate) use fearless_simd::{f64x8 as Vector, u64x8 as Bits};

pub(crate) const LANES: usize = 8;

/// A [`Vector`] in memory: one cache line.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(crate) fn of<S: Simd>(vector: Vector<S>) -> Self {
        Self(vector.to_array())
    }
}

/// The lanes of a single-precision vector.
pub(crate) const WIDE: usize = 16;

/// A single-precision vector in memory: one cache line.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Wide(pub [f32; WIDE]);

impl Wide {
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> fearless_simd::f32x16<S> {
        fearless_simd::f32x16::load_array_ref(simd, &self.0)
    }
}

pub(crate) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let best = Level::new();
    match std::env::var("RHODELTA_SIMD").as_deref() {
        Ok("portable") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => best.as_avx2().map_or(best, Level::Avx2),
        _ => best,
    }
});

/// The instruction set in use: `"avx512"`, `"avx2"` or `"portable"`.
///
/// The environment variable `RHODELTA_SIMD`, set to one of the last two, lowers it.
pub fn instruction_set() -> &'static str {
    match *LEVEL {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        _ => "portable",
    }
}

/// Evaluates the expression with `$simd` bound to the best instruction set.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(*$crate::simd::LEVEL, $simd => $body)
    };
}
pub(crate) use vectorized;

/// Whether one register holds a whole [`Vector`], so that many can stay in registers.
#[inline(always)]
pub(crate) fn is_wide<S: Simd>(_: S) -> bool {
    <S::f64s as SimdBase<S>>::LEN >= LANES
}

/// Transposes an 8 x 8 block.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(mut rows: [Vector<S>; LANES]) -> [Vector<S>; LANES] {
    for _ in 0..3 {
        let before = rows;
        for i in 0..LANES / 2 {
            (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + LANES / 2]);
        }
    }
    rows
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Added to a float, this leaves its nearest whole number in the low bits.
pub(crate) const ROUNDER: f64 = (1u64 << 52) as f64;

/// `2^-x` to eight digits, for `x` from 0 to 1000.
#[inline(always)]
pub(crate) fn inverse_exp2<S: Simd>(x: Vector<S>) -> Vector<S> {
    const TAYLOR: [f64; 8] = {
        let (mut series, mut degree) = ([1.0; 8], 1);
        while degree < 8 {
            series[degree] = series[degree - 1] * std::f64::consts::LN_2 / degree as f64;
            degree += 1;
        }
        series
    };
    let whole = x + ROUNDER;
    let rest = whole - ROUNDER - x;
    let mut power = Vector::splat(x.simd, TAYLOR[7]);
    for degree in (0..7).rev() {
        power = power.mul_add(rest, TAYLOR[degree]);
    }
    (power.bitcast::<Bits<S>>() - (whole.bitcast::<Bits<S>>() << 52)).bitcast()
}
