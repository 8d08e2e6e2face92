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

    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let inverse = block!(row => sd(given, row).recip());
        let residual = block!(row => (value[row] - given.predictor[row]) * inverse[row]);
        slopes[0] = block!(row => residual[row] * inverse[row]);
        for (arm, slope) in slopes[1..].iter_mut().enumerate() {
            let counts = |row: usize| f64::from(!self.by_arm || given.flag[row] == arm as f64);
            *slope = block!(row => counts(row) * (residual[row] * residual[row] - 1.0));
        }
        block!(row => ln(inverse[row]) - 0.5 * residual[row] * residual[row] - LN_SQRT_TAU)
    }

    fn error_sd(&self, given: Conditional) -> Option<Block> {
        Some(block!(row => sd(given, row)))
    }

    fn mean(&self, given: Conditional) -> Block {
        *given.predictor
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        block!(row => given.predictor[row] + sd(given, row) * score[row])
    }
}
