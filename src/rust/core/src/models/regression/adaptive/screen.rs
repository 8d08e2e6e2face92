//! What the data say of each candidate by itself, in one pass and without fitting it.

use nalgebra::DMatrix;

use super::candidates::{Candidate, Role, Variable};
use super::curves::Curves;
use super::shrinkage::Evidence;
use crate::models::regression::design::Design;
use crate::models::regression::expansion::{in_parts, Likelihood};
use crate::numerics::block::{block, load, Block, Sum, ONES};
use crate::numerics::linear::inverse_root;
use crate::numerics::simd::vectorised;
use crate::{Result, Run};

/// What does not depend on the response is found from this many blocks of rows.
const SAMPLED_BLOCKS: usize = 64;

/// A term that rests on a few rows would otherwise take its own signal there for noise. This is
/// the most that its scores may vary, as a multiple of everyone's.
const MOST_EXCESS: f64 = 3.0;

/// The candidates, and what their values come from.
pub(super) struct Screen<'a> {
    pub variables: &'a [Variable],
    pub curves: &'a [Option<Curves>],
    pub candidates: &'a [Candidate],
}

/// How a candidate stands to the plain columns.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    /// The share of its squares that they leave.
    pub own_share: f64,
    /// As `Candidate::bearing`, from its correlation with a cause beyond chance.
    pub confounding: f64,
}

/// The factor behind a variable.
pub(super) fn source<'a>(design: &'a Design, variable: &Variable) -> &'a [f64] {
    &design.factors[variable.factor].source
}

/// Rows that stand for all in whatever order they come: evenly spaced, and a little scattered.
pub(super) fn sampled_rows(rows: usize) -> Vec<usize> {
    let count = rows.min(SAMPLED_BLOCKS * crate::numerics::block::WIDTH);
    let scatter = |index: usize| (index as f64 * 0.618_034).fract() * (rows / count) as f64;
    (0..count)
        .map(|index| index * rows / count + scatter(index) as usize)
        .collect()
}

