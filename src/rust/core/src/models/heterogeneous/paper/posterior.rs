//! The paper's model, bound to some people.

use std::ops::Range;

use super::model::{Added, Model, ADDED};
use super::nested::Nested;
use super::nodes::nodes;
use crate::models::chain::{Contrast, Summary, World};
use crate::models::heterogeneous::{Nodes, Posterior, Response, Sample, Variable};
use crate::samplers::forest::Bins;
use crate::{Error, Result, Run};

pub struct PaperPosterior {
    pub(super) model: Model,
    people: Sample,
    bins: Bins,
    propensity: Vec<f32>,
}

impl PaperPosterior {
    /// Works out the people's clever covariates.
    pub fn new(run: &Run, model: Model, people: Sample) -> Result<Self> {
        let (rows, covariates) = (people.rows(), people.x.width());
        let draws = model.outcome.trees.draws();
        let whole = [&model.exposure, &model.mediator, &model.outcome]
            .iter()
            .all(|forest| {
                let is_sound =
                    |sigma: &Vec<f64>| sigma.len() == draws && sigma.iter().all(|&sd| sd > 0.0);
                forest.trees.draws() == draws
                    && forest.centre.is_finite()
                    && forest.sigma.iter().all(is_sound)
            });
        Error::require(
            whole && model.cuts.len() == covariates + ADDED,
            "the stored model is damaged",
        )?;
        run.expect(3 * rows);

        let mut bins = Bins::new(rows);
        let push = |bins: &mut Bins, values: &[f64]| {
            bins.push(values, &model.cuts[bins.cut_counts().len()])
        };
        let or_zeros = |variable: &Variable| {
            let mut values = variable.values.clone();
            values.resize(rows, 0.0);
            values
        };
        (0..covariates).for_each(|column| push(&mut bins, people.column(column)));
        let propensity = model.exposure.posterior_means(run, &bins, None)?;
        push(&mut bins, &propensity);
        push(&mut bins, &or_zeros(&people.exposure));
        for is_exposed in [false, true] {
            let setting = Some((covariates + Added::Exposure as usize, is_exposed));
            let means = model.mediator.posterior_means(run, &bins, setting)?;
            push(&mut bins, &means);
        }
        push(&mut bins, &or_zeros(&people.mediator));

        let propensity = propensity.iter().map(|&score| score as f32).collect();
        Ok(Self {
            model,
            people,
            bins,
            propensity,
        })
    }

    /// The variables' numbers of cuts that each stored forest may use.
    pub fn visible_cuts(cut_counts: &[u8], response: Response) -> &[u8] {
        let hidden = match response {
            Response::Exposure => ADDED - Added::Propensity as usize,
            Response::Mediator => ADDED - Added::MediatorMeans as usize,
            Response::Outcome => 0,
        };
        &cut_counts[..cut_counts.len().saturating_sub(hidden)]
    }
}

impl Posterior for PaperPosterior {
    fn people(&self) -> &Sample {
        &self.people
    }

    fn draws(&self) -> usize {
        self.model.outcome.trees.draws()
    }

    fn nodes(&self, _run: &Run) -> Result<Nodes<'_>> {
        nodes(&self.model, &self.people, &self.bins)
    }

    fn own_effects(
        &self,
        worlds: &[World],
        contrasts: &[Contrast],
        probability: f64,
        run: &Run,
    ) -> Result<Option<Vec<Summary>>> {
        let nested = Nested {
            model: &self.model,
            sample: &self.people,
            bins: &self.bins,
        };
        nested
            .effects(worlds, contrasts, probability, run)
            .map(Some)
    }

    fn fitted(&self, response: Response, rows: Range<usize>, visit: &mut dyn FnMut(&[f32])) {
        match response {
            Response::Exposure => visit(&self.propensity[rows]),
            Response::Mediator => self.model.mediator.means(&self.bins, rows, None, visit),
            Response::Outcome => self.model.outcome.means(&self.bins, rows, None, visit),
        }
    }
}
