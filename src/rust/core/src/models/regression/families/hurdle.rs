//! A hurdle count. The second linear predictor is the log odds of any count at all; given that,
//! the count is a negative binomial without its zero.

use super::count::{self, Count};
use super::negative_binomial::{dispersion, size_slope};
use super::{Conditional, Family, NegativeBinomial, Support};
use crate::numerics::block::{block, Block, ZEROS};
use crate::numerics::special::{exp, ln_logistic, ln_one_minus_exp, logistic, normal_cdf};

pub struct Hurdle;

/// The untruncated count's mean, and the chance of any count over the chance that it gives one.
fn mean_and_inflation(given: Conditional) -> (Block, Block) {
    let (mean, dispersion) = (NegativeBinomial.mean(given), dispersion(given));
    let inflation = block!(row => {
        let exponent = Count { mean: mean[row], dispersion }.zero_exponent();
        logistic(given.second[row]) * (1.0 + ln_one_minus_exp(exponent).1)
    });
    (mean, inflation)
}

impl Family for Hurdle {
    fn support(&self) -> Support {
        Support::Counts
    }

    fn predictors(&self) -> usize {
        2
    }

    fn scales(&self) -> usize {
        1
    }

    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let [by_predictor, by_second, by_scale] = slopes else {
            unreachable!("there is a slope for each predictor and for the scale")
        };
        let mut whole_slopes = [ZEROS; 2];
        let whole = NegativeBinomial.log_density(given, value, &mut whole_slopes);
        let (mean, dispersion) = (NegativeBinomial.mean(given), dispersion(given));
        let size_slope = size_slope(given);
        block!(row => {
            let any = f64::from(value[row] > 0.0);
            let (crossing, rise) = ln_logistic((2.0 * any - 1.0) * given.second[row]);
            by_second[row] = (2.0 * any - 1.0) * rise;

            let exponent = Count { mean: mean[row], dispersion }.zero_exponent();
            let (positive, lost) = ln_one_minus_exp(exponent);
            let damped = mean[row] / (1.0 + dispersion * mean[row]);
            by_predictor[row] = any * (whole_slopes[0][row] - lost * damped);
            by_scale[row] =
                any * (whole_slopes[1][row] - lost * size_slope * dispersion * (exponent - damped));
            crossing + any * (whole[row] - positive)
        })
    }

    fn log_constant(&self, value: f64) -> f64 {
        count::minus_ln_factorial(value)
    }

    fn mean(&self, given: Conditional) -> Block {
        let (mean, inflation) = mean_and_inflation(given);
        block!(row => mean[row] * inflation[row])
    }

    fn masses(&self, given: Conditional) -> Option<Vec<Block>> {
        let ((mean, inflation), dispersion) = (mean_and_inflation(given), dispersion(given));
        let any = block!(row => logistic(given.second[row]));
        let one = block!(row => {
            let count = Count { mean: mean[row], dispersion };
            inflation[row] * exp(-count.zero_exponent()) * count.ratio(0.0)
        });
        let mut masses = count::masses_from(1, one, any, &mean, dispersion)?;
        masses.insert(0, block!(row => 1.0 - any[row]));
        Some(masses)
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        let ((mean, inflation), dispersion) = (mean_and_inflation(given), dispersion(given));
        std::array::from_fn(|row| {
            let above = normal_cdf(-score[row]);
            if above >= logistic(given.second[row]) {
                return 0.0;
            }
            let count = Count {
                mean: mean[row],
                dispersion,
            };
            count.quantile(1.0 - above / inflation[row]).max(1.0)
        })
    }
}
