//! The affine coordinates in which the posterior looks like a standard normal: NUTS's metric.

use nalgebra::{DMatrix, DVector};

use super::trajectory::Point;
use crate::numerics::linear::power;

/// The target's parameters are `centre + scale * white`.
#[derive(Clone)]
pub struct Frame {
    pub centre: DVector<f64>,
    pub scale: DMatrix<f64>,
}

impl Frame {
    pub fn to_target(&self, white: &DVector<f64>) -> DVector<f64> {
        &self.scale * white + &self.centre
    }

    pub fn to_white(&self, position: &DVector<f64>) -> DVector<f64> {
        let solved = self.scale.clone().lu().solve(&(position - &self.centre));
        solved.unwrap_or_else(|| DVector::zeros(position.len()))
    }

    /// Refits the frame to draws. The new covariance is the geometric mean of the draws' and the
    /// inverse of the gradients', which for a normal posterior
    /// has no sampling error.
    pub(super) fn adapt(&mut self, window: &[Point]) {
        let (mean, positions) = moments(window.iter().map(|point| point.position.clone()));
        let (mean_gradient, gradients) = moments(window.iter().map(|point| point.gradient.clone()));
        let root = power(&gradients, 0.5);
        let inverse_root = power(&gradients, -0.5);
        let covariance = &inverse_root * power(&(&root * positions * &root), 0.5) * &inverse_root;
        let centre = self.to_target(&(mean + &covariance * mean_gradient));
        let scale = &self.scale * power(&covariance, 0.5);
        if scale.iter().chain(&centre).all(|value| value.is_finite()) {
            *self = Self { centre, scale };
        }
    }
}

/// The mean, and the sums of squares with a few draws' worth of the present frame added.
fn moments(vectors: impl Iterator<Item = DVector<f64>>) -> (DVector<f64>, DMatrix<f64>) {
    let mut columns = DMatrix::from_columns(&vectors.collect::<Vec<_>>());
    let mean = columns.column_mean();
    columns
        .column_iter_mut()
        .for_each(|mut column| column -= &mean);
    let identity = DMatrix::identity(mean.len(), mean.len());
    (mean, &columns * columns.transpose() + identity * 5.0)
}
