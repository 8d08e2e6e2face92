//! The Gaussian regression, by Gibbs sampling on cross products: an iteration's cost does not
//! depend on the rows.

use nalgebra::{DMatrix, DVector};

use super::prior::{InverseWishart, Prior};
use super::random_slope::RandomSlope;
use super::spread::{CommonSd, Residuals, Spread};
use crate::numerics::random::{Draw, Stream};
use crate::samplers::Schedule;
use crate::{Error, Result, Run};

pub struct GaussianModel<'a> {
    /// The cross products of the columns and the response, for each group of rows that has a
    /// variance of its own: all rows, or with a random slope the two arms. The intercept is first.
    pub groups: Vec<DMatrix<f64>>,
    pub prior: &'a Prior,
    /// The prior covariance of a random intercept and a random slope for the exposure.
    pub random_effects: Option<InverseWishart>,
    /// The coefficients and the residual SD about which the chains start.
    pub start: &'a [f64],
}

impl GaussianModel<'_> {
    /// A column for each draw: the coefficients and the SD in each group, and with a random slope
    /// the rest of `RandomSlope::values`.
    pub fn sample(&self, schedule: &Schedule, purpose: &str, run: &Run) -> Result<DMatrix<f64>> {
        let size = self.start.len();
        Error::require(
            self.groups.len() == 1 + usize::from(self.random_effects.is_some())
                && self
                    .groups
                    .iter()
                    .all(|group| group.shape() == (size, size)),
            "the cross products suit the model",
        )?;
        let chains = run.chains(purpose, schedule.chains, |_, rng| {
            self.chain(schedule, run, rng)
        })?;
        Ok(schedule.stack(chains))
    }

    fn chain(&self, schedule: &Schedule, run: &Run, rng: &mut Stream) -> Result<Vec<f64>> {
        let columns = self.start.len() - 1;
        let mut coefficients = DVector::from_column_slice(&self.start[..columns]);
        let log_sd = self.start[columns].ln() + rng.uniform() - 0.5;
        let prior = self.prior.scale;
        let mut spread: Box<dyn Spread> = match &self.random_effects {
            Some(effects) => Box::new(RandomSlope::new(log_sd, prior, effects)),
            None => Box::new(CommonSd { log_sd, prior }),
        };
        let mut normal_prior = self
            .prior
            .coefficients
            .as_normal(coefficients.as_slice(), rng);
        let (mut sds, mut kept) = (spread.values(), Vec::new());
        for iteration in 0..schedule.iterations() {
            if !self.prior.coefficients.is_normal() {
                normal_prior = self
                    .prior
                    .coefficients
                    .as_normal(coefficients.as_slice(), rng);
            }
            coefficients = self.draw_coefficients(normal_prior.clone(), &sds, rng)?;
            spread.update(&self.residuals(&coefficients), rng);
            sds = spread.values();
            if iteration >= schedule.warmup {
                kept.extend(coefficients.iter().chain(&sds));
            }
            run.advance(1)?;
        }
        Ok(kept)
    }

    fn draw_coefficients(
        &self,
        (mut precision, mut shift): (DMatrix<f64>, DVector<f64>),
        sds: &[f64],
        rng: &mut Stream,
    ) -> Result<DVector<f64>> {
        let columns = shift.len();
        for (group, sd) in self.groups.iter().zip(sds) {
            let weight = sd.powi(-2);
            precision.zip_apply(&group.view((0, 0), (columns, columns)), |sum, x| {
                *sum += weight * x
            });
            shift.axpy(weight, &group.column(columns).rows(0, columns), 1.0);
        }
        let failure = || Error::Numerical("the coefficients' precision is singular".into());
        let root = precision.cholesky().ok_or_else(failure)?.unpack_dirty();
        root.solve_lower_triangular_mut(&mut shift);
        shift.apply(|value| *value += rng.normal());
        root.tr_solve_lower_triangular_mut(&mut shift);
        Ok(shift)
    }

    fn residuals(&self, coefficients: &DVector<f64>) -> Vec<Residuals> {
        let contrast = coefficients.push(-1.0);
        let of_group = |group: &DMatrix<f64>| Residuals {
            count: group[(0, 0)],
            squares: (group * &contrast).dot(&contrast).max(0.0),
        };
        self.groups.iter().map(of_group).collect()
    }
}
