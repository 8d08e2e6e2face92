//! Each person's potential outcomes, with the mediator integrated out within each draw.

use std::ops::Range;

use nalgebra::DMatrix;

use super::coding::MEDIATOR;
use super::model::{expected_exposure, inverse_link, Model, ATOMS};
use super::scaling::Term;
use crate::models::heterogeneous::{People, Posterior, Response, BLOCK_ROWS};
use crate::numerics::simd::vectorised;
use crate::samplers::forest::soft::{Frame, Section, Tile, Workspace, TILE};
use crate::{Error, Result, Run};

const _: () = assert!(BLOCK_ROWS == TILE, "a block is evaluated as one tile");

/// A model bound to some people.
pub struct Bound {
    model: Model,
    people: People,
}

impl Bound {
    pub fn new(model: Model, people: People) -> Result<Self> {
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
            let [frame] = model.frames(people, rows.clone(), [&people.exposure.values]);
            for (place, &draw) in draws.iter().enumerate() {
                let tile = regression.error_scale(draw, &frame, 0);
                rows.clone()
                    .for_each(|row| scales[(place, row)] = tile[row - first].into());
            }
        }
        Ok(scales)
    }

    /// The outcome's mean under each exposure, if the mediator's linear predictor is `centre`.
    #[inline(always)]
    fn integrate(
        &self,
        draw: usize,
        outcome: &[Section; 2],
        centre: &Tile,
        frame: &Frame,
    ) -> [Tile; 2] {
        let model = &self.model;
        let mut means = [Tile::ZERO; 2];
        if model.mediator.is_probit() {
            let chance = inverse_link(&model.mediator, *centre);
            for (value, weight) in [(0.0, Tile::from_fn(|row| 1.0 - chance[row])), (1.0, chance)] {
                let coded = model.coding.mediator(&self.people, value) as f32;
                self.add_outcomes(&mut means, outcome, &Tile::from_fn(|_| coded), &weight);
            }
            return means;
        }
        let scale = model.mediator.error_scale(draw, frame, 0);
        let atoms = &model.atoms[draw * ATOMS..][..ATOMS];
        if model.outcome.is_probit() {
            let weight = Tile::from_fn(|_| 1.0 / ATOMS as f32);
            for &atom in atoms {
                let mediator = Tile::from_fn(|row| centre[row] + scale[row] * atom as f32);
                self.add_outcomes(&mut means, outcome, &mediator, &weight);
            }
            return means;
        }
        // Without a link, only the curves need averaging, and both exposures share them.
        for (mean, section) in means.iter_mut().zip(outcome) {
            mean.set(|row| section.level[row] + section.slope[row] * centre[row]);
        }
        for (index, (curve, _)) in outcome[0].curves.iter().enumerate() {
            let average = curve.average(centre, &scale, atoms);
            for (mean, section) in means.iter_mut().zip(outcome) {
                let height = &section.curves[index].1;
                mean.update(|row, mean| mean + height[row] * average[row]);
            }
        }
        means
    }

    #[inline(always)]
    fn add_outcomes(
        &self,
        means: &mut [Tile; 2],
        outcome: &[Section; 2],
        mediator: &Tile,
        weight: &Tile,
    ) {
        for (mean, section) in means.iter_mut().zip(outcome) {
            let value = inverse_link(&self.model.outcome, section.at(mediator));
            mean.update(|row, mean| mean + weight[row] * value[row]);
        }
    }
}

impl Posterior for Bound {
    fn people(&self) -> &People {
        &self.people
    }

    fn draws(&self) -> usize {
        self.model.outcome.count()
    }

    fn potential_outcomes(&self, rows: Range<usize>, visit: &mut dyn FnMut([&[f32]; 4])) {
        let (model, [reference, exposed]) = (&self.model, &self.people.arms);
        let frames = model.frames(&self.people, rows.clone(), [reference, exposed]);
        let [mut for_mediator, mut for_outcome] = [(); 2].map(|()| Workspace::default());
        vectorised!(for draw in 0..self.draws() {
            let mediator = model
                .mediator
                .sections(draw, &frames, MEDIATOR, &mut for_mediator);
            let outcome = model
                .outcome
                .sections(draw, &frames, MEDIATOR, &mut for_outcome);
            let mut means = [[Tile::ZERO; 2]; 2];
            for arm in 0..2 {
                means[arm] = self.integrate(draw, outcome, &mediator[arm].level, &frames[arm]);
            }
            let worlds = [&means[0][0], &means[1][0], &means[0][1], &means[1][1]];
            visit(worlds.map(|world| &world[..rows.len()]));
        });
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
        let frames = model.frames(people, rows.clone(), [&people.exposure.values]);
        let mut workspace = Workspace::default();
        vectorised!(for draw in 0..draws.count() {
            let [section] = draws.sections(draw, &frames, MEDIATOR, &mut workspace);
            let predictor = section.at(&frames[0].inputs[MEDIATOR][0]);
            visit(&inverse_link(draws, predictor)[..rows.len()]);
        });
    }
}
