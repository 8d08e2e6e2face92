//! The distribution of a model's errors, learned from its residuals: the spread and the shape of a
//! Gaussian model's, for `Shaped`, and the overdispersion of a Poisson model's.

mod residuals;
mod shape;
mod slices;

use nalgebra::{DMatrix, DVector};

use super::calibration::Sandwich;
use super::design::cross_products;
use super::expansion::Likelihood;
use super::families::shaped::SLICES;
use super::families::{Growth, Matching};
use crate::numerics::block::block;
use crate::numerics::random::{Draw, Stream};
use crate::numerics::special::exp;
use crate::{Result, Run};
use residuals::{fitted_means, Residuals};
use shape::Shape;

pub struct Errors {
    pub growth: Growth,
    pub matchings: Vec<Matching>,
    /// The log spread's intercept and its slopes on the exposure's columns; then the mean error in
    /// each slice, in the reference arm and in the exposed one.
    pub estimate: DVector<f64>,
    /// Draws of the same, which go with those of the coefficients.
    pub draws: Option<DMatrix<f64>>,
}

/// The calibrated draws of a model's parameters, as `Sandwich::stretch` made them.
pub(super) struct Stretched<'a> {
    pub white: &'a DMatrix<f64>,
    pub widenings: &'a [f64],
}

/// The errors of a Gaussian model whose design flags the exposed arm, if there are two arms. The
/// spread follows the columns in `exposure`. There are draws if `stretched` is given.
pub(super) fn shaped_errors(
    likelihood: Likelihood,
    sandwich: &Sandwich,
    exposure: &[usize],
    stretched: Option<Stretched>,
    rng: &mut Stream,
    run: &Run,
) -> Result<Errors> {
    let residuals = Residuals::new(likelihood, sandwich, exposure);
    let shape = Shape::new(residuals, &likelihood.design.response)?;
    let estimate = shape.estimate();
    let draws_for = |Stretched { white, widenings }| {
        let deviations = shape.deviations(likelihood, sandwich, white, rng, run)?;
        let (slopes, uncertain) = (shape.slopes(), shape.uncertain_slopes());
        let source = |row: usize| match row.checked_sub(1 + slopes) {
            Some(slice) => Some(uncertain + slice % (SLICES * shape.arms.len())),
            None => row.checked_sub(1).filter(|&slope| slope < uncertain),
        };
        Ok(DMatrix::from_fn(
            estimate.len(),
            white.ncols(),
            |row, draw| {
                estimate[row]
                    + source(row).map_or(0.0, |own| widenings[draw] * deviations[(own, draw)])
            },
        ))
    };
    Ok(Errors {
        growth: shape.growth,
        matchings: shape.matchings(&likelihood.design.response),
        draws: stretched.map(draws_for).transpose()?,
        estimate,
    })
}

/// Draws of the negative binomial's scale that has a Poisson model's residual variance, if they
/// vary clearly more than that model allows.
pub(super) fn overdispersion(
    likelihood: Likelihood,
    sandwich: &Sandwich,
    draws: usize,
    rng: &mut Stream,
    run: &Run,
) -> Result<Option<Vec<f64>>> {
    let products = cross_products(likelihood.design.blocks(), 3, run, |index| {
        let rows = likelihood.design.block(index);
        let (means, value) = (
            fitted_means(&rows, likelihood, sandwich).map(exp),
            rows.observed.value,
        );
        // Each row's estimate of the dispersion, weighted by its mean.
        let excess = block!(row => ((value[row] - means[row]).powi(2) - value[row]) / means[row]);
        (vec![rows.present, means, excess], rows.present)
    })?;
    let dispersion = products[(0, 2)] / products[(0, 1)];
    let squares = products[(2, 2)] - 2.0 * dispersion * products[(1, 2)]
        + dispersion.powi(2) * products[(1, 1)];
    let error = squares.sqrt() / products[(0, 1)];
    let draw = |_| (dispersion + error * rng.normal()).max(0.0).sqrt();
    Ok((dispersion > 2.0 * error).then(|| (0..draws).map(draw).collect()))
}
