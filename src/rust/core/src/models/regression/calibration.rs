//! Makes a posterior as wide as its estimates really vary, whether or not the model's errors are
//! right. The draws are stretched about their mean until their covariance is the sandwich one,
//! which keeps their skew and their tails.

use nalgebra::{DMatrix, DVector};

use super::design::Rows;
use super::expansion::{in_parts, Derivatives, Likelihood, Products};
use super::families::Support;
use super::prior::Prior;
use crate::numerics::block::{block, combine, Block, Sum, ZEROS};
use crate::numerics::linear::{inverse_root, power_within};
use crate::numerics::random::{Draw, Stream};
use crate::numerics::simd::vectorised;
use crate::{Result, Run};

/// The least share of the model's own variance that a family with a fixed spread keeps. Its scores
/// vanish in a category without events, where the uncertainty does not.
const LEAST_SHARE: f64 = 0.9;
/// One extreme row would otherwise give tails that have no variance.
const FEWEST_DEGREES: f64 = 5.0;

/// How a model's estimates vary from sample to sample.
pub(super) struct Sandwich {
    /// The posterior mean, with the scales as logs.
    pub centre: DVector<f64>,
    /// Times its transpose, the model's own covariance. It is upper triangular.
    pub root: DMatrix<f64>,
    /// The covariance of the scores, in the coordinates that `root` takes to the parameters.
    pub meat: DMatrix<f64>,
    /// The degrees of freedom that a few influential rows leave to the variance of a cause.
    degrees: f64,
}

/// One row of `draws` for each parameter, with the scales as logs.
fn unconstrained(likelihood: Likelihood, draws: &DMatrix<f64>) -> DMatrix<f64> {
    let mut values = draws.rows(0, likelihood.dimension()).into_owned();
    let mut scales = values.rows_range_mut(likelihood.coefficients()..);
    scales.apply(|scale| *scale = scale.ln());
    values
}

/// Each row's leverage on each channel: the share of its fitted value that is its own doing.
pub(super) fn leverages(
    likelihood: Likelihood,
    root: &DMatrix<f64>,
    rows: &Rows,
    found: &Derivatives,
) -> Vec<Block> {
    let mut leverages = vec![ZEROS; found.slopes.len()];
    for (channel, leverage) in leverages[..likelihood.family.predictors()]
        .iter_mut()
        .enumerate()
    {
        let (first, mut variance) = (channel * likelihood.width(), ZEROS);
        for axis in first..root.ncols() {
            let columns = &rows.columns[..likelihood.width().min(axis + 1 - first)];
            let loadings = &root.as_slice()[axis * root.nrows() + first..];
            let part = vectorised!(combine(&ZEROS, columns, |column| loadings[column]));
            variance = block!(row => variance[row] + part[row] * part[row]);
        }
        let weight = &found.weights[channel][channel];
        *leverage = block!(row => (weight[row] * variance[row]).clamp(0.0, 1.0));
    }
    leverages
}

/// A fitted row's squared score is too small by its leverage. This is unbiased if the model is
/// right, and falls back on the model for a row that is fitted exactly.
fn score_products(found: &Derivatives, leverages: &[Block]) -> Vec<Vec<Block>> {
    let restore = |(slope, leverage): (&Block, &Block)| block!(row => slope[row] * (1.0 + leverage[row]).sqrt());
    let scores: Vec<Block> = found.slopes.iter().zip(leverages).map(restore).collect();
    let product = |left: usize, right: usize| {
        let weight = &found.weights[left][right];
        block!(row => {
            scores[left][row] * scores[right][row]
                + leverages[left][row] * leverages[right][row] * weight[row]
        })
    };
    let of_channel = |left| (0..=left).map(|right| product(left, right)).collect();
    (0..scores.len()).map(of_channel).collect()
}

