//! What warm-up tunes, and when.

use nalgebra::{DMatrix, DVector};

use super::frame::Frame;
use super::trajectory::Point;
use crate::numerics::linear::power;

const TARGET_ACCEPTANCE: f64 = 0.92;
/// Three such steps turn a normal posterior just past half a circle, where the trajectory stops.
const LARGEST_STEP: f64 = 1.1;

/// The iterations after which a window of warm-up ends. A short warm-up keeps its first frame.
pub fn window_ends(warmup: usize) -> Vec<usize> {
    if warmup < 150 {
        return vec![];
    }
    [10, 30, 70].map(|percent| warmup * percent / 100).to_vec()
}

/// Dual averaging of the log step size (Hoffman and Gelman 2014, section 3.2).
pub struct StepSize {
    log_step: f64,
    log_average: f64,
    anchor: f64,
    shortfall: f64,
    count: f64,
}

impl Default for StepSize {
    fn default() -> Self {
        Self::starting_at(0.5_f64.ln())
    }
}

impl StepSize {
    fn starting_at(log_step: f64) -> Self {
        Self {
            log_step,
            log_average: log_step,
            anchor: log_step,
            shortfall: 0.0,
            count: 0.0,
        }
    }

    pub fn current(&self) -> f64 {
        self.log_step.exp()
    }

    pub fn is_largest(&self) -> bool {
        self.log_step >= LARGEST_STEP.ln()
    }

    pub fn learn(&mut self, acceptance: f64) {
        self.count += 1.0;
        self.shortfall += (TARGET_ACCEPTANCE - acceptance - self.shortfall) / (self.count + 10.0);
        let wanted = self.anchor - 10.0 * self.count.sqrt() * self.shortfall;
        self.log_step = wanted.min(LARGEST_STEP.ln());
        self.log_average += (self.log_step - self.log_average) * self.count.powf(-0.75);
    }

    pub fn restart(&mut self) {
        *self = Self::starting_at(self.log_average);
    }

    pub fn settle(&mut self) {
        self.log_step = self.log_average;
    }
}

impl Frame {
    /// Refits the frame to draws. The new covariance is the geometric mean of the draws' and the
    /// inverse of the gradients', which for a normal posterior has no sampling error.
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
