//! The masses and quantiles that the count families share.

use statrs::function::{beta::checked_beta_reg, gamma::checked_gamma_ur};

use crate::numerics::block::{block, Block, ONES};
use crate::numerics::special::{exp, ln_1p, ln_gamma, normal_cdf, normal_quantile};

/// The longest list of masses. It also keeps the chance of zero from underflowing.
const MOST_VALUES: usize = 600;
const NEGLIGIBLE: f64 = 1e-8;

/// A negative binomial with variance `mean + dispersion * mean^2`; a Poisson at dispersion zero.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub mean: f64,
    pub dispersion: f64,
}

impl Count {
    /// Minus the log of the chance of zero.
    #[inline(always)]
    pub fn zero_exponent(self) -> f64 {
        let spread = self.dispersion.max(1e-30);
        ln_1p(self.mean * spread) / spread
    }

    /// The chance of `value + 1` over that of `value`.
    #[inline(always)]
    pub fn ratio(self, value: f64) -> f64 {
        self.mean * (1.0 + value * self.dispersion)
            / ((value + 1.0) * (1.0 + self.mean * self.dispersion))
    }

    /// Walks to the quantile from zero or, for a large mean, from Wilson and Hilferty's guess.
    pub fn quantile(self, rank: f64) -> f64 {
        let spread = (1.0 / self.mean + self.dispersion) / 9.0;
        let mut value = if self.mean > 30.0 {
            let root = 1.0 - spread + normal_quantile(rank) * spread.sqrt();
            (self.mean * root.max(0.0).powi(3)).floor()
        } else {
            0.0
        };
        // Up here the guess is as good as the arithmetic of the walk.
        if value > 1e7 {
            return value;
        }
        let (mut mass, mut below) = self.mass_and_cdf(value);
        while value > 0.0 && below - mass >= rank {
            below -= mass;
            value -= 1.0;
            mass /= self.ratio(value);
        }
        while below < rank && mass > 1e-18 * below && value < 1e7 {
            mass *= self.ratio(value);
            below += mass;
            value += 1.0;
        }
        value
    }

    fn mass_and_cdf(self, value: f64) -> (f64, f64) {
        let Self { mean, dispersion } = self;
        if value == 0.0 {
            return (exp(-self.zero_exponent()), exp(-self.zero_exponent()));
        }
        let ln_factorial = ln_gamma(value + 1.0).0;
        if dispersion * mean < 1e-5 {
            let mass = exp(value * mean.ln() - mean - ln_factorial);
            return (
                mass,
                checked_gamma_ur(value + 1.0, mean).unwrap_or(f64::NAN),
            );
        }
        let (size, chance) = (1.0 / dispersion, 1.0 / (1.0 + dispersion * mean));
        let ways = ln_gamma(value + size).0 - ln_gamma(size).0 - ln_factorial;
        let mass = exp(ways - self.zero_exponent() + value * (dispersion * mean * chance).ln());
        (
            mass,
            checked_beta_reg(size, value + 1.0, chance).unwrap_or(f64::NAN),
        )
    }
}

/// The masses from `first` on, where `mass` is the chance of `first` and `left` that of all.
pub(super) fn masses_from(
    first: usize,
    mut mass: Block,
    mut left: Block,
    means: &Block,
    dispersion: f64,
) -> Option<Vec<Block>> {
    if means.iter().any(|&mean| mean > MOST_VALUES as f64) {
        return None;
    }
    let mut masses = Vec::new();
    for value in first..MOST_VALUES {
        masses.push(mass);
        left = block!(row => left[row] - mass[row]);
        mass =
            block!(row => mass[row] * Count { mean: means[row], dispersion }.ratio(value as f64));
        if left.iter().all(|&left| left < NEGLIGIBLE) {
            return Some(masses);
        }
    }
    None
}

pub(super) fn masses(means: &Block, dispersion: f64) -> Option<Vec<Block>> {
    let zero = block!(row => exp(-Count { mean: means[row], dispersion }.zero_exponent()));
    masses_from(0, zero, ONES, means, dispersion)
}

pub(super) fn quantiles(means: &Block, dispersion: f64, score: &Block) -> Block {
    let rank = block!(row => normal_cdf(score[row]));
    std::array::from_fn(|row| {
        Count {
            mean: means[row],
            dispersion,
        }
        .quantile(rank[row])
    })
}

pub(super) fn minus_ln_factorial(value: f64) -> f64 {
    -ln_gamma(value + 1.0).0
}
