//! The node whose predictors are linear terms.
//!
//! The columns that share their mediator factors are summed once for each draw, so that a node of
//! an integral costs nothing in the covariates.

use std::cell::RefCell;
use std::ops::Range;

use nalgebra::DMatrix;

use super::equation::{Basis, Equation, Source};
use super::node::{Cursor, Degree, Grain, Node, Parents};
use super::people::People;
use super::recent::Recent;
use crate::models::regression::design::{product, Factor};
use crate::models::regression::families::{Family, MOST_PREDICTORS};
use crate::numerics::block::{combine, Block, ONES, WIDTH, ZEROS};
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

    fn parameters(&self) -> Option<&DMatrix<f64>> {
        Some(&self.model.draws)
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
    tables: RefCell<Vec<Tables<'a>>>,
    /// For each factor that is a table, its place among the `tables` and among their `bases`.
    tabled: Vec<Option<[usize; 2]>>,
}

/// The factors that are tables of one mediator. They are slow to look up, so their values are kept.
struct Tables<'a> {
    mediator: usize,
    bases: Vec<&'a Basis>,
    recent: Recent,
    /// The place in `recent` of the mediator's present value.
    present: usize,
}

impl<'a> Tables<'a> {
    fn of(equation: &'a Equation) -> (Vec<Self>, Vec<Option<[usize; 2]>>) {
        let mut tables: Vec<Self> = Vec::new();
        let place = |(index, factor): (usize, &'a Factor<Source>)| {
            let Source::Mediator(mediator, basis @ Basis::Table { .. }) = &factor.source else {
                return None;
            };
            equation
                .columns
                .iter()
                .flatten()
                .find(|&&used| used == index)?;
            let found = tables.iter().position(|own| own.mediator == *mediator);
            let table = found.unwrap_or_else(|| {
                tables.push(Self {
                    mediator: *mediator,
                    bases: Vec::new(),
                    recent: Recent::default(),
                    present: 0,
                });
                tables.len() - 1
            });
            tables[table].bases.push(basis);
            Some([table, tables[table].bases.len() - 1])
        };
        let places = equation.factors.iter().enumerate().map(place).collect();
        (tables, places)
    }

    #[inline(always)]
    fn look_up(&mut self, parents: Parents) {
        let value = parents.mediator(self.mediator);
        self.present = match self.recent.find(0, [value].into_iter()) {
            Some(place) => place,
            None => self.recent.add(
                0,
                [value].into_iter(),
                #[inline(always)]
                |outputs| {
                    outputs.resize(self.bases.len(), ONES);
                    for (basis, output) in self.bases.iter().zip(outputs) {
                        basis.multiply(value, output);
                    }
                },
            ),
        };
    }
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
        let (tables, tabled) = Tables::of(equation);
        Self {
            tables: RefCell::new(tables),
            tabled,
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
        let mut tables = self.tables.borrow_mut();
        vectorised!({
            for own in tables.iter_mut() {
                own.look_up(parents);
            }
            let mut total = groups[0].slopes[parents.arm][which];
            for group in &groups[1..] {
                let mut term = group.slopes[parents.arm][which];
                for &index in &group.mediator_factors {
                    if let Some([table, place]) = self.tabled[index] {
                        let values = &tables[table].recent.get(tables[table].present)[place];
                        for row in 0..WIDTH {
                            term[row] *= values[row];
                        }
                    } else if let Source::Mediator(mediator, basis) =
                        &self.equation.factors[index].source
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
