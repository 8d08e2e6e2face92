//! What a model's cross products say: which columns are redundant, its least-squares fit, and how
//! much of each column is its own. The response comes last in them, and the intercept first.

use nalgebra::{DMatrix, DVector};

use crate::{Error, Result};

/// A column is redundant if the earlier ones leave less than this share of its sum of squares.
const REDUNDANT: f64 = 1e-10;

/// The Cholesky factor of some columns' cross products.
struct Triangle {
    /// The columns that the earlier ones do not determine, in the order that they were tried.
    kept: Vec<usize>,
    lower: DMatrix<f64>,
}

impl Triangle {
    fn new(products: &DMatrix<f64>, order: &[usize]) -> Self {
        let (mut kept, mut lower) = (Vec::new(), DMatrix::zeros(order.len(), order.len()));
        for &column in order {
            let rank = kept.len();
            let mut row = DVector::from_fn(rank, |index, _| products[(kept[index], column)]);
            let earlier = lower.view((0, 0), (rank, rank));
            earlier.solve_lower_triangular_mut(&mut row);
            let left = products[(column, column)] - row.norm_squared();
            if left > REDUNDANT * products[(column, column)] {
                lower.view_mut((rank, 0), (1, rank)).tr_copy_from(&row);
                lower[(rank, rank)] = left.sqrt();
                kept.push(column);
            }
        }
        let lower = lower.resize(kept.len(), kept.len(), 0.0);
        Self { kept, lower }
    }
}

pub struct LeastSquares {
    /// The columns that earlier ones in the order determine. Their coefficients are zero.
    pub redundant: Vec<usize>,
    pub coefficients: DVector<f64>,
    /// The mean squared residual in each group.
    pub variances: Vec<f64>,
}

/// `groups` has the cross products of each group of rows, and `order` lists every column.
pub fn least_squares(groups: &[DMatrix<f64>], order: &[usize]) -> Result<LeastSquares> {
    let width = order.len();
    let suits = |group: &DMatrix<f64>| group.shape() == (width + 1, width + 1);
    Error::require(
        !groups.is_empty() && groups.iter().all(suits),
        "the cross products suit the columns",
    )?;
    let products: DMatrix<f64> = groups.iter().sum();
    let Triangle { kept, lower } = Triangle::new(&products, order);
    let mut solution = products.column(width).select_rows(&kept);
    lower.solve_lower_triangular_mut(&mut solution);
    lower.tr_solve_lower_triangular_mut(&mut solution);
    let mut coefficients = DVector::zeros(width);
    for (&column, &value) in kept.iter().zip(&solution) {
        coefficients[column] = value;
    }
    let contrast = coefficients.push(-1.0);
    let variance = |group: &DMatrix<f64>| (group * &contrast).dot(&contrast) / group[(0, 0)];
    Ok(LeastSquares {
        redundant: (0..width).filter(|column| !kept.contains(column)).collect(),
        variances: groups.iter().map(variance).collect(),
        coefficients,
    })
}

/// What a column is replaced by, before its coefficient is given a default prior.
#[derive(Clone, Copy, PartialEq)]
pub enum Coding {
    /// Itself: a difference between categories has a natural size.
    Whole,
    /// What the earlier columns leave of it, at the column's own size.
    Remainder,
    /// The same with an SD of one, for a column whose size depends on its origin.
    UnitRemainder,
}

/// The matrix that takes coefficients to those of the recoded columns. Independent priors on these
/// do not depend on how numbers were coded: two dates get the priors of one date and a duration.
/// The columns that `order` leaves out stay as they are.
pub fn recoding(products: &DMatrix<f64>, order: &[usize], codings: &[Coding]) -> DMatrix<f64> {
    let Triangle { kept, lower } = Triangle::new(products, order);
    let mut remainders = DMatrix::identity(kept.len(), kept.len());
    lower.tr_solve_lower_triangular_mut(&mut remainders);
    let mut recoded = DMatrix::identity(kept.len(), kept.len());
    for (place, &column) in kept.iter().enumerate() {
        let squares = match codings[column] {
            Coding::Whole => continue,
            Coding::Remainder => products[(column, column)],
            Coding::UnitRemainder => products[(0, 0)],
        };
        recoded.set_column(place, &(remainders.column(place) * squares.sqrt()));
    }
    let mut inverse = DMatrix::identity(kept.len(), kept.len());
    recoded.solve_upper_triangular_mut(&mut inverse);
    let mut map = DMatrix::identity(codings.len(), codings.len());
    for (place, &row) in kept.iter().enumerate() {
        for (other, &column) in kept.iter().enumerate() {
            map[(row, column)] = inverse[(place, other)];
        }
    }
    map
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    /// An intercept, `x`, a column that `second` makes of `x` and `z`, and a response.
    fn products(second: impl Fn(f64, f64) -> f64) -> DMatrix<f64> {
        let columns = DMatrix::from_fn(40, 4, |row, column| {
            let (x, z) = ((row as f64).sin(), (2.7 * row as f64).cos());
            [1.0, x, second(x, z), 2.0 + 3.0 * x][column]
        });
        columns.tr_mul(&columns)
    }

    #[test]
    fn the_later_of_two_equal_columns_is_redundant() {
        let fit = least_squares(&[products(|x, _| 2.0 * x)], &[0, 2, 1]).unwrap();
        assert_eq!(fit.redundant, [1]);
        for (found, expected) in fit.coefficients.iter().zip([2.0, 0.0, 1.5]) {
            assert_close(*found, expected, 1e-10);
        }
        assert_close(fit.variances[0], 0.0, 1e-10);
    }

    #[test]
    fn one_function_has_the_same_recoded_coefficients_under_two_codings() {
        let codings = [Coding::Whole, Coding::UnitRemainder, Coding::UnitRemainder];
        let recoded = |products, coefficients: [f64; 3]| {
            recoding(&products, &[0, 1, 2], &codings) * DVector::from_row_slice(&coefficients)
        };
        let apart = recoded(products(|_, z| z), [0.3, 0.0, 1.0]);
        let close = recoded(products(|x, z| x + z / 100.0), [0.3, -100.0, 100.0]);
        assert_close((apart - close).amax(), 0.0, 1e-8);
    }
}
