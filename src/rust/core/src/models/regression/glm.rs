//! The posterior of a regression of any family, sampled by NUTS.

use nalgebra::{DMatrix, DVector};

use super::design::{Design, Rows};
use super::families::{Conditional, Family, MOST_PREDICTORS};
use super::prior::Prior;
use crate::numerics::block::{combine, Block, LogSum, Sum, ZEROS};
use crate::numerics::simd::vectorised;
use crate::samplers::nuts::{self, find_mode, newton_step, Target, Transition};
use crate::samplers::Schedule;
use crate::{Result, Run};

pub struct GlmDraws {
    /// As `Fitted::draws`.
    pub draws: DMatrix<f64>,
    pub transitions: Vec<Transition>,
    /// For each coefficient, how far an unpenalised fit still moves it after several steps from
    /// the posterior's mode. It is near zero unless the data are separated.
    pub drift: Vec<f64>,
}

/// `start` holds the coefficients and the log scales from which the mode is sought.
pub fn sample(
    design: &Design,
    family: &dyn Family,
    prior: &Prior,
    start: &[f64],
    schedule: &Schedule,
    purpose: &str,
    run: &Run,
) -> Result<GlmDraws> {
    let blocks: Vec<Rows> = (0..design.blocks())
        .map(|index| design.block(index))
        .collect();
    let posterior = Posterior {
        blocks: &blocks,
        columns: design.columns.len(),
        family,
        prior,
    };
    let coefficients = posterior.coefficients();
    let frame = find_mode(&posterior, start, run)?;
    let chains = run.chains(purpose, schedule.chains, |_, rng| {
        let (mut kept, mut transitions) = (Vec::new(), Vec::new());
        nuts::sample(
            &posterior,
            &frame,
            schedule,
            run,
            rng,
            |draw, transition| {
                kept.extend(&draw[..coefficients]);
                kept.extend(draw[coefficients..].iter().map(|log_scale| log_scale.exp()));
                transitions.push(transition);
            },
        )?;
        Ok((kept, transitions))
    })?;
    let (kept, transitions): (Vec<_>, Vec<_>) = chains.into_iter().unzip();
    Ok(GlmDraws {
        draws: schedule.stack(kept),
        transitions: transitions.concat(),
        drift: posterior.drift(frame.centre, run)?,
    })
}

pub(super) struct Posterior<'a> {
    pub blocks: &'a [Rows],
    pub columns: usize,
    pub family: &'a dyn Family,
    pub prior: &'a Prior,
}

impl Posterior<'_> {
    fn coefficients(&self) -> usize {
        self.columns * self.family.predictors()
    }

    /// Takes the derivatives by each predictor and scale to those by each parameter.
    #[inline(always)]
    fn add_slopes(&self, rows: &Rows, slopes: &[Block], sums: &mut [Sum]) {
        let (mut sums, predictors) = (sums.iter_mut(), self.family.predictors());
        for (index, slope) in slopes.iter().enumerate() {
            let mut slope = *slope;
            for (slope, present) in slope.iter_mut().zip(&rows.present) {
                *slope *= present;
            }
            // A scale's derivative is a plain sum, as is that of the intercept, the first column.
            for column in &rows.columns[..if index < predictors { self.columns } else { 1 }] {
                if let Some(sum) = sums.next() {
                    sum.add_products(&slope, column);
                }
            }
        }
    }

    /// Newton's method converges within a few steps if the likelihood has a peak. Otherwise each
    /// step is about as long as the last.
    fn drift(&self, mut position: DVector<f64>, run: &Run) -> Result<Vec<f64>> {
        let prior = &Prior {
            coefficients: self.prior.coefficients.only(&self.prior.shrunk),
            shrunk: vec![],
            scale: self.prior.scale,
        };
        let mut step = DVector::zeros(position.len());
        for _ in 0..8 {
            step = newton_step(&Posterior { prior, ..*self }, &position, run)?.0;
            position += &step;
            if step.amax() < 1e-3 {
                break;
            }
        }
        Ok(step.as_slice()[..self.coefficients()].to_vec())
    }
}

/// The linear predictors of a block, from the coefficients of one after those of the other.
#[inline(always)]
pub(super) fn predict(
    rows: &Rows,
    coefficients: &[f64],
    predictors: &mut [Block; MOST_PREDICTORS],
) {
    let width = rows.columns.len();
    vectorised!({
        predictors[0] = combine(&rows.offset, &rows.columns, |column| coefficients[column]);
        if coefficients.len() > width {
            predictors[1] = combine(&ZEROS, &rows.columns, |column| coefficients[width + column]);
        }
    });
}

impl Target for Posterior<'_> {
    fn dimension(&self) -> usize {
        self.coefficients() + self.family.scales()
    }

    fn evaluate(&self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let (coefficients, log_scales) = position.split_at(self.coefficients());
        let scales: Vec<f64> = log_scales.iter().map(|log| log.exp()).collect();
        let mut predictors = [ZEROS; MOST_PREDICTORS];
        let mut slopes = vec![ZEROS; self.family.predictors() + scales.len()];
        let (mut likelihood, mut sums) = (LogSum::default(), vec![Sum::default(); position.len()]);
        for rows in self.blocks {
            predict(rows, coefficients, &mut predictors);
            let given = Conditional::new(&predictors, &scales, &rows.observed.flag);
            let (value, present) = (&rows.observed.value, &rows.present);
            self.family
                .add_log_likelihood(given, value, present, &mut slopes, &mut likelihood);
            vectorised!(self.add_slopes(rows, &slopes, &mut sums));
        }

        let (mut log_prior, prior_slopes) = self.prior.coefficients.evaluate(coefficients);
        gradient[..coefficients.len()].copy_from_slice(prior_slopes.as_slice());
        for (slope, &log_scale) in gradient[coefficients.len()..].iter_mut().zip(log_scales) {
            let density;
            (density, *slope) = self.prior.scale.evaluate(log_scale);
            log_prior += density;
        }
        for (slope, sum) in gradient.iter_mut().zip(sums) {
            *slope += sum.total();
        }
        likelihood.total() + log_prior
    }
}
