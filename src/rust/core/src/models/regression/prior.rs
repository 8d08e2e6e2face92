//! Priors for coefficients and for scales.

use nalgebra::{DMatrix, DVector, DVectorView, Matrix2};

use crate::numerics::random::{Draw, Stream};
use crate::{Error, Result};

pub struct Prior {
    pub coefficients: CoefficientPrior,
    /// For each of the family's scales.
    pub scale: ScalePrior,
    /// The coefficients whose priors shrink them on purpose.
    pub shrunk: Vec<usize>,
}

/// Each element of `map * coefficients - location` is a standard normal or Student t variable.
/// The map lets a prior be stated in other units than the sampler's; a row of zeros is flat.
pub struct CoefficientPrior {
    map: DMatrix<f64>,
    location: DVector<f64>,
    /// Infinite for a normal.
    degrees_of_freedom: Vec<f64>,
}

impl CoefficientPrior {
    pub fn new(
        map: DMatrix<f64>,
        location: Vec<f64>,
        degrees_of_freedom: Vec<f64>,
    ) -> Result<Self> {
        Error::require(
            map.nrows() == location.len() && map.nrows() == degrees_of_freedom.len(),
            "each prior has a location and degrees of freedom",
        )?;
        Ok(Self {
            map,
            location: location.into(),
            degrees_of_freedom,
        })
    }

    /// The prior that is flat but for these of its rows.
    pub(super) fn only(&self, rows: &[usize]) -> Self {
        Self {
            map: self.map.select_rows(rows),
            location: self.location.select_rows(rows),
            degrees_of_freedom: rows
                .iter()
                .map(|&row| self.degrees_of_freedom[row])
                .collect(),
        }
    }

    fn deviations(&self, coefficients: &[f64]) -> DVector<f64> {
        &self.map * DVectorView::from(coefficients) - &self.location
    }

    /// The log density up to a constant, and its gradient.
    pub(super) fn evaluate(&self, coefficients: &[f64]) -> (f64, DVector<f64>) {
        let mut slopes = self.deviations(coefficients);
        let mut log_density = 0.0;
        for (value, &freedom) in slopes.iter_mut().zip(&self.degrees_of_freedom) {
            let square = *value * *value;
            if freedom.is_finite() {
                log_density -= 0.5 * (freedom + 1.0) * (square / freedom).ln_1p();
                *value *= -(freedom + 1.0) / (freedom + square);
            } else {
                log_density -= 0.5 * square;
                *value = -*value;
            }
        }
        (log_density, self.map.tr_mul(&slopes))
    }

    pub(super) fn is_normal(&self) -> bool {
        self.degrees_of_freedom
            .iter()
            .all(|freedom| freedom.is_infinite())
    }

    /// The precision, and the precision times the mean, with each Student t taken as normal.
    pub(super) fn normal_part(&self) -> (DMatrix<f64>, DVector<f64>) {
        (self.map.tr_mul(&self.map), self.map.tr_mul(&self.location))
    }

    /// The precision, and the precision times the mean, of the normal prior that holds once each
    /// Student t's mixing weight has been drawn given the `coefficients`.
    pub(super) fn as_normal(
        &self,
        coefficients: &[f64],
        rng: &mut Stream,
    ) -> (DMatrix<f64>, DVector<f64>) {
        let deviations = self.deviations(coefficients);
        let mut weighted = self.map.clone();
        for (index, &freedom) in self.degrees_of_freedom.iter().enumerate() {
            if freedom.is_finite() {
                let rate = 0.5 * (freedom + deviations[index].powi(2));
                weighted
                    .row_mut(index)
                    .scale_mut(rng.gamma(0.5 * (freedom + 1.0)) / rate);
            }
        }
        (weighted.tr_mul(&self.map), weighted.tr_mul(&self.location))
    }
}

/// A prior for a positive parameter, such as a standard deviation.
#[derive(Clone, Copy)]
pub enum ScalePrior {
    Exponential {
        rate: f64,
    },
    /// For the parameter's square.
    InverseGamma {
        shape: f64,
        scale: f64,
    },
}

impl ScalePrior {
    /// The log density of the parameter's log, up to a constant, and its derivative.
    pub(super) fn evaluate(self, log_value: f64) -> (f64, f64) {
        match self {
            Self::Exponential { rate } => {
                let term = rate * log_value.exp();
                (log_value - term, 1.0 - term)
            }
            Self::InverseGamma { shape, scale } => {
                let term = scale * (-2.0 * log_value).exp();
                (-2.0 * shape * log_value - term, 2.0 * (term - shape))
            }
        }
    }
}

/// A prior for the covariance matrix of a random intercept and a random slope.
pub struct InverseWishart {
    pub degrees_of_freedom: f64,
    pub scale: Matrix2<f64>,
}
