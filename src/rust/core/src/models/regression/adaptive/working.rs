//! The plain model with the terms that are being tried, at the peak of its posterior.

use nalgebra::{DMatrix, DVector};

use super::shrinkage::{Belief, Evidence, Mixture, Site};
use crate::models::regression::expansion::Expansion;
use crate::models::regression::families::Support;
use crate::models::regression::fit::Regression;
use crate::numerics::linear::inverse_root;
use crate::{Result, Run};

/// A shrunk column.
pub(super) struct Term {
    pub candidate: usize,
    pub column: usize,
    pub prior: Mixture,
    /// These three have an element for each linear predictor.
    pub excess: Vec<f64>,
    pub sites: Vec<Site>,
    pub beliefs: Vec<Belief>,
}

pub(super) struct Working {
    pub regression: Regression,
    /// The columns that `regression.prior` is for. The added ones follow them.
    pub plain: usize,
    pub terms: Vec<Term>,
    /// With the scales as logs.
    pub parameters: DVector<f64>,
    /// The SD of a latent error. A Gaussian model uses that of its own.
    pub latent_sd: f64,
    pub prior_width: f64,
}

impl Working {
    fn width(&self) -> usize {
        self.regression.design.columns.len()
    }

    pub fn is_gaussian(&self) -> bool {
        self.regression.family.support() == Support::Normal
    }

    /// What the sizes of the shrinking prior are multiples of.
    pub fn unit(&self) -> f64 {
        let error_sd = if self.is_gaussian() {
            self.parameters[self.width()].exp()
        } else {
            self.latent_sd
        };
        self.prior_width * error_sd
    }

    /// Replaces the columns. `earlier` is the place that each had, if it is not new.
    pub fn set_columns(&mut self, columns: Vec<Vec<usize>>, earlier: &[Option<usize>]) {
        let coefficients = self.regression.likelihood().coefficients();
        let (values, scales) = self.parameters.as_slice().split_at(coefficients);
        let moved = values.chunks(self.width()).flat_map(|own| {
            earlier
                .iter()
                .map(|place| place.map_or(0.0, |place| own[place]))
        });
        self.parameters = DVector::from_vec(moved.chain(scales.iter().copied()).collect());
        self.regression.design.columns = columns;
    }

    /// The precision of all the priors, and that times their mean.
    fn prior(&self) -> (DMatrix<f64>, DVector<f64>) {
        let (size, width) = (self.parameters.len(), self.width());
        let (mut precision, mut shift) = (DMatrix::zeros(size, size), DVector::zeros(size));
        let (plain, plain_shift) = self.regression.prior.coefficients.normal_part();
        let place = |index: usize| index / self.plain * width + index % self.plain;
        for row in 0..plain.nrows() {
            shift[place(row)] = plain_shift[row];
            for column in 0..plain.ncols() {
                precision[(place(row), place(column))] = plain[(row, column)];
            }
        }
        for term in &self.terms {
            for (predictor, site) in term.sites.iter().enumerate() {
                let index = predictor * width + term.column;
                precision[(index, index)] += site.precision;
                shift[index] += site.precision * site.mean;
            }
        }
        // A weak prior keeps each log scale finite.
        for scale in self.regression.likelihood().coefficients()..size {
            precision[(scale, scale)] = 0.25;
        }
        (precision, shift)
    }

    /// The root of the covariance, and the mean, if the log likelihood were its `expansion`.
    fn solve(&self, expansion: &Expansion) -> Result<(DMatrix<f64>, DVector<f64>)> {
        let (precision, shift) = self.prior();
        let gradient = &expansion.gradient + shift - &precision * &self.parameters;
        let root = inverse_root(precision + &expansion.information)?;
        let mean = &self.parameters + &root * root.tr_mul(&gradient);
        Ok((root, mean))
    }

    /// Climbs to the peak by Newton's method, and gives the likelihood there.
    fn climb(&mut self, run: &Run) -> Result<Expansion> {
        let (precision, shift) = self.prior();
        let log_prior = |at: &DVector<f64>| shift.dot(at) - 0.5 * (&precision * at).dot(at);
        let expand = |regression: &Regression, at: &DVector<f64>| {
            regression.likelihood().expand(at.as_slice(), run)
        };
        let mut expansion = expand(&self.regression, &self.parameters)?;
        let mut step = self.solve(&expansion)?.1 - &self.parameters;
        for _ in 0..60 {
            if ((&precision + &expansion.information) * &step)
                .dot(&step)
                .abs()
                < 0.01
            {
                break;
            }
            let next = &self.parameters + &step;
            let there = expand(&self.regression, &next)?;
            if there.height + log_prior(&next) >= expansion.height + log_prior(&self.parameters) {
                (self.parameters, expansion) = (next, there);
                step = self.solve(&expansion)?.1 - &self.parameters;
            } else {
                step *= 0.5;
            }
        }
        Ok(expansion)
    }

