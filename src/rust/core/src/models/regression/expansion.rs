//! A model's likelihood near one value of its parameters: each row's derivatives, and their sums.
//!
//! The parameters are the coefficients of each linear predictor, then the logs of the scales. A
//! row's likelihood sees them through a few *channels*: its predictors and those logs.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::design::{Design, Rows};
use super::families::{Conditional, Family, MOST_PREDICTORS};
use super::glm::predict;
use crate::numerics::block::{block, Block, LogSum, Sum, ONES, ZEROS};
use crate::numerics::simd::vectorised;
use crate::{Result, Run};

#[derive(Clone, Copy)]
pub(super) struct Likelihood<'a> {
    pub design: &'a Design,
    pub family: &'a dyn Family,
}

/// The derivatives of the log likelihood of a block of rows. They are zero in the padding.
pub(super) struct Derivatives {
    pub height: f64,
    /// By each channel.
    pub slopes: Vec<Block>,
    /// Minus the second derivatives, by each pair of channels.
    pub weights: Vec<Vec<Block>>,
}

/// A log density to second order.
pub(super) struct Expansion {
    pub height: f64,
    pub gradient: DVector<f64>,
    /// Minus the Hessian.
    pub information: DMatrix<f64>,
}

impl Likelihood<'_> {
    pub fn width(&self) -> usize {
        self.design.columns.len()
    }

    pub fn coefficients(&self) -> usize {
        self.width() * self.family.predictors()
    }

    pub fn dimension(&self) -> usize {
        self.coefficients() + self.family.scales()
    }

    pub fn derivatives(&self, rows: &Rows, parameters: &[f64]) -> Derivatives {
        const NUDGE: f64 = 1e-6;
        let (coefficients, log_scales) = parameters.split_at(self.coefficients());
        let mut predictors = [ZEROS; MOST_PREDICTORS];
        predict(rows, coefficients, &mut predictors);
        let first_scale = self.family.predictors();
        let channels = first_scale + log_scales.len();
        let nudged = |channel: usize| {
            let mut predictors = predictors;
            let mut scales: Vec<f64> = log_scales.iter().map(|log| log.exp()).collect();
            if channel < first_scale {
                predictors[channel] = predictors[channel].map(|value| value + NUDGE);
            } else if channel < channels {
                scales[channel - first_scale] *= NUDGE.exp();
            }
            let (mut slopes, mut sum) = (vec![ZEROS; channels], LogSum::default());
            let given = Conditional::new(&predictors, &scales, &rows.observed.flag);
            let (value, present) = (&rows.observed.value, &rows.present);
            self.family
                .add_log_likelihood(given, value, present, &mut slopes, &mut sum);
            for slope in &mut slopes {
                *slope = block!(row => slope[row] * present[row]);
            }
            (sum, slopes)
        };
        let (height, slopes) = nudged(channels);
        let weights_of = |channel| {
            let fall = |(before, after): (&Block, Block)| block!(row => (before[row] - after[row]) / NUDGE);
            slopes.iter().zip(nudged(channel).1).map(fall).collect()
        };
        Derivatives {
            height: height.total(),
            weights: (0..channels).map(weights_of).collect(),
            slopes,
        }
    }

    /// Each parameter's channel, and what multiplies it there.
    pub fn channels<'b>(&self, rows: &'b Rows) -> Vec<(usize, &'b Block)> {
        let predictors = self.family.predictors();
        let of_predictor = |channel| rows.columns.iter().map(move |column| (channel, column));
        let scales = (0..self.family.scales()).map(|scale| (predictors + scale, &ONES));
        (0..predictors)
            .flat_map(of_predictor)
            .chain(scales)
            .collect()
    }

    pub fn expand(&self, parameters: &[f64], run: &Run) -> Result<Expansion> {
        let size = self.dimension();
        let parts = in_parts(self.design, run, |blocks| {
            let (mut height, mut gradient) = (0.0, vec![Sum::default(); size]);
            let mut information = Products::new(size);
            for index in blocks {
                run.check()?;
                let rows = self.design.block(index);
                let (found, channels) = (self.derivatives(&rows, parameters), self.channels(&rows));
                height += found.height;
                vectorised!(
                    for (sum, (channel, column)) in gradient.iter_mut().zip(&channels) {
                        sum.add_products(&found.slopes[*channel], column);
                    }
                );
                information.add(&channels, &found.weights);
            }
            let gradient = DVector::from_iterator(size, gradient.into_iter().map(Sum::total));
            Ok((height, gradient, information.total()))
        })?;
        Ok(Expansion {
            height: parts.iter().map(|part| part.0).sum(),
            gradient: parts.iter().map(|part| &part.1).sum(),
            information: parts.iter().map(|part| &part.2).sum(),
        })
    }
}

/// Runs `task` on ranges of a design's blocks in parallel. They do not depend on the cores.
pub(super) fn in_parts<T: Send>(
    design: &Design,
    run: &Run,
    task: impl Fn(Range<usize>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let blocks = design.blocks();
    let parts = (blocks / 256).clamp(1, 16);
    run.map(parts, |part| {
        task(part * blocks / parts..(part + 1) * blocks / parts)
    })
}

/// Cross products of columns, each pair weighted according to their two channels.
pub(super) struct Products {
    size: usize,
    sums: Vec<Sum>,
}

impl Products {
    pub fn new(size: usize) -> Self {
        let sums = vec![Sum::default(); size * size];
        Self { size, sums }
    }

    /// `columns` are in the order of their channels.
    pub fn add(&mut self, columns: &[(usize, &Block)], weights: &[Vec<Block>]) {
        for (position, &(channel, column)) in columns.iter().enumerate() {
            let mut sums = self.sums[position * self.size..].iter_mut();
            for alike in columns[..=position].chunk_by(|left, right| left.0 == right.0) {
                let weight = &weights[channel][alike[0].0];
                let weighted = block!(row => weight[row] * column[row]);
                vectorised!(for ((_, other), sum) in alike.iter().zip(&mut sums) {
                    sum.add_products(&weighted, other);
                });
            }
        }
    }

    pub fn total(&self) -> DMatrix<f64> {
        let size = self.size;
        DMatrix::from_fn(size, size, |row, column| {
            self.sums[row.max(column) * size + row.min(column)].total()
        })
    }
}
