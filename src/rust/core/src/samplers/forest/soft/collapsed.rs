//! A regression on a changing set of columns, with all their coefficients integrated out.
//!
//! The errors have unit variance and the coefficients independent normal priors. Adding a column
//! costs one pass over the others, and after that the evidence for each column is known at once.

use super::equations::RIDGE;
use super::tile::{dot, with_simd, Column, Tile, DOT_TILES};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::simd::vectorised;

#[derive(Debug, Default)]
pub struct Collapsed {
    response: Column,
    columns: Vec<Column>,
    /// Columns that were removed, whose memory is used again.
    spare: Vec<Column>,
    prior_precisions: Vec<f64>,
    /// The coefficients' posterior.
    means: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

impl Collapsed {
    /// Starts from the `residual` of `columns` with these `coefficients` and prior precisions.
    pub fn new(residual: &[Tile], columns: Vec<Column>, coefficients: &[(f32, f64)]) -> Self {
        let mut response = residual.to_vec();
        for (column, &(value, _)) in columns.iter().zip(coefficients) {
            add_scaled(&mut response, value, column);
        }
        let mut products: Vec<Vec<f64>> = (0..columns.len()).map(|k| vec![0.0; k + 2]).collect();
        // A few tiles of every column stay in the cache together.
        with_simd!(simd => for start in (0..response.len()).step_by(DOT_TILES) {
            let tiles = start..response.len().min(start + DOT_TILES);
            for (k, sums) in products.iter_mut().enumerate() {
                for (sum, other) in sums.iter_mut().zip(columns[..=k].iter().chain([&response])) {
                    *sum += dot(simd, &columns[k][tiles.clone()], &other[tiles.clone()]);
                }
            }
        });
        let mut regression = Self {
            response,
            columns,
            ..Self::default()
        };
        for (products, &(_, precision)) in products.iter().zip(coefficients) {
            regression.border(products, precision);
        }
        regression
    }

    /// Adds the column that `fill` writes, as the last.
    pub fn push(&mut self, prior_precision: f64, fill: impl FnOnce(&mut [Tile])) {
        let mut column = self.spare.pop().unwrap_or_else(|| self.response.clone());
        fill(&mut column);
        let mut products = Vec::with_capacity(self.columns.len() + 2);
        with_simd!(simd => for other in self.columns.iter().chain([&column, &self.response]) {
            products.push(dot(simd, &column, other));
        });
        self.columns.push(column);
        self.border(&products, prior_precision);
    }

    /// Extends the posterior, given a column's `products` with the others, itself and the response.
    fn border(&mut self, products: &[f64], prior_precision: f64) {
        let size = self.means.len();
        let mut slopes = zeros(size, self.columns.len());
        vectorised!(for (row, product) in self.covariance.iter().zip(products) {
            add_multiple(&mut slopes, *product, row);
        });
        let explained = |by: &[f64]| by.iter().zip(products).map(|(a, b)| a * b).sum::<f64>();
        let own = products[size] * (1.0 + RIDGE) - explained(&slopes);
        let variance = (own.max(0.5 * RIDGE * products[size]) + prior_precision).recip();
        let mean = variance * (products[size + 1] - explained(&self.means));
        slopes.push(-1.0);
        self.means.push(0.0);
        add_multiple(&mut self.means, -mean, &slopes);
        self.covariance.push(zeros(size, self.columns.len()));
        vectorised!(
            for (row, slope) in self.covariance.iter_mut().zip(&slopes) {
                row.push(0.0);
                add_multiple(row, variance * slope, &slopes);
            }
        );
        self.prior_precisions.push(prior_precision);
    }

    /// The log Bayes factor for a column, given all the others.
    pub fn evidence(&self, index: usize) -> f64 {
        let variance = self.variance(index);
        0.5 * (self.means[index].powi(2) / variance
            + (variance * self.prior_precisions[index]).ln())
    }

    fn variance(&self, index: usize) -> f64 {
        self.covariance[index][index].max(f64::MIN_POSITIVE)
    }

    /// Removes a column. The last one takes its place.
    pub fn swap_remove(&mut self, index: usize) {
        let column = self.fix(index, 0.0);
        self.spare.push(column);
    }

    /// Conditions the other coefficients on the `value` of one, and gives up its column.
    fn fix(&mut self, index: usize, value: f64) -> Column {
        let precision = self.variance(index).recip();
        let shift = precision * (value - self.means.swap_remove(index));
        let mut shared = self.covariance.swap_remove(index);
        shared.swap_remove(index);
        add_multiple(&mut self.means, shift, &shared);
        vectorised!(for (row, own) in self.covariance.iter_mut().zip(&shared) {
            row.swap_remove(index);
            add_multiple(row, -precision * own, &shared);
        });
        self.prior_precisions.swap_remove(index);
        self.columns.swap_remove(index)
    }

    /// The response less its posterior mean.
    pub fn mean_residual(&self) -> Column {
        let mut residual = self.response.clone();
        for (column, mean) in self.columns.iter().zip(&self.means) {
            add_scaled(&mut residual, -*mean as f32, column);
        }
        residual
    }

    /// Draws the coefficients, and returns them with their residual.
    pub fn draw(mut self, rng: &mut Stream) -> (Vec<f32>, Column) {
        let mut values = vec![0.0; self.means.len()];
        for (index, value) in values.iter_mut().enumerate().rev() {
            *value = (self.means[index] + self.variance(index).sqrt() * rng.normal()) as f32;
            let column = self.fix(index, f64::from(*value));
            add_scaled(&mut self.response, -*value, &column);
        }
        (values, self.response)
    }
}

/// With room for all `columns` and a few more.
fn zeros(size: usize, columns: usize) -> Vec<f64> {
    let mut zeros = Vec::with_capacity(columns + 4);
    zeros.resize(size, 0.0);
    zeros
}

#[inline(always)]
fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}

fn add_scaled(sums: &mut [Tile], factor: f32, column: &[Tile]) {
    with_simd!(simd => for (sum, tile) in sums.iter_mut().zip(column) {
        sum.add_scaled(simd, factor, tile);
    });
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::numerics::random::stream;
    use crate::samplers::forest::soft::to_column;
    use crate::testing::assert_close;

    #[test]
    fn evidence_equals_plain_algebra_after_columns_come_and_go() {
        let (rng, rows) = (&mut stream(1, "collapsed", 0), 150);
        let x = DMatrix::from_fn(rows, 5, |_, _| 1.0 + rng.normal());
        let y = DVector::from_fn(rows, |row, _| 0.3 * x[(row, 3)] + rng.normal());
        let column = |k: usize| to_column(x.column(k).iter().copied());
        let log_likelihood = |used: &[usize]| {
            let x = x.select_columns(used);
            let covariance = 0.5 * &x * x.transpose() + DMatrix::identity(rows, rows);
            let factor = covariance.cholesky().unwrap();
            -0.5 * (factor.determinant().ln() + y.dot(&factor.solve(&y)))
        };
        let (response, first) = (to_column(y.iter().copied()), (0..3).map(column).collect());
        let mut regression = Collapsed::new(&response, first, &[(0.0, 2.0); 3]);
        regression.push(2.0, |new| new.copy_from_slice(&column(3)));
        regression.swap_remove(1);
        regression.push(2.0, |new| new.copy_from_slice(&column(4)));
        let used = [0, 3, 2, 4];
        for index in 0..used.len() {
            let others = [&used[..index], &used[index + 1..]].concat();
            let expected = log_likelihood(&used) - log_likelihood(&others);
            assert_close(regression.evidence(index), expected, 1e-3);
        }
    }
}
