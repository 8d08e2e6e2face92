//! The normal distribution about the linear predictor.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block};
use crate::numerics::special::{ln, LN_SQRT_TAU};

pub struct Gaussian {
    /// Whether each arm has its own SD.
    pub by_arm: bool,
}

#[inline(always)]
fn sd(given: Conditional, row: usize) -> f64 {
    let (reference, exposed) = (given.scales[0], given.scales[given.scales.len() - 1]);
    reference + given.flag[row] * (exposed - reference)
}

impl Family for Gaussian {
    fn support(&self) -> Support {
        Support::Normal
    }

    fn scales(&self) -> usize {
        1 + usize::from(self.by_arm)
    }

    /// Leaves `slopes` alone: this family is sampled without gradients.
    fn log_density(&self, given: Conditional, value: &Block, _slopes: &mut [Block]) -> Block {
        block!(row => {
            let residual = (value[row] - given.predictor[row]) / sd(given, row);
            -0.5 * residual * residual - ln(sd(given, row)) - LN_SQRT_TAU
        })
    }

    fn mean(&self, given: Conditional) -> Block {
        *given.predictor
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        block!(row => given.predictor[row] + sd(given, row) * score[row])
    }
}
