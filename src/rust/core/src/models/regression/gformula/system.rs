//! The fitted models as structural equations, and the worlds in which they are evaluated.

use crate::models::regression::design::Factor;
use crate::models::regression::families::Support;
use crate::models::regression::Fitted;
use crate::numerics::block::{Block, WIDTH};
use crate::{Error, Result};

/// A function of a mediator's value, as that mediator's own model codes it.
pub enum Basis {
    /// The coefficients, the constant first.
    Polynomial(Vec<f64>),
    /// At least two values at even steps: joined by straight lines, and level beyond the ends.
    Table {
        start: f64,
        step: f64,
        values: Vec<f64>,
    },
}

impl Basis {
    /// Call it within `vectorised!`.
    #[inline(always)]
    pub(super) fn multiply(&self, points: &Block, product: &mut Block) {
        match self {
            // The usual case needs so few registers that it is worth its own loop.
            Self::Polynomial(line) if line.len() == 2 => {
                let (intercept, slope) = (line[0], line[1]);
                for row in 0..WIDTH {
                    product[row] *= intercept + slope * points[row];
                }
            }
            Self::Polynomial(coefficients) => {
                let mut sum = [coefficients[coefficients.len() - 1]; WIDTH];
                for coefficient in coefficients.iter().rev().skip(1) {
                    for row in 0..WIDTH {
                        sum[row] = sum[row] * points[row] + coefficient;
                    }
                }
                for row in 0..WIDTH {
                    product[row] *= sum[row];
                }
            }
            Self::Table {
                start,
                step,
                values,
            } => {
                let (inverse, last) = (1.0 / step, values.len() - 1);
                for row in 0..WIDTH {
                    let position = ((points[row] - start) * inverse).clamp(0.0, last as f64);
                    let left = (position as u32).min(last as u32 - 1);
                    let pair = &values[left as usize..][..2];
                    product[row] *= pair[0] + (position - f64::from(left)) * (pair[1] - pair[0]);
                }
            }
        }
    }

    fn standardise(&mut self, centre: f64, scale: f64) {
        let (values, shifted) = match self {
            Self::Polynomial(coefficients) => (coefficients, 1),
            Self::Table { values, .. } => (values, usize::MAX),
        };
        values
            .iter_mut()
            .take(shifted)
            .for_each(|value| *value -= centre);
        values.iter_mut().for_each(|value| *value /= scale);
    }
}

/// Where a factor's value comes from. Pairs are for the reference arm and the exposed arm.
pub enum Source {
    Constant([f64; 2]),
    /// Columns of `People`.
    Person([usize; 2]),
    Mediator(usize, Basis),
}

pub struct Equation {
    pub model: Fitted,
    pub factors: Vec<Factor<Source>>,
    /// The factors of each column. An offset is a column whose coefficient is fixed.
    pub columns: Vec<Vec<usize>>,
}

/// Unmeasured confounding of one mediator and the outcome.
///
/// The outcome's true predictor holds a multiple of the mediator's normal score. The fitted one has
/// absorbed that term, at the score which the mediator's value implies given the parents that the
/// outcome sees. A counterfactual mediator arose from other parents, so one score is exchanged for
/// the other.
pub struct Confounding {
    pub mediator: usize,
    /// For each draw, the score's coefficient in the outcome's predictor.
    pub loadings: Vec<f64>,
    /// For a binary outcome, the variance of that term over that of the outcome's own error, to
    /// which the unknown part of a discrete mediator's score adds. Otherwise zero.
    pub variance_ratio: f64,
}

pub struct System {
    /// The mediators' in causal order, then the outcome's.
    pub(super) equations: Vec<Equation>,
    /// For each draw, the correlation of the first mediator's normal scores in the two arms.
    pub(super) correlations: Vec<f64>,
    pub(super) confounding: Option<Confounding>,
}

/// A second copy of the first mediator, which the outcome sees in place of the first.
#[derive(Clone, Copy)]
pub struct Twin {
    pub arm: usize,
    /// Whether it is the same person's, and so correlated with the first copy.
    pub linked: bool,
}

