//! The paper's model, bound to some people.

use std::ops::Range;

use super::forest::{normal_cdf, Block, Setting};
use super::steps::Steps;
use super::{nested, Added, Model, ADDED};
use crate::models::heterogeneous::{People, Posterior, Request, Response, Summary, Variable};
use crate::numerics::simd::vectorised;
use crate::samplers::forest::hard::{Masks, BLOCK};
use crate::samplers::forest::Bins;
use crate::{Error, Result, Run};

pub struct PaperPosterior {
    pub(super) model: Model,
    people: People,
    bins: Bins,
    propensity: Vec<f32>,
    /// The mediator's cut points on the scale of its linear predictor.
    pub(super) thresholds: Vec<f32>,
}

/// One draw for a block of people.
pub(super) struct BlockDraw<'a> {
    /// The mediator's linear predictor in each arm.
    pub mediator: [Block; 2],
    pub error_sd: f32,
    pub outcome: &'a Steps,
}

impl PaperPosterior {
    /// Works out the people's clever covariates.
    pub fn new(run: &Run, model: Model, people: People) -> Result<Self> {
        let (rows, covariates) = (people.rows(), people.x.ncols());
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

        let points = model.cuts[covariates + Added::Mediator as usize].points();
        let threshold = |&point: &f64| {
            if model.mediator.sigma.is_some() {
                point as f32
            } else {
                0.0
            }
        };
        let thresholds = points.iter().map(threshold).collect();
        let propensity = propensity.iter().map(|&score| score as f32).collect();
        Ok(Self {
            model,
            people,
            bins,
            propensity,
            thresholds,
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

    #[inline(always)]
    pub(super) fn each_draw(&self, rows: Range<usize>, mut visit: impl FnMut(&BlockDraw)) {
        let column = |added: Added| self.people.x.ncols() + added as usize;
        let arms: [Setting; 2] =
            [0, 1].map(|arm| Some((column(Added::Exposure), self.people.arms[arm][0] == 1.0)));
        let (masks, mut steps) = (Masks::new(&self.bins, rows), Steps::new());
        let Model {
            mediator, outcome, ..
        } = &self.model;
        for draw in 0..self.draws() {
            steps.build(outcome, draw, &masks, arms, column(Added::Mediator));
            visit(&BlockDraw {
                mediator: [
                    mediator.predictor(draw, &masks, arms[0]),
                    mediator.predictor(draw, &masks, arms[1]),
                ],
                error_sd: mediator.error_sd(draw) as f32,
                outcome: &steps,
            });
        }
    }

    /// The four worlds with the mediator's error integrated out: each rise of the outcome counts
    /// by the chance that the mediator is past it.
    #[inline(always)]
    pub(super) fn integrate(&self, draw: &BlockDraw) -> [Block; 4] {
        let Steps { starts, levels, .. } = draw.outcome;
        let mut worlds = [levels[0][0], levels[0][0], levels[0][1], levels[0][1]];
        let precision = draw.error_sd.recip();
        for (start, pair) in starts[1..].iter().zip(levels.windows(2)) {
            let threshold = self.thresholds[start - 1];
            for (mediator_arm, means) in draw.mediator.iter().enumerate() {
                for row in 0..BLOCK {
                    let past = normal_cdf((means[row] - threshold) * precision);
                    worlds[mediator_arm][row] += past * (pair[1][0][row] - pair[0][0][row]);
                    worlds[2 + mediator_arm][row] += past * (pair[1][1][row] - pair[0][1][row]);
                }
            }
        }
        worlds
    }
}

impl Posterior for PaperPosterior {
    fn people(&self) -> &People {
        &self.people
    }

    fn draws(&self) -> usize {
        self.model.outcome.trees.draws()
    }

    fn potential_outcomes(&self, rows: Range<usize>, visit: &mut dyn FnMut([&[f32]; 4])) {
        let count = rows.len();
        vectorised!(self.each_draw(
            rows,
            #[inline(always)]
            |draw| visit(self.integrate(draw).each_ref().map(|world| &world[..count]))
        ));
    }

    fn fitted(&self, response: Response, rows: Range<usize>, visit: &mut dyn FnMut(&[f32])) {
        match response {
            Response::Exposure => visit(&self.propensity[rows]),
            Response::Mediator => self.model.mediator.means(&self.bins, rows, None, visit),
            Response::Outcome => self.model.outcome.means(&self.bins, rows, None, visit),
        }
    }

    fn effects(
        &self,
        run: &Run,
        rows: Range<usize>,
        request: &Request,
        visit: &mut dyn FnMut([&[f32]; 4]),
    ) -> Result<Vec<Summary>> {
        nested::summarise(run, self, rows, request, visit)
    }
}
