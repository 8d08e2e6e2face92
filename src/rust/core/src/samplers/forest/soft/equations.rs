//! The normal equations of a few columns, with unit error variance and independent normal priors.
//!
//! They are solved once for every proposal, mostly with two or three unknowns, so nothing here
//! allocates after the first use.

use pulp::Simd;

use super::tile::{Dot, Tile};
use crate::numerics::random::{Draw, Stream};

/// Rounding in single precision can leave collinear columns slightly indefinite. This share of each
/// diagonal element outweighs it.
pub const RIDGE: f64 = 1e-6;

#[derive(Debug, Clone, Default)]
pub struct Equations {
    size: usize,
    /// For each column in turn, its products with the earlier ones, itself and the response.
    sums: Vec<Dot>,
    /// In the same layout: a row of the Cholesky factor, and then of the forward solution.
    factor: Vec<f64>,
}

#[inline(always)]
fn row_start(row: usize) -> usize {
    row * (row + 3) / 2
}

impl Equations {
    #[inline(always)]
    pub fn reset(&mut self, size: usize) {
        self.size = size;
        self.sums.clear();
        self.sums.resize(row_start(size), Dot::default());
        self.factor.resize(row_start(size), 0.0);
    }

    #[inline(always)]
    pub fn add(&mut self, simd: impl Simd, columns: &[Tile], response: &Tile) {
        for (row, column) in columns[..self.size].iter().enumerate() {
            let sums = &mut self.sums[row_start(row)..row_start(row + 1)];
            for (index, sum) in sums.iter_mut().enumerate() {
                sum.add(
                    simd,
                    column,
                    if index <= row {
                        &columns[index]
                    } else {
                        response
                    },
                );
            }
        }
    }

    /// Factorises, and returns the log marginal likelihood against that of no columns at all.
    #[inline(always)]
    pub fn solve(&mut self, prior_precision: impl Fn(usize) -> f64) -> f64 {
        let (mut squares, mut determinant) = (0.0, 1.0);
        for row in 0..self.size {
            let (earlier, current) = self.factor.split_at_mut(row_start(row));
            let sums = &self.sums[row_start(row)..];
            let mut pivot = sums[row].total() * (1.0 + RIDGE) + prior_precision(row);
            let mut solution = sums[row + 1].total();
            for column in 0..row {
                let other = &earlier[row_start(column)..];
                let known: f64 = (0..column).map(|k| current[k] * other[k]).sum();
                current[column] = (sums[column].total() - known) / other[column];
                pivot -= current[column] * current[column];
                solution -= current[column] * other[column + 1];
            }
            pivot = pivot.max(prior_precision(row));
            current[row] = pivot.sqrt();
            current[row + 1] = solution / current[row];
            squares += current[row + 1] * current[row + 1];
            determinant *= pivot / prior_precision(row);
        }
        0.5 * (squares - determinant.ln())
    }

    /// Draws the coefficients from their posterior, after `solve`.
    #[inline(always)]
    pub fn draw(&mut self, coefficients: &mut Vec<f32>, rng: &mut Stream) {
        coefficients.resize(self.size, 0.0);
        for row in (0..self.size).rev() {
            let at = |row, column| self.factor[row_start(row) + column];
            let later = (row + 1..self.size).map(|k| at(k, row) * f64::from(coefficients[k]));
            let value = (at(row, row + 1) + rng.normal() - later.sum::<f64>()) / at(row, row);
            coefficients[row] = value as f32;
        }
    }
}
