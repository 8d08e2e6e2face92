//! Logistic and probit regression.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block};
use crate::numerics::special::{ln_logistic, ln_normal_cdf, logistic, normal_cdf};

pub enum Binary {
    Logistic,
    Probit,
}

impl Family for Binary {
    fn support(&self) -> Support {
        Support::Levels(2)
    }

    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        // Both inverse links are symmetric, so a zero is an event at minus the predictor.
        let sign = block!(row => 2.0 * value[row] - 1.0);
        let slope = &mut slopes[0];
        match self {
            Self::Logistic => block!(row => {
                let (density, rise) = ln_logistic(sign[row] * given.predictor[row]);
                slope[row] = sign[row] * rise;
                density
            }),
            Self::Probit => block!(row => {
                let (density, rise) = ln_normal_cdf(sign[row] * given.predictor[row]);
                slope[row] = sign[row] * rise;
                density
            }),
        }
    }

    fn mean(&self, given: Conditional) -> Block {
        match self {
            Self::Logistic => block!(row => logistic(given.predictor[row])),
            Self::Probit => block!(row => normal_cdf(given.predictor[row])),
        }
    }

    fn masses(&self, given: Conditional) -> Option<Vec<Block>> {
        let risk = self.mean(given);
        Some(vec![block!(row => 1.0 - risk[row]), risk])
    }
}
