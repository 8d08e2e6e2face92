//! Logistic regression.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block, LogSum, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;
use crate::numerics::special::{exp_fractions, ln_logistic};

pub struct Logistic;

impl Family for Logistic {
    fn support(&self) -> Support {
        Support::Levels(2)
    }

    // The link is symmetric, so a zero is an event at minus the predictor.
    fn log_density(&self, given: Conditional, value: &Block, _slopes: &mut [Block]) -> Block {
        block!(row => ln_logistic((2.0 * value[row] - 1.0) * given.predictor[row]).0)
    }

    // The likelier value has a chance of at least a half, and the other that times `exp(-|x|)`.
    fn add_log_likelihood(
        &self,
        given: Conditional,
        value: &Block,
        present: &Block,
        slopes: &mut [Block],
        sum: &mut LogSum,
    ) {
        let slope = &mut slopes[0];
        vectorised!({
            let (smalls, units) = exp_fractions::<WIDTH>(|row| -given.predictor[row].abs());
            let (mut log_odds, mut likelier) = (ZEROS, ZEROS);
            for row in 0..WIDTH {
                let predictor = given.predictor[row];
                let (small, unit) = (smalls[row], units[row]);
                let inverse = 1.0 / (unit + present[row] * small);
                likelier[row] = unit * inverse;
                let (risk, bound) = if predictor < 0.0 {
                    (small * inverse, 0.0)
                } else {
                    (likelier[row], predictor)
                };
                slope[row] = value[row] - risk;
                log_odds[row] = value[row] * predictor - bound;
            }
            sum.logs.add_products(&log_odds, present);
            sum.multiply(&likelier);
        });
    }

    fn mean(&self, given: Conditional) -> Block {
        vectorised!({
            let (odds, units) = exp_fractions::<WIDTH>(|row| given.predictor[row]);
            std::array::from_fn(|row| odds[row] / (odds[row] + units[row]))
        })
    }
}
