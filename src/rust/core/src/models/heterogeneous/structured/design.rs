//! Which parts each of the three regressions has, and which predictors each part may use.

use super::coding::{Coding, EXPOSURE, MEDIATOR};
use super::scaling::{Term, Usage};
use super::score::Score;
use crate::models::heterogeneous::{Response, Sample};
use crate::samplers::forest::soft::{Basis, Design, Errors, Forms, Part, TermGroup};

/// The sum of the Dirichlet shapes for the axes that a forest splits on.
const SPLIT_CONCENTRATION: f64 = 1.2;
/// The prior shares of small, moderate and large slopes, among those that are not zero.
const SLOPE_SHARES: [f64; 3] = [0.1, 0.5, 0.4];
/// The prior odds against a linear term, for each candidate: about one is expected among any number.
const LINEAR_ODDS: f64 = 0.7;
const RIDGE_ODDS: f64 = 1.5;
/// The prior probability that a linear term acts as a step instead.
const STEP_CHANCE: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
pub struct PartPrior {
    pub trees: usize,
    pub splines: f64,
    pub offset_sd: f64,
    pub intercept_sd: f64,
    pub slope_sd: f64,
    pub forest_scale: f64,
    /// Like `LINEAR_ODDS`, for squares and for products.
    pub square_odds: f64,
    pub product_odds: f64,
}

/// One regression's priors. It uses the parts that it has.
#[derive(Debug, Clone)]
pub struct Priors {
    pub baseline: PartPrior,
    pub exposure: PartPrior,
    pub mediator: PartPrior,
    pub interaction: PartPrior,
    pub curves: PartPrior,
    pub alpha: f64,
    pub beta: f64,
    /// The shape and the scale of the inverse-gamma prior on the error variance.
    pub variance: [f64; 2],
}

/// The predictors that exist so far.
pub struct Predictors<'a> {
    pub people: &'a Sample,
    pub coding: &'a Coding,
    pub usage: &'a [Usage],
    pub score: &'a Score,
}

