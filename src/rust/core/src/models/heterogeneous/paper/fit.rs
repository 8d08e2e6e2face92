//! Fits the three forests in turn, with the priors of bartMachine (Kapelner and Bleich 2016).

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::forest::Forest;
use super::model::Model;
use crate::models::heterogeneous::{Sample, Variable};
use crate::samplers::forest::hard::{HardChain, Noise, Settings};
use crate::samplers::forest::{Bins, Cuts, ForestDraws, TreePrior};
use crate::{Error, Result, Run};

/// A probit forest is expected to lie between -3 and 3.
const PROBIT_SPAN: f64 = 6.0;
/// The linear fit that scales the error's prior uses about this many rows and columns at most.
const LINEAR_ROWS: usize = 5000;
const LINEAR_COLUMNS: usize = 500;

/// One forest's prior.
#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    pub trees: usize,
    /// How many prior SDs of the forest lie between the middle of the response and its ends.
    pub k: f64,
    /// The degrees of freedom of the error variance's prior.
    pub nu: f64,
    /// The prior probability that the error is smaller than a linear model's.
    pub q: f64,
    pub alpha: f64,
    pub beta: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    pub chains: usize,
    pub warmup: usize,
    pub draws: usize,
    /// The sweeps from one kept draw to the next.
    pub thin: usize,
}

impl Schedule {
    fn sweeps(self) -> usize {
        self.warmup + self.draws * self.thin
    }
}

/// The variables that the next forest may split on.
struct Design {
    columns: Vec<Vec<f64>>,
    weights: Vec<f64>,
    cuts: Vec<Cuts>,
    bins: Bins,
}

/// `tuning` is that of the exposure, the mediator and the outcome.
pub fn fit(run: &Run, people: &Sample, tuning: [Tuning; 3], schedule: Schedule) -> Result<Model> {
    Error::require(
        people.is_observed() && people.exposure.is_binary(),
        "the exposure must be binary",
    )?;
    let counts = tuning.map(|tuning| tuning.trees).into_iter().chain([
        schedule.chains,
        schedule.draws,
        schedule.thin,
    ]);
    Error::require(counts.min() > Some(0), "there must be trees and draws")?;
    let sweeps = schedule.chains * schedule.sweeps();
    run.expect(3 * people.rows() * (sweeps + 1));

    let bins = Bins::new(people.rows());
    let mut design = Design {
        columns: Vec::new(),
        weights: Vec::new(),
        cuts: Vec::new(),
        bins,
    };
    for (column, covariate) in people.covariate.iter().enumerate() {
        run.check()?;
        // A factor as a whole is as likely to be chosen as a number is.
        let siblings = people
            .covariate
            .iter()
            .filter(|&other| other == covariate)
            .count();
        design.push(people.column(column).to_vec(), (siblings as f64).recip());
    }
    let exposure = design.sample(run, "exposure", &people.exposure, tuning[0], schedule)?;
    design.push(exposure.posterior_means(run, &design.bins, None)?, 1.0);
    let exposure_column = design.columns.len();
    design.push(people.exposure.values.clone(), 1.0);

    let mediator = design.sample(run, "mediator", &people.mediator, tuning[1], schedule)?;
    for is_exposed in [false, true] {
        let setting = Some((exposure_column, is_exposed));
        design.push(mediator.posterior_means(run, &design.bins, setting)?, 1.0);
    }
    design.push(people.mediator.values.clone(), 1.0);

    let outcome = design.sample(run, "outcome", &people.outcome, tuning[2], schedule)?;
    Ok(Model {
        cuts: design.cuts,
        exposure,
        mediator,
        outcome,
    })
}

impl Design {
    fn push(&mut self, values: Vec<f64>, weight: f64) {
        let cuts = Cuts::at_quantiles(&values);
        self.bins.push(&values, &cuts);
        self.cuts.push(cuts);
        self.weights.push(weight);
        self.columns.push(values);
    }

