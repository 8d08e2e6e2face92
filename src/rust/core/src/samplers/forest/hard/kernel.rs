//! The passes over the rows that a sweep consists of. All run in row order, and none gathers.
//!
//! Residuals are fixed-point integers. Sums are therefore exact in any order: every instruction
//! set gives the same draws, and no rounding error builds up over a chain. Slices are padded to
//! `Bins::PADDING`. Padding rows are in leaf 0, whose sum is never taken here.

use std::ops::{Deref, DerefMut};

use crate::samplers::forest::MOST_LEAVES;

/// Rows between two widenings of a sum. Residuals within 2^22 cannot overflow 32 bits over these.
pub const STRETCH: usize = 512;
/// In `marks`: all bits set, so that a mark widens to a mask.
const MARKED: u8 = u8::MAX;

pub type ByLeaf<T> = [T; MOST_LEAVES];

/// Zeros that start on a cache line, so that no vector of them straddles two.
pub struct Aligned<T> {
    buffer: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub fn zeros(length: usize) -> Self {
        const LINE: usize = 64;
        let mut buffer = vec![T::default(); length + LINE];
        let start = buffer.as_ptr().align_offset(LINE).min(LINE);
        buffer.truncate(start + length);
        Self { buffer, start }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.buffer[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer[self.start..]
    }
}

/// What the last tree's update has still to add to the residuals.
pub struct Pending<'a> {
    pub leaves: &'a [u8],
    pub changes: &'a ByLeaf<i32>,
    pub count: usize,
}

/// Marks the rows of the two leaves in `pair` whose code is above `cut`, and counts them in each.
#[inline(always)]
pub fn mark_right(
    marks: &mut [u8],
    leaves: &[u8],
    pair: [u8; 2],
    codes: &[u8],
    cut: u8,
) -> [u32; 2] {
    const LANES: usize = 32;
    const ROWS: usize = LANES * u8::MAX as usize;
    let mut totals = [0; 2];
    for ((marks, leaves), codes) in marks
        .chunks_mut(ROWS)
        .zip(leaves.chunks(ROWS))
        .zip(codes.chunks(ROWS))
    {
        let (mut firsts, mut seconds) = ([0u8; LANES], [0u8; LANES]);
        let (marks, _) = pulp::as_arrays_mut::<LANES, _>(marks);
        let (leaves, _) = pulp::as_arrays::<LANES, _>(leaves);
        let (codes, _) = pulp::as_arrays::<LANES, _>(codes);
        for ((marks, &leaves), &codes) in marks.iter_mut().zip(leaves).zip(codes) {
            for lane in 0..LANES {
                let mark = |leaf| MARKED * u8::from((leaves[lane] == leaf) & (codes[lane] > cut));
                let (first, second) = (mark(pair[0]), mark(pair[1]));
                firsts[lane] = firsts[lane].wrapping_sub(first);
                seconds[lane] = seconds[lane].wrapping_sub(second);
                marks[lane] = first | second;
            }
        }
        for lane in 0..LANES {
            totals[0] += u32::from(firsts[lane]);
            totals[1] += u32::from(seconds[lane]);
        }
    }
    totals
}

/// Merges leaf `first + 1` into `first`, adding `change` to the residuals of its rows.
#[inline(always)]
pub fn merge(leaves: &mut [u8], first: u8, residuals: &mut [i32], change: i32) {
    for (residual, &leaf) in residuals.iter_mut().zip(&*leaves) {
        *residual = residual.wrapping_add(change & -i32::from(leaf == first + 1));
    }
    leaves
        .iter_mut()
        .for_each(|leaf| *leaf -= u8::from(*leaf > first));
}

/// Renumbers the rows' leaves as the marked rows of `first` become leaf `first + 1`.
#[inline(always)]
pub fn divide(leaves: &mut [u8], first: u8, marks: &[u8]) {
    for (leaf, mark) in leaves.iter_mut().zip(marks) {
        *leaf += u8::from(*leaf > first) + (mark & 1);
    }
}

/// The one pass that depends on the instruction set.
pub trait Kernel: Copy {
    /// Applies `pending` to the residuals. Then sets `sums[0]` to their sum over the marked rows,
    /// and each later element to their sum over that leaf.
    fn update_and_sum(
        self,
        residuals: &mut [i32],
        pending: &Pending,
        leaves: &[u8],
        marks: &[u8],
        sums: &mut [i64],
    );
}

#[inline(always)]
fn update(residuals: &mut [i32], leaves: &[u8], changes: &ByLeaf<i32>) {
    for (residual, &leaf) in residuals.iter_mut().zip(leaves) {
        *residual = residual.wrapping_add(changes[usize::from(leaf) % MOST_LEAVES]);
    }
}

/// Plain loops, which compilers vectorise for SSE2 and NEON.
#[derive(Clone, Copy)]
pub struct Portable;

impl Kernel for Portable {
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
        for (index, residuals) in residuals.chunks_mut(STRETCH).enumerate() {
            let start = index * STRETCH;
            update(residuals, &pending.leaves[start..], pending.changes);
            let sum_where = |labels: &[u8], wanted: u8| {
                let masked = (residuals.iter().zip(&labels[start..]))
                    .map(|(&residual, &label)| residual & -i32::from(label == wanted));
                i64::from(masked.fold(0, i32::wrapping_add))
            };
            sums[0] += sum_where(marks, MARKED);
            for (leaf, sum) in sums.iter_mut().enumerate().skip(1) {
                *sum += sum_where(leaves, leaf as u8);
            }
        }
    }
}
