//! Each person's mediation effects, from forests for the mediator and the outcome.
//!
//! A fitted model, bound to some people, is a `Posterior`. Every summary is written once over it.

mod averages;
mod confounding;
mod effects;
mod fitted;
pub mod paper;
mod people;
mod posterior;
pub mod structured;

pub use averages::{group_means, weighted_sums};
pub use confounding::{shifted_risks, Shift};
pub use effects::{person_effects, Request, Summary};
pub use fitted::{fitted_draws, fitted_means};
pub use people::{People, Variable};
pub use posterior::{Posterior, Response, BLOCK_ROWS};
