//! Forests for the mediator and the outcome, whose effects differ from person to person.
//!
//! A fitted model, bound to a sample, is a `Posterior`, and gives the nodes of a `chain`.

mod errors;
mod fitted;
pub mod paper;
mod posterior;
mod sample;
pub mod structured;

pub use fitted::{fitted_draws, fitted_means};
pub use posterior::{Nodes, Posterior, BLOCK_ROWS};
pub use sample::{Response, Sample, Variable};
