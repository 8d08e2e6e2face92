//! One draw of the outcome's forest as a step function of the mediator, for a block of people in
//! both arms. Built once, it gives the outcome at any mediator value.

use super::forest::{sent_right, Block, Forest, Setting};
use crate::samplers::forest::hard::{add_where, Masks, RowSet, BLOCK};
use crate::samplers::forest::{StoredTree, MOST_LEAVES};

const CODES: usize = 256;

pub struct Steps {
    /// The mediator's code at which each step starts. The first is zero.
    pub starts: Vec<usize>,
    /// The outcome's predictor on each step, in each arm.
    pub levels: Vec<[Block; 2]>,
    /// By code, the rise of the linear predictor there. All zero between draws.
    rises: Vec<[Block; 2]>,
}

/// The people in each arm, and the mediator's codes, that reach a node.
#[derive(Clone, Copy, Default)]
struct Region {
    rows: [RowSet; 2],
    start: usize,
    end: usize,
}

impl Steps {
    pub fn new() -> Self {
        Self {
            starts: Vec::new(),
            levels: Vec::new(),
            rises: vec![[[0.0; BLOCK]; 2]; CODES],
        }
    }

    #[inline(always)]
    pub fn build(
        &mut self,
        outcome: &Forest,
        draw: usize,
        masks: &Masks,
        arms: [Setting; 2],
        mediator: usize,
    ) {
        let (mut shared, mut common) = ([0.0; BLOCK], outcome.centre as f32);
        let mut is_start = [false; CODES];
        is_start[0] = true;
        let mut waiting = [Region::default(); MOST_LEAVES];
        for StoredTree { nodes, values } in outcome.trees.draw(draw) {
            // Everyone starts with the first leaf's value, and so that leaf needs no pass.
            common += values[0];
            let (mut region, mut leaf) = (
                Region {
                    rows: [RowSet::MAX; 2],
                    start: 0,
                    end: CODES,
                },
                0,
            );
            for (position, node) in nodes.iter().enumerate() {
                if let Some(rule) = node.rule() {
                    let mut right = region;
                    if usize::from(rule.variable) == mediator {
                        right.start = usize::from(rule.cut) + 1;
                        region.end = right.start;
                    } else {
                        for (arm, &setting) in arms.iter().enumerate() {
                            right.rows[arm] &= sent_right(masks, rule, setting);
                            region.rows[arm] ^= right.rows[arm];
                        }
                    }
                    waiting[node.depth()] = right;
                    continue;
                }
                let (Region { rows, start, end }, value) = (region, values[leaf] - values[0]);
                if leaf > 0 && rows[0] == rows[1] && (start, end) == (0, CODES) {
                    add_where(&mut shared, rows[0], value);
                } else if leaf > 0 {
                    for (code, rise) in [(start, value), (end, -value)] {
                        if code < CODES {
                            is_start[code] = true;
                            add_where(&mut self.rises[code][0], rows[0], rise);
                            add_where(&mut self.rises[code][1], rows[1], rise);
                        }
                    }
                }
                leaf += 1;
                if let Some(next) = nodes.get(position + 1) {
                    region = waiting[next.depth() - 1];
                }
            }
        }
        shared.iter_mut().for_each(|value| *value += common);
        self.starts.clear();
        self.starts
            .extend((0..CODES).filter(|&code| is_start[code]));
        self.accumulate(shared);
    }

    #[inline(always)]
    fn accumulate(&mut self, base: Block) {
        self.levels.clear();
        let mut level = [base; 2];
        for &start in &self.starts {
            for (level, rise) in level
                .as_flattened_mut()
                .iter_mut()
                .zip(self.rises[start].as_flattened_mut())
            {
                *level += std::mem::take(rise);
            }
            self.levels.push(level);
        }
    }

    /// Turns the `levels` into means.
    #[inline(always)]
    pub fn apply_link(&mut self, outcome: &Forest) {
        for level in self.levels.as_flattened_mut() {
            outcome.apply_link(level);
        }
    }
}
