//! Right-censored survival times whose log is the linear predictor plus a scaled extreme-value
//! error: the Weibull model in its accelerated failure time form.

use super::{Conditional, Family, Support};
use crate::numerics::block::{block, Block, ONES};
use crate::numerics::special::{exp, ln, ln_normal_cdf};

#[derive(Clone, Copy)]
pub enum SurvivalMeasure {
    /// The chance of outliving the horizon.
    Survival,
    /// The mean time lived before it.
    RestrictedMean,
}

pub struct Weibull {
    pub measure: SurvivalMeasure,
    pub horizon: f64,
}

/// Past this cumulative hazard nobody is left.
const EXTINCTION: f64 = 36.0;

impl Weibull {
    /// The series of the incomplete gamma function. All its terms are positive.
    fn restricted_mean(&self, log_hazard: &Block, scale: f64) -> Block {
        let hazard = block!(row => exp(log_hazard[row]).min(EXTINCTION));
        let largest = hazard.iter().copied().fold(0.0, f64::max);
        let (mut term, mut sum) = (ONES, ONES);
        for order in 1..=(largest + 6.0 * largest.sqrt() + 6.0) as usize {
            let inverse = 1.0 / (scale + order as f64);
            term = block!(row => term[row] * hazard[row] * inverse);
            sum = block!(row => sum[row] + term[row]);
        }
        block!(row => {
            let overshoot = (log_hazard[row] - ln(EXTINCTION)).max(0.0);
            self.horizon * sum[row] * exp(-hazard[row] - scale * overshoot)
        })
    }
}

impl Family for Weibull {
    fn support(&self) -> Support {
        Support::Positive
    }

    fn scales(&self) -> usize {
        1
    }

    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block {
        let [by_predictor, by_scale] = slopes else {
            unreachable!("there is a slope for the predictor and for the scale")
        };
        let (inverse, ln_scale) = (1.0 / given.scales[0], ln(given.scales[0]));
        block!(row => {
            let (event, ln_time) = (given.flag[row], ln(value[row]));
            let log_hazard = (ln_time - given.predictor[row]) * inverse;
            let hazard = exp(log_hazard);
            by_predictor[row] = (hazard - event) * inverse;
            by_scale[row] = (hazard - event) * log_hazard - event;
            event * (log_hazard - ln_scale - ln_time) - hazard
        })
    }

    fn mean(&self, given: Conditional) -> Block {
        let (scale, ln_horizon) = (given.scales[0], ln(self.horizon));
        let log_hazard = block!(row => (ln_horizon - given.predictor[row]) / scale);
        match self.measure {
            SurvivalMeasure::Survival => block!(row => exp(-exp(log_hazard[row]))),
            SurvivalMeasure::RestrictedMean => self.restricted_mean(&log_hazard, scale),
        }
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        let scale = given.scales[0];
        block!(row => exp(given.predictor[row] + scale * ln(-ln_normal_cdf(-score[row]).0)))
    }
}
