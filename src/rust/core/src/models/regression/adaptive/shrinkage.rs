//! The prior of an added term: zero, or normal with one of several SDs. It costs little where the
//! term is absent and hardly shrinks it where it is clear.
//!
//! Expectation propagation replaces each such prior by the normal one under which the
//! term has the same posterior mean and variance. The samplers then see an ordinary regression.

/// Each SD, in SDs of the response's error, with its share of the terms that are not zero.
pub(super) type Sizes = [(f64, f64); 3];

#[derive(Clone, Copy)]
pub(super) struct Mixture {
    /// That the term is not zero.
    pub chance: f64,
    pub sizes: Sizes,
}

/// Where standard errors are small, so are the terms that can matter.
const SMALLEST_IN_ERRORS: f64 = 3.0;
/// A normal prior cannot widen a posterior, as a mixture can.
const MOST_VARIANCE_KEPT: f64 = 0.98;

/// What the data and all other priors say of a coefficient.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub estimate: f64,
    /// As the model has it.
    pub variance: f64,
    /// What the variance must be multiplied by, where the rows vary more than the model says.
    pub excess: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Belief {
    pub mean: f64,
    /// The posterior variance, over that of the estimate.
    pub variance_kept: f64,
    /// The chance that the coefficient is not zero.
    pub chance: f64,
    /// Its expected square, in variances of the estimate.
    pub size: f64,
}

/// A normal prior.
#[derive(Clone, Copy)]
pub struct Site {
    pub mean: f64,
    pub precision: f64,
}

impl Belief {
    /// The `size` of a term that both its chance and its estimate put beyond doubt, or else zero.
    pub fn clarity(&self) -> f64 {
        self.size * f64::from(self.chance > 0.9 && self.size > 7.0)
    }
}

impl Evidence {
    /// `unit` is the SD of the response's error.
    pub fn belief(self, Mixture { chance, sizes }: Mixture, unit: f64) -> Belief {
        let variance = self.variance * self.excess;
        let square = self.estimate.powi(2) / variance;
        let [small, middle, large] =
            sizes.map(|(sd, share)| ((sd * unit).powi(2) / variance, chance * share));
        let small = (small.0.min(SMALLEST_IN_ERRORS.powi(2)), small.1);
        // For each part of the prior: the share of the estimate that it keeps, and its log weight.
        let parts =
            [(0.0, 1.0 - chance), small, middle, large].map(|(ratio, share): (f64, f64)| {
                (
                    ratio / (1.0 + ratio),
                    share.ln() - 0.5 * (ratio.ln_1p() + square / (1.0 + ratio)),
                )
            });
        let highest = parts.iter().map(|part| part.1).fold(f64::MIN, f64::max);
        let weights = parts.map(|part| (part.1 - highest).exp());
        let total: f64 = weights.iter().sum();
        let moment = |power| {
            parts
                .iter()
                .zip(weights)
                .map(|(part, weight)| weight * part.0.powi(power))
                .sum::<f64>()
                / total
        };
        Belief {
            mean: moment(1) * self.estimate,
            variance_kept: moment(1) + (moment(2) - moment(1).powi(2)) * square,
            chance: 1.0 - weights[0] / total,
            size: moment(1) + moment(2) * square,
        }
    }

    /// A site that keeps most of the variance must lie far off to move the mean. It gives up variance
    /// where its squared distance from the estimate would exceed `farthest` variances.
    pub fn site(self, belief: Belief, farthest: f64) -> Site {
        let pull = (self.estimate - belief.mean).powi(2) / self.variance;
        let most = (1.0 - pull / farthest).max(belief.mean / self.estimate);
        let kept = belief.variance_kept.min(most);
        let kept = kept.clamp(1e-6, MOST_VARIANCE_KEPT);
        Site {
            mean: (belief.mean - kept * self.estimate) / (1.0 - kept),
            precision: (1.0 / kept - 1.0) / self.variance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    const SIZES: Sizes = [(0.12, 0.5), (0.35, 0.42), (1.5, 0.08)];

    #[test]
    fn a_site_gives_the_moments_that_a_grid_finds_under_the_mixture() {
        let evidence = Evidence {
            estimate: 0.13,
            variance: 0.01,
            excess: 1.0,
        };
        let normal =
            |x: f64, sd: f64| (-0.5 * (x / sd).powi(2)).exp() / sd / std::f64::consts::TAU.sqrt();
        let mut moments = [0.7 * normal(0.13, 0.1), 0.0, 0.0];
        for value in (-20_000..20_000).map(|step| f64::from(step) / 1e4) {
            let prior: f64 = SIZES
                .iter()
                .map(|&(sd, share)| 0.3 * share * normal(value, sd))
                .sum();
            for (power, moment) in (0..).zip(&mut moments) {
                *moment += 1e-4 * prior * normal(0.13 - value, 0.1) * value.powi(power);
            }
        }
        let (mean, square) = (moments[1] / moments[0], moments[2] / moments[0]);
        let site = evidence.site(
            evidence.belief(
                Mixture {
                    chance: 0.3,
                    sizes: SIZES,
                },
                1.0,
            ),
            f64::INFINITY,
        );
        let variance = 1.0 / (100.0 + site.precision);
        assert_close(variance * (13.0 + site.precision * site.mean), mean, 1e-8);
        assert_close(variance, square - mean * mean, 1e-8);
    }
}
