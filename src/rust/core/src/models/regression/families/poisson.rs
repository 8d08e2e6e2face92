//! Poisson regression with the log link.

use super::{count, Conditional, Family, Support};
use crate::numerics::block::{block, Block};
use crate::numerics::special::exp;

pub struct Poisson;

impl Family for Poisson {
    fn support(&self) -> Support {
        Support::Counts
    }

    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let mean = self.mean(given);
        slopes[0] = block!(row => value[row] - mean[row]);
        block!(row => value[row] * given.predictor[row] - mean[row])
    }

    fn log_constant(&self, value: f64) -> f64 {
        count::minus_ln_factorial(value)
    }

    fn mean(&self, given: Conditional) -> Block {
        block!(row => exp(given.predictor[row]))
    }

    fn masses(&self, given: Conditional) -> Option<Vec<Block>> {
        count::masses(&self.mean(given), 0.0)
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        count::quantiles(&self.mean(given), 0.0, score)
    }
}
