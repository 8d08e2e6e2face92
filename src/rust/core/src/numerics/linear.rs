//! Functions of symmetric matrices.

use nalgebra::DMatrix;

use crate::{Error, Result};

/// The matrix with `change` applied to each eigenvalue, which is also told the largest in size.
fn map_eigenvalues(matrix: &DMatrix<f64>, change: impl Fn(f64, f64) -> f64) -> DMatrix<f64> {
    // The limit on iterations ends the search on a matrix that is not finite.
    let Some(mut eigen) = matrix
        .clone()
        .try_symmetric_eigen(f64::EPSILON, 100 * matrix.nrows())
    else {
        return matrix * f64::NAN;
    };
    let largest = eigen.eigenvalues.amax();
    eigen
        .eigenvalues
        .apply(|value| *value = change(*value, largest));
    eigen.recompose()
}

/// A power, taking each eigenvalue as positive and not vanishing.
pub fn power(matrix: &DMatrix<f64>, exponent: f64) -> DMatrix<f64> {
    map_eigenvalues(matrix, |value, largest| {
        value.abs().max(1e-14 * largest).powf(exponent)
    })
}

/// A power, taking each eigenvalue as `least` at least.
pub fn power_within(matrix: &DMatrix<f64>, exponent: f64, least: f64) -> DMatrix<f64> {
    map_eigenvalues(matrix, |value, _| value.max(least).powf(exponent))
}

/// The upper triangular matrix that, times its transpose, is the inverse of `precision`. Away from
/// a peak a curvature need not be positive, and is then taken by its size.
pub fn inverse_root(precision: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let mut root = DMatrix::identity(precision.nrows(), precision.nrows());
    let factor = precision.clone().cholesky();
    factor
        .or_else(|| power(&precision, 1.0).cholesky())
        .ok_or_else(|| Error::Numerical("the posterior has no peak".into()))?
        .l_dirty()
        .tr_solve_lower_triangular_mut(&mut root);
    Ok(root)
}
