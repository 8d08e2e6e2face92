//! A chain of regressions, one for each mediator and one for the outcome.
//!
//! The models share no parameter, so each has its own posterior: `gibbs` samples a Gaussian one
//! and `glm` any other. `chain` then turns their draws into potential outcomes.

pub mod adaptive;
mod calibration;
pub mod design;
pub mod errors;
mod expansion;
pub mod families;
pub mod fit;
mod gibbs;
mod glm;
pub mod least_squares;
pub mod pointwise;
pub mod prior;
mod random_slope;
pub(super) mod scores;
mod spread;
#[cfg(test)]
mod tests;

use nalgebra::DMatrix;

use crate::{Error, Result};
use families::Family;

/// A model with its posterior draws.
pub struct Fitted {
    pub family: Box<dyn Family>,
    /// A column for each draw: the coefficients of each linear predictor, then the family's scales.
    pub draws: DMatrix<f64>,
}

impl Fitted {
    /// Fails unless the draws suit a design of this many columns.
    pub(super) fn require_columns(&self, columns: usize) -> Result<()> {
        let parameters = columns * self.family.predictors() + self.family.scales();
        Error::require(self.draws.nrows() == parameters, "the draws suit the model")
    }

    /// The coefficients and the scales of one draw.
    pub(super) fn draw(&self, index: usize) -> (&[f64], &[f64]) {
        let size = self.draws.nrows();
        self.draws.as_slice()[index * size..][..size].split_at(size - self.family.scales())
    }
}
