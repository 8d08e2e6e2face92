//! The people whom both methods fit and predict for, with each variable in its role.

use crate::models::chain::People;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Response {
    Exposure,
    Mediator,
    Outcome,
}

/// An exposure, mediator or outcome.
#[derive(Debug, Clone)]
pub struct Variable {
    /// Standardised numbers, or the codes `0..levels`. Empty if unknown, as for new people.
    pub values: Vec<f64>,
    /// Zero for a continuous variable. Only an exposure has more than two.
    pub levels: usize,
}

impl Variable {
    pub fn is_binary(&self) -> bool {
        self.levels == 2
    }
}

#[derive(Debug, Clone)]
pub struct Sample {
    /// The covariates, in the data's units. A factor has a 0/1 column a level, or one if binary.
    pub x: People,
    /// For each column of `x`, the number of the covariate that it comes from.
    pub covariate: Vec<usize>,
    pub exposure: Variable,
    pub mediator: Variable,
    pub outcome: Variable,
    /// Each person's reference and exposed value, coded like `exposure`.
    pub arms: [Vec<f64>; 2],
}

impl Sample {
    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    pub fn column(&self, column: usize) -> &[f64] {
        self.x.column(column)
    }

    pub fn response(&self, response: Response) -> &Variable {
        self.variables()[response as usize]
    }

    /// Whether the exposure, the mediator and the outcome are known.
    pub fn is_observed(&self) -> bool {
        self.variables()
            .iter()
            .all(|variable| variable.values.len() == self.rows())
    }

    /// Checks that the parts fit together.
    pub fn checked(self) -> Result<Self> {
        let fits =
            |values: &[f64]| values.len() == self.rows() && values.iter().all(|x| x.is_finite());
        let known = self.variables().map(|variable| &variable.values);
        let agree = self.covariate.len() == self.x.width()
            && self.arms.iter().all(|arm| fits(arm))
            && known.iter().all(|values| values.is_empty() || fits(values));
        Error::require(agree, "the people's data do not fit together")?;
        Ok(self)
    }

    fn variables(&self) -> [&Variable; 3] {
        [&self.exposure, &self.mediator, &self.outcome]
    }
}
