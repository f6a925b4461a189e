//! Products of bytes: a few queries against all the points of a cell.

use crate::simd::{LEVEL, WIDE};

/// Four unsigned bytes of each of sixteen points.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Line(pub [[u8; 4]; WIDE]);

/// A sum for each of sixteen points.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Sums(pub [i32; WIDE]);

/// The most queries in one product.
pub(super) const QUERIES: usize = 8;
/// A query's bytes stay within this, so that AVX2's sums of two products cannot overflow.
pub(super) const QUERY_RANGE: f32 = 63.0;
/// A point's bytes are this plus its rounded offset.
pub(super) const BIAS: u8 = 128;
/// The first two bytes of every group make one *half* of a point or query, and the last two the
/// other. Without the bias no half is longer than this, so its whole product fits in 16 bits.
pub(super) const HALF_LENGTH: f32 = 181.0;

/// Fills a row of `out` for each query. A *panel* is `depth` lines, and a query `depth` groups.
///
/// There must be room for [`QUERIES`] in `queries` and `out`, however small `count` is. Some of
/// the lines `ahead` are brought into the cache meanwhile.
pub(super) fn multiply(
    panels: &[Line],
    depth: usize,
    queries: &[[i8; 4]],
    count: usize,
    out: &mut [Sums],
    ahead: &mut std::slice::Iter<Line>,
) {
    #[cfg(target_arch = "x86_64")]
    match *LEVEL {
        fearless_simd::Level::Avx512(simd) => {
            return match count {
                ..=2 => x86::wide::<2>(simd, panels, depth, queries, out, ahead),
                3..=4 => x86::wide::<4>(simd, panels, depth, queries, out, ahead),
                5..=6 => x86::wide::<6>(simd, panels, depth, queries, out, ahead),
                _ => x86::wide::<8>(simd, panels, depth, queries, out, ahead),
            };
        }
        fearless_simd::Level::Avx2(simd) => {
            for first in (0..count).step_by(4) {
                let (queries, out) =
                    (&queries[first * depth..], &mut out[first * panels.len() / depth..]);
                match count - first {
                    ..=2 => x86::narrow::<2>(simd, panels, depth, queries, out, ahead),
                    _ => x86::narrow::<4>(simd, panels, depth, queries, out, ahead),
                }
            }
            return;
        }
        _ => {}
    }
    let _ = (&LEVEL, ahead);
    plain(panels, depth, &queries[..count * depth], out);
}

