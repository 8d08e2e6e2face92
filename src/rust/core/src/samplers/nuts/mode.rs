//! Newton's method, with the Hessian from differences of gradients.

use nalgebra::{DMatrix, DVector};

use super::frame::Frame;
use super::target::Target;
use crate::numerics::linear::power;
use crate::{Error, Result, Run};

const MOST_STEPS: usize = 100;

/// The Laplace approximation. It need not be exact: warm-up goes on from it.
pub fn find_mode(target: &dyn Target, start: &[f64], run: &Run) -> Result<Frame> {
    let mut centre = DVector::from_column_slice(start);
    for _ in 0..MOST_STEPS {
        let (step, gain) = newton_step(target, &centre, run)?;
        centre += step;
        if gain < 1e-4 {
            break;
        }
    }
    let scale = power(&curvature(target, &centre, run)?, -0.5);
    if scale.iter().all(|value| value.is_finite()) {
        Ok(Frame { centre, scale })
    } else {
        Err(Error::Numerical("the posterior has no peak".into()))
    }
}

/// Newton's step, halved until it climbs, and the log density that it gains.
pub fn newton_step(
    target: &dyn Target,
    position: &DVector<f64>,
    run: &Run,
) -> Result<(DVector<f64>, f64)> {
    let (height, gradient) = evaluate(target, position);
    let mut step = power(&curvature(target, position, run)?, -1.0) * gradient;
    for _ in 0..50 {
        run.check()?;
        let gain = evaluate(target, &(position + &step)).0 - height;
        if gain >= 0.0 {
            return Ok((step, gain));
        }
        step *= 0.5;
    }
    Ok((DVector::zeros(position.len()), 0.0))
}

fn evaluate(target: &dyn Target, position: &DVector<f64>) -> (f64, DVector<f64>) {
    let mut gradient = DVector::zeros(position.len());
    let height = target.evaluate(position.as_slice(), gradient.as_mut_slice());
    (height, gradient)
}

/// Minus the Hessian.
fn curvature(target: &dyn Target, position: &DVector<f64>, run: &Run) -> Result<DMatrix<f64>> {
    const NUDGE: f64 = 1e-5;
    let gradient = evaluate(target, position).1;
    let mut slopes = DMatrix::zeros(position.len(), position.len());
    for (index, mut column) in slopes.column_iter_mut().enumerate() {
        run.check()?;
        let mut nudged = position.clone();
        nudged[index] += NUDGE;
        column.copy_from(&((&gradient - evaluate(target, &nudged).1) / NUDGE));
    }
    Ok(slopes.symmetric_part())
}
