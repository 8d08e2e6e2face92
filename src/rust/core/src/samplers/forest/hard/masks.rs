//! Evaluates stored hard trees for a block of rows at once, with sets of rows held as bits.

use std::ops::Range;

use crate::samplers::forest::{Bins, ForestDraws, Rule, StoredTree, MOST_LEAVES};

pub type RowSet = u128;
pub const BLOCK: usize = RowSet::BITS as usize;

/// For every rule, the rows of one block that it sends right.
pub struct Masks(Vec<[RowSet; 256]>);

impl Masks {
    pub fn new(bins: &Bins, rows: Range<usize>) -> Self {
        let codes = |variable| bins.column(variable)[rows.clone()].iter().copied();
        Self::of_codes((0..bins.cut_counts().len()).map(codes))
    }

    /// From each variable's codes in the rows of the block.
    pub fn of_codes<Codes: Iterator<Item = u8>>(variables: impl Iterator<Item = Codes>) -> Self {
        let of_variable = |codes: Codes| {
            let mut right = [0; 256];
            for (row, code) in codes.enumerate() {
                right[usize::from(code)] |= 1 << row;
            }
            let mut above = 0;
            for set in right.iter_mut().rev() {
                (*set, above) = (above, above | *set);
            }
            right
        };
        Self(variables.map(of_variable).collect())
    }

    #[inline(always)]
    pub fn right(&self, rule: Rule) -> RowSet {
        self.0[usize::from(rule.variable)][usize::from(rule.cut)]
    }

    /// One draw of a forest in each row of the block. `right` says where each rule sends the rows.
    #[inline(always)]
    pub fn evaluate(
        forest: &ForestDraws,
        draw: usize,
        right: impl Fn(Rule) -> RowSet,
    ) -> [f32; BLOCK] {
        let (mut sums, mut common) = ([0.0; BLOCK], 0.0);
        let mut sets = [0; MOST_LEAVES];
        for StoredTree { nodes, values } in forest.draw(draw) {
            // Every row starts with the first leaf's value, and so that leaf needs no pass.
            common += values[0];
            let (mut rows, mut leaf) = (RowSet::MAX, 0);
            for (position, node) in nodes.iter().enumerate() {
                if let Some(rule) = node.rule() {
                    let right = right(rule);
                    sets[node.depth()] = rows & right;
                    rows &= !right;
                    continue;
                }
                if leaf > 0 {
                    add_where(&mut sums, rows, values[leaf] - values[0]);
                }
                leaf += 1;
                rows = nodes
                    .get(position + 1)
                    .map_or(0, |next| sets[next.depth() - 1]);
            }
        }
        sums.iter_mut().for_each(|sum| *sum += common);
        sums
    }
}

/// Each byte's bits, as masks for eight numbers.
static LANES: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut cell = 0;
    while cell < 256 * 8 {
        table[cell / 8][cell % 8] = (((cell as u32 / 8) >> (cell % 8)) & 1).wrapping_neg();
        cell += 1;
    }
    table
};

#[inline(always)]
pub fn add_where(sums: &mut [f32; BLOCK], rows: RowSet, value: f32) {
    for (sums, byte) in pulp::as_arrays_mut::<8, _>(sums)
        .0
        .iter_mut()
        .zip(rows.to_le_bytes())
    {
        let (mut updated, masks) = (*sums, LANES[usize::from(byte)]);
        for lane in 0..8 {
            updated[lane] += f32::from_bits(value.to_bits() & masks[lane]);
        }
        *sums = updated;
    }
}
