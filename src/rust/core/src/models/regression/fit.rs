//! Fits one node of the chain: its posterior, and on request the calibration of it.

use nalgebra::DMatrix;

use super::calibration::Sandwich;
use super::design::Design;
use super::errors::{overdispersion, shaped_errors, Errors, Stretched};
use super::expansion::Likelihood;
use super::families::{Family, Support};
use super::gibbs::GaussianModel;
use super::glm;
use super::prior::{InverseWishart, Prior};
use crate::samplers::nuts::Transition;
use crate::samplers::Schedule;
use crate::{Result, Run};

/// A regression, ready to be fitted.
pub struct Regression {
    pub design: Design,
    pub family: Box<dyn Family>,
    pub prior: Prior,
    /// The coefficients and the scales from which the chains start.
    pub start: Vec<f64>,
}

pub struct Specification {
    pub regression: Regression,
    /// Of a Gaussian model, the cross products in each group, if they are known.
    pub groups: Option<Vec<DMatrix<f64>>>,
    pub random_effects: Option<InverseWishart>,
    pub calibration: Option<Calibration>,
}

pub struct Calibration {
    /// The columns of the exposure alone.
    pub exposure: Vec<usize>,
    /// Those, and the columns of one mediator alone.
    pub causes: Vec<usize>,
    /// Whether later nodes integrate over this one, and so need draws of its errors.
    pub is_mediator: bool,
}

#[derive(Default)]
pub struct Posterior {
    /// As `Fitted::draws`, and calibrated if that was asked for.
    pub draws: DMatrix<f64>,
    /// The draws before calibration, which are those that its likelihood goes with.
    pub own_draws: Option<DMatrix<f64>>,
    /// Empty for a Gaussian model, as is `drift`: see `GlmDraws`.
    pub transitions: Vec<Transition>,
    pub drift: Vec<f64>,
    pub errors: Option<Errors>,
    pub overdispersion: Option<Vec<f64>>,
}

/// The nodes share no parameter, so each is fitted alone, on random streams of its own.
pub fn fit_chain(
    nodes: Vec<Specification>,
    schedule: &Schedule,
    run: &Run,
) -> Result<Vec<Posterior>> {
    run.expect(nodes.len() * schedule.chains * schedule.iterations());
    let fit = |(index, node): (usize, Specification)| {
        node.fit(schedule, &format!("model {}", index + 1), run)
    };
    nodes.into_iter().enumerate().map(fit).collect()
}

impl Specification {
    fn fit(self, schedule: &Schedule, purpose: &str, run: &Run) -> Result<Posterior> {
        let Regression {
            design,
            family,
            prior,
            start,
        } = &self.regression;
        let mut posterior = Posterior::default();
        if family.support() == Support::Normal {
            let groups = match self.groups {
                Some(groups) => groups,
                None => design.grouped_products(self.random_effects.is_some(), run)?,
            };
            let random_effects = self.random_effects;
            let model = GaussianModel {
                groups,
                prior,
                random_effects,
                start,
            };
            posterior.draws = model.sample(schedule, purpose, run)?;
        } else {
            let start = self.regression.unconstrained_start();
            let fit = glm::sample(design, &**family, prior, &start, schedule, purpose, run)?;
            (posterior.draws, posterior.transitions, posterior.drift) =
                (fit.draws, fit.transitions, fit.drift);
        }
        if let Some(calibration) = &self.calibration {
            calibration.apply(&self.regression, &mut posterior, purpose, run)?;
        }
        Ok(posterior)
    }
}

impl Regression {
    pub(super) fn likelihood(&self) -> Likelihood<'_> {
        Likelihood {
            design: &self.design,
            family: &*self.family,
        }
    }

    /// `start`, with the scales as logs.
    pub(super) fn unconstrained_start(&self) -> Vec<f64> {
        let (coefficients, scales) = self.start.split_at(self.likelihood().coefficients());
        coefficients
            .iter()
            .copied()
            .chain(scales.iter().map(|scale| scale.ln()))
            .collect()
    }

    /// The inverse of `unconstrained_start`.
    pub(super) fn start_from(&mut self, unconstrained: &[f64]) {
        let (coefficients, logs) = unconstrained.split_at(self.likelihood().coefficients());
        let scales = logs.iter().map(|log| log.exp());
        self.start = coefficients.iter().copied().chain(scales).collect();
    }
}

impl Calibration {
    fn apply(
        &self,
        regression: &Regression,
        posterior: &mut Posterior,
        purpose: &str,
        run: &Run,
    ) -> Result<()> {
        let (likelihood, draws) = (regression.likelihood(), posterior.draws.ncols());
        let rng = &mut run.stream(&format!("calibration of {purpose}"), 0);
        let sandwich = Sandwich::new(
            likelihood,
            &regression.prior,
            &posterior.draws,
            &self.causes,
            run,
        )?;
        posterior.own_draws = Some(posterior.draws.clone());
        let widenings = &sandwich.widenings(draws, rng);
        let white = &sandwich.stretch(likelihood, &mut posterior.draws, widenings);
        match (likelihood.family.support(), likelihood.family.scales()) {
            (Support::Normal, _) => {
                let stretched = self.is_mediator.then_some(Stretched { white, widenings });
                let errors =
                    shaped_errors(likelihood, &sandwich, &self.exposure, stretched, rng, run)?;
                posterior.errors = Some(errors);
            }
            (Support::Counts, 0) if self.is_mediator => {
                posterior.overdispersion = overdispersion(likelihood, &sandwich, draws, rng, run)?;
            }
            _ => {}
        }
        Ok(())
    }
}
