//! The summing pass in AVX2, whose lane permutation looks up a change by leaf.

use std::arch::x86_64::{__m128i, __m256i};
use std::hint::black_box;

use pulp::x86::V3;
use pulp::{as_arrays, as_arrays_mut, cast};

use super::kernel::{Kernel, Pending, STRETCH};
use crate::samplers::forest::{Bins, MOST_LEAVES};

const LANES: usize = 8;
/// The vectors in one turn of the loop.
const UNROLL: usize = Bins::PADDING / LANES;
/// The most leaves whose sums one pass keeps in registers.
const GROUP: usize = 6;

/// Some rows, and the sums to add them to, which start at that of leaf `first`.
struct Pass<'a> {
    residuals: &'a mut [i32],
    leaves: &'a [u8],
    marks: &'a [u8],
    first: usize,
    sums: &'a mut [i64],
}

impl Kernel for V3 {
    #[inline(always)]
    fn update_and_sum(
        self,
        residuals: &mut [i32],
        pending: &Pending,
        leaves: &[u8],
        marks: &[u8],
        sums: &mut [i64],
    ) {
        sums.fill(0);
        let (tables, _) = as_arrays::<LANES, _>(pending.changes);
        for (index, residuals) in residuals.chunks_mut(LANES * STRETCH).enumerate() {
            let start = index * LANES * STRETCH;
            let (last, leaves, marks) =
                (&pending.leaves[start..], &leaves[start..], &marks[start..]);
            let (marked, sums) = sums.split_at_mut(1);
            let (sums, later) = sums.split_at_mut(sums.len().min(GROUP));
            marked[0] += if pending.count > LANES {
                update_by_tables(
                    self,
                    residuals,
                    last,
                    &tables[..pending.count.div_ceil(LANES)],
                );
                Pass {
                    residuals,
                    leaves,
                    marks,
                    first: 1,
                    sums,
                }
                .run(self, None)
            } else {
                Pass {
                    residuals,
                    leaves,
                    marks,
                    first: 1,
                    sums,
                }
                .run(self, Some((last, cast(tables[0]))))
            };
            for (group, sums) in later.chunks_mut(GROUP).enumerate() {
                Pass {
                    residuals,
                    leaves,
                    marks,
                    first: 1 + (group + 1) * GROUP,
                    sums,
                }
                .run(self, None);
            }
        }
    }
}

/// Sign extension keeps a leaf's number, and turns a mark into a mask.
#[inline(always)]
fn widen(simd: V3, labels: [u8; LANES]) -> __m256i {
    let bytes: __m128i = cast([u64::from_le_bytes(labels), 0]);
    simd.avx2._mm256_cvtepi8_epi32(bytes)
}

#[inline(always)]
fn add_lanes(simd: V3, lanes: __m256i) -> i64 {
    let V3 { avx, avx2, .. } = simd;
    let low = avx2._mm256_cvtepi32_epi64(avx._mm256_castsi256_si128(lanes));
    let high = avx2._mm256_cvtepi32_epi64(avx2._mm256_extracti128_si256::<1>(lanes));
    let [a, b, c, d]: [i64; 4] = cast(avx2._mm256_add_epi64(low, high));
    a + b + c + d
}

/// Looks up eight leaves' changes at a time.
#[inline(always)]
fn update_by_tables(simd: V3, residuals: &mut [i32], leaves: &[u8], tables: &[[i32; LANES]]) {
    let V3 { avx, avx2, .. } = simd;
    for (residuals, &leaves) in as_arrays_mut::<LANES, _>(residuals)
        .0
        .iter_mut()
        .zip(as_arrays(leaves).0)
    {
        let leaves = widen(simd, leaves);
        let mut change = avx2._mm256_permutevar8x32_epi32(cast(tables[0]), leaves);
        for (index, &table) in tables.iter().enumerate().take(MOST_LEAVES / LANES).skip(1) {
            let beyond =
                avx2._mm256_cmpgt_epi32(leaves, avx._mm256_set1_epi32((index * LANES - 1) as i32));
            change = avx2._mm256_blendv_epi8(
                change,
                avx2._mm256_permutevar8x32_epi32(cast(table), leaves),
                beyond,
            );
        }
        *residuals = cast(avx2._mm256_add_epi32(cast(*residuals), change));
    }
}

#[inline(always)]
fn turns(labels: &[u8], count: usize) -> &[[[u8; LANES]; UNROLL]] {
    &as_arrays(as_arrays(labels).0).0[..count]
}

impl Pass<'_> {
    /// Returns the sum over the marked rows.
    #[inline(always)]
    fn run(self, simd: V3, pending: Option<(&[u8], __m256i)>) -> i64 {
        match self.sums.len() {
            0 => self.with_sums::<0>(simd, pending),
            1 => self.with_sums::<1>(simd, pending),
            2 => self.with_sums::<2>(simd, pending),
            3 => self.with_sums::<3>(simd, pending),
            4 => self.with_sums::<4>(simd, pending),
            5 => self.with_sums::<5>(simd, pending),
            _ => self.with_sums::<GROUP>(simd, pending),
        }
    }

    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "iterators can move the totals out of registers"
    )]
    fn with_sums<const N: usize>(self, simd: V3, pending: Option<(&[u8], __m256i)>) -> i64 {
        let V3 { avx, avx2, .. } = simd;
        let (residuals, _) =
            as_arrays_mut::<UNROLL, _>(as_arrays_mut::<LANES, _>(self.residuals).0);
        let count = residuals.len();
        let (leaves, marks) = (turns(self.leaves, count), turns(self.marks, count));
        let last = turns(pending.map_or(self.leaves, |(last, _)| last), count);
        // With known numbers the compiler compares bytes, and then widens once for each leaf.
        let first = black_box(self.first);
        let (mut totals, mut marked) =
            ([avx._mm256_setzero_si256(); N], avx._mm256_setzero_si256());
        for turn in 0..count {
            for vector in 0..UNROLL {
                let mut residual: __m256i = cast(residuals[turn][vector]);
                if let Some((_, table)) = pending {
                    let change =
                        avx2._mm256_permutevar8x32_epi32(table, widen(simd, last[turn][vector]));
                    residual = avx2._mm256_add_epi32(residual, change);
                    residuals[turn][vector] = cast(residual);
                }
                let (leaves, marks) = (
                    widen(simd, leaves[turn][vector]),
                    widen(simd, marks[turn][vector]),
                );
                marked = avx2._mm256_add_epi32(marked, avx2._mm256_and_si256(residual, marks));
                for leaf in 0..N {
                    let mask = avx2
                        ._mm256_cmpeq_epi32(leaves, avx._mm256_set1_epi32((first + leaf) as i32));
                    totals[leaf] =
                        avx2._mm256_add_epi32(totals[leaf], avx2._mm256_and_si256(residual, mask));
                }
            }
        }
        for leaf in 0..N {
            self.sums[leaf] += add_lanes(simd, totals[leaf]);
        }
        add_lanes(simd, marked)
    }
}
