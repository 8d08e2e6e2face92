//! The paper's forests as nodes of a chain. The people's columns are their codes.

use std::ops::Range;

use super::forest::{Forest, Setting};
use super::model::{Added, Model};
use super::steps::Steps;
use crate::models::chain::{Cursor, Grain, Node, Parents, People};
use crate::models::heterogeneous::errors::{family_of, rough_normal_cdf, Errors};
use crate::models::heterogeneous::posterior::{narrow, part, widen, GRAIN};
use crate::models::heterogeneous::{Nodes, Response, Sample};
use crate::models::regression::families::{Conditional, Family};
use crate::numerics::block::{Block, WIDTH};
use crate::numerics::simd::vectorised;
use crate::samplers::forest::hard::Masks;
use crate::samplers::forest::Bins;
use crate::Result;

pub fn nodes<'a>(model: &'a Model, sample: &'a Sample, bins: &Bins) -> Result<Nodes<'a>> {
    let codes = |variable| {
        let codes = bins.column(variable)[..sample.rows()].iter();
        codes.copied().map(f64::from).collect()
    };
    let columns = (0..column(sample, Added::Mediator)).map(codes).collect();
    let node = |response| -> Box<dyn Node> {
        Box::new(Regression {
            model,
            sample,
            response,
        })
    };
    let nodes = [Response::Mediator, Response::Outcome].map(node);
    Ok((nodes.into(), People::new(sample.rows(), columns)?))
}

pub(super) fn column(sample: &Sample, added: Added) -> usize {
    sample.x.width() + added as usize
}

pub(super) fn arms(sample: &Sample) -> [Setting; 2] {
    [0, 1].map(|arm| Some((column(sample, Added::Exposure), sample.arms[arm][0] == 1.0)))
}

#[derive(Clone, Copy)]
struct Regression<'a> {
    model: &'a Model,
    sample: &'a Sample,
    response: Response,
}

impl<'a> Regression<'a> {
    fn is_outcome(&self) -> bool {
        self.response == Response::Outcome
    }

    fn forest(&self) -> &'a Forest {
        [&self.model.mediator, &self.model.outcome][usize::from(self.is_outcome())]
    }
}

impl Node for Regression<'_> {
    fn family(&self) -> &dyn Family {
        family_of(self.sample.response(self.response), &Errors::Normal)
    }

    fn draws(&self) -> usize {
        self.forest().trees.draws()
    }

    fn grain(&self) -> Grain {
        GRAIN
    }

    fn cursor(&self) -> Box<dyn Cursor + '_> {
        Box::new(Trees {
            node: *self,
            masks: None,
            error_sd: 1.0,
            steps: Steps::new(),
            cuts: self.model.cuts[column(self.sample, Added::Mediator)].points(),
        })
    }

    fn has_closed_form(&self) -> bool {
        !self.sample.mediator.is_binary()
    }
}

/// One draw of a forest, for one block of people in each arm.
struct Trees<'a> {
    node: Regression<'a>,
    masks: Option<Masks>,
    error_sd: f64,
    /// The outcome's rise at the mediator's `cuts`. The mediator's own forest has one step.
    steps: Steps,
    cuts: &'a [f64],
}

impl Trees<'_> {
    /// The outcome's predictor, where the mediator has these `values`.
    #[inline(always)]
    fn at(&self, block: usize, arm: usize, values: &Block) -> Block {
        let Steps { starts, levels, .. } = &self.steps;
        let mut found = widen(part(&levels[0][arm], block));
        for (start, level) in starts.iter().zip(levels).skip(1) {
            let (cut, level) = (self.cuts[start - 1], part(&level[arm], block));
            for row in 0..WIDTH {
                found[row] = if values[row] > cut {
                    level[row].into()
                } else {
                    found[row]
                };
            }
        }
        found
    }

    /// The outcome's mean on one step.
    #[inline(always)]
    fn mean(&self, step: usize, block: usize) -> [[f32; WIDTH]; 2] {
        let [reference, exposed] = &self.steps.levels[step];
        let mut means = [*part(reference, block), *part(exposed, block)];
        self.node.forest().apply_link(means.as_flattened_mut());
        means
    }
}

impl Cursor for Trees<'_> {
    fn set_people(&mut self, people: &People, blocks: Range<usize>) {
        let rows = people.rows_of(blocks);
        let codes = |column| {
            people.column(column)[rows.clone()]
                .iter()
                .map(|&code| code as u8)
        };
        let known = column(self.node.sample, Added::Mediator);
        self.masks = Some(Masks::of_codes((0..known).map(codes)));
    }

    fn set_draw(&mut self, draw: usize) {
        let (forest, sample) = (self.node.forest(), self.node.sample);
        let (masks, arms) = (self.masks.as_ref().expect("there are people"), arms(sample));
        self.error_sd = forest.error_sd(draw);
        let mediator = column(sample, Added::Mediator);
        vectorised!(self.steps.build(forest, draw, masks, arms, mediator));
    }

    fn scales(&self) -> &[f64] {
        &[]
    }

    fn predictor(&self, which: usize, parents: Parents) -> Block {
        let Parents { block, arm, .. } = parents;
        vectorised!(match which {
            0 if self.node.is_outcome() => self.at(block, arm, parents.mediator(0)),
            0 => widen(part(&self.steps.levels[0][arm], block)),
            _ => [self.error_sd; WIDTH],
        })
    }

    /// Each rise of the outcome counts by the chance that the mediator is past it.
    fn mean_over(&self, block: usize, mediator: Conditional) -> Option<[Block; 2]> {
        vectorised!({
            let (centre, precision) = (
                narrow(mediator.predictor),
                mediator.second[0].recip() as f32,
            );
            let mut below = self.mean(0, block);
            let mut means = below;
            for (step, start) in self.steps.starts.iter().enumerate().skip(1) {
                let (cut, above) = (self.cuts[start - 1] as f32, self.mean(step, block));
                for row in 0..WIDTH {
                    let past = rough_normal_cdf((centre[row] - cut) * precision);
                    means[0][row] += past * (above[0][row] - below[0][row]);
                    means[1][row] += past * (above[1][row] - below[1][row]);
                }
                below = above;
            }
            Some([widen(&means[0]), widen(&means[1])])
        })
    }
}
