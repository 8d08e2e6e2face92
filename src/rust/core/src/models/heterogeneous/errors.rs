//! The distribution of a forest's response about its predictor.

use super::sample::Variable;
use crate::models::regression::families::{Conditional, Family, Probit, Support};
use crate::numerics::block::{block, Block};
use crate::numerics::special::{ln, normal_cdf, LN_SQRT_TAU};

/// The predictor plus an error, whose scale is the second predictor.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Errors {
    Normal,
    /// The family's `scales` are equally likely errors, in rising order and with mean zero.
    Atoms,
}

/// A binary variable's family is the probit.
pub(super) fn family_of(variable: &Variable, errors: &'static Errors) -> &'static dyn Family {
    if variable.is_binary() {
        &Probit
    } else {
        errors
    }
}

impl Errors {
    fn sd(self, given: Conditional) -> Block {
        let atoms = given.scales;
        let spread = match self {
            Self::Normal => 1.0,
            Self::Atoms => (atoms.iter().map(|x| x * x).sum::<f64>() / atoms.len() as f64).sqrt(),
        };
        block!(row => spread * given.second[row])
    }
}

impl Family for Errors {
    fn support(&self) -> Support {
        match self {
            Self::Normal => Support::Normal,
            Self::Atoms => Support::Additive,
        }
    }

    fn predictors(&self) -> usize {
        2
    }

    /// Atoms have no density, so theirs is that of a normal error with their SD.
    fn log_density(&self, given: Conditional, value: &Block, _slopes: &mut [Block]) -> Block {
        let sd = self.sd(given);
        block!(row => {
            let residual = (value[row] - given.predictor[row]) / sd[row];
            -0.5 * residual * residual - ln(sd[row]) - LN_SQRT_TAU
        })
    }

    fn mean(&self, given: Conditional) -> Block {
        *given.predictor
    }

    fn error_sd(&self, given: Conditional) -> Option<Block> {
        Some(self.sd(given))
    }

    fn quantile(&self, given: Conditional, score: &Block) -> Block {
        let (atoms, mut errors) = (given.scales, *score);
        if *self == Self::Atoms {
            let places = block!(row => normal_cdf(score[row]) * atoms.len() as f64);
            errors = places.map(|place| atoms[(place as usize).min(atoms.len() - 1)]);
        }
        block!(row => given.predictor[row] + given.second[row] * errors[row])
    }
}

/// To within 1e-6 and without an exponential (Abramowitz and Stegun 26.2.19).
#[inline(always)]
pub(super) fn rough_normal_cdf(x: f32) -> f32 {
    const TERMS: [f32; 6] = [
        5.383e-6,
        4.889_06e-5,
        3.800_36e-5,
        3.277_626_3e-3,
        2.114_100_6e-2,
        4.986_734_7e-2,
    ];
    let distance = if x.abs() < 9.0 { x.abs() } else { 9.0 };
    let base = 1.0 + TERMS.iter().fold(0.0, |sum, term| (sum + term) * distance);
    let tail = 0.5 / (0..4).fold(base, |power, _| power * power);
    if x < 0.0 {
        tail
    } else {
        1.0 - tail
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use crate::testing::assert_close;

    #[test]
    fn the_normal_cdf_is_as_close_as_stated() {
        for x in (-1200..1200).map(|step| f64::from(step) / 100.0) {
            assert_close(
                super::rough_normal_cdf(x as f32).into(),
                Normal::standard().cdf(x),
                1e-6,
            );
        }
    }
}
