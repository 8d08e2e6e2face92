//! The node whose predictors are linear terms.
//!
//! The columns that share their mediator factors are summed once for each draw, so that a node of
//! an integral costs nothing in the covariates.

use std::ops::Range;

use super::equation::{Basis, Equation, Source};
use super::node::{Cursor, Degree, Grain, Node, Parents};
use super::people::People;
use crate::models::regression::design::{product, Factor};
use crate::models::regression::families::{Family, MOST_PREDICTORS};
use crate::numerics::block::{combine, Block, WIDTH, ZEROS};
use crate::numerics::simd::vectorised;

impl Node for Equation {
    fn family(&self) -> &dyn Family {
        &*self.model.family
    }

    fn draws(&self) -> usize {
        self.model.draws.ncols()
    }

    fn grain(&self) -> Grain {
        Grain {
            blocks: 1,
            draws: 32,
        }
    }

    fn cursor(&self) -> Box<dyn Cursor + '_> {
        Box::new(Predictors::new(self))
    }

    fn degree(&self, people: Degree, mediators: &[Degree]) -> Degree {
        let of_factor = |&factor: &usize| match &self.factors[factor].source {
            Source::Constant(_) => 0,
            Source::Person(_) => people,
            Source::Mediator(mediator, Basis::Polynomial(terms)) => {
                mediators[*mediator].saturating_mul(terms.len() as Degree - 1)
            }
            Source::Mediator(mediator, Basis::Table { .. }) => {
                mediators[*mediator].saturating_mul(Degree::MAX)
            }
        };
        let of_column =
            |column: &Vec<usize>| column.iter().map(of_factor).fold(0, Degree::saturating_add);
        self.columns.iter().map(of_column).max().unwrap_or(0)
    }

    /// With each parameter in units of its SD.
    fn distances(&self) -> Vec<f64> {
        let draws = &self.model.draws;
        let (means, variances) = (draws.column_mean(), draws.column_variance());
        let squares = |gap: f64, variance: f64| gap * gap / variance.max(f64::MIN_POSITIVE);
        draws
            .column_iter()
            .map(|draw| (draw - &means).zip_map(&variances, squares).sum())
            .collect()
    }
}

/// Some of an equation's columns, without their mediator factors.
#[derive(Clone, Default)]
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
#[derive(Clone)]
struct Group {
    mediator_factors: Vec<usize>,
    either_arm: Columns,
    by_arm: [Columns; 2],
    /// For each arm and predictor, what multiplies the mediator factors in the present draw.
    slopes: [[Block; MOST_PREDICTORS]; 2],
}

struct Predictors<'a> {
    equation: &'a Equation,
    /// The groups of each block. The first group has no mediator factor.
    blocks: Vec<Vec<Group>>,
    scales: &'a [f64],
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
    fn new(equation: &'a Equation) -> Self {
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
            blocks: vec![groups],
            scales: &[],
        }
    }

    fn load(&mut self, position: usize, people: &People, block: usize) {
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
        } in &mut self.blocks[position]
        {
            for (home, arm) in [(either_arm, 0), (reference, 0), (exposed, 1)] {
                let value = |&index: &usize| product(&in_arm[arm], &columns[index]);
                home.values = home.indices.iter().map(value).collect();
            }
        }
    }
}

impl Cursor for Predictors<'_> {
    fn set_people(&mut self, people: &People, blocks: Range<usize>) {
        if self.blocks.len() != blocks.len() {
            self.blocks.resize(blocks.len(), self.blocks[0].clone());
        }
        for (position, block) in blocks.enumerate() {
            self.load(position, people, block);
        }
    }

    fn set_draw(&mut self, draw: usize) {
        let (coefficients, scales) = self.equation.model.draw(draw);
        self.scales = scales;
        let each = coefficients.chunks_exact(self.equation.columns.len());
        for (predictor, coefficients) in each.enumerate() {
            vectorised!(for groups in &mut self.blocks {
                for group in groups {
                    let shared = group.either_arm.added_to(&ZEROS, coefficients);
                    for (slopes, columns) in group.slopes.iter_mut().zip(&group.by_arm) {
                        slopes[predictor] = columns.added_to(&shared, coefficients);
                    }
                }
            });
        }
    }

    fn scales(&self) -> &[f64] {
        self.scales
    }

    fn predictor(&self, which: usize, parents: Parents) -> Block {
        let groups = &self.blocks[parents.block];
        vectorised!({
            let mut total = groups[0].slopes[parents.arm][which];
            for group in &groups[1..] {
                let mut term = group.slopes[parents.arm][which];
                for &index in &group.mediator_factors {
                    if let Source::Mediator(mediator, basis) = &self.equation.factors[index].source
                    {
                        basis.multiply(parents.mediator(*mediator), &mut term);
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
