//! Which parts each of the three regressions has, and which predictors each part may use.

use super::coding::{Coding, EXPOSURE, MEDIATOR};
use super::scaling::{Term, Usage};
use crate::models::heterogeneous::{People, Response};
use crate::samplers::forest::soft::{knob, Basis, Design, Errors, Part, TermGroup};

/// The sum of the Dirichlet shapes for the axes that a forest splits on.
const SPLIT_CONCENTRATION: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub struct PartPrior {
    pub trees: usize,
    pub intercept_sd: f64,
    pub slope_sd: f64,
    pub forest_scale: f64,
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
    pub people: &'a People,
    pub coding: &'a Coding,
    pub usage: &'a [Usage],
}

impl Predictors<'_> {
    pub fn design(&self, response: Response, priors: &Priors) -> Design {
        let people = self.people;
        let exposure = self.coding.predictor_of(people, EXPOSURE);
        let mediator = self.coding.predictor_of(people, MEDIATOR);
        let covariates: Vec<usize> = (0..people.x.ncols()).collect();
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
            alpha: priors.alpha,
            beta: priors.beta,
        }
    }

    /// The slopes of the `derived` predictors are never shrunk to zero. Confounding lies along them,
    /// so that shrinking them would bias the effects (Hahn, Murray and Carvalho 2020).
    fn part(&self, basis: Basis, prior: PartPrior, measured: &[usize], derived: &[usize]) -> Part {
        let varying = |predictors: &[usize]| -> Vec<usize> {
            let varies = |predictor: &usize| self.usage[*predictor].distinct > 1;
            predictors.iter().copied().filter(varies).collect()
        };
        let (measured, derived) = (varying(measured), varying(derived));
        let terms = |predictors: &[usize], term: Term, suits: fn(&Usage) -> bool| -> Vec<usize> {
            let suitable = predictors
                .iter()
                .filter(|&&predictor| suits(&self.usage[predictor]));
            suitable.map(|&predictor| term.of(predictor)).collect()
        };
        let sparse = |terms: Vec<usize>, rarity: f64| TermGroup {
            shapes: [
                rarity * terms.len().max(1) as f64,
                knob("S1", 0.3),
                knob("S2", 0.4),
                knob("S3", 0.3),
            ],
            terms,
        };
        let straight = terms(&measured, Term::Linear, |_| true);
        let bent = terms(&measured, Term::Axis, |usage| usage.is_bent);
        let mut groups = Vec::new();
        if let Basis::Product(_) = basis {
            let d = knob("DER", 0.0) as usize;
            groups = vec![
                sparse([straight, bent].concat(), knob("RL", 0.5)),
                sparse(
                    terms(&measured, Term::Square, |usage| usage.distinct > 2),
                    knob("RQ", 1.5),
                ),
                TermGroup {
                    terms: terms(&derived, Term::Linear, |_| true),
                    shapes: [
                        [0.0, 0.0, 1.0, 1.0],
                        [1.0, 0.3, 0.4, 0.3],
                        [0.0, 1.0, 1.0, 1.0],
                        [0.0, 0.0, 0.0, 1.0],
                    ][d],
                },
            ];
        }
        Part {
            basis,
            intercept_sd: prior.intercept_sd,
            slope_sd: prior.slope_sd,
            groups,
            trees: prior.trees,
            forest_scale: prior.forest_scale,
            split_shapes: self.split_shapes(&[measured, derived].concat()),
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
            .map(|shape| knob("SC", SPLIT_CONCENTRATION) * shape / total)
            .collect()
    }
}
