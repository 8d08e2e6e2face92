//! The summing pass in AVX2, whose lane permutation looks up a change by leaf.

use std::arch::x86_64::{__m128i, __m256i};

use pulp::x86::V3;
use pulp::{as_arrays, as_arrays_mut, cast};

use super::kernel::{Kernel, Pending, MARKED, STRETCH};
use crate::samplers::forest::MOST_LEAVES;

const LANES: usize = 8;
/// The most sums that one pass keeps in registers.
const GROUP: usize = 8;

/// Some rows, and the sums to add them to, which start at that of leaf `first`.
struct Pass<'a> {
    residuals: &'a mut [i32],
    leaves: &'a [u8],
    first: usize,
    /// The labels and the label that pick the rows of the first sum.
    lead: (&'a [u8], u8),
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
        let tables: [__m256i; MOST_LEAVES / LANES] = cast(*pending.changes);
        for (index, residuals) in residuals.chunks_mut(LANES * STRETCH).enumerate() {
            let start = index * LANES * STRETCH;
            let (last, leaves) = (&pending.leaves[start..], &leaves[start..]);
            let (sums, later) = sums.split_at_mut(sums.len().min(GROUP));
            let lead = (&marks[start..], MARKED);
            if pending.count > LANES {
                update_by_tables(
                    self,
                    residuals,
                    last,
                    &tables[..pending.count.div_ceil(LANES)],
                );
                Pass {
                    residuals,
                    leaves,
                    first: 0,
                    lead,
                    sums,
                }
                .run(self, None);
            } else {
                Pass {
                    residuals,
                    leaves,
                    first: 0,
                    lead,
                    sums,
                }
                .run(self, Some((last, tables[0])));
            }
            for (group, sums) in later.chunks_mut(GROUP).enumerate() {
                let first = (group + 1) * GROUP;
                Pass {
                    residuals,
                    leaves,
                    first,
                    lead: (leaves, first as u8),
                    sums,
                }
                .run(self, None);
            }
        }
    }
}

#[inline(always)]
fn widen(simd: V3, labels: [u8; LANES]) -> __m256i {
    let bytes: __m128i = cast([u64::from_le_bytes(labels), 0]);
    simd.avx2._mm256_cvtepu8_epi32(bytes)
}

/// A lane permutation looks up eight leaves' changes at a time.
#[inline(always)]
fn update_by_tables(simd: V3, residuals: &mut [i32], leaves: &[u8], tables: &[__m256i]) {
    let V3 { avx, avx2, .. } = simd;
    for (residuals, &leaves) in as_arrays_mut::<LANES, _>(residuals)
        .0
        .iter_mut()
        .zip(as_arrays(leaves).0)
    {
        let leaves = widen(simd, leaves);
        let mut change = avx2._mm256_permutevar8x32_epi32(tables[0], leaves);
        for (index, &table) in tables.iter().enumerate().skip(1) {
            let beyond =
                avx2._mm256_cmpgt_epi32(leaves, avx._mm256_set1_epi32((index * LANES - 1) as i32));
            change = avx2._mm256_blendv_epi8(
                change,
                avx2._mm256_permutevar8x32_epi32(table, leaves),
                beyond,
            );
        }
        *residuals = cast(avx2._mm256_add_epi32(cast(*residuals), change));
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn run(self, simd: V3, pending: Option<(&[u8], __m256i)>) {
        match self.sums.len() {
            1 => self.with_sums::<1>(simd, pending),
            2 => self.with_sums::<2>(simd, pending),
            3 => self.with_sums::<3>(simd, pending),
            4 => self.with_sums::<4>(simd, pending),
            5 => self.with_sums::<5>(simd, pending),
            6 => self.with_sums::<6>(simd, pending),
            7 => self.with_sums::<7>(simd, pending),
            _ => self.with_sums::<GROUP>(simd, pending),
        }
    }

    #[inline(always)]
    fn with_sums<const N: usize>(self, simd: V3, pending: Option<(&[u8], __m256i)>) {
        let V3 { avx, avx2, .. } = simd;
        let (residuals, _) = as_arrays_mut::<LANES, _>(self.residuals);
        let vectors = residuals.len();
        let leaves = &as_arrays(self.leaves).0[..vectors];
        let lead = &as_arrays(self.lead.0).0[..vectors];
        let last = &as_arrays(pending.map_or(self.leaves, |(last, _)| last)).0[..vectors];
        let mut totals = [avx._mm256_setzero_si256(); N];
        for index in 0..vectors {
            let mut residual: __m256i = cast(residuals[index]);
            if let Some((_, table)) = pending {
                let change = avx2._mm256_permutevar8x32_epi32(table, widen(simd, last[index]));
                residual = avx2._mm256_add_epi32(residual, change);
                residuals[index] = cast(residual);
            }
            for (offset, total) in totals.iter_mut().enumerate() {
                let (labels, wanted) = match offset {
                    0 => (lead[index], i32::from(self.lead.1)),
                    _ => (leaves[index], (self.first + offset) as i32),
                };
                let mask =
                    avx2._mm256_cmpeq_epi32(widen(simd, labels), avx._mm256_set1_epi32(wanted));
                *total = avx2._mm256_add_epi32(*total, avx2._mm256_and_si256(residual, mask));
            }
        }
        for (sum, total) in self.sums.iter_mut().zip(totals) {
            let low = avx2._mm256_cvtepi32_epi64(avx._mm256_castsi256_si128(total));
            let high = avx2._mm256_cvtepi32_epi64(avx2._mm256_extracti128_si256::<1>(total));
            let lanes: [i64; 4] = cast(avx2._mm256_add_epi64(low, high));
            *sum += lanes.iter().sum::<i64>();
        }
    }
}
