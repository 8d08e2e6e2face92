//! The distributions that a mediator or the outcome may have. Each works on a block of rows.

mod count;
mod gaussian;
mod hurdle;
mod logistic;
mod negative_binomial;
mod ordinal;
mod poisson;
mod probit;
pub(super) mod shaped;
#[cfg(test)]
pub(super) mod tests;
mod weibull;

pub use gaussian::Gaussian;
pub use hurdle::Hurdle;
pub use logistic::Logistic;
pub use negative_binomial::NegativeBinomial;
pub use ordinal::Ordinal;
pub use poisson::Poisson;
pub use probit::Probit;
pub use shaped::{Growth, Matching, Shaped};
pub use weibull::{SurvivalMeasure, Weibull};

use crate::numerics::block::{block, Block, LogSum, ZEROS};
use crate::numerics::simd::vectorised;
use crate::numerics::special::normal_cdf;

pub const MOST_PREDICTORS: usize = 2;

pub struct Responses {
    pub value: Block,
    /// One or zero: whether a survival time ended in the event, or whether a Gaussian row is in
    /// the exposed arm.
    pub flag: Block,
}

/// All that fixes the distribution in each row of a block.
#[derive(Clone, Copy)]
pub struct Conditional<'a> {
    pub predictor: &'a Block,
    /// The second linear predictor, for a family that has two.
    pub second: &'a Block,
    pub scales: &'a [f64],
    pub flag: &'a Block,
}

impl<'a> Conditional<'a> {
    pub fn new(
        predictors: &'a [Block; MOST_PREDICTORS],
        scales: &'a [f64],
        flag: &'a Block,
    ) -> Self {
        let [predictor, second] = predictors;
        Self {
            predictor,
            second,
            scales,
            flag,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Support {
    /// The linear predictor plus a normal error.
    Normal,
    /// The linear predictor plus an error of any other shape, with mean zero.
    Additive,
    /// The whole numbers below this one.
    Levels(usize),
    Counts,
    Positive,
}

pub trait Family: Send + Sync {
    fn support(&self) -> Support;

    fn predictors(&self) -> usize {
        1
    }

    /// The number of positive parameters beside the coefficients.
    fn scales(&self) -> usize {
        0
    }

    /// The log density of `value`, less `log_constant`. For the default `add_log_likelihood`, it
    /// also writes the `slopes`.
    fn log_density(&self, given: Conditional, value: &Block, slopes: &mut [Block]) -> Block;

    /// Adds `log_density` to `sum`, over the rows that are `present`. Writes to `slopes` each
    /// row's derivatives by each linear predictor and then by the log of each scale.
    fn add_log_likelihood(
        &self,
        given: Conditional,
        value: &Block,
        present: &Block,
        slopes: &mut [Block],
        sum: &mut LogSum,
    ) {
        let each_row = self.log_density(given, value, slopes);
        vectorised!(sum.logs.add_products(&each_row, present));
    }

    /// The part of the log density that no parameter changes.
    fn log_constant(&self, _value: f64) -> f64 {
        0.0
    }

    fn mean(&self, given: Conditional) -> Block;

    /// The SD of the error, if the variable is its linear predictor plus one.
    fn error_sd(&self, _given: Conditional) -> Option<Block> {
        None
    }

    /// The chances of 0, 1, 2 and so on, until what is left is negligible. `None` unless the
    /// variable is discrete and the list is of a workable length.
    fn masses(&self, given: Conditional) -> Option<Vec<Block>> {
        (self.support() == Support::Levels(2)).then(|| {
            let (risk, mut masses) = (self.mean(given), Vec::with_capacity(2));
            vectorised!({
                masses.push(std::array::from_fn(|row| 1.0 - risk[row]));
                masses.push(risk);
            });
            masses
        })
    }

    /// The value whose rank is that of `score` in a standard normal.
    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        let masses = self
            .masses(given)
            .expect("a family without masses has its own quantile");
        let (mut left, mut value) = (block!(row => normal_cdf(score[row])), ZEROS);
        for mass in &masses[..masses.len() - 1] {
            left = block!(row => left[row] - mass[row]);
            value = block!(row => value[row] + f64::from(left[row] > 0.0));
        }
        value
    }
}