impl Screen<'_> {
    /// Visits each candidate's values in one block of rows.
    #[inline(always)]
    fn each(&self, design: &Design, index: usize, mut visit: impl FnMut(usize, &Block)) {
        // Each variable's line, and then its curves.
        let of_variable = |(variable, curves): (&Variable, &Option<Curves>)| {
            let values = load(source(design, variable), index);
            let line = design.factors[variable.factor].standardise(&values);
            (
                line,
                curves.as_ref().map_or(vec![], |curves| curves.at(&values)),
            )
        };
        let parts: Vec<_> = self
            .variables
            .iter()
            .zip(self.curves)
            .map(of_variable)
            .collect();
        vectorised!(
            for (place, candidate) in self.candidates.iter().enumerate() {
                let mut values = ONES;
                for part in &candidate.parts {
                    let factor = match part.curve {
                        Some(curve) => &parts[part.variable].1[curve],
                        None => &parts[part.variable].0,
                    };
                    values
                        .iter_mut()
                        .zip(factor)
                        .for_each(|(value, factor)| *value *= factor);
                }
                visit(place, &values);
            }
        );
    }

    /// `sample` is the plain design at its `sampled_rows`, and `given` the columns to allow for.
    pub fn relations(&self, sample: &Design, given: &[usize], run: &Run) -> Result<Vec<Relation>> {
        let width = given.len() + 1;
        let mut sums = vec![Sum::default(); self.candidates.len() * width];
        for index in 0..sample.blocks() {
            run.check()?;
            let rows = sample.block(index);
            self.each(
                sample,
                index,
                #[inline(always)]
                |place, values| {
                    let present: Block = std::array::from_fn(|row| values[row] * rows.present[row]);
                    let others = given
                        .iter()
                        .map(|&column| &rows.columns[column])
                        .chain([values]);
                    for (sum, other) in sums[place * width..].iter_mut().zip(others) {
                        sum.add_products(&present, other);
                    }
                },
            );
        }
        let sums = DMatrix::from_iterator(
            width,
            self.candidates.len(),
            sums.into_iter().map(Sum::total),
        );
        let products = sample
            .grouped_products(false, run)?
            .remove(0)
            .select_rows(given)
            .select_columns(given);
        // A rare category can be missing from the sample.
        let root = inverse_root(products + DMatrix::identity(given.len(), given.len()) * 1e-6)?;
        let explained = root.tr_mul(&sums.rows(0, given.len()));
        let is_cause = |column: &usize| {
            self.variables
                .iter()
                .any(|own| sample.columns[*column] == [own.factor] && own.role != Role::Covariate)
        };
        let causes: Vec<usize> = (0..given.len())
            .filter(|&place| is_cause(&given[place]))
            .collect();
        let causes = root.select_rows(&causes);
        let biases = &causes * &explained;
        let relation = |place: usize| {
            let squares = sums[(given.len(), place)];
            if squares == 0.0 {
                return Relation {
                    own_share: 1.0,
                    confounding: 0.0,
                };
            }
            let left = (squares - explained.column(place).norm_squared()).max(1e-12 * squares);
            let bias =
                |cause| biases[(cause, place)].powi(2) / left / causes.row(cause).norm_squared();
            let largest = (0..causes.nrows()).map(bias).fold(0.0, f64::max);
            let by_chance = 4.0 / sample.rows.saturating_sub(given.len()).max(1) as f64;
            Relation {
                own_share: left / squares,
                confounding: (largest - by_chance).max(0.0),
            }
        };
        Ok((0..self.candidates.len()).map(relation).collect())
    }

    /// For each candidate and linear predictor: one step of Newton's method from `parameters`.
    pub fn evidence(
        &self,
        likelihood: Likelihood,
        parameters: &[f64],
        relations: &[Relation],
        run: &Run,
    ) -> Result<Vec<Vec<Evidence>>> {
        let (design, predictors) = (likelihood.design, likelihood.family.predictors());
        let parts = in_parts(design, run, |blocks| {
            let mut sums = vec![[Sum::default(); 3]; (self.candidates.len() + 1) * predictors];
            for index in blocks {
                run.check()?;
                let rows = design.block(index);
                let found = likelihood.derivatives(&rows, parameters);
                let squared: Vec<Block> = found
                    .slopes
                    .iter()
                    .map(|slope| block!(row => slope[row] * slope[row]))
                    .collect();
                let mut add = {
                    #[inline(always)]
                    |place: usize, values: &Block| {
                        let squares: Block = std::array::from_fn(|row| values[row] * values[row]);
                        let own = &mut sums[place * predictors..][..predictors];
                        for (channel, sums) in own.iter_mut().enumerate() {
                            sums[0].add_products(&found.slopes[channel], values);
                            sums[1].add_products(&found.weights[channel][channel], &squares);
                            sums[2].add_products(&squared[channel], &squares);
                        }
                    }
                };
                add(self.candidates.len(), &ONES);
                self.each(design, index, add);
            }
            Ok(sums)
        })?;
        let totals = |place: usize, channel: usize| {
            [0, 1, 2].map(|sum| -> f64 {
                parts
                    .iter()
                    .map(|part| part[place * predictors + channel][sum].total())
                    .sum()
            })
        };
        let excess =
            |[_, information, scatter]: [f64; 3]| (scatter / information.max(1e-9)).max(1.0);
        let evidence = |place: usize, channel: usize| {
            let (own, everyone) = (
                totals(place, channel),
                totals(self.candidates.len(), channel),
            );
            let variance = (own[1] * relations[place].own_share).max(1e-9).recip();
            Evidence {
                estimate: own[0] * variance,
                variance,
                excess: excess(own).min(MOST_EXCESS * excess(everyone)),
            }
        };
        let of_candidate = |place| {
            (0..predictors)
                .map(|channel| evidence(place, channel))
                .collect()
        };
        Ok((0..self.candidates.len()).map(of_candidate).collect())
    }
}
