//! The model of Liu, Qin, Talisa and Wang: hard forests for a binary exposure, the mediator and
//! the outcome, each given the posterior means of those before it ("clever covariates").

mod fit;
mod forest;
mod model;
mod nested;
mod nodes;
mod posterior;
mod steps;
#[cfg(test)]
mod tests;

pub use fit::{fit, Schedule, Tuning};
pub use forest::Forest;
pub use model::Model;
pub use posterior::PaperPosterior;
