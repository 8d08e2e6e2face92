//! A regression's terms, as functions of the people, the exposure and the mediators.

use nalgebra::DMatrix;

use crate::models::regression::design::{Design, Factor};
use crate::models::regression::families::Gaussian;
use crate::models::regression::least_squares::least_squares;
use crate::models::regression::Fitted;
use crate::numerics::block::{Block, WIDTH};
use crate::{Error, Result, Run};

/// A function of a mediator's value, as that mediator's own model codes it.
#[derive(Clone)]
pub enum Basis {
    /// The coefficients, the constant first.
    Polynomial(Vec<f64>),
    /// At least two values at even steps: joined by straight lines, and level beyond the ends.
    Table {
        start: f64,
        step: f64,
        values: Vec<f64>,
    },
}

impl Basis {
    /// Call it within `vectorised!`.
    #[inline(always)]
    pub(super) fn multiply(&self, points: &Block, product: &mut Block) {
        match self {
            // The usual case needs so few registers that it is worth its own loop.
            Self::Polynomial(line) if line.len() == 2 => {
                let (intercept, slope) = (line[0], line[1]);
                for row in 0..WIDTH {
                    product[row] *= intercept + slope * points[row];
                }
            }
            Self::Polynomial(coefficients) => {
                let mut sum = [coefficients[coefficients.len() - 1]; WIDTH];
                for coefficient in coefficients.iter().rev().skip(1) {
                    for row in 0..WIDTH {
                        sum[row] = sum[row] * points[row] + coefficient;
                    }
                }
                for row in 0..WIDTH {
                    product[row] *= sum[row];
                }
            }
            Self::Table {
                start,
                step,
                values,
            } => {
                let (inverse, last) = (1.0 / step, values.len() - 1);
                for row in 0..WIDTH {
                    let position = ((points[row] - start) * inverse).clamp(0.0, last as f64);
                    let left = (position as u32).min(last as u32 - 1);
                    let pair = &values[left as usize..][..2];
                    product[row] *= pair[0] + (position - f64::from(left)) * (pair[1] - pair[0]);
                }
            }
        }
    }

    fn standardise(&mut self, centre: f64, scale: f64) {
        let (values, shifted) = match self {
            Self::Polynomial(coefficients) => (coefficients, 1),
            Self::Table { values, .. } => (values, usize::MAX),
        };
        values
            .iter_mut()
            .take(shifted)
            .for_each(|value| *value -= centre);
        values.iter_mut().for_each(|value| *value /= scale);
    }
}

/// Where a factor's value comes from. Pairs are for the reference arm and the exposed arm.
#[derive(Clone)]
pub enum Source {
    Constant([f64; 2]),
    /// Columns of `People`.
    Person([usize; 2]),
    Mediator(usize, Basis),
}

pub struct Equation {
    pub(super) model: Fitted,
    pub(super) factors: Vec<Factor<Source>>,
    /// The factors of each column. An offset is a column whose coefficient is fixed.
    pub(super) columns: Vec<Vec<usize>>,
}

impl Equation {
    pub fn new(
        model: Fitted,
        mut factors: Vec<Factor<Source>>,
        columns: Vec<Vec<usize>>,
    ) -> Result<Self> {
        model.require_columns(columns.len())?;
        for factor in &mut factors {
            if let Source::Mediator(_, basis) = &mut factor.source {
                basis.standardise(factor.centre, factor.scale);
            }
        }
        Ok(Self {
            model,
            factors,
            columns,
        })
    }

    /// The same terms, with the coefficients that least squares gives for the `design`'s response.
    pub fn refitted(&self, design: &Design, run: &Run) -> Result<Self> {
        let count = design.columns.len();
        Error::require(count <= self.columns.len(), "the design suits the model")?;
        let order: Vec<usize> = (0..count).collect();
        let solution = least_squares(&design.grouped_products(false, run)?, &order)?.coefficients;
        let parameter = |row: usize, _| solution.get(row).copied().unwrap_or(1.0);
        let copy = |factor: &Factor<Source>| Factor {
            source: factor.source.clone(),
            centre: factor.centre,
            scale: factor.scale,
        };
        Ok(Self {
            model: Fitted {
                family: Box::new(Gaussian { by_arm: false }),
                draws: DMatrix::from_fn(count + 1, self.model.draws.ncols(), parameter),
            },
            factors: self.factors.iter().map(copy).collect(),
            columns: self.columns[..count].to_vec(),
        })
    }
}
