//! The sum over a discrete first mediator.
//!
//! The worlds of one draw differ in the chances of its values, but share much of what follows from
//! each value. Both are computed once.

use std::collections::BTreeMap;

use super::world::World;
use crate::numerics::block::{block, Block, ZEROS};
use crate::numerics::quadrature::BivariateNormal;
use crate::numerics::special::normal_quantile;

#[derive(Default)]
pub(super) struct FirstSum {
    /// The chance of each value, in each arm.
    margins: Option<[Vec<Block>; 2]>,
    /// The chance of each pair of values: the reference arm's, then the exposed arm's.
    joint: Option<Vec<Vec<Block>>>,
    /// The position among `outcomes` for each context and pair of values.
    known: BTreeMap<([u64; 2], [usize; 2]), usize>,
    outcomes: Vec<Block>,
}

impl FirstSum {
    /// Call it when the people or the draw change.
    pub fn forget(&mut self) {
        (self.margins, self.joint) = (None, None);
        self.forget_outcomes();
    }

    /// Call it when the simulated scores change.
    pub fn forget_outcomes(&mut self) {
        self.known.clear();
        self.outcomes.clear();
    }

    #[inline(always)]
    pub fn set_margins(&mut self, mut masses_in: impl FnMut(usize) -> Vec<Block>) {
        if self.margins.is_none() {
            self.margins = Some([masses_in(0), masses_in(1)]);
        }
    }

    /// The mean of `outcome_at` the values of the mediator and of its twin, which are equal in a
    /// world without one. Calls with the same `context` must give the same `outcome_at`.
    #[inline(always)]
    pub fn average(
        &mut self,
        world: &World,
        correlation: f64,
        context: [u64; 2],
        mut outcome_at: impl FnMut([usize; 2]) -> Block,
    ) -> Block {
        let margins = self.margins.as_ref().expect("the margins are set");
        let mut total = ZEROS;
        for (first, mass) in margins[world.arms[0]].iter().enumerate() {
            let seconds = world
                .twin
                .map_or(first..first + 1, |twin| 0..margins[twin.arm].len());
            for second in seconds {
                let independent;
                let mass = match world.twin {
                    None => mass,
                    Some(twin) if twin.linked && correlation != 0.0 => {
                        let joint = self
                            .joint
                            .get_or_insert_with(|| couple(margins, correlation));
                        let [reference, exposed] = [[second, first], [first, second]][twin.arm];
                        &joint[reference][exposed]
                    }
                    Some(twin) => {
                        let twin_mass = &margins[twin.arm][second];
                        independent = block!(row => mass[row] * twin_mass[row]);
                        &independent
                    }
                };
                let next = self.outcomes.len();
                let position = *self.known.entry((context, [first, second])).or_insert(next);
                if position == next {
                    self.outcomes.push(outcome_at([first, second]));
                }
                for (row, outcome) in self.outcomes[position].iter().enumerate() {
                    total[row] += mass[row] * outcome;
                }
            }
        }
        total
    }
}

/// The joint masses of two discrete variables under a Gaussian copula.
fn couple(margins: &[Vec<Block>; 2], correlation: f64) -> Vec<Vec<Block>> {
    let copula = BivariateNormal::new(correlation);
    // Each value's cumulative chance, and its normal score unless it is the last.
    let [down, across] = margins.each_ref().map(|masses| {
        let mut below = ZEROS;
        let bound = |(value, mass): (usize, &Block)| {
            below = block!(row => below[row] + mass[row]);
            (
                below,
                (value + 1 < masses.len()).then(|| below.map(normal_quantile)),
            )
        };
        masses.iter().enumerate().map(bound).collect::<Vec<_>>()
    });
    let mut earlier = vec![ZEROS; across.len()];
    let joint_row = |(first_below, first_score): &(Block, Option<Block>)| {
        let mut left = ZEROS;
        let cell =
            |((second_below, second_score), earlier): (&(Block, Option<Block>), &mut Block)| {
                let corner = match (first_score, second_score) {
                    (Some(first), Some(second)) => copula.below(first, second),
                    (Some(_), None) => *first_below,
                    (None, _) => *second_below,
                };
                let strip = block!(row => corner[row] - earlier[row]);
                let mass = block!(row => strip[row] - left[row]);
                (*earlier, left) = (corner, strip);
                mass
            };
        across.iter().zip(&mut earlier).map(cell).collect()
    };
    down.iter().map(joint_row).collect()
}
