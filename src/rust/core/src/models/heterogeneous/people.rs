//! The data that both methods fit and predict for.

use nalgebra::DMatrix;

use super::Response;
use crate::{Error, Result};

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
pub struct People {
    /// People x columns, in the data's units. A factor has a 0/1 column a level, or one if binary.
    pub x: DMatrix<f64>,
    /// For each column of `x`, the number of the covariate that it comes from.
    pub covariate: Vec<usize>,
    pub exposure: Variable,
    pub mediator: Variable,
    pub outcome: Variable,
    /// Each person's reference and exposed value, coded like `exposure`.
    pub arms: [Vec<f64>; 2],
}

impl People {
    pub fn rows(&self) -> usize {
        self.x.nrows()
    }

    pub fn column(&self, column: usize) -> &[f64] {
        &self.x.as_slice()[column * self.rows()..][..self.rows()]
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
        let agree = self.rows() > 0
            && self.covariate.len() == self.x.ncols()
            && self.arms.iter().all(|arm| fits(arm))
            && known.iter().all(|values| values.is_empty() || fits(values));
        Error::require(agree, "the people's data do not fit together")?;
        Ok(self)
    }

    fn variables(&self) -> [&Variable; 3] {
        [&self.exposure, &self.mediator, &self.outcome]
    }
}
