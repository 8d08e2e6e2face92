//! A model's residuals at the centre of its posterior.

use crate::models::regression::calibration::{leverages, Sandwich};
use crate::models::regression::design::Rows;
use crate::models::regression::expansion::Likelihood;
use crate::models::regression::families::{Growth, MOST_PREDICTORS};
use crate::models::regression::glm::predict;
use crate::numerics::block::{block, Block, WIDTH, ZEROS};

/// Errors that are less skewed than this give no hint of an edge.
const LEAST_SKEW: f64 = 0.3;

pub(super) fn fitted_means(rows: &Rows, likelihood: Likelihood, sandwich: &Sandwich) -> Block {
    let mut predictors = [ZEROS; MOST_PREDICTORS];
    let coefficients = &sandwich.centre.as_slice()[..likelihood.coefficients()];
    predict(rows, coefficients, &mut predictors);
    predictors[0]
}

/// Each row's fitted mean, its residual and its arm, with the exposure's columns.
pub(super) struct Residuals {
    pub means: Vec<f64>,
    pub values: Vec<f64>,
    pub arms: Vec<usize>,
    pub exposure: Vec<Vec<f64>>,
}

impl Residuals {
    pub fn new(likelihood: Likelihood, sandwich: &Sandwich, exposure: &[usize]) -> Self {
        let design = likelihood.design;
        let (mut means, mut values, mut columns) = (vec![], vec![], vec![vec![]; exposure.len()]);
        for index in 0..design.blocks() {
            let (rows, count) = (design.block(index), WIDTH.min(design.rows - index * WIDTH));
            let found = likelihood.derivatives(&rows, sandwich.centre.as_slice());
            let leverage = leverages(likelihood, &sandwich.root, &rows, &found)[0];
            let mean = fitted_means(&rows, likelihood, sandwich);
            let restored = block!(row => {
                (rows.observed.value[row] - mean[row]) / (1.0 - leverage[row]).max(0.2).sqrt()
            });
            means.extend(&mean[..count]);
            values.extend(&restored[..count]);
            for (column, &position) in columns.iter_mut().zip(exposure) {
                column.extend(&rows.columns[position][..count]);
            }
        }
        let arm = |row| design.flag.get(row).map_or(0, |&flag| flag as usize);
        Self {
            arms: (0..design.rows).map(arm).collect(),
            means,
            values,
            exposure: columns,
        }
    }

    /// The edge is on the side of the short tail. Its power is for `spread` to find.
    pub fn growth(&self, responses: &[f64]) -> Option<Growth> {
        let count = self.values.len() as f64;
        let moment = |power| self.values.iter().map(|x| x.powi(power)).sum::<f64>() / count;
        let skew = moment(3) / moment(2).powf(1.5);
        let nearest = if skew > 0.0 { f64::min } else { f64::max };
        let edge = responses.iter().copied().reduce(nearest)?;
        let usual = self.means.iter().sum::<f64>() / count - edge;
        (skew.abs() > LEAST_SKEW && usual != 0.0).then_some(Growth {
            edge,
            usual,
            power: 0.0,
        })
    }
}
