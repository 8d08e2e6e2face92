//! The spread and the shape of a Gaussian model's errors, and how they vary from sample to sample.

use nalgebra::{DMatrix, DVector};

use super::residuals::Residuals;
use super::slices::Slices;
use crate::models::regression::calibration::Sandwich;
use crate::models::regression::design::cross_products;
use crate::models::regression::expansion::Likelihood;
use crate::models::regression::families::shaped::{share_below, SLICES};
use crate::models::regression::families::{Conditional, Family, Growth, Matching, Shaped};
use crate::numerics::block::{block, combine, load, Block, WIDTH, ZEROS};
use crate::numerics::linear::power_within;
use crate::numerics::random::{Draw, Stream};
use crate::numerics::special::{exp, normal_quantile};
use crate::{Error, Result, Run};

/// The prior SD of a slope of the log spread, per unit of its column.
const SPREAD_PRIOR: f64 = 0.5;
/// The variance of a normal error's size, over its squared mean.
const SIZE_VARIANCE: f64 = 0.571;
/// No residual counts for more than this many usual ones, so that the spread is that of the bulk.
const LARGEST_SIZE: f64 = 3.5;

/// The log-linear regression of the residuals' sizes on `columns`, the first of which is constant and
/// the last the log distance from the edge: its coefficients, and the inverse of its information.
fn regress_sizes(sizes: &[f64], columns: &DMatrix<f64>) -> Result<(DVector<f64>, DMatrix<f64>)> {
    let ridge = DVector::from_fn(columns.ncols(), |column, _| {
        f64::from(column > 0) * SIZE_VARIANCE / SPREAD_PRIOR.powi(2)
    });
    let inverse = (columns.tr_mul(columns) + DMatrix::from_diagonal(&ridge)).try_inverse();
    let inverse = inverse.ok_or_else(|| Error::Numerical("the errors have no spread".into()))?;
    let (mut coefficients, last) = (DVector::<f64>::zeros(columns.ncols()), columns.ncols() - 1);
    coefficients[0] = (sizes.iter().sum::<f64>() / sizes.len() as f64).ln();
    for _ in 0..50 {
        let mut surprises = columns * &coefficients;
        for (surprise, size) in surprises.iter_mut().zip(sizes) {
            *surprise = (size * exp(-*surprise)).min(LARGEST_SIZE) - 1.0;
        }
        let gradient = columns.tr_mul(&surprises) - ridge.component_mul(&coefficients);
        let mut step = &inverse * gradient;
        // The nearest step that keeps the power between none and proportional to the distance.
        let excess = step[last] - step[last].clamp(-coefficients[last], 1.0 - coefficients[last]);
        step -= inverse.column(last) * (excess / inverse[(last, last)]);
        coefficients += &step / step.amax().max(1.0);
        if step.amax() < 1e-3 {
            break;
        }
    }
    Ok((coefficients, inverse))
}

/// The spread and the shape, with what is needed to say how each row moves them.
pub(super) struct Shape {
    residuals: Residuals,
    pub growth: Growth,
    /// Rows by the intercept, the exposure's columns and the log distance from the edge.
    columns: DMatrix<f64>,
    coefficients: DVector<f64>,
    inverse: DMatrix<f64>,
    errors: Vec<f64>,
    pub arms: Vec<Slices>,
}

impl Shape {
    pub fn new(residuals: Residuals, responses: &[f64]) -> Result<Self> {
        let (found, last) = (residuals.growth(responses), residuals.exposure.len() + 1);
        let entry = |row: usize, column: usize| match column {
            0 => 1.0,
            _ if column < last => residuals.exposure[column - 1][row],
            _ => found.map_or(0.0, |growth| growth.log_distance(residuals.means[row])),
        };
        let columns = DMatrix::from_fn(responses.len(), last + 1, entry);
        let sizes: Vec<f64> = residuals.values.iter().map(|value| value.abs()).collect();
        let (mut coefficients, inverse) = regress_sizes(&sizes, &columns)?;
        let log_spreads = &columns * &coefficients;
        let standardise = |(value, log): (&f64, &f64)| value * exp(-log);
        let mut errors: Vec<f64> = residuals
            .values
            .iter()
            .zip(&log_spreads)
            .map(standardise)
            .collect();
        let sd = (errors.iter().map(|x| x * x).sum::<f64>() / errors.len() as f64).sqrt();
        errors.iter_mut().for_each(|error| *error /= sd);
        coefficients[0] += sd.ln();
        let in_arm = |arm| {
            let own = errors
                .iter()
                .zip(&residuals.arms)
                .filter(|pair| *pair.1 == arm);
            Slices::new(own.map(|pair| *pair.0).collect())
        };
        let arms = (0..=residuals.arms.iter().copied().max().unwrap_or(0))
            .map(in_arm)
            .collect();
        let none = Growth {
            edge: 0.0,
            usual: 1.0,
            power: 0.0,
        };
        let growth = Growth {
            power: coefficients[last],
            ..found.unwrap_or(none)
        };
        Ok(Self {
            residuals,
            growth,
            columns,
            coefficients,
            inverse,
            errors,
            arms,
        })
    }

    pub fn slopes(&self) -> usize {
        self.residuals.exposure.len()
    }

    /// Where there are two arms, their own slices carry the uncertainty of the spread.
    pub fn uncertain_slopes(&self) -> usize {
        if self.arms.len() == 1 {
            self.slopes()
        } else {
            0
        }
    }

