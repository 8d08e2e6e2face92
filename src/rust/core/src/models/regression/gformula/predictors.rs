//! An equation's linear predictors for one block of people, as a function of the mediators.
//!
//! The columns that share their mediator factors are summed once for each draw, so that a node of
//! an integral costs nothing in the covariates.

use super::people::People;
use super::system::{Equation, Source};
use crate::models::regression::design::{product, Factor};
use crate::models::regression::families::MOST_PREDICTORS;
use crate::numerics::block::{combine, Block, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;

/// Some of an equation's columns, without their mediator factors.
#[derive(Default)]
struct Columns {
    indices: Vec<usize>,
    values: Vec<Block>,
}

impl Columns {
    #[inline(always)]
    fn added_to(&self, start: &Block, coefficients: &[f64]) -> Block {
        combine(start, &self.values, |position| {
            coefficients[self.indices[position]]
        })
    }
}

/// The columns whose mediator factors are `mediator_factors`.
struct Group {
    mediator_factors: Vec<usize>,
    either_arm: Columns,
    by_arm: [Columns; 2],
    /// For each arm and predictor, what multiplies the mediator factors in the present draw.
    slopes: [[Block; MOST_PREDICTORS]; 2],
}

pub(super) struct Predictors<'a> {
    equation: &'a Equation,
    /// The first has no mediator factor.
    groups: Vec<Group>,
    scales: Vec<f64>,
}

impl Group {
    fn new(mediator_factors: Vec<usize>) -> Self {
        Self {
            mediator_factors,
            either_arm: Columns::default(),
            by_arm: Default::default(),
            slopes: [[ZEROS; MOST_PREDICTORS]; 2],
        }
    }
}

impl<'a> Predictors<'a> {
    pub fn new(equation: &'a Equation) -> Self {
        let mut groups = vec![Group::new(vec![])];
        for (index, column) in equation.columns.iter().enumerate() {
            let source = |factor: &usize| &equation.factors[*factor].source;
            let of_mediator = |factor: &usize| matches!(source(factor), Source::Mediator(..));
            let key: Vec<usize> = column.iter().copied().filter(of_mediator).collect();
            let found = groups
                .iter()
                .position(|group| group.mediator_factors == key);
            let position = found.unwrap_or_else(|| {
                groups.push(Group::new(key));
                groups.len() - 1
            });
            let sees_arm = column.iter().any(|factor| match source(factor) {
                Source::Constant([reference, exposed]) => reference != exposed,
                Source::Person([reference, exposed]) => reference != exposed,
                Source::Mediator(..) => false,
            });
            let Group {
                either_arm, by_arm, ..
            } = &mut groups[position];
            let homes = if sees_arm {
                &mut by_arm[..]
            } else {
                std::slice::from_mut(either_arm)
            };
            homes.iter_mut().for_each(|home| home.indices.push(index));
        }
        Self {
            equation,
            groups,
            scales: vec![],
        }
    }

    pub fn set_people(&mut self, people: &People, block: usize) {
        let Equation {
            factors, columns, ..
        } = self.equation;
        let in_arm = [0, 1].map(|arm| {
            let value = |factor: &Factor<Source>| match factor.source {
                Source::Constant(values) => factor.standardise(&[values[arm]; WIDTH]),
                Source::Person(indices) => factor.standardise(&people.load(indices[arm], block)),
                Source::Mediator(..) => [1.0; WIDTH],
            };
            factors.iter().map(value).collect::<Vec<Block>>()
        });
        for Group {
            either_arm,
            by_arm: [reference, exposed],
            ..
        } in &mut self.groups
        {
            for (home, arm) in [(either_arm, 0), (reference, 0), (exposed, 1)] {
                let value = |&index: &usize| product(&in_arm[arm], &columns[index]);
                home.values = home.indices.iter().map(value).collect();
            }
        }
    }

    /// Call it after `set_people`.
    pub fn set_parameters(&mut self, (coefficients, scales): (&[f64], &[f64])) {
        scales.clone_into(&mut self.scales);
        let each = coefficients.chunks_exact(self.equation.columns.len());
        for (predictor, coefficients) in each.enumerate() {
            vectorised!(for group in &mut self.groups {
                let shared = group.either_arm.added_to(&ZEROS, coefficients);
                for (slopes, columns) in group.slopes.iter_mut().zip(&group.by_arm) {
                    slopes[predictor] = columns.added_to(&shared, coefficients);
                }
            });
        }
    }

    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// `value_of` gives each mediator's value.
    #[inline(always)]
    pub fn at<'b>(
        &self,
        arm: usize,
        value_of: impl Fn(usize) -> &'b Block,
    ) -> [Block; MOST_PREDICTORS] {
        let has_second = self.equation.model.family.predictors() > 1;
        [
            self.one_at(0, arm, &value_of),
            if has_second {
                self.one_at(1, arm, &value_of)
            } else {
                ZEROS
            },
        ]
    }

    fn one_at<'b>(
        &self,
        predictor: usize,
        arm: usize,
        value_of: impl Fn(usize) -> &'b Block,
    ) -> Block {
        vectorised!({
            let mut total = self.groups[0].slopes[arm][predictor];
            for group in &self.groups[1..] {
                let mut term = group.slopes[arm][predictor];
                for &index in &group.mediator_factors {
                    if let Source::Mediator(mediator, basis) = &self.equation.factors[index].source
                    {
                        basis.multiply(value_of(*mediator), &mut term);
                    }
                }
                for row in 0..WIDTH {
                    total[row] += term[row];
                }
            }
            total
        })
    }
}
