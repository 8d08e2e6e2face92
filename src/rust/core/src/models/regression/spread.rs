//! The variances of a Gaussian regression, as a block of its Gibbs sampler.

use super::prior::ScalePrior;
use crate::numerics::random::Stream;
use crate::numerics::slice::slice_step;

/// What one group's residuals say about its variance.
#[derive(Clone, Copy)]
pub(super) struct Residuals {
    pub count: f64,
    pub squares: f64,
}

impl Residuals {
    pub fn log_likelihood(self, variance: f64) -> f64 {
        -0.5 * (self.count * variance.ln() + self.squares / variance)
    }

    /// A slice width for the log variance: a few of its posterior SDs.
    pub fn width(self) -> f64 {
        5.0 / (self.count + 2.0).sqrt()
    }
}

pub(super) trait Spread {
    fn update(&mut self, groups: &[Residuals], rng: &mut Stream);
    /// The SD in each group, then whatever else a draw keeps.
    fn values(&self) -> Vec<f64>;
}

pub(super) struct CommonSd {
    pub log_sd: f64,
    pub prior: ScalePrior,
}

impl Spread for CommonSd {
    fn update(&mut self, groups: &[Residuals], rng: &mut Stream) {
        self.log_sd = slice_step(self.log_sd, 0.5 * groups[0].width(), rng, |log_sd| {
            self.prior.evaluate(log_sd).0 + groups[0].log_likelihood((2.0 * log_sd).exp())
        });
    }

    fn values(&self) -> Vec<f64> {
        vec![self.log_sd.exp()]
    }
}
