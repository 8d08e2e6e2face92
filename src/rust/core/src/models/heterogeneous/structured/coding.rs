//! How people become a frame for the regressions.
//!
//! The predictors are, in order: the covariates' columns; an indicator for each level of the
//! exposure that is not compared; the exposure; the mediator; and as the earlier regressions supply
//! them, the expected exposure, the expected mediator and the exposure's effect on it.

use std::borrow::Cow;
use std::ops::Range;

use super::scaling::Scaling;
use crate::models::heterogeneous::Sample;
use crate::samplers::forest::soft::{to_column, Frame};

/// The positions of a frame's inputs.
pub const EXPOSURE: usize = 0;
pub const MEDIATOR: usize = 1;

#[derive(Debug, Clone)]
pub struct Coding {
    /// The mean exposure and mediator, if they are binary, and otherwise zero.
    pub centres: [f64; 2],
    /// Of an exposure with three or more levels: the reference, the exposed, and then the others.
    pub levels: Vec<f64>,
    /// One for each predictor.
    pub scalings: Vec<Scaling>,
}

impl Coding {
    /// Without any scalings yet.
    pub fn new(people: &Sample) -> Self {
        let centres = [&people.exposure, &people.mediator].map(|variable| {
            let mean = variable.values.iter().sum::<f64>() / people.rows() as f64;
            f64::from(u8::from(variable.is_binary())) * mean
        });
        let mut levels = Vec::new();
        if people.exposure.levels > 2 {
            let compared = [people.arms[0][0], people.arms[1][0]];
            let all = (0..people.exposure.levels).map(|level| level as f64);
            levels.extend(compared);
            levels.extend(all.filter(|level| !compared.contains(level)));
        }
        Self {
            centres,
            levels,
            scalings: Vec::new(),
        }
    }

    pub fn other_levels(&self) -> &[f64] {
        self.levels.get(2..).unwrap_or_default()
    }

    /// The number of the predictor that holds an input.
    pub fn predictor_of(&self, people: &Sample, input: usize) -> usize {
        people.x.width() + self.other_levels().len() + input
    }

    /// The exposure as `u`, whose SD is about a half.
    pub fn exposure(&self, people: &Sample, value: f64) -> f64 {
        match people.exposure.levels {
            0 => 0.5 * value,
            2 => value - self.centres[EXPOSURE],
            _ if self.levels.first() == Some(&value) => -0.5,
            _ if self.levels.get(1) == Some(&value) => 0.5,
            _ => 0.0,
        }
    }

    /// The same for the exposure's fitted `mean`. With three or more levels, that is the chance of
    /// the later of the two that are compared.
    pub fn expected_exposure(&self, people: &Sample, mean: f64) -> f64 {
        match self.levels[..] {
            [reference, exposed, ..] => (mean - 0.5) * (exposed - reference).signum(),
            _ => self.exposure(people, mean),
        }
    }

    /// The mediator with an SD of about one.
    pub fn mediator(&self, people: &Sample, value: f64) -> f64 {
        if people.mediator.is_binary() {
            2.0 * (value - self.centres[MEDIATOR])
        } else {
            value
        }
    }

    /// The predictors up to the mediator, for some rows under this `exposure` of all people.
    pub fn predictors<'a>(
        &self,
        people: &'a Sample,
        rows: Range<usize>,
        exposure: &[f64],
    ) -> Vec<Cow<'a, [f64]>> {
        let exposure = &exposure[rows.clone()];
        let covariate = |column| Cow::from(&people.column(column)[rows.clone()]);
        let mut predictors: Vec<_> = (0..people.x.width()).map(covariate).collect();
        for level in self.other_levels() {
            predictors.push(
                exposure
                    .iter()
                    .map(|value| f64::from(u8::from(value == level)))
                    .collect(),
            );
        }
        predictors.push(
            exposure
                .iter()
                .map(|&value| self.exposure(people, value))
                .collect(),
        );
        let observed = |row| people.mediator.values.get(row).copied().unwrap_or_default();
        predictors.push(
            rows.map(|row| self.mediator(people, observed(row)))
                .collect(),
        );
        predictors
    }

    /// The frame of those predictors.
    pub fn frame(&self, people: &Sample, rows: Range<usize>, exposure: &[f64]) -> Frame {
        let predictors = self.predictors(people, rows, exposure);
        self.frame_of(&predictors, self.predictor_of(people, EXPOSURE))
    }

    /// The frame of some first predictors, of which number `exposure` is the exposure.
    pub fn frame_of(&self, predictors: &[impl AsRef<[f64]>], exposure: usize) -> Frame {
        let mut frame = Frame {
            rows: predictors[0].as_ref().len(),
            ..Frame::default()
        };
        predictors
            .iter()
            .for_each(|values| self.extend(&mut frame, values.as_ref()));
        let inputs = &predictors[exposure..=exposure + MEDIATOR];
        frame.inputs = inputs
            .iter()
            .map(|values| to_column(values.as_ref().iter().copied()))
            .collect();
        frame
    }

    /// Adds the next predictor to a frame.
    pub fn extend(&self, frame: &mut Frame, values: &[f64]) {
        let (axis, terms) = self.scalings[frame.axes.len()].apply(values);
        frame.axes.push(axis);
        frame.terms.extend(terms);
    }
}
