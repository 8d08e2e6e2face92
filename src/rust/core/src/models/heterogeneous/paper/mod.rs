//! The model of Liu, Qin, Talisa and Wang: hard forests for a binary exposure, the mediator and
//! the outcome, each given the posterior means of those before it ("clever covariates").

mod fit;
mod forest;
mod nested;
mod nodes;
mod posterior;
mod steps;
#[cfg(test)]
mod tests;

pub use fit::{fit, Schedule, Tuning};
pub use forest::Forest;
pub use posterior::PaperPosterior;

use crate::samplers::forest::Cuts;

/// The variables that follow the covariates. The exposure's forest sees none of them, the
/// mediator's the first two, and the outcome's all.
#[derive(Clone, Copy)]
enum Added {
    Propensity,
    Exposure,
    /// Two variables: unexposed and exposed.
    MediatorMeans,
    Mediator = 4,
}

const ADDED: usize = Added::Mediator as usize + 1;

pub struct Model {
    /// Of the covariates and then the added variables.
    pub cuts: Vec<Cuts>,
    pub exposure: Forest,
    pub mediator: Forest,
    pub outcome: Forest,
}
