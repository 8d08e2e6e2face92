//! The distribution of a model's errors, learned from its residuals: the spread and the shape of a
//! Gaussian model's, for `Shaped`, and the overdispersion of a Poisson model's.

use nalgebra::{DMatrix, DVector};

use super::calibration::{leverages, Sandwich};
use super::design::{cross_products, Rows};
use super::expansion::Likelihood;
use super::families::shaped::{share_below, SLICES};
use super::families::{Conditional, Family, Growth, Matching, Shaped, MOST_PREDICTORS};
use super::glm::predict;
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
/// Errors that are less skewed than this give no hint of an edge.
const LEAST_SKEW: f64 = 0.3;

pub struct Errors {
    pub growth: Growth,
    pub matchings: Vec<Matching>,
    /// The log spread's intercept and its slopes on the exposure's columns; then the mean error in
    /// each slice, in the reference arm and in the exposed one.
    pub estimate: DVector<f64>,
    /// Draws of the same, which go with those of the coefficients.
    pub draws: Option<DMatrix<f64>>,
}

/// Each row's fitted mean, its residual and its arm, with the exposure's columns.
struct Residuals {
    means: Vec<f64>,
    values: Vec<f64>,
    arms: Vec<usize>,
    exposure: Vec<Vec<f64>>,
}

fn fitted_means(rows: &Rows, likelihood: Likelihood, sandwich: &Sandwich) -> Block {
    let mut predictors = [ZEROS; MOST_PREDICTORS];
    let coefficients = &sandwich.centre.as_slice()[..likelihood.coefficients()];
    predict(rows, coefficients, &mut predictors);
    predictors[0]
}

impl Residuals {
    fn new(likelihood: Likelihood, sandwich: &Sandwich, exposure: &[usize]) -> Self {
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
    fn growth(&self, responses: &[f64]) -> Option<Growth> {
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

/// One arm's standardised errors, cut into slices.
struct Slices {
    count: f64,
    centre: f64,
    /// The errors at the ends of the slices.
    bounds: [f64; SLICES + 1],
    means: [f64; SLICES],
}

impl Slices {
    fn new(mut errors: Vec<f64>) -> Self {
        errors.sort_unstable_by(f64::total_cmp);
        let count = errors.len() as f64;
        let centre = errors.iter().sum::<f64>() / count;
        let ranks: [f64; SLICES + 1] = std::array::from_fn(|slice| count * share_below(slice));
        let mean = |slice: usize| {
            let (from, to) = (ranks[slice], ranks[slice + 1]);
            let part =
                |rank: usize| (to.min(rank as f64 + 1.0) - from.max(rank as f64)) * errors[rank];
            (from as usize..to.ceil() as usize).map(part).sum::<f64>() / (to - from) - centre
        };
        Self {
            bounds: ranks.map(|rank| errors[(rank as usize).min(errors.len() - 1)]),
            means: std::array::from_fn(mean),
            count,
            centre,
        }
    }

    fn uncentred(&self) -> [f64; SLICES] {
        self.means.map(|mean| mean + self.centre)
    }
}

/// The spread and the shape, with what is needed to say how each row moves them.
struct Shape {
    residuals: Residuals,
    growth: Growth,
    /// Rows by the intercept, the exposure's columns and the log distance from the edge.
    columns: DMatrix<f64>,
    coefficients: DVector<f64>,
    inverse: DMatrix<f64>,
    errors: Vec<f64>,
    arms: Vec<Slices>,
}

impl Shape {
    fn new(residuals: Residuals, responses: &[f64]) -> Result<Self> {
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

    fn slopes(&self) -> usize {
        self.residuals.exposure.len()
    }

    /// Where there are two arms, their own slices carry the uncertainty of the spread.
    fn uncertain_slopes(&self) -> usize {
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

    fn estimate(&self) -> DVector<f64> {
        let spread = self.coefficients.iter().take(1 + self.slopes());
        let slices = self.arms.iter().cycle().take(2).flat_map(|arm| &arm.means);
        DVector::from_vec(spread.chain(slices).copied().collect())
    }

    /// Each arm's rows are simulated at evenly spread scores, and set beside their `responses`.
    fn matchings(&self, responses: &[f64]) -> Vec<Matching> {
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
            Matching {
                simulated: Slices::new((0..blocks).flat_map(simulate).collect()).uncentred(),
                observed: Slices::new(rows.iter().map(|&row| responses[row]).collect()).uncentred(),
            }
        };
        let found: Vec<Matching> = self.arms.iter().enumerate().map(matching).collect();
        found.into_iter().cycle().take(2).collect()
    }

    /// Normal deviations of what `influences` lists, jointly with the parameters' `white` ones.
    fn deviations(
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

/// The calibrated draws of a model's parameters, as `Sandwich::stretch` made them.
pub(super) struct Stretched<'a> {
    pub white: &'a DMatrix<f64>,
    pub widenings: &'a [f64],
}

/// The errors of a Gaussian model whose design flags the exposed arm, if there are two arms. The
/// spread follows the columns in `exposure`. There are draws if `stretched` is given.
pub(super) fn shaped_errors(
    likelihood: Likelihood,
    sandwich: &Sandwich,
    exposure: &[usize],
    stretched: Option<Stretched>,
    rng: &mut Stream,
    run: &Run,
) -> Result<Errors> {
    let residuals = Residuals::new(likelihood, sandwich, exposure);
    let shape = Shape::new(residuals, &likelihood.design.response)?;
    let estimate = shape.estimate();
    let draws_for = |Stretched { white, widenings }| {
        let deviations = shape.deviations(likelihood, sandwich, white, rng, run)?;
        let (slopes, uncertain) = (shape.slopes(), shape.uncertain_slopes());
        let source = |row: usize| match row.checked_sub(1 + slopes) {
            Some(slice) => Some(uncertain + slice % (SLICES * shape.arms.len())),
            None => row.checked_sub(1).filter(|&slope| slope < uncertain),
        };
        Ok(DMatrix::from_fn(
            estimate.len(),
            white.ncols(),
            |row, draw| {
                estimate[row]
                    + source(row).map_or(0.0, |own| widenings[draw] * deviations[(own, draw)])
            },
        ))
    };
    Ok(Errors {
        growth: shape.growth,
        matchings: shape.matchings(&likelihood.design.response),
        draws: stretched.map(draws_for).transpose()?,
        estimate,
    })
}

/// Draws of the negative binomial's scale that has a Poisson model's residual variance, if they
/// vary clearly more than that model allows.
pub(super) fn overdispersion(
    likelihood: Likelihood,
    sandwich: &Sandwich,
    draws: usize,
    rng: &mut Stream,
    run: &Run,
) -> Result<Option<Vec<f64>>> {
    let products = cross_products(likelihood.design.blocks(), 3, run, |index| {
        let rows = likelihood.design.block(index);
        let (means, value) = (
            fitted_means(&rows, likelihood, sandwich).map(exp),
            rows.observed.value,
        );
        // Each row's estimate of the dispersion, weighted by its mean.
        let excess = block!(row => ((value[row] - means[row]).powi(2) - value[row]) / means[row]);
        (vec![rows.present, means, excess], rows.present)
    })?;
    let dispersion = products[(0, 2)] / products[(0, 1)];
    let squares = products[(2, 2)] - 2.0 * dispersion * products[(1, 2)]
        + dispersion.powi(2) * products[(1, 1)];
    let error = squares.sqrt() / products[(0, 1)];
    let draw = |_| (dispersion + error * rng.normal()).max(0.0).sqrt();
    Ok((dispersion > 2.0 * error).then(|| (0..draws).map(draw).collect()))
}
