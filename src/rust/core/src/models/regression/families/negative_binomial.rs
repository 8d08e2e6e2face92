//! Negative binomial regression with the log link. Its scale is the SD of the gamma variable that
//! multiplies a Poisson mean.

use super::{count, Conditional, Family, Poisson, Support};
use crate::numerics::block::{block, Block};
use crate::numerics::special::{ln, ln_1p, ln_gamma};

pub struct NegativeBinomial;

/// The floor keeps the gamma functions of its inverse precise, and is Poisson for all purposes.
pub(super) fn dispersion(given: Conditional) -> f64 {
    given.scales[0].powi(2) + 1e-8
}

/// The derivative of the size, which is one over the dispersion, by the log of the scale.
pub(super) fn size_slope(given: Conditional) -> f64 {
    -2.0 * (given.scales[0] / dispersion(given)).powi(2)
}

impl Family for NegativeBinomial {
    fn support(&self) -> Support {
        Support::Counts
    }

    fn scales(&self) -> usize {
        1
    }

    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let [by_predictor, by_scale] = slopes else {
            unreachable!("there is a slope for the predictor and for the scale")
        };
        let (size, size_slope) = (1.0 / dispersion(given), size_slope(given));
        let (of_size, ln_size, mean) = (ln_gamma(size), ln(size), self.mean(given));
        block!(row => {
            let (count, mean) = (value[row], mean[row]);
            let (of_sum, excess) = (ln_gamma(count + size), ln_1p(mean / size));
            let surprise = (count - mean) / (size + mean);
            by_predictor[row] = size * surprise;
            by_scale[row] = size_slope * (of_sum.1 - of_size.1 - excess - surprise);
            of_sum.0 - of_size.0 + count * (given.predictor[row] - ln_size) - (count + size) * excess
        })
    }

    fn log_constant(&self, value: f64) -> f64 {
        count::minus_ln_factorial(value)
    }

    fn mean(&self, given: Conditional) -> Block {
        Poisson.mean(given)
    }

    fn masses(&self, given: Conditional) -> Option<Vec<Block>> {
        count::masses(&self.mean(given), dispersion(given))
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        count::quantiles(&self.mean(given), dispersion(given), score)
    }
}