fn plain(panels: &[Line], depth: usize, queries: &[[i8; 4]], out: &mut [Sums]) {
    let pairs = queries
        .chunks_exact(depth)
        .flat_map(|query| panels.chunks_exact(depth).map(move |panel| (query, panel)));
    for (out, (query, panel)) in out.iter_mut().zip(pairs) {
        let mut sums = [[0i32; 4]; WIDE];
        for (line, group) in panel.iter().zip(query) {
            for (sums, bytes) in sums.iter_mut().zip(&line.0) {
                (0..4)
                    .for_each(|i| sums[i] += i32::from(i16::from(bytes[i]) * i16::from(group[i])));
            }
        }
        *out = Sums(sums.map(|parts| parts.iter().sum()));
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::slice::Iter;

    use bytemuck::cast;

    use super::{BIAS, Line, Sums};

    #[inline(always)]
    fn load_next(ahead: &mut Iter<Line>) {
        if let Some(line) = ahead.next() {
            crate::memory::prefetch_far(line);
        }
    }

    fearless_simd::kernel!(
        /// Two panels at a time. A last one alone is taken twice.
        pub(super) fn wide<const R: usize>(
            simd: Avx512,
            panels: &[Line],
            depth: usize,
            queries: &[[i8; 4]],
            out: &mut [Sums],
            ahead: &mut Iter<Line>,
        ) {
            let count = panels.len() / depth;
            let mut rows = [&queries[..depth]; R];
            for r in 0..R {
                rows[r] = &queries[r * depth..][..depth];
            }
            for first in (0..count).step_by(2) {
                let pair = [first, (first + 1).min(count - 1)];
                let (left, right) =
                    (&panels[pair[0] * depth..][..depth], &panels[pair[1] * depth..][..depth]);
                let mut sums = [[_mm512_setzero_si512(); 2]; R];
                for at in 0..depth {
                    load_next(ahead);
                    let lines: [__m512i; 2] = [cast(left[at]), cast(right[at])];
                    for r in 0..R {
                        let group = _mm512_set1_epi32(cast(rows[r][at]));
                        for p in 0..2 {
                            sums[r][p] = _mm512_dpbusd_epi32(sums[r][p], lines[p], group);
                        }
                    }
                }
                for r in 0..R {
                    for p in 0..2 {
                        out[r * count + pair[p]] = cast(sums[r][p]);
                    }
                }
            }
        }
    );

    fearless_simd::kernel!(
        /// Sums in 16 bits take half the multiplications. They wrap, but end in range.
        pub(super) fn narrow<const R: usize>(
            simd: Avx2,
            panels: &[Line],
            depth: usize,
            queries: &[[i8; 4]],
            out: &mut [Sums],
            ahead: &mut Iter<Line>,
        ) {
            let (count, ones) = (panels.len() / depth, _mm256_set1_epi16(1));
            let mut rows = [&queries[..depth]; R];
            // What the bias adds to each half's product, which is taken off first and put back last.
            let (mut starts, mut biases) = ([0; R], [0; R]);
            for r in 0..R {
                rows[r] = &queries[r * depth..][..depth];
                let mut totals = _mm256_setzero_si256();
                for groups in rows[r].as_chunks::<4>().0 {
                    let bytes = _mm256_cvtepi8_epi16(cast(*groups));
                    totals = _mm256_add_epi32(totals, _mm256_madd_epi16(bytes, ones));
                }
                let totals: [[i32; 2]; 4] = cast(totals);
                let bias = |half: usize| {
                    totals.iter().map(|pair| pair[half]).sum::<i32>().wrapping_mul(BIAS.into())
                };
                starts[r] = cast([bias(0).wrapping_neg() as i16, bias(1).wrapping_neg() as i16]);
                biases[r] = bias(0).wrapping_add(bias(1));
            }
            for number in 0..count {
                let panel = &panels[number * depth..][..depth];
                let mut sums = [[ones; 2]; R];
                for r in 0..R {
                    sums[r] = [_mm256_set1_epi32(starts[r]); 2];
                }
                // The loop has no time to spare for a branch, so it may load a few lines too many.
                let next = if ahead.len() == 0 { panel } else { ahead.as_slice() }.as_ptr();
                ahead.nth(depth - 1);
                for at in 0..depth {
                    crate::memory::prefetch_far(next.wrapping_add(at));
                    let sides: [__m256i; 2] = cast(panel[at]);
                    for r in 0..R {
                        let group = _mm256_set1_epi32(cast(rows[r][at]));
                        for side in 0..2 {
                            let products = _mm256_maddubs_epi16(sides[side], group);
                            sums[r][side] = _mm256_add_epi16(sums[r][side], products);
                        }
                    }
                }
                for r in 0..R {
                    for sums in &mut sums[r] {
                        let whole = _mm256_madd_epi16(*sums, ones);
                        *sums = _mm256_add_epi32(whole, _mm256_set1_epi32(biases[r]));
                    }
                    out[r * count + number] = cast(sums[r]);
                }
            }
        }
    );
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_kernel_gives_the_plain_sums() {
        let (depth, panels, mut random) = (12, 3, rand_pcg::Pcg64Mcg::seed_from_u64(0));
        // Entries of up to 36 make the longest halves, and their biased sums wrap many times.
        let mut entry = || [36, 36, 36, -36, 5][random.random_range(0..5)];
        let mut lines = vec![Line([[BIAS + 36; 4]; WIDE]); depth * panels];
        let mut queries = vec![[36i8; 4]; QUERIES * depth];
        bytemuck::cast_slice_mut(&mut lines[depth..])
            .fill_with(|| BIAS.wrapping_add_signed(entry()));
        queries[2 * depth..].as_flattened_mut().fill_with(entry);
        queries[depth..2 * depth].fill([-36; 4]);
        for count in 1..=QUERIES {
            let [mut fast, mut slow] = [[Sums::default(); QUERIES * 3]; 2];
            multiply(&lines, depth, &queries, count, &mut fast, &mut [].iter());
            plain(&lines, depth, &queries[..count * depth], &mut slow);
            assert!(fast.iter().zip(slow).take(count * panels).all(|(a, b)| a.0 == b.0));
        }
    }
}
