//! How a soft tree shares each row among its leaves.

use pulp::Simd;

use super::design::Frame;
use super::tile::Tile;
use crate::samplers::forest::{Node, MOST_LEAVES};

/// The half-widths that a tree's gates may have, on axes of length one. The first is all but hard.
pub const WIDTHS: [f32; 5] = [0.002, 0.06, 0.15, 0.3, 0.6];

#[inline(always)]
pub fn unit_clamp(x: f32) -> f32 {
    // Unlike `clamp`, each comparison is one vector instruction.
    let above = if x > 0.0 { x } else { 0.0 };
    if above < 1.0 {
        above
    } else {
        1.0
    }
}

/// Rises smoothly from 0 to 1 as `x` does.
#[inline(always)]
pub fn smoothstep(x: f32) -> f32 {
    let x = unit_clamp(x);
    x * x * (3.0 - (x + x))
}

/// Shares `leaves[0]` among a tree's leaves, for one tile of the frame.
///
/// A split leaves its left share in place and puts its right share in the next free tile. Soft
/// trees keep their leaf values in that order too.
#[inline(always)]
pub fn spread(
    simd: impl Simd,
    nodes: &[Node],
    width: u8,
    cut_counts: &[u8],
    frame: &Frame,
    tile: usize,
    leaves: &mut [Tile],
) {
    let (mut waiting, mut depth) = ([0u8; MOST_LEAVES], 0);
    let (mut current, mut free) = (0, 1);
    for node in nodes {
        if let Some(rule) = node.rule() {
            let count = cut_counts[usize::from(rule.variable)];
            let centre = (f32::from(rule.cut) + 1.0) / (f32::from(count) + 1.0);
            let steepness = 0.5 / WIDTHS[if count == 1 { 0 } else { usize::from(width) }];
            let (used, unused) = leaves.split_at_mut(free);
            let axis = &frame.axes[usize::from(rule.variable)][tile];
            let gate = [steepness, 0.5 - centre * steepness];
            split(simd, &mut used[current], &mut unused[0], axis, gate);
            waiting[depth] = free as u8;
            (depth, free) = (depth + 1, free + 1);
        } else if depth > 0 {
            depth -= 1;
            current = usize::from(waiting[depth]);
        }
    }
}

/// Moves the share `smoothstep(axis * steepness + offset)` of each row from `left` to `right`.
#[inline(always)]
fn split<S: Simd>(simd: S, left: &mut Tile, right: &mut Tile, axis: &Tile, gate: [f32; 2]) {
    let (steepness, offset) = (simd.splat_f32s(gate[0]), simd.splat_f32s(gate[1]));
    let (zero, one, three) = (
        simd.splat_f32s(0.0),
        simd.splat_f32s(1.0),
        simd.splat_f32s(3.0),
    );
    let right = S::as_mut_simd_f32s(&mut right[..]).0;
    left.update_vectors::<S>(
        #[inline(always)]
        |index, share| {
            let x = simd.add_f32s(simd.mul_f32s(axis.vector::<S>(index), steepness), offset);
            let x = simd.min_f32s(simd.max_f32s(x, zero), one);
            let gate = simd.mul_f32s(
                simd.mul_f32s(x, x),
                simd.sub_f32s(three, simd.add_f32s(x, x)),
            );
            right[index] = simd.mul_f32s(share, gate);
            simd.sub_f32s(share, right[index])
        },
    );
}
