//! The structured model, bound to some people.

use std::ops::Range;

use nalgebra::DMatrix;

use super::coding::MEDIATOR;
use super::model::{expected_exposure, inverse_link, posterior_mean, Model, ATOMS};
use super::nodes::nodes;
use super::scaling::Term;
use crate::models::heterogeneous::{Nodes, Posterior, Response, Sample, BLOCK_ROWS};
use crate::numerics::simd::vectorised;
use crate::samplers::forest::soft::{Workspace, TILE};
use crate::{Error, Result, Run};

const _: () = assert!(BLOCK_ROWS == TILE, "a block is evaluated as one tile");

/// A model bound to some people.
pub struct Bound {
    model: Model,
    people: Sample,
}

impl Bound {
    pub fn new(model: Model, people: Sample) -> Result<Self> {
        let measured = model.coding.predictor_of(&people, MEDIATOR) + 1;
        let draws = model.outcome.count();
        for (regression, derived) in [
            (&model.exposure, 0),
            (&model.mediator, 1),
            (&model.outcome, 3),
        ] {
            regression.check((measured + derived) * Term::COUNT)?;
        }
        let atoms = if people.mediator.is_binary() {
            0
        } else {
            draws * ATOMS
        };
        let agree = model.coding.scalings.len() == measured + 3
            && model.mediator.count() == draws
            && model.atoms.len() == atoms;
        Error::require(agree, "the stored model does not fit these people")?;
        Ok(Self { model, people })
    }

    /// The scale of a continuous response's errors, as the matrix of the chosen `draws` by people.
    pub fn error_scales(
        &self,
        run: &Run,
        response: Response,
        draws: &[usize],
    ) -> Result<DMatrix<f64>> {
        let (model, people) = (&self.model, &self.people);
        let regression = if response == Response::Mediator {
            &model.mediator
        } else {
            &model.outcome
        };
        let exist = draws.iter().all(|&draw| draw < regression.count());
        Error::require(exist && !regression.is_probit(), "there are no such errors")?;
        let mut scales = DMatrix::zeros(draws.len(), people.rows());
        for first in (0..people.rows()).step_by(BLOCK_ROWS) {
            run.check()?;
            let rows = first..people.rows().min(first + BLOCK_ROWS);
            let frame = model.frame(people, rows.clone());
            for (place, &draw) in draws.iter().enumerate() {
                let tile = regression.error_scale(draw, &frame, 0);
                rows.clone()
                    .for_each(|row| scales[(place, row)] = tile[row - first].into());
            }
        }
        Ok(scales)
    }
}

impl Posterior for Bound {
    fn people(&self) -> &Sample {
        &self.people
    }

    fn draws(&self) -> usize {
        self.model.outcome.count()
    }

    fn nodes(&self, run: &Run) -> Result<Nodes<'_>> {
        nodes(&self.model, &self.people, run)
    }

    fn fitted(&self, response: Response, rows: Range<usize>, visit: &mut dyn FnMut(&[f32])) {
        let (model, people) = (&self.model, &self.people);
        let draws = match response {
            Response::Mediator => &model.mediator,
            Response::Outcome => &model.outcome,
            Response::Exposure => {
                let expected = expected_exposure(&model.coding, &model.exposure, people, rows);
                let means: Vec<f32> = expected.iter().map(|&mean| mean as f32).collect();
                return visit(&means);
            }
        };
        let frames = [model.frame(people, rows.clone())];
        let mut workspace = Workspace::default();
        vectorised!(for draw in 0..draws.count() {
            let [section] = draws.sections(draw, &frames, MEDIATOR, &mut workspace);
            let predictor = section.at(&frames[0].inputs[MEDIATOR][0]);
            visit(&inverse_link(draws, predictor)[..rows.len()]);
        });
    }

    fn fitted_mean(&self, response: Response, rows: Range<usize>) -> Vec<f64> {
        let (model, people) = (&self.model, &self.people);
        let draws = match response {
            Response::Exposure => {
                return expected_exposure(&model.coding, &model.exposure, people, rows)
            }
            Response::Mediator => &model.mediator,
            Response::Outcome => &model.outcome,
        };
        let [means] = posterior_mean(draws, &[model.frame(people, rows)]);
        means
    }
}
