//! Probit regression.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block};
use crate::numerics::special::{ln_normal_cdf, normal_cdf};

pub struct Probit;

impl Family for Probit {
    fn support(&self) -> Support {
        Support::Levels(2)
    }

    // The link is symmetric, so a zero is an event at minus the predictor.
    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let slope = &mut slopes[0];
        block!(row => {
            let sign = 2.0 * value[row] - 1.0;
            let (density, rise) = ln_normal_cdf(sign * given.predictor[row]);
            slope[row] = sign * rise;
            density
        })
    }

    fn mean(&self, given: Conditional) -> Block {
        block!(row => normal_cdf(given.predictor[row]))
    }
}