    fn sample(
        &self,
        run: &Run,
        purpose: &str,
        response: &Variable,
        tuning: Tuning,
        schedule: Schedule,
    ) -> Result<Forest> {
        let (centre, span, noise) = if response.is_binary() {
            (0.0, PROBIT_SPAN, Noise::Probit)
        } else {
            let low = response
                .values
                .iter()
                .copied()
                .fold(f64::INFINITY, f64::min);
            let high = response.values.iter().copied().fold(low, f64::max);
            // A standardised response spans more than 1, unless a fold has left it constant.
            (
                0.5 * (low + high),
                (high - low).max(1.0),
                self.error_prior(&response.values, tuning)?,
            )
        };
        let settings = Settings {
            trees: tuning.trees,
            prior: TreePrior::new(
                tuning.alpha,
                tuning.beta,
                self.bins.cut_counts(),
                &self.weights,
            )?,
            leaf_sd: 0.5 * span / (tuning.k * (tuning.trees as f64).sqrt()),
            noise,
            span,
        };
        let centred: Vec<f64> = response.values.iter().map(|value| value - centre).collect();
        let chains = run.chains(purpose, schedule.chains, |_, rng| {
            let mut chain = HardChain::new(&self.bins, &centred, &settings);
            let (mut trees, mut sigma) = (ForestDraws::new(tuning.trees), Vec::new());
            for sweep in 1..=schedule.sweeps() {
                chain.step(rng);
                if sweep > schedule.warmup && (sweep - schedule.warmup) % schedule.thin == 0 {
                    chain.keep(&mut trees);
                    sigma.push(chain.sigma());
                }
                run.advance(self.bins.rows())?;
            }
            Ok((trees, sigma))
        })?;
        let (mut trees, mut sigma) = (ForestDraws::new(tuning.trees), Vec::new());
        for chain in chains {
            trees.append(&chain.0);
            sigma.extend(chain.1);
        }
        Ok(Forest {
            trees,
            centre,
            sigma: (!response.is_binary()).then_some(sigma),
        })
    }

    fn error_prior(&self, response: &[f64], Tuning { nu, q, .. }: Tuning) -> Result<Noise> {
        let law = ChiSquared::new(nu).ok().filter(|_| q > 0.0 && q < 1.0);
        let law = law.ok_or_else(|| Error::Invalid("the error's prior is out of range".into()))?;
        // The floor keeps the prior proper where the response is exactly linear.
        let variance = self
            .linear_error_variance(response)
            .unwrap_or(1.0)
            .max(1e-8);
        Ok(Noise::Gaussian {
            shape: 0.5 * nu,
            scale: 0.5 * variance * law.inverse_cdf(1.0 - q),
        })
    }

    /// The residual variance of least squares, unless there are too many columns for that.
    fn linear_error_variance(&self, response: &[f64]) -> Option<f64> {
        let stride = response.len().div_ceil(LINEAR_ROWS);
        let centred = |values: &[f64]| {
            let chosen = DVector::from_vec(values.iter().copied().step_by(stride).collect());
            chosen.add_scalar(-chosen.mean())
        };
        let varying = self
            .columns
            .iter()
            .zip(&self.cuts)
            .filter(|(_, cuts)| cuts.count() > 0);
        let columns: Vec<_> = varying
            .filter_map(|(column, _)| centred(column).try_normalize(0.0))
            .collect();
        let (response, count) = (centred(response), columns.len());
        let freedom = response.len().checked_sub(count + 1)?;
        if freedom == 0 || !(1..=LINEAR_COLUMNS).contains(&count) {
            return None;
        }
        let x = DMatrix::from_columns(&columns);
        // A touch of ridge, since a factor's columns are aliased.
        let gram = x.tr_mul(&x) + DMatrix::identity(count, count) * 1e-8;
        let slopes = gram.cholesky()?.solve(&x.tr_mul(&response));
        Some((response - x * slopes).norm_squared() / freedom as f64)
    }
}
