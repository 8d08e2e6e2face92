//! How a soft tree shares each row among its leaves.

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
            split(&mut used[current], &mut unused[0], axis, gate);
            waiting[depth] = free as u8;
            (depth, free) = (depth + 1, free + 1);
        } else if depth > 0 {
            depth -= 1;
            current = usize::from(waiting[depth]);
        }
    }
}

#[inline(always)]
fn split(left: &mut Tile, right: &mut Tile, axis: &Tile, [steepness, offset]: [f32; 2]) {
    for ((left, right), x) in left.iter_mut().zip(right.iter_mut()).zip(axis.iter()) {
        *right = *left * smoothstep(x * steepness + offset);
        *left -= *right;
    }
}

/// Adds `sign` times each column times its coefficient.
#[inline(always)]
pub fn add_columns(total: &mut Tile, sign: f32, columns: &[Tile], coefficients: &[f32]) {
    for (column, coefficient) in columns.iter().zip(coefficients) {
        total.add_scaled(sign * coefficient, column);
    }
}
