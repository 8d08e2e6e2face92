//! Logistic regression.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block, Sum, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;
use crate::numerics::special::{exp_fraction, ln, ln_logistic, logistic};

pub struct Logistic;

impl Family for Logistic {
    fn support(&self) -> Support {
        Support::Levels(2)
    }

    // The link is symmetric, so a zero is an event at minus the predictor.
    fn log_density(&self, given: Conditional, value: &Block, _slopes: &mut [Block]) -> Block {
        block!(row => ln_logistic((2.0 * value[row] - 1.0) * given.predictor[row]).0)
    }

    // Each row's denominator is at most two, so one log of their product serves the whole block.
    fn log_likelihood(
        &self,
        given: Conditional,
        value: &Block,
        present: &Block,
        slopes: &mut [Block],
    ) -> f64 {
        let slope = &mut slopes[0];
        let (bound, products) = vectorised!({
            let (mut bounds, mut wholes, mut units) = (ZEROS, ZEROS, ZEROS);
            for row in 0..WIDTH {
                let predictor = given.predictor[row];
                let (small, unit) = exp_fraction(-predictor.abs());
                let (event, bound) = if predictor < 0.0 {
                    (small, 0.0)
                } else {
                    (unit, predictor)
                };
                (wholes[row], units[row]) = (unit + present[row] * small, unit);
                slope[row] = value[row] - event / wholes[row];
                bounds[row] = value[row] * predictor - bound;
            }
            let mut bound = Sum::default();
            bound.add_products(&bounds, present);
            (bound, (product(&wholes), product(&units)))
        });
        bound.total() - ln(products.0 / products.1)
    }

    fn mean(&self, given: Conditional) -> Block {
        block!(row => logistic(given.predictor[row]))
    }
}

#[inline(always)]
fn product(values: &Block) -> f64 {
    let mut lanes = [1.0; 4];
    for (lane, product) in lanes.iter_mut().enumerate() {
        let pair = |start: usize| values[start + lane] * values[start + 16 + lane];
        *product = (pair(0) * pair(4)) * (pair(8) * pair(12));
    }
    (lanes[0] * lanes[2]) * (lanes[1] * lanes[3])
}