    /// The same for a Gaussian model, from its cross `products`. The error variance allows for the
    /// effective number of coefficients.
    fn regress(&mut self, products: &DMatrix<f64>) -> Result<Expansion> {
        let width = self.width();
        let expand = |parameters: &DVector<f64>| {
            let weight = (-2.0 * parameters[width]).exp();
            let contrast = parameters.rows(0, width).into_owned().push(-1.0);
            let mut expansion = Expansion {
                height: 0.0,
                gradient: products * contrast * -weight,
                information: products * weight,
            };
            expansion.gradient[width] = 0.25 * parameters[width];
            expansion.information.fill_row(width, 0.0);
            expansion.information.fill_column(width, 0.0);
            expansion
        };
        for _ in 0..2 {
            let expansion = expand(&self.parameters);
            let (root, mean) = self.solve(&expansion)?;
            let used = (&expansion.information * &root).dot(&root);
            let contrast = mean.rows(0, width).into_owned().push(-1.0);
            let squares = (products * &contrast)
                .dot(&contrast)
                .max(1e-12 * products[(0, 0)]);
            self.parameters = mean;
            self.parameters[width] = 0.5 * (squares / (products[(0, 0)] - used).max(1.0)).ln();
        }
        Ok(expand(&self.parameters))
    }

    /// A Gaussian model's sampler could reach a distant site by taking the data for noise. That costs
    /// it the more, the more rows are spare and the fewer columns share the distance.
    fn farthest_site(&self) -> f64 {
        let rows = self.regression.design.rows;
        let spare = rows.saturating_sub(self.plain).max(2);
        if self.is_gaussian() {
            spare.pow(2) as f64 / (2 * rows) as f64
        } else {
            f64::INFINITY
        }
    }

    /// One sweep of expectation propagation, a term at a time so that correlated ones do not
    /// overshoot together. Returns the largest move, in standard errors.
    fn propagate(&mut self, expansion: &Expansion) -> Result<f64> {
        let (root, mut mean) = self.solve(expansion)?;
        let mut covariance = &root * root.transpose();
        let (width, unit, mut largest) = (self.width(), self.unit(), 0.0_f64);
        let farthest = self.farthest_site();
        for term in &mut self.terms {
            for (predictor, site) in term.sites.iter_mut().enumerate() {
                let index = predictor * width + term.column;
                let precision = covariance[(index, index)].recip();
                let variance = (precision - site.precision).max(1e-9 * precision).recip();
                let evidence = Evidence {
                    estimate: variance * (precision * mean[index] - site.precision * site.mean),
                    variance,
                    excess: term.excess[predictor],
                };
                let belief = evidence.belief(term.prior, unit);
                (*site, term.beliefs[predictor]) = (evidence.site(belief, farthest), belief);
                let step = belief.mean - mean[index];
                let narrowing = precision.recip() - (variance.recip() + site.precision).recip();
                let slopes = covariance.column(index) * precision;
                mean.axpy(step, &slopes, 1.0);
                covariance.ger(-narrowing, &slopes, &slopes, 1.0);
                largest = largest
                    .max(step.abs() / variance.sqrt())
                    .max(narrowing.abs() / variance);
            }
        }
        Ok(largest)
    }

    /// Settles the sites and the parameters together.
    pub fn fit(&mut self, run: &Run) -> Result<()> {
        let products = self
            .is_gaussian()
            .then(|| self.regression.design.grouped_products(false, run));
        let products = products.transpose()?;
        for round in 0..3 {
            let expansion = match &products {
                Some(products) => self.regress(&products[0])?,
                None => self.climb(run)?,
            };
            if round == 2 || self.terms.is_empty() {
                break;
            }
            for _ in 0..12 {
                run.check()?;
                if self.propagate(&expansion)? < 0.03 {
                    break;
                }
            }
        }
        Ok(())
    }
}
