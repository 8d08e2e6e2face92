//! The three fitted forests, and the variables that they split on.

use super::forest::Forest;
use crate::samplers::forest::Cuts;

/// The variables that follow the covariates. The exposure's forest sees none of them, the
/// mediator's the first two, and the outcome's all.
#[derive(Clone, Copy)]
pub(super) enum Added {
    Propensity,
    Exposure,
    /// Two variables: unexposed and exposed.
    MediatorMeans,
    Mediator = 4,
}

pub(super) const ADDED: usize = Added::Mediator as usize + 1;

pub struct Model {
    /// Of the covariates and then the added variables.
    pub cuts: Vec<Cuts>,
    pub exposure: Forest,
    pub mediator: Forest,
    pub outcome: Forest,
}
