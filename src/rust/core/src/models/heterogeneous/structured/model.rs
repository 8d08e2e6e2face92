//! A fitted model, and the predictors that its later regressions derive from the earlier ones.

use std::ops::Range;

use super::coding::{Coding, EXPOSURE, MEDIATOR};
use crate::models::heterogeneous::Sample;
use crate::numerics::simd::vectorised;
use crate::numerics::special::normal_cdf;
use crate::samplers::forest::soft::{Draws, Frame, Tile, Workspace};

/// How many equally likely values stand for the distribution of the mediator's errors.
pub const ATOMS: usize = 32;
/// A posterior mean is over at most this many evenly spaced draws.
const AVERAGED_DRAWS: usize = 50;

#[derive(Debug, Clone)]
pub struct Model {
    pub coding: Coding,
    pub exposure: Draws,
    pub mediator: Draws,
    pub outcome: Draws,
    /// For each draw, `ATOMS` standardised errors with mean zero. Empty for a binary mediator.
    pub atoms: Vec<f64>,
}

/// A response's mean, from its linear predictor.
#[inline(always)]
pub fn inverse_link(draws: &Draws, mut predictor: Tile) -> Tile {
    if draws.is_probit() {
        predictor.update(|_, value| normal_cdf(value.into()) as f32);
    }
    predictor
}

/// The posterior mean of a response, in each frame of one tile.
pub fn posterior_mean<const N: usize>(draws: &Draws, frames: &[Frame; N]) -> [Vec<f64>; N] {
    let count = draws.count().min(AVERAGED_DRAWS);
    let (mut means, mut workspace) = ([Tile::ZERO; N], Workspace::default());
    vectorised!(for index in 0..count {
        let draw = index * draws.count() / count;
        let sections = draws.sections(draw, frames, MEDIATOR, &mut workspace);
        for ((mean, section), frame) in means.iter_mut().zip(sections).zip(frames) {
            let value = inverse_link(draws, section.at(&frame.inputs[MEDIATOR][0]));
            mean.update(|row, mean| mean + value[row] / count as f32);
        }
    });
    means.map(|mean| {
        mean[..frames[0].rows]
            .iter()
            .map(|&value| value.into())
            .collect()
    })
}

/// The propensity score of one block of rows, or their mean of a continuous exposure.
pub fn expected_exposure(
    coding: &Coding,
    exposure: &Draws,
    people: &Sample,
    rows: Range<usize>,
) -> Vec<f64> {
    let [means] = posterior_mean(exposure, &[coding.frame(people, rows, &people.arms[0])]);
    means
}

/// `E[m | x]` and the exposure's effect on it, for one block of rows with their `expected` exposure.
pub fn expected_mediator(
    coding: &Coding,
    mediator: &Draws,
    people: &Sample,
    rows: Range<usize>,
    expected: &[f64],
) -> [Vec<f64>; 2] {
    let mut frame = coding.frame(people, rows, &people.arms[0]);
    coding.extend(&mut frame, expected);
    let frames = [-0.5, 0.5].map(|exposure| {
        let mut frame = frame.clone();
        frame.inputs[EXPOSURE][0].fill(exposure);
        frame
    });
    let [low, high] = posterior_mean(mediator, &frames);
    let effect: Vec<f64> = high
        .iter()
        .zip(&low)
        .map(|(high, low)| high - low)
        .collect();
    let mean = |row: usize| {
        low[row] + (0.5 + coding.expected_exposure(people, expected[row])) * effect[row]
    };
    [(0..frame.rows).map(mean).collect(), effect]
}

impl Model {
    /// The expected exposure, the expected mediator and the effect on it, for one block of rows.
    pub fn derived(&self, people: &Sample, rows: Range<usize>) -> [Vec<f64>; 3] {
        let expected = expected_exposure(&self.coding, &self.exposure, people, rows.clone());
        let [mean, effect] =
            expected_mediator(&self.coding, &self.mediator, people, rows, &expected);
        [expected, mean, effect]
    }

    /// The whole frame of one block of rows, as observed.
    pub fn frame(&self, people: &Sample, rows: Range<usize>) -> Frame {
        let mut frame = self
            .coding
            .frame(people, rows.clone(), &people.exposure.values);
        for values in self.derived(people, rows) {
            self.coding.extend(&mut frame, &values);
        }
        frame
    }
}