impl Sandwich {
    /// `causes` are the columns of the exposure and the mediators.
    pub fn new(
        likelihood: Likelihood,
        prior: &Prior,
        draws: &DMatrix<f64>,
        causes: &[usize],
        run: &Run,
    ) -> Result<Self> {
        let draws = unconstrained(likelihood, draws);
        let (centre, size) = (draws.column_mean(), likelihood.dimension());
        let information = likelihood.expand(centre.as_slice(), run)?.information;
        let mut precision = prior.coefficients.normal_part().0.resize(size, size, 0.0);
        // A scale near zero has a flat likelihood, and its prior is what holds it.
        for scale in likelihood.coefficients()..size {
            let held = draws.row(scale).variance().max(1e-12).recip();
            precision[(scale, scale)] = (held - information[(scale, scale)]).max(0.0);
        }
        let root = inverse_root(&information + &precision)?;
        let (scores, degrees) = sum_scores(likelihood, &centre, &root, causes, run)?;
        // A shrunk term's prior was set against the variance that its score really has.
        let excess = |index: usize| {
            let ratio = scores[(index, index)] / information[(index, index)].max(1e-12);
            if index < likelihood.coefficients() {
                ratio.max(1.0).sqrt()
            } else {
                1.0
            }
        };
        let prior_part = DMatrix::from_fn(size, size, |row, column| {
            precision[(row, column)] * excess(row) * excess(column)
        });
        let meat = root.tr_mul(&(scores + prior_part)) * &root;
        let (least, degrees) = match likelihood.family.support() {
            Support::Normal => (1e-6, degrees),
            Support::Levels(_) => (LEAST_SHARE, f64::INFINITY),
            _ => (LEAST_SHARE, degrees),
        };
        Ok(Self {
            centre,
            root,
            meat: power_within(&meat, 1.0, least),
            degrees,
        })
    }

    /// For each draw, what widens it for the sandwich being an estimate, as Student's t does.
    pub fn widenings(&self, draws: usize, rng: &mut Stream) -> Vec<f64> {
        let half = 0.5 * self.degrees.min(1e9);
        (0..draws)
            .map(|_| (half / rng.gamma(half)).sqrt())
            .collect()
    }

    /// Calibrates `draws` in place. Returns their deviations as standard normal variables.
    pub fn stretch(
        &self,
        likelihood: Likelihood,
        draws: &mut DMatrix<f64>,
        widenings: &[f64],
    ) -> DMatrix<f64> {
        let mut white = unconstrained(likelihood, draws);
        for mut draw in white.column_iter_mut() {
            draw -= &self.centre;
        }
        self.root.solve_upper_triangular_mut(&mut white);
        let deviations = &self.root * power_within(&self.meat, 0.5, 0.0) * &white;
        for (index, widening) in widenings.iter().enumerate() {
            for (row, centre) in self.centre.iter().enumerate() {
                let value = centre + widening * deviations[(row, index)];
                let is_scale = row >= likelihood.coefficients();
                draws[(row, index)] = if is_scale { value.exp() } else { value };
            }
        }
        white
    }
}

/// The cross products of the rows' scores, and Satterthwaite's degrees of freedom for the cause
/// that has the fewest. Rows that are not independent would be summed here, before the products.
fn sum_scores(
    likelihood: Likelihood,
    centre: &DVector<f64>,
    root: &DMatrix<f64>,
    causes: &[usize],
    run: &Run,
) -> Result<(DMatrix<f64>, f64)> {
    let covariances = root * root.select_rows(causes).transpose();
    let parts = in_parts(likelihood.design, run, |blocks| {
        let mut products = Products::new(likelihood.dimension());
        let mut powers = vec![[Sum::default(); 2]; causes.len()];
        for index in blocks {
            run.check()?;
            let rows = likelihood.design.block(index);
            let found = likelihood.derivatives(&rows, centre.as_slice());
            let weights = score_products(&found, &leverages(likelihood, root, &rows, &found));
            products.add(&likelihood.channels(&rows), &weights);
            for (covariance, [second, fourth]) in covariances.column_iter().zip(&mut powers) {
                let reach =
                    vectorised!(combine(&ZEROS, &rows.columns, |column| covariance[column]));
                let square = block!(row => weights[0][0][row] * reach[row] * reach[row]);
                second.add_products(&square, &rows.present);
                fourth.add_products(&square, &square);
            }
        }
        Ok((products.total(), powers))
    })?;
    let variation = |cause: usize| {
        let total =
            |power: usize| -> f64 { parts.iter().map(|part| part.1[cause][power].total()).sum() };
        // The model's own posterior has allowed for as much as equally influential normal rows give.
        total(1) / total(0).powi(2) - 3.0 / likelihood.design.rows as f64
    };
    let largest = (0..causes.len()).map(variation).fold(0.0, f64::max);
    let degrees = (2.0 / largest).max(FEWEST_DEGREES);
    Ok((parts.iter().map(|part| &part.0).sum(), degrees))
}
