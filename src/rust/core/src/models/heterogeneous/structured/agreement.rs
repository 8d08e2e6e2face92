//! Whether a regression's chains agree on the average effects, as a share of the rows gives them.

use super::coding::{Coding, EXPOSURE, MEDIATOR};
use super::model::{inverse_link, ATOMS};
use crate::models::heterogeneous::Sample;
use crate::numerics::summary::Summariser;
use crate::samplers::forest::soft::{to_column, Draws, Frame, Tile, Workspace, TILE};
use crate::{Result, Run};

/// A little stricter than the limits at which a fit warns, since these are not quite its averages.
const LARGEST_RHAT: f64 = 1.04;
const SMALLEST_ESS: f64 = 110.0;
/// The averages are over about one row in this many.
const ROWS_FOR_EACH: usize = 4;

pub struct Monitor<'a> {
    people: &'a Sample,
    coding: &'a Coding,
    /// Tiles of evenly spaced rows, under each exposure.
    tiles: Vec<[Frame; 2]>,
    /// The mediator's draws and atoms, if the regression is the outcome's.
    mediator: Option<(&'a Draws, &'a [f64])>,
}

impl<'a> Monitor<'a> {
    pub fn new(
        people: &'a Sample,
        coding: &'a Coding,
        frame: &Frame,
        mediator: Option<(&'a Draws, &'a [f64])>,
    ) -> Self {
        let count = frame.rows.div_ceil(ROWS_FOR_EACH).next_multiple_of(TILE);
        let rows: Vec<usize> = (0..count).map(|row| row * frame.rows / count).collect();
        let axis = coding.predictor_of(people, EXPOSURE);
        let under = |rows: &[usize], arm: &[f64]| {
            let coded = |&row: &usize| coding.exposure(people, arm[row]);
            let (mut frame, values) = (frame.select(rows), Vec::from_iter(rows.iter().map(coded)));
            frame.axes[axis] = coding.scalings[axis].apply(&values).0;
            frame.inputs[EXPOSURE] = to_column(values);
            frame
        };
        let tile = |rows| [0, 1].map(|arm| under(rows, &people.arms[arm]));
        Self {
            people,
            coding,
            tiles: rows.chunks(TILE).map(tile).collect(),
            mediator,
        }
    }

    pub fn agree(&self, run: &Run, draws: &Draws, chains: usize) -> Result<bool> {
        let length = draws.count() / chains;
        let effects = run.map(chains, |chain| {
            let mut workspace = Workspace::default();
            let effects = |draw| {
                run.check()
                    .map(|()| self.effects(draws, draw, &mut workspace))
            };
            (chain * length..(chain + 1) * length)
                .map(effects)
                .collect::<Result<Vec<_>>>()
        })?;
        let summariser = Summariser::new(draws.count(), chains)?;
        for effect in 0..3 {
            let series: Vec<f64> = effects.iter().flatten().map(|own| own[effect]).collect();
            let summary = summariser.summarise(&series, 0.95, run)?;
            if summary.rhat > LARGEST_RHAT || summary.ess < SMALLEST_ESS {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The sums of the total, the direct and the indirect effects on the response.
    fn effects(&self, draws: &Draws, draw: usize, workspace: &mut Workspace<2>) -> [f64; 3] {
        let mut sums = [0.0; 3];
        for frames in &self.tiles {
            let mediators = self.mediators(draw, frames, workspace);
            let sections = draws.sections(draw, frames, MEDIATOR, workspace);
            for (sum, (own, mediator)) in sums.iter_mut().zip([(0, 0), (1, 0), (1, 1)]) {
                let means = inverse_link(draws, sections[own].at(&mediators[mediator]));
                *sum += f64::from(means.iter().sum::<f32>());
            }
        }
        [sums[2] - sums[0], sums[1] - sums[0], sums[2] - sums[1]]
    }

    /// A mediator for each row under each exposure: its mean, plus one of its errors.
    fn mediators(
        &self,
        draw: usize,
        frames: &[Frame; 2],
        workspace: &mut Workspace<2>,
    ) -> [Tile; 2] {
        let Some((draws, atoms)) = self.mediator else {
            return [Tile::ZERO; 2];
        };
        let sections = draws.sections(draw, frames, MEDIATOR, workspace);
        [0, 1].map(|arm| {
            let mut values = inverse_link(draws, sections[arm].level);
            if draws.is_probit() {
                values.update(|_, mean| self.coding.mediator(self.people, mean.into()) as f32);
            } else {
                let (scale, atoms) = (
                    draws.error_scale(draw, &frames[arm], 0),
                    &atoms[draw * ATOMS..],
                );
                values.update(|row, mean| mean + scale[row] * atoms[row % ATOMS] as f32);
            }
            values
        })
    }
}