pub struct World {
    /// The arm that each equation sees: 0 for the reference and 1 for the exposed.
    pub arms: Vec<usize>,
    pub twin: Option<Twin>,
    /// A value at which the first mediator is held.
    pub fixed: Option<f64>,
}

/// A polynomial's degree. What is no polynomial has the largest.
pub(super) type Degree = u8;

impl System {
    pub fn new(mut equations: Vec<Equation>, correlations: Vec<f64>) -> Result<Self> {
        Error::require(
            !equations.is_empty() && !correlations.is_empty(),
            "there are models and draws",
        )?;
        for equation in &mut equations {
            for factor in &mut equation.factors {
                if let Source::Mediator(_, basis) = &mut factor.source {
                    basis.standardise(factor.centre, factor.scale);
                }
            }
            equation.model.require_columns(equation.columns.len())?;
            let draws = equation.model.draws.ncols();
            Error::require(draws == correlations.len(), "the models have as many draws")?;
        }
        Ok(Self {
            equations,
            correlations,
            confounding: None,
        })
    }

    pub fn confound(&mut self, confounding: Confounding) -> Result<()> {
        Error::require(
            confounding.mediator < self.mediators() && confounding.loadings.len() == self.draws(),
            "the confounding has a mediator, and a loading for each draw",
        )?;
        self.confounding = Some(confounding);
        Ok(())
    }

    pub(super) fn draws(&self) -> usize {
        self.correlations.len()
    }

    pub(super) fn mediators(&self) -> usize {
        self.equations.len() - 1
    }

    pub(super) fn support(&self, equation: usize) -> Support {
        self.equations[equation].model.family.support()
    }

    /// The degree of a person's mean outcome in their columns.
    pub(super) fn degree_in_people(&self) -> Degree {
        // The spread of such errors is no polynomial, and counts unless their mean will do.
        let spread_counts = |mediator| {
            self.support(mediator) == Support::Additive && self.degree_in_mediator(mediator) > 1
        };
        if (0..self.mediators()).any(spread_counts) {
            return Degree::MAX;
        }
        self.through_link(self.mediators(), self.predictor_degree(1, |_| false))
    }

    /// The degree of the outcome's mean in one mediator.
    pub(super) fn degree_in_mediator(&self, mediator: usize) -> Degree {
        self.through_link(
            self.mediators(),
            self.predictor_degree(0, |index| index == mediator),
        )
    }

    /// The degree of the outcome's linear predictor, when people's columns have `person_degree`
    /// and the mediators that are `varying` have at least degree one.
    pub(super) fn predictor_degree(
        &self,
        person_degree: Degree,
        varying: impl Fn(usize) -> bool,
    ) -> Degree {
        let mut degrees: Vec<Degree> = Vec::new();
        let mut predictor = 0;
        for (index, equation) in self.equations.iter().enumerate() {
            let of_factor = |&factor: &usize| match &equation.factors[factor].source {
                Source::Constant(_) => 0,
                Source::Person(_) => person_degree,
                Source::Mediator(mediator, Basis::Polynomial(terms)) => {
                    degrees[*mediator].saturating_mul(terms.len() as Degree - 1)
                }
                Source::Mediator(mediator, Basis::Table { .. }) => {
                    degrees[*mediator].saturating_mul(Degree::MAX)
                }
            };
            let of_column =
                |column: &Vec<usize>| column.iter().map(of_factor).fold(0, Degree::saturating_add);
            predictor = equation.columns.iter().map(of_column).max().unwrap_or(0);
            degrees.push(
                self.through_link(index, predictor)
                    .max(varying(index).into()),
            );
        }
        // A mediator's normal score is linear in it only if it is normal.
        let score =
            |found: &Confounding| self.through_link(found.mediator, degrees[found.mediator]);
        predictor.max(self.confounding.as_ref().map_or(0, score))
    }

    fn through_link(&self, equation: usize, predictor: Degree) -> Degree {
        match self.support(equation) {
            Support::Normal | Support::Additive => predictor,
            _ => predictor.saturating_mul(Degree::MAX),
        }
    }
}
