//! The affine coordinates in which the posterior looks like a standard normal: NUTS's metric.

use nalgebra::{DMatrix, DVector};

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
}