impl Predictors<'_> {
    pub fn design(&self, response: Response, priors: &Priors) -> Design {
        let people = self.people;
        let exposure = self.coding.predictor_of(people, EXPOSURE);
        let mediator = self.coding.predictor_of(people, MEDIATOR);
        let covariates: Vec<usize> = (0..people.x.width()).collect();
        // With the indicators of the exposure's other levels.
        let moderators: Vec<usize> = (0..exposure).collect();
        let derived: Vec<usize> = (mediator + 1..self.usage.len()).collect();
        let product = |inputs: &[usize]| Basis::Product(inputs.to_vec());

        let mut parts = Vec::new();
        let mut noise_axes = covariates.clone();
        if response == Response::Exposure {
            parts.push(self.part(product(&[]), priors.baseline, &covariates, &[]));
        } else {
            parts.push(self.part(product(&[]), priors.baseline, &moderators, &derived));
            parts.push(self.part(product(&[EXPOSURE]), priors.exposure, &covariates, &[]));
            if people.exposure.levels == 0 {
                parts.push(self.part(Basis::Curves(EXPOSURE), priors.curves, &covariates, &[]));
            }
            noise_axes = [&moderators[..], &[exposure; 2], &derived].concat();
        }
        if response == Response::Outcome {
            let both = product(&[EXPOSURE, MEDIATOR]);
            parts.push(self.part(product(&[MEDIATOR]), priors.mediator, &moderators, &[]));
            parts.push(self.part(both, priors.interaction, &covariates, &[]));
            if !people.mediator.is_binary() {
                let axes = [&moderators[..], &[exposure]].concat();
                parts.push(self.part(Basis::Curves(MEDIATOR), priors.curves, &axes, &[]));
            }
            noise_axes.push(mediator);
        }
        parts[0].groups.push(TermGroup {
            forms: Forms::Ridges(self.score.weights.clone()),
            ..sparse(RIDGE_ODDS, self.score.terms.clone())
        });
        let errors = if people.response(response).levels > 0 {
            Errors::Probit
        } else {
            Errors::Continuous {
                variance_prior: priors.variance,
                axes: noise_axes,
                df: f64::INFINITY,
            }
        };
        let cut_count = |usage: &Usage| match usage.distinct {
            1 => 0,
            2 => 1,
            _ => u8::MAX,
        };
        Design {
            parts,
            errors,
            cut_counts: self.usage.iter().map(cut_count).collect(),
            spline_terms: (0..self.usage.len())
                .map(|axis| Term::Linear.of(axis))
                .collect(),
            least_support: 0.0,
            alpha: priors.alpha,
            beta: priors.beta,
        }
    }

    /// Confounding lies along the `derived` predictors, so each is as likely as not to have a slope
    /// however many covariates there are, and trees and splines may use the first two, the propensity
    /// score (Hahn, Murray and Carvalho 2020) and the expected mediator.
    fn part(&self, basis: Basis, prior: PartPrior, measured: &[usize], derived: &[usize]) -> Part {
        let terms = |predictors: &[usize], term: Term, suits: fn(&Usage) -> bool| -> Vec<usize> {
            let suitable = predictors
                .iter()
                .filter(|&&predictor| suits(&self.usage[predictor]));
            suitable.map(|&predictor| term.of(predictor)).collect()
        };
        let varies = |usage: &Usage| usage.distinct > 1;
        let straight = terms(measured, Term::Linear, varies);
        let bent = terms(measured, Term::Axis, |usage| usage.is_bent);
        let mut factors = bounded_terms(self.usage, measured);
        if factors.len() < 2 {
            factors.clear();
        }
        let groups = match basis {
            Basis::Curves(_) => Vec::new(),
            Basis::Product(_) => vec![
                TermGroup {
                    forms: Forms::Steps(STEP_CHANCE),
                    ..sparse(LINEAR_ODDS, [straight, bent].concat())
                },
                sparse(
                    prior.square_odds,
                    terms(measured, Term::Square, |usage| usage.distinct > 2),
                ),
                TermGroup {
                    forms: Forms::Products,
                    ..sparse(prior.product_odds, factors)
                },
                group(1.0, terms(derived, Term::Linear, varies)),
            ],
        };
        let axes = measured.iter().chain(derived.iter().take(2)).copied();
        let axes: Vec<usize> = axes.filter(|&axis| varies(&self.usage[axis])).collect();
        Part {
            splines: prior.splines,
            basis,
            offset_sd: prior.offset_sd,
            intercept_sd: prior.intercept_sd,
            slope_sd: prior.slope_sd,
            groups,
            trees: prior.trees,
            forest_scale: prior.forest_scale,
            split_shapes: self.split_shapes(&axes),
        }
    }

    /// A factor's columns together are as likely to be split on as any other covariate.
    fn split_shapes(&self, axes: &[usize]) -> Vec<f64> {
        let covariates = &self.people.covariate;
        let mut shapes = vec![0.0; self.usage.len()];
        for &axis in axes {
            let siblings = |own: &usize| covariates.iter().filter(|&other| other == own).count();
            shapes[axis] = 1.0 / covariates.get(axis).map_or(1, siblings) as f64;
        }
        let total = shapes.iter().sum::<f64>().max(1.0);
        shapes
            .iter()
            .map(|shape| SPLIT_CONCENTRATION * shape / total)
            .collect()
    }
}

/// A term for each predictor that varies. It stops short of outliers, which a product would magnify.
pub fn bounded_terms(usage: &[Usage], predictors: &[usize]) -> Vec<usize> {
    let term = |&predictor: &usize| match usage[predictor].distinct {
        1 => None,
        2 => Some(Term::Linear.of(predictor)),
        _ => Some(Term::Axis.of(predictor)),
    };
    predictors.iter().filter_map(term).collect()
}

/// Lines, with these prior odds against each.
fn group(odds: f64, terms: Vec<usize>) -> TermGroup {
    let [small, moderate, large] = SLOPE_SHARES;
    TermGroup {
        terms,
        shapes: [odds, small, moderate, large],
        forms: Forms::Lines,
    }
}

/// The odds grow with the number of terms.
fn sparse(odds: f64, terms: Vec<usize>) -> TermGroup {
    group(odds * terms.len() as f64, terms)
}