    /// How each row of a block moves the uncertain slopes, and then the slices of each arm.
    fn influences(&self, index: usize, mean_size: f64) -> Vec<Block> {
        let (errors, rows) = (load(&self.errors, index), self.errors.len());
        let column = |column: usize| load(&self.columns.as_slice()[column * rows..][..rows], index);
        let mut influences = Vec::new();
        for slope in 1..=self.uncertain_slopes() {
            let columns: Vec<Block> = (0..self.columns.ncols()).map(column).collect();
            let reach = combine(&ZEROS, &columns, |other| self.inverse[(slope, other)]);
            influences.push(block!(row => reach[row] * ((errors[row].abs() / mean_size).min(LARGEST_SIZE) - 1.0)));
        }
        // A row that raises the mean has already raised a spread that grows with it.
        let residuals = load(&self.residuals.values, index);
        let distances = column(self.slopes() + 1);
        let Growth { usual, power, .. } = self.growth;
        let grown = block!(row => power * residuals[row] * exp(-distances[row]) / usual);
        for (arm, slices) in self.arms.iter().enumerate() {
            let in_arm =
                |row: usize| self.residuals.arms[(index * WIDTH + row).min(rows - 1)] == arm;
            let share: Block = std::array::from_fn(|row| f64::from(in_arm(row)) / slices.count);
            for (slice, &mean) in slices.means.iter().enumerate() {
                let [low, high] = [slices.bounds[slice], slices.bounds[slice + 1]];
                let (below, above) = (share_below(slice), 1.0 - share_below(slice + 1));
                let chance = 1.0 - below - above;
                let usual = below * low + above * high + chance * (mean + slices.centre);
                influences.push(block!(row => {
                    let own = (errors[row].max(low).min(high) - usual) / chance;
                    share[row] * (own - (errors[row] - slices.centre) - mean * grown[row])
                }));
            }
        }
        influences
    }

    pub fn estimate(&self) -> DVector<f64> {
        let spread = self.coefficients.iter().take(1 + self.slopes());
        let slices = self.arms.iter().cycle().take(2).flat_map(|arm| &arm.means);
        DVector::from_vec(spread.chain(slices).copied().collect())
    }

    /// Each arm's rows are simulated at evenly spread scores, and set beside their `responses`.
    pub fn matchings(&self, responses: &[f64]) -> Vec<Matching> {
        const BLOCKS: usize = 256;
        let family = Shaped::new(self.growth, &[]);
        let width = 1 + self.slopes();
        let log_spreads = self.columns.columns(0, width) * self.coefficients.rows(0, width);
        let matching = |(arm, slices): (usize, &Slices)| {
            let rows: Vec<usize> = (0..responses.len())
                .filter(|&row| self.residuals.arms[row] == arm)
                .collect();
            let blocks = BLOCKS.max(rows.len().div_ceil(WIDTH));
            let simulate = |block: usize| {
                let point = |lane: usize| block * WIDTH + lane;
                let at = |values: &[f64]| {
                    std::array::from_fn(|lane| {
                        values[rows[point(lane) * rows.len() / (blocks * WIDTH)]]
                    })
                };
                let predictors = [at(&self.residuals.means), at(log_spreads.as_slice())];
                let rank = |lane| ((point(lane) as f64 + 0.5) * std::f64::consts::SQRT_2).fract();
                let scores = std::array::from_fn(|lane| normal_quantile(rank(lane)));
                family.quantile(
                    Conditional::new(&predictors, &slices.means, &ZEROS),
                    &scores,
                )
            };
            // Where a prior holds the arm's mean away from the data, the matching must not move it back.
            let residual = |&row: &usize| responses[row] - self.residuals.means[row];
            let gap = rows.iter().map(residual).sum::<f64>() / rows.len() as f64;
            let simulated = Slices::new((0..blocks).flat_map(simulate).collect()).uncentred();
            Matching {
                simulated: simulated.map(|value| value + gap),
                observed: Slices::new(rows.iter().map(|&row| responses[row]).collect()).uncentred(),
            }
        };
        let found: Vec<Matching> = self.arms.iter().enumerate().map(matching).collect();
        found.into_iter().cycle().take(2).collect()
    }

    /// Normal deviations of what `influences` lists, jointly with the parameters' `white` ones.
    pub fn deviations(
        &self,
        likelihood: Likelihood,
        sandwich: &Sandwich,
        white: &DMatrix<f64>,
        rng: &mut Stream,
        run: &Run,
    ) -> Result<DMatrix<f64>> {
        let size = likelihood.dimension();
        let count = self.uncertain_slopes() + SLICES * self.arms.len();
        let mean_size = self.errors.iter().map(|x| x.abs()).sum::<f64>() / self.errors.len() as f64;
        let products = cross_products(likelihood.design.blocks(), size + count, run, |index| {
            let rows = likelihood.design.block(index);
            let slopes = likelihood
                .derivatives(&rows, sandwich.centre.as_slice())
                .slopes;
            let score = |(channel, column): (usize, &Block)| block!(row => slopes[channel][row] * column[row]);
            let scores = likelihood.channels(&rows).into_iter().map(score);
            (
                scores.chain(self.influences(index, mean_size)).collect(),
                rows.present,
            )
        })?;
        let shared = products.view((size, 0), (count, size))
            * &sandwich.root
            * power_within(&sandwich.meat, -0.5, 1e-6);
        let rest = products.view((size, size), (count, count)) - &shared * shared.transpose();
        let noise = DMatrix::from_fn(count, white.ncols(), |_, _| rng.normal());
        Ok(shared * white + power_within(&rest, 0.5, 0.0) * noise)
    }
}
